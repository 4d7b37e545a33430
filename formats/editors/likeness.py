"""How alike two values or texts are, for entries that neither an id nor a hash identifies."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

_IDENTIFYING_KEYS = ("id", "name", "label")
# A string in a value, and the keys that lead to it.
Leaf = tuple[tuple[str, ...], str]
# A word that more entries have tells too little to make two of them worth comparing.
_MAX_HOLDERS = 16


def most_alike(olds: Sequence[Any], news: Sequence[Any]) -> list[tuple[int, int]]:
    """Pair as many of two lists' indexes as possible: the most alike first, the rest in order."""
    old_words, new_words = [*map(_words_by_key, olds)], [*map(_words_by_key, news)]
    holders: dict[Leaf, list[int]] = {}
    for index, words in enumerate(old_words):
        for word in words:
            holders.setdefault(word, []).append(index)

    def distance(pair: tuple[int, int]) -> tuple[int, float, tuple[int, int]]:
        old, new = old_words[pair[0]], new_words[pair[1]]
        agreements = _agreements(olds[pair[0]], news[pair[1]])
        return agreements.count(False) - any(agreements), -len(old & new) / len(old | new), pair

    candidates = {
        (old, new)
        for new, words in enumerate(new_words)
        for word in words
        if len(holders.get(word, ())) <= _MAX_HOLDERS
        for old in holders.get(word, ())
    }
    free_olds, free_news = dict.fromkeys(range(len(olds))), dict.fromkeys(range(len(news)))
    pairs = []
    for old, new in sorted(candidates, key=distance):
        if old in free_olds and new in free_news:
            pairs.append((old, new))
            del free_olds[old], free_news[new]
    return [*pairs, *zip(free_olds, free_news, strict=False)]


def is_named_differently(one: Any, other: Any) -> bool:
    """Return whether two mappings have keys such as `id` or `name`, and agree in none of them."""
    agreements = _agreements(one, other)
    return bool(agreements) and not any(agreements)


def _agreements(one: Any, other: Any) -> list[bool]:
    """Return, for each identifying key that both values have, whether it is the same in both."""
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return []
    return [one[key] == other[key] for key in _IDENTIFYING_KEYS if key in one and key in other]


def _words_by_key(value: Any) -> set[Leaf]:
    return {(keys, word) for keys, text in _leaves(value) for word in re.findall(r"\w+", text)}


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
