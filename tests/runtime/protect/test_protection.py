"""A check that is given files which nobody named leaves the project as it was."""

import json
import re
import shlex
import subprocess
import time
from pathlib import Path

import pytest
from driving import PYTHON, git, hook, manifest, script
from sessions import Session, commit

from hookseal.runtime.arguments import Check
from hookseal.runtime.protect.writers import without_writing
from support import put, tree

DRAFT = "import mine  # TODO\n"
# It strips each TODO from the Python files in and below its arguments.
FIXER = """
from pathlib import Path
for named in map(Path, sys.argv[1:]):
    for file in [named] if named.is_file() else named.rglob("*.py"):
        file.write_bytes(file.read_bytes().replace(b"  # TODO", b""))
"""


def files_of(project):
    return {name: raw for name, raw in tree(project).items() if not re.match(r"\.\w", name)}


def kept(home):
    folder = home / ".local/state/hookseal/kept"
    return {path: path.read_text() for path in folder.rglob("*") if path.is_file()}


def define(command, more=""):
    manifest(f"[[hook]]\ncommand = {json.dumps(command)}\nfiles = ['*.py']\n{more}")


@pytest.mark.parametrize(
    ("command", "harmless"),
    [
        ("ruff check --fix a", "ruff check --no-fix --no-fix-only a"),
        ("uv run ruff -q check --no-fix .", "uv run ruff -q check --no-fix --no-fix-only ."),
        ("npx eslint --fix --format json .", "npx eslint --format json ."),
        ("biome check --write .", "biome check ."),
        ("rubocop -A", "rubocop"),
        ("ruff format --check .", "ruff format --check ."),
        ("isort --profile black --check-only .", "isort --profile black --check-only ."),
        ("lint --output format .", "lint --output format ."),
        ("gofmt -l .", "gofmt -l ."),
        ("grep -i todo .", "grep -i todo ."),
        ("ruff format .", None),
        ("python -m black .", None),
        ("npx prettier --write .", None),
        ("gofmt -w .", None),
        ("prettier --check --write .", None),
        ("gofmt -l -w .", None),
        ("cargo fmt", None),
        ("ruff check --add-noqa .", None),
    ],
)
def test_known_writers_are_left_out_or_only_report(command, harmless):
    from_words = without_writing(Check(words=tuple(command.split())))
    from_script = without_writing(Check(shell=f"A=é {command} 2>&1"))
    assert (from_words and from_words.label) == harmless
    assert (from_script and from_script.shell) == (harmless and f"A=é {harmless} 2>&1")


def test_in_a_script_only_the_writers_change():
    check = Check(
        words=("bash", "-c", "{project}/x 'a b' && black {files} && eslint --fix {files}")
    )
    assert without_writing(check).words[2] == "{project}/x 'a b' && true && eslint {files}"


@pytest.mark.parametrize("setting", ["fix", "fix-only"])
@pytest.mark.parametrize(
    "arguments", [["check"], ["check", "."], ["baseline"], ["handoff", "--print"]]
)
def test_ruff_fixes_nothing_whatever_its_settings_say(project, setting, arguments):
    commit({"ruff.toml": f"{setting} = true\n", "old.py": "import old\n"})
    put(project / "draft.py", DRAFT), define("ruff check {files}")
    before = files_of(project)
    said = hook(*arguments, code=int(arguments[0] == "check")).output
    assert files_of(project) == before
    assert "2 findings" in said or "`mine` imported but unused" in said


def test_a_formatter_gets_the_named_file_and_not_the_named_folder(project):
    commit({"a.py": "a=1\n", "src/b.py": "b=1\n"}), define("ruff format {files}")
    assert "is left out" in hook("check").stderr
    assert "is left out" in hook("check", "src").stderr
    assert "changed a.py" in hook("check", "a.py", "src").stdout  # and has passed
    assert [Path(name).read_text() for name in ("a.py", "src/b.py")] == ["a = 1\n", "b=1\n"]


