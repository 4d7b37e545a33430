"""Proposing a first manifest, with hooks for the linters that a project is set up for.

Nothing here runs a linter. To add one, add a `Linter` to the module of its language.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hookseal.adapters.programs import find_program
from hookseal.installer.init import go, javascript, python, ruby, rust, shell, terraform
from hookseal.installer.init.folders import folders_using, has_files_outside, place
from hookseal.installer.init.left_out import left_out
from hookseal.installer.init.linter import Linter, Proposal
from hookseal.installer.init.pre_commit import PreCommit
from hookseal.installer.init.project import Folder, Project
from hookseal.installer.init.script_options import options_in_scripts
from hookseal.installer.init.versions import version_note
from hookseal.runtime.process.folders import upward_from
from hookseal.runtime.process.programs import search_path
from hookseal.runtime.project import globs

_LANGUAGES = (python, javascript, go, rust, ruby, terraform, shell)
LINTERS: tuple[Linter, ...] = tuple(linter for each in _LANGUAGES for linter in each.LINTERS)

_Hooks = dict[Folder, list[Proposal]]


class Findings(NamedTuple):
    """What a project's files say of its linters."""

    proposals: list[Proposal]  # in the order to run them: formatters, linters, and stop checks
    left_out: dict[str, str]  # the reason, by the linter's name
    missing: dict[str, list[str]]  # the folders in which each program is not found
    version_notes: list[str]
    skipped: list[str]  # the ids of pre-commit's hooks that are not to run after an edit


def examine(project: Project) -> Findings:
    """Return the hooks for a project, and what its user should know of them."""
    pre_commit = PreCommit(project.root)
    found = {linter: _hooks_by_folder(linter, project, pre_commit) for linter in LINTERS}
    seen = [linter for linter in LINTERS if found[linter] or linter.is_required_in(project.root)]
    _keep_one_formatter_in_each_folder(found, pre_commit)
    proposals, skipped = _proposals(found, project, pre_commit)

    reasons = left_out(project, LINTERS, proposals, pre_commit)
    for linter in seen:
        is_one_of_its_jobs = any(each.linter == linter.name for each in proposals)
        is_hooked = found[linter] or pre_commit.can_run(linter)
        if not (is_hooked or (is_one_of_its_jobs and linter.package_is_sign is False)):
            reasons[linter.job] = _why_unhooked(linter, found)
    versions = list(_version_notes(found, proposals, pre_commit))
    return Findings(proposals, reasons, _missing_programs(proposals, project), versions, skipped)


def _proposals(
    found: Mapping[Linter, _Hooks], project: Project, pre_commit: PreCommit
) -> tuple[list[Proposal], list[str]]:
    """Return the hooks in the order to run them, and the ids that pre-commit is to skip."""
    proposals: list[Proposal] = []
    not_for_pre_commit = []
    for linter, hooks in found.items():
        if not _is_left_to_pre_commit(linter, hooks, pre_commit):
            placed = place(linter, project, hooks, _folders_of_rivals(linter, found))
            proposals += [each._replace(files=(*each.files, *linter.manifests)) for each in placed]
            not_for_pre_commit.append(linter)
        elif linter.hook.at_stop:
            proposals.append(pre_commit.stop_hook(linter))
            not_for_pre_commit.append(linter)
    skipped = pre_commit.to_skip(not_for_pre_commit)
    proposals += pre_commit.edit_hooks(skipped)
    return sorted(proposals, key=lambda each: (each.at_stop, each.scan is not None)), skipped


def _why_unhooked(linter: Linter, found: Mapping[Linter, _Hooks]) -> str:
    if rival := next((each for each in rivals_of(linter) if found[each]), None):
        return f"{rival.job} formats the same files"
    return "it is a dependency, but no settings switch it on"


def _version_notes(
    found: Mapping[Linter, _Hooks], proposals: Sequence[Proposal], pre_commit: PreCommit
) -> Iterator[str]:
    for linter, hooks in found.items():
        for folder, (hook, *_) in hooks.items() if linter.is_run_by_any(proposals) else ():
            is_direct = not _is_left_to_pre_commit(linter, hooks, pre_commit)
            program = _found(_program_of(hook), folder) if is_direct else None
            if program and (note := version_note(linter, program, folder, pre_commit)):
                yield note
                break


def _hooks_by_folder(linter: Linter, project: Project, pre_commit: PreCommit) -> _Hooks:
    folders = folders_using(linter, project, bool(pre_commit.entries_for(linter)))
    # A linter that pre-commit runs everywhere must not shrink to the packages with settings.
    is_everywhere = (
        linter.package and pre_commit.covers_every_folder(linter) and not linter.runs_in_each
    )
    if folders and is_everywhere and has_files_outside(linter, project, folders):
        folders.insert(0, project.root)
    hooks = {}
    for folder in folders:
        hook = pre_commit.with_its_files(linter, linter.hook._replace(linter=linter.name))
        adapted = linter.adapt(folder, hook)
        if not pre_commit.entries_for(linter):
            adapted = [hook.with_options(options_in_scripts(linter, folder)) for hook in adapted]
        elif folder is project.root:  # pre-commit's paths start at the root
            adapted = [pre_commit.with_its_options(linter, hook) for hook in adapted]
        if adapted:
            hooks[folder] = adapted
    return hooks


def rivals_of(linter: Linter) -> list[Linter]:
    """Return the other formatters for the same language."""
    if not linter.formats:
        return []
    return [each for each in LINTERS if each.formats == linter.formats and each is not linter]


def _folders_of_rivals(linter: Linter, found: Mapping[Linter, _Hooks]) -> list[Folder]:
    return [folder for rival in rivals_of(linter) for folder in found[rival]]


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
                evidence(rival, folder) for rival in rivals_of(linter) if folder in found[rival]
            ]
            if others and max(others) >= evidence(linter, folder):
                del found[linter][folder]


def _is_left_to_pre_commit(linter: Linter, hooks: _Hooks, pre_commit: PreCommit) -> bool:
    if not pre_commit.can_run(linter):
        return False
    if not hooks:  # a formatter without hooks has lost its folders to another formatter
        return not linter.formats
    has_own_copy = all(_has_own_copy(linter, folder, hooks[folder][0]) for folder in hooks)
    return not has_own_copy or pre_commit.has_special_setup(linter)


def _has_own_copy(linter: Linter, folder: Folder, hook: Proposal) -> bool:
    """Return whether a folder both asks for the linter and can find it.

    A linter that is merely on PATH may not be the version that pre-commit pins.
    """
    is_wanted = linter.is_configured_in(folder) or any(map(linter.is_required_in, folder.upward()))
    return is_wanted and bool(_found(_program_of(hook), folder))


def _program_of(hook: Proposal) -> str:
    return hook.program or hook.command.split()[0]


def _found(program: str, folder: Folder) -> str | None:
    disk = folder.project.disk
    path = search_path(disk.env, "project", disk.project, folder=folder.path)
    return find_program(program, path)


def _missing_programs(proposals: Sequence[Proposal], project: Project) -> dict[str, list[str]]:
    """Return each program that a hook would not find, with the folders where it is missing."""
    missing: dict[str, list[str]] = {}
    for proposal in proposals:
        program = _program_of(proposal)
        for folder in folders_of(proposal, project):
            if not _found(program, folder) and folder.path not in missing.get(program, ()):
                missing.setdefault(program, []).append(folder.path)
    return missing


def folders_of(proposal: Proposal, project: Project) -> list[Folder]:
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
