"""Keys that are there twice, as "accept both" leaves them after a merge conflict.

A reader keeps the last and drops the others, so a hook in a dropped value never fires, and an edit
of the data would take the dropped text with it unseen.
"""

from collections.abc import Sequence
from typing import Any

from hookseal.formats.carriers import argument_seal, key_seals
from hookseal.formats.documents.base import Document, Duplicate
from hookseal.formats.editors.containers import error_at
from hookseal.formats.entries import Entry
from hookseal.formats.errors import HooksealError
from hookseal.formats.paths import KeyPath, leads_to


def refuse_duplicates_around(document: Document, entries: Sequence[Entry]) -> None:
    """Refuse a duplicate that drops a sealed value, or is above or inside one of `entries`."""
    for duplicate in _with_content(document):
        if _holds_seal(duplicate.dropped) or any(_touches(duplicate, e) for e in entries):
            raise _refusal(document, duplicate)


def refuse_duplicates_above(document: Document, path: KeyPath) -> None:
    """Refuse a duplicate on the way to where a value is to be added."""
    if document.may_have_duplicate_on(path):
        for duplicate in _with_content(document):
            if leads_to(duplicate.path, path):
                raise _refusal(document, duplicate)


def _with_content(document: Document) -> list[Duplicate]:
    """Return the duplicates whose dropped values are not empty."""
    return [duplicate for duplicate in document.duplicates if has_content(duplicate.dropped)]


def has_content(value: Any) -> bool:
    """Return whether a value holds anything but empty lists and mappings."""
    if isinstance(value, dict):
        return any(map(has_content, value.values()))
    if isinstance(value, list):
        return any(map(has_content, value))
    return value is not None


def _holds_seal(value: Any) -> bool:
    if argument_seal(value) or key_seals(value):
        return True
    if isinstance(value, dict):
        return any(map(_holds_seal, value.values()))
    return isinstance(value, list) and any(map(_holds_seal, value))


def _touches(duplicate: Duplicate, entry: Entry) -> bool:
    """Return whether a duplicate key is above an entry or inside it."""
    if not entry.at:
        return False
    # A list's element is the entry itself, or the matcher group that holds it.
    element = entry.at[: len(entry.path) + 1]
    return leads_to(duplicate.path, element) or leads_to(element, duplicate.path)


def _refusal(document: Document, duplicate: Duplicate) -> HooksealError:
    return error_at(
        document,
        duplicate.path,
        f"the key `{duplicate.path[-1]}` is there twice, and only the last counts",
        "if a merge kept both sides, give each its own entry; else delete one of the two",
    )
