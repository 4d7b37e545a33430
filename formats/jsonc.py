"""JSON, with comments and trailing commas.

Comments and trailing commas are blanked first, so that offsets in the blanked text hold for the
real one, and the standard decoder finds every span at the speed of C.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, NoReturn, Self

from hookseal.formats.brackets import BLANK, Brackets, Span, back, many, skip, starts_line
from hookseal.formats.document import (
    STEPS,
    Document,
    Path,
    cannot_hold,
    check_brackets,
    invalid,
    nested,
    next_line,
    too_deep,
)
from hookseal.formats.errors import HooksealError
from hookseal.formats.text import indent_at, insert_lines, line_number, newline_near, remove_lines

_STRING_REST = r'[^"\\\n]*+' + many(r'\\.?[^"\\\n]*+') + '"?'
_STRING = '"' + _STRING_REST
_CODE = many(rf'[^"/\n]++|{_STRING}|/(?![/*])')
# No string spans lines, so lines without a slash are passed over whole.
_LINES = many(rf"\n(?>[^/]*\n|){_CODE}")
# Each match ends at one thing to blank, or at the end, so that the loop over strings stays in C.
_TO_COMMENT = re.compile(rf"({_CODE}{_LINES})(//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)|)")
_TO_COMMA = re.compile("(" + many(rf'[^",]++|{_STRING}|,(?![ \t\r\n]*+[\]}}])') + ")(,?)")
_TO_BRACKET = re.compile(many(rf'[^"\[\]{{}}]++|{_STRING}'))
_TO_QUOTE = re.compile(_STRING_REST)
_LIKELY_COMMENT = re.compile(r"/[/*](?<!\S..)")
_TRAILING_COMMA = re.compile(r",(?=[ \t\r\n]*+[\]}])")
_COMMA_IN_DOUBT = (re.compile(r",[ \t\r]*+[\]}]"), re.compile(r"\[\s*+,"), re.compile(r"\{\s*+,"))
_TO_CONSTANT = re.compile(many(f'[^"NI]++|{_STRING}'))
_FIRST_INDENT = re.compile(r'\n([ \t]+)["{\[]')
_COLON = re.compile(r"[ \t]?:[ \t]?(?![ \t])")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ORDINARY_KEY = re.compile(r"[\w$@][ !#-\[\]-~]*", re.ASCII)
_STRIDE = 8192
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


class _Constant(Exception):
    """NaN or Infinity, which Python's decoder takes and no agent's does."""


def _refuse_constant(word: str) -> NoReturn:
    raise _Constant(word)


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


class _Member(NamedTuple):
    """A member or an element: where its key (if any) and its value start, and where it ends."""

    start: int
    value: int
    end: int


class JsonDocument(Document):
    format = "json"

    def __init__(self, text: str) -> None:
        self._load(text, strict=not _LIKELY_COMMENT.search(text))
        check_brackets(_steps(self._plain)[0])

    def _reparse(self, text: str) -> Self:
        edited = object.__new__(type(self))
        edited._load(text, strict=not self.has_comments and self.trailing_comma_line is None)
        return edited

    def _load(self, text: str, strict: bool) -> None:
        self.text = self._plain = self._bare = text
        self._pieces: list[str] = []
        self.trailing_comma_line: int | None = None
        try:
            self.data = self._decode(strict)
        except json.JSONDecodeError as error:
            raise invalid("JSON", error.msg.removesuffix(" at"), text, error.pos) from None
        except _Constant as error:
            at = skip(self._plain, 0, _TO_CONSTANT)
            raise invalid("JSON", f"found {error}, which is no value", text, at) from None
        except RecursionError:
            raise too_deep() from None
        except ValueError:
            raise HooksealError("a number is too long to read", "make it a string") from None
        if self.data is None and self._plain.strip(BLANK):
            line = line_number(text, skip(self._plain, 0))
            raise HooksealError("the top level is null", "make it `{}`", line=line)

    def _decode(self, strict: bool) -> Any:
        """With `strict`, the text is likely to be plain JSON, which needs no blanking."""
        if strict:
            try:
                return _DECODER.decode(self.text)
            except json.JSONDecodeError:
                pass
        self._blank_comments()
        self._blank_commas()
        empty = skip(self._plain, 0) == len(self._plain)
        return None if empty else _DECODER.decode(self._plain)

    def _blank_comments(self) -> None:
        pieces = _TO_COMMENT.split(self.text)
        del pieces[::3]
        comments = pieces[1::2]
        last = next(filter(None, reversed(comments)), "")
        if last.startswith("/*") and not last[2:].endswith("*/"):
            raise invalid("JSON", "unclosed comment", self.text, len(self.text) - len(last))
        pieces[1::2] = map(" ".__mul__, map(len, comments))
        self._pieces = pieces if last else []
        self._plain = self._bare = "".join(pieces)

    def _blank_commas(self) -> None:
        def blank(match: re.Match[str]) -> str:
            if not match[2] or match[1].rstrip(BLANK)[-1:] in ("", "[", "{", ","):
                return match[0]
            found.append(match.start(2))
            return match[1] + " "

        first = _TRAILING_COMMA.search(self._bare)
        if not first:
            return
        found: list[int] = []
        if any(doubt.search(self._bare) for doubt in _COMMA_IN_DOUBT):
            self._plain = _TO_COMMA.sub(blank, self._bare)
        else:
            self._plain, found = _TRAILING_COMMA.sub(" ", self._bare), [first.start()]
        self.trailing_comma_line = line_number(self.text, found[0]) if found else None

    @property
    def has_comments(self) -> bool:
        return bool(self._pieces)

    @cached_property
    def _comments(self) -> Sequence[Span]:  # type: ignore[override]
        ends = list(accumulate(map(len, self._pieces)))
        return [(a, b) for a, b in zip(ends[::2], ends[1::2], strict=True) if a < b]

    # Finding

    def anchor(self, path: Path) -> int:
        return self._find(self._known(path)).start

    def _extent(self, path: Path) -> tuple[Span, list[Span]]:
        whole = self._find(path)
        members = [(member.start, member.end) for _, member in self._members(whole)]
        return (whole.start, whole.end), members

    def _find(self, path: Path) -> _Member:
        start = skip(self._plain, 0)
        member = _Member(start, start, back(self._plain, len(self._plain)))
        for step in path:
            # Of a key that is there twice, readers keep the last.
            member = self._search(member, step) or dict(self._members(member))[step]
        return member

    def _search(self, parent: _Member, key: str | int) -> _Member | None:
        """The quick way to a key that has one spelling: the last one outside inner brackets."""
        plain = self._plain
        if isinstance(key, int) or not _ORDINARY_KEY.fullmatch(key):
            return None
        if "\\" in plain and re.search(r"\\u00[2-7]" + r"|\\/" * ("/" in key), plain):
            return None
        keys = re.compile(rf'"{re.escape(key)}"(?=\s*:)').finditer(plain, parent.value, parent.end)
        starts = [match.start() for match in keys if plain[match.start() - 1] != "\\"]
        end, depth = parent.end - 1, 0
        while len(starts) > 1:
            steps = _steps(plain[starts[-1] : end])[0]
            depth += len(steps) - 2 * steps.count(1)
            if not depth:
                break
            end = starts.pop()
        return self._member(starts[-1], keyed=True, end_of=_far_end)[1]

    def _members(self, parent: _Member) -> Iterator[tuple[str | int, _Member]]:
        plain, keyed = self._plain, self._plain[parent.value] == "{"
        at, index = skip(plain, parent.value + 1), 0
        while at < parent.end - 1:
            key, member = self._member(at, keyed, _end)
            yield key if keyed else index, member
            at, index = skip(plain, skip(plain, member.end) + 1), index + 1

    def _member(
        self, start: int, keyed: bool, end_of: Callable[[str, int], int]
    ) -> tuple[str, _Member]:
        key, value = "", start
        if keyed:
            key, value = _DECODER.raw_decode(self._plain, start)
            value = skip(self._plain, skip(self._plain, value) + 1)
        return key, _Member(start, value, end_of(self._plain, value))

    # Rendering

    def _render(self, value: Any, indent: str | None) -> str:
        """`value` in the file's style: on many lines below `indent`, or with None on one line."""
        comma = ", " if indent is None and self._colon.endswith(" ") else ","
        try:
            text = json.dumps(
                value,
                ensure_ascii=False,
                allow_nan=False,
                indent=None if indent is None else self._unit,
                separators=(comma, self._colon),
                default=_refuse_value,
            )
        except ValueError:
            raise HooksealError("JSON cannot hold that number", "give it as a string") from None
        text = text.replace("\n", f"\n{indent}")
        return _SURROGATE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)

    @cached_property
    def _unit(self) -> str:
        first = _FIRST_INDENT.search(self._plain)
        indent = indent_at(self.text, first.end() - 1) if first else ""
        return indent.removeprefix(indent_at(self.text, skip(self._plain, 0))) or "  "

    @cached_property
    def _colon(self) -> str:
        quote = self._plain.find('"')
        after = _DECODER.raw_decode(self._plain, quote)[1] if quote >= 0 else 0
        colon = _COLON.match(self.text, after) if after else None
        return colon[0] if colon and self.text[colon.end()] not in "\r\n" else ": "

    # Editing

    def _insert(self, path: Path, value: Any) -> str:
        def render(indent: str | None) -> str:
            key = self._render(step, None) + self._colon if isinstance(step, str) else ""
            return key + self._render(value, indent)

        text, step = self.text, path[-1]
        if self.data is None:
            root = self._render(nested(path, value), "")
            return text + root if text.endswith("\r") else insert_lines(text, len(text), root)
        if self.get(path[:-1]) is None:
            hint = "remove that key, or give it an empty value of the right kind"
            raise self._refusal(path[:-1], "is null", hint)
        start, at, end = self._find(path[:-1])
        brackets = Brackets(text, self._bare, unfolds=True)
        if end - at == 2 and starts_line(text, start):
            return brackets.unfold(at + 1, render, self._unit)
        return brackets.append((at, end), render, self._unit, " " * self._colon.endswith(" "))

    def _replace(self, path: Path, value: Any) -> str:
        text = self.text
        start, at, end = self._find(path)
        had_members = text[at] in "[{" and end - at > 2
        on_lines = "\n" in text[at:end] or (starts_line(text, start) and not had_members)
        new = self._render(value, indent_at(text, start) if on_lines else None)
        return text[:at] + new.replace("\n", newline_near(text, at)) + text[end:]

    def _remove(self, path: Path) -> str:
        text = self.text
        start, _, end = self._find(path)
        if path:
            return Brackets(text, self._bare, unfolds=True).remove((start, end), self._comments)
        after = next_line(text, end)
        if text[start - 1 : start] in ("", "\n") and not text[end:after].strip(BLANK):
            return remove_lines(text, start, after)
        return text[:start] + text[end:]


