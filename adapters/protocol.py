"""The half of an agent that the hook process uses: its payloads and its answers.

The defaults are Claude Code's protocol, which most agents copy.
"""

from __future__ import annotations

import re

from hookseal.adapters.calls import BEFORE_A_TOOL, EVENTS, TOOL_EVENTS, Call, Event, Verdict
from hookseal.adapters.payload import (
    as_text,
    decoded,
    exit_code,
    is_one_replacement,
    is_usable_text,
    paths_in,
    pick,
    read_input,
    with_value,
)
from hookseal.formats.light_typing import Any, Literal, NamedTuple

Json = dict[str, Any]

CLAUDE_EVENTS: dict[Event, str] = {
    "session_start": "SessionStart",
    "session_end": "SessionEnd",
    "prompt_submit": "UserPromptSubmit",
    "pre_tool": "PreToolUse",
    "post_tool": "PostToolUse",
    "post_tool_failure": "PostToolUseFailure",
    "permission_request": "PermissionRequest",
    "stop": "Stop",
    "subagent_start": "SubagentStart",
    "subagent_stop": "SubagentStop",
    "pre_compact": "PreCompact",
    "notification": "Notification",
}
# Where each thing is in a payload: dotted paths, of which the first that is there counts.
FIELDS = {
    "event": "hook_event_name",
    "session": "session_id",
    "cwd": "cwd",
    "project": "",
    "transcript": "transcript_path",
    "native_tool": "tool_name",
    "call_id": "tool_use_id tool_call_id",
    "input": "tool_input",
    "files": "",
    "output": "tool_response tool_output error last_assistant_message",
    "result": "",  # the object that holds an exit code, if that is not the output
    "prompt": "prompt",
    "source": "source trigger notification_type reason agent_type",
    "repeated": "stop_hook_active",
    "mode": "permission_mode",
    "subagent": "agent_id",
    "original": "",  # a file's content before it was written
    "duration": "duration_ms",  # of a tool call, in milliseconds
    "background": "",  # set if a call has returned while its work goes on
    "tasks": "background_tasks",  # at a stop, the work that goes on in the background
}


def claude_events(names: str) -> dict[Event, str]:
    """Map unified events, separated by spaces, to Claude Code's names for them."""
    events: dict[Event, str] = {}
    for name in names.split():
        if name not in EVENTS:
            raise KeyError(name)
        events[name] = CLAUDE_EVENTS[name]
    return events


def in_snake_case(event: str) -> str:
    """Return `pre_tool_use` for `PreToolUse`."""
    return re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()


class Timing(NamedTuple):
    """When hookseal learns of an agent's changes, and when it can tell the model about them.

    The installer writes its entries for these events, and the hook process acts at them.
    """

    # The event at which to note edited files for a later check, if findings are deferred.
    notes_at: str
    # The later events at which those files are checked. None means right after each call.
    delivers_at: tuple[str, ...]
    # Whether we may hook the start of a tool call, to learn what that call changes.
    sees_calls_begin: bool
    # The event that follows a shell call which failed; empty if there is none.
    failure_event: str

    @property
    def is_deferred(self) -> bool:
        """Whether findings reach the model only at a later event than the call."""
        return bool(self.delivers_at)

    @property
    def may_miss_call_ends(self) -> bool:
        """Whether the agent may not wait for a hook after a call, so edits are noted before."""
        return self.notes_at == "pre_tool"


