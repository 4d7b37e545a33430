"""`place`, `inspect` and `retract`: sealed edits to any config file, with no agent involved."""

import os
from collections import Counter
from collections.abc import Iterable

from hookseal.adapters.disk import Disk
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import data_format
from hookseal.formats.placements import Block, File, Item, Key, Placement, Text, Value
from hookseal.formats.seals import check_name
from hookseal.formats.writable import checked_value
from hookseal.installer.report import Report, Status, render_notes, state_of_file
from hookseal.installer.write.store import Job, Store, jobs_for


def place(
    name: str, placements: Iterable[Placement], *, dry_run: bool = False, force: bool = False
) -> Report:
    """Add the placements, sealed as `name`'s, or update them in place.

    A file that cannot be edited is left as it is, and its change in the report says why.
    `force` overwrites entries of ours that someone has edited.
    """
    store = Store(Disk(os.getcwd(), os.environ), dry_run, force)
    changes = tuple(store.apply(name, job) for job in _jobs(name, placements))
    return Report(name, changes, tuple(render_notes(store.notes)), dry_run)


def retract(
    name: str, placements: Iterable[Placement], *, dry_run: bool = False, force: bool = False
) -> Report:
    """Remove what `name` has at the placements' files and paths, whatever value it has."""
    store = Store(Disk(os.getcwd(), os.environ), dry_run, force)
    changes = tuple(store.apply(name, job._replace(wanted=[])) for job in _jobs(name, placements))
    return Report(name, changes, tuple(render_notes(store.notes)), dry_run)


def inspect(name: str, placements: Iterable[Placement]) -> list[Status]:
    """Return the state of the placements in each of their files. Writes nothing."""
    store = Store(Disk(os.getcwd(), os.environ))
    rows = []
    for job in _jobs(name, placements):
        try:
            state = state_of_file([found.state for found in store.entry_states(name, job)])
            rows.append(Status(name, None, None, job.path, state))
        except HooksealError as error:
            rows.append(Status(name, None, None, job.path, "unreadable", (str(error),)))
    return rows


def _jobs(name: str, placements: Iterable[Placement]) -> list[Job]:
    """Validate the placements and group them by file. Blocks are numbered within each file."""
    check_name(name)
    if not isinstance(placements, Iterable):
        placements = [placements]
    checked = [_checked(placement) for placement in placements]
    blocks: Counter[str] = Counter()
    wanted = []
    for placement in checked:
        if isinstance(placement, Block):
            real = os.path.realpath(placement.file)
            blocks[real] += 1
            placement = placement.but(slot=f"text{blocks[real]}")
        wanted.append(placement)
    sites = [p.but(slot="text") if isinstance(p, Block) else p for p in checked]
    jobs = jobs_for(sites, wanted)
    for job in jobs:
        _check_apart(job)
    return jobs


def _checked(placement: Placement) -> Placement:
    """Validate a placement from the caller, and return it with an absolute path to its file."""
    if not isinstance(placement, Item | Key | Block | File):
        raise HooksealError(f"{placement!r} is not a placement", "use Item, Key, Block or File")
    if not placement.file or "\0" in placement.file:
        raise HooksealError(f"{placement.file!r} is not a file's name", "give the file's path")
    placement = placement.but(file=os.path.abspath(os.path.expanduser(placement.file)))
    if isinstance(placement, Text):
        if not isinstance(placement.text, str):
            raise HooksealError("the text is not a string", "pass a str", placement.file)
        checked_value(placement.text, 0, "text")
        return placement
    assert isinstance(placement, Value)
    path = placement.path
    if not (isinstance(path, tuple) and path and all(isinstance(key, str) for key in path)):
        raise HooksealError(f"{path!r} is not a path", 'give a tuple of keys, such as ("a", "b")')
    if placement.carrier not in (None, "key", "comment", "argument"):
        hint = 'use "key", "comment" or "argument"'
        raise HooksealError(f"unknown carrier {placement.carrier!r}", hint)
    depth = len(path)
    if isinstance(placement, Item):
        depth += 1  # for the list that holds it
    return placement.but(value=checked_value(placement.value, depth, data_format(placement)))


def _check_apart(job: Job) -> None:
    """Refuse placements that would overwrite one another."""
    hint = "give each file or key one placement"
    if len(job.wanted) > 1 and any(isinstance(placement, File) for placement in job.wanted):
        raise HooksealError("a File cannot share its file with another placement", hint, job.path)
    values = [placement for placement in job.wanted if isinstance(placement, Value)]
    for key in (placement for placement in values if isinstance(placement, Key)):
        if sum(other.path[: len(key.path)] == key.path for other in values) > 1:
            raise HooksealError(f"two placements overlap at {key.path!r}", hint, job.path)
