"""GitHub Copilot CLI."""

from hookseal.adapters.agent import Agent, Own, Shared, problem, untrusted_folder
from hookseal.adapters.calls import GUARD_EVENTS, KINDS
from hookseal.adapters.payload import pick
from hookseal.formats.placements import Requirement

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from hookseal.adapters.calls import Call
    from hookseal.adapters.disk import View
    from hookseal.adapters.hook_command import HookCommand
    from hookseal.adapters.protocol import Json
    from hookseal.formats.entries import Entry
    from hookseal.formats.placements import Placement


_LOCAL_SETTINGS = ".github/copilot/settings.local.json"
_EVERYWHERE = 'applyTo: "**"'
# An entry under Claude Code's name for an event gets snake_case keys, and Claude's tool names.
_FROM_CLAUDE = {"Bash": "bash", "Write": "create", "Edit": "edit", "Read": "view"}
# The tools that `str_replace_editor` stands for. Its other commands edit.
_EDITOR_COMMANDS = {"view": "view", "create": "create"}


class Copilot(Agent):
    name = "copilot"
    title = "GitHub Copilot CLI"
    verified = "1.0.102"
    caveats = {
        "redact": (
            "a redaction does not reach a tool that failed, though it does a failed command; a long"
            " command's later output comes from `read_bash`, whose kind is `unknown`"
        )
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
    fails_closed = ("user", "local")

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
    tools = {
        "bash": "shell",
        "powershell": "shell",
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
    }
    newer_tools = ("str_replace_editor", "web_search")
    mcp_sign = "-"
    input_names = ("command", "path", "file_text")
    fields = {
        "event": "",
        "session": "sessionId session_id",
        "transcript": "transcriptPath transcript_path",
        "native_tool": "toolName tool_name",
        "input": "toolArgs toolInput tool_input",
        "output": "toolResult tool_result.text_result_for_llm error response",
        "prompt": "prompt initialPrompt",
        "source": "source trigger notification_type agentType reason",
        "subagent": "agentId",
    }
    encodes_output = False
    project_variable = "COPILOT_PROJECT_DIR"
    context_at = (*Agent.context_at, "pre_tool", "post_tool_failure", "subagent_start")
    deny_at = GUARD_EVENTS
    ask_at = ("pre_tool",)
    rewrites = True
    redacts = KINDS

    def read_tool(self, native: str, given: "Any") -> "tuple[list[str], Json]":
        if native == "str_replace_editor":
            native = _EDITOR_COMMANDS.get(str(pick(given, "command")), "edit")
        return super().read_tool(_FROM_CLAUDE.get(native, native), given)

    def dialect_of(self, file: str) -> tuple[str, ...]:
        return ("comments",) if file.endswith("settings.local.json") else ()

    def hook_sites(self, view: "View") -> "list[Placement]":
        sites = super().hook_sites(view)
        if view.scope == "local":  # a settings file has no version
            return [site for site in sites if not isinstance(site, Requirement)]
        return sites

    def hook_value(self, launch: "HookCommand") -> "dict[str, Any]":
        # Not `command`, which Copilot rewrites as these two keys.
        value: dict[str, Any] = {"type": "command", "bash": launch.command}
        if launch.windows:
            value["powershell"] = launch.windows
        value[self.timeout_key] = launch.timeout
        return value

    def commands_in(self, value: "Any") -> list[str]:
        if not isinstance(value, dict):
            return super().commands_in(value)
        commands = []
        for key in ("bash", "command"):
            command = value.get(key)
            if isinstance(command, str) and command:
                commands.append(command)
        return list(dict.fromkeys(commands))

    def context(self, call: "Call", text: str) -> "Json":
        return {"additionalContext": text}

    def refuse_tool(self, call: "Call", verdict: str, reason: str) -> "Json":
        if call.event == "permission_request":
            return {"behavior": "deny", "message": reason}
        return {"permissionDecision": verdict, "permissionDecisionReason": reason}

    def rewrite(self, call: "Call", tool_input: "Json") -> "Json":
        return {"modifiedArgs": tool_input}

    def redact(self, call: "Call", text: str) -> "Json":
        return {"modifiedResult": {"resultType": "success", "textResultForLlm": text}}

    def problems(self, view: "View", file: str, entries: "list[Entry]") -> "Iterator[str]":
        if view.scope != "local" and view.disk.data(file, "disableAllHooks") is True:
            yield problem("disableAllHooks switches off this file's hooks", "remove that key")
        trusted = view.data("{own}/config.json", "trustedFolders")
        folders = trusted if isinstance(trusted, list) else []
        if view.scope != "user" and not any(map(view.disk.holds_project, folders)):
            yield untrusted_folder(self.title)


AGENT = Copilot()
