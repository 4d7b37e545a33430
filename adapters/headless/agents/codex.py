"""Codex CLI."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, Message, ToolCall, ToolResult, Usage
from hookseal.adapters.headless.plans import Context, Plan, clamp_effort
from hookseal.adapters.headless.servers import McpServer
from hookseal.adapters.headless.streams import JsonLines, Record
from hookseal.adapters.headless.wire import Step, Use
from hookseal.formats.errors import HooksealError

_TOOLS = ("command_execution", "file_change", "mcp_tool_call", "web_search")
_OUTCOME = ("id", "type", "status", "aggregated_output", "exit_code", "result", "error")


class CodexStream(JsonLines):
    def __init__(self) -> None:
        self._running: set[str] = set()

    def read(self, record: Record) -> Iterator[Event]:
        yield from self.session(record["thread_id"])
        match record["type"].text:
            case "item.started":
                yield from self._call(record["item"])
            case "item.completed":
                yield from self._completed(record["item"])
            case "turn.completed":
                usage = record["usage"]
                yield Usage(
                    usage["input_tokens"].count,
                    usage["output_tokens"].count,
                    usage["cached_input_tokens"].count,
                    cumulative=True,
                )
            case "error":  # also sent for a reconnection, after which the turn goes on
                yield Error(_cause(record), fatal=False)
            case "turn.failed":
                yield Error(_cause(record["error"]))

    def _call(self, item: Record) -> Iterator[Event]:
        if item["type"].text in _TOOLS and item["id"].text not in self._running:
            self._running.add(item["id"].text)
            given = {key: value for key, value in item.value.items() if key not in _OUTCOME}
            yield ToolCall(item["id"].text, item["type"].text, given)

    def _completed(self, item: Record) -> Iterator[Event]:
        if item["type"].text == "agent_message":
            yield Message(item["text"].text)
        elif item["type"].text == "error":
            yield Error(item["message"].text, fatal=False)
        elif item["type"].text in _TOOLS:
            yield from self._call(item)
            self._running.discard(item["id"].text)
            output = (
                item["aggregated_output"] or item["result"]["content"] or item["error"]["message"]
            )
            yield ToolResult(
                item["id"].text, output.prose, item["status"].text in ("failed", "declined")
            )


def _cause(error: Record) -> str:
    """Return the provider's own message, even if Codex quotes its whole JSON answer."""
    return Record.parse(error["message"].text)["error"]["message"].text or error["message"].text


def _setting(key: str, value: Any) -> str:
    holder = tomlkit.array()  # a table inside an array is rendered inline
    holder.append(value)
    return f"--config={key}={holder.as_string()[1:-1]}"


def _server(name: str, server: McpServer, env: dict[str, str]) -> dict[str, Any]:
    """Settings go on the command line, so values that may be keys go through the environment."""
    if server.url:
        prefix = f"HOOKSEAL_MCP_{len(env)}"
        variables = {header: f"{prefix}_{index}" for index, header in enumerate(server.headers)}
        env |= {variables[header]: value for header, value in server.headers.items()}
        return {"url": server.url, "env_http_headers": variables}
    for variable, value in server.env.items():
        if env.setdefault(variable, value) != value:
            raise HooksealError(
                f"codex cannot give MCP server {name!r} a value of its own for {variable}",
                "its servers share one environment; define this one in its config.toml",
            )
    return {"command": server.command, "args": list(server.args), "env_vars": list(server.env)}


class CodexScript(Script):
    # The tools on offer depend on the model. The default one calls most of them from a script.
    model: str | None = None
    shell_tool = ("exec_command", "cmd")

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        provider = {"name": "scripted", "base_url": f"{url}/v1", "wire_api": "responses"}
        plan.add(
            _setting("model_provider", "scripted"),
            _setting("model_providers.scripted", provider | {"env_key": "SCRIPTED_KEY"}),
            _setting("analytics.enabled", False),
            _setting("projects", {str(context.cwd): {"trust_level": "trusted"}}),
        )
        plan.env["SCRIPTED_KEY"] = "dummy"

    def shell(self, command: str) -> Step:
        return self._call("exec_command", {"cmd": command})

    def write(self, path: Path, content: str) -> Step:
        added = "".join(f"+{line}\n" for line in content.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"
        return self._call("apply_patch", patch)

    def delegate(self, task: str) -> Step:
        if self.model:
            return Use("spawn_agent", {"message": task}, namespace="multi_agent_v1")
        return Use("spawn_agent", {"task_name": "task", "message": task}, namespace="collaboration")

    def _call(self, tool: str, given: dict[str, Any] | str) -> Step:
        if self.model:
            return Use(tool, given)
        return Use("exec", f"text(JSON.stringify(await tools.{tool}({json.dumps(given)})));")


class Codex(Adapter):
    name = "codex"
    programs = ("codex",)
    verified = Verification(
        "ran", "0.177.3", "2026-12-25", ("https://developers.openai.com/codex/cli/reference",)
    )
    help_args = ("exec", "--help")
    home_variables = ("CODEX_HOME", "CODEX_SQLITE_HOME")
    args = ("exec", "--json", "--skip-git-repo-check")
    transports = ("stdin", "argv")
    flags = {"model": "--model"}
    options = ("effort", "resume", "mcp_servers")
    efforts = ("minimal", "low", "medium", "high", "xhigh")
    permissions = {
        "read-only": ("--sandbox=read-only",),
        "edit": ("--sandbox=workspace-write",),
        "full": ("--sandbox=danger-full-access",),
    }
    key_variable = "CODEX_API_KEY"
    parser = CodexStream
    interactive = ("--",)
    script = CodexScript()

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        if context.effort:
            plan.add(_setting("model_reasoning_effort", clamp_effort(context.effort, self.efforts)))
        for name, server in context.mcp_servers.items():
            plan.add(_setting(f"mcp_servers.{name}", _server(name, server, plan.env)))
        prompt = "-" if context.transport == "stdin" else plan.tail[-1]
        plan.tail = ["resume", "--", context.resume, prompt] if context.resume else ["--", prompt]
        return plan


ADAPTER = Codex
