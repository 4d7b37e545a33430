"""A merge's conflicts that are only in a tool's own entries, which an install writes anew."""

from collections.abc import Sequence

from hookseal.adapters.disk import Disk
from hookseal.formats.conflicts import sides_of
from hookseal.formats.entries import LedgerRecord
from hookseal.formats.errors import HooksealError
from hookseal.formats.reconcile import reconcile
from hookseal.formats.text import line_number
from hookseal.installer.write.jobs import Job
from hookseal.runtime.project.git import unmerged_texts


def resolved(name: str, job: Job, text: str, record: LedgerRecord, disk: Disk) -> str | None:
    """Return one side of a file's conflicts, if the sides differ only in unedited entries of ours.

    A side may mix two versions of an entry, so it is git's index that shows whether one was edited.
    """
    sides = sides_of(text)
    if sides is None or job.is_any_bytes:
        return None
    try:
        ours, theirs = (reconcile(it, name, job.sites, [], record, force=True).text for it in sides)
        versions = unmerged_texts(job.real, disk.env) or sides
        return sides[0] if ours == theirs and _are_unedited(versions, name, job, record) else None
    except HooksealError:
        return None


def explained(error: HooksealError, text: str) -> HooksealError:
    """Return the error for a file that cannot be edited, as that of a conflict if it has one."""
    if not sides_of(text):
        return error
    hint = "resolve it, keeping either side of hookseal's entries, then run `hook install`"
    line = line_number(text, text.index("<<<<<<< "))
    return HooksealError(
        "a merge conflict here is not only in unedited entries of ours", hint, line=line
    )


def _are_unedited(texts: Sequence[str], name: str, job: Job, record: LedgerRecord) -> bool:
    outcomes = (reconcile(text, name, job.sites, [], record, edit=False) for text in texts)
    return not any(outcome.hand_edits for outcome in outcomes)
