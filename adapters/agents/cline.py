"""Cline. A hook is a script that is named after its event."""

from __future__ import annotations

import os
from collections.abc import Container

from hookseal.adapters.agent import Agent, Own, Shared
from hookseal.adapters.calls import Call
from hookseal.adapters.hook_command import HookCommand, script
from hookseal.adapters.payload import pick
from hookseal.adapters.protocol import Json
from hookseal.formats.light_typing import TYPE_CHECKING, Any
from hookseal.formats.placements import File, Placement

if TYPE_CHECKING:
    from hookseal.adapters.disk import View

# Cline runs an event's script under each of these names, and a shebang overrules the suffix.
_SUFFIXES = (".sh", ".bash", ".zsh", "", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".py")
_HARMLESS = (
    "ask_question skills team_attach_outcome_fragment team_await_runs team_broadcast"
    " team_cancel_run team_cleanup team_create_outcome team_finalize_outcome team_list_outcomes"
    " team_list_runs team_mission_log team_read_mailbox team_review_outcome_fragment"
    " team_send_message team_shutdown_teammate team_status team_task"
)


class Cline(Agent):
    name = "cline"
    title = "Cline"
    verified = "3.0.76"
    caveats = {
        "prompt_submit": "prompt_submit does not fire for a headless prompt",
        "session_end": "session_end fires only after a run that was aborted",
        "pre_tool": "three denied calls in a row end a headless task, unless `--retries` is higher",
    }
    programs = ("cline",)
    folder = "~/.cline"
    moved_by = "CLINE_DIR"
    signs = (".cline", ".clinerules")
    default_scope = "project"
    covers = ("roo",)

    rules = {
        "user": (Own("{own}/rules/{name}.md"),),
        "project": (
            Own(".clinerules/{name}.md", only_if=".clinerules/"),
            Shared(".clinerules"),
            Own(".cline/rules/{name}.md"),
        ),
    }
    skills = {"user": "{own}/skills", "project": ".agents/skills"}
    mcp_files = {"user": "{own}/data/settings/cline_mcp_settings.json"}

    hook_files = {"user": "{own}/hooks", "project": ".cline/hooks"}
    closed_events = True
    seals_commands = False
    windows_shell = "sh"

    events = {
        "session_start": "TaskStart",
        "session_end": "SessionShutdown",
        "prompt_submit": "UserPromptSubmit",
        "pre_tool": "PreToolUse",
        "post_tool": "PostToolUse",
        "stop": "TaskComplete",
    }
    other_events = {"TaskResume": "session_start", "TaskError": "session_end"}
    text_searches = ("search_codebase",)
    tools = {
        "run_commands": "shell",
        "editor": "file_edit file_write",
        "apply_patch": "file_edit file_write",
        "read_files": "file_read",
        "search_codebase": "search",
        "fetch_web_content": "web",
        "spawn_agent": "subagent",
        "team_spawn_teammate": "subagent",
        "team_run_task": "subagent",
        "ux_verifier": "subagent",
    }
    harmless_tools = tuple(_HARMLESS.split())
    mcp_sign = "__"
    input_names = ("commands", "path", "new_text")
    fields = {
        "event": "",
        "session": "sessionContext.rootSessionId",
        "project": "workspaceRoots.0",
        "native_tool": "tool_call.name tool_result.name",
        "call_id": "tool_call.id tool_result.id",
        "input": "tool_call.input tool_result.input",
        "output": "tool_result.output turn.outputText error",
        "prompt": "userPromptSubmit.prompt",
    }
    context_at = ("pre_tool", "post_tool")
    deny_at = ("pre_tool",)
    rewrites = True
    subagent_calls = "untagged"
    max_timeout = 120

    def read_tool(self, native: str, given: Any) -> tuple[list[str], Json]:
        # It passes on what the model wrote, and takes that in many forms.
        if native == "run_commands":
            given = {"commands": _command_lines(given)}
        elif native == "read_files" and not isinstance(given, dict):
            given = {"files": given}
        kinds, fields = super().read_tool(native, given)
        if native != "editor" or not isinstance(given, dict):
            return kinds, fields
        if given.get("old_text") is None and given.get("insert_line") is None:
            return ["file_write"], {"files": fields["files"], "content": fields.get("new")}
        return ["file_edit"], fields

    def ignores(self, call: Call) -> bool:
        """Return whether a start or a stop is that of a subagent's task."""
        return call.event in ("session_start", "stop") and bool(pick(call.raw, "parent_agent_id"))

    def context(self, call: Call, text: str) -> Json:
        return {"contextModification": text}

    def refuse_tool(self, call: Call, verdict: str, reason: str) -> Json:
        # `cancel` ends the whole task. An emptied input only fails this call, but a tool that
        # needs no argument would still run.
        if call.native_tool in self.tools:
            return {"overrideInput": {}, "contextModification": reason}
        return {"cancel": True, "errorMessage": reason}

    def rewrite(self, call: Call, tool_input: Json) -> Json:
        if call.tool == "shell":  # in its plainest form, so that no old `args` go with it
            tool_input = {"commands": _command_lines(pick(tool_input, "command commands"))}
        return {"overrideInput": tool_input}

    def hook_sites(self, view: View) -> list[Placement]:
        scripts = view.marked(f"{self.hook_files[view.scope]}/*")
        return [File(script, "", format="#") for script in scripts]

    def hook_placements(self, view: View, commands: list[HookCommand]) -> list[Placement]:

        files: dict[str, Placement] = {}
        for command in commands:
            path = self._script_path(view, command, taken=files)
            files[path] = File(path, script(command), True, format="#").but(slot=command.slot)
        return list(files.values())

    def _script_path(self, view: View, command: HookCommand, taken: Container[str]) -> str:
        """Return the script that is already ours, or else the event's first free name."""
        folder = view.path(self.hook_files[view.scope])
        event = self.native_event(command.event)
        paths = [os.path.join(folder, event + suffix) for suffix in _SUFFIXES]
        for path in paths:
            if view.has_seal(path, command.slot, "#"):
                return path
        for path in paths:
            if not os.path.lexists(path) and path not in taken:
                return path
        return paths[0]


def _command_lines(given: object) -> list[str]:
    """Return the commands in a string, a list, an object around either, or a program's `args`."""
    if isinstance(given, str):
        return [given]
    if isinstance(given, list):
        return [line for each in given for line in _command_lines(each)]
    if not isinstance(given, dict):
        return []
    if "commands" not in given and isinstance(given.get("args"), list):
        import shlex

        return [shlex.join(map(str, [given.get("command", ""), *given["args"]]))]
    return _command_lines(pick(given, "commands command cmd"))


AGENT = Cline()
