"""What the entries with one seal show about their tool: its name, its parts, what it runs."""

from dataclasses import dataclass, field
from functools import cached_property

from hookseal.adapters.disk import Disk, View
from hookseal.formats.entries import Entry
from hookseal.installer.installed.survey import EntryCommand, FileEntries, Unreadable
from hookseal.installer.plan.hooks.commands import InstalledCommand
from hookseal.installer.plan.model import PARTS, Part, is_name_of, plain_name
from hookseal.installer.plan.rules.text import tie_in
from hookseal.installer.targets import Target


@dataclass(eq=False, repr=False)
class SealedEntries:
    """The entries that are sealed with one name, for one agent at one scope."""

    sealed_as: str
    target: Target
    disk: Disk
    files: list[FileEntries] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)  # files that seem to hold more

    @property
    def view(self) -> View:
        return self.target.view(self.disk, self.sealed_as)

    def entries(self, part: Part) -> list[Entry]:
        return [entry for file in self.files for entry in file.by_part.get(part, ())]

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(part for part in PARTS if self.entries(part))

    @property
    def hook_commands(self) -> list[EntryCommand]:
        return [command for file in self.files for command in file.hook_commands]

    @cached_property
    def launches(self) -> list[InstalledCommand]:
        """The hook commands and MCP servers that start the launcher."""
        return [launch for file in self.files for launch in file.launches]

    @cached_property
    def what_it_runs(self) -> set[tuple[str, str]]:
        """The event and the command of each hook, in words for a person."""
        runs = {(each.entry.seal.slot, each.native) for each in self.hook_commands if each.native}
        for _, invocation in self.launches:
            if invocation.event != "mcp":
                runs |= {(each.on or invocation.event, each.label) for each in invocation.checks}
        return runs

    @property
    def command_labels(self) -> set[str]:
        """The commands in `what_it_runs`, without their events."""
        return {command for _, command in self.what_it_runs}

    @cached_property
    def name(self) -> str:
        """The tool's own name. The name in the seal may have a suffix, to keep it unique."""
        for _, invocation in self.launches:
            if is_name_of(self.sealed_as, invocation.name):
                return invocation.name
        return plain_name(self.sealed_as)

    @cached_property
    def tied_to(self) -> str:
        """The only project in which the tool runs; empty if it runs in any."""
        if self.target.scope != "user":
            return ""
        if self.launches:
            return self.launches[0].invocation.only_in
        texts = [entry.value for entry in self.entries("rules") if isinstance(entry.value, str)]
        return tie_in("\n".join(texts))

    @property
    def has_native_hooks(self) -> bool:
        return any(command.native for command in self.hook_commands)

    @property
    def has_gate(self) -> bool:
        return any(invocation.gate for _, invocation in self.launches)

    @property
    def asks_git(self) -> bool:
        """Whether the hooks need git to know what a session has changed."""
        return any(each.records is not None for _, each in self.launches)

    @property
    def is_rules_only(self) -> bool:
        """Whether the user installed the tool with --rules-only."""
        agent = self.target.agent.name
        is_labelled = any(agent in entry.labels.rules_only for entry in self.entries("rules"))
        return is_labelled and self.parts == ("rules",)
