"""YAML, edited by whole lines in block style, and between the brackets in flow style."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

from hookseal.formats.documents.base import Document, Duplicate, next_line, remembered
from hookseal.formats.documents.brackets import Brackets, Span, back, blanked, skip, starts_line
from hookseal.formats.documents.yaml_patch import compose_changed_part
from hookseal.formats.documents.yaml_scan import Member, Node, Tree, compose
from hookseal.formats.documents.yaml_style import Style, indented, is_block
from hookseal.formats.errors import HooksealError
from hookseal.formats.paths import KeyPath, changed, nested
from hookseal.formats.text import (
    indent_at,
    insert_lines,
    line_number,
    line_start,
    newline_near,
    remove_lines,
)

_LONE_CR = re.compile(r"\r(?!\n)")
_HEADER = re.compile(r"[|>][-+\d]*")
_BLANK_LINES = re.compile(r"[ \r\n]*\n")
_DASH = re.compile(r"- {1,7}(?=[^\s#])")
_BY_HAND = "or make this change by hand"
_SIMPLIFY = f"simplify the file, {_BY_HAND}"
# From this many characters, parsing the whole text again after each splice would be felt.
_LARGE = 4096


class YamlDocument(Document):
    format = "yaml"
    holds_comments = True

    def __init__(self, text: str) -> None:
        self._load(text, compose(text))

    def _load(self, text: str, tree: Tree) -> None:
        self.text = text
        self._tree = tree
        self._comments = tree.comments
        root = tree.root or Node(None, 0, 0, 0)
        self._root = Member("", root.start, None, root, root.end)
        self.data = root.data

    def _reparse(self, text: str) -> Self:
        tree = None
        if len(text) >= _LARGE:
            tree = compose_changed_part(self.text, self._tree, text)
        edited = object.__new__(type(self))
        edited._load(text, tree or compose(text))
        return edited

    def prove_whole(self) -> None:
        if self._tree.is_patched and compose(self.text).data != self.data:
            raise self._refusal((), "cannot be edited without changing other data", _SIMPLIFY)

    # Finding

    def _chain(self, path: KeyPath) -> list[Member]:
        """Return the root and the members down `path`, as far as the text spells them out."""
        chain = [self._root]
        for step in path:
            matching = self._with_key(chain[-1].node, step)
            if not matching:
                break
            chain.append(matching[-1])
        return chain

    @cached_property
    def _by_key(self) -> dict[int, dict[str | int, list[Member]]]:
        """The members of the nodes that have been searched, by the node's identity and the key."""
        return {}

    def _with_key(self, parent: Node, key: str | int) -> list[Member]:
        if id(parent) not in self._by_key:
            index = self._by_key[id(parent)] = {}
            for member in parent.members or ():
                index.setdefault(member.key, []).append(member)
        return self._by_key[id(parent)].get(key, [])

    @cached_property
    def _lone_cr(self) -> re.Match[str] | None:
        return _LONE_CR.search(self.text)

    def _editable(self, path: KeyPath, inside: bool = False) -> list[Member]:
        """Return the chain to `path`. Raise if a change there or `inside` would show elsewhere."""
        if lone := self._lone_cr:
            line = line_number(self.text, lone.start())
            raise HooksealError("a line ends in CR alone", "save it with LF or CRLF", line=line)
        chain = self._chain(path)
        for depth, member in enumerate(chain):
            node, here = member.node, path[:depth]
            if node.aliased:
                cause = "has an anchor, and its aliases would change with it"
                raise self._refusal(here, cause, f"write the aliases out, {_BY_HAND}")
            if node.style == "*" and (inside or depth < len(path)):
                cause = "is an alias of a value that stands elsewhere"
                raise self._refusal(here, cause, f"write the value out, {_BY_HAND}")
            if depth and len(self._with_key(chain[depth - 1].node, member.key)) > 1:
                raise self._refusal(here, "is there twice", "keep one of them")
        if len(chain) <= len(path):
            cause = "comes from a merge key (`<<`)"
            raise self._refusal(path[: len(chain)], cause, f"write the value out, {_BY_HAND}")
        return chain

    def anchor(self, path: KeyPath) -> int:
        starts = (it.start for it in self._chain(path)[1:] if starts_line(self.text, it.start))
        return max(starts, default=self._root.start)

    def _extent(self, path: KeyPath) -> tuple[Span, list[Span]]:
        def span(member: Member, flow: bool) -> Span:
            return member.start, member.end if flow else self._line_after(member)

        chain = self._chain(path)
        node = chain[-1].node
        in_flow = len(chain) > 1 and bool(chain[-2].node.style)
        return span(chain[-1], in_flow), [span(it, bool(node.style)) for it in node.members or ()]

    @cached_property
    def duplicates(self) -> list[Duplicate]:
        return list(_duplicates(self._root.node, ()))

    def _line_after(self, member: Member) -> int:
        return next_line(self.text, member.end - 1)

    def _column(self, offset: int) -> int:
        return offset - line_start(self.text, offset)

    def _scalar_before(self, end: int) -> str:
        """Return the header, such as `|-`, of the block scalar that ends at `end`, or ""."""
        start = self._block_scalars_by_end.get(end)
        return "" if start is None else self.text[start : skip(self.text, start, _HEADER)]

    @cached_property
    def _block_scalars_by_end(self) -> dict[int, int]:
        return {end: start for start, end in self._tree.block_scalars}

    def _takes_newline(self, end: int) -> bool:
        """Return whether a block scalar ends at `end` whose value includes that line ending."""
        header = self._scalar_before(end)
        return bool(header) and "-" not in header

    def _style(self, parent: Node) -> Style:
        """Return the indents of the nearest example, and the quotes of `parent`'s members."""
        style = self._indents(parent)
        if not parent.members:
            return style
        last = parent.members[-1]
        if dash := _DASH.match(self.text, last.start):
            style = style._replace(dash=dash[0])
        key_starts = {self.text[it.start] for it in parent.members if isinstance(it.key, str)}
        if key_starts in ({'"'}, {"'"}):
            style = style._replace(key_quote=key_starts.pop())
        return style._replace(quote=_shared_quote(last))

    @remembered
    def _style_in(self, path: KeyPath) -> Style:
        return self._style(self._chain(path)[-1].node)

    def _indents(self, parent: Node) -> Style:
        widths = self._widths_at_root | self._widths_below(parent)
        mapping = widths.get(dict) or widths.get(list) or Style().mapping
        return Style(mapping, widths.get(list, mapping))

    @cached_property
    def _widths_at_root(self) -> dict[type, int]:
        return self._widths_below(self._root.node)

    def _widths_below(self, top: Node) -> dict[type, int]:
        """Return how far the nearest mapping and the nearest list stand in from their keys."""
        widths: dict[type, int] = {}
        for member in _walk(top):
            node = member.node
            if node.members and not node.style and isinstance(member.key, str):
                width = self._column(node.members[0].start) - self._column(member.start)
                widths.setdefault(type(node.data), width)
        return widths

    @cached_property
    def _brackets(self) -> Brackets:
        return Brackets(self.text, blanked(self.text, self._comments))

    # Inserting

    def _insert(self, path: KeyPath, value: Any) -> str:
        chain, step = self._editable(path[:-1], inside=True), path[-1]
        parent = chain[-1].node
        style = self._style_in(path[:-1])
        if parent.members is None:
            return self._fill(chain, path, style, nested(path[-1:], value))
        if parent.style == ",":
            raise self._refusal(path[:-1], "is a pair without braces", "put it in `{` and `}`")
        if parent.style:
            member = style.flow(value) if isinstance(step, int) else style.pair(step, value)
            span = parent.opens, parent.end
            return self._brackets.append(span, lambda _: member, " " * style.mapping)
        last = parent.members[-1]
        new = self._lines_beside(last, path, value)
        if self._takes_newline(last.end) and self.text[last.end - 1] != "\n":
            return self._insert_above_last(last, path, new)
        at = self._line_after(last)
        if len(chain) == 1:
            at = max(at, self._end())
        return insert_lines(self.text, at, new)

    def _insert_before(self, path: KeyPath, value: Any) -> str:
        parent = self._editable(path[:-1], inside=True)[-1].node
        member, style = self._chain(path)[-1], self._style_in(path[:-1])
        line = self._above_comments(member.start)
        if parent.style:
            return self._brackets.prepend(member.start, line, lambda _: style.flow(value))
        if not starts_line(self.text, member.start):
            raise self._refusal(path, "shares its line with a dash", "give it a line of its own")
        return insert_lines(self.text, line, self._lines_beside(member, path, value))

    def _lines_beside(self, sibling: Member, path: KeyPath, value: Any) -> str:
        """Return a new member of a collection in block style, written like its sibling."""
        style = self._style_in(path[:-1])
        if isinstance(path[-1], int) and sibling.node.members and sibling.node.style:
            lines = style.element([style.flow(value)])
        else:
            lines = style.block(nested(path[-1:], value))
        return "\n".join(indented(lines, self._column(sibling.start)))

    def _end(self) -> int:
        """Return the offset after the document's last line that is not blank."""
        last = back(self.text, self._tree.end)
        return next_line(self.text, last) if last else 0

    def _insert_above_last(self, last: Member, path: KeyPath, new: str) -> str:
        """Insert above the last member, which is a block scalar that ends the text.

        A line after that scalar would add a line ending to its value.
        """
        text = self.text
        if isinstance(path[-1], int) or not starts_line(text, last.start):
            cause = "ends in a block scalar whose value a new line would change"
            raise self._refusal(path[:-1], cause, "end the file with a newline")
        return insert_lines(text, self._above_comments(last.start), new)

    def _fill(self, chain: list[Member], path: KeyPath, style: Style, value: Any) -> str:
        """Put a collection where there is no value.

        A null that is spelt out is refused, since a removal could not tell how it was spelt.
        """
        member = chain[-1]
        is_spelt_out = member.node.opens != member.node.end
        has_no_room_below = len(chain) > 1 and (member.mark is None or chain[-2].node.style)
        if is_spelt_out or has_no_room_below:
            hint = "remove it, or give it an empty value of the right kind"
            raise self._refusal(path[:-1], "is null", hint)
        if len(chain) == 1:
            return insert_lines(self.text, self._end(), "\n".join(style.block(value)))
        if isinstance(member.key, str):
            lines = style.below(value)
        else:
            lines = indented(style.block(value), style.mapping)
        new = "\n".join(indented(lines, self._column(member.start)))
        return insert_lines(self.text, self._line_after(member), new)

    # Replacing

    def draft_replace(self, path: KeyPath, value: Any) -> str:
        text, chain = self.text, self._editable(path)
        member, node = chain[-1], chain[-1].node
        parent = chain[-2].node if path else node
        style = self._style(Node(None, 0, 0, 0, members=[member]) if path else node)
        if path and member.mark is None and isinstance(member.key, str):
            raise self._refusal(path, "has no `:`", "give it a value")
        start, end = node.start, back(text, node.end, "\r\n")
        if (node.members is not None and node.style) or (path and parent.style):
            space = " " if start == end else ""
            return text[:start] + space + style.flow(value) + text[end:]
        column, newline = self._column(member.start), newline_near(text, start)
        if member.mark is None:
            return text[:start] + (newline + " " * column).join(style.block(value)) + text[end:]
        if isinstance(member.key, str) and is_block(value):
            lines = ["", *indented(style.below(value), column)]
        else:
            first, *rest = style.element(style.block(value))
            lines = [first[1:] if isinstance(member.key, int) else " " + first[1:].lstrip()]
            lines += indented(rest, column)
        above = line_start(text, member.start)
        kept = self._moved_comments(member.mark, end, member)
        head = text[:above] + kept + text[above : member.mark]
        return head + newline.join(lines) + text[end:]

    def _moved_comments(self, start: int, end: int, member: Member) -> str:
        """Return the comment lines in a range, indented to stand above `member`.

        If they were further in than its line, they could become part of a block scalar above.
        """
        indent, lines = indent_at(self.text, member.start), self._comment_lines(start, end)
        return "".join(indent + self.text[a:b].lstrip(" \t") for a, b in lines)

    def _wrap(self, path: KeyPath) -> str:
        """Make a scalar a list. In block style, a dash goes after the colon and spacing is kept."""
        text, chain = self.text, self._editable(path)
        member, node = chain[-1], chain[-1].node
        if member.mark is None or isinstance(member.key, int) or chain[-2].node.style:
            return f"{text[: node.start]}[{text[node.start : node.end]}]{text[node.end :]}"
        column = self._column(member.start)
        if "\n" not in text[member.mark : node.end]:
            column += self._style(chain[-2].node).sequence
        dash = newline_near(text, member.mark) + " " * column + "-"
        return text[: member.mark] + dash + text[member.mark :]

    def _unwrap(self, path: KeyPath) -> str:
        text, member = self.text, self._editable(path, inside=True)[-1]
        only = (member.node.members or [])[0]
        if member.node.style:
            start, scalar, end = member.node.start, only.start, member.node.end
        else:
            start, scalar, end = member.mark or 0, only.mark or 0, only.end
        if any(start <= at < scalar or only.end <= at < end for at, _ in self._comments):
            raise self._refusal(path, "has a comment inside its list", "change it by hand")
        return text[:start] + text[scalar : only.end] + text[end:]

    # Removing

    def draft_remove(self, path: KeyPath) -> str:
        text, chain = self.text, self._editable(path)
        member = chain[-1]
        if path and chain[-2].node.style:
            return self._brackets.remove((member.start, member.end), self._comments)
        start, end = line_start(text, member.start), self._line_after(member)
        if scalar := self._scalar_before(start):
            lines = self._moved_comments(start, end, member)
            # Blank lines that move up to a `|+` scalar would become part of its value.
            if "+" in scalar and not lines:
                end = skip(text, end, _BLANK_LINES)
        else:
            lines = "".join(text[a:b] for a, b in self._comment_lines(start, end))
        if not starts_line(text, member.start):
            siblings = (chain[-2].node.members or []) if path else []
            return text[:start] + lines + self._without_compact(member, siblings[1:2])
        if self._takes_newline(start):
            return text[:start] + lines + text[end:]
        text = text[:start] + lines + text[start:]
        return remove_lines(text, start + len(lines), end + len(lines))

    def _without_compact(self, member: Member, following: list[Member]) -> str:
        """Return the text from a member's line on, without that member, which follows a dash.

        The next member moves up to the dash.
        """
        text, end = self.text, self._line_after(member)
        lead = text[line_start(text, member.start) : member.start]
        if not following:
            return lead.rstrip() + text[back(text, end, "\r\n") :]
        comments = self._moved_comments(end, following[0].start, member)
        return comments + lead + text[following[0].start :]

    def _also_acceptable(self, expected: Any, parent: KeyPath) -> list[Any]:
        """Allow a block collection to become null when its last member is removed."""
        members = self._chain(parent)[-1].node.members or ()
        return [changed(expected, parent, lambda _: None)] if len(members) == 1 else []


def _shared_quote(member: Member) -> str:
    """Return the quote around every string in a member, or "" if they are plain or differ."""
    styles = {
        it.node.style for it in (member, *_walk(member.node)) if isinstance(it.node.data, str)
    }
    return styles.pop() if styles in ({'"'}, {"'"}) else ""


def _walk(node: Node) -> Iterator[Member]:
    """Yield every member below `node`, the nearest first."""
    level = node.members or []
    while level:
        yield from level
        level = [inner for member in level for inner in member.node.members or ()]


def _duplicates(node: Node, path: KeyPath) -> Iterator[Duplicate]:
    by_key: dict[str | int, list[Node]] = {}
    for member in node.members or ():
        by_key.setdefault(member.key, []).append(member.node)
    for key, (*dropped, kept) in by_key.items():
        if dropped and key != "<<":
            yield Duplicate((*path, key), [it.data for it in dropped])
        if kept.members:
            yield from _duplicates(kept, (*path, key))
