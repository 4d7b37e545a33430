"""Kiro. What its hooks may answer is not established well enough to rely on."""

from hookseal.adapters.agent import Agent, Own


class Kiro(Agent):
    name = "kiro"
    title = "Kiro"
    caveats = {"": "it has hooks, but too little is established about their answers to use them"}
    programs = ("kiro-cli", "kiro")
    folder = "~/.kiro"
    moved_by = "KIRO_HOME"
    signs = (".kiro",)
    default_scope = "project"

    rules = {
        "user": (Own("{own}/steering/{name}.md"),),
        "project": (Own(".kiro/steering/{name}.md"),),
    }
    skills = {"project": ".kiro/skills"}
    mcp_files = {"user": "{own}/settings/mcp.json", "project": ".kiro/settings/mcp.json"}


AGENT = Kiro()
