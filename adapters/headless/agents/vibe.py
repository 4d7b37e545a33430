"""Mistral Vibe."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, Message, ToolCall, ToolResult, Usage
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.servers import McpServer
from hookseal.adapters.headless.streams import Ending, JsonLines, Record
from hookseal.adapters.headless.wire import Step, Use

# Below the run folder. The stream has neither token counts nor the error that ended the run.
_EXPORT_FOLDER = "export"


class VibeStream(JsonLines):
    def read(self, record: Record) -> Iterator[Event]:
        yield from self.session(record["sessionId"])
        match record["type"].text:
            case "message" if record["role"].text == "assistant":
                if text := "".join(part["text"].text for part in record["content"]):
                    yield Message(text)
            case "effect":  # one line, when the tool has finished
                call_id, detail, state = record["id"].text, record["detail"], record["state"]
                yield ToolCall(call_id, detail["toolName"].text, detail["input"].value)
                output = state["outputText"].text or state["output"].prose
                failure = state["error"]["message"].text or state["reason"].text
                yield ToolResult(call_id, output or failure, state["status"].text != "completed")

    def finish(self, ending: Ending) -> Iterator[Event]:
        export = Record(None)
        with suppress(OSError):
            file = ending.run_folder / _EXPORT_FOLDER / "export.json"
            export = Record.parse(file.read_text("utf-8", "replace"))
        if usage := export["usage"]:
            keys = ("input_tokens", "output_tokens", "cached_input_tokens")
            sent, received, cached = (usage[key].count for key in keys)
            yield Usage(sent, received, cached, export["cost_usd"].amount, cumulative=True)
        if export["error"]:
            yield Error(export["error"]["message"].text)


class VibeScript(Script):
    write_tool = ("write_file", "path", "content")
    shell_tool = ("bash", "command")

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        provider = {"name": "scripted", "api_base": f"{url}/v1", "api_key_env_var": "SCRIPTED_KEY"}
        model = {"name": "scripted", "provider": "scripted", "alias": "scripted"}
        plan.add("--trust")
        plan.env |= {
            "VIBE_PROVIDERS": json.dumps([provider]),
            "VIBE_MODELS": json.dumps([model]),
            "SCRIPTED_KEY": "dummy",
            # Or it would look for the user's own key in the system's keyring.
            "MISTRAL_API_KEY": "dummy",
            "VIBE_ENABLE_CONNECTORS": "false",
            "VIBE_ENABLE_TELEMETRY": "false",
            "VIBE_ENABLE_UPDATE_CHECKS": "false",
        }

    def delegate(self, task: str) -> Step:
        spawn = f"await tools.agents.spawn({json.dumps({'name': 'errand', 'message': task})})"
        return Use("run_typescript", {"code": f"async function main() {{ {spawn} }}"})


def _server(name: str, server: McpServer) -> dict[str, Any]:
    if server.url:
        auth = {"type": "static", "headers": dict(server.headers)}
        return {"name": name, "transport": "streamable-http", "url": server.url, "auth": auth}
    # As a list, since it splits a string at its spaces.
    start = {"command": [server.command], "args": list(server.args), "env": dict(server.env)}
    return {"name": name, "transport": "stdio", **start}


class Vibe(Adapter):
    name = "vibe"
    programs = ("vibe",)
    verified = Verification(
        "ran", "3.0.2", "2026-12-25", ("https://github.com/mistralai/mistral-vibe",)
    )
    home_variables = ("VIBE_HOME",)
    args = ("--output=streaming",)
    transports = ("stdin", "argv")
    prompt_flag = "--prompt"
    flags = {"resume": "--resume"}
    options = ("model", "mcp_servers")
    permissions = {
        "read-only": ("--agent=ask",),
        "edit": ("--agent=accept-edits",),
        "full": ("--auto-approve",),
    }
    key_variable = "MISTRAL_API_KEY"
    parser = VibeStream
    interactive = ("--",)
    script = VibeScript()

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        plan.add(f"--output-dir={context.run_folder / _EXPORT_FOLDER}")
        if context.transport == "stdin":
            plan.tail.append("--prompt")  # last, or it would take the next word for the prompt
        if context.model:
            plan.env["VIBE_ACTIVE_MODEL"] = context.model
        if context.mcp_servers:
            servers = [_server(name, server) for name, server in context.mcp_servers.items()]
            plan.env["VIBE_MCP_SERVERS"] = json.dumps(servers)
        return plan


ADAPTER = Vibe
