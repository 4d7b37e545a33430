"""Findings in JSON documents: our envelope, SARIF, bare lists, and the reports of known tools."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from hookseal.adapters.calls import Finding
from hookseal.runtime.findings import json_items
from hookseal.runtime.findings.json_cursor import Cursor
from hookseal.runtime.findings.json_fields import number, text_at
from hookseal.runtime.findings.sarif import read_run

_OPENING = re.compile(r'^[ \t]*(?:\{\s*+"|\[\s*+\{\s*+")', re.MULTILINE)
_STEPS = 400_000
# Each failure costs a pass over the text, so only so many false starts are tried.
_FAILURES = 20
_SUMMARY = ("score", "cliVersion", "nextSteps", "elided")
_GO_BUILD = ("Action", "Output")


class ReportSummary(NamedTuple):
    """What a JSON document says besides its findings, and where it lies in the text."""

    start: int
    end: int
    whole: bool
    score: float | None
    version: str | None
    next_steps: tuple[str, ...]
    elided: int


def read_json(text: str) -> Iterator[Finding | ReportSummary]:
    """The findings of every document that starts a line, each document followed by its summary."""
    cursor = Cursor(text, _STEPS)
    failures = 0
    has_findings = False
    go_build = []  # `go build -json` has a document for each line that the compiler printed
    while failures < _FAILURES and (opening := _OPENING.search(text, cursor.at)):
        cursor.at = opening.start()
        cursor.steps -= 10
        fields: dict[str, Any] = {}
        found, whole = False, True
        try:
            for finding in _document(cursor, fields):
                found = has_findings = True
                yield finding
        except (ValueError, RecursionError):
            failures += 1
            whole = False
            cursor.at = max(cursor.at, opening.start() + 1)
        if fields.get("Action") == "build-output":
            go_build.append(text_at(fields, "Output"))
        gave_up = has_findings and (cursor.steps < 0 or failures == _FAILURES)
        if found or gave_up or "findings" in fields or "score" in fields:
            yield _summary(opening.start(), cursor.at, whole, fields)
    if go_build:
        yield from json_items.go_output("".join(go_build))


def _document(cursor: Cursor, fields: dict[str, Any]) -> Iterator[Finding]:
    """The findings in one JSON document. Its other keys of interest are put in `fields`."""
    for key in cursor.members():
        if key is None:
            yield from json_items.listed(cursor.value())
        elif key == "findings":
            fields[key] = True
            yield from _envelope_findings(cursor)
        elif key == "runs":
            for _ in cursor.members():
                yield from read_run(cursor)
        elif key in json_items.LISTS and cursor.peek() == "[":
            for item in cursor.values():
                yield from json_items.LISTS[key](item)
        elif key in _SUMMARY or key in _GO_BUILD or key in json_items.RECORD_KEYS:
            fields[key] = cursor.value()
        else:
            yield from _go_package(cursor)
    for finding in json_items.on_its_own(fields):
        cursor.steps += 20  # so that a finding on a line costs about as much as one in a list
        yield finding


def _go_package(cursor: Cursor) -> Iterator[Finding]:
    """`go vet -json` has a key for each package, and under it a list for each analyzer."""
    if cursor.peek() != "{":
        return
    for analyzer in cursor.members():
        if cursor.peek() == "[":
            for item in cursor.values():
                yield from json_items.go_vet(analyzer, item)


def _envelope_findings(cursor: Cursor) -> Iterator[Finding]:
    for item in cursor.values():
        if isinstance(item, str):
            item = {"message": item}
        finding = json_items.plain_finding(item)
        if finding.file or finding.rule or finding.message:
            yield finding


def _summary(start: int, end: int, whole: bool, fields: dict[str, Any]) -> ReportSummary:
    score: Any = fields.get("score")
    if type(score) not in (int, float) or not 0 <= score <= 100:
        score = None
    steps = fields.get("nextSteps")
    if not isinstance(steps, list):
        steps = [steps]
    return ReportSummary(
        start,
        end,
        whole,
        score=score,
        version=text_at(fields, "cliVersion") or None,
        next_steps=tuple(step for step in steps if isinstance(step, str)),
        elided=number(fields.get("elided")) or 0,
    )
