"""OpenHands CLI."""

from __future__ import annotations

import os
from collections.abc import Iterator

from hookseal.adapters.agent import Agent, Own, Shared
from hookseal.adapters.calls import EDITS, Call
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.hook_command import HookCommand
from hookseal.adapters.payload import pick, read_input
from hookseal.adapters.protocol import Json, claude_events, in_snake_case
from hookseal.formats.light_typing import TYPE_CHECKING, Any
from hookseal.formats.placements import ANY, Placement

if TYPE_CHECKING:
    from hookseal.adapters.disk import View
    from hookseal.formats.entries import Entry

# It reads only one: the project's if that exists, whatever it holds.
_USERS, _PROJECTS = "~/.openhands/hooks.json", ".openhands/hooks.json"
# What `file_editor` does, by its `command`. The others are edits.
_EDITOR_KINDS = {"create": "file_write", "view": "file_read"}


class OpenHands(Agent):
    name = "openhands"
    title = "OpenHands CLI"
    verified = "1.16.0"
    caveats = {
        "pre_tool": "a subagent's calls reach no hook, so to guard those, deny the kind `subagent`",
        "session_end": "it prints a traceback after a hook at the end of a session",
    }
    programs = ("openhands",)
    folder = "~/.openhands"
    moved_by = "OPENHANDS_PERSISTENCE_DIR"  # which its hooks and skills do not follow
    signs = (".openhands",)

    # A plain file among its skills is always in the prompt.
    rules = {"user": (Own("~/.openhands/skills/{name}.md"),), "project": (Shared("AGENTS.md"),)}
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {"user": "{own}/mcp.json"}

    hook_files = {"user": _USERS, "project": _PROJECTS}
    closed_events = True
    needs_project_root = True
    windows_shell = "cmd"

    events = claude_events("session_start session_end prompt_submit pre_tool post_tool stop")
    tools = {
        "terminal": "shell",
        "file_editor": "file_edit file_write file_read",
        "task": "subagent",
        "delegate": "subagent",
        "task_tracker": "unknown",  # its `command` is "view" or "plan"
    }
    harmless_tools = ("finish", "think", "invoke_skill")
    mcp_form = "{tool}"  # with several servers, the server's name and `_` come first
    input_names = ("command", "path", "file_text")
    fields = {
        "event": "event_type",
        "cwd": "working_dir",
        "prompt": "message",
        "original": "tool_response.old_content",
    }
    project_variable = "OPENHANDS_PROJECT_DIR"
    session_variable = "OPENHANDS_SESSION_ID"
    context_at = ("prompt_submit",)
    deny_at = ("prompt_submit", "pre_tool", "stop")
    notes_at = "post_tool"
    delivers_at = "stop"

    def hook_sites(self, view: View) -> list[Placement]:
        file = view.path(self.hook_files[view.scope])
        return [self.item(file, path, None, {}) for path in (("hooks", ANY), (ANY,))]

    def hook_placements(self, view: View, commands: list[HookCommand]) -> list[Placement]:
        """Return the entries in the form that the file has already.

        A wrapper would switch off the events outside it, and a second spelling of an event would
        break the file.
        """
        file = view.path(self.hook_files[view.scope])
        above, table = _table_in(view, file)
        placements: list[Placement] = []
        for command in commands:
            item = self.hook_item(file, above, command)
            other_spelling = in_snake_case(item.path[-1])
            if other_spelling in table:
                item = item.but(path=(*above, other_spelling))
            placements.append(item)
        return placements

    def file_it_would_hide(self, view: View) -> str:
        if view.scope != "project" or view.exists(_PROJECTS) or _is_one_file(view):
            return ""
        return view.path(_USERS) if _has_own_hooks(view) else ""

    def hook_notes(self, view: View) -> Iterator[Diagnostic]:
        if view.scope != "project" or _is_one_file(view):
            return
        if _has_own_hooks(view):
            yield Diagnostic(
                "hides_users_config",
                f"your hooks in {view.shown(_USERS)} do not run in this project, because OpenHands"
                f" reads only {_PROJECTS} here",
                "copy them to that file, or uninstall here and install with --global",
            )
        else:
            yield Diagnostic(
                "hides_users_config",
                f"with {_PROJECTS} here, nobody's own hooks in {_USERS} run in this project",
            )

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic]:
        has_project_file = view.exists(_PROJECTS) or view.data(_PROJECTS) is not None
        if view.scope == "user" and has_project_file and not _is_one_file(view):
            cause = f"hidden: in this project, OpenHands reads {_PROJECTS} instead of this file"
            yield Diagnostic("hidden", cause, "install with --project here, or remove that file")
        above, table = _table_in(view, file)
        if any(entry.path[:-1] != above for entry in entries):
            cause = 'OpenHands runs nothing outside the "hooks" wrapper in this file'
            yield Diagnostic("misplaced", cause, "`hook doctor --fix` moves the entry")
        unused = set(map(in_snake_case, self.events.values()))
        for key in table:
            if in_snake_case(key) not in unused:
                cause = f"the event `{key}` is unknown or doubled, so OpenHands rejects the file"
                yield Diagnostic("file_rejected", cause, "remove or rename that key")
            unused.discard(in_snake_case(key))

    def read_tool(self, native: str, given: Any) -> tuple[list[str], Json]:
        if pick(given, "kind") == "MCPToolAction":  # its name does not tell
            return ["mcp"], {}
        if native != "file_editor":
            return super().read_tool(native, given)
        default = "file_edit" if pick(given, "file_text") is None else "file_write"
        return read_input([_EDITOR_KINDS.get(str(pick(given, "command")), default)], given)

    def ignores(self, call: Call) -> bool:
        return call.tool in EDITS and pick(call.raw, "tool_response.is_error") is True

    def context(self, call: Call, text: str) -> Json:
        return {"additionalContext": text}

    def refuse_tool(self, call: Call, verdict: str, reason: str) -> Json:
        return self.block(call, reason)

    def block(self, call: Call, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}


def _table_in(view: View, file: str) -> tuple[tuple[str, ...], dict[str, Any]]:
    """Return the keys above the table of events that OpenHands reads in a file, and that table."""
    top = view.disk.data(file)
    if isinstance(top, dict) and top and "hooks" not in top:
        return (), top
    table = view.disk.data(file, "hooks")
    return ("hooks",), table if isinstance(table, dict) else {}


def _has_own_hooks(view: View) -> bool:
    """Return whether the user's file has any hook, or may have one and does not parse."""
    file = view.path(_USERS)
    if view.disk.data(file) is None:
        return bool(view.disk.text(file).strip())
    return any(_table_in(view, file)[1].values())


def _is_one_file(view: View) -> bool:
    """Return whether the user's and the project's hook files are the same file."""
    return os.path.realpath(view.path(_USERS)) == os.path.realpath(view.path(_PROJECTS))


AGENT = OpenHands()
