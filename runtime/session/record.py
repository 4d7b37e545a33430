"""The record of which files one session has changed, as one tool has seen it.

It holds paths, times and checksums, and never a file's content or a command.
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence

from hookseal.formats.light_typing import TYPE_CHECKING, Any, NamedTuple
from hookseal.runtime.session.state import SessionFile

if TYPE_CHECKING:
    # By a checksum of each file's path: that of its content, and those of its lines.
    Before = dict[str, tuple[int, list[int] | None]]

MAX_CHANGES = 2000
MAX_CHANGES_WITH_LINES = 100
MAX_CHECKSUMS = 300
MAX_OPEN_CALLS = 32
MAX_OPEN_CALLS_WITH_FILES = 4


class Change(NamedTuple):
    """What one kind of tool has done to one file."""

    file: str
    kind: str  # "edit", or the kind of a tool that names no file, such as "shell"
    subagent: str = ""
    is_named: bool = True  # the call spelt out the file's name
    head: str = ""  # the commit that was checked out before
    written: int = 0  # the file's modification time, in nanoseconds; 0 if it is gone
    lines: list[int] | None = None  # checksums of the new lines; None if they are not known
    removed_names: list[int] | None = None  # checksums too
    is_coming: bool = False  # it was noted before the edit, and `written` is from then
    serial: int = 0  # which goes up with each call that changes anything
    replaced_lines: Sequence[int] = ()  # which are then no longer an earlier change's `lines`


class Start(NamedTuple):
    """The moment from which a call's changes count."""

    time: int
    head: str = ""
    kind: str = ""
    subagent: str = ""
    # What its command says, for a call whose end we may not see.
    names: list[int] | None = None
    moves_head: bool = False
    before: Before | None = None  # the files that its command names


class SessionRecord:
    """Reads and changes one record. Each method takes the file's lock for itself."""

    def __init__(self, file: SessionFile, may_be_lost: bool = False, project: str = "") -> None:
        """`may_be_lost` says that the state folder is new, so an earlier record may be gone."""
        self.file = file
        self._may_be_lost = may_be_lost
        self._project = project

    def _begun(self, data: dict[str, Any]) -> dict[str, Any]:
        if not data:
            is_whole = not (self._may_be_lost or self.file.was_damaged)
            data.update(serial=0, changes=[], open={}, done={}, clean={}, flags=[], whole=is_whole)
            data["project"] = self._project
        return data

    def project(self) -> str:
        """Return the project that the record is about; empty if the record is damaged."""
        return str(self.file.peek().get("project", ""))

    def exists(self) -> bool:
        with self.file as data:
            return bool(data)

    def is_whole(self) -> bool:
        """Return whether no change can have been lost to deletion, damage or the size limit."""
        with self.file as data:
            return bool(self._begun(data)["whole"]) and not self.file.error

    # Calls that have begun, and not yet ended

    def open_call(self, key: str, start: Start) -> None:
        with self.file as data:
            calls = self._begun(data)["open"]
            calls.pop(key, None)
            calls[key] = start
            _keep_newest(calls, MAX_OPEN_CALLS)
            for older in list(calls)[:-MAX_OPEN_CALLS_WITH_FILES]:
                calls[older] = Start(*calls[older])._replace(before=None)

    def start_of(self, key: str) -> Start | None:
        with self.file as data:
            stored = self._begun(data)["open"].get(key)
        return Start(*stored) if stored else None

    def open_calls(self) -> dict[str, Start]:
        with self.file as data:
            return {key: Start(*stored) for key, stored in self._begun(data)["open"].items()}

    # Changes

    def add(self, changes: Sequence[Change], ended_calls: Iterable[str] = ()) -> list[Change]:
        """Store the changes, and give them back with their serial number."""
        with self.file as data:
            self._begun(data)
            for key in ended_calls:
                data["open"].pop(key, None)
            if not changes:
                return []
            data["serial"] += 1
            numbered = [change._replace(serial=data["serial"]) for change in changes]
            known = {tuple(stored[:4]): Change(*stored) for stored in data["changes"]}
            for change in numbered:
                if change.replaced_lines:
                    known = {key: _less_replaced(each, change) for key, each in known.items()}
                earlier = known.pop(change[:4], None)
                joined = _joined(earlier, change) if earlier else change
                known[change[:4]] = joined._replace(replaced_lines=())
            if len(known) > MAX_CHANGES:
                data["whole"] = False
            data["changes"] = _bounded(list(known.values()))
        return numbered

    def changes(self) -> list[Change]:
        """Return the changes, the oldest first."""
        with self.file as data:
            return [Change(*stored) for stored in self._begun(data)["changes"]]

    def done_up_to(self, reader: str) -> int:
        """Return the serial number of the last change that a reader, such as the stop, has had."""
        with self.file as data:
            return int(self._begun(data)["done"].get(reader, 0))

    def set_done(self, reader: str, serial: int) -> None:
        with self.file as data:
            done = self._begun(data)["done"]
            done[reader] = max(serial, done.pop(reader, 0))
            _keep_newest(done, 100)

    # What checks have found

    def note_clean(self, keys: Iterable[str]) -> None:
        """Record that checks have just found nothing in files. Each key is a `check_key`."""
        with self.file as data:
            clean = self._begun(data)["clean"]
            for key in keys:
                clean.pop(key, None)
                clean[key] = time.time_ns()
            _keep_newest(clean, MAX_CHANGES)

    def clean_times(self) -> dict[str, int]:
        with self.file as data:
            return dict(self._begun(data)["clean"])

    def set_flag(self, flag: str, value: bool = True) -> bool:
        """Set or clear a flag, and return whether it was set before."""
        with self.file as data:
            flags = self._begun(data)["flags"]
            was_set = flag in flags
            data["flags"] = [each for each in flags if each != flag][-100:]
            if value:
                data["flags"].append(flag)
        return was_set

    def has_flag(self, flag: str) -> bool:
        with self.file as data:
            return flag in self._begun(data)["flags"]


def _less_replaced(earlier: Change, later: Change) -> Change:
    if earlier.file != later.file or earlier.lines is None:
        return earlier
    return earlier._replace(lines=list(set(earlier.lines).difference(later.replaced_lines)))


def _joined(earlier: Change, later: Change) -> Change:
    return later._replace(
        head=earlier.head or later.head,
        written=earlier.written if earlier.is_coming and later.is_coming else later.written,
        is_coming=earlier.is_coming and later.is_coming,
        lines=_union(earlier.lines, later.lines),
        removed_names=_union(earlier.removed_names, later.removed_names),
    )


def _union(one: list[int] | None, other: list[int] | None) -> list[int] | None:
    if one is None or other is None:
        return None
    both = list(dict.fromkeys([*one, *other]))
    return both if len(both) <= MAX_CHECKSUMS else None


def _bounded(changes: list[Change]) -> list[Change]:
    older = changes[-MAX_CHANGES:-MAX_CHANGES_WITH_LINES]
    without_lines = [change._replace(lines=None, removed_names=None) for change in older]
    return without_lines + changes[-MAX_CHANGES_WITH_LINES:]


def _keep_newest(table: dict[str, Any], count: int) -> None:
    for key in list(table)[:-count]:
        del table[key]
