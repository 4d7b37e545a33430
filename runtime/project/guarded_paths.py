"""Which of the paths that a call names fit a guard's `files`.

A path counts by every name that leads to it: through links, from another worktree, and in another
case if its file system ignores that.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from hookseal.adapters.folders import home_folder, ignores_case, is_inside, native_path
from hookseal.adapters.payload import decoded
from hookseal.runtime.arguments import Check
from hookseal.runtime.project import globs
from hookseal.runtime.project.command_paths import (
    STRING_IN_CODE,
    command_folder,
    folders_entered,
    path_arguments,
)
from hookseal.runtime.project.worktrees import counterpart
from hookseal.runtime.request import Request

_Matches = Callable[[str, Sequence[str]], bool]

# Past this many in one call, only a path's own spelling is looked at, and not the disk.
_MAX_LOOKED_UP = 2000
_HOMES = ("~", "$HOME", "${HOME}", "$env:USERPROFILE", "%USERPROFILE%")


def guarded_files(check: Check, request: Request) -> list[str]:
    """Return the paths that the request's call names and the check's patterns cover."""
    home = home_folder(request.env)
    patterns = _Patterns(check, request.call.project, home)
    paths = dict.fromkeys(_named_paths(check, request, home))
    return [path for n, path in enumerate(paths) if patterns.fit(path, n < _MAX_LOOKED_UP)]


def _named_paths(check: Check, request: Request, home: str) -> Iterator[str]:
    call = request.call
    yield from call.files
    given = decoded(request.agent.field(call.raw, "input"))
    if call.tool == "shell":
        if check.is_rule:  # a script can read the command for itself
            yield from _in_command(request, given, home)
    elif call.tool != "subagent":
        from hookseal.adapters.named_paths import paths_in_input

        for name in paths_in_input(given, takes_any_key=call.tool in ("mcp", "unknown")):
            yield from _from_folder(call.cwd, name, home)


def _in_command(request: Request, given: object, home: str) -> Iterator[str]:
    command = (request.call.command or "").replace("\0", "")
    tool_input = given if isinstance(given, dict) else {}
    start = command_folder(request)
    folders = [start, *folders_entered(command, start)]
    for word, is_certain in dict.fromkeys(_words_of(command, tool_input)):
        for folder in folders:
            for path in _from_folder(folder, word, home):
                # A bare word, as in `kubectl get secrets`, is a path only if there is such a file.
                if is_certain or "." in word or "/" in word or os.path.lexists(path):
                    yield path


def _words_of(command: str, tool_input: Mapping[str, object]) -> Iterator[tuple[str, bool]]:
    """Yield each word that may name a file, and whether it certainly does."""
    yield from path_arguments(command)
    if command.lstrip().startswith(("apply_patch", "git apply", "patch ")):
        from hookseal.adapters.named_paths import paths_in_patch

        for name in paths_in_patch(command):
            yield name, True
    if "code" in tool_input:  # a tool that runs Python or JavaScript
        for string in re.finditer(STRING_IN_CODE, command):
            yield string[1], False


def _from_folder(folder: str, name: str, home: str) -> Iterator[str]:
    """Yield the absolute paths that a name may mean in a folder."""
    name = native_path(name).replace(os.sep, "/")
    start, slash, rest = name.partition("/")
    if start in _HOMES:
        name = home + slash + rest
    elif start in ("$PWD", "${PWD}"):
        name = rest
    path = os.path.join(folder, name)
    yield os.path.normpath(path)
    if "*" in name and (literal := name.rpartition("/")[2].replace("*", "")):
        yield os.path.normpath(os.path.join(os.path.dirname(path), literal))  # `.env*` names .env
    if ".." in name:  # which after a link leads somewhere else
        yield os.path.realpath(path)


class _Patterns:
    """A guard's `files` and `exclude`, matched against every name that leads to a path."""

    def __init__(self, check: Check, project: str, home: str) -> None:
        self.project = project
        self.home = home
        self.files = [each for pattern in check.files for each in self._meanings(pattern)]
        self.exclude = [each for pattern in check.exclude for each in self._meanings(pattern)]

    def _meanings(self, pattern: str) -> list[str]:
        """Return a pattern, and if it is written as a path, that path as `_name_of` spells it."""
        negation = "!" if pattern.startswith("!") else ""
        written = pattern.removeprefix("!")
        if not (written.startswith(("~/", "$HOME/", "${HOME}/", "../")) or os.path.isabs(written)):
            return [pattern]
        name = self._name_of(next(_from_folder(self.project, written, self.home)))
        ending = "/" if written.endswith("/") else ""
        return [pattern, f"{negation}/{name.removeprefix('/')}{ending}"]

    def fit(self, path: str, looks_at_disk: bool) -> bool:
        if not looks_at_disk:
            return self._fit_name(_below(self.project, path) or path)
        real = os.path.realpath(path)
        # A folder's own name stands for what is in it, as in a search of it or `rm -r`.
        endings = ("", "/\0") if os.path.isdir(real) and not self._holds_project(real) else ("",)
        spellings = [
            self._name_of(each) + end for each in dict.fromkeys([path, real]) for end in endings
        ]
        if any(map(self._fit_name, spellings)):
            return True
        return any(map(self._fit_folded, spellings)) and ignores_case(real)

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
        name = name.removeprefix("/")  # so that `/etc/hosts` can be a pattern
        return matches(name, self.files) and not matches(name, self.exclude)

    def _fit_folded(self, name: str) -> bool:
        return self._fit_name(name, globs.matches_in_any_case)


def _below(folder: str, path: str) -> str:
    if not is_inside(path, folder):
        return ""
    return path[len(folder) :].lstrip(os.sep).replace(os.sep, "/") or "."
