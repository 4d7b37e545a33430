"""Running a tool's checks over the whole project, for the baseline and the gate."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from hookseal.adapters.calls import STOP_EVENTS, Call
from hookseal.adapters.folders import relative
from hookseal.runtime.answers.outcome import Outcome
from hookseal.runtime.answers.output import fail_if_it_printed, reading_of
from hookseal.runtime.answers.read import crash_of, has_crashed
from hookseal.runtime.arguments import Check
from hookseal.runtime.findings.reading import Reading, merge
from hookseal.runtime.process.child import ProcessResult
from hookseal.runtime.process.command import needs_shell, words_of
from hookseal.runtime.process.runner import Runner, select
from hookseal.runtime.project import globs
from hookseal.runtime.project.git import all_files, checkout_of
from hookseal.runtime.protect.protection import Protection
from hookseal.runtime.protect.writers import without_writing

if TYPE_CHECKING:
    from hookseal.runtime.answers.outcome import Result

WRITES = "it rewrites files, so it runs only on files that you name"


class Scan(NamedTuple):
    """What the scans that worked have found, and why each of the others is left out."""

    reading: Reading
    crashes: tuple[str, ...]
    finished: int
    left_out: tuple[str, ...] = ()  # the same for stop checks, of which that is no error
    outcomes: tuple[Outcome, ...] = ()
    notes: tuple[str, ...] = ()  # for the person, about files that changed meanwhile


def can_scan(check: Check) -> bool:
    """Whether a check has a way to check the whole project."""
    if check.scan is False:
        return False
    return isinstance(check.scan, str) or check.protocol == "hookseal"


def scan(runner: Runner, checks: Iterable[Check], call: Call, is_for_baseline: bool) -> Scan:
    """Run the checks on the whole project, and leave its files as they were.

    A scan that `is_for_baseline`, to record it or to compare with it, drops the findings in
    files that would not be committed.
    """
    checks, env = list(map(_as_scan, checks)), runner.environment(call.project)
    files = list(filter(os.path.isfile, all_files(call.project, env)))
    protection = Protection(runner, checks, call.project)
    scans = [_scan_with(runner, check, call, files) for check in checks]
    damage = protection.finish()

    readings, outcomes = [], []
    crashes: list[str] = []
    left_out: list[str] = []
    for check, (reading, outcome, started_as) in zip(checks, scans, strict=True):
        if rewrite := damage.by_check.get(started_as):
            outcome = Outcome(check.label, "crashed", outcome.seconds, why=rewrite)
        if outcome.result == "crashed":
            # A test runner has no findings to record, and holds a stop by its text.
            faults = left_out if check.on in STOP_EVENTS and not rewrite else crashes
            faults.append(f"the scan `{check.label}` {outcome.why}")
        else:
            if is_for_baseline and checkout_of(call.project, env):
                reading = _without_private_files(reading, files, call.project)
                if outcome.findings and not reading.findings:
                    outcome.result = "passed"
                outcome.findings = reading.findings
            readings.append(reading)
        outcomes.append(outcome)
    return Scan(
        merge(readings),
        tuple(crashes),
        len(readings),
        tuple(left_out),
        tuple(outcomes),
        tuple(damage.notes),
    )


def left_out_notes(outcomes: Iterable[Outcome]) -> list[str]:
    """Name the formatters that did not run, so that silence is not taken for a clean result."""
    return [f"`{each.label}` is left out: {WRITES}" for each in outcomes if each.why is WRITES]


def _scan_with(
    runner: Runner, check: Check, call: Call, files: list[str]
) -> tuple[Reading, Outcome, str]:
    """Return what one check finds, how it went, and the label of the command that was started."""
    chosen = select(check, files, call.project)
    if check.needs_files and not chosen:
        return Reading(), Outcome(check.label, "skipped", why="no file is for it"), ""
    harmless = without_writing(check)
    if harmless is None:
        return Reading(), Outcome(check.label, "skipped", why=WRITES), ""
    is_stop_check = check.on in STOP_EVENTS
    whole = call._replace(event="post_tool", tool="file_edit", files=tuple(chosen))
    if is_stop_check:
        whole = whole._replace(event=check.on, tool=None)
    began = time.monotonic()
    reading, fault = _scan_once(runner, harmless, whole)
    seconds = time.monotonic() - began

    if fault:
        return reading, Outcome(check.label, "crashed", seconds, why=fault), harmless.label
    if not is_stop_check:  # whose `files` say when it runs, and not what it is about
        reading = _within_patterns(reading, check, call.project)
    result: Result = "failed" if reading.findings else "passed"
    return reading, Outcome(check.label, result, seconds, reading.findings), harmless.label


def _without_private_files(reading: Reading, files: list[str], project: str) -> Reading:
    """Drop the findings in files that git ignores, and in files outside the project."""
    if not reading.findings:
        return reading
    shared = set(files)
    paths = {f.file: os.path.normpath(os.path.join(project, f.file)) for f in reading.findings}
    private = {name for name, path in paths.items() if path not in shared and os.path.isfile(path)}
    return reading._replace(findings=tuple(f for f in reading.findings if f.file not in private))


def _scan_once(runner: Runner, check: Check, call: Call) -> tuple[Reading, str]:
    """What the check finds in all its folders, or else why that is not known."""
    names = [relative(file, call.project) for file in call.files]
    readings = []
    for result in runner.results(check, call, is_scan=True):
        fail_if_it_printed(check, result, [result.stdout, result.stderr])
        reading = reading_of(check, result, call.project, names)
        if fault := _fault_of(result, reading):
            return Reading(), f"in {result.folder}/ {fault}" if result.folder else fault
        readings.append(reading)
    return merge(readings), ""


def _fault_of(result: ProcessResult, reading: Reading) -> str:
    """Why a scan's output is no list of findings, if it is none."""
    if has_crashed(result):
        return crash_of(result)
    if result.was_cut:
        return "printed more than can be read"
    has_only_text = reading.text and not reading.findings and reading.score is None
    is_silent = not (result.stdout or result.stderr)
    if result.code and (has_only_text or is_silent):
        return crash_of(result)
    return ""


def _within_patterns(reading: Reading, check: Check, project: str) -> Reading:
    """A scan of `.` also reports on files that the hook does not cover."""
    if not check.files:
        return reading
    kept = [
        each
        for each in reading.findings
        if not each.file or globs.matches_file(each.file, check.files, project)
    ]
    return reading._replace(findings=tuple(kept))


def _as_scan(check: Check) -> Check:
    if not isinstance(check.scan, str):
        return check
    shell = check.scan if needs_shell(check.scan) else ""
    own = {"shell": shell, "words": () if shell else words_of(check.scan), "handler": ""}
    return check.but(**own, protocol="hookseal")
