"""Comparing what is installed with its definition."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hookseal.adapters.disk import Disk
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Block
from hookseal.installer.installed.installations import Installation
from hookseal.installer.plan.model import Definition, InstallPlan
from hookseal.installer.plan.planner import plan_install
from hookseal.installer.plan.rules.text import asks_to_run_by_hand
from hookseal.installer.report import Edit, State, state_of_file
from hookseal.installer.targets import Target
from hookseal.installer.write.jobs import jobs_for
from hookseal.installer.write.records import InstallationRecords
from hookseal.installer.write.store import Store

_CHANGED_BY_INSTALL: tuple[State, ...] = ("outdated", "missing")


class FileState(NamedTuple):
    """The state of one file, for one agent at one scope."""

    sealed_as: str
    target: Target
    path: str
    state: State
    error: HooksealError | None = None
    edits: tuple[Edit, ...] = ()


def compare(disk: Disk, definitions: Sequence[Definition]) -> list[FileState]:
    """Return the state of each file that the definitions want, or that holds their entries."""
    states: list[FileState] = []
    for scope in dict.fromkeys(definition.target.scope for definition in definitions):
        at_scope = [each for each in definitions if each.target.scope == scope]
        for plan in plan_install(disk, at_scope):
            states += states_of(plan, disk)
    return states


def defines_something_else(definition: Definition, installation: Installation) -> bool:
    """Return whether a definition asks for anything other than what is installed.

    Hooks that an earlier release wrote in other entries are still the same hooks.
    """
    disk = installation.disk
    [plan] = plan_install(disk, [expected_of(definition, installation)])
    if "hooks" in installation.definition.parts:
        given, held = (_plan_of_hooks(each, disk) for each in (definition, installation.definition))
        held.wanted = [each.but(is_read_back=definition.is_read_back) for each in held.wanted]
        if given.wanted == held.wanted:
            plan.sites = [site for site in plan.sites if site not in held.sites]
            plan.wanted = [each for each in plan.wanted if each not in held.wanted]
    return any(file.state in _CHANGED_BY_INSTALL for file in states_of(plan, disk))


def hooks_to_renew(installation: Installation) -> list[FileState]:
    """Return the files in which an install would now write the installed hooks differently."""
    if "hooks" not in installation.definition.parts:
        return []
    try:
        plan = _plan_of_hooks(installation.definition, installation.disk)
    except HooksealError:  # they cannot be installed here, which the diagnosis explains
        return []
    states = states_of(plan, installation.disk)
    return [file for file in states if file.state in _CHANGED_BY_INSTALL]


def _plan_of_hooks(definition: Definition, disk: Disk) -> InstallPlan:
    [plan] = plan_install(disk, [definition._replace(parts=("hooks",))])
    return plan


def states_of(plan: InstallPlan, disk: Disk) -> Iterator[FileState]:
    """Yield the state of each file in a plan for one scope, without editing any."""
    targets = {target.agent.name: target for target in plan.targets}
    store = Store(disk)
    for job in jobs_for(plan.sites, plan.wanted, plan.confined):
        try:
            entry_states, edits = store.examine(plan.sealed_as, job)
        except HooksealError as error:
            if job.wanted:
                for agent in job.agents:
                    yield FileState(plan.sealed_as, targets[agent], job.path, "unreadable", error)
            continue
        by_agent: dict[str, list[State]] = {}
        for entry_state in entry_states:
            for agent in entry_state.agents:
                by_agent.setdefault(agent, []).append(entry_state.state)
        for agent, states in by_agent.items():
            state = state_of_file(states)
            if state != "installed" or not job.is_any_bytes:
                its_edits = edits if state == "modified" else ()
                yield FileState(plan.sealed_as, targets[agent], job.path, state, None, its_edits)


def expected_of(definition: Definition, installation: Installation) -> Definition:
    """Return the definition, less the differences that do not make an installation outdated."""
    return _with_installed_rules_style(
        _without_project_extras(definition, installation), installation
    )


def _without_project_extras(definition: Definition, installation: Installation) -> Definition:
    """Return a user-scope definition without its extras in the project, unless they are due.

    They are due only in a project from which the tool was installed.
    """
    disk, sealed_as, target = installation.disk, installation.sealed_as, installation.target
    if target.scope != "user" or not (definition.tool.extras or definition.tool.replaces):
        return definition
    records = InstallationRecords(disk)
    origin = records.origin(sealed_as, target)
    if origin and origin.project == disk.real_project:
        return definition
    if any(site.area != "agent" for site in records.extra_sites(sealed_as, target)):
        return definition
    return definition._replace(extras_in=("agent",))


def _with_installed_rules_style(definition: Definition, installation: Installation) -> Definition:
    """Return the definition with rules that ask the model to run the checks, if the block does.

    A block that several agents share keeps that wording after the last agent without hooks is
    uninstalled.
    """
    blocks = [each.value for each in installation.entries("rules") if isinstance(each.site, Block)]
    if any(map(asks_to_run_by_hand, blocks)):
        return definition._replace(leaves_steps_to_model=True)
    return definition
