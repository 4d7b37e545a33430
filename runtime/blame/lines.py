"""Comparing two contents of a file line by line."""

import difflib
from typing import NamedTuple

from hookseal.formats.text import shared_end, shared_start

# difflib's time can grow with the product of the two lengths.
_MAX_COMPARED = 4_000_000


class Hunk(NamedTuple):
    """The lines of one content that are replaced by lines of another. They count from 0."""

    old: range
    new: range


def lines_of(content: bytes | None) -> list[bytes]:
    """Return a content's lines without their ends, so that new line ends change no line."""
    return [line.removesuffix(b"\r") for line in (content or b"").split(b"\n")]


def hunks_between(earlier: bytes | None, present: bytes | None) -> list[Hunk]:
    old, new = lines_of(earlier), lines_of(present)
    start = shared_start(old, new)
    end = shared_end(old, new, min(len(old), len(new)) - start)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=len(old) * len(new) > _MAX_COMPARED)
    return [
        Hunk(range(start + i1, start + i2), range(start + j1, start + j2))
        for tag, i1, i2, j1, j2 in matcher.get_opcodes()
        if tag != "equal"
    ]


def added_lines(earlier: bytes | None, present: bytes | None) -> set[int]:
    """Return the numbers, from 1, of the lines that the present content has gained or changed."""
    return {index + 1 for hunk in hunks_between(earlier, present) for index in hunk.new}
