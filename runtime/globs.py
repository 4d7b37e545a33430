"""Patterns as in .gitignore. The library for them costs more to import than a whole hook run."""

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_TOKEN = r"(?<![^/])\*\*/|(?<=/)\*\*$|\*+|\?|\[[!^]?\]?[^\]]*\]|\\.|."


def matches(path: str, patterns: "Sequence[str]") -> bool:
    """Whether the last pattern that fits `path`, or a folder above it, is not a `!` one."""
    for pattern in reversed(patterns):
        if _fits(path, pattern.removeprefix("!")):
            return not pattern.startswith("!")
    return False


def _fits(path: str, pattern: str) -> bool:
    if pattern.startswith("*.") and pattern[2:].isalnum():  # the usual case needs no compiling
        return f"{pattern[1:]}/" in f"{path}/"
    if pattern.startswith("./"):
        pattern = pattern[1:]
    is_anchored = "/" in pattern.rstrip("/")
    is_directory = pattern.endswith("/")
    start = "" if is_anchored else "(?:.*/)?"
    end = "/.*" if is_directory else "(?:/.*)?"
    tokens = re.findall(_TOKEN, pattern.strip("/"), re.S)
    body = "".join(map(_translate, tokens))
    return re.fullmatch(start + body + end, path, re.S) is not None


def _translate(token: str) -> str:
    """The regular expression for one token of a pattern."""
    if token == "**/":
        return "(?:.*/)?"
    if token[0] == "*":
        return "[^/]*"
    if token == "?":
        return "[^/]"
    if token[0] == "[" and len(token) > 2:
        return _character_class(token[1:-1])
    if token[0] == "\\":
        return re.escape(token[-1])
    return re.escape(token)


def _character_class(members: str) -> str:
    start = "["
    if members[0] in "!^" and len(members) > 1:
        start = "[^/"
        members = members[1:]
    escaped = re.sub(r"[^\w-]", lambda match: "\\" + match[0], members)
    return f"{start}{escaped}]"
