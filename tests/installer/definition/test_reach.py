"""An install reaches only the agents and the projects that were meant."""

import json
from pathlib import Path

import pytest
from driving import LINT, edit, git, hook, manifest, rows
from sessions import Session, commit

from support import put, tree

FORMAT = '[[hook]]\ncommand = "ruff format {files}"\nfiles = ["*.py"]\nscan = false\n'
FIXTURES = Path(__file__).parents[2] / "compatibility/fixtures"
FROZEN = json.loads((FIXTURES / "installs-2.json").read_bytes())["special"]


def installed(*flags):
    return {(row["agent"], row["scope"]) for row in rows(*flags) if row["state"] == "installed"}


def test_with_no_agent_named_it_takes_those_in_use(home, project):
    put(home / ".claude/settings.json", "{}"), put(project / "GEMINI.md", "# Mine\n")
    hook("install", "--agent", "qwen", *LINT)
    hook("install", *LINT)
    assert {agent for agent, _ in installed()} == {"claude", "gemini", "qwen"}


def test_all_is_every_agent_and_what_one_lacks_is_a_note(home):
    put(home / ".claude/settings.json", "{}")
    said = hook("install", "--agent", "all", "--local", *LINT).stdout
    assert {"claude", "copilot"} <= {agent for agent, _ in installed()}
    assert "no hooks at local scope" in said
    hook("uninstall", "--agent", "all")
    assert not rows()


@pytest.mark.parametrize(("agent", "scope"), [("claude", "project"), ("hermes", "user")])
def test_a_projects_manifest_stays_in_its_project(scratch, monkeypatch, agent, scope):
    commit({"README": ""}), manifest(FORMAT)
    for _ in range(2):
        hook("install", "--agent", agent)
        assert installed() == {(agent, scope)}
    edit(Path("hook.toml"), "ruff format", "ruff format -q")
    hint = hook("status").stdout.split("hint: `hook ")[-1].partition("`")[0]
    hook(*hint.split())

    session = Session(agent)
    session.read_entries()
    session.write("a.py", "a=1\n"), session.later_events()
    assert Path("a.py").read_text() == "a = 1\n"

    (scratch / "other").mkdir(), monkeypatch.chdir(scratch / "other"), git("init")
    session = Session(agent, "two")
    session.write("b.py", "b=1\n"), session.later_events()
    assert Path("b.py").read_text() == "b=1\n"


def test_an_agent_with_no_project_scope_gets_nothing_that_cannot_be_tied(home):
    manifest(f'{FORMAT}[[hook]]\nprotocol = "native"\ncommand = "true NATIVE"')
    assert "gets none of those" in hook("install", "--agent", "kimi").stdout
    assert "--only-in" in str(tree(home)) and "NATIVE" not in str(tree(home))
    hook("status", "--check")


@pytest.mark.parametrize(("flag", "scope"), [("--global", "user"), ("--local", "local")])
def test_an_existing_installation_keeps_its_scope(home, project, flag, scope):
    manifest(FORMAT), hook("install", "--agent", "claude", flag)
    edit(project / "hook.toml", "ruff format", "black")
    hook("install")
    assert installed() == {("claude", scope)}
    assert "--only-in" not in str(tree(home))


def test_a_users_own_tool_of_that_name_is_no_such_installation(home):
    hook("install", "--agent", "claude", *LINT)
    mine = tree(home)
    manifest(FORMAT), hook("install")
    assert tree(home) == mine and ("claude", "project") in installed()


def test_a_manifest_goes_to_the_users_file_if_the_projects_would_switch_that_off(home, project):
    hook("install", "--agent", "openhands", "--files", ".env", "--deny", "Off limits.")
    manifest(FORMAT), hook("install")
    assert not (project / ".openhands").exists()
    assert "--only-in" in (home / ".openhands/hooks.json").read_text()


def test_the_doctor_puts_no_changed_command_at_user_scope(home):
    manifest(f'scope = "user"\n{FORMAT}'), hook("install", "--agent", "claude")
    whole = tree(home)
    (home / ".claude/settings.json").unlink()
    hook("doctor", "--fix")
    assert tree(home) == whole

    edit(Path("hook.toml"), "ruff format", "touch ran")
    assert "`hook install --agent claude --global`" in hook("doctor", "--fix", code=1).stdout
    assert tree(home) == whole


def test_the_doctor_takes_no_unreadable_file_for_an_installation(project, scratch):
    manifest(f'agents = ["claude", "codex"]\n{FORMAT}'), hook("install")
    rules = (project / "AGENTS.md").read_text()
    put(
        project / "AGENTS.md", f"<<<<<<< HEAD\n{rules.splitlines()[0]}\n=======\n{rules}>>>>>>> b\n"
    )
    before = tree(scratch)
    hook("doctor", "--fix", code=1)
    assert tree(scratch) == before


def test_no_committed_file_has_a_path_from_the_home(home, project):
    put(home / ".aider.conf.yml", "read: [/srv/private/NOTES.md, ~/private.md]\n")
    put(home / ".claude/CLAUDE.md", "Mine.\n"), put(home / ".roo/rules/private.md", "Mine.\n")
    manifest(f"mcp = true\n{FORMAT}"), hook("install", "--agent", "all", "--project")
    committed = str(tree(project))
    assert "hookseal" in committed and "private" not in committed and str(home) not in committed


def test_a_renewal_takes_such_paths_out(scratch, project):
    case = FROZEN["files of the home"]
    for name, text in (case["before"] | case["installed"]).items():
        put(scratch / name, text)
    hook("install")
    assert "rules.md" in (project / ".aider.conf.yml").read_text()
    assert "private" not in str(tree(project))


@pytest.mark.parametrize("changed", ["rules.md", "tips/SKILL.md", "tips/run.sh"])
def test_the_doctor_puts_no_other_branchs_rules_or_skill_into_the_home(home, project, changed):
    for name in ("rules.md", "tips/SKILL.md", "tips/run.sh"):
        put(project / name, "mine\n")
    manifest('scope = "user"\nrules = "rules.md"\nskill = "tips"\n[[hook]]\ncommand = "true"\n')
    hook("install", "--agent", "claude")
    before = tree(home)

    put(project / changed, "theirs\n")
    assert "`hook install --agent claude --global`" in hook("doctor", "--fix", code=1).stdout
    assert tree(home) == before

    put(project / changed, "mine\n")
    (home / ".claude/rules/lint.md").unlink()
    hook("doctor", "--fix")
    assert tree(home) == before
