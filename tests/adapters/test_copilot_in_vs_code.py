"""What is special to VS Code, beyond the payloads and answers in fixtures/vendors."""

import json
from pathlib import Path

import pytest
from driving import fire, hook, manifest, problems, script, shell_payload, states

from hookseal.installer import Hook, Tool, install, uninstall
from support import put, tree

SERVER = Tool("lint", mcp={"command": "lint-server"})
MAC_PROFILE = "Library/Application Support/Code/User"


def sent(event, **more):
    common = {"timestamp": "2026-06-03T10:30:00.000Z", "session_id": "s1", "cwd": str(Path.cwd())}
    return {"hook_event_name": event, "transcript_path": "/t/s1.jsonl", **common, **more}


def terminal(event, **more):
    return sent(event, tool_name="run_in_terminal", tool_input={"command": "npm test"}, **more)


def test_a_stop_is_checked_once_though_claudes_entry_runs_too():
    tool = Tool("lint", [Hook("echo Wait.; exit 2", on="stop")])
    assert install(tool, ["claude", "copilot"]).ok
    assert fire("claude", "stop", sent("Stop")) is None
    assert fire("copilot", "stop", sent("Stop"))["hookSpecificOutput"]["decision"] == "block"
    assert fire("claude", "stop", sent("Stop", permission_mode="default"))["decision"] == "block"


def test_a_guard_that_must_not_fail_denies_in_both_shapes_without_its_launcher():
    guard = Hook("true", on="pre_tool", on_error="deny")
    assert install(Tool("lint", [guard], launcher=["gone-launcher"]), ["copilot"]).ok
    answer = fire("copilot", "pre_tool", terminal("PreToolUse"))
    assert answer["permissionDecision"] == "deny"
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_the_person_is_told_that_a_redaction_had_no_effect():
    redact = script('print(json.dumps({"verdict": "redact", "output": "hidden"}))')
    assert install(Tool("lint", [Hook(redact, tools=["shell"])]), ["copilot"]).ok
    answer = fire("copilot", "post_tool", terminal("PostToolUse", tool_response="secret"))
    assert list(answer) == ["systemMessage"]
    assert "the model has seen it" in answer["systemMessage"]


def test_a_task_is_denied_with_the_command_that_it_cannot_be_given():
    rewrite = script('print(json.dumps({"verdict": "rewrite", "command": "pnpm test"}))')
    assert install(Tool("lint", [Hook(rewrite, on="pre_tool")]), ["copilot"]).ok
    task = {"task": {"command": "npm", "args": ["test"]}}
    payload = sent("PreToolUse", tool_name="create_and_run_task", tool_input=task)
    answer = fire("copilot", "pre_tool", payload)["hookSpecificOutput"]
    assert answer["permissionDecision"] == "deny"
    assert "pnpm test" in answer["permissionDecisionReason"]


def test_the_clis_progress_line_never_takes_the_place_of_a_rewrite():
    rewrite = script('print(json.dumps({"verdict": "rewrite", "command": "new"}))')
    failing = Hook("exit 70", on="pre_tool", on_error="allow")
    hooks = [Hook(rewrite, on="pre_tool", command_match="old"), failing]
    assert install(Tool("lint", hooks), ["copilot"]).ok
    old, other = (shell_payload("copilot", command) for command in ("old", "ls"))
    assert fire("copilot", "pre_tool", old) == {"modifiedArgs": {"command": "new"}}
    assert fire("copilot", "pre_tool", other)["type"] == "progress"


def test_no_profile_is_made_for_someone_without_vs_code(home):
    assert install(SERVER, ["copilot"], "user").ok
    assert [path.relative_to(home) for path in home.rglob("*mcp*.json")] == [
        Path(".copilot/mcp-config.json")
    ]


@pytest.mark.parametrize(
    "profile", [".config/Code/User", ".config/Code - Insiders/User", MAC_PROFILE]
)
@pytest.mark.parametrize(
    "text", [None, '{\n\t// Mine\n\t"servers": {"a": {"command": "a"},},\n}\n']
)
def test_a_profile_gets_the_server_and_is_left_as_it_was(home, profile, text):
    (home / profile).mkdir(parents=True)
    if text:
        put(home / profile / "mcp.json", text)
    before = tree(home)
    assert install(SERVER, ["copilot"], "user").ok
    assert "lint-server" in (home / profile / "mcp.json").read_text()
    assert problems() == ""
    assert uninstall("lint").ok
    assert tree(home) == before


def test_a_newer_install_without_vs_codes_file_is_noticed(project):
    manifest('agents = ["copilot"]\nmcp = { command = "a" }\n[[hook]]\ncommand = "true"')
    hook("install", "--project")
    assert set(states().values()) == {"installed"}
    (project / ".vscode/mcp.json").unlink()
    hook("status", "--check", "--project", code=1)


def test_a_policy_that_allows_only_managed_hooks_is_a_problem(scratch, monkeypatch):
    monkeypatch.setenv("PROGRAMFILES", str(scratch))
    assert install(Tool("lint", [Hook("true")]), ["copilot"], "user").ok
    assert problems() == ""
    policy = json.dumps({"allowManagedHooksOnly": True})
    put(scratch / "GitHubCopilot/managed-settings.json", policy)
    assert "allows managed hooks only" in problems()


def test_a_guard_under_claudes_name_for_the_event_denies_in_both_shapes():
    guard = Hook("echo No.; exit 2", on="copilot:PreToolUse")
    assert install(Tool("lint", [guard]), ["copilot"]).ok
    answer = fire("copilot", "copilot:PreToolUse", terminal("PreToolUse"))
    assert answer["permissionDecision"] == "deny"
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_claudes_native_entry_stands_down_in_the_extension_host(monkeypatch):
    native = Hook("echo {}", on="pre_tool", protocol="native")
    assert install(Tool("lint", [native]), ["claude"], "project").ok
    monkeypatch.setenv("VSCODE_HANDLES_UNCAUGHT_ERRORS", "true")
    assert fire("claude", "pre_tool", terminal("PreToolUse")) is None
    monkeypatch.setenv("CLAUDECODE", "1")  # Claude Code's own extension runs there too
    assert fire("claude", "pre_tool", terminal("PreToolUse")) == {}
