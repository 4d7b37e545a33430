"""Running an entry's checks on the files chosen for them, and gathering what they say."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from hookseal.adapters.calls import Call
from hookseal.adapters.folders import relative
from hookseal.runtime.answers.outcome import Outcome
from hookseal.runtime.matching import verdict_of_rule
from hookseal.runtime.process.runner import snapshot
from hookseal.runtime.session import state as run_state

if TYPE_CHECKING:
    from hookseal.runtime.answers.combine import Feedback
    from hookseal.runtime.answers.outcome import Result
    from hookseal.runtime.answers.read import Answer, Run
    from hookseal.runtime.answers.replacements import Effects
    from hookseal.runtime.arguments import Check
    from hookseal.runtime.process.runner import Runner


class CheckRuns:
    def __init__(self, name: str, call: Call, runner: Runner) -> None:
        self.name = name
        self.call = call
        self.project = call.project
        self.runner = runner
        self.checked: list[str] = []  # the files that any check was given
        self.clean: list[str] = []  # the key of each check and file in which it found nothing
        self.outcomes: list[Outcome] = []
        self.effects: Effects | None = None
        # None until a check has something to say: a clean run never imports it.
        self.said: Feedback | None = None

    @property
    def feedback(self) -> Feedback:
        if self.said is None:
            from hookseal.runtime.answers.combine import Feedback
            from hookseal.runtime.project.roots import place_notes

            limit = self.runner.agent.max_text
            self.said = Feedback(self.name, self.project, limit, place_notes(self.call))
        return self.said

    @property
    def a_check_denied(self) -> bool:
        return self.said is not None and self.said.denies

    def run(
        self,
        check: Check,
        call: Call,
        event: str,
        *,
        is_about_changes: bool = False,
        holds_stop: bool = False,
        is_spent: bool = False,
    ) -> list[Answer]:
        """Run a check on the call's files. A batch that exits 0 in silence gives no answer.

        `event` is the one that the check was written for. `is_about_changes` says that the files
        are what this session changed, and `holds_stop` that this is deferred feedback at a stop.
        A check that `is_spent` has used up its holds, and its text is only a notice.
        """
        may_rewrite = event == "post_tool" and call.tool != "file_read"
        before = snapshot(call.files if may_rewrite else ())

        began = time.monotonic()
        answers = []
        for result in self.runner.results(check, call):
            if result.is_silent_success:
                continue
            from hookseal.runtime.answers.read import Run

            agent = self.runner.agent
            run = Run(self.name, check, result, event, call, is_about_changes, is_spent, agent)
            answers.append(self._add(run, holds_stop))
        self.checked += call.files
        if is_about_changes and all(answer.is_clean for answer in answers):
            self.clean += [run_state.check_key(check.label, file) for file in call.files]

        rewritten = self._rewritten_since(before)
        if rewritten:
            self.feedback.add_rewrite(check, rewritten, holds_stop)
        self.outcomes.append(_outcome(check, answers, bool(rewritten), time.monotonic() - began))
        return answers

    def _add(self, run: Run, holds_stop: bool) -> Answer:
        answer = self.feedback.add(
            run,
            is_sifted=run.is_about_changes and run.check.report != "all",
            holds_stop=holds_stop,
            is_repeated=run.result.is_missing and self._has_said(run.result.sought),
        )
        if answer.effects is not None:
            self.effects = answer.effects.after(self.effects)
        return answer

    def _rewritten_since(self, before: dict[str, int]) -> list[str]:
        after = snapshot(before)
        return [relative(file, self.project) for file in before if after.get(file) != before[file]]

    def apply_rule(self, check: Check, call: Call) -> None:
        verdict, files = verdict_of_rule(check, self.runner.agent, call, self.runner.env)
        if verdict.reason:
            self.feedback.add_verdict(verdict)
            self.outcomes.append(Outcome(check.label, "matched"))
            self.checked += files

    def _has_said(self, message: str) -> bool:
        """Whether this session has heard it. A bridge's caller hears everything each time."""
        from hookseal.runtime.session.file import is_first_time

        if self.runner.agent.bridge:
            return False
        return not is_first_time(self.runner.env, self.call, f"{self.name} {message}")


def _outcome(check: Check, answers: list[Answer], has_rewritten: bool, seconds: float) -> Outcome:
    result: Result = "passed"
    if any(answer.failed for answer in answers):
        result = "crashed"
    elif has_rewritten or not all(answer.is_clean for answer in answers):
        result = "failed"
    findings = [finding for answer in answers for finding in answer.reading.findings]
    return Outcome(check.label, result, seconds, findings)
