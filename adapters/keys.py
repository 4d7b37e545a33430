"""Checks on the keys of a tool, a hook or an extra. An error says which key is at fault."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from hookseal.formats.errors import HooksealError


class InvalidKey(HooksealError):
    """An error in one key of a tool or a hook. The key lets a manifest report the line."""

    def __init__(self, cause: str, hint: str = "", *, key: str = "") -> None:
        super().__init__(cause, hint)
        self.key = key


@contextmanager
def about_key(key: str) -> Iterator[None]:
    """Turn any HooksealError raised in the block into an `InvalidKey` for `key`."""
    try:
        yield
    except HooksealError as error:
        raise InvalidKey(error.cause, error.hint, key=key) from None


def cannot_be(key: str, value: object, hint: str) -> InvalidKey:
    return InvalidKey(f"`{key}` cannot be {value!r}", hint, key=key)


def suggestion(word: object, choices: Iterable[str]) -> str:
    """Return a hint for a word that is not among the choices: the nearest, or else all."""

    import difflib  # late, since a handler's module may make a `Hook` in every hook process

    choices = list(choices)
    near = difflib.get_close_matches(str(word), choices, n=1, cutoff=0.74)
    listed = f"use one of: {', '.join(choices)}"
    return f"did you mean `{near[0]}`?" if near else listed


def check_choice(key: str, value: object, choices: Sequence[str]) -> None:
    """Raise `InvalidKey` unless the value is one of the choices."""
    if value not in choices:
        raise cannot_be(key, value, suggestion(value, choices))


def check_text(key: str, value: object) -> None:
    if not isinstance(value, str) or not value.strip():
        raise cannot_be(key, value, "give it a string that is not empty")
    if "\0" in value or value != value.encode(errors="ignore").decode():
        raise InvalidKey(
            f"`{key}` holds a NUL or bytes that are not UTF-8", "take them out", key=key
        )


def keep_as_tuples(owner: object, *keys: str) -> None:
    """Check that each of these fields of a frozen dataclass lists strings, and make it a tuple."""
    for key in keys:
        object.__setattr__(owner, key, as_strings(key, getattr(owner, key)))


def as_strings(key: str, value: object) -> tuple[str, ...]:
    """Return a key's strings. One string stands for a list of one, and None for an empty list."""
    if value is None:
        return ()
    if isinstance(value, str):
        value = [value]
    if not isinstance(value, list | tuple):
        raise cannot_be(key, value, "give it a list of strings")
    texts = tuple(os.fspath(item) if isinstance(item, os.PathLike) else item for item in value)
    for text in texts:
        check_text(key, text)
    return texts


def check_expression(key: str, pattern: str | None) -> None:
    if pattern is None:
        return
    check_text(key, pattern)
    if "\b" in pattern:
        hint = "a regular expression goes in single quotes in TOML, and in a raw string in Python"
        raise InvalidKey(f"`{key}` holds a backspace, where `\\b` was meant", hint, key=key)
    try:
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        hint = "correct the regular expression"
        raise InvalidKey(f"`{key}` does not compile: {error}", hint, key=key) from None


def as_data(key: str, value: object) -> Any:
    """Return a copy of a value that is to go into a config file, with its tuples as lists."""

    from hookseal.formats.writable import checked_value  # late, as in `suggestion`

    with about_key(key):
        return checked_value(_with_dicts(value), 0, "json")


def _with_dicts(value: object) -> object:
    if isinstance(value, Mapping):
        return {name: _with_dicts(inner) for name, inner in value.items()}
    return value


def as_keys_by_agent(key: str, value: object) -> dict[str, dict[str, Any]]:
    """Check an `entry`, and return it as a table of further keys for each agent."""
    if isinstance(value, Mapping) and all(isinstance(keys, Mapping) for keys in value.values()):
        return dict(as_data(key, value)) if value else {}
    hint = 'name the agent, then its keys: entry = { claude = { statusMessage = "Checking" } }'
    raise cannot_be(key, value, hint)
