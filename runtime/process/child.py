"""Running one check's process within bounds of time and memory."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from hookseal.runtime.process.pipes import MAX_OUTPUT, Ending, Pipes


class ProcessResult:
    """`failure` says why there is no exit code: it did not start, or ran out of time."""

    def __init__(
        self, code: int = 0, stdout: str = "", stderr: str = "", failure: str = ""
    ) -> None:
        self.code = code
        self.stdout = stdout
        self.stderr = stderr
        self.failure = failure
        self.timed_out = False
        self.was_cut = False
        self.is_missing = False  # its program was not found
        self.sought = ""  # then which that is, and where it was looked for
        self.folder = ""  # where it ran, from the project's root

    @property
    def is_silent_success(self) -> bool:
        return not (self.code or self.failure or self.stdout or self.stderr)


def run(
    argv: list[str], cwd: str, env: Mapping[str, str], stdin: Iterable[str], seconds: float
) -> ProcessResult:
    import subprocess  # which a handler does without

    pipe = subprocess.PIPE
    command: list[str] | str = argv
    try:
        if os.name == "nt":  # any other system finds and starts a check's program rightly
            from hookseal.adapters.programs import command_to_start

            command = command_to_start(argv, env, cwd)
        child = subprocess.Popen(
            command, 0, None, pipe, pipe, pipe, cwd=cwd, env=env, start_new_session=True
        )
    except (OSError, ValueError) as error:
        result = ProcessResult(failure=f"could not start ({error})")
        result.is_missing = isinstance(error, FileNotFoundError) and error.filename != cwd
        return result
    if os.name == "nt":
        from hookseal.runtime.process.pipe_threads import watch

        return result_of(watch(child, stdin, seconds), seconds)
    assert child.stdin and child.stdout and child.stderr
    with child:
        pipes = Pipes(child.stdout.fileno(), child.stderr.fileno())
        pipes.feed(child.stdin.fileno(), stdin, child.stdin.close)
        return result_of(pipes.watch(child.pid, child.poll, seconds), seconds)


def result_of(ending: Ending, seconds: float) -> ProcessResult:
    stdout, stderr = ending.stdout, ending.stderr
    result = ProcessResult(
        ending.code, stdout.decode(errors="replace"), stderr.decode(errors="replace")
    )
    result.was_cut = max(len(stdout), len(stderr)) >= MAX_OUTPUT
    if ending.timed_out:
        result.timed_out = True
        result.failure = f"timed out after {round(seconds, 1):.3g} seconds and was stopped"
    return result
