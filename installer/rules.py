"""A tool's rules text: its own, or one made from its hooks."""

import os
import re

from hookseal.adapters.disk import Disk, read_bytes
from hookseal.adapters.tool import Hook, Tool
from hookseal.adapters.words import EDITS
from hookseal.formats.errors import HooksealError
from hookseal.formats.text import decode, split_bom, with_lf
from hookseal.installer.hooks import is_tied
from hookseal.runtime.command import FILES, PROJECT

ONLY_IN = "These rules apply only in the project at "


def rules_text(tool: Tool, disk: Disk, scope: str) -> str:
    """Empty if the tool has nothing that a model could act on."""
    text = _given(tool, disk) if tool.rules else generated(tool)
    if text and scope == "user" and ONLY_IN not in text and is_tied(tool, disk.project):
        text += f"\n\n{ONLY_IN}{_code(disk.project)}. In any other, do not follow them."
    return text


def _given(tool: Tool, disk: Disk) -> str:
    rules = "" if tool.rules is None or isinstance(tool.rules, bool) else tool.rules
    path = os.path.join(disk.project, rules)
    if isinstance(rules, str) and not (
        re.fullmatch(r"\S+\.(md|mdc|markdown|txt)", rules) or os.path.isfile(path)
    ):
        return with_lf(rules).strip("\n")
    try:
        raw = read_bytes(path)
        if raw is None:
            raise HooksealError("the rules file does not exist", "check its path")
        text = with_lf(split_bom(decode(raw))[1]).strip("\n")
        if not text.strip():
            raise HooksealError("the rules file is empty", "write the rules, or leave `rules` out")
    except HooksealError as error:
        raise error.at(path) from None
    return text


def generated(tool: Tool) -> str:
    steps = dict.fromkeys(filter(None, (_step(hook, tool) for hook in tool.hooks)))
    return "\n\n".join([f"## {tool.name}", *steps]) if steps else ""


def _step(hook: Hook, tool: Tool) -> str:
    if hook.protocol != "hookseal":
        return ""  # such a command needs a payload, which a model cannot give it
    if hook.on == "post_tool" and set(hook.kinds) & set(EDITS):
        files = ", ".join(map(_code, hook.files)) or "a file"
        but = f" (but not {', '.join(map(_code, hook.exclude))})" if hook.exclude else ""
        when, command = (
            f"After editing {files}{but}",
            hook.command or f"{_check_command(tool)} {FILES}",
        )
    elif hook.on == "stop" and hook.command:
        when, command = "Before you finish", hook.command
    else:
        return ""
    shown = command.strip().replace(FILES, "<the files>").replace(PROJECT, ".")
    if "\n" not in shown:
        return f"{when}, run {_code(shown)} from the project root and fix what it reports."
    fence = _ticks(shown, 3)
    lead = f"{when}, run this from the project root and fix what it reports:"
    return f"{lead}\n\n{fence}\n{shown}\n{fence}"


def _check_command(tool: Tool) -> str:
    """How to run a handler by hand. Users of a tool with its own `hook run` may have no `hook`."""
    *command, last = tool.launcher or [""]
    return (
        " ".join([*command, "check"])
        if command and last == "run"
        else f"hook check --name {tool.name}"
    )


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    pad = " " * ("`" in text)
    return f"{_ticks(text, 1)}{pad}{' '.join(text.splitlines())}{pad}{_ticks(text, 1)}"
