"""OpenHands reads one hooks file, in one of several forms, and rejects it for one wrong key."""

import json

import pytest
from driving import LINT, hook, problems, read_json

from support import put, slashed, tree

THEIRS = [{"hooks": [{"command": "theirs"}]}]
GUARD = ("--name", "guard", "--on", "pre_tool", "--command", "true", "--agent", "openhands")


@pytest.fixture
def users(home, project):
    (project / ".git").mkdir()
    return home / ".openhands/hooks.json"


@pytest.mark.parametrize("event", ["PreToolUse", "pre_tool_use"])
@pytest.mark.parametrize("is_wrapped", [True, False])
def test_an_entry_takes_the_form_of_the_users_file(users, event, is_wrapped):
    original = json.dumps({"hooks": {event: THEIRS}} if is_wrapped else {event: THEIRS})
    put(users, original)

    hook("install", *GUARD)

    table = read_json(users)["hooks"] if is_wrapped else read_json(users)
    assert list(table) == [event]
    assert table[event][:1] == THEIRS and len(table[event]) == 2
    assert problems() == ""
    hook("uninstall")
    assert users.read_text() == original


def test_a_project_install_that_would_switch_the_users_hooks_off_is_refused(users, project):
    put(users, json.dumps({"hooks": {"Stop": THEIRS}}))
    said = hook("install", *GUARD, "--project", code=1).output
    assert "would switch off yours in ~/.openhands/hooks.json" in slashed(said)
    assert not (project / ".openhands").exists()


def test_with_rules_it_gets_those_and_they_ask_the_model_to_run_the_check(users, project):
    put(users, json.dumps({"stop": THEIRS}))
    assert "would switch off yours" in hook("install", *LINT, "--project").output
    assert not (project / ".openhands").exists()
    assert "run `ruff check <the files>`" in (project / "AGENTS.md").read_text()
    assert problems() == ""


def test_the_users_file_has_no_say_in_ci_and_is_read_again_after_an_uninstall(users, project):
    before = tree(project)
    hook("install", *GUARD, "--project")
    put(users, json.dumps({"hooks": {"Stop": THEIRS}}))
    hook("status", "--check", "--project")
    hook("uninstall")
    assert tree(project) == before


def test_status_says_when_a_projects_file_hides_ours(users, project):
    hook("install", *GUARD)
    assert problems() == ""
    put(project / ".openhands/hooks.json", "{}")
    assert "hidden: in this project, OpenHands reads .openhands/hooks.json" in problems()
    hook("status", "--check", code=1)


def test_in_the_home_the_one_file_hides_nothing(home, monkeypatch):
    monkeypatch.chdir(home)
    hook("install", *GUARD)
    assert "hidden" not in problems()


@pytest.mark.parametrize("key", ["SubagentStop", "pre_tool_use"])
def test_status_names_a_key_that_breaks_the_file(users, key):
    hook("install", *GUARD)
    put(users, json.dumps({"hooks": {**read_json(users)["hooks"], key: []}}))
    assert f"`{key}` is unknown or doubled" in problems()


def test_the_doctor_moves_an_entry_that_a_new_wrapper_has_switched_off(users):
    put(users, json.dumps({"stop": THEIRS}))
    hook("install", *GUARD)
    put(users, json.dumps({**read_json(users), "hooks": {"Stop": THEIRS}}))
    assert "outside" in problems()

    hook("doctor", "--fix")

    assert "PreToolUse" in read_json(users)["hooks"]
    assert problems() == ""
