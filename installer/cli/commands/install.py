"""`hook install`."""

from collections.abc import Sequence
from typing import Any

import click

from hookseal.adapters.disk import Disk
from hookseal.formats.errors import HooksealError
from hookseal.installer.cli import options
from hookseal.installer.cli.output import say, show_report
from hookseal.installer.cli.progress import progress_shown
from hookseal.installer.operations.detect import Detector
from hookseal.installer.operations.install import install as install_tool
from hookseal.installer.targets import choose_agents, open_disk


@click.command()
@options.tool_options
@options.agent_option("Install for this agent, or `all`; repeat for more. Default: yours.")
@click.option("--detected", is_flag=True, help="Only for the agents that are on this machine.")
@options.scope_options
@click.option("--rules-only", is_flag=True, help="Install the rules, and no hooks.")
@click.option("--quality-gate", is_flag=True, help="Keep the agent working on new findings.")
@click.option("--trust", is_flag=True, help="Record your trust in these hooks, where one needs it.")
@options.dry_run_option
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
    **flags: Any,
) -> None:
    """Put the tool's hooks and rules into your agents' config.

    \b
    Examples:
      hook install --agent claude --command "ruff check {files}" --files "*.py"
      hook install --pack git --pack files --pack secrets
      hook install --project --dry-run
    """
    disk = open_disk()
    source = options.given_source(disk, flags)
    if detected:
        tools_agents = source.tool.agents if source.tool else ()
        source = source._replace(detected_agents=_detected(agents or tools_agents, disk))
        agents = ()
    with progress_shown():  # a gate's first baseline takes a scan
        report = install_tool(
            source,
            agents or None,
            options.chosen_scope(),
            disk.project,
            rules_only=rules_only,
            quality_gate=quality_gate,
            trust=trust,
            dry_run=dry_run,
            force=force,
        )
    show_report(report, disk, as_json)
    has_written = report.ok and report.diff and not dry_run
    if has_written and not as_json:
        say("Next: start a new agent session. `hook status` shows when a hook last fired.")
    click.get_current_context().exit(not report.ok)


def _detected(among: Sequence[str], disk: Disk) -> tuple[str, ...]:
    """Return the names of the agents that are on this machine. It is an error if none is."""
    detector = Detector(disk)
    found = tuple(agent.name for agent in choose_agents(among) if detector.is_here(agent))
    if not found:
        raise HooksealError("no agent was found on this machine", "name one with --agent")
    return found
