"""One file at a time: read it, reconcile it, and write it under its lock."""

import errno
import json
import os
import re
import time
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import NamedTuple

from hookseal.adapters.disk import Disk, read_bytes
from hookseal.adapters.folders import is_inside, relative, state_folder
from hookseal.formats.diff import unified_diff
from hookseal.formats.editors.base import LedgerRecord
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Asset, File, Placement, Text, Value
from hookseal.formats.reconcile import EntryState, Outcome, reconcile
from hookseal.formats.text import decode
from hookseal.installer.git import is_tracked_as_link
from hookseal.installer.report import Action, Change
from hookseal.installer.write.folders import Folders
from hookseal.installer.write.ledger import Ledger
from hookseal.installer.write.locked_file import Changed, LockedFile

TRIES = 50
# One line with no ending, which does not start as JSON, a table, a comment or a heading does.
_LIKE_A_PATH = re.compile(r"(?![{\[#])[^\0\r\n]{1,4096}")
_BUSY = HooksealError(
    "another program is writing this file", "close it, then run the command again"
)


class Job(NamedTuple):
    """All that one command has to do with one real file."""

    path: str
    real: str
    sites: list[Placement]
    wanted: list[Placement]
    is_confined: bool = False  # it is the project's, so no link may lead it out of the project

    @property
    def agents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(a for p in self.wanted or self.sites for a in p.agents))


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


class Store:
    """Reads and writes config files for one command. Nothing else in hookseal writes them."""

    def __init__(self, disk: Disk, dry_run: bool = False, force: bool = False) -> None:
        self.disk = disk
        self.dry_run = dry_run
        self.force = force
        self.state = state_folder(disk.env)
        self.ledger = Ledger(self.state)
        self.folders = Folders(disk, self.ledger)
        self._has_cleared_up = False

    def read(self, job: Job) -> str | None:
        if job.is_confined:
            self._check_in_project(job.real)
        if job.real in self.disk.planned:
            return self.disk.planned[job.real]
        if not job.wanted and os.path.isdir(job.real):
            return None
        raw = read_bytes(job.real)
        if raw is None:
            return None
        if isinstance(job.sites[0], Asset):
            return raw.decode(errors="surrogateescape")
        text = decode(raw)
        if not job.wanted and self._stands_for_link(job.real, text):
            return None
        return text

    def _stands_for_link(self, real: str, text: str) -> bool:
        """With `core.symlinks=false`, git checks a link out as a file that holds its target."""
        return bool(_LIKE_A_PATH.fullmatch(text)) and is_tracked_as_link(real, self.disk.env)

    def _check_not_a_link(self, real: str, text: str | None) -> None:
        if text and self._stands_for_link(real, text):
            raise HooksealError(
                f"git has this as a link to {text}, but checked it out as a plain file,"
                " so a change here would be committed as a broken link",
                "run `git config core.symlinks true`, delete the file and check it out again;"
                " or `git rm --cached` it, and make it a real file",
            )

    def _check_in_project(self, real: str) -> None:
        root = self.disk.real_project
        if not is_inside(real, root) or is_inside(real, os.path.join(root, ".git")):
            raise HooksealError(
                f"a link here leads out of the project's own files, to {real}",
                "replace the link with a real file or folder, or install with --global",
            )

    def entry_states(self, name: str, job: Job) -> list[EntryState]:
        record = self.ledger.record(job.real)
        return self._reconciled(name, job, self.read(job), record, edit=False).entry_states

    def _reconciled(
        self, name: str, job: Job, text: str | None, record: LedgerRecord, edit: bool
    ) -> Outcome:
        if text is None and not job.wanted:
            return Outcome(None, record, [])
        return reconcile(text, name, job.sites, job.wanted, record, force=self.force, edit=edit)

    def apply(self, name: str, job: Job, vet: Callable[[str], None] | None = None) -> Change:
        """Reconcile one file. `vet` may refuse the text that is about to be changed."""
        if not (self.dry_run or self._has_cleared_up):
            self._clear_up()
        try:
            old, outcome = self._apply(name, job, vet)
        except HooksealError as error:
            return Change(job.path, "failed", job.agents, error=error.at(job.path))
        new = outcome.text
        if self.dry_run and new != old:
            self.disk.planned[job.real] = new
        agents = tuple(
            dict.fromkeys(a for entry_state in outcome.entry_states for a in entry_state.agents)
        )
        modified = not self.force and any(s.state == "modified" for s in outcome.entry_states)
        return self._change(job.path, old, new)._replace(agents=agents, modified=modified)

    def _clear_up(self) -> None:
        """Take away the temporary files and empty folders of runs that were killed."""
        self._has_cleared_up = True
        for real in self.ledger.unfinished_files():
            file = LockedFile(real, self.state)
            # A run that is still alive holds the lock until it has finished with the file.
            with suppress(HooksealError, OSError), file.locked():
                file.recover()
                self.folders.prune_made(file.folder)
                self.ledger.note_finished(real)

    def _edited(
        self,
        name: str,
        job: Job,
        text: str | None,
        record: LedgerRecord,
        vet: Callable[[str], None] | None,
    ) -> Outcome:
        """What the file is to become, unless that would damage it."""
        if job.wanted:
            check_utf8(job.wanted)
            self._check_not_a_link(job.real, text)
        outcome = self._reconciled(name, job, text, record, edit=True)
        if vet and text and job.wanted and outcome.text != text:
            vet(text)
        return outcome

    def _apply(
        self, name: str, job: Job, vet: Callable[[str], None] | None
    ) -> tuple[str | None, Outcome]:
        file = LockedFile(job.real, self.state)

        decided: dict[str | None, tuple[LedgerRecord, Outcome]] = {}

        def decide(text: str | None) -> tuple[LedgerRecord, Outcome]:
            record = self.ledger.record(job.real)
            if text not in decided or decided[text][0] != record:
                decided[text] = record, self._edited(name, job, text, record, vet)
            return decided[text]

        if job.is_confined:
            self._check_in_project(job.real)
        # Most files need no change, and so no lock. A killed run's file may be unreadable as yet.
        if self.dry_run or not file.was_interrupted():
            text = self.read(job)
            record, outcome = decide(text)
            if self.dry_run or (outcome.text, outcome.record) == (text, record):
                return text, outcome
        with file.locked():
            for attempt in range(TRIES):
                with _explained(job.path):
                    file.recover()
                text = self.read(job)
                record, outcome = decide(text)
                with suppress(Changed), _explained(job.path, text, outcome.text):
                    self._write(job, file, text, record, outcome)
                    return text, outcome
                time.sleep(os.urandom(1)[0] * attempt / 100_000)
        raise _BUSY.at(job.path)

    def _write(
        self, job: Job, file: LockedFile, old: str | None, record: LedgerRecord, outcome: Outcome
    ) -> None:
        new, noted = outcome.text, outcome.record != record
        if noted:  # until the file is written, either record may be the one that describes it
            self.ledger.save(job.real, record, outcome.record)
        if new != old:
            executable = any(isinstance(p, File) and p.executable for p in job.wanted)
            self._put(job.path, file, _encoded(old), _encoded(new), executable)
        elif new is None:
            self.folders.prune(job.path, file.folder)
        if noted:
            with suppress(OSError):
                self.ledger.save(job.real, outcome.record)

    def _put(
        self, path: str, file: LockedFile, old: bytes | None, new: bytes | None, executable: bool
    ) -> None:
        if old is None or new is None:  # folders come and go with the file
            self.ledger.note_unfinished(file.real)
        try:
            if old is None:
                self.folders.make(file.folder)
            file.write(old, new, executable)
        except FileNotFoundError:  # another run has just pruned the folder
            raise Changed from None
        finally:
            if not os.path.exists(file.real):
                self.folders.prune(path, file.folder)
            self.ledger.note_finished(file.real)

    def overwrite(self, path: str, text: str) -> Change:
        """Write a project file that is wholly ours and stays after an uninstall."""
        file = LockedFile(os.path.realpath(path), self.state)
        try:
            self._check_in_project(file.real)
            _check_encodes(text, path)
            old = read_bytes(file.real)
            if old is not None:
                self._check_not_a_link(file.real, old.decode(errors="replace"))
            if not self.dry_run and old != text.encode():
                with file.locked(), _explained(path, None, text):
                    file.recover()
                    old = read_bytes(file.real)
                    self._put(path, file, old, text.encode(), False)
        except Changed:
            return Change(path, "failed", error=_BUSY.at(path))
        except HooksealError as error:
            return Change(path, "failed", error=error.at(path))
        return self._change(path, None if old is None else old.decode(errors="replace"), text)

    def _change(self, path: str, old: str | None, new: str | None) -> Change:
        if old == new:
            return Change(path, "unchanged")
        action: Action = "updated"
        if old is None:
            action = "created"
        elif new is None:
            action = "deleted"
        return Change(path, action, diff=self._diff(path, old, new))

    def _diff(self, path: str, old: str | None, new: str | None) -> str:
        label = relative(os.path.realpath(path), self.disk.real_project)
        return unified_diff(label, old, new).encode(errors="replace").decode()


