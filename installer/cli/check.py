"""`hook check`, `hook baseline` and `hook mcp`."""

import json
import sys
from typing import Any

import click

from hookseal.adapters.disk import Disk
from hookseal.installer.cli import options
from hookseal.installer.cli.output import say, say_labelled
from hookseal.installer.definition.to_run import resolve_run
from hookseal.installer.operations import run_checks
from hookseal.installer.targets import open_disk
from hookseal.installer.write.store import Store
from hookseal.runtime.arguments import Invocation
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
        objects = comparison.regressed
    else:
        objects = bool(verdict.reason)
    click.get_current_context().exit(1 if objects or verdict.notice else 0)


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


@click.command()
@options.tool_options
@options.scope_options
def mcp(**flags: Any) -> None:
    """Serve the tool's checks over MCP, on stdin and stdout.

    To register them with your agents, put `mcp = true` in hook.toml and install.

    \b
    Example:
      hook mcp
    """
    from hookseal.runtime.mcp_server import serve

    disk = open_disk()
    runnable = resolve_run(options.given_source(disk, flags), options.chosen_scope(), disk)
    # A command that brings its own definition may be started in anyone's project.
    brings_its_own = not flags or any(flags.values())
    if brings_its_own and options.chosen_scope() is None:
        runnable = runnable._replace(scope="user")
    serve(run_checks.invocation_for(runnable, disk), disk.project)


def given_checks(disk: Disk, flags: dict[str, Any]) -> Invocation:
    """The checks on edited files of the tool that a command was given."""
    runnable = resolve_run(options.given_source(disk, flags), options.chosen_scope(), disk)
    return run_checks.invocation_for(runnable, disk)
