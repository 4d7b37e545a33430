"""What a project has already: the hooks in its hook.toml, and those that were written by hand."""

import os
import re
from collections.abc import Iterator, Sequence

from hookseal.adapters.agent import Agent
from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import MANIFEST
from hookseal.adapters.tool import Hook
from hookseal.formats.carriers import argument_seal
from hookseal.installer.init import LINTERS, folders_of, rivals_of
from hookseal.installer.init.linter import Linter, Proposal
from hookseal.installer.init.pre_commit import RUNS_ON_FILES
from hookseal.installer.init.project import Project, is_below
from hookseal.installer.plan.hooks.command_words import is_script_name, parts_of
from hookseal.installer.plan.sites import sites_of
from hookseal.installer.targets import at_scopes


def new_among(
    proposals: Sequence[Proposal], hooks: Sequence[Hook], text: str, project: Project
) -> list[Proposal]:
    """Return the proposals whose job a manifest does not have yet. `text` is that manifest's.

    A hook that is there as a comment has been turned down.
    """
    turned_down = re.findall(r"(?m)^[ \t]*#+ *command *= *(.*)", text)
    new = []
    for proposal in proposals:
        if any(_does_job_of(proposal, command) for command in turned_down):
            continue
        same = [hook for hook in hooks if _does_job_of(proposal, hook.command or "")]
        if not same:
            new.append(proposal)
        elif proposal.cwd or proposal.nearest:
            folders = [each.path for each in folders_of(proposal, project)]
            # A hook that stands for another proposal keeps to that one's folder.
            apart = {it.cwd for it in proposals if _linters_of(it) == _linters_of(proposal)}
            apart = set() if proposal.nearest else apart
            lacking = [f for f in folders if not any(_runs_in(h, f, apart, project) for h in same)]
            new += [proposal._replace(cwd=folder, nearest=()) for folder in lacking]
    return new


def notes_on_kept(
    proposals: Sequence[Proposal], new: Sequence[Proposal], hooks: Sequence[Hook]
) -> Iterator[str]:
    """Yield a note for each hook of a manifest that a change in the project may have outdated."""
    commands = [hook.command or "" for hook in hooks]
    for linter in dict.fromkeys(it for each in proposals for it in _linters_of(each)):
        is_there, is_added = any(map(linter.is_run_by, commands)), linter.is_run_by_any(new)
        rival = next((it for it in rivals_of(linter) if any(map(it.is_run_by, commands))), None)
        above = [it for it in proposals if linter.is_run_by_any([it]) and it not in new]
        if rival and not (is_there or is_added):
            yield f"left out {linter.job}: {MANIFEST} has {rival.job} for the same files"
        elif is_added and any(it.exclude for it in above):
            yield (
                f"the earlier {linter.job} hook may have to leave the new package out: compare it"
                " with `hook init --force --dry-run`"
            )


def _does_job_of(proposal: Proposal, command: str) -> bool:
    """Return whether a command runs the proposal's linter, or another formatter of its language."""
    if proposal.command in command:
        return True
    linters = _linters_of(proposal)
    if not linters:
        return bool(re.search(RUNS_ON_FILES, command))
    rivals = [] if proposal.cwd or proposal.nearest else rivals_of(linters[0])
    return any(linter.is_run_by(command) for linter in (*linters, *rivals))


def _linters_of(proposal: Proposal) -> list[Linter]:
    return [it for it in LINTERS if it.is_run_by_any([proposal])]


def _runs_in(hook: Hook, folder: str, apart: set[str], project: Project) -> bool:
    if hook.nearest:
        return bool(project.folder(folder).names(*hook.nearest))
    cwd = hook.cwd or ""
    return cwd == folder or (is_below(folder, cwd) and cwd not in apart)


def notes_on_hand_written(
    proposals: Sequence[Proposal], agents: Sequence[Agent], disk: Disk
) -> Iterator[str]:
    """Yield a note for each linter that one of the agents already runs from a hook with no seal."""
    linters = dict.fromkeys(linter for each in proposals for linter in _linters_of(each))
    for target in at_scopes(agents, None):
        for site in sites_of(target, target.view(disk, "*"), "hooks"):
            unsealed = [value for _, value in disk.values(site) if not argument_seal(value)]
            commands = [it for value in unsealed for it in target.agent.commands_in(value)]
            commands += [text for it in commands for text in _scripts_run_by(it, disk)]
            for linter in (it for it in linters if any(map(it.is_run_by, commands))):
                yield (
                    f"a hand-written hook in {disk.shown(site.file)} runs {linter.job} too: remove"
                    " that one, or the two will work on each file at once"
                )


def _scripts_run_by(command: str, disk: Disk) -> list[str]:
    """Return the text of the project's scripts that a command names, without their comments."""
    names = [re.sub(r"^\$\{?\w+\}?/", "", word) for word in parts_of([command.replace('"', "")])]
    texts = (disk.text(os.path.join(disk.project, it)) for it in names if is_script_name(it))
    return [re.sub(r"(?m)(?:^|\s)#.*", "", text) for text in texts]
