"""`hook status`."""

from typing import Any

import click

from hookseal.adapters.disk import Disk
from hookseal.adapters.tool import Tool
from hookseal.installer import standing
from hookseal.installer.cli import options
from hookseal.installer.cli.output import say, say_labelled, show_json, table_lines
from hookseal.installer.report import Status
from hookseal.installer.targets import open_disk

_NEXT = {
    "outdated": "`hook install` updates what is outdated",
    "missing": "`hook install` adds what is missing",
    "modified": "a modified entry stays as it is; `hook install --force` replaces it",
}


@click.command()
@options.tool_options
@options.agent_option("Only this agent; repeat for more.")
@options.scope_options
@click.option("--rules-only", is_flag=True, help="Do not count hooks as missing.")
@click.option("--check", is_flag=True, help="Exit 1 if anything is amiss.")
@options.json_option
def status(
    agents: tuple[str, ...], rules_only: bool, check: bool, as_json: bool, **definition: Any
) -> None:
    """Show what is installed, and whether it will fire.

    With --check --project, only the committed files count, which suits CI.

    \b
    Examples:
      hook status
      hook status --check --project
    """
    disk, scope = open_disk(), options.chosen_scope()
    tool = options.given_tool(disk, definition)
    tool = options.with_own_launcher(tool) if isinstance(tool, Tool) else tool
    committed = check and scope == "project"
    rows = standing.status(
        tool, agents, scope, disk.project, rules_only=rules_only, committed=committed
    )
    if as_json:
        show_json([row.as_json() for row in rows])
    else:
        _show(rows, disk)
    click.get_current_context().exit(check and not all(row.ok for row in rows))


def _show(rows: list[Status], disk: Disk) -> None:
    if not rows:
        say("Nothing is installed.")
        say_labelled("hint:", "start with `hook init`, or `hook install --command ...`")
        return
    cells = [
        (
            r.name or "-",
            r.agent or "",
            r.scope or "",
            r.state,
            disk.shown(r.path),
            r.last_fired or "-",
        )
        for r in rows
    ]
    head, *lines = table_lines([("TOOL", "AGENT", "SCOPE", "STATE", "FILE", "LAST FIRED"), *cells])
    say(head)
    for row, line in zip(rows, lines, strict=True):
        say(line)
        for text in row.problems:
            say_labelled("problem:", text, indent="  ")
    for state, step in _NEXT.items():
        if any(row.state == state for row in rows):
            say_labelled("hint:", step)
