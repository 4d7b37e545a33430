"""Cursor."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from hookseal.adapters.agent import Agent, OnWindows, Own
from hookseal.adapters.calls import STOP_EVENTS, Call, Verdict
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.hook_command import HookCommand
from hookseal.adapters.protocol import Json
from hookseal.formats.errors import HooksealError
from hookseal.formats.light_typing import TYPE_CHECKING, Any
from hookseal.formats.placements import Item

if TYPE_CHECKING:
    from hookseal.adapters.disk import View
    from hookseal.formats.documents.base import Document
    from hookseal.formats.entries import Entry

# Its events that are for one tool. Their payload is that tool's input, and does not name it.
_TOOL_OF_EVENT = {
    "beforeShellExecution": "Shell",
    "afterShellExecution": "Shell",
    "beforeReadFile": "Read",
    "beforeTabFileRead": "Read",
    "afterFileEdit": "Write",
    "afterTabFileEdit": "Write",
}
_MCP_EVENTS = ("beforeMCPExecution", "afterMCPExecution")
_ON_THE_WAY = (".cursor", ".cursor/hooks.json")


class Cursor(Agent):
    name = "cursor"
    title = "Cursor"
    caveats = {
        "pre_tool": (
            "a guard with no opinion has to answer `allow`, which may skip its own prompt; a guard"
            " is not shown what `WriteShellStdin` types into a running shell, so deny that tool by"
            " `match` if it matters"
        ),
        "subagent_start": "a hook at subagent_start with no opinion has to answer `allow`",
    }
    programs = ("cursor-agent", "cursor")
    folder = "~/.cursor"
    signs = (".cursor", ".cursorrules")

    rules = {
        "project": (
            Own(".cursor/rules/{name}.mdc", "description: Rules for {name}\nalwaysApply: true"),
        )
    }
    also_reads = ("AGENTS.md", ".cursorrules")
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {"user": "{own}/mcp.json", "project": ".cursor/mcp.json"}
    root_in_server = "${workspaceFolder}"

    hook_files = {"user": "{own}/hooks.json", "project": ".cursor/hooks.json"}
    grouped = False
    requires = {"version": 1}
    closed_events = True
    gets_here_document = True
    on_windows = OnWindows(adds_call_operator=True)
    loaded_by = ("grok",)

    # Not afterFileEdit: no answer to that reaches the model.
    events = {
        "session_start": "sessionStart",
        "session_end": "sessionEnd",
        "prompt_submit": "beforeSubmitPrompt",
        "pre_tool": "preToolUse",
        "post_tool": "postToolUse",
        "post_tool_failure": "postToolUseFailure",
        "stop": "stop",
        "subagent_start": "subagentStart",
        "subagent_stop": "subagentStop",
        "pre_compact": "preCompact",
    }
    # All the rest that it knows. Only those that can refuse need a unified event's answers.
    other_events = {
        "beforeShellExecution": "pre_tool",
        "beforeMCPExecution": "pre_tool",
        "beforeReadFile": "pre_tool",
        "beforeTabFileRead": "pre_tool",
        "subagentStart": "pre_tool",
        "afterShellExecution": "",
        "afterMCPExecution": "",
        "afterFileEdit": "",
        "afterTabFileEdit": "",
        "afterAgentResponse": "",
        "afterAgentThought": "",
        "workspaceOpen": "",
    }
    tools = {
        "Shell": "shell",
        "WriteShellStdin": "shell",  # of what it types, it sends only the length
        "Write": "file_write file_edit",
        "Delete": "file_edit file_write",
        "Read": "file_read",
        "Grep": "search",
        "List": "search",
        "ReadLints": "search",
        "Fetch": "web",
        "WebFetch": "web",
        "WebSearch": "web",
        "Task": "subagent",
        "FetchMcpResource": "mcp",
    }
    harmless_tools = ("ListMcpResources",)
    mcp_sign = "MCP:"
    mcp_form = "MCP:{tool}"
    rewrites_content = False
    fields = {
        "session": "conversation_id",
        "project": "workspace_roots.0",
        "files": "file_path",
        "output": "tool_response tool_output output result_json error_message summary",
        "source": "source trigger subagent_type reason",
        "subagent": "subagent_id",
        "duration": "duration",
    }
    reports_failed_calls = True
    pre_tool_may_approve = True
    project_variable = "CURSOR_PROJECT_DIR"
    context_at = (*Agent.context_at, "pre_tool", "post_tool_failure")
    deny_at = ("prompt_submit", "pre_tool", "stop", "subagent_stop")
    rewrites = True
    redacts = ("mcp",)
    max_text = 4_900  # it drops all context past 10,000 characters, so two tools have to fit

    def unified_event(self, native: str) -> str:
        # Under its own name it stays a guard, which `subagent_start` is not.
        if native in self.other_events:
            return f"{self.name}:{native}"
        return super().unified_event(native)

    def read(self, payload: Json, event: str) -> tuple[Call, list[str]]:
        call, kinds = super().read(payload, event)
        native_event = self.native_event(event)
        if native_event in _MCP_EVENTS:  # here a name lacks its prefix
            return call._replace(tool="mcp", command=None), ["mcp"]
        if tool := _TOOL_OF_EVENT.get(native_event):
            kinds, given = self.read_tool(tool, payload)
            given["files"] = call.files
            return call._replace(tool=kinds[0], native_tool=tool, **given), kinds
        return call, kinds

    def dialect_of(self, file: str) -> tuple[str, ...]:
        return ("comments",) if file.endswith("hooks.json") else ()

    def item(
        self, file: str, path: tuple[str, ...], value: Any, group: dict[str, Any] | None
    ) -> Item:
        return super().item(file, path, value, group).but(escapes_slashes=True)

    def hook_value(self, launch: HookCommand) -> dict[str, Any]:
        value = super().hook_value(launch)
        if launch.event in STOP_EVENTS and launch.argv:
            # Its own cap counts a whole conversation, after which a gate would go quiet for good.
            value["loop_limit"] = None
        return value

    def mcp_value(self, server: dict[str, Any]) -> dict[str, Any]:
        if "cwd" in server:  # not among the keys in which it is said to fill in variables
            return {**server, "cwd": server["cwd"].replace(self.root_in_server, ".")}
        return server

    def matcher(self, launch: HookCommand) -> str:
        if _TOOL_OF_EVENT.get(self.native_event(launch.event)) == "Shell":
            return launch.match  # Cursor searches it in the command, not the tool's name
        return super().matcher(launch)

    def nearest(self, event: str, verdict: Verdict) -> Verdict:
        if verdict.verdict == "ask" and self.native_event(event) == "beforeShellExecution":
            return verdict
        if verdict.verdict == "context" and event not in self.events:
            return super().nearest("pre_compact", verdict)  # as there, only a notice is possible
        return super().nearest(event, verdict)

    def can_rewrite(self, call: Call) -> bool:
        return call.event == "pre_tool" and call.native_tool != "WriteShellStdin"

    def ignores(self, call: Call) -> bool:
        return call.event in STOP_EVENTS and call.raw.get("status", "completed") != "completed"

    def nothing(self, call: Call) -> Json:
        event = self.acts_like(call.event)
        if event in ("pre_tool", "subagent_start"):
            return {"permission": "allow"}
        if event == "prompt_submit":
            return {"continue": True}
        return {}

    def context(self, call: Call, text: str) -> Json:
        return {**self.nothing(call), "additional_context": text}

    def refuse_tool(self, call: Call, verdict: str, reason: str) -> Json:
        return {"permission": verdict, "user_message": reason, "agent_message": reason}

    def block(self, call: Call, reason: str) -> Json:
        if call.event == "prompt_submit":
            return {"continue": False, "user_message": reason}
        return {"followup_message": reason}

    def rewrite(self, call: Call, tool_input: Json) -> Json:
        return {"updated_input": tool_input}

    def redact(self, call: Call, text: str) -> Json:
        return {"updated_mcp_tool_output": text}

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic]:
        if view.scope == "project" and any(os.path.islink(view.path(each)) for each in _ON_THE_WAY):
            cause = "Cursor refuses a project's hooks that it reaches through a symbolic link"
            yield Diagnostic(
                "file_rejected", cause, "make .cursor and its hooks.json ordinary files"
            )
        document = view.disk.document(file)
        if document is None:
            return
        # An install leaves an edited entry as it is.
        intact = [entry for entry in entries if entry.intact]
        yield from self._unknown_events(document.data["hooks"], intact)
        yield from _false_comments(document, intact)

    def _unknown_events(self, events: dict[str, Any], ours: list[Entry]) -> Iterator[Diagnostic]:
        for event, listed in events.items():
            if event in self.events.values() or event in self.other_events:
                continue
            cause = f"Cursor rejects this whole file, because it has no event `{event}`"
            our_count = sum(entry.path[-1] == event for entry in ours)
            if our_count:
                hint = "correct the hook's `on`; `hook doctor --fix` removes the entry"
                yield Diagnostic("harmful", cause, hint)
            if not our_count or len(listed) > our_count:
                yield Diagnostic("file_rejected", cause, "correct or remove that key")


def _false_comments(document: Document, ours: list[Entry]) -> Iterator[Diagnostic]:
    """Yield the problems of strings that Cursor takes for comments, ours or anyone else's."""
    if not _is_misread(document):
        return
    mended = document
    for entry in ours:
        mended = mended.escape_slashes(entry.at)
    if mended.text != document.text:
        cause = "Cursor misreads this file: it takes `//` or `/*` in this entry for a comment"
        yield Diagnostic("harmful", cause, "`hook doctor --fix` spells those slashes another way")
    if _is_misread(mended):
        cause = "Cursor misreads this file: it takes `//` or `/*` in other text for a comment"
        yield Diagnostic(
            "file_rejected", cause, "in strings, write `/` as `\\u002f` where it touches `/` or `*`"
        )


def _is_misread(document: Document) -> bool:
    """Return whether Cursor reads other data from the file than it holds.

    Cursor deletes comments by regular expression before it parses, inside strings too.
    """

    from hookseal.formats.file_types import open_document

    text = re.sub(r"//[^\n\r\u2028\u2029]*", "", document.text)
    text = re.sub(r"/\*[\s\S]*?\*/", "", text)
    try:
        return bool(open_document(text, "json").data != document.data)
    except HooksealError:
        return True


AGENT = Cursor()
