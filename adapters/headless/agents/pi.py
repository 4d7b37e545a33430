"""pi."""

from __future__ import annotations

import json
from collections.abc import Iterator

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, Message, ToolCall, ToolResult, Usage
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.servers import render_servers
from hookseal.adapters.headless.streams import Ending, JsonLines, Record


class PiStream(JsonLines):
    """It exits with 0 after a model error, and may retry one, so its last message decides."""

    _failure = ""

    def read(self, record: Record) -> Iterator[Event]:
        call_id = record["toolCallId"].text
        match record["type"].text:
            case "session":
                yield from self.session(record["id"])
            case "message_end" if record["message"]["role"].text == "assistant":
                yield from self._assistant(record["message"])
            case "tool_execution_start":
                yield ToolCall(call_id, record["toolName"].text, record["args"].value)
            case "tool_execution_end":
                yield ToolResult(
                    call_id, record["result"]["content"].prose, bool(record["isError"])
                )

    def _assistant(self, message: Record) -> Iterator[Event]:
        if text := "".join(part["text"].text for part in message["content"]):
            yield Message(text)
        if usage := message["usage"]:
            counts = (usage["input"].count, usage["output"].count, usage["cacheRead"].count)
            yield Usage(*counts, usage["cost"]["total"].amount)
        self._failure = ""
        if (reason := message["stopReason"].text) in ("error", "aborted"):
            self._failure = message["errorMessage"].text or f"the run ended as {reason}"

    def finish(self, ending: Ending) -> Iterator[Event]:
        if self._failure:
            yield Error(self._failure)


class PiScript(Script):
    model = "scripted/scripted"
    write_tool = ("write", "path", "content")
    shell_tool = ("bash", "command")

    def __init__(self, *args: str) -> None:
        self._args = args

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        # An extension is the one way to add a provider that needs no file in the home.
        model = {
            "id": "scripted",
            "name": "scripted",
            "reasoning": False,
            "input": ["text"],
            "cost": dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 0),
            "contextWindow": 200_000,
            "maxTokens": 4000,
        }
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy"}
        settings = json.dumps({**provider, "models": [model]})
        plan.files["model.js"] = (
            f'export default (pi) => pi.registerProvider("scripted", {settings})'
        )
        plan.add(*self._args, "--extension", str(context.run_folder / "model.js"))


class Pi(Adapter):
    name = "pi"
    programs: tuple[str, ...] = ("pi",)
    verified = Verification("ran", "1.10.0", "2026-12-25", ("https://pi.dev",))
    home_variables: tuple[str, ...] = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR")
    mcp_file = ".pi/agent/mcp.json"
    args = ("--print", "--mode=json")
    transports = ("stdin", "argv")
    flags = {"model": "--model", "effort": "--thinking", "resume": "--session"}
    options = ("mcp_servers",)
    efforts = ("minimal", "low", "medium", "high", "xhigh", "max")
    # It never asks, so less than "full" is a shorter list of tools.
    permissions = {
        "read-only": ("--tools=read,grep,find,ls",),
        "edit": ("--tools=read,grep,find,ls,edit,write",),
        "full": (),
    }
    parser = PiStream
    interactive = ("--",)
    script = PiScript("--offline", "--approve")

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        # It does not read --flag=VALUE.
        plan.args = [word for argument in plan.args for word in argument.split("=", 1)]
        plan.tail = [*map(_as_text, plan.tail)]
        if context.mcp_servers:
            plan.home_files[self.mcp_file] = render_servers(context.mcp_servers)
        return plan

    def interactive_args(self, prompt: str) -> list[str]:
        return super().interactive_args(_as_text(prompt))


def _as_text(argument: str) -> str:
    """Even after `--`, an argument that starts with `@` names a file to send."""
    return f" {argument}" if argument.startswith("@") else argument


ADAPTER = Pi
