"""Running one check's process within bounds of time and memory."""

import os
import subprocess
import threading
import time

from hookseal.adapters.processes import end_group, end_tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import IO

MAX_OUTPUT = 16 * 1024 * 1024
_CHUNK = 64 * 1024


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
    argv: list[str], cwd: str, env: "Mapping[str, str]", stdin: "Iterable[str]", seconds: float
) -> ProcessResult:
    if os.name == "nt":  # which neither searches the child's PATH nor knows npm's .cmd shims
        import shutil

        argv = [shutil.which(argv[0], path=env.get("PATH")) or argv[0], *argv[1:]]
    pipe = subprocess.PIPE
    try:
        child = subprocess.Popen(
            argv, 0, None, pipe, pipe, pipe, cwd=cwd, env=env, start_new_session=True
        )
    except (OSError, ValueError) as error:
        result = ProcessResult(failure=f"could not start ({error})")
        result.is_missing = isinstance(error, FileNotFoundError) and error.filename != cwd
        return result
    result, stdout, stderr = ProcessResult(), bytearray(), bytearray()

    def time_out() -> None:
        result.timed_out = True
        result.failure = f"timed out after {seconds:.3g} seconds and was stopped"
        end_tree(child.pid)

    timer = threading.Timer(seconds, time_out)
    readers = [
        threading.Thread(target=_drain, args=(child.stdout, stdout), daemon=True),
        threading.Thread(target=_drain, args=(child.stderr, stderr), daemon=True),
    ]
    try:
        for thread in (timer, *readers):
            thread.start()
        threading.Thread(target=_feed, args=(child.stdin, stdin), daemon=True).start()
        result.code = child.wait()
    finally:
        timer.cancel()
        if child.returncode is None:
            end_tree(child.pid)
        end_group(child.pid)
    # A daemon that has left the group may hold the pipes open for ever.
    patience = time.monotonic() + 1
    for reader in readers:
        reader.join(max(0, patience - time.monotonic()))
    result.was_cut = max(len(stdout), len(stderr)) >= MAX_OUTPUT
    result.stdout, result.stderr = stdout.decode(errors="replace"), stderr.decode(errors="replace")
    return result


def _drain(pipe: "IO[bytes]", kept: bytearray) -> None:
    with pipe:
        while chunk := pipe.read(_CHUNK):
            if len(kept) < MAX_OUTPUT:
                kept += chunk


def _feed(pipe: "IO[bytes]", pieces: "Iterable[str]") -> None:
    try:
        with pipe:
            for piece in pieces:
                for start in range(0, len(piece), _CHUNK):
                    data = piece[start : start + _CHUNK].encode()
                    while data:
                        data = data[pipe.write(data) :]
    except OSError:
        pass  # most checks never read it
