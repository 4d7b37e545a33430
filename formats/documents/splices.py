"""The one stretch in which an edited text differs from the original."""

from collections.abc import Iterable
from typing import NamedTuple

from hookseal.formats.text import shared_end, shared_start


class Splice(NamedTuple):
    """`new` takes the place of `text[start:end]`.

    Among like neighbours, the same change can be made further left, by up to `slide` characters.
    """

    start: int
    end: int
    new: str
    slide: int = 0

    @property
    def is_insertion(self) -> bool:
        return self.start == self.end

    def touches(self, later: "Splice") -> bool:
        return later.start - later.slide <= self.end

    def slid_to(self, start: int, text: str) -> "Splice":
        """Return the same insertion at an earlier offset, which must be within its slide."""
        new = (text[start : self.start] + self.new)[: len(self.new)]
        return Splice(start, start, new, self.slide - (self.start - start))


def splice_between(old: str, new: str) -> Splice:
    """Return the shortest splice that turns one text into the other."""
    shorter, start = min(len(old), len(new)), shared_start(old, new)
    same_end = shared_end(old, new, shorter)
    kept = min(same_end, shorter - start)
    return Splice(start, len(old) - kept, new[start : len(new) - kept], same_end - kept)


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """Make splices that do not overlap. Those at one offset keep their order."""
    pieces, done = [], 0
    for splice in sorted(splices, key=lambda each: each.start):
        pieces += [text[done : splice.start], splice.new]
        done = splice.end
    return "".join([*pieces, text[done:]])
