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
    pattern = pattern[1:] if pattern.startswith("./") else pattern
    start = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    end = "/.*" if pattern.endswith("/") else "(?:/.*)?"
    body = "".join(map(_translate, re.findall(_TOKEN, pattern.strip("/"), re.S)))
    return re.fullmatch(start + body + end, path, re.S) is not None


def _translate(token: str) -> str:
    if token == "**/":
        return "(?:.*/)?"
    if token[0] == "*":
        return "[^/]*"
    if token == "?":
        return "[^/]"
    if token[0] == "[" and len(token) > 2:
        negated = token[1] in "!^" and len(token) > 3
        members = re.sub(r"[^\w-]", lambda match: "\\" + match[0], token[1 + negated : -1])
        return f"[{'^/' * negated}{members}]"
    return re.escape(token[-1] if token[0] == "\\" else token)
