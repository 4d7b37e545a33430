"""The entries that a tool's checks on changes get, beside those of their own events."""

import json
import subprocess
from dataclasses import replace

import pytest
from driving import edit, hook, installed_command, manifest, read_json, rows

from hookseal.adapters.calls import EDITS, Call, Verdict
from hookseal.adapters.registry import load_agent
from hookseal.installer import Hook, HooksealError, Tool, install
from hookseal.installer.installed.installations import Inventory
from hookseal.installer.plan.hooks.commands import HookCommandBuilder, parse_installed_command
from hookseal.installer.plan.model import Definition
from hookseal.installer.targets import Target, builtin_agents, open_disk
from support import put, tree


def targets_where(is_wanted):
    agents = filter(is_wanted, builtin_agents())
    targets = [Target(agent, scope) for agent in agents for scope in agent.hook_files]
    return pytest.mark.parametrize("target", targets, ids=lambda it: f"{it.agent.name} {it.scope}")


def checks_edits(agent):
    return "post_tool" in agent.events or agent.timing.is_deferred


every_target = targets_where(checks_edits)
CLAUDE = Target(load_agent("claude"), "project")

LINTER = Hook("ruff check {files}", timeout=3)
FORMATTER = Hook("ruff format {files}", scan=False, timeout=1)
ONCE = Hook("echo once {files}", recheck=False, timeout=1)
SCRIPT = Hook("echo script", protocol="claude", timeout=1)
HANDLER = Hook(handler="json:dumps", timeout=2)
BUILD = Hook("echo build", files=["*.rs"], timeout=4)
TYPES = Hook("echo types", on="stop", files=["*.py"], timeout=5)
TESTS = Hook("echo tests", on="stop", files=["*.py"], scan=False, timeout=1)


def builder(target, *hooks, gate=False):
    return HookCommandBuilder(
        Definition(Tool("lint", hooks), target, "lint", gate=gate), open_disk()
    )


def entries(target, *hooks, gate=False):
    return builder(target, *hooks, gate=gate).invocations()


def commands(target, *hooks, gate=False):
    return {each.event: each for each in builder(target, *hooks, gate=gate).hook_commands()}


def copies(entry):
    return [(check.on, check.label) for check in entry.checks if check.on]


def has_last_look(agent):
    return "stop" in agent.deny_at and "stop" not in agent.timing.delivers_at


def event_before_changes(target):
    if target.agent.timing.sees_calls_begin:
        return "pre_tool"
    return None if target.scope == "user" else "prompt_submit"


def read_back(target):
    return Inventory(open_disk(), [target]).get("lint", target).definition


# The last look


@every_target
def test_checks_that_only_report_get_a_last_look_where_a_stop_can_hold(target):
    hooks = FORMATTER, LINTER, ONCE, SCRIPT, HANDLER
    found = entries(target, *hooks)
    marked = {event for event, entry in found.items() if entry.last_look}
    if not has_last_look(target.agent):
        assert not marked
        return
    assert copies(found["stop"]) == [("post_tool", LINTER.command), ("post_tool", HANDLER.handler)]
    assert marked == {event for event, entry in found.items() if entry.checks}
    assert not found["stop"].gate
    assert commands(target, *hooks)["stop"].timeout == 3 + 2 + 5


@every_target
def test_a_tool_with_nothing_to_recheck_gets_no_last_look(target):
    found = entries(target, FORMATTER, ONCE, SCRIPT, Hook("echo read", tools=["file_read"]))
    assert not any(entry.last_look for entry in found.values())
    assert ("stop" in found) == ("stop" in target.agent.timing.delivers_at)


def test_the_stop_has_a_check_once_and_time_for_its_last_look_and_its_scan():
    stop = entries(CLAUDE, LINTER, ONCE, TYPES, gate=True)["stop"]
    assert (stop.gate, stop.last_look) == (True, True)
    assert [check.label for check in stop.checks] == [LINTER.command, ONCE.command, TYPES.command]
    assert commands(CLAUDE, LINTER, ONCE, TYPES, gate=True)["stop"].timeout == 2 * 3 + 1 + 5 + 5


