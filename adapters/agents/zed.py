"""Zed's built-in agent, which has no hooks and reads one rules file."""

from hookseal.adapters.agent import Agent, Shared, existing

_RULES = (
    ".rules",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    ".github/copilot-instructions.md",
    "AGENT.md",
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
)


class Zed(Agent):
    name = "zed"
    title = "Zed"
    programs = ("zed", "zeditor")
    folder = "{appdata}/zed"
    signs = (".zed", ".rules")
    default_scope = "project"

    rules = {
        "user": (Shared("{own}/AGENTS.md"),),
        "project": (*existing(*_RULES), Shared("AGENTS.md")),
    }
    reads_first = (_RULES,)
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {"user": "{own}/settings.json", "project": ".zed/settings.json"}
    mcp_path = ("context_servers",)
    dialect = ("comments", "commas")


AGENT = Zed()
