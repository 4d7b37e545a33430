"""Grok Build. The community grok-cli shares its name and folder, and nothing else."""

from hookseal.adapters.agent import Agent, Own, untrusted_folder
from hookseal.adapters.protocol import claude_events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from hookseal.adapters.calls import Call
    from hookseal.adapters.disk import View
    from hookseal.adapters.protocol import Json
    from hookseal.formats.entries import Entry


class Grok(Agent):
    name = "grok"
    title = "Grok Build"
    caveats = {"post_tool": "version 1.0.6 does not pass on what a hook says after a tool"}
    programs = ("grok",)
    folder = "~/.grok"
    moved_by = "GROK_HOME"
    signs = (".grok",)

    rules = {"user": (Own("{own}/rules/{name}.md"),), "project": (Own(".grok/rules/{name}.md"),)}
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {"user": "{own}/config.toml", "project": ".grok/config.toml"}
    mcp_path = ("mcp_servers",)

    hook_files = {"user": "{own}/hooks/{name}.json", "project": ".grok/hooks/{name}.json"}

    events = claude_events(
        "session_start session_end prompt_submit pre_tool post_tool stop subagent_stop"
        " pre_compact notification"
    )
    tools = {
        "run_terminal_command": "shell",
        "monitor": "shell",
        "write": "file_write",
        "search_replace": "file_edit file_write",
        "hashline_edit": "file_edit",
        "read_file": "file_read",
        "grep": "search",
        "list_dir": "search",
        "web_search": "web",
        "web_fetch": "web",
        "spawn_subagent": "subagent",
    }
    newer_tools = ("monitor",)
    mcp_sign = "__"
    fields = {
        "session": "sessionId",
        "project": "workspaceRoot",
        "native_tool": "toolName",
        "call_id": "toolUseId",
        "input": "toolInput",
        "output": "toolResult lastAssistantMessage",
        "repeated": "stopHookActive",
        "mode": "permissionMode",
    }
    project_variable = "GROK_WORKSPACE_ROOT"
    session_variable = "GROK_SESSION_ID"
    context_at = ("post_tool",)
    deny_at = ("prompt_submit", "pre_tool", "stop", "subagent_stop")

    def read_tool(self, native: str, given: "Any") -> "tuple[list[str], Json]":
        kinds, fields = super().read_tool(native, given)
        if native == "search_replace" and fields.get("old") == "":
            return ["file_write"], {"files": fields["files"], "content": fields["new"]}
        return kinds, fields

    def ignores(self, call: "Call") -> bool:
        return call.event == "stop" and call.raw.get("reason", "end_turn") != "end_turn"

    def refuse_tool(self, call: "Call", verdict: str, reason: str) -> "Json":
        return {"decision": "deny", "reason": reason}

    def problems(self, view: "View", file: str, entries: "list[Entry]") -> "Iterator[str]":
        text = view.disk.text(view.path("{own}/trusted_folders.toml"))
        trusted = text.split('"')[1::2]  # every string in double quotes
        if view.scope == "project" and not any(map(view.disk.holds_project, trusted)):
            yield untrusted_folder(self.title)


AGENT = Grok()
