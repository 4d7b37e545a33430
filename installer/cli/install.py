"""`hook install` and `hook uninstall`."""

from dataclasses import replace
from typing import Any

import click

from hookseal.adapters.disk import Disk
from hookseal.formats.errors import HooksealError
from hookseal.installer import operations
from hookseal.installer.cli import options
from hookseal.installer.cli.output import say, say_labelled, show_changes, show_json
from hookseal.installer.planning import Recovered
from hookseal.installer.report import Report
from hookseal.installer.survey import take_survey
from hookseal.installer.targets import at_scopes, choose_agents, open_disk

_dry_run = click.option("--dry-run", is_flag=True, help="Print the diff, and write nothing.")


@click.command()
@options.tool_options
@options.agent_option("Install for this agent; repeat for more. Default: all.")
@click.option("--detected", is_flag=True, help="Only for the agents that are on this machine.")
@options.scope_options
@click.option("--rules-only", is_flag=True, help="Install the rules, and no hooks.")
@click.option("--quality-gate", is_flag=True, help="Keep the agent working on new findings.")
@click.option("--trust", is_flag=True, help="Record your trust in these hooks, where one needs it.")
@_dry_run
@click.option("--force", is_flag=True, help="Overwrite entries of ours that were edited by hand.")
@options.json_option
def install(
    agents: tuple[str, ...],
    detected: bool,
    rules_only: bool,
    quality_gate: bool,
    trust: bool,
    dry_run: bool,
    force: bool,
    as_json: bool,
    **definition: Any,
) -> None:
    """Put the tool's hooks and rules into your agents' config.

    \b
    Examples:
      hook install --agent claude --command 'ruff check {files}' --files '*.py'
      hook install --detected --project --dry-run
    """
    disk = open_disk()
    tool = options.required_tool(disk, definition)
    for_all = not (agents or tool.agents or detected or isinstance(tool, Recovered))
    if detected:
        agents = _detected(disk, agents or tuple(tool.agents))
    report = operations.install(
        replace(tool, agents=agents) if detected else tool,
        None if detected else agents,
        options.chosen_scope(),
        disk.project,
        rules_only=rules_only,
        quality_gate=quality_gate,
        trust=trust,
        dry_run=dry_run,
        force=force,
    )
    _show(report, disk, as_json)
    if for_all and not as_json:
        say_labelled("hint:", "that was every agent; --detected keeps to those you have", dry_run)
    if report.ok and report.diff and not (as_json or dry_run):
        say("Next: start a new agent session. `hook status` shows when a hook last fired.")
    click.get_current_context().exit(not report.ok)


def _detected(disk: Disk, among: tuple[str, ...]) -> tuple[str, ...]:
    from hookseal.installer.detection import Detector

    detector = Detector(disk)
    found = tuple(agent.name for agent in choose_agents(among) if detector.is_here(agent))
    if not found:
        raise HooksealError("no agent was found on this machine", "name one with --agent")
    return found


@click.command()
@options.tool_options
@options.agent_option("Uninstall from this agent; repeat for more. Default: all.")
@options.scope_options
@_dry_run
@click.option("--force", is_flag=True, help="Also remove entries of ours that were edited by hand.")
@options.json_option
def uninstall(
    agents: tuple[str, ...], dry_run: bool, force: bool, as_json: bool, **definition: Any
) -> None:
    """Take out all that the tool installed, and nothing else.

    \b
    Examples:
      hook uninstall
      hook uninstall --name ruff --agent claude
    """
    disk, scope = open_disk(), options.chosen_scope()
    name = options.given_tool(disk, definition)
    if name is None:
        survey = take_survey(disk, at_scopes(choose_agents(agents), scope))
        for bad in () if survey.names() else survey.unreadable:
            if bad.is_config:
                raise bad.error.at(bad.path)
        name = options.required_name(None, lambda: survey) if survey.names() else None
    report = Report("", dry_run=dry_run)
    if name is not None:
        report = operations.uninstall(
            name, agents, scope, disk.project, dry_run=dry_run, force=force
        )
    _show(report, disk, as_json)
    if not (report.changes or as_json):
        say(f"Nothing{f' of {report.name}' * bool(report.name)} is installed there.", dry_run)
    click.get_current_context().exit(not report.ok)


def _show(report: Report, disk: Disk, as_json: bool) -> None:
    if as_json:
        show_json(report.as_json())
        return
    if report.dry_run:  # the diff alone goes to stdout, to be piped
        click.echo(report.diff.encode(), nl=False)
        show_changes([c for c in report.changes if c.error or c.modified], disk, err=True)
        say("Dry run: nothing was written." if report.diff else "Nothing would change.", err=True)
    else:
        show_changes(report.changes, disk)
    for note in report.notes:
        say_labelled("note:", note, report.dry_run)
