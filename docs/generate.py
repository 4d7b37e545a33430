"""Write the tables about agents, from the adapters and the suite's record: `make docs`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from hookseal.adapters.agent import Agent
from hookseal.adapters.calls import EVENTS, KINDS
from hookseal.adapters.disk import Disk, alternatives
from hookseal.adapters.tool import SCOPES
from hookseal.installer.capabilities import COLUMNS, bases_of, marked, summary, tick
from hookseal.installer.targets import Target, builtin_agents

PAGES = [Path(__file__).with_name(name) for name in ("agents.md", "agent-files.md")]
# What a caveat is about, where its key is not an event.
TOPICS = {"": "any use", "rewrite": "rewriting", "redact": "redaction"}


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def files_row(agent: Agent, scope: str) -> list[str]:
    view = Target(agent, scope).view(Disk("/project", {"HOME": "/home"}), "NAME")
    rules = tuple(place.path for place in agent.rules.get(scope, ()))
    tables = (agent.hook_files, {scope: rules}, agent.mcp_files, agent.skills)
    paths = [dict.fromkeys(alternatives(each.get(scope, ()))) for each in tables]
    unconditional = {place.path for place in agent.rules.get(scope, ()) if not place.only_if}

    def shown(path: str) -> str:
        sign = "†" if path in rules and path not in unconditional else ""
        return f"`{view.shown(path)}`{sign}"

    cells = [", ".join(map(shown, each)) for each in paths]
    return [agent.name, f"**{scope}**" if scope == agent.default_scope else scope, *cells]


def quoted(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def events_row(agent: Agent) -> list[str]:
    bases = bases_of(agent)
    return [agent.name, *(event_cell(event, bases) for event in EVENTS)]


def event_cell(event: str, bases: dict[str, str]) -> str:
    """Return the initials of the verdicts that work at an event, or else whether it is raised."""
    letters = {"observed": "", "documented": ""}
    for verdict in ("context", "deny", "ask"):
        basis = bases.get(f"{event}:{verdict}")
        if basis in letters:
            letters[basis] += verdict[0].upper()
    if bases.get(event) == "observed" and not letters["observed"]:
        letters["observed"] = "yes"
    shown = [marked(text, basis) for basis, text in letters.items() if text]
    return " ".join(shown) or tick(bases.get(event))


def limits_of(agent: Agent) -> Iterator[tuple[str, str]]:
    """Yield the topic and the text of each of an agent's limits."""
    for key, caveat in agent.caveats.items():
        yield TOPICS.get(key, f"`{key}`"), caveat
    if agent.redacts and set(agent.redacts) != set(KINDS):
        yield "redaction", f"only these kinds of tool call can be redacted: {quoted(agent.redacts)}"
    if agent.blocks_once:
        yield "`stop`", "a hook can block a stop only once in a turn"
    if agent.needs_project_root:
        yield "project hooks", "they load only if the agent is started in the project's root"
    if agent.max_timeout < Agent.max_timeout:
        yield "timeouts", f"an entry's timeout is {agent.max_timeout} seconds at most"
    if agent.rules_limit:
        yield "rules", f"only the first {agent.rules_limit:,} bytes of a rules file are read"


def limits_table(agents: Sequence[Agent]) -> str:
    rows = [(agent.name, *limit) for agent in agents for limit in limits_of(agent)]
    return table(("Agent", "Concerns", "Limit"), rows)


def counts(agents: Sequence[Agent], bridges: int) -> str:
    verified = sum(bool(agent.verified) for agent in agents)
    without_hooks = [agent.name for agent in agents if not agent.hook_files]
    return (
        f"hookseal supports {len(agents)} agents and {bridges} [bridges](library.md#bridges)."
        f" {verified} of the agents are *verified*: the tests run the real program.\n"
        f"These {len(without_hooks)} agents have no usable hooks: {', '.join(without_hooks)}."
    )


def sections() -> dict[str, str]:
    every = builtin_agents()
    agents = [agent for agent in every if not agent.bridge]
    files = [files_row(agent, scope) for agent in agents for scope in SCOPES]
    events = [events_row(agent) for agent in agents if agent.hook_files]
    return {
        "counts": counts(agents, len(every) - len(agents)),
        "support": table(COLUMNS, (summary(agent) for agent in every)),
        "events": table(("Agent", *(event.replace("_", " ") for event in EVENTS)), events),
        "files": table(
            ("Agent", "Scope", "Hooks", "Rules", "MCP", "Skills"),
            (row for row in files if any(row[2:])),
        ),
        "variables": ", ".join(
            f"`{agent.moved_by.partition('/')[0]}` ({agent.name})"
            for agent in agents
            if agent.moved_by
        ),
        "limits": limits_table(agents),
    }


def page(path: Path) -> str:
    made = sections()
    return re.sub(
        r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda match: f"{match[1]}\n{made[match[2]]}\n\n{match[3]}",
        path.read_text("utf-8"),
        flags=re.S,
    )


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(page(path), "utf-8")
