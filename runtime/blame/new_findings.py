"""Choosing the findings to report: those that the same check did not give before the agent's work.

Each is reported once after an edit, and again at the stop if it is still there.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from hookseal.adapters.calls import STOP_EVENTS, Finding
from hookseal.runtime.answers.choose import Found, Kept
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.blame import beforehand, from_scratch
from hookseal.runtime.blame.lines import added_lines
from hookseal.runtime.blame.tally import (
    Tally,
    by_kind,
    file_in,
    in_files,
    key_of,
    kind_of,
    tally_of,
)
from hookseal.runtime.blame.work import Earlier, Work
from hookseal.runtime.findings.baseline import compare
from hookseal.runtime.findings.envelope import MAX_LISTED
from hookseal.runtime.findings.failed_tests import FAILED_TEST
from hookseal.runtime.findings.kinds import is_unused
from hookseal.runtime.findings.reading import beyond, merge, union_of, without
from hookseal.runtime.request import Job
from hookseal.runtime.session.reports import note_clean, still_reported
from hookseal.runtime.session.tracker import Tracker

MAX_UNCERTAIN_AFTER_EDIT = 5


class _Judged(NamedTuple):
    """One check's findings that are not known to be old."""

    new: list[Finding]
    uncertain: list[Finding]
    has_moved: bool = False  # some findings were left out since another file has lost the like


