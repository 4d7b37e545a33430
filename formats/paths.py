"""Paths into plain data (dicts, lists and scalars), and copies that differ at one path."""

import json
from collections.abc import Callable, Container, Sequence
from typing import Any

KeyPath = tuple[str | int, ...]
# A step that starts like this is a selector: it chooses the list element that has certain keys.
_SELECTOR = "\0{"


def selector(keys: dict[str, Any]) -> str:
    """Return the step for the element with these keys. As a string, it can be hashed and stored."""
    return "\0" + json.dumps(keys, sort_keys=True, ensure_ascii=False)


def selected_keys(step: str | int) -> dict[str, Any] | None:
    """Return the keys that a selector asks for, or None for any other step."""
    is_selector = isinstance(step, str) and step.startswith(_SELECTOR)
    return json.loads(str(step)[1:]) if is_selector else None


def as_given(path: KeyPath) -> tuple[Any, ...]:
    """Return a path as a caller writes it, with a mapping for each selector."""
    return tuple(selected_keys(step) or step for step in path)


def indexes_that_fit(elements: Sequence[Any], pattern: Any) -> list[int]:
    """Return which elements have all the keys of a mapping, or equal any other value."""
    if not isinstance(pattern, dict):
        return [n for n, each in enumerate(elements) if each == pattern and _is_same(each, pattern)]
    wanted = pattern.items()
    return [
        index
        for index, each in enumerate(elements)
        if type(each) is dict and wanted <= each.items()
        if all(_is_same(each[key], value) for key, value in wanted)
    ]


def _is_same(one: Any, other: Any) -> bool:
    """Return whether two values that Python calls equal are so: true is not 1."""
    return isinstance(one, bool) == isinstance(other, bool)


def leads_to(outer: KeyPath, inner: KeyPath) -> bool:
    """Return whether `inner` is `outer` or a path below it."""
    return inner[: len(outer)] == outer


def dotted(path: KeyPath) -> str:
    """Format a path for a message."""
    return dotted_as_given(as_given(path))


def dotted_as_given(path: tuple[Any, ...]) -> str:
    steps = (json.dumps(it, ensure_ascii=False) if isinstance(it, dict) else str(it) for it in path)
    return ".".join(steps) or "the top level"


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


def with_new_member(container: Any, step: str | int, value: Any) -> Any:
    """Return a copy of `container`, which may be None, with `value` inserted at `step`."""
    if isinstance(step, int):
        return [*(container or [])[:step], value, *(container or [])[step:]]
    return {**(container or {}), step: value}


def without(data: Any, path: KeyPath) -> Any:
    """Return a copy of `data` that lacks what is at `path`."""

    def drop(container: Any) -> Any:
        copy = container.copy()
        del copy[path[-1]]
        return copy

    return changed(data, path[:-1], drop)
