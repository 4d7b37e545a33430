import difflib
import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from hookseal.formats.diff import unified_diff
from support import put

PIECES = st.lists(st.sampled_from(["a\n", "a\n", "b\n", "}\n", "\n", "c\r\n", "é"]), max_size=14)


def test_git_turns_the_old_text_into_the_new(project):
    @settings(max_examples=200)
    @given(st.lists(PIECES.map("".join), min_size=7, max_size=7), st.booleans())
    def applies(parts, both):
        a, b, c, gone, added, gone_too, added_too = parts
        old, new = a + gone + b + gone_too * both + c, a + added + b + added_too * both + c
        diff = unified_diff("a file", old, new)
        path = put(project / "a file", old)
        if diff:
            command = ["git", "apply", "--whitespace=nowarn"]
            subprocess.run(command, input=diff.encode(), check=True)
        assert path.read_bytes() == new.encode()

    applies()


def test_a_change_in_a_long_file_has_three_lines_of_context():
    old = "".join(f"{number}\n" for number in range(100))
    assert unified_diff("f", old, old.replace("\n50\n", "\n50\nx\n")) == (
        "--- a/f\n+++ b/f\n@@ -49,6 +49,7 @@\n 48\n 49\n 50\n+x\n 51\n 52\n 53\n"
    )


def test_many_scattered_changes_give_the_hunks_that_difflib_does():
    old = [f"line {number}\n" for number in range(1000)]
    new = [f"new {line}" if number % 37 == 5 else line for number, line in enumerate(old)]
    del new[300:320]
    expected = "".join(difflib.unified_diff(old, new, "a/f", "b/f"))
    assert unified_diff("f", "".join(old), "".join(new)) == expected
