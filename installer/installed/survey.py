"""The survey of every tool's entries, which are found by their seals, with no definition.

Each installed command line is taken apart here, and nowhere else. The ledger only says where to
look for extras.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hookseal.adapters.agent import Agent
from hookseal.adapters.disk import Disk, read_bytes
from hookseal.adapters.payload import pick
from hookseal.formats.entries import Entry
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Placement
from hookseal.formats.reconcile import survey
from hookseal.formats.seals import NAME
from hookseal.installer.plan.hooks import quoting
from hookseal.installer.plan.hooks.commands import InstalledCommand, parse_installed_command
from hookseal.installer.plan.hooks.native_forms import is_for_sh, without_seal
from hookseal.installer.plan.hooks.native_needs import Needs, needs_of
from hookseal.installer.plan.hooks.windows import usual_spelling
from hookseal.installer.plan.model import PARTS, Part
from hookseal.installer.plan.sites import sites_of
from hookseal.installer.targets import Target
from hookseal.installer.write.jobs import Job, jobs_for
from hookseal.installer.write.records import Area, InstallationRecords
from hookseal.installer.write.store import Store
from hookseal.runtime.process.programs import from_home

_TRACE = rf'(?:hookseal:(?:begin |end |file )?|--seal[ ",]+|SEAL[=": ]+)({NAME})[: \r\n]'


class EntryCommand(NamedTuple):
    """One command line of a hook entry or an MCP server, taken apart."""

    entry: Entry
    line: str
    launch: InstalledCommand | None  # if it starts the launcher
    native: str = ""  # a native command, as the tool gave it
    needs: Needs | None = None  # the native command's program and scripts

    @property
    def is_native_for_sh(self) -> bool:
        return is_for_sh(self.line)

    @property
    def starts_with_env(self) -> bool:
        return self.line.startswith("env ")

    @property
    def has_sh_fallback(self) -> bool:
        """Whether the line ends with a fallback for a missing launcher, written for sh."""
        return " || echo " in self.line


class FileEntries(NamedTuple):
    """The entries in one file that are sealed with one name, for one agent."""

    sealed_as: str
    target: Target
    path: str
    by_part: dict[Part, list[Entry]]
    area: Area
    hook_commands: list[EntryCommand]
    server_commands: list[EntryCommand]

    @property
    def launches(self) -> list[InstalledCommand]:
        """The hook commands and MCP servers that start the launcher."""
        return [each.launch for each in (*self.hook_commands, *self.server_commands) if each.launch]


class Unreadable(NamedTuple):
    """A file of one target that cannot be read or parsed."""

    target: Target
    path: str
    error: HooksealError
    names: set[str]  # the tools whose seals it seems to hold
    is_config: bool  # it is a file for hooks


class Survey(NamedTuple):
    files: list[FileEntries]
    unreadable: list[Unreadable]


def traces(path: str) -> set[str]:
    """Return the tool names in whatever looks like a seal, in a file that need not parse."""
    try:
        raw = (read_bytes(path) or b"").replace(b"\0", b"").replace(b".", b"")
    except HooksealError:
        return set()
    return set(re.findall(_TRACE, raw.decode("latin-1")))


def take_survey(disk: Disk, targets: Iterable[Target]) -> Survey:
    """Return the sealed entries at these targets, and the files that cannot be read."""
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
            if key not in files:
                files[key] = FileEntries(entry.seal.name, target, job.path, {}, area, [], [])
            if files[key].target == target:
                _add_entry(files[key], part, entry, disk)
    return Survey(list(files.values()), unreadable)


def _add_entry(file: FileEntries, part: Part, entry: Entry, disk: Disk) -> None:
    file.by_part.setdefault(part, []).append(entry)
    if part == "hooks":
        file.hook_commands.extend(_hook_commands(entry, file.target.agent, disk))
    elif part == "mcp":
        file.server_commands.append(_server_command(entry, disk))


def _hook_commands(entry: Entry, agent: Agent, disk: Disk) -> Iterator[EntryCommand]:
    for line in agent.commands_in(entry.value):
        native = without_seal(line) or ""
        needs = needs_of(native) if native else None
        yield EntryCommand(entry, line, _launch_in(line, disk), native, needs)


def _server_command(entry: Entry, disk: Disk) -> EntryCommand:
    words: list[object] = []
    for key in ("command", "args"):
        value = pick(entry.value, key) or []
        words += value if isinstance(value, list) else [value]
    line = quoting.join([str(word) for word in words], "sh")
    return EntryCommand(entry, line, _launch_in(line, disk))


def _launch_in(line: str, disk: Disk) -> InstalledCommand | None:
    """Return the launcher's command in a line, with the home folder in place of a leading `~`."""
    launch = parse_installed_command(line)
    if launch is None:
        return None
    (program, *words), invocation = launch
    launcher = [usual_spelling(from_home(program, disk.home)), *words]
    checks = tuple(each.but(found=from_home(each.found, disk.home)) for each in invocation.checks)
    return InstalledCommand(launcher, invocation.but(checks=checks))


class _Search(NamedTuple):
    """One file to search, for one part at one target."""

    target: Target
    part: Part
    job: Job
    only: str  # the only sealed name to look for; empty for any
    area: Area


def _searches(disk: Disk, targets: Iterable[Target]) -> Iterator[_Search]:
    """Yield a search for each existing file that could hold entries for the targets."""
    records = InstallationRecords(disk)
    for target in dict.fromkeys(targets):
        area: Area = "agent" if target.scope == "user" else "project"
        for part in PARTS:
            for job in _jobs(sites_of(target, target.view(disk, "*"), part), area):
                yield _Search(target, part, job, "", area)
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
    text = store.disk.as_planned_with(store.read(job) or "")
    if part == "extras":
        return survey(text, job.sites, store.ledger.record(job.real))
    # A hook file is always parsed, to report its errors. Other files can be large, and seldom ours.
    if part == "hooks" or "seal" in text or "SEAL" in text:
        return survey(text, job.sites)
    return []
