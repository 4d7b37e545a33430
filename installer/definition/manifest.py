"""Reading `hook.toml`."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from hookseal.adapters.disk import read_bytes
from hookseal.adapters.extras import Extra
from hookseal.adapters.folders import MANIFEST, home_folder, is_inside
from hookseal.adapters.keys import InvalidKey, about_key, suggestion
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import Hook, Tool
from hookseal.formats.documents.base import Document
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import open_document
from hookseal.formats.text import decode, line_number, split_bom
from hookseal.installer.plan.hooks.command_words import GUARD_NAME, name_from
from hookseal.installer.plan.hooks.hook_to_check import check_from
from hookseal.installer.plan.rules.hiding import files_in
from hookseal.installer.targets import ALL
from hookseal.runtime.project.git import checkout_around

TOOL_KEYS = (
    "name",
    "agents",
    "scope",
    "rules",
    "skill",
    "mcp",
    "replaces",
    "quality_gate",
    "hook",
    "extra",
)
HOOK_KEYS = tuple(field.name for field in fields(Hook))
EXTRA_KEYS = tuple(field.name for field in fields(Extra))


def load_manifest(path: str | os.PathLike[str]) -> Tool:
    """Return the tool that a `hook.toml` defines. Paths in the file start at its folder."""
    file = os.path.abspath(path)
    folder, name = os.path.split(file)
    try:
        raw = read_bytes(file)
        if raw is None:
            raise HooksealError("there is no such file", "check the path, or run `hook init`")
        tool = parse_manifest(raw, folder)
    except HooksealError as error:
        raise error.at(file) from None
    # Only the folder is resolved, so a manifest that is a link still belongs to this project.
    return replace(tool, _manifest=os.path.join(os.path.realpath(folder), name))


def parse_manifest(raw: bytes, folder: str) -> Tool:
    """Return the tool that a manifest's bytes define. Paths in the manifest start at `folder`."""
    document = _open(raw)
    table = dict(document.data)
    with _located(document):
        _check_keys(table, TOOL_KEYS, HOOK_KEYS, "in a [[hook]] table")
        hook_tables, extra_tables = _pop_tables(table, "hook"), _pop_tables(table, "extra")
    hooks = []
    for index, hook_table in enumerate(hook_tables):
        with _located(document, "hook", index):
            hooks.append(_hook(hook_table))
    table["extras"] = []
    for index, extra_table in enumerate(extra_tables):
        with _located(document, "extra", index):
            table["extras"].append(_extra(extra_table))
    with _located(document):
        return _tool(table, hooks, folder)


def _open(raw: bytes) -> Document:
    return open_document(split_bom(decode(raw))[1], "toml")


@contextmanager
def _located(document: Document, *table: str | int) -> Iterator[None]:
    """Give an error the line of its key in `table`, or else the line of the table."""
    try:
        yield
    except HooksealError as error:
        key = error.key if isinstance(error, InvalidKey) else None
        error.line = _line_of(document, table, key)
        raise


def _line_of(document: Document, table: tuple[str | int, ...], key: str | None) -> int:
    if key is not None and key in document.get(table):
        return line_number(document.text, document.anchor((*table, key)))
    if table:
        return line_number(document.text, document.anchor(table))
    return 1


def _check_keys(
    table: dict[str, Any], known: Collection[str], elsewhere: Collection[str], where: str
) -> None:
    """Refuse an unknown key. For a key that is known `elsewhere`, the hint says `where`."""
    for key in table:
        if key not in known:
            hint = f"it belongs {where}" if key in elsewhere else suggestion(key, known)
            raise InvalidKey(f"unknown key `{key}`", hint, key=key)


def _pop_tables(table: dict[str, Any], key: str) -> list[dict[str, Any]]:
    tables = table.pop(key, [])
    if not (isinstance(tables, list) and all(isinstance(each, dict) for each in tables)):
        hint = f"write [[{key}]], with two brackets"
        raise InvalidKey(f"`{key}` is not a list of tables", hint, key=key)
    return tables


