"""States, problems and the doctor."""

import json
import shutil

import pytest
from driving import LINT, after_edit, edit, git, hook, manifest, problems, read_json, rows, states

from hookseal.installer import Hook, Tool, install
from support import put, slashed, tree

CLAUDE = ("--agent", "claude", *LINT)


def merge(path, **keys):
    put(path, json.dumps((read_json(path) if path.exists() else {}) | keys))


def test_missing_is_for_what_was_asked_for(home):
    assert states(*CLAUDE) == {"settings.json": "missing", "lint.md": "missing"}
    hook("status", "--check", "--name", "lint", code=1)
    hook("install", *CLAUDE)
    hook("status", "--check", *LINT)
    hook("status", "--check", *CLAUDE, "--agent", "gemini", code=1)
    (home / ".claude" / "settings.json").unlink()
    assert states(*LINT) == {"settings.json": "missing", "lint.md": "installed"}


def test_a_launcher_that_is_gone_is_stale_until_the_doctor_fixes_it(home):
    launcher = shutil.copy(shutil.which("hookseal-run"), home / "hookseal-run")
    install(Tool("lint", [Hook("ruff check {files}")], launcher=[str(launcher)]), ["claude"])
    hook("doctor")
    (home / "hookseal-run").unlink()
    assert states()["settings.json"] == "stale"
    assert "launcher is gone" in hook("doctor", code=1).stdout
    hook("doctor", "--fix")
    assert "F401" in after_edit()


@pytest.mark.parametrize(
    ("command", "state"),
    [
        ("/opt/hookseal-run --agent claude --name lint -- true", "custom"),
        ('bash "$CLAUDE_PROJECT_DIR"/wrap.sh', "wrapper"),
        ("~/wrap.sh --fast", "wrapper"),
    ],
)
def test_an_unsealed_entry_that_runs_our_launcher_is_reported_and_never_touched(
    home, project, command, state
):
    for folder in (home, project):
        put(folder / "wrap.sh", "#!/bin/sh\nexec hookseal-run --name lint --agent claude -- true\n")
    entries = [{"type": "command", "command": c} for c in (command, "echo hookseal-run")]
    put(home / ".claude" / "settings.json", json.dumps({"hooks": {"Stop": [{"hooks": entries}]}}))
    start = tree(home)
    assert [(row["name"], row["state"]) for row in rows()] == [("lint", state)]
    hook("install", *CLAUDE), hook("uninstall", "--force")
    assert tree(home) == start


@pytest.mark.parametrize(
    ("agent", "file", "keys", "said"),
    [
        ("claude", "home/.claude/settings.json", {"disableAllHooks": True}, "switched off"),
        (
            "claude",
            "project/.claude/settings.local.json",
            {"disableAllHooks": True},
            "switched off",
        ),
        ("claude", "home/.claude/settings.json", {"model": 5}, "drops the file"),
        (
            "gemini",
            "project/.gemini/settings.json",
            {"hooksConfig": {"enabled": False}},
            "switched off",
        ),
        ("qwen", "home/.qwen/settings.json", {"disableAllHooks": True}, "switched off"),
        ("copilot", "home/.copilot/hooks/lint.json", {"disableAllHooks": True}, "switches off"),
        ("copilot", "home/.copilot/settings.json", {"disableAllHooks": True}, "switched off"),
        ("droid", "home/.factory/hooks.json", {"hooksDisabled": True}, "switched off"),
        ("codex", "home/.codex/hooks.json", {"version": 1}, "has the key `version`"),
    ],
)
def test_a_setting_that_keeps_a_hook_from_firing(scratch, agent, file, keys, said):
    hook("install", "--agent", agent, "-g", "--trust", *LINT)
    hook("status", "--check")
    merge(scratch / file, **keys)
    assert said in problems()
    hook("status", "--check", code=1)
    assert "hint: " in hook("doctor", code=1).stdout


