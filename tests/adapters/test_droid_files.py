"""Which of Droid's files an entry goes in. `firing` follows what Droid 0.225.2 does."""

import itertools
import json
import re
from pathlib import Path

import pytest
from driving import hook, move_home, problems, read_json, rows

from hookseal.adapters.registry import load_agent
from hookseal.installer.plan.sites import entries_of
from hookseal.installer.targets import Target, open_disk
from support import ROOT, put, tree

EVENT = "PreToolUse"
NEWER = Path(".factory/hooks.json")
OLDER = Path(".factory/hooks/hooks.json")
SETTINGS = Path(".factory/settings.json")
DROID = Target(load_agent("droid"), "project")


def group(command):
    return {"hooks": [{"type": "command", "command": command}]}


def write(file, data):
    put(file, json.dumps(data, indent=2) + "\n")


def install(name="guard"):
    tool = ("--name", name, "--on", "pre_tool", "--command", "true")
    hook("install", "--agent", "droid", "--project", *tool)


def firing(event=EVENT):
    """The user's commands and the tools' names that Droid runs at an event."""
    events = read_json(SETTINGS).get("hooks", {}) if SETTINGS.exists() else {}
    for file in (NEWER, OLDER):
        if file.exists():
            events |= read_json(file)
            break
    commands = [one["command"] for each in events.get(event, []) for one in each["hooks"]]
    return sorted(re.sub(r".*--seal (\w+):.*", r"\1", command) for command in commands)


def kinds(name="guard"):
    disk = open_disk()
    view = DROID.view(disk, name)
    return [
        found.kind
        for entry in entries_of(DROID, disk, name, "hooks")
        for found in DROID.agent.problems(view, entry.site.file, [entry])
    ]


def notes():
    return [note.text for note in DROID.agent.hook_notes(DROID.view(open_disk(), "guard"))]


def tables(command):
    return {
        "absent": None,
        "empty": {},
        "empty list": {EVENT: []},
        "this event": {EVENT: [group(command)]},
        "another event": {"Stop": [group(command)]},
    }


HOOKS_FILES = tables("in-newer") | {"wrapper": {"hooks": {EVENT: [group("dormant")]}}}
LAYOUTS = itertools.product(HOOKS_FILES, ("absent", "this event"), tables(""))


@pytest.mark.parametrize(("newer", "older", "settings"), list(LAYOUTS))
@pytest.mark.slow_cases(keep=11)
def test_two_tools_fire_and_what_the_user_had_is_unchanged(project, newer, older, settings):
    if newer != "absent":
        write(NEWER, HOOKS_FILES[newer])
    if older != "absent":
        write(OLDER, tables("in-older")[older])
    if settings != "absent":
        write(SETTINGS, {"hooks": tables("in-settings")[settings]})
    start, theirs, at_stop = tree(project), firing(), firing("Stop")

    install("one")
    install("two")
    assert firing() == sorted([*theirs, "one", "two"])
    assert firing("Stop") == at_stop
    assert problems() == ""

    installed = tree(project)
    install("one")
    assert tree(project) == installed

    hook("uninstall", "--name", "one")
    install("two")
    assert firing() == sorted([*theirs, "two"])
    hook("uninstall", "--name", "two")
    assert tree(project) == start


def test_each_event_of_one_tool_gets_its_own_file():
    write(NEWER, {"Stop": [group("their-stop")]})
    write(SETTINGS, {"hooks": {EVENT: [group("their-guard")]}})
    hooks = "".join(f'[[hook]]\non = "{on}"\ncommand = "true"\n' for on in ("pre_tool", "stop"))
    put(Path("hook.toml"), f'name = "guard"\n{hooks}')
    hook("install", "--agent", "droid", "--project")
    assert firing() == ["guard", "their-guard"]
    assert firing("Stop") == ["guard", "their-stop"]
    assert {row["state"] for row in rows()} == {"installed"}
    hook("status", "--check", "--project")


