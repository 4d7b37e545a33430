"""The two answers that replace something. Neither ever approves a call."""

from __future__ import annotations

from hookseal.formats.light_typing import NamedTuple


class Rewrite(NamedTuple):
    """Before a shell call: run this command in the original's place."""

    command: str


class Redact(NamedTuple):
    """After a tool: give the model this text in place of the tool's output."""

    output: str
