"""What each agent can do, read off its adapter: for `hook agents` and the table in the docs."""

from typing import Any

from hookseal.adapters.agent import Agent
from hookseal.adapters.tool import SCOPES, Scope


def describe(agent: Agent) -> dict[str, Any]:
    def scopes(table: dict[Scope, Any]) -> list[str]:
        return [scope for scope in SCOPES if scope in table]

    direct = "post_tool" if "post_tool" in agent.context_at else None
    has_hooks = bool(agent.events)
    return {
        "name": agent.name,
        "title": agent.title,
        "kind": "bridge" if agent.bridge else "hooks" if agent.hook_files else "rules",
        "default_scope": None if agent.bridge else agent.default_scope,
        "hooks": scopes(agent.hook_files),
        "rules": scopes(agent.rules),
        "mcp": scopes(agent.mcp_files),
        "skills": scopes(agent.skills),
        "events": list(agent.events),
        "feedback_at": (agent.delivers_at or direct) if has_hooks else None,
        "denies": "pre_tool" in agent.events and "pre_tool" in agent.deny_at,
        "blocks_stop": "stop" in agent.events and "stop" in agent.deny_at,
        "verified": agent.verified or None,
        "basis": f"verified with {agent.verified}" if agent.verified else agent.unverified,
        "caveats": [*filter(None, [agent.bridge]), *agent.caveats.values()],
    }


def summary(facts: dict[str, Any]) -> list[str]:
    """The cells of one row, under `COLUMNS`."""
    when = {None: "-", "post_tool": "at once", "stop": "at stop"}
    return [
        facts["name"],
        "bridge" if facts["kind"] == "bridge" else ", ".join(facts["hooks"]) or "-",
        when.get(facts["feedback_at"], "next step"),
        *(
            "yes" if facts[key] else "-"
            for key in ("denies", "blocks_stop", "rules", "mcp", "skills")
        ),
        facts["basis"],
    ]


COLUMNS = ("Agent", "Hooks", "Findings", "Deny", "Gate", "Rules", "MCP", "Skills", "Basis")
