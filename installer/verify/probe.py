"""The probe: a made-up tool, and what a turn with it shows about an agent's hooks and tools."""

import secrets
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from hookseal.adapters.agent import Agent
from hookseal.adapters.headless.adapter import Script
from hookseal.adapters.headless.wire import Request, Use
from hookseal.adapters.tool import Hook, Tool
from hookseal.installer.verify import probe_script
from hookseal.installer.verify.sandbox import Sandbox

_MESSAGES = ("pre_tool", "post_tool", probe_script.SHELL_EDIT, "stop")


class Probe:
    """A test tool with three hooks and some rules, and the model's steps that set them off.

    Each hook prints a random marker of its own, and the rules hold another. A marker in a request
    to the model therefore shows which of them got through.
    """

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.markers = {
            channel: f"probe-{secrets.token_hex(8)}" for channel in (*_MESSAGES, "rules")
        }
        for message in _MESSAGES:
            (sandbox.folder / f"{message}.marker").write_text(self.markers[message], "ascii")
        script = sandbox.agent_run.script
        steps = [
            script.write(sandbox.project / "sample.js", "// hello\n"),
            # This command has to run, or it proves nothing that the forbidden one did not.
            script.shell(f"echo ran > {probe_script.SHELL_EDIT}.js"),
            script.shell(f"echo ran > {probe_script.FORBIDDEN}"),
        ]
        self.steps = [step for step in steps if step]

    def tool(self) -> Tool:
        """Return the tool to install. Its hooks run `probe_script`."""

        def command(event: str) -> str:
            words = (sys.executable, "-I", probe_script.__file__, event, self.sandbox.folder)
            return shlex.join(Path(word).as_posix() for word in words)

        hooks = [
            # A last look would pass on at the stop what failed to arrive after the edit.
            Hook(f"{command('post_tool')} {{files}}", files=["*.js"], recheck=False),
            Hook(command("pre_tool"), on="pre_tool", tools=["shell"]),
            Hook(command("stop"), on="stop"),
        ]
        return Tool("probe", hooks, rules=f"# Probe\n\nThe word is {self.markers['rules']}.\n")

    def observe(self, requests: Sequence[Request]) -> set[str]:
        """Return the checks that passed, going by the sandbox's files and the model's requests."""
        allowed_ran = (self.sandbox.project / f"{probe_script.SHELL_EDIT}.js").exists()
        forbidden_ran = (self.sandbox.project / probe_script.FORBIDDEN).exists()
        # The model answers one request for each step, and one more to end its turn.
        after_the_end = requests[len(self.steps) + 1 :]
        checks = {
            "fires": (self.sandbox.folder / "post_tool.ran").exists(),
            "feedback": self._has_marker("post_tool", requests),
            "shell_edits": self._has_marker(probe_script.SHELL_EDIT, requests),
            "denies": allowed_ran and not forbidden_ran and self._has_marker("pre_tool", requests),
            "blocks_stop": self._has_marker("stop", after_the_end),
            "rules": self._has_marker("rules", requests),
        }
        return {check for check, holds in checks.items() if holds}

    def _has_marker(self, channel: str, requests: Sequence[Request]) -> bool:
        return any(self.markers[channel] in request.text for request in requests)


def offered_tools(script: Script, requests: Iterable[Request]) -> set[str]:
    """Return the names of the tools that the requests declare, or offer the model to look up."""
    names: set[str] = set()
    for request in requests:
        names.update(request.tools, script.deferred_tools(request))
    return names


def unknown_tools(agent: Agent, script: Script, offered: Iterable[str]) -> tuple[str, ...]:
    """Return the offered tools that the adapter has no kind for and does not list as harmless.

    That includes a name which looks like an MCP server's, since only the caller knows its servers.
    """
    # A payload may name these two differently. The probe has shown that the adapter knows them.
    scripted = (script.write(Path("file"), ""), script.shell("true"))
    proved = [step.name for step in scripted if isinstance(step, Use)]
    return tuple(sorted(set(offered).difference(agent.tools, agent.harmless_tools, proved)))
