"""Running one child process within limits of time and memory, feeding it and reading its output."""

from __future__ import annotations

import os
import select
import time
from collections.abc import Callable, Iterable, Iterator, Mapping

from hookseal.formats.light_typing import NamedTuple

MAX_OUTPUT = 16 * 1024 * 1024
CHUNK = 64 * 1024
_SHORTEST_WAIT = 0.0005
_LONGEST_WAIT = 0.05
# Enough to empty the largest pipe. Anything beyond that comes from what the child left running.
_LAST_READS = 20

# Set while the main thread gives up, so that the other threads end their children too.
is_interrupted = False


class ProcessResult(NamedTuple):
    """How a process ended, and what it had printed by then."""

    code: int = 0
    stdout: str = ""
    stderr: str = ""
    failure: str = ""  # why the exit code means nothing: it did not start, say, or timed out
    timed_out: bool = False
    was_cut: bool = False  # it printed more than MAX_OUTPUT
    missing_program: str = ""  # the program that the system did not find
    missing: str = ""  # a sentence on a program that was not found, and where it was looked for
    folder: str = ""  # where it ran, from the project's root

    @property
    def is_silent(self) -> bool:
        return not (self.stdout.strip() or self.stderr.strip())


def run(
    argv: list[str], cwd: str, env: Mapping[str, str], stdin: Iterable[str], seconds: float
) -> ProcessResult:
    """Run a command in a session of its own, and end it if it takes longer than `seconds`."""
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
        is_missing = isinstance(error, FileNotFoundError) and error.filename != cwd
        failure = f"could not start ({error})"
        return ProcessResult(failure=failure, missing_program=argv[0] if is_missing else "")
    if os.name == "nt":
        from hookseal.runtime.process.pipe_threads import watch

        return result_of(*watch(child, stdin, seconds))
    assert child.stdin and child.stdout and child.stderr
    with child:
        pipes = Pipes(child.stdout.fileno(), child.stderr.fileno())
        pipes.feed(child.stdin.fileno(), stdin, child.stdin.close)
        return pipes.watch(child.pid, child.poll, seconds)


def result_of(code: int, stdout: bytearray, stderr: bytearray, timeout: float) -> ProcessResult:
    """Return the result of a process. `timeout` is the limit that stopped it, or 0."""
    failure = f"timed out after {round(timeout, 1):.3g} seconds and was stopped" if timeout else ""
    was_cut = max(len(stdout), len(stderr)) >= MAX_OUTPUT
    texts = stdout.decode(errors="replace"), stderr.decode(errors="replace")
    return ProcessResult(code, *texts, failure, timed_out=bool(timeout), was_cut=was_cut)


def exit_code_of(pid: int) -> int | None:
    """Return the exit code of a child process, or None while it runs."""
    try:
        ended, status = os.waitpid(pid, os.WNOHANG)
    except ChildProcessError:  # SIGCHLD is ignored, so the system has reaped it
        return 0
    return os.waitstatus_to_exitcode(status) if ended else None


def chunks_of(pieces: Iterable[str]) -> Iterator[bytes]:
    for piece in pieces:
        for start in range(0, len(piece), CHUNK):
            yield piece[start : start + CHUNK].encode()


class Pipes:
    """Serves our ends of a child's pipes, with no thread. The caller closes the outputs."""

    def __init__(self, stdout: int, stderr: int) -> None:
        self._stdout, self._stderr = bytearray(), bytearray()
        self._outputs = {stdout: self._stdout, stderr: self._stderr}
        self._poll = select.poll()
        for output in self._outputs:
            self._poll.register(output, select.POLLIN)
        self._unsent = b""

    def feed(self, stdin: int, pieces: Iterable[str], close: Callable[[], None]) -> None:
        """Have `watch` write the pieces to the child, and then call `close`."""
        os.set_blocking(stdin, False)
        self._poll.register(stdin, select.POLLOUT)
        self._chunks, self._close_stdin = chunks_of(pieces), close

    def watch(self, pid: int, exit_code: Callable[[], int | None], seconds: float) -> ProcessResult:
        """Serve the pipes until the child exits or its time is up.

        `exit_code` gives None while the child runs. What the child started goes on if the child
        exits 0, and is otherwise ended with it.
        """
        deadline, wait, code = time.monotonic() + seconds, _SHORTEST_WAIT, None
        try:
            while code is None and time.monotonic() < deadline and not is_interrupted:
                wait = _SHORTEST_WAIT if self._exchange(wait) else min(2 * wait, _LONGEST_WAIT)
                code = exit_code()
        finally:
            if code != 0:
                _end(pid, is_running=code is None)
        timeout = seconds if code is None else 0
        while code is None:
            self._exchange(_SHORTEST_WAIT)
            code = exit_code()

        for _ in range(_LAST_READS):
            if not self._exchange(0):
                break
        if code == 0:
            for output in self._outputs:
                _keep_draining(output)
        return result_of(code, self._stdout, self._stderr, timeout)

    def _exchange(self, wait: float) -> bool:
        """Read and write what is ready within that many seconds. Returns whether anything was."""
        ready = self._poll.poll(wait * 1000)
        for pipe, _ in ready:
            if pipe in self._outputs:
                self._read(pipe)
            else:
                self._write(pipe)
        return bool(ready)

    def _read(self, pipe: int) -> None:
        chunk, kept = os.read(pipe, CHUNK), self._outputs[pipe]
        if not chunk:
            self._poll.unregister(pipe)
            del self._outputs[pipe]
        elif len(kept) < MAX_OUTPUT:
            kept += chunk

    def _write(self, pipe: int) -> None:
        try:
            self._unsent = self._unsent or next(self._chunks)
            self._unsent = self._unsent[os.write(pipe, self._unsent) :]
        except BlockingIOError:
            pass
        except (StopIteration, OSError):  # most checks never read it
            self._poll.unregister(pipe)
            self._close_stdin()


def _end(pid: int, is_running: bool) -> None:
    from hookseal.adapters.processes import end_group, end_tree

    if is_running:
        end_tree(pid)
    end_group(pid)


def _keep_draining(pipe: int) -> None:
    """Leave a reader behind, or background work would be killed by the next line that it prints."""
    import subprocess

    reader = ["/bin/sh", "-c", "exec 3<&0; command -p cat <&3 &"]
    nowhere = subprocess.DEVNULL
    try:  # noqa: SIM105, since importing contextlib would add 2% to a hook
        subprocess.run(
            reader, stdin=pipe, stdout=nowhere, stderr=nowhere, cwd="/", start_new_session=True
        )
    except OSError:
        pass
