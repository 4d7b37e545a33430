"""From a tool's hooks to the commands that one agent is to start: one for each event."""

import json
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hookseal.adapters.agent import Agent
from hookseal.adapters.disk import Disk
from hookseal.adapters.launch import Launch
from hookseal.adapters.tool import Hook, Tool
from hookseal.adapters.words import EDITS, EVENTS, GUARD_EVENTS, KINDS, Call, Verdict
from hookseal.formats.carriers import VARIABLE
from hookseal.formats.errors import HooksealError
from hookseal.formats.seals import BLANK_HASH, Seal
from hookseal.installer import quoting
from hookseal.installer.hooks import check_from, found_at, is_tied, names_project_file
from hookseal.installer.launcher import is_launcher, launcher_for, portable_name
from hookseal.installer.targets import Target
from hookseal.runtime.command import PROJECT, needs_shell
from hookseal.runtime.invocation import Check, Invocation

# The agent waits this much longer than we do, so that we can end a check and say so.
MARGIN_SECONDS = 5


class Launches:
    """`earlier` is what is installed now. `notes` gathers what the user should be told."""

    def __init__(
        self, tool: Tool, target: Target, disk: Disk, earlier: Sequence[Invocation], gate: bool
    ) -> None:
        self.tool = tool
        self.agent, self.scope = target
        self.disk = disk
        self.earlier = earlier
        # A gate that was once asked for stays, or each upgrade would quietly drop it.
        self.gate = gate or any(invocation.gate for invocation in earlier)
        self.notes: list[str] = []
        on_windows = os.name == "nt" and self.scope != "project"
        self.shell = self.agent.windows_shell if on_windows else self.agent.shell

    def hooks(self) -> list[Hook]:
        """The tool's hooks for this agent, with its own events under their unified names."""
        hooks = []
        for hook in self.tool.hooks:
            owner, _, native = hook.on.rpartition(":")
            if owner in ("", self.agent.name) and hook.is_for(self.agent.name):
                hooks.append(replace(hook, on=self.agent.unified_event(native)) if owner else hook)
        return hooks

    def checks(self) -> dict[str, list[Check]]:
        """The launcher's checks, by the event at which the agent is to start it."""
        entries: dict[str, list[Check]] = {}
        for hook in self.hooks():
            for event, check in self._places(hook) if hook.protocol != "native" else ():
                entries.setdefault(event, []).append(check)
        return entries

    def build(self) -> list[Launch]:
        launches = [self._launch(event, checks) for event, checks in self.checks().items()]
        for hook in (h for h in self.hooks() if h.protocol == "native" and self._can_take(h)):
            taken = sum(launch.event == hook.on for launch in launches)
            launches.append(self._native(hook, f"{hook.on}.{taken + 1}" if taken else hook.on))
        caveats = (self.agent.caveats.get(hook.on) for hook in self.hooks())
        self.notes += filter(None, caveats)
        return launches

    def _can_take(self, hook: Hook) -> bool:
        agent, own = self.agent, hook.on.partition(":")[2]
        known = hook.on in agent.events or own in agent.other_events
        if hook.protocol == "native" and not agent.takes_native:
            self.notes.append("has no command hooks, so a native command is left out")
        elif known or (own and not agent.closed_events):
            return True
        else:
            self.notes.append(f"has no {own or hook.on} event that is safe to hook")
        return False

    def _places(self, hook: Hook) -> Iterator[tuple[str, Check]]:
        """The events at which the agent has to call us for this hook."""
        agent, check = self.agent, self.check(hook)
        about_edits, elsewhere = check.is_about_edits(hook.on), []
        at_once: Check | None = check
        if about_edits and agent.delivers_at:
            elsewhere = [agent.notes_at, agent.delivers_at]
            self.notes.append(f"gets findings at {agent.delivers_at}, not right after the edit")
            if others := tuple(kind for kind in hook.kinds or KINDS if kind not in EDITS):
                edits = tuple(kind for kind in hook.kinds or KINDS if kind in EDITS)
                at_once, check = check.but(tools=others), check.but(tools=edits)
            else:
                at_once = None
        if at_once and self._can_take(hook):
            self._note_nearest(hook)
            yield hook.on, at_once
        moved = check.but(on=hook.on)
        if self.gate and about_edits and hook.scan is not False:
            if "stop" in agent.deny_at:
                elsewhere.append("stop")
            else:
                self.notes.append("cannot block a stop, so its gate is `regressed` in the findings")
        yield from ((event, moved) for event in dict.fromkeys(filter(None, elsewhere)))

    def _note_nearest(self, hook: Hook) -> None:
        agent, event = self.agent, hook.on
        if event in GUARD_EVENTS and event not in agent.deny_at:
            instead = "context" if event in agent.context_at else "a notice"
            self.notes.append(f"cannot deny at {event}, so a denial becomes {instead}")
        elif event == "pre_tool" and event not in agent.ask_at:
            self.notes.append("cannot ask at pre_tool, so `ask` becomes `deny`")
        speaks = event in ("session_start", "prompt_submit", "post_tool", "post_tool_failure")
        if speaks and event not in agent.context_at:
            self.notes.append(f"passes no context to the model at {event}")

    def check(self, hook: Hook) -> Check:
        check = check_from(hook)
        if self.scope != "project":
            noted = [c.found for entry in self.earlier for c in entry.checks if c.found]
            check.found = found_at(check, self.disk, noted)
        return check

    def invocation(self, event: str, checks: Sequence[Check]) -> Invocation:
        tied = self.scope == "user" and is_tied(self.tool, self.disk.project)
        return Invocation(
            name=self.tool.name,
            event=event,
            agent=self.agent.name,
            scope=self.scope,
            only_in=self.disk.project if tied else "",
            gate=self.gate and event == "stop" and any(check.on for check in checks),
            checks=tuple(checks),
        )

    def seal(self, slot: str) -> str:
        return str(Seal(self.tool.name, slot, BLANK_HASH))

    def _launch(self, event: str, checks: list[Check]) -> Launch:
        agent, invocation = self.agent, self.invocation(event, checks)
        argv = launcher_for(self.tool, self.scope, self.disk.env)
        argv += invocation.arguments(self.seal(event) if agent.seals_commands else "")
        runs = int(event == agent.delivers_at) + invocation.gate
        seconds = sum(check.timeout * (runs if check.on else 1) for check in checks)
        kinds = [check.kinds(check.on or event) for check in checks]
        narrows = event in ("pre_tool", "post_tool") and event != agent.delivers_at and all(kinds)
        return Launch(
            event,
            event,
            self._command(event, argv),
            min(math.ceil(seconds) + MARGIN_SECONDS, agent.max_timeout),
            tuple(kind for each in kinds for kind in each) if narrows else (),
            argv=tuple(argv),
            windows=self._windows_command(event, argv),
        )

    def _windows_command(self, event: str, argv: list[str]) -> str:
        if self.scope != "project" and os.name != "nt":
            return ""
        shell = self.agent.windows_shell
        return (
            self._guarded(event, argv, shell)
            if self.agent.fails_closed
            else quoting.join(argv, shell)
        )

    def _command(self, event: str, argv: list[str]) -> str:
        if self.scope == "project":
            # The launcher is on PATH or in the project's .venv; without it, a teammate works on.
            venv = f'"{self.agent.root_in_shell}/.venv/bin/$0"'
            finder = f"""sh -c 'command -v "$0" >/dev/null && exec "$0" "$@"; exec {venv} "$@"' """
            return self._guarded(event, argv, "sh", finder)
        # Another program's usage error exits 2, which most agents take for a denial.
        foreign = not is_launcher(argv[0]) and self.shell != "none"
        if foreign or self.scope in self.agent.fails_closed:
            return self._guarded(event, argv, self.shell)
        return quoting.join(argv, self.shell)

    def _guarded(self, event: str, argv: list[str], shell: str, before: str = "") -> str:
        notice = f"The {self.tool.name} hook was skipped. Is {portable_name(argv[0])} installed?"
        answer = self.agent.answer(Call(self.agent.name, event), Verdict(notice=notice))
        message = notice if answer is None else json.dumps(answer)
        return quoting.or_else(before + quoting.join(argv, shell), message, shell, answer is None)

    def _native(self, hook: Hook, slot: str) -> Launch:
        command = (hook.command or "").strip()
        if self.scope == "user" and names_project_file(command, self.disk.project):
            raise HooksealError(
                f"the native command {command!r} names a project's file, and at user scope would"
                " run in every project",
                "install with --project, or use an absolute path",
            )
        event = hook.on if hook.on in EVENTS else hook.on.partition(":")[2]
        command = command.replace("{agent}", self.agent.name).replace("{event}", event)
        command = _rooted(command, self.agent)
        if self.shell == "none":
            words = quoting.join(["sh", "-c", command], "sh") if needs_shell(command) else command
            command = f"env {VARIABLE}={self.seal(slot)} {words}"
        elif self.agent.seals_commands:
            comment = "& rem" if self.shell == "cmd" else "#"
            gap = "\n " if "\n" in command else " "  # after a here-document's last line, say
            command = f"{command}{gap}{comment} --seal {self.seal(slot)}"
        timeout = min(math.ceil(hook.timeout), self.agent.max_timeout)
        return Launch(hook.on, slot, command, timeout, hook.kinds, hook.match or "")


def _rooted(command: str, agent: Agent) -> str:
    root = agent.root_in_shell
    return command.replace(PROJECT, f'"{root}"' if "$" in root else root)
