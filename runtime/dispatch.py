"""One entry's work for one call: which checks apply, to which files, and what comes of it.

Some agents pass nothing on to the model after an edit. For those, feedback is deferred: the checks
on edits are moved to two other entries. At the event `notes_at` the edited files are only noted in
the session, and at `delivers_at`, often the stop, the checks run on all the noted files.

`Dispatch` chooses files as the first release did, and serves entries with no mark. Its subclass in
`session_dispatch.py` chooses them from a record of what the session changed.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from hookseal.adapters.calls import BEFORE_A_TOOL, GUARD_EVENTS, STOP_EVENTS, Call, Verdict
from hookseal.adapters.folders import relative
from hookseal.runtime.check_runs import CheckRuns
from hookseal.runtime.first_release import UnrecordedFiles
from hookseal.runtime.matching import is_for_call
from hookseal.runtime.process.folders import files_by_folder
from hookseal.runtime.process.runner import Runner
from hookseal.runtime.session import state as run_state

if TYPE_CHECKING:
    from hookseal.adapters.protocol import HookProtocol
    from hookseal.runtime.answers.combine import Conclusion
    from hookseal.runtime.arguments import Check, Invocation


class Dispatch:
    """Runs an entry's checks for one call. `kinds` are the tool kinds that the call may be."""

    def __init__(
        self,
        invocation: Invocation,
        agent: HookProtocol,
        call: Call,
        kinds: Sequence[str],
        env: Mapping[str, str],
    ) -> None:
        self.invocation = invocation
        self.agent = agent
        self.call = call
        self.kinds = kinds
        self.event = agent.acts_like(call.event)
        self.runner = Runner(agent, invocation, env)
        self.runs = CheckRuns(invocation.name, call, self.runner)
        self.env = self.runner.environment(call.project)
        self.unrecorded = UnrecordedFiles(invocation, call, self.env)
        self.conclusion: Conclusion | None = None  # set by `decide`, if a check said anything
        self.has_delivered = False
        # Of several projects, the first that objects counts the stop, or else the last.
        self.is_last_project = True
        self.has_counted_stop = False

    def decide(self) -> Verdict:
        """Run the checks, and give the verdict that the agent can act on at this event."""
        agent, event = self.agent, self.call.event
        is_ignored = agent.ignores(self.call)
        # An event that is not really one still serves to deliver, but never to hold a stop.
        if is_ignored and (event != agent.delivers_at or event in STOP_EVENTS):
            return Verdict()

        own_checks, moved_checks = self.own_and_moved_checks()
        self.before_checks(own_checks, moved_checks)
        if not is_ignored:
            self._run_own(own_checks)
        if moved_checks and event in (agent.delivers_at, agent.delivers_late_at):
            self.deliver(moved_checks)
        if not is_ignored and not self.runs.a_check_denied:
            self.note(moved_checks)

        verdict = Verdict()
        if self.runs.said is not None:
            self.conclusion = self.conclude()
            verdict = self.conclusion.verdict
        if self.event in STOP_EVENTS:
            verdict = self.at_stop(verdict, moved_checks)
        notices = dict.fromkeys([verdict.notice, *self.finish()])
        verdict = verdict._replace(notice="\n".join(notice for notice in notices if notice))
        return agent.nearest(event, verdict)

    def own_and_moved_checks(self) -> tuple[list[Check], list[Check]]:
        """Those that run at this event, and those on edits that are deferred or gated here."""
        event = self.call.event
        own, moved = [], []
        for check in self.invocation.checks:
            if not check.on or (check.on == event and event != self.agent.notes_at):
                own.append(check)
            elif check.on == "post_tool":
                moved.append(check)
        return own, moved

    def applies(self, check: Check) -> bool:
        """Whether the call is of a tool, or from a source, that the check is for."""
        return is_for_call(check, self.agent, self.call, self.kinds)

    def _run_own(self, checks: list[Check]) -> None:
        as_sent = self.call
        for check in checks:
            is_refused = self.runs.a_check_denied and self.event in GUARD_EVENTS
            if is_refused and check.protocol != "claude":  # Claude Code runs every script
                continue
            if (effects := self.runs.effects) is not None:
                self.call = effects.seen_by(check.protocol).applied_to(as_sent, self.agent)
            if not self.applies(check):
                continue
            if check.is_rule:
                self.runs.apply_rule(check, self.call)
            elif check.files and self.event in BEFORE_A_TOOL:
                self._run_guard_of_files(check)
            else:
                self.run_own(check)
        if self.runs.effects is not None:
            self.call = self.runs.effects.applied_to(as_sent, self.agent)

    def _run_guard_of_files(self, check: Check) -> None:
        from hookseal.runtime.project.guarded_paths import guarded_files

        files = guarded_files(check, self.agent, self.call, self.env)
        if any(files_by_folder(check, files, self.call.project).values()):
            self.runs.run(check, self.call._replace(files=tuple(files)), self.event)

    # The steps that depend on how files are chosen

    def before_checks(self, own: list[Check], moved: list[Check]) -> None:
        """Without a record, there is nothing to bring up to date."""

    def run_own(self, check: Check) -> None:
        files = self.unrecorded.files_for(check, self.call, self.event)
        if files is not None:
            self.runs.run(check, self.call._replace(files=tuple(files)), self.event)

    def note(self, moved: list[Check]) -> None:
        """Leave for a later event what that needs to know of this call."""
        is_noted_here = self.call.event == self.agent.notes_at and self.call.tool
        if is_noted_here and any(map(self.applies, moved)):
            self.unrecorded.note_edited_files()

    def deliver(self, moved: list[Check]) -> None:
        """Run the deferred checks on the noted files."""
        noted = self.unrecorded.take_noted_files()
        if not noted:
            return
        for check in moved:
            files = self.unrecorded.files_for(check, self.as_edit_of(noted), "post_tool")
            if files is not None:
                self.run_deferred(check, files, is_about_changes=False)

    def conclude(self) -> Conclusion:
        return self.runs.feedback.conclude(self.checked_names())

    def at_stop(self, verdict: Verdict, moved: list[Check]) -> Verdict:
        """Add the gate's verdict, and hold the stop if anything objects; but never without end."""
        if self.invocation.gate:
            from hookseal.runtime.gate import with_gate

            verdict = with_gate(self.runs, moved, self.call, self.conclusion)
        return self.within_bounds(verdict, is_counted=not self.has_delivered)

    def finish(self) -> list[str]:
        """The notices about choosing files."""
        return self.unrecorded.notices

    # What those steps share

    def as_edit_of(self, files: Sequence[str]) -> Call:
        edit = self.call._replace(event="post_tool", tool="file_edit", output=None)
        return edit._replace(files=tuple(files))

    def run_deferred(self, check: Check, files: list[str], is_about_changes: bool) -> None:
        self.runs.run(
            check,
            self.as_edit_of(files),
            "post_tool",
            is_about_changes=is_about_changes,
            holds_stop=self.event in STOP_EVENTS,
        )
        self.has_delivered = True

    def checked_names(self) -> list[str]:
        return [relative(file, self.call.project) for file in self.runs.checked]

    def within_bounds(self, verdict: Verdict, is_counted: bool) -> Verdict:
        """The verdict at a stop, unless it would hold a turn that has been held often enough.

        A hold that is not counted is for work that is done only once. It is spared the count only
        where the agent itself ends the turn after one hold.
        """
        from hookseal.runtime.session.holds import count_stop

        entry, agent = self.invocation, self.agent
        objects = verdict.verdict in ("ask", "deny")
        if objects and agent.blocks_once and not is_counted:
            return verdict
        if not (objects or self.is_last_project):
            return verdict
        self.has_counted_stop = True
        whose = f"{self.event} {agent.text(self.call.raw, 'subagent') or ''}"
        stop = f"{agent.name}.{run_state.session_key(self.call)}.{run_state.short_key(whose)}"
        repeated = agent.field(self.call.raw, "repeated")
        if (
            count_stop(self.env, stop, f"{entry.name} {entry.scope}", objects, repeated)
            or not objects
        ):
            return verdict
        notice = f"{entry.name} still objects, but has held this turn often enough."
        return Verdict(notice=f"{notice} `hook log` shows why.")
