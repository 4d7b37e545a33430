"""A merge's conflicts that are only in a tool's own entries, which an install writes anew."""

import json
from collections.abc import Sequence

from hookseal.adapters.disk import Disk
from hookseal.formats.conflicts import line_of_conflict, sides_of
from hookseal.formats.documents.jsonc import JsonDocument
from hookseal.formats.editors.duplicate_keys import has_content
from hookseal.formats.entries import LedgerRecord
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import DATA_FORMATS, suffix_of
from hookseal.formats.paths import nested
from hookseal.formats.placements import Value
from hookseal.formats.reconcile import reconcile
from hookseal.formats.text import split_bom
from hookseal.installer.write.jobs import Job
from hookseal.runtime.project.git import unmerged_texts


def resolved(name: str, job: Job, text: str, record: LedgerRecord, disk: Disk) -> str | None:
    """Return one side of a file's conflicts, if the sides differ only in unedited entries of ours.

    A side may mix two versions of an entry, so it is git's index that shows whether one was edited.
    """
    if job.is_any_bytes:
        return None
    try:
        sides = [_with_own_keys_once(it, name, job) for it in sides_of(text) or [text]]
        if sides == [text]:
            return None
        rests = {reconcile(it, name, job.sites, [], record, force=True).text for it in sides}
        versions = unmerged_texts(job.real, disk.env) or sides
        return sides[0] if len(rests) == 1 and _are_unedited(versions, name, job, record) else None
    except HooksealError:
        return None


def _with_own_keys_once(text: str, name: str, job: Job) -> str:
    """Drop each second copy of a JSON key that holds only unedited entries of ours.

    Git sees no conflict when two branches add the same key in different lines.
    """
    if DATA_FORMATS.get(suffix_of(job.path)) != "json" or not isinstance(job.sites[0], Value):
        return text
    bom, body = split_bom(text)
    document = JsonDocument(body)
    for path, _ in () if document.has_comments else document.duplicates:
        if all(isinstance(step, str) for step in path):
            alone = json.dumps(nested(path, document.get(path)))
            rest = reconcile(alone, name, job.sites, [], LedgerRecord()).text
            if rest != alone and not has_content(json.loads(rest or "{}")):
                return _with_own_keys_once(bom + document.draft_remove(path), name, job)
    return text


def explained(error: HooksealError, text: str) -> HooksealError:
    """Return the error for a file that cannot be edited, as that of a conflict if it has one."""
    if not (line := line_of_conflict(text)):
        return error
    hint = "resolve it, keeping either side of hookseal's entries, then run `hook install`"
    return HooksealError(
        "a merge conflict here is not only in unedited entries of ours", hint, line=line
    )


def _are_unedited(texts: Sequence[str], name: str, job: Job, record: LedgerRecord) -> bool:
    outcomes = (reconcile(text, name, job.sites, [], record, edit=False) for text in texts)
    return not any(outcome.hand_edits for outcome in outcomes)
