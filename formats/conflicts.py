"""The two sides of a text in which git has marked the conflicts of a merge."""

import re

_CONFLICT = re.compile(
    r"(?m)^<{7} .*\n((?:(?!\|{7}|={7}\r?$).*\n)*+)"  # our side
    r"(?:\|{7}.*\n(?:(?!={7}\r?$).*\n)*+)?={7}\r?\n"  # the common ancestor, in diff3's style
    r"((?:(?!>{7}).*\n)*+)>{7}.*\n?"  # their side
)


def sides_of(text: str) -> tuple[str, str] | None:
    """Return the text with our side of each conflict, and with theirs; None if it has none."""
    if "<<<<<<< " not in text or not _CONFLICT.search(text):
        return None
    return _CONFLICT.sub(r"\1", text), _CONFLICT.sub(r"\2", text)
