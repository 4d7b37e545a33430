"""The pipeline that a hook's call goes through in one project: record, select, run, combine, limit.

`hook check`, the baseline and the gate use the same steps to run and to combine. They differ in
where the files come from, and in which findings are kept.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from hookseal.adapters.calls import GUARD_EVENTS, STOP_EVENTS, Verdict
from hookseal.formats.light_typing import TYPE_CHECKING, NamedTuple
from hookseal.runtime.answers.combine import Conclusion, combine
from hookseal.runtime.answers.results import CheckResult, with_notices
from hookseal.runtime.jobs import run_in_order, run_job
from hookseal.runtime.request import Request
from hookseal.runtime.selection import Changes, select_deferred_jobs, select_job, split_checks

if TYPE_CHECKING:
    from hookseal.runtime.session.changes import Tracker


class Decision(NamedTuple):
    """What an entry makes of a call in one project."""

    verdict: Verdict = Verdict()
    results: Sequence[CheckResult] = ()
    is_final: bool = False  # the call is refused, or the stop objected to: no more projects count


def decide(request: Request, is_last_project: bool = True) -> Decision:
    """Run the entry's checks on a call, and return a verdict that the agent can act on."""
    agent, call = request.agent, request.call
    due, on_edits = split_checks(request)
    # An agent may send an event for something that it was not meant for. That still serves to
    # deliver deferred findings, but never to hold a stop.
    if agent.ignores(call):
        if call.event != agent.delivers_at or call.event in STOP_EVENTS:
            return Decision()
        due = []
    if not (request.keeps_record or request.looks_back):
        results = run_in_order(request, due, partial(select_job, changes=Changes()))
        return _as_decision(request, combine(request, results).verdict, results)

    from hookseal.runtime import recording, stop  # which a guard does without
    from hookseal.runtime.session.changes import Tracker

    tracker = Tracker(request)
    changes = stop.with_session_changes(tracker, recording.update_record(tracker))
    results = run_in_order(request, due, partial(select_job, changes=changes))
    results += map(run_job, select_deferred_jobs(on_edits, request, changes))
    recording.record_start(tracker, results)

    conclusion = _combine_new_findings(tracker, results)
    verdict, objects = conclusion.verdict, False
    if request.event in STOP_EVENTS:
        verdict, results = stop.with_gate(tracker, changes, conclusion, results)
        objects = verdict.verdict in ("ask", "deny")
        verdict = stop.limit_holds(tracker, changes, verdict, results, is_last_project)

    recording.record_results(tracker, changes, results)
    decision = _as_decision(request, with_notices(verdict, tracker.notices), results)
    return decision._replace(is_final=True) if objects else decision


def _combine_new_findings(tracker: Tracker, results: Sequence[CheckResult]) -> Conclusion:
    if not any(result.job.reports_only_new and result.findings for result in results):
        return combine(tracker.request, results)
    from hookseal.runtime.session.new_findings import NewFindings

    return combine(tracker.request, results, keep=NewFindings(tracker).keep)


def _as_decision(request: Request, verdict: Verdict, results: Sequence[CheckResult]) -> Decision:
    verdict = request.agent.nearest(request.call.event, verdict)
    return Decision(verdict, results, request.event in GUARD_EVENTS and verdict.verdict == "deny")
