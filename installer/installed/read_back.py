"""Reading an installation's definition back from its entries."""

import ntpath
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from hookseal.adapters.calls import KINDS
from hookseal.adapters.protocol import Timing
from hookseal.adapters.tool import Hook, Tool
from hookseal.formats.entries import Entry
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Value
from hookseal.installer.installed.entries import SealedEntries
from hookseal.installer.installed.survey import EntryCommand
from hookseal.installer.plan.hooks.command_words import program_of
from hookseal.installer.plan.hooks.entry_keys import further_keys
from hookseal.installer.plan.hooks.hook_to_check import hook_from
from hookseal.installer.plan.hooks.launcher import can_run, is_launcher
from hookseal.installer.plan.model import Definition, Part
from hookseal.installer.plan.rules.places import SLOT as RULES_SLOT
from hookseal.installer.plan.rules.places import without_pointers
from hookseal.runtime.arguments import Check, Invocation


def read_back(installation: SealedEntries) -> Definition:
    """Return an installation's definition, for the parts that can be read back whole.

    A skill or a tool's own MCP server never can. Nor can the hooks, if any was edited so that it no
    longer parses.
    """
    hooks = _hooks(installation)
    server_hooks = _server_hooks(installation)
    rules = _rules_text(installation)
    parts: list[Part] = []
    if hooks:
        parts.append("hooks")
    if rules:
        parts.append("rules")
    if server_hooks:
        parts.append("mcp")
    tool = Tool(installation.name, hooks, launcher=_launcher(installation), mcp=bool(server_hooks))
    return Definition(
        tool,
        installation.target,
        installation.sealed_as,
        tuple(parts),
        tied_to=installation.tied_to,
        gate=installation.has_gate,
        rules_only=installation.is_rules_only,
        program_folders=_program_folders(installation),
        is_read_back=True,
        rules_text=rules,
        server_hooks=server_hooks,
    )


def _program_folders(installation: SealedEntries) -> dict[str, str]:
    """Return the folder that the entries record for each program that they run."""
    checks = [check for _, invocation in installation.launches for check in invocation.checks]
    try:
        folders = {program_of(check): check.found for check in checks}
    except HooksealError:  # a shell command was edited, and no longer parses
        return {}
    for command in installation.hook_commands:
        if command.needs and (word := command.needs.program):
            folder, program = os.path.split(word.text)
            folders.setdefault(program, folder if os.path.isabs(folder) else "")
    return folders


def _launcher(installation: SealedEntries) -> list[str]:
    """Return the installed launcher if it still runs, or else the name to search for.

    An empty list stands for the default launcher.
    """
    if not installation.launches:
        return []
    program, *rest = installation.launches[0].launcher
    if not os.path.isabs(program) or can_run(program):
        return [program, *rest]
    if is_launcher(program):
        return []
    return [ntpath.basename(program), *rest]


def _rules_text(installation: SealedEntries) -> str:
    for entry in installation.entries("rules"):
        if entry.seal.slot == RULES_SLOT and isinstance(entry.value, str):
            return without_pointers(entry.value).strip("\n")
    return ""


def _server_hooks(installation: SealedEntries) -> list[Hook]:
    """Return the checks that hookseal's MCP server offers, as hooks."""
    for _, invocation in installation.launches:
        if invocation.event == "mcp" and not invocation.fault:
            try:
                return [hook_from(check, "post_tool") for check in invocation.checks]
            except HooksealError:
                break
    return []


def _hooks(installation: SealedEntries) -> list[Hook]:
    """Return every hook, or none if any is unreadable: to renew some would remove the rest."""
    if any(file.is_config for file in installation.unreadable):
        return []
    entries_by_slot: dict[str, list[Entry]] = {}
    for entry in installation.entries("hooks"):
        entries_by_slot.setdefault(entry.seal.slot, []).append(entry)
    try:
        hooks = _launcher_hooks(installation)
        for slot in sorted(entries_by_slot, key=_event_and_number):
            entries = entries_by_slot[slot]
            commands = [each for each in installation.hook_commands if each.entry.seal.slot == slot]
            if not any(command.launch for command in commands):
                hook = _native_hook(installation, slot, entries, commands)
                hooks.append(_with_entry_keys(hook, slot, installation))
    except HooksealError:
        return []
    return hooks


