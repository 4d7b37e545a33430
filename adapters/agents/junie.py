"""Junie CLI, which ignores hooks in a project's config."""

from hookseal.adapters.agent import Agent, Shared, existing
from hookseal.adapters.calls import Call
from hookseal.adapters.protocol import Json, claude_events

_RULES = (".junie/AGENTS.md", "AGENTS.md", ".junie/guidelines.md")


class Junie(Agent):
    name = "junie"
    title = "Junie CLI"
    programs = ("junie",)
    folder = "~/.junie"
    signs = (".junie",)

    rules = {
        "user": (Shared("{own}/AGENTS.md"),),
        "project": (*existing(*_RULES), Shared("AGENTS.md")),
    }
    reads_first = (_RULES,)
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {"user": "{own}/mcp/mcp.json", "project": ".junie/mcp/mcp.json"}

    hook_files = {"user": "{own}/config.json"}
    closed_events = True  # at PermissionRequest, saying nothing approves
    windows_shell = "cmd"

    events = claude_events("session_start session_end prompt_submit pre_tool post_tool stop")
    tools = {
        "Bash": "shell",
        "Write": "file_write",
        "Edit": "file_edit",
        "apply_patch": "file_edit file_write",
        "Read": "file_read",
        "Grep": "search",
        "Glob": "search",
    }
    fields = {"project": "project_path"}
    context_at = ("prompt_submit", "pre_tool")
    notes_at = "pre_tool"  # what PostToolUse sends and takes is not documented
    delivers_at = "stop"

    def context(self, call: Call, text: str) -> Json:
        return {"additionalContext": text}

    def refuse_tool(self, call: Call, verdict: str, reason: str) -> Json:
        return self.block(call, reason)


AGENT = Junie()
