"""`hook baseline`."""

from typing import Any

import click

from hookseal.installer.cli import options
from hookseal.installer.cli.output import say
from hookseal.installer.cli.tool_checks import given_checks
from hookseal.installer.operations import run_checks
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
    change, count = run_checks.record_baseline(given_checks(disk, flags), Store(disk))
    if change.error:
        raise change.error
    findings = "1 finding" if count == 1 else f"{count} findings"
    say(f"Recorded {findings} in {disk.shown(change.path)}. Commit it.")
