"""The envelope: what the model is told about a check's findings, as one line of JSON."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hookseal.adapters.calls import Finding
from hookseal.runtime import VERSION
from hookseal.runtime.findings.baseline import Comparison
from hookseal.runtime.findings.reading import (
    MAX_MESSAGE,
    MAX_TEXT,
    Reading,
    shorten,
    without,
)
from hookseal.runtime.findings.tool_version import version_of

MAX_LISTED = 20

_LABELS = ((75, "good"), (50, "fair"), (0, "poor"))


class _Size(NamedTuple):
    """How much an envelope holds."""

    step_characters: int  # for all the next steps together
    message_characters: int = MAX_MESSAGE
    findings: int = MAX_LISTED
    details: int = 0  # how many findings, from the first, have their detail
    has_columns: bool = True


def render_envelope(
    name: str,
    reading: Reading,
    comparison: Comparison,
    *,
    notes: Sequence[str] = (),
    chosen: Sequence[Finding] | None = None,
    limit: int = 9000,
    advises: bool = True,
) -> str:
    """Return the envelope in at most `limit` bytes of UTF-8, or `{}` if its keys need more.

    The keys need about 250. `counts` cover the whole reading. With `chosen`, the list and `elided`
    cover only the chosen findings, in their order. If `advises` is False, the usual first step is
    left out, and `notes` have to say what to do.
    """
    if chosen is None:
        ranked = _ranked(reading.findings, comparison.new)
        total = len(ranked) + reading.elided
    else:
        ranked = list(chosen)
        total = len(ranked)
    advice = _advice(reading, comparison) if advises else ""
    steps = [step for step in dict.fromkeys([advice, *notes, *reading.next_steps]) if step]
    errors = sum(finding.severity == "error" for finding in reading.findings)
    envelope: dict[str, Any] = {
        "schemaVersion": f"{name}.hook.v1",
        "cliVersion": reading.version or version_of(name) or VERSION,
        "score": comparison.score,
        "label": _label(comparison.score, ranked),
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
            _listed(finding, size, has_detail=place < size.details)
            for place, finding in enumerate(ranked[: size.findings])
        ]
        fitted = _fit(steps, size.step_characters)
        envelope.update(findings=listed, elided=total - len(listed), nextSteps=fitted)
        if len(line := _encode(envelope)) <= limit:
            return line.decode()
    return "{}"


def _label(score: float, reported: Sequence[Finding]) -> str:
    """Return a word for the score. It is not `good` beside an error, which a model might skip."""
    label = next((label for floor, label in _LABELS if score >= floor), "poor")
    return "fair" if label == "good" and not all(map(_is_warning, reported)) else label


def _ranked(findings: Sequence[Finding], new: Sequence[Finding]) -> list[Finding]:
    """Return the findings with the new ones first, and errors before warnings."""
    old = without(findings, new)
    return [*sorted(new, key=_is_warning), *sorted(old, key=_is_warning)]


def _is_warning(finding: Finding) -> bool:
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
    """Yield ever smaller sizes: drop details, then shorten texts, then drop findings."""
    room = min(limit, MAX_TEXT)
    for step_characters in (room, room * 3 // 4):
        yield _Size(step_characters, details=MAX_LISTED)
    for details in range(MAX_LISTED, -1, -1):
        yield _Size(room // 2, details=details)

    yield _Size(room // 4, message_characters=400)
    yield _Size(room // 5, message_characters=200)

    for findings in range(MAX_LISTED, -1, -1):
        yield _Size(min(400, room // 5), 120, findings, has_columns=False)
    yield _Size(0, findings=0)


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
    listed["message"] = shorten(finding.message, size.message_characters)
    if has_detail and finding.detail:
        listed["detail"] = finding.detail
    listed["fixable"] = finding.fixable
    return listed


def _encode(envelope: dict[str, Any]) -> bytes:
    text = json.dumps(envelope, ensure_ascii=False, separators=(",", ":"))
    for separator in "\x85\u2028\u2029":  # some readers end a line at these
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    # A lone surrogate becomes "?": strict parsers reject it even as an escape.
    return text.encode(errors="replace")
