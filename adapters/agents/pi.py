"""pi."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from hookseal.adapters.agent import Shared, existing
from hookseal.adapters.calls import EDITS, KINDS, Call
from hookseal.adapters.diagnostic import Diagnostic, untrusted_folder
from hookseal.adapters.js_plugin import JsPluginAgent
from hookseal.adapters.payload import paths_in, pick
from hookseal.adapters.protocol import Json
from hookseal.formats.light_typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hookseal.adapters.disk import View
    from hookseal.formats.entries import Entry

_RULES = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")
_USER_RULES = tuple(f"{{own}}/{name}" for name in _RULES)


class Pi(JsPluginAgent):
    name = "pi"
    title = "pi"
    verified = "1.10.0"
    programs: tuple[str, ...] = ("pi",)
    folder = "~/.pi/agent"
    moved_by = "PI_CODING_AGENT_DIR"
    signs: tuple[str, ...] = (".pi",)

    rules = {
        "user": (*existing(*_USER_RULES), Shared("{own}/AGENTS.md")),
        "project": (*existing(*_RULES), Shared("AGENTS.md")),
    }
    reads_first: tuple[tuple[str, ...], ...] = (_RULES, _USER_RULES)
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {"user": "{own}/mcp.json", "project": ".pi/mcp.json"}

    hook_files = {"user": "{own}/extensions/{name}.js", "project": ".pi/extensions/{name}.js"}
    template = "pi.js"
    needs_project_root = True

    events = {
        "session_start": "session_start",
        "session_end": "session_shutdown",
        "prompt_submit": "input",
        "pre_tool": "tool_call",
        "post_tool": "tool_result",
        "post_tool_failure": "tool_result.error",
        "stop": "agent_before_settle",
        "pre_compact": "session_before_compact",
    }
    tools = {
        "bash": "shell",
        "powershell": "shell",
        "write": "file_write",
        "edit": "file_edit",
        "read": "file_read",
        "grep": "search",
        "find": "search",
        "ls": "search",
    }
    # Each call that a `codemode` script makes raises events of its own.
    harmless_tools: tuple[str, ...] = ("codemode", "tool_search")
    path_prefix = "@"  # a pattern for what it drops from the start of a path
    input_names = ("command", "path", "content")
    fields = {
        "event": "",
        "session": "session",
        "cwd": "directory",
        "transcript": "transcript",
        "native_tool": "tool",
        "call_id": "toolCallId",
        "input": "input",
        "output": "output",
    }
    context_at = (*JsPluginAgent.context_at, "post_tool_failure")
    deny_at = ("prompt_submit", "pre_tool", "stop")
    rewrites = True
    redacts = KINDS

    def read(self, payload: Json, event: str) -> tuple[Call, list[str]]:
        call, kinds = super().read(payload, event)
        code = payload.get("exitCode")
        if call.tool == "shell" and call.output is not None:
            # Not the one that its output seems to give. omp sends none for a success.
            unsent = None if payload.get("isError") else 0
            call = call._replace(exit_code=code if isinstance(code, int) else unsent)
        return call, kinds

    def read_tool(self, native: str, given: Any) -> tuple[list[str], Json]:
        kinds, fields = super().read_tool(native, given)
        if kinds[0] in (*EDITS, "file_read", "search"):
            paths = fields.get("files") or paths_in(pick(given, "path"))
            fields["files"] = [plain_path(path, self.path_prefix) for path in paths]
        edits = pick(given, "edits")
        if isinstance(edits, list) and pick(edits, "0.oldText") is not None:
            for side in ("old", "new"):
                texts = [pick(edit, f"{side}Text") for edit in edits]
                fields[side] = "\n".join(text for text in texts if isinstance(text, str))
        return kinds, fields

    def ignores(self, call: Call) -> bool:
        is_after_edit = call.event == "post_tool" and call.tool in EDITS
        return is_after_edit and call.raw.get("isError") is True

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic]:
        if view.scope == "project" and not self.trusts_project(view):
            yield untrusted_folder(self.title)

    def trusts_project(self, view: View) -> bool:
        """Return pi's decision about the nearest folder, or without one the user's default."""
        saved = view.data("{own}/trust.json")
        decisions = saved.items() if isinstance(saved, dict) else ()
        about_project = {
            folder: trusted
            for folder, trusted in decisions
            if isinstance(trusted, bool) and view.disk.holds_project(folder)
        }
        if about_project:
            return about_project[max(about_project, key=len)]
        return bool(view.data("{own}/settings.json", "defaultProjectTrust") == "always")


def plain_path(path: str, prefix: str) -> str:
    """Return the file that a path means. After `prefix`, it may start at `~` or be an address."""
    path = re.sub(f"^(?:{prefix})", "", path)
    if path.startswith("file://"):
        from urllib.parse import unquote

        _, slash, below_host = path.removeprefix("file://").partition("/")
        return unquote(slash + below_host).replace("\0", "")
    return os.path.expanduser(path) if path.startswith("~/") else path


AGENT = Pi()
