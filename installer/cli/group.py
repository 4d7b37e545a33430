"""The click group that holds the commands, and loads each one when it is asked for."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any

import click

from hookseal.adapters.keys import check_choice
from hookseal.adapters.tool import Tool
from hookseal.formats.errors import HooksealError
from hookseal.installer.cli.errors import Misuse, Refusal
from hookseal.installer.cli.rewording import REWORDING, Rewording
from hookseal.installer.report import UsageError
from hookseal.runtime import prepare_process

# The key in click's `Context.meta` for the tool whose own CLI is running, if there is one.
OWN_TOOL = "hookseal.tool"
# A tool's own CLI builds the group each time that it starts, so a command's module is imported only
# when that command is asked for.
_COMMANDS = (
    "init",
    "install",
    "status",
    "uninstall",
    "check",
    "baseline",
    "log",
    "pause",
    "resume",
    "agents",
    "doctor",
    "verify",
    "launch",
    "handoff",
    "mcp",
)
# The commands that are not in the module of their own name.
_MODULES = {"resume": "pause"}


class Hooks(click.Group):
    """The commands: for any tool as `hook`, or for one `tool` as part of its own CLI."""

    tool: Tool | None = None
    _left_out: tuple[str, ...] = ()

    def leave_out(self, names: Iterable[str]) -> None:
        """Drop these commands, and `init`, since a tool's own CLI has its definition already."""
        if isinstance(names, str):
            names = [names]
        self._left_out = ("init", *names)
        for name in self._left_out:
            check_choice("without", name, _COMMANDS)

    def list_commands(self, ctx: click.Context) -> list[str]:
        ours = [name for name in _COMMANDS if name not in self._left_out]
        return list(dict.fromkeys([*ours, *self.commands]))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if self.tool and cmd_name == "run":
            return _LauncherCommand("run", hidden=True, add_help_option=False)
        if cmd_name in self.commands or cmd_name not in self.list_commands(ctx):
            return super().get_command(ctx, cmd_name)
        module = import_module(
            f"hookseal.installer.cli.commands.{_MODULES.get(cmd_name, cmd_name)}"
        )
        command: click.Command = getattr(module, cmd_name)
        if self.tool:
            return Rewording(self.tool.name, ctx.command_path, _COMMANDS).command(command)
        return command

    def main(  # type: ignore[override]
        self, args: Sequence[str] | None = None, prog_name: str | None = None, **more: Any
    ) -> Any:
        """Run the group. Given the rest of another parser's arguments, it is `mytool hook`."""
        if prog_name is None and args is not None:
            prog_name = _words_before(args)
        # On Windows, click would expand `*.py`, `~` and variables, however they were quoted.
        more.setdefault("windows_expand_args", False)
        return super().main(args, prog_name, **more)

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command, and turn its errors into ones that click reports without a traceback."""
        ctx.meta[OWN_TOOL] = self.tool
        ctx.meta[REWORDING] = None
        if self.tool:
            ctx.meta[REWORDING] = Rewording(self.tool.name, ctx.command_path, _COMMANDS)
        try:
            return super().invoke(ctx)
        except UsageError as error:
            raise Misuse(error) from None
        except HooksealError as error:
            raise Refusal(error) from None
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            cause = error.strerror or str(error)
            hint = "remove the cause, then run the command again"
            raise Refusal(HooksealError(cause, hint, error.filename)) from None


class _LauncherCommand(click.Command):
    """The launcher under a tool's own name, for projects where only that tool is on PATH."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # that mode is for a shell's completions
            prepare_process()
            from hookseal.runtime.entry import run

            ctx.exit(run(_before_expansion(args)))
        return []


def _before_expansion(args: list[str]) -> list[str]:
    """Return the launcher's arguments as given. On Windows, a tool's click group expands them."""
    start = ["run", *args[:2]]
    for index in range(len(sys.argv)):
        if os.name == "nt" and sys.argv[index : index + len(start)] == start:
            return sys.argv[index + 1 :]
    return args


def program_name() -> str:
    """Return the name that the running program was started by."""
    return re.sub(r"(?i)\.exe$", "", os.path.basename(sys.argv[0]))


def _words_before(args: Sequence[str]) -> str | None:
    """Return the command before `args`, such as "mytool hook", if they end the command line."""
    start = max(1, len(sys.argv) - len(args))
    words = sys.argv[1:start]
    if not words or sys.argv[start:] != list(args):
        return None
    if any(word.startswith("-") for word in words):
        words = words[-1:]  # an option's value cannot be told from a subcommand
    return " ".join([program_name(), *words])
