"""Cline CLI."""

from __future__ import annotations

import json
from collections.abc import Iterator

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, Message, ToolCall, ToolResult, Usage
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.servers import render_servers
from hookseal.adapters.headless.streams import Ending, JsonLines, Record
from hookseal.adapters.headless.wire import Step, Use


class ClineStream(JsonLines):
    _explained = False

    def read(self, record: Record) -> Iterator[Event]:
        match record["type"].text:
            case "agent_event" if not record["event"]["parentAgentId"]:
                yield from self._agent_event(record["event"])
            case "run_result":
                usage = record["aggregateUsage"] or record["usage"]
                yield _usage(usage, usage["totalCost"], cumulative=True)
                # A hook's cancel ends the run as "aborted", with exit code 0.
                if (reason := record["finishReason"].text) != "completed":
                    self._explained = True
                    yield Error(record["text"].text or f"the run ended as {reason}")

    def finish(self, ending: Ending) -> Iterator[Event]:
        if not ending.exit_code:
            return
        for record in map(Record.parse, ending.stderr.splitlines()):
            if record["type"].text == "error" and not self._explained:
                yield Error(record["message"].text)

    def _agent_event(self, event: Record) -> Iterator[Event]:
        match event["type"].text, event["contentType"].text:
            case "content_start", "text":
                yield Message(event["text"].text, delta=True)
            case "content_end", "text":
                yield Message(event["text"].text)
            case "content_start", "tool":
                yield ToolCall(
                    event["toolCallId"].text, event["toolName"].text, event["input"].value
                )
            case "content_end", "tool":
                parts = list(event["output"]) or [event["output"]]
                failed = bool(event["error"]) or any(
                    part["success"].value is False for part in parts
                )
                said = "\n".join(
                    (part["error"] or part["result"]).prose or part.text for part in parts
                )
                yield ToolResult(event["toolCallId"].text, said or event["error"].prose, failed)
            case "usage", _:
                yield _usage(event, event["cost"], cumulative=False)
            case "error", _:  # if it ends the run, the run's result repeats it
                yield Error(event["error"]["message"].text, fatal=False)


def _usage(usage: Record, cost: Record, cumulative: bool) -> Usage:
    counts = (usage["inputTokens"].count, usage["outputTokens"].count)
    return Usage(*counts, usage["cacheReadTokens"].count, cost.amount, cumulative)


class ClineScript(Script):
    write_tool = ("editor", "path", "new_text")
    untried = {
        "prompt_submit": "it does not fire for a headless prompt",
        "session_end": "it fires only after a run that was aborted",
    }

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        kind = "openai-compatible"
        settings = {
            "provider": kind,
            "apiKey": "dummy",
            "model": self.model,
            "baseUrl": f"{url}/v1",
        }
        provider = {"updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
        providers = {kind: {**provider, "settings": settings}}
        plan.files["providers.json"] = json.dumps(
            {"version": 1, "lastUsedProvider": kind, "providers": providers}
        )
        plan.env |= {
            "CLINE_PROVIDER_SETTINGS_PATH": str(context.run_folder / "providers.json"),
            "CLINE_NO_AUTO_UPDATE": "1",
            "CLINE_TELEMETRY_DISABLED": "1",
        }

    def shell(self, command: str) -> Step:
        return Use("run_commands", {"commands": [command]})


class Cline(Adapter):
    name = "cline"
    programs = ("cline",)
    verified = Verification("ran", "3.0.76", "2026-12-25", ("https://docs.cline.bot",))
    home_variables = (
        "CLINE_DIR",
        "CLINE_DATA_DIR",
        "CLINE_PROVIDER_SETTINGS_PATH",
        "CLINE_MCP_SETTINGS_PATH",
    )
    args = ("--json",)
    transports = ("argv", "stdin")
    flags = {"model": "--model", "effort": "--thinking"}
    options = ("mcp_servers",)
    efforts = ("none", "low", "medium", "high", "xhigh")
    permissions = {
        "read-only": ("--plan", "--auto-approve=false"),
        "full": ("--auto-approve=true",),
    }
    parser = ClineStream
    interactive = ("--tui", "--")
    script = ClineScript()

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        if context.permission != "read-only":
            # In its default mode, a model that only answers with text is asked again for ever.
            plan.add("--act")
        if context.transport == "stdin":
            plan.tail += ["--", "Do the following."]  # --json refuses to start on stdin alone
        # Otherwise the work is done by a shared daemon, which a cancel would not stop.
        plan.env["CLINE_SESSION_BACKEND_MODE"] = "local"
        if context.mcp_servers:
            plan.files["mcp.json"] = render_servers(context.mcp_servers, http_type="streamableHttp")
            plan.env["CLINE_MCP_SETTINGS_PATH"] = str(context.run_folder / "mcp.json")
        return plan


ADAPTER = Cline
