"""Text as people save it: encodings, line endings, and a last line that may lack one."""

import codecs
import re
from collections.abc import Sequence

from hookseal.formats.errors import HooksealError

BOM = "\ufeff"
MAX_BYTES = 16 * 1024 * 1024

# Comparing slices of these lengths, one after the other, keeps most of the work in C.
_STRIDES = (8192, 64, 1)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_WIDE = (
    (codecs.BOM_UTF32_LE, "UTF-32"),
    (codecs.BOM_UTF32_BE, "UTF-32"),
    (codecs.BOM_UTF16_LE, "UTF-16"),
    (codecs.BOM_UTF16_BE, "UTF-16"),
)


def check_size(size: int) -> None:
    """Raise if a file of this size is too large to edit."""
    if size > MAX_BYTES:
        raise HooksealError(
            f"larger than the limit of {MAX_BYTES >> 20} MiB",
            "make the file smaller, or edit it by hand",
        )


def decode(raw: bytes, errors: str = "strict") -> str:
    """Return the text of a UTF-8 file, BOM included. Any other encoding is refused by name."""
    check_size(len(raw))
    hint = "save the file as UTF-8; hookseal never changes a file's encoding"
    wide = next((name for mark, name in _WIDE if raw.startswith(mark)), None)
    if wide or b"\0" in raw[:2]:
        raise HooksealError(f"the file is {wide or 'UTF-16 or binary'}, not UTF-8", hint)
    try:
        return raw.decode(errors=errors)
    except UnicodeDecodeError as error:
        raise HooksealError(
            f"not valid UTF-8 (byte 0x{raw[error.start]:02x}; Latin-1 or another legacy encoding?)",
            hint,
            line=raw.count(b"\n", 0, error.start) + 1,
        ) from None


def split_bom(text: str) -> tuple[str, str]:
    """Return the byte order mark, or "" if there is none, and the rest of the text."""
    return (BOM, text[1:]) if text.startswith(BOM) else ("", text)


def lines_of(text: str) -> list[str]:
    """Return the lines with their endings. Unlike in `str.splitlines`, only CR and LF end one."""
    return _LINE.findall(text)


def newline_near(text: str, offset: int) -> str:
    """Return the line ending in use at `offset`: the one before, else the one after, else LF."""
    at = text.rfind("\n", 0, offset)
    if at < 0:
        at = text.find("\n", offset)
    return "\r\n" if at > 0 and text[at - 1] == "\r" else "\n"


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def line_number(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def indent_at(text: str, offset: int) -> str:
    """Return the leading white space of the line that holds `offset`."""
    line = text[line_start(text, offset) : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]


def insert_lines(text: str, offset: int, lines: str) -> str:
    """Insert `lines` (LF between them, none after) at the start of a line or the end of the text.

    A text with no final newline still has none afterwards, which lets `remove_lines` undo this.
    """
    # After a lone CR, an LF would make the two into one line ending.
    newline = "\r\n" if text[offset - 1 : offset] == "\r" else newline_near(text, offset)
    lines = lines.replace("\n", newline)
    if offset == len(text) and text and not text.endswith("\n"):
        return text + newline + lines
    return text[:offset] + lines + newline + text[offset:]


def remove_lines(text: str, start: int, end: int) -> str:
    """Remove the whole lines in `text[start:end]`: the inverse of `insert_lines`."""
    before = text[:start]
    if end == len(text) and not text.endswith("\n") and before.endswith("\n"):
        return before[:-2] if before.endswith("\r\n") else before[:-1]
    return before + text[end:]


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    """Return how many characters, bytes or lines two sequences share at their starts."""
    shared = 0
    for size in _STRIDES:
        while (
            shared + size <= len(one)
            and one[shared : shared + size] == other[shared : shared + size]
        ):
            shared += size
    return shared


def shared_end(one: Sequence[object], other: Sequence[object], most: int) -> int:
    """Return how many items two sequences share at their ends, up to `most`."""
    shared = 0
    for size in _STRIDES:
        while shared + size <= most:
            piece = slice(-shared - size, -shared or None)
            if one[piece] != other[piece]:
                break
            shared += size
    return shared
