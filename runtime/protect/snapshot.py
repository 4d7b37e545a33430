"""A project's content at one moment: HEAD, and the files that git could not give back."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from hookseal.adapters.worktrees import nested_worktrees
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
# Ignored files that tools keep writing, and that hold nobody's work.
_BY_PRODUCT = r"(?i)cache|coverage|\.(?:log|tsbuildinfo|py[co]|[ao]|class|pid|DS_Store)$"
_MAX_OTHER_IGNORED_BYTES = 1024 * 1024  # of one file
_BUILD_FOLDERS = ("build", "coverage", "dist", "out", "target", "vendor")

# Chooses, among files, those that a check is meant for.
Chooser = Callable[[Iterable[str]], Iterable[str]]


class Snapshot(NamedTuple):
    """What it takes to give every file the content that it had at one moment."""

    # Each checkout with its HEAD. There is none outside git, where every file is uncommitted.
    checkouts: Sequence[tuple[Checkout, str]]
    uncommitted: frozenset[str]
    contents: dict[str, bytes]  # of the uncommitted files that exist, within the limits
    other_ignored: frozenset[str]  # the files that git ignores and no check is meant for


def take_snapshot(project: str, env: Mapping[str, str], choose: Chooser) -> Snapshot:
    """Read the uncommitted files of the project's whole checkout, and of the worktrees in it.

    Of a directory that git ignores, only the chosen files are read. A link stands for its target.
    """
    checkouts: list[tuple[Checkout, str]] = []
    files: list[str] = []
    ignored: list[str] = []
    try:
        for checkout in _checkouts_around(project, env):
            status = checkout.status(with_ignored=True)
            checkouts.append((checkout, status.head))
            files += [*status.dirty, *checkout.unwatched_files()]
            files += choose(_files_among(status.ignored))
            ignored += filter(_may_hold_work, status.ignored)
    except GitError:
        checkouts = []
    if not checkouts:
        files, ignored = list(walk_source(project)), []
    files += [os.path.realpath(file) for file in files if os.path.islink(file)]
    other_ignored = frozenset(ignored).difference(files)

    held = _within_limit([*files, *other_ignored], set(choose(files)))
    contents = {file: content for file in held if (content := content_of(file)) is not None}
    return Snapshot(checkouts, frozenset(files), contents, other_ignored)


def _checkouts_around(project: str, env: Mapping[str, str]) -> list[Checkout]:
    own = checkout_of(project, env)
    if own is None:
        return []
    nested = [os.path.normpath(os.path.join(own.root, n)) for n in nested_worktrees(own.root)]
    roots = [own.root, *(root for root in nested if os.path.exists(os.path.join(root, ".git")))]
    return [Checkout(root, root, env) for root in roots]


def _may_hold_work(ignored: str) -> bool:
    size = _size_of(ignored)
    is_small_file = size is not None and size <= _MAX_OTHER_IGNORED_BYTES
    return is_small_file and not re.search(_BY_PRODUCT, os.path.basename(ignored))


def earlier_contents(snapshot: Snapshot) -> dict[str, bytes]:
    """Return what the snapshot has for each file that has since been changed or deleted.

    Raises GitError.
    """
    earlier = dict(snapshot.contents)
    for checkout, head in snapshot.checkouts:
        were_clean = set(checkout.status().dirty) - snapshot.uncommitted
        earlier |= checkout.committed_contents(head, were_clean)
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
