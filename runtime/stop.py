"""A stop: which changes its checks and the gate judge, and how often it may be held.

The checks and the gate are skipped in plan mode, and if nothing has changed since the last stop
that they let through.
"""

from __future__ import annotations

from collections.abc import Sequence

from hookseal.adapters.calls import STOP_EVENTS, Verdict
from hookseal.runtime.answers.combine import Conclusion
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.arguments import Check
from hookseal.runtime.request import Request
from hookseal.runtime.selection import Changes, is_in_folder, split_checks
from hookseal.runtime.session import state as run_state
from hookseal.runtime.session.changes import Tracker
from hookseal.runtime.session.holds import count_stop


def with_session_changes(tracker: Tracker, changes: Changes) -> Changes:
    """Return the changes with those that a stop judges, if the request is a stop."""
    request = tracker.request
    agent, call, event = request.agent, request.call, request.event
    if event not in STOP_EVENTS or not changes.is_recorded:
        return changes
    if agent.text(call.raw, "mode") in agent.plan_modes:
        return changes

    due, on_edits = split_checks(request)
    stop_checks = [check for check in due if check.needs_files]
    tracker.notice_if_lost(stop_checks + (on_edits if request.entry.gate else []))
    of_session = [each for each in tracker.changes() if is_in_folder(each.file, call.project)]
    if _is_stop_of_known_subagent(request):
        of_session = [each for each in of_session if each.subagent == tracker.subagent]
    done = tracker.record.done_up_to(_name_in_record(tracker))
    since_last_stop = [each for each in of_session if each.serial > done]
    if event == "subagent_stop" and agent.subagent_calls == "untagged":
        of_session = since_last_stop  # the nearest to the subagent's own that can be known
    out_of_holds = [each for each in stop_checks if tracker.record.has_flag(_flag_of(each))]
    return changes._replace(
        of_session=of_session, since_last_stop=since_last_stop, out_of_holds=out_of_holds
    )


def _is_stop_of_known_subagent(request: Request) -> bool:
    return request.event == "subagent_stop" and request.agent.subagent_calls == "tagged"


def _name_in_record(tracker: Tracker) -> str:
    """Return the name under which the record keeps how far this kind of stop has got."""
    event = tracker.request.event
    return f"{event} {tracker.subagent}" if _is_stop_of_known_subagent(tracker.request) else event


def _flag_of(check: Check) -> str:
    """Return the record's flag for a check that is out of holds."""
    return f"spent {run_state.short_key(check.label)}"


def with_gate(
    tracker: Tracker, changes: Changes, conclusion: Conclusion, results: list[CheckResult]
) -> tuple[Verdict, list[CheckResult]]:
    """Return the verdict and the results, with the gate's if the entry has one and it is due."""
    request = tracker.request
    if not request.entry.gate or (changes.is_recorded and not changes.since_last_stop):
        return conclusion.verdict, results
    from hookseal.runtime.gate import run_gate

    verdict, scans = run_gate(request, conclusion, tracker if changes.is_recorded else None)
    return verdict, [*results, *scans]


def limit_holds(
    tracker: Tracker,
    changes: Changes,
    verdict: Verdict,
    results: Sequence[CheckResult],
    is_last_project: bool,
) -> Verdict:
    """Return the verdict at a stop, or a notice if the turn has been held often enough.

    Of several projects, the first that objects counts the stop, or else the last.
    """
    request = tracker.request
    objects = verdict.verdict in ("ask", "deny")
    has_gated = request.entry.gate and bool(changes.since_last_stop)
    is_about_changes = has_gated or any(result.job.is_about_changes for result in results)
    # Such an agent ends the turn after one hold, and the same changes are never judged twice.
    needs_no_limit = objects and request.agent.blocks_once and is_about_changes
    is_held = objects
    if (objects or is_last_project) and not needs_no_limit:
        is_held = _count(request, objects)

    _record_stop(tracker, changes, results, objects, is_held)
    if objects and not is_held:
        notice = f"{request.entry.name} still objects, but has held this turn often enough."
        return Verdict(notice=f"{notice} `hook log` shows why.")
    return verdict


def _count(request: Request, objects: bool) -> bool:
    """Count the stop, and return whether the entry is to hold it."""
    agent, call, entry = request.agent, request.call, request.entry
    whose = f"{request.event} {agent.text(call.raw, 'subagent') or ''}"
    stop = f"{agent.name}.{run_state.session_key(call)}.{run_state.short_key(whose)}"
    repeated = agent.field(call.raw, "repeated")
    return count_stop(request.env, stop, f"{entry.name} {entry.scope}", objects, repeated)


def _record_stop(
    tracker: Tracker, changes: Changes, results: Sequence[CheckResult], objects: bool, is_held: bool
) -> None:
    """Record which stop checks are out of holds, and which changes have been let through."""
    record = tracker.record
    for result in results:
        if not (result.job.is_about_changes and result.job.event in STOP_EVENTS):
            continue
        if result.status == "passed":
            record.set_flag(_flag_of(result.job.check), False)
        elif result.verdict.verdict == "deny" and objects and not is_held:
            record.set_flag(_flag_of(result.job.check))
    # After its one hold, an agent that blocks once ends the turn without asking again.
    is_let_through = not is_held or tracker.request.agent.blocks_once
    if is_let_through and changes.of_session:
        record.set_done(_name_in_record(tracker), max(c.serial for c in changes.of_session))
