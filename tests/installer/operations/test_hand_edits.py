"""An upgrade is merged into an entry that someone has edited, and a report shows the edit."""

import json
import shutil

import pytest
from driving import edit, hook, manifest, problems, read_json, rows
from readers import read, unsealed

from hookseal.formats.file_types import open_document
from hookseal.installer import Block, Item, Key, inspect, place, retract
from support import put, tree

TOKEN = "not-a-real-token"
formats = pytest.mark.parametrize("format", ["json", "toml", "yaml"])


def server(file, *args, **more):
    return [Key(file, ("servers", "demo"), {"command": "demo", "args": list(args), **more})]


def add_by_hand(file, path, value):
    put(file, open_document(file.read_text(), file.suffix[1:]).insert(path, value).text)


def data(file):
    return unsealed(read(file.read_text(), file.suffix[1:]))


@formats
def test_the_users_key_and_each_later_upgrade_both_end_up_there(project, format):
    file = project / f"a.{format}"
    place("tool", server(file, "v1", old=1))
    add_by_hand(file, ("servers", "demo", "env"), {"TOKEN": TOKEN})

    assert place("tool", server(file, "v2")).ok
    report = place("tool", ours := server(file, "v3", env={"QUIET": "1"}))

    env = {"TOKEN": TOKEN, "QUIET": "1"}
    assert data(file)["servers"]["demo"] == {"command": "demo", "args": ["v3"], "env": env}
    [row], [change] = inspect("tool", ours), report.changes
    assert (report.ok, change.modified, row.state, row.problems) == (True, True, "modified", ())
    assert row.edits == change.edits
    [(_, path, line, diff, conflict)] = row.edits
    assert (path, conflict) == (("servers", "demo"), False)
    assert "demo" in file.read_text().splitlines()[line - 1]
    assert [it for it in diff.splitlines()[2:] if "TOKEN" in it] == ['+    "TOKEN": "***"']
    assert TOKEN not in json.dumps(report.as_json())
    assert not retract("tool").ok
    assert TOKEN in file.read_text()


@formats
def test_only_a_key_that_both_changed_is_a_conflict(project, format):
    file = project / f"a.{format}"
    place("tool", server(file, "v1")), edit(file, "v1", "mine")
    assert place("tool", server(file, "v1", more=1)).ok
    before, ours = file.read_text(), [*server(file, "v2"), Key(file, ("other",), 1)]

    [problem] = inspect("tool", ours)[0].problems
    report = place("tool", ours)

    assert "conflict: our entry at `servers.demo`" in problem
    assert (report.ok, report.changes[0].edits[0].conflict) == (False, True)
    assert data(file) == unsealed(read(before, format)) | {"other": 1}


def test_a_merge_keeps_the_spelling_of_the_users_part(project):
    file = project / "a.yaml"
    place("tool", server(file, "v1"))
    edit(file, "    args:", "    token: !secret 'demo'  # mine\n    args:")
    assert place("tool", server(file, "v2")).ok
    assert "    token: !secret 'demo'  # mine\n    args:\n      - v2\n" in file.read_text()


@pytest.mark.parametrize("name", ["a.json", "a.toml", "a.yaml", "rc"])
def test_an_edit_that_equals_the_upgrade_is_ours_again_on_any_machine(project, home, name):
    def ours(version):
        value = {"repo": "tool", "rev": version}
        return [Block(name, f"use {version}") if name == "rc" else Item(name, ("repos",), value)]

    place("tool", ours("old")), edit(project / name, "old", "new")
    shutil.rmtree(home / ".local/state")
    assert place("tool", ours("new")).ok
    assert retract("tool").ok
    assert tree(project) == {}


def test_with_no_record_of_what_was_written_an_upgrade_is_a_conflict(project, home):
    file = project / "a.json"
    place("tool", server(file, "v1"))
    add_by_hand(file, ("servers", "demo", "mine"), 1)
    shutil.rmtree(home / ".local/state")
    before = file.read_text()
    assert not place("tool", server(file, "v2")).ok
    assert file.read_text() == before


def test_an_edited_entry_that_is_dropped_keeps_no_other_out(project):
    file = project / "a.json"
    place("tool", [Block("rc", "A=1"), Block("rc", "B=1"), Item(file, (), {"name": "a", "v": 1})])
    edit(project / "rc", "A=1", "A=2"), edit(file, '"v": 1', '"v": 9')
    assert not place("tool", [Block("rc", "B=2"), Item(file, (), {"name": "b", "v": 2})]).ok
    assert [it for it in (project / "rc").read_text().split("\n") if it[1:2] == "="] == [
        "A=2",
        "B=2",
    ]
    assert data(file) == [{"name": "a", "v": 9}, {"name": "b", "v": 2}]


def test_an_edit_is_not_merged_into_an_item_of_another_name(project):
    file = project / "a.json"
    place("tool", [Item(file, (), {"id": "lint"})]), add_by_hand(file, (0, "exclude"), "old/")
    assert not place("tool", [Item(file, (), {"id": "secrets"})]).ok
    assert data(file) == [{"id": "lint", "exclude": "old/"}, {"id": "secrets"}]


def test_an_item_is_known_after_its_list_was_spread_over_lines(project):
    file = put(project / "a.toml", 'dev = ["pytest"]\n')
    place("tool", ours := [Item(file, ("dev",), "six>=1")])
    edit(file, '["pytest", "six>=1"]', '[\n  "pytest",\n  "six>=2",\n]')
    assert place("tool", ours).changes[0].modified
    assert data(file) == {"dev": ["pytest", "six>=2"]}


