"""Findings in JSON: our envelope, a list of findings, and SARIF. Any field may be of any type."""

import re
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from hookseal.adapters.calls import Finding
from hookseal.runtime.findings.json_cursor import Cursor

_OPENING = re.compile(r'^[ \t]*(?:\{\s*+"|\[\s*+\{\s*+")', re.MULTILINE)
_STEPS = 400_000
_RESULTS = 100_000
# Each failure costs a pass over the text, so only so many false starts are tried.
_FAILURES = 20
_SUMMARY = ("score", "cliVersion", "nextSteps", "elided")
_MILD = ("warning", "warn", "info", "information", "note", "style", "hint", "low", "minor", "1")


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
    while failures < _FAILURES and (opening := _OPENING.search(text, cursor.at)):
        cursor.at = opening.start()
        cursor.steps -= 10
        fields: dict[str, Any] = {}
        found, whole = False, True
        try:
            for finding in _document(cursor, fields):
                found = True
                yield finding
        except (ValueError, RecursionError):
            failures += 1
            whole = False
            cursor.at = max(cursor.at, opening.start() + 1)
        if found or "findings" in fields or "score" in fields:
            yield _summary(opening.start(), cursor.at, whole, fields)


def _document(cursor: Cursor, fields: dict[str, Any]) -> Iterator[Finding]:
    """The findings in one JSON document. What its summary needs is put in `fields`."""
    for key in cursor.members():
        if key is None:
            yield from _listed(cursor)
        elif key == "findings":
            fields[key] = True
            yield from _envelope_findings(cursor)
        elif key == "runs":
            for _ in cursor.members():
                yield from _run(cursor)
        elif key in _SUMMARY:
            fields[key] = cursor.value()


def _envelope_findings(cursor: Cursor) -> Iterator[Finding]:
    for item in cursor.values():
        if isinstance(item, str):
            item = {"message": item}
        finding = _finding(item)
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
        version=_text(fields, "cliVersion") or None,
        next_steps=tuple(step for step in steps if isinstance(step, str)),
        elided=_number(fields.get("elided")) or 0,
    )


def _listed(cursor: Cursor) -> Iterator[Finding]:
    """One item of a bare list. Any program may print a list, so it must name a file and a fault."""
    item = cursor.value()
    # eslint's items have our "filePath" too, and hold their findings one level down.
    for entry in _items(item, "messages") or [item]:
        finding = _finding(entry)._replace(file=_file(item))
        if finding.file and (finding.rule or finding.message):
            yield finding


def _finding(item: Any) -> Finding:
    level = _get(item, "severity") or _get(item, "level")
    return Finding(
        file=_file(item),
        line=_number(_get(item, "line") or _get(item, "location", "row")),
        rule=_first_text(item, "rule", "ruleId", "code"),
        message=_text(item, "message"),
        severity="warning" if str(level).lower() in _MILD else "error",
        fixable=_get(item, "fixable") in (True, "true") or bool(_get(item, "fix")),
    )


def _file(item: Any) -> str:
    return _first_text(item, "filePath", "file", "filename", "path")


def _first_text(item: Any, *keys: str) -> str:
    for key in keys:
        if text := _text(item, key):
            return text
    return ""


class _Result(NamedTuple):
    """A SARIF result, and its references to tables that may come later in the run."""

    finding: Finding
    base: str
    artifact: int | None
    rule: int | None


def _run(cursor: Cursor) -> Iterator[Finding]:
    """The findings in one run of a SARIF report."""
    results: list[_Result] = []
    rules: list[tuple[str, str]] = []
    artifacts: list[tuple[str, str]] = []
    bases = None
    try:
        for key in cursor.members():
            if key == "results":
                for item in filter(_is_fault, cursor.values()):
                    if len(results) == _RESULTS:
                        raise ValueError("too many results")
                    results.append(_result(item))
            elif key == "tool":
                rules = list(_rules(cursor))
            elif key == "artifacts":
                artifacts = [_uri(_get(item, "location")) for item in cursor.values()]
            elif key == "originalUriBaseIds":
                bases = cursor.value()
    except ValueError:
        # A report that was cut off still gives the results before the cut.
        yield from _resolved(results, rules, artifacts, bases)
        raise
    yield from _resolved(results, rules, artifacts, bases)