def test_an_entry_in_the_settings_is_a_problem_only_when_its_event_is_hidden():
    write(SETTINGS, {"hooks": {EVENT: [group("theirs")]}})
    install()
    write(NEWER, {"Stop": [group("their-stop")]})
    assert kinds() == []
    write(NEWER, {EVENT: [group("newer")]})
    assert kinds() == ["misplaced"]
    install()
    assert (firing(), kinds()) == (["guard", "newer"], [])


def test_an_entry_in_the_older_file_moves_when_the_newer_appears():
    write(OLDER, {"Stop": [group("theirs")]})
    install()
    write(NEWER, {"Stop": [group("theirs")]})
    assert set(kinds()) == {"misplaced"}
    install()
    assert (firing(), kinds()) == (["guard"], [])


@pytest.mark.parametrize(
    ("file", "data"),
    [(SETTINGS, {"hooks": {EVENT: [group("theirs")]}}), (OLDER, {EVENT: [group("theirs")]})],
)
def test_an_entry_that_alone_hides_the_users_hooks_moves(file, data):
    install()
    write(file, data)
    assert (firing(), set(kinds())) == (["guard"], {"harmful"})
    install()
    assert (firing(), kinds()) == (["guard", "theirs"], [])
    assert not NEWER.exists() or EVENT not in NEWER.read_text()


def test_two_tools_that_hide_the_users_hooks_keep_firing_and_say_so():
    install("one")
    install("two")
    write(SETTINGS, {"hooks": {EVENT: [group("theirs")]}})
    install("one")
    assert (firing(), kinds("one")) == (["one", "two"], ["hides_users_config"])
    hook("uninstall", "--name", "one")
    assert kinds("two") == ["harmful"]


def test_the_users_empty_list_is_known_as_theirs_without_the_ledger(scratch, monkeypatch):
    write(NEWER, {EVENT: []})
    install()
    write(SETTINGS, {"hooks": {EVENT: [group("dormant")]}})
    move_home(monkeypatch, scratch / "teammate")
    install()
    assert (firing(), kinds()) == (["guard"], [])


def test_a_comment_that_keeps_the_event_in_the_hooks_file_keeps_the_entry_there():
    install()
    put(NEWER, NEWER.read_text().replace(f'"{EVENT}": [', f'"{EVENT}": [ // mine'))
    write(SETTINGS, {"hooks": {EVENT: [group("theirs")]}})
    before = NEWER.read_bytes()
    install()
    assert NEWER.read_bytes() == before


def first_release(case):
    fixture = ROOT / "tests/compatibility/fixtures/installs-1.json"
    return read_json(fixture)["special"][case]


def test_a_first_release_entry_stops_hiding_the_users_guard(scratch):
    case = first_release("droid hiding")
    for name, text in (case["before"] | case["installed"]).items():
        put(scratch / name, text)
    assert kinds("lint") == ["harmful"]
    hook("install")
    assert (firing(), kinds("lint")) == (["lint", "their-guard"], [])


@pytest.mark.parametrize("file", [NEWER, OLDER])
def test_an_entry_leaves_the_wrapper_and_the_users_hooks_stay_in_it(file):
    case = first_release("droid wrapper")
    put(Path("hook.toml"), case["before"]["project/hook.toml"])
    wrapped = json.loads(case["installed"]["project/.factory/hooks.json"])
    wrapped["hooks"][EVENT].insert(0, group("dormant"))
    write(file, wrapped)
    assert (firing(), kinds("lint")) == ([], ["harmful"])

    hook("install")
    assert (firing(), kinds("lint")) == (["lint"], [])
    hook("uninstall")
    assert read_json(file) == {"hooks": {EVENT: [group("dormant")]}}


def test_the_user_is_told_of_a_wrapper():
    write(NEWER, {EVENT: [group("theirs")]})
    assert notes() == []
    write(NEWER, {"hooks": {EVENT: [group("dormant")]}})
    (note,) = notes()
    assert '"hooks" wrapper' in note
