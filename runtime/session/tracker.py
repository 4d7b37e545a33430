"""What a hook knows of its session: the record, the files' versions, and snapshots."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Sequence

from hookseal.adapters.calls import CHANGE_UNKNOWN_FILES, EDITS
from hookseal.adapters.folders import relative, state_folder
from hookseal.runtime.arguments import Check
from hookseal.runtime.process.folders import fitting_files
from hookseal.runtime.process.programs import environment
from hookseal.runtime.project.git import Checkout, GitError, checkout_of, dirty_files
from hookseal.runtime.request import Request
from hookseal.runtime.session import snapshots
from hookseal.runtime.session import state as run_state
from hookseal.runtime.session.contents import ABSENT, IN_COMMIT, UNKNOWN, Contents
from hookseal.runtime.session.record import Change, SessionRecord, Start
from hookseal.runtime.session.snapshots import Snapshot
from hookseal.runtime.session.state import SessionFile, session_files
from hookseal.runtime.session.versions import Version, Versions


class Tracker:
    """Follows one call for one tool. `notices` says what could not be followed."""

    def __init__(self, request: Request) -> None:
        agent, call, env = request.agent, request.call, request.env
        self.request = request
        self.name = request.entry.name
        self.call = call
        self.env = environment(request)
        self.notices: list[str] = []
        self.subagent = agent.text(call.raw, "subagent") or ""
        self.contents = Contents(env)
        self.versions = Versions(request, _session_key(request))
        self.before_call: dict[str, str] = {}  # each edited file's content before this very edit
        self._present: dict[str, str] = {}
        self.began = time.time_ns()
        self._snapshot: Snapshot | None = None

        scope = request.entry.scope
        heartbeat = run_state.heartbeat_path(env, self.name, agent.name, scope, call.project)
        traces = (heartbeat, os.path.join(state_folder(env), "locks"))
        may_be_lost = not any(map(os.path.exists, traces))
        name = f"{_record_stem(request)}.{run_state.short_key(call.project)}.record"
        self.record = SessionRecord(SessionFile(env, name), may_be_lost, call.project)

    @property
    def checkout(self) -> Checkout | None:
        return checkout_of(self.call.project, self.env)

    @property
    def changes_unknown_files(self) -> bool:
        """Whether the call may change files that it does not name, as a shell call may."""
        return self.call.tool in (*CHANGE_UNKNOWN_FILES, *EDITS) and not self.call.files

    def name_of(self, file: str) -> str:
        return relative(file, self.call.project)

    def present(self, file: str) -> str:
        """Return the id of a file's content as this hook last saw it.

        Another tool's formatter may have rewritten it since, and not yet have recorded that.
        """
        if file not in self._present:
            self._present[file] = self.contents.id_of_file(file)
        return self._present[file]

    def look_again(self, files: Iterable[str]) -> dict[str, str]:
        """Read files afresh, and return the id of each one's content."""
        ids = {file: self.contents.id_of_file(file) for file in files}
        self._present |= ids
        self.versions.forget()
        return ids

    # What the session has changed

    def own_versions(self, files: Iterable[str]) -> dict[str, Version]:
        """Return the present version of each file that differs by this session's work.

        A file that someone else has changed since the session left it is theirs.
        """
        present = {f: self.versions.find(f, self.present(f)) for f in set(files)}
        return {file: each for file, each in present.items() if each and each.is_changed}

    def own(self, changes: Sequence[Change]) -> list[Change]:
        """Return the changes to files that still differ by this session's work."""
        own = self.own_versions(change.file for change in changes)
        return [change for change in changes if change.file in own]

    def earlier_contents(self, own: dict[str, Version]) -> dict[str, bytes | None]:
        """Return what each file held before the session's work: None if it is new.

        A file whose earlier content is not known is left out.
        """
        origins = {each.earlier_name or file: each.origin for file, each in own.items()}
        in_commits = {file: name for file, name in origins.items() if name.startswith(IN_COMMIT)}
        try:
            looked_up = snapshots.ids_in_commits(in_commits, self.checkout, self.contents)
        except GitError:
            looked_up = {}
        earlier: dict[str, bytes | None] = {}
        for file, version in own.items():
            origin = version.origin
            if origin.startswith(IN_COMMIT):
                origin = looked_up.get(version.earlier_name or file, UNKNOWN)
            if origin == ABSENT:
                earlier[file] = None
            elif (content := self.contents.get(origin)) is not None:
                earlier[file] = content
        return earlier

    def uncommitted_files(self) -> list[str]:
        """Return the files that differ from HEAD. None are known outside git, or if git fails."""
        try:
            return dirty_files(self.call.project, self.env)
        except GitError as error:
            self.notices.append(f"{self.name}: {error}, so no file is known to be uncommitted.")
            return []

    # Snapshots

    def snapshot(self) -> Snapshot | None:
        """Return the project's snapshot, taken once for a hook. None if git cannot give one."""
        if self._snapshot is None and (checkout := self.checkout):
            try:
                self._snapshot = snapshots.snapshot_of(checkout, self.contents)
            except GitError as error:
                self.notices.append(f"{self.name}: {error}, so changes may go unchecked.")
                return None
            self._present |= self._snapshot.files
            self.record.update(last={"snapshot": self.start_at(self._snapshot)})
        return self._snapshot

    def start_at(self, snapshot: Snapshot) -> Start:
        return Start(snapshot.store(self.contents), time.time_ns(), self.record.serial())

    def last_snapshot(self) -> Start | None:
        last = self.record.table("last").get("snapshot")
        return Start(*last) if last else None

    def start_turn(self) -> None:
        """Take a snapshot at a person's prompt, and forget the calls that were interrupted."""
        self.record.close_calls(self.record.open_calls())
        self.snapshot()
        self.contents.sweep()

    def forget_snapshot(self) -> None:
        """Have the next snapshot taken afresh, since a check has changed files."""
        self._snapshot = None

    # Notices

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

    def notice_if_unstored(self) -> None:
        if error := self.record.file.error:
            self.notices.append(
                f"{self.name}: this session's changes cannot be recorded in"
                f" {state_folder(self.env)} ({error}), so they may go unchecked."
            )


def _session_key(request: Request) -> str:
    agent, call = request.agent, request.call
    subagent = agent.text(call.raw, "subagent")
    if call.event == "subagent_stop" and agent.subagent_calls == "apart" and subagent:
        return run_state.short_key(subagent)  # its calls were in a session of its own
    return run_state.session_key(call)


def _record_stem(request: Request) -> str:
    """Return how the names of a session's records start. Each project's record adds its own key."""
    entry = request.entry
    return f"{entry.name}.{request.agent.name}.{entry.scope}.{_session_key(request)}"


def recorded_projects(request: Request) -> list[str]:
    """Return the projects that have a record of the request's session."""
    env, stem = request.env, _record_stem(request)
    names = [name for name in session_files(env) if name.startswith(f"{stem}.")]
    records = [SessionRecord(SessionFile(env, name)) for name in names if name.endswith(".record")]
    return [record.project() for record in records]
