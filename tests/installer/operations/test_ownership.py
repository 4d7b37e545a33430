"""What is ours in a shared file, and what stays the user's."""

import itertools
import json
import shutil

import pytest
from driving import LINT, edit, hook, manifest, problems, read_json, states

from support import put, tree

CLAUDE = ("--agent", "claude", *LINT)
SHELL_AND_EDITS = "Bash|PowerShell|Monitor|Edit|Write|MultiEdit|NotebookEdit"
THEIRS = {
    "type": "command",
    "command": "echo 'see hookseal-run --seal lint:post_tool:0123456789abcdef x'",
}


@pytest.fixture
def settings(home):
    hook("install", *CLAUDE)
    return home / ".claude" / "settings.json"


def change_data(path, change, **style):
    data = read_json(path)
    change(data)
    put(path, json.dumps(data, **style))


def groups(path, event="PostToolUse"):
    return read_json(path)["hooks"][event]


def test_a_changed_command_is_outdated_and_updated_in_place(settings):
    change_data(settings, lambda d: d["hooks"]["PostToolUse"].append({"hooks": [THEIRS]}), indent=2)
    newer = ("--agent", "claude", "--name", "lint", "--command", "ruff check -q {files}")
    assert states(*newer) == {"settings.json": "outdated", "lint.md": "outdated"}
    hook("install", *newer)
    ours, theirs = groups(settings)
    assert "check -q" in ours["hooks"][0]["command"]
    assert theirs == {"hooks": [THEIRS]}
    hook("status", "--check", *newer)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"timeout": 35', '"timeout": 99'),
        ("ruff check", "ruff check -q"),
        ("Edit|", "Bash|"),
        ("PostToolUse", "SessionEnd"),
    ],
)
def test_a_hand_edit_is_modified_and_survives_until_forced(settings, home, old, new):
    edit(settings, old, new)
    event = new if old == "PostToolUse" else "PostToolUse"
    edited = groups(settings, event)
    assert states()["settings.json"] == "modified"
    assert "is kept" in hook("install", *CLAUDE).stdout
    assert "--force" in hook("uninstall", code=1).stderr
    assert groups(settings, event) == edited
    hook("install", *CLAUDE, "--force")
    assert states()["settings.json"] == "installed"
    edit(settings, old, new)
    hook("uninstall", "--force")
    assert tree(home) == {}


def test_hooks_in_our_group_and_ones_that_mention_us_survive(settings):
    change_data(settings, lambda data: data["hooks"]["PostToolUse"][0]["hooks"].append(THEIRS))
    assert states()["settings.json"] == "installed"
    hook("uninstall")
    assert groups(settings) == [{"matcher": SHELL_AND_EDITS, "hooks": [THEIRS]}]


def test_a_new_matcher_is_not_forced_on_a_hook_that_shares_our_group(settings):
    change_data(settings, lambda data: data["hooks"]["PostToolUse"][0]["hooks"].append(THEIRS))
    manifest('[[hook]]\ncommand = "true"\ntools = ["shell"]')
    hook("install", "--agent", "claude", "-g")
    theirs, ours = groups(settings)
    assert theirs == {"matcher": SHELL_AND_EDITS, "hooks": [THEIRS]}
    assert ours["matcher"] == "Bash|PowerShell|Monitor"


def test_an_entry_that_the_agent_saved_again_is_still_installed(settings):
    change_data(settings, lambda data: data.update(model="opus"), indent="\t", sort_keys=True)
    edit(settings, '"timeout": 35', '"timeout": 35.0')
    hook("status", "--check", *CLAUDE)
    hook("uninstall")
    assert settings.read_text() == '{\n\t"model": "opus"\n}'


def test_a_doubled_entry_is_a_problem_that_install_mends(settings):
    change_data(
        settings, lambda data: data["hooks"]["PostToolUse"].extend(data["hooks"]["PostToolUse"])
    )
    assert "installed twice" in problems()
    hook("install", *CLAUDE)
    assert len(groups(settings)) == 1


def test_a_hook_that_the_tool_dropped_goes_with_the_next_install(settings):
    hook("install", "--agent", "claude", "--name", "lint", "--command", "true", "--on", "stop")
    assert list(read_json(settings)["hooks"]) == ["Stop"]


@pytest.mark.parametrize(
    "before",
    [
        "",
        "\n",
        "\ufeff",
        "{}",
        "{ }\n",
        "{\n}\n",
        "// mine\n",
        '{"hooks": {}}',
        '{"hooks":{"PostToolUse":[]}}',
        '\ufeff{\r\n\t"é": 1 // mine\r\n}',
        '{"hooks": {"Stop": []}, "hooks": {}}',
    ],
)
@pytest.mark.parametrize("order", list(itertools.permutations(["one", "two"])))
@pytest.mark.slow_cases(keep=6)
def test_two_tools_leave_the_original_bytes_in_either_order(home, before, order):
    put(home / ".claude" / "settings.json", before)
    (home / ".claude" / "rules").mkdir()
    start = tree(home)
    for name in ("one", "two"):
        hook("install", "--agent", "claude", "--name", name, "--command", "true")
    for name in order:
        hook("uninstall", "--name", name)
    assert tree(home) == start


