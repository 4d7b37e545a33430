"""What each agent can do, read off its adapter: for `hook agents` and the table in the docs."""

import json
from functools import cache
from pathlib import Path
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
LEGEND = (
    "Plain: seen in the real program. (In brackets): from its documentation."
    " no: tried, and it did not work."
)
# What the conformance suite saw. It writes this file, and fails when an agent departs from it.
RECORD = Path(__file__).with_name("observed.json")
_WHEN = {None: "-", "post_tool": "at once", "stop": "at stop"}


def cells_of(agent: Agent) -> set[str]:
    """Return what an agent's adapter claims, as the cells that the conformance suite tries.

    A cell is a part and a scope ("rules:user"), an event ("stop"), an event and a verdict
    ("stop:deny"), "rewrite", or "redact", which is of a command's output.
    """
    cells = {f"{part}:{scope}" for part, table in _parts(agent).items() for scope in table}
    cells.update(agent.events)
    verdicts = {"context": agent.context_at, "deny": agent.deny_at, "ask": agent.ask_at}
    for verdict, events in verdicts.items():
        cells.update(f"{event}:{verdict}" for event in events if event in agent.events)
    if agent.rewrites:
        cells.add("rewrite")
    if "shell" in agent.redacts:
        cells.add("redact")
    return cells


def _parts(agent: Agent) -> dict[str, dict[Scope, Any]]:
    return {
        "hooks": agent.hook_files,
        "rules": agent.rules,
        "mcp": agent.mcp_files,
        "skills": agent.skills,
    }


def describe(agent: Agent) -> dict[str, Any]:
    """Return the facts about one agent, as `hook agents --json` prints them."""
    claims = agent.hook_claims()
    feedback_at = None
    if agent.events and "feedback" in claims:
        feedback_at = agent.timing.delivers_at[0] if agent.timing.is_deferred else "post_tool"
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
        "basis": _basis(agent),
        "caveats": caveats,
        "cells": bases_of(agent),
    }


def observations_of(agent: Agent) -> dict[str, bool]:
    """Return each cell that was tried in the real agent, and whether it worked."""
    entry = _record().get(agent.name, {})
    worked = dict.fromkeys(entry.get("works", "").split(), True)
    return worked | dict.fromkeys(entry.get("lacks", "").split(), False)


@cache
def _record() -> dict[str, dict[str, str]]:
    record: dict[str, dict[str, str]] = json.loads(RECORD.read_bytes())
    return record


def bases_of(agent: Agent) -> dict[str, str]:
    """Return how each of an agent's cells is known.

    A claimed cell is "observed" or "documented". A cell that was tried and failed is "lacking".
    """
    seen, claimed = observations_of(agent), cells_of(agent)
    bases = {cell: "lacking" for cell, works in seen.items() if not works}
    # A bridge has no program to run. It is our own code, which the ordinary tests drive.
    for cell in claimed:
        bases[cell] = "observed" if seen.get(cell) or agent.bridge else "documented"
    return dict(sorted(bases.items()))


def marked(text: str, basis: str | None) -> str:
    """Return a claim as a table shows it: see `LEGEND`."""
    return text if basis == "observed" else f"({text})"


def tick(basis: str | None) -> str:
    """Return "yes", "(yes)", "no" or "-" for a cell with this basis."""
    if basis is None:
        return "-"
    return "no" if basis == "lacking" else marked("yes", basis)


def summary(agent: Agent) -> list[str]:
    """Return an agent's row, under `COLUMNS`."""
    facts, bases = describe(agent), bases_of(agent)
    if agent.bridge:
        abilities = ("denies", "rewrites", "redacts", "blocks_stop")
        ticks = ["yes" if facts[ability] else "-" for ability in abilities]
        when = _WHEN.get(facts["feedback_at"], "next step")
        return [agent.name, "bridge", when, *ticks, "-", "-", "-", facts["basis"]]

    hooks = [marked(scope, bases[f"hooks:{scope}"]) for scope in facts["hooks"]]
    if agent.redacts:  # perhaps not a command's output, which is all that the cell is about
        bases["redact"] = "observed" if bases.get("redact") == "observed" else "documented"
    ticks = [tick(bases.get(cell)) for cell in ("pre_tool:deny", "rewrite", "redact", "stop:deny")]
    parts = [_part_cell(part, facts[part], bases) for part in ("rules", "mcp", "skills")]
    findings = _findings_cell(facts["feedback_at"], bases)
    return [agent.name, ", ".join(hooks) or "-", findings, *ticks, *parts, facts["basis"]]


def _findings_cell(event: str | None, bases: dict[str, str]) -> str:
    if event is None:
        return "-"
    channel = "stop:deny" if event == "stop" else f"{event}:context"
    return marked(_WHEN.get(event, "next step"), bases.get(channel))


def _part_cell(part: str, scopes: list[str], bases: dict[str, str]) -> str:
    """Return one word for all of a part's scopes, unless only some were observed."""
    of_each = {scope: bases[f"{part}:{scope}"] for scope in scopes}
    if len(set(of_each.values())) > 1:
        return ", ".join(marked(scope, basis) for scope, basis in of_each.items())
    return tick(next(iter(of_each.values()), None))


def _kind(agent: Agent) -> str:
    if agent.bridge:
        return "bridge"
    if agent.hook_files:
        return "hooks"
    return "rules"


def _scopes(table: dict[Scope, Any]) -> list[str]:
    return [scope for scope in SCOPES if scope in table]


def _basis(agent: Agent) -> str:
    """Return what the agent's support is based on."""
    if agent.verified:
        return f"verified with {agent.verified}"
    return "our own protocol" if agent.bridge else "from its documentation"
