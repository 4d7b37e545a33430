"""The diffs in a report, which show no one else's secrets."""

from collections.abc import Collection

from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import folded, is_inside, relative
from hookseal.formats.diff import unified_diff
from hookseal.formats.masking import masked, strings_in
from hookseal.formats.paths import as_given
from hookseal.formats.placements import Text, Value
from hookseal.formats.reconcile import Outcome
from hookseal.installer.report import Edit
from hookseal.installer.write.jobs import Job


def label_of(real: str, disk: Disk) -> str:
    """Return a file's name for a diff: from the project, if it is in that."""
    if is_inside(folded(real), folded(disk.real_project)):
        return relative(real, disk.real_project)
    return real


def diff_of_change(label: str, old: str | None, new: str | None, ours: Collection[str]) -> str:
    diff = unified_diff(label, old, new)
    return _printable(masked(diff, label, old, ours) if old else diff)


def edits_in(job: Job, outcome: Outcome, disk: Disk) -> tuple[Edit, ...]:
    """Return the public form of an outcome's hand edits."""
    edits = []
    for each in outcome.hand_edits:
        label, ours = label_of(job.real, disk), set(strings_in(each.ours))
        diff = _printable(masked(each.diff(label), label, outcome.text, ours))
        edits.append(Edit(job.path, as_given(each.entry.path), each.line, diff, each.is_conflict))
    return tuple(edits)


def own_strings(job: Job, outcome: Outcome) -> set[str]:
    """Return the strings that the tool writes in a file, or wrote there before."""
    values = [each.value for each in job.wanted if isinstance(each, Value)]
    values += [each.text for each in job.wanted if isinstance(each, Text)]
    entries = [state.entry for state in outcome.entry_states if state.entry]
    values += [entry.value for entry in entries if entry.is_all_ours]
    return set(strings_in(values))


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()