def _check_agents(names: Iterable[str], key: str = "agents") -> None:
    with about_key(key):
        for name in names:
            load_agent(name)


def _extra(table: dict[str, Any]) -> Extra:
    _check_keys(table, EXTRA_KEYS, TOOL_KEYS, "at the top, above the first table")
    if "file" not in table:
        raise HooksealError("this extra names no `file`", 'add one, such as file = "{settings}"')
    extra = Extra(**table)
    _check_agents(extra.agents)
    return extra


def _hook(table: dict[str, Any]) -> Hook:
    _check_keys(table, HOOK_KEYS, TOOL_KEYS, "at the top, above the first [[hook]]")
    hook = Hook(**table)
    if hook.is_rule and table.get("on", hook.on) != hook.on:
        hint = 'write on = "pre_tool", or give it a command'
        raise InvalidKey("after a tool, it is too late to deny or to ask", hint, key="on")
    check_from(hook)
    _check_agents(hook.agents)
    _check_agents(hook.entry, "entry")
    return hook


def _tool(table: dict[str, Any], hooks: list[Hook], folder: str) -> Tool:
    if "name" not in table and hooks and hooks[0].is_rule:
        table["name"] = GUARD_NAME
    if "name" not in table:
        if not (hooks and hooks[0].command):
            raise HooksealError("the tool has no name", 'start the file with name = "lint"')
        table["name"] = name_from(hooks[0].command)
    if "rules" in table:
        table["rules"] = _from_folder(folder, table["rules"])
    if isinstance(table.get("skill"), list):
        table["skill"] = [_from_folder(folder, each) for each in table["skill"]]
    elif "skill" in table:
        table["skill"] = _from_folder(folder, table["skill"])
    tool = Tool(hooks=hooks, **table)
    _check_agents(name for name in tool.agents if name != ALL)
    if not isinstance(tool.mcp, bool):
        _check_agents(tool.mcp.get("entry", ()), "mcp")
    return tool


def _from_folder(folder: str, named: object) -> object:
    """Return a path joined to `folder`. Any other value is left for `Tool` to refuse."""
    if isinstance(named, str) and named.strip() and "\0" not in named:
        return Path(folder, named)
    return named


def check_named_files(tool: Tool, project: str, home: str | None = None) -> None:
    """Refuse a project's manifest if its rules or skills lie outside the project.

    Rules and skills are copied into files that get committed, so a stranger's clone must not reach
    beyond its git checkout (outside git, the manifest's folder), nor into `.git`.
    """
    manifest = tool._manifest or os.path.join(os.path.realpath(project), MANIFEST)
    folder = os.path.dirname(manifest)
    checkout = checkout_around(folder, home or home_folder(os.environ))
    root = checkout or folder
    paths = [("skill", skill) for skill in tool.skill_folders]
    if isinstance(tool.rules, str | os.PathLike):
        paths.insert(0, ("rules", os.fspath(tool.rules)))
    for key, named in paths:
        real = os.path.realpath(os.path.join(project, named))
        if not is_inside(real, root):
            bounds = "the git checkout" if checkout else "the manifest's folder"
            raise _refusal_of_path(manifest, key, f"leads out of {bounds}, to {real}")
        # A skill's links may lead anywhere in its own folder, and that may hold `.git`.
        links = filter(os.path.islink, files_in(real + os.sep))
        for reached in (real, *map(os.path.realpath, links)):
            if _is_in_git_folder(reached, root):
                raise _refusal_of_path(manifest, key, f"leads into .git, to {reached}")


def _is_in_git_folder(path: str, root: str) -> bool:
    # Lower case, for file systems that ignore it.
    return is_inside(path, root) and ".git" in path[len(root) :].lower().split(os.sep)


def _refusal_of_path(manifest: str, key: str, cause: str) -> HooksealError:
    line = _line_of(_open(read_bytes(manifest) or b""), (), key)
    hint = f"put the file in the checkout, or, if you trust it, pass --manifest {MANIFEST}"
    return HooksealError(f"`{key}` {cause}", hint, manifest, line)
