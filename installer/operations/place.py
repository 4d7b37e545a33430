"""`place`, `inspect` and `retract`: sealed edits to any config file, with no agent involved."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.formats.errors import HooksealError
from hookseal.formats.paths import dotted
from hookseal.formats.placements import Block, Item, Placement, Value
from hookseal.formats.seals import check_name, id_in_seal
from hookseal.installer.definition.placements import checked_placements
from hookseal.installer.report import Change, Report, State, Status, render_notes, state_of_file
from hookseal.installer.write.jobs import Job, jobs_for
from hookseal.installer.write.placed import PlacedFile, PlacedFiles, PlacedSite
from hookseal.installer.write.store import Store


def place(
    name: str,
    placements: Iterable[Placement],
    *,
    prune: bool = False,
    dry_run: bool = False,
    force: bool = False,
) -> Report:
    """Add the placements, sealed as `name`'s, or update them in place.

    `prune` also removes what the name has placed before and does not give now. `force` overwrites
    entries of ours that someone has edited. A file that cannot be edited is left as it is, and its
    change in the report says why.
    """
    check_name(name)
    wanted, store = checked_placements(placements), _store(dry_run, force)
    sites, records = _sites_of(wanted), PlacedFiles(store.disk, name)
    if prune:
        earlier, _ = records.here(list({placement.file for placement in wanted}))
        sites = [site.but(only_ids=None) for site in _distinct([*_sites_in(earlier), *sites])]
    return _report(name, _apply(name, jobs_for(sites, wanted), store), store)


def retract(
    name: str,
    placements: Iterable[Placement] | None = None,
    *,
    dry_run: bool = False,
    force: bool = False,
) -> Report:
    """Remove all that `name` has placed, but for what is in other projects.

    With `placements`, remove only what it has at their files and paths, whatever value it has. A
    placement with an `id` stands for that entry alone.
    """
    check_name(name)
    store = _store(dry_run, force)
    if placements is None:
        return _report(name, retract_by_name(name, store), store)
    given = checked_placements(placements)
    sites = [it.but(only_ids=None) if "" in (it.only_ids or ()) else it for it in _sites_of(given)]
    store.notes += notes_on_unsealed(name, jobs_for(sites, given), store.disk)
    return _report(name, _apply(name, jobs_for(sites), store), store)


def retract_by_name(name: str, store: Store) -> list[Change]:
    """Remove what the ledger says that `place` has written for a name."""
    files, other_projects = PlacedFiles(store.disk, name).to_retract()
    for project in other_projects:
        text = f"what `{name}` has placed in {project} stays: to remove it, run this there"
        store.notes.append(Diagnostic("kept", text))
    return _apply(name, jobs_for(_sites_in(files)), store)


def inspect(name: str, placements: Iterable[Placement] | None = None) -> list[Status]:
    """Return the state of the placements in each of their files. Writes nothing.

    Without `placements`, it is the state of what `retract(name)` would remove.
    """
    check_name(name)
    store = _store(dry_run=True)
    if placements is None:
        return inspect_by_name(name, store)
    wanted = checked_placements(placements)
    return [_status(name, job, store) for job in jobs_for(_sites_of(wanted), wanted)]


def inspect_by_name(name: str, store: Store) -> list[Status]:
    """Return the state of each file in which the ledger says that `place` wrote for a name."""
    files, _ = PlacedFiles(store.disk, name).to_retract()
    return [_status(name, job, store) for job in jobs_for(_sites_in(files))]


def _status(name: str, job: Job, store: Store) -> Status:
    try:
        entry_states, edits = store.examine(name, job)
    except HooksealError as error:
        return Status(name, None, None, job.path, "unreadable", (str(error),))
    states: list[State] = [each.state for each in entry_states]
    if not job.wanted:  # so there is nothing to be out of date with, or in conflict
        found = [each.state for each in entry_states if each.entry and each.entry.value is not None]
        states = ["installed" if each == "outdated" else each for each in found] or ["missing"]
        edits = tuple(edit._replace(conflict=False) for edit in edits)
    problems = [str(edit.as_error()) for edit in edits if edit.conflict]
    is_to_change = job.wanted and set(states) != {"installed"}
    if is_to_change and (refusal := store.apply(name, job).error):
        problems.append(str(refusal))
    return Status(name, None, None, job.path, state_of_file(states), tuple(problems), None, edits)


def _store(dry_run: bool, force: bool = False) -> Store:
    return Store(Disk(os.getcwd(), os.environ), dry_run, force)


def _report(name: str, changes: Sequence[Change], store: Store) -> Report:
    return Report(name, tuple(changes), tuple(render_notes(store.notes)), store.dry_run)


def notes_on_unsealed(name: str, jobs: Sequence[Job], disk: Disk) -> Iterator[Diagnostic]:
    """Yield a note for each value that equals a wanted one, but is not known to be ours."""
    for job in jobs:
        try:
            states = Store(disk).entry_states(name, job)
        except HooksealError:  # the removal itself reports such a file
            continue
        for state, _, value, entry in states:
            if state == "installed" and entry is None and isinstance(value, Value):
                what = f"{json.dumps(value.value, default=str)} at `{dotted(value.path)}`"
                where = disk.shown(value.file)
                yield Diagnostic(
                    "kept", f"{what} in {where} stays: it has no seal, and may be someone else's"
                )


# Sites


def _sites_of(placements: Sequence[Placement]) -> list[Placement]:
    """Return one site for the placements at each place, which covers only their ids."""
    real_path = cache(os.path.realpath)
    together: dict[tuple[str, PlacedSite], list[Placement]] = {}
    for each in placements:
        together.setdefault((real_path(each.file), PlacedSite.of(each)), []).append(each)
    sites = []
    for (_, place), its in together.items():
        site = place.in_file(its[0].file)
        if isinstance(site, Item | Block):
            site = site.but(only_ids=frozenset(id_in_seal(each.id) for each in its))
        sites.append(site.but(examples=[each.value for each in its if isinstance(each, Value)]))
    return sites


def _sites_in(files: Sequence[PlacedFile]) -> list[Placement]:
    return [site.in_file(each.file) for each in files for site in each.sites]


def _distinct(sites: Sequence[Placement]) -> list[Placement]:
    """Return the last of the sites for each place, in the order of the first."""
    real_path = cache(os.path.realpath)
    return list({(real_path(it.file), *PlacedSite.of(it)[:2]): it for it in sites}.values())


def _apply(name: str, jobs: Sequence[Job], store: Store) -> list[Change]:
    """Reconcile each file, and keep the record of the name's sites in it up to date."""
    if store.dry_run:
        return [store.apply(name, job) for job in jobs]
    records, changes = PlacedFiles(store.disk, name), []
    for job in jobs:
        earlier, wanted = records.sites_in(job.real), list(map(PlacedSite.of, job.wanted))
        records.save(job.path, job.real, [*earlier, *wanted])  # first, in case this run is killed
        changes.append(store.apply(name, job))
        if changes[-1].error:
            records.save(job.path, job.real, earlier)
        elif emptied := _emptied(name, job, set(wanted), store):
            left = [site for site in earlier if site[:2] not in emptied]
            records.save(job.path, job.real, [*left, *wanted])
    return changes


def _emptied(name: str, job: Job, wanted: set[PlacedSite], store: Store) -> set[object]:
    """Return the kind and path of each of a job's sites that is not wanted, and has no entry."""
    dropped = [site.but(only_ids=None) for site in job.sites if PlacedSite.of(site) not in wanted]
    if not dropped:
        return set()
    try:
        states = store.entry_states(name, job._replace(sites=dropped, wanted=[]))
    except HooksealError:  # another program has just written the file
        return set()
    in_use = {PlacedSite.of(each.entry.site) for each in states if each.entry and each.entry.at}
    in_use |= {PlacedSite.of(it.entry.site) for it in states if it.entry and it.state == "modified"}
    return {site[:2] for site in map(PlacedSite.of, dropped) if site not in in_use}
