"""Which agents are on this machine, and which agents a project uses."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice

from hookseal.adapters.agent import Agent
from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import is_inside
from hookseal.adapters.programs import find_program
from hookseal.installer.definition.resolve import Resolver
from hookseal.installer.installed.survey import take_survey
from hookseal.installer.operations.apply import remove
from hookseal.installer.plan.rules.hiding import files_in
from hookseal.installer.targets import Target, at_scopes, choose_agents
from hookseal.installer.write.store import Store

_MAX_FILES = 2000  # how many to look at in one directory


class Detector:
    """Finds which agents are here or in use, by their programs and the files that they leave.

    An install leaves files in the same places, and those must not count. The detector learns which
    files are ours by a forced dry-run uninstall of every tool: they are the ones that it would
    delete. Nothing is written.
    """

    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self.agents = choose_agents(None)
        self._ledger = Store(disk).ledger

    @cached_property
    def _ours(self) -> set[str]:
        return _files_an_uninstall_deletes(self.disk, self.agents)

    def is_here(self, agent: Agent) -> bool:
        """Return whether the agent's program is on PATH, or it has files in the home or project."""
        path = self.disk.env.get("PATH", "")
        if any(find_program(program, path) for program in agent.programs):
            return True
        if agent.folder and self._any_sign(agent, [self._folder(agent)]):
            return True
        specific = [sign for sign in agent.signs if sign != "AGENTS.md"]  # many agents read that
        return self._any_sign(agent, self._paths(specific))

    def is_used(self, agent: Agent) -> bool:
        """Return whether the project has files for the agent that hookseal did not make."""
        return self._any_sign(agent, self._paths(agent.signs))

    def _folder(self, agent: Agent) -> str:
        return Target(agent, "user").view(self.disk, "").path("{own}")

    def _paths(self, signs: Iterable[str]) -> list[str]:
        return [os.path.join(self.disk.project, sign) for sign in signs]

    def _any_sign(self, agent: Agent, paths: Iterable[str]) -> bool:
        return any(self._is_sign(agent, path) for path in paths if os.path.exists(path))

    def _is_sign(self, agent: Agent, path: str) -> bool:
        """Return whether an existing path has a file that is not ours, nor another agent's."""
        if self._ledger.made_folder(os.path.realpath(path)) is False:
            return True
        folders = [self._folder(other) for other in self.agents if other.folder]
        nested = [folder for folder in folders if folder != path and is_inside(folder, path)]
        member = path + os.sep if os.path.isdir(path) else path
        files = list(islice(files_in(member), _MAX_FILES))
        if not files:
            return not any(map(os.path.exists, nested))
        for file in files:
            is_another_agents = any(is_inside(file, folder) for folder in nested)
            if not is_another_agents and os.path.realpath(file) not in self._ours:
                return True
        return False


def agents_in_use(resolver: Resolver) -> list[Agent]:
    """Return the agents that are on this machine, have signs in the project, or have the tool."""
    detector = Detector(resolver.disk)
    installations = resolver.inventory.named_here(resolver.name())
    with_the_tool = {each.target.agent.name for each in installations if each.is_certain}
    return [
        agent
        for agent in detector.agents
        if agent.name in with_the_tool or detector.is_here(agent) or detector.is_used(agent)
    ]


def _files_an_uninstall_deletes(disk: Disk, agents: Sequence[Agent]) -> set[str]:
    """Return the real paths of the files that would go if every tool were uninstalled."""
    trial = Disk(disk.project, disk.env)  # a dry run notes its results in the disk that it is given
    targets = at_scopes(agents, None)
    names = {file.sealed_as for file in take_survey(disk, targets).files}
    for sealed_as in sorted(names):
        remove(Store(trial, dry_run=True, force=True), sealed_as, targets)
    return {real for real, text in trial.planned.items() if text is None}
