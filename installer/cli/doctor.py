"""`hook doctor`."""

import json
from typing import Any

import click

from hookseal.adapters.tool import Tool
from hookseal.installer.cli import options
from hookseal.installer.cli.output import say, say_labelled, show_changes
from hookseal.installer.doctor import bundle, diagnose, repair
from hookseal.installer.report import Status
from hookseal.installer.standing import status
from hookseal.installer.targets import open_disk


@click.command()
@options.tool_options
@options.agent_option("Only this agent; repeat for more.")
@click.option("--fix", is_flag=True, help="Repair what is ours. Never grants trust.")
@click.option(
    "--bundle",
    "bundle_file",
    type=click.Path(dir_okay=False),
    help="Write versions, states and heartbeats for a bug report; no secret or content.",
)
def doctor(agents: tuple[str, ...], fix: bool, bundle_file: str | None, **definition: Any) -> None:
    """Say why an installed hook will not fire, and what to do about it.

    \b
    Examples:
      hook doctor --fix
      hook doctor --bundle report.json
    """
    disk = open_disk()
    given = options.given_tool(disk, definition)
    tool = options.with_own_launcher(given) if isinstance(given, Tool) else None
    # A project's manifest defines one tool, but the doctor is for all that are installed.
    only_one = not definition or any(definition.values())

    def examine() -> list[Status]:
        rows = status(tool or given, agents, project=disk.project)
        if only_one or tool is None:
            return rows
        return rows + [r for r in status(None, agents, project=disk.project) if r.name != tool.name]

    if fix:
        show_changes(repair(examine(), tool, disk), disk)
    rows = examine()
    ailing = [row for row in rows if not row.ok]
    for row in ailing:
        say(f"{row.name or '-'} in {row.agent} ({row.scope}), {disk.shown(row.path)}")
        for text in diagnose(row):
            say_labelled("problem:", text, indent="  ")
    if not ailing:
        say("No problem found. `hook verify` proves it." if rows else "Nothing is installed.")
    if bundle_file:
        with open(bundle_file, "w", encoding="utf-8") as file:
            json.dump(bundle(rows, disk), file, indent=2)
        say(f"Wrote {bundle_file}.")
    click.get_current_context().exit(bool(ailing))
