"""Made-up hook payloads in an agent's own form, built from its adapter's tables."""

from typing import Any

from hookseal.adapters.agent import Agent
from hookseal.adapters.protocol import FIELDS


def payload_for(
    agent: Agent, event: str, kind: str, given: tuple[str, ...], project: str
) -> dict[str, Any]:
    """What the agent would send. `given` is a command, or a path and its content."""
    facts: dict[str, Any] = {"event": agent.native_event(event), "session": "session-1"}
    facts |= {"cwd": project, "project": project}
    if event in ("pre_tool", "post_tool"):
        native = next((n for n, kinds in agent.tools.items() if kind in kinds.split()), kind)
        keys = agent.input_names[:1] if kind == "shell" else agent.input_names[1:]
        facts |= {"native_tool": native, "input": dict(zip(keys, given, strict=True))}
        if "patch" in native.lower() and kind != "shell":
            lines = "".join(f"+{line}\n" for line in given[1].splitlines())
            patch = f"*** Begin Patch\n*** Add File: {given[0]}\n{lines}*** End Patch\n"
            facts["input"] = {"command": patch}
    elif kind != "shell" and not agent.notes_at:
        facts["files"] = [given[0]]
    payload: dict[str, Any] = {}
    for name, value in facts.items():
        paths = agent.fields.get(name, FIELDS[name]).split()
        if paths:
            _put(payload, paths[0].split("."), value)
    return payload


def _put(payload: dict[str, Any], keys: list[str], value: Any) -> None:
    if keys[-1] == "0":
        keys, value = keys[:-1], [value]
    for key in keys[:-1]:
        payload = payload.setdefault(key, {})
    payload[keys[-1]] = value
