"""Roo Code and Zoo Code, which have no hooks."""

from hookseal.adapters.agent import Agent, Own, existing


class Roo(Agent):
    name = "roo"
    title = "Roo Code"
    programs = ("roo",)
    folder = "~/.roo"
    signs = (".roo", ".roorules")
    default_scope = "project"

    rules = {
        # The first file in this folder would hide .roorules and .clinerules in every project.
        "user": (Own("{own}/rules/{name}.md", only_if="{own}/rules/*"),),
        "project": (Own(".roo/rules/{name}.md"), *existing(".roorules", ".clinerules")),
    }
    reads_first = (
        (".roo/rules/", ".roorules", ".clinerules"),
        ("{own}/rules/", ".roorules", ".clinerules"),
        ("AGENTS.md", "AGENT.md"),
    )
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {"project": ".roo/mcp.json"}


AGENT = Roo()
