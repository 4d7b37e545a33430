"""`hook baseline`."""

from typing import Any

import click

from hookseal.installer.cli import options
from hookseal.installer.cli.output import counted, say, say_labelled
from hookseal.installer.cli.progress import progress_shown
from hookseal.installer.cli.tool_checks import given_checks
from hookseal.installer.operations import run_checks
from hookseal.installer.report import render_notes
from hookseal.installer.targets import open_disk
from hookseal.installer.write.store import Store


@click.command()
@options.tool_options
@options.scope_options
def baseline(**flags: Any) -> None:
    """Record today's findings, so that only new ones count as a regression.

    \b
    Example:
      hook baseline && git add .hookseal
    """
    disk = open_disk()
    invocation = given_checks(disk, flags)
    store = Store(disk)
    with progress_shown():
        change, count, notes = run_checks.record_baseline(invocation, store)
    if change.error:
        raise change.error
    say(f"Recorded {counted(count, 'finding')} in {disk.shown(change.path)}. Commit it.")
    for note in [*notes, *render_notes(store.notes)]:
        say_labelled("note:", note)
