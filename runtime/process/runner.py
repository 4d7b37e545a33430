"""Starting the processes of one job: one in each of its folders, or one for each batch of files."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator

from hookseal.adapters.calls import Call, ShellCommand
from hookseal.adapters.folders import relative
from hookseal.adapters.worktrees import in_main_checkout
from hookseal.runtime.arguments import Check
from hookseal.runtime.process import child
from hookseal.runtime.process.child import ProcessResult
from hookseal.runtime.process.command import (
    SAFE_PATH,
    UnsafeNameError,
    command_lines,
    folders_of,
    has_files_placeholder,
    runs_python_module,
)
from hookseal.runtime.process.folders import files_by_folder, files_without_suffix
from hookseal.runtime.process.programs import (
    environment,
    where_sought,
    with_main_checkouts_scripts,
)
from hookseal.runtime.request import NO_DEADLINE, Job

# How sh and bash say that a program is missing, and then how zsh does.
_NOT_FOUND = (
    r"([^\s:]+): (?:command )?not found$|command not found: (\S+)$"
    r"|^env: \W?([\w.+-]+)\W?: No such file or directory$"
)


def run_processes(job: Job) -> Iterator[ProcessResult]:
    """Run the job's processes one after another, and yield how each ended.

    They share the check's timeout. In a scan that no agent waits for, each folder gets all of it.
    """
    check, request = job.check, job.request
    deadline = min(request.deadline, time.monotonic() + check.timeout)
    groups = files_by_folder(check, job.call.files, job.call.project)
    for folder in files_by_folder(check, job.also_for, job.call.project):
        groups.setdefault(folder, [])
    for folder, files in (groups or {check.cwd: []}).items():
        if job.is_scan and request.deadline == NO_DEADLINE:
            deadline = time.monotonic() + check.timeout
        for ended in _run_in(folder, job._replace(request=request.about(files)), deadline):
            process = _with_cause(job, ended._replace(folder=folder))
            yield process
            if process.timed_out:
                return
            if process.failure:
                break


def _run_in(folder: str, job: Job, deadline: float) -> Iterator[ProcessResult]:
    check, project = job.check, job.call.project
    place = os.path.normpath(os.path.join(project, folder)) if folder else project
    env = environment(job.request, check.found, folder)
    if check.handler:
        yield _run_handler(check.handler, job.call, place, env, deadline)
        return
    if job.request.entry.is_for_any_project and runs_python_module(check.shell, check.words):
        env |= SAFE_PATH
    if check.protocol == "claude":
        env["CLAUDE_PROJECT_DIR"] = project

    words = with_main_checkouts_scripts(check.words, project, folder)
    for payload, files in _inputs(job):
        names = [relative(file, place) for file in files]
        try:
            for given in _scanned_names(job, place) if job.is_scan else [names]:
                for argv in command_lines(words, check.shell, given, folders_of(names), project):
                    started, seconds = _as_started(argv, check), _seconds_until(deadline)
                    yield _run_command(started, place, env, payload, seconds)
        except UnsafeNameError as error:
            yield ProcessResult(failure=str(error))


def _scanned_names(job: Job, place: str) -> Iterator[list[str]]:
    """Yield what `{files}` stands for in each run of a scan.

    Files without a suffix get their own run, since a finding that two runs report counts once.
    """
    yield ["."]
    check = job.check
    if has_files_placeholder(check) and (files := files_without_suffix(check, job.call.files)):
        yield [relative(file, place) for file in files]


def _run_command(
    argv: list[str], place: str, env: dict[str, str], payload: dict[str, object], seconds: float
) -> ProcessResult:
    if os.name == "posix":
        from hookseal.runtime.process import spawn

        if ended := spawn.run(argv, place, env, _as_json(payload), seconds):
            return ended
    return child.run(argv, place, env, _as_json(payload), seconds)


def _inputs(job: Job) -> Iterator[tuple[dict[str, object], Iterable[str]]]:
    """Yield the stdin and the files of each run. A script for Claude Code gets one file a run."""
    call = job.call
    if job.check.protocol != "claude":
        commands = [] if job.is_about_changes else call.commands
        yield call._asdict() | {"commands": list(map(_command_as_json, commands))}, call.files
        return
    from hookseal.runtime.process.claude_input import payloads

    for index, payload in enumerate(payloads(job.request.agent, call, job.check.match)):
        yield payload, call.files[index : index + 1] if call.tool else call.files


def _command_as_json(command: ShellCommand) -> dict[str, object]:
    return command._asdict() | {"redirections": [each._asdict() for each in command.redirections]}


def _seconds_until(deadline: float) -> float:
    return max(0.1, deadline - time.monotonic())


def _run_handler(
    handler: str, call: Call, place: str, env: dict[str, str], deadline: float
) -> ProcessResult:
    """Run a handler. It is never imported from the working folder, which may be a stranger's."""
    from hookseal.runtime.process import fork

    seconds = _seconds_until(deadline)
    if fork.can_fork():
        return fork.run(handler, call, place, env, seconds)
    if "PYTHONPATH" in env:
        folders = env["PYTHONPATH"].split(os.pathsep)
        env["PYTHONPATH"] = os.pathsep.join(filter(os.path.isabs, folders))
    argv = [sys.executable, "-PXutf8", "-m", "hookseal.runtime.process.handler", handler]
    result = child.run(argv, place, env, _as_json(call._asdict()), seconds)
    if result.timed_out and result.stdout.endswith("}"):  # it had answered, but left a thread
        return ProcessResult(0, result.stdout, result.stderr)
    return result


def _with_cause(job: Job, process: ProcessResult) -> ProcessResult:
    """Return the result as a failure to run, if it lacked a program or its worktree's packages."""
    project, program = job.call.project, process.missing_program
    if process.code == 127 and not process.stdout.strip():
        complaint = re.search(_NOT_FOUND, process.stderr[-500:].strip())
        program = "".join(complaint.groups("")) if complaint else ""
    if program:
        scope, found = job.request.entry.scope, job.check.found
        where = where_sought(program, scope, project, process.folder, found)
        missing = f"`{program}` was not found{where}"
        return process._replace(failure=f"did not run: {missing}", missing=missing)

    if process.code <= 0 or process.failure or (main := in_main_checkout(project)) == project:
        return process
    from hookseal.runtime.process.node_packages import package_only_in_main

    here, there = (os.path.join(root, process.folder) for root in (project, main))
    if package := package_only_in_main(f"{process.stderr}\n{process.stdout}", here, there):
        failure = f"cannot run until this worktree has its packages installed ({package})"
        return process._replace(failure=failure)
    return process


def _as_started(argv: list[str], check: Check) -> list[str]:
    """Return the words to start. Claude Code uses sh, which can run a script with no `#!` line."""
    if check.protocol != "claude" or check.shell or os.name == "nt":
        return argv
    return ["/bin/sh", "-c", '"$@"', "sh", *argv]


def _as_json(fields: dict[str, object]) -> Iterator[str]:
    """Yield a payload as JSON. A large one comes in pieces, to spare two more copies of it."""
    if sum(len(value) for value in fields.values() if isinstance(value, str)) < 1_000_000:
        yield json.dumps(fields)
    else:
        yield from json.JSONEncoder().iterencode(fields)
