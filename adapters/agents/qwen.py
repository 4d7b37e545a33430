"""Qwen Code. Its config looks like Gemini's, but its events and answers are Claude Code's."""

from __future__ import annotations

from collections.abc import Iterator

from hookseal.adapters.agent import Agent, OnWindows, Own
from hookseal.adapters.calls import GUARD_EVENTS, KINDS, Call
from hookseal.adapters.diagnostic import Diagnostic, untrusted_folder
from hookseal.adapters.managed_settings import switched_off, system_files
from hookseal.adapters.protocol import CLAUDE_EVENTS, Json
from hookseal.formats.light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hookseal.adapters.disk import View
    from hookseal.formats.entries import Entry

_SYSTEM_SETTINGS = (
    "/etc/qwen-code/settings.json",
    "/Library/Application Support/QwenCode/settings.json",
    "C:/ProgramData/qwen-code/settings.json",
)
_HARMLESS = (
    "cron_create cron_delete cron_list get_goal list_agents loop_wakeup record_artifact"
    " report_findings send_message skill task_stop tool_search update_goal"
)


class Qwen(Agent):
    name = "qwen"
    title = "Qwen Code"
    verified = "0.24.4"
    caveats = {
        "session_end": "session_end does not fire in a headless run",
        "redact": "a redaction does not reach a command or tool that failed",
    }
    programs = ("qwen",)
    folder = "~/.qwen"
    moved_by = "QWEN_HOME"
    signs = (".qwen", "QWEN.md")

    rules = {"user": (Own("{own}/rules/{name}.md"),), "project": (Own(".qwen/rules/{name}.md"),)}
    skills = {"user": "{own}/skills", "project": ".agents/skills"}

    hook_files = mcp_files = {"user": "{own}/settings.json", "project": ".qwen/settings.json"}
    mcp_matcher = "mcp__.*"
    requires = {"$version": None}
    dialect = ("comments", "bom")
    switches = ((("disableAllHooks",), True),)
    windows_shell = "cmd"  # or Git Bash, if it was started from there
    on_windows = OnWindows(shell_key="shell")
    unused_events = (
        "InstructionsLoaded MessageDisplay PermissionDenied PostCompact PostToolBatch"
        " SessionDelete StopFailure TodoCompleted TodoCreated UserPromptExpansion"
    )
    needs_project_root = True

    events = CLAUDE_EVENTS
    tools = {
        "run_shell_command": "shell",
        "monitor": "shell",
        "write_file": "file_write",
        "edit": "file_edit",
        "notebook_edit": "file_edit",
        "read_file": "file_read",
        "grep_search": "search",
        "glob": "search",
        "list_directory": "search",
        "web_fetch": "web",
        "web_search": "web",
        "agent": "subagent",
        "zoom_image": "file_read",
        "read_mcp_resource": "mcp",
        "enter_worktree": "unknown",
        "exit_worktree": "unknown",
        "tool_call": "unknown",  # hooks hear of the tool that it calls
    }
    harmless_tools = tuple(_HARMLESS.split())
    background_tools = ("monitor",)
    fields = {
        "original": "tool_response.returnDisplay.originalContent",
        "background": "tool_input.is_background",
    }
    encodes_output = False
    project_variable = "QWEN_PROJECT_DIR"
    session_variable = "QWEN_CODE_SESSION_ID"
    context_at = (*Agent.context_at, "post_tool_failure", "pre_compact")
    deny_at = GUARD_EVENTS
    reports_failed_calls = True
    subagent_calls = "tagged"
    ask_at = ("pre_tool",)
    redacts = KINDS
    notice_key = "systemMessage"
    max_timeout = 999  # it reads 1000 or more as milliseconds

    def ignores(self, call: Call) -> bool:
        return call.event == "prompt_submit" and not call.prompt  # sent after every tool round

    def redact(self, call: Call, text: str) -> Json:
        return {"continue": False, "stopReason": text}  # the turn goes on all the same

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic]:
        from hookseal.adapters.agents.gemini import folder_trust

        system = system_files(view, "QWEN_CODE_SYSTEM_SETTINGS_PATH", _SYSTEM_SETTINGS)
        yield from switched_off(view, system, ("disableAllHooks",), True)
        checked = view.data("{own}/settings.json", "security", "folderTrust", "enabled") is True
        if checked and view.scope == "project" and not folder_trust(view):
            yield untrusted_folder(self.title)


AGENT = Qwen()
