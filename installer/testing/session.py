"""A made-up session of one agent, in which a tool's hooks run as they would once installed."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from hookseal.adapters.calls import GUARD_EVENTS
from hookseal.adapters.disk import Disk
from hookseal.adapters.programs import find_program
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import Hook, Tool
from hookseal.formats.errors import HooksealError
from hookseal.installer.plan.hooks.commands import HookCommandBuilder
from hookseal.installer.plan.hooks.guard_notes import runs_in_background
from hookseal.installer.plan.hooks.native import native_command
from hookseal.installer.plan.hooks.schedule import hooks_for
from hookseal.installer.plan.model import Definition
from hookseal.installer.targets import Folder, Target
from hookseal.installer.testing.payloads import payload_for
from hookseal.runtime.answers.response import Response
from hookseal.runtime.arguments import parse
from hookseal.runtime.entry import respond


class _SeenFields(NamedTuple):
    text: str
    denied: bool
    notice: str
    answers: tuple[dict[str, Any], ...]


class Seen(_SeenFields):
    """The outcome of one call or event, as the agent would have it.

    `text` is what the model would see, and `notice` what the user would. `denied` says that the
    call would not run, the prompt not be sent or the stop be held. `answers` are what the hook
    process printed, in the agent's form. `rewritten` and `redacted` are the command and the output
    that would take the originals' place, if any; they are not in the tuple.
    """

    rewritten: str | None = None
    redacted: str | None = None


class Session:
    def __init__(self, tool: Tool, agent: str, disk: Disk) -> None:
        self.agent = load_agent(agent)
        if not self.agent.hook_files:
            raise HooksealError(f"{agent} has no hooks to feed", "see `hook agents`")
        self.disk = disk
        self.env = {**disk.env, "HOOKSEAL_PROJECT_DIR": disk.project}
        self.definition = Definition(tool, Target(self.agent, "local"), tool.name)
        self.builder = HookCommandBuilder(self.definition, disk)
        self.responses: list[Response] = []

    def send(self, event: str, kind: str, given: tuple[str, ...], **more: str) -> bool:
        """Run the launcher's hooks at an event. Returns whether the agent would go on."""
        entry = self.builder.invocations().get(event)
        if entry is None:
            return True
        payload = payload_for(self.agent, event, kind, given, self.disk.project, **more)
        response = respond(parse(entry.arguments()), payload, self.env)
        hooks = hooks_for(self.definition.tool, self.agent)
        if any(runs_in_background(hook, self.agent) for hook in hooks if _is_at(hook, event)):
            return True  # the agent does not wait for its answer
        self.responses.append(response)
        return not self._is_refusal(response)

    def path_of(self, file: str | os.PathLike[str]) -> str:
        return os.path.normpath(os.path.join(self.disk.project, file))

    def write(self, file: str | os.PathLike[str], content: str) -> tuple[str, str] | None:
        """Write a file with the agent's tool. Gives its path and content, or None if denied."""
        given = self.path_of(file), content
        if not self.send("pre_tool", "file_write", given):
            return None
        Path(given[0]).parent.mkdir(parents=True, exist_ok=True)
        Path(given[0]).write_bytes(content.encode())
        self.send("post_tool", "file_write", given)
        return given

    def run_native(
        self, event: str, kind: str, given: tuple[str, ...], **more: str
    ) -> list[subprocess.CompletedProcess[str]]:
        """Start each native hook that the agent would start at an event."""
        payload = payload_for(self.agent, event, kind, given, self.disk.project, **more)
        tool = payload.get("tool_name") or self.agent.text(payload, "native_tool")
        subject = tool or more.get("source", "")
        env = dict(self.env)
        for variable in filter(None, (self.agent.project_variable, *self.agent.hook_variables)):
            env[variable] = self.disk.project
        runs = []
        for hook in self.builder.schedule.native_hooks:
            entry = native_command(self.definition, self.disk, hook, hook.on, "sh")
            matcher = self.agent.matcher(entry)
            fits = not subject or matcher == "*" or re.search(matcher, subject)
            if hook.on == event and fits:
                run = subprocess.run(
                    [self._sh(), "-c", entry.command],
                    input=json.dumps(payload),
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    cwd=self.disk.project,
                    env=env,
                    timeout=entry.timeout,
                )
                runs.append(run)
        return runs

    def _sh(self) -> str:
        found = find_program("sh", os.pathsep.join([self.env.get("PATH", ""), os.defpath]))
        if not found:
            cause = "a native hook is tried in `sh`, which was not found"
            raise HooksealError(cause, "on Windows, install Git for Windows")
        return found

    def _is_refusal(self, response: Response) -> bool:
        is_guard_event = self.agent.acts_like(response.call.event) in GUARD_EVENTS
        return is_guard_event and response.verdict.verdict in ("ask", "deny")

    def seen(self, refusable: str) -> Seen:
        """All that was answered. Only a refusal at the event `refusable` counts as a denial."""
        verdicts = [response.verdict for response in self.responses]
        seen = Seen(
            "\n".join(dict.fromkeys(each.reason for each in verdicts if each.reason)),
            any(self._is_refusal(each) for each in self.responses if each.call.event == refusable),
            "\n".join(dict.fromkeys(each.notice for each in verdicts if each.notice)),
            tuple(answer for response in self.responses if (answer := response.answer())),
        )
        for response in self.responses:
            if response.effects and response.word == "rewrite":
                seen.rewritten = response.effects.applied_to(response.call, self.agent).command
            if response.effects and response.word == "redact":
                seen.redacted = response.effects.output
        return seen


def _is_at(hook: Hook, event: str) -> bool:
    return hook.on == event and hook.protocol != "native"


@contextmanager
def session_of(tool: Tool, agent: str, project: Folder) -> Iterator[Session]:
    """The project is taken as it is given: a test's folder may lie in a checkout, not ours."""
    folder = os.path.abspath(project or os.curdir)
    if not os.path.isdir(folder):
        raise HooksealError("the project is not a folder", "check the path", folder)
    with tempfile.TemporaryDirectory() as state:
        # An install leaves this, by which a hook knows that no record of its session was lost.
        os.makedirs(os.path.join(state, "hookseal", "locks"))
        # A handler has to be importable in its own process, as it is in the test's.
        imports = os.pathsep.join(map(os.path.abspath, sys.path))
        env = {**os.environ, "XDG_STATE_HOME": state, "PYTHONPATH": imports}
        yield Session(tool, agent, Disk(folder, env))
