"""In the real Claude Code, a script has the same effect alone and through hookseal."""

import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from driving import hook, manifest, script

from hookseal.adapters.headless import McpServer
from hookseal.adapters.headless.wire import Use
from hookseal.adapters.protocol import CLAUDE_EVENTS
from hookseal.installer import Hook, Tool, install, load_manifest
from support import put

pytestmark = pytest.mark.agents(only=lambda name: name == "claude")
SCRIPT = """
if json.load(sys.stdin).get("stop_hook_active"):
    sys.exit()
print({stdout!r})
print({stderr!r}, file=sys.stderr)
sys.exit({code})
"""


class Effect(NamedTuple):
    """Words in capitals stand for the texts: PROMPT, the first command's SECRET, and a script's."""

    files: str = "first second"  # that the commands made
    requests: int = 3
    model_saw: str = "PROMPT SECRET"
    final: str = ""  # in the turn's last message
    is_noticed: bool = False  # the transcript has NOTICE, as a message for the person


def says(event, top=(), code=0, stderr="", **specific):
    answer = dict(top)
    if specific:
        answer["hookSpecificOutput"] = {"hookEventName": CLAUDE_EVENTS[event], **specific}
    return event, SCRIPT.format(stdout=json.dumps(answer), stderr=stderr, code=code)


DENY = {"permissionDecision": "deny", "permissionDecisionReason": "_REASON_"}
BLOCK = {"decision": "block", "reason": "_REASON_"}
END = {"continue": False, "stopReason": "_END_"}
CONTEXT = {"additionalContext": "_CONTEXT_"}
REWRITE = {"updatedInput": {"command": "touch rewritten"}}
HIDDEN = {"stdout": "_HIDDEN_", "stderr": "", "interrupted": False, "isImage": False}
DENIED = Effect("", model_saw="PROMPT REASON")
CASES = {
    "deny with exit 1": ([says("pre_tool", code=1, **DENY)], DENIED),
    "deny with exit 2": ([says("pre_tool", code=2, stderr="_STDERR_", **DENY)], DENIED),
    "context beside a denial": (
        [says("pre_tool", **DENY, **CONTEXT)],
        Effect("", model_saw="CONTEXT PROMPT REASON"),
    ),
    "updatedInput": ([says("pre_tool", **REWRITE)], Effect("rewritten", model_saw="PROMPT")),
    "updatedToolOutput": (
        [says("post_tool", updatedToolOutput=HIDDEN)],
        Effect(model_saw="HIDDEN PROMPT"),
    ),
    "end before a tool": ([says("pre_tool", END)], Effect("first", 1, "PROMPT")),
    "end after a tool": ([says("post_tool", END)], Effect("first", 1, "PROMPT")),
    "end at a prompt": ([says("prompt_submit", END)], Effect("", 0, "", "END")),
    "end beats a block at the stop": ([says("stop", END), says("stop", BLOCK)], Effect()),
    "context at the stop": (
        [says("stop", **CONTEXT)],
        Effect(requests=4, model_saw="CONTEXT PROMPT SECRET"),
    ),
    "block after a tool": (
        [says("post_tool", BLOCK, **CONTEXT)],
        Effect(model_saw="CONTEXT PROMPT REASON SECRET"),
    ),
    "block after a failure": (
        [says("post_tool_failure", BLOCK)],
        Effect(model_saw="PROMPT REASON SECRET"),
    ),
    "exit 2 after a tool": (
        [says("post_tool", code=2, stderr="_STDERR_")],
        Effect(model_saw="PROMPT SECRET STDERR"),
    ),
    "block at a prompt": ([says("prompt_submit", BLOCK)], Effect("", 0, "", "PROMPT REASON")),
    "suppressOriginalPrompt": (
        [says("prompt_submit", BLOCK, suppressOriginalPrompt=True)],
        Effect("", 0, "", "REASON"),
    ),
    "defer": ([says("pre_tool", permissionDecision="defer")], Effect("", 1, "PROMPT")),
    "a message and unknown keys": (
        [says("pre_tool", {"systemMessage": "_NOTICE_", "novel": 1}, novel=2, **DENY)],
        DENIED._replace(is_noticed=True),
    ),
    "a crash after a tool": ([says("post_tool", code=1, stderr="_STDERR_")], Effect()),
    "exit 2 at the start": ([says("session_start", code=2, stderr="_STDERR_")], Effect()),
    "a denial, then context": (
        [says("pre_tool", **DENY), says("pre_tool", **CONTEXT)],
        Effect("", model_saw="CONTEXT PROMPT REASON"),
    ),
    "a wrong type, then a denial": (
        [says("pre_tool", {"suppressOutput": "yes"}), says("pre_tool", **DENY)],
        DENIED,
    ),
}


