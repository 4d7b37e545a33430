"""Kimi Code CLI."""

from __future__ import annotations

from collections.abc import Iterator

from hookseal.adapters.agent import Shared, SingleListAgent
from hookseal.adapters.calls import Call
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.hook_command import HookCommand
from hookseal.adapters.protocol import Json, claude_events
from hookseal.formats.light_typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hookseal.adapters.disk import View
    from hookseal.formats.entries import Entry

_OBSERVED = (
    "PermissionResult UserPromptQueued TurnStarted StopFailure Interrupt SessionHeartbeat"
    " TaskStarted PostCompact"
)
_HARMLESS = (
    "AskUserQuestion CreateGoal CronCreate CronDelete CronList EnterPlanMode ExitPlanMode GetGoal"
    " SetGoalBudget Skill TaskList TaskOutput TaskStop TodoList UpdateGoal WaitFor"
)


class Kimi(SingleListAgent):
    name = "kimi"
    title = "Kimi Code CLI"
    verified = "2.1.0"
    caveats = {"session_end": "session_end does not fire in a headless run"}
    programs = ("kimi",)
    folder = "~/.kimi-code"
    moved_by = "KIMI_CODE_HOME"
    signs = (".kimi-code",)

    rules = {
        "user": (Shared("{own}/AGENTS.md"),),
        "project": (Shared("AGENTS.md"), Shared(".kimi-code/AGENTS.md")),
    }
    reads_first = (("AGENTS.md", "agents.md"),)
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {"user": "{own}/mcp.json", "project": ".kimi-code/mcp.json"}

    hook_files = {"user": "{own}/config.toml"}
    closed_events = True
    takes_entry_keys = False
    windows_shell = "cmd"

    events = claude_events(
        "session_start session_end prompt_submit pre_tool post_tool post_tool_failure stop"
        " permission_request subagent_start subagent_stop pre_compact notification"
    )
    other_events = dict.fromkeys(_OBSERVED.split(), "notification")
    tools = {
        "Bash": "shell",
        "Write": "file_write",
        "Edit": "file_edit",
        "Read": "file_read",
        "ReadMediaFile": "file_read",
        "Grep": "search",
        "Glob": "search",
        "FetchURL": "web",
        "Agent": "subagent",
        "AgentSwarm": "subagent",
    }
    harmless_tools = tuple(_HARMLESS.split())
    input_names = ("command", "path", "content")
    fields = {"output": "tool_output error response", "source": "source agent_name"}
    context_at = ("prompt_submit",)
    deny_at = ("prompt_submit", "pre_tool", "stop")
    notes_at = "pre_tool"  # it does not wait for PostToolUse, and may kill it
    delivers_at = "stop"
    reports_failed_calls = True
    subagent_calls = "untagged"
    blocks_once = True
    max_timeout = 600

    def hook_value(self, launch: HookCommand) -> dict[str, Any]:
        value = {
            "event": self.native_event(launch.event),
            "matcher": self.matcher(launch),
            "command": launch.command,
            "timeout": launch.timeout,
        }
        return {key: field for key, field in value.items() if field}

    def context(self, call: Call, text: str) -> Json:
        return {"message": text}

    def block(self, call: Call, reason: str) -> Json:
        return self.refuse_tool(call, "deny", reason)

    def specific(self, call: Call, **fields: object) -> Json:
        return {"hookSpecificOutput": fields}

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic]:
        for at, entry in view.disk.values(self.hook_sites(view)[0]):
            if fault := self._fault(entry):
                cause = f"the entry at {at} has {fault}, so Kimi drops every hook in the file"
                yield Diagnostic("file_rejected", cause, "correct that entry")

    def _fault(self, entry: Any) -> str:
        """Return what makes Kimi reject an entry, or "" if Kimi accepts it."""
        if not (isinstance(entry, dict) and isinstance(entry.get("command"), str)):
            return "no command"
        if unknown := entry.keys() - {"event", "matcher", "command", "timeout"}:
            return f"the unknown key `{min(unknown)}`"
        if entry.get("event") not in (*self.events.values(), *self.other_events):
            return f"the unknown event {entry.get('event')!r}"
        if entry.get("timeout", 1) not in range(1, self.max_timeout + 1):
            return "a timeout that is not from 1 to 600"
        return ""


AGENT = Kimi()
