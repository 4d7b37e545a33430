"""What a payload shows about turns, background work and a file's earlier content."""

import json
from pathlib import Path

import pytest

from hookseal.adapters.registry import load_agent

PAYLOADS = Path(__file__).parent / "fixtures" / "payloads"
EDIT = {"file_path": "a.py", "old_string": "one", "new_string": "two"}
PATCH = "*** Begin Patch\n*** Update File: a.py\n-one\n+two\n*** End Patch"


def read(name, event, payload):
    agent = load_agent(name)
    return agent, agent.read(payload, event)[0]


def used(tool, given, **fields):
    return {"tool_name": tool, "tool_input": given, **fields}


@pytest.mark.parametrize(
    ("name", "payload", "expected"),
    [
        ("claude", used("Bash", {"run_in_background": False}), False),
        ("claude", used("Bash", {"run_in_background": True}), True),
        (
            "claude",
            used("Bash", {"run_in_background": False}, tool_response={"backgroundTaskId": "b1"}),
            True,
        ),
        ("claude", used("Agent", {"run_in_background": True}), False),
        ("copilot", {"toolName": "task", "toolArgs": {"mode": "background"}}, True),
        ("copilot", {"toolName": "task", "toolArgs": '{"mode": "background"}'}, True),
        ("copilot", {"toolName": "task", "toolArgs": {"mode": "sync"}}, False),
        ("gemini", used("run_shell_command", {"is_background": True}), True),
        ("grok", {"toolName": "run_terminal_command", "isBackgrounded": True}, True),
        ("grok", {"toolName": "run_terminal_command", "isBackgrounded": False}, False),
        ("vibe", used("process.start", {}), True),
    ],
)
def test_work_that_goes_on_after_its_call(name, payload, expected):
    agent, call = read(name, "post_tool", payload)
    assert agent.runs_on(call) is expected


def test_only_running_subagents_are_listed():
    tasks = [
        {"id": "a1", "type": "subagent", "status": "running"},
        {"id": "a2", "type": "subagent", "status": "completed"},
        {"id": "b1", "type": "shell", "status": "running"},
        None,
    ]
    agent, call = read("claude", "stop", {"background_tasks": tasks})
    assert agent.running_subagents(call) == ["a1"]
    assert agent.running_subagents(call._replace(raw={"background_tasks": 1})) == []


@pytest.mark.parametrize(
    ("name", "payload", "expected"),
    [
        ("claude", {"prompt": "Fix it."}, True),
        ("claude", {"prompt": "<task-notification>\n<task-id>a1</task-id>"}, False),
        ("codex", {"prompt": "Fix it.", "agent_id": "a1"}, False),
        ("qwen", {"prompt": ""}, False),
        ("antigravity", {"invocationNum": 0}, True),
        ("antigravity", {"invocationNum": 1}, False),
    ],
)
def test_only_a_persons_prompt_starts_a_turn(name, payload, expected):
    agent, call = read(name, "prompt_submit", payload)
    assert agent.starts_turn(call) is expected


@pytest.mark.parametrize("name", ["claude", "gemini", "qwen"])
def test_a_recorded_edit_undone_gives_the_original(name):
    payload = json.loads((PAYLOADS / name / "post_tool.file_edit.json").read_text("utf-8"))
    agent, call = read(name, "post_tool", payload)
    assert agent.is_single_replacement(call)
    assert call.old in agent.field(payload, "original")


@pytest.mark.parametrize(
    ("name", "payload", "expected"),
    [
        ("claude", used("Edit", {**EDIT, "new_string": ""}), True),
        ("claude", used("Edit", {**EDIT, "old_string": ""}), False),
        ("claude", used("Edit", {**EDIT, "replace_all": True}), False),
        ("claude", used("Edit", {"file_path": "a.py", "edits": [EDIT, EDIT]}), False),
        ("claude", used("Write", {"file_path": "a.py", "content": "two"}), False),
        ("gemini", used("replace", {**EDIT, "allow_multiple": True}), False),
        ("codex", used("apply_patch", {"command": PATCH}), False),
    ],
)
def test_which_edits_can_be_undone(name, payload, expected):
    agent, call = read(name, "post_tool", payload)
    assert agent.is_single_replacement(call) is expected
