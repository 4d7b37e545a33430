"""oxlint's graphical form, drawn in ASCII or with box characters."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hookseal.adapters.calls import Finding
from hookseal.runtime.findings.text.linters import OXLINT_RULE
from hookseal.runtime.findings.text.parts import (
    COLUMN,
    FILE,
    LINE,
    REST,
    IsFile,
    column_of,
    detail_of,
    lines_after,
    matches,
)

_ERROR_MARKS = "x\N{MULTIPLICATION SIGN}"
_HEADING = (
    rf"^  (?P<mark>[{_ERROR_MARKS}!⚠>☞]) (?:(?P<rule>{OXLINT_RULE}): )?{REST}\n"
    r"(?P<wrapped>(?:  [|│][^\n]{0,2000}+\n){0,20}+)"
    rf" ++(?:,-|╭─)\[{FILE}:{LINE}:{COLUMN}\]"
)


class _Label(NamedTuple):
    text: str
    line: int
    column: int | None  # of the first mark under that line


def oxlint_blocks(text: str, is_file: IsFile) -> Iterator[Finding]:
    """Read `  ! rule: message`, `,-[file:line:column]`, the labelled source, and `help:`."""
    for match in matches(_HEADING, text):
        body = lines_after(match, rf" (?! [{_ERROR_MARKS}!⚠>☞] )", most=300)
        labels = list(_labels(body))
        wrapped = [line[3:] for line in match["wrapped"].split("\n")]
        line, column = int(match["line"]), column_of(match)
        if len(labels) > 1:
            # The other forms give the declaration, or else the first place. The heading may not.
            declarations = [label for label in labels if "declared here" in label.text]
            _, line, column = (declarations or labels)[0]
        yield Finding(
            match["file"],
            line,
            match["rule"] or "",
            " ".join([match["rest"], *wrapped]),
            "error" if match["mark"] in _ERROR_MARKS else "warning",
            column=column,
            detail=detail_of([*(label.text for label in labels), *_advice(body)]),
        )


def _labels(body: list[str]) -> Iterator[_Label]:
    line, column = 0, None
    for row in body:
        if source := re.match(r" *+([0-9]{1,9}) [|│]", row):
            line, column = int(source[1]), None
        elif marks := re.match(r" ++[:·] ( *+)", row):
            column = column or len(marks[1]) + 1
            label = re.match(r"[ |│]*+[`╰][-─]++ (.*)", row[marks.end() :])
            if label and line:
                yield _Label(label[1], line, column)


def _advice(body: list[str]) -> list[str]:
    """Return the `help:` and `note:` remarks, which come last and may be wrapped."""
    remarks: list[str] = []
    for row in body:
        if row.startswith(("  help: ", "  note: ")):
            remarks.append(row)
        elif remarks:
            remarks[-1] += f" {row.strip()}"
    return remarks
