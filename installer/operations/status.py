"""`status`: how each tool stands in each file, for each agent."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.adapters.tool import SCOPES, Scope, Tool
from hookseal.installer.definition.compare import (
    FileState,
    compare,
    expected_of,
    hooks_to_renew,
    states_of,
)
from hookseal.installer.definition.resolve import Resolver
from hookseal.installer.definition.source import Source, as_source
from hookseal.installer.diagnose import diagnose
from hookseal.installer.diagnose.programs import gone_launcher
from hookseal.installer.installed.installations import Installation, Inventory
from hookseal.installer.installed.survey import FileEntries
from hookseal.installer.installed.unsealed import unsealed_rows
from hookseal.installer.operations.detect import agents_in_use
from hookseal.installer.plan.model import Definition
from hookseal.installer.plan.planner import plan_removal
from hookseal.installer.report import Edit, State, Status, worst
from hookseal.installer.targets import (
    ALL,
    Agents,
    Environment,
    Folder,
    Target,
    at_scopes,
    checked_scope,
    choose_agents,
    names_in,
    open_disk,
    usual_target,
)
from hookseal.runtime.session import state as run_state


class Query(NamedTuple):
    """What `status` was asked about, beside the tool."""

    agents: Sequence[str] = ()
    scope: Scope | None = None
    rules_only: bool = False
    committed: bool = False  # judge the project's own bytes alone, and nothing about this machine
    other_tools: bool = False  # list every tool, and not only the given one


class Row(NamedTuple):
    """One line of `hook status`, with the installation and the problems behind it."""

    status: Status
    target: Target
    installation: Installation | None  # None if nothing of it is there, or nothing with a seal
    problems: tuple[Diagnostic, ...] = ()  # `status.problems` has the same, as text


class Examination(NamedTuple):
    """What `status` and `doctor` found."""

    resolver: Resolver
    rows: list[Row]
    notes: list[Diagnostic]
    unlisted: list[Installation]  # outdated, because the manifest does not name their agent


def status(
    tool: Tool | str | None = None,
    agents: Agents = None,
    scope: Scope | None = None,
    project: Folder = None,
    *,
    rules_only: bool = False,
    committed: bool = False,
    env: Environment = None,
) -> list[Status]:
    """Return a row for each tool, agent and file. Executes nothing and writes nothing.

    `tool` is a definition, with which the entries are compared; a name; or None for every tool.
    `committed` judges the project's own bytes alone, and nothing about this machine.
    """
    disk = open_disk(project, env)
    query = Query(names_in(agents), checked_scope(scope), rules_only, committed)
    return [row.status for row in examine(as_source(tool), query, disk).rows]


def examine(source: Source, query: Query, disk: Disk) -> Examination:
    """Return the rows and the notes for a query. Executes nothing and writes nothing."""
    source.check_named_files(disk)
    agents = choose_agents(query.agents)
    targets = at_scopes(agents, query.scope)
    # An entry at another scope can be the reason for a problem at this one.
    surveyed = targets if query.committed else [*targets, *at_scopes(agents, None)]
    inventory = Inventory(disk, surveyed)
    resolver = Resolver(source, inventory)
    installations = _listed(source, query, inventory, targets)
    diagnosis = diagnose(installations, resolver, "ci" if query.committed else "status")

    rows = _Rows(inventory)
    for installation in installations:
        rows.add_installation(installation, diagnosis.problems[installation], query.committed)
        if not (resolver.defines(installation) or installation.is_for_another_project):
            rows.add_states(hooks_to_renew(installation), installation.name)
    if source.tool:
        definitions = _expected_definitions(source.tool, query, targets, resolver)
        rows.add_states(compare(disk, definitions), source.tool.name)
    unlisted = resolver.unlisted() if query.committed else []
    for installation in unlisted:
        rows.add_states(_all_outdated(installation), installation.name)
    rows.add_unreadable(installations, source.name, targets, bool(query.agents))

    all_rows = rows.all() + _unsealed(None if query.other_tools else source.name, targets, disk)
    if source.name and not source.tool:
        all_rows += _missing_rows(source.name, query, targets, all_rows, disk)
    notes = [*_namesake_notes(installations, resolver), *diagnosis.notes]
    return Examination(resolver, sorted(all_rows, key=_order), notes, unlisted)


def _listed(
    source: Source, query: Query, inventory: Inventory, targets: Sequence[Target]
) -> list[Installation]:
    """Return the installations that the query is about."""
    if source.name is None or query.other_tools:
        installations = inventory.installations
    elif source.tool:
        installations = inventory.named_here(source.name)
    else:
        installations = inventory.named_here(source.name) or inventory.named(source.name)
    return [each for each in installations if each.target in targets]


class _Rows:
    """One row for each sealed name, agent and real file, with the worst state that it was given."""

    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self._rows: dict[tuple[str, str, str], Row] = {}

    def all(self) -> list[Row]:
        return list(self._rows.values())

    def add(self, row: Row, sealed_as: str = "") -> None:
        if row.installation:
            sealed_as = row.installation.sealed_as
        key = (sealed_as, row.target.agent.name, os.path.realpath(row.status.path))
        earlier = self._rows.get(key)
        if earlier and row.status.state != "unreadable":
            state = worst([earlier.status.state, row.status.state])
            # A comparison with the definition comes last, and knows which edits are conflicts.
            edits = row.status.edits or earlier.status.edits
            problems = (*earlier.problems, *(it for it in row.problems if it.kind == "conflict"))
            texts = tuple(map(str, problems))
            status = earlier.status._replace(state=state, edits=edits, problems=texts)
            row = earlier._replace(status=status, problems=problems)
        self._rows[key] = row

    def add_installation(
        self, installation: Installation, problems: Sequence[Diagnostic], committed: bool
    ) -> None:
        for file in installation.files:
            if committed and _is_in_no_clone(file):
                continue
            in_file = list(dict.fromkeys(each for each in problems if each.path == file.path))
            self.add(_row_of_file(installation, file, in_file, committed))
        self.add_states(_edited_files(installation, committed), installation.name)

    def add_states(self, states: Iterable[FileState], name: str) -> None:
        for sealed_as, target, path, state, error, edits in states:
            problems = tuple(_as_problem(edit) for edit in edits if edit.conflict)
            if error:
                problems = (Diagnostic.from_error("unreadable", error),)
            texts = tuple(map(str, problems))
            status = Status(name, target.agent.name, target.scope, path, state, texts, None, edits)
            installation = self.inventory.get(sealed_as, target)
            self.add(Row(status, target, installation, problems), sealed_as)

    def add_unreadable(
        self,
        installations: Sequence[Installation],
        name: str | None,
        targets: Sequence[Target],
        agents_are_named: bool,
    ) -> None:
        """Add a row for each unreadable file and each tool that it affects.

        A file affects the tools whose seals it seems to hold. A hook file affects every tool of its
        agent.
        """
        for file in self.inventory.unreadable:
            at_target = [
                each for each in self.inventory.installations if each.target == file.target
            ]
            owners = {
                each.sealed_as: each.name
                for each in at_target
                if each in installations and (file.is_config or each.sealed_as in file.names)
            }
            if file.is_config and agents_are_named and file.target in targets and not at_target:
                owners = {name or "": name or ""}
            for sealed_as, its_name in owners.items():
                state = FileState(sealed_as, file.target, file.path, "unreadable", file.error)
                self.add_states([state], its_name)


def _row_of_file(
    installation: Installation, file: FileEntries, problems: Sequence[Diagnostic], committed: bool
) -> Row:
    name, (agent, scope), disk = installation.name, file.target, installation.disk
    state: State = "installed"
    if not all(entry.intact for entries in file.by_part.values() for entry in entries):
        state = "modified"
    elif not committed and gone_launcher(file):
        state = "stale"

    last_fired = None
    if "hooks" in file.by_part:
        heartbeat = run_state.heartbeat_path(disk.env, name, agent.name, scope, disk.project)
        last_fired = run_state.read(heartbeat).get("time")
    status = Status(
        name, agent.name, scope, file.path, state, tuple(map(str, problems)), last_fired
    )
    return Row(status, file.target, installation, tuple(problems))


def _as_problem(conflict: Edit) -> Diagnostic:
    text = (
        f"conflict: an install cannot update or remove {conflict.subject}, in line {conflict.line}"
    )
    return Diagnostic("conflict", text, "`hook status --diff` shows how it was edited")


def _edited_files(installation: Installation, committed: bool) -> list[FileState]:
    """Return the files with hand edits. A skill's assets have no seal, so no survey sees them."""
    parts = [
        part
        for part in installation.parts
        if part == "skill" or not all(entry.intact for entry in installation.entries(part))
    ]
    if not parts:
        return []
    disk, listed = installation.disk, {file.path: file for file in installation.files}
    plan = plan_removal(disk, installation.sealed_as, [installation.target], parts)
    return [
        file._replace(edits=tuple(edit._replace(conflict=False) for edit in file.edits))
        for file in states_of(plan, disk)
        if file.state == "modified"
        if not (committed and file.path in listed and _is_in_no_clone(listed[file.path]))
    ]


