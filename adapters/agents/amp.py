"""Amp."""

from hookseal.adapters.agent import Shared, existing
from hookseal.adapters.calls import KINDS, Call
from hookseal.adapters.js_plugin import JsPluginAgent
from hookseal.adapters.protocol import Json


class Amp(JsPluginAgent):
    name = "amp"
    title = "Amp"
    caveats = {
        "pre_tool": "a guard with no opinion has to answer `allow`, which may skip its own rules",
        "redact": "a redaction does not reach the error of a tool that failed",
    }
    programs = ("amp",)
    folder = "~/.config/amp"
    signs = (".amp",)

    rules = {
        "user": (Shared("{own}/AGENTS.md"),),
        "project": (*existing("AGENTS.md", "CLAUDE.md"), Shared("AGENTS.md")),
    }
    reads_first = (("AGENTS.md", "CLAUDE.md"),)
    skills = {"user": "~/.config/agents/skills", "project": ".agents/skills"}
    mcp_files = {
        "user": "{own}/settings.json {own}/settings.jsonc",
        "project": ".amp/settings.json .amp/settings.jsonc",
    }
    mcp_path = ("amp.mcpServers",)
    dialect = ("comments", "commas")

    hook_files = {"user": "{own}/plugins/{name}.ts", "project": ".amp/plugins/{name}.ts"}
    template = "amp.js"

    events = {
        "session_start": "session.start",
        "prompt_submit": "agent.start",
        "pre_tool": "tool.call",
        "post_tool": "tool.result",
        "stop": "agent.end",
    }
    tools = {
        "Bash": "shell",
        "shell_command": "shell",
        "async_shell_command": "shell",
        "shell_command_status": "shell",
        "create_file": "file_write",
        "edit_file": "file_edit",
        "apply_patch": "file_edit file_write",
        "delete_file": "file_edit file_write",
        "Read": "file_read",
        "view_media": "file_read",
        "Grep": "search",
        "glob": "search",
        "Glob": "search",
        "finder": "search",
        "read_web_page": "web",
        "web_search": "web",
        "read_mcp_resource": "mcp",
        "Task": "subagent",
        "oracle": "subagent",
        "librarian": "subagent",
    }
    input_names = ("command", "path", "content")
    fields = {
        "event": "",
        "session": "thread.id",
        "project": "directory",
        "native_tool": "tool",
        "call_id": "toolUseID",
        "input": "input",
        "files": "files",
        "output": "output error",
        "prompt": "message",
    }
    context_at = ("prompt_submit",)
    # Adding to an edit's result would replace it, and lose its diff display.
    notes_at = "post_tool"
    delivers_at = "stop"
    pre_tool_may_approve = True
    redacts = KINDS

    def read(self, payload: Json, event: str) -> tuple[Call, list[str]]:
        # Its tools' names vary, so the plugin asks Amp what a call runs and what it changes.
        call, kinds = super().read(payload, event)
        if isinstance(payload.get("command"), str):
            return call._replace(tool="shell", command=payload["command"]), ["shell"]
        if call.files and call.tool == "unknown":
            return call._replace(tool="file_edit"), ["file_edit", "file_write"]
        return call, kinds

    def ignores(self, call: Call) -> bool:
        return call.event == "stop" and call.raw.get("status", "done") != "done"


AGENT = Amp()
