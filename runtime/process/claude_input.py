"""`protocol = "claude"`: what a script written for Claude Code is told, under any agent.

`claude_answers.py` reads what it answers.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from hookseal.adapters.calls import EVENTS, STOP_EVENTS, Call
from hookseal.adapters.payload import decoded, pick
from hookseal.adapters.protocol import CLAUDE_EVENTS, HookProtocol
from hookseal.formats.light_typing import Any

TOOL_NAMES = {
    "shell": "Bash",
    "file_write": "Write",
    "file_edit": "Edit",
    "file_read": "Read",
    "search": "Grep",
    "web": "WebFetch",
    "subagent": "Agent",
}
# The key of its payload that Claude Code holds a matcher against, at events that have no tool.
MATCHED_KEYS = {
    "session_start": "source",
    "session_end": "reason",
    "pre_compact": "trigger",
    "notification": "notification_type",
    "subagent_start": "agent_type",
    "subagent_stop": "agent_type",
}
_SOURCES = ("startup", "resume", "clear", "compact", "fork")
# Claude Code's keys. An agent may spell them in camelCase.
_PASSED_ON = (
    *("permission_mode", "source", "trigger", "reason", "message", "title", "notification_type"),
    *("custom_instructions", "agent_id", "agent_type", "agent_transcript_path"),
)
_UNKNOWN_SERVER = "unknown"


def matched_name(agent: HookProtocol, call: Call, match: str) -> str:
    """What Claude Code would hold a matcher against: its name for the tool, or for the source."""
    if call.tool:
        return tool_name(agent, call, match)
    payload = call.raw if agent.speaks_claude else _event_payload(agent, call)
    return str(pick(payload, MATCHED_KEYS.get(call.event, "")) or "")


def tool_name(agent: HookProtocol, call: Call, match: str = "") -> str:
    """Claude Code's name for the tool in a call. Of several, the one that fits `match`."""
    native = call.native_tool or ""
    if agent.speaks_claude and native:
        return native
    if call.tool != "mcp":
        return name_of_builtin(call.tool or "", native)
    names = _mcp_names(agent, call, match)
    return next((name for name in names if re.search(match, name)), names[0])


def name_of_builtin(kind: str, native: str) -> str:
    """Claude Code's name for another agent's tool of this kind."""
    if kind == "search" and re.search("(?i)glob", native):
        return "Glob"
    if kind == "web" and re.search("(?i)search", native):
        return "WebSearch"
    return TOOL_NAMES.get(kind, native)


def _mcp_names(agent: HookProtocol, call: Call, match: str) -> list[str]:
    """Each `mcp__server__tool` that the call may be."""
    native = call.native_tool or ""
    if native.startswith("mcp__"):
        return [native]
    server = pick(call.raw, "mcp_context.server_name")
    tool = pick(call.raw, "mcp_context.tool_name")
    if server and tool:
        return [f"mcp__{server}__{tool}"]
    names = []
    for server, tool in agent.split_mcp_name(native):
        if not server:  # only a `match` that spells out this very tool can say whose it is
            spelt = re.search(rf"mcp__([\w-]+?)__{re.escape(tool)}(?![\w.-])", match)
            server = spelt[1] if spelt else _UNKNOWN_SERVER
        names.append(f"mcp__{server}__{tool}")
    return names or [f"mcp__{_UNKNOWN_SERVER}__{native}"]


def payloads(agent: HookProtocol, call: Call, match: str = "") -> Iterator[dict[str, Any]]:
    """The call as Claude Code would send it: one payload for each file, as its tools take one."""
    if agent.speaks_claude and call.raw:
        yield call.raw
        return
    payload = _event_payload(agent, call)
    if not call.tool:
        yield payload
        return
    payload["tool_name"] = tool_name(agent, call, match)
    payload["tool_use_id"] = call.call_id or ""
    for file in call.files or [""]:
        given = _tool_input(agent, call, file)
        yield {**payload, "tool_input": given, **_tool_result(call, file)}


def _event_payload(agent: HookProtocol, call: Call) -> dict[str, Any]:
    """The fields of a payload that are not about a tool."""
    payload = {}
    for key in _PASSED_ON:
        in_camel_case = re.sub("_(.)", lambda found: found[1].upper(), key)
        if (value := pick(call.raw, f"{key} {in_camel_case}")) is not None:
            payload[key] = value
    if call.event in MATCHED_KEYS and (source := agent.text(call.raw, "source")):
        payload.setdefault(MATCHED_KEYS[call.event], source)
    payload["session_id"] = call.session
    payload["transcript_path"] = call.transcript or ""
    payload["cwd"] = call.cwd
    payload["hook_event_name"] = event_name(call.event)
    if call.event == "prompt_submit":
        payload["prompt"] = call.prompt or ""
    elif call.event == "session_start" and payload.get("source") not in _SOURCES:
        payload["source"] = "startup"
    elif call.event == "pre_compact":
        payload.setdefault("custom_instructions", None)
    elif call.event in STOP_EVENTS:
        payload["stop_hook_active"] = bool(agent.field(call.raw, "repeated"))
        payload["last_assistant_message"] = call.output or ""
    return payload


def event_name(event: str) -> str:
    """Claude Code's name for a unified event, and an agent's own for any other."""
    if event in EVENTS:
        return CLAUDE_EVENTS[event]
    return event.partition(":")[2]


def _tool_input(agent: HookProtocol, call: Call, file: str) -> Any:
    native = decoded(agent.field(call.raw, "input")) or {}
    if call.tool == "shell":
        given = {"command": call.command or ""}
        if description := pick(native, "description"):
            given["description"] = description
        return given
    if call.tool == "file_write":
        return {"file_path": file, "content": call.content or ""}
    if call.tool == "file_edit":
        return {"file_path": file, "old_string": call.old or "", "new_string": call.new or ""}
    if call.tool == "file_read":
        return {"file_path": file}
    return native


def _tool_result(call: Call, file: str) -> dict[str, Any]:
    if call.event == "post_tool_failure":
        return {"error": call.output or ""}
    if call.event != "post_tool":
        return {}
    return {"tool_response": _tool_response(call, file)}


def _tool_response(call: Call, file: str) -> Any:
    text = call.output or ""
    if call.tool == "shell":
        return {"stdout": text, "stderr": "", "interrupted": False, "isImage": False}
    if call.tool == "file_read":
        lines = text.count("\n") + 1
        extent = {"numLines": lines, "startLine": 1, "totalLines": lines}
        return {"type": "text", "file": {"filePath": file, "content": text, **extent}}
    if call.tool == "mcp":
        return [{"type": "text", "text": text}]
    if file:
        return {"filePath": file, "success": True}
    return call.output
