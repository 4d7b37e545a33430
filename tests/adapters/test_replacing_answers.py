"""Each agent's form of `rewrite` and `redact`, and the output that a redacting check is given."""

import json

import pytest
from driving import script
from sessions import WITH_HOOKS, Session

from hookseal.adapters import Call, Verdict
from hookseal.adapters.registry import load_agent
from hookseal.installer import Hook, Tool, install

NEW = {"command": "new", "timeout": 5}


def specific(event, **fields):
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


def plugins(verdict, **fields):
    return {"verdict": verdict, **fields}


REWRITES = {
    "claude": specific("PreToolUse", updatedInput=NEW),
    "codex": specific("PreToolUse", permissionDecision="allow", updatedInput=NEW),
    "droid": specific("PreToolUse", updatedInput=NEW),
    "grok": specific("PreToolUse", updatedInput=NEW),
    "codebuddy": specific("PreToolUse", updatedInput=NEW),
    "gemini": specific("BeforeTool", tool_input=NEW),
    "copilot": {"modifiedArgs": NEW},
    "cursor": {"updated_input": NEW},
    "crush": {"updated_input": NEW},
    "cline": {"overrideInput": {"commands": ["new"]}},
    "opencode": plugins("rewrite", input=NEW),
    "kilocode": plugins("rewrite", input=NEW),
    "pi": plugins("rewrite", input=NEW),
    "omp": plugins("rewrite", input=NEW),
    "vibe": {"hook_specific_output": {"tool_input": NEW}},
}
# Of an MCP tool's output, which is the one kind that they all have.
REDACTIONS = {
    "claude": specific("PostToolUse", updatedToolOutput=[{"type": "text", "text": "new"}]),
    "codex": {"decision": "block", "reason": "new"},
    "gemini": {"decision": "deny", "reason": "new"},
    "grok": specific("PostToolUse", updatedToolOutput="new"),
    "qwen": {"continue": False, "stopReason": "new"},
    "copilot": {"modifiedResult": {"resultType": "success", "textResultForLlm": "new"}},
    "cursor": {"updated_mcp_tool_output": "new"},
    "opencode": plugins("redact", output="new"),
    "kilocode": plugins("redact", output="new"),
    "amp": plugins("redact", output="new"),
    "pi": plugins("redact", output="new"),
    "omp": plugins("redact", output="new"),
    "vibe": {"decision": "deny", "reason": "new"},
}


def answering(agent, answer, **keys):
    check = Hook(script(f"print({json.dumps(answer)!r})"), **keys)
    assert install(Tool("lint", [check]), [agent]).ok
    return Session(agent)


@pytest.mark.parametrize("agent", [n for n in WITH_HOOKS if "pre_tool" in load_agent(n).events])
@pytest.mark.slow_cases(keep=6)
def test_a_rewrite_has_its_agents_form_or_else_denies(agent):
    session = answering(agent, {"verdict": "rewrite", "command": "new"}, on="pre_tool")
    heard = session.fire("pre_tool", input={"command": "old", "timeout": 5})
    if agent in REWRITES:
        assert heard == [REWRITES[agent]]
    else:
        assert "run this command instead" in heard.text
    assert ("allow" in heard.text) == (agent == "codex")


def test_cline_runs_a_rewritten_command_without_the_originals_arguments():
    session = answering("cline", {"verdict": "rewrite", "command": "new"}, on="pre_tool")
    assert session.fire("pre_tool", input={"command": "old", "args": ["-f"]}) == [REWRITES["cline"]]


def test_no_other_agent_claims_to_redact():
    assert {name for name in WITH_HOOKS if load_agent(name).redacts} == set(REDACTIONS)


@pytest.mark.parametrize("agent", REDACTIONS)
def test_a_redaction_has_its_agents_form(agent):
    session = answering(agent, {"verdict": "redact", "output": "new"}, tools=["mcp"])
    tool = f"{session.agent.mcp_sign}ping"
    heard = session.fire("post_tool", native_tool=tool, output=[{"type": "text", "text": "old"}])
    if agent == "codex":  # whose model would take the answer for an error
        heard[0]["reason"], _, explanation = heard[0]["reason"].partition("\n")
        assert "The call itself ran" in explanation
    assert heard == [REDACTIONS[agent]]


def test_cursor_is_sent_no_redaction_of_its_own_tools():
    session = answering("cursor", {"verdict": "redact", "output": "new"}, tools=["shell"])
    assert not session.fire("post_tool", output="old")


@pytest.mark.parametrize("agent", sorted({*REDACTIONS, "generic"} - {"cursor"}))
def test_an_output_that_looks_like_a_result_is_given_whole(agent):
    adapter, text = load_agent(agent), '{"message": "hello", "token": "KEY"}'
    payload = {}
    Session(agent)._set(payload, "output", text)
    assert adapter.read(payload, "post_tool")[0].output == text


@pytest.mark.parametrize("agent", ["codex", "cursor"])
def test_the_structured_part_of_an_mcp_result_is_in_the_output(agent):
    result = {"content": [{"type": "text", "text": "hello"}], "structuredContent": {"a": "KEY"}}
    payload = {"tool_response": json.dumps(result) if agent == "cursor" else result}
    assert load_agent(agent).read(payload, "post_tool")[0].output == 'hello\n{"a": "KEY"}'


FILE = {"filePath": "/p/a", "numLines": 2, "startLine": 7, "totalLines": 9}
PAGE = {"bytes": 1, "code": 200, "codeText": "OK", "durationMs": 1, "url": "u"}
FOUND = {"query": "q", "durationSeconds": 1}
HIT = {"tool_use_id": "t", "content": [{"title": "KEY", "url": "u"}]}


@pytest.mark.parametrize(
    ("tool", "result", "output", "redacted"),
    [
        (
            "Read",
            {"type": "text", "file": {**FILE, "content": "a\nKEY"}},
            "a\nKEY",
            {"type": "text", "file": {**FILE, "content": "a\n***"}},
        ),
        (
            "Grep",
            {"mode": "content", "numFiles": 0, "filenames": [], "content": "1:KEY"},
            "1:KEY",
            {"mode": "content", "numFiles": 0, "filenames": [], "content": "1:***"},
        ),
        ("Glob", {"filenames": ["a", "KEY"]}, "a\nKEY", {"filenames": ["a", "***"]}),
        ("WebFetch", {**PAGE, "result": "KEY"}, "KEY", {**PAGE, "result": "***"}),
        (
            "WebSearch",
            {**FOUND, "results": ["a", HIT]},
            f"a\n{json.dumps(HIT)}",
            {**FOUND, "results": [f"a\n{json.dumps(HIT).replace('KEY', '***')}"]},
        ),
        ("mcp__demo__ping", '{"a": "KEY"}', '{"a": "KEY"}', '{"a": "***"}'),
    ],
)
def test_claudes_redacted_result_has_the_tools_own_shape(tool, result, output, redacted):
    claude = load_agent("claude")
    call, _ = claude.read({"tool_name": tool, "tool_response": result}, "post_tool")
    assert call.output == output and call.tool in claude.redacts
    answer = claude.redact(call, output.replace("KEY", "***"))
    assert answer == specific("PostToolUse", updatedToolOutput=redacted)


@pytest.mark.parametrize("agent", WITH_HOOKS)
def test_an_unknown_verdict_is_never_rendered_as_a_known_one(agent):
    with pytest.raises(AssertionError):
        load_agent(agent).answer(Call(agent, "pre_tool"), Verdict("approve", "T"))
