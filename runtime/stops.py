"""A stop is about this session: its checks and the gate judge what the session changed.

They are skipped in plan mode, and if nothing changed since the last stop that they let through.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from hookseal.adapters.calls import Verdict
from hookseal.runtime.process.runner import select
from hookseal.runtime.session import state as run_state

if TYPE_CHECKING:
    from hookseal.runtime.answers.combine import Conclusion
    from hookseal.runtime.arguments import Check
    from hookseal.runtime.check_runs import CheckRuns
    from hookseal.runtime.file_choice import FileChoice
    from hookseal.runtime.session.changes import Tracker
    from hookseal.runtime.session.record import Change


class SessionStop:
    """One stop of the agent, or of a subagent."""

    def __init__(self, tracker: Tracker, choice: FileChoice, runs: CheckRuns, event: str) -> None:
        self.tracker = tracker
        self.choice = choice
        self.runs = runs
        self.event = event
        self.has_run = False  # a check or the gate
        self._failing: list[str] = []  # the flag of each check that failed with text

        agent, call = tracker.agent, tracker.call
        self.is_planning = agent.text(call.raw, "mode") in agent.plan_modes
        is_tagged = event == "subagent_stop" and agent.subagent_calls == "tagged"
        self._reader = f"{event} {tracker.subagent}" if is_tagged else event
        self._done = tracker.record.done_up_to(self._reader)
        self.changes = choice.in_project(tracker.changes())
        if is_tagged:
            self.changes = [each for each in self.changes if each.subagent == tracker.subagent]
        elif event == "subagent_stop" and agent.subagent_calls == "untagged":
            self.changes = self._unjudged()  # which is the nearest to its own that can be known

    def _unjudged(self) -> list[Change]:
        return [change for change in self.changes if change.serial > self._done]

    def run(self, check: Check) -> None:
        """Run a check that has `files` or `{files}`, on all the session's files that fit."""
        call = self.tracker.call
        if self.is_planning:
            return
        self.tracker.notice_if_lost([check])
        if not select(check, [change.file for change in self._unjudged()], call.project):
            return
        files = self.choice.at_stop(check, self.changes)
        if not files and check.names_files:  # they were all deleted
            return

        self.has_run = True
        flag = f"spent {run_state.short_key(check.label)}"
        is_spent = self.tracker.record.has_flag(flag)
        call = call._replace(files=tuple(files))
        answers = self.runs.run(check, call, self.event, is_about_changes=True, is_spent=is_spent)
        if all(answer.is_clean for answer in answers):
            self.tracker.record.set_flag(flag, False)
        elif any(answer.verdict.verdict == "deny" and answer.verdict.reason for answer in answers):
            self._failing.append(flag)

    def with_gate(
        self, verdict: Verdict, checks: list[Check], conclusion: Conclusion | None
    ) -> Verdict:
        if self.is_planning:
            return verdict
        self.tracker.notice_if_lost(checks)
        if not self._unjudged():
            return verdict
        from hookseal.runtime.gate import with_gate

        self.has_run = True
        tracker = self.tracker
        return with_gate(self.runs, checks, tracker.call, conclusion, tracker)

    def end(self, objected: bool, held: bool) -> None:
        """Note what became of the stop. `held` counts only if the entry `objected`."""
        record = self.tracker.record
        if objected and not held:
            for flag in self._failing:
                record.set_flag(flag)
        # After its one hold, such an agent ends the turn without asking again.
        is_let_through = not (objected and held) or self.tracker.agent.blocks_once
        if is_let_through and self.changes and not self.is_planning:
            record.set_done(self._reader, max(change.serial for change in self.changes))
