"""Mistral Vibe."""

from __future__ import annotations

from collections.abc import Iterator

from hookseal.adapters.agent import OnWindows, Shared, SingleListAgent
from hookseal.adapters.calls import EDITS, KINDS, Call
from hookseal.adapters.diagnostic import Diagnostic, untrusted_folder
from hookseal.adapters.hook_command import HookCommand
from hookseal.adapters.payload import pick
from hookseal.adapters.protocol import Json
from hookseal.formats.light_typing import TYPE_CHECKING, Any
from hookseal.formats.placements import Item, Placement

if TYPE_CHECKING:
    from hookseal.adapters.disk import View
    from hookseal.formats.entries import Entry

_TYPES_INTO_A_PROCESS = "process.write"


class Vibe(SingleListAgent):
    name = "vibe"
    title = "Mistral Vibe"
    verified = "3.0.2"
    caveats = {
        "": (
            "for a call in one of its TypeScript scripts, a denial holds, but neither its reason"
            " nor a finding reaches the model; the quality gate still sees those edits"
        )
    }
    programs = ("vibe",)
    folder = "~/.vibe"
    moved_by = "VIBE_HOME"
    signs = (".vibe",)

    rules = {"user": (Shared("{own}/AGENTS.md"),), "project": (Shared("AGENTS.md"),)}
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {"user": "{own}/config.toml", "project": ".vibe/config.toml"}

    hook_files = {"user": "{own}/hooks.toml", "project": ".vibe/hooks.toml"}
    # Of two entries with one name it runs only the first, even from different files.
    entry_name = "{name}-{scope}-{slot}"
    matcher_key = "match"
    matcher_form = "re:{}"
    mcp_matcher = "mcp_.*"
    closed_events = True
    needs_project_root = True
    windows_shell = "sh"  # Git Bash, or PowerShell without it
    on_windows = OnWindows(git_bash_variable="")

    events = {"pre_tool": "pre_tool", "post_tool": "post_tool", "stop": "post_agent"}
    tools = {
        "file_system.bash": "shell",
        "process.start": "shell",
        _TYPES_INTO_A_PROCESS: "shell",
        "file_system.write_file": "file_write",
        "file_system.search_replace": "file_edit",
        "file_system.read_file": "file_read",
        "web_search.web_search": "web",
        "agents.spawn": "subagent",
        # The model's names for the first of those. A hook gets only the qualified ones.
        "bash": "shell",
        "write_file": "file_write",
        "edit": "file_edit",
        "read_file": "file_read",
    }
    # Each call that a `run_typescript` script makes raises events of its own.
    harmless_tools = (
        *("run_typescript", "search_tool_functions", "skill", "todo", "wait"),
        "unified_harness_scratchpad",
    )
    mcp_sign = "mcp_"
    mcp_form = "mcp_{server}.{tool}"
    background_tools = ("process.start",)
    # Not `tool_output`, which an MCP tool lacks, and which holds what an earlier hook has redacted.
    fields = {"output": "tool_output_text", "duration": ""}
    encodes_output = False
    context_at = ("post_tool",)
    rewrites = True
    redacts = KINDS
    notice_key = "system_message"

    def hook_value(self, launch: HookCommand) -> dict[str, Any]:
        value: dict[str, Any] = {"type": self.native_event(launch.event)}
        matcher = self.matcher(launch)
        if matcher and launch.event != "stop":  # where it would reject the entry
            value[self.matcher_key] = matcher
        return {**value, "command": launch.command, "timeout": launch.timeout}

    def matcher(self, launch: HookCommand) -> str:
        if launch.match and not launch.match.startswith("re:"):  # it would be read as a glob
            return f"re:{launch.match}"
        return super().matcher(launch)

    def mcp_sites(self, view: View) -> list[Placement]:
        file = view.path(self.mcp_files[view.scope])
        return [Item(file, ("mcp_servers",), None, carrier="argument").but(slot="mcp")]

    def mcp_placements(self, view: View, server: dict[str, Any]) -> list[Placement]:
        value = {"name": view.name, "transport": "stdio", **server}
        return [site.but(value=value) for site in self.mcp_sites(view)]

    def read(self, payload: Json, event: str) -> tuple[Call, list[str]]:
        call, kinds = super().read(payload, event)
        if call.tool == "shell":
            code = pick(payload, "tool_output.returncode")
            call = call._replace(exit_code=code if isinstance(code, int) else None)
        return call, kinds

    def read_tool(self, native: str, given: Any) -> tuple[list[str], Json]:
        if native == _TYPES_INTO_A_PROCESS:
            given = {"command": pick(given, "text")}
        return super().read_tool(native, given)

    def ignores(self, call: Call) -> bool:
        return call.tool in EDITS and call.raw.get("tool_status") == "failure"

    def context(self, call: Call, text: str) -> Json:
        return self.specific(call, additional_context=text)

    def refuse_tool(self, call: Call, verdict: str, reason: str) -> Json:
        return self.block(call, reason)

    def block(self, call: Call, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def rewrite(self, call: Call, tool_input: Json) -> Json:
        if call.native_tool == _TYPES_INTO_A_PROCESS and "command" in tool_input:
            tool_input = {"processId": tool_input.get("processId"), "text": tool_input["command"]}
        return self.specific(call, tool_input=tool_input)

    def specific(self, call: Call, **fields: object) -> Json:
        return {"hook_specific_output": fields}

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic]:
        if view.scope == "project" and not _trusts_project(view):
            yield untrusted_folder(self.title)


def _trusts_project(view: View) -> bool:
    """Return whether Vibe trusts the project. Its decision about the nearest folder counts."""

    def nearest(decision: str) -> int:
        folders = view.data("{own}/trusted_folders.toml", decision)
        above = filter(view.disk.holds_project, folders if isinstance(folders, list) else ())
        return max(map(len, above), default=0)

    trusted = nearest("trusted")
    return trusted > 0 and trusted >= nearest("untrusted")


AGENT = Vibe()
