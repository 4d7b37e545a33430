"""Findings in the text that compilers and linters print: one function for each form."""

import re
from collections.abc import Callable, Iterator

from hookseal.adapters.calls import Finding, Severity
from hookseal.runtime.findings.text.arrow_blocks import arrow_blocks
from hookseal.runtime.findings.text.compiler_lines import bracket_lines, colon_lines, pyright_lines
from hookseal.runtime.findings.text.oxlint_blocks import oxlint_blocks
from hookseal.runtime.findings.text.parts import (
    CODE,
    COLUMN,
    FILE,
    LINE,
    REST,
    IsFile,
    column_of,
    detail_of,
    lines_after,
    looks_like_path,
    matches,
    read_message,
    severity_of,
    unformatted,
)


def read_text(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Yield the findings in every form that a text has.

    `is_file` says whether a name is certainly a file; other names must look like one.
    """
    for sign, form in _FORMS:
        if sign in text:
            yield from form(text, is_file)


def _eslint_groups(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Read eslint's form: a file's name, with `  line:column  severity  message  rule` rows."""
    row = rf" ++{LINE}:{COLUMN} ++(?P<level>error|warning|✖|⚠) ++{REST}"
    file = ""
    for match in matches(rf"^(?:(?P<file>\S[^\n]{{0,1000}}+)\n)?{row}", text):
        # The last line of a long message can stand where a file's name would.
        name = match["file"]
        if name and (looks_like_path(name) or is_file(name)):
            file = name
        message, _, rule = match["rest"].rstrip().rpartition("  ")
        if not message or " " in rule:
            message, rule = match["rest"], ""
        # eslint says so when handed a file that it was told to leave alone.
        if file and not message.startswith("File ignored "):
            severity: Severity = "error" if match["level"] in ("error", "✖") else "warning"
            line, column = int(match["line"]), column_of(match)
            yield Finding(file, line, rule, message, severity, column=column)


def _ruff_groups(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Read ruff's grouped form: `file:`, with `  line:column rule message` rows under it."""
    pattern = (
        r"^(?:(?P<file>\S[^\n]{0,1000}):\n)?"
        rf" ++(?:cell [0-9]{{1,9}}:)?{LINE}:{COLUMN} ++(?={CODE}:? |[a-z0-9]++-[a-z0-9-]++: ){REST}"
    )
    file = ""
    for match in matches(pattern, text):
        if name := match["file"]:
            file = name if looks_like_path(name) or is_file(name) else ""
        if file and (finding := read_message(file, match["line"], match["rest"], column_of(match))):
            yield finding


def _github_annotations(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Read GitHub's `::error title=rule,file=a.py,line=1,col=8::message`."""
    pattern = rf"^::(?P<level>error|warning|notice) (?P<fields>[^\n]{{1,2000}}?)::{REST}"
    for match in matches(pattern, text):
        pairs = (field.partition("=") for field in match["fields"].split(","))
        fields = {key.strip(): _unescaped(value) for key, _, value in pairs}
        if not fields.get("file"):
            continue
        rule = re.sub(r"^(?:[Rr]uff \((.*)\)|Pyrefly (.*))$", r"\1\2", fields.get("title", ""))
        if " " in rule:
            rule = ""
        message, *remarks = _unescaped(match["rest"]).split("\n")
        # ruff repeats the place and the rule.
        if repeated := re.match(r"[^\n]{1,1000}?:[0-9]++:[0-9]++: (\S+?):? ", message):
            message = message[repeated.end() :] if repeated[1] == rule else message
        line, column = (_number(fields.get(key, "")) for key in ("line", "col"))
        severity, detail = severity_of(match["level"]), detail_of(remarks)
        yield Finding(fields["file"], line, rule, message, severity, column=column, detail=detail)


def _unescaped(text: str) -> str:
    return re.sub("%(0A|0D|25|2C|3A)", lambda escape: chr(int(escape[1], 16)), text)


def _number(text: str) -> int | None:
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else None


def _shellcheck_blocks(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Read `In file line N:`, the source, then `^-- SC2086 (info): message` for each finding."""
    pattern = (
        rf"^In (?P<file>[^\n]{{1,1000}}) line {LINE}:$"
        r"|^(?P<indent>[ \t]*+)\^-*+\^? (?P<rule>SC[0-9]{4})(?: \((?P<level>[a-z]{1,9})\))?: "
        # The corrected line comes after the last of the line's findings.
        rf"{REST}(?:\n\nDid you mean: ?\n(?P<corrected>[^\n]{{1,2000}}+))?"
    )
    file, line = "", 0
    for match in matches(pattern, text):
        if match["file"]:
            file, line = match["file"], int(match["line"])
        elif file:
            yield Finding(
                file,
                line,
                match["rule"],
                match["rest"],
                severity_of(match["level"]),
                column=len(match["indent"]) + 1,
                detail=f"Did you mean: {match['corrected'].strip()}" if match["corrected"] else "",
            )


def _bandit_blocks(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Read `>> Issue: [B101:name] message`, with its severity and its location under it."""
    pattern = (
        rf"^>> Issue: \[(?P<rule>\w{{1,20}}):[\w-]{{1,100}}\] {REST}\n"
        r"(?:(?!>> )[^\n]*+\n){0,5}?   Severity: (?P<level>\w++)[^\n]*+\n"
        rf"(?:   [^\n]*+\n){{0,5}}?   Location: {FILE}:{LINE}(?::{COLUMN})?"
    )
    for match in matches(pattern, text):
        severity: Severity = "warning" if match["level"] == "Low" else "error"
        column = int(match["column"]) + 1 if match["column"] else None  # bandit counts from 0
        line = int(match["line"])
        yield Finding(match["file"], line, match["rule"], match["rest"], severity, column=column)


def _biome_blocks(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Read `file:line:column rule  FIXABLE  ━━━`, with a marked message under it."""
    pattern = (
        rf"^(?P<file>\S[^\n━]{{0,1000}}?)(?::{LINE}:{COLUMN})? (?P<rule>[\w/]{{1,100}}+) "
        rf"(?P<fixable> FIXABLE  )?━++\n\n  (?P<mark>\S) {REST}"
    )
    for match in matches(pattern, text):
        line = int(match["line"]) if match["line"] else None
        severity: Severity = "error" if match["mark"] in "\N{MULTIPLICATION SIGN}✖" else "warning"
        fixable = bool(match["fixable"])
        if match["rule"] == "format":
            yield unformatted(match["file"], "format")
            continue
        finding = Finding(match["file"], line, match["rule"], match["rest"], severity, fixable)
        yield finding._replace(column=column_of(match), detail=detail_of(_biome_advice(match)))


def _biome_advice(heading: re.Match[str]) -> Iterator[str]:
    """Yield the remarks under a heading of biome, and the lines that its fix adds."""
    for line in lines_after(heading, "  ", most=100):
        if line.startswith(("  i ", "  \N{INFORMATION SOURCE} ")):
            yield line[4:]
        elif added := re.match(r"[ 0-9]++│ \+ ", line):
            yield line[added.end() :].replace("·", " ").replace("→", " ")


def _prettier_lines(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Read `[warn] file`, and `[error] file: SyntaxError: message (line:column)`."""
    pattern = rf"^\[warn\] (?P<name>[^\n]{{1,1000}}+)$|^\[error\] {FILE}: (?=\w*Error: ){REST}"
    for match in matches(pattern, text):
        if name := match["name"]:
            if is_file(name) or _is_prettier_path(name, text):
                yield unformatted(name, "prettier")
        elif place := re.search(rf" \({LINE}:{COLUMN}\)$", match["rest"]):
            message = match["rest"][: place.start()]
            line, column = int(place["line"]), column_of(place)
            yield Finding(match["file"], line, "prettier", message, column=column)


def _is_prettier_path(name: str, text: str) -> bool:
    """Tell Prettier's `[warn] a.js` from any logger's `[warn] could not read a.js`."""
    if not looks_like_path(name):
        return False
    may_be_sentence = re.search(r"^[^/\\]* |: ", name)
    return not may_be_sentence or "Prettier" in text[-200:]


def _reformat_lines(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Read the lines in which black, and older releases of `ruff format --check`, name a file."""
    pattern = (
        r"^(?:Would reformat:|would reformat) (?P<name>[^\n]{1,1000}+)$"
        rf"|^error: Failed to parse {FILE}:{LINE}:[0-9]{{1,9}}: {REST}"
    )
    for match in matches(pattern, text):
        if match["name"]:
            yield unformatted(match["name"], "unformatted")
        elif match["file"].endswith((".py", ".pyi")):  # not a broken ruff.toml
            yield Finding(match["file"], int(match["line"]), "invalid-syntax", match["rest"])


def _black_errors(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Read black's line about a file that it cannot parse, in either of its wordings."""
    pattern = (
        rf"^error: cannot (?:parse:|format) {FILE}:"
        rf"(?: Cannot parse[^:\n]{{0,100}}+: )?{LINE}:{COLUMN}"
    )
    for match in matches(pattern, text):
        line, column = int(match["line"]), int(match["column"]) + 1  # black counts from 0
        yield Finding(match["file"], line, "invalid-syntax", "Cannot parse", column=column)


def _rustfmt_diffs(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Read `Diff in file:line:` over each hunk. A file counts once, as with other formatters."""
    pattern = r"^Diff in (?P<file>[^\n]{1,1000}\.rs)(?::| at line )[0-9]{1,9}:$"
    for file in dict.fromkeys(match["file"] for match in matches(pattern, text)):
        yield unformatted(file, "rustfmt")


# Each form's reader, after a piece of text that all output in that form contains.
_FORMS: tuple[tuple[str, Callable[[str, IsFile], Iterator[Finding]]], ...] = (
    (":", colon_lines),
    (")", bracket_lines),
    (" - ", pyright_lines),
    ("--> ", arrow_blocks),
    (",-[", oxlint_blocks),
    ("╭─[", oxlint_blocks),
    ("\n ", _eslint_groups),
    (":\n ", _ruff_groups),
    ("file=", _github_annotations),
    (" SC", _shellcheck_blocks),
    (">> Issue: ", _bandit_blocks),
    ("━", _biome_blocks),
    ("] ", _prettier_lines),
    ("r", _reformat_lines),
    ("error: cannot ", _black_errors),
    ("Diff in ", _rustfmt_diffs),
)
