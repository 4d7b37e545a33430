"""The notes of an uninstall: what stays behind."""

import os
from collections.abc import Iterator, Sequence

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.installer.diagnose.git_ignores import files_in_project, ignore_notes
from hookseal.installer.installed.installations import Inventory
from hookseal.installer.targets import Target, at_scopes, scope_flag
from hookseal.runtime.findings.baseline import baseline_path


def notes_after_uninstall(
    name: str, targets: Sequence[Target], before: Inventory
) -> Iterator[Diagnostic]:
    """Yield a note for each thing that stays after a tool was removed from `targets`."""
    disk = before.disk
    yield from _other_scope_notes(name, targets, disk)
    # A local file that also holds the user's own settings stays, but leaves git's exclude file.
    local_files = files_in_project(before.named(name), "local")
    yield from ignore_notes(disk, local=[path for path in local_files if os.path.exists(path)])
    baseline = baseline_path(disk.project, name)
    if disk.text(baseline):
        yield Diagnostic("baseline", f"the baseline {disk.shown(baseline)} is left as it is")


def _other_scope_notes(name: str, targets: Sequence[Target], disk: Disk) -> Iterator[Diagnostic]:
    """Yield a note for each of the agents that still has the tool, at a scope not asked for."""
    every_scope = at_scopes((target.agent for target in targets), None)
    others = [target for target in every_scope if target not in targets]
    # The targets come first, since in the home folder a project's files are also the user's.
    inventory = Inventory(disk, [*targets, *others] if others else [])
    for installation in inventory.named_here(name):
        agent, scope = installation.target
        if installation.files and installation.target in others:
            command = f"hook uninstall --name {name} {scope_flag(scope)}"
            text = f"`{name}` is still installed at {scope} scope"
            yield Diagnostic("kept", text, f"`{command}` removes it", agent.name)
