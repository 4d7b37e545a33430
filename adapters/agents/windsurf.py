"""Windsurf, whose agent is now Devin. The retired Cascade had other files."""

from __future__ import annotations

from hookseal.adapters.agent import Agent, Own, Shared
from hookseal.adapters.calls import Call
from hookseal.adapters.protocol import Json, claude_events
from hookseal.formats.light_typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hookseal.adapters.disk import View

_ALWAYS = "trigger: always_on"


class Windsurf(Agent):
    name = "windsurf"
    title = "Windsurf (Devin)"
    programs = ("devin", "windsurf")
    folder = "{appdata}/devin"
    signs = (".devin", ".windsurf", ".windsurfrules")
    default_scope = "project"

    rules = {
        "user": (Own("~/.devin/rules/{name}.md", _ALWAYS),),
        "project": (Shared(".windsurfrules"), Own(".devin/rules/{name}.md", _ALWAYS)),
    }
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {"user": "{own}/mcp_config.json", "project": ".devin/mcp_config.json"}

    hook_files = {
        "user": "{own}/config.json",
        "project": ".devin/hooks.v1.json",
        "local": ".devin/config.local.json",
    }
    dialect = ("comments",)
    windows_shell = "sh"
    root_in_shell = "${DEVIN_PROJECT_DIR:-.}"

    events = claude_events("session_start session_end prompt_submit pre_tool post_tool stop")
    tools = {
        "exec": "shell",
        "write_to_process": "shell",
        "get_output": "shell",
        "write": "file_write",
        "edit": "file_edit",
        "apply_patch": "file_edit file_write",
        "notebook_edit": "file_edit",
        "read": "file_read",
        "notebook_read": "file_read",
        "grep": "search",
        "glob": "search",
        "webfetch": "web",
        "run_subagent": "subagent",
        "mcp_call_tool": "mcp",
    }
    harmless_tools = ("kill_shell",)
    project_variable = "DEVIN_PROJECT_DIR"

    def read_tool(self, native: str, given: Any) -> tuple[list[str], Json]:
        if native == "write_to_process" and isinstance(given, dict):
            # Its keys are not documented, so every text in it counts as typed.
            texts = [v for key, v in given.items() if isinstance(v, str) and key != "shell_id"]
            return ["shell"], {"command": "\n".join(texts)}
        return super().read_tool(native, given)

    def hook_list(self, view: View) -> tuple[str, tuple[str, ...]]:
        file, above = super().hook_list(view)
        if view.scope == "project":
            return file, ()  # hooks.v1.json is the table of events itself
        return file, above

    def refuse_tool(self, call: Call, verdict: str, reason: str) -> Json:
        return self.block(call, reason)


AGENT = Windsurf()
