"""How a seal is put on a native command, which has no launcher to take it as an argument.

These forms are stored: only ever add to them.
"""

import re
from typing import NamedTuple

from hookseal.adapters.agent import Agent
from hookseal.formats.carriers import VARIABLE
from hookseal.installer.plan import quoting
from hookseal.runtime.command import needs_shell

_SIGNS = (f"{VARIABLE}=", ": --seal ", "# --seal ", "rem --seal ")
_IN_ENVIRONMENT = rf"(?s)env {VARIABLE}=\S+ (HOOKSEAL_FORMAT=2 )?(.*)"
_IN_FRONT = r"(?s): --seal \S+ ; (?:\{ (.*)\n\}|(.*))"
_IN_CLOSED_COMMENT = r"(?s)(.*?)\s+<# --seal \S+ #>"
_IN_COMMENT = r"(?s)(.*?)\s+(?:#|& rem) --seal \S+( v=2)?"


class NativeCommand(NamedTuple):
    text: str  # without its seal
    marked: bool  # it was written after the first release


def with_seal(command: str, seal: str, agent: Agent, shell: str) -> str:
    if shell == "none":
        if needs_shell(command):
            command = quoting.join(["sh", "-c", command], "sh")
        return f"env {VARIABLE}={seal} HOOKSEAL_FORMAT=2 {command}"
    if not agent.seals_commands:
        return command

    # A comment at the end would swallow what the agent appends, and the payload would run as code.
    if agent.gets_here_document and shell == "sh":
        if re.search(r"[|&;#<\n]", command):
            command = f"{{ {command}\n}}"
        return f": --seal {seal} ; {command}"
    gap = "\n " if "\n" in command else " "  # after a here-document's last line, say
    if agent.gets_here_document and shell == "powershell":
        return f"{command}{gap}<# --seal {seal} #>"

    comment = "& rem" if shell == "cmd" else "#"
    return f"{command}{gap}{comment} --seal {seal} v=2"


def without_seal(command: str) -> NativeCommand | None:
    """None if it has no seal in any of these forms."""
    if not any(sign in command for sign in _SIGNS):  # which spares compiling the patterns
        return None
    if found := re.fullmatch(_IN_ENVIRONMENT, command):
        return NativeCommand(found[2], marked=bool(found[1]))
    if found := re.fullmatch(_IN_FRONT, command):
        return NativeCommand(found[1] or found[2] or "", marked=True)
    if found := re.fullmatch(_IN_CLOSED_COMMENT, command):
        return NativeCommand(found[1], marked=True)
    if found := re.fullmatch(_IN_COMMENT, command):
        return NativeCommand(found[1], marked=bool(found[2]))
    return None
