"""Claude Code."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator

from hookseal.adapters.agent import Agent, OnWindows, Own, existing
from hookseal.adapters.calls import GUARD_EVENTS, Call
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.managed_settings import switched_off
from hookseal.adapters.payload import pick
from hookseal.adapters.protocol import CLAUDE_EVENTS, Json
from hookseal.formats.light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hookseal.adapters.disk import View
    from hookseal.formats.entries import Entry

_MANAGED_FOLDERS = (
    "/etc/claude-code",
    "/Library/Application Support/ClaudeCode",
    "C:/Program Files/ClaudeCode",
)
_HARMLESS = (
    "CronCreate CronDelete CronList DeferredToolPlaceholder ListAgents ReportFindings"
    " ScheduleWakeup SendMessage Skill TaskStop ToolSearch"
)


class Claude(Agent):
    name = "claude"
    title = "Claude Code"
    verified = "2.1.358"
    caveats = {
        "redact": (
            "it cannot redact the output of a command that failed, so a match there ends the"
            " session. No redaction reaches what is in an image or a PDF"
        )
    }
    programs = ("claude",)
    folder = "~/.claude"
    moved_by = "CLAUDE_CONFIG_DIR"
    signs = (".claude", "CLAUDE.md")

    rules = {
        "user": (Own("{own}/rules/{name}.md"),),
        "project": (Own(".claude/rules/{name}.md"),),
        "local": existing("CLAUDE.local.md"),
    }
    also_reads = ("{own}/CLAUDE.md", "CLAUDE.md", ".claude/CLAUDE.md")
    skills = {"user": "{own}/skills", "project": ".claude/skills"}
    mcp_files = {"user": "{moved}/.claude.json", "project": ".mcp.json"}
    ignores_server_cwd = ("user", "project")

    hook_files = {
        "user": "{own}/settings.json",
        "project": ".claude/settings.json",
        "local": ".claude/settings.local.json",
    }
    matcher_form = "{}"
    mcp_matcher = "mcp__.*"
    dialect = ("bom",)
    switches = ((("disableAllHooks",), True),)
    windows_shell = "sh"  # Git Bash, or PowerShell without it
    on_windows = OnWindows(git_bash_variable="CLAUDE_CODE_GIT_BASH_PATH", shell_key="shell")
    root_in_shell = "${CLAUDE_PROJECT_DIR:-.}"
    fails_closed = ("local",)  # Copilot loads a project's files, and denies on any failure
    gets_here_document = True  # from Cursor
    needs_project_root = True
    unused_events = (
        "ConfigChange CwdChanged DirectoryAdded Elicitation ElicitationResult FileChanged"
        " InstructionsLoaded Interrupt MessageDisplay PermissionDenied PostCompact PostModelSwitch"
        " PostToolBatch PreModelSwitch Setup StopFailure TaskCompleted TaskCreated TeammateIdle"
        " UserPromptExpansion WorktreeCreate WorktreeRemove"
    )
    hook_variables = ("CLAUDECODE",)
    loaded_by = ("grok", "cursor", "copilot", "windsurf")

    events = CLAUDE_EVENTS
    other_events = {"PreSkillShellCommand": "pre_tool"}
    further_guard_events = ("claude:PreSkillShellCommand",)  # a skill's inline shell
    ends_turn_at = "claude:PostToolBatch"
    tools = {
        "Bash": "shell",
        "PowerShell": "shell",
        "Monitor": "shell",
        "Edit": "file_edit",
        "Write": "file_write",
        "MultiEdit": "file_edit",
        "NotebookEdit": "file_edit",
        "Read": "file_read",
        "Grep": "search",
        "Glob": "search",
        "WebFetch": "web",
        "WebSearch": "web",
        "Agent": "subagent",
        "Task": "subagent",
        "Workflow": "subagent",
        "ReadMcpResourceTool": "mcp",
        "EnterWorktree": "unknown",
        "ExitWorktree": "unknown",
    }
    harmless_tools = tuple(_HARMLESS.split())
    background_tools = ("Monitor",)
    search_lists_files = search_minds_case = search_skips_ignored = True
    fields = {
        "original": "tool_response.originalFile",
        # A command that outlasts its timeout is moved to the background too.
        "background": "tool_input.run_in_background tool_response.backgroundTaskId",
    }
    encodes_output = False
    reports_failed_calls = True
    subagent_calls = "tagged"
    speaks_claude = True
    project_variable = "CLAUDE_PROJECT_DIR"
    session_variable = "CLAUDE_CODE_SESSION_ID"
    shell_variable = "CLAUDECODE"
    context_at = (*Agent.context_at, "pre_tool", "post_tool_failure", "subagent_start")
    deny_at = GUARD_EVENTS
    ask_at = ("pre_tool",)
    rewrites = True
    redacts = ("shell", "file_read", "search", "web", "mcp")
    notice_key = "systemMessage"

    def read(self, payload: Json, event: str) -> tuple[Call, list[str]]:
        call, kinds = super().read(payload, event)
        if call.tool in ("file_read", "search", "web"):
            text = pick(payload.get("tool_response"), "file.content content filenames results")
            if text is not None:
                call = call._replace(output=_whole_text(text))
        return call, kinds

    def is_notification(self, call: Call) -> bool:
        return (call.prompt or "").lstrip().startswith("<task-notification>")

    def block(self, call: Call, reason: str) -> Json:
        if call.event == self.ends_turn_at:
            return {**super().block(call, reason), "continue": False, "stopReason": reason}
        return super().block(call, reason)

    def redact(self, call: Call, text: str) -> Json:
        return self.specific(call, updatedToolOutput=_result_with(call, text))

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic]:
        from hookseal.adapters.claude_settings import invalid_values

        for fault in invalid_values(view.disk.data(file)):
            cause = f"{fault}, so Claude Code drops every hook in the file"
            yield Diagnostic("file_rejected", cause, "correct or remove it")

        managed = _managed_files()
        yield from switched_off(view, managed, ("allowManagedHooksOnly",), True)
        yield from switched_off(view, managed, ("disableAllHooks",), True)
        for path in managed:
            locked = view.data(path, "strictPluginOnlyCustomization")
            if locked is True or (isinstance(locked, list) and "hooks" in locked):
                cause = f"strictPluginOnlyCustomization in {path} allows only plugins' hooks"
                yield Diagnostic("switched_off", cause, "ask your administrator")


def _managed_files() -> list[str]:
    """Return the managed settings files, in the order in which Claude Code applies them."""
    files = []
    for folder in _MANAGED_FOLDERS:
        files.append(f"{folder}/managed-settings.json")
        parts = f"{folder}/managed-settings.d"
        try:
            names = sorted(os.listdir(parts))
        except OSError:
            continue
        files += [f"{parts}/{name}" for name in names if name.endswith(".json") and name[0] != "."]
    return files


def _whole_text(value: object) -> str:
    """Return a string as it is, or a list's items on a line each."""
    if isinstance(value, list):
        return "\n".join(map(_whole_text, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _result_with(call: Call, text: str) -> object:
    """Return the tool's result with another text. Claude Code ignores any other shape."""
    original = pick(call.raw, "tool_response")
    if isinstance(contents := pick(original, "contents"), list):  # of an MCP server's resource
        return {"contents": [{"uri": pick(contents, "0.uri") or "", "text": text}]}
    if call.tool == "mcp":
        return text if isinstance(original, str) else [{"type": "text", "text": text}]
    result: Json = original if isinstance(original, dict) else {}
    lines = text.split("\n")
    if call.tool == "shell":
        # Not its other keys, some of which hold the output again, or name a file that does.
        if size := result.get("persistedOutputSize"):
            text += f"\n[Cut here: the output has {size} characters. Ask for a part of it.]"
        kept: Json = {k: v for k, v in result.items() if k in ("interrupted", "backgroundTaskId")}
        return {"stdout": text, "stderr": "", "interrupted": False, "isImage": False, **kept}
    if call.tool == "file_read":  # as a text file, which a notebook's result may become too
        file = {
            "filePath": pick(result, "file.filePath") or "".join(call.files[:1]),
            "content": text,
            "numLines": len(lines),
            "startLine": pick(result, "file.startLine") or 1,
            "totalLines": pick(result, "file.totalLines") or len(lines),
        }
        return {"type": "text", "file": file}
    if call.native_tool == "WebSearch":
        return {**result, "results": [text]}
    if call.tool == "web":
        return {**result, "result": text}
    if call.native_tool == "Glob":
        return {**result, "filenames": lines}
    if "content" in result:
        return {**result, "content": text}
    return {"mode": "content", "numFiles": 0, "filenames": [], "content": text}


AGENT = Claude()
