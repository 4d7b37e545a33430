"""One run's output as a reading, with paths from the project's root wherever the check ran."""

import os
import re
from collections.abc import Sequence

from hookseal.adapters.calls import Finding
from hookseal.formats.escapes import without_escapes
from hookseal.runtime.arguments import Check
from hookseal.runtime.findings.reading import Reading, read_output
from hookseal.runtime.process.child import ProcessResult
from hookseal.runtime.process.folders import from_root
from hookseal.runtime.project import globs
from hookseal.runtime.project.worktrees import nested_worktrees

# How pytest, unittest, cargo, go, jest, vitest, mocha, rspec and TAP say that a test has failed.
_FAILED_TEST = (
    r"(?m)^(?:=*+ ?[0-9]++ failed\b|=++ (?:FAILURES|ERRORS) =|FAILED \([\w ]++=[0-9]|FAILED \S+::"
    r"|!++ Interrupted: [0-9]|test result: FAILED|error: test failed, to rerun"
    r"|[ \t]*+--- FAIL: |FAIL\t\S++\t[0-9]|\{[^\n]{0,60}\"Action\":\"fail\",[^\n]{1,300}\"Test\":"
    r"| *+(?:Tests|Test Suites|Test Files):? ++[0-9]++ failed|⎯++ Unhandled Errors"
    r"| ++[0-9]++ failing\r?$|[0-9]++ examples?, [1-9][0-9]*+ failures?|not ok [0-9]"
    r"|\u2139 fail [1-9])"
)
# Go fails for a folder whose files all need a build tag, though nothing is wrong with them.
_NOTHING_TO_BUILD = r"(?:package \S+: build constraints exclude all Go files in .*\n?)+"


def fail_if_it_printed(check: Check, result: ProcessResult, streams: Sequence[str]) -> None:
    """Apply `fail_on_output`, going by these of its streams."""
    if check.fail_on_output and result.code == 0 and any(text.strip() for text in streams):
        result.code = 1


def is_test_report(result: ProcessResult) -> bool:
    streams = (result.stdout, result.stderr)
    return any(re.search(_FAILED_TEST, without_escapes(text)) for text in streams)


def reading_of(check: Check, result: ProcessResult, project: str, files: Sequence[str]) -> Reading:
    """The findings in a check's output, but for those in files that are not its business."""
    if result.code and is_test_report(result):
        from hookseal.runtime.findings.failed_tests import report_text

        # The places in it are where tests failed, and only the text around them says why.
        return Reading(text=report_text(result.stdout, result.stderr))

    if not result.stdout and re.fullmatch(_NOTHING_TO_BUILD, result.stderr):
        return Reading()

    reading = _read_from_root(check, result, project, files)
    worktrees = tuple(nested_worktrees(project)) if reading.findings else ()
    kept = tuple(
        each
        for each in reading.findings
        if not each.file.startswith(worktrees)
        and not globs.matches_file(each.file, check.exclude, project)
    )
    if len(kept) < len(reading.findings):
        reading = reading._replace(findings=kept, text="")
    return reading._replace(complete=reading.complete and not result.was_cut)


def _read_from_root(
    check: Check, result: ProcessResult, project: str, files: Sequence[str]
) -> Reading:
    folder = result.folder
    place = os.path.join(project, folder) if folder else project
    given = [file.removeprefix(f"{folder}/") for file in files] if folder else files
    reading = read_output(result.stdout, result.stderr, place, given)
    if check.fail_on_output and not reading.findings:
        reading = reading._replace(findings=_listed_files(check, result.stdout, place))
    if not folder:
        return reading
    paths = {name: from_root(name, folder, project) for name in {f.file for f in reading.findings}}
    findings = [finding._replace(file=paths[finding.file]) for finding in reading.findings]
    return reading._replace(findings=tuple(findings))


def _listed_files(check: Check, stdout: str, place: str) -> tuple[Finding, ...]:
    """For a check such as `gofmt -l`, which only names the files that it objects to."""
    paths = [os.path.normpath(os.path.join(place, line)) for line in stdout.strip().splitlines()]
    if not all(map(os.path.isfile, paths)):
        return ()
    program = os.path.basename(check.label.split()[0])
    is_formatter = "fmt" in program or "format" in check.label
    message = (
        f"File is not formatted as {program} would"
        if is_formatter
        else f"`{check.label}` lists this file"
    )
    names = [os.path.relpath(path, place).replace(os.sep, "/") for path in paths]
    return tuple(Finding(name, message=message) for name in names)
