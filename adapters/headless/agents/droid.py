"""Factory Droid."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, Message, ToolCall, ToolResult, Usage
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.servers import render_servers
from hookseal.adapters.headless.streams import JsonLines, Record
from hookseal.adapters.headless.wire import Request, Step, Use


class DroidStream(JsonLines):
    _has_failed = False

    def read(self, record: Record) -> Iterator[Event]:
        yield from self.session(record["session_id"])
        match record["type"].text:
            case "message" if record["role"].text == "assistant" and record["text"].text:
                yield Message(record["text"].text)
            case "tool_call":
                yield ToolCall(
                    record["id"].text, record["toolName"].text, record["parameters"].value
                )
            case "tool_result":
                output = record["error"]["message"] or record["value"]
                yield ToolResult(record["id"].text, output.prose, bool(record["isError"]))
            case "completion" if usage := record["usage"]:
                yield Usage(
                    usage["input_tokens"].count,
                    usage["output_tokens"].count,
                    usage["cache_read_input_tokens"].count,
                    cumulative=True,
                )
            case "error" if not self._has_failed:  # a second one only says that the run failed
                self._has_failed = True
                yield Error(record["message"].text)


class DroidScript(Script):
    model = "custom:scripted-0"
    write_tool = ("Create", "file_path", "content")
    shell_tool = ("Execute", "command")
    untried = {
        "prompt_submit": "it does not fire under `droid exec`",
        "subagent_stop": "a subagent needs Droid's daemon, which does not start offline",
    }

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        model = {
            "model": "scripted",
            "displayName": "scripted",
            "baseUrl": f"{url}/v1",
            "apiKey": "dummy",
            "provider": "generic-chat-completion-api",
        }
        plan.files["settings.json"] = json.dumps({"customModels": [model]})
        plan.add(f"--settings={context.run_folder / 'settings.json'}")
        plan.env["FACTORY_DROID_AUTO_UPDATE_ENABLED"] = "false"

    def deferred_tools(self, request: Request) -> list[str]:
        # A heading, then a name on each line. In a request's JSON, a line break is two characters.
        listed = re.findall(r"Deferred tools:((?:\\n[\w-]+)+)", request.text)
        return "".join(listed).split("\\n")[1:]

    def shell(self, command: str) -> Step:
        # Droid goes by the model's own rating, and runs a "low" command even when read-only.
        rating = {"riskLevel": "medium", "riskLevelReason": "It may write files."}
        return Use("Execute", {"command": command, "summary": "Run a command", **rating})


class Droid(Adapter):
    name = "droid"
    programs = ("droid",)
    verified = Verification(
        "ran", "0.225.2", "2026-12-25", ("https://docs.factory.ai/cli/droid-exec/overview",)
    )
    help_args = ("exec", "--help")
    home_variables = ("FACTORY_HOME_OVERRIDE",)
    args = ("exec", "--output-format=stream-json")
    transports = ("stdin", "argv")
    # Not --session-id, with which it asks Factory's service for the session, and fails offline.
    flags = {"model": "--model", "effort": "--reasoning-effort"}
    options = ("mcp_servers",)
    # Which others there are depends on the model.
    efforts = ("low", "medium", "high")
    permissions = {"read-only": (), "edit": ("--auto=low",), "full": ("--auto=high",)}
    key_variable = "FACTORY_API_KEY"
    parser = DroidStream
    interactive = ("--",)
    script = DroidScript()

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        if context.mcp_servers:
            plan.home_files[".factory/mcp.json"] = render_servers(context.mcp_servers)
        return plan


ADAPTER = Droid