class HookProtocol:
    """How to read one agent's payloads, and how to write the answers that it understands."""

    name: str
    # For a bridge, which has no config to write: how to use it instead.
    bridge = ""
    # Unified event -> the agent's own name for it.
    events: dict[Event, str] = {}
    # Events that only this agent has -> the unified event whose answers they take, or "".
    other_events: dict[str, Event | Literal[""]] = {}
    # Native tool -> its kind, or two with a space between.
    tools: dict[str, str] = {}
    # The other tools, which run no command and reach no file or address that the model chooses.
    harmless_tools: tuple[str, ...] = ()
    # The shell tools that only fetch a running command's output, for a redaction to see.
    output_tools: tuple[str, ...] = ()
    # The tools whose work always goes on after the call has returned.
    background_tools: tuple[str, ...] = ()
    # The search tools that print the lines which match, besides those with "grep" in their name.
    text_searches: tuple[str, ...] = ()
    # What such a tool is known to do if its input does not say otherwise.
    search_lists_files = False
    search_minds_case = False
    search_skips_ignored = False
    # The text that marks an unlisted tool's name as an MCP server's.
    mcp_sign = "mcp__"
    # How such a name is made of {server} and {tool}, unless it is those two around `mcp_sign`.
    mcp_form = ""
    # Where this agent's payloads differ from `FIELDS`.
    fields: dict[str, str] = {}
    # An output that is a string may be a result encoded as JSON, rather than the text itself.
    encodes_output = True
    # The agent's names for a command, a file's path and its content, for building test payloads.
    input_names = ("command", "file_path", "content")
    # The payloads can go unchanged to a script that was written for Claude Code.
    speaks_claude = False
    # If the agent `rewrites`, it can also rewrite the content that a file tool writes.
    rewrites_content = True
    # For a shell call, the payload's `cwd` is the command's own folder, which may be anywhere. The
    # hook's process starts in the session's.
    sends_folder_of_command = False
    project_variable = ""
    session_variable = ""
    # A variable that is set for the commands which the model runs.
    shell_variable = ""
    # Other agents that also run the hooks in this agent's files.
    loaded_by: tuple[str, ...] = ()

    # The events at which each verdict has its effect.
    context_at: tuple[Event, ...] = ("session_start", "prompt_submit", "post_tool")
    deny_at: tuple[Event, ...] = ("pre_tool", "stop")
    ask_at: tuple[Event, ...] = ()
    # The agent acts on the answer of `rewrite`, and on that of `redact` for tools of these kinds.
    rewrites = False
    redacts: tuple[str, ...] = ()
    # Each tool's hook gets an output as the hook before it left it. If not, one answer wins.
    chains_hooks = False
    # The agent's own event at which a denial ends the turn, before the tools' output is sent.
    ends_turn_at = ""
    # The agent's own events before a shell command for which it sends no `pre_tool`.
    further_guard_events: tuple[str, ...] = ()
    # If no text reaches the model after an edit, the files are noted at one event and checked at
    # another.
    notes_at: Event | Literal[""] = ""
    delivers_at: Event | Literal[""] = ""
    # A further event at which to check them, where `delivers_at` does not come in every turn.
    delivers_late_at: Event | Literal[""] = ""
    # A failed shell call raises post_tool_failure, in place of post_tool.
    reports_failed_calls = False
    # A failed call raises no event at all.
    skips_failed_calls = False
    # "No opinion" may approve a tool call, so we add no pre_tool entry just to record changes.
    pre_tool_may_approve = False
    # A subagent's tool calls reach hooks in its parent's session, "tagged" with its id or
    # "untagged"; or "apart": in a session of their own, or not at all.
    subagent_calls: Literal["tagged", "untagged", "apart"] = "apart"
    # The values of the field "mode" in which the agent only plans.
    plan_modes: tuple[str, ...] = ("plan",)
    # The agent ends the turn by itself after one blocked stop.
    blocks_once = False
    # The key of a message for the person, where there is one.
    notice_key = ""
    # The longest timeout in seconds, and the most bytes of text that the agent passes on whole.
    max_timeout = 86_400
    max_text = 9_000
    # The launcher's exit code for each verdict, where that is not 0.
    exit_codes: dict[str, int] = {}

    def native_event(self, event: str) -> str:
        """Return the agent's name for an event, which is unified or is written `agent:Name`."""
        if event in self.events:
            return self.events[event]
        return event.partition(":")[2]

    def unified_event(self, native: str) -> str:
        """Return the unified event that the agent calls `native`, or else `agent:Name`."""
        for event, name in self.events.items():
            if name == native:
                return event
        return f"{self.name}:{native}"

    @property
    def timing(self) -> Timing:
        """At which events the agent's changes are recorded, and their findings delivered."""
        may_hook_start = "pre_tool" in self.events and not self.pre_tool_may_approve
        failure_event = "post_tool_failure" if self.reports_failed_calls else "post_tool"
        return Timing(
            notes_at=self.notes_at,
            delivers_at=tuple(filter(None, (self.delivers_at, self.delivers_late_at))),
            sees_calls_begin=may_hook_start,
            failure_event="" if self.skips_failed_calls else failure_event,
        )

    def acts_like(self, event: str) -> str:
        """Return the unified event whose answers work at an event of the agent's own."""
        return self.other_events.get(event.partition(":")[2]) or event

    # Payloads

    def field(self, payload: Any, name: str) -> Any:
        """Return a payload's value for one of the `FIELDS`, or None if it is absent."""
        return pick(payload, self.fields.get(name, FIELDS[name]))

    def with_field(self, payload: Any, name: str, value: object) -> Any:
        """Return a copy of the payload with another value for a field that it has."""
        for path in self.fields.get(name, FIELDS[name]).split():
            if pick(payload, path) is not None:
                return with_value(payload, path.split("."), value)
        return payload

    def text(self, payload: Any, name: str) -> str | None:
        """Return a payload's value for one of the `FIELDS`; None unless it is a usable string."""
        value = self.field(payload, name)
        return value if is_usable_text(value) else None

    def workspace_roots(self, payload: Any) -> list[str]:
        """Return all workspace roots, if the field "project" is the first item of a list."""
        path = self.fields.get("project", "")
        roots = pick(payload, path.removesuffix(".0")) if path.endswith(".0") else None
        return list(filter(is_usable_text, roots)) if isinstance(roots, list) else []

    def read(self, payload: Json, event: str) -> tuple[Call, list[str]]:
        """Turn a payload into a `Call`, and list the tool kinds that the call may be.

        The call's `project` is whatever the payload says, which may be nothing. The hook process
        works out the real project afterwards.
        """
        project = self.text(payload, "project") or ""
        native = self.text(payload, "native_tool")
        result = self.field(payload, "output")
        if self.encodes_output:
            result = decoded(result)
        kinds: list[str] = []
        given: Json = {}
        if native or event in TOOL_EVENTS:
            kinds, given = self.read_tool(native or "", decoded(self.field(payload, "input")))
        output = None if event == "pre_tool" else as_text(result)
        files = paths_in(self.field(payload, "files")) or given.get("files", ())
        other_input = {key: value for key, value in given.items() if key != "files"}
        call = Call(
            self.name,
            event,
            tool=kinds[0] if kinds else None,
            native_tool=native,
            call_id=self.text(payload, "call_id"),
            files=tuple(files),
            prompt=as_text(self.field(payload, "prompt")),
            output=output,
            transcript=self.text(payload, "transcript"),
            cwd=self.text(payload, "cwd") or project,
            project=project,
            session=self.text(payload, "session") or "",
            raw=payload,
            **other_input,
        )
        if call.tool == "shell" and output is not None:
            code = exit_code(self.field(payload, "result") or result, output)
            call = call._replace(exit_code=code)
        return call, kinds

    def read_tool(self, native: str, given: Any) -> tuple[list[str], Json]:
        """Return the kinds that a native tool may be, and the fields of a `Call` in its input."""
        kinds = self.tools.get(native)
        if not kinds:
            is_mcp = self.mcp_sign in native and native not in self.harmless_tools
            kinds = "mcp" if is_mcp else "unknown"
        return read_input(kinds.split(), given)

    def split_mcp_name(self, native: str) -> list[tuple[str, str]]:
        """Return each pair of server and tool that an MCP tool's name may stand for.

        There can be several, since either part may hold the separator. The server is "" if the name
        lacks it.
        """
        form = self.mcp_form or f"{{server}}{self.mcp_sign}{{tool}}"
        prefix, _, rest = form.partition("{")
        name = native.removeprefix(prefix)
        if "{server}" not in form:
            return [("", name)]
        separator = rest.partition("}")[2].partition("{")[0]
        parts = name.split(separator)
        cuts = range(1, len(parts))
        pairs = [(separator.join(parts[:cut]), separator.join(parts[cut:])) for cut in cuts]
        if form.endswith("{server}"):
            return [(server, tool) for tool, server in reversed(pairs)]
        return pairs

    def runs_on(self, call: Call) -> bool:
        """Return whether the call has returned while its work goes on, unseen by any hook."""
        if call.native_tool in self.background_tools:
            return True
        if call.tool == "subagent" and self.subagent_calls != "apart":
            return False  # hooks see each of the subagent's own calls
        paths = self.fields.get("background", FIELDS["background"]).split()
        return any(pick(call.raw, path) for path in paths)

    def running_subagents(self, call: Call) -> list[str]:
        """Return the ids of the subagents that are still running at a stop."""
        tasks = self.field(call.raw, "tasks")
        ids = [
            pick(task, "id")
            for task in (tasks if isinstance(tasks, list) else [])
            if pick(task, "type") == "subagent" and pick(task, "status") == "running"
        ]
        return list(filter(is_usable_text, ids))

    def starts_turn(self, call: Call) -> bool:
        """Return whether the call is a person's prompt, as far as its payload shows.

        Some agents also send a prompt event after a blocked stop, and that looks the same.
        """
        if call.event != "prompt_submit" or self.ignores(call):
            return False
        return not (self.text(call.raw, "subagent") or self.is_notification(call))

    def is_notification(self, call: Call) -> bool:
        """Return whether a prompt is the agent's own, with news of work in the background."""
        return False

    def prints_matching_lines(self, native: str, given: Any) -> bool:
        """Return whether a call of a search tool shows text from files, and not only names."""
        if "grep" not in native.lower() and native not in self.text_searches:
            return False
        mode = pick(given, "output_mode") or ("files" if self.search_lists_files else "content")
        return mode == "content" and not pick(given, "names_only")

    def is_single_replacement(self, call: Call) -> bool:
        """Return whether an edit replaced one occurrence of `call.old` by `call.new` in one file.

        Such an edit can be undone, to get the file's earlier content.
        """
        if call.tool != "file_edit" or len(call.files) != 1 or not call.old or call.new is None:
            return False
        return is_one_replacement(decoded(self.field(call.raw, "input")))

    def ignores(self, call: Call) -> bool:
        """Return whether no check should run, as at a stop that follows an error."""
        return False

    # Answers

    def can_rewrite(self, call: Call) -> bool:
        """Return whether the answer of `rewrite` has its effect on this call."""
        return self.rewrites

    def can_redact(self, call: Call) -> bool:
        """Return whether the answer of `redact` has its effect on this call."""
        return call.event == "post_tool" and call.tool in self.redacts

    def nearest(self, event: str, verdict: Verdict) -> Verdict:
        """Return the verdict if the agent supports it at this event, or else the nearest safe one.

        "ask" falls back to "deny", "deny" to "context", and "context" to a notice for the person.
        """
        event = self.acts_like(event)
        word = verdict.verdict
        if word == "ask" and event not in self.ask_at:
            word = "deny"
        if ":" in event:  # the tables do not say what an agent's own event supports
            return verdict._replace(verdict=word)
        if word == "deny" and event not in self.deny_at:
            word = "context"
        if word == "context" and event not in self.context_at:
            texts = [text for text in (verdict.notice, verdict.reason) if text]
            return Verdict(notice="\n".join(dict.fromkeys(texts)))
        return verdict._replace(verdict=word)

    def answer(self, call: Call, verdict: Verdict) -> Json | None:
        """Return the JSON to print for a verdict from `nearest`. None prints nothing."""
        if verdict.verdict == "nothing":
            answer = self.nothing(call)
        elif verdict.verdict == "context":
            answer = self.context(call, verdict.reason)
        elif verdict.verdict in ("ask", "deny"):
            answer = self._refusal(call, verdict)
        else:
            from typing import assert_never

            assert_never(verdict.verdict)
        if verdict.notice and self.notice_key:
            return {**(answer or {}), self.notice_key: verdict.notice}
        return answer

    def _refusal(self, call: Call, verdict: Verdict) -> Json:
        if self.acts_like(call.event) in BEFORE_A_TOOL:
            return self.refuse_tool(call, verdict.verdict, verdict.reason)
        return self.block(call, verdict.reason)

    def nothing(self, call: Call) -> Json | None:
        """Return the answer for "no opinion". It must never skip the agent's permission prompt."""
        return None

    def lone_notice(self, call: Call, notice: str) -> Json | None:
        """Return the JSON for a notice, if the agent takes a notice only in place of an answer."""
        return None

    def context(self, call: Call, text: str) -> Json:
        """Return the answer that gives the model `text`."""
        return self.specific(call, additionalContext=text)

    def refuse_tool(self, call: Call, verdict: str, reason: str) -> Json:
        """Return the answer that refuses a tool call. `verdict` is "deny" or "ask"."""
        if call.event == "permission_request":
            return self.specific(call, decision={"behavior": "deny", "message": reason})
        return self.specific(call, permissionDecision=verdict, permissionDecisionReason=reason)

    def block(self, call: Call, reason: str) -> Json:
        """Return the answer that refuses a prompt, or keeps the agent working."""
        return {"decision": "block", "reason": reason}

    def rewrite(self, call: Call, tool_input: Json) -> Json:
        """Return the answer that runs the call with this whole input. It must not approve."""
        return self.specific(call, updatedInput=tool_input)

    def redact(self, call: Call, text: str) -> Json:
        """Return the answer that gives the model `text` in place of the tool's output."""
        return self.block(call, text)

    def specific(self, call: Call, **fields: object) -> Json:
        """Return an answer with `fields` inside Claude Code's `hookSpecificOutput` object."""
        return {"hookSpecificOutput": {"hookEventName": self.native_event(call.event), **fields}}
