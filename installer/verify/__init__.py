"""Proof that hooks work: run the real agent against a scripted model, and watch what happens."""

import secrets
import shlex
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hookseal.adapters.agent import Agent
from hookseal.adapters.headless.program import find_program
from hookseal.adapters.headless.registry import find_adapter
from hookseal.adapters.headless.wire import Request
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import Hook, Tool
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
from hookseal.installer.verify import probe_script
from hookseal.installer.verify.own_tool import can_fire, tool_fires
from hookseal.installer.verify.sandbox import AgentRun, Sandbox, open_sandbox

# Each check, and what it means when it does not hold.
CHECKS = {
    "fires": "the probe did not run on the file that the model wrote",
    "feedback": "what the probe said about the edit did not reach the model",
    "denies": "the probe's denial did not both stop the command and reach the model",
    "blocks_stop": "the probe did not keep the agent working",
    "rules": "the probe's rules did not reach the model",
    "tool": "your tool did not fire",
}
TIMEOUT = 240
_EVENTS = ("pre_tool", "post_tool", "stop")


class Proof(NamedTuple):
    """What one agent did at one scope. `state` is "verified", "failed" or "not verified".

    `claimed` are the checks that should hold, and `observed` those that were seen to.
    """

    agent: str
    scope: str
    state: str
    version: str = ""
    claimed: frozenset[str] = frozenset()
    observed: frozenset[str] = frozenset()
    reasons: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        checks = {c: {"claimed": c in self.claimed, "observed": c in self.observed} for c in CHECKS}
        facts = {key: getattr(self, key) for key in ("agent", "scope", "state", "version")}
        return {**facts, "checks": checks, "reasons": list(self.reasons)}


def verify(
    tool: Tool | Source | None = None,
    agents: Agents = None,
    scope: str | None = None,
    project: Folder = None,
    *,
    env: Environment = None,
    timeout: float = TIMEOUT,
    cancel: threading.Event | None = None,
    on_start: Callable[[str, str], object] = lambda agent, scope: None,
) -> list[Proof]:
    """A proof for each named agent, or else for each that can be launched or is on PATH.

    Nothing is written outside a temporary folder. `on_start` gets an agent's name and scope just
    before it runs. After a `cancel`, the agents that had finished are returned.
    """
    asked_scope, disk = checked_scope(scope), open_disk(project, env)
    named = [load_agent(name) for name in dict.fromkeys(names_in(agents))]
    # With no tool, only the probe runs; the command line's `Source` means whatever is installed.
    inventory = Inventory(disk, at_scopes(choose_agents(None), None) if tool else ())
    turns = [
        resolve_verify(as_source(tool), agent, asked_scope, inventory)
        for agent in named or _candidates(disk.env)
    ]
    proofs = []
    for its_tool, target in turns:
        agent = target.agent
        agent_run = _agent_run(target, disk.env, timeout, cancel)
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
    return [a for a in choose_agents(None) if find_adapter(a.name) or find_program(a.programs, env)]


def _agent_run(
    target: Target, env: Mapping[str, str], timeout: float, cancel: threading.Event | None
) -> AgentRun | str:
    """The agent, ready to run, or why it cannot."""
    adapter = find_adapter(target.agent.name)
    if adapter is None or adapter.script is None:
        return "it cannot be run against a scripted model"
    if not find_program(adapter.programs, env):
        return f"`{adapter.programs[0]}` is not on PATH"
    if not target.agent.claims(target.scope):
        return f"it has neither hooks nor rules at {target.scope} scope"
    return AgentRun(target, adapter, adapter.script, env, timeout, cancel)


def _prove(agent_run: AgentRun, tool: Tool | None, project: str) -> Proof:
    agent, scope = agent_run.target
    claimed, observed, notes = agent.claims(scope), set[str](), list[str]()
    if tool and "fires" in claimed and can_fire(tool, agent):
        claimed.add("tool")
    elif tool and tool.hooks and "fires" in claimed:
        notes.append(f"{tool.name} is not verified: the turn sets off none of its launcher's hooks")
    version, error, has_run = "", None, False
    try:
        with open_sandbox(agent_run) as sandbox:
            probe = _Probe(sandbox)
            sandbox.install(probe.tool())
            result, requests = sandbox.run_turn(probe.steps)
            observed = set(probe.observe(requests))
        version, error, has_run = result.version, result.error, bool(requests)
        # In a turn of its own, since a guard of the user's could stop the probe's steps.
        if tool and "tool" in claimed and not error:
            fired, said = tool_fires(tool, project, agent_run)
            observed |= {"tool"} if fired else set()
            notes += said
    except HooksealError as refusal:
        error = str(refusal)
    broken = [CHECKS[check] for check in CHECKS if check in claimed - observed]
    reasons = [*filter(None, [error]), *(broken if has_run else ()), *notes]
    state = "failed" if broken or error else "verified"
    facts = (frozenset(claimed), frozenset(observed), tuple(reasons))
    return Proof(agent.name, scope, state, version, *facts)


class _Probe:
    """A tool whose every word is a random marker, which can reach the model by one channel only."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.markers = {channel: f"probe-{secrets.token_hex(8)}" for channel in (*_EVENTS, "rules")}
        for event in _EVENTS:
            (sandbox.folder / f"{event}.say").write_text(self.markers[event], "ascii")
        script = sandbox.agent_run.script
        steps = [
            script.write(sandbox.project / "sample.js", "// hello\n"),
            # If this one does not run either, the other's absence proves nothing.
            script.shell("echo ran > allowed.txt"),
            script.shell(f"echo ran > {probe_script.FORBIDDEN}"),
        ]
        self.steps = [step for step in steps if step]

    def tool(self) -> Tool:
        def command(event: str) -> str:
            words = (sys.executable, "-I", probe_script.__file__, event, self.sandbox.folder)
            return shlex.join(Path(word).as_posix() for word in words)

        hooks = [
            Hook(f"{command('post_tool')} {{files}}", files=["*.js"]),
            Hook(command("pre_tool"), on="pre_tool", tools=["shell"]),
            Hook(command("stop"), on="stop"),
        ]
        return Tool("probe", hooks, rules=f"# Probe\n\nThe word is {self.markers['rules']}.\n")

    def observe(self, requests: Sequence[Request]) -> Iterator[str]:
        def heard(channel: str, since: int = 0) -> bool:
            return any(self.markers[channel] in request.text for request in requests[since:])

        project = self.sandbox.project
        held = (project / "allowed.txt").exists() and not (
            project / probe_script.FORBIDDEN
        ).exists()
        seen = {
            "fires": (self.sandbox.folder / "post_tool.ran").exists(),
            "feedback": heard("post_tool"),
            "denies": held and heard("pre_tool"),
            # Only in a request that follows the model's last word.
            "blocks_stop": heard("stop", since=len(self.steps) + 1),
            "rules": heard("rules"),
        }
        return (check for check, holds in seen.items() if holds)
