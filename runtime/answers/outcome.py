"""What came of one check, for a person: in the log, and in `hook check`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from hookseal.adapters.calls import Finding

if TYPE_CHECKING:
    # A check that has "crashed" gave no usable answer: it did not start, say, or ran out of time.
    # A rule that denies or asks has "matched".
    Result = Literal["passed", "failed", "crashed", "skipped", "matched"]


class Outcome:
    def __init__(
        self,
        label: str,
        result: Result,
        seconds: float = 0,
        findings: Sequence[Finding] = (),
        why: str = "",
    ) -> None:
        """`why` is for a check that crashed or was skipped."""
        self.label = label
        self.result = result
        self.seconds = seconds
        self.findings = findings
        self.why = why
