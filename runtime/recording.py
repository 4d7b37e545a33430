"""The pipeline's first and last steps: what each event adds to the session's record.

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
from hookseal.runtime.session import state as run_state
from hookseal.runtime.session.changes import IN_BULK, Tracker, recorded_projects
from hookseal.runtime.session.record import Change

_DELIVERY = "delivery"  # the name under which the record keeps how far deferred checks have got


def projects_worked_in(request: Request) -> list[str]:
    """Return each project that has a record of the session, at an event that looks back on it."""
    if request.event not in STOP_EVENTS and not _delivers(request):
        return []
    return list(filter(os.path.isdir, recorded_projects(request)))


def update_record(tracker: Tracker) -> Changes:
    """Add what the call has changed to the record, and return what the checks are to look at."""
    request = tracker.request
    changes = Changes(_record_can_answer(tracker), tracker.uncommitted_files)
    if not request.keeps_record or not (changes.is_recorded or _delivers(request)):
        return changes

    changes = changes._replace(of_call=_record_call(tracker))
    if _delivers(request) and (deferred := split_checks(request)[1]):
        done = tracker.record.done_up_to(_DELIVERY)
        changes = changes._replace(undelivered=[c for c in tracker.changes() if c.serial > done])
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
    call, timing = request.call, request.agent.timing
    is_after_edit = call.event == "post_tool" and call.tool in EDITS
    is_after_unknown_files = call.event in AFTER_A_TOOL and tracker.changes_unknown_files
    is_at_stop = request.event in STOP_EVENTS

    changes: list[Change] = []
    if is_after_edit and timing.may_miss_call_ends:  # the edit was recorded before it was made
        changes = tracker.edits_of(call.files)
    elif is_after_edit:
        changes = tracker.add_edit(call.files)
    elif is_after_unknown_files and _wants_changes_of_call(tracker):
        changes = tracker.end_call()

    if timing.may_miss_call_ends and call.event in (request.agent.delivers_at, "stop"):
        tracker.end_open_calls()
    is_after_shell = call.event == "post_tool" and call.tool == "shell"
    if not timing.failure_event and (is_after_edit or is_after_shell or is_at_stop):
        changes += tracker.add_failed_calls()
    if is_at_stop:
        tracker.end_background_calls()
        tracker.add_listed_files()

    if not (is_after_edit or is_after_unknown_files):
        return None
    return [change for change in changes if change.kind != IN_BULK]


def _wants_changes_of_call(tracker: Tracker) -> bool:
    """Return whether anything needs to know what a call that names no file has changed."""
    request = tracker.request
    if _records_this_kind(request):
        return True
    due, on_edits = split_checks(request)
    return any(
        is_for_call(check, request, knows_shell_edits=True) and takes_changes(check, request.call)
        for check in due + on_edits
    )


def _records_this_kind(request: Request) -> bool:
    return request.gets_every_event or request.call.tool in (request.entry.records or ())


def record_start(tracker: Tracker, results: Sequence[CheckResult]) -> None:
    """Record that a call is about to begin, as the checks have rewritten it, unless one denied."""
    request = tracker.request
    call, timing = request.call, request.agent.timing
    if call.event != "pre_tool" or not request.keeps_record or any(r.denies for r in results):
        return
    if effects := join_effects(results):
        call = effects.applied_to(call, request.agent)
    if timing.sees_calls_begin and tracker.changes_unknown_files and _records_this_kind(request):
        tracker.begin_call(call.command)
    if timing.may_miss_call_ends and call.tool in EDITS:
        is_checked = any(is_for_call(check, request) for check in split_checks(request)[1])
        if is_checked or _records_this_kind(request):
            tracker.add_coming_edit()


def record_results(tracker: Tracker, changes: Changes, results: Sequence[CheckResult]) -> None:
    """Record which files were clean, and how far the deferred checks have got."""
    request, record = tracker.request, tracker.record
    if changes.undelivered:
        record.set_done(_DELIVERY, max(change.serial for change in changes.undelivered))
    if not (changes.is_recorded or changes.undelivered):
        return

    clean = [each for each in results if each.job.is_about_changes and each.status == "passed"]
    if keys := [run_state.check_key(r.label, file) for r in clean for file in r.job.call.files]:
        record.note_clean(keys)
    checked = [file for each in results if not each.job.is_scan for file in each.job.call.files]
    if request.gets_every_event or not request.agent.timing.sees_calls_begin:
        tracker.note_event([*checked, *(change.file for change in changes.of_call or ())])
    # A check that has just run on an edit loses nothing if the record cannot be stored.
    if request.call.event not in AFTER_A_TOOL or not checked:
        tracker.notice_if_unstored()
