"""`hook resume`."""

import click

from hookseal.installer.cli import options
from hookseal.installer.cli.output import say, say_labelled
from hookseal.installer.operations import pause as pausing
from hookseal.installer.targets import open_disk
from hookseal.runtime.session.pauses import pause_of


@click.command()
@options.name_option("Only this tool.")
def resume(name: str | None = None) -> None:
    """End a pause.

    \b
    Example:
      hook resume
    """
    disk, name = open_disk(), options.given_name(name)
    has_ended = pausing.resume(disk, name)
    if name and (other := pause_of(name, disk.env)):
        say(f"{name} is still {other}.")
        if other.until is not None:
            say_labelled("hint:", "that pause is for every tool: run `hookseal resume`")
    else:
        say("The pause has ended." if has_ended else "Nothing was paused.")
