"""Choosing which of the checks' findings to report. This is loaded only when there are some."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hookseal.adapters.calls import STOP_EVENTS, Finding
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.findings.baseline import Baseline, Comparison, compare
from hookseal.runtime.findings.reading import Reading
from hookseal.runtime.request import Request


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
    return Kept(None, compare(found.reading, found.baseline, found.checked))


Keep = Callable[[Found], Kept]


def has_something_to_list(request: Request, found: Found, kept: Kept) -> bool:
    """Return whether the answer is to list findings, or a score that has fallen."""
    if kept.findings is not None:
        return bool(kept.findings)
    if request.event in STOP_EVENTS and found.baseline is not None:
        return kept.comparison.regressed  # a finding in the baseline holds no stop
    return bool(found.reading.findings) or kept.comparison.regressed
