"""`hook agents`."""

import click

from hookseal.installer.capabilities import COLUMNS, LEGEND, describe, summary
from hookseal.installer.cli import options
from hookseal.installer.cli.output import say, show_json, show_notes, table_lines
from hookseal.installer.operations.detect import Detector
from hookseal.installer.targets import broken_plugins, builtin_agents, choose_agents, open_disk


@click.command()
@click.option("--detected", is_flag=True, help="Only the agents that are on this machine.")
@options.json_option
def agents(detected: bool, as_json: bool) -> None:
    """List what each agent can do, whether it is here, and how that is known.

    \b
    Example:
      hook agents --detected
    """
    detector = Detector(open_disk())
    every = [*choose_agents(None), *(agent for agent in builtin_agents() if agent.bridge)]
    is_here = {agent: detector.is_here(agent) for agent in every}
    shown = [agent for agent in every if is_here[agent] or not detected]
    if as_json:
        show_json([{**describe(agent), "detected": is_here[agent]} for agent in shown])
    else:
        cells = [[*summary(agent), "yes" if is_here[agent] else "-"] for agent in shown]
        titles = [column.upper() for column in (*COLUMNS, "Here")]
        for line in table_lines([titles, *cells]):
            say(line)
        say(LEGEND, err=True)
    show_notes(broken_plugins(), err=True)
