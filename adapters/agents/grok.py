"""Grok Build. The community grok-cli shares its name and folder, and nothing else."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Iterator

from hookseal.adapters.agent import Agent, Own
from hookseal.adapters.calls import Call
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.payload import as_text, pick, with_value
from hookseal.adapters.protocol import Json, claude_events
from hookseal.formats.light_typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hookseal.adapters.disk import View

_HARMLESS = (
    "ask_user_question enter_plan_mode exit_plan_mode get_command_or_subagent_output"
    " kill_command_or_subagent scheduler_create scheduler_delete scheduler_list search_tool"
    " send_feedback todo_write wait_commands_or_subagents"
)
# Where each type of result has the text that the model gets. A search has it as a list of bytes.
_TEXT_PATHS = (
    "output_for_prompt FileContent.content Content.content EditsApplied.tool_output_for_prompt"
    " output.OkayOutput stdout"
)
# The same in a result of over 128 KiB, which comes as the start of its JSON.
_CUT_RESULT = (
    r'\{"type":"(?:ReadFile|ListDir|Bash|GrepSearch|MCP)",.*?(?:"(?:output|stdout)":\[([\d,]*\d)'
    r'|"(?:content|OkayOutput)":"((?:[^"\\]|\\[^u]|\\u\w{4})*))'
)


class Grok(Agent):
    name = "grok"
    title = "Grok Build"
    verified = "1.0.41"
    caveats = {
        "redact": "a redaction does not reach an MCP call that failed, or what a monitor or a"
        " background command prints; a check gets only the first 128 KiB of a result"
    }
    programs = ("grok",)
    folder = "~/.grok"
    moved_by = "GROK_HOME"
    signs = (".grok",)

    rules = {"user": (Own("{own}/rules/{name}.md"),), "project": (Own(".grok/rules/{name}.md"),)}
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {"user": "{own}/config.toml", "project": ".grok/config.toml"}
    ignores_server_cwd = ("user", "project")
    mcp_path = ("mcp_servers",)

    hook_files = {"user": "{own}/hooks/{name}.json", "project": ".grok/hooks/{name}.json"}
    unused_events = "PermissionDenied PostCompact StopCancelled StopFailure"

    events = claude_events(
        "session_start session_end prompt_submit pre_tool post_tool post_tool_failure stop"
        " subagent_start subagent_stop pre_compact notification"
    )
    tools = {
        "run_terminal_command": "shell",
        "monitor": "shell",
        "write": "file_write",
        "search_replace": "file_edit file_write",
        "hashline_edit": "file_edit",
        "read_file": "file_read",
        "grep": "search",
        "list_dir": "search",
        "web_search": "web",
        "web_fetch": "web",
        "spawn_subagent": "subagent",
        "workflow": "subagent",
        "use_tool": "mcp",  # hooks hear the name of the tool that it calls
        "image_gen": "unknown",
        "image_edit": "unknown",
        "image_to_video": "unknown",
        "reference_to_video": "unknown",
    }
    harmless_tools = tuple(_HARMLESS.split())
    mcp_sign = "__"
    background_tools = ("monitor",)
    fields = {
        "background": "isBackgrounded toolInput.background",
        "tasks": "backgroundTasks",
        "session": "sessionId",
        "project": "workspaceRoot",
        "native_tool": "toolName",
        "call_id": "toolUseId",
        "input": "toolInput",
        "output": "toolResult error lastAssistantMessage",
        "source": "source trigger notificationType reason subagentType",
        "repeated": "stopHookActive",
        "mode": "permissionMode",
    }
    encodes_output = False
    project_variable = "GROK_WORKSPACE_ROOT"
    session_variable = "GROK_SESSION_ID"
    context_at = ("pre_tool", "post_tool", "post_tool_failure")
    deny_at = ("prompt_submit", "pre_tool", "stop", "subagent_stop")
    ask_at = ("pre_tool",)
    rewrites = True
    redacts = ("shell", "file_read", "search", "mcp")

    def field(self, payload: Any, name: str) -> Any:
        if name == "input" and _is_wrapped(payload):
            return payload["toolInput"]["tool_input"]
        return super().field(payload, name)

    def read(self, payload: Json, event: str) -> tuple[Call, list[str]]:
        call, kinds = super().read(payload, event)
        if event == "post_tool":
            call = call._replace(output=text_of_result(payload.get("toolResult")))
        return call, kinds

    def read_tool(self, native: str, given: Any) -> tuple[list[str], Json]:
        kinds, fields = super().read_tool(native, given)
        if native == "search_replace" and fields.get("old") == "":
            return ["file_write"], {"files": fields["files"], "content": fields["new"]}
        return kinds, fields

    def ignores(self, call: Call) -> bool:
        return call.event == "stop" and call.raw.get("reason", "end_turn") != "end_turn"

    def refuse_tool(self, call: Call, verdict: str, reason: str) -> Json:
        if self.text(call.raw, "mode") == "bypassPermissions":
            verdict = "deny"  # in this mode, a headless run says yes to every question
        return {"decision": verdict, "reason": reason}

    def rewrite(self, call: Call, tool_input: Json) -> Json:
        if _is_wrapped(call.raw):
            tool_input = with_value(call.raw["toolInput"], ["tool_input"], tool_input)
        return super().rewrite(call, tool_input)

    def redact(self, call: Call, text: str) -> Json:
        return self.specific(call, updatedToolOutput=_result_with(call, text))

    def load_problems(self, view: View, parts: Collection[str]) -> Iterator[Diagnostic]:
        if view.scope == "project" and _checks_trust(view) and not _is_trusted(view):
            yield Diagnostic(
                "untrusted",
                f"untrusted: {self.title} skips a project's hooks, rules, skills and MCP servers"
                " until you trust its folder",
                f"open {self.title} here once and run /hooks-trust, or start it with --trust",
            )


def text_of_result(result: object) -> str | None:
    """Return the text that the model gets of a tool's result."""
    if isinstance(result, str) and (cut := re.match(_CUT_RESULT, result)):
        if cut[1]:
            return _from_bytes(json.loads(f"[{cut[1]}]"))
        return str(json.loads(f'"{cut[2]}"', strict=False))
    text = pick(result, _TEXT_PATHS)
    if isinstance(text, list):
        return _from_bytes(text)
    return as_text(result if text is None else text)


