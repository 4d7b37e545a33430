"""A linked worktree is the same project, and any other checkout is not."""

import os

import pytest
from driving import git, hook, installed_command, manifest, run_command, write_payload
from needs import symlink
from sessions import Heard, Session, commit

from support import put

RUFF = '#!/bin/sh\nexec ruff check --no-cache --select F "$@"\n'
LINT = '[[hook]]\ncommand = "own-lint {files}"\nfiles = ["src/*.py"]\n'
GUARD = '[[hook]]\non = "pre_tool"\ncommand = "sh {project}/guard.sh"\n'
OLD = "import old\n"


@pytest.fixture(autouse=True)
def repository(project):
    commit({"src/a.py": OLD, "src/b.py": "", ".gitignore": ".venv\n"})
    put(project / ".venv/bin/own-lint", RUFF).chmod(0o755)
    put(project / "guard.sh", "echo Denied here.; exit 1")


@pytest.fixture(params=[".claude/worktrees/w", "trees/w", "../w"])
def tree(request, project):
    git("worktree", "add", "-q", request.param)
    return (project / request.param).resolve()


def start(project, hooks, *flags):
    """A session that was started in the project, wherever it goes from there."""
    manifest(hooks)
    hook("install", "--agent", "claude", *(flags or ["--project"]))
    session = Session()
    session.env = {**os.environ, "CLAUDE_PROJECT_DIR": str(project)}
    session.read_entries()
    return session


@pytest.mark.parametrize("stands_there", [True, False])
def test_an_edit_there_has_the_projects_patterns_program_and_baseline(
    project, tree, monkeypatch, stands_there
):
    session = start(project, LINT)
    assert "Recorded 1 finding" in hook("baseline").stdout
    monkeypatch.chdir(tree if stands_there else project)
    assert not session.write(tree / "src/a.py", f"{OLD}x = 1\n")
    heard = session.write(tree / "src/b.py", "import new\n")
    assert heard.findings == [("src/b.py", "F401")]
    assert (f"These paths start at {tree}." in heard.told) != stands_there


@pytest.mark.parametrize(
    "command", ["cd {} && echo 'import os' > src/b.py", "echo 'import os' > {}/src/b.py"]
)
def test_a_shell_edit_from_outside_it_is_seen(project, tree, command):
    assert start(project, LINT).shell(command.format(tree)).findings == [("src/b.py", "F401")]


def test_a_stop_judges_each_worktree_that_the_session_changed_and_still_ends(project, tree):
    notifier = '[[hook]]\non = "stop"\ncommand = "echo once >> ~/stops"\n'
    session = start(project, f'{LINT}on = "stop"\n{notifier}')
    session.write("src/b.py", "x = 1\n"), session.write(tree / "src/b.py", "import new\n")
    assert session.stop().findings == [("src/b.py", "F401")]
    assert (project.parent / "home/stops").read_text() == "once\n"
    assert [session.stop(repeated=True).is_held for _ in range(3)] == [True, True, False]


def test_a_scan_skips_worktrees_within_the_project(project):
    start(project, LINT.replace("src/*", "*"))
    hook("baseline")
    git("worktree", "add", "-q", "trees/w")
    hook("check")


@pytest.mark.parametrize("scope", ["--project", "--global"])
def test_a_guard_holds_there_with_the_main_checkouts_script(project, tree, monkeypatch, scope):
    session = start(project, GUARD, scope)
    monkeypatch.chdir(tree)
    assert "Denied here." in session.fire("pre_tool").text
    session.env["CLAUDE_PROJECT_DIR"] = str(tree)
    assert "Denied here." in session.fire("pre_tool").text


def test_a_tool_that_is_installed_in_a_worktree_is_tied_to_the_main_checkout(
    project, tree, monkeypatch
):
    monkeypatch.chdir(tree)
    session = start(project, GUARD, "--global")
    hook("status", "--check")
    monkeypatch.chdir(project)
    git("worktree", "remove", "--force", tree)
    assert "Denied here." in session.fire("pre_tool").text


@pytest.mark.needs("posix paths")
def test_the_launcher_is_found_in_the_main_checkouts_venv(project, tree, monkeypatch):
    session = start(project, GUARD)
    symlink(project / ".venv/bin/hookseal-run", os.environ["PATH"].split(":")[0] + "/hookseal-run")
    session.env |= {"PATH": "/usr/bin:/bin", "CLAUDE_PROJECT_DIR": str(tree)}
    monkeypatch.chdir(tree)
    assert "Denied here." in session.fire("pre_tool").text


@pytest.mark.parametrize("kind", ["a clone", "its worktree", "a forged worktree"])
@pytest.mark.parametrize("scope", ["--project", "--global"])
def test_standing_in_another_checkout_runs_nothing_of_it(
    project, scratch, monkeypatch, kind, scope
):
    git("worktree", "add", "-q", "../real")
    session = start(project, GUARD, scope)
    other = scratch / "other"
    if kind == "a forged worktree":
        put(other / ".git", (scratch / "real/.git").read_text())
    else:
        git("clone", "-q", project, other)
    if kind == "its worktree":
        git("worktree", "add", "-q", "../its", cwd=other)
        other = scratch / "its"
    put(other / "guard.sh", "exit 0")
    monkeypatch.chdir(other)
    assert "Denied here." in session.fire("pre_tool").text


@pytest.mark.parametrize(
    ("agent", "key"), [("cursor", "workspace_roots"), ("cline", "workspaceRoots")]
)
def test_with_several_workspace_roots_the_files_own_counts(project, scratch, agent, key):
    manifest('[[hook]]\ncommand = "ruff check --no-cache {files}"\nfiles = ["src/*.py"]')
    hook("install", "--agent", agent, "--global")
    payload = write_payload(agent, scratch / "second/src/c.py")
    payload[key] = [str(project), str(scratch / "second")]
    answer = Heard([run_command(installed_command(agent, "post_tool"), payload)])
    assert 'filePath\\":\\"src/c.py' in answer.text


@pytest.mark.parametrize(
    ("said", "is_a_finding"),
    [
        ("Cannot find module '@acme/ui/button'", False),
        ("Cannot find module 'node:fs'", False),
        ("Cannot find module 'misspelt'", True),
        ("Type '@acme/ui' is wrong", True),
    ],
)
@pytest.mark.slow_cases(keep=3)
def test_an_import_that_only_the_main_checkout_has_is_no_finding(
    project, tree, monkeypatch, said, is_a_finding
):
    for package in ("@acme/ui", "@types/node"):
        put(project / "src/node_modules" / package / "package.json", "{}")
    types = f'#!/bin/sh\ntest -s b.py || exit 0; echo "b.py:1:1: E1 {said}"; exit 1'
    put(project / ".venv/bin/types", types).chmod(0o755)
    session = start(project, '[[hook]]\non = "stop"\ncommand = "types {files}"\ncwd = "src"')
    monkeypatch.chdir(tree)
    session.write("src/b.py", "x = 1\n")
    heard = session.stop()
    assert heard.is_held == is_a_finding
    assert ("until this worktree has its packages" in heard.notice) != is_a_finding
