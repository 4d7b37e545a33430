"""Taking fields out of decoded JSON, in which any field may be missing or of any type."""

import re
import sys
from typing import Any


def get(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def list_at(value: Any, key: str) -> list[Any]:
    found = get(value, key)
    return found if isinstance(found, list) else []


def text_at(value: Any, *path: str) -> str:
    found = get(value, *path)
    # Interned, because a large report repeats its files, rules and levels many times.
    return sys.intern(str(found)) if type(found) in (str, int) else ""


def number(value: Any) -> int | None:
    digits = re.fullmatch(r"([0-9]{1,9})(?:\.0)?", str(value))
    return int(digits[1]) if digits else None


def first_text(item: Any, *keys: str) -> str:
    for key in keys:
        if text := text_at(item, key):
            return text
    return ""


def number_at(value: Any, *path: str) -> int | None:
    return number(get(value, *path))


def counted_from_one(value: Any, *path: str) -> int | None:
    """A line or a column of a tool that counts from 0."""
    found = number_at(value, *path)
    return None if found is None else found + 1


def has_keys(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and all(key in value for key in keys)
