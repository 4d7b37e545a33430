"""Removing ANSI escape sequences from what a program printed."""

import re
from collections.abc import Iterator

_CHUNK = 1 << 16
# Left for `re` to compile at first use: most output has no escapes.
_ESCAPE = r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+\x07?|[ -/]*+[0-~])?"


def without_escapes(text: str) -> str:
    """Return a text without colours, cursor movements, window titles and the targets of links."""
    if "\x1b" not in text:
        return text
    return "".join(re.sub(_ESCAPE, "", chunk) for chunk in _chunks(text))


def _chunks(text: str) -> Iterator[str]:
    """Yield pieces that split no escape. One `sub` over the whole could hold millions of parts."""
    start = 0
    while (end := text.find("\x1b", start + _CHUNK)) >= 0:
        yield text[start:end]
        start = end
    yield text[start:]
