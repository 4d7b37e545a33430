"""Taking fields out of decoded JSON, in which any field may be missing or of any type."""

import re
from typing import Any

_MAX_TEXT = 4096  # characters of one field


def get(value: Any, *path: str) -> Any:
    """Return the field under these keys, or None if there is none."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def list_at(value: Any, *path: str) -> list[Any]:
    field = get(value, *path)
    return field if isinstance(field, list) else []


def object_at(value: Any, *path: str) -> dict[str, Any]:
    field = get(value, *path)
    return field if isinstance(field, dict) else {}


def text_at(value: Any, *path: str) -> str:
    field = get(value, *path)
    return str(field)[:_MAX_TEXT] if type(field) in (str, int) else ""


def number_at(value: Any, *path: str) -> int | None:
    field = get(value, *path)
    if type(field) not in (str, int, float):
        return None
    digits = re.fullmatch(r"([0-9]{1,9})(?:\.0)?", str(field))
    return int(digits[1]) if digits else None


def first_text(item: Any, *keys: str) -> str:
    """Return the first of these fields that has any text."""
    for key in keys:
        if text := text_at(item, key):
            return text
    return ""


def counted_from_one(value: Any, *path: str) -> int | None:
    """Return a line or a column of a tool that counts from 0, as editors count it."""
    number = number_at(value, *path)
    return None if number is None else number + 1


def has_keys(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and all(key in value for key in keys)
