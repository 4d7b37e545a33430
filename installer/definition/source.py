"""Which tool a command was given: by flags, by a manifest, in Python, or only by its name."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import MANIFEST
from hookseal.adapters.tool import Hook, Tool
from hookseal.formats.errors import HooksealError
from hookseal.formats.seals import check_name
from hookseal.formats.text import MAX_BYTES
from hookseal.installer.definition.manifest import check_named_files, load_manifest, parse_manifest
from hookseal.installer.plan.hooks.command_words import name_from, name_of_rules
from hookseal.installer.report import UsageError

NO_TOOL_HINT = 'give --command "ruff check {files}", or write a hook.toml with `hook init`'


class Source(NamedTuple):
    """The tool that a command was given.

    Without a `tool`, each installation's definition is read back from its entries. Without a `name`
    either, the command is about whatever is installed.
    """

    name: str | None = None
    tool: Tool | None = None
    # The tool is from the project's hook.toml, which the user did not name and may not have read.
    is_implicit: bool = False
    launcher_is_own_cli: bool = False
    # For `install --detected`: the agents on this machine, which replace the tool's `agents`.
    detected_agents: tuple[str, ...] = ()

    @property
    def manifest(self) -> str:
        """The file that defines the tool; empty for flags, Python and standard input."""
        return self.tool._manifest if self.tool else ""

    def check_named_files(self, disk: Disk) -> None:
        """Refuse the project's implicit manifest if it names files outside its checkout."""
        if self.tool and self.is_implicit:
            check_named_files(self.tool, disk.project, disk.home)


class ToolFlags(NamedTuple):
    """The command-line flags that define a tool."""

    name: str | None = None
    command: str | None = None
    files: tuple[str, ...] = ()
    on: str | None = None
    rules: str | None = None
    manifest: str | None = None
    deny: str | None = None
    ask: str | None = None
    command_match: str | None = None
    runs: tuple[str, ...] = ()
    pack: tuple[str, ...] = ()
    redact: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    scan: str | None = None
    no_recheck: bool = False


def as_source(given: Source | Tool | str | None) -> Source:
    """Return a library caller's tool, or its name, as a `Source`."""
    if isinstance(given, Source):
        return given
    if isinstance(given, Tool):
        return Source(given.name, given)
    if given is not None:
        check_name(given)
    return Source(given)


def source_of_own_cli(tool: Tool, own_command: tuple[str, ...]) -> Source:
    """Return the source for a tool's own CLI, which is also the launcher unless the tool has one.

    The manifest's path is dropped, so that the CLI defines the tool wherever its package lies.
    """
    tool = replace(tool, _manifest="")
    if tool.launcher or not own_command:
        return Source(tool.name, tool)
    return Source(tool.name, replace(tool, launcher=own_command), launcher_is_own_cli=True)


def source_of_flags(flags: ToolFlags, disk: Disk, *, name_is_enough: bool = False) -> Source:
    """Return the tool that the flags define, or else a manifest's tool, or else just a name.

    `name_is_enough` is for a command that need not read the project's manifest if it has a name.
    """
    try:
        if flags.name is not None:
            check_name(flags.name)
        tool = _tool_of_flags(flags)
    except HooksealError as error:
        raise UsageError(error.cause, error.hint) from None
    if tool:
        return Source(tool.name, tool)
    if flags.manifest:
        tool = _load(flags.manifest, disk)
        tool = replace(tool, name=flags.name or tool.name)
        return Source(tool.name, tool)
    if flags.name and name_is_enough:
        return Source(flags.name)
    return _source_of_project(flags.name, disk)


def _source_of_project(name: str | None, disk: Disk) -> Source:
    """Return the tool of the project's manifest, unless `name` is that of another tool."""
    path = os.path.join(disk.project, MANIFEST)
    if not os.path.lexists(path):
        return Source(name)
    try:
        tool = _load(path, disk)
    except HooksealError:
        if name and f'"{name}"' not in disk.text(path):
            return Source(name)  # a broken manifest must not stand in the way of another tool
        raise
    if name not in (None, tool.name):
        return Source(name)
    return Source(tool.name, tool, is_implicit=True)


def _tool_of_flags(flags: ToolFlags) -> Tool | None:
    has_reason_or_command = any(each is not None for each in (flags.command, flags.deny, flags.ask))
    has_hook = has_reason_or_command or bool(flags.pack or flags.redact)
    is_narrowed = any((flags.files, flags.on, flags.tools, flags.command_match, flags.runs))
    if is_narrowed and not (has_reason_or_command or flags.redact):
        cause = "--files, --on, --tools, --runs and --command-match describe a command"
        raise HooksealError(cause, "add --command, --deny or --ask")
    if flags.command is None and (flags.scan is not None or flags.no_recheck):
        raise HooksealError("--scan and --no-recheck describe a command", "add --command")
    if not has_hook and flags.rules is None:
        return None
    if flags.manifest:
        raise HooksealError("--manifest defines the whole tool", "leave out --command and --rules")
    if not (has_hook or flags.name):
        raise HooksealError("rules alone do not say what the tool is called", "add --name")
    hooks = [_hook_of_flags(flags)] if has_reason_or_command else []
    packs: Any = dict.fromkeys(pack for each in flags.pack for pack in each.split(","))
    hooks += [Hook(pack=pack) for pack in packs]
    if flags.redact:
        narrowed = _hook_of_flags(flags, redact=flags.redact) if not has_reason_or_command else None
        hooks.append(narrowed or Hook(redact=flags.redact))
    rules = Path(flags.rules).absolute() if flags.rules else flags.rules
    return Tool(flags.name or _name_of(hooks), hooks, rules=rules)


def _name_of(hooks: list[Hook]) -> str:
    return name_of_rules(hooks) if hooks[0].command is None else name_from(hooks[0].command)


def _hook_of_flags(flags: ToolFlags, redact: tuple[str, ...] = ()) -> Hook:
    event: Any = flags.on or Hook.on  # any text may be typed, and `Hook` judges it
    kinds: Any = [kind for each in flags.tools for kind in each.split(",")]
    return Hook(
        flags.command,
        deny=flags.deny,
        ask=flags.ask,
        on=event,
        tools=kinds,
        command_match=flags.command_match,
        runs=flags.runs,
        redact=redact,
        files=flags.files,
        scan=True if flags.scan is None else flags.scan,
        recheck=not flags.no_recheck,
    )


def _load(path: str, disk: Disk) -> Tool:
    """Return the tool in the manifest at `path`, where "-" is standard input."""
    if path != "-":
        return load_manifest(path)
    try:
        return parse_manifest(sys.stdin.buffer.read(MAX_BYTES + 1), disk.project)
    except HooksealError as error:
        raise error.at("standard input") from None
