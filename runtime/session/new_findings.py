"""Choosing the findings that are news to the model.

With a baseline, those are the findings that it lacks. Without one, they are the findings that the
agent seems to have caused; any others are told or counted once, and are then known to be old.
"""

import os
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hookseal.adapters.calls import Finding
from hookseal.adapters.folders import relative
from hookseal.runtime.findings.baseline import identity_of
from hookseal.runtime.findings.envelope import MAX_LISTED
from hookseal.runtime.findings.reading import without
from hookseal.runtime.session import state as run_state
from hookseal.runtime.session.changed_lines import UNRELATED, ChangedLines
from hookseal.runtime.session.changes import Tracker
from hookseal.runtime.session.edit_lines import checksum
from hookseal.runtime.session.file import SessionFile

MAX_OTHERS_TOLD = 5
_MAX_KNOWN = 20_000


class Found(NamedTuple):
    """What one check found, in the files that it was given or in others."""

    label: str
    findings: Sequence[Finding]
    files: Sequence[str]


class News(NamedTuple):
    caused: list[Finding]  # the most certain first
    others: list[Finding]  # to be told, once
    counted: list[Finding]  # too many to tell


class _Known(NamedTuple):
    """What the session knows of one check's findings in one file, by their keys."""

    old: Counter[str]
    told: Counter[str]  # those that the agent caused
    is_complete: bool  # the check has run on the file, so that any other finding is newer


class _Outcome(NamedTuple):
    """One file's findings, sorted out."""

    old: list[Finding]
    caused: list[Finding]
    others: list[Finding]


class Sifter:
    """Sifts the findings of one entry's checks. `at_stop` repeats all that the agent caused."""

    def __init__(self, tracker: Tracker, at_stop: bool) -> None:
        self.tracker = tracker
        self.project = tracker.call.project
        self.at_stop = at_stop
        self.lines = ChangedLines(tracker.changes(), self.project, tracker.env)
        self._file = SessionFile(tracker.env, f"{tracker.stem}.findings")
        self._dirty: set[str] | None = None

    def sift(self, found: Sequence[Found], new: Sequence[Finding] | None) -> News:
        """`new` is what the baseline lacks, if there is one."""
        with self._file as data:
            stored = dict(data)
        clean_times = self.tracker.record.clean_times()
        not_in_baseline = None if new is None else _by_file(Found("", new, ()))

        caused: list[Finding] = []
        others: list[Finding] = []
        updates = {}
        for check in found:
            outcomes = {}
            for file, findings in _by_file(check).items():
                key = run_state.check_key(check.label, os.path.join(self.project, file))
                known = _known(stored.get(key), clean_times.get(key))
                outcome = self._sort_out(findings, known, not_in_baseline)
                if self.at_stop or file in check.files or not file:
                    caused += outcome.caused
                else:  # not again after each edit of some other file
                    caused += _beyond(outcome.caused, known.told)
                others += outcome.others
                outcomes[key] = (outcome, known, file in check.files)

            # A syntax error hides all other findings, and they come back once it is mended.
            may_hide_others = not any(each.old or each.others for each, _, _ in outcomes.values())
            for key, (outcome, known, was_given) in outcomes.items():
                old, is_complete = dict(known.old), known.is_complete
                if not may_hide_others:
                    old, is_complete = _keys(outcome.old + outcome.others), is_complete or was_given
                updates[key] = [time.time_ns(), old, _keys(outcome.caused), is_complete]
        self._store(updates)

        caused.sort(key=lambda each: (-self.lines.suspicion(each), each.severity != "error"))
        if len(others) <= MAX_OTHERS_TOLD and len(caused) + len(others) <= MAX_LISTED:
            return News(caused, others, [])
        return News(caused, [], others)

    def _sort_out(
        self,
        findings: list[Finding],
        known: _Known,
        not_in_baseline: dict[str, list[Finding]] | None,
    ) -> _Outcome:
        if not_in_baseline is not None:
            file = findings[0].file if findings else ""
            new = without(findings, without(findings, not_in_baseline.get(file, ())))
            not_in_baseline[file] = without(not_in_baseline.get(file, ()), new)
            return _Outcome([], [each for each in new if not self._is_someone_elses(each)], [])

        # Of several that are alike, those on unchanged lines are the old ones.
        unpaired = _beyond(sorted(findings, key=self.lines.suspicion), known.old)
        old = list((Counter(findings) - Counter(unpaired)).elements())
        caused, others = [], []
        for finding in unpaired:
            if self._is_someone_elses(finding):
                old.append(finding)
            elif (
                self.lines.suspicion(finding) != UNRELATED
                or _key(finding) in known.told
                or (known.is_complete and not self.lines.is_on_someone_elses_line(finding))
            ):
                caused.append(finding)
            else:
                others.append(finding)
        return _Outcome(old, caused, others)

    def _is_someone_elses(self, finding: Finding) -> bool:
        """Whether it is in a file that is dirty, and that this session has not changed."""
        if finding.file in self.lines.changes or self.lines.suspicion(finding) != UNRELATED:
            return False
        if self._dirty is None:
            self._dirty = {relative(file, self.project) for file in self.tracker.dirty_files()}
        return finding.file in self._dirty

    def _store(self, updates: Mapping[str, list[Any]]) -> None:
        with self._file as data:
            for key, update in updates.items():
                data.pop(key, None)
                data[key] = update
            room = _MAX_KNOWN
            for key in reversed(list(data)):
                room -= 1 + len(data[key][1]) + len(data[key][2])
                if room < 0:
                    del data[key]


def _by_file(check: Found) -> dict[str, list[Finding]]:
    files: dict[str, list[Finding]] = {file: [] for file in check.files}
    for finding in check.findings:
        files.setdefault(finding.file, []).append(finding)
    return files


def _known(stored: list[Any] | None, clean_at: int | None) -> _Known:
    if stored and (clean_at is None or clean_at < stored[0]):
        return _Known(Counter(stored[1]), Counter(stored[2]), bool(stored[3]))
    return _Known(Counter(), Counter(), is_complete=clean_at is not None)


def _key(finding: Finding) -> str:
    return f"{checksum(' '.join(identity_of(finding))):x}"


def _keys(findings: list[Finding]) -> dict[str, int]:
    return dict(Counter(map(_key, findings)))


def _beyond(findings: list[Finding], counts: Counter[str]) -> list[Finding]:
    """Those that are left when the counts have cancelled the first ones with their keys."""
    left, counts = [], counts.copy()
    for finding in findings:
        counts[_key(finding)] -= 1
        if counts[_key(finding)] < 0:
            left.append(finding)
    return left
