"""The manual promises that every error ends with a hint."""

import ast

import pytest

from support import ROOT

PACKAGES = ("formats", "adapters", "runtime", "installer")


def may_be_empty(hint):
    """Whether the expression is blank, or has a blank branch. A variable is taken on trust."""
    if isinstance(hint, ast.Constant):
        return not (hint.value or "").strip()
    if isinstance(hint, ast.IfExp):
        return may_be_empty(hint.body) or may_be_empty(hint.orelse)
    return False


def lines_without_a_hint(source):
    lines = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("HooksealError"):
            hints = node.args[1:2] or [word.value for word in node.keywords if word.arg == "hint"]
            if not hints or may_be_empty(hints[0]):
                lines.append(node.lineno)
    return lines


@pytest.mark.parametrize("package", PACKAGES)
def test_every_error_is_made_with_a_hint(package):
    paths = sorted((ROOT / package).rglob("*.py"))
    assert paths
    lacking = [
        f"{path.relative_to(ROOT)}:{line}"
        for path in paths
        for line in lines_without_a_hint(path.read_text("utf-8"))
    ]
    assert lacking == []


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("HooksealError('cause')", [1]),
        ("errors.HooksealError('cause', file=path)", [1]),
        ("HooksealError('cause', '', path)", [1]),
        ("HooksealError('cause', hint=' ')", [1]),
        ("HooksealError('cause', 'do this' if known else '')", [1]),
        ("HooksealError('cause', 'do this')", []),
        ("HooksealError('cause', hint=hint)", []),
    ],
)
def test_a_missing_or_blank_hint_is_found(source, lines):
    assert lines_without_a_hint(source) == lines
