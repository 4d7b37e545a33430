"""Combining the results of an entry's checks into one verdict."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hookseal.adapters.calls import Finding, Verdict
from hookseal.formats.light_typing import TYPE_CHECKING, NamedTuple
from hookseal.runtime.answers.results import CheckResult, clip, join_verdicts, reasons_of
from hookseal.runtime.project.roots import place_notes
from hookseal.runtime.request import Request

if TYPE_CHECKING:
    from hookseal.runtime.answers.choose import Found, Keep, Kept
    from hookseal.runtime.findings.baseline import Comparison

_MAX_NOTICE = 2000
_MAX_LISTED_FILES = 2000  # bytes


class Conclusion(NamedTuple):
    """One verdict for all the checks, and the parts that its reason was made of."""

    verdict: Verdict = Verdict()
    comparison: Comparison | None = None  # with the baseline, if the reason lists findings
    findings: Sequence[Finding] = ()  # the findings that the reason is about
    texts: Sequence[str] = ()  # the reasons that are no findings


def combine(
    request: Request, results: Sequence[CheckResult], keep: Keep | None = None
) -> Conclusion:
    """Return the strongest verdict, with every reason and the findings that `keep` chooses.

    With no `keep`, all the findings are reported.
    """
    verdicts = [verdict for result in results for verdict in _verdicts_of(result)]
    readings = [reading for result in results for reading in result.readings]
    is_scan = any(result.job.is_scan for result in results)
    if not any(each.findings or (is_scan and each.score is not None) for each in readings):
        return _in_words(request, verdicts)

    from hookseal.formats.errors import HooksealError
    from hookseal.runtime.answers import choose
    from hookseal.runtime.findings.baseline import load_baseline
    from hookseal.runtime.findings.reading import merge

    baseline = None
    try:
        baseline = load_baseline(request.call.project, request.entry.name)
    except HooksealError as error:
        verdicts.append(Verdict(notice=f"{request.entry.name}: {error}"))
    checked = None if is_scan else [name for each in results for name in each.job.file_names]
    found = choose.Found(request, results, merge(readings), baseline, checked)
    kept = (keep or choose.all_findings)(found)

    if (
        kept.findings
        or kept.comparison.regressed
        or (kept.findings is None and found.reading.findings)
    ):
        return _with_envelope(request, verdicts, found, kept)
    return _in_words(request, verdicts)


def _verdicts_of(result: CheckResult) -> Iterator[Verdict]:
    """Yield what a check said in words, and what the model must know of files that it changed."""
    yield result.verdict
    job, text = result.job, result.rewrite_note
    if result.rewritten and not text:
        names = clip(", ".join(map(job.name_of, result.rewritten)), _MAX_LISTED_FILES)
        changed = f"`{result.label}` changed {names}"
        text = f"{job.request.entry.name}: {changed}. Read again before you edit."
    # A turn that is over needs no news of its files.
    if text and job.event == "post_tool" and not job.is_last_look:
        yield Verdict("deny" if job.is_deferred_to_stop else "context", text)


def _in_words(request: Request, verdicts: Sequence[Verdict]) -> Conclusion:
    word, reason, notice = join_verdicts(verdicts)
    reason, notice = clip(reason, request.agent.max_text), clip(notice, _MAX_NOTICE)
    verdict = Verdict(word if reason else "nothing", reason, notice)
    return Conclusion(verdict, texts=reasons_of(verdicts))


def _with_envelope(
    request: Request, verdicts: Sequence[Verdict], found: Found, kept: Kept
) -> Conclusion:
    """Return a verdict whose reason is the envelope: findings as JSON, and the other reasons."""
    from hookseal.runtime.findings.envelope import render_envelope

    limit, texts = request.agent.max_text, reasons_of(verdicts)
    envelope = render_envelope(
        request.entry.name,
        found.reading,
        kept.comparison,
        notes=[*place_notes(request.call), *kept.notes, *(clip(t, limit // 4) for t in texts)],
        chosen=kept.findings,
        limit=limit,
        advises=kept.are_all_certain,
    )
    listed = set(found.reading.findings if kept.findings is None else kept.findings)
    denies = any(
        result.job.findings_deny and not (listed and listed.isdisjoint(result.findings))
        for result in found.results
    )
    word, _, notice = join_verdicts([Verdict("deny" if denies else "context"), *verdicts])
    verdict = Verdict(word, envelope, clip(notice, _MAX_NOTICE))
    return Conclusion(verdict, kept.comparison, kept.findings or (), texts)
