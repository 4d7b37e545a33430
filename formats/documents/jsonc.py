"""JSON, with comments and trailing commas.

Comments and trailing commas are blanked first, so that offsets in the blanked text hold for the
real one, and the standard decoder finds every span at the speed of C.
"""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, NoReturn, Self

from hookseal.formats.documents import jsonc_scan
from hookseal.formats.documents.base import (
    Document,
    Duplicate,
    cannot_hold,
    check_brackets,
    invalid,
    next_line,
    remembered,
    too_deep,
)
from hookseal.formats.documents.brackets import BLANK, Brackets, Span, back, skip, starts_line
from hookseal.formats.documents.jsonc_scan import Views
from hookseal.formats.errors import HooksealError
from hookseal.formats.paths import KeyPath, nested
from hookseal.formats.text import (
    indent_at,
    insert_lines,
    line_number,
    newline_near,
    remove_lines,
    shared_start,
)

_LIKELY_COMMENT = re.compile(r"/[/*](?<![^\s,\[\]{}]..)")
_FIRST_INDENT = re.compile(r'\n([ \t]+)["{\[]')
_COLON = re.compile(r"[ \t]?:[ \t]?(?![ \t])")
# Other escapes are matched too, so that the second half of `\\` is not taken for the start of one.
_ESCAPE_OR_RISKY_SLASH = re.compile(r"(?P<risky>(?<=[/*])/|\\?/(?=[/*]))|\\[^/]")
# Of one object. After that many, it costs less to list all of its members.
_MAX_SEARCHES = 4
_SURROGATE = re.compile("[\ud800-\udfff]")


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
        if _LIKELY_COMMENT.search(text):
            self._load(jsonc_scan.blank(text))
        else:
            self._load_as_strict_first(text)
        check_brackets(jsonc_scan.steps(self._plain)[0])

    def _load_as_strict_first(self, text: str) -> None:
        """Look for comments and trailing commas only if the text does not parse as it is."""
        try:
            self._load(Views(text, text, text))
        except HooksealError:
            views = jsonc_scan.blank(text)
            if views.plain == text:
                raise
            self._load(views)

    def _reparse(self, text: str) -> Self:
        edited, old = object.__new__(type(self)), Views(self.text, self._bare, self._plain)
        strict = old.plain == old.text
        edited._load(Views(text, text, text) if strict else jsonc_scan.blank_again(old, text))
        return edited

    def _load(self, views: Views) -> None:
        self.text, self._bare, self._plain = views
        self.data = _decode(views) if skip(views.plain, 0) < len(views.plain) else None

    @property
    def has_comments(self) -> bool:
        return self._bare != self.text

    @property
    def trailing_comma_line(self) -> int | None:
        """The line of the first trailing comma."""
        at = shared_start(self._bare, self._plain)
        return line_number(self.text, at) if at < len(self.text) else None

    @cached_property
    def _comments(self) -> Sequence[Span]:  # type: ignore[override]
        return jsonc_scan.comments(self.text) if self.has_comments else ()

    # Finding

    def anchor(self, path: KeyPath) -> int:
        return self._find(self._known(path)).start

    def _extent(self, path: KeyPath) -> tuple[Span, list[Span]]:
        whole = self._find(path)
        members = [(member.start, member.end) for _, member in self._members(whole)]
        return (whole.start, whole.end), members

    @cached_property
    def _searches(self) -> dict[_Member, dict[str | int, _Member | None]]:
        """The results of `_search`, by the parent and the key."""
        return {}

    @cached_property
    def _root(self) -> _Member:
        start = skip(self._plain, 0)
        return _Member(start, start, back(self._plain, len(self._plain)))

    def _find(self, path: KeyPath) -> _Member:
        member = self._root
        for step in path:
            member = self._search_once(member, step) or self._members_by_step(member)[step]
        return member

    @remembered
    def _members_by_step(self, parent: _Member) -> dict[str | int, _Member]:
        return dict(self._members(parent))  # of a key that is there twice, readers keep the last

    def _search_once(self, parent: _Member, key: str | int) -> _Member | None:
        done = self._searches.setdefault(parent, {})
        if key not in done and len(done) < _MAX_SEARCHES:
            done[key] = self._search(parent, key)
        return done.get(key)

    def _search(self, parent: _Member, key: str | int) -> _Member | None:
        """Find a key that is there exactly once, without decoding the members around it."""
        if not isinstance(key, str):
            return None
        plain = self._plain
        pattern = jsonc_scan.key_pattern(plain, key)
        if pattern is None:
            return None
        start = jsonc_scan.outer_key(plain, pattern, parent.value + 1, parent.end)
        if start is None:
            return None
        _, value = self._key(start)
        end = jsonc_scan.value_end(plain, value)
        if jsonc_scan.outer_key(plain, pattern, end, parent.end) is not None:
            return None  # it is there twice
        return _Member(start, value, end)

    def _members(self, parent: _Member) -> Iterator[tuple[str | int, _Member]]:
        plain, keyed = self._plain, self._plain[parent.value] == "{"
        at, index = skip(plain, parent.value + 1), 0
        while at < parent.end - 1:
            step, value = self._key(at) if keyed else (index, at)
            end = _DECODER.raw_decode(plain, value)[1]
            yield step, _Member(at, value, end)
            at, index = skip(plain, skip(plain, end) + 1), index + 1

    def _key(self, start: int) -> tuple[str, int]:
        """Return the key at `start`, and where its value starts."""
        key, end = _DECODER.raw_decode(self._plain, start)
        return key, skip(self._plain, skip(self._plain, end) + 1)

    def may_have_duplicate_on(self, path: KeyPath) -> bool:
        known = self._known(path)
        return not all(
            self._search_once(self._find(known[:depth]), key) for depth, key in enumerate(known)
        )

    @cached_property
    def duplicates(self) -> list[Duplicate]:
        if self.data is None:
            return []
        return jsonc_scan.duplicates(self._plain)

    # Rendering

    def _render(self, value: Any, indent: str | None) -> str:
        """Return `value` in the file's style: on lines below `indent`, or with None on one line."""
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
        if text.isascii():
            return text
        return _SURROGATE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)

    @cached_property
    def _unit(self) -> str:
        """One level of the file's indentation."""
        first = _FIRST_INDENT.search(self._plain)
        indent = indent_at(self.text, first.end() - 1) if first else ""
        return indent.removeprefix(indent_at(self.text, skip(self._plain, 0))) or "  "

    @cached_property
    def _colon(self) -> str:
        """The colon after the file's first key, with the spaces around it."""
        quote = self._plain.find('"')
        if quote < 0:
            return ": "
        _, after_key = _DECODER.raw_decode(self._plain, quote)
        colon = _COLON.match(self.text, after_key)
        if colon is None or self.text[colon.end()] in "\r\n":
            return ": "
        return colon[0]

    # Editing

    def escape_slashes(self, path: KeyPath) -> Self:
        _, start, end = self._find(path)
        text = self.text
        for slash in reversed(list(_ESCAPE_OR_RISKY_SLASH.finditer(self._bare, start, end))):
            if slash["risky"]:
                text = f"{text[: slash.start()]}\\u002f{text[slash.end() :]}"
        if text == self.text:
            return self
        return self._proved(text, path, self.data)

    def _insert(self, path: KeyPath, value: Any) -> str:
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
        space = " " if self._colon.endswith(" ") else ""
        return brackets.append((at, end), render, self._unit, space)

    def _insert_before(self, path: KeyPath, value: Any) -> str:
        start, space = self._find(path).start, " " if self._colon.endswith(" ") else ""
        brackets = Brackets(self.text, self._bare)
        return brackets.prepend(
            start, self._above_comments(start), partial(self._render, value), space
        )

    def draft_replace(self, path: KeyPath, value: Any) -> str:
        text = self.text
        start, at, end = self._find(path)
        had_members = text[at] in "[{" and end - at > 2
        multiline = "\n" in text[at:end] or (starts_line(text, start) and not had_members)
        new = self._render(value, indent_at(text, start) if multiline else None)
        return text[:at] + new.replace("\n", newline_near(text, at)) + text[end:]

    def draft_remove(self, path: KeyPath) -> str:
        text = self.text
        start, _, end = self._find(path)
        if path:
            return Brackets(text, self._bare, unfolds=True).remove((start, end), self._comments)
        after = next_line(text, end)
        if text[start - 1 : start] in ("", "\n") and not text[end:after].strip(BLANK):
            return remove_lines(text, start, after)
        return text[:start] + text[end:]


def _decode(views: Views) -> Any:
    text, _, plain = views
    try:
        data = _DECODER.decode(plain)
    except json.JSONDecodeError as error:
        raise invalid("JSON", error.msg.removesuffix(" at"), text, error.pos) from None
    except _Constant as error:
        cause = f"found {error}, which is no value"
        raise invalid("JSON", cause, text, jsonc_scan.first_constant(plain)) from None
    except RecursionError:
        raise too_deep() from None
    except ValueError:
        raise HooksealError("a number is too long to read", "make it a string") from None
    if data is None:
        line = line_number(text, skip(plain, 0))
        raise HooksealError("the top level is null", "make it `{}`", line=line)
    return data


def _refuse_value(value: Any) -> NoReturn:
    raise cannot_hold("JSON", value)
