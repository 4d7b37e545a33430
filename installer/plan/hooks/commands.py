"""The commands that an agent is to start, one for each event, and how to read one back."""

import json
import math
import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from hookseal.adapters.calls import EVENTS, STOP_EVENTS, Call, Verdict
from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import is_inside
from hookseal.adapters.hook_command import HookCommand
from hookseal.formats.seals import BLANK_HASH, Seal
from hookseal.installer.plan.hooks import quoting
from hookseal.installer.plan.hooks.command_words import found_at
from hookseal.installer.plan.hooks.hook_to_check import check_from
from hookseal.installer.plan.hooks.launcher import is_launcher, launcher_for, portable_name
from hookseal.installer.plan.hooks.native_windows import native_entry
from hookseal.installer.plan.hooks.schedule import (
    hooks_for,
    is_about_edits,
    is_rechecked,
    schedule_hooks,
)
from hookseal.installer.plan.hooks.windows import committed_powershell, windows_command
from hookseal.installer.plan.model import Definition
from hookseal.runtime.arguments import Check, Invocation, parse

# The agent waits this much longer than we do, so that we can end a check and say so.
MARGIN_SECONDS = 5
# For asking git what a call has changed.
RECORDING_SECONDS = 10
# For a hook that starts no process.
RULE_SECONDS = 5


class InstalledCommand(NamedTuple):
    """A command that starts the launcher, taken apart."""

    launcher: list[str]
    invocation: Invocation


def launcher_words(command: str) -> list[str]:
    """Return an installed command's words, without what was put around them for a shell."""
    words = quoting.split(command)
    if words[:2] == ["sh", "-c"]:  # a project's command, which first looks for the launcher
        return words[3:]
    return words


def parse_installed_command(command: str) -> InstalledCommand | None:
    """Take apart a command that starts the launcher. Return None for any other command."""
    words = launcher_words(command)
    for index, word in enumerate(words):
        if index and word in ("--seal", "--name") and "--agent" in words[index + 2 : index + 5]:
            return InstalledCommand(words[:index], parse(words[index:]))
    return None


def _launcher_finder(root: str, may_be_git_bash: bool) -> str:
    """Return the start of a project's command, which looks for the launcher.

    It looks on PATH, in the project's .venv, and for a worktree in the main checkout's .venv.
    """
    repository = f'$(git -C "{root}" rev-parse --path-format=absolute --git-common-dir 2>/dev/null)'
    folders, folder_on_this_system = ["bin"], "bin"
    if may_be_git_bash:
        folders.append("Scripts")
        folder_on_this_system = '$(test "${OS:-}" = Windows_NT && echo Scripts || echo bin)'
    own = [f'"{root}/.venv/{folder}/$0"' for folder in folders]
    steps = (
        # A desktop app's PATH lacks these. The quotes keep an agent from expanding the variable.
        "PATH=$''PATH:~/.local/bin:/opt/homebrew/bin",
        'command -v "$0" >/dev/null && exec "$0" "$@"',
        *(f'[ -x {each} ] && exec {each} "$@"' for each in own),
        f'exec "{repository}/../.venv/{folder_on_this_system}/$0" "$@"',
    )
    return f"sh -c '{'; '.join(steps)}' "


