"""`hook status`."""

from typing import Any

import click

from hookseal.adapters.disk import Disk
from hookseal.installer.cli import options
from hookseal.installer.cli.next_steps import STATES_WITH_A_STEP, next_steps
from hookseal.installer.cli.output import say, say_labelled, show_json, show_notes, table_lines
from hookseal.installer.operations.status import Examination, Query, Row, examine
from hookseal.installer.report import Status
from hookseal.installer.targets import open_disk
from hookseal.installer.write.placed import placed_names
from hookseal.installer.write.store import Store
from hookseal.runtime.session.pauses import pause_of

_TITLES = ("TOOL", "AGENT", "SCOPE", "STATE", "FILE", "LAST FIRED")


@click.command()
@options.tool_options
@options.agent_option("Only this agent; repeat for more.")
@options.scope_options
@click.option("--rules-only", is_flag=True, help="Do not count hooks as missing.")
@click.option("--check", is_flag=True, help="Exit 1 if anything is amiss.")
@click.option("--diff", is_flag=True, help="Show each hand edit of our entries.")
@click.option("--all", "every_tool", is_flag=True, help="With --json or --check: other tools too.")
@options.json_option
def status(
    agents: tuple[str, ...],
    rules_only: bool,
    check: bool,
    diff: bool,
    every_tool: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Show what is installed, and whether it will fire.

    With --check --project, only the committed files count, which suits CI.

    \b
    Examples:
      hook status
      hook status --check --project
    """
    disk, scope = open_disk(), options.chosen_scope()
    source = options.given_source(disk, flags)
    is_for_a_person = not (as_json or check)
    asks_for_one_tool = not source.is_implicit or flags.get("name")
    query = Query(
        agents,
        scope,
        rules_only,
        committed=check and scope == "project",
        other_tools=every_tool or (is_for_a_person and not asks_for_one_tool),
    )
    examination = examine(source, query, disk)
    placed = [] if agents or scope else _placed(None if query.other_tools else source.name, disk)
    if placed and not (source.tool or any(row.installation for row in examination.rows)):
        examination.rows[:] = [row for row in examination.rows if row.status.state != "missing"]
    rows = [*(row.status for row in examination.rows), *placed]

    if as_json:
        show_json([row.as_json() | _pause_key(row, disk) for row in rows])
    else:
        _show_table(examination.rows, placed, disk)
        if diff:
            _show_edits(rows, disk)
        show_notes(examination.notes)
        _show_next_steps(examination, flags)
    click.get_current_context().exit(check and not all(row.ok for row in rows))


def _placed(name: str | None, disk: Disk) -> list[Status]:
    """Return the rows of what `place` has written, for one name or for all."""
    names = [each for each in placed_names(disk) if name in (None, each)]
    if not names:
        return []
    from hookseal.installer.operations.place import inspect_by_name  # which is seldom needed

    return [row for each in names for row in inspect_by_name(each, Store(disk))]


def _pause_key(row: Status, disk: Disk) -> dict[str, str]:
    """Return the `paused` key for a row's JSON, or no key if its tool is not paused."""
    pause = pause_of(row.name, disk.env)
    return {"paused": str(pause)} if pause else {}


def _show_table(rows: list[Row], placed: list[Status], disk: Disk) -> None:
    if not (rows or placed):
        say("Nothing is installed.")
        say_labelled("hint:", "start with `hook init --install`, or `hook install --command ...`")
        return
    cells = [_cells(row.status, _last_fired(row), disk) for row in rows]
    head, *lines = table_lines([_TITLES, *cells, *(_cells(each, "-", disk) for each in placed)])
    say(head)
    for status, line in zip([*(row.status for row in rows), *placed], lines, strict=True):
        say(line)
        for text in status.problems:
            say_labelled("problem:", text, indent="  ")


def _show_next_steps(examination: Examination, flags: dict[str, Any]) -> None:
    for state in STATES_WITH_A_STEP:
        for step in next_steps(state, examination.rows, examination, flags):
            say_labelled("hint:", step)


def _show_edits(rows: list[Status], disk: Disk) -> None:
    edits = {(edit.file, edit.line, edit.diff): edit for row in rows for edit in row.edits}
    for edit in edits.values():
        say(f"\n{disk.shown(edit.file)}, line {edit.line}: {edit.subject} was edited")
        say(edit.diff.rstrip("\n") or "This machine has no record of what was written.")


def _cells(status: Status, last_fired: str, disk: Disk) -> tuple[str, ...]:
    where = (status.name or "-", status.agent or "-", status.scope or "-")
    return (*where, status.state, disk.shown(status.path), last_fired)


def _last_fired(row: Row) -> str:
    """Return when the row's hook last fired. That is not recorded for a native hook."""
    if row.status.last_fired:
        return row.status.last_fired
    for file in row.installation.files if row.installation else ():
        if file.path == row.status.path and any(each.native for each in file.hook_commands):
            return "not known (native)"
    return "-"
