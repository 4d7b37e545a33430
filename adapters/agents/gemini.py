"""Gemini CLI."""

from __future__ import annotations

import os
from collections.abc import Iterator

from hookseal.adapters.agent import Agent, Own, Shared
from hookseal.adapters.calls import EDITS, KINDS, Call
from hookseal.adapters.diagnostic import Diagnostic, untrusted_folder
from hookseal.adapters.managed_settings import switched_off, system_files
from hookseal.adapters.payload import pick
from hookseal.adapters.protocol import Json
from hookseal.formats.light_typing import TYPE_CHECKING
from hookseal.formats.placements import Block, Placement

if TYPE_CHECKING:
    from hookseal.adapters.disk import View
    from hookseal.formats.entries import Entry

_CONTEXT = {"user": "{own}/GEMINI.md", "project": "GEMINI.md"}
_SYSTEM_SETTINGS = (
    "/etc/gemini-cli/settings.json",
    "/Library/Application Support/GeminiCli/settings.json",
    "C:/ProgramData/gemini-cli/settings.json",
)
_HARMLESS = (
    "activate_skill complete_task enter_plan_mode list_background_processes update_topic"
    " write_todos"
)


class Gemini(Agent):
    name = "gemini"
    title = "Gemini CLI"
    verified = "0.72.0"
    caveats = {
        "pre_compact": "pre_compact fires before every model request",
        "redact": "the model gets a redacted output as the tool's error",
    }
    programs = ("gemini",)
    folder = "~/.gemini"
    moved_by = "GEMINI_CLI_HOME/.gemini"
    signs = (".gemini", "GEMINI.md")

    rules = {
        "user": (Own("{own}/rules/{name}.md"),),
        "project": (Own(".gemini/rules/{name}.md"),),
    }
    skills = {"user": "{own}/skills", "project": ".agents/skills"}

    hook_files = mcp_files = {"user": "{own}/settings.json", "project": ".gemini/settings.json"}
    mcp_matcher = "mcp_.*"
    timeout_unit = 1000
    dialect = ("comments",)
    switches = ((("hooksConfig", "enabled"), False),)
    fails_closed = ("user",)
    needs_project_root = True
    unused_events = "AfterModel BeforeModel BeforeToolSelection"

    events = {
        "session_start": "SessionStart",
        "session_end": "SessionEnd",
        "prompt_submit": "BeforeAgent",
        "pre_tool": "BeforeTool",
        "post_tool": "AfterTool",
        "stop": "AfterAgent",
        "pre_compact": "PreCompress",
        "notification": "Notification",
    }
    tools = {
        "run_shell_command": "shell",
        "read_background_output": "shell",
        "write_file": "file_write",
        "replace": "file_edit",
        "read_file": "file_read",
        "read_many_files": "file_read",
        "grep_search": "search",
        "glob": "search",
        "list_directory": "search",
        "web_fetch": "web",
        "google_web_search": "web",
        "invoke_agent": "subagent",
    }
    harmless_tools = tuple(_HARMLESS.split())
    output_tools = ("read_background_output",)
    search_skips_ignored = True
    mcp_sign = "mcp_"
    mcp_form = "mcp_{server}_{tool}"
    fields = {
        "output": "tool_response prompt_response",
        "original": "tool_response.returnDisplay.originalContent",
        "background": "tool_input.is_background",
    }
    encodes_output = False
    subagent_calls = "untagged"
    project_variable = "GEMINI_PROJECT_DIR"
    session_variable = "GEMINI_SESSION_ID"
    shell_variable = "GEMINI_CLI"
    deny_at = ("prompt_submit", "pre_tool", "stop")  # "ask" hangs a headless run
    rewrites = True
    redacts = KINDS
    notice_key = "systemMessage"

    def ignores(self, call: Call) -> bool:
        """Return whether the call is a failed edit, which Gemini reports like any other edit."""
        is_after_an_edit = call.event == "post_tool" and call.tool in EDITS
        return is_after_an_edit and bool(pick(call.raw, "tool_response.error"))

    def refuse_tool(self, call: Call, verdict: str, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def rewrite(self, call: Call, tool_input: Json) -> Json:
        return self.specific(call, tool_input=tool_input)

    def redact(self, call: Call, text: str) -> Json:
        return {"decision": "deny", "reason": text}

    def rules_candidates(self, view: View) -> tuple[Shared, ...]:
        if view.scope not in _CONTEXT:
            return ()
        # If GEMINI.md is also another agent's file, the text goes there: not all follow imports.
        context = view.path(_CONTEXT[view.scope])
        others = [os.path.realpath(view.path(file)) for file in ("AGENTS.md", "CLAUDE.md")]
        linked = os.path.islink(context) or os.path.realpath(context) in others
        candidates = (*self.rules[view.scope], Shared(_CONTEXT[view.scope]))
        if linked:
            return tuple(reversed(candidates))
        return candidates

    def link_sites(self, view: View) -> list[Placement]:
        return [Block(view.path(_CONTEXT[view.scope]), "").but(slot="import")]

    def link_placements(self, view: View, file: str) -> list[Placement]:
        site = self.link_sites(view)[0]
        target = os.path.relpath(file, os.path.dirname(site.file)).replace(os.sep, "/")
        return [site.but(text=f"@./{target}")]

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic]:

        system = system_files(view, "GEMINI_CLI_SYSTEM_SETTINGS_PATH", _SYSTEM_SETTINGS)
        yield from switched_off(view, system, ("hooksConfig", "enabled"), False)
        for settings in self.hook_files.values():
            disabled = view.data(settings, "hooksConfig", "disabled")
            if not isinstance(disabled, list):
                continue
            if any(entry.value.get("command") in disabled for entry in entries):
                cause = f"it is listed under hooksConfig.disabled in {view.shown(settings)}"
                yield Diagnostic("switched_off", cause, "take it off that list")
        if _lacks_trust(view):
            yield untrusted_folder(self.title)


def _lacks_trust(view: View) -> bool:
    """Return whether Gemini skips the hooks at this scope, for lack of trust in the project."""
    if view.data("{own}/settings.json", "security", "folderTrust", "enabled") is False:
        return False
    if view.disk.env.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return False
    trusted = folder_trust(view)
    if trusted is None:
        return view.scope == "project"
    return not trusted


def folder_trust(view: View) -> bool | None:
    """Return whether the nearest rule in trustedFolders.json trusts the project, if one applies."""
    rules = view.data("{own}/trustedFolders.json")
    if not isinstance(rules, dict):
        return None
    applying: list[tuple[int, bool]] = []
    for folder, level in rules.items():
        covered = os.path.dirname(folder) if level == "TRUST_PARENT" else folder
        if view.disk.holds_project(covered):
            applying.append((len(folder), level != "DO_NOT_TRUST"))
    if not applying:
        return None
    _, trusted = max(applying)
    return trusted


AGENT = Gemini()
