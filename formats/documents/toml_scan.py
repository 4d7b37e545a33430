"""Reading TOML: its data from a parser, and where each statement stands from a scan of the text."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

from hookseal.formats.documents.base import (
    MAX_DEPTH,
    STEPS,
    check_brackets,
    invalid,
    next_line,
    plain,
    too_deep,
)
from hookseal.formats.documents.brackets import Span, many, skip
from hookseal.formats.errors import HooksealError
from hookseal.formats.paths import KeyPath

# Closing quotes are optional, so that a text that is not valid still takes one pass.
_STRING = "|".join(
    [
        '"""' + many(r'[^"\\]++|\\(?s:.?)|""?(?!")') + '"{0,5}',
        "'''" + many(r"[^']++|''?(?!')") + "'{0,5}",
        r'"[^"\\\n]*+' + many(r'\\.?[^"\\\n]*+') + '"?',
        r"'[^'\n]*+'?",
    ]
)
_TEXT = re.compile(rf"#[^\r\n]*|{_STRING}")
_KEY_PART = re.compile(rf"""[ \t]*({_STRING}|[^\s.=\]"']+)[ \t]*(\.?)""")
_SCALAR = re.compile(rf"{_STRING}|[^\s,\]}}#]+(?: \d[^\s,\]}}#]*)?")
_TO_BRACKET = re.compile(many(rf"""[^\[\]{{}}"'#]++|#[^\n]*|{_STRING}"""))
_GAP = re.compile(many(r"[ \t\r\n,]++|#[^\n]*"))
_EQUALS = re.compile(r"=[ \t]*")
_PLACE = re.compile(r"(?s)(.*) \(at (?:line (\d+), column (\d+)|end of document)\)")
_START = 64 * 1024
_NOT_STRUCTURE = bytes(set(range(256)) - set(b"[]{}.,=\n"))


class Member(NamedTuple):
    """A header, a `key = value` or an element. `path` counts the elements of arrays of tables."""

    path: KeyPath
    start: int
    value: int
    end: int


class Section(NamedTuple):
    """A header and the keys below it. The first section is the root's, and has no header."""

    path: KeyPath
    header: Member | None
    keys: list[Member]

    @property
    def statements(self) -> list[Member]:
        return [self.header, *self.keys] if self.header else self.keys


def parse(text: str, newer: bool = True) -> tuple[dict[str, Any], bool]:
    """Return the data, and whether it needs TOML 1.1. Without `newer`, TOML 1.1 is refused."""
    _check_depth(text)
    try:
        return plain(tomllib.loads(text)), False
    except tomllib.TOMLDecodeError as error:
        refusal = _explain(str(error), text)
    except RecursionError:
        raise too_deep() from None
    except ValueError:
        raise HooksealError("a number is too long to read", "make it a string") from None
    if not newer or not _may_be_newer(text, refusal):
        raise refusal
    return _parse_newer(text, refusal), True


def _check_depth(text: str) -> None:
    """Refuse a text that nests too deep, before a parser sees it.

    Parsers recurse into brackets, and take quadratic time and memory over a dotted key.
    """
    # The start goes first, so that a large file which is deep from there on is refused at once.
    parts = [text]
    if len(text) > _START:
        parts.insert(0, text[:_START])
    for part in parts:
        marks = _TEXT.sub("", part).encode(errors="replace").translate(STEPS, _NOT_STRUCTURE)
        if b"." * MAX_DEPTH in marks:
            raise too_deep()
        check_brackets(marks.translate(None, b".,=\n"))


def _explain(message: str, text: str) -> HooksealError:
    place = _PLACE.fullmatch(message)
    error = invalid("TOML", place[1] if place else message, text, len(text))
    if place and place[2]:
        error.line, error.column = int(place[2]), int(place[3])
    return error


def _may_be_newer(text: str, refusal: HooksealError) -> bool:
    """Return whether a syntax error could be one of TOML 1.1's additions.

    Only then is the second parser tried, since it is slow and more forgiving than the agents'.
    """
    line = text.split("\n", refusal.line or 1)[(refusal.line or 1) - 1]
    in_table = re.search("inline table|initial character", refusal.cause) and "{" in text
    return bool(in_table or re.search(r"\\[ex]|\d:\d\d", line))


def _parse_newer(text: str, refusal: HooksealError) -> dict[str, Any]:
    import tomlkit
    from tomlkit.exceptions import ParseError, TOMLKitError

    try:
        data: dict[str, Any] = plain(tomlkit.parse(text).unwrap())
    except ParseError as error:
        if error.line > (refusal.line or 0):
            refusal = invalid("TOML", str(error).rpartition(" at line ")[0], text, 0)
            refusal.line, refusal.column = error.line, error.col + 1
        raise refusal from None
    except (TOMLKitError, ValueError, RecursionError):
        raise refusal from None
    return data


def comments(text: str) -> list[Span]:
    return [match.span() for match in _TEXT.finditer(text) if text[match.start()] == "#"]


def sections(text: str) -> list[Section]:
    """Return the statements of a valid text, by section."""
    result = [Section((), None, [])]
    lengths: dict[KeyPath, int] = {}
    at = skip(text, 0, _GAP)
    while at < len(text):
        if text[at] == "[":
            statement = _header(text, at, lengths)
            result.append(Section(statement.path, statement, []))
        else:
            statement = _pair(text, at, result[-1].path)
            result[-1].keys.append(statement)
        at = skip(text, next_line(text, statement.end), _GAP)
    return result


def members(text: str, parent: Member) -> Iterator[Member]:
    """Yield the members of an inline table or array."""
    if text[parent.value] not in "[{":
        return
    at, index = skip(text, parent.value + 1, _GAP), 0
    while at < parent.end - 1:
        if text[parent.value] == "{":
            member = _pair(text, at, parent.path)
        else:
            member = Member((*parent.path, index), at, at, _value_end(text, at))
        yield member
        at, index = skip(text, member.end, _GAP), index + 1


def _header(text: str, start: int, lengths: dict[KeyPath, int]) -> Member:
    brackets = 2 if text.startswith("[[", start) else 1
    keys, end = _key(text, start + brackets)
    path: KeyPath = ()
    for key in keys[:-1]:
        path += (key,)
        if path in lengths:  # an array of tables, whose last element is meant
            path += (lengths[path] - 1,)
    path += (keys[-1],)
    if brackets == 2:
        lengths[path] = lengths.get(path, 0) + 1
        path += (lengths[path] - 1,)
    return Member(path, start, start, end + brackets)


def _pair(text: str, start: int, table: KeyPath) -> Member:
    keys, end = _key(text, start)
    value = skip(text, end, _EQUALS)
    return Member((*table, *keys), start, value, _value_end(text, value))


def _key(text: str, at: int) -> tuple[list[str], int]:
    keys = []
    while part := _KEY_PART.match(text, at):
        spelt, at = part[1], part.end()
        if spelt[0] == '"' and "\\" in spelt:
            keys.append(parse(f"key = {spelt}")[0]["key"])
        else:
            keys.append(spelt[1:-1] if spelt[0] in "\"'" else spelt)
        if not part[2]:
            return keys, at
    raise invalid("TOML", "expected a key", text, at)


def _value_end(text: str, at: int) -> int:
    if not text.startswith(("[", "{"), at):
        return skip(text, at, _SCALAR)
    depth = 0
    while at < len(text):
        depth += 1 if text[at] in "[{" else -1
        if not depth:
            return at + 1
        at = skip(text, at + 1, _TO_BRACKET)
    raise invalid("TOML", "unclosed bracket", text, at)
