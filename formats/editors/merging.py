"""Merging the user's changes to a mapping with an upgrade of it, key by key."""

from typing import Any

from hookseal.formats.seals import hash_data

_ABSENT: Any = object()


class ConflictError(Exception):
    """Both sides have changed one key, to different values."""


def merge(base: Any, theirs: Any, ours: Any) -> Any:
    """Return `base` with the changes of both sides. A list counts as one value."""
    if is_same(theirs, base):
        return ours
    if is_same(ours, base) or is_same(ours, theirs):
        return theirs
    if base is _ABSENT:
        base = {}
    if not all(isinstance(each, dict) for each in (base, theirs, ours)):
        raise ConflictError
    merged = {
        key: merge(*(each.get(key, _ABSENT) for each in (base, theirs, ours)))
        for key in {**theirs, **ours}
    }
    return {key: value for key, value in merged.items() if value is not _ABSENT}


def is_same(one: Any, other: Any) -> bool:
    if one is _ABSENT or other is _ABSENT:
        return one is other
    return hash_data(one) == hash_data(other)  # to Python, true equals 1
