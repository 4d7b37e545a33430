"""The names in the seals of tools that are called the same, and live side by side.

The first has the tool's own name. Each further one has `NAME-in-` and ten hex digits: six from its
project's path, and four that check the rest, so that no tool's own name is taken for such a one.
"""

import re

from hookseal.formats.seals import hash_text

_MAX_START = 50  # which leaves room for the rest within a name's 64 characters
_FURTHER = re.compile(r"(.+)-in-([0-9a-f]{6})([0-9a-f]{4})")


def further_name(name: str, project: str) -> str:
    start, digits = _start_of(name), hash_text(project)[:6]
    return f"{start}-in-{digits}{_check_digits(start, digits)}"


def plain_name(sealed_as: str) -> str:
    """The tool's own name, or the start of a very long one."""
    found = _FURTHER.fullmatch(sealed_as)
    if found and found[3] == _check_digits(found[1], found[2]):
        return found[1]
    return sealed_as


def is_name_of(sealed_as: str, name: str) -> bool:
    if sealed_as == name:
        return True
    plain = plain_name(sealed_as)
    return plain != sealed_as and plain == _start_of(name)


def _start_of(name: str) -> str:
    return name[:_MAX_START].rstrip("-")


def _check_digits(start: str, digits: str) -> str:
    return hash_text(start + digits)[:4]