def _launcher_hooks(installation: SealedEntries) -> list[Hook]:
    """Return the hooks that run through the launcher, in the order of their definition."""
    invocations = [each for _, each in installation.launches if each.event != "mcp"]
    for invocation in invocations:
        if invocation.fault:
            raise HooksealError(invocation.fault, "upgrade hookseal")
    hooks: list[Hook] = []
    for event, checks in _defining_checks(invocations, installation.target.agent.timing):
        # One check may stand in several of these entries. Within an entry, each copy counts.
        known = Counter(hooks)
        for check in checks:
            hook = hook_from(check, event)
            if known[hook]:
                known[hook] -= 1
            else:
                hooks.append(hook)
    return [_with_entry_keys(hook, hook.on, installation) for hook in hooks]


def _defining_checks(
    invocations: Sequence[Invocation], timing: Timing
) -> Iterator[tuple[str, list[Check]]]:
    """Yield an entry's event, and those of its checks that the definition is read from.

    These are the checks whose main entry it is. Other entries have copies of only some checks,
    which count if the main entry is gone. The entry with the most copies then gives the order.
    """
    installed = {invocation.event for invocation in invocations}
    orphans: list[tuple[str, list[Check]]] = []
    for invocation in invocations:
        event, checks = invocation.event, invocation.checks
        yield event, [each for each in checks if _main_event(each, event, timing) == event]
        copies = [each for each in checks if _main_event(each, event, timing) not in installed]
        orphans.append((event, copies))
    yield from sorted(orphans, key=lambda each: -len(each[1]))


def _main_event(check: Check, event: str, timing: Timing) -> str:
    """Return the event at which a check first runs. `event` is that of an entry which has it."""
    if check.on == "post_tool" and timing.is_deferred:
        return timing.delivers_at[0]
    return check.on or event


def _with_entry_keys(hook: Hook, slot: str, installation: SealedEntries) -> Hook:
    """Return the hook with its entry's additional keys, unless that entry was edited by hand."""
    agent = installation.target.agent
    for entry in installation.entries("hooks"):
        is_readable = entry.seal.slot == slot and entry.intact and isinstance(entry.value, dict)
        if is_readable and (keys := further_keys(entry.value, hook.on, agent)):
            return replace(hook, entry={agent.name: keys})
    return hook


def _event_and_number(slot: str) -> tuple[str, int]:
    """Split a slot such as "stop.2". The first slot of an event has no number."""
    found = re.fullmatch(r"(.*?)(?:\.(\d+))?", slot)
    assert found
    return found[1], int(found[2] or 1)


def _native_hook(
    installation: SealedEntries, slot: str, entries: list[Entry], commands: list[EntryCommand]
) -> Hook:
    """Return the hook in a slot: a value in a config file, a script of ours, or both."""
    agent = installation.target.agent
    event: Any = _event_and_number(slot)[0]  # any text may be installed, and `Hook` judges it
    values = [entry for entry in entries if isinstance(entry.site, Value)]
    command = _native_command(commands)
    if command is None:
        raise HooksealError(f"the entry for {slot} holds no command", "install it again")

    settings = _settings(values[0], installation) if values else {}
    matcher, timeout = settings.get(agent.matcher_key), settings.get(agent.timeout_key)
    # With no kinds and no matcher, a hook at post_tool would be for edits alone.
    kinds = KINDS if event == "post_tool" and not matcher else ()
    return Hook(
        command,
        on=event,
        protocol="native",
        agents=[agent.name],
        match=matcher or None,
        tools=kinds,
        timeout=timeout / agent.timeout_unit if isinstance(timeout, int | float) else Hook.timeout,
    )


def _native_command(commands: list[EntryCommand]) -> str | None:
    """Return a slot's command as the tool gave it, from the slot's script if there is one."""
    for command in commands:
        if not isinstance(command.entry.site, Value):
            return command.native or command.line  # version 1 of a script has nothing around it
    return next((command.native for command in commands if command.native), None)


def _settings(entry: Entry, installation: SealedEntries) -> dict[str, Any]:
    """Return an entry's keys, laid over those of its matcher group."""
    elements = installation.disk.data(entry.site.file, *map(str, entry.path))
    return {**elements[entry.at[len(entry.path)]], **entry.value}
