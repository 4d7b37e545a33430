"""Taking over values of the user's, and giving them back as they were spelt."""

from collections.abc import Sequence
from functools import partial

from hookseal.formats.documents.base import Document
from hookseal.formats.documents.batches import Edit, replace_all
from hookseal.formats.documents.splices import Splice, splice_between, spliced
from hookseal.formats.entries import Displaced
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import open_document
from hookseal.formats.paths import KeyPath, changed, with_member
from hookseal.formats.seals import hash_data


def take(document: Document, edits: Sequence[Edit]) -> tuple[Document, dict[KeyPath, Displaced]]:
    """Replace values, and return by position what it takes to give each one back."""
    edited, text = replace_all(document, edits), document.text
    drafts = [edited.text] if len(edits) == 1 else [document.draft_replace(*it) for it in edits]
    splices = [splice_between(text, draft) for draft in drafts]
    if spliced(text, splices) != edited.text:  # so the change cannot be shared out among them
        document, first = take(document, edits[: len(edits) // 2])
        document, second = take(document, edits[len(edits) // 2 :])
        return document, first | second

    displaced, growth = {}, 0
    for (start, end, ours, _), at in sorted(zip(splices, (it.path for it in edits), strict=True)):
        offset = start + growth - edited.anchor(at)
        displaced[at] = Displaced(document.get(at), offset, ours, text[start:end])
        growth += len(ours) - (end - start)
    return edited, displaced


def give_back(document: Document, displaced: Sequence[tuple[KeyPath, Displaced]]) -> Document:
    """Put the user's values back: in their own spelling, unless the file has been reformatted."""
    if not displaced:
        return document
    if respelt := _respelt(document, displaced):
        return respelt
    if len(displaced) == 1:
        return document.replace(displaced[0][0], displaced[0][1].value)
    half = len(displaced) // 2
    return give_back(give_back(document, displaced[half:]), displaced[:half])


def _respelt(document: Document, displaced: Sequence[tuple[KeyPath, Displaced]]) -> Document | None:
    """Return the document with the user's texts in place of ours, if that gives the right data."""
    splices, expected = [], document.data
    for at, (value, offset, ours, theirs) in displaced:
        start = document.anchor(at) + offset
        if start < 0 or not document.text.startswith(ours, start):
            return None
        splices.append(Splice(start, start + len(ours), theirs))
        expected = changed(expected, at[:-1], partial(with_member, step=at[-1], value=value))
    try:
        restored = open_document(spliced(document.text, splices), document.format)
    except HooksealError:
        return None
    return restored if hash_data(restored.data) == hash_data(expected) else None
