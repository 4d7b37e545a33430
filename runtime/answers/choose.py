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

    request: Request
    results: Sequence[CheckResult]
    reading: Reading
    baseline: Baseline | None
    checked: Sequence[str] | None  # the files that were checked; None after a scan


class Kept(NamedTuple):
    """The findings to report."""

    findings: Sequence[Finding] | None  # in the order to list them; None for all
    comparison: Comparison
    notes: Sequence[str] = ()  # about the findings that may be old
    are_all_certain: bool = True  # the model may be asked to fix each of them


Keep = Callable[[Found], Kept]


def all_findings(found: Found) -> Kept:
    """Keep every finding. At a stop, one that the baseline has is no reason to go on."""
    comparison = compare(found.reading, found.baseline, found.checked)
    if found.request.event in STOP_EVENTS and found.baseline is not None:
        return Kept(sorted(comparison.new, key=lambda each: each.severity != "error"), comparison)
    return Kept(None, comparison)
