import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookseal.formats.editors.markdown import (
    hash_markdown,
    parsed_spans,
    raw_spans,
)
from hookseal.formats.text import lines_of
from support import samples

MARKER = "<!-- hookseal:begin lint hash=0123456789abcdef -->"
LINES = [
    "",
    "text",
    "```",
    "~~~",
    "<!--",
    "-->",
    "<div>",
    "<PRE>",
    "- a",
    "    b",
    "> q",
    MARKER,
    f"    {MARKER}",
    f"\t{MARKER}",
]


def enclosing(text, spans):
    """The spans that make a marker's line code, or swallow the marker at the end."""
    marked = [n for n, line in enumerate(lines_of(text)) if line.strip() == MARKER]
    return [
        (a, b)
        for a, b, code in spans
        if any(code and a <= n < b for n in marked) or a < marked[-1] < b
    ]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(LINES), max_size=6).map("\n".join))
def test_skipping_the_parser_never_misses_what_encloses_a_marker(text):
    text = f"{text}\n\n{MARKER}\n"
    assert enclosing(text, raw_spans(text)) == enclosing(text, parsed_spans(text))


@pytest.mark.parametrize("suite", samples("suites/markdown/*.json"))
def test_both_ways_agree_on_the_commonmark_examples(suite):
    for example in json.loads(suite.read_text("utf-8")):
        text = f"{example['markdown']}\n{MARKER}\n"
        assert enclosing(text, raw_spans(text)) == enclosing(text, parsed_spans(text))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("* a\n* b", "- a\n- b"),
        ("*so* __strong__", "_so_ **strong**"),
        ("Title\n=====", "# Title"),
        ("one long line of words", "one long\nline of words"),
        ("1. a\n1. b", "1. a\n2. b"),
        ("a|b\n-|-\n1|2", "| a   | b   |\n| --- | --- |\n| 1   | 2   |"),
        ("see https://example.com now", "see <https://example.com> now"),
        ("    code", "```text\ncode\n```"),
        ("2 * 3 and snake_case_", "2 \\* 3 and snake_case\\_"),
        ("a\n\n\n\nb  ", "a\r\n\r\nb"),
    ],
)
def test_a_formatter_does_not_change_the_hash(before, after):
    assert hash_markdown(before) == hash_markdown(after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Run it", "Run it twice"),
        ("Run `a`", "Run `b`"),
        ("# a", "## a"),
        ("[a](x)", "[a](y)"),
        ("a\n\n[r]: x", "a\n\n[r]: y"),
        ("a", "a\n\n<!-- mine -->"),
        ("![a](x)", "![b](x)"),
    ],
)
def test_an_edit_changes_the_hash(before, after):
    assert hash_markdown(before) != hash_markdown(after)
