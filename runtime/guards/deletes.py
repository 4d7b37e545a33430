"""The pack `files`: what a recursive delete would lose, if anything."""

from __future__ import annotations

import os
from collections.abc import Sequence

from hookseal.adapters.commands_run import Run
from hookseal.adapters.folders import checkout_root, home_folder, is_inside, is_worktree
from hookseal.adapters.worktrees import counterpart
from hookseal.runtime.guards.unsaved_work import Checkouts, Work, lies_in_any
from hookseal.runtime.guards.words import Arguments, UnknownError, known, shown
from hookseal.runtime.request import Request

_MAX_TARGETS = 5000  # that a command names
_SHARED_TEMPORARY = ("/tmp", "/var/tmp")
# Outside git, only these are known to come back with the next build or install.
_BUILT = {
    *("node_modules", "__pycache__", ".venv", "venv", "build", "dist", "target", "coverage"),
    *(".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".next", ".cache"),
}


def objection(runs: Sequence[Run], request: Request) -> str:
    """Return what the first of a script's deletes that loses work would lose, if one does."""
    places = _Places(request)
    for run in runs:
        try:
            loss = _loss_of(run, places)
        except UnknownError as unknown:
            loss = unknown.as_loss()
        if loss:
            source = run.input_from if run.takes_names else None
            behind = f" on the files of `{shown(source)}`" if source else ""
            return f"`{shown(run)}`{behind} {loss}"
        places.checkouts.follow(run)
    return ""


def _loss_of(run: Run, places: _Places) -> str:
    if run.program == "find" and "-delete" in run.texts:
        return _loss_of_found(run, places, with_folders=False)
    arguments = Arguments(run.command.words[1:])
    is_recursive = _is_recursive(run, arguments)
    if run.takes_names and (is_recursive or run.program == "rm"):
        from hookseal.runtime.guards.find import find_behind

        if find := find_behind(run):
            return _loss_of_found(find, places, with_folders=is_recursive)
        if is_recursive:
            raise UnknownError("the names that it is given")
    if not is_recursive:
        return ""
    if len(arguments.operands) > _MAX_TARGETS:
        raise UnknownError(f"more than {_MAX_TARGETS} paths")
    names = [
        name for name in known(run, arguments.operands) if name.lower() not in ("", "/s", "/q")
    ]
    if not (run.folder.is_known or all(map(os.path.isabs, names))):
        raise UnknownError("the folder")
    return places.loss_of([_as_deleted(run.path_of(name)) for name in names])


def _is_recursive(run: Run, arguments: Arguments) -> bool:
    lowered = [text.lower() for text in run.texts]
    if run.program == "rm":  # PowerShell's `-Force` has an r too
        return arguments.has("-r -R --recursive") and (
            "-force" not in lowered or "-recurse" in lowered
        )
    if run.program in ("rd", "rmdir", "Remove-Item"):
        return "/s" in lowered or "-recurse" in lowered
    return run.program == "rimraf"


def _as_deleted(path: str) -> str:
    """Return the real path that a delete removes. A link itself goes, unless a slash follows it."""
    folder, name = os.path.split(path)
    if name in ("", ".", ".."):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(folder), name)


def _loss_of_found(find: Run, places: _Places, with_folders: bool) -> str:
    from hookseal.runtime.guards.find import found_files, starting_points

    for start in map(os.path.realpath, starting_points(find)):
        if not (places.is_in_project(start) or places.is_temporary(os.path.join(start, "any"))):
            return places.loss_of([start])
    found = found_files(find, places.request.env)
    real = {folder: os.path.realpath(folder) for folder in set(map(os.path.dirname, found))}
    paths = [os.path.join(real[os.path.dirname(path)], os.path.basename(path)) for path in found]
    # Without `rm -r`, a folder goes only if it is empty.
    return places.loss_of([path for path in paths if with_folders or not os.path.isdir(path)])


