"""Keeping only the findings that are new to the model.

With a baseline, those are the findings that it lacks. Without one, they are the findings that the
agent seems to have caused; any others are listed or counted once, and are then known to be old.
"""

import os
import shlex
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hookseal.adapters.calls import STOP_EVENTS, Finding
from hookseal.adapters.folders import relative
from hookseal.runtime.answers.choose import Found, Kept
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.findings.baseline import compare, identity_of
from hookseal.runtime.findings.envelope import MAX_LISTED
from hookseal.runtime.findings.reading import beyond, merge, without
from hookseal.runtime.session import state as run_state
from hookseal.runtime.session.changed_lines import UNRELATED, ChangedLines
from hookseal.runtime.session.changes import Tracker
from hookseal.runtime.session.edit_lines import checksum
from hookseal.runtime.session.state import SessionFile

MAX_UNCERTAIN_LISTED = 5
_MAX_KNOWN = 20_000


class _Known(NamedTuple):
    """What the session knows of one check's findings in one file, by their keys."""

    old: Counter[str]
    reported: Counter[str]  # those that the agent caused
    is_complete: bool  # the check has run on the file, so that any other finding is newer


class _Sorted(NamedTuple):
    """One file's findings, sorted by where they came from."""

    old: list[Finding]
    caused: list[Finding]
    uncertain: list[Finding]  # not known to be old, and not on a line that the agent changed


class NewFindings:
    """Chooses among one entry's findings. A stop repeats all that the agent caused."""

    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker
        self.project = tracker.call.project
        self.at_stop = tracker.request.event in STOP_EVENTS
        self.lines = ChangedLines(tracker.changes(), self.project, tracker.env)
        self._file = SessionFile(tracker.env, f"{tracker.stem}.findings")
        self._dirty: set[str] | None = None

    def keep(self, found: Found) -> Kept:
        """Return the findings to report, the most certain first, with a note on the rest."""
        baseline = found.baseline
        comparison = compare(found.reading, baseline, found.checked, self.lines.likelihood)
        filtered = [each for each in found.results if each.job.reports_only_new and each.findings]
        others = [each for each in found.results if not each.job.reports_only_new]
        always = merge([reading for each in others for reading in each.readings]).findings
        not_in_baseline = _by_file(comparison.new) if baseline and baseline.complete else None
        caused, uncertain = self._sort_all(filtered, not_in_baseline)

        notes = []
        if len(uncertain) > min(MAX_UNCERTAIN_LISTED, MAX_LISTED - len(caused)) and uncertain:
            notes = [self._count_of(uncertain, caused, is_alone=not (caused or always))]
            uncertain = []
        elif uncertain:
            last = "finding is" if len(uncertain) == 1 else f"{len(uncertain)} are"
            advice = "and may be old: fix only what you caused"
            notes = [f"The last {last} not on lines that you changed, {advice}."]
        chosen = [*caused, *always, *uncertain]
        listed = set(chosen)
        new = tuple(finding for finding in comparison.new if finding in listed)
        comparison = comparison._replace(new=new, regressed=bool(new))
        return Kept(chosen, comparison, notes, are_all_certain=not uncertain)

    def _count_of(self, uncertain: list[Finding], caused: list[Finding], is_alone: bool) -> str:
        """Return a note that counts findings. Alone at a stop, it reaches only the person."""
        name, is_for_the_person = self.tracker.name, self.at_stop and is_alone
        files = list(dict.fromkeys(finding.file for finding in uncertain))
        words = ["hook", "check", "--name", name]
        if len(files) <= 3 and not is_for_the_person:  # with files, no stop check runs
            words += files
        noun = "finding is" if len(uncertain) == 1 else "findings are"
        count = f"{len(uncertain)} {'other ' if caused else ''}{noun}"
        who = "the agent" if is_for_the_person else "you"
        return f"{name}: {count} not on lines that {who} changed. `{shlex.join(words)}` lists them."

    def _sort_all(
        self, results: Sequence[CheckResult], not_in_baseline: dict[str, list[Finding]] | None
    ) -> tuple[list[Finding], list[Finding]]:
        """Return the findings that the agent caused and the uncertain ones, and remember both."""
        with self._file as data:
            stored = dict(data)
        clean_times = self.tracker.record.clean_times()

        caused: list[Finding] = []
        uncertain: list[Finding] = []
        updates = {}
        for result in results:
            given = set(result.job.file_names)
            by_file = _by_file(merge(result.readings).findings, result.job.file_names)
            by_key = {}
            for file, findings in by_file.items():
                key = run_state.check_key(result.label, os.path.join(self.project, file))
                known = _known(stored.get(key), clean_times.get(key))
                in_file = self._sort(findings, known, not_in_baseline)
                if self.at_stop or file in given or not file:
                    caused += in_file.caused
                else:  # not again after each edit of some other file
                    caused += beyond(in_file.caused, known.reported, _key)
                uncertain += in_file.uncertain
                by_key[key] = (in_file, known, file in given)

            # A syntax error hides all other findings, and they come back once it is mended.
            may_hide_others = not any(each.old or each.uncertain for each, _, _ in by_key.values())
            for key, (in_file, known, was_given) in by_key.items():
                old, is_complete = dict(known.old), known.is_complete
                if not may_hide_others:
                    old = _keys(in_file.old + in_file.uncertain)
                    is_complete = is_complete or was_given
                updates[key] = [time.time_ns(), old, _keys(in_file.caused), is_complete]
        self._store(updates)
        caused.sort(key=lambda each: (-self.lines.likelihood(each), each.severity != "error"))
        return caused, uncertain

    def _sort(
        self,
        findings: list[Finding],
        known: _Known,
        not_in_baseline: dict[str, list[Finding]] | None,
    ) -> _Sorted:
        if not_in_baseline is not None:
            file = findings[0].file if findings else ""
            new = without(findings, without(findings, not_in_baseline.get(file, ())))
            not_in_baseline[file] = without(not_in_baseline.get(file, ()), new)
            return _Sorted([], [each for each in new if not self._is_someone_elses(each)], [])

        # Of several that are alike, those on unchanged lines are the old ones.
        unpaired = beyond(sorted(findings, key=self.lines.likelihood), known.old, _key)
        old = without(findings, unpaired)
        caused, uncertain = [], []
        for finding in unpaired:
            if self._is_someone_elses(finding):
                old.append(finding)
            elif (
                self.lines.likelihood(finding) != UNRELATED
                or _key(finding) in known.reported
                or (known.is_complete and not self.lines.is_on_someone_elses_line(finding))
            ):
                caused.append(finding)
            else:
                uncertain.append(finding)
        return _Sorted(old, caused, uncertain)

    def _is_someone_elses(self, finding: Finding) -> bool:
        """Return whether a finding is in an uncommitted file that this session has not changed."""
        if finding.file in self.lines.changes or self.lines.likelihood(finding) != UNRELATED:
            return False
        if self._dirty is None:
            self._dirty = {
                relative(file, self.project) for file in self.tracker.uncommitted_files()
            }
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


def _by_file(findings: Sequence[Finding], given: Sequence[str] = ()) -> dict[str, list[Finding]]:
    files: dict[str, list[Finding]] = {file: [] for file in given}
    for finding in findings:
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
