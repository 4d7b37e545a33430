"""Running a tool's hooks on a made-up call. No tool runs, and nothing is recorded or counted."""

import os
from collections.abc import Mapping, Sequence

from hookseal.adapters.calls import STOP_EVENTS, Call, Verdict
from hookseal.adapters.folders import is_inside
from hookseal.adapters.registry import load_agent
from hookseal.runtime.answers.outcome import Outcome
from hookseal.runtime.answers.response import Response
from hookseal.runtime.arguments import Check, Invocation
from hookseal.runtime.dispatch import Dispatch
from hookseal.runtime.process.runner import select
from hookseal.runtime.project.git import all_files
from hookseal.runtime.protect.protection import Protection
from hookseal.runtime.protect.writers import without_writing
from hookseal.runtime.scan import WRITES
from hookseal.runtime.session.state import RunLock

REWROTE = "it rewrote files that you did not name"


class Trial(Dispatch):
    """The call's files are those that a person named. Only they may be rewritten."""

    unnamed: Sequence[str] = ()  # further files to check, such as those below a named folder
    notes: Sequence[str] = ()  # for the person, about files that changed meanwhile

    def decide_with_protection(self) -> Verdict:
        """Run the checks. One that rewrites a file which nobody named has crashed."""
        protection = Protection(self.runner, self.invocation.checks, self.call.project)
        verdict = self.decide()
        damage = protection.finish(self.call.files)
        self.notes = damage.notes
        for outcome in self.runs.outcomes:
            if outcome.label in damage.by_check:
                outcome.result, outcome.why = "crashed", REWROTE
        faults = [f"`{label}` {what}" for label, what in damage.by_check.items()]
        return verdict._replace(notice="\n".join(filter(None, [verdict.notice, *faults])))

    def run_own(self, check: Check) -> None:
        is_at_stop = self.event in STOP_EVENTS
        if not (is_at_stop or self.event == "post_tool") or (is_at_stop and not check.needs_files):
            super().run_own(check)
            return
        files = self._select(check, self.call.files)
        if unnamed := self._select(check, self.unnamed):
            # At a stop, `scan = false` without {files} only keeps a test runner out of a scan.
            is_formatter = check.is_formatter and (check.names_files or not is_at_stop)
            if harmless := None if is_formatter else without_writing(check):
                check, files = harmless, list(dict.fromkeys([*files, *unnamed]))
        if files:
            call = self.call._replace(files=tuple(files))
            self.runs.run(check, call, self.event, is_about_changes=is_at_stop)
        elif self.call.files or self.unnamed or check.needs_files:
            why = WRITES if unnamed else "no file is for it"
            self.runs.outcomes.append(Outcome(check.label, "skipped", why=why))
        else:
            super().run_own(check)

    def _select(self, check: Check, files: Sequence[str]) -> list[str]:
        return select(check, filter(os.path.isfile, files), self.call.project)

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
    """The answer, and what came of each check. At a stop, no files means all the project's."""
    agent = load_agent(call.agent)
    lock = RunLock(env, invocation.name)
    with lock:
        trial = Trial(invocation, agent, call, [call.tool] if call.tool else [], lock.child_env)
        if call.event in STOP_EVENTS:
            trial.unnamed = files_below(call.files or [call.project], call.project, env)
            verdict = trial.decide_with_protection()
        else:
            verdict = trial.decide()
    notice = "\n".join(filter(None, [verdict.notice, *trial.notes]))
    response = Response(agent, call, verdict._replace(notice=notice))
    if trial.runs.effects is not None:
        response.add_effects(invocation.name, trial.runs.effects)
    return response, trial.runs.outcomes


def files_below(paths: Sequence[str], project: str, env: Mapping[str, str]) -> list[str]:
    """Return the project's files in those of the paths that are directories."""
    folders = list(filter(os.path.isdir, paths))
    if not folders:
        return []
    return [file for file in all_files(project, env) if any(is_inside(file, f) for f in folders)]