def test_the_gate_formats_no_draft(project):
    commit({"README": ""})
    flags = ["--name", "lint", "--command", "ruff format {files}", "--files", "*.py"]
    hook("install", "--agent", "claude", *flags, "--quality-gate")
    put(project / "draft.py", "z  =  1\n")
    session = Session()
    session.write("own.py", "a=1\n")
    assert not session.stop()
    assert [Path(name).read_text() for name in ("own.py", "draft.py")] == ["a = 1\n", "z  =  1\n"]


@pytest.fixture
def every_kind_of_file(project):
    names = ("clean.py", "dirty.py", "staged.py", "hidden.py", "pkg/deep/clean.py")
    commit({".gitignore": "local.py\ndrafts/\n", **dict.fromkeys(names, f"# old\n{DRAFT}")})
    git("update-index", "--assume-unchanged", "hidden.py")
    for name in (*names[1:4], "new.py", "local.py", "drafts/a.py"):
        put(project / name, f"# {name}\r\n{DRAFT}")
    git("add", "staged.py")


@pytest.mark.parametrize("arguments", [["check"], ["baseline"], ["check", "--format", "text"]])
def test_an_unknown_fixer_fails_and_its_rewrites_are_put_back(
    every_kind_of_file, project, home, arguments
):
    define(f"{script(FIXER, 'tidy.py')} {{files}}")
    before, status = files_of(project), git("status", "--porcelain")
    said = hook(*arguments, code=1).output
    assert (files_of(project), git("status", "--porcelain")) == (before, status)
    assert "rewrote clean.py, dirty.py, drafts/a.py, hidden.py, local.py and 3 more" in said
    assert len(kept(home)) == 8 and "TODO" not in "".join(kept(home).values())
    assert not list((project / ".git").glob("hookseal*"))


@pytest.mark.parametrize(
    ("on", "arguments"), [("post_tool", ["check", "pkg"]), ("stop", ["check", "--on", "stop"])]
)
def test_so_it_is_for_a_folder_and_at_a_stop(every_kind_of_file, project, on, arguments):
    define(f"{script(FIXER, 'tidy.py')} {{files}}", f"on = '{on}'")
    before = files_of(project)
    said = hook(*arguments, code=1).output
    assert "rewrote" in said and "Read again" not in said
    assert files_of(project) == before


def test_the_gate_puts_a_draft_back_and_tells_the_person(project):
    commit({"a.py": "a = 1\n"}), define(f"{script(FIXER, 'tidy.py')} {{files}}")
    hook("install", "--agent", "claude", "--quality-gate")
    put(project / "draft.py", DRAFT)
    session = Session()
    session.write("own.py", "b = 1\n")
    assert "rewrote draft.py" in session.stop().notice
    assert (project / "draft.py").read_text() == DRAFT


def test_outside_git_too(project):
    put(project / "src/draft.py", DRAFT), define(f"{script(FIXER, 'tidy.py')} {{files}}")
    assert "rewrote src/draft.py" in hook("check", code=1).output
    assert (project / "src/draft.py").read_text() == DRAFT


def test_in_a_submodule_and_with_converted_line_endings(project, scratch):
    put(scratch / "library/lib.py", DRAFT)
    for words in (["init"], ["add", "-A"], ["commit", "-m."]):
        git(*words, cwd=scratch / "library")
    commit({".gitattributes": "*.py text eol=crlf\n", "a.py": DRAFT.replace("\n", "\r\n")})
    git("-c", "protocol.file.allow=always", "submodule", "add", scratch / "library")
    git("commit", "-m."), define(f"{script(FIXER, 'tidy.py')} {{files}}")
    before = files_of(project)
    assert "rewrote a.py, library/lib.py" in hook("check", code=1).output
    assert files_of(project) == before


@pytest.mark.needs("sh", "posix paths")
@pytest.mark.parametrize("command", ["tools/tidy", "sh {project}/tools/tidy | cat"])
def test_a_script_that_finds_the_project_by_its_own_path_is_tried_on_the_copy(project, command):
    source = '#!/bin/sh\ncd "$(dirname "$0")/.." && echo "# tidy" >> src/a.py && rm -f src/b.py\n'
    put(project / "tools/tidy", source).chmod(0o755)
    commit({"src/a.py": "a = 1\n"}), put(project / "src/b.py", DRAFT), define(command)
    before = files_of(project)
    assert "rewrote src/a.py, src/b.py" in hook("check", code=1).output
    assert files_of(project) == before


