"""What the text of a shell command tells about files."""

import os

import pytest

from hookseal.runtime.project.command_paths import (
    files_named,
    folders_entered,
    only_reads,
    path_endings,
)

NUMBERED_LINES = "".join(f"{number}=level\n" for number in range(3000))


@pytest.mark.parametrize(
    ("command", "reads"),
    [
        ("grep -n 'a > b' a.py 2>/dev/null | head", True),
        ("git status 2>&1; ls", True),
        ("cat a > b", False),
        ("ls $(touch a)", False),
        ("sed -n -i p a", False),
        ("ls; make", False),
        ("find . -name '*.py' | sort | grep -i a; echo done", True),
        ("find . -name '*.pyc' -delete", False),
        ("sort -uo a a", False),
        ("sed -n '1w b' a", False),
        (f"cat > a.ini <<EOF\n{NUMBERED_LINES}EOF", False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_which_commands_only_read(command, reads):
    assert only_reads(command) == reads


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("cd 'a b' && ls", ["a b"]),
        ("cd a && cd b", ["a", "a/b"]),
        ("(cd a && ls); cd b && ls", ["a", "b"]),
        ("git -C a status", ["a"]),
        ("echo 'cd a'", []),
    ],
)
def test_the_folders_that_a_command_enters(project, command, names):
    expected = [os.path.normpath(project / name) for name in names]
    for folder in expected:
        os.makedirs(folder)
    assert folders_entered(command, str(project)) == expected


@pytest.mark.parametrize(
    ("command", "ending"),
    [
        ("sed -i s/1/2/ a.py", "a.py"),
        ("touch ./a.py", "a.py"),
        ("touch ../a.py", "a.py"),
        ('touch "$ROOT"/a.py', "a.py"),
        ("echo 1 >/work/app/src/a.py", "src/a.py"),
        ('touch src/"my notes".md', "src/my notes.md"),
        (r"Set-Content C:\app\src\a.py 1", "src/a.py"),
        ("tool --output=src/a.py", "src/a.py"),
        ("""python -c "open('src/my notes.md', 'w')" """, "src/my notes.md"),
        (f"python - <<EOF\n{NUMBERED_LINES}open('src/a.py', 'w')\nEOF", "src/a.py"),
        (f"cat <<EOF > src/a.py\n{NUMBERED_LINES}EOF", "src/a.py"),
    ],
    ids=range(11),
)
def test_the_ending_of_a_path_is_found(command, ending):
    endings = path_endings(command)
    assert endings.count(ending) == 1
    assert len(endings) <= 600


def test_a_path_does_not_name_its_namesake_in_another_folder():
    assert "a.py" not in path_endings("touch src/a.py")


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("sed -i s/1/2/ a.py 2>&1 >/dev/null", ["a.py"]),
        ("cd src && touch new.py ../top.py", ["src/new.py", "top.py"]),
        ("sudo sh -c 'cat a.py > \"src/b c.py\"'", ["src/b c.py", "a.py"]),
        ("black src . $FILE --config=b.toml", ["b.toml"]),
        ("black *.py src/*.py", ["a.py"]),
        ("cat > b.py <<EOF\nc.py\nEOF", ["b.py"]),
    ],
)
def test_the_files_that_a_command_names(tmp_path, command, names):
    folder = tmp_path / "named"
    (folder / "src").mkdir(parents=True)
    (folder / "a.py").touch()
    found = files_named(command, str(folder))
    assert {str(folder / name) for name in names} == {each for each in found if "." in each[-5:]}
    assert not any(map(os.path.isdir, found))


def test_only_the_first_of_very_many_files_are_named(tmp_path):
    command = "touch " + " ".join(f"{number}.py" for number in range(5000))
    assert files_named(command, str(tmp_path)) == [str(tmp_path / f"{n}.py") for n in range(200)]
