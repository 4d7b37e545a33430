"""Factory Droid."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator

from hookseal.adapters.agent import Agent, Shared
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.hook_command import HookCommand
from hookseal.adapters.protocol import claude_events
from hookseal.formats.light_typing import TYPE_CHECKING, Any
from hookseal.formats.placements import ANY, Item, Placement

if TYPE_CHECKING:
    from hookseal.adapters.disk import View
    from hookseal.adapters.tool import Scope
    from hookseal.formats.entries import Entry

_FOLDERS = {"user": "{own}", "project": ".factory"}
_MOVE_IT = "`hook doctor --fix` moves the entry"
# Set to "", this key marks a group that we added to the user's empty list. Such a list hides the
# settings' hooks with or without us, and every clone has to know that. Droid ignores an empty
# pattern, and keeps this key when it rewrites the file, as it would not keep one of our own.
_WAS_EMPTY = "commandRegex"
_OFF_SWITCH = "hooksDisabled"


class Droid(Agent):
    name = "droid"
    title = "Factory Droid"
    verified = "0.225.2"
    caveats = {
        "": "no hook runs after a call that failed, so of the files that a failed command changed"
        " only those that it names are checked, after the next edit or command",
        "prompt_submit": "prompt_submit does not fire under `droid exec`",
        "rewrite": "it may ask permission for a rewritten command where the original needed none",
    }
    programs = ("droid",)
    folder = "~/.factory"
    moved_by = "FACTORY_HOME_OVERRIDE/.factory"
    signs = (".factory",)

    rules = {"user": (Shared("{own}/AGENTS.md"),), "project": (Shared("AGENTS.md"),)}
    skills = {"user": "{own}/skills", "project": ".factory/skills"}
    mcp_files = {"user": "{own}/mcp.json", "project": ".factory/mcp.json"}
    ignores_server_cwd = ("user", "project")

    hook_files = {"user": "{own}/hooks.json", "project": ".factory/hooks.json"}
    matcher_form = "{}"
    dialect = ("comments",)
    windows_shell = "cmd"
    root_in_shell = "${FACTORY_PROJECT_DIR:-.}"

    events = claude_events(
        "session_start session_end prompt_submit pre_tool post_tool stop subagent_stop"
        " pre_compact notification"
    )
    tools = {
        "Execute": "shell",
        "Create": "file_write",
        "Edit": "file_edit",
        "ApplyPatch": "file_edit file_write",
        "Read": "file_read",
        "Grep": "search",
        "Glob": "search",
        "LS": "search",
        "FetchUrl": "web",
        "WebSearch": "web",
        "Task": "subagent",
        "slack_post_file": "file_read",
        "ConnectorSearch": "unknown",
        "GenerateDroid": "unknown",
        "GenerateImage": "unknown",
    }
    harmless_tools = ("Loop", "Skill", "TaskOutput", "TaskStop", "TodoWrite", "ToolSearch")
    encodes_output = False
    skips_failed_calls = True
    mcp_sign = "___"
    project_variable = "FACTORY_PROJECT_DIR"
    deny_at = ("prompt_submit", "pre_tool", "stop", "subagent_stop")
    rewrites = True
    plan_modes = ("plan", "spec")
    notice_key = "systemMessage"

    def hook_sites(self, view: View) -> list[Placement]:
        return [
            self.item(file, path, None, {})
            for file in _paths(view, view.scope)
            for path in ((ANY,), ("hooks", ANY))
        ]

    def hook_placements(self, view: View, commands: list[HookCommand]) -> list[Placement]:
        files = _Files(view, self.hook_sites(view))
        placements: list[Placement] = []
        for command in commands:
            event = self.native_event(command.event)
            file = files.file_for(event)
            item = self.hook_item(file, files.keys_above(file), command)
            if files.had_empty_list(event):
                item = item.but(group={**(item.group or {}), _WAS_EMPTY: ""})
            placements.append(item)
        return placements

    def hook_notes(self, view: View) -> Iterator[Diagnostic]:
        file = _Files(view, self.hook_sites(view)).hooks_file
        if isinstance(view.disk.data(file, "hooks"), dict):
            yield Diagnostic(
                "file_rejected",
                f'{view.disk.shown(file)} has a "hooks" wrapper, and Droid runs nothing inside it;'
                " to use hooks of yours that are there, move their events to the top level",
            )

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic]:
        files = _Files(view, self.hook_sites(view))
        for entry in entries:
            found = files.why_dead(entry) or files.what_it_hides(entry)
            if found:
                yield found
        if view.scope == "project":
            yield from _switched_off(view, ("project",))

    def load_problems(self, view: View, parts: Collection[str]) -> Iterator[Diagnostic]:
        if "hooks" in parts:
            yield from _switched_off(view, ("project", "user"))


def _switched_off(view: View, scopes: tuple[Scope, ...]) -> Iterator[Diagnostic]:
    """Yield a problem if hooks are switched off. The first file with the switch decides."""
    for scope in scopes:
        newer, older, settings = _paths(view, scope)
        hooks_file = newer if os.path.exists(newer) else older
        for file, above in ((hooks_file, ()), (settings, ("hooks",))):
            is_off = view.disk.data(file, *above, _OFF_SWITCH)
            if is_off is True:
                cause = f"hooks are switched off by {_OFF_SWITCH} in {view.disk.shown(file)}"
                yield Diagnostic("switched_off", cause, "remove that setting")
            if isinstance(is_off, bool):
                return


def _paths(view: View, scope: Scope) -> list[str]:
    names = ("hooks.json", "hooks/hooks.json", "settings.json")
    return [view.path(f"{_FOLDERS[scope]}/{name}") for name in names]


class _Files:
    """Droid's three files at one scope, and where one tool's entries belong in them.

    Droid reads hooks.json, or if there is none the older hooks/hooks.json, as a bare table of
    events. An event in that table, even with an empty list, replaces the same event under `hooks`
    in settings.json. Other events in settings.json still fire.
    """

    def __init__(self, view: View, sites: list[Placement]) -> None:
        self.disk = view.disk
        self.name = view.name
        self.newer, self.older, self.settings = _paths(view, view.scope)
        self.sealed = view.disk.entries(sites)
        self.hooks_file = self._choose_hooks_file()

    def _choose_hooks_file(self) -> str:
        """Return the hooks file that Droid reads, or would read without this tool."""
        if not os.path.exists(self.older):
            return self.newer
        if not os.path.exists(self.newer):
            return self.older
        if self._events(self.older) and self._is_wholly_ours(self.newer):
            return self.older
        return self.newer

    def keys_above(self, file: str) -> tuple[str, ...]:
        """Return the keys above the table of events in one of the three files."""
        return ("hooks",) if file == self.settings else ()

    def file_for(self, event: str) -> str:
        """Return the file in which an entry runs and switches nobody's hooks off."""
        if event in self._events(self.hooks_file):
            if self._hiders(event) == {self.name}:
                return self.settings
            return self.hooks_file
        if event in self._events(self.settings):
            return self.settings
        return self._file_for_new_event()

    def _file_for_new_event(self) -> str:
        if not os.path.exists(self.hooks_file):
            keeps_hooks_in_settings = '"hooks"' in self.disk.text(self.settings)
            return self.settings if keeps_hooks_in_settings else self.hooks_file
        # With only our entries in it, the user's empty file would look like ours to delete.
        hides_older = self.hooks_file == self.newer and bool(self._events(self.older))
        if hides_older and not self._events(self.newer):
            return self.settings
        return self.hooks_file

    def had_empty_list(self, event: str) -> bool:
        """Return whether the user's hooks file had the event with an empty list."""
        return self._events(self.hooks_file).get(event) == [] or self._is_marked(event)

    def why_dead(self, entry: Entry) -> Diagnostic | None:
        """Return why Droid does not run the entry, or None if it does."""
        file, event = entry.site.file, str(entry.path[-1])
        if entry.path[:-1] != self.keys_above(file):
            side = "outside" if file == self.settings else "inside"
            cause = f'Droid runs nothing {side} a "hooks" wrapper in this file'
            return Diagnostic("harmful", cause, _MOVE_IT)
        read = self.newer if os.path.exists(self.newer) else self.older
        if file == self.older and read != file:
            return Diagnostic(
                "misplaced", f"{self.disk.shown(read)} hides this file's hooks", _MOVE_IT
            )
        if file == self.settings and event in self._events(read):
            cause = f"{self.disk.shown(read)} hides this file's hooks for {event}"
            return Diagnostic("misplaced", cause, _MOVE_IT)
        return None

    def what_it_hides(self, entry: Entry) -> Diagnostic | None:
        """Return the problem of an entry that switches other hooks off, or None."""
        file, event = entry.site.file, str(entry.path[-1])
        if file == self.settings:
            return None
        if file != self.hooks_file:
            cause = f"this file switches off the hooks in {self.disk.shown(self.older)}"
            return Diagnostic("harmful", cause, _MOVE_IT)
        hiders = self._hiders(event)
        hidden = f"the {event} hooks in {self.disk.shown(self.settings)}"
        if hiders == {self.name}:
            return Diagnostic("harmful", f"this entry switches off {hidden}", _MOVE_IT)
        if hiders:
            # The first of them to move would be hidden by the rest.
            cause = f"the entries of {' and '.join(sorted(hiders))} switch off {hidden}"
            hint = "uninstall all of these tools for droid, then install them again"
            return Diagnostic("hides_users_config", cause, hint)
        return None

    def _hiders(self, event: str) -> set[str]:
        """Return the tools whose entries alone keep other hooks in the settings from running."""
        tools = self._sole_owners(self.hooks_file, event)
        if not tools or self._is_marked(event):
            return set()
        their_own = [e for e in self._entries(self.settings, event) if e.seal.name in tools]
        if self._count_hooks(self.settings, event) == len(their_own):
            return set()
        return tools

    def _sole_owners(self, file: str, event: str) -> set[str]:
        """Return the tools without which a hooks file would lack the event, if it would."""
        entries = [entry for entry in self._entries(file, event) if entry.intact]
        if not entries or self._count_hooks(file, event) > len(entries):
            return set()
        groups_in_use = {entry.at[1] for entry in entries}
        if len(self._events(file)[event]) > len(groups_in_use):
            return set()
        if self.disk.has_comment_in(file, event):
            return set()
        return {entry.seal.name for entry in entries}

    def _is_wholly_ours(self, file: str) -> bool:
        events = self._events(file)
        if not events or self.disk.has_comment_in(file):
            return False
        return all(
            self._sole_owners(file, event) == {self.name} and not _has_mark(groups)
            for event, groups in events.items()
        )

    def _is_marked(self, event: str) -> bool:
        return _has_mark(self._events(self.hooks_file).get(event))

    def _events(self, file: str) -> dict[str, Any]:
        table = self.disk.data(file, *self.keys_above(file))
        return table if isinstance(table, dict) else {}

    def _entries(self, file: str, event: str) -> list[Entry]:
        path = (*self.keys_above(file), event)
        return [entry for entry in self.sealed if (entry.site.file, entry.path) == (file, path)]

    def _count_hooks(self, file: str, event: str) -> int:
        site = Item(file, (*self.keys_above(file), event), None).but(group={})
        return len(self.disk.values(site))


def _has_mark(groups: object) -> bool:
    if not isinstance(groups, list):
        return False
    return any(isinstance(group, dict) and group.get(_WAS_EMPTY) == "" for group in groups)


AGENT = Droid()
