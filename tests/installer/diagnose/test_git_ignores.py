"""Notes on what git would commit, or ignores."""

import subprocess
from unittest import mock

import pytest
from driving import git
from needs import symlink

from hookseal.installer.diagnose.git_ignores import ignore_notes
from hookseal.installer.targets import open_disk
from support import put, slashed

LOCAL = ".claude/settings.local.json"
SHARED = ".claude/settings.json"


def notes(folder, **names_by_kind):
    files = {
        kind: [str(put(folder / name, "{}")) for name in names]
        for kind, names in names_by_kind.items()
    }
    return [slashed(note.text) for note in ignore_notes(open_disk(folder), **files)]


@pytest.fixture
def checkout(project):
    git("init")
    return project


def test_nothing_is_said_when_git_agrees_with_the_scopes(checkout):
    put(checkout / ".gitignore", "*.local.json\n")
    assert notes(checkout, local=[LOCAL], shared=[SHARED]) == []


def test_a_local_file_that_would_be_committed_gets_a_note(checkout):
    (note,) = notes(checkout, local=[LOCAL], shared=[SHARED])
    assert note.startswith(f"git does not ignore {LOCAL}, so")
    assert ".gitignore" in note


def test_a_tracked_file_is_not_ignored_whatever_the_patterns_say(checkout):
    put(checkout / ".gitignore", ".claude/\n")
    git("add", "--force", put(checkout / LOCAL, "{}"), put(checkout / SHARED, "{}"))
    (note,) = notes(checkout, local=[LOCAL], shared=[SHARED])
    assert note.startswith(f"git does not ignore {LOCAL}, so")


@pytest.mark.needs("any name")
def test_both_notes_take_one_process_and_name_a_few_files(checkout):
    put(checkout / ".gitignore", "rules/\n")
    with mock.patch("subprocess.run", wraps=subprocess.run) as run:
        local, shared = notes(checkout, local=[":é *"], shared=[f"rules/{n}" for n in range(5)])
    assert run.call_count == 1
    assert local.startswith("git does not ignore :é *, so")
    assert shared.startswith("git ignores rules/0, rules/1, rules/2 and 2 more, so teammates")


def test_links_and_files_of_other_checkouts_do_not_silence_the_note(checkout):
    (checkout / "config").mkdir()
    symlink(checkout / ".claude", "config")
    git("init", "nested")
    (note,) = notes(checkout, local=[LOCAL, "../home/.claude.json", "nested/a.json"])
    assert note.startswith("git does not ignore config/settings.local.json, so")


def test_a_project_in_a_subfolder_follows_the_checkouts_patterns(checkout):
    put(checkout / ".gitignore", ".claude/\n")
    put(checkout / "web" / "hook.toml", "")
    (note,) = notes(checkout / "web", shared=[SHARED])
    assert note.startswith(f"git ignores {SHARED}, so")


def test_nothing_is_said_outside_git_or_below_a_home_that_is_a_repository(project, home):
    assert notes(project, local=[LOCAL]) == []
    git("init", home)
    (home / "work").mkdir()
    assert notes(home / "work", local=[LOCAL]) == []


def test_nothing_is_said_without_git(checkout, monkeypatch):
    monkeypatch.setenv("PATH", str(checkout))
    assert notes(checkout, local=[LOCAL]) == []
