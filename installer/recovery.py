"""A tool's definition, read back from what is installed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hookseal.adapters.disk import Disk
from hookseal.adapters.tool import Hook, Tool
from hookseal.formats.errors import HooksealError
from hookseal.formats.holder import Entry
from hookseal.formats.markers import split_head
from hookseal.formats.placements import Value
from hookseal.installer.hooks import hook_from
from hookseal.installer.launcher import is_launcher
from hookseal.installer.planning import Recovered, launched_by
from hookseal.installer.problems import launches_of
from hookseal.installer.rules import generated
from hookseal.installer.rules_plan import SLOT, without_pointers
from hookseal.installer.survey import Found, Survey

_NO_TOOL = "give --command 'ruff check {files}', or write a hook.toml with `hook init`"


def only_name(survey: Survey) -> str:
    names = survey.names()
    if len(names) > 1:
        raise HooksealError(
            f"several tools are installed: {', '.join(names)}", "pick one with --name"
        )
    if not names:
        raise HooksealError("no tool is given, and none is installed", _NO_TOOL)
    return names[0]


def recover(name: str, survey: Survey, disk: Disk) -> Tool:
    """The tool as its fullest installation has it."""
    ours = [found for found in survey.found if found.name == name]
    options = [[f for f in ours if f.target == target] for target in survey.targets(name)]
    tools = [tool for found in options if (tool := tool_in(name, found, disk))]
    if not tools and (project := tied_to(ours)):
        cause = f"`{name}` names a file of another project, and runs only there"
        raise HooksealError(cause, f"run this command in {project}")
    if not tools:
        raise HooksealError(f"there is no definition of `{name}`, and none installed", _NO_TOOL)
    fullest = max(tools, key=lambda tool: len(tool.hooks))
    rules = fullest.rules or next((tool.rules for tool in tools if tool.rules), None)
    tool = Recovered(**{**vars(fullest), "rules": rules})
    tool.installed = tuple(survey.targets(name))
    return tool


def tool_in(name: str, found: list[Found], disk: Disk) -> Tool | None:
    """The hooks, rules and MCP server that one agent has at one scope."""
    hooks: dict[Hook, None] = {}
    launcher: list[str] = []
    for one in found:
        for words, invocation in launches_of(one):
            tied_elsewhere = invocation.only_in not in ("", disk.project)
            if invocation.fault or tied_elsewhere:
                return None
            event = "post_tool" if invocation.event == "mcp" else invocation.event
            hooks |= dict.fromkeys(hook_from(check, event) for check in invocation.checks)
            launcher = (
                [] if is_launcher(words[0]) else [re.split(r"[\\/]", words[0])[-1], *words[1:]]
            )
        hooks |= dict.fromkeys(_native_hooks(one, disk))
    entries = {
        part: [e for one in found for e in one.entries.get(part, ())] for part in ("rules", "mcp")
    }
    tool = Tool(name, list(hooks), launcher=launcher, mcp=bool(entries["mcp"]))
    texts = [entry.value for entry in entries["rules"] if entry.seal.slot == SLOT]
    text = without_pointers(split_head(texts[0])[1]).strip("\n") if texts else ""
    if text.strip() and text != generated(tool):
        tool = replace(tool, rules=f"{text}\n")
    return tool if tool.hooks or tool.rules else None


def tied_to(found: list[Found]) -> str:
    return next((entry.only_in for one in found for _, entry in launches_of(one)), "")


def installed_parts(found: list[Found]) -> list[str]:
    """The parts that `tool_in` gives back whole: not a skill, nor a server of the tool's own."""
    parts = {part for one in found for part in one.entries} - {"skill", "mcp"}
    serves = any(entry.event == "mcp" for one in found for _, entry in launches_of(one))
    return [*sorted(parts), *["mcp"] * serves]


def _native_hooks(found: Found, disk: Disk) -> Iterator[Hook]:
    agent = found.target.agent
    for entry in found.entries.get("hooks", ()):
        for command in agent.commands_in(entry.value) if entry.intact else ():
            plain = re.sub(r"^env HOOKSEAL_SEAL=\S+ |\s+(#|& rem) --seal \S+$", "", command)
            # An entry whose command has no seal only names a script of ours.
            if launched_by(command) or (plain == command and isinstance(entry.site, Value)):
                continue
            timeout = _field(entry, disk, "timeout")
            yield Hook(
                plain,
                on=re.sub(r"\.\d+$", "", entry.seal.slot),
                protocol="native",
                agents=[agent.name],
                match=_field(entry, disk, "matcher") or None,
                timeout=timeout / agent.timeout_unit if timeout else Hook.timeout,
            )


def _field(entry: Entry, disk: Disk, key: str) -> Any:
    """A key of an entry, or of its matcher group."""
    if not isinstance(entry.site, Value):
        return None
    group = disk.data(entry.site.file, *map(str, entry.path))[entry.at[len(entry.path)]]
    return entry.value.get(key, group.get(key))
