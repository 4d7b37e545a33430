"""From the answers of an entry's checks to one verdict."""

from collections.abc import Iterable, Sequence

from hookseal.adapters.calls import VERDICTS, Verdict, VerdictWord
from hookseal.formats.errors import HooksealError
from hookseal.runtime.answers import Answer, Run, clip, read_answer
from hookseal.runtime.arguments import Check
from hookseal.runtime.check_process import ProcessResult
from hookseal.runtime.findings import Reading, merge
from hookseal.runtime.findings.baseline import Baseline, Comparison, compare, load_baseline
from hookseal.runtime.findings.envelope import render_envelope

_MAX_NOTICE = 2000


class Feedback:
    """Gathers what the checks of one entry have to say, in at most `limit` bytes."""

    def __init__(self, name: str, project: str, limit: int) -> None:
        self.name = name
        self.project = project
        self.limit = limit
        self.answers: list[Answer] = []

    def add(self, check: Check, result: ProcessResult, event: str, files: Sequence[str]) -> None:
        run = Run(self.name, check, result, event, self.project, files)
        self.answers.append(read_answer(run, self.limit))

    def add_rewrite(self, check: Check, files: Sequence[str]) -> None:
        """Tell the model that a check has changed these files."""
        listed = clip(", ".join(files), 2000)
        text = f"{self.name}: `{check.label}` changed {listed}. Read again before you edit."
        self.answers.append(Answer(Verdict("context", text)))

    @property
    def failed(self) -> bool:
        return any(answer.failed for answer in self.answers)

    @property
    def denies(self) -> bool:
        return any(answer.verdict.verdict == "deny" for answer in self.answers)

    def has_news_since(self, count: int) -> bool:
        """Whether, after the first `count` answers, there is anything for the model to act on.
        A check's own failure is none of that."""
        return any(
            answer.reading.findings or (answer.verdict.verdict != "nothing" and not answer.failed)
            for answer in self.answers[count:]
        )

    def conclude(self, checked: Sequence[str] | None) -> tuple[Verdict, Comparison | None]:
        """The strongest verdict, with every reason. `checked` is None after a full scan.

        If the reason is an envelope, the comparison that it reports comes with it.
        """
        reading = merge([answer.reading for answer in self.answers])
        comparison = self._comparison_to_report(reading, checked)
        verdicts = [answer.verdict for answer in self.answers]
        word = _strongest(each.verdict for each in verdicts)
        reasons = _distinct(each.reason for each in verdicts if each.verdict != "nothing")
        notice = clip("\n".join(_distinct(each.notice for each in verdicts)), _MAX_NOTICE)

        if comparison is not None:
            notes = [clip(reason, self.limit // 4) for reason in reasons]
            envelope = render_envelope(
                self.name, reading, comparison, notes=notes, limit=self.limit
            )
            return Verdict(_strongest([word, "context"]), envelope, notice), comparison
        if reasons:
            return Verdict(word, clip("\n\n".join(reasons), self.limit), notice), None
        return Verdict(notice=notice), None

    def _comparison_to_report(
        self, reading: Reading, checked: Sequence[str] | None
    ) -> Comparison | None:
        """None unless there are findings, or a full scan is worse than the baseline."""
        has_own_score = checked is None and reading.score is not None
        if not reading.findings and not has_own_score:
            return None
        comparison = compare(reading, self._baseline(), checked)
        return comparison if reading.findings or comparison.regressed else None

    def _baseline(self) -> Baseline | None:
        try:
            return load_baseline(self.project, self.name)
        except HooksealError as error:
            self.answers.append(Answer(Verdict(notice=f"{self.name}: {error}")))
            return None


def _strongest(words: Iterable[VerdictWord]) -> VerdictWord:
    return VERDICTS[max(map(VERDICTS.index, words), default=0)]


def _distinct(texts: Iterable[str]) -> list[str]:
    return [text for text in dict.fromkeys(texts) if text]
