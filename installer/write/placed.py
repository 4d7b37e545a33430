"""Where `place` has written for each name, so that it can be removed by that name alone.

A tool may place the same things in many projects, so each file is recorded with its project.
"""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import checkout_root, is_inside, state_folder
from hookseal.formats.placements import Block, File, Item, Key, Placement, Value
from hookseal.formats.seals import hash_text
from hookseal.installer.write.ledger import VERSION, write_record

BLOCK_SLOT = "text"


class PlacedSite(NamedTuple):
    """A place in a file for one kind of placement."""

    kind: str  # the name of the placement's class, in lower case
    path: tuple[str, ...]
    format: Any

    @classmethod
    def of(cls, placement: Placement) -> "PlacedSite":
        kind = next(each for each in (Item, Key, Block, File) if isinstance(placement, each))
        path = placement.path if isinstance(placement, Value) else ()
        return cls(kind.__name__.lower(), path, placement.format)

    def in_file(self, file: str) -> Placement:
        if self.kind in ("item", "key"):
            return (Item if self.kind == "item" else Key)(file, self.path, None, format=self.format)
        if self.kind == "block":
            return Block(file, "", format=self.format).but(slot=BLOCK_SLOT)
        return File(file, "", format=self.format)


class PlacedFile(NamedTuple):
    file: str
    project: str  # empty for a file that is the user's, and no project's
    sites: list[PlacedSite]


def placed_names(disk: Disk) -> list[str]:
    """Return the names for which `place` has written anything on this machine."""
    try:
        return sorted(os.listdir(os.path.join(state_folder(disk.env), "placed")))
    except OSError:
        return []


class PlacedFiles:
    """The records of one name. One that is missing or damaged reads as none."""

    def __init__(self, disk: Disk, name: str) -> None:
        self._disk, self._home = disk, os.path.realpath(disk.home)
        self._folder = os.path.join(state_folder(disk.env), "placed", name)

    def sites_in(self, real: str) -> list[PlacedSite]:
        recorded = self._read(self._record_of(real))
        return recorded.sites if recorded else []

    def save(self, file: str, real: str, sites: Iterable[PlacedSite]) -> None:
        """Record a file's sites. A failure is ignored, since then no file can be locked either."""
        record, sites = self._record_of(real), list(dict.fromkeys(sites))
        earlier = self._read(record)
        with suppress(OSError):
            if not sites:
                os.unlink(record)
                os.rmdir(self._folder)
            elif not earlier or earlier.sites != sites:
                project = earlier.project if earlier else self._project_of(file)
                fields = PlacedFile(file, project, sites)._asdict()
                write_record(record, json.dumps({"version": VERSION, **fields}))

    def here(self, files: Sequence[str] = ()) -> tuple[list[PlacedFile], list[str]]:
        """Return the records of the user and of this project, and the other projects with records.

        The projects of `files` count as this one.
        """
        projects = {"", *map(self._project_of, files)}
        here, others = [], []
        for each in self.all():
            if each.project in projects or is_inside(self._disk.real_project, each.project):
                here.append(each)
            elif os.path.exists(each.file):
                others.append(each.project)
        return here, sorted(set(others))

    def to_retract(self) -> tuple[list[PlacedFile], list[str]]:
        """Return what `here` does, but all records if the current folder is in no project."""
        here, others = self.here()
        is_in_project = self._checkout_of(self._disk.real_project) or any(it.project for it in here)
        return (here, others) if is_in_project else (self.all(), [])

    def all(self) -> list[PlacedFile]:
        try:
            names = [name for name in os.listdir(self._folder) if name.endswith(".json")]
        except OSError:
            return []
        found = (self._read(os.path.join(self._folder, name)) for name in names)
        return sorted(filter(None, found), key=lambda each: each.file)

    def _project_of(self, file: str) -> str:
        """Return the checkout that holds a file, or else the current folder if that does."""
        folder, current = os.path.realpath(os.path.dirname(file)), self._disk.real_project
        is_in_current = is_inside(folder, current) and not is_inside(self._home, current)
        return self._checkout_of(folder) or (current if is_in_current else "")

    def _checkout_of(self, folder: str) -> str:
        root = checkout_root(folder, self._home)
        return root if root and not is_inside(self._home, root) else ""

    def _record_of(self, real: str) -> str:
        return os.path.join(self._folder, f"{hash_text(real)}.json")

    def _read(self, record: str) -> PlacedFile | None:
        try:
            with open(record, "rb") as file:
                stored = json.load(file)
            sites = [
                PlacedSite(kind, tuple(map(str, path)), format and str(format))
                for kind, path, format in stored["sites"]
            ]
            return PlacedFile(str(stored["file"]), str(stored["project"]), sites)
        except (OSError, ValueError, TypeError, KeyError):
            return None
