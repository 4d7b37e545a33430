"""Feeding a child and reading its output on Windows, where only a thread can wait for a pipe."""

from __future__ import annotations

import subprocess
import threading
import time
from collections.abc import Iterable
from typing import IO

from hookseal.adapters.processes import end_tree
from hookseal.runtime.process.child import CHUNK, MAX_OUTPUT, chunks_of


def watch(
    child: subprocess.Popen[bytes], stdin: Iterable[str], seconds: float
) -> tuple[int, bytearray, bytearray, float]:
    """Serve a child's pipes until it exits or its time is up, and return how it ended.

    That is its exit code, its stdout, its stderr, and the limit that stopped it or else 0.
    """
    stdout, stderr, timeout = bytearray(), bytearray(), 0.0
    readers = [
        threading.Thread(target=_drain, args=(child.stdout, stdout), daemon=True),
        threading.Thread(target=_drain, args=(child.stderr, stderr), daemon=True),
    ]
    try:
        for reader in readers:
            reader.start()
        threading.Thread(target=_feed, args=(child.stdin, stdin), daemon=True).start()
        child.wait(seconds)
    except subprocess.TimeoutExpired:
        timeout = seconds
    finally:
        if child.returncode is None:
            end_tree(child.pid)
            child.kill()
    code = child.wait()
    # What it left running may hold the pipes open for ever.
    patience = time.monotonic() + 1
    for reader in readers:
        reader.join(max(0, patience - time.monotonic()))
    return code, stdout, stderr, timeout


def _drain(pipe: IO[bytes], kept: bytearray) -> None:
    with pipe:
        while chunk := pipe.read(CHUNK):
            if len(kept) < MAX_OUTPUT:
                kept += chunk


def _feed(pipe: IO[bytes], pieces: Iterable[str]) -> None:
    try:
        with pipe:
            for data in chunks_of(pieces):
                while data:
                    data = data[pipe.write(data) :]
    except OSError:
        pass  # most checks never read it
