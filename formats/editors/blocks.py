"""Blocks: lines between a begin marker and an end marker, in a file that others write too."""

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import count, groupby

from hookseal.formats.editors.base import Work
from hookseal.formats.editors.markdown import raw_spans
from hookseal.formats.editors.marked import MarkedEditor, line_starts, with_lines_replaced
from hookseal.formats.editors.markers import code_lines, find_blocks, find_markers, split_head
from hookseal.formats.editors.old_blocks import find_old_blocks
from hookseal.formats.entries import UNSEALED, Entry
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import MARKDOWN
from hookseal.formats.placements import Block, Text
from hookseal.formats.seals import Seal, id_in_seal
from hookseal.formats.text import insert_lines, lines_of, remove_lines, with_lf

# A number at the end of a slot only keeps the markers of several blocks apart.
_NUMBER = re.compile(r"(?:(?<=^text)|(?<=-))\d{1,6}$")
_LINE_ENDING = re.compile(r"\r\n?|\n")
# All that a script holds beside its blocks, if we made it.
NEW_SCRIPT = "#!/bin/sh"
# Husky 8's line starts the script anew, so that anything above it would run twice.
_HUSKYS_PREAMBLE = r"(?:(?:#[^\n]*|\r?)\n)*\. [^\n]*/_/husky\.sh\"?\r?(?:\n|\Z)"


class Blocks(MarkedEditor):
    """Edits the blocks in one file. With no anchor, one goes at the end, or the top of a script."""

    def entries(self) -> list[Entry]:
        if not self.syntax:
            raise HooksealError("JSON cannot hold a block's markers", "use a Key or an Item")
        text = self.text or ""
        blocks = find_blocks(text, self.syntax)
        lines = lines_of(text) if blocks else []
        sealed = []
        for begin, end in blocks:
            body = with_lf("".join(lines[begin.line + 1 : end.line])).strip("\n")
            at = (begin.line, end.line)
            if entry := self._entry(begin, body, at):
                sealed.append(entry)
        return [*sealed, *self._taken_over(text)]

    def _taken_over(self, text: str) -> list[Entry]:
        """Return the unsealed blocks that a site replaces, each with its first line as value."""
        by_lines: dict[tuple[int, int], Entry] = {}
        for site in self.sites:
            if not isinstance(site, Block):
                continue
            for first, last in site.old_markers:
                stand_in = Seal(self.name, site.slot, UNSEALED)
                for at in find_old_blocks(text, self.syntax, first, last):
                    by_lines.setdefault(at, Entry(stand_in, True, site, first, at))
        return list(by_lines.values())

    def hash(self, placement: Text) -> str:
        return self._hash(self.content(placement))

    def content(self, placement: Text) -> str:
        return with_lf(placement.text).strip("\n")

    def id(self, placement: Text) -> str:
        return id_in_seal(placement.id)

    def place_of(self, entry: Entry) -> Hashable:
        return _NUMBER.sub("", entry.slot.base)

    def places_for(self, placement: Text) -> Sequence[Hashable]:
        return [_NUMBER.sub("", placement.slot)]

    def is_one_of_a_kind(self, entry: Entry) -> bool:
        return not _NUMBER.search(entry.slot.base)

    def _render(self, placement: Text) -> str:
        # Blank lines inside the markers keep Prettier from joining them to the text.
        gap = "\n\n" if self.syntax == MARKDOWN else "\n"
        begin, end = self._marker("begin", placement), self._marker("end", placement)
        block = gap.join(filter(None, [begin, self.content(placement), end]))
        marker_lines = [marker.line for marker in find_markers(block, self.syntax)]
        if marker_lines != [0, len(lines_of(block)) - 1]:
            raise HooksealError(
                "the text for the block holds a hookseal marker or an unclosed code fence",
                "close the fence, or put the marker inside one",
            )
        return block

    def write(self, work: Work[Text]) -> None:
        removals, additions = list(work.removals), []
        new_lines = [(it.at[0], it.at[0], self._relabelled(it, new)) for it, new in work.relabels]
        for entry, placement in self._with_free_slots(work):
            if entry and not self._is_on_the_wrong_side(entry, placement):
                new_lines.append((entry.at[0], entry.at[1], self._render(placement)))
            else:
                removals += [entry] if entry else []
                additions.append(placement)

        # The changes are made from the end of the text, so that the offsets of the others hold.
        changes = [*new_lines, *((entry.at[0], entry.at[1], "") for entry in removals)]
        starts = line_starts(self.text or "") if changes else []
        for first, last, new in sorted(changes, reverse=True):
            text, start, end = self.text or "", starts[int(first)], starts[int(last) + 1]
            if new:
                self.text = with_lines_replaced(text, start, end, new)
            else:
                self.text = _without_block(text, start, min(end, len(text)))
        for _, together in groupby(additions, lambda each: (each.before, each.after)):
            self._add(list(together))

    def _with_free_slots(self, work: Work[Text]) -> Iterator[tuple[Entry | None, Text]]:
        """Yield each write with its entry's slot, or else with a number that no block has."""
        if not work.writes:
            return
        ours = [entry for entry in self.entries() if entry.seal.name == self.name]
        used = {entry.slot.base for entry in ours if entry.seal.hash != UNSEALED}
        numbers = count(1)
        for entry, placement in work.writes:
            slot = entry.slot.base if entry else placement.slot
            while not entry and slot in used and _NUMBER.search(slot):
                slot = _NUMBER.sub(str(next(numbers)), slot)
            used.add(slot)
            yield entry, placement.but(slot=slot)

    def _add(self, placements: Sequence[Text]) -> None:
        """Add blocks that have the same anchor, one below the other."""
        text, first = self.text or "", placements[0]
        blocks = "\n\n".join(map(self._render, placements))
        line = self._line_for(first)
        if line is not None:
            self.text = _with_block_at(text, line_starts(text)[line], blocks)
        elif isinstance(first, Block) and first.in_script:
            self.text = _with_block_in_script(self.text, blocks)
        else:
            self.text = insert_lines(text, len(text), f"\n{blocks}" if text else blocks)
            if self.syntax == MARKDOWN and _has_mistyped_fence(self.text, len(lines_of(blocks))):
                self.text = _with_block_at_top(text, blocks)

    def _is_on_the_wrong_side(self, entry: Entry, placement: Text) -> bool:
        first, last = int(entry.at[0]), int(entry.at[1])
        line = self._line_for(placement, skipped=range(first, last + 1))
        return line is not None and (first >= line if placement.before else first < line)

    def _line_for(self, placement: Text, skipped: range = range(0)) -> int | None:
        """Return the line above which a block's anchor puts it, or None if nothing matches."""
        text, anchor = self.text or "", placement.before or placement.after
        found = _matches(text, self.syntax, anchor) if anchor else []
        for first, last in found if placement.before else reversed(found):
            if first not in skipped:
                head = len(lines_of(split_head(text)[0]))
                return max(head, self._above_comments(first) if placement.before else last + 1)
        return None

    def _above_comments(self, line: int) -> int:
        """Return the first of the comments that lead from a blank line to this one, if any do."""
        lines, first = _lines_of(self.text or ""), line
        while first and lines[first - 1].lstrip().startswith(self.syntax):
            first -= 1
            if "hookseal:" in lines[first]:
                return line
        return first if first and not lines[first - 1].strip() else line


