"""A time limit for a user's regular expression, which can take quadratic time in a long text."""

from __future__ import annotations

from collections.abc import Callable

from hookseal.formats.light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T")

_LONG_TEXT = 10_000
_SECONDS = 0.4
_SECONDS_FOR_A_MEGABYTE = 0.1


def can_limit() -> bool:
    """Return whether `within_time` can end a search. Windows has no alarm, nor has a thread."""
    import signal
    import threading

    return hasattr(signal, "SIGALRM") and threading.current_thread() is threading.main_thread()


def is_long(length: int) -> bool:
    return length >= _LONG_TEXT


def within_time(length: int, search: Callable[..., T], *arguments: object) -> T:
    """Return the result of a search in a text of this length. Raises TimeoutError if it is slow."""
    if not is_long(length) or not can_limit():
        return search(*arguments)
    import signal

    def give_up(*_: object) -> None:
        raise TimeoutError("a regular expression took too long")

    earlier = signal.signal(signal.SIGALRM, give_up)
    try:
        signal.setitimer(signal.ITIMER_REAL, _SECONDS + _SECONDS_FOR_A_MEGABYTE * length / 1e6)
        return search(*arguments)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
