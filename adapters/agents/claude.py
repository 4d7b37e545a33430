"""Claude Code."""

from hookseal.adapters.agent import Agent, Own, existing, problem
from hookseal.adapters.calls import GUARD_EVENTS
from hookseal.adapters.protocol import CLAUDE_EVENTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hookseal.adapters.calls import Call
    from hookseal.adapters.disk import View
    from hookseal.adapters.protocol import Json
    from hookseal.formats.entries import Entry


_MANAGED = (
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
)


class Claude(Agent):
    name = "claude"
    title = "Claude Code"
    verified = "2.1.358"
    programs = ("claude",)
    folder = "~/.claude"
    moved_by = "CLAUDE_CONFIG_DIR"
    signs = (".claude", "CLAUDE.md")

    rules = {
        "user": (Own("{own}/rules/{name}.md"),),
        "project": (Own(".claude/rules/{name}.md"),),
        "local": existing("CLAUDE.local.md"),
    }
    skills = {"user": "{own}/skills", "project": ".claude/skills"}
    mcp_files = {"user": "{moved}/.claude.json", "project": ".mcp.json"}

    hook_files = {
        "user": "{own}/settings.json",
        "project": ".claude/settings.json",
        "local": ".claude/settings.local.json",
    }
    matcher_form = "{}"
    mcp_matcher = "mcp__.*"
    dialect = ("bom",)
    switches = ((("disableAllHooks",), True),)
    windows_shell = "sh"
    root_in_shell = "${CLAUDE_PROJECT_DIR:-.}"
    fails_closed = ("local",)  # Copilot loads a project's files, and denies on any failure
    gets_here_document = True  # from Cursor
    needs_project_root = True
    loaded_by = ("grok", "cursor", "copilot", "windsurf")

    events = CLAUDE_EVENTS
    tools = {
        "Bash": "shell",
        "PowerShell": "shell",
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
    }
    fields = {"original": "tool_response.originalFile"}
    reports_failed_calls = True
    subagent_calls = "tagged"
    speaks_claude = True
    project_variable = "CLAUDE_PROJECT_DIR"
    session_variable = "CLAUDE_CODE_SESSION_ID"
    context_at = (*Agent.context_at, "pre_tool", "post_tool_failure", "subagent_start")
    deny_at = GUARD_EVENTS
    ask_at = ("pre_tool",)
    rewrites = True
    redacts = ("shell",)
    notice_key = "systemMessage"

    def redact(self, call: "Call", text: str) -> "Json":
        # It ignores a value that lacks the shape of the tool's own result.
        result = {"stdout": text, "stderr": "", "interrupted": False, "isImage": False}
        return self.specific(call, updatedToolOutput=result)

    def problems(self, view: "View", file: str, entries: "list[Entry]") -> "Iterator[str]":
        for at, entry in view.disk.values(self.hook_sites(view)[0]):
            if not _is_complete(entry):
                yield problem(
                    f"the entry at {at} lacks `type` or `command`, so Claude Code drops every hook"
                    " in the file",
                    "complete or remove that entry",
                )
        if not isinstance(view.disk.data(file, "model"), str | None):
            yield problem("`model` is not a string, so Claude Code drops the file", "correct it")
        for managed in _MANAGED:
            if view.disk.data(managed, "allowManagedHooksOnly") is True:
                yield problem(f"{managed} allows managed hooks only", "ask your administrator")


def _is_complete(entry: object) -> bool:
    if not isinstance(entry, dict) or not entry.get("type"):
        return False
    if entry["type"] == "command":
        return isinstance(entry.get("command"), str)
    return True


AGENT = Claude()
