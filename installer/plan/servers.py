"""The entry for a tool's own MCP server."""

from collections.abc import Mapping
from typing import Any

from hookseal.adapters.disk import View
from hookseal.adapters.keys import as_keys_by_agent
from hookseal.formats.carriers import VARIABLE, argument_seal
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Placement, Value
from hookseal.formats.seals import BLANK_HASH, Seal
from hookseal.installer.targets import Target
from hookseal.runtime.arguments import PROJECT
from hookseal.runtime.process.command import SAFE_PATH, runs_python_module

# The keys that each adapter spells in its agent's way, and the type that they have before that.
_COMMON = {"command": str, "args": list, "env": dict, "cwd": str}


def own_server_placements(given: Mapping[str, Any], target: Target, view: View) -> list[Placement]:
    """`given` is the tool's `mcp` table."""
    agent = target.agent
    further = as_keys_by_agent("mcp", given.get("entry", {})).get(agent.name, {})
    server = {
        "command": given["command"],
        "args": list(given.get("args", ())),
        "env": dict(given.get("env", {})),
    }
    if "cwd" in given:
        server["cwd"] = given["cwd"]
    for key, kind in _COMMON.items():
        if isinstance(further.get(key), kind):
            server = _merged(server, {key: further.pop(key)})
    # Committed files hold no path of this machine.
    root = agent.root_in_server if target.scope == "project" else view.disk.project
    server = _with_root(server, root)
    starts_anywhere = target.scope == "user" and "cwd" not in server
    if starts_anywhere and runs_python_module("", [server["command"], *server["args"]]):
        server["env"] = SAFE_PATH | server["env"]
    server["env"][VARIABLE] = str(Seal(view.name, "mcp", BLANK_HASH))
    return [_with_keys(each, further, agent.name) for each in agent.mcp_placements(view, server)]


def _with_keys(placement: Placement, keys: Mapping[str, Any], agent: str) -> Placement:
    if not (keys and isinstance(placement, Value) and argument_seal(placement.value)):
        return placement
    value = _merged(placement.value, keys)
    if not argument_seal(value):
        cause = f"the server's `entry` for {agent} replaces its variables, which hold the seal"
        raise HooksealError(cause, "give them as a table, in `env`")
    return placement.but(value=value)


def _merged(value: Mapping[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    """A table is added to, and any other value replaced."""
    merged = dict(value)
    for key, inner in keys.items():
        if isinstance(inner, dict) and isinstance(merged.get(key), dict):
            inner = {**merged[key], **inner}
        merged[key] = inner
    return merged


def _with_root(value: Any, root: str) -> Any:
    if isinstance(value, dict):
        return {key: _with_root(inner, root) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_root(inner, root) for inner in value]
    return value.replace(PROJECT, root) if isinstance(value, str) else value
