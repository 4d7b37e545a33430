"""Recording what a call changes that names no file, such as a shell command.

Snapshots from before and after the call are compared. Where we may not hook the start of a call,
the last snapshot stands for it.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from hookseal.adapters.calls import EDITS
from hookseal.adapters.folders import is_inside
from hookseal.runtime.project.git import GitError
from hookseal.runtime.session import snapshots
from hookseal.runtime.session import state as run_state
from hookseal.runtime.session.contents import IN_COMMIT
from hookseal.runtime.session.record import Change, Start
from hookseal.runtime.session.snapshots import Difference, Snapshot
from hookseal.runtime.session.tracker import Tracker

_SECOND = 1_000_000_000
# From the end of a call until its hook looks at the files, and the coarsest clock of a file system.
_SLACK = 2 * _SECOND


def begin_call(tracker: Tracker, command: str | None) -> None:
    """Record the start of the call. `command` is the one that will run, after any rewrite."""
    call = tracker.call
    if call.files:  # an edit, for an agent that awaits no hook after it
        snapshot: Snapshot | None = snapshots.snapshot_of_files(call.files, tracker.contents)
    elif tracker.checkout is None:
        snapshot = snapshots.snapshot_of_files(_named_files(tracker, command), tracker.contents)
    else:
        snapshot = tracker.snapshot()
    if snapshot:
        kind = "edit" if call.tool in EDITS else call.tool or ""
        start = tracker.start_at(snapshot)._replace(kind=kind, subagent=tracker.subagent)
        tracker.record.update(open={_call_key(tracker, command): _with_names(start, command)})


def end_call(tracker: Tracker) -> list[Change]:
    """Record and return what the call that has just ended changed."""
    agent, call, key = tracker.request.agent, tracker.call, _call_key(tracker, tracker.call.command)
    start = tracker.record.open_calls().get(key) or tracker.last_snapshot()
    if start is None:
        return _end_call_with_no_start(tracker)
    kind = "edit" if call.tool in EDITS else call.tool or ""
    start = _with_names(start._replace(kind=kind, subagent=tracker.subagent), call.command)
    duration = agent.field(call.raw, "duration")
    began = 0
    if isinstance(duration, int | float) and 0 < duration < 86_400_000:
        began = tracker.began - int(duration * _SECOND / 1000) - _SLACK
    changes = _add_changes_since(tracker, start, written_after=began)
    tracker.record.update(open={key: start._replace(runs_on=True) if agent.runs_on(call) else None})
    return changes


def end_failed_calls(tracker: Tracker) -> list[Change]:
    """Record and return the changes of earlier calls, if the agent reports no call that fails."""
    if tracker.request.agent.timing.failure_event:
        return []
    return _close(tracker, lambda start: start.subagent == tracker.subagent and not start.runs_on)


def end_open_calls(tracker: Tracker, running_subagents: Sequence[str] = ()) -> None:
    """Record what each call has changed that goes on, or whose end was not seen."""
    _close(tracker, lambda start: start.subagent not in running_subagents)


def _close(tracker: Tracker, is_over: Callable[[Start], bool]) -> list[Change]:
    """Record and return the changes of some open calls.

    When such a call ended is not known, so no formatter gets its files, unless the agent never
    reports an end.
    """
    ended = {key: start for key, start in tracker.record.open_calls().items() if is_over(start)}
    keeps_names = tracker.request.agent.timing.may_miss_call_ends
    changes = []
    for start in ended.values():
        changes += _add_changes_since(tracker, start if keeps_names else start._replace(names=()))
    if ended:
        tracker.record.close_calls(ended)
    return changes


def _add_changes_since(tracker: Tracker, start: Start, written_after: int = 0) -> list[Change]:
    before = snapshots.stored_snapshot(start.snapshot, tracker.contents)
    if before is None:
        return []
    contents = tracker.contents
    if before.is_partial:
        now = snapshots.snapshot_of_files(before.files, contents)
    elif snapshot := tracker.snapshot():
        now = snapshot
    else:
        return []
    try:
        found = snapshots.differences(before, now, tracker.checkout, contents)
    except GitError as error:
        tracker.notices.append(f"{tracker.name}: {error}, so this call's changes are not checked.")
        return []
    # The files that git swapped for those of another commit need no entry.
    found = [each for each in found if not each.after.startswith(IN_COMMIT)]
    if not found:
        return []
    found = snapshots.with_renames(_by_this_call(tracker, found, start, written_after), contents)
    tracker.versions.add(found, start.subagent, may_restore=True)
    names = set(start.names)
    changes = [
        Change(file, start.kind, start.subagent, _is_named(file, start.kind, names))
        for file, before_id, after, *_ in found
        if any(tracker.versions.is_by_session(file, each) for each in (before_id, after))
    ]
    changes = tracker.record.add(changes)
    if not now.is_partial:  # the next call starts after these changes
        tracker.record.update(last={"snapshot": tracker.start_at(now)})
    return changes


def _by_this_call(
    tracker: Tracker, found: list[Difference], start: Start, written_after: int
) -> list[Difference]:
    """Drop what others wrote meanwhile, and what the record has from the session's own edits."""
    by_others: set[tuple[str, str]] = set()
    if start.kind != "subagent":  # which may work in a session of its own
        by_others = tracker.versions.written_by_others(start.subagent, start.time)
    edited = {change.file for change in tracker.record.changes() if change.serial > start.serial}
    made = []
    for each in found:
        is_recorded = each.file in edited and tracker.versions.is_by_session(each.file, each.after)
        is_earlier = 0 < _changed_at(each.file) < written_after
        if not (is_recorded or is_earlier or (each.file, each.after) in by_others):
            made.append(_from_last_version(tracker, each, start))
    return made


