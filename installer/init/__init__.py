"""Proposing a first manifest, with hooks for the linters that a project is set up for.

Nothing here runs a linter. To add one, add a `Linter` to the module of its language.
"""

from collections.abc import Mapping, Sequence

from hookseal.adapters.programs import find_program
from hookseal.installer.init import go, javascript, python, rust, shell
from hookseal.installer.init.folders import folders_using, place
from hookseal.installer.init.linter import Linter, Proposal
from hookseal.installer.init.pre_commit import PreCommit
from hookseal.installer.init.project import Folder, Project
from hookseal.runtime.process.folders import upward_from
from hookseal.runtime.process.programs import search_path
from hookseal.runtime.project import globs

LINTERS = (*python.LINTERS, *javascript.LINTERS, *go.LINTERS, *rust.LINTERS, *shell.LINTERS)

_Hooks = dict[Folder, list[Proposal]]


def propose(project: Project) -> list[Proposal]:
    """Return the hooks in the order to run them: formatters, linters, and then stop checks."""
    pre_commit = PreCommit(project.root)
    found = {linter: _hooks_by_folder(linter, project, pre_commit) for linter in LINTERS}
    _keep_one_formatter_in_each_folder(found, pre_commit)

    proposals: list[Proposal] = []
    not_for_pre_commit = []
    for linter, hooks in found.items():
        if not _is_left_to_pre_commit(linter, hooks, pre_commit):
            proposals += place(linter, project, hooks, _folders_of_rivals(linter, found))
            not_for_pre_commit.append(linter)
        elif linter.hook.at_stop:
            proposals.append(pre_commit.stop_hook(linter))
            not_for_pre_commit.append(linter)
    proposals += pre_commit.edit_hooks(not_for_pre_commit)
    return sorted(proposals, key=lambda each: (each.at_stop, each.scan is not None))


def _hooks_by_folder(linter: Linter, project: Project, pre_commit: PreCommit) -> _Hooks:
    hooks = {}
    for folder in folders_using(linter, project, bool(pre_commit.entries_for(linter))):
        adapted = linter.adapt(folder, linter.hook._replace(linter=linter.name))
        if folder is project.root:  # pre-commit's paths start at the root
            adapted = [pre_commit.with_its_options(linter, hook) for hook in adapted]
        if adapted:
            hooks[folder] = adapted
    return hooks


def _rivals(linter: Linter) -> list[Linter]:
    """Return the other formatters for the same language."""
    if not linter.formats:
        return []
    return [each for each in LINTERS if each.formats == linter.formats and each is not linter]


def _folders_of_rivals(linter: Linter, found: Mapping[Linter, _Hooks]) -> list[Folder]:
    return [folder for rival in _rivals(linter) for folder in found[rival]]


def _keep_one_formatter_in_each_folder(
    found: Mapping[Linter, _Hooks], pre_commit: PreCommit
) -> None:
    """Drop all but the best-supported formatter of each folder, since two would undo each other.

    In a tie, the first in `LINTERS` stays.
    """

    def evidence(linter: Linter, folder: Folder) -> tuple[bool, bool, bool]:
        is_in_pre_commit = bool(pre_commit.entries_for(linter))
        return is_in_pre_commit, linter.is_run_in(folder), linter.is_configured_in(folder)

    for linter in reversed(LINTERS):
        for folder in list(found[linter]):
            others = [
                evidence(rival, folder) for rival in _rivals(linter) if folder in found[rival]
            ]
            if others and max(others) >= evidence(linter, folder):
                del found[linter][folder]


def _is_left_to_pre_commit(linter: Linter, hooks: _Hooks, pre_commit: PreCommit) -> bool:
    if not pre_commit.can_run(linter):
        return False
    if not hooks:  # a formatter without hooks has lost its folders to another formatter
        return not linter.formats
    has_own_copy = all(_has_own_copy(linter, folder) for folder in hooks)
    return not has_own_copy or pre_commit.has_special_setup(linter)


def _has_own_copy(linter: Linter, folder: Folder) -> bool:
    """Return whether a folder both asks for the linter and can find it.

    A linter that is merely on PATH may not be the version that pre-commit pins.
    """
    is_wanted = linter.is_configured_in(folder) or any(map(linter.is_required_in, folder.upward()))
    return is_wanted and _is_found(linter.name, folder)


def _is_found(program: str, folder: Folder) -> bool:
    disk = folder.project.disk
    path = search_path(disk.env, "project", disk.project, folder=folder.path)
    return find_program(program, path) is not None


def missing_programs(proposals: Sequence[Proposal], project: Project) -> dict[str, list[str]]:
    """Return each program that a hook would not find, with the folders where it is missing."""
    missing: dict[str, list[str]] = {}
    for proposal in proposals:
        program = proposal.program or proposal.command.split()[0]
        for folder in _folders_of(proposal, project):
            if not _is_found(program, folder) and folder.path not in missing.get(program, ()):
                missing.setdefault(program, []).append(folder.path)
    return missing


def _folders_of(proposal: Proposal, project: Project) -> list[Folder]:
    """Return the folders where a hook would run on today's files, or else all where it may."""
    if not proposal.nearest:
        return [project.folder(proposal.cwd)]
    marked = {each.path: each for each in project.folders_with(proposal.nearest) if each.is_own}
    used = {}
    for file in project.files(proposal.files):
        path = next((each for each in upward_from(file) if each in marked), None)
        if path is not None and path not in used and not globs.matches(file, proposal.exclude):
            used[path] = marked[path]
    return list((used or marked).values())
