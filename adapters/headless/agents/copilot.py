"""GitHub Copilot CLI."""

from __future__ import annotations

from collections.abc import Iterator

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, Message, ToolCall, ToolResult
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.servers import render_servers
from hookseal.adapters.headless.streams import JsonLines, Record
from hookseal.adapters.headless.wire import Step, Use


class CopilotStream(JsonLines):
    def read(self, record: Record) -> Iterator[Event]:
        data = record["data"]
        match record["type"].text:
            case "assistant.message_delta" if data["deltaContent"].text:
                yield Message(data["deltaContent"].text, delta=True)
            case "assistant.message" if data["content"].text:
                yield Message(data["content"].text)
            case "tool.execution_start":
                yield ToolCall(
                    data["toolCallId"].text, data["toolName"].text, data["arguments"].value
                )
            case "tool.execution_complete":
                output = data["result"]["content"].prose or data["error"]["message"].text
                yield ToolResult(data["toolCallId"].text, output, not data["success"])
            case "session.error":
                yield Error(data["message"].text)
            case "result":
                yield from self.session(record["sessionId"])


class CopilotScript(Script):
    write_tool = ("create", "path", "file_text")

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        plan.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS": "true",
            "GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP": "true",
        }

    def shell(self, command: str) -> Step:
        return Use("bash", {"command": command, "description": "Run a command"})


class Copilot(Adapter):
    name = "copilot"
    programs = ("copilot",)
    verified = Verification(
        "ran",
        "1.0.102",
        "2026-12-25",
        ("https://docs.github.com/en/copilot/reference/copilot-cli-reference",),
    )
    home_variables = ("COPILOT_HOME",)
    args = ("--output-format=json",)
    transports = ("stdin", "argv")
    prompt_flag = "--prompt"
    flags = {"model": "--model", "effort": "--reasoning-effort", "resume": "--resume"}
    options = ("mcp_servers",)
    permissions = {
        "read-only": ("--deny-tool=write", "--deny-tool=shell"),
        "edit": ("--allow-tool=write",),
        "full": ("--allow-all",),
    }
    key_variable = "COPILOT_GITHUB_TOKEN"
    parser = CopilotStream
    interactive = ("--interactive",)
    script = CopilotScript()

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        if context.mcp_servers:
            plan.files["mcp.json"] = render_servers(context.mcp_servers)
            plan.add(f"--additional-mcp-config=@{context.run_folder / 'mcp.json'}")
        return plan


ADAPTER = Copilot