@pytest.mark.parametrize("flags", [[], ["--name", "tool"]])
def test_status_shows_the_edits_of_what_was_placed(project, flags):
    place("tool", [Block("rc", "ours")]), edit(project / "rc", "ours", "mine")
    shown = hook("status", "--diff", *flags).stdout
    assert shown.splitlines()[1].split() == ["tool", "-", "-", "modified", "rc", "-"]
    assert shown.endswith("-ours\n+mine\n")


def test_inspect_reports_the_users_different_value_as_a_problem(project):
    put(project / "a.json", '{"k": 1}')
    [row] = inspect("tool", [Key("a.json", ("k",), 2)])
    assert (row.state, "conflict" in row.problems[0]) == ("missing", True)


# A tool's hooks and server

HEAD = "agents = ['claude']\nscope = 'project'\n"


def test_a_token_in_our_server_outlives_an_upgrade(project):
    file = project / ".mcp.json"
    manifest(f"{HEAD}[mcp]\ncommand = 'sh'\nargs = ['v1']"), hook("install")
    config = read_json(file)
    config["mcpServers"]["lint"].setdefault("env", {})["TOKEN"] = TOKEN
    put(file, json.dumps(config, indent=2)), edit(project / "hook.toml", "v1", "v2")

    assert "your edit of our entry at `mcpServers.lint` is kept" in hook("install").stdout

    entry = read_json(file)["mcpServers"]["lint"]
    assert (entry["args"][0], entry["env"]["TOKEN"]) == ("v2", TOKEN)
    shown = hook("status", "--diff").stdout
    assert '"TOKEN": "***"' in shown
    assert TOKEN not in shown + json.dumps(rows())
    hook("doctor", "--bundle", "report.json", code=1), hook("uninstall", code=1)
    assert "TOKEN" not in (project / "report.json").read_text()
    assert TOKEN in file.read_text()


def test_a_hooks_timeout_outlives_an_upgrade_and_its_command_conflicts(project):
    file = project / ".claude/settings.json"
    manifest(f"{HEAD}[[hook]]\non = 'stop'\ncommand = 'true v1'"), hook("install")
    config = read_json(file)
    config["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 999
    put(file, json.dumps(config, indent=2)), edit(project / "hook.toml", "v1", "v2")
    hook("install")
    [entry] = read_json(file)["hooks"]["Stop"][0]["hooks"]
    assert (entry["timeout"], "v2" in entry["command"]) == (999, True)

    edit(file, "true v2", "true mine"), edit(project / "hook.toml", "v2", "v3")
    assert "conflict" in str(problems())
    assert "conflict" in hook("install", code=1).stderr


def test_a_renewal_does_not_make_the_users_edit_ours(home):
    hook(
        "install",
        "--agent",
        "claude",
        "--name",
        "lint",
        "--on",
        "session_end",
        "--command",
        "true a",
    )
    edit(home / ".claude/settings.json", "true a", "true mine")
    hook("install", "--name", "lint"), hook("uninstall", code=1)
    assert "true mine" in (home / ".claude/settings.json").read_text()


def test_a_hook_that_the_user_moved_is_not_moved_back(project):
    file = project / ".claude/settings.json"
    manifest(f"{HEAD}[[hook]]\non = 'session_end'\ncommand = 'true v1'"), hook("install")
    edit(file, "SessionEnd", "PreCompact"), edit(project / "hook.toml", "v1", "v2")
    hook("install", code=1)
    assert "PreCompact" in read_json(file)["hooks"]


@pytest.mark.parametrize("format", ["toml", "yaml"])
@pytest.mark.parametrize(
    ("kind", "path", "value", "renamed"),
    [
        (Item, ("jobs", "lint", "steps"), lambda run: {"name": "Spell", "run": run}, "lint"),
        (Item, ("jobs", "lint", "steps"), lambda run: run, "lint"),
        (Key, ("jobs", "lint", "run"), lambda run: run, "lint"),
        (Key, ("jobs", "lint", "spelling"), lambda run: {"run": run}, "spelling"),
    ],
)
def test_an_entry_under_a_renamed_key_is_modified(project, format, kind, path, value, renamed):
    texts = {"toml": "[jobs.lint]\nos = 'a'\n", "yaml": "jobs:\n  lint:\n    os: a\n"}
    file = put(project / f"ci.{format}", texts[format])
    first, second = ([kind(file, path, value(run))] for run in ("demo -1", "demo -2"))
    assert place("demo", first).ok
    edited = file.read_text().replace(renamed, "checks")
    put(file, edited)

    assert [row.state for row in inspect("demo", first)] == ["modified"]
    assert not place("demo", first, prune=True).ok
    assert not place("demo", second, prune=True).ok
    report = retract("demo")
    assert not report.ok and len(report.changes[0].edits) == 1
    assert file.read_text() == edited


def test_a_neighbour_that_equals_a_deleted_key_is_not_taken_for_it(project):
    file, ours = project / "a.toml", [Key(project / "a.toml", ("ours",), True)]
    place("demo", ours)
    put(file, file.read_text().replace("ours = ", "theirs = "))
    assert retract("demo").ok and file.read_text() == "theirs = true\n"
