"""Which values a JSON, TOML or YAML file can hold, and which paths and options lead to them."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import date, time
from typing import Any, get_args

from hookseal.formats.documents.base import MAX_DEPTH, too_deep
from hookseal.formats.errors import HooksealError
from hookseal.formats.paths import selector
from hookseal.formats.placements import Block, Carrier, Item, Placement, Value


def checked_value(value: Any, depth: int, format: str) -> Any:
    """Return `value` with its tuples as lists. Raises if the format cannot hold a part of it."""
    levels = depth + 1 if isinstance(value, dict | list | tuple) else depth
    if levels > MAX_DEPTH:
        raise too_deep()
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {
            checked_value(key, 0, format): checked_value(inner, levels, format)
            for key, inner in value.items()
        }
    if isinstance(value, list | tuple):
        return [checked_value(inner, levels, format) for inner in value]
    if _is_writable_scalar(value, format):
        return value
    raise HooksealError(
        f"{value!r} cannot be written as {format.upper()}",
        "use Unicode strings, finite numbers, booleans, lists, and dicts with string keys",
    )


def _is_writable_scalar(value: Any, format: str) -> bool:
    if isinstance(value, str):
        return value == value.encode(errors="ignore").decode()  # no lone surrogates
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, date | time):
        return format == "toml"
    if value is None:
        return format != "toml"
    return isinstance(value, int)


def checked_path(path: object, is_to_a_list: bool) -> tuple[str, ...]:
    """Return a caller's path, with a selector for each mapping in it."""
    if not isinstance(path, tuple | list) or not all(map(_is_step, path)):
        hint = 'give a tuple of keys such as ("a", "b"); a mapping in it chooses a list\'s element'
        raise HooksealError(f"{path!r} is not a path", hint)
    if not (path or is_to_a_list) or (path and isinstance(path[-1], Mapping)):
        raise HooksealError(f"{path!r} does not end in a key", "add the key that is to be set")
    return tuple(
        step if isinstance(step, str) else selector(checked_value(dict(step), 0, "json"))
        for step in path
    )


def _is_step(step: object) -> bool:
    return (
        not step.startswith("\0")
        if isinstance(step, str)
        else isinstance(step, Mapping) and bool(step)
    )


def check_options(placement: Placement) -> None:
    """Raise if a placement's carrier, id, mode or anchor makes no sense."""
    if isinstance(placement, Value) and placement.carrier not in (None, *get_args(Carrier)):
        hint = 'use "key", "comment", "argument" or "none"'
        raise HooksealError(f"unknown carrier {placement.carrier!r}", hint)
    if not (placement.id is None or (isinstance(placement.id, str) and placement.id)):
        raise HooksealError(f"`id` cannot be {placement.id!r}", "give a string that is not empty")
    if not (
        placement.mode is None or (type(placement.mode) is int and 0o400 <= placement.mode <= 0o777)
    ):
        raise HooksealError(f"`mode` cannot be {placement.mode!r}", "give it in octal, as in 0o600")
    anchors = [each for each in (placement.before, placement.after) if each is not None]
    if len(anchors) > 1:
        raise HooksealError("`before` and `after` are both given", "leave out one of them")
    for anchor in anchors if isinstance(placement, Block) else ():
        try:
            re.compile(anchor).search("")
        except (re.error, TypeError, RecursionError, OverflowError) as error:
            cause = f"the anchor {anchor!r} is no regular expression: {error}"
            raise HooksealError(cause, 'give one that matches a line, such as "^Host "') from None


def check_ids_differ(placements: Iterable[Placement]) -> None:
    """Refuse two items of one list, or two blocks of one file, that have the same id."""
    seen = set()
    for each in placements:
        if each.id and isinstance(each, Item | Block):
            key = each.file, each.path if isinstance(each, Item) else None, each.id
            if key in seen:
                cause = f"two placements have the id {each.id!r}"
                raise HooksealError(cause, "give each an id of its own", each.file)
            seen.add(key)
