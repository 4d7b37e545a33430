"""From what checks printed and how they ended, to one verdict."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from hookseal.adapters.calls import GUARD_EVENTS, STOP_EVENTS, VERDICTS, Verdict, VerdictWord
from hookseal.formats.errors import HooksealError
from hookseal.formats.escapes import without_escapes
from hookseal.runtime import globs
from hookseal.runtime.arguments import Check
from hookseal.runtime.check_process import ProcessResult
from hookseal.runtime.findings import Reading, merge, read_output
from hookseal.runtime.findings.baseline import Baseline, Comparison, compare, load_baseline
from hookseal.runtime.findings.envelope import render_envelope

_RULE = "To deny, a check exits 1 or 2 with its reason on stdout."
_SYNONYMS: dict[str, VerdictWord] = {"block": "deny", "allow": "nothing", "none": "nothing"}
_TRACEBACK = "Traceback (most recent call last)"


def clip(text: str, limit: int) -> str:
    """`text` within `limit` bytes, losing its middle: a tool's summary tends to come last."""
    raw = text[:limit].encode(errors="replace")
    if len(raw) <= limit and len(text) <= limit:
        return raw.decode()
    head, tail = raw[: limit * 2 // 3], text[-limit:].encode(errors="replace")[-(limit // 4) :]
    return f"{head.decode(errors='ignore')}\n[...]\n{tail.decode(errors='ignore')}"


def crash_of(result: ProcessResult) -> str:
    """Why a check that gave no usable answer did not, in a line."""
    if result.failure:
        return result.failure
    lines = result.stderr[-2000:].strip().splitlines()
    ended = f"exited {result.code}" if result.code >= 0 else f"was killed by signal {-result.code}"
    return f"{ended}: {lines[-1].strip()[:300]}" if lines else ended


def has_crashed(result: ProcessResult) -> bool:
    return bool(result.failure or result.code < 0 or (result.code and _TRACEBACK in result.stderr))


def reading_of(check: Check, result: ProcessResult, project: str, files: Sequence[str]) -> Reading:
    reading = read_output(result.stdout, result.stderr, project, files)
    kept = tuple(f for f in reading.findings if not globs.matches(f.file, check.exclude))
    text = reading.text if len(kept) == len(reading.findings) else ""
    return reading._replace(
        findings=kept, text=text, complete=reading.complete and not result.was_cut
    )


def _stated(stdout: str) -> dict[str, Any] | None:
    """The JSON object in which a check gave its verdict, alone or as its last line."""
    if len(stdout) > 1_000_000:
        return None
    for text in (stdout.strip(), stdout.strip().rpartition("\n")[2]):
        try:
            answer = json.loads(text) if text.startswith("{") else None
        except (ValueError, RecursionError):
            continue
        if answer is not None and ("verdict" in answer or answer.keys() <= {"reason", "notice"}):
            return dict(answer)
    return None


def _word_of(answer: dict[str, Any]) -> str:
    """The stated verdict under its own name if it is a synonym. It may be no verdict at all."""
    word = answer.get("verdict")
    return "nothing" if word is None else _SYNONYMS.get(str(word), str(word))


def _strongest(words: Iterable[VerdictWord]) -> VerdictWord:
    return VERDICTS[max(map(VERDICTS.index, words), default=0)]


class _Outcome(NamedTuple):
    """A verdict, and whether it stands in for the answer of a check that failed to give one."""

    verdict: Verdict
    failed: bool = False


class Feedback:
    """Gathers what the checks of one entry have to say."""

    def __init__(self, name: str, project: str, limit: int) -> None:
        self.name = name
        self.project = project
        self.limit = limit
        self.outcomes: list[_Outcome] = []
        self.readings: list[Reading] = []

    def add(self, check: Check, result: ProcessResult, event: str, files: Sequence[str]) -> None:
        """`event` is the one that the check was written for, or the unified one most like it."""
        if check.protocol == "claude" and not result.failure:
            from hookseal.runtime.claude_scripts import verdict_of

            verdict = verdict_of(result, event)
        elif result.failure or result.code < 0:
            verdict = None
        elif (answer := _stated(result.stdout)) is not None:
            word = _word_of(answer)
            if word in VERDICTS:
                verdict = self._from_answer(word, answer)
            else:
                result = ProcessResult(failure=f"gave the unknown verdict {word[:40]!r}")
                verdict = None
        else:
            verdict = self._from_output(check, result, event, files)
        if verdict is None:
            self.outcomes.append(_Outcome(self._after_failure(check, result, event), failed=True))
        else:
            self.outcomes.append(_Outcome(verdict))

    def _from_answer(self, word: VerdictWord, answer: dict[str, Any]) -> Verdict:
        reason = str(answer.get("reason") or "")
        if word in ("ask", "deny") and not reason.strip():
            reason = f"{self.name} objects to this."
        return Verdict(word, reason, str(answer.get("notice") or ""))

    def _from_output(
        self, check: Check, result: ProcessResult, event: str, files: Sequence[str]
    ) -> Verdict | None:
        """None is a crash."""
        said = without_escapes(clip(result.stdout, 4 * self.limit)).strip()
        after_tool = event in ("post_tool", "post_tool_failure")
        if after_tool or (check.handler and not result.code):
            if has_crashed(result) and not said:
                return None
            if check.handler:
                result.stderr = ""
            reading = reading_of(check, result, self.project, files)
            self.readings.append(reading if reading.findings or result.code == 0 else Reading())
            if reading.findings and event in GUARD_EVENTS:
                return Verdict("deny")
            if reading.findings or not result.code:
                return Verdict()
            if not (result.stdout.strip() or result.stderr.strip()):
                return Verdict("context", f"{self.name}: `{check.label}` {crash_of(result)}.")
            text = reading.text.strip()
            return Verdict("context", f"{self.name} reports:\n{text}") if text else Verdict()
        if not result.code:
            is_context = said and event in ("session_start", "subagent_start", "prompt_submit")
            return Verdict("context", said) if is_context else Verdict()
        can_deny = event in GUARD_EVENTS or ":" in event
        denies = can_deny and result.code in (1, 2) and said and not has_crashed(result)
        return Verdict("deny", said) if denies else None

    def _after_failure(self, check: Check, result: ProcessResult, event: str) -> Verdict:
        """The verdict for a check that crashed, ran out of time or did not start."""
        message = f"{self.name}: `{check.label}` {crash_of(result)}."
        if event in GUARD_EVENTS and check.on_error == "deny":
            return Verdict("deny", f"{message} It is set to deny when it fails.", message)
        if event in ("post_tool", "post_tool_failure"):
            return Verdict("context", message, message)
        if event not in GUARD_EVENTS:
            return Verdict(notice=message)
        notice = f"{message} Nothing was blocked. {_RULE}"
        if result.timed_out and event not in STOP_EVENTS:
            return Verdict("context", message, notice)
        return Verdict(notice=notice)

    def rewrote(self, check: Check, files: Sequence[str]) -> None:
        listed = clip(", ".join(files), 2000)
        text = f"{self.name}: `{check.label}` changed {listed}. Read again before you edit."
        self.outcomes.append(_Outcome(Verdict("context", text)))

    @property
    def verdicts(self) -> list[Verdict]:
        return [outcome.verdict for outcome in self.outcomes]

    @property
    def failed(self) -> bool:
        return any(outcome.failed for outcome in self.outcomes)

    @property
    def denies(self) -> bool:
        return any(verdict.verdict == "deny" for verdict in self.verdicts)

    @property
    def news(self) -> int:
        """How much there is for the model to act on. A check's own failure is none of that."""
        answers = [outcome.verdict for outcome in self.outcomes if not outcome.failed]
        told = sum(answer.verdict != "nothing" for answer in answers)
        return told + sum(len(reading.findings) for reading in self.readings)

    def baseline(self) -> Baseline | None:
        try:
            return load_baseline(self.project, self.name)
        except HooksealError as error:
            self.outcomes.append(_Outcome(Verdict(notice=f"{self.name}: {error}")))
            return None

    def conclude(self, checked: Sequence[str] | None) -> tuple[Verdict, Comparison | None]:
        """The strongest verdict, with every reason. `checked` is None after a full scan.

        If the reason is an envelope, the comparison that it reports comes with it.
        """
        reading = merge(self.readings)
        word = _strongest(v.verdict for v in self.verdicts)
        reasons = list(dict.fromkeys(v.reason for v in self.verdicts if v.verdict != "nothing"))
        reasons = [reason for reason in reasons if reason]
        reason = clip("\n\n".join(reasons), self.limit)
        comparison = self._comparison_to_report(reading, checked)
        if comparison is not None:
            notes = [clip(text, self.limit // 4) for text in reasons]
            reason = render_envelope(self.name, reading, comparison, notes=notes, limit=self.limit)
            word = _strongest([word, "context"])
        notice = "\n".join(dict.fromkeys(v.notice for v in self.verdicts if v.notice))
        return Verdict(word if reason else "nothing", reason, clip(notice, 2000)), comparison

    def _comparison_to_report(
        self, reading: Reading, checked: Sequence[str] | None
    ) -> Comparison | None:
        """None unless there are findings, or a full scan is worse than the baseline."""
        scored = checked is None and reading.score is not None
        if not (reading.findings or scored):
            return None
        comparison = compare(reading, self.baseline(), checked)
        return comparison if reading.findings or comparison.regressed else None
