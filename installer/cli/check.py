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
    """Run the tool's checks now, and show what an agent would be told.

    With no FILE, scans the whole project. Exits 1 if there is anything to tell, unless that is only
    findings which the baseline has.

    \b
    Example:
      hook check src/app.py
    """
    disk = open_disk()
    invocation = given_checks(disk, flags)
    files = run_checks.existing_files(paths)
    verdict, comparison = check_now(invocation, files, disk.project, disk.env)
    if comparison is not None and sys.stdout.isatty():  # the envelope, indented for a person
        say(json.dumps(json.loads(verdict.reason), indent=2, ensure_ascii=False))
    elif verdict.reason:
        click.echo(verdict.reason.encode(errors="replace"))
    elif not verdict.notice:
        say("No findings.", err=True)
    if verdict.notice and verdict.notice not in verdict.reason:
        say_labelled("note:", verdict.notice, err=True)
    if comparison is not None and comparison.baseline is not None:
        has_new_findings = comparison.regressed
    else:
        has_new_findings = bool(verdict.reason)
    click.get_current_context().exit(1 if has_new_findings or verdict.notice else 0)
