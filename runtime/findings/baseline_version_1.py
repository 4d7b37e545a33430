"""Converting the rows of a version 1 baseline.

Release 0.1 read some linters' lines without knowing the linter, which left the rule inside the
message. Later code wrote version 1 too, so a row is converted only if it shows that mistake.
"""

import os
import re

from hookseal.adapters.calls import Finding
from hookseal.runtime.findings.text.linters import PYLINT_RULE, read_linter_message

_SHELL_SUFFIXES = ("", ".sh", ".bash", ".bats", ".dash", ".ksh")
# The linters of golangci-lint that start a message with a code, such as `ST1005: `.
_GO_LINTERS_WITH_CODES = (" (staticcheck)", " (gosimple)", " (stylecheck)", " (gosec)")


def converted(row: Finding) -> Finding:
    """Return a row with the rule and the message that version 2 has for the same output."""
    is_shell_script = os.path.splitext(row.file)[1] in _SHELL_SUFFIXES
    if is_shell_script and re.fullmatch("[1-3][0-9]{3}", row.rule):  # from shellcheck's JSON
        return row._replace(rule=f"SC{row.rule}")
    if not row.rule and row.message.startswith("Similar lines in "):  # from pylint's JSON
        return row._replace(message=row.message.partition(" ==")[0])
    if row.severity != "error":  # a line whose level was not understood counted as an error
        return row

    for line in _printed_lines(row):
        if finding := read_linter_message(Finding(row.file), line):
            return row._replace(rule=finding.rule, message=finding.message)
    return row


def _printed_lines(row: Finding) -> list[str]:
    """Return what the linter may have printed after the place, if the row was misread."""
    if not row.rule:
        return [row.message, f"error: {row.message}"]
    if _has_rule_from_start(row):
        return [f"{row.rule}: {row.message}"]
    # Whatever stood in brackets at the end was taken for the rule.
    is_from_rubocop = re.match(r"[CRWIEF]: ", row.message)
    if is_from_rubocop or row.rule == "Error":
        return [f"{row.message} [{row.rule}]"]
    return []


def _has_rule_from_start(row: Finding) -> bool:
    """Return whether a row's rule was a prefix, and its message still ends in a name."""
    if row.file.endswith(".go"):
        return "-" in row.rule or row.message.endswith(_GO_LINTERS_WITH_CODES)
    if not re.fullmatch(PYLINT_RULE, row.rule):
        return False
    # A message can end in a word in brackets, but the symbols of pylint's errors have hyphens.
    is_error = row.rule.startswith(("E", "F"))
    return not is_error or re.search(r" \(\w++-[\w-]++\)$", row.message) is not None
