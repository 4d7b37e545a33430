"""Recording the user's trust in hooks, for the agents that ask for it."""

import json
import tomllib

import pytest
from driving import LINT, edit, hook, problems, read_json

from support import put, tree

EVENTS_OF_LINT = ("user_prompt_submit", "pre_tool_use", "post_tool_use", "stop")
CODEX = ("install", "--agent", "codex", "-g")
THEIRS = {"hooks": [{"type": "command", "command": "theirs"}]}


def add_group(path, group):
    data = read_json(path)
    data["hooks"]["PostToolUse"].append(group)
    put(path, json.dumps(data))


@pytest.mark.parametrize("order", [("one", "two"), ("two", "one")])
@pytest.mark.parametrize("theirs", [[THEIRS], [THEIRS, {"hooks": []}], []])
def test_two_codex_tools_leave_the_original_bytes(home, order, theirs):
    put(home / ".codex" / "hooks.json", json.dumps({"hooks": {"PostToolUse": theirs}}, indent=2))
    put(home / ".codex" / "config.toml", 'model = "x"\n\n[features]\nhooks = true')
    start = tree(home)
    for name in ("one", "two"):
        hook(*CODEX, "--name", name, "--command", "true", "--trust")
    hook("uninstall", "--name", order[0])
    assert problems() == ""
    hook("uninstall", "--name", order[1])
    assert tree(home) == start


def test_a_users_hook_behind_ours_keeps_its_position(home):
    path = home / ".codex" / "hooks.json"
    hook(*CODEX, *LINT)
    add_group(path, THEIRS)
    hook(*CODEX, "--name", "lint", "--command", "true")
    assert read_json(path)["hooks"]["PostToolUse"][1] == THEIRS
    hook("uninstall")
    assert read_json(path) == {"hooks": {"PostToolUse": [{"hooks": []}, THEIRS]}}


@pytest.mark.parametrize("agent", ["codex", "hermes"])
def test_trust_is_recorded_only_on_request_and_lapses_with_a_change(home, agent):
    install = ("install", "--agent", agent, "-g", "--name", "lint", "--command")
    assert "--trust" in hook(*install, "true").stdout
    assert "untrusted" in problems()
    hook("doctor", "--fix", code=1)
    assert "trusted_hash" not in str(tree(home)) and "approvals" not in str(tree(home))
    before = tree(home)
    assert "untrusted" not in hook(*install, "true", "--trust", "--dry-run").output
    assert tree(home) == before
    hook(*install, "true", "--trust")
    assert problems() == ""
    hook(*install, "false")
    assert "untrusted" in problems()
    hook(*install, "false", "--trust")
    assert problems() == ""
    hook("uninstall")
    assert tree(home) == {}


def test_only_our_own_intact_entries_are_trusted(home):
    hook(*CODEX, *LINT)
    add_group(home / ".codex" / "hooks.json", THEIRS)
    hook(*CODEX, *LINT, "--trust")
    state = tomllib.loads((home / ".codex" / "config.toml").read_text())["hooks"]["state"]
    hooks = home / ".codex/hooks.json"
    assert list(state) == [f"{hooks}:{event}:0:0" for event in EVENTS_OF_LINT]
    edit(home / ".codex" / "hooks.json", "ruff check", "other")
    assert "replaced" not in hook(*CODEX, *LINT, "--trust").stdout
    assert f"{hooks}:post_tool_use:0:0" not in (home / ".codex" / "config.toml").read_text()


def test_trust_that_the_user_gave_in_codex_stays_theirs(home):
    hook(*CODEX, *LINT, "--trust")
    config = home / ".codex" / "config.toml"
    theirs = "".join(
        line for line in config.read_text().splitlines(True) if "hookseal:" not in line
    )
    put(config, theirs)
    hook(*CODEX, *LINT, "--trust"), hook("uninstall")
    assert config.read_text() == theirs


def test_uninstalling_in_one_project_keeps_the_trust_of_another(scratch, monkeypatch):
    for name in ("other", "project"):
        (scratch / name).mkdir(exist_ok=True)
        monkeypatch.chdir(scratch / name)
        hook("install", "--agent", "codex", *LINT, "--trust")
    hook("uninstall")
    state = tomllib.loads((scratch / "home/.codex/config.toml").read_text())["hooks"]["state"]
    hooks = scratch / "other/.codex/hooks.json"
    assert list(state) == [f"{hooks}:{event}:0:0" for event in EVENTS_OF_LINT]


def test_a_record_that_the_user_changed_in_codex_stays_until_forced(home):
    hook(*CODEX, *LINT, "--trust")
    config = home / ".codex" / "config.toml"
    put(config, config.read_text() + "enabled = false\n")
    assert "switched off" in problems()
    hook("uninstall", code=1)
    assert "enabled = false" in config.read_text()
    hook("uninstall", "--name", "lint", "--force")
    assert tree(home) == {}