class HookCommandBuilder:
    """Makes one definition's hook commands, and its MCP server."""

    def __init__(self, definition: Definition, disk: Disk) -> None:
        self.definition = definition
        self.tool = definition.tool
        self.agent, self.scope = definition.target
        self.timing = self.agent.timing
        self.disk = disk
        self.schedule = schedule_hooks(self.tool, self.agent, self.scope, definition.gate)
        # What is committed is the same on every system.
        self.is_for_windows = os.name == "nt" and self.scope != "project"
        self.shell = self.agent.windows_shell if self.is_for_windows else self.agent.shell

    def invocations(self) -> dict[str, Invocation]:
        """Return what the launcher is to do at each event."""
        checks = self.schedule.checks
        return {event: self._invocation(event, checks[event]) for event in checks}

    def hook_commands(self) -> list[HookCommand]:
        """Return the commands of the launcher and of the native hooks, in the order of events."""
        commands = [self._launcher_command(each) for each in self.invocations().values()]
        for hook in self.schedule.native_hooks:
            taken = sum(command.event == hook.on for command in commands)
            slot = f"{hook.on}.{taken + 1}" if taken else hook.on
            commands.append(native_entry(self.definition, self.disk, hook, slot, self.shell))

        order = [*EVENTS, *sorted({command.event for command in commands})]
        return sorted(commands, key=lambda command: order.index(command.event))

    def mcp_server(self) -> dict[str, Any] | None:
        """Return the launcher as an MCP server with the tool's checks on edits, if it has any."""
        hooks = self.definition.server_hooks or hooks_for(self.tool, self.agent)
        checks = [check_from(hook) for hook in hooks if is_about_edits(hook, self.agent)]
        if not checks:
            return None
        invocation = self._invocation("mcp", checks).but(agent="mcp")
        program, *words = self._launcher
        return {"command": program, "args": [*words, *invocation.arguments(self._seal("mcp"))]}

    @cached_property
    def _launcher(self) -> list[str]:
        return launcher_for(self.definition, self.disk)

    def _seal(self, slot: str) -> str:
        return str(Seal(self.definition.sealed_as, slot, BLANK_HASH))

    def _invocation(self, event: str, checks: Sequence[Check]) -> Invocation:
        has_rechecked = any(is_rechecked(check, event, self.agent) for check in checks)
        return Invocation(
            name=self.tool.name,
            event=event,
            agent=self.agent.name,
            scope=self.scope,
            only_in=self.definition.tied_to,
            gate=event in self.schedule.gated_events,
            last_look=self.schedule.has_last_look and has_rechecked,
            has_recording_entries=True,
            records=self.schedule.records.get(event),
            checks=tuple(map(self._with_program_folder, checks)),
        )

    def _with_program_folder(self, check: Check) -> Check:
        # Committed files hold no path of this machine.
        if self.scope == "project":
            return check
        folders = found_at(check, self.disk, self.definition.program_folders).split(os.pathsep)
        return check.but(found=os.pathsep.join(map(self._from_home, folders)))

    def _from_home(self, path: str) -> str:
        """Return `path` from `~`, so that a user's settings also work in another home."""
        home = self.disk.home
        if self.scope != "user" or os.name == "nt" or not path.startswith(home + "/"):
            return path
        view = self.definition.target.view(self.disk, self.definition.sealed_as)
        if not is_inside(view.path("{own}"), home):  # other homes may load these settings too
            return path
        return "~" + path[len(home) :]

    # Commands that start the launcher

    def _launcher_command(self, invocation: Invocation) -> HookCommand:
        event = invocation.event
        seal = self._seal(event) if self.agent.seals_commands else ""
        argv = [*self._launcher, *invocation.arguments(seal)]
        if self.is_for_windows:
            shell = self._windows_shell(invocation, argv)
            command = windows = self._windows_command_line(invocation, argv, shell)
        else:
            shell, command = self.shell, self._command_line(invocation, argv)
            windows = self._committed_for_windows(invocation, argv)
        return HookCommand(
            event,
            event,
            command,
            self._timeout(invocation),
            self._tool_kinds(invocation),
            argv=tuple(argv),
            windows=windows,
            includes_mcp="mcp" in (invocation.records or ()) or self._guards_shell(invocation),
            shell=shell,
        )

    def _timeout(self, invocation: Invocation) -> int:
        """Return how long the agent is to wait: the sum for the event's checks, and a margin."""
        seconds = 0.0 if invocation.records is None else RECORDING_SECONDS
        for check in invocation.checks:
            seconds += (
                RULE_SECONDS if check.is_rule else check.timeout * self._runs(check, invocation)
            )
        return min(math.ceil(seconds) + MARGIN_SECONDS, self.agent.max_timeout)

    def _runs(self, check: Check, invocation: Invocation) -> int:
        """Return how often an entry may run a check: on the changed files, and on the project."""
        if check.answers_at(invocation.event, self.agent):
            return 1
        event, is_on_edits = invocation.event, check.on == "post_tool"
        is_delivered = is_on_edits and event in (*self.timing.delivers_at, "post_tool_failure")
        is_last_look = (
            event == "stop" and invocation.last_look and is_rechecked(check, event, self.agent)
        )
        is_gated = is_on_edits and invocation.gate and not check.is_formatter
        runs_beforehand = event == self.schedule.beforehand_at and check.may_run_beforehand(event)
        return int(is_delivered or is_last_look) + int(is_gated or runs_beforehand)

    def _tool_kinds(self, invocation: Invocation) -> tuple[str, ...]:
        """Return the kinds of tool that the entry's matcher needs. An empty tuple means all."""
        event = invocation.event
        is_for_tools = event in ("pre_tool", "post_tool", "post_tool_failure")
        if not is_for_tools or event in self.timing.delivers_at:
            return ()
        kinds: list[str] = [kind for kind in invocation.records or () if kind != "mcp"]
        if invocation.records is not None and not kinds:
            return ()
        for check in invocation.checks:
            if self._is_only_run_beforehand(check, event):
                continue  # it runs before the calls that the entry records
            its_kinds = self._kinds_of(check, event)
            if not its_kinds:
                return ()
            kinds += its_kinds
        return tuple(kinds)

    def _guards_shell(self, invocation: Invocation) -> bool:
        """Return whether the entry guards commands, which an MCP server's tool may be given too."""
        event = invocation.event
        guards = [each for each in invocation.checks if not each.on and each.protocol == "hookseal"]
        return event == "pre_tool" and any("shell" in check.kinds(event) for check in guards)

    def _is_only_run_beforehand(self, check: Check, event: str) -> bool:
        notes_edits = check.on == "post_tool" and event == self.timing.notes_at
        return bool(check.on) and event == self.schedule.beforehand_at and not notes_edits

    def _kinds_of(self, check: Check, event: str) -> tuple[str, ...]:
        kinds = check.kinds(check.on or event)
        if not check.checks_shell_edits(event):
            return kinds
        return ("shell",) if event == "post_tool_failure" else (*kinds, "shell")

    def _command_line(self, invocation: Invocation, argv: list[str]) -> str:
        if self.scope == "project":
            finder = _launcher_finder(self.agent.root_in_shell, self.agent.windows_shell == "sh")
            return self._or_skipped(finder + quoting.join(argv, "sh"), invocation, argv[0], "sh")
        if self.shell == "none" and self._denies_if_skipped(invocation):
            script = self._or_skipped('"$0" "$@"', invocation, argv[0], "sh")
            return quoting.join(["sh", "-c", script, *argv], "sh")
        command = quoting.join([self._from_home(argv[0]), *argv[1:]], self.shell)
        if self.shell != "none" and self._must_not_fail(invocation, argv[0]):
            return self._or_skipped(command, invocation, argv[0], self.shell)
        return command

    def _windows_shell(self, invocation: Invocation, argv: list[str]) -> str:
        """Return the entry's shell: PowerShell, if it can choose and no command suits all."""
        if not self.agent.on_windows.shell_key:
            return self.shell
        if self._must_not_fail(invocation, argv[0]):
            return "powershell"
        if self.shell == "cmd" and '"' in windows_command(argv, "cmd"):
            return "powershell"
        return self.shell

    def _windows_command_line(self, invocation: Invocation, argv: list[str], shell: str) -> str:
        command = windows_command(argv, shell, self.agent.on_windows.adds_call_operator)
        takes_fallback = shell != "none" and not self.agent.on_windows.adds_call_operator
        if takes_fallback and self._must_not_fail(invocation, argv[0]):
            return self._or_skipped(command, invocation, argv[0], shell)
        return command

    def _committed_for_windows(self, invocation: Invocation, argv: list[str]) -> str:
        """Return the second command of a committed entry, if the agent has a key for Windows."""
        if self.scope != "project" or not self.agent.on_windows.command_key:
            return ""
        return self._or_skipped(committed_powershell(argv), invocation, argv[0], "powershell")

    def _must_not_fail(self, invocation: Invocation, program: str) -> bool:
        """Return whether the command needs a fallback answer for when the launcher fails."""
        # Another program's usage error exits 2, which most agents take for a denial.
        if not is_launcher(program):
            return True
        return self._denies_if_skipped(invocation) or self.scope in self.agent.fails_closed

    def _denies_if_skipped(self, invocation: Invocation) -> bool:
        """Return whether a launcher that fails is to deny. At a stop, that would be a loop."""
        event = self.agent.acts_like(invocation.event)
        if event not in self.agent.deny_at or event in STOP_EVENTS:
            return False
        own = [each for each in invocation.checks if each.answers_at(invocation.event, self.agent)]
        return any(check.on_error == "deny" and not check.is_redaction for check in own)

    def _only_starts_turn(self, invocation: Invocation) -> bool:
        """Return whether an entry is at a prompt, and has nothing to tell or to refuse there."""
        if invocation.event == self.agent.ends_turn_at:
            return all(check.on for check in invocation.checks)
        if invocation.event != "prompt_submit" or invocation.event in self.timing.delivers_at:
            return False
        return all(check.on for check in invocation.checks)

    def _or_skipped(self, command: str, invocation: Invocation, program: str, shell: str) -> str:
        """Return the command with an answer for when it fails: a notice, or a denial."""
        name, program = self.tool.name, portable_name(program)
        verdict = Verdict(notice=f"The {name} hook was skipped. Is {program} installed?")
        package = "hookseal" if is_launcher(program) else program
        if self.schedule.tells_of_absence and invocation.event == "prompt_submit":
            how = f"Install {package} with uv tool install or pipx, or into this project's .venv."
            verdict = Verdict(notice=f"The {name} hooks are skipped: {program} does not run. {how}")
        elif self.schedule.tells_of_absence or self._only_starts_turn(invocation):
            verdict = Verdict()  # another entry gives the notice
        if self._denies_if_skipped(invocation):
            reason = (
                f"The {name} guard cannot run, and is set to deny. Ask the user to install"
                f" {package}, so that {program} is on PATH, and then to run its install command."
            )
            verdict = Verdict("deny", reason)
        answer = self.agent.answer(Call(self.agent.name, invocation.event), verdict)
        if answer is None:
            command = quoting.or_else(command, verdict.notice, shell, to_stderr=True)
        else:
            command = quoting.or_else(command, json.dumps(answer), shell)
        if shell == "sh" and self.agent.gets_here_document and not self.is_for_windows:
            return quoting.grouped(command)
        return command
