"""Which lines an edit wrote and which names it removed, as checksums that can be stored."""

from __future__ import annotations

import re
from binascii import crc32
from collections.abc import Iterable

from hookseal.adapters.calls import Call
from hookseal.formats.light_typing import TYPE_CHECKING
from hookseal.runtime.session.record import MAX_CHECKSUMS

if TYPE_CHECKING:
    from typing import TypeVar

    from hookseal.runtime.session.record import Change

    Line = TypeVar("Line", str, int)  # its text, or its checksum

MAX_TEXT = 4 * 1024 * 1024
NAME = r"[^\W\d]\w*"
_DEFINING_WORDS = {"def", "class", "function", "func", "fn", "struct", "interface", "enum", "type"}
# Each word and the name after it. In Go, a method's receiver comes between them.
_DEFINITION = r"\b(\w+) +(?=(?:\([^()\n]*\) +)?(\w+))"
# Messages quote these whatever was edited.
_EVERYDAY_NAMES = """
None Any Optional int float str bytes bool list dict set tuple object self return if else for in is
not and or from import def class string number boolean null undefined void any unknown this let
const nil error
"""


def checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def line_checksum(line: str) -> int:
    """Return a checksum that ignores spaces and the kind of quotes, which formatters change."""
    return checksum("".join(line.split()).replace("'", '"'))


def read_text(path: str) -> str | None:
    """Return a file's text, or None if it is gone or too large."""
    try:
        with open(path, "rb") as file:
            raw = file.read(MAX_TEXT + 1)
    except OSError:
        return None
    if len(raw) > MAX_TEXT:
        return None
    return raw.decode(errors="replace").removeprefix("\ufeff").replace("\r\n", "\n")


def with_lines_of_edit(change: Change, call: Call, original: str | None) -> Change:
    """Return the change with its lines and removed names, if the call tells them.

    `original` is the file's earlier content, where the agent sends it.
    """
    if call.content is not None and original is not None:
        old, new = original, call.content
    elif call.new is not None and call.old is not None:
        old, new = _as_whole_lines(call.old, call.new, change.file)
    else:
        return change
    if len(old) + len(new) > 2 * MAX_TEXT:
        return change

    old_lines, new_lines = old.split("\n"), new.split("\n")
    added, removed = beyond(new_lines, old_lines), beyond(old_lines, new_lines)
    lines = {line_checksum(line) for line in added if line.strip()}
    names = [checksum(name) for name in names_taken_away(removed, added)]
    if max(len(lines), len(names)) > MAX_CHECKSUMS:
        return change
    replaced = list(set(map(line_checksum, removed)) - lines)
    return change._replace(lines=list(lines), removed_names=names, replaced_lines=replaced)


def names_taken_away(removed: list[str], added: list[str]) -> set[str]:
    """Return the names that an edit removed or redefined, which other code may rely on."""
    names = names_in(removed) - names_in(added)
    if names_in(removed) & _DEFINING_WORDS:
        for word, name in re.findall(_DEFINITION, "\n".join(removed)):
            if word in _DEFINING_WORDS:
                names.add(name)
    return names.difference(_EVERYDAY_NAMES.split())


def names_in(lines: Iterable[str]) -> set[str]:
    """Return the identifiers, except those in lines that are only a comment."""
    code = [line for line in lines if not line.lstrip().startswith(("# ", "//", "/*", "* ", "-- "))]
    return set(re.findall(NAME, "\n".join(code))) if code else set()


def _as_whole_lines(old: str, new: str, file: str) -> tuple[str, str]:
    """Widen an edit's two texts to whole lines. The file may be from before the edit or after."""
    text = read_text(file) or ""
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    piece = new if new and new in text else old
    olds: list[str] = []
    news: list[str] = []
    at = text.find(piece) if piece else -1
    while at >= 0 and len(news) < MAX_CHECKSUMS:
        end = at + len(piece)
        before = text[text.rfind("\n", 0, at) + 1 : at]
        line_end = text.find("\n", end - 1)
        after = text[end : len(text) if line_end < 0 else line_end]
        olds.append(before + old + after)
        news.append(before + new + after)
        at = text.find(piece, end)
    if not news:  # a patch, or several edits in one call
        return old, new
    return "\n".join(olds), "\n".join(news)


def beyond(lines: list[Line], others: list[Line]) -> list[Line]:
    """Return the `lines` that are left when each of `others` has cancelled one."""
    counts: dict[Line, int] = {}
    for line in others:
        counts[line] = counts.get(line, 0) + 1
    left = []
    for line in lines:
        counts[line] = counts.get(line, 0) - 1
        if counts[line] < 0:
            left.append(line)
    return left
