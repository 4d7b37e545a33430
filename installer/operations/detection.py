"""Which agents are on this machine, and which a project uses. Files that we made are no sign."""

import os
import shutil
from collections.abc import Iterable
from itertools import islice

from hookseal.adapters.agent import Agent
from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import is_inside
from hookseal.installer.installed.survey import take_survey
from hookseal.installer.operations.apply import remove
from hookseal.installer.plan.rules_hiding import files_in
from hookseal.installer.targets import Target, at_scopes, choose_agents
from hookseal.installer.write.store import Store


class Detector:
    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self.agents = choose_agents(None)
        self._ledger = Store(disk).ledger
        # Ours are the files that would go if every tool were uninstalled.
        trial = Disk(disk.project, disk.env)
        targets = at_scopes(self.agents, None)
        for sealed_as in sorted({file.sealed_as for file in take_survey(disk, targets).files}):
            remove(Store(trial, dry_run=True, force=True), sealed_as, targets)
        self._ours = {real for real, text in trial.planned.items() if text is None}

    def is_here(self, agent: Agent) -> bool:
        """Its program is on PATH, or it has left something in the home or the project."""
        path = self.disk.env.get("PATH", "")
        on_path = any(shutil.which(program, path=path) for program in agent.programs)
        own = [self._folder(agent)] if agent.folder else []
        specific = [sign for sign in agent.signs if sign != "AGENTS.md"]
        return on_path or self._any_sign(agent, own) or self._any_sign(agent, self._paths(specific))

    def is_used(self, agent: Agent) -> bool:
        return self._any_sign(agent, self._paths(agent.signs))

    def _folder(self, agent: Agent) -> str:
        return Target(agent, "user").view(self.disk, "").path("{own}")

    def _paths(self, signs: Iterable[str]) -> list[str]:
        return [os.path.join(self.disk.project, sign) for sign in signs]

    def _any_sign(self, agent: Agent, paths: Iterable[str]) -> bool:
        return any(self._is_sign(agent, path) for path in paths if os.path.exists(path))

    def _is_sign(self, agent: Agent, path: str) -> bool:
        if self._ledger.made_folder(os.path.realpath(path)) is False:
            return True
        folders = [self._folder(other) for other in self.agents if other.folder]
        nested = [folder for folder in folders if folder != path and is_inside(folder, path)]
        files = list(islice(files_in(path + os.sep * os.path.isdir(path)), 2000))
        if not files:
            return not any(map(os.path.exists, nested))
        return any(
            os.path.realpath(file) not in self._ours and not any(is_inside(file, f) for f in nested)
            for file in files
        )