def test_a_worktree_inside_the_project_is_protected_too(project):
    commit({"a.py": DRAFT}), define(f"{script(FIXER, 'tidy.py')} {{files}}")
    git("worktree", "add", "trees/one"), put(project / "trees/one/draft.py", DRAFT)
    before = files_of(project)
    assert "trees/one/a.py, trees/one/draft.py" in hook("check", code=1).output
    assert files_of(project) == before


def test_so_is_the_rest_of_the_checkout(project, monkeypatch):
    commit({"app/a.py": "a = 1\n"}), put(project / "lib/draft.py", DRAFT)
    monkeypatch.chdir(project / "app"), define(f"{script(FIXER)} ..")
    assert "draft.py" in hook("check", code=1).output
    assert (project / "lib/draft.py").read_text() == DRAFT


@pytest.mark.needs("links")
def test_the_target_of_a_link_keeps_a_copy(project, home, scratch):
    commit({"README": ""}), define(f"{script(FIXER, 'tidy.py')} {{files}}")
    (project / "linked.py").symlink_to(put(scratch / "elsewhere/real.py", DRAFT))
    said = subprocess.run(["hook", "check"], capture_output=True, text=True).stderr
    [(copy, content)] = kept(home).items()
    assert content == DRAFT and str(copy) in said


def test_an_ignored_file_that_no_check_is_for_keeps_a_copy_unless_it_is_a_cache(project, home):
    commit({".gitignore": "notes.txt\n.lintcache\n", "a.py": ""})
    put(project / "notes.txt", "mine"), put(project / ".lintcache", "old")
    define(script("for name in ('notes.txt', '.lintcache'): open(name, 'w').write('new')"))
    said = hook("check").output
    [(copy, content)] = kept(home).items()
    assert content == "mine" and str(copy) in said


@pytest.mark.needs("sh", "posix paths")
def test_the_files_that_a_script_mentions_come_along_to_the_scratch_folder(project):
    tidy = 'test -f config/tidy.cfg && echo "# tidy" >> src/a.py\n'
    commit({"lint.sh": "sh tools/tidy.sh\n", "tools/tidy.sh": tidy, "config/tidy.cfg": ""})
    put(project / "src/a.py", DRAFT), define("sh lint.sh")
    assert "rewrote src/a.py" in hook("check", code=1).output
    assert (project / "src/a.py").read_text() == DRAFT


@pytest.mark.needs("sh", "posix paths")
def test_a_check_that_cannot_run_in_the_scratch_folder_is_suspected(project, home):
    commit({"lint.sh": 'in=tools; sh "$in"/tidy\n', "tools/tidy": "echo '#' >> src/a.py\n"})
    put(project / "src/a.py", DRAFT), define("sh lint.sh")
    said = hook("check", code=1).output
    [(copy, content)] = kept(home).items()
    assert "may have rewritten src/a.py" in said and content == DRAFT and str(copy) in said


@pytest.mark.needs("posix")
@pytest.mark.parametrize("number", [2, 15])
def test_a_scan_that_is_interrupted_says_where_the_copies_are(project, home, number):
    commit({"README": ""}), put(project / "draft.py", DRAFT), put(project / "other.py", "")
    interrupt = f"os.kill(os.getppid(), {number}); import time; time.sleep(20)"
    define(f"{script(FIXER + interrupt)} {{files}}")
    done = subprocess.run(["hook", "check"], capture_output=True, text=True)
    [(copy, content)] = kept(home).items()
    assert done.returncode and content == DRAFT and str(copy.parent) in done.stderr


def test_a_rewrite_that_cannot_be_repeated_stays_and_the_earlier_content_is_kept(project, home):
    stamp = script("open('draft.py', 'w').write(os.urandom(8).hex())")
    commit({"README": ""}), put(project / "draft.py", DRAFT), define(stamp)
    said = hook("check", code=1).output
    [(copy, content)] = kept(home).items()
    assert content == DRAFT and str(copy) in said


