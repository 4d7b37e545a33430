"""One run of one entry: in each project that the call is about, and to one verdict."""

from hookseal.adapters.calls import GUARD_EVENTS, STOP_EVENTS, VERDICTS, Verdict
from hookseal.runtime import run_state
from hookseal.runtime.dispatch import Dispatch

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

    def run(self, calls: "Sequence[Call]") -> tuple[Verdict, str]:
        """The verdict, and a word for the heartbeat. `calls` has one for each project."""
        invocation = self.invocation
        lock = run_state.RunLock(self.env, invocation.name)
        if lock.is_nested():
            # A check that starts an agent must not set itself off again; but a guard still guards.
            if self.event not in ("pre_tool", "permission_request"):
                return Verdict(), "nested"
            own = tuple(check for check in invocation.checks if not check.on)
            invocation = invocation.but(checks=own)

        verdicts, a_check_failed = [], False
        with lock:
            for call in calls:
                dispatch = self._dispatch(invocation, call, lock.child_env)
                dispatch.is_last_project = call is calls[-1]
                verdicts.append(dispatch.decide())
                a_check_failed |= dispatch.runs.said is not None and dispatch.runs.said.failed
                if dispatch.has_counted_stop or self._refuses(verdicts[-1]):
                    break
        verdict = _joined(verdicts)
        return verdict, "error" if a_check_failed else verdict.verdict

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


def _joined(verdicts: list[Verdict]) -> Verdict:
    if len(verdicts) == 1:
        return verdicts[0]
    word = max((each.verdict for each in verdicts), key=VERDICTS.index)
    reasons = dict.fromkeys(each.reason for each in verdicts if each.reason)
    notices = dict.fromkeys(each.notice for each in verdicts if each.notice)
    return Verdict(word, "\n\n".join(reasons), "\n".join(notices))
