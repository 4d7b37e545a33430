"""For a tool's own tests: feed it an edit or a shell call in any agent's form.

Nothing is installed and no agent runs. The hooks run as they would once installed.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from hookseal.adapters.agent import Agent
from hookseal.adapters.calls import Verdict
from hookseal.adapters.disk import Disk
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import Tool
from hookseal.formats.errors import HooksealError
from hookseal.installer.plan.definition import Definition
from hookseal.installer.plan.hook_commands import HookCommandBuilder
from hookseal.installer.targets import Folder, Target
from hookseal.installer.testing.payloads import events_of_a_call, payload_for
from hookseal.runtime.arguments import parse
from hookseal.runtime.entry import respond

__all__ = ["Seen", "check_adapter", "feed_edit", "feed_shell"]


class Seen(NamedTuple):
    """The outcome of one call, as the agent would have it.

    `text` is what the model would see, and `notice` what the user would. `denied` says that the
    call would not run. `answers` are what the hook process printed, in the agent's form.
    """

    text: str
    denied: bool
    notice: str
    answers: tuple[dict[str, Any], ...]


def feed_edit(
    tool: Tool, agent: str, file: str | os.PathLike[str], content: str, project: Folder = None
) -> Seen:
    """The agent writes `content` to `file`, which really happens unless a guard denies it."""
    root = _root(project)
    path = os.path.normpath(os.path.join(root, file))
    return _turn(tool, load_agent(agent), "file_write", (path, content), root)


def feed_shell(tool: Tool, agent: str, command: str, project: Folder = None) -> Seen:
    """The agent calls its shell tool. The command itself is never run."""
    return _turn(tool, load_agent(agent), "shell", (command,), _root(project))


def check_adapter(agent: str, folder: str | os.PathLike[str]) -> None:
    """Run the contract suite on an adapter, in a new home and project below `folder`.

    Raises AssertionError with the promise that it broke.
    """
    from hookseal.installer.testing.contract import check_contract

    check_contract(load_agent(agent), Path(folder))


def _root(project: Folder) -> str:
    """The project's directory as it was given, with no search upwards for a root.

    A test's scratch directory may lie in a checkout, which is not ours.
    """
    folder = os.path.abspath(project or os.curdir)
    if not os.path.isdir(folder):
        raise HooksealError("the project is not a folder", "check the path", folder)
    return folder


def _turn(tool: Tool, agent: Agent, kind: str, given: tuple[str, ...], project: str) -> Seen:
    """Run the tool's hooks at each event of one call, until one of them denies it."""
    if not agent.hook_files:
        raise HooksealError(f"{agent.name} has no hooks to feed", "see `hook agents`")
    verdicts: list[Verdict] = []
    answers: list[dict[str, Any]] = []
    denied = False
    with tempfile.TemporaryDirectory() as state:
        # An install leaves this, by which a hook knows that no record of its session was lost.
        os.makedirs(os.path.join(state, "hookseal", "locks"))
        # A handler has to be importable in its own process, as it is in the test's.
        imports = os.pathsep.join(map(os.path.abspath, sys.path))
        disk = Disk(project, {**os.environ, "XDG_STATE_HOME": state, "PYTHONPATH": imports})
        env = {**disk.env, "HOOKSEAL_PROJECT_DIR": disk.project}
        definition = Definition(tool, Target(agent, "local"), tool.name)
        entries = HookCommandBuilder(definition, disk).invocations()
        for event in events_of_a_call(agent):
            if event == "post_tool" and kind != "shell":
                Path(given[0]).parent.mkdir(parents=True, exist_ok=True)
                Path(given[0]).write_bytes(given[1].encode())
            if event not in entries:
                continue
            payload = payload_for(agent, event, kind, given, disk.project)
            response = respond(parse(entries[event].arguments()), payload, env)
            verdict = response.verdict
            verdicts.append(verdict)
            if answer := response.answer():
                answers.append(answer)
            if event == "pre_tool" and verdict.verdict in ("ask", "deny"):
                denied = True
                break
    text = "\n".join(dict.fromkeys(v.reason for v in verdicts if v.reason))
    notice = "\n".join(dict.fromkeys(v.notice for v in verdicts if v.notice))
    return Seen(text, denied, notice, tuple(answers))
