"""What the installer hands an adapter for each entry."""

from __future__ import annotations

from hookseal.formats.light_typing import NamedTuple


class HookCommand(NamedTuple):
    """One command that an agent is to start at one event."""

    event: str
    slot: str
    command: str  # quoted for the agent, with a seal whose hash is blank
    timeout: int  # in seconds
    kinds: tuple[str, ...] = ()  # the tool kinds that it is for; none means all
    match: str = ""  # a native hook's own matcher
    argv: tuple[str, ...] = ()  # the launcher and its arguments, for a plugin to start
    windows: str = ""  # the command for an agent's Windows key, where one is to be filled
    includes_mcp: bool = False  # beside `kinds`, it is for MCP tools
    shell: str = "sh"  # the shell that `command` is written for


def script(command: HookCommand) -> str:
    """Return a script that starts the command, for an agent whose hooks are files."""
    if command.shell == "cmd":
        return f"@echo off\n\n{command.command}\n"
    return f"#!/bin/sh\n\n{command.command}\n"
