"""`hook pause` and `hook resume`."""

import sys

import click

from hookseal.adapters.disk import Disk
from hookseal.adapters.keys import suggestion
from hookseal.formats.errors import HooksealError
from hookseal.installer.cli import options
from hookseal.installer.cli.output import say, say_labelled
from hookseal.installer.installed.installations import Installation, Inventory
from hookseal.installer.operations.pause import end_pause, seconds_of, start_pause
from hookseal.installer.targets import all_targets, builtin_agents, open_disk
from hookseal.runtime.session.pauses import pause_of


@click.command()
@options.name_option("Only this tool. Typed at a terminal, that stops its guards too.")
@click.option("--for", "length", metavar="TIME", default="1h", help="Such as 30m. Default: 1h.")
def pause(length: str, name: str | None = None) -> None:
    """Switch your hooks off for a time, in every project. No config is touched.

    Guards go on guarding, since an agent could run this command too.

    \b
    Example:
      hook pause --for 30m
    """
    disk, name = open_disk(), options.given_name(name)
    seconds = seconds_of(length)
    installations = _installations(disk, name)
    # An agent may give its model a terminal too.
    is_agents = any(agent.shell_variable in disk.env for agent in builtin_agents())
    is_typed = sys.stdin.isatty() and sys.stdout.isatty() and not is_agents
    paused = start_pause(disk, name, seconds, stops_guards=bool(name) and is_typed)

    say(f"{name or 'Every tool'} is {paused}. `hook resume` ends that.")
    if any(each.has_native_hooks for each in installations):
        say_labelled("note:", "a native hook does not start through hookseal, so it still runs")


def _installations(disk: Disk, name: str | None) -> list[Installation]:
    """Return the installations to pause. An unknown name is refused, as it would pause nothing."""
    inventory = Inventory(disk, all_targets())
    if name is None:
        return inventory.installations
    if not inventory.named(name):
        hint = suggestion(name, inventory.names()) if inventory.names() else "see `hook status`"
        raise HooksealError(f"no tool called `{name}` is installed here", hint)
    return inventory.named(name)


@click.command()
@options.name_option("Only this tool.")
def resume(name: str | None = None) -> None:
    """End a pause.

    \b
    Example:
      hook resume
    """
    disk, name = open_disk(), options.given_name(name)
    has_ended = end_pause(disk, name)
    if name and (other := pause_of(name, disk.env)):
        say(f"{name} is still {other}.")
        if other.until is not None:
            say_labelled("hint:", "that pause is for every tool: run `hookseal resume`")
    else:
        say("The pause has ended." if has_ended else "Nothing was paused.")
