"""Paths into plain data (dicts, lists and scalars), and copies that differ at one path."""

from collections.abc import Callable, Container, Sequence
from typing import Any

KeyPath = tuple[str | int, ...]


def leads_to(outer: KeyPath, inner: KeyPath) -> bool:
    """Return whether `inner` is `outer` or a path below it."""
    return inner[: len(outer)] == outer


def dotted(path: KeyPath) -> str:
    """Format a path for a message."""
    return ".".join(map(str, path)) or "the top level"


def steps_of(value: Any) -> Container[str | int]:
    """Return the keys or indexes of a container. A scalar has none."""
    if isinstance(value, list):
        return range(len(value))
    if isinstance(value, dict):
        return value
    return ()


def shared_steps(old: Any, new: Any) -> Sequence[str | int]:
    """Return the keys or indexes of two containers if they are the same in both, else nothing."""
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        return list(old)
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return range(len(old))
    return ()


def nested(path: KeyPath, value: Any) -> Any:
    """Return `value` inside new containers, one for each step of `path`."""
    for step in reversed(path):
        value = [value] if isinstance(step, int) else {step: value}
    return value


def changed(data: Any, path: KeyPath, change: Callable[[Any], Any]) -> Any:
    """Return a copy of `data` that differs at `path` alone, even if an object is in two places."""
    if not path:
        return change(data)
    return with_member(data, path[0], changed(data[path[0]], path[1:], change))


def with_member(container: Any, step: str | int, value: Any) -> Any:
    """Return a copy of `container` with `value` at `step`."""
    if isinstance(container, dict):
        return {**container, step: value}
    assert isinstance(step, int)
    return [*container[:step], value, *container[step + 1 :]]


def without(data: Any, path: KeyPath) -> Any:
    """Return a copy of `data` that lacks what is at `path`."""

    def drop(container: Any) -> Any:
        copy = container.copy()
        del copy[path[-1]]
        return copy

    return changed(data, path[:-1], drop)
