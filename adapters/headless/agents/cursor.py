"""Cursor's CLI, from its documentation: it does not run without a login."""

from collections.abc import Iterator

from hookseal.adapters.headless.adapter import Adapter, Verification
from hookseal.adapters.headless.events import Event, ToolCall, ToolResult
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.servers import render_servers
from hookseal.adapters.headless.streams import ClaudeStream, Record


class CursorStream(ClaudeStream):
    def read(self, record: Record) -> Iterator[Event]:
        yield from super().read(record)
        if record["type"].text != "tool_call" or not isinstance(record["tool_call"].value, dict):
            return
        # The call sits under a key that names the tool, as in {"readToolCall": {"args": ...}}.
        for key in record["tool_call"].value:
            if not key.endswith("ToolCall") and key != "function":
                continue
            call, call_id = record["tool_call"][key], record["call_id"].text
            if record["subtype"].text == "started":
                name = call["name"].text or key.removesuffix("ToolCall")
                yield ToolCall(call_id, name, (call["args"] or call["arguments"]).value)
            elif record["subtype"].text == "completed":
                result = call["result"]
                failed = bool(result) and result["success"].value is None
                yield ToolResult(call_id, (result["success"] or result).prose, failed)


class Cursor(Adapter):
    name = "cursor"
    # It also installs as `agent`, a name too common to run on trust.
    programs = ("cursor-agent",)
    verified = Verification(
        "docs", "2026.10.01", "2026-12-25", ("https://cursor.com/docs/cli/reference/output-format",)
    )
    home_variables = ("CURSOR_CONFIG_DIR",)
    args = ("--print", "--trust", "--output-format=stream-json")
    transports = ("argv", "file")
    flags = {"model": "--model", "resume": "--resume"}
    options = ("mcp_servers",)
    permissions = {"read-only": ("--mode=ask",), "full": ("--force",)}
    key_variable = "CURSOR_API_KEY"
    parser = CursorStream
    interactive = ("--",)

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        if context.mcp_servers:
            plan.home_files[".cursor/mcp.json"] = render_servers(
                context.mcp_servers, http_type=None
            )
        return plan


ADAPTER = Cursor
