"""Commit the install; every teammate can work, whatever they have."""

import json
import os
import shutil

import pytest
from driving import (
    LINT,
    context,
    fire,
    git,
    hook,
    manifest,
    move_home,
    shell_payload,
    write_payload,
)
from needs import ON_WINDOWS, SYSTEM_PATH
from sessions import Session
from stand_ins import link_program

from support import put, tree

SYSTEM = {"PATH": SYSTEM_PATH}


@pytest.fixture
def clone(scratch, project, monkeypatch):
    manifest(
        'scope = "project"\nmcp = true\n[[hook]]\ncommand = "ruff check {files}"\n'
        '[[hook]]\non = "pre_tool"\ncommand = "true"'
    )
    git("init"), hook("install"), git("add", "."), git("commit", "-m", "Hooks")
    git("clone", project, scratch / "their clone")
    (scratch / "their home").mkdir()
    move_home(monkeypatch, scratch / "their home")
    monkeypatch.chdir(scratch / "their clone")
    return scratch / "their clone"


def test_committed_files_hold_no_path_of_this_machine(clone, scratch):
    text = str([content for name, content in tree(clone).items() if not name.startswith(".git/")])
    assert "--seal" in text
    assert str(scratch) not in text
    assert os.path.dirname(shutil.which("hookseal-run")) not in text


def test_a_teammate_with_hookseal_on_path(clone):
    hook("status", "--check", "--project")
    assert "Nothing would change" in hook("install", "--dry-run").stderr
    assert "F401" in context(fire("claude", "post_tool", write_payload("claude", "a.py")))
    hook("uninstall")
    assert git("ls-files", "--deleted").count("\n") == git("ls-files").count("\n") - 1


@pytest.mark.parametrize(
    ("agent", "folder"), [("claude", "sub"), ("codex", "sub"), ("gemini", ".")]
)
@pytest.mark.needs("posix paths")
def test_a_teammate_with_it_in_the_projects_venv(clone, agent, folder):
    (clone / ".venv" / "bin").mkdir(parents=True), (clone / "sub").mkdir()
    for program in ("hookseal-run", "ruff"):
        link_program(clone / ".venv" / "bin" / program, shutil.which(program))
    env = os.environ | SYSTEM | {"CLAUDE_PROJECT_DIR": str(clone)}
    answer = fire(agent, "post_tool", write_payload(agent, "a.py"), env=env, cwd=folder)
    assert "F401" in context(answer)


@pytest.mark.parametrize(
    "agent", ["claude", "gemini", "copilot", "codex", "cursor", "qwen", "cline"]
)
@pytest.mark.needs("posix paths")
@pytest.mark.slow_cases(keep=2)
def test_a_teammate_without_it_is_not_blocked(clone, agent):
    answer = fire(agent, "pre_tool", shell_payload(agent, "ls"), env=os.environ | SYSTEM)
    assert answer == {"cursor": {"permission": "allow"}}.get(agent)


@pytest.mark.needs("posix paths")
@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
@pytest.mark.parametrize(
    "tool", [LINT, ("--name", "lint", "--pack", "git")], ids=["checks", "guard"]
)
def test_a_teammate_without_it_hears_once_in_a_turn(agent, tool):
    git("init"), hook("install", "--agent", agent, "--project", *tool)
    session = Session(agent)
    assert not session.prompt().notice
    session.env = os.environ | SYSTEM
    steps = [session.prompt(), session.shell("ls"), session.write("a.py", ""), session.stop()]
    assert [bool(step.notice) for step in steps] == [True, False, False, False]
    assert "Install hookseal" in steps[0].notice


def test_ci_judges_the_committed_bytes_alone(clone, monkeypatch):
    monkeypatch.setenv("PATH", "")
    hook("status", "--check", "--project")
    put(clone / "hook.toml", (clone / "hook.toml").read_text().replace("check", "check -q"))
    said = json.loads(hook("status", "--check", "--project", "--json", code=1).stdout)
    assert "outdated" in {row["state"] for row in said}


def test_local_scope_is_guarded_since_copilot_runs_claudes_project_files(project):
    hook("install", "--agent", "claude", "--local", *LINT)
    fallback = "try { " if ON_WINDOWS else " || echo "
    assert fallback in (project / ".claude" / "settings.local.json").read_text()
