"""Searching files for the seals of extras that have no record, as in a teammate's clone."""

import glob
import os
from collections.abc import Iterator, Sequence
from typing import Any

from hookseal.adapters.disk import Disk
from hookseal.formats.file_types import DATA_FORMATS, suffix_of
from hookseal.formats.paths import selector
from hookseal.installer.plan.extras.files import file_in, git_hooks_folder, is_safe_git_hook
from hookseal.installer.plan.model import Definition
from hookseal.installer.plan.sites import sites_of
from hookseal.installer.targets import Target
from hookseal.installer.write.records import SLOT, Area, ExtraSite
from hookseal.runtime.project.git import checkout_around, files_matching

_SLOT_PATTERN = SLOT + "[0-9a-f]{8}"
# A larger folder or file is a log or a cache.
_MOST_FILES = 200
_MOST_BYTES = 2**20


def project_sites(disk: Disk) -> list[ExtraSite]:
    """Return the sites of any tool's extras in the project's files."""
    paths = _files_in(disk.project)
    if checkout_around(disk.project, disk.home):
        paths += files_matching(_SLOT_PATTERN, disk.project, disk.env)
    return _sites_in("project", paths, disk)


def _top_folder_sites(disk: Disk) -> list[ExtraSite]:
    return _sites_in("project", _files_in(disk.project), disk)


def git_hook_sites(disk: Disk) -> list[ExtraSite]:
    """Return the sites of any tool's extras in the project's git hooks."""
    folder = git_hooks_folder(disk)
    hooks = [path for path in _files_in(folder) if is_safe_git_hook(path, disk)] if folder else []
    return _sites_in("git_hooks", hooks, disk)


def own_folder_sites(disk: Disk, target: Target) -> list[ExtraSite]:
    """Return the sites of extras in the agent's folder in the home, and one level below it."""
    if not target.agent.folder:
        return []
    own = target.view(disk, "").path("{own}")
    paths = _files_in(own)
    for folder in glob.glob(os.path.join(glob.escape(own), "*", "")):
        if len(below := _files_in(os.path.normpath(folder))) <= _MOST_FILES:
            paths += below
    return _sites_in("agent", paths, disk)


def dropped_sites(definition: Definition, disk: Disk) -> list[ExtraSite]:
    """Return the sites of a project's extras that the tool may no longer have.

    For a tool without extras only the top folder is searched, since a search of the whole project
    would slow every `status`.
    """
    extras = definition.tool.extras
    found = agents_sites(disk, definition.sealed_as, definition.target)
    found += disk.once(project_sites if extras else _top_folder_sites)
    # A marker names its agents, but nothing says which agent a value is for.
    kept = {extra.keys for extra in extras if extra.block is None and extra.text is None}
    return [site for site in found if site.kind in ("block", "text") or site.path not in kept]


def agents_sites(disk: Disk, sealed_as: str, target: Target) -> list[ExtraSite]:
    """Return the sites of extras in the agent's own config files at this scope."""
    view = target.view(disk, sealed_as)
    sites = [*sites_of(target, view, "hooks"), *sites_of(target, view, "mcp")]
    area: Area = "agent" if target.scope == "user" else "project"
    return _sites_in(area, [site.file for site in sites], disk)


def _files_in(folder: str) -> list[str]:
    try:
        files = [each for each in os.scandir(folder) if each.is_file()]
        return sorted(each.path for each in files if each.stat().st_size <= _MOST_BYTES)
    except OSError:
        return []


def _sites_in(area: Area, paths: Sequence[str], disk: Disk) -> list[ExtraSite]:
    """Return each site in these files whose slot appears in the file's text."""
    found = []
    for path in dict.fromkeys(paths):
        text = disk.text(path)
        if SLOT not in text:
            continue
        file = file_in(area, path, disk)
        possible = [file.site("block"), file.site("text")]
        if suffix_of(file.path) in DATA_FORMATS:
            possible.append(file.site("item"))
            for keys in _key_paths(disk.data(file.path), ()):
                possible += [file.site("item", keys), file.site("value", keys)]
        found += [site for site in possible if site.slot in text]
    return found


def _key_paths(data: Any, above: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Yield each path that an extra may have, but for those with a selector of several keys."""
    if isinstance(data, list):
        for element in (each for each in data if isinstance(each, dict)):
            for key, name in element.items():
                if isinstance(name, str | int):
                    yield from _key_paths(element, (*above, selector({key: name})))
    elif isinstance(data, dict):
        for key, inner in data.items():
            yield (*above, str(key))
            yield from _key_paths(inner, (*above, str(key)))
