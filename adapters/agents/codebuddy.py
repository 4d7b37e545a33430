"""CodeBuddy Code. Its config, events and tools follow Claude Code's."""

from __future__ import annotations

from hookseal.adapters.agent import Agent, OnWindows, Own, existing
from hookseal.adapters.calls import Call
from hookseal.adapters.hook_command import HookCommand
from hookseal.adapters.payload import as_text, pick
from hookseal.adapters.protocol import CLAUDE_EVENTS, Json
from hookseal.formats.light_typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hookseal.adapters.tool import Scope

# The model reaches some tools only through this one, and the user can put any tool behind it.
# The inner tool raises the later events itself, but only an MCP server's raises PreToolUse.
_WRAPPER = "DeferExecuteTool"
_INNER_FIELDS = {"native_tool": "tool_input.toolName", "input": "tool_input.params"}
_HARMLESS = (
    "AskUserQuestion CronCreate CronDelete CronList EnterPlanMode ExitPlanMode SendMessage"
    " TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TeamCreate TeamDelete ToolSearch"
    " WaitForMcpServers"
)


class CodeBuddy(Agent):
    name = "codebuddy"
    title = "CodeBuddy Code"
    verified = "2.117.0"
    caveats = {
        "": "it loads a project's rules only when it is started in the project's root,"
        " may lack the project's skills if it was last started elsewhere, and gives a hook no"
        " output of a command that succeeded",
        "stop": "with --print it exits even if a hook holds the stop",
        "session_end": "session_end does not fire with --print",
    }
    programs = ("codebuddy",)
    folder = "~/.codebuddy"
    moved_by = "CODEBUDDY_CONFIG_DIR"
    signs = (".codebuddy", "CODEBUDDY.md")

    rules = {
        "user": (Own("{own}/rules/{name}.md"),),
        "project": (Own(".codebuddy/rules/{name}.md"),),
        "local": existing("CODEBUDDY.local.md"),
    }
    also_reads = ("{own}/CODEBUDDY.md", "CODEBUDDY.md")
    skills = {"user": "{own}/skills", "project": ".codebuddy/skills"}
    # A project's servers are in Claude Code's .mcp.json, where an entry cannot have two owners.
    mcp_files = {"user": ("{own}/.mcp.json", "{own}/mcp.json", "~/.codebuddy.json")}
    ignores_server_cwd = ("user",)

    hook_files = {
        "user": "{own}/settings.json",
        "project": ".codebuddy/settings.json",
        "local": ".codebuddy/settings.local.json",
    }
    mcp_matcher = "mcp__.*"
    dialect = ("comments", "commas")
    windows_shell = "sh"  # Git Bash, or PowerShell without it
    on_windows = OnWindows(git_bash_variable="CODEBUDDY_CODE_GIT_BASH_PATH", shell_key="shell")
    root_in_shell = "${CODEBUDDY_PROJECT_DIR:-.}"
    needs_project_root = True
    unused_events = (
        "ConfigChange CwdChanged Elicitation ElicitationResult FileChanged FinalStop"
        " InstructionsLoaded PermissionDenied PostCompact Setup StopFailure TaskCompleted"
        " TaskCreated TeammateIdle WorktreeCreate WorktreeRemove"
    )

    events = CLAUDE_EVENTS
    tools = {
        "Bash": "shell",
        "PowerShell": "shell",
        "Write": "file_write",
        "Edit": "file_edit",
        "NotebookEdit": "file_edit",
        "Read": "file_read",
        "Grep": "search",
        "Glob": "search",
        "LSP": "search",
        "WebFetch": "web",
        "WebSearch": "web",
        "Agent": "subagent",
        "Workflow": "subagent",
        "ListMcpResources": "mcp",
        "ReadMcpResource": "mcp",
        "Skill": "unknown",  # it takes slash commands too
        "EnterWorktree": "unknown",
        "LeaveWorktree": "unknown",
        "ImageGen": "unknown",
        "ImageEdit": "unknown",
        "VideoGen": "unknown",
        _WRAPPER: "unknown",
    }
    harmless_tools = tuple(_HARMLESS.split())
    encodes_output = False
    subagent_calls = "tagged"
    project_variable = "CODEBUDDY_PROJECT_DIR"
    fields = {"background": "tool_input.run_in_background"}
    context_at = (*Agent.context_at, "post_tool_failure")
    # It has "ask" too, but that lets the call run when permissions are bypassed, and otherwise
    # leaves a headless run waiting for ever.
    deny_at = ("prompt_submit", "pre_tool", "permission_request", "stop")
    rewrites = True
    notice_key = "systemMessage"

    def claims(self, scope: Scope) -> set[str]:
        return super().claims(scope) - {"blocks_stop"}  # `hook verify` runs it with --print

    def matcher(self, launch: HookCommand) -> str:
        matcher = super().matcher(launch)
        # A native hook could not tell which tool is inside the wrapper.
        if matcher and launch.event == "pre_tool" and launch.argv:
            return f"{matcher}|^{_WRAPPER}$"
        return matcher

    def field(self, payload: Any, name: str) -> Any:
        if name in _INNER_FIELDS and _is_wrapped(payload):
            return pick(payload, _INNER_FIELDS[name])
        return super().field(payload, name)

    def with_field(self, payload: Any, name: str, value: object) -> Any:
        if name == "input" and _is_wrapped(payload):
            value = {**payload["tool_input"], "params": value}
        return super().with_field(payload, name, value)

    def read(self, payload: Json, event: str) -> tuple[Call, list[str]]:
        call, kinds = super().read(payload, event)
        if call.tool == "shell" and call.exit_code is not None:
            call = call._replace(output=as_text(pick(payload, "tool_response.error")) or "")
        return call, kinds

    def ignores(self, call: Call) -> bool:
        comes_again = call.event != "pre_tool" or self.mcp_sign in (call.native_tool or "")
        return comes_again and call.event != "permission_request" and _is_wrapped(call.raw)

    def rewrite(self, call: Call, tool_input: Json) -> Json:
        if _is_wrapped(call.raw):
            tool_input = {"toolName": call.native_tool, "params": tool_input}
        return super().rewrite(call, tool_input)


def _is_wrapped(payload: Any) -> bool:
    return pick(payload, "tool_name") == _WRAPPER and bool(pick(payload, "tool_input.toolName"))


AGENT = CodeBuddy()
