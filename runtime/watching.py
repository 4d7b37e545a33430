"""Running a job on the session's changes, and watching what it does to files."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.jobs import run_job
from hookseal.runtime.project.git import GitError
from hookseal.runtime.request import Job
from hookseal.runtime.session import reports, snapshots
from hookseal.runtime.session import state as run_state
from hookseal.runtime.session.snapshots import Difference
from hookseal.runtime.session.tracker import Tracker


def run_watched(tracker: Tracker, job: Job) -> CheckResult:
    """Run a job. On the session's changes, also settle what it rewrites and note its answer."""
    if not job.is_about_changes:
        return run_job(job)
    # While a check of the whole project runs at a stop, a change to a file is someone's save.
    files = job.call.files if job.check.names_files or job.event == "post_tool" else ()
    with run_state.TurnOnFiles(tracker.request.env, files, job.check.timeout):
        changed_since = _watch(tracker, files, whole_project=_may_rewrite_other_files(job))
        result = run_job(job)
        if rewrites := changed_since():
            from hookseal.runtime.blame.rewrites import settle_rewrites

            result = settle_rewrites(tracker, result, rewrites)
    return reports.without_repeated_failure(tracker, result)


def _may_rewrite_other_files(job: Job) -> bool:
    """Return whether a check chooses its own files, and runs after edits or is known to write."""
    check = job.check
    if check.takes_files:
        return False
    if job.event == "post_tool" and (check.needs_files or check.is_formatter):
        return True
    from hookseal.runtime.protect.writers import without_writing

    return without_writing(check) != check


def _watch(
    tracker: Tracker, files: Sequence[str], whole_project: bool
) -> Callable[[], list[Difference]]:
    """Return a function that lists the changes from now on, to some files or to the project."""
    contents = tracker.contents
    before = tracker.look_again(files)
    start = tracker.snapshot() if whole_project else None

    def changed_since() -> list[Difference]:
        after = tracker.look_again(files)
        found = [Difference(f, before[f], after[f]) for f in before if before[f] != after[f]]
        if start is None:
            return found
        tracker.forget_snapshot()
        with suppress(GitError):
            now = tracker.snapshot() or start
            further = snapshots.differences(start, now, tracker.checkout, contents)
            found += [d for d in further if not (d.is_from_git or d.file in before)]
        return found

    return changed_since
