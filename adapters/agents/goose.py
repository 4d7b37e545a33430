"""goose, where hooks belong to a plugin folder."""

import json

from hookseal.adapters.agent import Agent, Shared
from hookseal.adapters.protocol import claude_events
from hookseal.formats.placements import Asset

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookseal.adapters.calls import Call
    from hookseal.adapters.disk import View
    from hookseal.adapters.protocol import Json
    from hookseal.adapters.tool import Scope
    from hookseal.formats.placements import Placement


_PLUGINS: "dict[Scope, str]" = {
    "user": "~/.agents/plugins/{name}",
    "project": ".agents/plugins/{name}",
}


class Goose(Agent):
    name = "goose"
    title = "goose"
    programs = ("goose",)
    folder = "{config}/goose"
    signs = (".goosehints", ".goose")

    rules = {
        "user": (Shared("{own}/.goosehints"),),
        "project": (Shared("AGENTS.md"), Shared(".goosehints")),
    }
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {scope: f"{folder}/.mcp.json" for scope, folder in _PLUGINS.items()}
    hook_files = {scope: f"{folder}/hooks/hooks.json" for scope, folder in _PLUGINS.items()}
    windows_shell = "sh"
    needs_project_root = True

    events = claude_events(
        "session_start session_end prompt_submit pre_tool post_tool post_tool_failure stop"
    )
    newer_events = ("post_tool_failure",)
    tools = {
        "shell": "shell",
        "write": "file_write",
        "edit": "file_edit",
        "tree": "search",
        "read_image": "file_read",
        "delegate": "subagent",
    }
    newer_tools = ("delegate",)
    mcp_sign = "__"
    input_names = ("command", "path", "content")
    fields = {"event": "event", "cwd": "working_dir", "prompt": "message"}
    context_at = ()
    notes_at = "post_tool"
    delivers_at = "stop"
    reports_failed_calls = True

    def refuse_tool(self, call: "Call", verdict: str, reason: str) -> "Json":
        return self.block(call, reason)

    def support_files(self, view: "View") -> "list[Placement]":
        from hookseal.formats.editors.whole_files import hash_asset

        # Made from the name alone, which is how uninstall knows it: this text must never change.
        manifest = {"name": view.name, "version": "1.0.0", "description": "Installed by hookseal"}
        text = json.dumps(manifest, indent=2) + "\n"
        file = view.path(f"{_PLUGINS[view.scope]}/plugin.json")
        current = view.disk.text(file)
        if current and view.disk.data(file) != manifest:
            return []  # someone else wrote or edited it
        return [Asset(file, text).but(known=hash_asset(current))]


AGENT = Goose()
