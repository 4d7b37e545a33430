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
from hookseal.runtime.jobs import run_in_order, run_selected
from hookseal.runtime.request import Request
from hookseal.runtime.selection import Changes, select_deferred_jobs, select_job, split_checks

if TYPE_CHECKING:
    from hookseal.runtime.session.tracker import Tracker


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
    if request.entry.has_only_rules or not (request.keeps_record or request.looks_back):
        results = run_in_order(request, due, partial(select_job, changes=Changes()))
        return _as_decision(request, combine(request, results).verdict, results)

    from hookseal.runtime import recording  # which a guard does without
    from hookseal.runtime.session.tracker import Tracker
    from hookseal.runtime.watching import run_watched

    tracker = Tracker(request)
    changes = recording.update_record(tracker)
    if is_stop := request.event in STOP_EVENTS:
        from hookseal.runtime import stop

        changes = stop.with_session_changes(tracker, changes)
    run = partial(run_watched, tracker)
    results = run_in_order(request, due, partial(select_job, changes=changes), run)
    results += run_selected(select_deferred_jobs(on_edits, request, changes), run)
    if is_stop:
        results += stop.run_checks_on_edits(tracker, changes)
    recording.record_start(tracker, results)

    verdict = _combine_new_findings(tracker, results).verdict
    recording.record_results(tracker, changes, results)
    objects = is_stop and verdict.verdict in ("ask", "deny")
    if is_stop:
        verdict = stop.limit_holds(tracker, changes, verdict, results, is_last_project)
    decision = _as_decision(request, with_notices(verdict, tracker.notices), results)
    return decision._replace(is_final=True) if objects else decision


def _combine_new_findings(tracker: Tracker, results: Sequence[CheckResult]) -> Conclusion:
    if not any(result.job.reports_only_new and result.readings for result in results):
        return combine(tracker.request, results)
    from hookseal.runtime.blame.new_findings import NewFindings

    return combine(tracker.request, results, keep=NewFindings(tracker).keep)


def _as_decision(request: Request, verdict: Verdict, results: Sequence[CheckResult]) -> Decision:
    verdict = request.agent.nearest(request.call.event, verdict)
    return Decision(verdict, results, request.event in GUARD_EVENTS and verdict.verdict == "deny")