_lines_of = lru_cache(maxsize=1)(lines_of)


@lru_cache(maxsize=8)
def _matches(text: str, syntax: str, anchor: str) -> list[tuple[int, int]]:
    """Return the first and the last line of each match of an anchor.

    A match in a sealed block stands for that whole block, and one in Markdown's code for none.
    """
    around: dict[int, tuple[int, int]] = {}
    for begin, end in find_blocks(text, syntax):
        around |= dict.fromkeys(range(begin.line, end.line), (begin.line, end.line))
    code, search = code_lines(text, syntax), re.compile(anchor).search
    return [
        around.get(number, (number, number))
        for number, line in enumerate(lines_of(text))
        if search(line.rstrip("\r\n")) and not (number in code or "hookseal:" in line)
    ]


def _with_block_at(text: str, offset: int, block: str) -> str:
    """Insert a block with one blank line: above it, or at the top of the file below it."""
    if (above := _empty_line_above(text, offset)) is not None:
        offset = above
    return insert_lines(text, offset, f"\n{block}" if offset else f"{block}\n")


def _without_block(text: str, start: int, end: int) -> str:
    """Remove a block, and the blank line that came with it."""
    if (above := _empty_line_above(text, start)) is not None:
        start = above
    elif not start and (below := _LINE_ENDING.match(text, end)):
        end = below.end()
    return remove_lines(text, start, end)


def _empty_line_above(text: str, offset: int) -> int | None:
    """Return the start of the line that ends at `offset`, if there is nothing on it."""
    last = lines_of(text[max(offset - 3, 0) : offset])[-1:]
    return offset - len(last[0]) if last and not last[0].strip("\r\n") else None


def _with_block_at_top(text: str, block: str) -> str:
    head = split_head(text)[0]
    return insert_lines(text, len(head), f"\n{block}" if head else f"{block}\n")


def _with_block_in_script(text: str | None, block: str) -> str:
    if text is None:
        text = f"{NEW_SCRIPT}\n"
    if not text:
        return f"{block}\n"
    _check_is_shell_script(text)
    if preamble := re.match(_HUSKYS_PREAMBLE, text):
        return insert_lines(text, preamble.end(), f"\n{block}")
    return _with_block_at_top(text, block)


def _check_is_shell_script(text: str) -> None:
    first_line = text.partition("\n")[0].strip()
    if first_line.startswith("#!") and not re.search(r"[/ ](?:ba|da|z|k|a)?sh(?:\s|$)", first_line):
        raise HooksealError(
            f"this is no shell script, since it starts with `{first_line[:80]}`",
            "move it to another file, and run that from a shell script here",
            line=1,
        )


def _has_mistyped_fence(text: str, added: int) -> bool:
    """Return whether the last `added` lines are in a fence whose closing line is mistyped.

    The rest of such a file is plainly prose, and a block can go at its top instead. Anything else
    that is still open at the end is an error.
    """
    lines = lines_of(text)
    for first, end, is_code in raw_spans(text):
        if first < len(lines) - added < end:
            fence = re.match(r"`{3,}|~{3,}", lines[first])
            if fence and any(line.startswith(fence[0]) for line in lines[first + 1 : -added]):
                return True
            raise HooksealError(
                f"this {'code fence' if is_code else 'HTML block'} is never closed, so"
                " anything added below would become part of it",
                "close it, then run the command again",
                line=first + 1,
            )
    return False
