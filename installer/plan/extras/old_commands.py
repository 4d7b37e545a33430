"""Whether a hook's command is one that a tool's `replaces` names."""

import re
from fnmatch import fnmatchcase

from hookseal.installer.plan.hooks.launcher import portable_name

_QUOTED = r"""'[^']*'|"[^"]*\""""
_SUBSTITUTION = r"\$\([^()]*\)"
# Any variables, and PowerShell's call operator, come before the program.
_PROGRAM = rf"\s*(?:& +)?(?:\w+=(?:{_QUOTED}|\S)* +)*((?:{_QUOTED}|\\ |\S)+)"


def fits_pattern(command: str, pattern: str) -> bool:
    """`*` is any text, and the program may be in any folder.

    A line with other operators than the pattern's does not fit: someone has added to it. Only a
    pattern that starts with `*` is for any line.
    """
    pattern = pattern.strip()
    if not pattern.startswith("*") and _operators(command) != _operators(pattern):
        return False
    glob = re.sub(r"[?[]", r"[\g<0>]", pattern)
    return any(fnmatchcase(each, glob) for each in (command.strip(), _with_bare_program(command)))


def mentions(command: str, name: str) -> bool:
    """Whether it has a program or a file of this name, in any folder."""
    return bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", command))


def program_name(command: str) -> str:
    return _with_bare_program(command).partition(" ")[0]


def _operators(command: str) -> list[str]:
    bare = re.sub(rf"{_SUBSTITUTION}|{_QUOTED}|^\s*& |[<>]&|&>", "", command.strip())
    return re.findall(r"[;&|\n]+", bare)


def _with_bare_program(command: str) -> str:
    found = re.match(_PROGRAM, command)
    if not found:
        return command
    program = portable_name(re.sub("[\"']", "", found[1]))
    return program + command[found.end() :].rstrip()
