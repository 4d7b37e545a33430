import subprocess

from driving import git
from hypothesis import given
from hypothesis import strategies as st

from hookseal.runtime.globs import matches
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
