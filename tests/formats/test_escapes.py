"""ANSI escape sequences are removed, and the text around them is kept."""

import pytest

from hookseal.formats.escapes import without_escapes


@pytest.mark.parametrize(
    ("printed", "plain"),
    [
        ("no escapes [31m", "no escapes [31m"),
        ("\x1b[1;31mred\x1b(B\x1b[m", "red"),
        ("\x1b[?25lhidden cursor\x1b[?25h", "hidden cursor"),
        ("\x1b]8;;https://example.org\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("\x1b]0;title\x07text", "text"),
        ("\x1b]0;a title that never ends\nnext line", "\nnext line"),
        ("cut off\x1b", "cut off"),
    ],
)
def test_each_kind_of_escape_is_removed(printed, plain):
    assert without_escapes(printed) == plain


def test_no_escape_is_split_in_a_long_text():
    assert without_escapes("\x1b[31mab\x1b[0m" * 50_000) == "ab" * 50_000
