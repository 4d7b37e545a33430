"""Continue. Its CLI loads hooks but never calls them."""

from __future__ import annotations

from hookseal.adapters.agent import Agent, Own
from hookseal.formats.light_typing import TYPE_CHECKING, Any
from hookseal.formats.placements import Item, Placement

if TYPE_CHECKING:
    from hookseal.adapters.disk import View


class Continue(Agent):
    name = "continue"
    title = "Continue"
    verified = "1.5.47"
    programs = ("cn",)
    folder = "~/.continue"
    moved_by = "CONTINUE_GLOBAL_DIR"
    signs = (".continue",)
    default_scope = "project"

    rules = {
        "user": (Own("{own}/rules/{name}.md"),),
        "project": (Own(".continue/rules/{name}.md"),),
    }
    reads_first = (("AGENTS.md", "AGENT.md", "CLAUDE.md", "CODEX.md"),)
    skills = {"user": "{own}/skills", "project": ".continue/skills"}
    mcp_files = {"user": "{own}/config.yaml"}

    def mcp_sites(self, view: View) -> list[Placement]:
        file = view.path(self.mcp_files[view.scope])
        return [Item(file, self.mcp_path, None, carrier="argument").but(slot="mcp")]

    def mcp_placements(self, view: View, server: dict[str, Any]) -> list[Placement]:
        if not view.exists(self.mcp_files[view.scope]):
            return []  # a config without a name and models is invalid
        return [self.mcp_sites(view)[0].but(value={"name": view.name, **server})]


AGENT = Continue()
