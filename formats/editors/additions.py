"""Adding values to a document, with the containers that they need.

All additions are tried on the data first. That shows where each one ends up, and lets a missing
container be written whole.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hookseal.formats.documents.base import Document
from hookseal.formats.documents.batches import Edit
from hookseal.formats.editors.containers import PLACEHOLDER, error_at
from hookseal.formats.entries import LedgerRecord
from hookseal.formats.paths import KeyPath, dotted, indexes_that_fit, selected_keys
from hookseal.formats.placements import Item, Value


@dataclass(eq=False)
class _Node:
    """A new value, or a container on the way to one. A container's members may be nodes too."""

    value: Any
    at: KeyPath | None  # where it is in the document; None if it is new
    number: int | None = None  # of the addition, if it is one
    is_open: bool = False  # `value` is a copy that may be changed


def anchored_index(elements: Sequence[Any], placement: Value) -> int | None:
    """Return the index at which an item's anchor puts it, or None if no element fits that."""
    anchor = placement.after if placement.before is None else placement.before
    if anchor is None:
        return None
    indexes = indexes_that_fit(_values_of(elements), anchor)
    if not indexes:
        return None
    return indexes[-1] + 1 if placement.before is None else indexes[0]


class Additions:
    """The values to add to one document. `record` learns what to leave when they are removed.

    `is_users` says whether the container at a position is known to hold something of the user's.
    """

    def __init__(
        self, document: Document, record: LedgerRecord, is_users: Callable[[KeyPath], bool]
    ) -> None:
        self.document, self._record, self._is_users = document, record, is_users
        self._root = _Node(document.data, ())
        self._count = 0
        self._previous: tuple[object, int] = None, 0  # the last item's list and anchors, and index

    def add(self, placement: Value, value: Any) -> None:
        """Add an item's element, or a key that is not there yet."""
        path, new = placement.path, _Node(value, None, self._count)
        self._count += 1
        parent = self._root
        for depth in range(len(path) if isinstance(placement, Item) else len(path) - 1):
            parent = self._member(parent, placement, depth)
        if not isinstance(placement, Item):
            self._opened(parent, path[:-1], dict)[path[-1]] = new
            self._record.kept -= {path}
            return
        self._wrap_if_scalar(parent, path)
        elements = self._opened(parent, path, list)
        if parent.at is not None and elements and elements[-1] == PLACEHOLDER:
            self._record.kept.add((*path, len(elements) - 1))
        # Items with the same anchor keep the order in which they are given.
        place = parent, placement.before, placement.after
        index = self._previous[1] + 1 if place == self._previous[0] else None
        index = index or anchored_index(elements, placement)
        self._previous = place, len(elements) if index is None else index
        elements.insert(self._previous[1], new)

    def _member(self, parent: _Node, placement: Value, depth: int) -> _Node:
        """Return the node for one step of a placement's path, which is made if it is missing."""
        path = placement.path[: depth + 1]
        keys = selected_keys(path[-1])
        members = self._opened(parent, path[:-1], list if keys else dict)
        step: Any = _chosen(members, placement, depth) if keys else path[-1]
        if step is None or (not keys and step not in members):
            node = _Node(keys, None)
            self._record.kept.discard(path)
            self._record.wrapped.discard(path)
            if keys:
                self._record.made.add(path)
                members.append(node)
            else:
                members[step] = node
            return node
        if not isinstance(members[step], _Node):
            members[step] = _Node(members[step], self._position_of(parent, step))
        member: _Node = members[step]
        return member

    def _position_of(self, parent: _Node, step: str | int) -> KeyPath | None:
        if isinstance(step, int):
            step -= sum(map(_is_new, parent.value[:step]))
        return None if parent.at is None else (*parent.at, step)

    def _opened(self, node: _Node, path: KeyPath, kind: type) -> Any:
        """Return a container's members, to add to. Raises if it is of another kind."""
        if node.value is not None and not isinstance(node.value, kind):
            found, needed = _describe(type(node.value)), _describe(kind)
            cause = f"`{dotted(path)}` is {found}, where {needed} belongs"
            hint = "correct or remove it, then run the command again"
            raise error_at(self.document, node.at or (), cause, hint)
        if not node.is_open:
            selected = selected_keys(path[-1]) if path else None
            is_bare = not node.value or (node.value == selected and path not in self._record.made)
            is_there = node.at is not None and (path or node.value is not None)
            if is_there and (is_bare or self._is_users(node.at or ())):
                self._record.kept.add(path)
            node.value, node.is_open = kind(node.value or ()), True
        return node.value

    def _wrap_if_scalar(self, node: _Node, path: KeyPath) -> None:
        is_scalar = node.value is not None and not isinstance(node.value, dict | list)
        if is_scalar and node.at and self.document.format == "yaml":
            self.document, node.value = self.document.wrap(node.at), [node.value]
            self._record.wrapped.add(path)

    def insertions(self) -> list[Edit]:
        """Return the edits of `document` that make the additions."""
        return list(_insertions(self._root))

    def positions(self) -> list[KeyPath]:
        """Return where each addition is after those edits."""
        found = dict(_positions(self._root, ()))
        return [found[number] for number in range(self._count)]


def _chosen(elements: list[Any], placement: Value, depth: int) -> int | None:
    """Return the index that a selector chooses: of an element with the anchor, or the first."""
    keys, rest = selected_keys(placement.path[depth]), placement.path[depth + 1 :]
    indexes = indexes_that_fit(_values_of(elements), keys)
    for index in indexes if len(indexes) > 1 else ():
        below = _inside(elements[index])
        for step in rest:
            below = _inside(below.get(step)) if isinstance(below, dict) else None
        if isinstance(below, list) and anchored_index(below, placement) is not None:
            return index
    return indexes[0] if indexes else None


def _values_of(members: Sequence[Any]) -> list[Any]:
    return [member.value if type(member) is _Node else member for member in members]


def _inside(member: Any) -> Any:
    return member.value if isinstance(member, _Node) else member


def _is_new(member: Any) -> bool:
    return isinstance(member, _Node) and member.at is None


def _nodes_in(node: _Node) -> list[tuple[Any, _Node]]:
    if not node.is_open:
        return []
    members = node.value.items() if isinstance(node.value, dict) else enumerate(node.value)
    return [(step, member) for step, member in members if type(member) is _Node]


def _as_data(node: _Node) -> Any:
    data = node.value.copy() if node.is_open else node.value
    for step, member in _nodes_in(node):
        data[step] = _as_data(member)
    return data


def _insertions(node: _Node) -> Iterator[Edit]:
    added = 0
    for step, member in _nodes_in(node):
        if member.at is not None:
            yield from _insertions(member)
            continue
        step_before_edits = step - added if isinstance(step, int) else step
        yield Edit((*(node.at or ()), step_before_edits), _as_data(member))
        added += 1


def _positions(node: _Node, at: KeyPath) -> Iterator[tuple[int, KeyPath]]:
    if node.number is not None:
        yield node.number, at
    for step, member in _nodes_in(node):
        yield from _positions(member, (*at, step))


def _describe(kind: type) -> str:
    names = {dict: "a table of keys", list: "a list", str: "a string", bool: "true or false"}
    return names.get(kind, "a single value")
