"""Findings in JSON: our envelope, SARIF, bare lists, and a function for each known tool's shape.

Any program may print JSON, so each function first looks for keys that only its tool has.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from hookseal.adapters.calls import Finding, Severity
from hookseal.formats.escapes import without_escapes
from hookseal.runtime.findings.json_fields import (
    counted_from_one,
    first_text,
    get,
    has_keys,
    list_at,
    number_at,
    text_at,
)
from hookseal.runtime.findings.sarif import read_run
from hookseal.runtime.findings.text.arrow_blocks import arrow_blocks
from hookseal.runtime.findings.text.compiler_lines import colon_lines
from hookseal.runtime.findings.text.linters import severity_of_letter
from hookseal.runtime.findings.text.parts import detail_of, unformatted

# Decoded JSON can take thirty times the size of its text. This is about 16 MiB of a real report.
MAX_VALUES = 1_200_000
_MAX_DOCUMENTS = 100_000
_MAX_FAILURES = 20  # each costs a pass over the text
_CHUNK = 65_536
_OPENING = re.compile(r'^[ \t]*+(\{\s*+"|\[\s*+\{\s*+")', re.MULTILINE)
_MILD = (
    *("warning", "warn", "info", "information", "note", "style", "hint", "advice"),
    *("convention", "refactor", "low", "minor", "1"),
)


class Report(NamedTuple):
    """A JSON document that has findings or a score. `start` and `end` are its place in the text."""

    start: int
    end: int
    findings: Iterable[Finding] = ()
    score: float | None = None
    version: str | None = None
    next_steps: tuple[str, ...] = ()
    elided: int = 0
    complete: bool = True


def read_reports(text: str) -> Iterator[Report]:
    """Yield each report that starts a line. A document that is damaged or cut off is no report.

    If a limit leaves findings unread, the last report is an empty one that is not `complete`.
    """
    if not _OPENING.search(text):
        return
    decodable = _within_value_limit(text)
    decoder = json.JSONDecoder(strict=False)
    go_build = []  # `go build -json` has a document for each line that the compiler printed
    has_reports = False
    complete = len(decodable) == len(text)
    at = documents = failures = 0
    while opening := _OPENING.search(decodable, at):
        if documents == _MAX_DOCUMENTS or failures == _MAX_FAILURES:
            complete = complete and not has_reports
            break
        documents += 1
        try:
            document, at = decoder.raw_decode(decodable, opening.start(1))
        except (ValueError, RecursionError) as error:
            failures += 1
            at = max(getattr(error, "pos", 0), opening.end())
            continue
        if get(document, "Action") == "build-output":
            go_build.append(text_at(document, "Output"))
        elif report := _report(document, opening.start(), at):
            has_reports = True
            yield report
    if go_build or not complete:
        yield Report(len(text), len(text), _go_output("".join(go_build)), complete=complete)


def _within_value_limit(text: str) -> str:
    """Return the start of a text that holds at most `MAX_VALUES`, going by brackets and commas."""
    values = 0
    for start in range(0, len(text), _CHUNK):
        values += sum(text.count(mark, start, start + _CHUNK) for mark in "{[,")
        if values > MAX_VALUES:
            return text[:start]
    return text


def _report(document: Any, start: int, end: int) -> Report | None:
    """Return a document as a report, or None if it is some other JSON."""
    findings = _findings_in(document)
    if first := next(findings, None):
        findings = chain([first], findings)
    elif not has_keys(document, "findings") and not has_keys(document, "score"):
        return None

    score = get(document, "score")
    is_valid_score = type(score) in (int, float) and 0 <= score <= 100
    steps = list_at(document, "nextSteps") or [get(document, "nextSteps")]
    return Report(
        start,
        end,
        findings,
        score=score if is_valid_score else None,
        version=text_at(document, "cliVersion") or None,
        next_steps=tuple(step for step in steps if isinstance(step, str)),
        elided=number_at(document, "elided") or 0,
    )


def _findings_in(document: Any) -> Iterator[Finding]:
    if isinstance(document, list):
        for item in document:
            if isinstance(item, dict) and item:
                yield from _item_of_bare_list(item)
        return
    for key, value in document.items():
        if key in _ITEM_READERS and isinstance(value, list):
            for item in filter(None, value):
                yield from _ITEM_READERS[key](item)
        elif isinstance(value, dict):
            yield from _go_vet_package(value)
    yield from _single_finding(document)


def _severity(level: Any) -> Severity:
    return "warning" if text_at(level).lower() in _MILD else "error"


def _help(advice: str) -> str:
    return f"help: {advice}" if advice else ""


def _file(item: Any) -> str:
    return first_text(item, "filePath", "file", "filename", "path")


def _plain_finding(item: Any) -> Finding:
    """Read an item that has the envelope's keys, or ruff's or eslint's names for them."""
    return Finding(
        file=_file(item),
        line=number_at(get(item, "line") or get(item, "location", "row")),
        rule=first_text(item, "rule", "ruleId", "code"),
        message=text_at(item, "message"),
        severity=_severity(get(item, "severity") or get(item, "level")),
        fixable=get(item, "fixable") in (True, "true") or bool(get(item, "fix")),
        column=number_at(get(item, "column") or get(item, "location", "column")),
        detail=text_at(item, "detail") or _advice(item),
    )