class _Places:
    """What it means to delete a path, by where it lies."""

    def __init__(self, request: Request) -> None:
        env = request.env
        self.request, self.checkouts = request, Checkouts(request)
        self.project = os.path.realpath(request.call.project)
        self.home = os.path.realpath(home_folder(env))
        named = env.get("TMPDIR") or env.get("TEMP") or _SHARED_TEMPORARY[0]
        self._own_temporary = os.path.realpath(named)

    def loss_of(self, paths: Sequence[str]) -> str:
        """Return the loss if these real paths are deleted whole, as the rest of a sentence."""
        by_folder: dict[str, list[str]] = {}
        for path in paths:
            if is_inside(self.project, path):
                return "would delete the whole project. Name the folders in it that should go."
            by_folder.setdefault(os.path.dirname(path), []).append(path)
        by_work: dict[Work | None, set[str]] = {}
        for folder, its_paths in by_folder.items():
            is_in_project, work = self.is_in_project(folder), self.checkouts.at(folder)
            for path in its_paths:
                if loss := self._loss_by_place(path, is_in_project):
                    return loss
                if is_in_project or self.is_in_project(path):
                    is_checkout = os.path.isfile(os.path.join(path, ".git"))
                    owner = self.checkouts.at(path) if is_checkout else work
                    by_work.setdefault(owner, set()).add(path)
        losses = (self._loss_of_files(work, its_paths) for work, its_paths in by_work.items())
        return next(filter(None, losses), "")

    def _loss_by_place(self, path: str, is_in_project: bool) -> str:
        if not (is_in_project or self.is_in_project(path)):
            if self.is_temporary(path):
                return ""
            return f"would delete {path}, which is outside the project. Move it aside instead."
        is_history = ".git" in path.split(os.sep) and not path.endswith(".lock")
        has_history = os.path.isdir(os.path.join(path, ".git")) and not os.path.islink(path)
        if os.path.lexists(path) and (is_history or has_history):
            return f"would delete a repository's history, in {path}. Move it aside instead."
        return ""

    def _loss_of_files(self, work: Work | None, paths: set[str]) -> str:
        if work is None:
            own = [
                path for path in paths if _BUILT.isdisjoint(path[len(self.project) :].split(os.sep))
            ]
            there = sorted(filter(os.path.lexists, own))
            lost = "would delete {}, which is not in git. Move it aside instead."
            return lost.format(there[0]) if there else ""
        if not (work.has_moves or any(map(os.path.lexists, paths))):
            return ""
        files = work.catch_up().files
        unsaved = files.tracked | files.untracked | files.submodules
        unsaved |= work.ignored_secrets(self.request)
        lost_files = [file for file in unsaved if lies_in_any(file, paths)]
        if not lost_files:
            return ""
        safe_way = "git stash -u" if files.ignored.isdisjoint(lost_files) else "git stash -a"
        return f"would lose uncommitted work in {work.listed(lost_files)}. `{safe_way}` keeps it."

    def is_in_project(self, path: str) -> bool:
        """Return whether a path is in the project or a worktree of it. The home is no project."""
        if is_inside(self.home, self.project):
            return False
        if is_inside(path, self.project):
            return True
        root = checkout_root(path, self.home)
        return bool(root and is_worktree(root) and counterpart(self.project, path))

    def is_temporary(self, path: str) -> bool:
        """Return whether a path is below a temporary folder. The home never counts as that."""
        for folder in (self._own_temporary, *map(os.path.realpath, _SHARED_TEMPORARY)):
            if path == folder or not is_inside(path, folder):
                continue
            is_home = is_inside(path, self.home) and is_inside(self.home, folder)
            if is_home or is_inside(self.home, path) or is_inside(self.project, path):
                return False
            # Where another folder is named as temporary, the project's neighbours are not.
            top = os.path.join(folder, os.path.relpath(path, folder).split(os.sep)[0])
            return folder == self._own_temporary or not is_inside(self.project, top)
        return False
