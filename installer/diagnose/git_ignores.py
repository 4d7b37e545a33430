"""Notes on files that git will treat otherwise than their scope means."""

import os
from collections.abc import Iterable, Mapping, Sequence

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import relative
from hookseal.runtime.project.git import checkout_around, ignored_among

MOST_NAMED = 3


def ignore_notes(disk: Disk, files_by_scope: Mapping[str, Sequence[str]]) -> list[Diagnostic]:
    """A note if git would commit local-scope files, and one if it ignores project-scope files.

    `files_by_scope` has the absolute paths that hold a tool's entries.
    """
    checkout = checkout_around(disk.project, disk.home)
    if checkout is None:
        return []
    local = _in_checkout(files_by_scope.get("local", ()), checkout, disk)
    shared = _in_checkout(files_by_scope.get("project", ()), checkout, disk)
    if not (local or shared):
        return []
    ignored = ignored_among([*local, *shared], checkout, disk.env)
    if ignored is None:
        return []

    notes = []
    if exposed := [path for path in local if path not in ignored]:
        text = (
            f"git does not ignore {_named(exposed, disk)}, so what is meant for you alone could be"
            " committed; untrack it with `git rm --cached`, or list it in .gitignore"
        )
        notes.append(Diagnostic("git_exposes", text))
    if withheld := [path for path in shared if path in ignored]:
        text = (
            f"git ignores {_named(withheld, disk)}, so teammates will not get what is there;"
            " change .gitignore, or use `git add --force`"
        )
        notes.append(Diagnostic("git_ignores", text))
    return notes


def _in_checkout(paths: Iterable[str], checkout: str, disk: Disk) -> list[str]:
    """Git gives up on all paths if one is behind a link, in a submodule or outside the checkout."""
    reals = dict.fromkeys(os.path.realpath(path) for path in paths)
    return [real for real in reals if checkout_around(os.path.dirname(real), disk.home) == checkout]


def _named(paths: Sequence[str], disk: Disk) -> str:
    named = ", ".join(relative(path, disk.real_project) for path in paths[:MOST_NAMED])
    if len(paths) > MOST_NAMED:
        return f"{named} and {len(paths) - MOST_NAMED} more"
    return named
