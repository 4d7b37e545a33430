"""What is installed, whoever's it is: found by seals alone, with no definition and no ledger."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from hookseal.adapters.disk import Disk, read_bytes
from hookseal.formats.errors import HooksealError
from hookseal.formats.holder import Entry
from hookseal.formats.reconcile import survey
from hookseal.formats.seals import NAME
from hookseal.installer.planning import PARTS, sites_of
from hookseal.installer.store import Store, jobs_for
from hookseal.installer.targets import Target

_TRACE = rf'(?:hookseal:(?:begin |end |file )?|--seal[ ",]+|SEAL[=": ]+)({NAME})[: \r\n]'


class Found(NamedTuple):
    """One tool's entries in one file, for one agent."""

    name: str
    target: Target
    path: str
    entries: dict[str, list[Entry]]  # by part


class Unreadable(NamedTuple):
    target: Target
    path: str
    error: HooksealError
    names: set[str]  # the tools whose seals it seems to hold
    is_config: bool  # it is a file for hooks or MCP servers, rather than for prose


class Survey(NamedTuple):
    found: list[Found]
    unreadable: list[Unreadable]

    def names(self) -> list[str]:
        names = {found.name for found in self.found}
        return sorted(names.union(*(bad.names for bad in self.unreadable)))

    def targets(self, name: str) -> list[Target]:
        """Where the tool has anything."""
        broken = [bad.target for bad in self.unreadable if name in bad.names]
        return list(dict.fromkeys([*(f.target for f in self.found if f.name == name), *broken]))


def traces(path: str) -> set[str]:
    """The names in what look like seals, in a file that cannot be parsed."""
    try:
        raw = (read_bytes(path) or b"").replace(b"\0", b"").replace(b".", b"")
    except HooksealError:
        return set()
    return set(re.findall(_TRACE, raw.decode("latin-1")))


def take_survey(disk: Disk, targets: Iterable[Target]) -> Survey:
    store, result = Store(disk), Survey([], [])
    found: dict[tuple[str, str, str], Found] = {}
    for target in targets:
        for part in PARTS:
            sites = sites_of(target, target.view(disk, "*"), part)
            for job in jobs_for(site for site in sites if os.path.exists(site.file)):
                store.confined = {job.path} if target.scope != "user" else set()
                try:
                    text = store.read(job) or ""
                    # A hook file matters even if it only fails to parse. Others can be large.
                    worth_it = part == "hooks" or "seal" in text or "SEAL" in text
                    entries = survey(text, job.sites) if worth_it else []
                except HooksealError as error:
                    bad = Unreadable(target, job.path, error, traces(job.path), part == "hooks")
                    result.unreadable.append(bad)
                    continue
                for entry in entries:
                    if target.agent.name in (entry.agents or [target.agent.name]):
                        # In the home folder, a project's files are the user's: count them once.
                        key = (entry.seal.name, target.agent.name, job.real)
                        one = found.setdefault(key, Found(key[0], target, job.path, {}))
                        if one.target == target:
                            one.entries.setdefault(part, []).append(entry)
    result.found.extend(found.values())
    return result
