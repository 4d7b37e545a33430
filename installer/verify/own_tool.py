"""A turn with the user's own tool installed, to see that the agent starts it."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

from hookseal.adapters.agent import Agent
from hookseal.adapters.folders import is_inside
from hookseal.adapters.headless.adapter import Script
from hookseal.adapters.tool import Hook, Tool
from hookseal.installer.definition.source import as_source
from hookseal.installer.operations.status import Query, examine
from hookseal.installer.plan.hooks.command_words import parts_of, split_command
from hookseal.installer.targets import open_disk
from hookseal.installer.verify.sandbox import AgentRun, open_sandbox
from hookseal.runtime.process.programs import search_path
from hookseal.runtime.session import state as run_state

_EVENTS = ("session_start", "prompt_submit", "pre_tool", "post_tool", "stop")
_KINDS = {"shell", "file_write"}


def can_fire(tool: Tool, agent: Agent, script: Script) -> bool:
    """Return whether one write and one shell command must start the launcher for this tool."""
    return any(_hook_can_fire(hook, agent) for hook in tool.hooks if hook.on not in script.untried)


def _hook_can_fire(hook: Hook, agent: Agent) -> bool:
    if hook.on not in _EVENTS or hook.on not in agent.events:
        return False
    if hook.protocol == "native":  # it runs without the launcher, which writes the heartbeat
        return False
    if not hook.is_for(agent.name):
        return False
    return not hook.kinds or not _KINDS.isdisjoint(hook.kinds)


def tool_fires(tool: Tool, project: str, agent_run: AgentRun) -> tuple[bool, list[str]]:
    """Run a turn with the tool installed. Return whether it fired, and what went wrong.

    `project` is the user's, and is only read.
    """
    agent, scope = agent_run.target
    path = search_path(agent_run.env, scope, project)
    with open_sandbox(replace(agent_run, env={**agent_run.env, "PATH": path})) as sandbox:
        for hook in tool.hooks:
            _copy_named_files(hook, project, sandbox.project)
        sandbox.install(replace(tool, rules=None, skill=None, mcp=False, quality_gate=None))
        file = sandbox.project / matching_name(tool)
        file.parent.mkdir(parents=True, exist_ok=True)
        steps = [agent_run.script.shell("echo hello"), agent_run.script.write(file, "hello = 1\n")]
        result, _ = sandbox.run_turn(filter(None, steps))
        beat = run_state.heartbeat_path(
            sandbox.env, tool.name, agent.name, scope, str(sandbox.project)
        )
        outcome = run_state.read(beat).get("outcome")
        disk = open_disk(sandbox.project, sandbox.env)
        rows = examine(as_source(tool.name), Query([agent.name], scope), disk).rows
    problems = [problem for row in rows for problem in row.problems]
    missing = [str(problem) for problem in problems if problem.kind == "command_missing"]
    notes = list(dict.fromkeys(missing))
    if result.error:
        notes.append(f"the turn with {tool.name} failed: {result.error}")
    if outcome == "error" and not missing:
        notes.append(f"{tool.name} was started, and crashed; `hook check` runs it in your project")
    was_started = outcome not in (None, "other event")
    return was_started and not missing, notes


def matching_name(tool: Tool) -> str:
    """Return a file name that fits the tool's first pattern, so that its command really runs."""
    patterns = (p for hook in tool.hooks for p in hook.files if not p.startswith("!"))
    name = next(patterns, "*.txt").replace("**/", "")
    if name.endswith("/"):
        name += "*.txt"
    name = re.sub(r"\[([^!^])[^\]]*\]", r"\1", name)  # of a set, take its first character
    name = re.sub(r"\*+", "sample", name).replace("?", "x")
    parts = name.split("/")
    kept = [part for part in parts if re.fullmatch(r"[\w.+@ -]+", part) and part.strip(".")]
    return "/".join(kept) or "sample.txt"


def _copy_named_files(hook: Hook, project: str, copy: Path) -> None:
    """Copy the scripts and config files that the command names by their path in the project."""
    words = split_command(hook.command or "")
    for word in (*words, *parts_of(words)):
        name = re.sub(r"^(\{project\}|\$\{?\w*PROJECT_DIR\}?)/", "", word)
        source = os.path.normpath(os.path.join(project, name))
        if os.path.isabs(name) or not is_inside(source, project):
            continue
        if not os.path.isfile(source):
            continue
        destination = copy / os.path.relpath(source, project)
        if not destination.exists():
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, destination)
