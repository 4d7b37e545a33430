"""Kimi Code CLI."""

from __future__ import annotations

from collections.abc import Iterator

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, Message, ToolCall, ToolResult
from hookseal.adapters.headless.plans import Context, Plan, clamp_effort
from hookseal.adapters.headless.servers import render_servers
from hookseal.adapters.headless.streams import Ending, JsonLines, Record
from hookseal.formats.errors import HooksealError


class KimiStream(JsonLines):
    def read(self, record: Record) -> Iterator[Event]:
        match record["role"].text:
            case "assistant":
                if record["content"]:
                    yield Message(record["content"].prose)
                for call in record["tool_calls"]:
                    arguments = call["function"]["arguments"]
                    given = Record.parse(arguments.text) or arguments
                    yield ToolCall(call["id"].text, call["function"]["name"].text, given.value)
            case "tool":
                yield ToolResult(record["tool_call_id"].text, record["content"].prose)
            case "meta":
                yield from self.session(record["session_id"])

    def finish(self, ending: Ending) -> Iterator[Event]:
        if not ending.exit_code:
            return
        for line in ending.stderr.splitlines():
            if line.startswith("error: "):
                yield Error(line.removeprefix("error: "))


class KimiScript(Script):
    model = None
    write_tool = ("Write", "path", "content")
    shell_tool = ("Bash", "command")
    untried = {
        "session_end": "a headless run exits without it",
        "mcp:project": "it starts a project's servers once a person has trusted the folder",
    }

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        plan.env |= {
            "KIMI_MODEL_NAME": "scripted",
            "KIMI_MODEL_PROVIDER_TYPE": "openai",
            "KIMI_MODEL_BASE_URL": f"{url}/v1",
            "KIMI_MODEL_API_KEY": "dummy",
            "KIMI_DISABLE_TELEMETRY": "1",
            "KIMI_CODE_NO_AUTO_UPDATE": "1",
        }


class Kimi(Adapter):
    name = "kimi"
    programs = ("kimi",)
    verified = Verification(
        "ran", "2.1.0", "2026-12-25", ("https://moonshotai.github.io/kimi-code/",)
    )
    home_variables = ("KIMI_CODE_HOME",)
    args = ("--output-format=stream-json",)
    transports = ("argv", "file")
    prompt_flag = "--prompt"
    flags = {"resume": "--session"}
    options = ("model", "effort", "mcp_servers")
    efforts = ("low", "medium", "high", "xhigh", "max")
    # A headless run approves everything, and rejects the flags that say so.
    permissions = {"full": ()}
    key_variable = "KIMI_MODEL_API_KEY"
    parser = KimiStream
    script = KimiScript()

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        if context.api_key:
            # The key belongs to a model that is defined in the environment, not to an alias.
            if not context.model:
                raise HooksealError("kimi takes an API key only with a model", "name the model too")
            plan.env["KIMI_MODEL_NAME"] = context.model
        elif context.model:
            plan.add(f"--model={context.model}")
        if context.effort:
            plan.env["KIMI_MODEL_THINKING_EFFORT"] = clamp_effort(context.effort, self.efforts)
        if context.mcp_servers:
            plan.home_files[".kimi-code/mcp.json"] = render_servers(
                context.mcp_servers, http_type=None
            )
        return plan


ADAPTER = Kimi
