"""An uninstall says what stays behind."""

import json

from driving import LINT, git, hook, read_json

from hookseal.installer import uninstall
from support import put, slashed

CLAUDE = ("--agent", "claude", *LINT)


def test_the_same_tool_at_another_scope_gets_a_note_whose_hint_removes_it():
    hook("install", *CLAUDE, "--local")
    hook("install", *CLAUDE, "--project")
    assert uninstall("lint", ["gemini"], "local").notes == ()
    assert uninstall("lint", scope="local").notes == (
        "claude: `lint` is still installed at project scope\n"
        "hint: `hook uninstall --name lint --project` removes it",
    )
    assert uninstall("lint", scope="project").notes == ()


def test_in_the_home_folder_one_file_is_not_two_scopes(home, monkeypatch):
    monkeypatch.chdir(home)
    hook("install", *CLAUDE, "--global")
    assert uninstall("lint", scope="user", dry_run=True).notes == ()


def test_a_local_file_that_stays_and_that_git_no_longer_ignores_gets_a_note(project):
    git("init")
    hook("install", *CLAUDE, "--local")
    assert uninstall("lint").notes == ()

    hook("install", *CLAUDE, "--local")
    settings = project / ".claude/settings.local.json"
    put(settings, json.dumps(read_json(settings) | {"env": {"TOKEN": "mine"}}))
    (note,) = uninstall("lint").notes
    assert slashed(note).startswith("git does not ignore .claude/settings.local.json, so")
