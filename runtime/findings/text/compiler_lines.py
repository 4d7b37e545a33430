"""Findings that start with their place, as compilers print them, and the lines under them."""

import re
from collections.abc import Iterator

from hookseal.adapters.calls import Finding
from hookseal.runtime.findings.text.linters import may_be_linter_message, read_linter_message
from hookseal.runtime.findings.text.parts import (
    CELL,
    CODE,
    COLUMN,
    FILE,
    LEVEL,
    LINE,
    MAX_DETAIL_LINES,
    REST,
    IsFile,
    TooManyLinesError,
    column_of,
    detail_of,
    lines_after,
    looks_like_path,
    matches,
    read_message,
    severity_of,
)

_CARETS = r"\n[ \t]*+[\^~]"
_COLON_LINE = (
    rf"^(?<!^Did you mean:\n)(?:vet(?:\.exe)?: )?{FILE}{CELL}:{LINE}"
    rf"(?P<span>(?:[:.]{COLUMN}|-[0-9]{{1,9}})(?:[:.-][0-9]{{1,9}}){{0,2}})?"
    rf"(?P<gap>: | - |:| ){REST}"
    rf"(?!{_CARETS})"  # a line with carets under it is quoted source
    # mypy --pretty wraps the message, then quotes the source.
    r"(?P<wrapped>(?:\n(?![^\n:]{1,1000}+:[0-9]) ?\S[^\n]{0,500}+){1,12}"
    r"(?=\n    [^\n]{0,500}+\n    ++\^))?"
)
# The heading over a package's errors in golangci-lint, and what rubocop has put right itself.
_NO_FAULT = r": # \S++$|[CRWIEF]: \[Corrected\] "


def colon_lines(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Read `file:line[:column]: message`, and tsc's pretty `file:line:column - message`."""
    finding: Finding | None = None  # held back until its notes have been read
    notes: list[str] = []
    try:
        for match, rest in _diagnostics(text, is_file):
            following = _finding(match, rest)
            if following:
                yield from _with_notes(finding, notes)
                finding, notes = following, []
            elif finding and len(notes) < MAX_DETAIL_LINES:
                notes.append(_note_on(finding, match, rest))
    except TooManyLinesError:
        yield from _with_notes(finding, notes)
        raise
    yield from _with_notes(finding, notes)


def _diagnostics(text: str, is_file: IsFile) -> Iterator[tuple[re.Match[str], str]]:
    """Yield each line that is a finding or a note, with its text after the place."""
    for match in matches(_COLON_LINE, text):
        rest = match["rest"].strip()
        if match["wrapped"] and re.match(LEVEL, rest):
            rest += match["wrapped"].replace("\n", " ")
        if _is_diagnostic(match, rest, is_file) and not re.match(_NO_FAULT, rest):
            yield match, rest


def _is_diagnostic(match: re.Match[str], rest: str, is_file: IsFile) -> bool:
    name = match["file"]
    # Python's own warnings, Ruby's stack frames and biome's headings have this shape too.
    if not rest or rest.endswith("━") or re.match(r"\w{1,40}Warning: |in [`']", rest):
        return False
    if _has_usual_shape(match, rest) and looks_like_path(name):
        return True
    return is_file(name)


def _has_usual_shape(match: re.Match[str], rest: str) -> bool:
    """Return whether a line has a level or a rule's code, or is punctuated as by a compiler."""
    if re.match(rf"{LEVEL}\b|{CODE}\b|\[{CODE}\(", rest):
        return True
    if match["gap"] != ": ":
        return False
    return bool(match["span"]) or " " not in match["file"]


def _finding(match: re.Match[str], rest: str) -> Finding | None:
    file, column = match["file"], column_of(match)
    finding = None
    if may_be_linter_message(file, rest):
        finding = read_linter_message(Finding(file, int(match["line"]), column=column), rest)
    if finding and finding.rule == "R0801":  # pylint lists the places that are alike
        return finding._replace(detail=detail_of(lines_after(match, "==")))
    if finding:
        return finding

    finding = read_message(file, match["line"], rest, column)
    if finding and file.endswith(".go"):
        return _with_go_lines(finding, match)
    if finding and finding.rule.startswith("TS"):
        return finding._replace(detail=_tsc_explanation(match, is_pretty=match["gap"] == " - "))
    return finding


def _note_on(finding: Finding, match: re.Match[str], rest: str) -> str:
    """Return what a note adds to the finding before it, or "" if it is about something else."""
    note = rest.partition(":")[2].strip()
    if (match["file"], int(match["line"])) == finding[:2]:
        return note
    # gcc's notes all belong to a finding. mypy also prints some that stand alone.
    if finding.file.endswith((".py", ".pyi")) and not note.endswith("defined here"):
        return ""
    if not detail_of([note]):
        return ""
    return f"{note} ({match['file']}:{match['line']})"


def _with_notes(finding: Finding | None, notes: list[str]) -> Iterator[Finding]:
    if finding and notes:
        yield finding._replace(detail=detail_of([finding.detail, *notes]))
    elif finding:
        yield finding


def _with_go_lines(finding: Finding, match: re.Match[str]) -> Finding:
    """Add the lines with which Go continues a message after a tab.

    golangci-lint ends the last of them with its linter's name, and then quotes the source.
    """
    lines = []
    for line in lines_after(match, rf"\t(?![^\n]*+{_CARETS})(?![ \t]*+\^)"):
        lines.append(line.removesuffix(" (typecheck)"))
        if line.endswith(" (typecheck)"):
            return finding._replace(rule="typecheck", detail=detail_of(lines))
    return finding._replace(detail=detail_of(lines))


def _tsc_explanation(match: re.Match[str], is_pretty: bool) -> str:
    if not is_pretty:
        return detail_of(lines_after(match, "  "))
    lines = lines_after(match, r"[ \n]|[0-9]++ |\.\.\.")
    source = r" *+(?:[0-9]++(?: |$)|\.\.\.|[~ ]*+$)"
    return detail_of(line for line in lines if not re.match(source, line))


def bracket_lines(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Read tsc's `file(line,column): error TS2322: message`."""
    pattern = (
        r"^(?P<file>(?:[A-Za-z]:(?=[\\/]))?[^\s:][^:\n]{0,1000}?)"
        rf"\({LINE}(?:,{COLUMN}(?:,[0-9]{{1,9}}){{0,2}})?\) ?: (?={LEVEL}\b){REST}(?!{_CARETS})"
    )
    for match in matches(pattern, text):
        finding = read_message(match["file"], match["line"], match["rest"], column_of(match))
        if not finding or not (looks_like_path(finding.file) or is_file(finding.file)):
            continue
        if finding.rule.startswith("TS"):
            finding = finding._replace(detail=_tsc_explanation(match, is_pretty=False))
        yield finding


def pyright_lines(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Read `  file:line:column - error: message`, an indented explanation, and then `(rule)`."""
    pattern = rf"^  {FILE}:{LINE}:{COLUMN} - (?P<level>error|warning|information): {REST}"
    for match in matches(pattern, text):
        if not (looks_like_path(match["file"]) or is_file(match["file"])):
            continue
        lines = [match["rest"], *lines_after(match, r"  [ \xa0]", most=200)]
        rule = ""
        if tail := re.search(r" \((report\w{1,80})\)$", lines[-1]):
            rule, lines[-1] = tail[1], lines[-1][: tail.start()]
        yield Finding(
            match["file"],
            int(match["line"]),
            rule,
            lines[0],
            severity_of(match["level"]),
            column=column_of(match),
            detail=detail_of(lines[1:]),
        )
