"""`hook doctor`."""

import json
from typing import Any

import click

from hookseal.installer.cli import options
from hookseal.installer.cli.next_steps import next_steps
from hookseal.installer.cli.output import say, say_labelled, show_changes, show_notes
from hookseal.installer.operations.doctor import bundle, refuse_other_file, repair
from hookseal.installer.operations.status import Examination, Query, Row, examine
from hookseal.installer.targets import open_disk
from hookseal.installer.write.store import Store

_CAUSES = {
    "outdated": "outdated: the tool's definition, or hookseal, has changed",
    "missing": "missing: nothing is installed here",
    "modified": "modified: it was edited by hand, so uninstall leaves it",
}


@click.command()
@options.tool_options
@options.agent_option("Only this agent; repeat for more.")
@options.scope_options
@click.option("--fix", is_flag=True, help="Repair what is ours. Never grants trust.")
@click.option(
    "--bundle",
    "bundle_file",
    type=click.Path(dir_okay=False),
    help="Write versions, states and heartbeats for a bug report; no secret or content.",
)
def doctor(agents: tuple[str, ...], fix: bool, bundle_file: str | None, **flags: Any) -> None:
    """Say why an installed hook will not fire, and what to do about it.

    \b
    Examples:
      hook doctor --fix
      hook doctor --bundle report.json
    """
    if bundle_file:
        refuse_other_file(bundle_file)
    disk = open_disk()
    source = options.given_source(disk, flags)
    # A project's manifest defines one tool, but the doctor is for all that are installed.
    other_tools = source.is_implicit and not flags.get("name")
    query = Query(agents, options.chosen_scope(), other_tools=other_tools)

    if fix:
        store = Store(disk)
        show_changes(repair(examine(source, query, disk), store), disk)
        show_notes(store.notes)
    examination = examine(source, query, disk)
    faulty = [row for row in examination.rows if not row.status.ok]
    for row in faulty:
        _show_problems(row, examination, flags)
    if not examination.rows:
        say("Nothing is installed.")
    elif not faulty:
        say("No problem found. `hook verify` tries the agents that it can run.")
    show_notes(examination.notes)

    if bundle_file:
        with open(bundle_file, "w", encoding="utf-8") as file:
            json.dump(bundle(examination.rows, disk), file, indent=2)
        say(f"Wrote {bundle_file}.")
    click.get_current_context().exit(bool(faulty))


def _show_problems(row: Row, examination: Examination, flags: dict[str, Any]) -> None:
    status, disk = row.status, examination.resolver.disk
    say(f"{status.name or '-'} in {status.agent} ({status.scope}), {disk.shown(status.path)}")
    if status.state in _CAUSES:
        say_labelled("problem:", _CAUSES[status.state], indent="  ")
        for step in next_steps(status.state, [row], examination, flags):
            say_labelled("hint:", step, indent="  ")
    for text in status.problems:
        say_labelled("problem:", text, indent="  ")