@pytest.mark.parametrize("hooks", ['"off"', "[]", "null", '{"PostToolUse": {}}'])
def test_a_key_of_the_wrong_kind_is_refused_by_name(home, hooks):
    settings = put(home / ".claude" / "settings.json", f'{{\n"hooks": {hooks}}}')
    said = hook("install", *CLAUDE, code=1).stderr
    assert "settings.json, line 2: `hooks" in said
    assert settings.read_text() == f'{{\n"hooks": {hooks}}}'


@pytest.mark.parametrize(
    "before",
    [
        "{}",
        '{"version": 1}',
        '{"version": 1, "hooks": {}}',
        '{"hooks": {"stop": [{"command": "x"}]}}',
    ],
)
def test_cursors_version_is_added_if_absent_and_stays_if_theirs(home, before):
    path = put(home / ".cursor" / "hooks.json", before)
    hook("install", "--agent", "cursor", *LINT)
    hook("install", "--agent", "cursor", "--command", "true")
    hook("uninstall", "--name", "lint")
    assert read_json(path)["version"] == 1
    hook("uninstall")
    assert path.read_text() == before


def test_cursors_version_stays_for_hooks_that_the_user_added_later(home):
    hook("install", "--agent", "cursor", *LINT)
    path = home / ".cursor" / "hooks.json"
    change_data(path, lambda data: data["hooks"].update(stop=[{"command": "x"}]))
    hook("uninstall")
    assert read_json(path) == {"version": 1, "hooks": {"stop": [{"command": "x"}]}}


def test_a_file_that_holds_only_what_qwen_added_goes(home):
    hook("install", "--agent", "qwen", *LINT)
    change_data(home / ".qwen" / "settings.json", lambda data: data.update({"$version": 4}))
    hook("uninstall")
    assert tree(home) == {}


def test_without_the_ledger_all_is_still_found_and_removed(scratch, home):
    hook("install", *LINT, "--trust")
    shutil.rmtree(home / ".local")
    assert set(states().values()) == {"installed"}
    hook("uninstall")
    assert tree(scratch) == {"home": None, "project": None}


def test_replaces_takes_over_an_old_installers_entries_by_exact_command(home):
    old, other = ({"type": "command", "command": c} for c in ("old.sh", "old.sh --other"))
    listed = {
        "PostToolUse": [{"matcher": "Edit", "hooks": [old]}, {"hooks": [other]}],
        "Stop": [{"hooks": [old]}],
    }
    settings = put(home / ".claude" / "settings.json", json.dumps({"hooks": listed}))
    manifest('replaces = ["old.sh"]\n[[hook]]\ncommand = "true"')
    hook("install", "--agent", "claude", "-g")
    ours, theirs = groups(settings)
    assert "--seal lint:post_tool:" in ours["hooks"][0]["command"]
    hook("uninstall")
    assert read_json(settings) == {"hooks": {"PostToolUse": [theirs]}}
    assert theirs == {"hooks": [other]}


def test_cline_takes_a_free_name_for_its_script(project):
    put(project / ".cline" / "hooks" / "PostToolUse.sh", "theirs")
    start = tree(project)
    for name in ("one", "two", "one"):
        hook("install", "--agent", "cline", "--name", name, "--command", "true")
    names = sorted(path.name for path in (project / ".cline" / "hooks").glob("Post*"))
    assert names == ["PostToolUse.bash", "PostToolUse.sh", "PostToolUse.zsh"]
    hook("uninstall", "--name", "one"), hook("uninstall", "--name", "two")
    assert tree(project) == start


def test_droid_hooks_join_the_settings_that_a_new_file_would_hide(home):
    settings = put(
        home / ".factory" / "settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [THEIRS]}]}})
    )
    hook("install", "--agent", "droid", *LINT)
    assert not (home / ".factory" / "hooks.json").exists()
    events = ["Stop", "UserPromptSubmit", "PreToolUse", "PostToolUse"]
    assert list(read_json(settings)["hooks"]) == events
    put(home / ".factory" / "hooks.json", '{"PostToolUse": []}')
    assert "hides this file's hooks" in problems()
    hook("doctor", "--fix")
    assert len(read_json(home / ".factory" / "hooks.json")["PostToolUse"]) == 1
    assert list(read_json(settings)["hooks"]) == events[:-1]  # it hides by event
    assert problems() == ""
