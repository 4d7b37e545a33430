"""OpenCode."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, Message, ToolCall, ToolResult, Usage
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.servers import McpServer
from hookseal.adapters.headless.streams import JsonLines, Record
from hookseal.adapters.headless.wire import Step, Use
from hookseal.formats.errors import HooksealError


class OpenCodeStream(JsonLines):
    def read(self, record: Record) -> Iterator[Event]:
        yield from self.session(record["sessionID"])
        part = record["part"]
        match record["type"].text:
            case "text" if part["text"].text and not part["synthetic"]:
                yield Message(part["text"].text)
            case "tool_use":  # one line, when the tool has finished
                state, call_id = part["state"], part["callID"].text
                yield ToolCall(call_id, part["tool"].text, state["input"].value)
                output = state["output"].prose or state["error"].prose
                yield ToolResult(call_id, output, state["status"].text == "error")
            case "step_finish":
                tokens = part["tokens"]
                counts = (tokens["input"].count, tokens["output"].count)
                yield Usage(*counts, tokens["cache"]["read"].count, part["cost"].amount)
            case "error":
                yield Error(record["error"]["data"]["message"].text or record["error"].prose)


def _configure(plan: Plan, prefix: str, **settings: Any) -> None:
    """Add to the config that the agent lays over its files."""
    variable = f"{prefix}_CONFIG_CONTENT"
    plan.env[variable] = json.dumps(json.loads(plan.env.get(variable, "{}")) | settings)


def _server(server: McpServer) -> dict[str, Any]:
    if server.url:
        return {"type": "remote", "url": server.url, "headers": dict(server.headers)}
    command = [server.command, *server.args]
    return {"type": "local", "command": command, "environment": dict(server.env)}


class OpenCodeScript(Script):
    model = "scripted/scripted"
    write_tool = ("write", "filePath", "content")

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            # Without a limit it never compacts.
            "models": {"scripted": {"limit": {"context": 400_000, "output": 8_000}}},
        }
        _configure(plan, self._prefix, provider={"scripted": provider})
        plan.env |= {
            f"{self._prefix}_DISABLE_MODELS_FETCH": "1",
            f"{self._prefix}_DISABLE_AUTOUPDATE": "1",
            # With a plugin present it installs a package, and waits a minute for that offline.
            "npm_config_offline": "true",
        }

    def shell(self, command: str) -> Step:
        return Use("bash", {"command": command, "description": "Run a command"})

    def delegate(self, task: str) -> Step:
        return Use("task", {"description": "Help", "prompt": task, "subagent_type": "general"})


class OpenCode(Adapter):
    name = "opencode"
    programs: tuple[str, ...] = ("opencode",)
    verified = Verification("ran", "1.19.5", "2026-12-25", ("https://opencode.ai/docs/",))
    prefix = "OPENCODE"
    help_args = ("run", "--help")
    home_variables = ("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_CONFIG_CONTENT")
    args = ("run", "--format=json")
    # As an argument, a prompt with a space in it reaches the model inside added quotes.
    transports = ("stdin", "argv")
    flags = {"model": "--model", "effort": "--variant", "resume": "--session"}
    options = ("mcp_servers", "api_key")
    efforts = ("minimal", "low", "medium", "high", "max")
    permissions = {"read-only": (), "edit": (), "full": ("--auto",)}
    parser = OpenCodeStream
    interactive = ("--prompt",)
    script = OpenCodeScript(prefix)

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        if context.permission in ("read-only", "edit"):
            edit = "allow" if context.permission == "edit" else "deny"
            _configure(plan, self.prefix, permission={"edit": edit, "bash": "deny"})
        if context.mcp_servers:
            servers = {name: _server(server) for name, server in context.mcp_servers.items()}
            _configure(plan, self.prefix, mcp=servers)
        if context.api_key:
            provider, slash, _ = (context.model or "").partition("/")
            if not slash:
                raise HooksealError(
                    f"{self.name} takes an API key only for a named provider",
                    "give the model as PROVIDER/MODEL",
                )
            _configure(
                plan, self.prefix, provider={provider: {"options": {"apiKey": context.api_key}}}
            )
        return plan


ADAPTER = OpenCode
