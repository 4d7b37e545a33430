"""An entry's work when it goes by the record of what this session changed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from hookseal.adapters.calls import EDITS, STOP_EVENTS, Call, Verdict
from hookseal.runtime.dispatch import Dispatch
from hookseal.runtime.file_choice import FileChoice
from hookseal.runtime.matching import fits_command
from hookseal.runtime.session.changes import IN_BULK, Tracker, modified_at

if TYPE_CHECKING:
    from hookseal.adapters.protocol import HookProtocol
    from hookseal.runtime.answers.combine import Conclusion
    from hookseal.runtime.arguments import Check, Invocation
    from hookseal.runtime.session.record import Change
    from hookseal.runtime.stops import SessionStop

_AFTER_A_TOOL = ("post_tool", "post_tool_failure")


class SessionDispatch(Dispatch):
    def __init__(
        self,
        invocation: Invocation,
        agent: HookProtocol,
        call: Call,
        kinds: Sequence[str],
        env: Mapping[str, str],
    ) -> None:
        super().__init__(invocation, agent, call, kinds, env)
        self.tracker = Tracker(invocation, agent, call, self.env)
        self.choice = FileChoice(invocation, call, self.env)
        self.changes: list[Change] = []  # those of this call
        self.stop: SessionStop | None = None
        # A bridge's caller sends the events that it likes. Until it has sent one that the record
        # needs, its calls are served as the first release served them.
        self.lacks_events = False

    def own_and_moved_checks(self) -> tuple[list[Check], list[Check]]:
        own, moved = super().own_and_moved_checks()
        if self.call.event == "post_tool_failure" and not self.agent.delivers_at:
            # A shell call that failed may have changed files all the same.
            return own + (moved if self.call.tool == "shell" else []), []
        return own, moved

    def applies(self, check: Check) -> bool:
        is_widened = self.call.tool == "shell" and check.checks_shell_edits(self.call.event)
        if is_widened and not self.lacks_events:
            return fits_command(check, self.call)
        return super().applies(check)

    # Keeping the record

    def before_checks(self, own: list[Check], moved: list[Check]) -> None:
        call, agent, tracker = self.call, self.agent, self.tracker
        if not self.invocation.has_recording_entries and self._needs_an_earlier_event():
            self.lacks_events = not tracker.record.exists()
        if self.lacks_events:
            return

        if call.event == "post_tool" and call.tool in EDITS and agent.notes_at != "pre_tool":
            self.changes = tracker.add_edit(call.files)
        elif call.event in _AFTER_A_TOOL and self._is_followed(own + moved):
            self.changes = tracker.end_call()
        if agent.notes_at == "pre_tool" and call.event in (agent.delivers_at, "stop"):
            tracker.end_open_calls()
        is_after_a_change = call.event == "post_tool" and call.tool in (*EDITS, "shell")
        if agent.skips_failed_calls and (is_after_a_change or self.event in STOP_EVENTS):
            self.changes += tracker.add_failed_calls()
        if self.event in STOP_EVENTS:
            from hookseal.runtime.stops import SessionStop

            tracker.end_background_calls()
            tracker.add_listed_files()
            self.stop = SessionStop(self.tracker, self.choice, self.runs, self.event)

    def _needs_an_earlier_event(self) -> bool:
        is_after_call = self.call.event in _AFTER_A_TOOL and self.tracker.is_unnaming_call
        return is_after_call or self.event in STOP_EVENTS

    def _is_followed(self, checks: list[Check]) -> bool:
        """Whether anything needs to know what this call changes, though it names no file."""
        if not self.tracker.is_unnaming_call:
            return False
        if not self.invocation.has_recording_entries or self._records(self.call.tool):
            return True
        return any(self.applies(check) and self._takes_changes(check) for check in checks)

    def _records(self, kind: str | None) -> bool:
        return kind in (self.invocation.records or ())

    def _takes_changes(self, check: Check) -> bool:
        return check.needs_files or check.checks_shell_edits(self.call.event)

    def note(self, moved: list[Check]) -> None:
        call, agent = self.call, self.agent
        if call.event != "pre_tool":
            return
        self.tracker.call = call  # which a check may have rewritten
        if agent.timing.sees_calls_begin and self._is_followed([]):
            self.tracker.begin_call()
        is_noted_beforehand = agent.notes_at == "pre_tool" and call.tool in EDITS
        if is_noted_beforehand and (self._records(call.tool) or any(map(self.applies, moved))):
            self.tracker.add_coming_edit()

    def finish(self) -> list[str]:
        tracker = self.tracker
        if self.lacks_events:
            return self.unrecorded.notices
        if self.runs.clean:
            tracker.record.note_clean(self.runs.clean)
        is_for_any_event = not self.invocation.has_recording_entries
        if is_for_any_event or not self.agent.timing.sees_calls_begin:
            tracker.note_event([*self.runs.checked, *(change.file for change in self.changes)])
        # A check that has just run on an edit lacks nothing for that.
        if self.call.event not in _AFTER_A_TOOL or not self.runs.checked:
            tracker.notice_if_unstored("they may go unchecked")
        return [*tracker.notices, *self.unrecorded.notices]

    # Running checks

    def run_own(self, check: Check) -> None:
        call = self.call
        if self.stop is not None and check.needs_files:
            self.stop.run(check)
        elif call.event in _AFTER_A_TOOL and self._is_about_changes(check):
            self._run_on_changes(check)
        else:
            super().run_own(check)

    def _is_about_changes(self, check: Check) -> bool:
        if self.lacks_events:
            return False
        if self.call.tool in EDITS:
            return self.call.event == "post_tool"
        return self.tracker.is_unnaming_call and self._takes_changes(check)

    def _run_on_changes(self, check: Check) -> None:
        changes = [change for change in self.changes if change.kind != IN_BULK]
        if self.agent.notes_at == "pre_tool" and self.call.tool in EDITS:
            changes = self.tracker.changes_of(self.call.files)
        files = self.choice.after_edit(check, changes)
        names_no_file = self.call.tool in EDITS and not self.call.files
        if files or (names_no_file and not check.needs_files):
            call = self.call._replace(event=check.on or self.call.event, files=tuple(files))
            self.runs.run(check, call, "post_tool", is_about_changes=True)

    def deliver(self, moved: list[Check]) -> None:
        record = self.tracker.record
        done = record.done_up_to("delivery")
        pending = [change for change in self.tracker.changes() if change.serial > done]
        for check in moved:
            changes = [change for change in pending if self._is_deferred_for(check, change)]
            if files := self.choice.after_edit(check, changes):
                self.run_deferred(check, files, is_about_changes=True)
        if pending:
            record.set_done("delivery", max(change.serial for change in pending))
        self.tracker.notice_if_lost(moved)

    def _is_deferred_for(self, check: Check, change: Change) -> bool:
        is_late = self.call.event == self.agent.delivers_late_at
        if is_late and check.is_formatter and modified_at(change.file) != change.written:
            return False  # the user has changed it since
        if change.kind == "edit":
            return check.is_about_edits("post_tool", self.agent)
        # A subagent's call is recorded only where its own edits and commands cannot be seen.
        return change.kind in ("shell", "subagent") and check.checks_shell_edits("post_tool")

    def conclude(self) -> Conclusion:
        feedback = self.runs.feedback
        if not any(each.is_sifted for each in feedback.said):
            return super().conclude()
        from hookseal.runtime.session.new_findings import Sifter

        sifter = Sifter(self.tracker, at_stop=self.event in STOP_EVENTS)
        return feedback.conclude(self.checked_names(), sifter)

    def at_stop(self, verdict: Verdict, moved: list[Check]) -> Verdict:
        if self.stop is None:
            return super().at_stop(verdict, moved)
        if self.invocation.gate:
            verdict = self.stop.with_gate(verdict, moved, self.conclusion)
        is_for_this_work = self.has_delivered or self.stop.has_run
        bounded = self.within_bounds(verdict, is_counted=not is_for_this_work)
        self.stop.end(objected=verdict.verdict in ("ask", "deny"), held=bounded is verdict)
        return bounded
