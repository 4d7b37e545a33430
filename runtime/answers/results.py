"""What came of running one job."""

from __future__ import annotations

from collections.abc import Iterable

from hookseal.adapters.calls import AFTER_A_TOOL, STOP_EVENTS, VERDICTS, Finding, Verdict
from hookseal.formats.light_typing import TYPE_CHECKING, Literal, NamedTuple
from hookseal.runtime.arguments import as_label
from hookseal.runtime.request import Job

if TYPE_CHECKING:
    from hookseal.runtime.answers.replacements import Effects
    from hookseal.runtime.findings.reading import Reading

Status = Literal["passed", "failed", "crashed", "skipped", "matched"]


class CheckResult(NamedTuple):
    """One check's answer. `verdict` is what it said in words, and `readings` has its findings."""

    job: Job
    verdict: Verdict = Verdict()
    readings: tuple[Reading, ...] = ()  # one for each process whose output was read for findings
    effects: Effects | None = None
    crash: str = ""  # why there is no usable answer: the check did not start, say, or timed out
    damage: str = ""  # what the check did to files that nobody named
    rewritten: tuple[str, ...] = ()  # the job's files that the check changed
    rewrite_note: str = ""  # for the model, on the changes that stayed and those that were undone
    is_advice: bool = False  # the check has stated context, which is no failure
    listed_folders: tuple[str, ...] = ()  # where it ran and listed all that it found
    timed_out: bool = False
    is_repeated: bool = False  # the model has had this very failure, so the verdict is dropped
    seconds: float = 0

    @property
    def label(self) -> str:
        """The command that ran, as its hook declares it."""
        check = self.job.declared
        return as_label(check.scan_text if self.job.is_scan else check.text)

    @property
    def findings(self) -> list[Finding]:
        return [finding for reading in self.readings for finding in reading.findings]

    @property
    def status(self) -> Status:
        """One word for a person. A check that only rewrote the files it was given has passed."""
        if self.job.skip_reason:
            return "skipped"
        if self.job.verdict or (self.job.check.redact and self.effects and not self.crash):
            return "matched"
        if self.damage:
            return "failed"
        if self.crash:
            return "crashed"
        # After a tool, context is a complaint. At other events it is what the check is there for.
        complains = self.verdict.verdict == "context" and self.job.event in AFTER_A_TOOL
        objects = self.verdict.verdict in ("ask", "deny")
        return "failed" if self.findings or complains or objects or self.is_repeated else "passed"

    @property
    def why(self) -> str:
        """The reason for a status that the check's own words do not explain."""
        return self.job.skip_reason or self.damage or self.crash

    @property
    def denies(self) -> bool:
        """Whether the check denies for certain. Findings at a stop may all turn out to be old."""
        by_findings = self.job.findings_deny and self.job.request.event not in STOP_EVENTS
        return self.verdict.verdict == "deny" or (by_findings and bool(self.findings))


def join_verdicts(verdicts: Iterable[Verdict]) -> Verdict:
    """Return the strongest of the verdicts, with each reason and each notice once."""
    verdicts = list(verdicts)
    word = VERDICTS[max((VERDICTS.index(each.verdict) for each in verdicts), default=0)]
    notices = dict.fromkeys(each.notice for each in verdicts if each.notice)
    return Verdict(word, "\n\n".join(reasons_of(verdicts)), "\n".join(notices))


def with_notices(verdict: Verdict, notices: Iterable[str]) -> Verdict:
    """Return the verdict with further notices for the person."""
    return join_verdicts([verdict, *(Verdict(notice=notice) for notice in notices)])


def reasons_of(verdicts: Iterable[Verdict]) -> list[str]:
    """Return what the verdicts say to the model, each reason once."""
    reasons = (each.reason for each in verdicts if each.verdict != "nothing" and each.reason)
    return list(dict.fromkeys(reasons))


def join_effects(results: Iterable[CheckResult]) -> Effects | None:
    """Return the effects of checks that ran in this order, as one."""
    effects = None
    for result in results:
        if result.effects is not None:
            effects = result.effects.after(effects)
    return effects


def clip(text: str, limit: int) -> str:
    """Return the text within `limit` bytes. It loses its middle, as a summary tends to be last."""
    start = text[:limit].encode(errors="replace")
    if len(start) <= limit and len(text) <= limit:
        return start.decode()
    head = start[: limit * 2 // 3]
    tail = text[-limit:].encode(errors="replace")[-(limit // 4) :]
    return f"{head.decode(errors='ignore')}\n[...]\n{tail.decode(errors='ignore')}"
