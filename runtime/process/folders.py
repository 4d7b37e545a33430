"""Which files fit a check, and where it runs: the root, its `cwd`, or the `nearest` folder."""

from __future__ import annotations

import os
from collections.abc import Iterable

from hookseal.adapters.folders import relative
from hookseal.runtime.arguments import Check
from hookseal.runtime.project import globs


def fitting_files(check: Check, files: Iterable[str], project: str) -> list[str]:
    """Return the files that fit the check's patterns, and that it has a folder to run in for."""
    fitting = [
        file
        for file in dict.fromkeys(files)
        if (name := relative(file, project).replace(os.sep, "/"))
        and (not check.files or globs.matches_file(name, check.files, project))
        and not globs.matches_file(name, check.exclude, project)
    ]
    return [file for group in files_by_folder(check, fitting, project).values() for file in group]


def files_by_folder(check: Check, files: Iterable[str], project: str) -> dict[str, list[str]]:
    """Group the files by the folder that the check runs in. A file with none is left out.

    Each folder is a path from the project's root, which is itself "".
    """
    if not (check.cwd or check.nearest):
        return {"": list(files)}
    nearest = _Nearest(check, project)
    grouped: dict[str, list[str]] = {}
    for file in files:
        name = relative(file, project)
        if os.path.isabs(name) or (check.cwd and not name.startswith(f"{check.cwd}/")):
            continue
        folder = nearest.above(name) if check.nearest else check.cwd
        if folder is not None:
            grouped.setdefault(folder, []).append(file)
    return grouped


class _Nearest:
    """Finds the nearest folder that holds one of a check's `nearest` files."""

    def __init__(self, check: Check, project: str) -> None:
        self.check = check
        self.project = project
        self.found: dict[str, str | None] = {}

    def above(self, name: str) -> str | None:
        folder = name.rpartition("/")[0]
        if folder not in self.found:
            if self._holds_a_sign(os.path.join(self.project, folder)):
                self.found[folder] = folder
            elif folder == self.check.cwd:  # as far up as the search goes
                self.found[folder] = None
            else:
                self.found[folder] = self.above(folder)
        return self.found[folder]

    def _holds_a_sign(self, folder: str) -> bool:
        signs = self.check.nearest
        if any(os.path.exists(os.path.join(folder, sign)) for sign in signs):
            return True
        patterns = [sign for sign in signs if "*" in sign]
        try:
            return bool(patterns) and any(globs.matches(n, patterns) for n in os.listdir(folder))
        except OSError:
            return False


def files_without_suffix(check: Check, files: Iterable[str]) -> list[str]:
    """Return the files that the check is meant for, but a linter would not find in a folder.

    They have no suffix, and either a pattern of `files` spells out their name, or they are scripts.
    """
    if not any(pattern.strip("*/") for pattern in check.files):  # it is meant for any file
        return []
    spelled_out = {pattern.rpartition("/")[2] for pattern in check.files}
    return [
        file
        for file in files
        if "." not in (name := os.path.basename(file)) and (name in spelled_out or _is_script(file))
    ]


def _is_script(file: str) -> bool:
    try:
        with open(file, "rb") as stream:
            return stream.read(2) == b"#!"
    except OSError:
        return False


def from_root(name: str, folder: str, project: str) -> str:
    """Return the path from the project's root, for a name that a check printed in `folder`."""
    if not name:
        return name
    if os.path.isabs(name):
        return relative(name, project)
    # Some tools, such as cargo, print paths from the root of a workspace above their folder.
    paths = [os.path.normpath(os.path.join(project, start, name)) for start in upward_from(folder)]
    return relative(next(filter(os.path.exists, paths), paths[0]), project)


def upward_from(folder: str) -> list[str]:
    """Return the folder, each one above it, and last the project's root."""
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]
