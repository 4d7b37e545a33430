"""What is recorded about each installation: where it came from, and where its extras are.

Neither can be read from an agent's files. Like the rest of the ledger these are only hints: a
record that is missing or damaged reads as an empty one.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple, get_args

from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import state_folder
from hookseal.formats.placements import Block, File, Item, Key, Placement
from hookseal.formats.seals import hash_data, hash_text
from hookseal.installer.targets import Target
from hookseal.installer.write.ledger import VERSION, Ledger, write_record

SLOT = "extra-"
# `pre-commit install` adds this to the name of a git hook that is there, and runs it from its own.
MOVED_HOOK = ".legacy"
Area = Literal["project", "git_hooks", "agent"]
AREAS: tuple[Area, ...] = get_args(Area)
Kind = Literal["item", "value", "block", "text"]


class ExtraSite(NamedTuple):
    """A place for extras of one kind. `name` is the file's path in a project, or its bare name."""

    file: str
    area: Area
    name: str
    kind: Kind
    path: tuple[str, ...] = ()

    @property
    def slot(self) -> str:
        """A slot made from the place, so that a copy of an extra in another file is not ours."""
        return SLOT + hash_data([self.name, self.kind, self.path])[:8]

    def as_placement(self) -> Placement:
        if self.kind == "item":
            return Item(self.file, self.path, None).but(slot=self.slot)
        if self.kind == "value":
            return Key(self.file, self.path, None).but(slot=self.slot)
        is_git_hook = self.area == "git_hooks"
        if self.kind == "block":
            return Block(self.file, "").but(slot=self.slot, in_script=is_git_hook)
        return File(self.file, "", executable=is_git_hook).but(slot=self.slot)


class RecordedExtras(NamedTuple):
    """The sites of one installation's extras, in one project or in the agent's own folder."""

    sealed_as: str
    agent: str
    scope: str
    folder: str
    sites: list[ExtraSite]


class Origin(NamedTuple):
    """Where an installation's definition came from."""

    manifest: str  # empty for flags, Python and standard input
    project: str  # the project that the install was run in
    is_partial: bool  # the tool has hooks that are not the same for every agent
    checkout: str = ""  # tells the manifest's checkout from a later clone at the same path
    runs: str = ""  # a hash of what was installed


