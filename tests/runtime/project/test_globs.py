import re
import subprocess

import pytest
from driving import git
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from hookseal.runtime.project.globs import matches
from support import put

PATHS = [
    "a.py",
    "b.txt",
    "a.pyi",
    "gen/a.py",
    "src/a.py",
    "src/gen/b.py",
    "src/x/y/a.py",
    "a.py.d/b",
    "a b.py",
]
PARTS = st.sampled_from(
    ["*", "**", "*.py", "a.py", "src", "gen", "?.py", "[ab].*", "[!a].py", "a*", "*e*", "a\\ b.py"]
)
PATTERNS = st.tuples(
    st.sampled_from(["", "/"]),
    st.lists(PARTS, min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "/"]),
).map("".join)


def test_patterns_mean_what_they_mean_to_git(project):
    git("init")

    @given(PATTERNS)
    def agrees(pattern):
        put(project / ".gitignore", pattern)
        ignored = subprocess.run(["git", "check-ignore", *PATHS], capture_output=True, text=True)
        assert [path for path in PATHS if matches(path, [pattern])] == ignored.stdout.splitlines()

    agrees()


def test_the_last_pattern_that_fits_decides():
    assert [
        matches(path, ["*.py", "!gen/", "gen/keep.py"])
        for path in ("a.py", "gen/a.py", "gen/keep.py")
    ] == [True, False, True]


NAMES = [
    *"a b z F 1 ] [ - ! ^ # \\ ~ _ + #a a# a1 ab a] [a a-b a.b a/b d/a d/1 d/#a".split(),  # noqa: SIM905
    *(" ", "\t", "\x01", "a ", "a  ", " a", "a\t", "a\\", "a.py", "a.py "),
]
CLASSES = "alnum alpha blank cntrl digit graph lower print punct space upper xdigit unknown"


def ignored_by_git(project, pattern):
    (project / ".gitignore").write_bytes(f"{pattern}\n".encode())
    command = ["git", "check-ignore", "--stdin", "-z"]
    done = subprocess.run(command, input="\0".join(NAMES), capture_output=True, text=True)
    assert done.stderr == ""
    return done.stdout.split("\0")[:-1]


def test_classes_spaces_and_comments_mean_what_they_mean_to_git(project):
    git("init")
    patterns = [
        *(f"[{sign}[:{name}:]]" for name in CLASSES.split() for sign in ("", "!")),
        *("[[:digit:]a]", "[[:digit:]-z]", "[[:digit:][:upper:]]", "[[:digit]", "[:digit:]"),
        *(r"[\]]", "[]]", "[!]]", "[]a]", r"[a\-z]", r"[\\]", r"[Z-\]]", "[a-]", "[a-b-z]"),
        *("a ", "a   ", "a\\ ", "a\\  ", "a\\\\ ", " a", "a\t", "*.py ", "d/ ", " ", ""),
        *("#", "#a", r"\#a", "a#", "/#a", "[#]a", r"\!"),
        *("a[/]b", "a[+-9]b", "a[!x]b", "a[[:punct:]]b", "[a/]", "***/b"),
        *("[", "[a", "[]", "[!]", "a\\"),
    ]
    ours = {each: [name for name in NAMES if matches(name, [each])] for each in patterns}
    assert ours == {each: ignored_by_git(project, each) for each in patterns}


def test_any_mix_of_special_characters_means_what_it_means_to_git(project):
    git("init")
    pieces = st.sampled_from([*"[[]]!^\\ #*?a1:", "[:digit:]", "[:punct:]", "a-z", "+-9", "-]"])

    @seed(1)
    @settings(max_examples=300)
    @given(st.lists(pieces, max_size=6).map("".join))
    def agrees(pattern):
        try:
            ours = [name for name in NAMES if matches(name, [pattern])]
        except re.error as error:
            assert "bad character range" in error.msg
        else:
            assert ours == ignored_by_git(project, pattern)

    agrees()


def test_an_exception_reaches_into_a_folder():
    assert not matches("src/a.py", ["*.py", "!src/"])
    assert not matches("build/keep.py", ["build/", "!build/keep.py"])


def test_a_backward_range_is_an_error():
    with pytest.raises(re.error, match="bad character range"):
        matches("a", ["[z-a]"])
