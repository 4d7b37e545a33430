"""Running a tool's checks over the whole project, for `hook check`, the baseline and the gate."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from hookseal.adapters.calls import STOP_EVENTS, Finding
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.arguments import Check
from hookseal.runtime.findings.failed_tests import FAILED_TEST
from hookseal.runtime.findings.reading import Reading, merge
from hookseal.runtime.process.command import needs_shell, words_of
from hookseal.runtime.process.folders import fitting_files
from hookseal.runtime.process.programs import environment
from hookseal.runtime.project import globs
from hookseal.runtime.project.git import all_files, checkout_of
from hookseal.runtime.protect.protection import run_protected
from hookseal.runtime.protect.writers import without_writing
from hookseal.runtime.request import Job, Request

NO_FILE = "no file is for it"
WRITES = "it rewrites files, so it runs only on files that you name"


class Scan(NamedTuple):
    """The result of each check's scan."""

    results: Sequence[CheckResult]
    notes: Sequence[str]  # for the person, about files that changed meanwhile

    @property
    def usable(self) -> list[CheckResult]:
        """The results of the scans that neither crashed nor rewrote files."""
        return [result for result in self.results if not (result.crash or result.damage)]

    @property
    def reading(self) -> Reading:
        return merge([reading for result in self.usable for reading in result.readings])

    @property
    def faults(self) -> list[CheckResult]:
        """The results of the scans that crashed or rewrote files."""
        return [result for result in self.results if result.crash or result.damage]


def fault_of(result: CheckResult) -> str:
    """Return a sentence on why a scan gave no list of findings."""
    why = result.why or f"objects without listing findings ({result.verdict.reason[:300]})"
    return f"the scan `{result.label}` {why}"


def left_out_notes(results: Iterable[CheckResult]) -> list[str]:
    """Name the formatters that did not run, so that silence is not taken for a clean result."""
    return [f"`{each.label}` is left out: {WRITES}" for each in results if each.why is WRITES]


def scan(
    request: Request, checks: Iterable[Check], is_for_baseline: bool, keeps_all: bool = False
) -> Scan:
    """Run the checks on the whole project, and leave its files as they were.

    A scan that `is_for_baseline`, to record it or to compare with it, drops the findings in
    files that would not be committed. One that `keeps_all` also has those outside a hook's `files`.
    """
    project, env = request.call.project, environment(request)
    files = list(filter(os.path.isfile, all_files(project, env)))
    edit = request.about((), event="post_tool", tool="file_edit")
    results, notes = run_protected(edit, list(checks), partial(_job_of, files=files))
    if keeps_all:
        return Scan(results, notes)
    shared = set(files) if is_for_baseline and checkout_of(project, env) else None
    return Scan([_within_reach(result, shared) for result in results], notes)


def _as_scan(check: Check) -> Check:
    """Return the check with its `scan` command, if it has one, in place of its own."""
    if not isinstance(check.scan, str):
        return check
    shell = check.scan if needs_shell(check.scan) else ""
    words = () if shell else words_of(check.scan)
    return check.but(shell=shell, words=words, handler="", protocol="hookseal")


def _job_of(declared: Check, request: Request, files: Sequence[str]) -> Job:
    check = _as_scan(declared)
    chosen = fitting_files(check, files, request.call.project)
    whole = request.about(chosen)
    if check.on in STOP_EVENTS:
        whole = request.about(chosen, event=check.on, tool=None)
    job = Job(whole, check, "post_tool", is_scan=True, as_declared=declared)
    if check.needs_files and not chosen:
        return job._replace(skip_reason=NO_FILE)
    if harmless := without_writing(check):
        return job._replace(check=harmless)
    return job._replace(skip_reason=WRITES)


def _within_reach(result: CheckResult, shared: set[str] | None) -> CheckResult:
    """Drop the findings in files that the hook does not cover, or that are not `shared`."""
    check, project = result.job.check, result.job.call.project
    # A stop check's `files` say when it runs, and not what it is about.
    patterns = () if check.on in STOP_EVENTS else check.files

    def is_in_reach(name: str) -> bool:
        if name and patterns and not globs.matches_file(name, patterns, project):
            return False
        path = os.path.normpath(os.path.join(project, name))
        return shared is None or path in shared or not os.path.isfile(path)

    names = set(filter(is_in_reach, {finding.file for finding in result.findings}))

    def kept(findings: Iterable[Finding]) -> tuple[Finding, ...]:
        return tuple(each for each in findings if each.file in names or each.rule == FAILED_TEST)

    readings = tuple(each._replace(findings=kept(each.findings)) for each in result.readings)
    return result._replace(readings=readings)
