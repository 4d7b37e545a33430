"""The findings in one process's output, with paths from the project's root wherever it ran."""

import os

from hookseal.adapters.calls import Finding
from hookseal.adapters.worktrees import nested_worktrees
from hookseal.runtime.arguments import Check
from hookseal.runtime.findings.failed_tests import FAILED_TEST, is_test_report, read_test_run
from hookseal.runtime.findings.reading import Reading, read_output
from hookseal.runtime.process.child import ProcessResult
from hookseal.runtime.process.folders import from_root
from hookseal.runtime.project import globs
from hookseal.runtime.request import Job


def reading_of(job: Job, process: ProcessResult) -> Reading:
    """Return the findings in the output, except those in excluded files and other worktrees.

    A failed test counts in an excluded file too, since other files may have broken it.
    """
    reading, project = _read_from_root(job, process), job.call.project
    worktrees = tuple(nested_worktrees(project)) if reading.findings else ()
    kept = tuple(
        each
        for each in reading.findings
        if not each.file.startswith(worktrees)
        and (
            each.rule == FAILED_TEST
            or not globs.matches_file(each.file, job.check.exclude, project)
        )
    )
    if len(kept) < len(reading.findings):
        reading = reading._replace(findings=kept, text="")
    return reading._replace(complete=reading.complete and not process.was_cut)


def _read_from_root(job: Job, process: ProcessResult) -> Reading:
    folder, project = process.folder, job.call.project
    place = os.path.join(project, folder) if folder else project
    is_test_run = process.code and is_test_report(process.stdout, process.stderr)
    reading = _of_tests(process, place) if is_test_run else _of_linter(job, process, place)
    if not folder:
        return reading
    paths = {name: from_root(name, folder, project) for name in {f.file for f in reading.findings}}
    if is_test_run:  # a test with no file must differ from its namesake in another package
        paths[""] = folder
    findings = [finding._replace(file=paths[finding.file]) for finding in reading.findings]
    return reading._replace(findings=tuple(findings))


def _of_tests(process: ProcessResult, place: str) -> Reading:
    """Return the failed tests, or only text if the report may lack some."""
    reading = read_test_run(process.stdout, process.stderr, place)
    return reading._replace(findings=()) if process.was_cut or process.code < 0 else reading


def _of_linter(job: Job, process: ProcessResult, place: str) -> Reading:
    folder = process.folder
    given = [name.removeprefix(f"{folder}/") if folder else name for name in job.file_names]
    reading = read_output(process.stdout, process.stderr, place, given)
    if job.check.fail_on_output and not reading.findings:
        return reading._replace(findings=_listed_files(job.check, process.stdout, place))
    return reading


def _listed_files(check: Check, stdout: str, place: str) -> tuple[Finding, ...]:
    """Return a finding for each file that a check such as `gofmt -l` names, if that is all."""
    paths = [os.path.normpath(os.path.join(place, line)) for line in stdout.strip().splitlines()]
    if not all(map(os.path.isfile, paths)):
        return ()
    program = os.path.basename(check.label.split()[0])
    message = f"`{check.label}` lists this file"
    if "fmt" in program or "format" in check.label:
        message = f"File is not formatted as {program} would"
    names = [os.path.relpath(path, place).replace(os.sep, "/") for path in paths]
    return tuple(Finding(name, message=message) for name in names)
