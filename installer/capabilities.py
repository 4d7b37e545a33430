"""What each agent can do, read off its adapter: for `hook agents` and the table in the docs."""

from typing import Any

from hookseal.adapters.agent import Agent
from hookseal.adapters.tool import SCOPES, Scope

COLUMNS = (
    "Agent",
    "Hooks",
    "Findings",
    "Deny",
    "Rewrite",
    "Redact",
    "Gate",
    "Rules",
    "MCP",
    "Skills",
    "Basis",
)
_WHEN = {None: "-", "post_tool": "at once", "stop": "at stop"}


def describe(agent: Agent) -> dict[str, Any]:
    """The facts about one agent, as `hook agents --json` prints them."""
    claims = agent.hook_claims()
    feedback_at = None
    if agent.events and "feedback" in claims:
        feedback_at = agent.delivers_at or "post_tool"
    caveats = list(agent.caveats.values())
    if agent.bridge:
        caveats.insert(0, agent.bridge)
    return {
        "name": agent.name,
        "title": agent.title,
        "kind": _kind(agent),
        "default_scope": None if agent.bridge else agent.default_scope,
        "hooks": _scopes(agent.hook_files),
        "rules": _scopes(agent.rules),
        "mcp": _scopes(agent.mcp_files),
        "skills": _scopes(agent.skills),
        "events": list(agent.events),
        "feedback_at": feedback_at,
        "denies": "pre_tool" in agent.events and "denies" in claims,
        "rewrites": agent.rewrites,
        "redacts": list(agent.redacts),
        "blocks_stop": "stop" in agent.events and "blocks_stop" in claims,
        "verified": agent.verified or None,
        "basis": f"verified with {agent.verified}" if agent.verified else agent.unverified,
        "caveats": caveats,
    }


def summary(facts: dict[str, Any]) -> list[str]:
    """The cells of one row, under `COLUMNS`."""
    hooks = ", ".join(facts["hooks"]) or "-"
    if facts["kind"] == "bridge":
        hooks = "bridge"
    findings = _WHEN.get(facts["feedback_at"], "next step")
    abilities = ("denies", "rewrites", "redacts", "blocks_stop", "rules", "mcp", "skills")
    ticks = ["yes" if facts[ability] else "-" for ability in abilities]
    return [facts["name"], hooks, findings, *ticks, facts["basis"]]


def _kind(agent: Agent) -> str:
    if agent.bridge:
        return "bridge"
    if agent.hook_files:
        return "hooks"
    return "rules"


def _scopes(table: dict[Scope, Any]) -> list[str]:
    return [scope for scope in SCOPES if scope in table]
