"""What a plan is made from, a `Definition`, and what it comes to, an `InstallPlan`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Literal, NamedTuple

from hookseal.adapters.diagnostic import Diagnostic, DiagnosticKind
from hookseal.adapters.disk import Disk, View
from hookseal.adapters.tool import Hook, Tool
from hookseal.formats.placements import File, Placement
from hookseal.formats.seals import hash_text
from hookseal.installer.targets import Target
from hookseal.installer.write.records import AREAS, Area, ExtraSite
from hookseal.installer.write.records import SLOT as EXTRA_SLOT

Part = Literal["hooks", "rules", "mcp", "skill", "extras"]
PARTS: tuple[Part, ...] = ("hooks", "rules", "mcp", "skill", "extras")
_MAX_START = 50  # which leaves room for the rest within a name's 64 characters
_FURTHER_NAME = re.compile(r"(.+)-in-([0-9a-f]{6})([0-9a-f]{4})")


class Definition(NamedTuple):
    """A tool as it should be for one agent at one scope. A plan takes nothing else."""

    tool: Tool
    target: Target
    # The name in its seals: the tool's, unless another project's tool of that name has taken it.
    sealed_as: str
    # The parts that it defines. Any other part of the installation is left as it is.
    parts: tuple[Part, ...] = PARTS
    # The areas in which its extras, and the files that its `replaces` names, are planned.
    extras_in: tuple[Area, ...] = AREAS
    # The only project in which the tool may run, if it is at user scope and names a project's file.
    tied_to: str = ""
    gate: bool = False
    rules_only: bool = False
    is_installed: bool = False  # the target has an installation of the tool already
    launcher_is_own_cli: bool = False
    # Only to judge generated rules that ask the model to run each command itself.
    leaves_steps_to_model: bool = False
    # For each program, the folders that the installed commands have for it.
    program_folders: Mapping[str, str] = MappingProxyType({})

    # A definition that is read back from an installation has these as they stand there.
    is_read_back: bool = False
    rules_text: str | None = None
    server_hooks: Sequence[Hook] | None = None


@dataclass(eq=False, repr=False)
class InstallPlan:
    """What one command wants for the entries that are sealed with one name."""

    disk: Disk
    sealed_as: str
    targets: list[Target]
    sites: list[Placement] = field(default_factory=list)
    wanted: list[Placement] = field(default_factory=list)
    confined: set[str] = field(default_factory=set)  # the files that belong to the project
    installed_for: set[Target] = field(default_factory=set)  # the targets that get anything
    without_hooks: set[Target] = field(default_factory=set)  # the targets that get no hooks
    lacking_events: dict[Target, list[str]] = field(default_factory=dict)
    read_back: set[Target] = field(default_factory=set)  # the targets with such a definition
    notes: list[Diagnostic] = field(default_factory=list)
    # The files that may hold something which the tool replaces.
    taking_over: set[str] = field(default_factory=set)
    # For each target whose extras are planned: each site, and whether an extra is wanted there.
    extras: dict[Target, dict[ExtraSite, bool]] = field(default_factory=dict)
    # The files that belong to a local installation, each with its agent.
    local_files: dict[tuple[str, str], None] = field(default_factory=dict)
    _looked_at: set[tuple[str, str]] = field(default_factory=set)  # an agent's name, and a file

    def view(self, target: Target) -> View:
        return target.view(self.disk, self.sealed_as)

    def note(self, target: Target, kind: DiagnosticKind, text: str, hint: str = "") -> None:
        self.notes.append(Diagnostic(kind, text, hint, target.agent.name))

    def may_write_config(self, target: Target, what: str) -> bool:
        """Return whether the agent's config can be written without switching the user's off.

        If it cannot, a note says that the agent gets no `what`.
        """
        hidden = target.agent.file_it_would_hide(self.view(target))
        if hidden:
            text = (
                f"gets no {what} at {target.scope} scope, since that would switch off yours in"
                f" {self.disk.shown(hidden)}; --global would not"
            )
            self.note(target, "left_out", text)
        return not hidden

    def look(
        self, target: Target, sites: Iterable[Placement], in_project: bool | None = None
    ) -> None:
        """Add sites to look at. Without `in_project`, the scope says whose files they are."""
        if in_project is None:
            in_project = target.scope != "user"
        for site in sites:
            self.sites.append(site.but(agents=(target.agent.name,)))
            self._looked_at.add((target.agent.name, site.file))
            if in_project:
                self.confined.add(site.file)
            # An extra's value or block is in a file that others may want to commit.
            is_own_file = isinstance(site, File) or not site.slot.startswith(EXTRA_SLOT)
            if in_project and target.scope == "local" and is_own_file:
                self.local_files[site.file, target.agent.name] = None

    def want(self, target: Target, placements: Iterable[Placement]) -> None:
        """Add placements that should be there for a target."""
        for placement in placements:
            self.wanted.append(placement.but(agents=(target.agent.name,)))
            self.wanted[-1].is_read_back = target in self.read_back
            self.installed_for.add(target)
            if (target.agent.name, placement.file) not in self._looked_at:
                self.look(target, [placement])


# Tools of one name can live side by side. The first is sealed with the tool's own name. A further
# tool has `NAME-in-` and ten hex digits: six from its project's path, and four that check the rest,
# so that no tool's own name is mistaken for a further name.


def further_name(name: str, project: str) -> str:
    """Return the name to seal with, where another project's tool has taken `name`."""
    start, digits = _start_of(name), hash_text(project)[:6]
    return f"{start}-in-{digits}{_check_digits(start, digits)}"


def plain_name(sealed_as: str) -> str:
    """Return the tool's own name for a name in a seal, or the start of a very long name."""
    found = _FURTHER_NAME.fullmatch(sealed_as)
    if found and found[3] == _check_digits(found[1], found[2]):
        return found[1]
    return sealed_as


def is_name_of(sealed_as: str, name: str) -> bool:
    """Return whether a name in a seal is the tool's own name, or a further name made from it."""
    if sealed_as == name:
        return True
    plain = plain_name(sealed_as)
    return plain != sealed_as and plain == _start_of(name)


def _start_of(name: str) -> str:
    return name[:_MAX_START].rstrip("-")


def _check_digits(start: str, digits: str) -> str:
    return hash_text(start + digits)[:4]
