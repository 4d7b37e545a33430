"""`hook uninstall`."""

from typing import Any

import click

from hookseal.installer.cli import options
from hookseal.installer.cli.output import say, show_report
from hookseal.installer.operations.uninstall import uninstall as uninstall_tool
from hookseal.installer.targets import open_disk


@click.command()
@options.tool_options
@options.agent_option("Uninstall from this agent; repeat for more. Default: all.")
@options.scope_options
@options.dry_run_option
@click.option("--force", is_flag=True, help="Also remove entries of ours that were edited by hand.")
@options.json_option
def uninstall(
    agents: tuple[str, ...], dry_run: bool, force: bool, as_json: bool, **flags: Any
) -> None:
    """Take out all that the tool installed, and nothing else.

    \b
    Examples:
      hook uninstall
      hook uninstall --name ruff --agent claude
    """
    disk = open_disk()
    source = options.given_source(disk, flags, name_is_enough=True)
    scope = options.chosen_scope()
    report = uninstall_tool(source, agents, scope, disk.project, dry_run=dry_run, force=force)
    show_report(report, disk, as_json)
    if not report.changes and not as_json:
        of_tool = f" of {report.name}" if report.name else ""
        say(f"Nothing{of_tool} is installed there.", err=dry_run)
    click.get_current_context().exit(not report.ok)
