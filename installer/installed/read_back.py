"""An installation's definition, read back from its own entries. It is for that one alone."""

import ntpath
import os
import re
from collections import Counter
from dataclasses import replace
from typing import Any

from hookseal.adapters.calls import KINDS
from hookseal.adapters.tool import Hook, Tool
from hookseal.formats.entries import Entry
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Value
from hookseal.installer.installed.installations import Installation
from hookseal.installer.plan.hooks.command_words import program_of
from hookseal.installer.plan.hooks.commands import parse_installed_command
from hookseal.installer.plan.hooks.entry_keys import further_keys
from hookseal.installer.plan.hooks.hook_to_check import hook_from
from hookseal.installer.plan.hooks.launcher import can_run, is_launcher
from hookseal.installer.plan.hooks.native_forms import without_seal
from hookseal.installer.plan.model import Definition, Part
from hookseal.installer.plan.rules.places import SLOT as RULES_SLOT
from hookseal.installer.plan.rules.places import without_pointers
from hookseal.runtime.arguments import Invocation

_NUMBERED_SLOT = re.compile(r"(.*?)(?:\.(\d+))?")


def read_back(installation: Installation) -> Definition:
    """It speaks only for the parts that can be read whole: never for a skill or a server of the
    tool's own, nor for hooks of which one was edited past reading."""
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
        program_folders=program_folders(installation),
        is_read_back=True,
        rules_text=rules,
        server_hooks=server_hooks,
    )


def program_folders(installation: Installation) -> dict[str, str]:
    checks = [check for _, invocation in installation.commands for check in invocation.checks]
    try:
        folders = {program_of(check): check.found for check in checks}
    except HooksealError:  # a shell command was edited, and no longer parses
        return {}
    for native in installation.native_commands:
        from hookseal.installer.plan.hooks.native_needs import needs_of  # few tools need it

        if word := needs_of(native).program:
            folder, program = os.path.split(word.text)
            folders.setdefault(program, folder if os.path.isabs(folder) else "")
    return folders


def _launcher(installation: Installation) -> list[str]:
    """The installed one while it runs, and else its name, to be looked for again."""
    if not installation.commands:
        return []
    program, *rest = installation.commands[0].launcher
    if not os.path.isabs(program) or can_run(program):
        return [program, *rest]
    if is_launcher(program):
        return []
    return [ntpath.basename(program), *rest]


def _rules_text(installation: Installation) -> str:
    for entry in installation.entries("rules"):
        if entry.seal.slot == RULES_SLOT and isinstance(entry.value, str):
            return without_pointers(entry.value).strip("\n")
    return ""


def _server_hooks(installation: Installation) -> list[Hook]:
    for _, invocation in installation.commands:
        if invocation.event == "mcp" and not invocation.fault:
            try:
                return [hook_from(check, "post_tool") for check in invocation.checks]
            except HooksealError:
                break
    return []


def _hooks(installation: Installation) -> list[Hook]:
    """All of them, or none: to renew some would be to remove the others."""
    if any(file.is_config for file in installation.unreadable):
        return []
    entries_by_slot: dict[str, list[Entry]] = {}
    for entry in installation.entries("hooks"):
        entries_by_slot.setdefault(entry.seal.slot, []).append(entry)
    try:
        hooks = _launcher_hooks(installation)
        for slot in sorted(entries_by_slot, key=_event_and_number):
            entries = entries_by_slot[slot]
            if not any(map(parse_installed_command, installation.hook_command_lines(entries))):
                hook = _native_hook(installation, slot, entries)
                hooks.append(_with_entry_keys(hook, slot, installation))
    except HooksealError:
        return []
    return hooks


def _launcher_hooks(installation: Installation) -> list[Hook]:
    invocations = [each for _, each in installation.commands if each.event != "mcp"]
    hooks: list[Hook] = []
    # Some entries repeat only some of the checks on edits, so their order comes from another.
    for invocation in sorted(invocations, key=lambda each: _has_only_some(each, installation)):
        if invocation.fault:
            raise HooksealError(invocation.fault, "upgrade hookseal")
        # A check that was moved stands in several entries; only twice in one is it really twice.
        known = Counter(hooks)
        for check in invocation.checks:
            hook = hook_from(check, invocation.event)
            if known[hook]:
                known[hook] -= 1
            else:
                hooks.append(hook)
    return [_with_entry_keys(hook, hook.on, installation) for hook in hooks]


def _with_entry_keys(hook: Hook, slot: str, installation: Installation) -> Hook:
    """With the further keys of the entry in that slot, unless they may be a hand edit."""
    agent = installation.target.agent
    for entry in installation.entries("hooks"):
        is_readable = entry.seal.slot == slot and entry.intact and isinstance(entry.value, dict)
        if is_readable and (keys := further_keys(entry.value, hook.on, agent)):
            return replace(hook, entry={agent.name: keys})
    return hook


def _has_only_some(invocation: Invocation, installation: Installation) -> bool:
    late = installation.target.agent.delivers_late_at
    if invocation.event == installation.target.agent.delivers_at:
        return False
    return invocation.gate or invocation.event in ("post_tool_failure", late)


def _event_and_number(slot: str) -> tuple[str, int]:
    found = _NUMBERED_SLOT.fullmatch(slot)
    assert found
    return found[1], int(found[2] or 1)


def _native_hook(installation: Installation, slot: str, entries: list[Entry]) -> Hook:
    """`entries` is one value in a config file, or one script of ours, or a script and its value."""
    agent = installation.target.agent
    event: Any = _event_and_number(slot)[0]  # any text may be installed, and `Hook` judges it
    values = [entry for entry in entries if isinstance(entry.site, Value)]
    scripts = [entry for entry in entries if not isinstance(entry.site, Value)]
    command = _native_command(installation, scripts, values)
    if command is None:
        raise HooksealError(f"the entry for {slot} holds no command", "install it again")

    settings = _settings(values[0], installation) if values else {}
    matcher, timeout = settings.get("matcher"), settings.get(agent.timeout_key)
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


def _native_command(
    installation: Installation, scripts: list[Entry], values: list[Entry]
) -> str | None:
    """The command as the tool gave it, without what was put around it."""
    for line in installation.hook_command_lines(scripts):
        native = without_seal(line)
        return native or line  # version 1 of a script has nothing around it
    for line in installation.hook_command_lines(values):
        if native := without_seal(line):
            return native
    return None


def _settings(entry: Entry, installation: Installation) -> dict[str, Any]:
    """An entry's keys, over those of its matcher group."""
    elements = installation.disk.data(entry.site.file, *map(str, entry.path))
    return {**elements[entry.at[len(entry.path)]], **entry.value}
