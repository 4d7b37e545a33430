"""Write the tables in agents.md from the adapters: `make docs`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from hookseal.adapters.agent import Agent
from hookseal.adapters.calls import EVENTS, KINDS
from hookseal.adapters.disk import Disk, alternatives
from hookseal.adapters.tool import SCOPES
from hookseal.installer.capabilities import COLUMNS, describe, summary
from hookseal.installer.targets import Target, builtin_agents

PAGE = Path(__file__).with_name("agents.md")


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def files_row(agent: Agent, scope: str) -> list[str]:
    view = Target(agent, scope).view(Disk("/project", {"HOME": "/home"}), "NAME")
    rules = tuple(place.path for place in agent.rules.get(scope, ()))
    tables = (agent.hook_files, {scope: rules}, agent.mcp_files, agent.skills)
    paths = [dict.fromkeys(alternatives(each.get(scope, ()))) for each in tables]
    cells = [", ".join(f"`{view.shown(path)}`" for path in each) for each in paths]
    return [agent.name, f"**{scope}**" if scope == agent.default_scope else scope, *cells]


def kinds_cell(kinds: Sequence[str]) -> str:
    return "all" if set(kinds) == set(KINDS) else ", ".join(f"`{kind}`" for kind in kinds)


def sections() -> dict[str, str]:
    every = builtin_agents()
    agents = [agent for agent in every if not agent.bridge]
    files = [files_row(agent, scope) for agent in agents for scope in SCOPES]
    lacking = [
        [agent.name, ", ".join(f"`{event}`" for event in EVENTS if event not in agent.events)]
        for agent in agents
        if agent.hook_files and set(EVENTS) - set(agent.events)
    ]
    redacting = [[agent.name, kinds_cell(agent.redacts)] for agent in agents if agent.redacts]
    return {
        "support": table(COLUMNS, (summary(describe(agent)) for agent in every)),
        "redacts": table(("Agent", "Tool kinds whose output can be redacted"), redacting),
        "events": table(("Agent", "Events that it lacks"), lacking),
        "files": table(
            ("Agent", "Scope", "Hooks", "Rules", "MCP", "Skills"),
            (row for row in files if any(row[2:])),
        ),
        "variables": "\n".join(
            f"- {agent.name}: `{agent.moved_by.partition('/')[0]}`"
            for agent in agents
            if agent.moved_by
        ),
        "caveats": "\n".join(
            f"- **{agent.name}**: {text}." for agent in agents for text in agent.caveats.values()
        ),
    }


def page() -> str:
    made = sections()
    return re.sub(
        r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda match: f"{match[1]}\n{made[match[2]]}\n\n{match[3]}",
        PAGE.read_text("utf-8"),
        flags=re.S,
    )


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