def words_in(text):
    return " ".join(
        sorted(set(re.findall("_(PROMPT|SECRET|REASON|STDERR|CONTEXT|HIDDEN|END|NOTICE)_", text)))
    )


@pytest.mark.parametrize("way", ["alone", "through hookseal"])
@pytest.mark.parametrize("case", CASES)
def test_a_script_has_its_own_effect(name, adapter, turn, home, project, case, way):
    scripts, expected = CASES[case]
    event = scripts[0][0]
    commands = [script(source, f"{index}.py") for index, (_, source) in enumerate(scripts)]
    if way == "alone":
        group = {"hooks": [{"type": "command", "command": command} for command in commands]}
        settings = {"hooks": {CLAUDE_EVENTS[event]: [group]}}
        put(project / ".claude/settings.json", json.dumps(settings))
    else:
        hooks = [Hook(command, on=event, protocol="claude", match=".*") for command in commands]
        assert install(Tool("mine", hooks, rules=False), [name], scope="project").ok
    put(project / "notes.txt", "_SECRET_")

    steps = map(adapter.script.shell, ["touch first; cat notes.txt", "touch second; false"])
    result, _, model = turn(*steps, prompt="_PROMPT_")

    made = " ".join(file for file in ("first", "rewritten", "second") if Path(file).exists())
    seen = words_in("".join(request.text for request in model.requests))
    transcript = "".join(file.read_text() for file in home.glob(".claude/projects/*/*.jsonl"))
    is_noticed = '"hook_system_message","content":"_NOTICE_"' in transcript
    final = words_in(result.text or "")
    assert Effect(made, len(model.requests), seen, final, is_noticed) == expected


def test_an_imported_matcher_fits_what_the_original_does(name, adapter, turn, project):
    matchers = ["Bash", "bash", "as", "as-h", "a.h", "Edit|Bash", "Edit, Bash", "*", "(?i)bash"]
    groups = [
        {"matcher": matcher, "hooks": [{"type": "command", "command": f"touch fired-{index}"}]}
        for index, matcher in enumerate(matchers)
    ]
    put(project / ".claude/settings.json", json.dumps({"hooks": {"PreToolUse": groups}}))
    hook("init", "--from", "claude")

    turn(adapter.script.shell("true"))

    hooks = load_manifest("hook.toml").hooks
    fitting = {each.command for each in hooks if re.search(each.match or "", "Bash")}
    assert fitting == {f"touch {file.name}" for file in project.glob("fired-*")}
    assert len(fitting) == 5


@pytest.mark.agents(only=lambda name: name in ("codex", "gemini", "opencode", "qwen"))
def test_an_imported_guard_denies_in_another_agent(name, adapter, turn, project):
    put(project / ".claude/guard.sh", "grep -q forbidden || exit 0; echo _REASON_ >&2; exit 2")
    entry = {"type": "command", "command": 'sh "$CLAUDE_PROJECT_DIR"/.claude/guard.sh'}
    settings = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [entry]}]}}
    put(project / ".claude/settings.json", json.dumps(settings))
    hook("init", "--from", "claude")
    hook("install", "--agent", name, "--trust")

    _, _, model = turn(*map(adapter.script.shell, ["touch forbidden", "touch fine"]))

    assert [file.name for file in project.glob("f*")] == ["fine"]
    assert "_REASON_" in model.requests[-1].text


def test_a_missing_script_blocks_nothing(name, adapter, turn, project):
    manifest('[[hook]]\non = "pre_tool"\nprotocol = "claude"\ncommand = "sh gone.sh"')
    hook("install", "--agent", name)
    turn(adapter.script.shell("touch first"))
    assert (project / "first").exists()
    assert "crashed" in hook("log", "--json").stdout


NAMES_THE_TOOL = "print('No', json.load(sys.stdin)['tool_name'], file=sys.stderr); sys.exit(2)"


@pytest.mark.agents(only=lambda name: name == "copilot")
def test_a_match_on_claudes_name_for_an_mcp_tool_fires(name, adapter, turn, scratch):
    guard = Hook(script(NAMES_THE_TOOL), on="pre_tool", protocol="claude", match="mcp__my-t__ping")
    assert install(Tool("mine", [guard], rules=False), [name], scope="user").ok
    arguments = (str(Path(__file__).with_name("mcp_server.py")), str(scratch / "seen"))
    server = McpServer(sys.executable, arguments, {"DEMO_TOKEN": "token"})

    _, _, model = turn(Use("my-t-ping", {}), mcp_servers={"my-t": server})

    assert "No mcp__my-t__ping" in model.requests[-1].text
