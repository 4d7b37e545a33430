"""GitHub Copilot: its CLI, and its agent in VS Code.

Both run the same hook files. VS Code has other tools, ignores matchers, sends Claude Code's keys
and takes Claude Code's answers. It has not been run: those facts are from its source.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from hookseal.adapters.agent import Agent, OnWindows, Own, Shared
from hookseal.adapters.calls import EVENTS, GUARD_EVENTS, KINDS, STOP_EVENTS, Call, Verdict
from hookseal.adapters.diagnostic import Diagnostic, untrusted_folder
from hookseal.adapters.hook_command import HookCommand
from hookseal.adapters.payload import decoded, paths_in, pick
from hookseal.adapters.protocol import CLAUDE_EVENTS, Json
from hookseal.formats.light_typing import TYPE_CHECKING, Any
from hookseal.formats.placements import ANY, Key, Placement, Requirement

if TYPE_CHECKING:
    from hookseal.adapters.disk import View
    from hookseal.formats.entries import Entry

_LOCAL_SETTINGS = ".github/copilot/settings.local.json"
_EVERYWHERE = 'applyTo: "**"'
# An entry under Claude Code's name for an event gets snake_case keys, and Claude's tool names.
_FROM_CLAUDE = {"Bash": "bash", "Write": "create", "Edit": "edit", "Read": "view"}
# The tools that `str_replace_editor` stands for. Its other commands edit.
_EDITOR_COMMANDS = {"view": "view", "create": "create"}
_VS_CODE_TOOLS = {
    "run_in_terminal": "shell",
    "send_to_terminal": "shell",
    "get_terminal_output": "shell",
    "create_and_run_task": "shell",
    "create_file": "file_write",
    "replace_string_in_file": "file_edit",
    "multi_replace_string_in_file": "file_edit",
    "insert_edit_into_file": "file_edit",
    "edit_notebook_file": "file_edit",
    "editFiles": "file_edit file_write",
    "read_file": "file_read",
    "view_image": "file_read",
    "grep_search": "search",
    "file_search": "search",
    "semantic_search": "search",
    "list_dir": "search",
    "fetch_webpage": "web",
    "open_browser_page": "web",
    "navigate_page": "web",
    "github_repo": "web",
    "github_text_search": "web",
    "runSubagent": "subagent",
    "search_subagent": "subagent",
    "explore_subagent": "subagent",
    "execution_subagent": "subagent",
}
_VS_CODE_PROFILES = tuple(
    f"{folder}/{build}/User"
    for folder in ("{config}", "{appdata}", "~/Library/Application Support")
    for build in ("Code", "Code - Insiders")
)
_MANAGED = (
    "/etc/github-copilot/managed-settings.json",
    "/Library/Application Support/GitHubCopilot/managed-settings.json",
)


class Copilot(Agent):
    name = "copilot"
    title = "GitHub Copilot"
    verified = "1.0.102"
    caveats = {
        "": (
            "only the CLI is verified; VS Code, from its source, has no local scope, no redaction"
            " and fewer events, and runs a native hook for every tool"
        ),
        "redact": (
            "a redaction does not reach a tool that failed, though it does a failed command; nor"
            " the output that Copilot reads by itself when a background command ends"
        ),
    }
    programs = ("copilot",)
    folder = "~/.copilot"
    moved_by = "COPILOT_HOME"
    signs = (".github/copilot-instructions.md", ".github/instructions", ".github/hooks")
    default_scope = "project"

    rules = {
        "user": (Shared("{own}/copilot-instructions.md"),),
        "project": (
            Shared(".github/copilot-instructions.md"),
            Own(".github/instructions/{name}.instructions.md", _EVERYWHERE),
        ),
    }
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {"user": "{own}/mcp-config.json", "project": ".github/mcp.json"}

    hook_files = {
        "user": "{own}/hooks/{name}.json",
        "project": ".github/hooks/{name}.json",
        "local": _LOCAL_SETTINGS,
    }
    grouped = False
    requires = {"version": 1}
    timeout_key = "timeoutSec"
    matcher_form = "{}"
    switches = ((("disableAllHooks",), True),)
    settings = ("{own}/settings.json", ".github/copilot/settings.json", _LOCAL_SETTINGS)
    on_windows = OnWindows(command_key="powershell")
    fails_closed = ("user", "local")
    unused_events = "errorOccurred ErrorOccurred preMcpToolCall userPromptTransformed"
    # VS Code sets none for a hook, which so has only those of its extension host.
    hook_variables = ("COPILOT_CLI", "COPILOT_PROJECT_DIR", "VSCODE_HANDLES_UNCAUGHT_ERRORS")

    events = {
        "session_start": "sessionStart",
        "session_end": "sessionEnd",
        "prompt_submit": "userPromptSubmitted",
        "pre_tool": "preToolUse",
        "post_tool": "postToolUse",
        "post_tool_failure": "postToolUseFailure",
        "permission_request": "permissionRequest",
        "stop": "agentStop",
        "subagent_start": "subagentStart",
        "subagent_stop": "subagentStop",
        "pre_compact": "preCompact",
        "notification": "notification",
    }
    other_events = {name: event for event, name in CLAUDE_EVENTS.items()}
    text_searches = ("rg",)
    tools = {
        "bash": "shell",
        "powershell": "shell",
        "write_bash": "shell",
        "write_powershell": "shell",
        "read_bash": "shell",  # a running command's later output, which a redaction has to cover
        "read_powershell": "shell",
        "create": "file_write",
        "edit": "file_edit",
        "apply_patch": "file_edit file_write",
        "view": "file_read",
        "str_replace_editor": "file_edit file_write file_read",
        "grep": "search",
        "rg": "search",
        "glob": "search",
        "web_fetch": "web",
        "web_search": "web",
        "task": "subagent",
        "write_agent": "subagent",
        "read_agent": "subagent",
        **_VS_CODE_TOOLS,
    }
    harmless_tools = (
        *("stop_bash", "list_bash", "stop_powershell", "list_powershell", "list_agents"),
        *("fetch_copilot_cli_documentation", "skill", "sql", "session_store_sql"),
        *("kill_terminal", "manage_todo_list"),
    )
    mcp_sign = "-"
    input_names = ("command", "path", "file_text")
    fields = {
        "event": "",
        "session": "sessionId session_id",
        "transcript": "transcriptPath transcript_path",
        "native_tool": "toolName tool_name",
        "input": "toolArgs toolInput tool_input",
        "output": "toolResult tool_result.text_result_for_llm tool_response error response",
        "prompt": "prompt initialPrompt",
        "source": "source trigger notification_type agentType agent_type reason",
        "subagent": "agentId agent_id",
    }
    encodes_output = False
    project_variable = "COPILOT_PROJECT_DIR"
    context_at = (*Agent.context_at, "pre_tool", "post_tool_failure", "subagent_start")
    deny_at = GUARD_EVENTS
    ask_at = ("pre_tool",)
    rewrites = True
    redacts = KINDS

    def read_tool(self, native: str, given: Any) -> tuple[list[str], Json]:
        if native == "str_replace_editor":
            native = _EDITOR_COMMANDS.get(str(pick(given, "command")), "edit")
        if native.startswith("mcp_"):  # as VS Code names them
            return ["mcp"], {}
        return super().read_tool(_FROM_CLAUDE.get(native, native), _in_usual_keys(native, given))

    def split_mcp_name(self, native: str) -> list[tuple[str, str]]:
        if not native.startswith("mcp_"):
            return super().split_mcp_name(native)
        parts = native.split("_")[1:]
        return [("_".join(parts[:cut]), "_".join(parts[cut:])) for cut in range(1, len(parts))]

    def runs_on(self, call: Call) -> bool:
        given = decoded(self.field(call.raw, "input"))
        return call.tool == "subagent" and pick(given, "mode") == "background"

    def ignores(self, call: Call) -> bool:
        # A subagent's end raises this before its own event, and a block has no effect here.
        return self.acts_like(call.event) == "stop" and bool(call.raw.get("parentAgentId"))

    def dialect_of(self, file: str) -> tuple[str, ...]:
        if os.path.basename(os.path.dirname(file)) in (".vscode", "User"):
            return ("comments", "commas", "bom")
        return ("comments",) if file.endswith("settings.local.json") else ()

    def hook_sites(self, view: View) -> list[Placement]:
        sites = super().hook_sites(view)
        if view.scope == "local":  # a settings file has no version
            return [site for site in sites if not isinstance(site, Requirement)]
        return sites

    def hook_value(self, launch: HookCommand) -> dict[str, Any]:
        # Not `command`, which Copilot rewrites as these two keys.
        value: dict[str, Any] = {"type": "command", "bash": launch.command}
        if launch.windows:
            value[self.on_windows.command_key] = launch.windows
        value[self.timeout_key] = launch.timeout
        return value

    def commands_in(self, value: Any) -> list[str]:
        if not isinstance(value, dict):
            return super().commands_in(value)
        commands = []
        for key in ("bash", "command"):
            command = value.get(key)
            if isinstance(command, str) and command:
                commands.append(command)
        return list(dict.fromkeys(commands))

    def hook_notes(self, view: View) -> Iterator[Diagnostic]:
        if view.scope == "local":
            yield Diagnostic(
                "caveat", "VS Code does not load hooks at local scope, so they hold only in the CLI"
            )

    def mcp_sites(self, view: View) -> list[Placement]:
        return [*super().mcp_sites(view), *_vs_code_servers(view, ANY, None)]

    def mcp_placements(self, view: View, server: dict[str, Any]) -> list[Placement]:
        in_vs_code = _vs_code_servers(view, view.name, {"type": "stdio", **server})
        return [*super().mcp_placements(view, server), *in_vs_code]

    def can_rewrite(self, call: Call) -> bool:
        return call.native_tool != "create_and_run_task"  # whose command is in several keys

    def can_redact(self, call: Call) -> bool:
        return super().can_redact(call) and not _is_from_vs_code(call)

    def answer(self, call: Call, verdict: Verdict) -> Json | None:
        answer = super().answer(call, verdict)
        if verdict.notice and _is_from_vs_code(call):
            return {**(answer or {}), "systemMessage": verdict.notice}
        return answer

    def lone_notice(self, call: Call, notice: str) -> Json:
        return {"type": "progress", "message": notice}  # the CLI reads no answer in such a line

    def specific(self, call: Call, **fields: object) -> Json:
        """Return the part of an answer that VS Code reads; {} if the caller is surely the CLI."""
        if call.raw and not _is_from_vs_code(call):
            return {}
        name = CLAUDE_EVENTS[call.event] if call.event in EVENTS else self.native_event(call.event)
        return {"hookSpecificOutput": {"hookEventName": name, **fields}}

    def context(self, call: Call, text: str) -> Json:
        return {"additionalContext": text, **super().context(call, text)}

    def refuse_tool(self, call: Call, verdict: str, reason: str) -> Json:
        if self.acts_like(call.event) == "permission_request":
            return {"behavior": "deny", "message": reason}
        refusal = {"permissionDecision": verdict, "permissionDecisionReason": reason}
        return {**refusal, **self.specific(call, **refusal)}

    def block(self, call: Call, reason: str) -> Json:
        block = super().block(call, reason)
        if self.acts_like(call.event) in STOP_EVENTS:
            return {**block, **self.specific(call, **block)}
        return block

    def rewrite(self, call: Call, tool_input: Json) -> Json:
        return {"modifiedArgs": tool_input, **super().rewrite(call, tool_input)}

    def redact(self, call: Call, text: str) -> Json:
        return {"modifiedResult": {"resultType": "success", "textResultForLlm": text}}

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic]:
        if view.scope != "local" and view.disk.data(file, "disableAllHooks") is True:
            yield Diagnostic(
                "switched_off", "disableAllHooks switches off this file's hooks", "remove that key"
            )
        trusted = view.data("{own}/config.json", "trustedFolders")
        folders = trusted if isinstance(trusted, list) else []
        if view.scope != "user" and not any(map(view.disk.holds_project, folders)):
            yield untrusted_folder("GitHub Copilot CLI")
        for managed in _managed_files(view):
            if view.disk.data(managed, "allowManagedHooksOnly") is True:
                yield Diagnostic(
                    "switched_off", f"{managed} allows managed hooks only", "ask your administrator"
                )


def _is_from_vs_code(call: Call) -> bool:
    """Return whether VS Code sent a call.

    VS Code always names the event. The CLI does so only for an entry under Claude Code's name for
    it, and then sends keys of its own.
    """
    is_named = pick(call.raw, "hook_event_name hookEventName") is not None
    return is_named and pick(call.raw, "tool_result toolName stop_reason stopReason") is None


def _in_usual_keys(native: str, given: Any) -> Any:
    """Return a tool's input with its command, files and text under the usual keys."""
    if native == "create_and_run_task":
        arguments = pick(given, "task.args")
        words = [pick(given, "task.command")]
        if isinstance(arguments, list):
            words += arguments
        return {"command": " ".join(word for word in words if isinstance(word, str))}
    edits = pick(given, "replacements")
    if native == "multi_replace_string_in_file" and isinstance(edits, list):
        files = paths_in([pick(edit, "filePath") for edit in edits])
        return {"files": list(dict.fromkeys(files)), "edits": edits}
    return given


def _vs_code_servers(view: View, name: str, server: Json | None) -> list[Placement]:
    """Return a server's placements in VS Code's files: the project's, or each profile's."""
    folders = [".vscode"] if view.scope == "project" else filter(view.exists, _VS_CODE_PROFILES)
    files = dict.fromkeys(view.path(f"{folder}/mcp.json") for folder in folders)
    keys = [Key(file, ("servers", name), server, carrier="argument") for file in files]
    return [key.but(slot="mcp") for key in keys]


def _managed_files(view: View) -> tuple[str, ...]:
    programs = view.disk.env.get("PROGRAMFILES")
    if programs:
        return (os.path.join(programs, "GitHubCopilot", "managed-settings.json"),)
    return _MANAGED


AGENT = Copilot()
