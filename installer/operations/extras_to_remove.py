"""The extras of an uninstall: where to look for them, and which of them will stay."""

from collections.abc import Iterator, Sequence

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.tool import Tool
from hookseal.formats.errors import HooksealError
from hookseal.formats.paths import selected_keys
from hookseal.formats.placements import Placement, Value
from hookseal.installer.definition.resolve import Resolver
from hookseal.installer.operations.place import notes_on_unsealed
from hookseal.installer.plan.extras import lost as lost_extras
from hookseal.installer.plan.extras.extras import place_extras
from hookseal.installer.plan.model import Definition
from hookseal.installer.targets import Target
from hookseal.installer.write.jobs import jobs_for
from hookseal.installer.write.records import AREAS, Area, ExtraSite


class ExtrasToRemove:
    """The extras that are sealed with one name. `tool` is their definition, if that is known."""

    def __init__(
        self, tool: Tool | None, sealed_as: str, targets: Sequence[Target], resolver: Resolver
    ) -> None:
        self.tool = tool
        self.sealed_as = sealed_as
        self.targets = targets
        self.records = resolver.records
        self.disk = resolver.disk
        self.installed = [each for each in targets if resolver.inventory.get(sealed_as, each)]

    def unrecorded_sites(self, agents_are_named: bool) -> dict[Target, list[ExtraSite]]:
        """Return where extras may be that this machine has no record of, as in a new clone."""
        found = {target: self._agents_sites(target) for target in self.targets}
        in_project = [target for target in self.targets if target.scope == "project"]
        if in_project:
            known = {site for target in found for site in (*found[target], *self._recorded(target))}
            shared = [*lost_extras.project_sites(self.disk), *lost_extras.git_hook_sites(self.disk)]
            # A search cannot guess a selector that has several keys.
            defined = [site for each in in_project for site, _ in self._defined(each, ("project",))]
            shared += [site for site in defined if any(map(selected_keys, site.path))]
            texts = [site for site in shared if site.kind in ("block", "text")]
            for target in in_project:
                found[target] += texts
            # A value does not say which agents it is for, so only an uninstall for all removes it.
            if not agents_are_named:
                owners = [target for target in in_project if target in self.installed] or in_project
                found[owners[0]] += [site for site in shared if site not in {*texts, *known}]
        return {target: sites for target, sites in found.items() if sites}

    def _recorded(self, target: Target) -> list[ExtraSite]:
        return self.records.extra_sites(self.sealed_as, target)

    def _agents_sites(self, target: Target) -> list[ExtraSite]:
        """Return where extras may be in the agent's own files."""
        sites = lost_extras.agents_sites(self.disk, self.sealed_as, target)
        if target.scope != "user":  # another project may share an extra that is in the home
            return sites
        if self.tool and self.tool.extras:
            return sites + [site for site, _ in self._defined(target, ("agent",))]
        if target in self.installed and not self.records.origin(self.sealed_as, target):
            return sites + lost_extras.own_folder_sites(self.disk, target)
        return sites

    def _defined(
        self, target: Target, areas: tuple[Area, ...]
    ) -> list[tuple[ExtraSite, Placement]]:
        """Return the extras that the tool's definition puts in these areas."""
        if not (self.tool and self.tool.extras):
            return []
        definition = Definition(self.tool, target, self.sealed_as, extras_in=areas)
        return place_extras(definition, self.disk).placements

    def notes(self) -> Iterator[Diagnostic]:
        """Yield a note for each extra that the uninstall will leave."""
        agents = {target.agent.name for target in self.targets if target.scope == "user"}
        here = {site for target in self.targets for site in self._recorded(target)}
        for other in self.records.extras_elsewhere(self.sealed_as, self.targets):
            if other.scope == "user" and other.agent in agents and other.sites[0].area != "agent":
                yield Diagnostic(
                    "kept", f"its extras in {other.folder} stay: to remove them, uninstall there"
                )
            for site in other.sites:
                if site in here and site.area == "agent":
                    shown = self.disk.shown(site.file)
                    yield Diagnostic(
                        "kept", f"its extra in {shown} stays, for its install in {other.folder}"
                    )
        for target in self.installed:
            yield from self._unsealed_values(target)

    def _unsealed_values(self, target: Target) -> Iterator[Diagnostic]:
        """Yield a note for each value that equals an extra, but is not known to be ours."""
        try:
            values = [each for _, each in self._defined(target, AREAS) if isinstance(each, Value)]
        except HooksealError:  # the removal itself reports such a file
            return
        yield from notes_on_unsealed(self.sealed_as, jobs_for(values, values), self.disk)
