"""Finding things in JSON text with as few steps in Python as possible.

Each search has a quick way, which checks its own result, and a careful one to fall back on.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, repeat
from typing import Any, NamedTuple

from hookseal.formats.documents.base import STEPS, Duplicate, invalid
from hookseal.formats.documents.brackets import BLANK, Span, back, many, skip
from hookseal.formats.errors import HooksealError
from hookseal.formats.paths import KeyPath
from hookseal.formats.text import shared_end, shared_start

_STRING_REST = r'[^"\\\n]*+' + many(r'\\.?[^"\\\n]*+') + '"?'
_STRING = '"' + _STRING_REST
_COMMENT_REST = r"(?:/[^\r\n]*|\*(?s:.*?)(?:\*/|\Z))"
# In valid JSON, no comment starts as in `http://` or `**/*`.
_MAYBE_COMMENT = re.compile(rf"(/(?=[/*])(?<!\w:/)(?<!\*/){_COMMENT_REST})")
_MAYBE_COMMA = re.compile(r",(?=[ \t\r\n]*+[\]}])")
_CODE = many(rf'[^"/\n]++|{_STRING}|/(?![/*])')
# No string spans lines, so lines without a slash are passed over whole.
_LINES = many(rf"\n(?>[^/]*\n|){_CODE}")
_TO_COMMENT = re.compile(rf"({_CODE}{_LINES})(/{_COMMENT_REST}|)")
_TO_COMMA = re.compile(many(rf'[^",]++|{_STRING}|,(?![ \t\r\n]*+[\]}}])'))
_TO_BRACKET = re.compile(many(rf'[^"\[\]{{}}]++|{_STRING}'))
_GAP = re.compile(r"[ \t\r\n,]*")
_TO_QUOTE = re.compile(_STRING_REST)
_TO_CONSTANT = re.compile(many(f'[^"NI]++|{_STRING}'))
_ORDINARY_KEY = re.compile(r"[\w$@][ !#-\[\]-~]*", re.ASCII)
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}\0'))
_STRIDE = 8192


class Views(NamedTuple):
    """A text; the same with spaces for its comments; and with spaces for trailing commas too."""

    text: str
    bare: str
    plain: str


def blank(text: str) -> Views:
    """Return the text's views, with comments and then trailing commas replaced by spaces."""
    bare = _blank_comments(text)
    return Views(text, bare, " ".join(_split_trailing_commas(bare)))


def _blank_comments(text: str) -> str:
    pieces = _split_comments(text)
    comment_texts = pieces[1::2]
    last = next(filter(None, reversed(comment_texts)), "")
    if last.startswith("/*") and not last[2:].endswith("*/"):
        raise invalid("JSON", "unclosed comment", text, len(text) - len(last))
    pieces[1::2] = map(" ".__mul__, map(len, comment_texts))
    return "".join(pieces)


def blank_again(old: Views, text: str) -> Views:
    """Return what `blank(text)` would, reading only the lines that differ from `old`.

    The part that is read starts and ends after the last token of a line. No string or comment is
    open there, and no comma is waiting for what follows it.
    """
    same, shorter = shared_start(old.text, text), min(len(text), len(old.text))
    changed = len(old.text) - shared_end(old.text, text, shorter - same)
    start = back(old.bare, max(old.bare.rfind("\n", 0, same), 0), BLANK + ",")
    line_end = old.bare.find("\n", skip(old.bare, changed, _GAP))
    end = back(old.bare, line_end, BLANK + ",") if line_end >= 0 else len(old.text)
    # One character stands in for the token before, and a digit shows that no comment runs on.
    before = old.bare[max(start - 1, 0) : start].replace('"', "0")
    try:
        part = blank(before + text[start : end + len(text) - len(old.text)] + "0")
    except HooksealError:
        return blank(text)
    if not part.bare.endswith("0"):
        return blank(text)

    def spliced(whole: str, new: str) -> str:
        return "".join([whole[:start], new[len(before) : -1], whole[end:]])

    bare = spliced(old.bare, part.bare)
    no_commas = old.plain == old.bare and part.plain == part.bare
    return Views(text, bare, bare if no_commas else spliced(old.plain, part.plain))


def comments(text: str) -> list[Span]:
    ends = list(accumulate(map(len, _split_comments(text))))
    return [(start, end) for start, end in zip(ends[::2], ends[1::2], strict=False) if start < end]


def _split_comments(text: str) -> list[str]:
    """Split a text into code and comments, in turns."""
    pieces = _MAYBE_COMMENT.split(text)
    if not _end_outside_strings(pieces[:-1:2], text):
        pieces = _TO_COMMENT.split(text)
        del pieces[::3]
    return pieces


