"""Auggie. A hook's command has to be the path of a script."""

from __future__ import annotations

import os

from hookseal.adapters.agent import Agent, Own
from hookseal.adapters.calls import Call
from hookseal.adapters.hook_command import HookCommand, script
from hookseal.adapters.protocol import Json, claude_events
from hookseal.formats.light_typing import TYPE_CHECKING, Any
from hookseal.formats.placements import File, Placement, TextFormat

if TYPE_CHECKING:
    from hookseal.adapters.disk import View

_SCRIPTS = {"user": "{own}/hooks", "project": ".augment/hooks"}
# Each subagent is a tool of its own, so this name is a pattern for the matcher.
_SUBAGENTS = "sub-agent-.+"
# A suffix, and the start of a comment. Without the `@`, cmd.exe would print the marker.
_SHELL_SCRIPT: tuple[str, TextFormat] = (".sh", "#")
_BATCH_FILE: tuple[str, TextFormat] = (".cmd", "@REM")


class Auggie(Agent):
    name = "auggie"
    title = "Auggie"
    programs = ("auggie",)
    folder = "~/.augment"
    signs = (".augment", ".augment-guidelines")

    rules = {
        "user": (Own("{own}/rules/{name}.md"),),
        "project": (Own(".augment/rules/{name}.md", "type: always_apply"),),
    }
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}

    hook_files = mcp_files = {"user": "{own}/settings.json", "project": ".augment/settings.json"}
    timeout_unit = 1000
    dialect = ("comments", "commas")
    closed_events = True
    seals_commands = False
    windows_shell = "cmd"
    root_in_shell = "${AUGMENT_PROJECT_DIR:-.}"

    events = {
        **claude_events("session_start session_end pre_tool post_tool stop notification"),
        "prompt_submit": "PromptSubmit",
    }
    tools = {
        "launch-process": "shell",
        "write-process": "shell",
        "read-process": "shell",
        "save-file": "file_write",
        "str-replace-editor": "file_edit",
        "apply_patch": "file_edit file_write",
        "remove-files": "file_edit file_write",
        "view": "file_read",
        "codebase-retrieval": "search",
        "grep-search": "search",
        "web-fetch": "web",
        "web-search": "web",
        _SUBAGENTS: "subagent",
    }
    harmless_tools = ("kill-process", "list-processes", "render-mermaid")
    mcp_sign = "_"  # for a payload that lacks `is_mcp_tool`
    mcp_form = "{tool}_{server}"
    input_names = ("command", "path", "file_content")
    fields = {
        "session": "conversation_id",
        "project": "workspace_roots.0",
        "files": "file_changes",
        "output": "tool_response tool_output tool_error",
        "prompt": "prompt user_prompt",
    }
    project_variable = "AUGMENT_PROJECT_DIR"
    session_variable = "AUGMENT_CONVERSATION_ID"
    context_at = ("session_start", "post_tool")
    notice_key = "systemMessage"

    def read_tool(self, native: str, given: Any) -> tuple[list[str], Json]:
        return super().read_tool(_SUBAGENTS if native.startswith("sub-agent-") else native, given)

    def read(self, payload: Json, event: str) -> tuple[Call, list[str]]:
        call, kinds = super().read(payload, event)
        if payload.get("is_mcp_tool") is True:
            kinds = ["mcp"]
        elif payload.get("is_mcp_tool") is False and call.tool == "mcp":
            kinds = ["unknown"]
        return call._replace(tool=kinds[0] if kinds else None), kinds

    def hook_sites(self, view: View) -> list[Placement]:
        scripts = [
            File(script, "", format=comment)
            for suffix, comment in (_SHELL_SCRIPT, _BATCH_FILE)
            for script in view.marked(f"{_SCRIPTS[view.scope]}/*{suffix}")
        ]
        return [*super().hook_sites(view), *scripts]

    def hook_placements(self, view: View, commands: list[HookCommand]) -> list[Placement]:

        scripts = []
        script_commands = []
        for command in commands:
            slot = command.slot.replace(":", ".")
            suffix, comment = _BATCH_FILE if command.shell == "cmd" else _SHELL_SCRIPT
            file = view.path(f"{_SCRIPTS[view.scope]}/{{name}}.{slot}{suffix}")
            scripts.append(File(file, script(command), True, format=comment).but(slot=command.slot))
            path = file if view.scope == "user" else os.path.relpath(file, view.disk.project)
            script_commands.append(command._replace(command=path.replace(os.sep, "/")))
        return [*scripts, *super().hook_placements(view, script_commands)]

    def hook_value(self, launch: HookCommand) -> dict[str, Any]:
        return {**super().hook_value(launch), "args": []}  # for the seal; the script ignores it

    def ignores(self, call: Call) -> bool:
        return call.event == "stop" and call.raw.get("agent_stop_cause", "end_turn") != "end_turn"

    def block(self, call: Call, reason: str) -> Json:
        return self.specific(call, decision="block", reason=reason)


AGENT = Auggie()
