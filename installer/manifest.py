"""Reading `hook.toml`."""

import os
import re
from collections.abc import Collection
from dataclasses import fields
from pathlib import Path
from typing import Any

from hookseal.adapters.disk import read_bytes
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import Hook, Tool, suggestion
from hookseal.formats.errors import HooksealError
from hookseal.formats.syntax import open_document
from hookseal.formats.text import decode, line_number, split_bom
from hookseal.installer.hooks import check_from, name_from

TOOL_KEYS = ("name", "agents", "scope", "rules", "skill", "mcp", "replaces", "hook")
HOOK_KEYS = tuple(field.name for field in fields(Hook))


def load_manifest(path: str | os.PathLike[str]) -> Tool:
    """The tool that a `hook.toml` defines. Paths in it start at its own folder."""
    file = os.path.abspath(path)
    try:
        raw = read_bytes(file)
        if raw is None:
            raise HooksealError("there is no such file", "check the path, or run `hook init`")
        return parse_manifest(raw, os.path.dirname(file))
    except HooksealError as error:
        raise error.at(file) from None


def parse_manifest(raw: bytes, folder: str) -> Tool:
    document = open_document(split_bom(decode(raw))[1], "toml")
    at: tuple[str | int, ...] = ()
    try:
        table = dict(document.data)
        _check_keys(table, TOOL_KEYS, HOOK_KEYS, "in a [[hook]] table")
        tables, hooks = table.pop("hook", []), []
        if not (isinstance(tables, list) and all(isinstance(each, dict) for each in tables)):
            raise HooksealError(
                "`hook` is not a list of tables", "write [[hook]], with two brackets"
            )
        for index, each in enumerate(tables):
            at = ("hook", index)
            hooks.append(_hook(each))
        at = ()
        return _tool(table, hooks, folder)
    except HooksealError as error:
        keys = [key for key in re.findall(r"`([^`]+)`", error.cause) if key in document.get(at)]
        guess = ["agents"] if "agent" in error.cause else ["name"] if "name" in error.cause else []
        at = (*at, *(keys or [key for key in guess if key in document.get(at)])[:1])
        error.line = line_number(document.text, document.anchor(at)) if at else 1
        raise


def _check_keys(
    table: dict[str, Any], known: Collection[str], elsewhere: Collection[str], where: str
) -> None:
    for key in table:
        if key not in known:
            hint = f"it belongs {where}" if key in elsewhere else suggestion(key, known)
            raise HooksealError(f"unknown key `{key}`", hint)


def _hook(table: dict[str, Any]) -> Hook:
    _check_keys(table, HOOK_KEYS, TOOL_KEYS, "at the top, above the first [[hook]]")
    hook = Hook(**table)
    check_from(hook)
    for name in hook.agents:
        load_agent(name)
    return hook


def _tool(table: dict[str, Any], hooks: list[Hook], folder: str) -> Tool:
    if "name" not in table:
        if not (hooks and hooks[0].command):
            raise HooksealError("the tool has no name", 'start the file with name = "lint"')
        table["name"] = name_from(hooks[0].command)
    for key in ("rules", "skill"):
        if isinstance(table.get(key), str) and table[key].strip() and "\0" not in table[key]:
            table[key] = Path(folder, table[key])
    tool = Tool(hooks=hooks, **table)
    for name in tool.agents:
        load_agent(name)
    return tool