def test_a_stop_that_the_agent_does_not_wait_for_takes_no_last_look():
    chime = Hook("echo done", on="stop", entry={"claude": {"async": True}})
    found = entries(CLAUDE, LINTER, chime)
    assert (copies(found["stop"]), found["post_tool"].last_look) == ([], False)


# The start of a turn


@every_target
@pytest.mark.parametrize("check", [LINTER, FORMATTER, TESTS], ids=["linter", "formatter", "tests"])
def test_a_tool_with_checks_on_changes_records_each_prompt(target, check):
    found = entries(target, check)
    is_due = "prompt_submit" in target.agent.events and (check != TESTS or "stop" in found)
    assert ("prompt_submit" in found and found["prompt_submit"].records == ()) == is_due


@every_target
def test_guards_and_notifiers_record_nothing(target):
    found = entries(target, Hook(files=[".env"], deny="no"), Hook("echo done", on="stop"))
    if target.scope == "project" and (at_prompt := found.pop("prompt_submit", None)):
        assert (at_prompt.checks, at_prompt.records, at_prompt.fault) == ((), None, "")
    assert set(found) <= {"pre_tool", "stop", "claude:PreSkillShellCommand"}
    assert all(entry.records is None for entry in found.values())
    assert {event for event in found if copies(found[event])} <= {"claude:PreSkillShellCommand"}


@pytest.mark.needs("posix paths")
@pytest.mark.parametrize("agent", ["claude", "codex", "cursor", "gemini"])
def test_without_a_launcher_the_entry_at_a_prompt_has_no_opinion(agent, project):
    adapter = load_agent(agent)
    strict = replace(BUILD, on_error="deny")
    command = commands(Target(adapter, "project"), strict)["prompt_submit"].command
    missing = command.replace("hookseal-run", "no-such-launcher")
    done = subprocess.run(["sh", "-c", missing], input=b"{}", capture_output=True, check=True)
    no_opinion = adapter.answer(Call(agent, "prompt_submit"), Verdict()) or {}
    answer = json.loads(done.stdout or "{}")
    assert {key: answer[key] for key in answer.keys() - {"systemMessage"}} == no_opinion


# Running beforehand


@every_target
def test_checks_of_the_whole_project_are_copied_to_the_entry_before_changes(target):
    hooks = BUILD, TYPES, TESTS, Hook("echo done", on="stop", timeout=1)
    found, event = entries(target, *hooks), event_before_changes(target)
    with_types = {at for at, entry in found.items() if ("stop", TYPES.command) in copies(entry)}
    assert with_types == ({event} if event and "stop" in target.agent.events else set())
    if not event:
        return
    expected = [("post_tool", BUILD.command)] + [("stop", TYPES.command)] * len(with_types)
    assert copies(found[event]) == expected
    assert all(check.on for check in found[event].checks)
    assert not found[event].gate

    command = commands(target, *hooks)[event]
    seconds = 10 + 4 + 5 * len(with_types) + 5
    assert command.timeout >= min(seconds, target.agent.max_timeout)
    if event == "pre_tool":
        assert {*EDITS, "shell"} <= set(found[event].records)
        assert set(command.kinds) <= set(found[event].records)
        assert {*EDITS, "shell"} <= set(command.kinds) or event in target.agent.timing.delivers_at


@every_target
def test_the_gate_scans_before_changes_and_at_the_stop(target):
    found = entries(target, LINTER, gate=True)
    gated = {event for event, entry in found.items() if entry.gate}
    can_gate = "stop" in target.agent.deny_at
    assert gated == ({"stop", event_before_changes(target)} - {None} if can_gate else set())
    assert all(copies(found[event]) == [("post_tool", LINTER.command)] for event in gated)


@targets_where(lambda agent: agent.notes_at != "pre_tool")
def test_no_entry_comes_before_an_edit_for_checks_on_files(target):
    before = commands(target, FORMATTER, LINTER, HANDLER).get("pre_tool")
    assert before is None or (before.kinds and set(before.kinds).isdisjoint(EDITS))


