"""One run of one entry: in each project that the call is about, and to one answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from hookseal.adapters.calls import (
    BEFORE_A_TOOL,
    EDITS,
    GUARD_EVENTS,
    STOP_EVENTS,
    VERDICTS,
    Call,
    Verdict,
)
from hookseal.runtime.answers.outcome import Outcome
from hookseal.runtime.answers.response import Response
from hookseal.runtime.matching import is_for_call, verdict_of_rule
from hookseal.runtime.session import state as run_state
from hookseal.runtime.session.pauses import Pause, pause_of

if TYPE_CHECKING:
    from hookseal.adapters.agent import Agent
    from hookseal.runtime.answers.replacements import Effects
    from hookseal.runtime.arguments import Check, Invocation
    from hookseal.runtime.dispatch import Dispatch


def keeps_record(invocation: Invocation, agent: Agent, call: Call) -> bool:
    """An entry with the mark does, unless it needs none. So does a bridge, for a caller that names
    its session."""
    if invocation.has_only_rules:
        return False
    return invocation.has_recording_entries or bool(
        agent.bridge and agent.text(call.raw, "session")
    )


class EntryRun:
    """`call` is in the project in which the session stands."""

    def __init__(
        self,
        invocation: Invocation,
        agent: Agent,
        call: Call,
        kinds: list[str],
        env: Mapping[str, str],
    ) -> None:
        self.invocation = invocation
        self.agent = agent
        self.call = call
        self.kinds = kinds
        self.env = env
        self.event = agent.acts_like(call.event)
        self.verdicts: list[Verdict] = []
        self.effects: Effects | None = None
        self.outcomes: list[Outcome] = []
        self.files: list[str] = []

    def run(self, calls: Sequence[Call]) -> tuple[Response, str]:
        """The response, and a word for the heartbeat. `calls` has one for each project."""
        invocation = self.invocation
        lock = run_state.RunLock(self.env, invocation.name)
        if lock.is_nested():
            # A check that starts an agent must not set itself off again; but a guard still guards.
            if self.event not in BEFORE_A_TOOL:
                return self._response(), "nested"
            invocation = _only(invocation, lambda check: not check.on).but(records=None)

        pause = pause_of(invocation.name, self.env)
        if pause:
            invocation = self._while_paused(invocation, pause)
        if invocation.has_only_rules:
            self._apply_rules(invocation.checks, calls)
        elif invocation.checks or not pause:
            with lock:
                self._run_in_each(invocation, calls, lock.child_env)
        if pause:
            self._keep_to_pause(pause)

        response = self._response()
        if any(outcome.result == "crashed" for outcome in self.outcomes):
            return response, "error"
        return response, "paused" if pause and not invocation.checks else response.word

    def _response(self) -> Response:
        name = self.invocation.name
        response = Response(self.agent, self.call, _joined(self.verdicts))
        if self.effects is not None:
            response.add_effects(name, self.effects)
        if self.outcomes or response.verdict != Verdict():
            from hookseal.runtime.session.log import add_run

            add_run(self.env, name, response, self.files, self.outcomes, self._has_run_guard())
        return response

    def _has_run_guard(self) -> bool:
        """Return whether a guard's script or handler ran. What it says may quote a secret."""
        ran = {each.label for each in self.outcomes if each.result != "skipped"}
        scripts = [check for check in self.invocation.checks if not check.is_rule]
        return any(check.label in ran and self._protects(check) for check in scripts)

    def _apply_rules(self, rules: Sequence[Check], calls: Sequence[Call]) -> None:
        """The short way, for an entry that starts no process and keeps no record."""
        if self.agent.ignores(self.call):
            return
        for call in calls:
            for rule in rules:
                if not is_for_call(rule, self.agent, call, self.kinds):
                    continue
                verdict, files = verdict_of_rule(rule, self.agent, call, self.env)
                if verdict.reason:
                    self.verdicts.append(self.agent.nearest(call.event, verdict))
                    self.outcomes.append(Outcome(rule.label, "matched"))
                    self.files += files
                if verdict.verdict == "deny":
                    return

    def _run_in_each(
        self, invocation: Invocation, calls: Sequence[Call], env: Mapping[str, str]
    ) -> None:
        for call in calls:
            dispatch = self._dispatch(invocation, call, env)
            dispatch.is_last_project = call is calls[-1]
            verdict = dispatch.decide()
            self.verdicts.append(verdict)
            self.effects = self.effects or dispatch.runs.effects
            self.outcomes += dispatch.runs.outcomes
            self.files += dispatch.runs.checked
            is_refused = self.event in GUARD_EVENTS and verdict.verdict == "deny"
            if dispatch.has_counted_stop or is_refused:
                return

    def _dispatch(self, invocation: Invocation, call: Call, env: Mapping[str, str]) -> Dispatch:
        is_further_project = call.project != self.call.project and not (call.tool and call.files)
        if is_further_project:
            invocation = _only(invocation, self._is_about_changes)
        if keeps_record(invocation, self.agent, call):
            from hookseal.runtime.session_dispatch import SessionDispatch

            return SessionDispatch(invocation, self.agent, call, self.kinds, env)
        from hookseal.runtime.dispatch import Dispatch

        return Dispatch(invocation, self.agent, call, self.kinds, env)

    def _is_about_changes(self, check: Check) -> bool:
        """Guards and notifiers are not: they run once for a call."""
        if check.on or check.checks_shell_edits(self.event):
            return True
        return self.event in (*STOP_EVENTS, "post_tool", "post_tool_failure") and check.needs_files

    # A pause

    def _while_paused(self, invocation: Invocation, pause: Pause) -> Invocation:
        """With only the checks that a pause does not stop."""
        kept = _only(invocation, lambda check: not pause.stops_guards and self._protects(check))
        kept = kept.but(records=None)
        for check in invocation.checks:
            is_due = not check.on and is_for_call(check, self.agent, self.call, self.kinds)
            if is_due and check not in kept.checks:
                self.outcomes.append(Outcome(check.label, "skipped"))
                self.files += self.call.files
        return kept.but(gate=False)

    def _protects(self, check: Check) -> bool:
        """Whether it is a guard, or may be a redaction: that is known only once it has answered."""
        if check.on or self.event in STOP_EVENTS:
            return False
        if self.event in ("post_tool", "post_tool_failure"):
            is_on_edits = self.call.tool in EDITS or check.checks_shell_edits(self.event)
            return not is_on_edits
        return self.event in GUARD_EVENTS or ":" in self.event

    def _keep_to_pause(self, pause: Pause) -> None:
        from hookseal.runtime.session.file import is_first_time

        if self.event == "post_tool":  # where only a redaction counts
            self.verdicts = [Verdict(notice=each.notice) for each in self.verdicts]
            self.effects = self.effects and self.effects.only_redaction()
        notice = f"{self.invocation.name}: its hooks are {pause}."
        if pause.until is not None:
            notice += " `hook resume` ends that."
        if is_first_time(self.env, self.call, notice):
            self.verdicts.append(Verdict(notice=notice))


def _only(invocation: Invocation, is_kept: Callable[[Check], bool]) -> Invocation:
    return invocation.but(checks=tuple(filter(is_kept, invocation.checks)))


def _joined(verdicts: list[Verdict]) -> Verdict:
    if len(verdicts) < 2:
        return verdicts[0] if verdicts else Verdict()
    word = max((each.verdict for each in verdicts), key=VERDICTS.index)
    reasons = dict.fromkeys(each.reason for each in verdicts if each.reason)
    notices = dict.fromkeys(each.notice for each in verdicts if each.notice)
    return Verdict(word, "\n\n".join(reasons), "\n".join(notices))
