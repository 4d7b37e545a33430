"""Whether a search would print from a guarded file. The search itself is not run."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from hookseal.adapters.folders import is_inside
from hookseal.runtime.guards.searches import Search
from hookseal.runtime.guards.words import UnknownError
from hookseal.runtime.project import globs

_SECONDS = 3
_MAX_READ = 4 * 1024 * 1024  # bytes of a guarded file; a larger one is taken to match
_MAX_SHOWN = 5
# Past this many entries, it pays to ask git which folders the search would skip.
_WORTH_ASKING_GIT = 2000
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "digit": "0-9",
    "lower": "a-z",
    "upper": "A-Z",
    "space": r"\s",
    "blank": r" \t",
}


def files_shown(
    search: Search, is_guarded: Callable[[str], bool], env: Mapping[str, str]
) -> list[str]:
    """Return the first few guarded files that a search would print from.

    Raises UnknownError if its folders are too large to look through in time.
    """
    shown: list[str] = []
    deadline = time.monotonic() + _SECONDS
    for path in search.paths:
        reach = _Reach(search, path, env, deadline)
        for file in filter(is_guarded, reach.files()):
            if _has_match(search, file) and reach.covers(file):
                shown.append(file)
            if len(shown) == _MAX_SHOWN:
                return shown
    return shown


class _Reach:
    """The files that a search goes through, below one of its paths."""

    def __init__(self, search: Search, top: str, env: Mapping[str, str], deadline: float) -> None:
        self.search, self.top, self.env, self.deadline = search, top, env, deadline
        self._excluded = [glob[1:] for glob in search.globs if glob.startswith("!")]
        self._has_included = len(self._excluded) < len(search.globs)

    def files(self) -> Iterator[str]:
        """Yield all the files that the search covers, and some that it does not."""
        if not os.path.isdir(self.top):
            yield self.top
            return
        pending, count = [self.top] * self.search.is_recursive, 0
        while pending:
            if time.monotonic() > self.deadline:
                raise UnknownError(f"what is in {self.top}")
            try:
                entries = list(os.scandir(pending.pop()))
            except OSError:
                continue
            count += len(entries)
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield entry.path
                elif not self._skips_folder(entry.path, may_ask_git=count > _WORTH_ASKING_GIT):
                    pending.append(entry.path)

    def _skips_folder(self, folder: str, may_ask_git: bool) -> bool:
        name = os.path.basename(folder)
        if name == ".git" or globs.matches(f"{self._name_of(folder)}/\0", self._excluded):
            return True
        if self._is_forced(folder):
            return False
        is_hidden = self.search.skips_hidden and name.startswith(".")
        return is_hidden or (may_ask_git and folder in self._unsearched)

    def covers(self, file: str) -> bool:
        """Return whether the search would open one of the `files`."""
        search = self.search
        if file == self.top and search.globs_override:
            return True  # ripgrep searches a file that it is given, whatever its filters say
        if not globs.matches(
            self._name_of(file), [*["*"] * (not self._has_included), *search.globs]
        ):
            return False
        if file == self.top:
            return True
        if search.skips_hidden and os.path.basename(file)[0] == "." and not self._is_forced(file):
            return False
        skipped = (each for each in self._unsearched if is_inside(file, each))
        return all(map(self._is_forced, skipped))

    def _is_forced(self, path: str) -> bool:
        """Return whether a glob makes the search take a path that is hidden or ignored."""
        is_possible = self.search.globs_override and self._has_included
        return is_possible and globs.matches(self._name_of(path), self.search.globs)

    def _name_of(self, path: str) -> str:
        return path[len(self.top) :].replace(os.sep, "/").lstrip("/") or os.path.basename(path)

    @cached_property
    def _unsearched(self) -> set[str]:
        """The files and whole folders that the search leaves out because of what git says."""
        search = self.search
        if not (search.skips_ignored or search.skips_untracked):
            return set()
        from hookseal.runtime.project.git import GitError, checkout_of

        checkout = checkout_of(self.top, self.env)
        try:
            paths = checkout.untracked_paths(only_ignored=search.skips_ignored) if checkout else []
        except GitError:
            return set()
        return set(paths) - {self.top}


def _has_match(search: Search, file: str) -> bool:
    """Return whether a file has a line that the search prints, or may have."""
    try:
        if not os.path.isfile(file):
            return False
        with open(file, "rb") as stream:
            content = stream.read(_MAX_READ)
    except OSError:
        return False
    if search.patterns is None or len(content) == _MAX_READ:
        return bool(content)
    text = content.decode(errors="replace")
    lines = [line for pattern in search.patterns for line in pattern.split("\n")]
    form = r"(?<!\w)(?:{})(?!\w)" if search.whole_words else "{}"
    flags = re.MULTILINE | (re.IGNORECASE if search.ignores_case else 0)
    try:
        patterns = [form.format(_for_python(line, search.syntax)) for line in lines]
        return bool(text) and any(re.search(pattern, text, flags) for pattern in patterns)
    except (re.error, KeyError, RecursionError, OverflowError):  # a syntax that Python lacks
        return True


def _for_python(pattern: str, syntax: str) -> str:
    """Return a pattern of grep's or ripgrep's as a regular expression for `re`."""
    if syntax == "fixed":
        return re.escape(pattern)

    def translate(token: re.Match[str]) -> str:
        text = token[0]
        if token[1]:
            return _CLASSES[token[1]]
        if text in (r"\<", r"\>"):
            return r"\b"
        if syntax == "basic" and text[-1] in "(){}|+?":  # a backslash makes these special
            return text[-1] if len(text) == 2 else f"\\{text}"
        return text

    return re.sub(r"\[:(\w+):\]|\\.|[(){}|+?]", translate, pattern)