@pytest.mark.parametrize("fixes", [False, True])
@pytest.mark.parametrize("file", ["clean.py", "draft.py"])
def test_a_file_that_a_person_saves_during_a_slow_scan_keeps_that_content(
    project, home, scratch, fixes, file
):
    started, saved = scratch / "started", scratch / "saved"
    waiting = f"open({str(started)!r}, 'w')\nimport time\n"
    waiting += f"while not os.path.exists({str(saved)!r}): time.sleep(0.01)"
    commit({"clean.py": DRAFT, "other.py": DRAFT}), put(project / "draft.py", DRAFT)
    define(f"{script(FIXER * fixes + waiting)} {{files}}")

    with subprocess.Popen(["hook", "check"], stderr=subprocess.PIPE, text=True) as scan:
        while not started.exists() and scan.poll() is None:
            time.sleep(0.01)
        put(project / file, "saved = 1\n"), saved.touch()
        said = scan.stderr.read()

    assert (project / file).read_text() == "saved = 1\n"
    assert (project / "other.py").read_text() == DRAFT
    assert scan.returncode == fixes
    [copy] = [path for path in kept(home) if path.name == file]
    assert copy.read_text() == DRAFT and str(copy) in said


@pytest.mark.needs("posix paths")
def test_a_scan_that_is_killed_leaves_the_uncommitted_content_in_the_state_directory(project, home):
    commit({"README": ""}), put(project / "draft.py", DRAFT)
    define(f"{script(FIXER + 'os.kill(os.getppid(), 9)')} {{files}}")
    assert subprocess.run(["hook", "check"]).returncode == -9
    assert DRAFT in kept(home).values()


def test_a_scan_that_changes_nothing_leaves_no_copy(every_kind_of_file, home):
    define(f"{PYTHON} -c pass")
    hook("check")
    assert not list((home / ".local/state/hookseal/kept").iterdir())


def test_the_baseline_holds_nothing_of_an_ignored_file_or_of_the_home(project, home):
    lines = [
        "a.py:1:1: B105 sample",
        "local.py:1:1: B105 hunter2",
        f"{home}/b.py:1:1: B105 hunter3",
    ]
    lines.append(f"a.py:2:1: E1 see {home / 'stubs'}")
    commit({".gitignore": "local.py\n", "a.py": "a = 1\n"})
    put(project / "local.py", ""), put(home / "b.py", "")
    command = f"{script('print(*sys.argv[1:], sep=chr(10)); sys.exit(1)')} {shlex.join(lines)}"
    define(command)
    assert "hunter2" in hook("check", code=1).stdout
    hook("baseline")
    baseline = (project / ".hookseal/lint/baseline.json").read_text()
    assert "sample" in baseline and "see ~" in baseline and "hunter" not in baseline
    hook("check")


def test_a_made_up_write_keeps_a_copy_of_the_file_that_it_names(project, home):
    commit({"a.py": "x = 1\n"})
    define("ruff check --no-cache --fix {files}")
    put(project / "a.py", "import os  # draft\nx = 1\n")
    said = hook("check", "--on", "post_tool", "--write", "a.py").stderr
    assert list(kept(home).values()) == ["import os  # draft\nx = 1\n"]
    assert "a.py as it was is kept in" in said


@pytest.mark.parametrize(
    ("event", "action"),
    [("post_tool", "--write=a.py"), ("pre_tool", "--shell=ls"), ("prompt_submit", "--prompt=hi")],
)
def test_a_made_up_call_leaves_the_files_that_it_does_not_name(project, event, action):
    commit({"a.py": "x = 1\n", "b.py": ""})
    manifest(f"[[hook]]\non = '{event}'\ncommand = 'ruff format -q --no-cache .'\nscan = false")
    put(project / "b.py", "y   =   2\n")
    assert "rewrote b.py" in hook("check", "--on", event, action, code=1).stderr
    assert (project / "b.py").read_text() == "y   =   2\n"
