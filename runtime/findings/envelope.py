"""The envelope: what the model is told about a check's findings, as one line of JSON."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hookseal.adapters.calls import Finding
from hookseal.runtime import VERSION
from hookseal.runtime.findings.baseline import Comparison
from hookseal.runtime.findings.reading import (
    MAX_DETAIL,
    MAX_MESSAGE,
    MAX_TEXT,
    Reading,
    cut,
    shorten,
    without,
)
from hookseal.runtime.findings.tool_version import version_of

MAX_LISTED = 20

_LABELS = ((75, "good"), (50, "fair"), (0, "poor"))


class _Size(NamedTuple):
    """How many findings are listed, and how many characters each kind of text gets."""

    findings: int
    message: int
    steps: int  # for all of them
    detail: int = 0
    detailed: int = MAX_LISTED  # how many findings, from the first, have their detail
    has_columns: bool = True


def render_envelope(
    name: str,
    reading: Reading,
    comparison: Comparison,
    *,
    notes: Sequence[str] = (),
    only_new: bool = False,
    chosen: Sequence[Finding] | None = None,
    limit: int = 9000,
    advises: bool = True,
) -> str:
    """At most `limit` bytes of UTF-8, or `{}` if the keys alone need more (about 250).

    `counts` cover all that was read. With `only_new`, the list and `elided` cover the new ones;
    with `chosen`, those, in that order. Unless it `advises`, `notes` have to say what to do.
    """
    if chosen is None and not only_new:
        ranked = _ranked(reading.findings, comparison.new)
        total = len(ranked) + reading.elided
    else:
        ranked = _ranked((), comparison.new) if chosen is None else list(chosen)
        total = len(ranked)
    said = [_advice(reading, comparison) if advises else "", *notes, *reading.next_steps]
    steps = [step for step in dict.fromkeys(said) if step]
    errors = sum(finding.severity == "error" for finding in reading.findings)
    envelope: dict[str, Any] = {
        "schemaVersion": f"{name}.hook.v1",
        "cliVersion": reading.version or version_of(name) or VERSION,
        "score": comparison.score,
        "label": next((label for floor, label in _LABELS if comparison.score >= floor), "poor"),
        "counts": {
            "errors": errors,
            "warnings": len(reading.findings) - errors,
            "fixable": sum(finding.fixable for finding in reading.findings),
        },
        "findings": [],
        "elided": total,
        "nextSteps": [],
        "baseline": comparison.baseline,
        "regressed": comparison.regressed,
    }
    for size in _sizes(limit):
        listed = [
            _listed(finding, size, has_detail=place < size.detailed)
            for place, finding in enumerate(ranked[: size.findings])
        ]
        fitted = _fit(steps, size.steps)
        envelope.update(findings=listed, elided=total - len(listed), nextSteps=fitted)
        if len(line := _encode(envelope)) <= limit:
            return line.decode()
    return "{}"


def _ranked(findings: Sequence[Finding], new: Sequence[Finding]) -> list[Finding]:
    old = without(findings, new)
    return [*sorted(new, key=_is_mild), *sorted(old, key=_is_mild)]


def _is_mild(finding: Finding) -> bool:
    return finding.severity != "error"


def _advice(reading: Reading, comparison: Comparison) -> str:
    if count := len(comparison.new):
        are = "finding is" if count == 1 else "findings are"
        return f"{count} {are} new since the baseline and listed first. Fix what is new."
    if comparison.regressed:
        return "The result is worse than the baseline. Fix what your changes introduced."
    if not reading.findings or reading.next_steps:
        return ""
    if comparison.baseline is None:
        return "Fix these findings."
    return "No finding is new since the baseline. Fix those in the code that you changed."


def _sizes(limit: int) -> Iterator[_Size]:
    """Ever smaller sizes. Details and columns go before any finding does."""
    room = min(limit, MAX_TEXT)
    while room > 2000:
        yield _Size(MAX_LISTED, MAX_MESSAGE, room, MAX_DETAIL)
        room = room * 3 // 4
    for detail in (MAX_DETAIL, 600, 400, 250):
        yield _Size(MAX_LISTED, MAX_MESSAGE, 2000, detail)
    for message, room, detail in ((400, 2000, 250), (400, 2000, 160), (200, 1500, 160)):
        yield _Size(MAX_LISTED, message, room, detail)
    for detailed in (MAX_LISTED, 15, 10, 5, 2, 1, 0):
        yield _Size(MAX_LISTED, 160, 800, 120, detailed)
    for count in range(MAX_LISTED, 0, -1):
        yield _Size(count, 120, 400)
        yield _Size(count, 120, 400, has_columns=False)
    for count, message, room in ((1, 120, 120), (1, 60, 60), (1, 60, 0), (0, 0, 60), (0, 0, 0)):
        yield _Size(count, message, room, has_columns=False)


def _fit(steps: list[str], room: int) -> list[str]:
    """Share `room` characters among the steps. What a short one leaves goes to the longer ones."""
    steps = steps[: room // 60]
    fitted = {}
    for done, step in enumerate(sorted(steps, key=len)):
        fitted[step] = shorten(step, room // (len(steps) - done))
        room -= len(fitted[step])
    return [fitted[step] for step in steps]


def _listed(finding: Finding, size: _Size, has_detail: bool) -> dict[str, Any]:
    listed: dict[str, Any] = {"filePath": finding.file, "line": finding.line}
    if finding.column and size.has_columns:
        listed["column"] = finding.column
    listed["rule"] = finding.rule
    listed["severity"] = finding.severity
    listed["message"] = shorten(finding.message, size.message)
    if has_detail and (detail := cut(finding.detail, size.detail)):
        listed["detail"] = detail
    listed["fixable"] = finding.fixable
    return listed


def _encode(envelope: dict[str, Any]) -> bytes:
    text = json.dumps(envelope, ensure_ascii=False, separators=(",", ":"))
    for separator in "\x85\u2028\u2029":  # some readers end a line at these
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    # A lone surrogate becomes "?": strict parsers reject it even as an escape.
    return text.encode(errors="replace")
