"""Checksums of the files that a shell command names, from before it runs.

They tell afterwards which lines the call wrote, and that it wrote none if it only touched a file:
`chmod`, a `sed -i` that matched nothing, or `git stash` and back.
"""

from __future__ import annotations

import os
import re
from binascii import crc32
from collections.abc import Iterator

from hookseal.formats.light_typing import TYPE_CHECKING
from hookseal.runtime.project.command_paths import folders_entered, words_in
from hookseal.runtime.session.edit_lines import beyond, checksum, line_checksum, read_text
from hookseal.runtime.session.record import MAX_CHECKSUMS

if TYPE_CHECKING:
    from hookseal.runtime.session.record import Before, Change

_MAX_FILES = 50
_MAX_BYTES = 4 * 1024 * 1024  # of all the files together
_MAX_LINES = 5000  # likewise


def look_at_named_files(command: str, cwd: str) -> Before:
    """Return the checksums of the files that a command names, within the limits."""
    before: Before = {}
    bytes_left, lines_left = _MAX_BYTES, _MAX_LINES
    for file in _named_files(command, cwd):
        content = _content(file, bytes_left)
        if content is None or _key(file) in before:
            continue
        bytes_left -= len(content)
        lines = None
        if content.count(b"\n") < lines_left:
            lines = _line_checksums(file)
            lines_left -= len(lines)
        before[_key(file)] = (crc32(content), lines)
        if len(before) == _MAX_FILES:
            break
    return before


def is_as_before(file: str, before: Before) -> bool:
    known = before.get(_key(file))
    return known is not None and known[0] == _checksum_of(file)


def with_lines(changes: list[Change], before: Before) -> list[Change]:
    """Return the changes, each with the lines that the call wrote, where those are known."""
    known_and_gone = [each for each in changes if not each.written and _key(each.file) in before]
    gone = {before[_key(each.file)][0]: each.file for each in known_and_gone}
    moved = set()
    for change in changes:
        content = _checksum_of(change.file) if gone else None
        if content is not None and content in gone:
            moved |= {gone[content], change.file}
    return [_with_lines(change, before, change.file in moved) for change in changes]


def _with_lines(change: Change, before: Before, was_moved: bool) -> Change:
    if was_moved:
        return change._replace(lines=[], removed_names=[])
    if not change.written:
        return change
    _, old = before.get(_key(change.file), (0, None))
    if old is None:
        return change
    new = _line_checksums(change.file)
    added = list(set(beyond(new, old)))
    if len(added) > MAX_CHECKSUMS:
        return change
    return change._replace(lines=added, replaced_lines=list(set(old) - set(new)))


def _named_files(command: str, cwd: str) -> Iterator[str]:
    folders = [cwd, *folders_entered(command, cwd)]
    words = words_in(command)
    for folder in folders:
        for word in words:
            if re.fullmatch(r"[\w./-]*\*[\w.-]*", word):
                yield from _matching(os.path.join(folder, word))
            else:
                yield os.path.normpath(os.path.join(folder, word))


def _matching(pattern: str) -> list[str]:
    """Return the files that match a path with a `*` in its last part."""
    folder, name = os.path.split(os.path.normpath(pattern))
    start, _, end = name.partition("*")
    try:
        names = os.listdir(folder)
    except OSError:
        return []
    fitting = [each for each in names if each.startswith(start) and each.endswith(end)]
    return [os.path.join(folder, each) for each in fitting[:_MAX_FILES]]


def _content(file: str, limit: int) -> bytes | None:
    try:
        if not os.path.isfile(file) or os.path.getsize(file) > limit:
            return None
        with open(file, "rb") as stream:
            return stream.read(limit)
    except OSError:
        return None


def _checksum_of(file: str) -> int | None:
    content = _content(file, _MAX_BYTES)
    return None if content is None else crc32(content)


def _line_checksums(file: str) -> list[int]:
    lines = (read_text(file) or "").split("\n")
    return [line_checksum(line) for line in lines if line.strip()]


def _key(file: str) -> str:
    return str(checksum(os.path.realpath(file)))