def _rules(cursor: Cursor) -> Iterator[tuple[str, str]]:
    """The id and the default level of each rule under a SARIF tool's `driver.rules`."""
    for tool_key in cursor.members():
        if tool_key != "driver":
            continue
        for driver_key in cursor.members():
            if driver_key != "rules":
                continue
            for rule in cursor.values():
                yield _text(rule, "id"), _text(rule, "defaultConfiguration", "level")


def _is_fault(result: Any) -> bool:
    """Whether a result is a fault: not a check that passed, not suppressed, not since fixed."""
    if not _get(result, "message") and not _get(result, "ruleId"):
        return False
    if _text(result, "kind") not in ("", "fail", "open", "review"):
        return False
    if _text(result, "baselineState") == "absent":
        return False
    suppressions = _items(result, "suppressions")
    return not any(_text(each, "status") in ("", "accepted") for each in suppressions)


def _result(result: Any) -> _Result:
    locations = _items(result, "locations")
    place = _get(locations[0], "physicalLocation") if locations else None
    uri, base = _uri(_get(place, "artifactLocation"))
    finding = Finding(
        uri,
        _number(_get(place, "region", "startLine")),
        _text(result, "ruleId") or _text(result, "rule", "id"),
        _text(result, "message", "text") or _text(result, "message", "markdown"),
        _text(result, "level"),
        bool(_get(result, "fixes")),
    )
    artifact = _number(_get(place, "artifactLocation", "index"))
    return _Result(finding, base, artifact, _number(_get(result, "ruleIndex")))


def _resolved(
    results: list[_Result],
    rules: list[tuple[str, str]],
    artifacts: list[tuple[str, str]],
    bases: Any,
) -> Iterator[Finding]:
    """Complete each result from the run's tables. This empties `results`."""
    levels = dict(rules)
    results.reverse()
    while results:  # popped, so that a large run is not held twice
        finding, base, artifact, index = results.pop()
        uri = finding.file
        if not uri:
            uri, base = _row(artifacts, artifact)
        rule = finding.rule or _row(rules, index)[0]
        level = finding.severity or levels.get(rule)
        severity = "error" if level == "error" else "warning"
        yield finding._replace(file=_path(uri, base, bases), rule=rule, severity=severity)


def _row(table: list[tuple[str, str]], index: int | None) -> tuple[str, str]:
    if index is None or index >= len(table):
        return "", ""
    return table[index]


def _uri(location: Any) -> tuple[str, str]:
    return _text(location, "uri"), _text(location, "uriBaseId")


def _path(uri: str, base: str, bases: Any) -> str:
    """The path that a SARIF URI stands for, given the name of its base."""
    for _ in range(8):  # bases may name each other in a circle
        if not (base and uri) or uri.startswith(("file:", "/")):
            break
        folder, base = _uri(_get(bases, base))
        if folder:
            uri = f"{folder.removesuffix('/')}/{uri}"
    uri = re.sub(r"^file:(?://(?:localhost)?(?=/))?(?:/(?=[A-Za-z](?::|%3[Aa])))?", "", uri)
    return re.sub(r"(?:%[0-9A-Fa-f]{2})+", _unescaped, uri)


def _unescaped(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("%", "")).decode(errors="replace")


def _get(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _items(value: Any, key: str) -> list[Any]:
    found = _get(value, key)
    return found if isinstance(found, list) else []


def _text(value: Any, *path: str) -> str:
    found = _get(value, *path)
    # Interned, because a large report repeats its files, rules and levels many times.
    return sys.intern(str(found)) if type(found) in (str, int) else ""


def _number(value: Any) -> int | None:
    digits = re.fullmatch(r"([0-9]{1,9})(?:\.0)?", str(value))
    return int(digits[1]) if digits else None
