"""Grok Build."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from hookseal.adapters.agents.grok import text_of_result
from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, ToolResult
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.servers import McpServer
from hookseal.adapters.headless.streams import ClaudeStream, Record
from hookseal.adapters.headless.wire import Request, Step, Use


class GrokStream(ClaudeStream):
    """Claude Code's, except that a tool's result and an error hold JSON of Grok's own."""

    def read(self, record: Record) -> Iterator[Event]:
        for event in super().read(record):
            if isinstance(event, ToolResult) and (result := Record.parse(event.output)):
                yield replace(event, output=text_of_result(result.value) or "")
            elif isinstance(event, Error):
                details = Record.parse(event.message.partition(": ")[2])
                yield Error(details["message"].text or event.message)
            else:
                yield event


class GrokScript(Script):
    model = None
    write_tool = ("write", "file_path", "content")
    shell_tool = ("run_terminal_command", "command")

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        plan.env |= {
            "GROK_MODELS_BASE_URL": f"{url}/v1",
            "XAI_API_KEY": "dummy",
            "GROK_FOLDER_TRUST": "0",  # unlike --trust, this leaves no record in the home
            "GROK_DISABLE_AUTOUPDATER": "1",
            "GROK_TELEMETRY_ENABLED": "0",
        }

    def shell(self, command: str) -> Step:
        return Use("run_terminal_command", {"command": command, "description": "Run a command"})

    def fail(self, file: Path) -> list[Step]:
        return [Use("use_tool", {"tool_name": "absent__tool", "tool_input": {}})]

    def is_side_request(self, request: Request) -> bool:
        # The request for a title offers one tool, and the one for a summary offers all.
        messages = list(request.body["messages"])
        is_summary = bool(messages) and "dashboard line" in messages[-1]["content"].prose
        return is_summary or len(list(request.body["tools"])) < 2


class Grok(Adapter):
    name = "grok"
    programs = ("grok",)
    verified = Verification(
        "ran", "1.0.41", "2026-12-25", ("https://github.com/xai-org/grok-build",)
    )
    home_variables = ("GROK_HOME",)
    args = ("--output-format=streaming-messages-json",)
    transports = ("argv", "file")
    prompt_flag = "--single"
    flags = {"model": "--model", "effort": "--reasoning-effort", "resume": "--resume"}
    options = ("mcp_servers",)
    permissions = {
        # In a headless run, its plan mode lets `touch` run, and acceptEdits refuses an edit.
        "read-only": ("--deny=Bash", "--deny=Edit", "--deny=Write"),
        "edit": ("--allow=Edit", "--allow=Write"),
        "full": ("--permission-mode=bypassPermissions",),
    }
    key_variable = "XAI_API_KEY"
    parser = GrokStream
    interactive = ("--",)
    script = GrokScript()

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        if context.mcp_servers:
            plan.home_files[".grok/config.toml"] = _as_toml(context.mcp_servers)
        return plan

    def carry_prompt(self, plan: Plan, context: Context) -> None:
        if context.transport != "file":
            super().carry_prompt(plan, context)
            return
        plan.files["prompt.md"] = context.prompt
        plan.add(f"--prompt-file={context.run_folder / 'prompt.md'}")


def _as_toml(servers: Mapping[str, McpServer]) -> str:
    lines = []
    for name, server in servers.items():
        lines.append(f"[mcp_servers.{name}]")
        if server.command:
            lines += [f"command = {_toml(server.command)}", f"args = {_toml(server.args)}"]
        else:
            lines.append(f"url = {_toml(server.url)}")
        for table, pairs in (("env", server.env), ("headers", server.headers)):
            lines += [f"{table}.{_toml(key)} = {_toml(value)}" for key, value in pairs.items()]
    return "\n".join(lines) + "\n"


def _toml(value: str | tuple[str, ...]) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


ADAPTER = Grok
