"""Made-up hook payloads in an agent's own form, built from its adapter's tables."""

from typing import Any

from hookseal.adapters.agent import Agent
from hookseal.adapters.agents.claude import Claude
from hookseal.adapters.calls import TOOL_EVENTS
from hookseal.adapters.protocol import CLAUDE_EVENTS, FIELDS


def events_of_a_call(agent: Agent) -> list[str]:
    """Return the events around one tool call. Findings reach the model at the last one."""
    events = ["pre_tool", "post_tool"]
    if agent.delivers_at:
        events.append(agent.delivers_at)
    return events


def payload_for(
    agent: Agent, event: str, kind: str, given: tuple[str, ...], project: str, **more: str
) -> dict[str, Any]:
    """Return the payload that the agent would send at an event.

    `given` is a command, or a path and its content. `more` has further fields, such as the `prompt`
    or the `output`.
    """
    if borrowed := _borrowed_event(agent, event):
        agent, event = Claude(), borrowed
    facts: dict[str, Any] = {"event": agent.native_event(event), "session": "session-1"}
    facts |= {"cwd": project, "project": project}
    facts |= {name: value for name, value in more.items() if value}
    if agent.acts_like(event) in TOOL_EVENTS:
        native_tool = _native_tool(agent, kind)
        facts["native_tool"] = native_tool
        facts["input"] = _tool_input(agent, native_tool, kind, given)
    elif kind != "shell" and not agent.notes_at:
        facts["files"] = [given[0]]
    payload: dict[str, Any] = {}
    for name, value in facts.items():
        paths = agent.fields.get(name, FIELDS[name]).split()
        if paths:
            _put(payload, paths[0].split("."), value)
    return payload


def _borrowed_event(agent: Agent, event: str) -> str:
    """Return the unified event if the agent takes Claude Code's name and payload for it, or ""."""
    own_name = event.partition(":")[2]
    for unified, name in CLAUDE_EVENTS.items():
        if name == own_name and agent.other_events.get(name, unified) == unified:
            return unified
    return ""


def _native_tool(agent: Agent, kind: str) -> str:
    """Return the agent's first name for a tool of this kind."""
    for name, kinds in agent.tools.items():
        if kind in kinds.split():
            return name
    return kind


def _tool_input(
    agent: Agent, native_tool: str, kind: str, given: tuple[str, ...]
) -> dict[str, str]:
    if kind == "shell":
        return dict(zip(agent.input_names[:1], given, strict=True))
    if "patch" in native_tool.lower():
        path, content = given
        lines = "".join(f"+{line}\n" for line in content.splitlines())
        return {"command": f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"}
    return dict(zip(agent.input_names[1:], given, strict=True))


def _put(payload: dict[str, Any], keys: list[str], value: Any) -> None:
    """Set the value below these nested keys. A last key of "0" makes it a list of one."""
    if keys[-1] == "0":
        keys, value = keys[:-1], [value]
    for key in keys[:-1]:
        payload = payload.setdefault(key, {})
    payload[keys[-1]] = value