def _is_in_no_clone(file: FileEntries) -> bool:
    return file.area != "project" and "extras" in file.by_part


def _all_outdated(installation: Installation) -> list[FileState]:
    sealed_as, target = installation.sealed_as, installation.target
    return [FileState(sealed_as, target, file.path, "outdated") for file in installation.files]


def _expected_definitions(
    tool: Tool, query: Query, targets: Sequence[Target], resolver: Resolver
) -> list[Definition]:
    """Return the tool's definition for each target where it is installed, or should be."""
    definitions, present = [], set()
    for installation in resolver.inventory.named_here(tool.name):
        target = installation.target
        if target not in targets or not installation.is_certain:
            continue
        if resolver.is_another_tool(installation):
            # The given tool is not missing if an install would only replace this one.
            is_in_its_place = resolver.updated_at(target) is installation
            if not is_in_its_place or target not in resolver.targets_of(target.agent, query.scope):
                continue
        elif resolver.defines(installation):
            definition = resolver.definition_of(installation)
            definitions.append(expected_of(definition, installation))
        present.add(target.agent.name)

    agents = []
    if query.agents or tool.agents:
        agents = choose_agents(query.agents or tool.agents)
    elif not present:
        agents = agents_in_use(resolver) or choose_agents(None)
    for agent in agents:
        for target in resolver.targets_of(agent, query.scope):
            if agent.name not in present and target in targets:
                definitions.append(resolver.given_at(target))
    if query.committed:
        definitions = [each._replace(extras_in=("project",)) for each in definitions]
    if query.rules_only:
        return [definition._replace(parts=("rules",)) for definition in definitions]
    return definitions