class NewFindings:
    """Chooses among the findings of one entry's checks."""

    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker
        self.record = tracker.record
        self.work = Work(tracker)
        self.is_at_stop = tracker.request.event in STOP_EVENTS

    def keep(self, found: Found) -> Kept:
        """Return the findings to report, the most certain first, and note that they were."""
        work = self.work
        comparison = compare(found.reading, found.baseline, found.checked, work.is_on_own_line)
        has_baseline = found.baseline is not None and found.baseline.complete
        unaccepted = tally_of(comparison.new) if has_baseline else None

        to_judge = [each for each in found.results if each.job.reports_only_new and each.findings]
        judged = [(each.job, self._judge(each, unaccepted)) for each in to_judge]
        due = [(job, self._due(job, each, unaccepted)) for job, each in judged]
        new = union_of([each.new for _, each in due])
        new.sort(key=lambda each: each.severity != "error")
        uncertain = without(union_of([each.uncertain for _, each in due]), new)
        if not self.is_at_stop:
            uncertain = uncertain[:MAX_UNCERTAIN_AFTER_EDIT]
        always = union_of([r.findings for r in found.results if not r.job.reports_only_new])
        if self.is_at_stop and unaccepted is not None:
            always = _among(always, unaccepted)

        chosen = [*new, *without(always, new), *uncertain]
        for (job, its_judged), (_, its_due) in zip(judged, due, strict=True):
            self._note(job, its_judged, its_due, listed=tally_of(chosen[:MAX_LISTED]))
        regressions = tuple(_among(chosen, tally_of(comparison.new)))
        is_worse = bool(regressions) or self._has_own_score_fallen(found)
        comparison = comparison._replace(new=regressions, regressed=is_worse)
        return Kept(chosen, comparison, _notes(len(new), len(uncertain)), not uncertain)

    # Which findings are new

    def _judge(self, result: CheckResult, unaccepted: Tally | None) -> _Judged:
        job = result.job
        findings = merge(result.readings).findings
        others = [each for each in findings if each.rule != FAILED_TEST]
        tests = self._newly_failing(job, [each for each in findings if each.rule == FAILED_TEST])
        if not others:
            return _Judged(tests, [])

        earlier = beforehand.earlier_findings(self.work, result, tally_of(others))
        if earlier is None and job.check.takes_files and not job.is_scan:
            earlier = from_scratch.earlier_findings(self.work, result, others, self._reported(job))
        if not job.check.takes_files:
            beforehand.note_that_it_gives_findings(self.tracker, job.declared)

        unjudged = [each for each in others if not earlier or each.rule in earlier.unjudged_rules]
        exact = _Judged([], [])
        if earlier:
            exact = self._compare(job, without(others, unjudged), earlier)
            if earlier.hiding - tally_of(others):  # the session may only have brought them to light
                unjudged, exact = unjudged + exact.new, exact._replace(new=[])
        guessed = self._guess(unjudged, unaccepted)
        new = [*tests, *exact.new, *guessed.new]
        return _Judged(new, exact.uncertain + guessed.uncertain, exact.has_moved)

    def _compare(self, job: Job, findings: list[Finding], earlier: Earlier) -> _Judged:
        """Counts say how many findings are new, and the session's lines say which."""
        present = tally_of(findings)
        surplus = present - earlier.findings
        candidates = [each for each in findings if key_of(each) in surplus]
        candidates.sort(
            key=lambda each: key_of(each) in earlier.findings and self.work.is_on_own_line(each)
        )
        appeared = beyond(candidates, earlier.findings, key_of)

        changed = self.work.paths.keys() & set(job.file_names)
        lost = earlier.lost + by_kind(in_files(earlier.findings - present, changed))
        in_own_files = [each for each in appeared if each.file in self.work.paths]
        moved = without(in_own_files, beyond(in_own_files, lost, kind_of))
        left = sorted(without(appeared, moved), key=_place)
        uncertain = _among(left, earlier.doubtful)
        return _Judged(without(left, uncertain), uncertain, has_moved=bool(moved))

    def _guess(self, findings: list[Finding], unaccepted: Tally | None) -> _Judged:
        """Judge findings whose past is not known: by the baseline, or else by their lines."""
        is_on_own_line = self.work.is_on_own_line
        if unaccepted is not None:
            findings = _among(
                sorted(findings, key=lambda each: not is_on_own_line(each)), unaccepted
            )
        findings = [each for each in findings if not self._is_someone_elses(each)]
        if unaccepted is not None:
            return _Judged(sorted(findings, key=_place), [])
        new = [each for each in findings if not each.file or is_on_own_line(each)]
        return _Judged(new, without(findings, new))

    def _is_someone_elses(self, finding: Finding) -> bool:
        """Return whether a finding is in an uncommitted file that this session has not changed."""
        return finding.file not in self.work.paths and finding.file in self._uncommitted

    @cached_property
    def _uncommitted(self) -> set[str]:
        return set(map(self.work.name_of, self.tracker.uncommitted_files()))

    def _newly_failing(self, job: Job, tests: list[Finding]) -> list[Finding]:
        """Return the failed tests, except those that have failed since an earlier turn ended."""
        name = job.declared.identity
        failing = tally_of(tests)
        old = Counter(self.record.table("old_failures").get(name, {}))
        # With `{files}`, a test that is not listed may not have been run.
        old = old if job.check.names_files else old & failing
        self.record.update(failing={name: failing | old}, old_failures={name: old})
        return beyond(tests, old, key_of)

    def _has_own_score_fallen(self, found: Found) -> bool:
        """Return whether a scan's own score is below both the baseline's and the earlier one."""
        baseline, score = found.baseline, found.reading.score
        if not (baseline and baseline.own_score) or score is None or found.checked is not None:
            return False
        states = [beforehand.state_before(self.tracker, r.job.declared) for r in found.results]
        earlier = [state["score"] for state in states if state.get("score") is not None]
        return score < min([baseline.score, *earlier])

    # Which of those the model is to hear of now

    def _reported(self, job: Job, table: str = "reported") -> Tally:
        return Counter(self.record.table(table).get(job.declared.identity, {}))

    def _due(self, job: Job, judged: _Judged, unaccepted: Tally | None) -> _Judged:
        is_first_look = job.event == "post_tool" and not (job.is_scan or job.is_last_look)
        if is_first_look:
            new = beyond(judged.new, self._reported(job), key_of)
            new = [each for each in new if not self._awaits_its_use(job, each)]
            return _Judged(new, beyond(judged.uncertain, self._reported(job, "doubted"), key_of))

        new = judged.new if unaccepted is None else _among(judged.new, unaccepted)
        held = self._reported(job, "held")
        if job.is_last_look:  # a stop check and the gate insist
            new = beyond(new, held, key_of)
        return _Judged(new, beyond(judged.uncertain, held, key_of))

    def _awaits_its_use(self, job: Job, finding: Finding) -> bool:
        """Return whether a partial edit has just added something unused, and the stop will look."""
        request, path = self.tracker.request, self.work.paths.get(finding.file)
        is_rechecked = request.entry.last_look and job.check.recheck
        if not (is_rechecked and request.call.tool == "file_edit" and is_unused(finding)):
            return False
        if path not in self.tracker.before_call:
            return False
        before = self.tracker.contents.get(self.tracker.before_call[path])
        if before is None:
            return self.work.earlier.get(finding.file) is not None and self.work.is_on_own_line(
                finding
            )
        return finding.line in added_lines(before, self.work.present(finding.file))

    def _note(self, job: Job, judged: _Judged, due: _Judged, listed: Tally) -> None:
        """Record what has been reported. A finding that goes and returns is reported again."""
        name = job.declared.identity
        unlisted = tally_of(due.new) - listed
        new = tally_of(judged.new)
        elsewhere = still_reported(job, self._reported(job), checked=map(file_in, new))
        tables = {
            "reported": {name: Counter(elsewhere) + (new - unlisted)},
            "doubted": {name: self._reported(job, "doubted") | tally_of(judged.uncertain)},
        }
        if self.is_at_stop:
            # What was counted but not listed holds no further stop either.
            told = tally_of([*judged.new, *judged.uncertain]) if any(due[:2]) else Counter()
            tables["held"] = {name: self._reported(job, "held") | told}
        self.record.update(**tables)
        if not any(judged) and not job.is_scan:
            note_clean(self.tracker, job)


def _among(findings: Sequence[Finding], tally: Tally) -> list[Finding]:
    """Return the findings that a tally has room for, in order."""
    return without(findings, beyond(findings, tally, key_of))


def _place(finding: Finding) -> tuple[str, int]:
    return finding.file, finding.line or 0


def _notes(new: int, uncertain: int) -> list[str]:
    if not uncertain:
        return []
    which = "This finding is" if uncertain == 1 else f"These {uncertain} findings are"
    if new:
        which = "The last finding is" if uncertain == 1 else f"The last {uncertain} are"
    return [f"{which} not on lines that you changed, and may be older: fix only what you caused."]
