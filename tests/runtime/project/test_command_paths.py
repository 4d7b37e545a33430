"""What the text of a shell command tells about files."""

import os

import pytest

from hookseal.runtime.project.command_paths import brings_others_work, folders_entered, only_reads

NUMBERED_LINES = "".join(f"{number}=level\n" for number in range(3000))


@pytest.mark.parametrize(
    ("command", "brings"),
    [
        ("git pull", True),
        ("cd a && FOO=1 timeout 5 git -C b checkout main", True),
        ("bash -c 'git stash pop'", True),
        ("git checkout -b new 2>&1", False),
        ("git stash list", False),
        ("git commit -m 'git pull; git merge'", False),
        ("cat > notes <<EOF\ngit pull\nEOF", False),
        (f"cat > a.ini <<EOF\n{NUMBERED_LINES}EOF\ngit add a.ini", False),
    ],
    ids=range(8),
)
def test_which_commands_bring_other_commits(command, brings):
    assert brings_others_work(command) == brings


@pytest.mark.parametrize(
    ("command", "reads"),
    [
        ("grep -n 'a > b' a.py 2>/dev/null | head", True),
        ("git status 2>&1; ls", True),
        ("cat a > b", False),
        ("ls $(touch a)", False),
        ("sed -n -i p a", False),
        ("ls; make", False),
    ],
)
def test_which_commands_only_read(command, reads):
    assert only_reads(command) == reads


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("cd 'a b' && ls", ["a b"]),
        ("cd a; cd b", ["a", "a/b", "b"]),
        ("git -C a status", ["a"]),
        ("echo 'cd a'", []),
    ],
)
def test_the_folders_that_a_command_enters(project, command, names):
    expected = [os.path.normpath(project / name) for name in names]
    assert folders_entered(command, str(project)) == expected
