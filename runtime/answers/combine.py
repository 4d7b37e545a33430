"""From the answers of an entry's checks to one verdict."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from hookseal.adapters.calls import VERDICTS, Finding, Verdict, VerdictWord
from hookseal.formats.errors import HooksealError
from hookseal.runtime.answers.read import Answer, Run, clip, read_answer
from hookseal.runtime.arguments import Check
from hookseal.runtime.findings.baseline import Baseline, Comparison, compare, load_baseline
from hookseal.runtime.findings.envelope import render_envelope
from hookseal.runtime.findings.reading import Reading, merge

if TYPE_CHECKING:
    from hookseal.runtime.session.new_findings import News, Sifter

_MAX_NOTICE = 2000


class Said(NamedTuple):
    """An answer, and the run that gave it."""

    answer: Answer
    run: Run | None = None
    is_sifted: bool = False  # of its findings, only those that are news are told


class Conclusion(NamedTuple):
    verdict: Verdict = Verdict()
    # If the reason is an envelope: the comparison that it reports, and the findings that it is for.
    comparison: Comparison | None = None
    findings: Sequence[Finding] = ()
    texts: Sequence[str] = ()  # the reasons that are no findings


class Feedback:
    """Gathers what the checks of one entry have to say, in at most `limit` bytes."""

    def __init__(
        self, name: str, project: str, limit: int, about_paths: Sequence[str] = ()
    ) -> None:
        self.about_paths = about_paths  # said along with any findings
        self.name = name
        self.project = project
        self.limit = limit
        self.said: list[Said] = []

    def add(
        self,
        run: Run,
        *,
        is_sifted: bool = False,
        holds_stop: bool = False,
        is_repeated: bool = False,
    ) -> Answer:
        """`holds_stop` is for deferred feedback, which the model gets only if the stop is held.
        A failure that `is_repeated` is not told again, but it still denies if it is set to."""
        answer = read_answer(run, self.limit)
        if is_repeated and answer.verdict.verdict != "deny":
            answer = answer._replace(verdict=Verdict())
        if holds_stop and not answer.failed and not answer.is_clean:
            answer = answer._replace(verdict=answer.verdict._replace(verdict="deny"))
        self.said.append(Said(answer, run, is_sifted and bool(answer.reading.findings)))
        return answer

    def add_rewrite(self, check: Check, files: Sequence[str], holds_stop: bool) -> None:
        """Tell the model that a check has changed these files."""
        listed = clip(", ".join(files), 2000)
        text = f"{self.name}: `{check.label}` changed {listed}. Read again before you edit."
        self.said.append(Said(Answer(Verdict("deny" if holds_stop else "context", text))))

    def add_verdict(self, verdict: Verdict) -> None:
        self.said.append(Said(Answer(verdict)))

    @property
    def denies(self) -> bool:
        """For certain: findings that are yet to be sifted may all be old."""
        return any(
            each.answer.verdict.verdict == "deny" and not each.is_sifted for each in self.said
        )

    @property
    def has_text_from_a_check(self) -> bool:
        return any(each.run and each.answer.verdict.reason for each in self.said)

    def conclude(self, checked: Sequence[str] | None, sifter: Sifter | None = None) -> Conclusion:
        """The strongest verdict, with every reason. `checked` is None after a full scan."""
        reading = merge([each.answer.reading for each in self.said])
        has_own_score = checked is None and reading.score is not None
        if not reading.findings and not has_own_score:
            return self._without_findings([])
        baseline = self._baseline()
        if sifter is None:
            comparison = compare(reading, baseline, checked)
            if not reading.findings and not comparison.regressed:
                return self._without_findings([])
            return self._with_findings(reading, comparison, None, [])

        comparison = compare(reading, baseline, checked, sifter.lines.suspicion)
        news = self._news(sifter, comparison.new if baseline and baseline.complete else None)
        unsifted = [each.answer.reading for each in self.said if not each.is_sifted]
        chosen = [*news.caused, *merge(unsifted).findings, *news.others]
        notes = _about_the_rest(self.name, news, sifter.at_stop and not chosen)
        if not chosen:
            return self._without_findings(notes, at_stop=sifter.at_stop)
        told = set(chosen)
        new = tuple(finding for finding in comparison.new if finding in told)
        comparison = comparison._replace(new=new, regressed=bool(new))
        return self._with_findings(reading, comparison, chosen, notes, advises=not news.others)

    def _news(self, sifter: Sifter, new: Sequence[Finding] | None) -> News:
        from hookseal.runtime.session.new_findings import Found

        batches: dict[str, list[tuple[Reading, Sequence[str]]]] = {}
        for answer, run, is_sifted in self.said:
            if run and is_sifted:
                batches.setdefault(run.check.label, []).append((answer.reading, run.files))
        found = [
            Found(
                label,
                merge([reading for reading, _ in its_batches]).findings,
                [file for _, files in its_batches for file in files],
            )
            for label, its_batches in batches.items()
        ]
        return sifter.sift(found, new)

    def _without_findings(self, notes: list[str], at_stop: bool = False) -> Conclusion:
        verdicts = [each.answer.verdict for each in self.said if not each.is_sifted]
        # To tell a count at a stop, it would have to be held.
        verdicts += [
            Verdict(notice=note) if at_stop else Verdict("context", note) for note in notes
        ]
        texts, notice = _reasons(verdicts), _notice(verdicts)
        if not texts:
            return Conclusion(Verdict(notice=notice))
        word = _strongest(each.verdict for each in verdicts)
        return Conclusion(Verdict(word, clip("\n\n".join(texts), self.limit), notice), texts=texts)

    def _with_findings(
        self,
        reading: Reading,
        comparison: Comparison,
        chosen: list[Finding] | None,
        notes: list[str],
        advises: bool = True,
    ) -> Conclusion:
        told = set(reading.findings if chosen is None else chosen)
        verdicts = [
            answer.verdict
            for answer, _, is_sifted in self.said
            if not is_sifted or not told.isdisjoint(answer.reading.findings)
        ]
        texts = _reasons(verdicts)
        steps = [*self.about_paths, *notes, *(clip(text, self.limit // 4) for text in texts)]
        envelope = render_envelope(
            self.name,
            reading,
            comparison,
            notes=steps,
            chosen=chosen,
            limit=self.limit,
            advises=advises,
        )
        word = _strongest(["context", *(each.verdict for each in verdicts)])
        return Conclusion(
            Verdict(word, envelope, _notice(verdicts)), comparison, chosen or (), texts
        )

    def _baseline(self) -> Baseline | None:
        try:
            return load_baseline(self.project, self.name)
        except HooksealError as error:
            self.add_verdict(Verdict(notice=f"{self.name}: {error}"))
            return None


def _about_the_rest(name: str, news: News, is_for_the_person: bool) -> list[str]:
    """What to say of the findings that the agent does not seem to have caused."""
    if news.others:
        which = (
            "The last finding is" if len(news.others) == 1 else f"The last {len(news.others)} are"
        )
        return [f"{which} not on lines that you changed, and may be old: fix only what you caused."]
    if not news.counted:
        return []
    files = list(dict.fromkeys(finding.file for finding in news.counted))
    words = ["hook", "check", "--name", name]
    if len(files) <= 3 and not is_for_the_person:  # with files, no stop check runs
        words += files
    command = shlex.join(words)
    other = "other " if news.caused else ""
    noun = "finding is" if len(news.counted) == 1 else "findings are"
    count = f"{len(news.counted)} {other}{noun}"
    who = "the agent" if is_for_the_person else "you"
    return [f"{name}: {count} not on lines that {who} changed. `{command}` lists them."]


def _strongest(words: Iterable[VerdictWord]) -> VerdictWord:
    return VERDICTS[max(map(VERDICTS.index, words), default=0)]


def _reasons(verdicts: Sequence[Verdict]) -> list[str]:
    reasons = dict.fromkeys(each.reason for each in verdicts if each.verdict != "nothing")
    return [reason for reason in reasons if reason]


def _notice(verdicts: Sequence[Verdict]) -> str:
    notices = dict.fromkeys(each.notice for each in verdicts if each.notice)
    return clip("\n".join(notices), _MAX_NOTICE)
