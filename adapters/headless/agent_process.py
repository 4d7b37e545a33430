"""One agent process: its output as it arrives, and the end of everything that it started."""

import os
import queue
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal, Self

from hookseal.adapters.processes import end_group, end_tree
from hookseal.adapters.programs import command_to_start
from hookseal.formats.errors import HooksealError

MAX_LINE = 64 << 20
STDERR_KEPT = 64 << 10
TICK = 0.05
# How long a process that the agent left behind may hold the output open.
GRACE = 1.0
MARK = "HOOKSEAL_LAUNCH"


class Child:
    """A running agent. Use it in a `with`: leaving the block ends whatever still runs.

    After a normal exit, a process that detached itself on purpose is spared unless `sweep` is set.
    """

    def __init__(
        self,
        command: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        stdin: IO[bytes] | None = None,
        sweep: bool = False,
    ) -> None:
        self.interrupted: Literal["timeout", "cancelled"] | None = None
        self._sweep = sweep
        self._mark = uuid.uuid4().hex
        self._lines: queue.Queue[bytes] = queue.Queue(256)
        self._stderr = b""
        self._closed = False
        # A launch from inside a launch keeps the outer mark, so that the outer sweep finds it.
        marks = f"{env.get(MARK, '')} {self._mark}".strip()
        try:
            self._process = subprocess.Popen(
                command_to_start(command, env, str(cwd)),
                cwd=cwd,
                env={**env, "PWD": str(cwd), MARK: marks},
                stdin=stdin or subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            hint = "check that the program starts by itself, and that no argument holds a NUL"
            raise HooksealError(f"cannot start it: {cause}", hint, command[0]) from None
        self._started = _start_time(str(self._process.pid))
        self._readers = [
            threading.Thread(target=self._read_stdout, args=(self._process.stdout,), daemon=True),
            threading.Thread(target=self._read_stderr, args=(self._process.stderr,), daemon=True),
        ]
        for reader in self._readers:
            reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed = True
        self._end()

    @property
    def exit_code(self) -> int:
        return self._process.wait()

    @property
    def stderr(self) -> str:
        """The end of the process's standard error."""
        return self._stderr.decode("utf-8", "replace")

    def lines(self, timeout: float | None, cancel: threading.Event | None = None) -> Iterator[str]:
        """Yield the lines of standard output, until the process exits or is interrupted."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while self._process.poll() is None:
            if cancel and cancel.is_set():
                self.interrupted = "cancelled"
            elif deadline is not None and time.monotonic() > deadline:
                self.interrupted = "timeout"
            if self.interrupted:
                break
            yield from self._next_line()
        self._end()
        # Only the waiting counts, so a slow consumer loses no line.
        waited = 0.0
        while waited < GRACE and (self._reading() or not self._lines.empty()):
            before = time.monotonic()
            lines = self._next_line()
            waited += time.monotonic() - before
            yield from lines

    def _reading(self) -> bool:
        return any(reader.is_alive() for reader in self._readers)

    def _next_line(self) -> list[str]:
        try:
            return [self._lines.get(timeout=TICK).decode("utf-8", "replace").rstrip("\r\n")]
        except queue.Empty:
            return []

    def _end(self) -> None:
        running = self._process.poll() is None
        if running:
            end_tree(self._process.pid)
        end_group(self._process.pid)
        self._process.wait()
        if running or self._sweep:
            for pid in _marked(self._mark, self._started):
                end_tree(pid)

    def _read_stdout(self, pipe: IO[bytes]) -> None:
        with pipe:
            while line := pipe.readline(MAX_LINE):
                while True:
                    if self._closed:
                        return
                    with suppress(queue.Full):
                        self._lines.put(line, timeout=TICK)
                        break

    def _read_stderr(self, pipe: IO[bytes]) -> None:
        with pipe:
            while data := os.read(pipe.fileno(), STDERR_KEPT):
                self._stderr = (self._stderr + data)[-STDERR_KEPT:]


def _marked(mark: str, since: int) -> Iterator[int]:
    """Yield the descendants that inherited the mark, even if their parent is gone. Linux only."""
    if sys.platform != "linux" or not since:
        return
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if _start_time(pid) >= since and mark.encode() in _proc(pid, "environ"):
                yield int(pid)


def _start_time(pid: str) -> int:
    try:
        return int(_proc(pid, "stat").rpartition(b")")[2].split()[19])
    except (OSError, IndexError):
        return 0


def _proc(pid: str, name: str) -> bytes:
    return Path("/proc", pid, name).read_bytes()
