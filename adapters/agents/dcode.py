"""Deep Agents Code. Its entries, payloads and answers are Claude Code's."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from hookseal.adapters.agent import Agent, Shared
from hookseal.adapters.calls import Call
from hookseal.adapters.diagnostic import Diagnostic, untrusted_folder
from hookseal.adapters.protocol import CLAUDE_EVENTS, Json
from hookseal.formats.light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hookseal.adapters.disk import View
    from hookseal.formats.entries import Entry


class Dcode(Agent):
    name = "dcode"
    title = "Deep Agents Code"
    verified = "0.1.88"
    programs = ("dcode",)
    folder = "~/.deepagents"
    moved_by = "DEEPAGENTS_HOME"
    signs = (".deepagents",)

    # `agent` is the name of its default agent. Each has its own file.
    rules = {"user": (Shared("{own}/agent/AGENTS.md"),), "project": (Shared("AGENTS.md"),)}
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {"user": "{own}/.mcp.json", "project": ".deepagents/.mcp.json"}
    ignores_server_cwd = ("project",)

    hook_files = {"user": "{own}/hooks.json", "project": ".deepagents/hooks.json"}
    windows_shell = "cmd"

    events = CLAUDE_EVENTS
    tools = {
        "Bash": "shell",
        "js_eval": "shell",  # its code can read files, and that raises no event
        "Write": "file_write",
        "Edit": "file_edit",
        "delete": "file_edit",
        "Read": "file_read",
        "Grep": "search",
        "Glob": "search",
        "LS": "search",
        "fetch_url": "web",
        "web_search": "web",
        "task": "subagent",
        # The model's names for some of those. A hook gets only Claude Code's.
        "execute": "shell",
        "write_file": "file_write",
        "edit_file": "file_edit",
        "read_file": "file_read",
        "grep": "search",
        "glob": "search",
        "ls": "search",
    }
    harmless_tools = ("ask_user", "compact_conversation", "get_current_thread_id", "update_goal")
    mcp_sign = "_"  # nothing surer tells an MCP server's tool from one of its own
    encodes_output = False
    reports_failed_calls = True
    subagent_calls = "untagged"
    context_at = (*Agent.context_at, "pre_tool", "post_tool_failure")
    deny_at = ("prompt_submit", "pre_tool", "permission_request", "stop")
    ask_at = ()  # it takes "ask", but a headless run answers that with yes
    notice_key = "systemMessage"

    def read(self, payload: Json, event: str) -> tuple[Call, list[str]]:
        call, kinds = super().read(payload, event)
        if call.tool == "shell" and event == "post_tool_failure":  # which has no output, only this
            code = re.search(r"status code (-?\d{1,9})$", call.output or "")
            call = call._replace(exit_code=int(code[1]) if code else None)
        return call, kinds

    def mcp_value(self, server: Json) -> Json:
        if os.path.isabs(server.get("cwd", "")):
            return server
        # It does not count a relative one from the project, and so would not start the server.
        return {key: value for key, value in server.items() if key != "cwd"}

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic]:
        trusted = view.data("{own}/.state/hooks_trust.json", "projects", view.disk.real_project)
        if view.scope == "project" and trusted is None:
            yield untrusted_folder(self.title)


AGENT = Dcode()
