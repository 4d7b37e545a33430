"""The contents that a session has seen in each file, and whose each of them is.

All tools share this file, so a rewrite by one tool's formatter stays the agent's for the others.
"""

from __future__ import annotations

import time
from collections.abc import Iterable

from hookseal.formats.light_typing import NamedTuple
from hookseal.runtime.request import Request
from hookseal.runtime.session import state as run_state
from hookseal.runtime.session.snapshots import MAX_KEPT_FILES, Difference
from hookseal.runtime.session.state import SessionFile

_MAX_VERSIONS = 12  # of one file


class Version(NamedTuple):
    """One content of a file. Its `origin` is the content that the agent's changes started from."""

    id: str
    origin: str
    earlier_name: str = ""  # the file that had the origin, if that was another
    author: str | None = None  # a subagent's id, "" for the agent itself, None for anyone else
    time: int = 0

    @property
    def is_changed(self) -> bool:
        """Whether the session's changes add up to anything."""
        return self.id != self.origin or bool(self.earlier_name)


class Versions:
    """Reads and adds to the versions of one session in one project."""

    def __init__(self, request: Request, session: str) -> None:
        self._env = request.env
        self._ending = f".{run_state.short_key(request.call.project)}.versions"
        self._name = f"{request.agent.name}.{session}{self._ending}"
        self._file = SessionFile(request.env, self._name)
        self._is_read = False

    def of(self, file: str) -> list[Version]:
        """Return a file's versions, the oldest first."""
        if not self._is_read:
            self._file.peek()
            self._is_read = True
        return [Version(*stored) for stored in self._file.data.get(file, ())]

    def forget(self) -> None:
        """Have the versions read afresh, since another tool's hook may have added some."""
        self._is_read = False

    def find(self, file: str, content: str) -> Version | None:
        return next((each for each in self.of(file) if each.id == content), None)

    def is_by_session(self, file: str, content: str) -> bool:
        version = self.find(file, content)
        return version is not None and version.author is not None

    def add(self, differences: Iterable[Difference], author: str, may_restore: bool) -> None:
        """Note what a call has done to files.

        If the call `may_restore` content, as `git stash pop` does, then a content that was seen
        before keeps the origin that it had.
        """
        with self._file as data:
            self._is_read = True
            for file, before, after, is_from_git, earlier_name in differences:
                source = earlier_name or file
                start = self.find(source, before)
                if start is None:
                    start = Version(before, before)
                    self._append(source, start)
                name = start.earlier_name or earlier_name
                version = Version(after, start.origin, "" if name == file else name, author)
                if known := may_restore and self.find(file, after):
                    version = known
                elif is_from_git:
                    version = Version(after, after)
                self._append(file, version._replace(time=time.time_ns()))
            for file in list(data)[: -2 * MAX_KEPT_FILES]:
                del data[file]

    def _append(self, file: str, version: Version) -> None:
        others = [each for each in self.of(file) if each.id != version.id]
        self._file.data.pop(file, None)
        self._file.data[file] = [*others[-_MAX_VERSIONS:], version]

    def written_by_others(self, author: str, since: int) -> set[tuple[str, str]]:
        """Return each file and content that another session or subagent wrote since a time."""
        written = set()
        # A file's own time comes from a coarser clock than the times in it.
        for name in run_state.session_files(self._env, written_since=since - 2_000_000_000):
            if not name.endswith(self._ending):
                continue
            not_others = (None, author) if name == self._name else (None,)
            for file, stored in SessionFile(self._env, name).peek().items():
                for version in (Version(*each) for each in stored):
                    if version.author not in not_others and version.time >= since:
                        written.add((file, version.id))
        return written
