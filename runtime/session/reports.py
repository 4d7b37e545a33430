"""What the record keeps of checks' answers: which files are clean, and what the model has heard."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from hookseal.adapters.calls import STOP_EVENTS, Verdict
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.arguments import Check
from hookseal.runtime.request import Job
from hookseal.runtime.session import state as run_state
from hookseal.runtime.session.tracker import Tracker


def clean_key(check: Check, file: str, content: str) -> str:
    """Return the key that says that a check has nothing new in a file with this content."""
    return run_state.short_key(f"{check.identity} {file} {content}")


def note_clean(tracker: Tracker, job: Job) -> None:
    """Record that a job found nothing new, so that the stop need not look at its files again."""
    tracker.record.update(clean=_clean_rows(tracker, job))


def _clean_rows(tracker: Tracker, job: Job) -> dict[str, int]:
    files = () if job.is_scan else job.call.files
    return {clean_key(job.declared, file, tracker.present(file)): 1 for file in files}


def note_passed(tracker: Tracker, job: Job) -> None:
    """Record that a job passed: whatever its check reported of these files is gone."""
    name, record = job.declared.identity, tracker.record
    reported = still_reported(job, record.table("reported").get(name, {}))
    tests = {} if job.check.names_files else {name: None}
    record.update(
        clean=_clean_rows(tracker, job),
        reported={name: reported or None},
        failure={name: None},
        failing=tests,
        old_failures=tests,
    )


def still_reported(
    job: Job, reported: Mapping[str, int], checked: Iterable[str] = ()
) -> dict[str, int]:
    """Return the reported findings that a job says nothing about, being in other files."""
    if job.covers_project or not reported:
        return {}
    files = {*job.file_names, *checked}
    return {key: count for key, count in reported.items() if key.partition(" ")[2] not in files}


def without_repeated_failure(tracker: Tracker, result: CheckResult) -> CheckResult:
    """Silence a failure that lists no findings, if the model has had the very same one.

    It is given once after an edit, and once more at the stop.
    """
    job, record = result.job, tracker.record
    if job.is_stop_check:
        return _of_stop_check(tracker, result)
    is_exempt = job.event in STOP_EVENTS or job.check.protocol == "claude" or result.is_advice
    if is_exempt or not (job.reports_only_new and result.verdict.reason):
        return result

    name, key = job.declared.identity, run_state.short_key(result.verdict.reason)
    if job.is_last_look:
        is_repeated = bool(result.crash) or record.set_flag(f"held for {name} {key}")
    else:
        is_repeated = record.table("failure").get(name) == key
        record.update(failure={name: key})
    return result._replace(verdict=Verdict(), is_repeated=True) if is_repeated else result


def _of_stop_check(tracker: Tracker, result: CheckResult) -> CheckResult:
    """Let a stop check insist, unless it has been failing in words since it ran out of holds.

    A timeout holds one stop in a session, since the agent may have written an endless loop.
    """
    name, subject = result.job.declared.identity, f"{tracker.name}: `{result.label}`"
    if result.timed_out and not tracker.record.set_flag(f"timed out {name}"):
        reason = f"{subject} {result.crash}. Look for code that never ends."
        return result._replace(verdict=Verdict("deny", reason))
    if result.denies and name in tracker.record.table("failure"):
        notice = f"{subject} still fails. It holds no more stops until it has passed."
        return result._replace(verdict=Verdict(notice=notice), is_repeated=True)
    return result


def note_out_of_holds(tracker: Tracker, results: Iterable[CheckResult]) -> None:
    """Record the stop checks' failures that the agent did not mend, though it was held for them."""
    failed = [each for each in results if each.job.is_stop_check and each.denies]
    tracker.record.update(failure={each.job.declared.identity: True for each in failed})
