"""A command's sites and placements, grouped by the file that they are in."""

import os
from collections.abc import Container, Iterable
from functools import cache
from typing import NamedTuple

from hookseal.formats.placements import Asset, Placement, Value


class Job(NamedTuple):
    """The sites and the wanted placements of one command in one real file."""

    path: str
    real: str
    sites: list[Placement]
    wanted: list[Placement]
    is_confined: bool = False  # it is the project's, so no link may lead it out of the project

    @property
    def agents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(a for p in self.wanted or self.sites for a in p.agents))

    @property
    def is_any_bytes(self) -> bool:
        """Whether the file is a skill's asset, which need not be text."""
        return all(isinstance(site, Asset) for site in self.sites)

    @property
    def is_data(self) -> bool:
        """Whether the file is parsed, for which all of it has to be UTF-8."""
        return any(isinstance(site, Value) for site in self.sites)

    @property
    def mode(self) -> int | None:
        return next((each.mode for each in self.wanted if each.mode), None)


def jobs_for(
    sites: Iterable[Placement], wanted: Iterable[Placement] = (), confined: Container[str] = ()
) -> list[Job]:
    """Group placements by the file that they really name. `confined` are the project's paths."""
    real_path = cache(os.path.realpath)
    sites_in: dict[str, list[Placement]] = {}
    wanted_in: dict[str, list[Placement]] = {}
    for site in sites:
        sites_in.setdefault(real_path(site.file), []).append(site)
    for placement in wanted:
        wanted_in.setdefault(real_path(placement.file), []).append(placement)

    jobs = []
    for real in sites_in | wanted_in:
        its_sites, its_wanted = sites_in.get(real, []), wanted_in.get(real, [])
        path = (its_wanted or its_sites)[0].file
        jobs.append(Job(path, real, its_sites, its_wanted, path in confined))
    return jobs
