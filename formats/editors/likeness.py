"""Telling a tool's value that someone has edited from a neighbour that has taken its place."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

_IDENTIFYING_KEYS = ("id", "name", "label")
# A string in a value, and the keys that lead to it.
Leaf = tuple[tuple[str, ...], str]


def is_edited_form(value: Any, ours: Sequence[Any], name: str) -> bool:
    """Return whether `value` is plainly an edited form of one of the tool's values, `ours`.

    If the tool's values are not known, `value` has to have the tool's `name` as a word.
    """
    if not ours:
        return any(name in _words(text) for _, text in _leaves(value))
    return any(_is_edited_from(value, original, name) for original in ours)


def _is_edited_from(value: Any, original: Any, name: str) -> bool:
    """Return whether `value` still has a string that identifies `original`.

    If no string has the tool's name or is under a key such as `id`, most strings must be left.
    """
    edited, leaves = list(_leaves(value)), list(_leaves(original))

    def is_still_there(leaf: Leaf) -> bool:
        return any(keys == leaf[0] and _starts_alike(text, leaf[1]) for keys, text in edited)

    identifying = [
        (keys, text)
        for keys, text in leaves
        if name in _words(text) or (keys and keys[-1] in _IDENTIFYING_KEYS)
    ]
    if identifying:
        return any(map(is_still_there, identifying))
    return sum(map(is_still_there, leaves)) > len(leaves) / 2


def _starts_alike(text: str, original: str) -> bool:
    """Return whether the text is the original, with other options or versions, or more words."""
    words = _words(original)
    return text == original or (bool(words) and _words(text)[: len(words)] == words)


def _words(text: str) -> list[str]:
    """Return the words that are no option and no version. `ruff-lsp` is one word."""
    return [word for word in re.findall(r"[\w-]+", text) if not re.match(r"-|v?\d", word)]


def _leaves(value: Any, keys: tuple[str, ...] = ()) -> Iterator[Leaf]:
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, (*keys, str(key)))
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, keys)
