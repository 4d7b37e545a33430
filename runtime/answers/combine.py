"""Combining the results of an entry's checks into one verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from hookseal.adapters.calls import STOP_EVENTS, Finding, Verdict
from hookseal.adapters.folders import relative
from hookseal.formats.light_typing import TYPE_CHECKING, NamedTuple
from hookseal.runtime.answers.results import CheckResult, clip, join_verdicts, reasons_of
from hookseal.runtime.project.roots import place_notes
from hookseal.runtime.request import Request

if TYPE_CHECKING:
    from hookseal.runtime.findings.baseline import Baseline, Comparison
    from hookseal.runtime.findings.reading import Reading

_MAX_NOTICE = 2000
_MAX_LISTED_FILES = 2000  # bytes


class Conclusion(NamedTuple):
    """One verdict for all the checks, and the parts that its reason was made of."""

    verdict: Verdict = Verdict()
    comparison: Comparison | None = None  # with the baseline, if the reason lists findings
    findings: Sequence[Finding] = ()  # the findings that the reason is about
    texts: Sequence[str] = ()  # the reasons that are no findings


class Found(NamedTuple):
    """All that the checks found, before the choice of what to report."""

    results: Sequence[CheckResult]
    reading: Reading
    baseline: Baseline | None
    checked: Sequence[str] | None  # the files that were checked; None after a scan


class Kept(NamedTuple):
    """The findings to report."""

    findings: Sequence[Finding] | None  # in the order to list them; None for all
    comparison: Comparison
    notes: Sequence[str] = ()  # about the findings that are left out, or may be old
    are_all_certain: bool = True  # the model may be asked to fix each of them


def all_findings(found: Found) -> Kept:
    """Keep every finding."""
    from hookseal.runtime.findings.baseline import compare

    return Kept(None, compare(found.reading, found.baseline, found.checked))


def combine(
    request: Request, results: Sequence[CheckResult], keep: Callable[[Found], Kept] = all_findings
) -> Conclusion:
    """Return the strongest verdict with every reason, and with the findings that `keep` chooses."""
    verdicts = [verdict for result in results for verdict in _verdicts_of(result)]
    readings = [reading for result in results for reading in result.readings]
    is_scan = any(result.job.is_scan for result in results)
    if not any(each.findings or (is_scan and each.score is not None) for each in readings):
        return _in_words(request, verdicts)

    from hookseal.formats.errors import HooksealError
    from hookseal.runtime.findings.baseline import load_baseline
    from hookseal.runtime.findings.reading import merge

    baseline = None
    try:
        baseline = load_baseline(request.call.project, request.entry.name)
    except HooksealError as error:
        verdicts.append(Verdict(notice=f"{request.entry.name}: {error}"))
    checked = None if is_scan else [name for each in results for name in each.job.file_names]
    found = Found(results, merge(readings), baseline, checked)
    kept = keep(found)

    is_at_stop = request.event in STOP_EVENTS
    if _has_something_to_list(found, kept, is_at_stop):
        return _with_envelope(request, verdicts, found, kept)
    # At a stop the model hears nothing unless it is held, and a note is no reason to hold it.
    notes = [Verdict(notice=n) if is_at_stop else Verdict("context", n) for n in kept.notes]
    return _in_words(request, [*verdicts, *notes])


def _verdicts_of(result: CheckResult) -> Iterator[Verdict]:
    """Yield what a check said in words, and what the model must know of files that it changed."""
    yield result.verdict
    if result.rewritten:
        job = result.job
        names = ", ".join(relative(file, job.call.project) for file in result.rewritten)
        changed = f"`{result.label}` changed {clip(names, _MAX_LISTED_FILES)}"
        text = f"{job.request.entry.name}: {changed}. Read again before you edit."
        yield Verdict("deny" if job.is_deferred_to_stop else "context", text)


def _has_something_to_list(found: Found, kept: Kept, is_at_stop: bool) -> bool:
    if kept.findings is not None:
        return bool(kept.findings)
    if is_at_stop and found.baseline is not None:  # a finding in the baseline holds no stop
        return kept.comparison.regressed
    return bool(found.reading.findings) or kept.comparison.regressed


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
        result.job.findings_deny and not listed.isdisjoint(result.findings)
        for result in found.results
    )
    word, _, notice = join_verdicts([Verdict("deny" if denies else "context"), *verdicts])
    verdict = Verdict(word, envelope, clip(notice, _MAX_NOTICE))
    return Conclusion(verdict, kept.comparison, kept.findings or (), texts)
