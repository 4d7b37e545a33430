"""Running jobs. This is the only place that starts a check and reads its answer."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from hookseal.adapters.calls import AFTER_A_TOOL, GUARD_EVENTS, Verdict
from hookseal.formats.light_typing import TYPE_CHECKING
from hookseal.runtime.answers.results import CheckResult, join_effects, join_verdicts
from hookseal.runtime.arguments import Check
from hookseal.runtime.request import Job, Request
from hookseal.runtime.session import state as run_state

if TYPE_CHECKING:
    from hookseal.runtime.process.child import ProcessResult

# Makes the job for one check, or gives None if the check is not for the request's call.
Selector = Callable[[Check, Request], Job | None]
# Does more around `run_group`.
Runner = Callable[[Sequence[Job]], list[CheckResult]]

# The jobs whose processes are running now, by their identity, for a display of progress.
running: dict[int, Job] = {}

_MAX_COMPARED = 4 * 1024 * 1024  # bytes of a file
# Every finding and every stated verdict has a file's suffix, or one of these characters.
_SIGNS_OF_AN_ANSWER = frozenset(":{[(/\\")


def run_in_order(
    request: Request, checks: Iterable[Check], select: Selector, run: Runner | None = None
) -> list[CheckResult]:
    """Select and run the job of each check in turn, and those of `parallel` neighbours together.

    A check sees the call as the checks before it have rewritten or redacted it. After a guard has
    denied, only scripts for Claude Code still run, as they would there.
    """
    results: list[CheckResult] = []
    for group in _neighbours(checks):
        is_refused = request.event in GUARD_EVENTS and any(each.denies for each in results)
        effects, jobs = join_effects(results), []
        for check in (each for each in group if not is_refused or each.protocol == "claude"):
            call = request.call
            if effects:
                call = effects.seen_by(check.protocol).applied_to(call, request.agent)
            if job := select(check, request._replace(call=call)):
                jobs.append(job)
        results += (run or run_group)(jobs) if jobs else ()
    return results


def run_selected(jobs: Sequence[Job], run: Runner) -> list[CheckResult]:
    """Run jobs in turn, and those of `parallel` neighbours together."""
    results: list[CheckResult] = []
    for group in _neighbours(job.check for job in jobs):
        results += run(jobs[len(results) :][: len(group)])
    return results


def _neighbours(checks: Iterable[Check]) -> Iterator[list[Check]]:
    """Yield each run of `parallel` checks, and each other check by itself."""
    group: list[Check] = []
    for check in checks:
        if group and not (check.parallel and group[-1].parallel):
            yield group
            group = []
        group.append(check)
    if group:
        yield group


def run_group(jobs: Sequence[Job]) -> list[CheckResult]:
    """Run jobs at the same time."""
    if len(jobs) == 1:
        return [run_job(jobs[0])]
    from hookseal.runtime.together import run_together

    return run_together(run_job, jobs)


def run_job(job: Job) -> CheckResult:
    """Run one check on its files, in as many processes as that takes, and read the answer."""
    check = job.check
    if job.skip_reason:
        return CheckResult(job)
    if job.fault or check.is_rule:
        return _without_a_process(job)
    from hookseal.runtime.process.runner import run_processes  # which a rule does without

    # In a scan and on a session's changes, the caller watches the files.
    is_watched = job.is_scan or job.is_about_changes
    may_rewrite = job.event == "post_tool" and job.call.tool != "file_read" and not is_watched
    before = {file: _content_hash(file) for file in job.call.files} if may_rewrite else {}
    began = time.monotonic()
    answers, has_listed = [], dict[str, bool]()
    running[id(job)] = job
    try:
        processes = list(run_processes(job))
    finally:
        del running[id(job)]
    for process in processes:
        answer = CheckResult(job) if _plainly_passed(job, process) else _read(job, process)
        is_list = not (answer.crash or answer.verdict.reason)
        has_listed[process.folder] = is_list and has_listed.get(process.folder, True)
        answers.append(answer)
    return CheckResult(
        job,
        join_verdicts(answer.verdict for answer in answers),
        readings=tuple(reading for answer in answers for reading in answer.readings),
        effects=join_effects(answers),
        crash=next((answer.crash for answer in answers if answer.crash), ""),
        rewritten=tuple(file for file in before if before[file] not in (None, _content_hash(file))),
        is_advice=bool(answers) and all(answer.is_advice for answer in answers),
        listed_folders=tuple(filter(has_listed.get, has_listed)),
        timed_out=any(answer.timed_out for answer in answers),
        seconds=time.monotonic() - began,
    )


def _without_a_process(job: Job) -> CheckResult:
    if job.verdict:
        return CheckResult(job, job.verdict)
    if not job.fault:
        from hookseal.runtime.guards.redaction import redact_patterns

        try:
            return redact_patterns(job)
        except TimeoutError as error:
            job = job._replace(fault=str(error))
    from hookseal.runtime.answers.failures import after_failure

    message = f"{job.request.entry.name}: `{job.check.label}` failed: {job.fault[:300]}."
    let_through = Verdict(notice=f"{message} It blocked nothing.")
    return after_failure(job, message, job.fault) or CheckResult(job, let_through, crash=job.fault)


def _plainly_passed(job: Job, process: ProcessResult) -> bool:
    """Return whether a process exited 0 in silence, or in words such as "All checks passed!".

    That is the usual case, and knowing it spares loading the readers of findings.
    """
    if process.code or process.failure:
        return False
    printed = process.stdout if job.check.handler else process.stdout + process.stderr
    if not printed:
        return True
    is_linter = job.event in AFTER_A_TOOL and not (job.check.fail_on_output or job.check.redacts)
    has_file_suffix = any(part[:1].isalnum() for part in printed.split(".")[1:])
    return is_linter and not has_file_suffix and _SIGNS_OF_AN_ANSWER.isdisjoint(printed)


def _read(job: Job, process: ProcessResult) -> CheckResult:
    from hookseal.runtime.answers.read import read_answer

    answer = read_answer(job, process)
    is_refusal = answer.verdict.verdict in ("ask", "deny")
    if process.missing and not is_refusal and _is_known(job, process.missing):
        return answer._replace(verdict=Verdict())
    if job.is_last_look and answer.is_advice:
        return CheckResult(job)
    if job.is_deferred_to_stop and not answer.crash and answer.verdict.verdict != "nothing":
        return answer._replace(verdict=answer.verdict._replace(verdict="deny"))
    return answer


def _is_known(job: Job, message: str) -> bool:
    """Return whether the session has had this message. A bridge's caller gets it every time."""
    request = job.request
    if request.agent.bridge or job.is_scan:
        return False
    return not run_state.is_first_time(request.env, job.call, f"{request.entry.name} {message}")


def _content_hash(file: str) -> int | None:
    """Return enough of a file to tell whether a check rewrites it; None if it cannot be read."""
    try:
        with open(file, "rb", buffering=0) as stream:
            size = os.fstat(stream.fileno()).st_size
            return hash((size, stream.read(min(size, _MAX_COMPARED))))
    except OSError:
        return None
