"""Hermes Agent."""

from __future__ import annotations

from collections.abc import Iterator

from hookseal.adapters.agent import Agent, Shared, existing
from hookseal.adapters.calls import Call
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.payload import as_text, pick
from hookseal.adapters.protocol import Json
from hookseal.formats.light_typing import TYPE_CHECKING, Any
from hookseal.formats.placements import Item, Placement

if TYPE_CHECKING:
    from hookseal.adapters.disk import View
    from hookseal.formats.entries import Entry

_APPROVALS = "{own}/shell-hooks-allowlist.json"
_RULES = (".hermes.md", "HERMES.md", "AGENTS.md", "CLAUDE.md", ".cursorrules")


class Hermes(Agent):
    name = "hermes"
    title = "Hermes Agent"
    verified = "0.19.0"
    caveats = {
        "stop": (
            "stop fires only after a turn that used its edit tools; after any other, what the shell"
            " changed is checked at your next prompt"
        ),
        "": "it starts MCP servers only if it was installed as `hermes-agent[mcp]`",
    }
    programs = ("hermes",)
    folder = "~/.hermes"
    moved_by = "HERMES_HOME"
    signs = _RULES[:2]

    # Its only user-level text is SOUL.md, the agent's persona, which is no place for rules.
    rules = {"project": (*existing(*_RULES), Shared("AGENTS.md"))}
    reads_first = (_RULES,)
    skills = {"user": "{own}/skills"}
    mcp_path = ("mcp_servers",)

    hook_files = mcp_files = {"user": "{own}/config.yaml"}
    grouped = False
    matcher_form = "{}"
    shell = windows_shell = "none"

    events = {
        "session_start": "on_session_start",
        "session_end": "on_session_finalize",
        "prompt_submit": "pre_llm_call",
        "pre_tool": "pre_tool_call",
        "post_tool": "post_tool_call",
        "stop": "pre_verify",
        "subagent_start": "subagent_start",
        "subagent_stop": "subagent_stop",
        "notification": "pre_approval_request",
    }
    unused_events = (
        "api_request_error kanban_task_blocked kanban_task_claimed kanban_task_completed"
        " on_session_end on_session_reset post_api_request post_approval_response post_llm_call"
        " pre_api_request pre_gateway_dispatch transform_llm_output transform_terminal_output"
        " transform_tool_result"
    )
    text_searches = ("search_files",)
    tools = {
        "terminal": "shell",
        "execute_code": "shell",
        "process": "shell",
        "write_file": "file_write",
        "patch": "file_edit file_write",
        "read_file": "file_read",
        "search_files": "search",
        "web_search": "web",
        "web_extract": "web",
        "delegate_task": "subagent",
        "cronjob": "unknown",
        "skill_manage": "unknown",
        "vision_analyze": "unknown",  # of a file or an address
    }
    harmless_tools = ("clarify", "memory", "session_search", "skill_view", "skills_list", "todo")
    input_names = ("command", "path", "content")
    fields = {
        "call_id": "extra.tool_call_id",
        "files": "extra.changed_paths",
        "output": "extra.result extra.final_response",
        "prompt": "extra.user_message",
        "repeated": "extra.attempt",
        "duration": "extra.duration_ms",
    }
    session_variable = "HERMES_SESSION_ID"
    context_at = ("prompt_submit",)
    delivers_at = "stop"  # whose payload lists the changed files
    delivers_late_at = "prompt_submit"
    max_timeout = 300

    def read_tool(self, native: str, given: Any) -> tuple[list[str], Json]:
        if native != "process":
            return super().read_tool(native, given)
        # It manages running commands. What it types into one is a command, if that is a shell.
        if typed := as_text(pick(given, "data")):
            return ["shell"], {"command": typed}
        return ["unknown"], {}

    def ignores(self, call: Call) -> bool:
        extra = call.raw.get("extra")
        return isinstance(extra, dict) and extra.get("status") == "blocked"

    def context(self, call: Call, text: str) -> Json:
        return {"context": text}

    def refuse_tool(self, call: Call, verdict: str, reason: str) -> Json:
        return self.block(call, reason)

    def trust_sites(self, view: View) -> list[Placement]:
        return [Item(view.path(_APPROVALS), ("approvals",), None, carrier="key")]

    def trust_placements(self, view: View, entries: list[Entry]) -> list[Placement]:
        site = self.trust_sites(view)[0]
        return [site.but(value=_approval(entry), slot=entry.seal.slot) for entry in entries]

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic]:
        if view.disk.data(file, "hooks_auto_accept") is True:
            return
        approved = [
            {key: value.get(key) for key in ("event", "command")}
            for _, value in view.disk.values(self.trust_sites(view)[0])
            if isinstance(value, dict)
        ]
        if any(_approval(entry) not in approved for entry in entries):
            hint = "approve it when Hermes asks, or run the install again with --trust"
            yield Diagnostic(
                "untrusted", "untrusted: Hermes skips a hook until you approve it", hint
            )


def _approval(entry: Entry) -> Json:
    return {"event": entry.at[1], "command": entry.value.get("command")}


AGENT = Hermes()
