"""Kiro: its IDE from 1.0, and its CLI from 3.

Only the events on which its documentation and other tools' installers agree are used. After a tool
its IDE may send no input, and no answer there or at a stop is known to reach the model in both.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from hookseal.adapters.agent import Own, SingleListAgent
from hookseal.adapters.calls import Call
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.hook_command import HookCommand
from hookseal.adapters.payload import pick
from hookseal.adapters.protocol import Json, claude_events
from hookseal.formats.light_typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hookseal.adapters.disk import View
    from hookseal.formats.entries import Entry

# Kiro reads no verdict in JSON. It gives the model what is on stdout, and any exit but 0 denies,
# with stderr as the reason. These go around a command, so that only a denial exits that way.
_BEFORE = "{ "
_AFTER = (
    "; } | { read -r said; case $said in"
    """ '{"denied":'*) printf '%s\\n' "$said" >&2; exit 2;;"""
    """ ?*) printf '%s\\n' "$said";; esac; }"""
)


class Kiro(SingleListAgent):
    name = "kiro"
    title = "Kiro"
    caveats = {
        "": "it gets guards, but no checks after an edit or at a stop",
        "pre_tool": "its hooks need `sh`: on Windows, a project's guard denies every matched call",
        "prompt_submit": "its CLI refuses a denied prompt, but its IDE is reported to send it",
    }
    programs = ("kiro-cli", "kiro")
    folder = "~/.kiro"
    moved_by = "KIRO_HOME"
    signs = (".kiro",)
    default_scope = "project"

    rules = {
        "user": (Own("{own}/steering/{name}.md"),),
        "project": (Own(".kiro/steering/{name}.md"),),
    }
    skills = {"project": ".kiro/skills"}
    mcp_files = {"user": "{own}/settings/mcp.json", "project": ".kiro/settings/mcp.json"}

    hook_files = {"project": ".kiro/hooks/{name}.json"}
    if os.name != "nt":
        hook_files = {"user": "{own}/hooks/{name}.json", **hook_files}
    entry_name = "{name}-{slot}"
    requires = {"version": "v1"}
    closed_events = True
    windows_shell = "cmd"

    events = claude_events("session_start prompt_submit pre_tool")
    unused_events = "PostToolUse Stop"
    tools = {
        "execute_bash": "shell",
        "execute_pwsh": "shell",
        "execute_cmd": "shell",
        "control_bash_process": "shell",
        "shell": "shell",
        "fs_write": "file_write file_edit",
        "write": "file_write file_edit",
        "str_replace": "file_edit",
        "fs_append": "file_edit",
        "delete_file": "file_edit file_write",
        "read_file": "file_read",
        "read_files": "file_read",
        "fs_read": "file_read",
        "read": "file_read",
        "grep_search": "search",
        "file_search": "search",
        "list_directory": "search",
        "web_fetch": "web",
        "remote_web_search": "web",
        "invoke_sub_agent": "subagent",
    }
    mcp_sign = "@"
    mcp_form = "@{server}/{tool}"
    input_names = ("command", "path", "file_text")
    fields = {"event": ""}  # which its IDE and its CLI spell differently
    context_at = ("session_start", "prompt_submit")
    deny_at = ("prompt_submit", "pre_tool")

    def read_tool(self, native: str, given: Any) -> tuple[list[str], Json]:
        if native.startswith("mcp_"):  # as its IDE names them
            return ["mcp"], {}
        return super().read_tool(native, given)

    def hook_value(self, launch: HookCommand) -> dict[str, Any]:
        value: dict[str, Any] = {"trigger": self.native_event(launch.event)}
        if matcher := self.matcher(launch):
            value["matcher"] = matcher
        command = f"{_BEFORE}{launch.command}{_AFTER}" if launch.argv else launch.command
        value["action"] = {"type": "command", "command": command}
        value["timeout"] = launch.timeout
        return value

    def commands_in(self, value: Any) -> list[str]:
        command = pick(value, "action.command")
        if not isinstance(command, str):
            return []
        if command.endswith(_AFTER):
            return [command.removeprefix(_BEFORE).removesuffix(_AFTER)]
        return [command]

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic]:
        guarded = [self.native_event(event) for event in self.deny_at]
        if os.name == "nt" and any(pick(each.value, "trigger") in guarded for each in entries):
            cause = "on Windows this guard fails to start, so Kiro denies all that it matches"
            yield Diagnostic(
                "cannot_start", cause, 'run Kiro in WSL, or leave "kiro" out of the agents'
            )

    def context(self, call: Call, text: str) -> Json:
        return {"context": text}

    def refuse_tool(self, call: Call, verdict: str, reason: str) -> Json:
        return self.block(call, reason)

    def block(self, call: Call, reason: str) -> Json:
        return {"denied": reason}


AGENT = Kiro()
