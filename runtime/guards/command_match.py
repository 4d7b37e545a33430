"""The key `command_match`: a regular expression, searched in the raw text of a shell command."""

import re

from hookseal.runtime.guards.time_limit import can_limit, is_long, within_time

_END_OF_LONG_LINE = 2000


def has_match(pattern: str, command: str) -> bool:
    """Return whether a command has a match, as it is or with its continued lines joined."""
    spellings = dict.fromkeys([command, command.replace("\\\n", " ")])
    return any(_search(pattern, each) for each in spellings)


def _search(pattern: str, command: str) -> bool:
    """Search a command. If that is slow, or cannot be timed, long lines lose their middle."""
    try:
        if not is_long(len(command)) or can_limit():
            return bool(within_time(len(command), re.search, pattern, command))
    except TimeoutError:
        pass
    end, lines = _END_OF_LONG_LINE, command.split("\n")
    short = [each if len(each) < 2 * end else f"{each[:end]} {each[-end:]}" for each in lines]
    return any(re.search(pattern, line) for line in dict.fromkeys(short))
