"""Which file an extra's `file` means, for one agent at one scope."""

import os
from typing import NamedTuple

from hookseal.adapters.disk import Disk, View
from hookseal.adapters.extras import GIT_HOOKS, OWN, SETTINGS
from hookseal.adapters.folders import is_inside
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import DATA_FORMATS, suffix_of
from hookseal.installer.targets import Target
from hookseal.installer.write.records import Area, ExtraSite, Kind
from hookseal.runtime.project.git import checkout_around, hooks_folder


class NoSuchFile(Exception):
    """The agent or the project has no place for an extra. The message says why."""


class ExtraFile(NamedTuple):
    """The file that holds an extra."""

    path: str
    area: Area
    name: str  # the same in every clone of the project

    def site(self, kind: Kind, keys: tuple[str, ...] = ()) -> ExtraSite:
        return ExtraSite(self.path, self.area, self.name, kind, keys)


def area_of(template: str, target: Target) -> Area:
    """Return whether an extra's `file` is the project's, a git hook, or in the agent's folder."""
    if template.startswith(GIT_HOOKS):
        return "git_hooks"
    if template.startswith(OWN) or (template == SETTINGS and target.scope == "user"):
        return "agent"
    return "project"


def file_in(area: Area, path: str, disk: Disk) -> ExtraFile:
    if area == "project":
        return ExtraFile(path, area, os.path.relpath(path, disk.project).replace(os.sep, "/"))
    return ExtraFile(path, area, os.path.basename(path))


def extra_file(template: str, target: Target, view: View) -> ExtraFile:
    """Return the file that an extra's `file` names for a target.

    Raises `NoSuchFile` if there is no such place, and `HooksealError` for a git hook that is a link
    out of the project.
    """
    area = area_of(template, target)
    if area == "git_hooks":
        path = _git_hook(template.removeprefix(GIT_HOOKS), view.disk)
    elif template == SETTINGS:
        path = _settings(target, view)
    elif area == "agent" and not target.agent.folder:
        raise NoSuchFile("it has no folder in the home")
    else:
        path = view.path(template)
    return file_in(area, path, view.disk)


def _settings(target: Target, view: View) -> str:
    agent, scope = target
    if scope in agent.hook_files:
        path = view.path(view.first(agent.hook_files[scope]))
        if suffix_of(path) in DATA_FORMATS:
            return path
    raise NoSuchFile(f"it has no settings file for hooks at {scope} scope")


def _git_hook(name: str, disk: Disk) -> str:
    folder = git_hooks_folder(disk)
    if folder is None:
        raise NoSuchFile("the project is no git repository, or has its git hooks switched off")
    path = os.path.normpath(os.path.join(folder, name))
    if not is_safe_git_hook(path, disk):
        cause = f"a link here leads out of the project and its hooks, to {os.path.realpath(path)}"
        raise HooksealError(cause, "replace the link with a script that runs that file", path)
    return path


def is_safe_git_hook(path: str, disk: Disk) -> bool:
    """Return whether a git hook's real path is in the hooks folder or the project's own files."""
    real, folder = os.path.realpath(path), git_hooks_folder(disk)
    if folder and is_inside(real, os.path.realpath(folder)):
        return True
    is_gits_own = is_inside(real, os.path.join(disk.real_project, ".git"))
    return is_inside(real, disk.real_project) and not is_gits_own


def is_shared_git_hook(path: str, disk: Disk) -> bool:
    """Return whether `core.hooksPath` puts a git hook where other repositories may run it too."""
    folder = os.path.realpath(os.path.dirname(path))
    checkout = checkout_around(disk.project, disk.home) or disk.real_project
    return not is_inside(folder, checkout) and ".git" not in folder.split(os.sep)


def git_hooks_folder(disk: Disk) -> str | None:
    """Return the folder for the project's git hooks, or None if git runs none."""
    return disk.once(_ask_git_for_hooks_folder)


def _ask_git_for_hooks_folder(disk: Disk) -> str | None:
    if not checkout_around(disk.project, disk.home):
        return None
    folder = hooks_folder(disk.project, disk.env)
    if folder is None or (os.path.exists(folder) and not os.path.isdir(folder)):  # as /dev/null is
        return None
    return os.path.dirname(folder) if _is_huskys(folder) else folder


def is_run_by_husky(git_hook: str) -> bool:
    """Return whether Husky runs a git hook, which then need not be executable."""
    return _is_huskys(os.path.join(os.path.dirname(git_hook), "_"))


def _is_huskys(folder: str) -> bool:
    """Return whether a folder holds Husky 9's stubs.

    Husky rewrites that folder at each `npm install`. Its stubs run the hooks in the folder above.
    """
    return os.path.basename(folder) == "_" and os.path.isfile(os.path.join(folder, "h"))
