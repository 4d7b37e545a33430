"""Crush, whose only event comes before a tool."""

from hookseal.adapters.agent import Agent, Shared
from hookseal.adapters.calls import Call
from hookseal.adapters.protocol import Json
from hookseal.formats.light_typing import Any


class Crush(Agent):
    name = "crush"
    title = "Crush"
    caveats = {"pre_tool": "a subagent's own calls pass no hook"}
    programs = ("crush",)
    folder = "{config}/crush"
    moved_by = "CRUSH_GLOBAL_CONFIG"
    signs = ("crush.json", ".crush.json", "CRUSH.md")

    rules = {
        "user": (Shared("{own}/CRUSH.md"),),
        "project": (Shared("AGENTS.md"), Shared("CRUSH.md")),
    }
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_path = ("mcp",)

    hook_files = mcp_files = {"user": "{own}/crush.json", "project": "crush.json .crush.json"}
    ignores_server_cwd = ("user", "project")
    grouped = False
    windows_shell = "sh"

    events = {"pre_tool": "PreToolUse"}
    tools = {
        "bash": "shell",
        "job_output": "shell",
        "write": "file_write",
        "edit": "file_edit",
        "multiedit": "file_edit",
        "lsp_replace_symbol": "file_edit",
        "lsp_rename": "file_edit",
        "view": "file_read",
        "grep": "search",
        "glob": "search",
        "ls": "search",
        "fetch": "web",
        "agentic_fetch": "web",
        "sourcegraph": "web",
        "download": "file_write web",
        "agent": "subagent",
    }
    harmless_tools = ("job_kill", "todos", "question", "crush_info", "lsp_restart")
    mcp_sign = "mcp_"
    mcp_form = "mcp_{server}_{tool}"
    fields = {"event": "event"}
    project_variable = "CRUSH_PROJECT_DIR"
    session_variable = "CRUSH_SESSION_ID"
    context_at = deny_at = ("pre_tool",)
    rewrites = True
    notes_at = delivers_at = "pre_tool"

    def context(self, call: Call, text: str) -> Json:
        return {"context": text}

    def refuse_tool(self, call: Call, verdict: str, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def rewrite(self, call: Call, tool_input: Json) -> Json:
        return {"updated_input": tool_input}

    def mcp_value(self, server: dict[str, Any]) -> dict[str, Any]:
        return {"type": "stdio", **{key: value for key, value in server.items() if key != "cwd"}}


AGENT = Crush()
