"""Removing values, along with the containers that were only there for them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from hookseal.formats.documents.base import Document
from hookseal.formats.documents.batches import Edit, remove_all, replace_all
from hookseal.formats.editors.find_values import walk
from hookseal.formats.entries import Entry, LedgerRecord
from hookseal.formats.errors import HooksealError
from hookseal.formats.paths import KeyPath, dotted, selected_keys
from hookseal.formats.placements import GROUP_HOOKS, Item
from hookseal.formats.text import line_number

# An empty matcher group, which stands in for a removed one so that later groups keep their indexes.
PLACEHOLDER: dict[str, Any] = {GROUP_HOOKS: []}
# For each position that is to go, an entry at it or below it.
_Going = dict[KeyPath, Entry]


def error_at(document: Document, path: KeyPath, cause: str, hint: str) -> HooksealError:
    """Return an error that names the line of the value at `path`."""
    line = line_number(document.text, document.anchor(path)) if path else 1
    return HooksealError(cause, hint, line=line)


def conflict_at(document: Document, at: KeyPath, path: KeyPath, hint: str) -> HooksealError:
    cause = f"conflict: `{dotted(path)}` is already set to something else"
    return error_at(document, at, cause, hint)


def remove_values(
    document: Document, entries: Sequence[Entry], keys: Iterable[KeyPath], record: LedgerRecord
) -> Document:
    """Remove entries, and each container that held nothing else and was not there before.

    `keys` are further positions to remove, inside values that stay.
    """
    going = _with_whole_groups(document, {entry.at: entry for entry in entries})
    document = replace_all(document, _keep_positions(document, going, record))
    for depth in range(max(map(len, going), default=0), 1, -1):
        for parent, positions in _by_parent(at for at in going if len(at) == depth).items():
            if _is_only_for(document, positions, going[positions[0]], record):
                going[parent] = going[positions[0]]
                for at in positions:
                    del going[at]

    gone = {_path_to(at, entry) for at, entry in going.items()}
    for paths in (record.kept, record.made):
        paths -= {path for path in paths if any(path[:n] in gone for n in range(len(path) + 1))}
    document = remove_all(document, [*going, *keys])
    for path in record.wrapped & {path[:-1] for path in gone}:
        for found in walk(document.data, path):
            if isinstance(found.value, list) and len(found.value) == 1:
                record.wrapped.discard(path)
                document = document.unwrap(found.at)
    return document


def _by_parent(positions: Iterable[KeyPath]) -> dict[KeyPath, list[KeyPath]]:
    grouped: dict[KeyPath, list[KeyPath]] = {}
    for at in positions:
        grouped.setdefault(at[:-1], []).append(at)
    return grouped


def _path_to(at: KeyPath, entry: Entry) -> KeyPath:
    """Return a position on the way to an entry as the ledger names it: with its selectors."""
    return (*entry.path, *at[len(entry.path) :])[: len(at)]


def _is_only_for(
    document: Document, positions: list[KeyPath], entry: Entry, record: LedgerRecord
) -> bool:
    """Return whether the container of these positions has no reason to stay without them."""
    parent = positions[0][:-1]
    path, left = _path_to(parent, entry), len(document.get(parent)) - len(positions)
    if keys := selected_keys(path[-1]):
        # A bare element may mean something to its user, unless all that it lacks is a list.
        if path not in record.made and not isinstance(entry.site, Item):
            return False
        left -= len(keys)
    return not left and path not in record.kept and document.can_prune(parent)


def _with_whole_groups(document: Document, going: _Going) -> _Going:
    """Return the positions with a matcher group in place of its hooks, if all of those go."""
    hooks = [at for at, entry in going.items() if len(at) == len(entry.path) + 3]
    for parent, positions in _by_parent(hooks).items():
        if len(document.get(parent)) == len(positions):
            going[parent[:-1]] = going[positions[0]]
            for at in positions:
                del going[at]
    return going


def _keep_positions(document: Document, going: _Going, record: LedgerRecord) -> list[Edit]:
    """Return a placeholder for each group that later groups need, and take those out of `going`.

    A placeholder of ours that no later group needs any more is added to `going`.
    """
    groups = [
        at
        for at, entry in going.items()
        if isinstance(entry.site, Item) and entry.site.keeps_positions
        if entry.site.group is not None and len(at) == len(entry.path) + 1
    ]
    placeholders = []
    for parent, positions in _by_parent(groups).items():
        elements, entry = document.get(parent), going[positions[0]]
        end = len(elements)
        while end and (last := (*parent, end - 1)):
            is_spare = end < len(elements) and elements[end - 1] == PLACEHOLDER
            if last not in going and (not is_spare or last in record.kept):
                break
            going[last], end = entry, end - 1
        for at in positions:
            if int(at[-1]) < end:
                placeholders.append(Edit(at, PLACEHOLDER))
                del going[at]
    return placeholders