def _split_trailing_commas(bare: str) -> list[str]:
    """Split a text at its trailing commas, up to the first comma that follows no value."""
    pieces = _MAYBE_COMMA.split(bare)
    if not _end_outside_strings(pieces[:-1], bare):
        pieces, at = [], 0
        while at <= len(bare):
            end = skip(bare, at, _TO_COMMA)
            pieces.append(bare[at:end])
            at = end + 1
    strays = [it.rstrip(BLANK)[-1:] in "[{," for it in pieces[:-1]]
    kept = strays.index(True) if any(strays) else len(strays)
    return [*pieces[:kept], ",".join(pieces[kept:])]


def _end_outside_strings(pieces: Iterable[str], text: str) -> bool:
    if "\\" in text:
        pieces = (_unescaped(piece) if "\\" in piece else piece for piece in pieces)
    return not any(count % 2 for count in set(map(str.count, pieces, repeat('"'))))


def _unescaped(text: str) -> str:
    return text.replace("\\\\", "").replace('\\"', "")


def first_constant(plain: str) -> int:
    """Return the offset of the first NaN or Infinity outside a string."""
    return skip(plain, 0, _TO_CONSTANT)


def steps(plain: str) -> tuple[bytes, bool]:
    """Return the brackets outside strings as steps down and up, and whether a string is open."""
    raw = (_unescaped(plain) if "\\" in plain else plain).encode(errors="replace")
    parts = raw.translate(STEPS, _NOT_STRUCTURE).replace(b'""', b"").split(b'"')
    return b"".join(parts[::2]), len(parts) % 2 == 0


def _descent(marks: bytes) -> int:
    """Return how many more brackets open than close."""
    return 2 * marks.count(1) - len(marks)


def value_end(plain: str, start: int) -> int:
    """Return the end of a value that may be large. Counting brackets costs less than decoding."""
    if plain[start] not in "[{":
        return json.JSONDecoder().raw_decode(plain, start)[1]
    at, depth = start + 1, 1
    while stop := plain.find(",", at + _STRIDE) + 1:
        marks, in_string = steps(plain[at:stop])
        while b"\x01\xff" in marks:
            marks = marks.replace(b"\x01\xff", b"")
        if marks.count(0xFF) >= depth:
            break
        depth += _descent(marks)
        at = skip(plain, stop, _TO_QUOTE) if in_string else stop
    while depth:
        at = skip(plain, at, _TO_BRACKET) + 1
        depth += 1 if plain[at - 1] in "[{" else -1
    return at


def key_pattern(plain: str, key: str) -> re.Pattern[str] | None:
    """Return a pattern that finds `key` as a key, or None if an escape could also spell it."""
    if not _ORDINARY_KEY.fullmatch(key):
        return None
    escape = r"\\u00[2-7]"
    if "/" in key:
        escape += r"|\\/"
    if "\\" in plain and re.search(escape, plain):
        return None
    return re.compile(rf'"{re.escape(key)}"(?<!\\"{re.escape(key)}")(?=\s*:)')


def outer_key(plain: str, key: re.Pattern[str], start: int, end: int) -> int | None:
    """Return the first place in a range where `key` is outside the brackets that open in it."""
    first = key.search(plain, start, end)
    if first is None:
        return None
    if _descent(steps(plain[start : first.start()])[0]) == 0:
        return first.start()
    pieces = key.split(plain[start:end])
    between = steps("\0".join(pieces))[0].split(b"\0")
    depths = list(accumulate(map(_descent, between[:-1])))
    if 0 not in depths:
        return None
    index = depths.index(0)
    return start + sum(map(len, pieces[: index + 1])) + index * len(first[0])


def duplicates(plain: str) -> list[Duplicate]:
    """Return the keys that an object of a valid text has more than once."""
    dropped: dict[int, dict[str, list[Any]]] = {}  # by the object's id, and then the key

    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        built = dict(pairs)
        if len(built) < len(pairs):
            values: dict[str, list[Any]] = {}
            for key, value in pairs:
                values.setdefault(key, []).append(value)
            dropped[id(built)] = {key: its[:-1] for key, its in values.items() if len(its) > 1}
        return built

    def below(value: Any, path: KeyPath) -> Iterator[Duplicate]:
        if isinstance(value, dict):
            for key, values in dropped.get(id(value), {}).items():
                yield Duplicate((*path, key), values)
            for key, inner in value.items():
                yield from below(inner, (*path, key))
        elif isinstance(value, list):
            for index, inner in enumerate(value):
                yield from below(inner, (*path, index))

    data = json.loads(plain, object_pairs_hook=build)
    if not dropped:
        return []
    return list(below(data, ()))
