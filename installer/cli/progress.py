"""A line on the terminal that says which checks are running, once they have taken a while."""

import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from hookseal.runtime import jobs

_QUIET_SECONDS = 1.0
_INTERVAL = 0.25


@contextmanager
def progress_shown() -> Iterator[None]:
    """Show progress on stderr during the block, if that is a terminal, and then clear it away."""
    if not sys.stderr.isatty():
        yield
        return
    is_over = threading.Event()
    ticker = threading.Thread(target=_tick, args=(is_over,), daemon=True)
    ticker.start()
    try:
        yield
    finally:
        is_over.set()
        ticker.join()


def _tick(is_over: threading.Event) -> None:
    began, shown = time.monotonic(), ""
    is_over.wait(_QUIET_SECONDS)
    while not is_over.is_set():
        running = ", ".join(
            " ".join(job.check.label.split())[:40] for job in jobs.running.copy().values()
        )
        line = f"{time.monotonic() - began:.0f}s: {running or 'working'}"
        shown = _in_place_of(shown, line[: shutil.get_terminal_size().columns - 1])
        is_over.wait(_INTERVAL)
    if shown:
        _in_place_of(shown, "")


def _in_place_of(old: str, new: str) -> str:
    sys.stderr.write(f"\r{new.ljust(len(old))}\r")
    sys.stderr.flush()
    return new
