"""Trying a tool's hooks for one event on a made-up call. Nothing else happens: no tool runs, and
nothing is recorded or counted."""

import os
from collections.abc import Mapping, Sequence

from hookseal.adapters.calls import STOP_EVENTS, Call, Verdict
from hookseal.adapters.registry import load_agent
from hookseal.runtime.arguments import Check, Invocation
from hookseal.runtime.dispatch import Dispatch
from hookseal.runtime.outcome import Outcome
from hookseal.runtime.response import Response
from hookseal.runtime.run_state import RunLock
from hookseal.runtime.runner import select
from hookseal.runtime.worktree import all_files


class _Trial(Dispatch):
    def run_own(self, check: Check) -> None:
        """With no session to go by, a stop check gets the named files, or else all."""
        if self.event not in STOP_EVENTS or not check.needs_files:
            super().run_own(check)
            return
        files = self.call.files or all_files(self.call.project, self.env)
        if chosen := select(check, filter(os.path.isfile, files), self.call.project):
            if check.is_formatter and check.names_files and not self.call.files:
                return  # it would rewrite the whole project
            call = self.call._replace(files=tuple(chosen))
            self.runs.run(check, call, self.event, is_about_changes=True)

    def at_stop(self, verdict: Verdict, moved: list[Check]) -> Verdict:
        conclusion = self.conclusion
        comparison = conclusion.comparison if conclusion else None
        if conclusion is None or comparison is None or comparison.baseline is None:
            return verdict
        return (
            verdict if comparison.regressed or conclusion.texts else Verdict(notice=verdict.notice)
        )


def try_call(
    invocation: Invocation, call: Call, env: Mapping[str, str]
) -> tuple[Response, Sequence[Outcome]]:
    """The answer, and what came of each check."""
    agent = load_agent(call.agent)
    lock = RunLock(env, invocation.name)
    with lock:
        trial = _Trial(invocation, agent, call, [call.tool] if call.tool else [], lock.child_env)
        response = Response(agent, call, trial.decide())
    if trial.runs.effects is not None:
        response.add_effects(invocation.name, trial.runs.effects)
    return response, trial.runs.outcomes
