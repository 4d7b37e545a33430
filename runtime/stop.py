"""A stop: which changes are judged there, by which checks, and how often it may be held.

Nothing is judged in plan mode, nor if nothing has changed since the last stop that was let through.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from hookseal.adapters.calls import STOP_EVENTS, Verdict
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.arguments import Check
from hookseal.runtime.blame import ignored_files
from hookseal.runtime.jobs import run_selected
from hookseal.runtime.request import Request
from hookseal.runtime.selection import Changes, is_in_folder, select_last_look, split_checks
from hookseal.runtime.session.holds import count_stop
from hookseal.runtime.session.record import Change
from hookseal.runtime.session.reports import clean_key, note_out_of_holds
from hookseal.runtime.session.tracker import Tracker
from hookseal.runtime.watching import run_watched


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
    recorded = _changes_for_this_stop(tracker)
    done = tracker.record.done_up_to(_name_in_record(tracker))
    if not any(each.serial > done for each in recorded):
        return changes

    own = tracker.own_versions(each.file for each in recorded)
    of_session = [each for each in recorded if each.file in own]
    # A file that is back as it was has changed too, if an earlier stop saw it otherwise.
    since_last_stop = [e for e in (recorded if done else of_session) if e.serial > done]
    if event == "subagent_stop" and agent.subagent_calls == "untagged":
        of_session = [each for each in of_session if each.serial > done]  # as near as is known
    clean = tracker.record.table("clean")

    def is_clean(check: Check, file: str) -> bool:
        return file not in own or clean_key(check, file, own[file].id) in clean

    return changes._replace(
        of_session=of_session, since_last_stop=since_last_stop, is_clean=is_clean
    )


def _changes_for_this_stop(tracker: Tracker) -> list[Change]:
    """Return a subagent's own changes, or all but those in the files of a running subagent."""
    request, call = tracker.request, tracker.call
    recorded = [each for each in tracker.record.changes() if is_in_folder(each.file, call.project)]
    if _is_stop_of_known_subagent(request):
        return [each for each in recorded if each.subagent == tracker.subagent]
    running = request.agent.running_subagents(call)
    unfinished = {each.file for each in recorded if each.subagent in running}
    return [each for each in recorded if each.file not in unfinished]


def _is_stop_of_known_subagent(request: Request) -> bool:
    return request.event == "subagent_stop" and request.agent.subagent_calls == "tagged"


def _name_in_record(tracker: Tracker) -> str:
    """Return the name under which the record keeps how far this kind of stop has got."""
    event = tracker.request.event
    return f"{event} {tracker.subagent}" if _is_stop_of_known_subagent(tracker.request) else event


def run_checks_on_edits(tracker: Tracker, changes: Changes) -> list[CheckResult]:
    """Run the gate's scans, and take a last look with the checks on edits that it did not scan."""
    request, results = tracker.request, []
    if request.entry.gate and (changes.since_last_stop or not changes.is_recorded):
        from hookseal.runtime.gate import run_gate

        results = run_gate(tracker, changes)
    if request.entry.last_look:
        scanned = [result.job.declared for result in results if result.status != "skipped"]
        others = [check for check in split_checks(request)[1] if check not in scanned]
        jobs = select_last_look(others, request, changes)
        results += run_selected(jobs, partial(run_watched, tracker))
    return results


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
    is_about_changes = any(result.job.is_about_changes for result in results)
    # Such an agent ends the turn after one hold, and the same changes are never judged twice.
    needs_no_limit = objects and request.agent.blocks_once and is_about_changes
    is_held = objects
    if (objects or is_last_project) and not needs_no_limit:
        is_held = count_stop(request, verdict.reason if objects else None)

    if changes.since_last_stop and (not is_held or request.agent.blocks_once):
        _record_end_of_turn(tracker, changes)
    if changes.is_recorded and request.event == "stop" and not is_held:
        ignored_files.note_at_stop(tracker)
    if objects and not is_held:
        note_out_of_holds(tracker, results)
        notice = f"{request.entry.name} still objects, but has held this turn often enough."
        return Verdict(notice=f"{notice} `hook log` shows why.")
    return verdict


def _record_end_of_turn(tracker: Tracker, changes: Changes) -> None:
    """Record that the changes have been let through, and tell the person of silenced checks."""
    request, record = tracker.request, tracker.record
    if not request.agent.running_subagents(request.call) or _is_stop_of_known_subagent(request):
        record.set_done(_name_in_record(tracker), max(c.serial for c in changes.since_last_stop))
    if request.event == "stop":
        from hookseal.runtime.blame.silencing import notice_of_silencing

        record.update(old_failures=record.table("failing"))
        tracker.notices += notice_of_silencing(tracker, (c.file for c in changes.since_last_stop))
