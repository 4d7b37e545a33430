"""Factory Droid."""

from hookseal.adapters.agent import Agent, Shared, problem
from hookseal.adapters.protocol import claude_events
from hookseal.formats.placements import ANY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hookseal.adapters.disk import View
    from hookseal.formats.holder import Entry
    from hookseal.formats.placements import Placement


_FOLDERS = {"user": "{own}", "project": ".factory"}


class Droid(Agent):
    name = "droid"
    title = "Factory Droid"
    programs = ("droid",)
    folder = "~/.factory"
    signs = (".factory",)

    rules = {"user": (Shared("{own}/AGENTS.md"),), "project": (Shared("AGENTS.md"),)}
    skills = {"user": "{own}/skills", "project": ".factory/skills"}
    mcp_files = {"user": "{own}/mcp.json", "project": ".factory/mcp.json"}

    hook_files = {"user": "{own}/hooks.json", "project": ".factory/hooks.json"}
    matcher_form = "{}"
    dialect = ("comments",)
    switches = ((("hooksDisabled",), True),)
    settings = ("{own}/settings.json", ".factory/settings.json")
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
        "FetchUrl": "web",
        "WebSearch": "web",
        "Task": "subagent",
    }
    project_variable = "FACTORY_PROJECT_DIR"
    deny_at = ("prompt_submit", "pre_tool", "stop", "subagent_stop")
    notice_key = "systemMessage"

    def _files(self, view: "View") -> list[str]:
        """Of these, Droid reads the hooks of the first that exists."""
        names = ("hooks.json", "hooks/hooks.json", "settings.json")
        return [f"{_FOLDERS[view.scope]}/{name}" for name in names]

    def hook_sites(self, view: "View") -> "list[Placement]":
        return [
            self.item(view.path(file), path, None, {})
            for file in self._files(view)
            for path in ((ANY,), ("hooks", ANY))
        ]

    def hook_list(self, view: "View") -> tuple[str, tuple[str, ...]]:
        own, older, settings = self._files(view)
        for file in (own, older):
            if view.exists(file):
                return file, ("hooks",) if view.data(file, "hooks") is not None else ()
        # A new hooks.json would switch off the hooks in the settings.
        has_hooks = '"hooks"' in view.disk.text(view.path(settings))
        return (settings, ("hooks",)) if has_hooks else (own, ())

    def problems(self, view: "View", file: str, entries: "list[Entry]") -> "Iterator[str]":
        live = self.hook_list(view)[0]
        if view.path(live) != file:
            yield problem(f"{view.shown(live)} hides this file's hooks", "run the install again")


AGENT = Droid()
