"""Taking over a value of the user's, and giving it back as it was spelt."""

from typing import Any

from hookseal.formats.documents.base import Document
from hookseal.formats.documents.splices import splice_between
from hookseal.formats.entries import Displaced
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import open_document
from hookseal.formats.paths import KeyPath, changed
from hookseal.formats.seals import hash_data


def take(
    document: Document, at: KeyPath, value: Any, earlier: Displaced | None
) -> tuple[Document, Displaced]:
    """Replace a value. `earlier` is given if that is ours, and stands in for the user's already."""
    edited = document.replace(at, value)
    original = _respelt(document, at, earlier) if earlier else document
    if original is None:
        assert earlier
        return edited, earlier
    start, end, ours, _ = splice_between(original.text, edited.text)
    return edited, Displaced(
        original.get(at), start - edited.anchor(at), ours, original.text[start:end]
    )


def give_back(document: Document, at: KeyPath, displaced: Displaced) -> Document:
    """Put the user's value back: in its own spelling, unless the file has been reformatted."""
    return _respelt(document, at, displaced) or document.replace(at, displaced.value)


def _respelt(document: Document, at: KeyPath, displaced: Displaced) -> Document | None:
    """Return the document with the user's text in place of ours, if that gives the right data."""
    text, start = document.text, document.anchor(at) + displaced.offset
    if start < 0 or not text.startswith(displaced.ours, start):
        return None
    text = text[:start] + displaced.theirs + text[start + len(displaced.ours) :]
    try:
        restored = open_document(text, document.format)
    except HooksealError:
        return None
    expected = changed(document.data, at, lambda _: displaced.value)
    return restored if hash_data(restored.data) == hash_data(expected) else None