def _refuse_value(value: Any) -> NoReturn:
    raise cannot_hold("JSON", value)


def _steps(plain: str) -> tuple[bytes, bool]:
    """The brackets outside strings as steps down and up, and whether a string is left open."""
    raw = plain.encode(errors="replace")
    if b"\\" in raw:
        raw = raw.replace(b"\\\\", b"").replace(b'\\"', b"")
    parts = raw.translate(STEPS, _NOT_STRUCTURE).replace(b'""', b"").split(b'"')
    return b"".join(parts[::2]), len(parts) % 2 == 0


def _end(plain: str, start: int) -> int:
    return _DECODER.raw_decode(plain, start)[1]


def _far_end(plain: str, start: int) -> int:
    """The end of a value that may be large. Counting brackets costs a quarter of decoding."""
    if plain[start] not in "[{":
        return _end(plain, start)
    at, depth = start + 1, 1
    while stop := plain.find(",", at + _STRIDE) + 1:
        steps, in_string = _steps(plain[at:stop])
        while b"\x01\xff" in steps:
            steps = steps.replace(b"\x01\xff", b"")
        if steps.count(0xFF) >= depth:
            break
        depth += 2 * steps.count(1) - len(steps)
        at = skip(plain, stop, _TO_QUOTE) if in_string else stop
    while depth:
        at = skip(plain, at, _TO_BRACKET) + 1
        depth += 1 if plain[at - 1] in "[{" else -1
    return at
