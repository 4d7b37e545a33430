"""JSON, with comments and trailing commas.

Comments and trailing commas are blanked first, so that offsets in the blanked text hold for the
real one, and the standard decoder finds every span at the speed of C.
"""

import json
import re
from array import array
from itertools import accumulate
from typing import Any, NamedTuple, NoReturn, Self

from hookseal.formats.document import MAX_DEPTH, Document, Path, too_deep
from hookseal.formats.errors import HooksealError
from hookseal.formats.text import (
    indent_at,
    insert_lines,
    line_number,
    line_start,
    newline_near,
    remove_lines,
)

_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?'
# Each match ends at one thing to blank, or at the end, so that the loop over strings stays in C.
_TO_COMMENT = re.compile(rf'((?:[^"/]++|{_STRING}|/(?![/*]))*+)(//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z))?')
_TO_COMMA = re.compile(rf'((?:[^",]++|{_STRING}|,(?![ \t\r\n]*+[\]}}]))*+)(,)?')
_TO_CONSTANT = re.compile(rf'(?:[^"NI]++|{_STRING})*+')
_SPACE = re.compile(r"[ \t\r\n]*")
_BLANK = " \t\r\n"
_FIRST_INDENT = re.compile(r'\n([ \t]+)["{\[]')
_COLON = re.compile(r"[ \t]*:[ \t]*")
_LINE_END = re.compile(r"[ \t]*(?:\r?\n|\Z)")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")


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
        self._load(text)
        _check_depth(self._plain)

    def _reparse(self, text: str) -> Self:
        edited = object.__new__(type(self))
        edited._load(text)
        return edited

    def _load(self, text: str) -> None:
        self.text = self._plain = self._uncommented = text
        self.trailing_comma_line: int | None = None
        try:
            try:
                self.data = _DECODER.decode(text)
            except json.JSONDecodeError:
                self._blank()
                blank = not self._plain.strip(_BLANK)
                self.data = None if blank else _DECODER.decode(self._plain)
            else:
                blank = False
        except json.JSONDecodeError as error:
            raise _invalid(error.msg.removesuffix(" at"), text, error.pos) from None
        except _Constant as error:
            raise _invalid(
                f"{error} is no value", text, _skip(self._plain, 0, _TO_CONSTANT)
            ) from None
        except RecursionError:
            raise too_deep() from None
        except ValueError:
            raise HooksealError("a number is too long to read", "make it a string") from None
        if self.data is None and not blank:
            raise HooksealError("the top level is null", "make it `{}`", line=1)

    def _blank(self) -> None:
        def comment(match: re.Match[str]) -> str:
            found = match[2] or ""
            if found.startswith("/*") and not found[2:].endswith("*/"):
                raise _invalid("Unclosed comment", self.text, match.start(2))
            return match[1] + "\n".join(
                " " * len(line.rstrip("\r")) + "\r" * (len(line) - len(line.rstrip("\r")))
                for line in found.split("\n")
            )

        def comma(match: re.Match[str]) -> str:
            if not match[2] or match[1].rstrip(_BLANK)[-1:] in ("", "[", "{", ","):
                return match[0]
            if self.trailing_comma_line is None:
                self.trailing_comma_line = line_number(self.text, match.start(2))
            return match[1] + " "

        self._uncommented = _TO_COMMENT.sub(comment, self.text)
        self._plain = _TO_COMMA.sub(comma, self._uncommented)

    @property
    def has_comments(self) -> bool:
        return self._uncommented != self.text

    def can_prune(self, path: Path) -> bool:
        start, _, end = self._find(path)
        return self.text[start:end] == self._uncommented[start:end]

    # Finding

    def _find(self, path: Path) -> _Member:
        start = _skip(self._plain, 0)
        member = _Member(start, start, _back(self._plain, len(self._plain)))
        for step in path:
            found = self._only_key(member, step) if isinstance(step, str) else None
            member = found or self._scan(member, step)
        return member

    def _only_key(self, parent: _Member, key: str) -> _Member | None:
        """The quick way: a key that is spelt once in all of its object must be the one."""
        plain, spelt = self._plain, json.dumps(key, ensure_ascii=False)
        at = plain.find(spelt, parent.value, parent.end)
        if at < 0 or plain.find(spelt, at + 1, parent.end) >= 0 or not key.isidentifier():
            return None
        escaped = {f"\\u{ord(letter):04{case}}" for letter in key for case in "xX"}
        if "\\u" in plain and any(escape in plain for escape in escaped):
            return None
        return self._member(at, keyed=True)[1]

    def _scan(self, parent: _Member, step: str | int) -> _Member:
        plain, keyed = self._plain, isinstance(step, str)
        at, index, found = _skip(plain, parent.value + 1), 0, parent
        while at < parent.end - 1:
            key, member = self._member(at, keyed)
            if index == step:
                return member
            if key == step:
                found = member  # of a key that is there twice, readers keep the last
            at, index = _skip(plain, _skip(plain, member.end) + 1), index + 1
        return found

    def _member(self, start: int, keyed: bool) -> tuple[str | None, _Member]:
        key, value = None, start
        if keyed:
            key, value = _DECODER.raw_decode(self._plain, start)
            value = _skip(self._plain, _skip(self._plain, value) + 1)
        return key, _Member(start, value, _DECODER.raw_decode(self._plain, value)[1])

    # Rendering

    def _render(self, value: Any, indent: str | None, near: int) -> str:
        """`value` in the file's style: on many lines below `indent`, or with None on one line."""
        colon = self._colon()
        if indent is None:
            comma = ", " if colon.endswith(" ") else ","
            text = json.dumps(value, ensure_ascii=False, separators=(comma, colon))
        else:
            text = json.dumps(
                value, ensure_ascii=False, indent=self._unit(), separators=(",", colon)
            )
            text = text.replace("\n", newline_near(self.text, near) + indent)
        return _SURROGATE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)

    def _render_member(self, step: str | int, value: Any, indent: str | None, near: int) -> str:
        key = self._render(step, None, near) + self._colon() if isinstance(step, str) else ""
        return key + self._render(value, indent, near)

    def _unit(self) -> str:
        first = _FIRST_INDENT.search(self._plain)
        return first[1] if first else "  "

    def _colon(self) -> str:
        quote = self._plain.find('"')
        after = _DECODER.raw_decode(self._plain, quote)[1] if quote >= 0 else 0
        colon = _COLON.match(self.text, after) if after else None
        return colon[0] if colon and len(colon[0]) <= 3 else ": "

    def _spans_lines(self, start: int, end: int) -> bool:
        return self._plain.find("\n", start, end) >= 0

    # Editing

    def _insert(self, path: Path, value: Any) -> str:
        text, step = self.text, path[-1]
        if self.data is None:
            root = [value] if isinstance(step, int) else {step: value}
            return insert_lines(text, len(text), self._render(root, "", 0).replace("\r", ""))
        parent = self._find(path[:-1])
        if self.get(path[:-1]) is None:
            raise HooksealError(
                f"`{path[-2]}` is null",
                "remove that key, or give it an empty value of the right kind",
                line=line_number(text, parent.start),
            )
        close = parent.end - 1
        first = _skip(self._plain, parent.value + 1)
        if first == close:
            return self._insert_first(parent, step, value)
        last = _back(self._uncommented, close)
        trailing = self._uncommented[last - 1] == ","
        before, after = ("", ",") if trailing else (",", "")
        if not self._spans_lines(parent.value, first):
            space = " " if self._colon().endswith(" ") else ""
            member = self._render_member(step, value, None, last)
            return text[:last] + before + space + member + after + text[last:]
        indent = indent_at(self._plain, first)
        indent = indent if text.startswith(indent, first - len(indent)) else indent_at(text, first)
        # A comment that ends the last member's line is about that member, and stays with it.
        at = self._end_of_line(last, close)
        member = newline_near(text, at) + indent + self._render_member(step, value, indent, at)
        return text[:last] + before + text[last:at] + member + after + text[at:]

    def _end_of_line(self, start: int, close: int) -> int:
        """The first line end between `start` and `close` that is outside comments, else `start`."""
        match = re.compile(r"(?:[ \t]|/\*(?s:.*?)\*/)*+(?://[^\r\n]*+)?(?=\r?\n)").match(
            self.text, start, close
        )
        return match.end() if match else start

    def _insert_first(self, parent: _Member, step: str | int, value: Any) -> str:
        """Fill an empty container. What was between its brackets stays, so removal can tell
        `{}` from `{ }` and from a pair of brackets on two lines."""
        text, at, close = self.text, parent.value + 1, parent.end - 1
        inside = text[at:close]
        one_line_file = not self._spans_lines(*self._find(())[1:]) and self.data
        if "\n" not in inside and (inside or one_line_file):
            member = self._render_member(step, value, None, at)
            return text[:at] + " " * bool(inside) + member + text[at:]
        outer, newline = indent_at(text, parent.value), newline_near(text, at)
        indent = outer + self._unit()
        member = newline + indent + self._render_member(step, value, indent, at)
        if inside.strip(_BLANK):
            at = self._end_of_line(_back(text, close), close)
            at = at if _LINE_END.match(text, at) else self._end_of_line(parent.value + 1, close)
            return text[:at] + member + text[at:]
        return text[:at] + member + newline + ("" if inside else outer) + text[at:]

    def _replace(self, path: Path, value: Any) -> str:
        start, at, end = self._find(path)
        starts_line = not self.text[line_start(self.text, start) : start].strip(_BLANK)
        many = self._spans_lines(at, end) or (starts_line and self.text[at] not in "[{")
        indent = indent_at(self.text, start) if many else None
        return self.text[:at] + self._render(value, indent, at) + self.text[end:]

    def _remove(self, path: Path) -> str:
        text, bare = self.text, self._uncommented
        start, _, end = self._find(path)
        if not path:
            rest = _LINE_END.match(text, end)
            alone = rest and not text[line_start(text, start) : start]
            return (
                remove_lines(text, start, rest.end())
                if rest and alone
                else text[:start] + text[end:]
            )
        previous, following = _back(bare, start), _skip(bare, end)
        lead = _back(text, start)
        if lead > previous and not _LINE_END.match(
            bare, following + 1 if bare[following] == "," else end
        ):
            lead = start  # the line end after a `//` comment is all that closes it
        if bare[following] == ",":
            second = _skip(bare, following + 1)
            first_on_shared_line = bare[previous - 1] != "," and not self._spans_lines(end, second)
            if first_on_shared_line and bare[second] not in "]}":
                return text[:start] + text[end:following] + text[_skip(text, following + 1) :]
            return text[:lead] + text[end:following] + text[following + 1 :]
        if bare[previous - 1] == ",":
            return text[: previous - 1] + text[previous:lead] + text[end:]
        after = text[end:following]
        if lead == previous and self._spans_lines(lead, start) and not after.strip(_BLANK):
            end = following if after.count("\n") <= 1 else text.index("\n", end) + 1
        return text[:lead] + text[end:]


