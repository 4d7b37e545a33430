"""The record of one session as one tool has seen it: changed files, open calls, and what was told.

It holds paths, times and hashes, and never a file's content or a command.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from hookseal.formats.light_typing import Any, NamedTuple
from hookseal.runtime.session.state import SessionFile

MAX_CHANGES = 5000
MAX_OPEN_CALLS = 32


class Change(NamedTuple):
    """That one kind of tool has changed one file."""

    file: str
    kind: str  # "edit", or the kind of a tool that names no file, such as "shell"
    subagent: str = ""
    is_named: bool = True  # the call spelt out the file's name
    serial: int = 0  # which goes up with each call that changes anything


class Start(NamedTuple):
    """The start of a call whose changes are found by comparing snapshots."""

    snapshot: str
    time: int
    serial: int  # of the last change that was recorded before it
    kind: str = ""
    subagent: str = ""
    names: Sequence[str] = ()  # keys of the file names in its command
    runs_on: bool = False  # the call has returned, and its work goes on in the background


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
            data.update(serial=0, changes=[], whole=is_whole, project=self._project)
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

    def add(self, changes: Sequence[Change]) -> list[Change]:
        """Store the changes, and give them back with their serial number."""
        if not changes:
            return []
        with self.file as data:
            self._begun(data)["serial"] += 1
            numbered = [change._replace(serial=data["serial"]) for change in changes]
            known = {tuple(stored[:4]): stored for stored in data["changes"]}
            for change in numbered:
                known.pop(change[:4], None)
                known[change[:4]] = change
            data["whole"] &= len(known) <= MAX_CHANGES
            data["changes"] = list(known.values())[-MAX_CHANGES:]
        return numbered

    def serial(self) -> int:
        with self.file as data:
            return int(self._begun(data)["serial"])

    def changes(self) -> list[Change]:
        """Return the changes, the oldest first."""
        with self.file as data:
            return [Change(*stored) for stored in self._begun(data)["changes"]]

    # All else is in tables, each of which keeps only its newest rows.

    def table(self, name: str) -> dict[str, Any]:
        with self.file as data:
            return dict(self._begun(data).get(name, {}))

    def update(self, **tables: Mapping[str, object]) -> None:
        """Set rows in the named tables. A row that is set to None is deleted."""
        with self.file as data:
            for name, rows in tables.items():
                table = self._begun(data).setdefault(name, {})
                for key, value in rows.items():
                    table.pop(key, None)
                    if value is not None:
                        table[key] = value
                most = MAX_OPEN_CALLS if name == "open" else 4 * MAX_CHANGES
                for key in list(table)[:-most]:
                    del table[key]

    def open_calls(self) -> dict[str, Start]:
        """Return the calls that have begun, and whose end has not been seen."""
        return {key: Start(*stored) for key, stored in self.table("open").items()}

    def close_calls(self, keys: Iterable[str]) -> None:
        self.update(open=dict.fromkeys(keys))

    def done_up_to(self, reader: str) -> int:
        """Return the serial number of the last change that a reader, such as the stop, has had."""
        return int(self.table("done").get(reader, 0))

    def set_done(self, reader: str, serial: int) -> None:
        self.update(done={reader: max(serial, self.done_up_to(reader))})

    def has_flag(self, flag: str) -> bool:
        return flag in self.table("flags")

    def set_flag(self, flag: str, value: bool = True) -> bool:
        """Set or clear a flag, and return whether it was set before."""
        was_set = self.has_flag(flag)
        if was_set != value:
            self.update(flags={flag: value or None})
        return was_set
