"""Which folders use a linter, and the fewest hooks that run it in just those."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from hookseal.installer.init.linter import Linter, Proposal
from hookseal.installer.init.project import FOREIGN, Folder, Project, is_below
from hookseal.installer.init.script_options import options_in_scripts
from hookseal.runtime.process.folders import upward_from
from hookseal.runtime.project import globs


def folders_using(linter: Linter, project: Project, is_in_pre_commit: bool) -> list[Folder]:
    """Return the folders to run a linter in, parents first."""
    folders: list[Folder] = []
    for folder in dict.fromkeys([project.root, *project.folders_with(linter.sign_files)]):
        above = [each for each in folders if is_below(folder.path, each.path)]
        if folder.is_own and _needs_own_run(linter, folder, above):
            folders.append(folder)
    if folders:
        return [each for each in folders if not _only_holds_packages(linter, each, folders)]

    # Scripts and pre-commit do not say for which folder they run it, so they count last.
    packages = [each for each in project.folders_with(linter.sign_files) if each.is_own]
    works_without_settings = bool(linter.script or linter.formats)
    is_run = linter.is_run_in(project.root) or options_in_scripts(linter, project.root)
    if is_run or (is_in_pre_commit and works_without_settings):
        return _outermost(filter(linter.is_required_in, packages)) or [project.root]
    return _outermost(filter(linter.is_run_in, packages))


def has_files_outside(linter: Linter, project: Project, folders: Iterable[Folder]) -> bool:
    """Return whether the project has files of its own for a linter outside all of `folders`."""
    paths = {folder.path for folder in folders}
    return any(
        _owner(file, paths) is None and project.folder(posixpath.dirname(file)).is_own
        for file in project.files(linter.hook.files)
    )


def _outermost(folders: Iterable[Folder]) -> list[Folder]:
    kept: list[Folder] = []
    for folder in folders:
        if not any(is_below(folder.path, each.path) for each in kept):
            kept.append(folder)
    return kept


def _needs_own_run(linter: Linter, folder: Folder, above: Sequence[Folder]) -> bool:
    """Return whether a folder needs its own run of the linter, given the runs `above` it."""
    if not above:
        if linter.is_configured_in(folder):
            return not _only_holds_settings(linter, folder)
        if not (linter.package_is_sign and linter.is_required_in(folder)):
            return False
        return not folder.path or bool(folder.files_below(linter.hook.files))
    if not linter.covers_subfolders:
        return linter.is_configured_in(folder)
    has_only_copy = linter.is_required_in(folder) and not any(map(linter.is_required_in, above))
    return has_only_copy or bool(folder.names(*linter.read_from_cwd))


def _only_holds_settings(linter: Linter, folder: Folder) -> bool:
    """Return whether the folder's settings are for a run that the root's scripts give them to."""
    options = options_in_scripts(linter, folder.project.root) if folder.path else []
    return any(posixpath.dirname(posixpath.normpath(each)) == folder.path for each in options)


def _only_holds_packages(linter: Linter, folder: Folder, folders: Sequence[Folder]) -> bool:
    """Return whether a folder only installs the linter for the packages below it."""
    if linter.is_configured_in(folder):
        return False
    paths = {each.path for each in folders}
    if not any(is_below(path, folder.path) for path in paths):
        return False
    files = folder.files_below(linter.hook.files)
    return all(_owner(file, paths) != folder.path for file in files)


def _owner(file: str, folders: Collection[str]) -> str | None:
    """Return the nearest of the folders that is above a file."""
    return next((each for each in upward_from(posixpath.dirname(file)) if each in folders), None)


def place(
    linter: Linter,
    project: Project,
    hooks: Mapping[Folder, Sequence[Proposal]],
    rivals: Iterable[Folder],
) -> list[Proposal]:
    """Return a linter's hooks with their `cwd`, `nearest` and `exclude` filled in.

    Folders that share a command share a hook, if `nearest` can tell them from the rest. `rivals`
    are the folders that another formatter has.
    """
    groups: dict[Proposal, list[Folder]] = defaultdict(list)
    for folder, its_hooks in hooks.items():
        for hook in its_hooks:
            groups[hook._replace(exclude=())].append(folder)
    taken = {folder.path for folder in (*rivals, *(each for each in hooks if hooks[each]))}

    placed = []
    for hook, members in groups.items():
        nearest = _nearest_for(linter, members, taken, is_only_group=len(groups) == 1)
        folders_of_each_hook = [members] if nearest else [[each] for each in members]
        for together in folders_of_each_hook:
            others = taken | {each.path for each in project.folders_with(nearest)}
            cwd = "" if nearest else together[0].path
            exclude = _patterns_for_other_folders(project, hook, together, others, cwd)
            exclude += [
                _from_root(pattern, folder.path)
                for folder in together
                for pattern in hooks[folder][0].exclude
                if _is_a_pattern(pattern)
            ]
            patterns = tuple(dict.fromkeys(exclude))
            placed.append(hook._replace(cwd=cwd, nearest=nearest, exclude=patterns))
    return placed


def _nearest_for(
    linter: Linter, members: Sequence[Folder], taken: set[str], is_only_group: bool
) -> tuple[str, ...]:
    """Return file names that mark these folders, or none if each folder needs a `cwd`."""
    if linter.runs_in_each and (is_only_group or len(members) > 1):
        return linter.configs
    if len(members) == 1:
        return ()
    names = []
    for folder in members:
        present = [sign for sign in linter.sign_files if folder.names(sign)]
        if not present:
            return ()
        names.append(present[0])
    marked = members[0].project.folders_with(list(dict.fromkeys(names)))
    if len(marked) > 2 * len(members):  # it would take longer to list the others
        return ()
    # A package that goes by the settings above it must not get a run of its own.
    for candidate in marked:
        is_inner = any(is_below(candidate.path, each.path) for each in members)
        if is_inner and candidate.is_own and candidate.path not in taken:
            return ()
    return tuple(dict.fromkeys(names))


def _patterns_for_other_folders(
    project: Project, hook: Proposal, members: Sequence[Folder], others: set[str], cwd: str
) -> list[str]:
    """Return patterns for the files that the hook would reach, but that are not its folders'."""
    ours = {folder.path for folder in members}
    around_ours = {above for path in ours for above in upward_from(path)}
    patterns = []
    for file in project.folder(cwd).files_below(hook.files):
        owner = _owner(file, others)
        foreign = [part for part in file.split("/")[:-1] if part in FOREIGN]
        if foreign:
            patterns.append(f"{foreign[0]}/")
        elif owner is not None and owner not in ours:
            # Exclude the widest folder of the owner's around the file that has none of `members`.
            folders = [
                each
                for each in upward_from(posixpath.dirname(file))
                if each not in around_ours and not is_below(owner, each)
            ]
            patterns.append(f"/{_escaped(folders[-1])}/" if folders else f"/{_escaped(file)}")
    unique = dict.fromkeys(patterns)
    return [each for each in unique if not any(above in unique for above in _folders_above(each))]


def _folders_above(pattern: str) -> list[str]:
    return [f"{each}/" for each in upward_from(pattern.rstrip("/"))[1:]]


def _escaped(path: str) -> str:
    """Return a pattern for a path. Commas become `?`, since `{a,b}` would be refused."""
    return re.sub(r"[*?\[\\]", r"\\\g<0>", path).replace(",", "?")


def _from_root(pattern: str, folder: str) -> str:
    """Return a pattern that starts at the root, for a pattern that starts at `folder`."""
    if not folder:
        return pattern
    negation = "!" if pattern.startswith("!") else ""
    pattern = pattern.removeprefix("!")
    if "/" not in pattern.rstrip("/"):
        pattern = f"**/{pattern}"
    return f"{negation}/{_escaped(folder)}/{pattern.removeprefix('./').lstrip('/')}"


def _is_a_pattern(text: str) -> bool:
    """Return whether a line of a linter's settings is valid in hook.toml, and means the same."""
    if not text.strip() or text.startswith("#") or "{" in text or not text.isprintable():
        return False
    try:
        globs.matches("", [text])
    except re.error:
        return False
    return True
