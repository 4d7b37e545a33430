"""Help and messages are written for `hook`. This rewords them for a tool's own CLI."""

import copy
import re
from collections.abc import Sequence

import click

# The key in click's `Context.meta` for the `Rewording` in force, if there is one.
REWORDING = "hookseal.rewording"
# The options that define a tool. A tool's own CLI has no use for them.
_DEFINING = (
    "name",
    "command",
    "files",
    "on",
    "rules",
    "manifest",
    "deny",
    "ask",
    "command_match",
    "runs",
    "pack",
    "redact",
    "tools",
    "scan",
    "no_recheck",
)


class Rewording:
    """Turns `hook install` into `mytool hook install`, where `path` is "mytool hook"."""

    def __init__(self, tool_name: str, path: str, commands: Sequence[str]) -> None:
        self.tool_name = tool_name
        self.path = path
        # The word "hook", where the name of a command follows it.
        self._hook = rf"hook(?= (?:{'|'.join(commands)})\b)"

    def message(self, text: str) -> str:
        """Reword each `hook ...` between backticks, and drop its --name."""
        pattern = rf"`{self._hook}( \w+)(?: --name [a-z0-9-]+)?"
        return re.sub(pattern, lambda match: f"`{self.path}{match[1]}", text)

    def command(self, command: click.Command) -> click.Command:
        """Return a copy without the options that define a tool, and with its help reworded."""
        command = copy.copy(command)
        # For `check`, --on also says which hooks to try.
        dropped = set(_DEFINING) - ({"on"} if command.name == "check" else set())
        command.params = [param for param in command.params if param.name not in dropped]
        if command.help:
            command.help = self._help(command.help, dropped)
        if command.epilog:
            command.epilog = self._help(command.epilog, dropped)
        return command

    def _help(self, text: str, dropped: set[str]) -> str:
        line_with_defining_option = rf"(?m)^.* --(?:{'|'.join(dropped)})\b.*\n?"
        hook_in_an_example = rf"(?<=[ |&-] ){self._hook}"
        text = re.sub(line_with_defining_option, "", text)
        text = re.sub(r"\bthe tool\b|(?<= add )lint\b", self.tool_name, text)
        text = re.sub(hook_in_an_example, lambda _: self.path, text)
        return self.message(text)


def as_command(text: str) -> str:
    """Return a message, reworded if the running command is part of a tool's own CLI."""
    ctx = click.get_current_context(silent=True)
    rewording: Rewording | None = ctx.meta.get(REWORDING) if ctx else None
    return rewording.message(text) if rewording else text
