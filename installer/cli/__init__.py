"""The `hook` command, and the same commands under a tool's own CLI."""

from collections.abc import Iterable

import click

from hookseal.adapters.tool import Tool, check_tool
from hookseal.installer.cli.group import Hooks, program_name
from hookseal.runtime import VERSION, prepare_process

__all__ = ["hook_group", "main"]

_SETTINGS = {"help_option_names": ["-h", "--help"]}


def hook_group(tool: Tool, name: str = "hook", *, without: Iterable[str] = ()) -> click.Group:
    """Return the commands for one tool, to add to its own CLI: `mytool hook install`.

    From argparse or typer, call it with the remaining arguments:
    `hook_group(tool).main(args, prog_name="mytool hook")`. That exits when it is done.
    `without` names commands to leave out, such as those that only a linter has a use for.
    """
    check_tool(tool)
    group = Hooks(
        name, help=f"Run {tool.name} from your coding agents.", context_settings=_SETTINGS
    )
    group.tool = tool
    group.leave_out(without)
    return group


@click.group(cls=Hooks, context_settings=_SETTINGS)
@click.version_option(VERSION, prog_name="hookseal")
def cli() -> None:
    """Put a tool's hooks and rules into your coding agents, and take them out again.

    \b
    Example:
      hook install --agent claude --command "ruff check {files}" --files "*.py"
    """


def main() -> None:
    """Run the `hook` or `hookseal` program."""
    prepare_process()
    cli(prog_name=program_name())
