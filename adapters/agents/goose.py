"""goose, where hooks belong to a plugin folder."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Iterator

from hookseal.adapters.agent import Agent, OnWindows, Shared
from hookseal.adapters.calls import Call
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.payload import pick
from hookseal.adapters.protocol import Json, claude_events
from hookseal.formats.light_typing import TYPE_CHECKING
from hookseal.formats.placements import Asset, Placement

if TYPE_CHECKING:
    from hookseal.adapters.disk import View
    from hookseal.adapters.tool import Scope

_PLUGINS: dict[Scope, str] = {
    "user": "{moved}/.agents/plugins/{name}",
    "project": ".agents/plugins/{name}",
}
# The files that can list a plugin's name under `disabledPlugins`.
_SETTINGS = ("{moved}/.config/goose/settings.json", ".config/goose/settings.json")
_HARMLESS = (
    "apps__create_app apps__delete_app apps__iterate_app apps__list_apps load load_skill"
    " extensionmanager__list_resources extensionmanager__search_available_extensions"
)


class Goose(Agent):
    name = "goose"
    title = "goose"
    verified = "1.52.0"
    caveats = {
        "": "it loads a project's MCP servers and skills only when it is started in the"
        " project's root",
        "pre_tool": "a subagent runs no hooks, so no guard holds for it; the files that it changed"
        " are checked at the stop",
    }
    programs = ("goose",)
    folder = "{config}/goose"
    moved_by = "GOOSE_PATH_ROOT"
    signs = (".goosehints", ".goose")

    rules = {
        "user": (Shared("{own}/.goosehints"),),
        "project": (Shared("AGENTS.md"), Shared(".goosehints")),
    }
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {scope: f"{folder}/.mcp.json" for scope, folder in _PLUGINS.items()}
    hook_files = {scope: f"{folder}/hooks/hooks.json" for scope, folder in _PLUGINS.items()}
    windows_shell = "sh"
    on_windows = OnWindows(starts_sh=True)
    needs_project_root = True
    unused_events = "AfterFileEdit AfterShellExecution BeforeReadFile BeforeShellExecution"

    events = claude_events(
        "session_start session_end prompt_submit pre_tool post_tool post_tool_failure stop"
    )
    tools = {
        "shell": "shell",
        "write": "file_write",
        "edit": "file_edit",
        "tree": "search",
        "analyze": "search",
        "read_image": "file_read",
        "delegate": "subagent",
        "extensionmanager__manage_extensions": "unknown",
        "extensionmanager__read_resource": "unknown",
    }
    harmless_tools = tuple(_HARMLESS.split())
    mcp_sign = "__"
    input_names = ("command", "path", "content")
    fields = {"event": "event", "cwd": "working_dir", "prompt": "message"}
    context_at = ()
    notes_at = "post_tool"
    delivers_at = "stop"
    reports_failed_calls = True

    def refuse_tool(self, call: Call, verdict: str, reason: str) -> Json:
        return self.block(call, reason)

    def runs_on(self, call: Call) -> bool:
        return call.tool == "subagent" and pick(call.raw, "tool_input.async") is True

    def rules_candidates(self, view: View) -> tuple[Shared, ...]:
        if view.scope == "user":
            return (Shared(f"{self._config_folder(view)}/.goosehints"),)
        return super().rules_candidates(view)

    def load_problems(self, view: View, parts: Collection[str]) -> Iterator[Diagnostic]:
        if "hooks" not in parts and "mcp" not in parts:
            return
        config = f"{self._config_folder(view)}/config.yaml"
        plugin = view.path(_PLUGINS[view.scope])
        for folder in dict.fromkeys([plugin, os.path.realpath(plugin)]):
            if view.data(config, "plugins", folder, "enabled") is False:
                cause = f"its plugin is switched off under `plugins` in {view.shown(config)}"
                yield Diagnostic("switched_off", cause, f"set `enabled: true` for {folder}")
        for file in _SETTINGS:
            disabled = view.data(file, "disabledPlugins")
            if isinstance(disabled, list) and view.name in disabled:
                cause = f"its plugin is switched off by disabledPlugins in {view.shown(file)}"
                yield Diagnostic("switched_off", cause, f"take {view.name} out of that list")

    def _config_folder(self, view: View) -> str:
        """Return the config folder's template. goose's variable names the folder above it."""
        return "{own}/config" if view.disk.env.get(self.moved_by) else "{own}"

    def support_files(self, view: View) -> list[Placement]:
        from hookseal.formats.editors.whole_files import hash_asset

        # Made from the name alone, which is how uninstall knows it: this text must never change.
        manifest = {"name": view.name, "version": "1.0.0", "description": "Installed by hookseal"}
        text = json.dumps(manifest, indent=2) + "\n"
        file = view.path(f"{_PLUGINS[view.scope]}/plugin.json")
        current = view.disk.text(file)
        if current and view.disk.data(file) != manifest:
            return []  # someone else wrote or edited it
        return [Asset(file, text).but(known=hash_asset(current))]


AGENT = Goose()
