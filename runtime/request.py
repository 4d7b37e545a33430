"""The two values that pass through the pipeline: a request, and the jobs that are made of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from hookseal.adapters.calls import AFTER_A_TOOL, GUARD_EVENTS, STOP_EVENTS, Call, Verdict
from hookseal.adapters.folders import relative
from hookseal.formats.light_typing import TYPE_CHECKING, NamedTuple
from hookseal.runtime.arguments import Check, Invocation

if TYPE_CHECKING:
    from hookseal.adapters.agent import Agent

NO_DEADLINE = float("inf")


class Request(NamedTuple):
    """One entry's checks, asked about one call in one project."""

    entry: Invocation
    agent: Agent
    call: Call
    kinds: Sequence[str]  # the kinds of tool that the call may be
    env: Mapping[str, str]
    deadline: float = NO_DEADLINE  # when the agent stops waiting, by `time.monotonic`
    programs_from: str = ""  # the real project, if the call's project is a scratch folder

    @property
    def event(self) -> str:
        """The call's event, or for an event of the agent's own, the unified one most like it."""
        return self.agent.acts_like(self.call.event)

    @property
    def keeps_record(self) -> bool:
        """Whether the entry adds to the record of the session's changes, or reads it.

        A guard does neither, and a bridge can only if its caller names the session.
        """
        entry = self.entry
        if entry.has_only_rules:
            return False
        if self.gets_every_event:
            return bool(self.agent.text(self.call.raw, "session"))
        return self.looks_back or entry.records is not None or any(c.on for c in entry.checks)

    @property
    def looks_back(self) -> bool:
        """Whether the event comes after work that may have changed files."""
        return self.event in (*AFTER_A_TOOL, *STOP_EVENTS)

    @property
    def gets_every_event(self) -> bool:
        """Whether this one command stands for all of a tool's entries, as a bridge's does."""
        return bool(self.agent.bridge) and not self.entry.has_recording_entries

    def about(self, files: Iterable[str], **fields: str | None) -> Request:
        """Return the request with other files in its call, and any other fields of that changed."""
        call = self.call._replace(files=tuple(files), **fields)  # type: ignore[arg-type]
        return self._replace(call=call)


class Job(NamedTuple):
    """One check, ready to run on the files of the request's call."""

    request: Request
    check: Check
    event: str  # the event by whose rules the check's answer is read
    is_about_changes: bool = False  # the files are what the session's record says were changed
    is_scan: bool = False  # `{files}` stands for the whole folder
    is_deferred_to_stop: bool = False  # the model hears the answer only if the stop is held
    skip_reason: str = ""  # why the check is not run, for a person
    as_declared: Check | None = None  # if `check` is its scan, or has been kept from writing
    is_last_look: bool = False  # a check on edits runs again, at the stop
    verdict: Verdict | None = None  # of a guard that starts no process
    fault: str = ""  # why it could not be told whether a guard is for the call
    also_for: Sequence[str] = ()  # files, such as deleted ones, in whose folders it runs too

    @property
    def call(self) -> Call:
        return self.request.call

    @property
    def declared(self) -> Check:
        """The check as its hook declares it."""
        return self.as_declared or self.check

    @property
    def covers_project(self) -> bool:
        """Whether the job reports on the whole project, whichever files it is given."""
        check = self.check
        return self.is_scan or not (check.takes_files or check.names_files or check.nearest)

    def name_of(self, file: str) -> str:
        return relative(file, self.call.project)

    @property
    def file_names(self) -> list[str]:
        """The job's files, relative to the project."""
        return list(map(self.name_of, self.call.files))

    @property
    def is_stop_check(self) -> bool:
        """Whether the check is a command that holds a stop whenever it fails."""
        return self.event in STOP_EVENTS and self.check.needs_files and not self.check.handler

    @property
    def findings_deny(self) -> bool:
        """Whether findings refuse the call or hold the stop. If not, they are only context."""
        return self.event in GUARD_EVENTS or self.is_deferred_to_stop

    @property
    def reports_only_new(self) -> bool:
        """Whether the findings that the session did not cause are left out."""
        return self.is_about_changes and self.check.report != "all"
