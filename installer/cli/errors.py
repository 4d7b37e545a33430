"""The errors that end a command. click prints them, and exits with their code."""

from typing import Any

import click

from hookseal.formats.errors import HooksealError
from hookseal.installer.cli.output import show_error
from hookseal.installer.cli.rewording import as_command


class Refusal(click.ClickException):
    """A `HooksealError` as click reports it: the cause, a hint, and exit code 1."""

    def __init__(self, error: HooksealError) -> None:
        super().__init__(as_command(str(error)))

    def show(self, file: Any = None) -> None:
        show_error(self.message)


class Misuse(Refusal):
    """A refusal that the command line is to blame for."""

    exit_code = 2
