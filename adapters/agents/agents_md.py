"""Any agent that reads AGENTS.md and `.agents/skills`."""

from hookseal.adapters.agent import Agent, Shared


class AgentsMd(Agent):
    name = "agents-md"
    title = "AGENTS.md"
    default_scope = "project"

    rules = {"project": (Shared("AGENTS.md"),)}
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}


AGENT = AgentsMd()
