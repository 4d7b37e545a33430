"""`uninstall`: take out what carries a tool's seal, and nothing else."""

from collections.abc import Sequence

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.tool import Scope, Tool
from hookseal.formats.seals import check_name
from hookseal.installer.definition.resolve import Resolver
from hookseal.installer.definition.source import Source, as_source
from hookseal.installer.diagnose.after_uninstall import notes_after_uninstall
from hookseal.installer.installed.installations import Installation, Inventory
from hookseal.installer.installed.survey import traces
from hookseal.installer.operations.apply import remove, unfinished_agents
from hookseal.installer.operations.extras_to_remove import ExtrasToRemove
from hookseal.installer.operations.place import retract_by_name
from hookseal.installer.report import Report, render_notes
from hookseal.installer.targets import (
    Agents,
    Environment,
    Folder,
    Target,
    at_scopes,
    choose_agents,
    names_in,
    open_disk,
)
from hookseal.installer.write.store import Store


def uninstall(
    tool: Tool | str | Source,
    agents: Agents = None,
    scope: Scope | None = None,
    project: Folder = None,
    *,
    dry_run: bool = False,
    force: bool = False,
    env: Environment = None,
) -> Report:
    """Take out all that carries the tool's seal. Its name is enough.

    With no `agents` or no `scope`, that is for all of them. An entry that someone has edited is
    left, and reported, unless `force` is given. A tool of that name that is tied to another project
    is left too, for as long as that project is there.
    """
    if not isinstance(tool, Tool | Source):
        check_name(tool)
    source, disk, named = as_source(tool), open_disk(project, env), names_in(agents)
    targets = at_scopes(choose_agents(named), scope)
    inventory = Inventory(disk, targets)
    if source.name is None and not inventory.installations:
        _refuse_unreadable_config(inventory)
        return Report("", dry_run=dry_run)
    resolver = Resolver(source, inventory)
    name = resolver.name()

    to_remove, notes = _choose_installations(name, targets, resolver, scope)

    store = Store(disk, dry_run, force)
    changes = []
    for sealed_as, its_targets in to_remove.items():
        extras = ExtrasToRemove(source.tool, sealed_as, its_targets, resolver)
        unrecorded = extras.unrecorded_sites(agents_are_named=bool(named))
        notes += extras.notes()
        for change in remove(store, sealed_as, its_targets, unrecorded):
            if not change.error or _may_hold(change.path, sealed_as, inventory, bool(named)):
                changes.append(change)
        for target in its_targets:
            if not dry_run and target.agent.name not in unfinished_agents(changes):
                resolver.records.forget_origin(sealed_as, target)

    if not named and scope is None:  # what `place` wrote is for no agent, and has no scope
        changes += retract_by_name(name, store)

    notes += store.notes
    notes += notes_after_uninstall(name, targets, inventory)
    return Report(name, tuple(changes), tuple(render_notes(notes)), dry_run)


def _refuse_unreadable_config(inventory: Inventory) -> None:
    """Raise the error of an unreadable hook file, since a tool may be installed in it."""
    for file in inventory.unreadable:
        if file.is_config:
            raise file.error.at(file.path)


def _choose_installations(
    name: str, targets: Sequence[Target], resolver: Resolver, scope: str | None
) -> tuple[dict[str, list[Target]], list[Diagnostic]]:
    """Return the targets to remove each sealed name from, and notes on what is to stay."""
    # Every target is searched for the plain name, since records of trust can outlast the entries.
    to_remove = {name: list(targets)}
    notes = []
    for installation in resolver.inventory.named(name):
        if reason := _reason_to_leave(installation, resolver, scope):
            notes.append(Diagnostic("kept", reason, agent=installation.target.agent.name))
            if installation.sealed_as == name:
                to_remove[name].remove(installation.target)
        elif installation.sealed_as != name:
            to_remove.setdefault(installation.sealed_as, []).append(installation.target)
    return to_remove, notes


def _reason_to_leave(installation: Installation, resolver: Resolver, scope: str | None) -> str:
    """Return why an installation must stay; empty if it is to be removed."""
    name = installation.name
    if installation.is_for_another_project:
        if installation.project_is_gone:
            return ""
        return f"the `{name}` of {installation.tied_to} stays: to remove it, uninstall there"
    if resolver.source.is_implicit and scope is None and resolver.was_made_elsewhere(installation):
        return (
            f"the `{name}` at user scope stays, since it is not this project's:"
            " `hook uninstall --global` removes it"
        )
    return ""


def _may_hold(path: str, sealed_as: str, inventory: Inventory, agents_are_named: bool) -> bool:
    """Return whether the tool may have entries in a file that does not parse."""
    for file in inventory.unreadable:
        is_expected = agents_are_named or inventory.get(sealed_as, file.target)
        if file.path == path and file.is_config and is_expected:
            return True
    return sealed_as in traces(path)
