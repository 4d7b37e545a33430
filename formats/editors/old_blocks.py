"""Finding the blocks that another installer wrote, between markers of its own."""

from collections.abc import Container, Iterator, Sequence

from hookseal.formats.editors.markers import code_lines, find_blocks, find_markers
from hookseal.formats.text import lines_of


def find_old_blocks(text: str, syntax: str, first: str, last: str) -> list[tuple[int, int]]:
    """Return the numbers of each block's first and last line.

    A marker is a whole line, and does not count where Markdown shows it as code or where it is
    part of a sealed text. If `first` and `last` are the same, the block is that one line.
    """
    if first not in text:
        return []
    if any(marker.kind == "file" for marker in find_markers(text, syntax)):
        return []
    sealed: set[int] = set()
    for begin, end in find_blocks(text, syntax):
        sealed.update(range(begin.line, end.line + 1))
    return list(_pairs(lines_of(text), first, last, sealed, code_lines(text, syntax)))


def _pairs(
    lines: Sequence[str], first: str, last: str, sealed: Container[int], code: Container[int]
) -> Iterator[tuple[int, int]]:
    """Yield the numbers of each pair of marker lines.

    An end goes with the nearest begin above it, since what follows a stray begin is the user's.
    """
    begin = None
    for number, line in enumerate(lines):
        if number in sealed:
            begin = None
        elif number not in code:
            if line.strip() == first:
                begin = number
            if line.strip() == last and begin is not None:
                yield begin, number
                begin = None
