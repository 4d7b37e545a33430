"""Installations: a tool's name, an agent and a scope, and the project for one that is tied."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from hookseal.adapters.disk import Disk
from hookseal.adapters.payload import pick
from hookseal.formats.entries import Entry
from hookseal.installer.installed.survey import FileEntries, Unreadable, take_survey
from hookseal.installer.plan.hooks.commands import InstalledCommand, parse_installed_command
from hookseal.installer.plan.hooks.native_forms import without_seal
from hookseal.installer.plan.hooks.quoting import join
from hookseal.installer.plan.hooks.windows import usual_spelling
from hookseal.installer.plan.model import PARTS, Part, is_name_of, plain_name
from hookseal.installer.plan.rules.text import tie_in
from hookseal.installer.targets import Target
from hookseal.runtime.project.worktrees import is_same_project


@dataclass(eq=False, repr=False)
class Installation:
    """All that is sealed with one name, for one agent at one scope."""

    sealed_as: str
    target: Target
    disk: Disk
    files: list[FileEntries] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)  # files that seem to hold more of it

    def entries(self, part: Part) -> list[Entry]:
        return [entry for file in self.files for entry in file.by_part.get(part, ())]

    @property
    def is_certain(self) -> bool:
        """Whether it is more than a seal in an unreadable file that many agents share."""
        return bool(self.files) or any(file.is_config for file in self.unreadable)

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(part for part in PARTS if self.entries(part))

    def hook_command_lines(self, entries: Iterable[Entry] | None = None) -> list[str]:
        """Those in `entries`, or else in all of its hook entries."""
        entries = self.entries("hooks") if entries is None else entries
        return [line for entry in entries for line in self.target.agent.commands_in(entry.value)]

    def commands_in(self, file: FileEntries) -> list[InstalledCommand]:
        """The hook entries and MCP servers in one file that start the launcher."""
        if file.path not in self._commands_by_file:
            self._commands_by_file[file.path] = self._read_commands(file)
        return self._commands_by_file[file.path]

    @cached_property
    def _commands_by_file(self) -> dict[str, list[InstalledCommand]]:
        return {}

    def _read_commands(self, file: FileEntries) -> list[InstalledCommand]:
        lines = self.hook_command_lines(file.by_part.get("hooks", []))
        lines += [_server_command_line(entry) for entry in file.by_part.get("mcp", [])]
        commands = [command for line in lines if (command := parse_installed_command(line))]
        return [self._with_absolute_paths(command) for command in commands]

    def _with_absolute_paths(self, command: InstalledCommand) -> InstalledCommand:
        (program, *words), invocation = command
        checks = tuple(check.but(found=self._from_root(check.found)) for check in invocation.checks)
        launcher = [usual_spelling(self._from_root(program)), *words]
        return InstalledCommand(launcher, invocation.but(checks=checks))

    def _from_root(self, path: str) -> str:
        return self.disk.home + path[1:] if path.startswith("~/") else path

    @cached_property
    def commands(self) -> list[InstalledCommand]:
        return [command for file in self.files for command in self.commands_in(file)]

    @cached_property
    def native_commands(self) -> list[str]:
        return [found for line in self.hook_command_lines() if (found := without_seal(line))]

    def has_native_hooks_in(self, path: str) -> bool:
        files = [file for file in self.files if file.path == path]
        entries = [entry for file in files for entry in file.by_part.get("hooks", ())]
        return any(map(without_seal, self.hook_command_lines(entries)))

    @cached_property
    def what_it_runs(self) -> set[tuple[str, str]]:
        """The event and the command of each of its hooks, in words for a person."""
        runs = set()
        for _, invocation in self.commands:
            if invocation.event == "mcp":
                continue
            for check in invocation.checks:
                runs.add((check.on or invocation.event, check.label))
        for entry in self.entries("hooks"):
            for line in self.hook_command_lines([entry]):
                if native := without_seal(line):
                    runs.add((entry.seal.slot, native))
        return runs

    @property
    def name(self) -> str:
        """The tool's own name."""
        for _, invocation in self.commands:
            if is_name_of(self.sealed_as, invocation.name):
                return invocation.name
        return plain_name(self.sealed_as)

    @cached_property
    def tied_to(self) -> str:
        """The only project in which it runs; empty if it runs in any."""
        if self.target.scope != "user":
            return ""
        if self.commands:
            return self.commands[0].invocation.only_in
        texts = [entry.value for entry in self.entries("rules") if isinstance(entry.value, str)]
        return tie_in("\n".join(texts))

    @cached_property
    def is_for_another_project(self) -> bool:
        return bool(self.tied_to) and not is_same_project(self.tied_to, self.disk.project)

    @property
    def project_is_gone(self) -> bool:
        return bool(self.tied_to) and not os.path.isdir(self.tied_to)

    @property
    def has_gate(self) -> bool:
        return any(invocation.gate for _, invocation in self.commands)

    @property
    def asks_git(self) -> bool:
        """Whether its hooks need git to know what a session has changed."""
        return any(each.records is not None for _, each in self.commands)

    @property
    def is_rules_only(self) -> bool:
        """Whether the user declined all of it but the rules."""
        agent = self.target.agent.name
        declined = any(agent in entry.labels.rules_only for entry in self.entries("rules"))
        return declined and self.parts == ("rules",)


def _server_command_line(entry: Entry) -> str:
    words: list[object] = []
    for key in ("command", "args"):
        value = pick(entry.value, key) or []
        words += value if isinstance(value, list) else [value]
    return join([str(word) for word in words], "sh")


class Inventory:
    """The installations at some targets, whoever's they are."""

    def __init__(
        self,
        disk: Disk,
        targets: Iterable[Target],
        hooks_at: Iterable[Target] = (),
        only: Sequence[Part] = PARTS,
    ) -> None:
        """At the further targets of `hooks_at`, only hooks are looked for."""
        self.disk = disk
        parts = dict.fromkeys(targets, only)
        for target in hooks_at:
            parts.setdefault(target, ("hooks",))
        survey = take_survey(disk, parts)
        self.unreadable = survey.unreadable
        self._by_seal: dict[tuple[str, Target], Installation] = {}
        for file in survey.files:
            self._add(file.sealed_as, file.target).files.append(file)
        for file_at_fault in survey.unreadable:
            for sealed_as in sorted(file_at_fault.names):
                self._add(sealed_as, file_at_fault.target).unreadable.append(file_at_fault)
        self.installations = list(self._by_seal.values())

    def _add(self, sealed_as: str, target: Target) -> Installation:
        return self._by_seal.setdefault(
            (sealed_as, target), Installation(sealed_as, target, self.disk)
        )

    def get(self, sealed_as: str, target: Target) -> Installation | None:
        return self._by_seal.get((sealed_as, target))

    def names(self) -> list[str]:
        return sorted({installation.name for installation in self.installations})

    def named(self, name: str, target: Target | None = None) -> list[Installation]:
        """Those of tools with this name, also any that are tied to other projects."""
        return [
            installation
            for installation in self.installations
            if is_name_of(installation.sealed_as, name) and target in (None, installation.target)
        ]

    def named_here(self, name: str, target: Target | None = None) -> list[Installation]:
        """Those of tools with this name that run in this project."""
        return [each for each in self.named(name, target) if not each.is_for_another_project]
