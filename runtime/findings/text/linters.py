"""Linters that put a rule or a level in a place of their own after `file:line:column`."""

import re

from hookseal.adapters.calls import Finding, Severity
from hookseal.runtime.findings.text.parts import severity_of

OXLINT_RULE = r"[\w@/-]{1,60}\([\w@/.-]{1,80}\)"
RUBOCOP_RULE = r"[A-Z]\w{0,40}(?:/[A-Z]\w{0,80}){1,3}"
PYLINT_RULE = r"[CRWIEF][0-9]{4}"
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
_START = re.compile(rf"[CRWIEF]: |\[?{PYLINT_RULE}|(?:\w++ )?(?:MD[0-9]|[\w@/-]++\()")


def may_be_linter_message(file: str, text: str) -> bool:
    """Return whether `read_linter_message` is worth trying. Most lines fail this quick test."""
    if file.endswith(".go") or " help: " in text or " [Error" in text or " [Warning" in text:
        return True
    return _START.match(text) is not None


def read_linter_message(place: Finding, text: str) -> Finding | None:
    """Return the finding at `place`, if `text` is worded as one of these linters words it."""
    for read in (_pylint, _rubocop, _markdownlint, _oxlint, _golangci):
        if finding := read(place, text):
            return finding
    return None


def severity_of_letter(letter: str) -> Severity:
    """Return the severity for pylint's or rubocop's letter. Only Error and Fatal are errors."""
    return "error" if letter.upper() in ("E", "F") else "warning"


def _pylint(place: Finding, text: str) -> Finding | None:
    """Read `C0114: message (symbol)`, or `[C0114(symbol), function] message`."""
    match = re.match(rf"({PYLINT_RULE}): |\[({PYLINT_RULE})\([\w-]++\), [\w.<>]*+\] ", text)
    if not match:
        return None
    rule, message = match[1] or match[2], text[match.end() :]
    if match[1]:
        message = re.sub(r" \([a-z][a-z0-9-]{2,80}\)$", "", message)
    return place._replace(
        rule=rule,
        message=message,
        severity=severity_of_letter(rule[0]),
        column=None if place.column is None else place.column + 1,  # pylint counts from 0
    )


def _rubocop(place: Finding, text: str) -> Finding | None:
    """Read `C: [Correctable] Style/Name: message`."""
    match = re.match(rf"([CRWIEF]): (\[Correctable\] )?(?:({RUBOCOP_RULE}): )?", text)
    if not match or not (match[3] or place.file.endswith(".rb")):
        return None
    return place._replace(
        rule=match[3] or "",
        message=text[match.end() :],
        severity=severity_of_letter(match[1]),
        fixable=bool(match[2]),
    )


def _markdownlint(place: Finding, text: str) -> Finding | None:
    """Read `error MD009/no-trailing-spaces message`. Older releases print no level."""
    match = re.match(r"(?:(error|warning) )?(MD[0-9]{3})/[\w/-]++:? ", text)
    if not match:
        return None
    message = text[match.end() :]
    return place._replace(rule=match[2], message=message, severity=severity_of(match[1]))


def _oxlint(place: Finding, text: str) -> Finding | None:
    """Read `warning eslint(rule): message help: advice`, or `message [Warning/eslint(rule)]`."""
    if match := re.match(rf"(error|warning|advice) ({OXLINT_RULE}): ", text):
        message = text[match.end() :]
    elif match := re.search(rf" \[(Error|Warning)(?:/({OXLINT_RULE}))?\]$", text):
        message = text[: match.start()]
    elif place.file.endswith(_SCRIPTS) and text.startswith("error: ") and " help: " in text:
        return _with_help(place, text.removeprefix("error: "))  # a syntax error has no rule
    else:
        return None
    return _with_help(place._replace(rule=match[2] or "", severity=severity_of(match[1])), message)


def _with_help(finding: Finding, text: str) -> Finding:
    message, label, advice = text.partition(" help: ")
    return finding._replace(message=message, detail=label.lstrip() + advice)


def _golangci(place: Finding, text: str) -> Finding | None:
    """Read `message (linter)`, and staticcheck's own `message (SA4006)`."""
    if not place.file.endswith(".go"):
        return None
    match = re.search(r" \(([a-z][a-z0-9_]{2,30}|[A-Z]{1,2}[0-9]{4})\)$", text)
    if not match:
        return None
    return place._replace(rule=match[1], message=text[: match.start()])
