"""Making the containers that a value needs, and pruning them once it has gone."""

from __future__ import annotations

from typing import Any

from hookseal.formats.documents.base import Document
from hookseal.formats.entries import LedgerRecord
from hookseal.formats.errors import HooksealError
from hookseal.formats.paths import KeyPath, dotted, leads_to, nested
from hookseal.formats.placements import GROUP_HOOKS
from hookseal.formats.text import line_number

# An empty matcher group, which stands in for a removed one so that later groups keep their indexes.
PLACEHOLDER: dict[str, Any] = {GROUP_HOOKS: []}


def error_at(document: Document, path: KeyPath, cause: str, hint: str) -> HooksealError:
    """Return an error that names the line of the value at `path`."""
    line = line_number(document.text, document.anchor(path)) if path else 1
    return HooksealError(cause, hint, line=line)


def add_value(
    document: Document, path: KeyPath, value: Any, record: LedgerRecord, append: bool
) -> tuple[Document, KeyPath]:
    """Set the new key `path`, or append to the list there, making any missing containers.

    Returns the edited document and the path of the value in it.
    """
    existing, parent = _deepest_existing(document.data, path)
    missing = path[len(existing) :]
    if not missing and _is_scalar(parent) and document.format == "yaml":
        document, parent = document.wrap(existing), [parent]
        record.wrapped.add(existing)
    _check_container(document, existing, parent, dict if missing else list)
    _record_what_was_there(record, path, existing, parent)

    steps = missing
    if append:
        index = 0 if missing or parent is None else len(parent)
        steps = (*missing, index)
    edited = document.insert((*existing, steps[0]), nested(steps[1:], value))
    return edited, (*existing, *steps)


def _deepest_existing(data: Any, path: KeyPath) -> tuple[KeyPath, Any]:
    """Follow `path` as far as its keys exist. Returns that part of it, and the value there."""
    for depth, key in enumerate(path):
        if not isinstance(data, dict) or key not in data:
            return path[:depth], data
        data = data[key]
    return path, data


def _check_container(document: Document, path: KeyPath, value: Any, expected: type) -> None:
    if value is None or isinstance(value, expected):
        return
    raise error_at(
        document,
        path,
        f"`{dotted(path)}` is {_describe(type(value))}, where {_describe(expected)} belongs",
        "correct or remove it, then run the command again",
    )


def _record_what_was_there(
    record: LedgerRecord, path: KeyPath, existing: KeyPath, parent: Any
) -> None:
    """Record which containers on `path` are the user's, so that uninstall does not prune them."""
    about_to_be_made = {path[:end] for end in range(len(existing) + 1, len(path) + 1)}
    record.kept -= about_to_be_made
    document_is_empty = not existing and parent is None
    if not parent and not document_is_empty:
        record.kept.add(existing)
    if existing != path:
        record.wrapped.discard(path)
    elif parent and parent[-1] == PLACEHOLDER:
        record.kept.add((*existing, len(parent) - 1))


def forget_below(path: KeyPath, record: LedgerRecord) -> None:
    """Drop the record's notes on containers at or below `path`, which has just been made anew."""
    record.kept = {each for each in record.kept if not leads_to(path, each)}
    record.wrapped = {each for each in record.wrapped if not leads_to(path, each)}


def remove_value(document: Document, at: KeyPath, record: LedgerRecord) -> Document:
    """Remove a value, and each container that held nothing else and was not there before."""
    while len(at) > 1 and _only_holds_ours(document, at[:-1], record):
        at = at[:-1]
    document, parent = document.remove(at), at[:-1]
    record.kept = {path for path in record.kept if path[: len(at)] != at}
    if parent in record.wrapped and len(document.get(parent)) == 1:
        record.wrapped.remove(parent)
        return document.unwrap(parent)
    return document


def remove_group(
    document: Document, at: KeyPath, record: LedgerRecord, keeps_positions: bool
) -> Document:
    """Remove the matcher group at `at`.

    With `keeps_positions`, a group that has later siblings is replaced by a placeholder.
    """
    groups, index = document.get(at[:-1]), int(at[-1])
    if keeps_positions and index < len(groups) - 1:
        return document.replace(at, PLACEHOLDER)
    document = remove_value(document, at, record)
    if not keeps_positions or index == 0:
        return document
    # A placeholder of ours that is now last has no later group to keep in position.
    previous = (*at[:-1], index - 1)
    if groups[index - 1] == PLACEHOLDER and previous not in record.kept:
        return remove_group(document, previous, record, keeps_positions)
    return document


def _only_holds_ours(document: Document, path: KeyPath, record: LedgerRecord) -> bool:
    return len(document.get(path)) == 1 and path not in record.kept and document.can_prune(path)


def _is_scalar(value: Any) -> bool:
    return value is not None and not isinstance(value, dict | list)


def _describe(kind: type) -> str:
    names = {dict: "a table of keys", list: "a list", str: "a string", bool: "true or false"}
    return names.get(kind, "a single value")
