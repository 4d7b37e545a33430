"""Masking the secrets in a command or an entry that a note quotes."""

from itertools import pairwise
from typing import Any

from hookseal.formats.entries import Entry
from hookseal.formats.masking import MASK, is_secret_key, masked
from hookseal.formats.placements import Value
from hookseal.formats.shell_text import commands_in


def masked_command(line: str) -> str:
    """Return a command line without the values of its secret options and variables.

    In a config file, the value of `KEY=value` runs to the end of the line. In a command it ends
    with its word, so the line is cut after each such word and masked piece by piece.
    """
    commands = [command for command in commands_in(line) if not command.is_nested]
    words = [word for command in commands for word in (*command.assignments, *command.words)]
    cuts = sorted(word.start + len(word.source) for word in words if "=" in word.source)
    pieces = [line[start:end] for start, end in pairwise([0, *cuts, len(line)])]
    return "".join(masked(piece, file="", text=None, ours=()) for piece in pieces)


def masked_entry(entry: Entry) -> Entry:
    """Return a config file's entry without the secrets in its value."""
    if not isinstance(entry.site, Value):
        return entry
    is_secret = any(is_secret_key(str(key)) for key in entry.path)
    return entry._replace(value=_masked_value(entry.value, is_secret))


def _masked_value(value: Any, is_secret: bool) -> Any:
    if isinstance(value, dict):
        return {
            key: _masked_value(inner, is_secret or is_secret_key(str(key)))
            for key, inner in value.items()
        }
    if isinstance(value, list):
        pairs = pairwise([None, *value])
        return [_masked_value(each, is_secret or _is_secret_option(last)) for last, each in pairs]
    if is_secret:
        return MASK
    return masked_command(value) if isinstance(value, str) else value


def _is_secret_option(word: object) -> bool:
    """Return whether a word is an option such as `--token`, whose value is the next word."""
    if not isinstance(word, str) or "=" in word:
        return False
    return word.startswith("-") and is_secret_key(word)
