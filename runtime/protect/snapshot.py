"""A project's content at one moment: HEAD, and the files that git could not give back."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from hookseal.runtime.project.git import (
    Checkout,
    GitError,
    checkout_of,
    is_source_folder,
    walk_source,
)

# How much is held of the uncommitted files that no check is meant for.
MAX_OTHER_BYTES = 64 * 1024 * 1024
# How many files are looked at in each directory that git ignores.
MAX_IN_IGNORED_FOLDER = 1000
_BUILD_FOLDERS = ("build", "coverage", "dist", "out", "target", "vendor")

# Chooses, among files, those that a check is meant for.
Chooser = Callable[[Iterable[str]], Iterable[str]]


class Snapshot(NamedTuple):
    checkout: Checkout | None  # None outside git, where every file counts as uncommitted
    head: str
    uncommitted: frozenset[str]
    contents: dict[str, bytes]  # of the uncommitted files that exist, within the limits


def take_snapshot(project: str, env: Mapping[str, str], choose: Chooser) -> Snapshot:
    """Read the uncommitted files. Of those that git ignores, only the chosen ones are read."""
    checkout, head = checkout_of(project, env), ""
    try:
        if checkout:
            status = checkout.status(with_ignored=True)
            ignored = choose(_files_among(status.ignored))
            files, head = [*status.dirty, *checkout.unwatched_files(), *ignored], status.head
    except GitError:
        checkout = None
    if checkout is None:
        files = list(walk_source(project))
    held = _within_limit(files, set(choose(files)))
    contents = {file: content for file in held if (content := content_of(file)) is not None}
    return Snapshot(checkout, head, frozenset(files), contents)


def earlier_contents(snapshot: Snapshot) -> dict[str, bytes]:
    """Return what the snapshot has for each file that has since been changed or deleted.

    Raises GitError.
    """
    earlier = dict(snapshot.contents)
    if snapshot.checkout:
        were_clean = set(snapshot.checkout.status().dirty) - snapshot.uncommitted
        earlier |= snapshot.checkout.committed_contents(snapshot.head, were_clean)
    return {file: content for file, content in earlier.items() if content_of(file) != content}


def content_of(file: str) -> bytes | None:
    """Return a regular file's bytes, or None if there is none that can be read."""
    if _size_of(file) is None:
        return None
    try:
        with open(file, "rb") as stream:
            return stream.read()
    except OSError:
        return None


def _size_of(file: str) -> int | None:
    try:
        info = os.lstat(file)
    except OSError:
        return None
    return info.st_size if stat.S_ISREG(info.st_mode) else None


def _within_limit(files: Iterable[str], chosen: set[str]) -> Iterator[str]:
    """Yield the chosen files, and then the others that fit the limit, the smallest first."""
    yield from chosen
    room = MAX_OTHER_BYTES
    for size, file in sorted((_size_of(file) or 0, file) for file in files if file not in chosen):
        room -= size
        if room < 0:
            return
        yield file


def _files_among(ignored: Iterable[str]) -> Iterator[str]:
    """Yield the ignored files, and those in ignored directories that may hold a person's work."""
    for path in ignored:
        name = os.path.basename(path)
        if not os.path.isdir(path):
            yield path
        elif is_source_folder(name) and name not in _BUILD_FOLDERS:
            yield from islice(walk_source(path), MAX_IN_IGNORED_FOLDER)
