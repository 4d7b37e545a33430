"""Adding and removing members between brackets: JSON, TOML's inline values, YAML's flow style.

An addition leaves all that was between the brackets in place, and is made of pieces that a removal
can recognise from the text alone, so additions can be removed in any order.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence

from hookseal.formats.text import indent_at, newline_near

Span = tuple[int, int]
# Gives a member's text: on many lines below an indent, or with None on one line.
Render = Callable[[str | None], str]

BLANK = " \t\r\n"
_SPACE = re.compile(r"[ \t\r\n]*")
_SPACE_ON_LINE = re.compile(r"[ \t]*")
_TO_LINE_END = re.compile(r"(?>(?:[ \t]+|/\*(?s:.*?)\*/)*)(?>(?://|#)[^\r\n]*|)(?=\r*\n)")
_LINE_END = re.compile(r"[ \t]*\r*\n")
_LINE_COMMENT = re.compile(r"[ \t]*(?://|#)")


def many(choices: str) -> str:
    """Return a pattern for any number of `choices`, which keeps no state for going back."""
    # Before Python 3.11.5, a possessive group loses its place unless its last choice fails at once.
    return f"(?:{choices}|(?!))*+"


def skip(text: str, offset: int, what: re.Pattern[str] = _SPACE) -> int:
    """Return the end of the white space (or of `what`) that starts at `offset`."""
    match = what.match(text, offset)
    return match.end() if match else offset


def back(text: str, offset: int, what: str = BLANK) -> int:
    """Return the start of the white space (or of `what`) that ends at `offset`."""
    while offset:
        window = text[max(0, offset - 256) : offset]
        kept = len(window.rstrip(what))
        offset -= len(window) - kept
        if kept:
            break
    return offset


def starts_line(text: str, offset: int) -> bool:
    """Return whether only spaces and tabs come before `offset` on its line."""
    start = back(text, offset, " \t")
    return start == 0 or text[start - 1] == "\n"


def within(spans: Sequence[Span], start: int, end: int) -> Sequence[Span]:
    """Return the spans that start in a range. `spans` must be sorted."""
    return spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]


def blanked(text: str, spans: Sequence[Span]) -> str:
    """Return the text with each of the spans replaced by as many spaces."""
    pieces: list[str] = []
    at = 0
    for start, end in spans:
        pieces += text[at:start], " " * (end - start)
        at = end
    return "".join(pieces) + text[at:]


class Brackets:
    """A text, and the same text with spaces for its comments.

    With `unfolds`, an empty `[]` may open onto three lines, and folds again when it is emptied.
    """

    def __init__(self, text: str, bare: str, unfolds: bool = False) -> None:
        self._text, self._bare, self._unfolds = text, bare, unfolds

    def append(self, span: Span, render: Render, unit: str, space: str = " ") -> str:
        """Add a last member to the collection whose brackets are at both ends of `span`."""
        text, bare = self._text, self._bare
        inside, close = span[0] + 1, span[1] - 1
        first = skip(bare, inside)
        if first == close:
            return self._fill(inside, close, render, unit)
        last = back(bare, close)
        before, after = ("", ",") if bare[last - 1] == "," else (",", "")
        if text.find("\n", inside, first) < 0:
            return "".join([text[:last], before, space, render(None), after, text[last:]])
        # A comment that ends the last member's line is about that member, and stays with it.
        at = skip(text, last, _TO_LINE_END)
        member = self._on_new_line(render, indent_at(text, first), at)
        return "".join([text[:last], before, text[last:at], member, after, text[at:]])

    def prepend(self, start: int, line: int, render: Render, space: str = " ") -> str:
        """Add a member before the one at `start`, whose line or comments start at `line`."""
        text = self._text
        if starts_line(text, start):
            at = _lead(text, line)
            member = self._on_new_line(render, indent_at(text, start), line)
            return f"{text[:at]}{member},{text[at:]}"
        if self._bare[back(self._bare, start) - 1] == ",":
            space = text[back(text, start, " \t") : start]
        return f"{text[:start]}{render(None)},{space}{text[start:]}"

    def unfold(self, at: int, render: Render, unit: str, extra: bool = False) -> str:
        """Put the first member on a new line after the bracket that ends at `at`."""
        text = self._text
        outer = indent_at(text, at)
        member = self._on_new_line(render, outer + unit, at)
        return text[:at] + member + newline_near(text, at) + ("" if extra else outer) + text[at:]

    def _fill(self, inside: int, close: int, render: Render, unit: str) -> str:
        """Add the first member to an empty pair of brackets."""
        text = self._text
        last = back(text, close)
        line_end = _TO_LINE_END.match(text, last)
        if not line_end:
            padding = " " if inside < close else ""
            return text[:inside] + padding + render(None) + text[inside:]
        if self._unfolds and last == inside:
            # The extra line end is what tells these brackets from a pair that was unfolded.
            return self.unfold(inside, render, unit, extra=True)
        at = line_end.end()
        member = self._on_new_line(render, indent_at(text, inside) + unit, at)
        return text[:at] + member + text[at:]

    def _on_new_line(self, render: Render, indent: str, near: int) -> str:
        return f"\n{indent}{render(indent)}".replace("\n", newline_near(self._text, near))

    def remove(self, span: Span, comments: Sequence[Span]) -> str:
        """Remove the member at `span` and one comma. Comment lines inside the member stay."""
        text, bare = self._text, self._bare
        start, end = span
        previous, following = back(bare, start), skip(bare, end)
        if bare[following] == ",":
            text, bare = _without_character(text, following), _without_character(bare, following)
        elif bare[previous - 1] == ",":
            comma = previous - 1
            text, bare = _without_character(text, comma), _without_character(bare, comma)
            start, end = start - 1, end - 1
        kept = [it for it in within(comments, *span) if starts_line(self._text, it[0])]
        if not kept:
            start, end = self._with_space(text, bare, start, end)
            return text[:start] + text[end:]
        newline = newline_near(text, start)
        lines = [indent_at(self._text, a) + self._text[a:b] for a, b in kept]
        if not _LINE_END.match(text, end):
            lines.append(indent_at(text, start))
        return text[: _lead(text, start)] + newline + newline.join(lines) + text[end:]

    def _with_space(self, text: str, bare: str, start: int, end: int) -> Span:
        """Return a member's span with the white space that goes with it, once its comma is gone."""
        previous, following = back(bare, start), skip(bare, end)
        first, last = bare[previous - 1] in "[{", bare[following] in "]}"
        rest = skip(text, end, _SPACE_ON_LINE)
        ends_line = _LINE_END.match(text, end)
        if not starts_line(text, start):
            if first and not last and not ends_line:
                return start, rest  # the next member moves up to the bracket
            return _lead(text, start), end
        only_space_around = not (text[previous:start] + text[end:following]).strip()
        if self._unfolds and first and last and only_space_around:
            if text.count("\n", end, following) <= 1:
                return previous, following  # the brackets fold back onto one line
            return previous, text.index("\n", end) + 1
        if ends_line:
            return _lead(text, start), end
        after_comment = text[previous:start] != bare[previous:start]
        if not last or after_comment or _LINE_COMMENT.match(text, end):
            return start, rest
        return _lead(text, start), end


def _without_character(text: str, at: int) -> str:
    return text[:at] + text[at + 1 :]


def _lead(text: str, start: int) -> int:
    """Return where the spaces before `start` begin, or the line ending just before the spaces."""
    start = back(text, start, " \t")
    if text.endswith("\r\n", 0, start):
        return start - 2
    if text.endswith("\n", 0, start):
        return start - 1
    return start
