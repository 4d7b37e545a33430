"""The pipeline's steps that keep the session's record: before the checks, and after them.

Some agents pass nothing on to the model after an edit. For those, findings are deferred: the edit
is only recorded, and the checks run at a later event, often the stop. `agent.timing` says which.
"""

from __future__ import annotations

import os
from collections.abc import Sequence

from hookseal.adapters.calls import AFTER_A_TOOL, EDITS, STOP_EVENTS
from hookseal.runtime.answers.results import CheckResult, join_effects
from hookseal.runtime.request import Request
from hookseal.runtime.selection import Changes, is_for_call, split_checks, takes_changes
from hookseal.runtime.session import edits, holds, open_calls, reports
from hookseal.runtime.session.record import Change
from hookseal.runtime.session.tracker import Tracker, recorded_projects

MAX_FILES_AFTER_A_CALL = 200
_DELIVERY = "delivery"  # the name under which the record keeps how far deferred checks have got


def projects_worked_in(request: Request) -> list[str]:
    """Return each project that has a record of the session, at an event that looks back on it."""
    if request.event not in STOP_EVENTS and not _delivers(request):
        return []
    return list(filter(os.path.isdir, recorded_projects(request)))


# Before the checks


def update_record(tracker: Tracker) -> Changes:
    """Add what the call has changed to the record, and return what the checks are to look at."""
    request = tracker.request
    changes = Changes(_record_can_answer(tracker), tracker.uncommitted_files)
    if not request.keeps_record or not (changes.is_recorded or _delivers(request)):
        return changes

    changes = changes._replace(of_call=_record_call(tracker))
    if _delivers(request) and (deferred := split_checks(request)[1]):
        done = tracker.record.done_up_to(_DELIVERY)
        undelivered = [change for change in tracker.record.changes() if change.serial > done]
        if undelivered:
            tracker.record.set_done(_DELIVERY, undelivered[-1].serial)
        changes = changes._replace(undelivered=tracker.own(undelivered))
        tracker.notice_if_lost(deferred)
    return changes


def _delivers(request: Request) -> bool:
    return request.call.event in request.agent.timing.delivers_at


def _record_can_answer(tracker: Tracker) -> bool:
    """Return whether the record has seen the events that this call's checks depend on.

    An edit names its own files. A shell call and a stop depend on earlier events, which only a
    tool's recording entries see, or a bridge whose caller has sent them.
    """
    request = tracker.request
    if not request.keeps_record:
        return False
    is_after_unknown_files = request.call.event in AFTER_A_TOOL and tracker.changes_unknown_files
    needs_earlier_events = is_after_unknown_files or request.event in STOP_EVENTS
    if request.entry.has_recording_entries or not needs_earlier_events:
        return True
    return request.gets_every_event and tracker.record.exists()


def _record_call(tracker: Tracker) -> list[Change] | None:
    """Record the changes that this event shows. Return those for the checks that follow a call."""
    request = tracker.request
    agent, call = request.agent, request.call
    if request.event in STOP_EVENTS:
        if request.event == "stop":
            open_calls.end_open_calls(tracker, agent.running_subagents(call))
        edits.add_listed_files(tracker)
    elif agent.timing.may_miss_call_ends and call.event == agent.delivers_at:
        open_calls.end_open_calls(tracker)

    if call.event == "post_tool" and call.tool in EDITS and call.files:
        return edits.add_edit(tracker, call.files)
    if call.event not in AFTER_A_TOOL or not tracker.changes_unknown_files:
        return None
    if not _wants_changes_of_call(request):
        return []
    changes = [] if _only_reads(call.tool, call.command) else open_calls.end_call(tracker)
    changes = tracker.own(changes + open_calls.end_failed_calls(tracker))
    count = sum(os.path.exists(change.file) for change in changes)
    if count <= MAX_FILES_AFTER_A_CALL:
        return changes
    if not (request.entry.last_look or agent.timing.is_deferred):
        too_many = f"one call changed {count} files, which is more than {MAX_FILES_AFTER_A_CALL}"
        tracker.notices.append(f"{tracker.name}: {too_many}, so they were not checked after it.")
    return []


def _only_reads(kind: str | None, command: str | None) -> bool:
    if kind != "shell":
        return False
    from hookseal.runtime.project.command_paths import only_reads

    return only_reads(command or "")


def _wants_changes_of_call(request: Request) -> bool:
    """Return whether anything needs to know what a call that names no file has changed."""
    if _records_this_kind(request) or request.call.tool in EDITS:
        return True
    due, on_edits = split_checks(request)
    return any(
        is_for_call(check, request, knows_shell_edits=True) and takes_changes(check, request.call)
        for check in due + on_edits
    )


def _records_this_kind(request: Request) -> bool:
    return request.gets_every_event or request.call.tool in (request.entry.records or ())


# After the checks


def record_start(tracker: Tracker, results: Sequence[CheckResult]) -> None:
    """Record that a turn begins, or a call as the checks have rewritten it; unless one denied."""
    request = tracker.request
    agent, call = request.agent, request.call
    if not request.keeps_record or any(result.denies for result in results):
        return
    if call.event == "prompt_submit":
        _record_prompt(tracker)
    if call.event != "pre_tool":
        return
    if effects := join_effects(results):
        call = effects.applied_to(call, agent)
    may_write = call.tool in EDITS or tracker.changes_unknown_files
    is_checked = any(is_for_call(check, request) for check in split_checks(request)[1])
    if not (may_write and (_records_this_kind(request) or is_checked)):
        return
    if _only_reads(call.tool, call.command):
        return
    _run_beforehand(tracker)
    if tracker.changes_unknown_files or agent.timing.may_miss_call_ends:
        open_calls.begin_call(tracker, call.command)


def _record_prompt(tracker: Tracker) -> None:
    request = tracker.request
    agent, call = request.agent, request.call
    if agent.starts_turn(call) and holds.start_turn(request):
        tracker.start_turn()
    elif agent.timing.sees_calls_begin:
        return
    else:  # the last snapshot stands for the start of the next call
        tracker.snapshot()
    if not agent.timing.sees_calls_begin and request.entry.scope != "user":
        _run_beforehand(tracker)


def _run_beforehand(tracker: Tracker) -> None:
    entry = tracker.request.entry
    moved_here = [check for check in entry.checks if check.on in ("post_tool", *STOP_EVENTS)]
    if any(entry.gate or check.may_run_beforehand(check.on) for check in moved_here):
        from hookseal.runtime.blame.beforehand import run_beforehand

        run_beforehand(tracker, moved_here)


def record_results(tracker: Tracker, changes: Changes, results: Sequence[CheckResult]) -> None:
    """Record which checks have passed, and say so if the record cannot be stored."""
    for result in results:
        if result.job.is_about_changes and (result.status == "passed" or result.is_advice):
            reports.note_passed(tracker, result.job)
    # A check that has just run on an edit loses nothing if the record cannot be stored.
    if changes.is_recorded and not (results and tracker.call.event in AFTER_A_TOOL):
        tracker.notice_if_unstored()
