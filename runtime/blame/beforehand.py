"""What a check of the whole project found before: it runs ahead of the session's first change.

It runs again ahead of a later change if someone else, or git, has changed files meanwhile. Between
turns, that includes the files that git ignores.
"""

from __future__ import annotations

import os
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from hookseal.runtime.arguments import Check
from hookseal.runtime.blame import ignored_files
from hookseal.runtime.process.folders import fitting_files
from hookseal.runtime.project.git import GitError
from hookseal.runtime.session import snapshots
from hookseal.runtime.session.tracker import Tracker

if TYPE_CHECKING:
    from hookseal.runtime.answers.results import CheckResult
    from hookseal.runtime.blame.tally import Tally
    from hookseal.runtime.blame.work import Earlier, Work

_TABLE = "beforehand"
# A result also depends on what is outside the project, such as the checker's version.
_TRUSTED_SECONDS = 24 * 3600
_RUNS_TESTS = r"(?:^|[\s/])(?:pytest|unittest|jest|vitest|mocha|rspec|nextest|(?:--)?test)(?:\s|$)"


def run_beforehand(tracker: Tracker, checks: Iterable[Check]) -> None:
    """Learn what the checks find now, unless that is known. A call that may write is to follow."""
    entry = tracker.request.entry
    checks = [each for each in checks if _is_due(tracker, each, entry.gate)]
    now = tracker.snapshot() if checks else None
    if now is None:
        return
    known = tracker.record.table(_TABLE)
    is_stale = bool(known) and ignored_files.have_changed_since_stop(tracker)
    due: dict[Check, set[str]] = {}  # each with the files that others have changed since it ran
    for check in checks:
        earlier = known.get(check.identity)
        if earlier is None and tracker.own(tracker.record.changes()):
            continue  # it is too late for this session
        others = changed_by_others(tracker, earlier["snapshot"]) if earlier else None
        if others != set() or is_stale:
            due[check] = others or set()
    for check, state in _states_at(tracker, due, now.store(tracker.contents)) if due else ():
        earlier = known.get(check.identity)
        if earlier and "findings" in state and "findings" in earlier:
            state |= _without_own_findings(tracker, check, state, earlier, due[check])
        tracker.record.update(beforehand={check.identity: state})


def _is_due(tracker: Tracker, check: Check, is_gated: bool) -> bool:
    if re.search(_RUNS_TESTS, check.scan_text):
        return False
    if is_gated and check.on == "post_tool" and check.can_scan:
        return True
    if not check.may_run_beforehand(check.on):
        return False
    # Otherwise it may be a test runner, which is slow and has no findings to compare.
    return isinstance(check.scan, str) or bool(tracker.contents.recall(_sign_of(tracker, check)))


def note_that_it_gives_findings(tracker: Tracker, check: Check) -> None:
    """Have a check of the whole project run beforehand in this project's later sessions."""
    tracker.contents.remember(_sign_of(tracker, check), True)


def _sign_of(tracker: Tracker, check: Check) -> list[str]:
    return ["gives findings", tracker.call.project, check.identity]


def _states_at(
    tracker: Tracker, checks: Iterable[Check], snapshot: str
) -> Iterator[tuple[Check, dict[str, Any]]]:
    """Yield each check with its state at a snapshot, but none during whose run files changed."""
    unknown = []
    for check in checks:
        if state := _remembered(tracker, check, snapshot):
            yield check, state
        else:
            unknown.append(check)
    if not unknown:
        return
    from hookseal.runtime.scan import scan

    found = scan(tracker.request, unknown, is_for_baseline=False, keeps_all=True)
    for check, result in zip(unknown, found.results, strict=True):
        if result.damage:
            tracker.notices.append(f"{tracker.name}: `{result.label}` {result.damage}")
        if not found.notes:
            yield check, _state_of(tracker, result, snapshot)


def _key_of(tracker: Tracker, check: Check) -> list[str]:
    return ["scan", tracker.call.project, check.identity]


def _remembered(tracker: Tracker, check: Check, snapshot: str) -> dict[str, Any] | None:
    contents, key = tracker.contents, _key_of(tracker, check)
    known = contents.recall([*key, snapshot])
    if not known or known.get("ignored") != ignored_files.key_of(tracker):
        # A scan that timed out is not waited for again so soon, whatever the files hold.
        known = contents.recall([*key, "timed out"])
    if known and time.time() - known["time"] < _TRUSTED_SECONDS:
        return {**known, "snapshot": snapshot}
    return None


