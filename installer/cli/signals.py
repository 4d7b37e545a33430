"""Stopping a running agent when the command is interrupted."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def cancel_on_signals() -> Iterator[threading.Event]:
    """Yield an event that SIGINT, SIGTERM or SIGHUP sets, in place of ending this process.

    The agent has a session of its own, so a signal to us would otherwise leave it running.
    """
    cancel = threading.Event()
    previous_handlers = {}
    for number in _signals_to_handle():
        previous_handlers[number] = signal.signal(number, lambda *_: cancel.set())
    try:
        yield cancel
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


def _signals_to_handle() -> list[signal.Signals]:
    """Return the signals that this system has, unless they are ignored (as under nohup)."""
    if threading.current_thread() is not threading.main_thread():
        return []  # no other thread may set a handler
    names = ("SIGINT", "SIGTERM", "SIGHUP")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    return [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
