"""Keeping the session's record up to date, from the events that an entry sees.

An edit names its files. A shell call does not, so its start is noted before it, and after it git
says what was written since. Where we may not hook the start, the last event seen stands for it.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Sequence

from hookseal.adapters.calls import CHANGE_UNKNOWN_FILES, EDITS
from hookseal.adapters.folders import state_folder
from hookseal.runtime.arguments import Check
from hookseal.runtime.process.folders import fitting_files
from hookseal.runtime.process.programs import environment
from hookseal.runtime.project.git import Checkout, GitError, checkout_of, dirty_files
from hookseal.runtime.request import Request
from hookseal.runtime.session import state as run_state
from hookseal.runtime.session.record import Change, SessionRecord, Start
from hookseal.runtime.session.state import SessionFile, session_files

MAX_FILES_IN_A_CALL = 200
_MILLISECOND = 1_000_000
# Files get their times from a clock that is up to one tick behind ours.
_CLOCK_TICK = 16 * _MILLISECOND if os.name == "nt" else 10 * _MILLISECOND
_LONGEST_CALL = 10 * 60_000 * _MILLISECOND  # taken for one whose end was not seen
_RECENTLY = 60_000 * _MILLISECOND  # taken for one whose start was not seen
_LAST_EVENT = "last event"
_RUNNING = "running "  # before the key of a call whose work goes on in the background
# The kind of a change that is one of too many to check after its call.
IN_BULK = "bulk"


class Tracker:
    """Follows one call for one tool. `notices` says what could not be followed."""

    def __init__(self, request: Request) -> None:
        agent, call, env = request.agent, request.call, request.env
        self.request = request
        self.name = request.entry.name
        self.agent = agent
        self.call = call
        self.env = environment(request)
        self.notices: list[str] = []
        self.subagent = agent.text(call.raw, "subagent") or ""

        self.stem = f"{_session_stem(request)}.{run_state.short_key(call.project)}"
        scope = request.entry.scope
        heartbeat = run_state.heartbeat_path(env, self.name, agent.name, scope, call.project)
        traces = (heartbeat, os.path.join(state_folder(env), "locks"))
        may_be_lost = not any(map(os.path.exists, traces))
        file = SessionFile(env, f"{self.stem}.changes")
        self.record = SessionRecord(file, may_be_lost, call.project)

    @property
    def checkout(self) -> Checkout | None:
        return checkout_of(self.call.project, self.env)

    def notice_if_lost(self, checks: Sequence[Check]) -> None:
        """Say once that the record may be incomplete, if it lacks uncommitted files that fit."""
        if not checks or self.record.is_whole() or self.record.file.error:
            return
        if self.record.set_flag("said lost"):
            return
        known = {change.file for change in self.record.changes()}
        unknown = [file for file in self.uncommitted_files() if file not in known]
        may_matter = any(fitting_files(check, unknown, self.call.project) for check in checks)
        if may_matter or self.checkout is None:
            self.notices.append(
                f"{self.name}: the record of this session's changes may be incomplete, so some may"
                " not have been checked. `hook check` checks the whole project."
            )

    def uncommitted_files(self) -> list[str]:
        """Return the files that differ from HEAD. None are known outside git, or if git fails."""
        try:
            return dirty_files(self.call.project, self.env)
        except GitError as error:
            self.notices.append(f"{self.name}: {error}, so no file is known to be uncommitted.")
            return []

    def notice_if_unstored(self) -> None:
        if error := self.record.file.error:
            self.notices.append(
                f"{self.name}: this session's changes cannot be recorded in"
                f" {state_folder(self.env)} ({error}), so they may go unchecked."
            )

    # Edits

    def add_edit(self, files: Iterable[str]) -> list[Change]:
        changes = [self._edit_of(file) for file in dict.fromkeys(files)]
        return self.record.add(changes)

    def add_listed_files(self) -> None:
        """Record the files that a stop's payload lists, unless their edits have been seen."""
        seen = {(change.file, change.written) for change in self.record.changes()}
        self.add_edit(file for file in self.call.files if (file, modified_at(file)) not in seen)

    def add_coming_edit(self) -> None:
        """Record an edit that may yet be denied, for an agent that awaits no hook after it."""
        changes = [self._edit_of(file) for file in dict.fromkeys(self.call.files)]
        # Of a file that was written just now, it cannot be told later whether it was written again.
        a_moment_ago = time.time_ns() - 5000 * _MILLISECOND
        self.record.add(
            [each._replace(is_coming=0 < each.written < a_moment_ago) for each in changes]
        )

    def changes(self) -> list[Change]:
        """Return the session's changes, except edits that were announced and never happened."""
        return [
            change
            for change in self.record.changes()
            if not change.is_coming or modified_at(change.file) != change.written
        ]

    def edits_of(self, files: Iterable[str]) -> list[Change]:
        """Return the call's edits of these files, without recording them."""
        return [self._edit_of(file) for file in files]

    def _edit_of(self, file: str) -> Change:
        change = Change(file, "edit", self.subagent, head=self._head(), written=modified_at(file))
        original = self.agent.field(self.call.raw, "original")
        if not isinstance(original, str):
            original = None
        if self.call.tool not in EDITS or (self.call.new is None and original is None):
            return change
        from hookseal.runtime.session.edit_lines import with_lines_of_edit

        return with_lines_of_edit(change, self.call, original)

    # Calls that do not name their files

    @property
    def changes_unknown_files(self) -> bool:
        """Whether the call may change files that it does not name, as a shell call may."""
        return self.call.tool in CHANGE_UNKNOWN_FILES and not self.call.files

    def begin_call(self, command: str | None) -> None:
        """Record the start of the call. `command` is the one that will run, after any rewrite."""
        from hookseal.runtime.project.command_paths import only_reads
        from hookseal.runtime.session.before_call import look_at_named_files
        from hookseal.runtime.session.call_changes import with_command

        start, timing = self._start_now(), self.agent.timing
        may_fail_unseen = not timing.failure_event and command and not only_reads(command)
        if timing.may_miss_call_ends or may_fail_unseen:  # then the command is needed later
            start = with_command(start, command)
        if command and self.call.tool == "shell":
            start = start._replace(before=look_at_named_files(command, self.call.cwd))
        self.record.open_call(self._call_key(command), start)

    def end_call(self) -> list[Change]:
        """Record and return what the call that has just ended changed."""
        from hookseal.runtime.project.command_paths import only_reads
        from hookseal.runtime.session.call_changes import with_command

        start = self.known_start()
        is_guessed = start is None
        if start is None and self.agent.timing.may_miss_call_ends:
            return []  # a later event has ended it already
        start = with_command(start or self._guessed_start(), self.call.command)
        start = start._replace(kind=self.call.tool or "", subagent=self.subagent)
        if self.agent.runs_on(self.call):
            self.record.open_call(_RUNNING + self._call_key(), start)
        changes = self._changes_since(start)
        has_own_start = self.agent.timing.sees_calls_begin and not is_guessed
        if changes and not has_own_start and self.call.command and only_reads(self.call.command):
            changes = []  # so someone else wrote them, before the call
        if is_guessed and changes and not self._duration():
            # The user may have written any of these, so none is given to a formatter.
            changes = [change._replace(is_named=False) for change in changes if change.is_named]
            self.notices.append(
                f"{self.name}: the start of this call was not recorded, so only recently written"
                " files that its command names are checked."
            )
        return self._add_calls_changes(changes, self._call_key())

    def known_start(self) -> Start | None:
        key = self._call_key() if self.agent.timing.sees_calls_begin else _LAST_EVENT
        return self.record.start_of(key) or self.record.start_of(_LAST_EVENT)

    def end_open_calls(self) -> None:
        """Record what each open call has changed, for an agent that may not report their ends."""
        for key, start in self.record.open_calls().items():
            changes = self._changes_since(start, until=start.time + _LONGEST_CALL)
            self._add_calls_changes(changes, key)

    def end_background_calls(self) -> None:
        """At a stop, add what has changed since each call began whose work went on after it."""
        for key, start in self.record.open_calls().items():
            if key.startswith(_RUNNING):
                self._add_calls_changes(self._unrecorded(self._changes_since(start)), key)

    def add_failed_calls(self) -> list[Change]:
        """Record and return what commands with no seen end changed, among the files they name.

        When they ended is not known, so the user may have written any other file, and none is
        given to a formatter.
        """
        changes = []
        for key, start in self.record.open_calls().items():
            if start.names:
                since = self._changes_since(start, until=start.time + _LONGEST_CALL)
                changes += [each._replace(is_named=False) for each in since if each.is_named]
                self.record.open_call(key, start._replace(names=[]))  # it may yet be running
        return self.record.add(self._unrecorded(changes)) if changes else []

    def _unrecorded(self, changes: list[Change]) -> list[Change]:
        known = {(change.file, change.written) for change in self.record.changes()}
        return [change for change in changes if (change.file, change.written) not in known]

    def note_event(self, handled_files: Iterable[str]) -> None:
        """Let this event stand for the start of the next call."""
        start = self._start_now()
        after_our_checks = max((_changed(file) + 1 for file in handled_files), default=0)
        self.record.open_call(_LAST_EVENT, start._replace(time=max(start.time, after_our_checks)))

    def _add_calls_changes(self, changes: list[Change], key: str) -> list[Change]:
        gone = (
            {change.file for change in self.record.changes() if not change.written}
            if changes
            else ()
        )
        changes = [change for change in changes if change.written or change.file not in gone]
        count = sum(bool(change.written) for change in changes)
        if count > MAX_FILES_IN_A_CALL:
            changes = [change._replace(kind=IN_BULK) for change in changes]
            self.notices.append(
                f"{self.name}: one call changed {count} files, which is more than"
                f" {MAX_FILES_IN_A_CALL}, so they were not checked after it."
            )
        return self.record.add(changes, ended_calls=[key])

    def _changes_since(self, start: Start, until: int | None = None) -> list[Change]:
        from hookseal.runtime.session.call_changes import changes_since

        checkout = self.checkout
        if checkout is None:
            return []
        try:
            changes = changes_since(start, checkout, until)
        except GitError as error:
            self.notices.append(f"{self.name}: {error}, so what this call changed is not checked.")
            return []
        return self._really_made(changes, start) if changes else []

    def _really_made(self, changes: list[Change], start: Start) -> list[Change]:
        """Drop the files that were only touched, and those that another session edited."""
        from hookseal.runtime.session.before_call import is_as_before, with_lines

        before = start.before or {}
        own_files = {change.file for change in self.record.changes()}
        # A subagent may edit in a session of its own.
        others_edits = set() if start.kind == "subagent" else self._others_edits(start.time)
        made = []
        for change in changes:
            is_only_touched = change.file not in own_files and is_as_before(change.file, before)
            if not is_only_touched and (change.file, change.written) not in others_edits:
                made.append(change)
        return with_lines(made, before)

    def _others_edits(self, since: int) -> set[tuple[str, int]]:
        """Return each file that this tool has seen another session edit, with the edit's time."""
        edits = set()
        for name in session_files(self.env, written_since=since):
            is_this_tools = name.startswith(f"{self.name}.") and name.endswith(".changes")
            if is_this_tools and name != f"{self.stem}.changes":
                changes = SessionRecord(SessionFile(self.env, name)).changes()
                edits |= {(each.file, each.written) for each in changes if each.kind == "edit"}
        return edits

    def _start_now(self) -> Start:
        kind = self.call.tool or ""
        return Start(time.time_ns() - _CLOCK_TICK, self._head(), kind, self.subagent)

    def _guessed_start(self) -> Start:
        # Our own start came between the end of the call and now.
        length = self._duration() + 1000 * _MILLISECOND if self._duration() else _RECENTLY
        return Start(time.time_ns() - length, self._head())

    def _duration(self) -> int:
        duration = self.agent.field(self.call.raw, "duration")
        is_usable = isinstance(duration, int | float) and 0 < duration < 86_400_000
        return int(duration * _MILLISECOND) if is_usable else 0

    def _head(self) -> str:
        checkout = self.checkout
        return checkout.head() if checkout else ""

    def _call_key(self, command: str | None = None) -> str:
        call = self.call
        described = f"{call.native_tool} {(command or call.command or '')[:4096]}"
        return run_state.short_key(call.call_id or described)


def _session_stem(request: Request) -> str:
    """Return how the names of a session's files start. Each project's files add its own key."""
    agent, call, entry = request.agent, request.call, request.entry
    key = run_state.session_key(call)
    subagent = agent.text(call.raw, "subagent")
    if call.event == "subagent_stop" and agent.subagent_calls == "apart" and subagent:
        key = run_state.short_key(subagent)  # its calls were in a session of its own
    return f"{entry.name}.{agent.name}.{entry.scope}.{key}"


def recorded_projects(request: Request) -> list[str]:
    """Return the projects that have a record of the request's session."""
    env, stem = request.env, _session_stem(request)
    names = [name for name in session_files(env) if name.startswith(f"{stem}.")]
    records = [SessionRecord(SessionFile(env, name)) for name in names if name.endswith(".changes")]
    return [record.project() for record in records]


def modified_at(file: str) -> int:
    """Return a file's modification time in nanoseconds, or 0 if there is no such file."""
    try:
        return os.stat(file).st_mtime_ns
    except OSError:
        return 0


def _changed(file: str) -> int:
    try:
        return os.stat(file).st_ctime_ns
    except OSError:
        return 0