def _state_of(tracker: Tracker, result: CheckResult, snapshot: str) -> dict[str, Any]:
    """Return what a scan says of the project, and remember it for other sessions."""
    from hookseal.runtime.blame.tally import tally_of
    from hookseal.runtime.findings.kinds import hides_others
    from hookseal.runtime.findings.reading import merge

    contents, key = tracker.contents, _key_of(tracker, result.job.declared)
    state: dict[str, Any] = {"snapshot": snapshot, "time": time.time()}
    if result.timed_out:
        contents.remember([*key, "timed out"], state)
    reading = merge(result.readings)
    if result.damage or not reading.complete:
        return state
    state["hiding"] = tally_of(filter(hides_others, reading.findings))
    if not (result.crash or result.denies):
        state |= {"findings": tally_of(reading.findings), "score": reading.score}
        state["ignored"] = ignored_files.key_of(tracker)
        contents.remember([*key, snapshot], state)
    elif result.listed_folders:  # some packages of a workspace could be checked
        state |= {"findings": tally_of(reading.findings), "folders": result.listed_folders}
    return state


def changed_by_others(tracker: Tracker, snapshot: str) -> set[str] | None:
    """Return the files that differ from a snapshot by other people's work; None if not known."""
    then, now = snapshots.stored_snapshot(snapshot, tracker.contents), tracker.snapshot()
    if then is None or now is None:
        return None
    try:
        is_own = tracker.versions.is_by_session
        found = snapshots.differences(then, now, tracker.checkout, tracker.contents, is_own)
    except GitError:
        return None
    return {each.file for each in found}


def _without_own_findings(
    tracker: Tracker, check: Check, state: dict[str, Any], earlier: dict[str, Any], others: set[str]
) -> dict[str, Any]:
    """Sort the findings that have appeared since the earlier run, which saw none of our work.

    Those in the session's files, and those that it has been told of, stay new. One in a file that
    nobody touched is the session's if it has changes that no stop has judged yet, and doubtful
    if the others' changes may have caused it too.
    """
    from hookseal.runtime.blame.tally import in_files, renamed
    from hookseal.runtime.blame.work import Work

    work, record = Work(tracker), tracker.record
    findings: Tally = Counter(state["findings"])
    before = renamed(Counter(earlier["findings"]), work.new_names)
    appeared = findings - before
    if Counter(state["hiding"]) & appeared:  # as in a merge conflict: the old ones are still there
        findings |= before
    reported = Counter(record.table("reported").get(check.identity, {}))
    own = in_files(appeared, work.paths) | (appeared & reported)
    doubtful: Tally = Counter()
    if work.paths and record.done_up_to("stop") < record.serial():
        elsewhere = appeared - own - in_files(appeared, map(work.name_of, others))
        if others and not _may_affect(check, others, work.project):
            own += elsewhere
        else:
            doubtful = elsewhere
    return {
        "findings": findings - own - doubtful,
        "doubtful": doubtful,
        "score": (earlier if work.paths else state).get("score"),
        "hiding": Counter(state["hiding"]) - own - doubtful,
    }


def _may_affect(check: Check, files: set[str], project: str) -> bool:
    """Return whether a change to these files may give a check findings in others."""
    from hookseal.runtime.protect.scratch import may_be_settings

    has_settings = any(may_be_settings(os.path.basename(file)) for file in files)
    return has_settings or bool(fitting_files(check, files, project))


def state_before(tracker: Tracker, check: Check) -> dict[str, Any]:
    """Return the check's `snapshot`, and its `findings` and `score` if it worked.

    If it worked only in some `folders`, the state names those.
    """
    return dict(tracker.record.table(_TABLE).get(check.identity, {}))


def earlier_findings(work: Work, result: CheckResult, present: Tally) -> Earlier | None:
    """Return what the check found beforehand, or None if it did not run or did not work."""
    from hookseal.runtime.blame.tally import by_kind, file_in, in_files, renamed
    from hookseal.runtime.blame.work import Earlier

    job = result.job
    state = state_before(work.tracker, job.declared)
    folders = set(result.listed_folders)
    if "findings" not in state or not folders.issubset(state.get("folders", folders)):
        return None
    earlier, hiding = (renamed(Counter(state[k]), work.new_names) for k in ("findings", "hiding"))
    doubtful: Tally = Counter(state.get("doubtful", {}))
    if {file_in(key) for key in present - earlier}.difference(work.paths):
        others = changed_by_others(work.tracker, state["snapshot"]) or set()
        earlier |= in_files(present, map(work.name_of, others))
        if _may_affect(job.declared, others, work.project):
            appeared = present - earlier
            reported = work.tracker.record.table("reported").get(job.declared.identity, {})
            doubtful |= appeared - in_files(appeared, work.paths) - Counter(reported)

    # A file that the check was not given seems to have lost its findings, unless it is gone.
    checked = set(work.paths if job.covers_project else ()).difference(job.file_names)
    checked |= {name for name, version in work.versions.items() if not version.id}
    lost = by_kind(in_files(earlier, checked)) - by_kind(in_files(present, checked))
    return Earlier(earlier, lost, doubtful=doubtful, hiding=hiding)
