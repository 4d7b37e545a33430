"""Google Antigravity."""

from __future__ import annotations

import os
from collections.abc import Iterator

from hookseal.adapters.agent import Agent, Own
from hookseal.adapters.calls import Call
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.hook_command import HookCommand
from hookseal.adapters.payload import pick
from hookseal.adapters.protocol import Json
from hookseal.formats.light_typing import TYPE_CHECKING
from hookseal.formats.placements import ANY, Placement

if TYPE_CHECKING:
    from hookseal.adapters.disk import View
    from hookseal.formats.entries import Entry

_ALWAYS = "trigger: always_on"
# Only tool events take matcher groups, and the wrong shape voids the file.
_GROUPED_EVENT = "PostToolUse"


class Antigravity(Agent):
    name = "antigravity"
    title = "Google Antigravity"
    programs = ("agy", "antigravity")
    folder = "~/.gemini/config"
    signs = (".agents/rules", ".agents/hooks.json", ".agent")
    default_scope = "project"

    rules = {
        "user": (Own("{own}/rules/antigravity-{name}-rules.md", _ALWAYS),),
        "project": (
            Own(".agents/rules/antigravity-{name}-rules.md", _ALWAYS),
            Own(".agent/rules/antigravity-{name}-rules.md", _ALWAYS, only_if=".agent/"),
        ),
    }
    reads_first = ((".agents/", ".agent/rules/"),)
    rules_limit = 24_000
    skills = {"user": "{own}/skills", "project": ".agents/skills"}
    mcp_files = {"user": "{own}/mcp_config.json", "project": ".agents/mcp_config.json"}

    hook_files = {"user": "{own}/hooks.json", "project": ".agents/hooks.json"}
    closed_events = True
    windows_shell = "cmd"
    root_in_shell = ".."  # hooks start in the folder of hooks.json
    fails_closed = ("user",)

    # Not PreToolUse: no answer to that is neutral in every version.
    events = {
        "session_start": "SessionStart",
        "prompt_submit": "PreInvocation",
        "post_tool": "PostToolUse",
        "stop": "Stop",
    }
    other_events = {"PostInvocation": "session_start"}
    tools = {
        "run_command": "shell",
        "write_to_file": "file_write",
        "replace_file_content": "file_edit",
        "multi_replace_file_content": "file_edit",
        "view_file": "file_read",
        "grep_search": "search",
        "find_by_name": "search",
        "list_dir": "search",
        "search_web": "web",
        "read_url_content": "web",
        "invoke_subagent": "subagent",
    }
    input_names = ("CommandLine", "TargetFile", "CodeContent")
    fields = {
        "event": "",
        "session": "conversationId",
        "project": "workspacePaths.0",
        "transcript": "transcriptPath",
        "native_tool": "toolCall.name",
        "input": "toolCall.args",
    }
    context_at = ("session_start", "prompt_submit")
    deny_at = ("stop",)
    notes_at = "post_tool"
    delivers_at = "prompt_submit"  # which fires before every model call

    def hook_sites(self, view: View) -> list[Placement]:
        file = view.path(self.hook_files[view.scope])
        sites: list[Placement] = []
        for native in (*self.events.values(), *self.other_events):
            group: Json | None = {} if native == _GROUPED_EVENT else None
            sites.append(self.item(file, (ANY, native), None, group))
        return sites

    def hook_placements(self, view: View, commands: list[HookCommand]) -> list[Placement]:
        file = view.path(self.hook_files[view.scope])
        placements: list[Placement] = []
        for command in commands:
            item = self.hook_item(file, (view.name,), command)  # each tool has a bundle
            if item.path[-1] != _GROUPED_EVENT:
                item = item.but(group=None)
            placements.append(item)
        return placements

    def starts_turn(self, call: Call) -> bool:
        # The event fires before every model call, and only the first follows a prompt.
        return call.event == "prompt_submit" and pick(call.raw, "invocationNum") == 0

    def ignores(self, call: Call) -> bool:
        if call.event == "prompt_submit":
            return bool(call.raw.get("invocationNum"))
        if call.event == "stop":
            normal = call.raw.get("terminationReason") in (None, "NO_TOOL_CALL", "model_stop")
            return not normal or call.raw.get("fullyIdle") is False
        # Files in this directory are the agent's own notes, not the project's.
        notes = str(call.raw.get("artifactDirectoryPath") or "")
        if not notes or not call.files:
            return False
        return all(file.startswith(notes) for file in call.files)

    def nothing(self, call: Call) -> Json:
        return {}

    def context(self, call: Call, text: str) -> Json:
        return {"injectSteps": [{"ephemeralMessage": text}]}

    def block(self, call: Call, reason: str) -> Json:
        return {"decision": "continue", "reason": reason}

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic]:
        commands = [line for entry in entries for line in self.commands_in(entry.value)]
        if os.name == "nt" and view.scope == "user" and any('"' in line for line in commands):
            cause = "on Windows, Antigravity garbles the double quotes in this command"
            yield Diagnostic(
                "cannot_start",
                cause,
                "install hookseal in a folder with a plain name and no spaces",
            )
        if view.disk.data(file, str(entries[0].at[0]), "enabled") is False:
            yield Diagnostic(
                "switched_off", "its bundle is switched off", 'remove "enabled": false from it'
            )


AGENT = Antigravity()
