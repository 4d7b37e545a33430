"""Running one check on one call."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from hookseal.adapters.calls import Call
from hookseal.adapters.folders import relative
from hookseal.runtime.process import child as check_process
from hookseal.runtime.process.child import ProcessResult
from hookseal.runtime.process.command import (
    ROOT_VARIABLE,
    SAFE_PATH,
    UnsafeNameError,
    command_lines,
    folders_of,
    runs_python_module,
)
from hookseal.runtime.process.folders import files_by_folder
from hookseal.runtime.process.programs import (
    search_path,
    where_sought,
    windows_variables,
    with_main_checkouts_scripts,
)
from hookseal.runtime.project import globs
from hookseal.runtime.project.worktrees import in_main_checkout

if TYPE_CHECKING:
    from hookseal.adapters.protocol import HookProtocol
    from hookseal.runtime.arguments import Check, Invocation

_MAX_WATCHED = 4 * 1024 * 1024


def select(check: Check, files: Iterable[str], project: str) -> list[str]:
    """The files that fit the check's patterns, and that it has a folder to run in for."""
    fitting = [
        file
        for file in dict.fromkeys(files)
        if (name := relative(file, project).replace(os.sep, "/"))
        and (not check.files or globs.matches_file(name, check.files, project))
        and not globs.matches_file(name, check.exclude, project)
    ]
    return [file for group in files_by_folder(check, fitting, project).values() for file in group]


def snapshot(files: Iterable[str]) -> dict[str, int]:
    """Enough of each file to tell whether a check has rewritten it."""
    marks = {}
    for file in files:
        try:
            with open(file, "rb", buffering=0) as stream:
                size = os.fstat(stream.fileno()).st_size
                marks[file] = hash((size, stream.read(min(size, _MAX_WATCHED))))
        except OSError:
            continue
    return marks


class Runner:
    """Starts checks for one entry, which share the agent's time limit."""

    def __init__(self, agent: HookProtocol, entry: Invocation, env: Mapping[str, str]) -> None:
        self.agent = agent
        self.entry = entry
        self.scope = entry.scope
        self.env = env
        self.deadline = time.monotonic() + agent.max_timeout - 3
        # False for a run by hand, where each folder of a scan may take the check's whole time.
        self.is_awaited = True
        self.programs_from = ""  # the real project, if checks run in a copy of some of its files
        self.runs: list[tuple[Check, Call, bool]] = []  # the arguments of each call of `results`

    def for_copy_of(self, project: str, env: Mapping[str, str]) -> Runner:
        """Return a runner for a scratch folder, which finds its programs in the real project."""
        runner = Runner(self.agent, self.entry, env)
        runner.deadline, runner.is_awaited = self.deadline, self.is_awaited
        runner.programs_from = project
        return runner

    def environment(self, project: str, found: str = "", folder: str = "") -> dict[str, str]:
        path = search_path(self.env, self.scope, self.programs_from or project, found, folder)
        return {**self.env, "PATH": path, ROOT_VARIABLE: project, **windows_variables(self.scope)}

    def results(self, check: Check, call: Call, is_scan: bool = False) -> Iterator[ProcessResult]:
        """Run the check on the call's files: once in each of its folders, or once for each batch.

        In a scan, `{files}` is the folder itself.
        """
        self.runs.append((check, call, is_scan))
        deadline = min(self.deadline, time.monotonic() + check.timeout)
        groups = files_by_folder(check, call.files, call.project) or {check.cwd: []}
        for folder, files in groups.items():
            if is_scan and not self.is_awaited:
                deadline = time.monotonic() + check.timeout
            its_call = call._replace(files=tuple(files))
            for result in self._results_in(folder, check, its_call, is_scan, deadline):
                result.folder = folder
                self._explain_if_missing(result, check, call.project)
                _explain_if_not_installed(result, call.project)
                yield result
                if result.timed_out:
                    return
                if result.failure:
                    break

    def _results_in(
        self, folder: str, check: Check, call: Call, is_scan: bool, deadline: float
    ) -> Iterator[ProcessResult]:
        project = call.project
        place = os.path.normpath(os.path.join(project, folder)) if folder else project
        env = self.environment(project, check.found, folder)
        if self.entry.is_for_any_project and runs_python_module(check.shell, check.words):
            env |= SAFE_PATH
        words = with_main_checkouts_scripts(check.words, project, folder)
        if check.handler:
            yield _result_of_handler(check.handler, call, place, env, deadline)
            return
        for payload, files in self._inputs(check, call, env):
            names = [relative(file, place) for file in files]
            given = ["."] if is_scan else names
            try:
                for argv in command_lines(words, check.shell, given, folders_of(names), project):
                    seconds = _seconds_until(deadline)
                    started = _as_started(argv, check)
                    yield check_process.run(started, place, env, _as_json(payload), seconds)
            except UnsafeNameError as error:
                yield ProcessResult(failure=str(error))

    def _explain_if_missing(self, result: ProcessResult, check: Check, project: str) -> None:
        program = check.words[0] if check.words else "sh"
        if result.code == 127 and not result.stdout.strip():
            # As sh and bash say it, and then zsh.
            form = r"([^\s:]+): (?:command )?not found$|command not found: (\S+)$"
            if said := re.search(form, result.stderr[-500:].strip()):
                program, result.is_missing = said[1] or said[2], True
        if result.is_missing:
            where = where_sought(program, self.scope, project, result.folder, check.found)
            result.sought = f"`{program}` was not found{where}"
            result.failure = f"did not run: {result.sought}"

    def _inputs(
        self, check: Check, call: Call, env: dict[str, str]
    ) -> Iterator[tuple[dict[str, object], Iterable[str]]]:
        if check.protocol != "claude":
            yield call._asdict(), call.files
            return
        from hookseal.runtime.answers.claude_input import payloads

        env["CLAUDE_PROJECT_DIR"] = call.project
        for index, payload in enumerate(payloads(self.agent, call, check.match)):
            yield payload, call.files[index : index + 1] if call.tool else call.files


