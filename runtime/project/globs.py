"""Patterns as in .gitignore. The library for them costs more to import than a whole hook run."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from hookseal.adapters.folders import composed, folded, ignores_case

# A member of a class: a named class, a range, or one character.
_MEMBER = r"(?>\[:([^\]]*):\]|(\\.|[^\\])(?:-(\\.|[^\]\\]))?)"
_CLASS = rf"\[[!^]?+{_MEMBER}(?:(?!\]){_MEMBER})*\]"
_TOKEN = rf"(?<![^/])\*\*+/|\*+|{_CLASS}|\\.|."
_NAMED_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_PLACES = (".", "..", "~", "$HOME", "${HOME}")
_NOTHING = "(?!)"
_compiled: dict[str, re.Pattern[str]] = {}


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Whether the last pattern that fits `path`, or a folder above it, is not a `!` one.

    A range that runs backwards, such as `[z-a]`, raises `re.error`.
    """
    path = composed(path)
    for pattern in map(composed, reversed(patterns)):
        is_comment = pattern.startswith("#")
        if not is_comment and _fits(path, _trimmed(pattern.removeprefix("!"))):
            return not pattern.startswith("!")
    return False


def matches_file(name: str, patterns: Sequence[str], project: str) -> bool:
    """For a file's path from the project's root. Case counts only if its file system says so."""
    exactly = matches(name, patterns)
    if exactly == matches_in_any_case(name, patterns):
        return exactly
    return not exactly if ignores_case(os.path.join(project, name)) else exactly


def matches_in_any_case(path: str, patterns: Sequence[str]) -> bool:
    try:
        return matches(folded(path), [folded(pattern) for pattern in patterns])
    except re.error:  # in lower case, a range such as `[Z-a]` runs backwards
        return matches(path, patterns)


def literal_part(pattern: str) -> str:
    """Return the longest text that every path which fits the pattern has."""
    if "[" in pattern or "\\" in pattern:
        return ""
    # A pattern that is written as a path may start at the home, or above the project.
    parts = pattern.strip().replace("?", "/").replace("*", "/").split("/")
    return max((part for part in parts if part not in _PLACES), key=len, default="")


def _trimmed(pattern: str) -> str:
    """Without trailing spaces, but for one that a backslash protects."""
    trimmed = pattern.rstrip(" ")
    backslashes = len(trimmed) - len(trimmed.rstrip("\\"))
    if backslashes % 2:
        return pattern[: len(trimmed) + 1]
    return trimmed


def _fits(path: str, pattern: str) -> bool:
    if pattern.startswith("*.") and pattern[2:].isalnum():  # the usual case needs no compiling
        return f"{pattern[1:]}/" in f"{path}/"
    if not pattern or literal_part(pattern) not in path:
        return False
    if pattern not in _compiled:
        _compiled[pattern] = _compile(pattern)
    return _compiled[pattern].fullmatch(path) is not None


def _compile(pattern: str) -> re.Pattern[str]:
    if pattern.startswith("./"):
        pattern = pattern[1:]
    is_anchored = "/" in pattern.rstrip("/")
    is_directory = pattern.endswith("/")
    start = "" if is_anchored else "(?:.*/)?"
    end = "/.*" if is_directory else "(?:/.*)?"
    tokens = re.finditer(_TOKEN, pattern.strip("/"), re.S)
    body = "".join(_translate(token[0]) for token in tokens)
    return re.compile(start + body + end, re.S)


def _translate(token: str) -> str:
    """The regular expression for one token of a pattern."""
    if token[0] == "*":
        return "(?:.*/)?" if token.endswith("/") else "[^/]*"
    if token == "?":
        return "[^/]"
    if token in ("[", "\\"):  # a class that is not closed, or an escape of nothing
        return _NOTHING
    if token[0] == "[":
        return _character_class(token[1:-1])
    return re.escape(token[-1])


def _character_class(members: str) -> str:
    negation = ""
    if members[0] in "!^":
        negation, members = "^", members[1:]
    parts = []
    for member in re.finditer(_MEMBER, members, re.S):
        name, first, last = member.groups()
        if last:
            parts.append(f"{re.escape(first[-1])}-{re.escape(last[-1])}")
        elif first:
            parts.append(re.escape(first[-1]))
        elif name in _NAMED_CLASSES:
            parts.append(_NAMED_CLASSES[name])
        else:
            return _NOTHING
    return f"(?!/)[{negation}{''.join(parts)}]"
