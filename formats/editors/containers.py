"""Making the containers that a value needs, and pruning them once it has gone."""

from typing import Any

from hookseal.formats.documents.base import Document
from hookseal.formats.entries import LedgerRecord
from hookseal.formats.errors import HooksealError
from hookseal.formats.paths import KeyPath, dotted, nested
from hookseal.formats.placements import GROUP_HOOKS
from hookseal.formats.text import line_number

PLACEHOLDER: dict[str, Any] = {GROUP_HOOKS: []}


def error_at(document: Document, path: KeyPath, cause: str, hint: str) -> HooksealError:
    line = line_number(document.text, document.anchor(path)) if path else 1
    return HooksealError(cause, hint, line=line)


def add_value(
    document: Document, path: KeyPath, value: Any, record: LedgerRecord, append: bool
) -> tuple[Document, KeyPath]:
    """Set the new key `path`, or append to the list there. Returns where the value is."""
    depth, parent = 0, document.data
    while depth < len(path) and isinstance(parent, dict) and path[depth] in parent:
        depth, parent = depth + 1, parent[path[depth]]
    here, missing = path[:depth], path[depth:]
    if not missing and _is_scalar(parent) and document.format == "yaml":
        document, parent = document.wrap(here), [parent]
        record.wrapped.add(here)
    if parent is not None and not isinstance(parent, dict if missing else list):
        raise error_at(
            document,
            here,
            f"`{dotted(here)}` is {_kind(parent)}, where {_kind({} if missing else [])} belongs",
            "correct or remove it, then run the command again",
        )
    record.kept -= {path[:end] for end in range(depth + 1, len(path) + 1)}
    if not parent and (here or parent is not None):
        record.kept.add(here)
    if missing:
        record.wrapped.discard(path)
    elif parent and parent[-1] == PLACEHOLDER:
        record.kept.add((*here, len(parent) - 1))
    steps = (*missing, 0 if missing else len(parent or ())) if append else missing
    return document.insert((*here, steps[0]), nested(steps[1:], value)), (*here, *steps)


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
    """Remove the matcher group at `at`."""
    groups, index = document.get(at[:-1]), int(at[-1])
    if keeps_positions and index < len(groups) - 1:
        return document.replace(at, PLACEHOLDER)
    document = remove_value(document, at, record)
    before = (*at[:-1], index - 1)
    if keeps_positions and index and groups[index - 1] == PLACEHOLDER and before not in record.kept:
        return remove_group(document, before, record, keeps_positions)
    return document


def _only_holds_ours(document: Document, path: KeyPath, record: LedgerRecord) -> bool:
    return len(document.get(path)) == 1 and path not in record.kept and document.can_prune(path)


def _is_scalar(value: Any) -> bool:
    return value is not None and not isinstance(value, dict | list)


def _kind(value: Any) -> str:
    kinds = {dict: "a table of keys", list: "a list", str: "a string", bool: "true or false"}
    return kinds.get(type(value), "a single value")
