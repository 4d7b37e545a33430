"""Many edits of one document, at the cost of a few parses.

Each edit is drafted against the same text. Those whose splices do not touch are made together in a
round, and proved by one parse. All paths are those of the document before any of the edits.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from hookseal.formats.documents.base import Document, plain
from hookseal.formats.documents.splices import Splice, splice_between, spliced
from hookseal.formats.paths import KeyPath


class Edit(NamedTuple):
    """A value, and the path to put it at. An insertion at an index goes before that element."""

    path: KeyPath
    value: Any = None


class Shift:
    """Where a path leads after elements have been inserted into lists, or removed from them."""

    def __init__(self, paths: Iterable[KeyPath], by: int = 1) -> None:
        self._by = by
        self._indexes: dict[KeyPath, list[int]] = {}
        for path in paths:
            if isinstance(path[-1], int):
                self._indexes.setdefault(path[:-1], []).append(path[-1])
        for indexes in self._indexes.values():
            indexes.sort()

    def __call__(self, path: KeyPath) -> KeyPath:
        return tuple(
            step + self._by * bisect_right(self._indexes.get(path[:depth], ()), step)
            if isinstance(step, int)
            else step
            for depth, step in enumerate(path)
        )


class _Kind(NamedTuple):
    """One kind of edit."""

    draft: Callable[[Document, Edit], str]
    alone: Callable[[Document, Edit], Document]
    on_data: Callable[[Any, Any, Any], object]  # changes a container at a step
    growth: int  # of a list


def _put(container: Any, step: Any, value: Any) -> None:
    container[step] = value


def _add(container: Any, step: Any, value: Any) -> None:
    if isinstance(container, list):
        container.insert(step, value)
    else:
        container[step] = value


_INSERT = _Kind(
    lambda document, edit: document.draft_insert(*edit),
    lambda document, edit: document.insert(*edit),
    _add,
    growth=1,
)
_REPLACE = _Kind(
    lambda document, edit: document.draft_replace(*edit),
    lambda document, edit: document.replace(*edit),
    _put,
    growth=0,
)
_REMOVE = _Kind(
    lambda document, edit: document.draft_remove(edit.path),
    lambda document, edit: document.remove(edit.path),
    lambda container, step, _: container.pop(step),
    growth=-1,
)


def insert_all(document: Document, edits: Sequence[Edit]) -> Document:
    """Insert the values. Those for one place keep their order."""
    return _in_rounds(document, _INSERT, _with_plain_values(edits))


def replace_all(document: Document, edits: Sequence[Edit]) -> Document:
    """Replace the values, of which none may be inside another."""
    return _in_rounds(document, _REPLACE, _with_plain_values(edits))


def remove_all(document: Document, paths: Iterable[KeyPath]) -> Document:
    """Remove the values, of which none may be inside another."""
    return _in_rounds(document, _REMOVE, [Edit(path) for path in paths])


def _with_plain_values(edits: Sequence[Edit]) -> list[Edit]:
    return [Edit(path, plain(value, len(path))) for path, value in edits]


def _in_rounds(document: Document, kind: _Kind, edits: list[Edit]) -> Document:
    while len(edits) > 1:
        splices = _next_round(document, kind, edits)
        now = [edits[number] for number in splices]
        edited = None
        if len(now) > 1:
            text = spliced(document.text, splices.values())
            edited = document.edited_to(text, _data_after(document.data, kind, now, 0))
        if edited is None:  # some edit needs the care that it gets alone, so halves are tried
            now = now[: len(now) // 2 or 1]
            edited = _in_rounds(document, kind, now)
        done, shift = set(list(splices)[: len(now)]), Shift((it.path for it in now), kind.growth)
        later = (edit for number, edit in enumerate(edits) if number not in done)
        document, edits = edited, [Edit(shift(path), value) for path, value in later]
    return kind.alone(document, edits[0]) if edits else document


def _next_round(document: Document, kind: _Kind, edits: list[Edit]) -> dict[int, Splice]:
    """Return the splices of edits that can be made together, by the edits' numbers and in order."""
    if kind is _INSERT:
        groups = _insertions_by_place(document, edits)
    else:
        groups = [{n: _splice_of(document, kind, edit)} for n, edit in enumerate(edits)]
    chosen: dict[int, Splice] = {}
    last = None
    for group in sorted(groups, key=lambda group: _reach(group).end):
        if last is None or not last.touches(_reach(group)):
            chosen |= group
            last = _reach(group)
    return dict(sorted(chosen.items()))


def _splice_of(document: Document, kind: _Kind, edit: Edit) -> Splice:
    return splice_between(document.text, kind.draft(document, edit))


def _reach(group: dict[int, Splice]) -> Splice:
    """Return a splice of a group, which all have the same span."""
    return next(iter(group.values()))


def _insertions_by_place(document: Document, edits: list[Edit]) -> list[dict[int, Splice]]:
    """Return, for each place, its first insertions for as long as they can follow one another."""
    by_place: dict[KeyPath, list[int]] = {}
    for number, (path, _) in enumerate(edits):
        by_place.setdefault(path if isinstance(path[-1], int) else path[:-1], []).append(number)
    groups = []
    for first, *others in by_place.values():
        lead = _splice_of(document, _INSERT, edits[first])
        group, earliest, latest = {first: lead}, lead.start - lead.slide, lead.start
        can_join = lead.is_insertion and document.is_one_more(*edits[first])
        for number in others if can_join else ():
            splice = _splice_of(document, _INSERT, edits[number])
            start = splice.start - splice.slide
            if not splice.is_insertion or start > latest or splice.start < earliest:
                break
            group[number] = splice
            earliest, latest = max(earliest, start), min(latest, splice.start)
        if len(group) > 1:
            group = {n: splice.slid_to(latest, document.text) for n, splice in group.items()}
        groups.append(group)
    return groups


def _data_after(data: Any, kind: _Kind, edits: list[Edit], depth: int) -> Any:
    """Return a copy of `data` with the edits made. `depth` steps of each path lead to `data`."""
    is_list = isinstance(edits[0].path[depth], int)
    copy = data.copy() if data is not None else [] if is_list else {}
    below: dict[Any, list[Edit]] = {}
    own = []
    for edit in edits:
        if len(edit.path) > depth + 1:
            below.setdefault(edit.path[depth], []).append(edit)
        else:
            own.append(edit)
    for step, its_edits in below.items():
        copy[step] = _data_after(data[step], kind, its_edits, depth + 1)
    # A list is changed from its end, so that the other indexes hold.
    for path, value in sorted(own, key=lambda it: it.path[-1])[::-1] if is_list else own:
        kind.on_data(copy, path[-1], value)
    return copy
