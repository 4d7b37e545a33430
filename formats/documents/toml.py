"""TOML, edited by whole lines, or between the brackets of an inline value.

A new table always follows a line that is not blank, and brings one blank line with it. So the blank
line above a table of ours is ours too, whatever else has come and gone since.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property, reduce
from itertools import groupby
from operator import attrgetter, getitem
from typing import Any, NamedTuple, Self

from hookseal.formats.documents import toml_scan
from hookseal.formats.documents.base import Document, next_line, remembered
from hookseal.formats.documents.brackets import Brackets, Span, back, blanked, skip, starts_line
from hookseal.formats.documents.toml_scan import Member, Section
from hookseal.formats.documents.toml_style import Style, is_tables
from hookseal.formats.paths import KeyPath, leads_to, nested, without
from hookseal.formats.text import indent_at, insert_lines, line_start, newline_near, remove_lines

_START = attrgetter("start")
_BLANK_LINE = re.compile(r"[ \t]*(?:\r?\n|\Z)")
_COMMENT_LINE = re.compile(r"[ \t]*#")
_FIRST_QUOTE = re.compile(r"""[\[\s]*(["'])""")


class _Scope:
    """Members below a path of length `depth`, listed under each path on the way to them."""

    def __init__(self, members: Iterable[Member], depth: int) -> None:
        self.below: dict[KeyPath, list[Member]] = {}
        for member in members:
            for end in range(depth, len(member.path) + 1):
                self.below.setdefault(member.path[:end], []).append(member)

    def first(self, path: KeyPath) -> Member | None:
        return next(iter(self.below.get(path, ())), None)


class _Models(NamedTuple):
    """The statements from which new text takes its style."""

    keys: list[Member]
    quoted: list[Member]  # the keys whose value starts with a string
    tables: list[Section]  # those with a header and a key


def _start_of(section: Section) -> int:
    return section.header.start if section.header else 0


class TomlDocument(Document):
    format = "toml"
    holds_comments = True

    def __init__(self, text: str) -> None:
        self.text = text
        self.data, self._newer = toml_scan.parse(text)

    def _reparse(self, text: str) -> Self:
        """Parse an edited text, and refuse TOML 1.1 unless the file already needed it."""
        edited = object.__new__(type(self))
        edited.text = text
        edited.data, edited._newer = toml_scan.parse(text, self._newer)
        return edited

    # Finding

    @cached_property
    def _comments(self) -> Sequence[Span]:  # type: ignore[override]
        return toml_scan.comments(self.text)

    @cached_property
    def _sections(self) -> list[Section]:
        return toml_scan.sections(self.text)

    @cached_property
    def _section_at(self) -> dict[KeyPath, Section]:
        return {section.path: section for section in self._sections}

    def _section_of(self, statement: Member) -> Section:
        after = bisect_left(self._sections, statement.start + 1, key=_start_of)
        return self._sections[after - 1]

    @cached_property
    def _scopes(self) -> dict[Member | None, _Scope]:
        return {None: _Scope((it for section in self._sections for it in section.statements), 0)}

    def _scope(self, parents: list[Member]) -> _Scope:
        """Return the members of the last of `parents`, or the statements if there is no parent."""
        parent = parents[-1] if parents else None
        if parent and parent not in self._scopes:
            self._scopes[parent] = _Scope(toml_scan.members(self.text, parent), len(parent.path))
        return self._scopes[parent]

    def _parents(self, path: KeyPath) -> list[Member]:
        """Return the `key = value` that holds or is `path`, then the inline members down to it."""
        chain: list[Member] = []
        for depth in range(1, len(path) + 1):
            member = self._scope(chain).first(path[:depth])
            if member is None or member.path != path[:depth]:
                continue
            is_header = not chain and self.text[member.start] == "["
            if not is_header:
                chain.append(member)
        return chain

    def _parts(self, path: KeyPath) -> list[Member]:
        """Return the statements, or the members of one inline value, that together spell `path`."""
        parents = self._parents(path)
        if parents and parents[-1].path == path:
            return parents[-1:]
        return self._scope(parents).below.get(path, [])

    def _home(self, table: KeyPath) -> Section:
        """Return the section whose keys can reach `table`: its own, else the nearest above it."""
        while table not in self._section_at:
            table = table[:-1]
        return self._section_at[table]

    @remembered
    def _family(self, table: KeyPath) -> list[Section]:
        """Return the sections at and below `table`."""
        below = self._scope([]).below.get(table, [])
        sections = [self._section_at[it.path] for it in below if self.text[it.start] == "["]
        return sections if table else self._sections

    @remembered
    def _last_statement_in(self, table: KeyPath) -> Member | None:
        """Return the statement after which a new key of `table` goes, if there is one."""
        home = self._home(table)
        siblings = [it for it in home.keys if leads_to(table, it.path)] or home.statements
        return siblings[-1] if siblings else None

    def is_one_more(self, path: KeyPath, value: Any) -> bool:
        is_first_key = len(path) == 1 and not (self._sections[0].keys or is_tables(value))
        return super().is_one_more(path, value) and not is_first_key

    def anchor(self, path: KeyPath) -> int:
        path = self._known(path)
        parents = self._parents(path)
        starts = (it.start for it in [*parents, *self._parts(path)[:1]] if path)
        return max((start for start in starts if starts_line(self.text, start)), default=0)

    def _extent(self, path: KeyPath) -> tuple[Span, list[Span]]:
        parents, home = self._parents(path), self._home(path)
        if parents and parents[-1].path == path:
            whole = parents[-1].start, parents[-1].end
            if len(parents) == 1:
                whole = whole[0], next_line(self.text, whole[1])
            return whole, [(it.start, it.end) for it in toml_scan.members(self.text, parents[-1])]
        if home.path != path or not home.header:
            return (0, 0), []
        return self._lines(home.statements), [self._lines([key]) for key in home.keys]

    def _lines(self, statements: list[Member]) -> Span:
        return line_start(self.text, statements[0].start), next_line(self.text, statements[-1].end)

    @remembered
    def _after(self, statement: Member) -> int:
        """Return the start of the line after a statement and the comments that close it.

        Another tool's end marker is such a comment. Comments that lead on to the next statement
        belong to that statement.
        """
        line = at = next_line(self.text, statement.end)
        while _COMMENT_LINE.match(self.text, at):
            at = next_line(self.text, at)
        return at if _BLANK_LINE.match(self.text, at) else line

    @cached_property
    def _models(self) -> _Models:
        keys = [key for section in self._sections for key in section.keys]
        quoted = [key for key in keys if _FIRST_QUOTE.match(self.text, key.value)]
        return _Models(keys, quoted, [it for it in self._sections if it.header and it.keys])

    def _style(self, near: int) -> Style:
        """Return the style of the last statements before `near`, or else of the first."""
        style, tables = self._key_style(near), self._models.tables
        if count := bisect_left(tables, near, key=_start_of):
            table = tables[count - 1]
            return style._replace(
                indent=indent_at(self.text, table.keys[0].start),
                header_indent=indent_at(self.text, _start_of(table)),
            )
        return style

    def _key_style(self, near: int) -> Style:
        """Return the spacing around `=` and the quote that the nearest keys use."""
        text, style = self.text, Style()
        keys, quoted, _ = self._models
        if not keys:
            return style
        before = bisect_left(keys, near, key=_START)
        value_start = keys[max(before - 1, 0)].value
        key_end = back(text, back(text, value_start) - 1)
        equals = text[key_end:value_start]
        if len(equals) <= 3:  # anything longer aligns a column
            style = style._replace(equals=equals)
        count = bisect_left(quoted, near, key=_START) if before else len(quoted[:1])
        if count and (quote := _FIRST_QUOTE.match(text, quoted[count - 1].value)):
            return style._replace(quote=quote[1])
        return style

    # Inserting

    def _insert(self, path: KeyPath, value: Any) -> str:
        if parents := self._parents(path[:-1]):
            return self._insert_inline(parents[-1], path, value)
        if isinstance(path[-1], int):
            self._check_element(path, value)
            return self._insert_tables(path, value)
        if is_tables(value) and not self._keeps_inline(path[:-1], value):
            return self._insert_tables(path, value)
        return self._insert_key(path, value)

    def _insert_before(self, path: KeyPath, value: Any) -> str:
        text, start = self.text, self._parts(path)[0].start
        line, style = self._above_comments(start), self._style(start + 1)
        if self._parents(path[:-1]):
            return self._brackets.prepend(start, line, lambda _: style.inline(value))
        self._check_element(path, value)
        if last := back(text, line):
            return insert_lines(text, next_line(text, last), "\n" + style.tables(path, value))
        return insert_lines(text, 0, style.tables(path, value) + "\n")

    def _check_element(self, path: KeyPath, value: Any) -> None:
        if not isinstance(value, dict):
            cause = "is an array of tables, which holds nothing else"
            raise self._refusal(path[:-1], cause, "give a table as the value")

    def _keeps_inline(self, table: KeyPath, value: Any) -> bool:
        """Return whether the neighbours in `table` do without headers."""
        home = self._home(table)
        if any(it is not home for it in self._family(table)):
            return False
        if home.path != table:
            return True
        is_flat = isinstance(value, dict) and not any(map(is_tables, value.values()))
        if not is_flat or not table or not home.keys:
            return False
        return self.text[home.keys[-1].value] == "{"

    def _insert_inline(self, parent: Member, path: KeyPath, value: Any) -> str:
        style = self._style(parent.end)
        if isinstance(path[-1], int):
            member = style.inline(value)
        else:
            member = style.pair(path[len(parent.path) :], value)
        return self._brackets.append((parent.value, parent.end), lambda _: member, "  ")

    @cached_property
    def _brackets(self) -> Brackets:
        return Brackets(self.text, blanked(self.text, self._comments))

    def _insert_tables(self, path: KeyPath, value: Any) -> str:
        family = self._family(path[:-1])
        if family[-1] is self._sections[-1]:
            return self._append(self._style(len(self.text)).tables(path, value))
        at = self._after(family[-1].statements[-1])
        return insert_lines(self.text, at, "\n" + self._style(at).tables(path, value))

    def _append(self, lines: str) -> str:
        last = back(self.text, len(self.text))
        if not last:
            return insert_lines(self.text, 0, lines)
        return insert_lines(self.text, next_line(self.text, last), "\n" + lines)

    def _insert_key(self, path: KeyPath, value: Any) -> str:
        """Insert a `key = value` line, with a dotted key if its table has no header.

        Once the key is removed again, a new header would look like an empty one of the user's.
        """
        text, home = self.text, self._home(path[:-1])
        keys = path[len(home.path) :]
        if last := self._last_statement_in(path[:-1]):
            at = self._after(last)
            style = self._style(at)
            indent = indent_at(text, last.start)
            return insert_lines(text, at, indent + style.pair(keys, value))
        line = self._style(0).pair(keys, value)
        if len(self._sections) == 1:
            return self._append(line)
        at = self._above_comments(_start_of(self._sections[1]))
        return insert_lines(text, at, line + "\n")

    # Replacing and removing

    def draft_replace(self, path: KeyPath, value: Any) -> str:
        text, parts = self.text, self._parts(path)
        if not path:
            raise self._refusal(path, "cannot be replaced", "replace its keys one by one")
        first, style = parts[0], self._style(parts[-1].end)
        if self._parents(path)[-1:] == parts:
            return text[: first.value] + self._restyled(first, style, value) + text[first.end :]
        if isinstance(path[-1], int):
            self._check_element(path, value)
        section = self._section_of(first)
        if section.header == first and is_tables(value):
            return self._replace_tables(section, parts, style.tables(path, value))
        rest = self.remove(path)
        known = len(rest._known(path)) + 1
        return rest._insert(path[:known], nested(path[known:], value))

    def _restyled(self, old: Member, style: Style, value: Any) -> str:
        """Return `value` inline, with a line for each element if the array it replaces has that."""
        text = self.text
        if text[old.value] != "[" or not isinstance(value, list) or not value:
            return style.inline(value)
        first = next(toml_scan.members(text, old), None)
        if first is None or not starts_line(text, first.start):
            return style.inline(value)
        lines = [f"{indent_at(text, first.start)}{style.inline(item)}," for item in value]
        return newline_near(text, old.end).join(["[", *lines, indent_at(text, old.start) + "]"])

    def _replace_tables(self, first: Section, parts: list[Member], tables: str) -> str:
        start, end = self._lines(first.statements)
        text = self._without(set(parts).difference(first.statements))
        kept = [self.text[a:b].rstrip("\r\n") for a, b in self._comment_lines(start, end)]
        header, *lines = tables.split("\n")
        new = newline_near(text, start).join([header, *kept, *lines])
        return text[:start] + new + text[back(self.text, end, "\r\n") :]

    def draft_remove(self, path: KeyPath) -> str:
        parents, parts = self._parents(path), self._parts(path)
        if not parents or parents[0].path == path:
            return self._without(set(parts))
        span = parts[-1].start, parts[-1].end
        if isinstance(path[-1], int):
            text = self._brackets.remove(span, self._comments)
        else:
            # TOML 1.0 has no room for a comment between the keys of an inline table.
            text, above = self._brackets.remove(span, ()), self._lines(parents)[0]
            kept = "".join(self.text[a:b] for a, b in self._comment_lines(*span))
            text = text[:above] + kept + text[above:]
        return self._reparse(text).draft_remove(path) if len(parts) > 1 else text

    def _without(self, statements: set[Member]) -> str:
        """Return the text without whole statements, cut from the end so that offsets stay true."""
        text = self.text
        from_the_end = sorted(statements, key=_START, reverse=True)
        for _, in_section in groupby(from_the_end, lambda it: self._section_of(it).path):
            going = list(in_section)[::-1]
            section = self._section_of(going[0])
            if len(going) == len(section.statements):
                text = self._cut(text, going, whole_section=section)
            else:
                for statement in reversed(going):
                    text = self._cut(text, [statement])
        return text

    def _cut(self, text: str, run: list[Member], whole_section: Section | None = None) -> str:
        """Remove the lines of adjacent statements from `text`, and keep the comments among them."""
        start, end = self._lines(run)
        end = min(end, len(text))
        if kept := self._comment_lines(start, end):
            lines = "".join(self.text[a:b] for a, b in kept)
            text = text[:start] + lines + text[start:]
            start, end = start + len(lines), end + len(lines)
        elif whole_section is not None:
            start, end = _with_blank_line(text, start, end, below=not whole_section.header)
        return remove_lines(text, start, end)

    def _also_acceptable(self, expected: Any, parent: KeyPath) -> list[Any]:
        """Allow a table with no header, or an array of tables, to vanish with its last member."""
        results = []
        while parent and not reduce(getitem, parent, expected):
            expected, parent = without(expected, parent), parent[:-1]
            results.append(expected)
        return results


def _with_blank_line(text: str, start: int, end: int, below: bool) -> Span:
    """Return a section's span with the blank line above it, or with `below` the one under it."""
    above = line_start(text, start - 1) if start else start
    has_above = above < start and _BLANK_LINE.match(text, above)
    has_below = _BLANK_LINE.match(text, end) and skip(text, end) < len(text)
    if has_below and (below or not start):
        return start, next_line(text, end)
    return (above if has_above else start), end
