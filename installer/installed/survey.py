"""What is installed, whoever's it is: found by seals alone, with no definition.

The ledger only says where to look for extras.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hookseal.adapters.disk import Disk, read_bytes
from hookseal.formats.entries import Entry
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Placement
from hookseal.formats.reconcile import survey
from hookseal.formats.seals import NAME
from hookseal.installer.plan.model import Part
from hookseal.installer.plan.sites import sites_of
from hookseal.installer.targets import Target
from hookseal.installer.write.records import Area, InstallationRecords
from hookseal.installer.write.store import Job, Store, jobs_for

_TRACE = rf'(?:hookseal:(?:begin |end |file )?|--seal[ ",]+|SEAL[=": ]+)({NAME})[: \r\n]'


class FileEntries(NamedTuple):
    """The entries in one file that are sealed with one name, for one agent."""

    sealed_as: str
    target: Target
    path: str
    by_part: dict[Part, list[Entry]]
    area: Area


class Unreadable(NamedTuple):
    target: Target
    path: str
    error: HooksealError
    names: set[str]  # the tools whose seals it seems to hold
    is_config: bool  # it is a file for hooks or MCP servers, rather than for prose


class Survey(NamedTuple):
    files: list[FileEntries]
    unreadable: list[Unreadable]


def traces(path: str) -> set[str]:
    """The names in what look like seals, in a file that cannot be parsed."""
    try:
        raw = (read_bytes(path) or b"").replace(b"\0", b"").replace(b".", b"")
    except HooksealError:
        return set()
    return set(re.findall(_TRACE, raw.decode("latin-1")))


def take_survey(disk: Disk, targets: Mapping[Target, Sequence[Part]]) -> Survey:
    store = Store(disk)
    files: dict[tuple[str, str, str], FileEntries] = {}
    unreadable = []
    for target, part, job, only, area in _searches(disk, targets):
        try:
            entries = _entries_in(job, part, store)
        except HooksealError as error:
            unreadable.append(
                Unreadable(target, job.path, error, traces(job.path), part == "hooks")
            )
            continue
        for entry in entries:
            is_for_agent = not entry.agents or target.agent.name in entry.agents
            if not is_for_agent or only not in ("", entry.seal.name):
                continue
            # In the home folder, a project's files are the user's: they count for the first target.
            key = (entry.seal.name, target.agent.name, job.real)
            file = files.setdefault(key, FileEntries(entry.seal.name, target, job.path, {}, area))
            if file.target == target:
                file.by_part.setdefault(part, []).append(entry)
    return Survey(list(files.values()), unreadable)


class _Search(NamedTuple):
    """One look into one file."""

    target: Target
    part: Part
    job: Job
    only: str  # the one tool that it is for; empty for all
    area: Area


def _searches(disk: Disk, targets: Mapping[Target, Sequence[Part]]) -> Iterator[_Search]:
    records = InstallationRecords(disk)
    for target, parts in targets.items():
        area: Area = "agent" if target.scope == "user" else "project"
        for part in parts:
            for job in _jobs(sites_of(target, target.view(disk, "*"), part), area):
                yield _Search(target, part, job, "", area)
        if "extras" not in parts:
            continue
        for noted in records.extras_at(target):
            for site in noted.sites:
                for job in _jobs([site.as_placement()], site.area):
                    yield _Search(target, "extras", job, noted.sealed_as, site.area)


def _jobs(sites: Sequence[Placement], area: Area) -> list[Job]:
    present = [site for site in sites if os.path.exists(site.file)]
    if not present:
        return []
    return [job._replace(is_confined=area == "project") for job in jobs_for(present)]


def _entries_in(job: Job, part: Part, store: Store) -> list[Entry]:
    text = store.read(job) or ""
    if part == "extras":
        return survey(text, job.sites, store.ledger.record(job.real))
    # A hook file matters even if it only fails to parse. Others can be large.
    if part == "hooks" or "seal" in text or "SEAL" in text:
        return survey(text, job.sites)
    return []