def _from_last_version(tracker: Tracker, difference: Difference, start: Start) -> Difference:
    """Return the difference from the last content seen, if an edit came after the snapshot."""
    later = [v for v in tracker.versions.of(difference.file) if v.time > start.time]
    if later and later[-1].id != difference.after:
        return difference._replace(before=later[-1].id)
    return difference


def _end_call_with_no_start(tracker: Tracker) -> list[Change]:
    """Take the uncommitted files that the command names for its work. No formatter gets them."""
    now = tracker.snapshot()
    named = set(_named_files(tracker, tracker.call.command)).intersection(now.files if now else ())
    if not (now and named):
        return []
    clean = Snapshot(now.head, {})
    found = [Difference(file, clean.id_of(file), now.files[file]) for file in sorted(named)]
    tracker.versions.add(found, tracker.subagent, may_restore=True)
    tracker.notices.append(
        f"{tracker.name}: the start of this call was not recorded, so only the uncommitted files"
        " that its command names are checked."
    )
    kind = tracker.call.tool or ""
    return tracker.record.add([Change(each.file, kind, tracker.subagent, False) for each in found])


def _named_files(tracker: Tracker, command: str | None) -> list[str]:
    from hookseal.runtime.project.command_paths import files_named

    named = files_named(command, tracker.call.folder) if command else []
    return [file for file in named if is_inside(file, tracker.call.project)]


def _call_key(tracker: Tracker, command: str | None) -> str:
    call = tracker.call
    described = f"{call.native_tool} {call.files} {(command or '')[:4096]}"
    return run_state.short_key(call.call_id or described)


def _with_names(start: Start, command: str | None) -> Start:
    """Return the start with a key for each word of its command that may be a path."""
    if not command:
        return start
    from hookseal.runtime.project.command_paths import path_endings

    return start._replace(names=list(map(run_state.short_key, path_endings(command))))


def _is_named(file: str, kind: str, names: set[str]) -> bool:
    folder, name = os.path.split(file)
    endings = (name, f"{os.path.basename(folder)}/{name}")
    return kind == "edit" or not names.isdisjoint(map(run_state.short_key, endings))


def _changed_at(file: str) -> int:
    """Return when a file was last written or moved, in nanoseconds; 0 if it is gone."""
    try:
        info = os.stat(file)
    except OSError:
        return 0
    return max(info.st_mtime_ns, info.st_ctime_ns)