class InstallationRecords:
    """Reads and writes the records of the installations that one project and home can see.

    A failure to write is ignored: then no config file can be locked either, which is reported.
    """

    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        state = state_folder(disk.env)
        self._ledger = Ledger(state)
        self._extras_folder = os.path.join(state, "extras")

    def _folder_of(self, target: Target) -> str:
        """Return the folder that an installation belongs to: the agent's own, or the project."""
        if target.scope != "user":
            return self.disk.real_project
        return target.view(self.disk, "").path("{own}" if target.agent.folder else "~")

    # The origin

    def origin(self, sealed_as: str, target: Target) -> Origin | None:
        origin = _as_origin(self._ledger.load(self._key(sealed_as, target)).get("origin"))
        if origin and origin.checkout not in ("", _checkout_stamp(origin.manifest)):
            # It was in another clone, so this must not equal the path of any manifest today.
            return origin._replace(manifest=f"an earlier {origin.manifest}")
        return origin

    def save_origin(self, sealed_as: str, target: Target, origin: Origin) -> None:
        """Record an origin, unless it is just the project that holds the installation."""
        if target.scope != "user" and not origin.is_partial:
            self.forget_origin(sealed_as, target)
            return
        origin = origin._replace(checkout=_checkout_stamp(origin.manifest))
        with suppress(OSError):
            self._ledger.store(self._key(sealed_as, target), {"origin": origin._asdict()})

    def forget_origin(self, sealed_as: str, target: Target) -> None:
        with suppress(OSError):
            self._ledger.store(self._key(sealed_as, target), {})

    def _key(self, sealed_as: str, target: Target) -> str:
        agent, scope = target
        return f"installation:{sealed_as}:{agent.name}:{scope}:{self._folder_of(target)}"

    # The sites of extras. What a user-scope install puts in a project is recorded for that project.

    def has_extras(self, sealed_as: str) -> bool:
        """Return whether any installation of the tool, in any project, has extras."""
        return bool(self._extras_files(start=f"{sealed_as}."))

    def extras_at(self, target: Target) -> Iterator[RecordedExtras]:
        """Yield the extras of every tool that is installed for a target."""
        for folder in self._extras_folders(target):
            yield from self._read(self._extras_files(end=_file_name("", target, folder)))

    def extra_sites(self, sealed_as: str, target: Target) -> list[ExtraSite]:
        own = [each for each in self.extras_at(target) if each.sealed_as == sealed_as]
        return [site for each in own for site in each.sites]

    def extras_elsewhere(self, sealed_as: str, targets: Iterable[Target]) -> list[RecordedExtras]:
        """Return the extras of the tool's installations for other targets, or in other projects."""
        recorded = list(self._read(self._extras_files(start=f"{sealed_as}.")))
        if not recorded:
            return []
        here = [each for target in targets for each in self.extras_at(target)]
        return [each for each in recorded if each not in here and os.path.isdir(each.folder)]

    def save_extra_sites(self, sealed_as: str, target: Target, sites: Iterable[ExtraSite]) -> None:
        by_folder: dict[str, list[ExtraSite]] = {each: [] for each in self._extras_folders(target)}
        for site in dict.fromkeys(sites):
            folder = self._folder_of(target) if site.area == "agent" else self.disk.real_project
            by_folder[folder].append(site)
        for folder, its_sites in by_folder.items():
            file = os.path.join(self._extras_folder, _file_name(sealed_as, target, folder))
            record = RecordedExtras(sealed_as, target.agent.name, target.scope, folder, its_sites)
            with suppress(OSError):
                if its_sites:
                    write_record(file, json.dumps({"version": VERSION, **record._asdict()}))
                else:
                    os.unlink(file)

    def _extras_folders(self, target: Target) -> set[str]:
        return {self.disk.real_project, self._folder_of(target)}

    def _extras_files(self, start: str = "", end: str = "") -> list[str]:
        try:
            names = sorted(os.listdir(self._extras_folder))
        except OSError:
            return []
        return [name for name in names if name.startswith(start) and name.endswith(end)]

    def _read(self, names: Iterable[str]) -> Iterator[RecordedExtras]:
        for name in names:
            with suppress(OSError, ValueError, TypeError, KeyError):
                with open(os.path.join(self._extras_folder, name), "rb") as file:
                    stored = json.load(file)
                sites = [_as_site(*fields) for fields in stored["sites"]]
                sites += [moved for site in sites if (moved := _after_a_move(site))]
                sealed_as, agent, scope, folder = (
                    str(stored[key]) for key in ("sealed_as", "agent", "scope", "folder")
                )
                yield RecordedExtras(sealed_as, agent, scope, folder, sites)


def _as_origin(stored: Any) -> Origin | None:
    try:
        return Origin(
            str(stored["manifest"]),
            str(stored["project"]),
            stored["is_partial"] is True,
            str(stored["checkout"]),
            str(stored.get("runs", "")),
        )
    except (TypeError, KeyError):
        return None


def _checkout_stamp(manifest: str) -> str:
    """Return when a manifest's checkout was made, from a file that git writes only then."""
    if not manifest:
        return ""
    try:
        status = os.stat(os.path.join(os.path.dirname(manifest), ".git", "description"))
    except OSError:
        return "none"
    return str(status.st_mtime_ns)


def _file_name(sealed_as: str, target: Target, folder: str) -> str:
    return f"{sealed_as}.{target.agent.name}.{target.scope}.{hash_text(folder)}.json"


def _as_site(file: str, area: Area, name: str, kind: Kind, path: list[str]) -> ExtraSite:
    if area not in AREAS or kind not in get_args(Kind) or not os.path.isabs(file):
        raise ValueError("not a site")
    return ExtraSite(file, area, name, kind, tuple(map(str, path)))


def _after_a_move(site: ExtraSite) -> ExtraSite | None:
    """Return where a git hook's extra is if pre-commit has moved that file away, or back."""
    if site.area != "git_hooks":
        return None
    is_moved = site.file.endswith(MOVED_HOOK)
    file = site.file.removesuffix(MOVED_HOOK) if is_moved else site.file + MOVED_HOOK
    return site._replace(file=file) if os.path.isfile(file) else None
