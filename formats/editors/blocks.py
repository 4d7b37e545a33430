"""Blocks: lines between a begin marker and an end marker, in a file that others write too."""

import re

from hookseal.formats.editors.markdown import raw_spans
from hookseal.formats.editors.marked import MarkedEditor
from hookseal.formats.editors.markers import (
    find_blocks,
    find_markers,
    split_head,
)
from hookseal.formats.editors.old_blocks import find_old_blocks
from hookseal.formats.entries import UNSEALED, Entry
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import MARKDOWN
from hookseal.formats.placements import Block, Text
from hookseal.formats.seals import Seal
from hookseal.formats.text import insert_lines, lines_of, remove_lines, with_lf

# All that a script holds beside its blocks, if we made it.
NEW_SCRIPT = "#!/bin/sh"
# Husky 8's line starts the script anew, so that anything above it would run twice.
_HUSKYS_PREAMBLE = r"(?:(?:#[^\n]*|\r?)\n)*\. [^\n]*/_/husky\.sh\"?\r?(?:\n|\Z)"


class Blocks(MarkedEditor):
    """Edits the blocks in one file. A new block goes at the end, or in a script at the top."""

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
        return self._hash(with_lf(placement.text).strip("\n"))

    def _render(self, placement: Text) -> str:
        # Blank lines inside the markers keep Prettier from joining them to the text.
        gap = "\n\n" if self.syntax == MARKDOWN else "\n"
        body = with_lf(placement.text).strip("\n")
        parts = [self._marker("begin", placement), body, self._marker("end", placement)]
        block = gap.join(filter(None, parts))
        marker_lines = [marker.line for marker in find_markers(block, self.syntax)]
        if marker_lines != [0, len(lines_of(block)) - 1]:
            raise HooksealError(
                "the text for the block holds a hookseal marker or an unclosed code fence",
                "close the fence, or put the marker inside one",
            )
        return block

    def add(self, placement: Text) -> None:
        text, block = self.text or "", self._render(placement)
        if isinstance(placement, Block) and placement.in_script:
            self.text = _with_block_in_script(self.text, block)
            return
        edited = insert_lines(text, len(text), f"\n{block}" if text else block)
        if self.syntax == MARKDOWN and _has_mistyped_fence(edited, len(lines_of(block))):
            edited = _with_block_at_top(text, block)
        self.text = edited

    def update(self, entry: Entry, placement: Text) -> None:
        self._replace_lines(entry.at[0], entry.at[1], self._render(placement))

    def remove(self, entry: Entry) -> None:
        text = self.text or ""
        lines = lines_of(text)
        first, last = int(entry.at[0]), int(entry.at[1])
        # The blank line that `add` wrote goes too: the one above, or below at the top of a file.
        if first > 0:
            if _is_empty(lines[first - 1]):
                first -= 1
        elif last + 1 < len(lines) and _is_empty(lines[last + 1]):
            last += 1
        self.text = remove_lines(text, self._offset(first), self._offset(last + 1))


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


def _is_empty(line: str) -> bool:
    return not line.strip("\r\n")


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
