"""The two sides of a text in which git has marked the conflicts of a merge."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from hookseal.formats.errors import HooksealError
from hookseal.formats.text import line_number

_CONFLICT = re.compile(
    r"(?m)^<{7} .*\n((?:(?!\|{7}|={7}\r?$).*\n)*+)"  # our side
    r"(?:\|{7}.*\n(?:(?!={7}\r?$).*\n)*+)?={7}\r?\n"  # the common ancestor, in diff3's style
    r"((?:(?!>{7}).*\n)*+)>{7}.*\n?"  # their side
)


def sides_of(text: str) -> tuple[str, str] | None:
    """Return the text with our side of each conflict, and with theirs; None if it has none."""
    if not line_of_conflict(text):
        return None
    return _CONFLICT.sub(r"\1", text), _CONFLICT.sub(r"\2", text)


def line_of_conflict(text: str) -> int | None:
    """Return the line in which the first conflict starts; None if there is none."""
    found = "<<<<<<< " in text and _CONFLICT.search(text)
    return line_number(text, found.start()) if found else None


@contextmanager
def conflict_named(text: str) -> Iterator[None]:
    """Turn an error in reading a text into one about its merge conflict, if it has one."""
    try:
        yield
    except HooksealError:
        if line := line_of_conflict(text):
            hint = "resolve it; `hook install` resolves one that is only in a tool's own entries"
            raise HooksealError("a merge conflict is not resolved", hint, line=line) from None
        raise