def _seconds_until(deadline: float) -> float:
    return max(0.1, deadline - time.monotonic())


def _result_of_handler(
    handler: str, call: Call, place: str, env: dict[str, str], deadline: float
) -> ProcessResult:
    """It is never imported from the working folder, which may be a stranger's."""
    from hookseal.runtime.process import fork as handler_fork

    seconds = _seconds_until(deadline)
    if handler_fork.can_fork():
        return handler_fork.run(handler, call, place, env, seconds)
    if "PYTHONPATH" in env:
        folders = env["PYTHONPATH"].split(os.pathsep)
        env["PYTHONPATH"] = os.pathsep.join(filter(os.path.isabs, folders))
    argv = [sys.executable, "-PXutf8", "-m", "hookseal.runtime.process.handler", handler]
    result = check_process.run(argv, place, env, _as_json(call._asdict()), seconds)
    if result.timed_out and result.stdout.endswith("}"):  # it had answered, but left a thread
        return ProcessResult(0, result.stdout, result.stderr)
    return result


def _explain_if_not_installed(result: ProcessResult, project: str) -> None:
    """In a worktree without its packages, what a check of Node's finds is not the code's fault."""
    if result.code <= 0 or result.failure or (main := in_main_checkout(project)) == project:
        return
    from hookseal.runtime.process.node_packages import package_only_in_main

    here, there = (os.path.join(root, result.folder) for root in (project, main))
    if package := package_only_in_main(f"{result.stderr}\n{result.stdout}", here, there):
        result.failure = f"cannot run until this worktree has its packages installed ({package})"


def _as_started(argv: list[str], check: Check) -> list[str]:
    """Claude Code starts every command with sh, which also runs a script that has no `#!` line."""
    if check.protocol != "claude" or check.shell or os.name == "nt":
        return argv
    return ["/bin/sh", "-c", '"$@"', "sh", *argv]


def _as_json(fields: dict[str, object]) -> Iterator[str]:
    """A large payload goes piece by piece, so that it is not in memory three times over."""
    if sum(len(value) for value in fields.values() if isinstance(value, str)) < 1_000_000:
        yield json.dumps(fields)
    else:
        yield from json.JSONEncoder().iterencode(fields)
