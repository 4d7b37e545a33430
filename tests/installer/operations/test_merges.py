"""`hook install` ends a merge whose conflicts are only in the tool's own entries."""

import json
import subprocess

import pytest
from driving import edit, git, hook, manifest, read_json

from support import put

SETTINGS = ".claude/settings.json"
HOOKS = """agents = ['claude', 'codex', 'opencode']
[[hook]]
command = 'first {files}'

[[hook]]
files = ['.env']
deny = 'No.'
"""


def merge(project, on_their_branch=lambda: None, on_ours=lambda: None, style="merge"):
    git("init", "-b", "main"), git("config", "merge.conflictStyle", style)
    put(project / SETTINGS, '{\n  "model": "old",\n  "a": 1,\n  "b": 2,\n  "c": 3\n}\n')
    put(project / "AGENTS.md", "# Ours\n")
    manifest(HOOKS), hook("install"), git("add", "."), git("commit", "-m", "start")
    git("checkout", "-b", "theirs")
    manifest(f"{HOOKS}\n[[hook]]\ncommand = 'second {{files}}'\n"), hook("install")
    on_their_branch(), git("commit", "-am", "theirs"), git("checkout", "main")
    edit(project / "hook.toml", "first", "first -q"), hook("install")
    on_ours(), git("commit", "-am", "ours")
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    assert subprocess.run(["git", *identity, "merge", "theirs"], capture_output=True).returncode


def unmerged():
    return subprocess.check_output(["git", "ls-files", "-u"])


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_the_entries_follow_the_merged_manifest_and_nothing_is_staged(project, style):
    merge(project, lambda: edit(project / SETTINGS, "old", "new"), style=style)
    conflicts = unmerged()

    hook("install"), hook("status", "--check", "--project")

    settings = read_json(project / SETTINGS)
    assert settings["model"] == "new"
    assert all(word in json.dumps(settings) for word in ("first -q", "second"))
    assert "<<<<" not in (project / "AGENTS.md").read_text()
    assert unmerged() == conflicts


def test_a_conflict_in_the_users_part_is_left(project):
    merge(project, *(lambda it=it: edit(project / SETTINGS, "old", it) for it in "xy"))
    before = (project / SETTINGS).read_text()
    assert "merge conflict" in hook("install", "--force", code=1).stderr
    assert (project / SETTINGS).read_text() == before


def test_so_is_one_in_an_entry_that_a_branch_has_edited(project):
    merge(project, lambda: edit(project / SETTINGS, "second", "second --mine"))
    hook("install", code=1)
    assert "--mine" in (project / SETTINGS).read_text()


def with_key_twice(project, second):
    manifest(HOOKS), hook("install")
    settings = read_json(project / SETTINGS)
    copy = second(json.dumps(settings["hooks"]["Stop"]))
    text = json.dumps(settings).replace('{"hooks": {', '{"hooks": {"Stop": COPY, ', 1)
    head, _, tail = text.rpartition('"Stop": ' + json.dumps(settings["hooks"]["Stop"]))
    put(
        project / SETTINGS,
        f'{head}"Stop": {copy}{tail}'.replace("COPY", json.dumps(settings["hooks"]["Stop"])),
    )
    return settings


def test_a_key_of_ours_that_both_branches_added_is_kept_once(project):
    settings = with_key_twice(project, lambda ours: ours)
    hook("install"), hook("status", "--check", "--project")
    assert read_json(project / SETTINGS) == settings
    assert (project / SETTINGS).read_text().count('"Stop"') == 1


@pytest.mark.parametrize(
    "second",
    [
        lambda ours: ours[:-1] + ', {"hooks": [{"type": "command", "command": "mine"}]}]',
        lambda ours: ours.replace('"type"', '"statusMessage": "mine", "type"'),
    ],
)
def test_a_second_copy_with_something_of_the_users_is_left(project, second):
    with_key_twice(project, second)
    assert "twice" in hook("install", "--force", code=1).stderr
    assert "mine" in (project / SETTINGS).read_text()


def test_other_commands_name_the_conflict(project):
    merge(project)
    shown = hook("status").output
    assert "merge conflict" in shown and "marker" not in shown and "syntax" not in shown
    put(project / "hook.toml", "<<<<<<< HEAD\nname = 'a'\n=======\nname = 'b'\n>>>>>>> f\n")
    assert "hook.toml, line 1: a merge conflict" in hook("install", code=1).stderr
