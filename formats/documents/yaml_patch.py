"""The tree of an edited YAML text, from the earlier tree and a parse of the changed lines.

The parser takes about a second for 100 KB, and one install can make many splices. This finds the
positions for the next splice. It is no proof: the finished text is still parsed whole.
"""

from dataclasses import replace

from hookseal.formats.documents.base import next_line
from hookseal.formats.documents.brackets import Span, starts_line
from hookseal.formats.documents.yaml_scan import Member, Node, Tree, compose_uncached
from hookseal.formats.errors import HooksealError
from hookseal.formats.text import line_start, shared_end, shared_start


def compose_changed_part(old: str, tree: Tree, new: str) -> Tree | None:
    """Return the tree of `new`, given the `tree` of `old`, or None if it takes a whole parse."""
    if tree.root is None or "%YAML" in old or "%TAG" in old:  # a directive changes every line
        return None
    start = shared_start(old, new)
    if start < len(old):
        start = line_start(old, start)
    end = len(old) - shared_end(old, new, min(len(old), len(new)) - start)
    changed = end - start + len(new) - len(old)
    if changed > len(new) // 2:  # which saves less than the whole parse that must follow a patch
        return None
    return _Patch(old, tree, new, (start, end)).apply(tree.root, tree.end)


class _Patch:
    """One change of a text: `changed` is the span of `old` that differs in `new`."""

    def __init__(self, old: str, tree: Tree, new: str, changed: Span) -> None:
        self.old = old
        self.new = new
        self.tree = tree
        self.start, self.end = changed
        self.growth = len(new) - len(old)

    def apply(self, node: Node, limit: int) -> Tree | None:
        """Return the new text's tree, with the changed `node` as its root.

        `limit` is the start of the first line after the node that holds a value.
        """
        if not self._is_inside(node, limit):
            return None
        members = node.members or []
        starts = [line_start(self.old, member.start) for member in members]
        starts.append(limit)
        index = max(sum(start < self.start for start in starts[:-1]) - 1, 0)

        patched = self.apply(members[index].node, starts[index + 1])
        if patched is None or patched.root is None:
            return self._parse_members_again(node, starts)
        changed = members[index]._replace(node=patched.root, end=patched.root.end)
        later = [_shifted(member, self.growth) for member in members[index + 1 :]]
        return replace(patched, root=_with_members(node, [*members[:index], changed, *later]))

    def _is_inside(self, node: Node, limit: int) -> bool:
        if not _is_plain_block(node) or not starts_line(self.old, node.start):
            return False
        return line_start(self.old, node.start) <= self.start and self.end <= limit

    def _parse_members_again(self, node: Node, starts: list[int]) -> Tree | None:
        members = node.members or []
        first = sum(self._is_before_change(member) for member in members)
        after = max(first, sum(start < self.end for start in starts[:-1]))
        start, end = min(self.start, starts[first]), starts[after]
        if not all(_has_no_alias(member.node) for member in members[first:after]):
            return None
        part = self._parse_lines(start, end, node)
        if part is None:
            return None

        parsed = (part.root.members or []) if part.root else []
        new_members = members[:first]
        new_members += [_shifted(member, start) for member in parsed]
        new_members += [_shifted(member, self.growth) for member in members[after:]]
        if not new_members:
            return None
        return Tree(
            _with_members(node, new_members),
            self.tree.end + self.growth,
            self._spans(self.tree.comments, part.comments, start, end),
            self._spans(self.tree.block_scalars, part.block_scalars, start, end),
            is_patched=True,
        )

    def _is_before_change(self, member: Member) -> bool:
        line_after = next_line(self.old, member.end - 1)
        if any(end == member.end for _, end in self.tree.block_scalars):
            # It takes in blank lines and indented comments, until something else comes.
            return bool(self.old[line_after : self.start].strip())
        return line_after <= self.start

    def _parse_lines(self, start: int, end: int, node: Node) -> Tree | None:
        """Parse what replaces a span of the old text, if that can be members of `node`."""
        lines = self.new[start : end + self.growth]
        starts_a_line = start == line_start(self.new, start) or lines.startswith(("\n", "\r\n"))
        ends_a_line = not lines or lines.endswith("\n") or end == len(self.old)
        if not (starts_a_line and ends_a_line):
            return None
        try:
            part = compose_uncached(lines)
        except HooksealError:
            return None
        if part.root is None:
            return part
        if not _is_plain_block(part.root) or type(part.root.data) is not type(node.data):
            return None
        if _column(lines, part.root) != _column(self.old, node):
            return None
        return part

    def _spans(self, old: list[Span], parsed: list[Span], start: int, end: int) -> list[Span]:
        before = [(a, b) for a, b in old if a < start]
        inside = [(a + start, b + start) for a, b in parsed]
        after = [(a + self.growth, b + self.growth) for a, b in old if a >= end]
        return [*before, *inside, *after]


def _is_plain_block(node: Node) -> bool:
    """Return whether a node is a collection in block style, with no anchor, tag or merge key."""
    if not node.members or node.style or node.start != node.members[0].start:
        return False
    return all(member.key != "<<" for member in node.members)


def _has_no_alias(node: Node) -> bool:
    """Return whether no alias stands for this node, or for a node below it."""
    return not node.aliased and all(_has_no_alias(member.node) for member in node.members or ())


def _column(text: str, node: Node) -> int:
    return node.start - line_start(text, node.start)


def _with_members(node: Node, members: list[Member]) -> Node:
    data: object
    if isinstance(node.data, list):
        members = [member._replace(key=index) for index, member in enumerate(members)]
        data = [member.node.data for member in members]
    else:
        data = {member.key: member.node.data for member in members}
    start = members[0].start
    return replace(node, data=data, members=members, start=start, opens=start, end=members[-1].end)


def _shifted(member: Member, by: int) -> Member:
    old = member.node
    node = Node(old.data, old.start + by, old.opens + by, old.end + by, old.style)
    node.aliased = old.aliased
    if old.members is not None:
        node.members = [_shifted(inner, by) for inner in old.members]
    mark = None if member.mark is None else member.mark + by
    return Member(member.key, member.start + by, mark, node, member.end + by)
