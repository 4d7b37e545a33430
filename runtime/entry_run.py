"""One run of one entry: in each project that the call is about, and to one verdict."""

from hookseal.adapters.calls import GUARD_EVENTS, STOP_EVENTS, VERDICTS, Verdict
from hookseal.runtime import run_log, run_state
from hookseal.runtime.check_runs import Outcome
from hookseal.runtime.dispatch import Dispatch
from hookseal.runtime.pauses import Pause, pause_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from hookseal.adapters.agent import Agent
    from hookseal.adapters.calls import Call
    from hookseal.runtime.arguments import Invocation


def keeps_record(invocation: "Invocation", agent: "Agent", call: "Call") -> bool:
    """An entry with the mark does. So does a bridge, for a caller that names its session."""
    return invocation.marked or bool(agent.bridge and agent.text(call.raw, "session"))


class EntryRun:
    """`call` is in the project in which the session stands."""

    def __init__(
        self,
        invocation: "Invocation",
        agent: "Agent",
        call: "Call",
        kinds: list[str],
        env: "Mapping[str, str]",
    ) -> None:
        self.invocation = invocation
        self.agent = agent
        self.call = call
        self.kinds = kinds
        self.env = env
        self.event = agent.acts_like(call.event)
        self.verdicts: list[Verdict] = []
        self.outcomes: list[Outcome] = []
        self.files: list[str] = []

    def run(self, calls: "Sequence[Call]") -> tuple[Verdict, str]:
        """The verdict, and a word for the heartbeat. `calls` has one for each project."""
        invocation = self.invocation
        lock = run_state.RunLock(self.env, invocation.name)
        if lock.is_nested():
            # A check that starts an agent must not set itself off again; but a guard still guards.
            if self.event not in ("pre_tool", "permission_request"):
                return Verdict(), "nested"
            invocation = _own_checks_alone(invocation)

        if pause := pause_of(invocation.name, self.env):
            self._note_pause(pause)
            if pause.stops_guards or not self._guards():
                return self._finished(), "paused"
            invocation = _own_checks_alone(invocation)

        with lock:
            self._run_in_each(invocation, calls, lock.child_env)
        verdict = self._finished()
        has_crashed = any(outcome.result == "crashed" for outcome in self.outcomes)
        return verdict, "error" if has_crashed else verdict.verdict

    def _run_in_each(
        self, invocation: "Invocation", calls: "Sequence[Call]", env: "Mapping[str, str]"
    ) -> None:
        for call in calls:
            dispatch = self._dispatch(invocation, call, env)
            dispatch.is_last_project = call is calls[-1]
            verdict = dispatch.decide()
            self.verdicts.append(verdict)
            self.outcomes += dispatch.runs.outcomes
            self.files += dispatch.runs.checked
            if dispatch.has_counted_stop or self._refuses(verdict):
                return

    def _finished(self) -> Verdict:
        verdict = _joined(self.verdicts)
        if self.outcomes or verdict.reason or verdict.notice:
            name = self.invocation.name
            run_log.add_run(self.env, name, self.call, self.files, self.outcomes, verdict)
        return verdict

    def _guards(self) -> bool:
        """Whether it can refuse something here. Holding a stop is no guard."""
        is_guarded = self.event in GUARD_EVENTS or ":" in self.event
        has_own_checks = any(not check.on for check in self.invocation.checks)
        return is_guarded and self.event not in STOP_EVENTS and has_own_checks

    def _note_pause(self, pause: Pause) -> None:
        from hookseal.runtime.session_file import is_first_time

        if pause.stops_guards or not self._guards():
            own = _own_checks_alone(self.invocation).checks
            self.outcomes += [Outcome(check.label, "skipped") for check in own]
        notice = f"{self.invocation.name}: its hooks are {pause}."
        if pause.until is not None:
            notice += " `hook resume` ends that."
        if is_first_time(self.env, self.call, notice):
            self.verdicts.append(Verdict(notice=notice))

    def _refuses(self, verdict: Verdict) -> bool:
        return self.event in GUARD_EVENTS and verdict.verdict == "deny"

    def _dispatch(
        self, invocation: "Invocation", call: "Call", env: "Mapping[str, str]"
    ) -> Dispatch:
        is_further_project = call.project != self.call.project and not (call.tool and call.files)
        if is_further_project:
            invocation = self._about_changes(invocation)
        if not keeps_record(invocation, self.agent, call):
            return Dispatch(invocation, self.agent, call, self.kinds, env)
        from hookseal.runtime.session_dispatch import SessionDispatch

        return SessionDispatch(invocation, self.agent, call, self.kinds, env)

    def _about_changes(self, invocation: "Invocation") -> "Invocation":
        """Without guards and notifiers, which run once for a call."""
        looks_back = self.event in (*STOP_EVENTS, "post_tool", "post_tool_failure")
        checks = [
            check
            for check in invocation.checks
            if check.on
            or check.checks_shell_edits(self.event)
            or (looks_back and check.needs_files)
        ]
        return invocation.but(checks=tuple(checks))


def _own_checks_alone(invocation: "Invocation") -> "Invocation":
    return invocation.but(checks=tuple(check for check in invocation.checks if not check.on))


def _joined(verdicts: list[Verdict]) -> Verdict:
    if len(verdicts) < 2:
        return verdicts[0] if verdicts else Verdict()
    word = max((each.verdict for each in verdicts), key=VERDICTS.index)
    reasons = dict.fromkeys(each.reason for each in verdicts if each.reason)
    notices = dict.fromkeys(each.notice for each in verdicts if each.notice)
    return Verdict(word, "\n\n".join(reasons), "\n".join(notices))