def check_utf8(placements: Iterable[Placement]) -> None:
    """Refuse surrogate escapes, which is how a path that is not UTF-8 reaches us.

    Only an `Asset` may hold them. JSON could spell them, but strict readers then reject the file.
    """
    for placement in placements:
        if isinstance(placement, Value):
            spelled = json.dumps([placement.path, placement.value], ensure_ascii=False, default=str)
            _check_encodes(spelled, placement.file)
        elif isinstance(placement, Text) and not isinstance(placement, Asset):
            _check_encodes(placement.text, placement.file)


def _check_encodes(text: str, file: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        start = max(error.start - 60, 0)
        word = re.split(r"[\s'\"`]", text[start : error.end])[-1]
        raise HooksealError(
            f"the text to write has bytes that are not UTF-8, in {word!a}",
            "if that is a folder's or a file's name, rename it, then run the command again",
            file,
        ) from None


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode(errors="surrogateescape")


@contextmanager
def _explained(path: str, old: str | None = None, new: str | None = None) -> Iterator[None]:
    """Turn a failure to write into a refusal; for a read-only file, one with the change in it."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            hint = f"make it writable, or make this change by hand:\n{unified_diff(path, old, new)}"
            raise HooksealError("the file or its folder is read-only", hint.rstrip()) from None
        raise HooksealError(
            f"cannot be written: {error.strerror or error}",
            "the file is as it was; remove the cause, then run the command again",
        ) from None
