"""Whether a hook's command is one that a tool's `replaces` names."""

import re
from fnmatch import fnmatchcase

from hookseal.installer.plan.hooks.launcher import portable_name
from hookseal.runtime.project.shell import commands_in, leading_words


def fits_pattern(command: str, pattern: str) -> bool:
    """Return whether a command fits a pattern, in which `*` is any text.

    The program may be in any folder. A line with other operators than the pattern's does not fit,
    since someone has added to it. Only a pattern that starts with `*` is for any line.
    """
    pattern = pattern.strip()
    if not pattern.startswith("*") and _operators(command) != _operators(pattern):
        return False
    glob = re.sub(r"[?[]", r"[\g<0>]", pattern)
    return any(fnmatchcase(each, glob) for each in (command.strip(), _with_bare_program(command)))


def mentions(command: str, name: str) -> bool:
    """Return whether a command has a program or a file of this name, in any folder."""
    return bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", command))


def program_name(command: str) -> str:
    return _with_bare_program(command).partition(" ")[0]


def _operators(line: str) -> list[tuple[str, bool]]:
    """Return, for each of a line's commands, its operator and whether it has a here-document."""
    commands = commands_in(_without_call_operator(line))
    return [(each.operator, bool(each.here_document)) for each in commands if not each.is_nested]


def _with_bare_program(command: str) -> str:
    """Return the command from its program's name on, without a folder or variables before it."""
    line = _without_call_operator(command)
    for word in leading_words(line):
        if not re.match(r"\w+=", word.source):
            return portable_name(word.text) + line[word.start + len(word.source) :]
    return command


def _without_call_operator(command: str) -> str:
    """Return a command without the `&` that PowerShell needs before a quoted program."""
    return command.strip().removeprefix("& ")
