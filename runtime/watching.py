"""Running a job on the session's changes, and watching what it does to files."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.jobs import run_group
from hookseal.runtime.project.git import GitError
from hookseal.runtime.request import Job
from hookseal.runtime.session import reports, snapshots
from hookseal.runtime.session import state as run_state
from hookseal.runtime.session.snapshots import Difference
from hookseal.runtime.session.tracker import Tracker


def run_watched(tracker: Tracker, jobs: Sequence[Job]) -> list[CheckResult]:
    """Run jobs together. On the session's changes, also settle rewrites and note the answers."""
    watched = [job for job in jobs if job.is_about_changes]
    if not watched:
        return run_group(jobs)
    files = list(dict.fromkeys(file for job in watched for file in _files_it_may_rewrite(job)))
    with run_state.TurnOnFiles(tracker.request.env, files, watched[0].check.timeout):
        changed_since = _watch(tracker, files, any(map(_may_rewrite_other_files, watched)))
        results = run_group(jobs)
        if rewrites := changed_since():
            from hookseal.runtime.blame.rewrites import settle_rewrites

            index = jobs.index(_likeliest_writer(watched, {each.file for each in rewrites}))
            results[index] = settle_rewrites(tracker, results[index], rewrites)
    return [
        reports.without_repeated_failure(tracker, result) if result.job.is_about_changes else result
        for result in results
    ]


def _files_it_may_rewrite(job: Job) -> Sequence[str]:
    # While a check of the whole project runs at a stop, a change to a file is someone's save.
    return job.call.files if job.check.names_files or job.event == "post_tool" else ()


def _likeliest_writer(jobs: Sequence[Job], rewritten: set[str]) -> Job:
    """Return the job to hold to account. Those that run together are meant only to read."""
    from hookseal.runtime.protect.writers import without_writing

    def evidence(job: Job) -> tuple[bool, bool]:
        return not rewritten.isdisjoint(job.call.files), without_writing(job.check) != job.check

    return max(jobs, key=evidence) if len(jobs) > 1 else jobs[0]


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
