"""Notes on files that git would commit and should not, or ignores and should not."""

import os
from collections.abc import Iterable, Sequence

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import relative
from hookseal.installer.installed.installations import Installation
from hookseal.runtime.project.git import checkout_around, ignored_among

_MAX_NAMED = 3


def files_in_project(installations: Iterable[Installation], scope: str) -> list[str]:
    """Return the project's files that hold entries of the installations at one scope."""
    at_scope = [each for each in installations if each.target.scope == scope]
    return [file.path for each in at_scope for file in each.files if file.area == "project"]


def ignore_notes(
    disk: Disk, local: Sequence[str] = (), shared: Sequence[str] = ()
) -> list[Diagnostic]:
    """Return notes if git would commit one of the `local` files, or ignores a `shared` one."""
    checkout = checkout_around(disk.project, disk.home)
    if checkout is None:
        return []
    local, shared = _in_checkout(local, checkout, disk), _in_checkout(shared, checkout, disk)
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
    """Return the real paths that git can be asked about.

    Git gives up on all paths if one is behind a link, in a submodule or outside the checkout.
    """
    reals = dict.fromkeys(os.path.realpath(path) for path in paths)
    return [real for real in reals if checkout_around(os.path.dirname(real), disk.home) == checkout]


def _named(paths: Sequence[str], disk: Disk) -> str:
    named = ", ".join(relative(path, disk.real_project) for path in paths[:_MAX_NAMED])
    if len(paths) > _MAX_NAMED:
        return f"{named} and {len(paths) - _MAX_NAMED} more"
    return named