def test_a_guard_keeps_its_own_tools_beside_the_copies():
    guard = Hook("echo guard", on="pre_tool", tools=["web"], timeout=2)
    before = commands(CLAUDE, guard, TYPES)["pre_tool"]
    assert set(before.kinds) == {*EDITS, "shell", "web"}
    assert before.timeout == 10 + 2 + 5 + 5


def test_a_copy_does_not_make_an_entry_deny_when_the_launcher_is_missing():
    before = commands(CLAUDE, replace(BUILD, on_error="deny"))["pre_tool"]
    assert "echo build" in before.command
    assert "deny" not in before.command.rpartition(" || ")[2]


@targets_where(lambda agent: not checks_edits(agent))
def test_a_check_that_the_agent_cannot_run_gets_no_entry_at_all(target):
    assert entries(target, LINTER, BUILD, gate=True) == {}


# Reading the entries back


@every_target
@pytest.mark.parametrize("gate", [False, True], ids=["plain", "gate"])
@pytest.mark.slow_cases(keep=6)
def test_the_entries_read_back_as_the_hooks_that_they_came_from(target, gate, project, home):
    on_edits = [FORMATTER, ONCE, BUILD, LINTER, SCRIPT, LINTER, HANDLER]
    tool = Tool("lint", [TESTS, TYPES, *on_edits], rules=False, quality_gate=gate)
    assert install(tool, [target.agent.name], target.scope).ok

    definition = read_back(target)
    at_stop = [TESTS, TYPES] if "stop" in target.agent.events else []
    hooks = [replace(each, entry={}) for each in definition.tool.hooks]  # Vibe's have a name there
    assert sorted(hooks, key=lambda each: each.on) == on_edits + at_stop
    assert definition.gate == (gate and "stop" in target.agent.deny_at)
    before = tree(project), tree(home)
    hook("install")
    assert (tree(project), tree(home)) == before


def test_a_check_that_was_edited_by_hand_is_read_back_once(project):
    install(Tool("lint", [FORMATTER, LINTER]), ["claude"], "project")
    settings = project / ".claude/settings.json"
    main = json.dumps(installed_command("claude", "post_tool"))
    edit(settings, main, main.replace("ruff check", "ruff check -q"))
    edited = replace(LINTER, command="ruff check -q {files}")
    assert read_back(CLAUDE).tool.hooks == (FORMATTER, edited)


def test_copies_stand_in_for_an_entry_that_was_deleted(project):
    install(Tool("lint", [FORMATTER, LINTER, BUILD]), ["claude"], "project")
    settings = project / ".claude/settings.json"
    whole = read_json(settings)
    put(settings, json.dumps({"hooks": {**whole["hooks"], "PostToolUse": []}}))
    assert read_back(CLAUDE).tool.hooks == (FORMATTER, LINTER, BUILD)


# The key and the flags


def test_recheck_can_be_turned_off_in_the_manifest(project):
    manifest('[[hook]]\ncommand = "ruff check {files}"')
    hook("install", "--agent", "claude")
    assert "Stop" in read_json(project / ".claude/settings.json")["hooks"]
    manifest('[[hook]]\ncommand = "ruff check {files}"\nrecheck = false')
    assert "outdated" in {row["state"] for row in rows()}
    hook("install")
    assert "Stop" not in read_json(project / ".claude/settings.json")["hooks"]


@pytest.mark.parametrize("keys", [{"recheck": "no"}, {"recheck": False, "on": "stop"}])
def test_recheck_is_a_switch_for_checks_on_edits(keys):
    with pytest.raises(HooksealError, match="`recheck`"):
        Hook("true", **keys)


def test_flags_give_a_scan_and_turn_the_last_look_off():
    flags = ["--command", "mypy .", "--scan", "mypy src", "--no-recheck"]
    hook("install", "--agent", "claude", *flags)
    before = parse_installed_command(installed_command("claude", "pre_tool", "mypy")).invocation
    assert [(check.scan, check.recheck) for check in before.checks] == [("mypy src", False)]


@pytest.mark.parametrize("flags", [("--scan", "ruff check"), ("--deny", "no", "--no-recheck")])
def test_those_flags_need_a_command(flags):
    assert "add --command" in hook("install", *flags, code=2).stderr
