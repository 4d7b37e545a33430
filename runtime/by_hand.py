"""Running checks when a person or a model asks. Nothing is recorded, and no stop is counted."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from hookseal.adapters.calls import EDITS, STOP_EVENTS, Call
from hookseal.adapters.folders import is_inside
from hookseal.adapters.registry import load_agent
from hookseal.formats.errors import HooksealError
from hookseal.runtime.answers.combine import Conclusion, combine
from hookseal.runtime.answers.response import Response
from hookseal.runtime.answers.results import CheckResult, join_effects, reasons_of, with_notices
from hookseal.runtime.arguments import Check, Invocation
from hookseal.runtime.findings.baseline import baseline_in_use, load_baseline
from hookseal.runtime.jobs import run_in_order
from hookseal.runtime.process.command import has_files_placeholder
from hookseal.runtime.process.folders import fitting_files
from hookseal.runtime.project.git import all_files
from hookseal.runtime.protect.protection import run_protected
from hookseal.runtime.protect.writers import without_writing
from hookseal.runtime.request import Job, Request
from hookseal.runtime.scan import NO_FILE, WRITES, Scan, fault_of, left_out_notes, scan
from hookseal.runtime.selection import Changes, formats_at_stop, is_for_call, select_job
from hookseal.runtime.session.state import RunLock

_ONLY_AT_STOP = "it runs only at a stop; `hook check --on stop` tries it"


class Checked(NamedTuple):
    """What `hook check` found."""

    conclusion: Conclusion
    results: Sequence[CheckResult]  # one for each check
    notes: Sequence[str]  # for the person; they fail nothing
    error: HooksealError | None = None  # a scan failed, so the rest is not the whole result

    @property
    def passes(self) -> bool:
        """Whether there is nothing to report, but for findings that the baseline has."""
        comparison = self.conclusion.comparison
        has_new_findings = comparison and (comparison.baseline is None or comparison.regressed)
        has_text = reasons_of(result.verdict for result in self.results)
        return not (has_new_findings or has_text or self.conclusion.verdict.notice or self.error)


def check_now(
    entry: Invocation, files: Sequence[str], project: str, env: Mapping[str, str]
) -> Checked:
    """Return all that the checks say of `files`, or with none, of the whole project."""
    with _request_for(entry, _edit_of(files, project), env) as request:
        checked = _check_files(request) if files else _check_project(request)
    return checked._replace(conclusion=_with_baseline_fault(checked.conclusion, request))


def scan_project(
    entry: Invocation, project: str, env: Mapping[str, str], to_record: bool = False
) -> tuple[Scan, list[str]]:
    """Return a scan that lists all of the project's findings, and the stop checks that list none.

    Raises HooksealError if a check on edits lists none, since its silence is no clean result. A
    stop check that lists none holds a stop by its text.
    """
    with _request_for(entry, _edit_of((), project), env) as request:
        found = _scan(request, to_record)
    unlisted = [*found.faults, *(result for result in found.usable if result.denies)]
    if faults := [each for each in unlisted if each.damage or not each.job.check.on]:
        raise _scan_error(faults)
    return found, list(map(fault_of, unlisted))


def try_call(
    entry: Invocation, call: Call, env: Mapping[str, str]
) -> tuple[Response, Sequence[CheckResult]]:
    """Return the response to a made-up call, and each result. A stop with no files checks all."""
    with _request_for(entry, call, env) as request:
        if entry.has_only_rules:  # which start no process, so no file needs protection
            results, notes = run_in_order(request, entry.checks, _select), list[str]()
        else:
            is_for_all = call.event in STOP_EVENTS and not call.files
            results, notes = _run_on_paths(request, [call.project] if is_for_all else call.files)
    verdict = with_notices(_conclude(request, results).verdict, notes)
    response = Response(request.agent, call, request.agent.nearest(call.event, verdict))
    return response.with_effects(entry.name, join_effects(results)), results


@contextmanager
def _request_for(entry: Invocation, call: Call, env: Mapping[str, str]) -> Iterator[Request]:
    kinds = EDITS if call.tool == "file_edit" else [call.tool] if call.tool else []
    with RunLock(env, entry.name) as child_env:
        yield Request(entry, load_agent(call.agent), call, kinds, child_env)


def _edit_of(files: Sequence[str], project: str) -> Call:
    call = Call("generic", "post_tool", "file_edit", files=tuple(files), raw={})
    return call._replace(cwd=project, project=project, session=str(os.getpid()))


def _skipped(check: Check, request: Request, reason: str) -> Job:
    return Job(request.about(()), check, request.event, skip_reason=reason)


def _with_baseline_fault(conclusion: Conclusion, request: Request) -> Conclusion:
    """Add a notice if the baseline is damaged. `combine` reads it only if there are findings."""
    try:
        load_baseline(request.call.project, request.entry.name)
    except HooksealError as error:
        if (notice := f"{request.entry.name}: {error}") not in conclusion.verdict.notice:
            return conclusion._replace(verdict=with_notices(conclusion.verdict, [notice]))
    return conclusion


def _runs_only_at_stop(check: Check, entry: Invocation) -> bool:
    """Return whether `hook check` leaves out a stop check: a test runner, or a formatter.

    A tool that has nothing but stop checks runs them all.
    """
    if not check.on or all(each.on for each in entry.checks):
        return False
    return check.is_formatter or not (check.names_files or isinstance(check.scan, str))


# The whole project


def _check_project(request: Request) -> Checked:
    found = _scan(request, to_record=False)
    unscanned = [
        CheckResult(_skipped(check, request, reason))
        for check in request.entry.checks
        if (reason := _why_not_scanned(check, request.entry))
    ]
    notes = [*left_out_notes(found.results), *found.notes]
    error = _scan_error(found.faults) if found.faults else None
    return Checked(combine(request, found.usable), [*unscanned, *found.results], notes, error)


def _why_not_scanned(check: Check, entry: Invocation) -> str:
    if _runs_only_at_stop(check, entry):
        return _ONLY_AT_STOP
    return "" if check.can_scan else "it runs only on files that you name"


def _scan(request: Request, to_record: bool) -> Scan:
    entry = request.entry
    checks = [check for check in entry.checks if check.can_scan]
    if not to_record:
        checks = [check for check in checks if not _runs_only_at_stop(check, entry)]
    if not checks:
        hint = "give one of its hooks a `scan` command, or name the files to check"
        raise HooksealError(f"`{entry.name}` has no check that can scan the project", hint)
    has_baseline = os.path.exists(baseline_in_use(request.call.project, entry.name))
    return scan(request, checks, is_for_baseline=to_record or has_baseline)


def _scan_error(faults: Sequence[CheckResult]) -> HooksealError:
    hint = "install it, or run that command by hand; a scan has to print its findings or exit 0"
    if any(result.damage for result in faults):
        hint = "give a check that fixes a `scan` that only reports, or `scan = false`"
    elif any(result.crash and has_files_placeholder(result.job.check) for result in faults):
        hint += (
            ". A scan gives `.` for `{files}`, so if the command takes no folder, set the hook's"
            " `scan` key to a command that checks the whole project"
        )
    return HooksealError("; ".join(map(fault_of, faults)), hint)


# Named files and folders


def _check_files(request: Request) -> Checked:
    reasons = {check: _why_not_on_files(check, request.entry) for check in request.entry.checks}
    on_files = [check for check, reason in reasons.items() if not reason]
    # No tool was used, so there is no tool's name for a `match` to narrow by.
    for_any_tool = tuple(check.but(match="", on="", tools=()) for check in on_files)
    request = request._replace(entry=request.entry.but(checks=for_any_tool))
    results, notes = _run_on_paths(request, request.call.files)
    results += [
        CheckResult(_skipped(check, request, reason)) for check, reason in reasons.items() if reason
    ]
    return Checked(_conclude(request, results), results, [*left_out_notes(results), *notes])


def _why_not_on_files(check: Check, entry: Invocation) -> str:
    if _runs_only_at_stop(check, entry):
        return _ONLY_AT_STOP
    takes_files = not check.on or check.names_files or all(each.on for each in entry.checks)
    return "" if takes_files else "it checks the whole project"


def _run_on_paths(request: Request, paths: Sequence[str]) -> tuple[list[CheckResult], list[str]]:
    """Run the checks on files, and below folders. Only the files that were named may change."""
    folders = list(filter(os.path.isdir, paths))
    listed = all_files(request.call.project, request.env) if folders else []
    unnamed = [file for file in listed if any(is_inside(file, folder) for folder in folders)]
    select = partial(_select, unnamed=unnamed)
    return run_protected(request, request.entry.checks, select, named=request.call.files)


def _select(check: Check, request: Request, unnamed: Sequence[str] = ()) -> Job | None:
    """Return a job on the call's files, and on `unnamed` if the check can be kept from writing."""
    call, is_at_stop = request.call, request.event in STOP_EVENTS
    if is_at_stop:
        is_on_files = check.needs_files
    else:
        is_on_files = call.event == "post_tool" and bool(call.files or check.needs_files)
    if check.is_rule or not is_on_files or not is_for_call(check, request):
        return select_job(check, request, Changes())

    files = fitting_files(check, filter(os.path.isfile, call.files), call.project)
    further = fitting_files(check, filter(os.path.isfile, unnamed), call.project)
    is_formatter = formats_at_stop(check) if is_at_stop else check.is_formatter
    if further and not is_formatter and (harmless := without_writing(check)):
        both = request.about(dict.fromkeys([*files, *further]))
        return Job(both, harmless, request.event, as_declared=check)
    if not files:
        return _skipped(check, request, WRITES if further else NO_FILE)
    return Job(request.about(files), check, request.event)


def _conclude(request: Request, results: Sequence[CheckResult]) -> Conclusion:
    conclusion = combine(request, results)
    damage = [f"`{result.label}` {result.damage}" for result in results if result.damage]
    return conclusion._replace(verdict=with_notices(conclusion.verdict, damage))
