"""The entry for a tool's MCP server: its own, or the launcher with the tool's checks."""

import shlex
from collections.abc import Mapping
from typing import Any

from hookseal.adapters.disk import View
from hookseal.adapters.keys import as_keys_by_agent
from hookseal.formats.carriers import VARIABLE, argument_seal
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Placement, Value
from hookseal.formats.seals import BLANK_HASH, Seal
from hookseal.installer.plan.hooks.command_words import names_project_file
from hookseal.installer.plan.hooks.commands import HookCommandBuilder
from hookseal.installer.plan.model import Definition, InstallPlan
from hookseal.installer.targets import Target
from hookseal.runtime.arguments import PROJECT
from hookseal.runtime.process.command import SAFE_PATH, runs_python_module

# The keys that each adapter spells in its agent's way, and the type that they have before that.
_COMMON = {"command": str, "args": list, "env": dict, "cwd": str}


def plan_server(plan: InstallPlan, definition: Definition) -> None:
    """Add the MCP server of a definition that has one, with notes on what may surprise."""
    target, given = definition.target, definition.tool.mcp
    placements = _placements(plan, definition)
    plan.want(target, placements)
    if not placements:
        plan.note(target, "left_out", f"no MCP server registered at {target.scope} scope")
    elif not isinstance(given, bool):
        _note_on_own_server(plan, target, given)


def _placements(plan: InstallPlan, definition: Definition) -> list[Placement]:
    target, given = definition.target, definition.tool.mcp
    if target.scope not in target.agent.mcp_files:
        return []
    if not isinstance(given, bool):
        return _own_server(given, target, plan.view(target))
    server = HookCommandBuilder(definition, plan.disk).mcp_server()
    return target.agent.mcp_placements(plan.view(target), server) if server else []


def _note_on_own_server(plan: InstallPlan, target: Target, given: Mapping[str, Any]) -> None:
    agent, scope = target
    starts_with_agent = "cwd" not in given or (
        scope == "project" and given["cwd"] in (PROJECT, ".")
    )
    if scope in agent.ignores_server_cwd and not starts_with_agent:
        text = "it starts the MCP server where it runs itself, not in its `cwd`"
        plan.note(target, "caveat", text)
    if scope != "user":
        return
    project = plan.disk.project
    if PROJECT in repr(given):
        text = f"in every project, its MCP server has {project} for {PROJECT}"
        plan.note(target, "wide_reach", text)
    elif names_project_file(shlex.join([given["command"], *given.get("args", ())]), project):
        text = "its MCP server names a file of this project, but starts in every project"
        hint = "give the file's absolute path, or install with --project"
        plan.note(target, "wide_reach", text, hint)


def _own_server(given: Mapping[str, Any], target: Target, view: View) -> list[Placement]:
    """Return the placements of a tool's own server. `given` is the tool's `mcp` table."""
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
    """Add an agent's further keys to the server's entry. Refuse keys that drop its seal."""
    if not (keys and isinstance(placement, Value) and argument_seal(placement.value)):
        return placement
    value = _merged(placement.value, keys)
    if not argument_seal(value):
        cause = f"the server's `entry` for {agent} replaces its variables, which hold the seal"
        raise HooksealError(cause, "give them as a table, in `env`")
    return placement.but(value=value)


def _merged(value: Mapping[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    """Return a table with these keys. An inner table is added to, and any other value replaced."""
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
