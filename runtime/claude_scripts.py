"""`protocol = "claude"`: a script written for Claude Code, run under any agent."""

from collections.abc import Iterator
from typing import Any

from hookseal.adapters.calls import EVENTS, STOP_EVENTS, Call, Verdict
from hookseal.adapters.payload import decoded, pick
from hookseal.adapters.protocol import CLAUDE_EVENTS, HookProtocol
from hookseal.runtime.check_process import ProcessResult

_TOOLS = {
    "shell": "Bash",
    "file_write": "Write",
    "file_edit": "Edit",
    "file_read": "Read",
    "search": "Grep",
    "web": "WebFetch",
    "subagent": "Agent",
}
_PASSED_ON = ("permission_mode", "source", "trigger", "reason", "message", "agent_id", "agent_type")
# Where a script's answer may have its decision and its reason, as paths for `pick`.
_DECISION = "hookSpecificOutput.permissionDecision hookSpecificOutput.decision.behavior decision"
_REASON = (
    "hookSpecificOutput.permissionDecisionReason hookSpecificOutput.decision.message"
    " reason stopReason"
)


def tool_name(call: Call) -> str:
    """Claude Code's name for the tool in a call."""
    native = call.native_tool or ""
    if call.tool != "mcp" or native.startswith("mcp__"):
        return _TOOLS.get(call.tool or "", native)
    server = pick(call.raw, "mcp_context.server_name")
    if not server:
        return f"mcp__{native}"
    tool = pick(call.raw, "mcp_context.tool_name")
    return f"mcp__{server}__{tool}"


def payloads(agent: HookProtocol, call: Call) -> Iterator[dict[str, Any]]:
    """The call as Claude Code would send it: one payload for each file, as its tools take one."""
    if agent.speaks_claude and call.raw:
        yield call.raw
        return
    payload = _event_payload(agent, call)
    if not call.tool:
        yield payload
        return
    payload["tool_name"] = tool_name(call)
    payload["tool_use_id"] = call.call_id or ""
    for file in call.files or [""]:
        given = _tool_input(call, file)
        if given is None:
            given = decoded(agent.field(call.raw, "input")) or {}
        yield {**payload, "tool_input": given, **_tool_result(call, file)}


def _event_payload(agent: HookProtocol, call: Call) -> dict[str, Any]:
    """The fields of a payload that are not about a tool."""
    raw = call.raw or {}
    payload = {key: raw[key] for key in _PASSED_ON if key in raw}
    payload["session_id"] = call.session
    payload["transcript_path"] = call.transcript or ""
    payload["cwd"] = call.cwd
    payload["hook_event_name"] = _event_name(call.event)
    if call.event == "prompt_submit":
        payload["prompt"] = call.prompt or ""
    elif call.event == "session_start":
        payload["source"] = "resume" if payload.get("source") == "resume" else "startup"
    elif call.event in STOP_EVENTS:
        payload["stop_hook_active"] = bool(agent.field(call.raw, "repeated"))
        payload["last_assistant_message"] = call.output or ""
    return payload


def _event_name(event: str) -> str:
    if event in EVENTS:
        return CLAUDE_EVENTS[event]
    return event.partition(":")[2]


def _tool_input(call: Call, file: str) -> dict[str, Any] | None:
    inputs: dict[str, dict[str, Any]] = {
        "shell": {"command": call.command or ""},
        "file_write": {"file_path": file, "content": call.content or ""},
        "file_edit": {
            "file_path": file,
            "old_string": call.old or "",
            "new_string": call.new or "",
        },
        "file_read": {"file_path": file},
    }
    return inputs.get(call.tool or "")


def _tool_result(call: Call, file: str) -> dict[str, Any]:
    if call.event == "post_tool_failure":
        return {"error": call.output or ""}
    if call.event != "post_tool":
        return {}
    if call.tool == "shell":
        return {"tool_response": {"stdout": call.output or "", "stderr": "", "interrupted": False}}
    if file:
        return {"tool_response": {"filePath": file, "success": True}}
    return {"tool_response": call.output}


def verdict_of(result: ProcessResult, event: str) -> Verdict | None:
    """What Claude Code would make of the script's answer; None if it would call it an error.

    "allow" becomes no opinion: hookseal approves nothing.
    """
    if result.code == 2 and "can't open file" not in result.stderr:  # Python's missing script
        return Verdict("deny", result.stderr.strip() or "Blocked by a hook.")
    if result.code:
        return None
    answer = decoded(result.stdout.strip())
    if isinstance(answer, dict):
        return _verdict_in(answer, event)
    if answer and event in ("session_start", "prompt_submit"):
        return Verdict("context", answer)
    return Verdict()


def _verdict_in(answer: dict[str, Any], event: str) -> Verdict:
    notice = _text(answer, "systemMessage")
    reason = _text(answer, _REASON)
    if answer.get("continue") is False:
        if event in STOP_EVENTS:  # where "deny" would keep the agent working
            return Verdict(notice=reason)
        return Verdict("deny", reason or "Stopped.", notice)
    decision = _text(answer, _DECISION)
    if decision == "ask":
        return Verdict("ask", reason or "Blocked.", notice)
    if decision in ("deny", "block"):
        return Verdict("deny", reason or "Blocked.", notice)
    context = _text(answer, "hookSpecificOutput.additionalContext")
    if context:
        return Verdict("context", context, notice)
    return Verdict(notice=notice)


def _text(answer: dict[str, Any], paths: str) -> str:
    return str(pick(answer, paths) or "")
