"""Installations: what one tool has for one agent at one scope."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property

from hookseal.adapters.disk import Disk
from hookseal.adapters.worktrees import is_same_project
from hookseal.installer.installed.entries import SealedEntries
from hookseal.installer.installed.read_back import read_back
from hookseal.installer.installed.survey import take_survey
from hookseal.installer.plan.model import Definition, is_name_of
from hookseal.installer.targets import Target
from hookseal.runtime.project.git import GitError, checkout_of


class Installation(SealedEntries):
    """One tool as it is installed for one agent at one scope."""

    def __init__(self, sealed_as: str, target: Target, inventory: Inventory) -> None:
        super().__init__(sealed_as, target, inventory.disk)
        self.inventory = inventory

    @cached_property
    def definition(self) -> Definition:
        """The definition that is read back from the installed entries."""
        return read_back(self)

    @property
    def is_certain(self) -> bool:
        """Whether the agent surely has the tool.

        A seal in an unreadable file that many agents share does not show which of them it is for.
        """
        return bool(self.files) or any(file.is_config for file in self.unreadable)

    @property
    def namesakes(self) -> list[Installation]:
        """The installations with this name that run in this project, for any agent and scope."""
        return self.inventory.named_here(self.name)

    @cached_property
    def is_for_another_project(self) -> bool:
        return bool(self.tied_to) and not is_same_project(self.tied_to, self.disk.project)

    @property
    def project_is_gone(self) -> bool:
        return bool(self.tied_to) and not os.path.isdir(self.tied_to)


class Inventory:
    """Every tool's installations at the given targets, from one survey."""

    def __init__(self, disk: Disk, targets: Iterable[Target]) -> None:
        self.disk = disk
        survey = take_survey(disk, targets)
        self.unreadable = survey.unreadable
        self._by_seal: dict[tuple[str, Target], Installation] = {}
        for file in survey.files:
            self._add(file.sealed_as, file.target).files.append(file)
        for broken in survey.unreadable:
            for sealed_as in sorted(broken.names):
                self._add(sealed_as, broken.target).unreadable.append(broken)
        self.installations = list(self._by_seal.values())

    def _add(self, sealed_as: str, target: Target) -> Installation:
        return self._by_seal.setdefault((sealed_as, target), Installation(sealed_as, target, self))

    def get(self, sealed_as: str, target: Target) -> Installation | None:
        return self._by_seal.get((sealed_as, target))

    def names(self) -> list[str]:
        return sorted({installation.name for installation in self.installations})

    def named(self, name: str, target: Target | None = None) -> list[Installation]:
        """Return the installations of tools with this name, even if tied to other projects."""
        return [
            installation
            for installation in self.installations
            if is_name_of(installation.sealed_as, name) and target in (None, installation.target)
        ]

    def named_here(self, name: str, target: Target | None = None) -> list[Installation]:
        """Return the installations of tools with this name that run in this project."""
        return [each for each in self.named(name, target) if not each.is_for_another_project]

    @cached_property
    def git_refusal(self) -> str:
        """Why git does not work in the project's checkout; empty if it works, or there is none."""
        checkout = checkout_of(self.disk.project, self.disk.env)
        try:
            if checkout:
                checkout.run("rev-parse", "--git-dir")
        except GitError as error:
            return str(error)
        return ""