def _namesake_notes(
    installations: Sequence[Installation], resolver: Resolver
) -> Iterator[Diagnostic]:
    """Yield a note for each installation that only shares its name with the given tool."""
    given = resolver.disk.shown(resolver.source.manifest) or "the one that was given"
    same_name = resolver.installations() if resolver.source.tool else []
    for each in same_name:
        origin = resolver.records.origin(each.sealed_as, each.target)
        if origin and origin.manifest and origin.manifest == resolver.source.manifest:
            continue  # a personal manifest, seen from the repository that holds it
        if each in installations and each.is_certain and resolver.is_another_tool(each):
            text = (
                f"the `{each.name}` at user scope differs from {given}, which did not install it,"
                " so it is left as it is"
            )
            yield Diagnostic("namesake", text, agent=each.target.agent.name)


def _unsealed(name: str | None, targets: Sequence[Target], disk: Disk) -> list[Row]:
    rows = {}
    for target in targets:
        for status in unsealed_rows(target, disk):
            if name is None or status.name in ("", name):
                key = (status.name, status.agent, os.path.realpath(status.path))
                rows[key] = Row(status, target, None)
    return list(rows.values())


def _missing_rows(
    name: str, query: Query, targets: Sequence[Target], rows: Sequence[Row], disk: Disk
) -> list[Row]:
    """Return a "missing" row for each agent asked about that lacks a tool known only by name."""
    present = {row.status.agent for row in rows if row.status.name in ("", name)}
    if present and not query.agents:
        return []
    absent = []
    for target in targets:
        agent = target.agent
        is_asked_about = not query.agents or not {agent.name, ALL}.isdisjoint(query.agents)
        is_usual = target == usual_target(agent, None, query.scope)
        if not (is_asked_about and is_usual) or agent.name in present:
            continue
        if path := _first_file(target, name, disk):
            status = Status(name, agent.name, target.scope, path, "missing")
            absent.append(Row(status, target, None))
    return absent


def _first_file(target: Target, name: str, disk: Disk) -> str | None:
    """Return the file that an install would write first: the hook file, or else the rules."""
    agent, view = target.agent, target.view(disk, name)
    if target.scope in agent.hook_files:
        return view.path(view.first(agent.hook_files[target.scope]))
    places = agent.rules_candidates(view)
    return view.path(places[0].path) if places else None


def _order(row: Row) -> tuple[str, str, int]:
    return row.status.name, row.target.agent.name, SCOPES.index(row.target.scope)