def _advice(item: Any) -> str:
    lines = [text_at(line) for line in list_at(item, "detail")]
    lines.append(_help(text_at(item, "fix", "message")))
    lines += [_help(text_at(each, "desc")) for each in list_at(item, "suggestions")]
    return "\n".join(filter(None, lines))


def _envelope_item(item: Any) -> Iterator[Finding]:
    finding = _plain_finding({"message": item} if isinstance(item, str) else item)
    if finding.file or finding.rule or finding.message:
        yield finding


def _item_of_bare_list(item: Any) -> Iterator[Finding]:
    """Read an item of a bare list. Unless it is a known tool's, it must name a file and a fault."""
    known = [*_pylint(item), *_markdownlint(item), *_shellcheck(item)]
    if known:
        yield from known
        return
    # eslint's items have our "filePath" too, and hold their findings one level down.
    for entry in list_at(item, "messages") or [item]:
        finding = _plain_finding(entry)._replace(file=_file(item))
        if finding.file and (finding.rule or finding.message):
            yield finding


def _single_finding(record: dict[str, Any]) -> Iterator[Finding]:
    """Read a document that is one finding, as mypy, ruff, cargo and rustc print on each line."""
    if record.get("reason") == "compiler-message":
        yield from _rustc(record.get("message"))
    elif has_keys(record, "spans", "children", "level"):
        yield from _rustc(record)
    elif has_keys(record, "filename", "location", "message", "code", "fix"):
        yield _plain_finding(record)
    elif has_keys(record, "file", "line", "column", "message", "hint", "code", "severity"):
        yield from _mypy(record)


def _mypy(item: Any) -> Iterator[Finding]:
    if get(item, "severity") != "note":
        detail = detail_of(text_at(item, "hint").split("\n"))
        yield _plain_finding(item)._replace(column=counted_from_one(item, "column"), detail=detail)


def _rustc(item: Any) -> Iterator[Finding]:
    spans = list_at(item, "spans")
    primary = next((span for span in spans if get(span, "is_primary")), None)
    level = text_at(item, "level")
    if not primary or not level.startswith(("error", "warning")):
        return  # a summary, such as "aborting due to 1 previous error"
    place = _outside_foreign_macros(primary)
    suggestions = [span for child in list_at(item, "children") for span in list_at(child, "spans")]
    yield Finding(
        text_at(place, "file_name"),
        number_at(place, "line_start"),
        text_at(item, "code", "code"),
        text_at(item, "message"),
        _severity(level),
        any(get(span, "suggestion_applicability") == "MachineApplicable" for span in suggestions),
        column=number_at(place, "column_start"),
        detail=_rustc_detail(item),
    )


def _outside_foreign_macros(span: Any) -> Any:
    """Return the place in the project that uses a library's macro, for a span inside the macro."""
    place = span
    while re.match(r"[/<]|[A-Za-z]:", text_at(place, "file_name")):
        place = get(place, "expansion", "span")
    return place or span


def _rustc_detail(item: Any) -> str:
    # The rendered form has put the pieces of a suggestion together, unless it is the short one.
    rendered = without_escapes(text_at(item, "rendered"))
    for finding in arrow_blocks(rendered, lambda name: False):
        return finding.detail
    remarks = [text_at(span, "label") for span in list_at(item, "spans")]
    for child in list_at(item, "children"):
        remarks.append(f"{text_at(child, 'level')}: {text_at(child, 'message')}")
        remarks += [text_at(span, "suggested_replacement") for span in list_at(child, "spans")]
    return detail_of(remarks)


def _pyright(item: Any) -> Iterator[Finding]:
    if not has_keys(item, "file", "severity", "message"):
        return
    message, *explanation = text_at(item, "message").split("\n")
    yield _plain_finding(item)._replace(
        line=counted_from_one(item, "range", "start", "line"),
        message=message,
        column=counted_from_one(item, "range", "start", "character"),
        detail=detail_of(explanation),
    )


def _pylint(item: Any) -> Iterator[Finding]:
    rule = first_text(item, "message-id", "messageId")
    if not rule or not has_keys(item, "path", "symbol"):
        return
    message, *lines = text_at(item, "message").split("\n")
    if rule == "R0801":  # the places that are alike, and then their source
        lines = [line for line in lines if line.startswith("==")]
    yield _plain_finding(item)._replace(
        rule=rule,
        message=message,
        severity=severity_of_letter(rule[0]),
        column=counted_from_one(item, "column"),
        detail=detail_of(lines),
    )


def _markdownlint(item: Any) -> Iterator[Finding]:
    names = list_at(item, "ruleNames")
    if not names or not has_keys(item, "fileName"):
        return
    message = text_at(item, "ruleDescription")
    if more := text_at(item, "errorDetail"):
        message += f" [{more}]"
    if context := text_at(item, "errorContext"):
        message += f' [Context: "{context}"]'
    columns = list_at(item, "errorRange")
    yield Finding(
        text_at(item, "fileName"),
        number_at(item, "lineNumber"),
        text_at(names[0]),
        message,
        _severity(get(item, "severity")),
        bool(get(item, "fixInfo")),
        column=number_at(columns[0]) if columns else None,
    )


