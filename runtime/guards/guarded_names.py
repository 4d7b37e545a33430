"""Whether a path fits a guard's patterns.

A path counts by every name that leads to it: through links, from another worktree, and in another
case if its file system ignores that.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from hookseal.adapters.folders import folded, ignores_case, is_inside, native_path
from hookseal.adapters.worktrees import counterpart
from hookseal.runtime.project import globs

_Matches = Callable[[str, Sequence[str]], bool]
# Past this many paths, only a path's own spelling is looked at, and not where its links lead.
_MAX_LOOKED_UP = 2000
_HOMES = ("~/", "$HOME/", "${HOME}/")


class GuardedNames:
    """A guard's `files` and `exclude`. `is_exempt` can clear a file by what is in it."""

    def __init__(
        self,
        files: Sequence[str],
        exclude: Sequence[str],
        project: str,
        home: str,
        is_exempt: Callable[[str], bool] = lambda path: False,
    ) -> None:
        self.project, self.home, self._is_exempt = project, home, is_exempt
        self._files, self._exclude = files, exclude
        self._looked_up = 0
        # Each guarded path has one of these texts, which spares most paths a closer look.
        wanted = (pattern for pattern in files if not pattern.startswith("!"))
        self.signs = list(dict.fromkeys(folded(globs.literal_part(each)) for each in wanted))
        self._patterns: tuple[list[str], list[str]] | None = None

    def has_sign(self, path: str) -> bool:
        """Return whether a path may be guarded by its own spelling."""
        return any(map(folded(path).__contains__, self.signs))

    def fit(self, path: str) -> bool:
        """Return whether an absolute path is guarded."""
        self._looked_up += 1
        real = os.path.realpath(path) if self._looked_up < _MAX_LOOKED_UP else path
        paths = list(filter(self.has_sign, dict.fromkeys([path, real])))
        if not paths:
            return False
        # A folder's own name stands for what is in it, as in a search of it or `rm -r`.
        endings = ("", "/\0") if os.path.isdir(real) and not self._holds_project(real) else ("",)
        names = [self._name_of(each) + end for each in paths for end in endings]
        fits = any(map(self._fit_name, names))
        return (fits or (any(map(self._fit_folded, names)) and ignores_case(real))) and (
            not self._is_exempt(paths[-1])
        )

    def _holds_project(self, folder: str) -> bool:
        return is_inside(os.path.realpath(self.project), folder)

    def _name_of(self, path: str) -> str:
        """Return a path from the project's root, or else from `~`, or else as it is."""
        root = counterpart(self.project, path) or self.project
        for start, folder in (("", root), ("~/", self.home)):
            below = _below(folder, path) or _below(os.path.realpath(folder), path)
            if below:
                return start + below
        return path.replace(os.sep, "/")

    def _fit_name(self, name: str, matches: _Matches = globs.matches) -> bool:
        if self._patterns is None:
            self._patterns = (self._meanings(self._files), self._meanings(self._exclude))
        files, exclude = self._patterns
        name = name.removeprefix("/")  # so that `/etc/hosts` can be a pattern
        return matches(name, files) and not matches(name, exclude)

    def _fit_folded(self, name: str) -> bool:
        return self._fit_name(name, globs.matches_in_any_case)

    def _meanings(self, patterns: Sequence[str]) -> list[str]:
        """Return the patterns, and each that is written as a path as `_name_of` spells that."""
        meanings = []
        for pattern in patterns:
            meanings.append(pattern)
            negation, written = "!" * pattern.startswith("!"), pattern.removeprefix("!")
            if written.startswith(_HOMES):
                path = os.path.join(self.home, written.partition("/")[2])
            elif written.startswith("../") or os.path.isabs(written):
                path = os.path.join(self.project, native_path(written))
            else:
                continue
            name = self._name_of(os.path.normpath(path)).removeprefix("/")
            meanings.append(f"{negation}/{name}{'/' * written.endswith('/')}")
        return meanings


def _below(folder: str, path: str) -> str:
    if not is_inside(path, folder):
        return ""
    return path[len(folder) :].lstrip(os.sep).replace(os.sep, "/") or "."
