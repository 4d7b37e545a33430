"""Why an installed hook will not fire, or its rules not be read."""

import json
import re

import pytest
from driving import (
    LINT,
    edit,
    git,
    hook,
    manifest,
    problem_kinds,
    problems,
    read_json,
    rows,
    states,
)

from support import put


def merge(path, **keys):
    put(path, json.dumps((read_json(path) if path.exists() else {}) | keys))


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
        ("claude", "home/.claude/settings.json", {"model": 5}, "drops every hook"),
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
            '{"hooks": {"PreToolUse": [{"hooks": [{"type": "command"}]}]}}',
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
    assert "untrusted" in problem_kinds()
    hook("status", "--check", "--project")
    put(home / file, text.replace('"ROOT"', json.dumps(str(project))))
    hook("install", "--agent", agent, "--project", "--trust", *LINT)
    assert problem_kinds() == []


@pytest.mark.needs("bash")
def test_a_command_that_is_not_found_and_a_double_install(project):
    tool = ("--agent", "claude", "--command", "no-such-linter {files}")
    assert "`no-such-linter` is not found" in hook("install", *tool).stdout
    assert "installed twice" in hook("install", *tool, "--project").stdout
    assert set(problem_kinds()) == {"command_missing", "runs_twice"}
    hook("status", "--check", "--project")


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_rules_that_rely_on_a_hook_that_is_gone_are_a_problem(home, agent):
    hook("install", "--agent", agent, "--global", *LINT)
    [hook_file] = home.glob(".*/[sh]*s.json")
    hook_file.write_text("{}")
    assert problem_kinds() == ["hook_missing"]
    hook("status", "--check", code=1)
    hook("install", "--agent", agent, "--global", *LINT)
    assert "hook_missing" not in problem_kinds()


@pytest.mark.needs("git")
def test_an_agents_distrust_is_no_problem_of_a_git_hook():
    git("init")
    manifest('[[extra]]\nfile = "{git_hooks}/pre-commit"\nblock = "true"\n')
    hook("install", "--agent", "grok", "--project")
    assert [row["problems"] for row in rows()] == [[]]


AIDER = ("--agent", "aider", *LINT)


def test_a_projects_list_that_hides_the_users_has_a_hint_that_mends_it(home):
    hook("install", *AIDER, "--project")
    put(home / ".aider.conf.yml", "read: [mine.md]\n")
    assert problem_kinds() == ["hides_users_config"]
    hook(*re.search(r"`hook (uninstall .*?)`", problems())[1].split())
    hook("install", *AIDER, "--global")
    assert problem_kinds() == []


def test_a_users_list_that_the_project_hides_has_a_hint_that_mends_it(project):
    put(project / ".aider.conf.yml", "read: [team.md]\n")
    hook("install", *AIDER, "--global")
    assert problem_kinds() == ["hidden"]
    assert "install with --project" in problems()
    hook("install", *AIDER, "--project")
    assert problem_kinds() == []


@pytest.mark.parametrize("content", ["x = 1\n", "import os\n"])
@pytest.mark.parametrize(
    "command", ["doctor", "status --check", "status --check --project", "check", "check a.py"]
)
def test_a_damaged_baseline_is_reported_once_with_or_without_findings(project, command, content):
    git("init", "-q")
    put(project / "a.py", content)
    hook("install", "--agent", "claude", "--project", "--quality-gate", *LINT)
    put(project / ".hookseal/lint/baseline.json", "<<<<\n")
    said = hook(*command.split(), code=1).output
    assert said.count("baseline.json, line 1: the baseline is not valid JSON") == 1
    assert "hint: restore it from version control" in said


@pytest.mark.parametrize("content", ["my notes\n", '{"hookseal": "mine"}', "[]"])
def test_a_bundle_replaces_only_an_earlier_bundle(project, content):
    notes = put(project / "notes.txt", content)
    said = hook("doctor", "--bundle", "notes.txt", code=1).stderr
    assert "notes.txt: this file exists, and is not a bundle" in said and "hint:" in said
    assert notes.read_text() == content

    hook("doctor", "--bundle", "report.json")
    hook("install", "--agent", "claude", *LINT)
    hook("doctor", "--bundle", "report.json")
    assert {each["name"] for each in read_json(project / "report.json")["entries"]} == {"lint"}


def test_a_damaged_marker_in_a_shared_file_is_no_entry_of_another_agent(project):
    manifest('agents = ["claude", "codex", "gemini"]\n[[hook]]\ncommand = "ruff check {files}"')
    hook("install")
    edit(project / "GEMINI.md", "hookseal:begin lint", "hookseal:begin lint MINE")
    said = hook("install", code=1).output
    assert "GEMINI.md" in said and "zed" not in said
