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


def tool_name(call: Call) -> str:
    native = call.native_tool or ""
    if call.tool == "mcp" and not native.startswith("mcp__"):
        server, tool = (pick(call.raw, f"mcp_context.{key}_name") for key in ("server", "tool"))
        return f"mcp__{server}__{tool}" if server else f"mcp__{native}"
    return _TOOLS.get(call.tool or "", native)


def payloads(agent: HookProtocol, call: Call) -> Iterator[dict[str, Any]]:
    """The call as Claude Code would send it: one payload for each file, as its tools take one."""
    event = CLAUDE_EVENTS[call.event] if call.event in EVENTS else call.event.partition(":")[2]
    if agent.speaks_claude and call.raw:
        yield call.raw
        return
    payload = {key: call.raw[key] for key in _PASSED_ON if key in (call.raw or ())}
    payload |= {"session_id": call.session, "transcript_path": call.transcript or ""}
    payload |= {"cwd": call.cwd, "hook_event_name": event}
    if call.event == "prompt_submit":
        payload["prompt"] = call.prompt or ""
    elif call.event == "session_start":
        payload["source"] = "resume" if payload.get("source") == "resume" else "startup"
    elif call.event in STOP_EVENTS:
        payload["stop_hook_active"] = bool(agent.field(call.raw, "repeated"))
        payload["last_assistant_message"] = call.output or ""
    if not call.tool:
        yield payload
        return
    payload |= {"tool_name": tool_name(call), "tool_use_id": call.call_id or ""}
    for file in call.files or [""]:
        given = _tool_input(call, file) or decoded(agent.field(call.raw, "input")) or {}
        yield payload | {"tool_input": given} | _tool_result(call, file)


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
    return {"tool_response": {"filePath": file, "success": True} if file else call.output}


def verdict_of(result: ProcessResult, event: str) -> Verdict | None:
    """What Claude Code would make of the script's answer; None if it would call it an error.

    "allow" becomes no opinion: hookseal approves nothing.
    """
    if result.code == 2 and "can't open file" not in result.stderr:  # Python's missing script
        return Verdict("deny", result.stderr.strip() or "Blocked by a hook.")
    if result.code:
        return None
    answer = decoded(result.stdout.strip())
    if not isinstance(answer, dict):
        is_context = answer and event in ("session_start", "prompt_submit")
        return Verdict("context", answer) if is_context else Verdict()

    def text(paths: str) -> str:
        return str(pick(answer, paths.replace("*", "hookSpecificOutput")) or "")

    notice = text("systemMessage")
    decision = text("*.permissionDecision *.decision.behavior decision")
    reason = text("*.permissionDecisionReason *.decision.message reason stopReason")
    if answer.get("continue") is False:
        ends = event in STOP_EVENTS
        return Verdict(notice=reason) if ends else Verdict("deny", reason or "Stopped.", notice)
    if decision in ("deny", "block", "ask"):
        return Verdict("ask" if decision == "ask" else "deny", reason or "Blocked.", notice)
    context = text("*.additionalContext")
    return Verdict("context" if context else "nothing", context, notice)
