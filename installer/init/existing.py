"""What a project has already: the hooks in its hook.toml, and those that were written by hand."""

import re
from collections.abc import Iterator, Sequence

from hookseal.adapters.agent import Agent
from hookseal.adapters.disk import Disk
from hookseal.adapters.tool import Hook
from hookseal.formats.carriers import argument_seal
from hookseal.installer.init import LINTERS, folders_of, rivals_of
from hookseal.installer.init.linter import Linter, Proposal
from hookseal.installer.init.pre_commit import RUNS_ON_FILES
from hookseal.installer.init.project import Project, is_below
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
            lacking = [it for it in folders if not any(_runs_in(h, it, project) for h in same)]
            new += [proposal._replace(cwd=folder, nearest=()) for folder in lacking]
    return new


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


def _runs_in(hook: Hook, folder: str, project: Project) -> bool:
    if hook.nearest:
        return bool(project.folder(folder).names(*hook.nearest))
    return (hook.cwd or "") == folder or is_below(folder, hook.cwd or "")


def notes_on_hand_written(
    proposals: Sequence[Proposal], agents: Sequence[Agent], disk: Disk
) -> Iterator[str]:
    """Yield a note for each linter that one of the agents already runs from a hook with no seal."""
    linters = dict.fromkeys(linter for each in proposals for linter in _linters_of(each))
    for target in at_scopes(agents, None):
        for site in sites_of(target, target.view(disk, "*"), "hooks"):
            unsealed = [value for _, value in disk.values(site) if not argument_seal(value)]
            commands = [it for value in unsealed for it in target.agent.commands_in(value)]
            for linter in (it for it in linters if any(map(it.is_run_by, commands))):
                yield (
                    f"a hand-written hook in {disk.shown(site.file)} runs {linter.job} too: remove"
                    " that one, or the two will work on each file at once"
                )
