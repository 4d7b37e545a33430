"""The `hook` command, and the same commands under a tool's own CLI."""

import copy
import gc
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from hookseal.adapters.tool import Tool, check_tool
from hookseal.formats.errors import HooksealError
from hookseal.installer.errors import UsageError
from hookseal.runtime import VERSION, prepare_process

__all__ = ["hook_group", "main"]

OWN_TOOL = "hookseal.tool"
# Each command's module, which is imported only when the command is asked for.
_COMMANDS = {
    "init": "init",
    "install": "install",
    "status": "status",
    "uninstall": "uninstall",
    "check": "check",
    "baseline": "check",
    "agents": "agents",
    "doctor": "doctor",
    "verify": "verify",
    "launch": "launch",
    "handoff": "handoff",
    "mcp": "check",
}
_DEFINING = ("name", "command", "files", "on", "rules", "manifest")
_OURS = rf"hook(?= (?:{'|'.join(_COMMANDS)})\b)"


class Refusal(click.ClickException):
    """A `HooksealError` on its way out."""

    def __init__(self, error: HooksealError) -> None:
        super().__init__(as_command(str(error)))

    def show(self, file: Any = None) -> None:
        from hookseal.installer.cli.output import show_error

        show_error(self.message)


class Misuse(Refusal):
    exit_code = 2


class Hooks(click.Group):
    """The commands, for any tool or for one."""

    tool: Tool | None = None

    def list_commands(self, ctx: click.Context) -> list[str]:
        ours = [name for name in _COMMANDS if name != "init" or not self.tool]
        return list(dict.fromkeys([*ours, *self.commands]))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if self.tool and cmd_name == "run":
            return _Run("run", hidden=True, add_help_option=False)
        if cmd_name in self.commands or cmd_name not in self.list_commands(ctx):
            return super().get_command(ctx, cmd_name)
        module = import_module(f"{__name__}.{_COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return _as_theirs(command, ctx.command_path, self.tool.name) if self.tool else command

    def main(  # type: ignore[override]
        self, args: Sequence[str] | None = None, prog_name: str | None = None, **more: Any
    ) -> Any:
        """Called with the rest of another parser's arguments, the group is `mytool hook`."""
        if prog_name is None and args is not None:
            start = max(1, len(sys.argv) - len(args))
            if sys.argv[start:] == list(args) and (words := sys.argv[1:start]):
                has_options = any(word.startswith("-") for word in words)
                prog_name = " ".join([_program(), *(words[-1:] if has_options else words)])
        return super().main(args, prog_name, **more)

    def invoke(self, ctx: click.Context) -> Any:
        ctx.meta[OWN_TOOL] = self.tool
        try:
            return super().invoke(ctx)
        except UsageError as error:
            raise Misuse(error) from None
        except HooksealError as error:
            raise Refusal(error) from None
        except OSError as error:
            if isinstance(error, BrokenPipeError):
                raise  # click ends quietly
            hint = "remove the cause, then run the command again"
            raise Refusal(
                HooksealError(error.strerror or str(error), hint, error.filename)
            ) from None


class _Run(click.Command):
    """The launcher under a tool's own name, for projects where only that tool is on PATH."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # which is a shell asking for completions
            prepare_process()
            from hookseal.runtime.entry import run

            ctx.exit(run(args))
        return []


def _program() -> str:
    return re.sub(r"(?i)\.exe$", "", os.path.basename(sys.argv[0]))


def _reworded(text: str, path: str) -> str:
    """A `hook ...` between backticks, as the tool's own command, which takes no --name."""
    return re.sub(rf"`{_OURS}( \w+)(?: --name [a-z0-9-]+)?", lambda m: f"`{path}{m[1]}", text)


def as_command(text: str) -> str:
    """A message, reworded if it is for a tool's own CLI."""
    ctx = click.get_current_context(silent=True)
    while ctx and not isinstance(ctx.command, Hooks):
        ctx = ctx.parent
    return _reworded(text, ctx.command_path) if ctx and ctx.meta.get(OWN_TOOL) else text


def _their_help(text: str, path: str, name: str) -> str:
    text = re.sub(rf"(?m)^.* --(?:{'|'.join(_DEFINING)})\b.*\n?", "", text)
    text = re.sub(r"\bthe tool\b|(?<= add )lint\b", name, text)
    return _reworded(re.sub(rf"(?<=[ |&-] ){_OURS}", lambda _: path, text), path)


def _as_theirs(command: click.Command, path: str, name: str) -> click.Command:
    """A copy without the options that define a tool, and without their examples."""
    command = copy.copy(command)
    command.params = [param for param in command.params if param.name not in _DEFINING]
    command.help = command.help and _their_help(command.help, path, name)
    command.epilog = command.epilog and _their_help(command.epilog, path, name)
    return command


def hook_group(tool: Tool, name: str = "hook") -> click.Group:
    """The whole command set for one tool, to add to its own CLI: `mytool hook install`.

    From argparse or typer, call it with the remaining arguments:
    `hook_group(tool).main(args, prog_name="mytool hook")`. That exits when it is done.
    """
    check_tool(tool)
    settings = {"help_option_names": ["-h", "--help"]}
    group = Hooks(name, help=f"Run {tool.name} from your coding agents.", context_settings=settings)
    group.tool = tool
    return group


@click.group(cls=Hooks, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="hookseal")
def cli() -> None:
    """Put a tool's hooks and rules into your coding agents, and take them out again.

    \b
    Example:
      hook install --agent claude --command 'ruff check {files}' --files '*.py'
    """


def main() -> None:
    prepare_process()
    try:
        cli(prog_name=_program())
    finally:
        gc.freeze()  # spares the collection at exit
