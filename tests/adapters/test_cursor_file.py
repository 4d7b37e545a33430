"""Cursor's hooks file, read as Cursor reads it."""

import json
import re
from pathlib import Path

import pytest
from driving import edit, fire, hook, manifest, problems, read_json, script

from hookseal.adapters.registry import load_agent
from hookseal.installer.plan.sites import entries_of
from hookseal.installer.targets import Target, open_disk
from support import ROOT, put, tree

FILE = Path(".cursor/hooks.json")
CURSOR = Target(load_agent("cursor"), "project")
RISKY = [
    'command = "true {files}"\nfiles = ["src/**/*.py"]',
    'command = "true {files}"\nfiles = ["src/*.py"]\nexclude = ["**/migrations/"]',
    'command = "echo https://example.com file:///a"',
    "command = 'echo a\\//b \\\\/* */*/'",
    'command = "true"\nprotocol = "native"\nmatch = "a/*|b*/"',
]


def as_cursor_reads():
    text = re.sub(r"(?m)//.*$", "", FILE.read_text())
    return json.loads(re.sub(r"/\*[\s\S]*?\*/", "", text))


def install():
    return hook("install", "--agent", "cursor", "--project")


def theirs(**commands):
    events = {event: [{"command": command}] for event, command in commands.items()}
    put(FILE, json.dumps({"version": 1, "hooks": events}, indent=2))


def kinds():
    disk = open_disk()
    entries = entries_of(CURSOR, disk, "lint", "hooks")
    found = CURSOR.agent.problems(CURSOR.view(disk, "lint"), entries[0].site.file, entries)
    return [each.kind for each in found]


def lay_out_first_release(scratch, name):
    case = read_json(ROOT / "tests/compatibility/fixtures/installs-1.json")["special"][name]
    for file, text in (case["before"] | case["installed"]).items():
        put(scratch / file, text)


@pytest.mark.parametrize("their_command", ["true", "ls src/*.py"])
@pytest.mark.parametrize("definition", RISKY)
def test_cursor_reads_what_was_written(project, definition, their_command):
    manifest(f"[[hook]]\n{definition}")
    theirs(postToolUse=their_command)
    start = tree(project)
    install()
    assert as_cursor_reads() == read_json(FILE)
    assert f'"{their_command}"' in FILE.read_text()
    assert problems() == ""
    installed = tree(project)
    install()
    assert tree(project) == installed
    hook("uninstall")
    assert tree(project) == start


@pytest.mark.parametrize("case", ["cursor pattern", "cursor address"])
def test_a_misread_entry_is_harmful_until_it_is_spelt_again(scratch, case):
    lay_out_first_release(scratch, case)
    assert kinds() == ["harmful"]
    install()
    assert kinds() == []
    assert as_cursor_reads() == read_json(FILE)


def test_an_unescaped_entry_is_harmful_once_other_text_completes_a_comment():
    manifest('[[hook]]\ncommand = "true {files}"\nfiles = ["src/*.py"]')
    theirs(postToolUse="true", stop="ls theirs")
    install()
    edit(FILE, "\\u002f", "/")
    assert kinds() == []
    edit(FILE, "ls theirs", "ls */")
    assert kinds() == ["harmful"]
    install()
    assert as_cursor_reads() == read_json(FILE)


@pytest.mark.parametrize(
    "commands",
    [
        {"stop": "echo https://example.com"},
        {"stop": "ls src/**/*.py"},
        {"postToolUse": "ls src/*.py", "stop": "ls */"},
    ],
)
def test_the_users_own_misread_text_is_reported_and_left(commands):
    manifest('[[hook]]\ncommand = "true"')
    theirs(**commands)
    assert "misreads" in install().output
    assert kinds() == ["file_rejected"]
    assert all(command in FILE.read_text() for command in commands.values())


def test_a_real_comment_is_no_problem():
    manifest('[[hook]]\ncommand = "true"')
    put(FILE, '// mine\n{"version": 1, /* too */ "hooks": {}}\n')
    install()
    assert problems() == ""


def test_an_unknown_event_is_left_out():
    events = ("cursor:afterFileEdit", "cursor:afterFileEdits")
    manifest("".join(f'[[hook]]\non = "{on}"\ncommand = "true"\n' for on in events))
    assert "has no afterFileEdits event" in install().output
    assert list(read_json(FILE)["hooks"]) == ["afterFileEdit"]


def test_our_unknown_event_is_harmful_until_an_install_removes_it(scratch):
    lay_out_first_release(scratch, "cursor unknown event")
    assert kinds() == ["harmful"]
    install()
    assert list(read_json(FILE)["hooks"]) == ["preToolUse"]


def test_the_users_unknown_event_voids_our_entry():
    manifest('[[hook]]\ncommand = "true"')
    theirs(afterFileEdits="true")
    install()
    assert kinds() == ["file_rejected"]


def test_every_event_that_cursor_knows_is_installed():
    known = """beforeShellExecution beforeMCPExecution afterShellExecution afterMCPExecution
    beforeReadFile afterFileEdit beforeTabFileRead afterTabFileEdit stop beforeSubmitPrompt
    afterAgentResponse afterAgentThought sessionStart sessionEnd preCompact subagentStart
    subagentStop preToolUse postToolUse postToolUseFailure workspaceOpen"""
    events = known.split()
    manifest("".join(f'[[hook]]\non = "cursor:{on}"\ncommand = "true"\n' for on in events))
    install()
    assert sorted(read_json(FILE)["hooks"]) == sorted(events)
    assert problems() == ""


def test_a_guard_refuses_a_read_by_tab_completion():
    event, command = "cursor:beforeTabFileRead", script("print('no'); sys.exit(2)")
    manifest(f'[[hook]]\non = "{event}"\ncommand = {json.dumps(command)}')
    install()
    payload = {"workspace_roots": [str(Path.cwd())]}
    assert fire("cursor", event, payload)["permission"] == "deny"