@pytest.mark.parametrize(
    ("agent", "file", "text", "said"),
    [
        ("claude", ".claude/settings.json", "{ // mine\n}", "because it has comments"),
        ("gemini", ".gemini/settings.json", "\ufeff{}", "byte order mark"),
        (
            "claude",
            ".claude/settings.json",
            '{"hooks": {"Stop": [{"hooks": [{"type": "command"}]}]}}',
            "drops every hook",
        ),
        (
            "kimi",
            ".kimi-code/config.toml",
            '[[hooks]]\nevent = "Stop"\ncommand = "x"\nname = "y"',
            "unknown key `name`",
        ),
        ("codex", ".codex/config.toml", "[features]\nhooks = false", "switched off"),
    ],
)
def test_a_file_that_the_agent_will_not_take_is_edited_and_said_to_be_so(
    home, agent, file, text, said
):
    put(home / file, text)
    assert said in hook("install", "--agent", agent, "-g", *LINT).stdout
    assert said in problems()
    assert set(states().values()) == {"installed"}


@pytest.mark.parametrize(
    ("agent", "file", "text"),
    [
        ("gemini", ".gemini/trustedFolders.json", '{"ROOT": "TRUST_FOLDER"}'),
        ("copilot", ".copilot/config.json", '// state\n{"trustedFolders": ["ROOT"]}'),
        ("codex", ".codex/config.toml", '[projects."ROOT"]\ntrust_level = "trusted"'),
    ],
)
def test_an_untrusted_project_is_a_problem_here_but_not_in_ci(home, project, agent, file, text):
    hook("install", "--agent", agent, "--project", *LINT)
    assert "trust the project's folder" in problems()
    hook("status", "--check", "--project")
    put(home / file, text.replace('"ROOT"', json.dumps(str(project))))
    assert "trust the project's folder" not in problems()


@pytest.mark.needs("bash")
def test_a_command_that_is_not_found_and_a_double_install(project):
    tool = ("--agent", "claude", "--command", "no-such-linter {files}")
    assert "`no-such-linter` is not found" in hook("install", *tool).stdout
    assert "installed twice" in hook("install", *tool, "--project").stdout
    hook("status", "--check", "--project")


def test_status_runs_nothing_and_writes_nothing(scratch, project):
    manifest('agents = ["claude"]\n[[hook]]\ncommand = "touch ran"')
    hook("install")
    before = sorted(scratch.rglob("*"))
    hook("status"), hook("doctor"), hook("agents")
    assert sorted(scratch.rglob("*")) == before


def test_the_doctor_updates_what_is_outdated_but_not_what_was_edited(project):
    manifest('agents = ["claude", "gemini"]\n[[hook]]\ncommand = "true"')
    hook("install")
    edit(project / ".gemini" / "settings.json", "35000", "1")
    edit(project / "hook.toml", "true", "false")
    said = hook("doctor", "--fix", code=1).stdout
    assert "edited by hand" in said
    assert [row["state"] for row in rows() if row["state"] != "installed"] == ["modified"]


def test_a_bundle_has_states_and_shapes_but_nothing_private(home, project):
    put(home / ".claude" / "settings.json", '{"env": {"KEY": "sk-SECRET"}}')
    put(home / ".gemini" / "settings.json", "{}")
    hook(
        "install",
        "--agent",
        "claude",
        "--agent",
        "gemini",
        "--name",
        "lint",
        "--command",
        "SECRET-tool --token SECRET {files}",
    )
    edit(home / ".gemini" / "settings.json", '"hooks": {', '"hooks": SECRET {')
    after_edit("SECRET.py", "password = 'SECRET'\n")
    hook("doctor", "--bundle", "report.json", code=1)
    text = (project / "report.json").read_text()
    assert "SECRET" not in text
    assert str(home) not in text
    entry = json.loads(text)["entries"][0]
    assert (slashed(entry["path"]), entry["state"]) == ("~/.claude/settings.json", "installed")
    assert entry["heartbeat"]["shape"]["tool_input"] == "dict"
    assert entry["heartbeat"]["outcome"] == "error"


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_rules_that_rely_on_a_hook_that_is_gone_are_a_problem(home, agent):
    hook("install", "--agent", agent, "--global", *LINT)
    [hook_file] = home.glob(".*/[sh]*s.json")
    hook_file.write_text("{}")
    assert "that hook is missing" in hook("status", "--check", code=1).output
    hook("install", "--agent", agent, "--global", *LINT)
    assert "that hook is missing" not in hook("status").output


@pytest.mark.needs("git")
def test_an_agents_distrust_is_no_problem_of_a_git_hook():
    git("init")
    manifest('[[extra]]\nfile = "{git_hooks}/pre-commit"\nblock = "true"\n')
    hook("install", "--agent", "grok", "--project")
    assert [row["problems"] for row in rows()] == [[]]
