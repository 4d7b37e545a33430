"""A plan: where one command looks for a tool's entries, and what it wants there."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from hookseal.adapters.diagnostic import Diagnostic, DiagnosticKind
from hookseal.formats.placements import File, Placement
from hookseal.installer.targets import Target
from hookseal.installer.write.noted_extras import SLOT as EXTRA_SLOT
from hookseal.installer.write.noted_extras import ExtraSite


@dataclass(eq=False, repr=False)
class InstallPlan:
    """What one command wants for the entries that are sealed with one name."""

    sealed_as: str
    targets: list[Target]
    sites: list[Placement] = field(default_factory=list)
    wanted: list[Placement] = field(default_factory=list)
    confined: set[str] = field(default_factory=set)  # the files that belong to the project
    served: set[Target] = field(default_factory=set)  # the targets that get anything
    without_hooks: set[Target] = field(default_factory=set)  # those that get none of its hooks
    lacking_events: dict[Target, list[str]] = field(default_factory=dict)
    notes: list[Diagnostic] = field(default_factory=list)
    # The files that may hold something which the tool replaces.
    taking_over: set[str] = field(default_factory=set)
    # For each target whose extras are planned: each site, and whether an extra is wanted there.
    extras: dict[Target, dict[ExtraSite, bool]] = field(default_factory=dict)
    # The files that belong to a local installation, each with its agent.
    local_files: dict[tuple[str, str], None] = field(default_factory=dict)
    _looked_at: set[tuple[str, str]] = field(default_factory=set)  # an agent's name, and a file

    def note(self, target: Target, kind: DiagnosticKind, text: str, hint: str = "") -> None:
        self.notes.append(Diagnostic(kind, text, hint, target.agent.name))

    def look(
        self, target: Target, sites: Iterable[Placement], in_project: bool | None = None
    ) -> None:
        """Unless `in_project` says otherwise, the scope tells whether a file is the project's."""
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
        for placement in placements:
            self.wanted.append(placement.but(agents=(target.agent.name,)))
            self.served.add(target)
            if (target.agent.name, placement.file) not in self._looked_at:
                self.look(target, [placement])
