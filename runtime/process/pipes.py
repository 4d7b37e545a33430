"""Feeding a child and reading its output until it exits or its time is up, with no thread."""

from __future__ import annotations

import contextlib
import os
import select
import time
from collections.abc import Callable, Iterable, Iterator

MAX_OUTPUT = 16 * 1024 * 1024
CHUNK = 64 * 1024
_SHORTEST_WAIT = 0.0005
_LONGEST_WAIT = 0.05
# Enough to empty the largest pipe. Anything beyond that comes from what the child left running.
_LAST_READS = 20


class Ending:
    """How a child ended, and what it had printed by then."""

    def __init__(self) -> None:
        self.code = 0
        self.timed_out = False
        self.stdout = bytearray()
        self.stderr = bytearray()


def chunks_of(pieces: Iterable[str]) -> Iterator[bytes]:
    for piece in pieces:
        for start in range(0, len(piece), CHUNK):
            yield piece[start : start + CHUNK].encode()


class Pipes:
    """Our ends of the pipes to a child that leads a session of its own. They stay open."""

    def __init__(self, stdout: int, stderr: int) -> None:
        self.ending = Ending()
        self._outputs = {stdout: self.ending.stdout, stderr: self.ending.stderr}
        self._poll = select.poll()
        for output in self._outputs:
            self._poll.register(output, select.POLLIN)
        self._unsent = b""

    def feed(self, stdin: int, pieces: Iterable[str], close: Callable[[], None]) -> None:
        """Have `watch` write the pieces to the child, and then call `close`."""
        os.set_blocking(stdin, False)
        self._poll.register(stdin, select.POLLOUT)
        self._chunks, self._close_stdin = chunks_of(pieces), close

    def watch(self, pid: int, exit_code: Callable[[], int | None], seconds: float) -> Ending:
        """`exit_code` gives None while the child runs.

        What a child started goes on if it exits 0, and is otherwise ended with it.
        """
        deadline, wait, code = time.monotonic() + seconds, _SHORTEST_WAIT, None
        try:
            while code is None and time.monotonic() < deadline:
                wait = _SHORTEST_WAIT if self._exchange(wait) else min(2 * wait, _LONGEST_WAIT)
                code = exit_code()
        finally:
            if code != 0:
                _end(pid, is_running=code is None)
        self.ending.timed_out = code is None
        while code is None:
            self._exchange(_SHORTEST_WAIT)
            code = exit_code()
        self.ending.code = code

        for _ in range(_LAST_READS):
            if not self._exchange(0):
                break
        if code == 0:
            for output in self._outputs:
                _keep_draining(output)
        return self.ending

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
    with contextlib.suppress(OSError):
        subprocess.run(
            reader, stdin=pipe, stdout=nowhere, stderr=nowhere, cwd="/", start_new_session=True
        )
