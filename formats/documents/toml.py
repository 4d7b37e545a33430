"""TOML, edited by whole lines, or between the brackets of an inline value.

A new table always follows a line that is not blank, and brings one blank line with it. So the blank
line above a table of ours is ours too, whatever else has come and gone since.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, reduce
from operator import getitem
from typing import Any, Self

from hookseal.formats.documents import toml_scan
from hookseal.formats.documents.base import Document, next_line
from hookseal.formats.documents.brackets import Brackets, Span, back, blanked, skip, starts_line
from hookseal.formats.documents.toml_scan import Member, Section
from hookseal.formats.documents.toml_style import Style, is_tables
from hookseal.formats.paths import KeyPath, leads_to, nested, without
from hookseal.formats.text import indent_at, insert_lines, line_start, newline_near, remove_lines

_BLANK_LINE = re.compile(r"[ \t]*(?:\r?\n|\Z)")
_FIRST_QUOTE = re.compile(r"""[\[\s]*(["'])""")


class _Scope:
    """Members below a path of length `depth`, and the first of them on the way to each path."""

    def __init__(self, members: Iterable[Member], depth: int) -> None:
        self.members = list(members)
        self.first: dict[KeyPath, Member] = {}
        for member in self.members:
            path = member.path
            while len(path) > depth and path not in self.first:
                self.first[path], path = member, path[:-1]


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
            member = self._scope(chain).first.get(path[:depth])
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
        return [it for it in self._scope(parents).members if leads_to(path, it.path)]

    def _home(self, table: KeyPath) -> Section:
        """Return the section whose keys can reach `table`: its own, else the nearest above it."""
        above = (section for section in self._sections if leads_to(section.path, table))
        return max(above, key=lambda section: len(section.path))

    def anchor(self, path: KeyPath) -> int:
        path = self._known(path)
        parents = self._parents(path)
        starts = (it.start for it in [*parents, self._scope(parents).first.get(path)] if it)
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

    def _after(self, statement: Member) -> int:
        """Return the start of the line after a statement and the comments that close it.

        Another tool's end marker is such a comment. Comments that lead on to the next statement
        belong to that statement.
        """
        line = at = next_line(self.text, statement.end)
        for start, end in self._comment_lines(line, len(self.text)):
            if start != at:
                break
            at = end
        return at if _BLANK_LINE.match(self.text, at) else line

    def _style(self, near: int) -> Style:
        """Return the style of the last statements before `near`, or else of the first."""
        style = self._key_style(near)
        for section in reversed(self._sections):
            if section.header and section.keys and section.header.start < near:
                return style._replace(
                    indent=indent_at(self.text, section.keys[0].start),
                    header_indent=indent_at(self.text, section.header.start),
                )
        return style

    def _key_style(self, near: int) -> Style:
        """Return the spacing around `=` and the quote that the nearest keys use."""
        text, style = self.text, Style()
        all_keys = [key for section in self._sections for key in section.keys]
        keys = [key for key in reversed(all_keys) if key.start < near] or all_keys
        if not keys:
            return style
        value_start = keys[0].value
        key_end = back(text, back(text, value_start) - 1)
        equals = text[key_end:value_start]
        if len(equals) <= 3:  # anything longer aligns a column
            style = style._replace(equals=equals)
        for key in keys:
            if quote := _FIRST_QUOTE.match(text, key.value):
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

    def _check_element(self, path: KeyPath, value: Any) -> None:
        if not isinstance(value, dict):
            cause = "is an array of tables, which holds nothing else"
            raise self._refusal(path[:-1], cause, "give a table as the value")

    def _keeps_inline(self, table: KeyPath, value: Any) -> bool:
        """Return whether the neighbours in `table` do without headers."""
        home = self._home(table)
        if any(it is not home and leads_to(table, it.path) for it in self._sections):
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
        return self._brackets().append((parent.value, parent.end), lambda _: member, "  ")

    def _brackets(self) -> Brackets:
        return Brackets(self.text, blanked(self.text, self._comments))

    def _insert_tables(self, path: KeyPath, value: Any) -> str:
        family = [it for it in self._sections if leads_to(path[:-1], it.path)]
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
        siblings = [it for it in home.keys if leads_to(path[:-1], it.path)] or home.statements
        if siblings:
            at = self._after(siblings[-1])
            style = self._style(at)
            indent = indent_at(text, siblings[-1].start)
            return insert_lines(text, at, indent + style.pair(keys, value))
        line = self._style(0).pair(keys, value)
        if len(self._sections) == 1:
            return self._append(line)
        at = self._above_comments(self._lines(self._sections[1].statements)[0])
        return insert_lines(text, at, line + "\n")

    # Replacing and removing

    def _replace(self, path: KeyPath, value: Any) -> str:
        text, parts = self.text, self._parts(path)
        if not path:
            raise self._refusal(path, "cannot be replaced", "replace its keys one by one")
        first, style = parts[0], self._style(parts[-1].end)
        if self._parents(path)[-1:] == parts:
            return text[: first.value] + self._restyled(first, style, value) + text[first.end :]
        if isinstance(path[-1], int):
            self._check_element(path, value)
        section = next((it for it in self._sections if it.header == first), None)
        if section and is_tables(value):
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

    def _remove(self, path: KeyPath) -> str:
        parents, parts = self._parents(path), self._parts(path)
        if not parents or parents[0].path == path:
            return self._without(set(parts))
        span = parts[-1].start, parts[-1].end
        if isinstance(path[-1], int):
            text = self._brackets().remove(span, self._comments)
        else:
            # TOML 1.0 has no room for a comment between the keys of an inline table.
            text, above = self._brackets().remove(span, ()), self._lines(parents)[0]
            kept = "".join(self.text[a:b] for a, b in self._comment_lines(*span))
            text = text[:above] + kept + text[above:]
        return self._reparse(text)._remove(path) if len(parts) > 1 else text

    def _without(self, statements: set[Member]) -> str:
        """Return the text without whole statements, cut from the end so that offsets stay true."""
        text = self.text
        for section in reversed(self._sections):
            going = [it for it in section.statements if it in statements]
            if not going:
                continue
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
