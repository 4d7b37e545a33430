"""rustc's and ruff's findings: a heading, ` --> file:line:column`, and marked-up source."""

import re
from collections.abc import Iterator

from hookseal.adapters.calls import Finding
from hookseal.runtime.findings.text.parts import (
    CELL,
    COLUMN,
    FILE,
    LINE,
    REST,
    IsFile,
    column_of,
    detail_of,
    lines_after,
    matches,
    read_message,
    unformatted,
)

_HEADING = rf"^(?=\S){REST}[^\n]*+\n *+--> {FILE}{CELL}:{LINE}(?::{COLUMN})?"
_BODY = r" |[0-9]++ ++[|+~-]|\.\.\.|(?:note|help|info): "
_LINT_NAME = (
    r"= note: `#\[(?:warn|deny|forbid)\(([\w:]++)\)\]`"
    r"|= note: (?:requested on the command line with )?`-[DWF] ([\w:-]++)`"
)
_CLIPPY_LINK = r"= help: for further information visit \S{0,100}/rust-clippy/[^\s#]*+#(\w++)"
# The kinds of line under a heading.
_REMARK = re.compile(r"(?: *+= )?((?:note|help|info): .*)")
_PLACE = re.compile(r" *+--> (.*)")
_SOURCE = re.compile(r" *+[0-9]++ ++([|+~-])(.*)")
_MARKS = re.compile(r"(?:\.\.\.)? *+\|(?:[|^_/+~-]*+(?: ++|$))*+")
_MARKS_OF_A_CHANGE = re.compile(r" *+\| *+[+~][+~ ]*+")


def arrow_blocks(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Read each block that has ` --> file:line:column` under its heading."""
    # rustc names a lint only the first time, so later findings are known by their wording.
    lints: dict[str, str] = {}
    for match in matches(_HEADING, text):
        if match["rest"].startswith("unformatted: "):
            yield unformatted(match["file"], "unformatted")
            continue
        finding = read_message(match["file"], match["line"], match["rest"], column_of(match))
        if not finding:
            continue
        body = _body(match)
        is_rust = finding.file.endswith(".rs")
        rule = finding.rule
        if is_rust and not rule:
            wording = _wording(finding.message)
            rule = _lint_in("\n".join(body)) or lints.get(wording, "")
            lints[wording] = rule
        yield finding._replace(rule=rule, detail=detail_of(_remarks(body, is_rust)))


def _body(heading: re.Match[str]) -> list[str]:
    """Return the lines under a heading, up to a blank line or the next heading.

    A note that has a place of its own looks like a heading, and is part of the body.
    """
    starts_no_block = r"(?:(?=[ nh])|(?![^\n]*+\n *+--> ))"
    return lines_after(heading, rf"(?={_BODY}){starts_no_block}", most=300)


def _wording(message: str) -> str:
    """Return what the messages of one lint have in common."""
    if re.search(r" (?:is|are) never (?:used|read|constructed)$", message):
        return "dead" if not message.startswith("value ") else "assigned"
    words = re.sub(r"`[^`]*+`|[0-9]++|\band\b|s\b|,", "", message)
    return " ".join(words.split())


def _lint_in(body: str) -> str:
    """Return the name of the lint that a block's notes give, or ""."""
    if link := re.search(_CLIPPY_LINK, body):
        return f"clippy::{link[1]}"
    if name := re.search(_LINT_NAME, body):
        return (name[1] or name[2]).replace("-", "_")
    if "note: the lint level is defined here" in body:
        return _marked_name(body.partition("note: the lint level is defined here")[2])
    return ""


def _marked_name(snippet: str) -> str:
    """Return the name over the first carets, as in `#![deny(missing_docs)]`."""
    match = re.search(r"(?m)^([^\n]*+)\n( *+\| *+)(\^++)", snippet)
    if not match:
        return ""
    name = match[1][len(match[2]) :][: len(match[3])]
    return name if re.fullmatch(r"[\w:]+", name) else ""


def _remarks(body: list[str], is_rust: bool) -> list[str]:
    """Return the labels, notes, help and suggested code, without the quoted source."""
    remarks = [""]
    is_suggestion = False  # under rustc's `help:`, the source is shown as it should be
    for line, following in zip(body, [*body[1:], ""], strict=False):
        if remark := _REMARK.match(line):
            remarks.append(remark[1])
            is_suggestion = is_rust and line.startswith("help: ")
        elif place := _PLACE.match(line):
            is_suggestion = False
            if not re.search(r"^/rustc/|[\\/]rustlib[\\/]", place[1]):
                remarks[-1] += f" ({place[1]})"
        elif source := _SOURCE.match(line):
            is_changed = source[1] in "+~" or _MARKS_OF_A_CHANGE.fullmatch(following)
            if is_changed or (is_suggestion and source[1] == "|"):
                remarks.append(source[2])
        elif marks := _MARKS.match(line):
            remarks.append(line[marks.end() :])
        elif re.match(r" {5,}+(?!:::|- |-$)", line):  # a note's next line
            remarks[-1] += f"\n{line.strip()}"
    return remarks