def _shellcheck(item: Any) -> Iterator[Finding]:
    if has_keys(item, "file", "endColumn", "level", "fix") and type(get(item, "code")) is int:
        yield _plain_finding(item)._replace(rule=f"SC{item['code']}")


def _oxlint_or_biome(item: Any) -> Iterator[Finding]:
    if has_keys(item, "filename", "labels", "message"):
        yield _oxlint(item)
    elif has_keys(item, "category", "location", "severity"):
        yield from _biome(item)


def _oxlint(item: Any) -> Finding:
    labels = list_at(item, "labels")
    span = get(labels[0], "span") if labels else None
    remarks = [*(text_at(label, "label") for label in labels), _help(text_at(item, "help"))]
    if note := text_at(item, "note"):
        remarks.append(f"note: {note}")
    return _plain_finding(item)._replace(
        line=number_at(span, "line"), column=number_at(span, "column"), detail=detail_of(remarks)
    )


def _biome(item: Any) -> Iterator[Finding]:
    """Read an item of biome. Its older releases have `path.file`, `description` and no lines."""
    file = text_at(item, "location", "path") or text_at(item, "location", "path", "file")
    rule = text_at(item, "category")
    if file and rule == "format":
        yield unformatted(file, rule)
    elif file:
        yield Finding(
            file,
            number_at(item, "location", "start", "line"),
            rule,
            first_text(item, "message", "description"),
            _severity(get(item, "severity")),
            "fixable" in list_at(item, "tags"),
            column=number_at(item, "location", "start", "column"),
            detail=detail_of(text_at(advice, "text") for advice in list_at(item, "advices")),
        )


def _golangci(item: Any) -> Iterator[Finding]:
    if not has_keys(item, "FromLinter", "Pos"):
        return
    rule = text_at(item, "FromLinter")
    message, *lines = text_at(item, "Text").split("\n")
    if message.startswith(": # "):  # a package that does not compile, and the compiler's output
        compiled = [each._replace(rule=rule) for each in _go_output("\n".join(lines))]
        if compiled:
            yield from compiled
            return
    fixes = list_at(item, "SuggestedFixes")
    yield Finding(
        text_at(item, "Pos", "Filename"),
        number_at(item, "Pos", "Line"),
        rule,
        message,
        _severity(get(item, "Severity")),
        bool(fixes or get(item, "Replacement")),
        column=number_at(item, "Pos", "Column"),
        detail=detail_of([*lines, *(_help(text_at(fix, "Message")) for fix in fixes)]),
    )


def _go_output(text: str) -> Iterator[Finding]:
    """Return the findings in the output of Go's compiler, which a report quotes."""
    return colon_lines(text, lambda name: False)


def _go_vet_package(package: Any) -> Iterator[Finding]:
    """Read one package of `go vet -json`, which has a list for each analyzer."""
    for analyzer in package:
        for item in list_at(package, analyzer):
            yield from _go_vet(analyzer, item)


def _go_vet(analyzer: str, item: Any) -> Iterator[Finding]:
    place = re.fullmatch(r"(.+?):([0-9]{1,9})(?::([0-9]{1,9}))?", text_at(item, "posn"))
    if not place:
        return
    fixes = list_at(item, "suggested_fixes")
    yield Finding(
        place[1],
        int(place[2]),
        analyzer,
        text_at(item, "message"),
        fixable=bool(fixes),
        column=number_at(place[3]),
        detail=detail_of(_help(text_at(fix, "message")) for fix in fixes),
    )


def _rubocop(file: Any) -> Iterator[Finding]:
    for item in list_at(file, "offenses"):
        rule = text_at(item, "cop_name")
        if not rule or get(item, "corrected"):
            continue
        message, *lines = text_at(item, "message").removeprefix(f"{rule}: ").split("\n")
        yield Finding(
            text_at(file, "path"),
            number_at(item, "location", "line"),
            rule,
            message,
            _severity(get(item, "severity")),
            bool(get(item, "correctable")),
            column=number_at(item, "location", "column"),
            detail=detail_of(lines),
        )


def _bandit(item: Any) -> Iterator[Finding]:
    if has_keys(item, "filename", "test_id", "issue_text"):
        yield Finding(
            text_at(item, "filename"),
            number_at(item, "line_number"),
            text_at(item, "test_id"),
            text_at(item, "issue_text"),
            _severity(get(item, "issue_severity")),
            column=counted_from_one(item, "col_offset"),
        )


# The key under which a tool's report has its list, and the reader of that list's items.
_ITEM_READERS: dict[str, Callable[[Any], Iterator[Finding]]] = {
    "findings": _envelope_item,
    "runs": read_run,
    "generalDiagnostics": _pyright,
    "messages": _pylint,
    "comments": _shellcheck,
    "diagnostics": _oxlint_or_biome,
    "Issues": _golangci,
    "files": _rubocop,
    "results": _bandit,
}