def _skip(text: str, offset: int, what: re.Pattern[str] = _SPACE) -> int:
    match = what.match(text, offset)
    return match.end() if match else offset


def _back(text: str, offset: int) -> int:
    """Where the white space that ends at `offset` starts."""
    while offset:
        window = text[max(0, offset - 256) : offset]
        kept = len(window.rstrip(_BLANK))
        offset -= len(window) - kept
        if kept:
            break
    return offset


def _invalid(cause: str, text: str, offset: int) -> HooksealError:
    return HooksealError(
        f"not valid JSON: {cause[0].lower()}{cause[1:]}",
        "correct the syntax there, then run the command again",
        line=line_number(text, offset),
        column=offset - line_start(text, offset) + 1,
    )


def _check_depth(plain: str) -> None:
    """Count brackets outside strings with byte operations: walking the data costs more than
    parsing it."""
    raw = plain.encode(errors="replace")
    if b"\\" in raw:
        raw = raw.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = raw.translate(_STEPS, _NOT_STRUCTURE).replace(b'""', b"")
    steps = b"".join(marks.split(b'"')[::2])
    # Each pass drops the innermost level, which leaves little or nothing of an ordinary file.
    peeled = 0
    while steps and peeled < 8:
        steps, peeled = steps.replace(b"\x01\xff", b""), peeled + 1
    if peeled + max(accumulate(array("b", steps)), default=0) > MAX_DEPTH:
        raise too_deep()
