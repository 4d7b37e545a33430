"""Gemini CLI."""

from __future__ import annotations

from collections.abc import Iterator

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, Message, ToolCall, ToolResult, Usage
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.servers import render_servers
from hookseal.adapters.headless.streams import JsonLines, Record
from hookseal.adapters.headless.wire import Step, Use


class GeminiStream(JsonLines):
    def read(self, record: Record) -> Iterator[Event]:
        yield from self.session(record["session_id"])
        failed = record["status"].text == "error"
        match record["type"].text:
            case "message" if record["role"].text == "assistant":
                yield Message(record["content"].text, bool(record["delta"]))
            case "tool_use":
                yield ToolCall(
                    record["tool_id"].text, record["tool_name"].text, record["parameters"].value
                )
            case "tool_result":
                output = record["output"].prose or record["error"]["message"].text
                yield ToolResult(record["tool_id"].text, output, failed)
            case "error":
                yield Error(record["message"].text, fatal=False)
            case "result":
                if stats := record["stats"]:
                    counts = (stats["input_tokens"].count, stats["output_tokens"].count)
                    yield Usage(*counts, stats["cached"].count, cumulative=True)
                if failed:
                    yield Error(record["error"]["message"].text)


class GeminiScript(Script):
    # With no model named, it first asks a router which one to use.
    model = "gemini-2.5-pro"
    write_tool = ("write_file", "file_path", "content")
    shell_tool = ("run_shell_command", "command")

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        # Vertex is the one way to another address that needs nothing in settings.json.
        plan.env |= {
            "GOOGLE_GENAI_USE_VERTEXAI": "true",
            "GOOGLE_VERTEX_BASE_URL": url,
            "GOOGLE_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def delegate(self, task: str) -> Step:
        return Use("invoke_agent", {"agent_name": "generalist", "prompt": task})


class Gemini(Adapter):
    name = "gemini"
    programs = ("gemini",)
    verified = Verification("ran", "0.72.0", "2026-12-25", ("https://geminicli.com/docs/",))
    home_variables = ("GEMINI_CLI_HOME",)
    # Without --skip-trust it exits in a new folder; with it, that folder's hooks still stay off.
    args = ("--output-format=stream-json", "--skip-trust")
    transports = ("stdin", "argv")
    prompt_flag = "--prompt"
    flags = {"model": "--model", "resume": "--resume"}
    options = ("mcp_servers",)
    permissions = {
        "read-only": ("--approval-mode=plan",),
        "edit": ("--approval-mode=auto_edit",),
        "full": ("--approval-mode=yolo",),
    }
    key_variable = "GEMINI_API_KEY"
    parser = GeminiStream
    interactive = ("--prompt-interactive",)
    script = GeminiScript()

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        if context.mcp_servers:
            plan.home_files[".gemini/settings.json"] = render_servers(context.mcp_servers)
        return plan


ADAPTER = Gemini
