"""`hook check`."""

import json
import sys
from typing import Any

import click

from hookseal.installer.cli import options
from hookseal.installer.cli.output import say, say_labelled
from hookseal.installer.cli.tool_checks import given_checks
from hookseal.installer.operations import run_checks
from hookseal.installer.targets import open_disk
from hookseal.runtime.on_demand import check_now


@click.command()
@options.tool_options
@options.scope_options
@click.argument("paths", metavar="[FILE]...", nargs=-1, type=click.Path())
def check(paths: tuple[str, ...], **flags: Any) -> None:
    """Run the tool's checks now, and show all that they find.

    With no FILE, scans the whole project. Exits 1 if there is anything to tell, unless that is only
    findings which the baseline has.

    \b
    Example:
      hook check src/app.py
    """
    disk = open_disk()
    invocation = given_checks(disk, flags)
    files = run_checks.existing_files(paths)
    verdict, is_envelope, passes = check_now(invocation, files, disk.project, disk.env)
    if is_envelope and sys.stdout.isatty():  # the envelope, indented for a person
        say(json.dumps(json.loads(verdict.reason), indent=2, ensure_ascii=False))
    elif verdict.reason:
        click.echo(verdict.reason.encode(errors="replace"))
    elif not verdict.notice:
        say("No findings.", err=True)
    if verdict.notice and verdict.notice not in verdict.reason:
        say_labelled("note:", verdict.notice, err=True)
    click.get_current_context().exit(0 if passes else 1)