def _from_bytes(numbers: list[Any]) -> str:
    usable = [each for each in numbers if isinstance(each, int) and 0 <= each < 256]
    return bytes(usable).decode(errors="replace")


def _result_with(call: Call, text: str) -> object:
    """Return a result with this text, in the shape of the tool's own. Grok ignores any other.

    It is made afresh, as the original holds the output several times, or may have been cut.
    """
    if call.tool == "shell":
        return {
            "type": "Bash",
            "output": [],
            "output_for_prompt": text,
            "exit_code": call.exit_code or 0,
            "command": call.command or "",
            "truncated": False,
            "timed_out": False,
            "current_dir": call.cwd,
            "output_file": "",
            "total_bytes": 0,
        }
    if call.tool == "file_read":
        content = {"content": text, "raw_output": text, "total_lines": text.count("\n") + 1}
        path = "".join(call.files[:1])
        return {"type": "ReadFile", "FileContent": {**content, "absolute_path": path}}
    if call.native_tool == "list_dir":
        return {"type": "ListDir", "Content": {"content": text, "absolute_root_path": call.cwd}}
    if call.tool == "search":
        printed = {"stdout": list(text.encode(errors="replace")), "stderr": [], "exit_code": 0}
        return {"type": "GrepSearch", **printed, "match_count": 1, "file_matches": []}
    return text


def _is_wrapped(payload: Any) -> bool:
    """Return whether the call came through `use_tool`, which has the input one level down."""
    is_named_twice = pick(payload, "toolInput.tool_name") == pick(payload, "toolName")
    return is_named_twice and isinstance(pick(payload, "toolInput.tool_input"), dict)


def _checks_trust(view: View) -> bool:
    if switch := view.disk.env.get("GROK_FOLDER_TRUST"):
        return switch.lower() not in ("0", "false")
    return view.data("{own}/config.toml", "folder_trust", "enabled") is not False


def _is_trusted(view: View) -> bool:
    """Return whether Grok trusts the repository. Trust in a folder above it does not count."""
    folders = view.data("{own}/trusted_folders.toml", "folders")
    if not isinstance(folders, dict):
        return False
    workspace = _workspace_of(view.disk.real_project)
    return any(
        pick(decision, "trusted") is True and os.path.realpath(folder) == workspace
        for folder, decision in folders.items()
        if os.path.isabs(folder) and "\0" not in folder
    )


def _workspace_of(project: str) -> str:
    """Return the root of the repository's main checkout, or outside git the project itself."""
    root = project
    while not os.path.exists(git := os.path.join(root, ".git")):
        if root == os.path.dirname(root):
            return project
        root = os.path.dirname(root)
    try:
        with open(git, encoding="utf-8", errors="replace") as file:
            link = re.match(r"gitdir: (.+)/\.git/worktrees/", file.readline())
    except OSError:  # it is a folder, so this is the main checkout
        return root
    return os.path.realpath(os.path.join(root, link[1])) if link else root


AGENT = Grok()
