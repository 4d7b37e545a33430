"""Proof that hooks work: run the real agent against a scripted model, and watch what happens."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from hookseal.adapters.agent import Agent
from hookseal.adapters.headless.program import find_program
from hookseal.adapters.headless.registry import find_adapter
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import Scope, Tool
from hookseal.formats.errors import HooksealError
from hookseal.installer.definition.source import Source, as_source
from hookseal.installer.definition.to_run import resolve_verify
from hookseal.installer.installed.installations import Inventory
from hookseal.installer.targets import (
    Agents,
    Environment,
    Folder,
    Target,
    at_scopes,
    checked_scope,
    choose_agents,
    names_in,
    open_disk,
)
from hookseal.installer.verify.own_tool import can_fire, tool_fires
from hookseal.installer.verify.probe import Probe, offered_tools, unknown_tools
from hookseal.installer.verify.sandbox import AgentRun, open_sandbox

# Each check, and what it means when the check fails.
CHECKS = {
    "fires": "the probe did not run on the file that the model wrote",
    "feedback": "what the probe said about the edit did not reach the model",
    "shell_edits": "what the probe said about a shell edit did not reach the model",
    "denies": "the probe's denial did not both stop the command and reach the model",
    "blocks_stop": "the probe did not keep the agent working",
    "rules": "the probe's rules did not reach the model",
    "tool": "your tool did not fire",
}
TIMEOUT = 240


class _ProofFields(NamedTuple):
    """The part of a proof that is a tuple."""

    agent: str
    scope: str
    state: str
    version: str = ""
    claimed: frozenset[str] = frozenset()
    observed: frozenset[str] = frozenset()
    reasons: tuple[str, ...] = ()


class Proof(_ProofFields):
    """What one agent did at one scope. `state` is "verified", "failed" or "not verified".

    `claimed` are the checks that should pass, and `observed` the checks that did. `unknown_tools`
    are the tools that the agent offered the model and that its adapter does not list. That
    attribute is not in the tuple, so a proof unpacks and compares as its seven fields.
    """

    unknown_tools: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        checks = {
            check: {"claimed": check in self.claimed, "observed": check in self.observed}
            for check in CHECKS
        }
        return {
            "agent": self.agent,
            "scope": self.scope,
            "state": self.state,
            "version": self.version,
            "checks": checks,
            "reasons": list(self.reasons),
            "unknown_tools": list(self.unknown_tools),
        }


def verify(
    tool: Tool | Source | None = None,
    agents: Agents = None,
    scope: Scope | None = None,
    project: Folder = None,
    *,
    env: Environment = None,
    timeout: float = TIMEOUT,
    cancel: threading.Event | None = None,
    on_start: Callable[[str, str], object] = lambda agent, scope: None,
) -> list[Proof]:
    """Return a proof for each named agent, or else for each that can be launched or is on PATH.

    Nothing is written outside a temporary folder. `on_start` gets an agent's name and scope just
    before it runs. After a `cancel`, the proofs of the agents that had finished are returned.
    """
    asked_scope, disk = checked_scope(scope), open_disk(project, env)
    named = [load_agent(name) for name in dict.fromkeys(names_in(agents))]
    # With no tool, only the probe runs; the command line's `Source` means whatever is installed.
    surveyed = at_scopes(choose_agents(None), None) if tool else ()
    inventory = Inventory(disk, surveyed)
    turns = [
        resolve_verify(as_source(tool), agent, asked_scope, inventory)
        for agent in named or _candidates(disk.env)
    ]
    proofs = []
    for its_tool, target in turns:
        agent = target.agent
        agent_run = _prepare_run(target, disk.env, timeout, cancel)
        if isinstance(agent_run, str):
            proofs.append(Proof(agent.name, target.scope, "not verified", reasons=(agent_run,)))
            continue
        on_start(agent.name, target.scope)
        proof = _prove(agent_run, its_tool, disk.project)
        if cancel and cancel.is_set():
            break
        proofs.append(proof)
    return proofs


def _candidates(env: Mapping[str, str]) -> list[Agent]:
    """Return the agents that hookseal can launch, and any others that are on PATH."""
    return [
        agent
        for agent in choose_agents(None)
        if find_adapter(agent.name) or find_program(agent.programs, env)
    ]


def _prepare_run(
    target: Target, env: Mapping[str, str], timeout: float, cancel: threading.Event | None
) -> AgentRun | str:
    """Return what is needed to run the agent, or else the reason why it cannot be run."""
    adapter = find_adapter(target.agent.name)
    if adapter is None or adapter.script is None:
        return "it cannot be run against a scripted model"
    if not find_program(adapter.programs, env):
        return f"`{adapter.programs[0]}` is not on PATH"
    if not target.agent.claims(target.scope):
        return f"it has neither hooks nor rules at {target.scope} scope"
    return AgentRun(target, adapter, adapter.script, env, timeout, cancel)


def _claims(agent_run: AgentRun, tool: Tool | None) -> tuple[set[str], list[str]]:
    """Return the checks that should pass, and a note if the user's tool cannot be checked."""
    agent, scope = agent_run.target
    claimed = agent.claims(scope)
    if not tool or "fires" not in claimed:
        return claimed, []
    if can_fire(tool, agent, agent_run.script):
        return {*claimed, "tool"}, []
    if not tool.hooks:
        return claimed, []
    reason = "the turn sets off none of its launcher's hooks"
    return claimed, [f"{tool.name} is not verified: {reason}"]


def _prove(agent_run: AgentRun, tool: Tool | None, project: str) -> Proof:
    """Run a turn with the probe, then one with the user's tool, and judge what was seen."""
    agent, scope = agent_run.target
    claimed, notes = _claims(agent_run, tool)

    observed: set[str] = set()
    offered: set[str] = set()
    version = ""
    reached_model = False
    try:
        with open_sandbox(agent_run) as sandbox:
            probe = Probe(sandbox)
            sandbox.make_room_for_rules()
            sandbox.install(probe.tool())
            result, requests = sandbox.run_turn(probe.steps)
            observed = probe.observe(requests)
        if agent.hook_files:  # without hooks, no tool has a kind
            offered = offered_tools(agent_run.script, requests)
        version = result.version
        error = result.error
        reached_model = bool(requests)
        # In a turn of its own, since a guard of the user's could stop the probe's steps.
        if tool and "tool" in claimed and not error:
            fired, tool_notes = tool_fires(tool, project, agent_run)
            if fired:
                observed.add("tool")
            notes += tool_notes
    except HooksealError as refusal:
        error = str(refusal)

    broken = _broken_claims(claimed, observed)
    reasons = []
    if error:
        reasons.append(error)
    if reached_model:  # otherwise every check fails, and none of them is the cause
        reasons += broken
    proof = Proof(
        agent.name,
        scope,
        state="failed" if broken or error else "verified",
        version=version,
        claimed=frozenset(claimed),
        observed=frozenset(observed),
        reasons=(*reasons, *notes),
    )
    proof.unknown_tools = unknown_tools(agent, agent_run.script, offered)
    return proof


def _broken_claims(claimed: set[str], observed: set[str]) -> list[str]:
    """Return a sentence for each check that should have passed, and did not."""
    unmet = claimed - observed
    return [sentence for check, sentence in CHECKS.items() if check in unmet]
