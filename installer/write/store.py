"""One file at a time: read it, reconcile it, and write it under its lock."""

import os
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk, read_bytes
from hookseal.adapters.folders import state_folder
from hookseal.formats.decisions import EntryState
from hookseal.formats.diff import unified_diff
from hookseal.formats.entries import UNSEALED, LedgerRecord
from hookseal.formats.errors import HooksealError
from hookseal.formats.paths import dotted
from hookseal.formats.placements import Block, File
from hookseal.formats.reconcile import Outcome, reconcile
from hookseal.formats.text import decode
from hookseal.installer.report import Action, Change, Edit
from hookseal.installer.write.diffs import diff_of_change, edits_in, label_of, own_strings
from hookseal.installer.write.folders import Folders
from hookseal.installer.write.jobs import Job
from hookseal.installer.write.ledger import Ledger
from hookseal.installer.write.locked_file import Changed, LockedFile, adopt, make_state_folder
from hookseal.installer.write.merges import explained, resolved
from hookseal.installer.write.refusals import (
    BUSY,
    check_encodes,
    check_in_project,
    check_not_a_link,
    check_not_binary,
    check_utf8,
    stands_for_link,
    write_errors_explained,
)
from hookseal.installer.write.shell_syntax import check_script_still_parses
from hookseal.runtime.protect.kept_copies import KeptCopies

TRIES = 50


class Store:
    """Reads and writes config files for one command. Nothing else in hookseal writes them."""

    def __init__(self, disk: Disk, dry_run: bool = False, force: bool = False) -> None:
        self.disk = disk
        self.dry_run = dry_run
        self.force = force
        self.state = state_folder(disk.env)
        self.ledger = Ledger(self.state)
        self.folders = Folders(disk, self.ledger)
        # Each unsealed entry that this command has replaced or removed, with its file.
        self.taken_over: list[tuple[str, EntryState]] = []
        self.notes: list[Diagnostic] = []  # on the copies that were kept, and on what had to stay
        self._has_cleared_up = False
        self._copies = KeptCopies(disk.project, disk.env)
        self._kept: set[str] = set()  # the real files of which a copy has been kept

    def read(self, job: Job) -> str | None:
        """Return the file's text, or what a dry run has planned for it. None means no file."""
        if job.is_confined:
            check_in_project(job.real, self.disk)
        if job.real in self.disk.planned:
            return self.disk.planned[job.real]
        if not job.wanted and os.path.isdir(job.real):
            return None
        raw = read_bytes(job.real)
        if raw is None:
            return None
        if job.is_any_bytes:
            return raw.decode(errors="surrogateescape")
        text = decode(raw, "strict" if job.is_data else "surrogateescape")
        if not job.wanted and stands_for_link(job.real, text, self.disk):
            return None
        return text

    def entry_states(self, name: str, job: Job) -> list[EntryState]:
        """Return the state of each of the tool's entries in one file. Nothing is written."""
        return self.examine(name, job)[0]

    def examine(self, name: str, job: Job) -> tuple[list[EntryState], tuple[Edit, ...]]:
        """Return what `entry_states` does, and the hand edits."""
        record = self.ledger.record(job.real)
        outcome = self._reconciled(name, job, self.read(job), record, edit=False)
        return outcome.entry_states, edits_in(job, outcome, self.disk)

    def _reconciled(
        self, name: str, job: Job, text: str | None, record: LedgerRecord, edit: bool
    ) -> Outcome:
        if text is None and not job.wanted:
            return Outcome(None, record)
        written, force = self.ledger.written(name, job.real), self.force
        side = (
            resolved(name, job, text, record, self.disk) if text and self.disk.takes_sides else None
        )
        if side is not None:
            text, force = side, True
        return reconcile(
            text, name, job.sites, job.wanted, record, written=written, force=force, edit=edit
        )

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
        if not self.dry_run:
            self._record_written(name, job, outcome)
        for entry in outcome.stranded:
            where = f"`{dotted(entry.path)}` in {self.disk.shown(job.path)}"
            text = f"{where} stays: it replaced a value that this machine has no record of"
            self.notes.append(Diagnostic("kept", text, "set it by hand, or remove it with --force"))
        for state in outcome.entry_states:
            if state.entry and state.entry.seal.hash == UNSEALED:
                self.taken_over.append((job.path, state))
        agents = tuple(
            dict.fromkeys(a for entry_state in outcome.entry_states for a in entry_state.agents)
        )
        edits = edits_in(job, outcome, self.disk)
        change = self._change(job.path, job.real, old, new, own_strings(job, outcome))
        return change._replace(agents=agents, modified=bool(edits), edits=edits)

    def _record_written(self, name: str, job: Job, outcome: Outcome) -> None:
        """Record the content of the tool's entries, into which a later upgrade can be merged."""
        earlier, text = self.ledger.written(name, job.real), outcome.text or ""
        in_ledger = {each.hash for each in outcome.record.ledger_values if each.name == name}
        written = {
            hash: content
            for hash, content in earlier.items()
            if hash in outcome.written or hash in in_ledger or hash in text
        }
        if written.keys() | outcome.written.keys() != earlier.keys():
            with suppress(OSError):
                self.ledger.save_written(name, job.real, written | outcome.written)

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
        """Return what the file is to become. Refuse a change that would damage it."""
        if job.wanted:
            check_utf8(job.wanted)
            check_not_a_link(job.real, text, self.disk)
            check_not_binary(None if job.is_any_bytes else text)
        try:
            outcome = self._reconciled(name, job, text, record, edit=True)
        except HooksealError as error:
            raise explained(error, text or "") if self.disk.takes_sides else error from None
        if vet and text and job.wanted and outcome.text != text:
            vet(self.disk.as_planned_with(text))
        is_script = any(isinstance(site, Block) and site.in_script for site in job.sites)
        if is_script and outcome.text and outcome.text != text:
            check_script_still_parses(text, outcome.text, self.disk.env)
        return outcome

    def _apply(
        self, name: str, job: Job, vet: Callable[[str], None] | None
    ) -> tuple[str | None, Outcome]:
        """Reconcile and write one file, and return its old text and the outcome.

        If another program writes the file meanwhile, this starts again from the new text.
        """
        file = LockedFile(job.real, self.state, job.mode)
        decided: dict[str | None, tuple[LedgerRecord, Outcome]] = {}

        def decide(text: str | None) -> tuple[LedgerRecord, Outcome]:
            record = self.ledger.record(job.real)
            if text not in decided or decided[text][0] != record:
                decided[text] = record, self._edited(name, job, text, record, vet)
            return decided[text]

        if job.is_confined:
            check_in_project(job.real, self.disk)
        # Most files need no change, and so no lock. A killed run's file may be unreadable as yet.
        if self.dry_run or not file.was_interrupted():
            text = self.read(job)
            record, outcome = decide(text)
            if self.dry_run or (outcome.text, outcome.record) == (text, record):
                return text, outcome
        with file.locked():
            for attempt in range(TRIES):
                with write_errors_explained():
                    file.recover()
                text = self.read(job)
                record, outcome = decide(text)
                if outcome.discards and text is not None:
                    self._keep(job.path, job.real, text.encode(errors="surrogateescape"))
                by_hand = partial(
                    diff_of_change, job.path, text, outcome.text, own_strings(job, outcome)
                )
                with suppress(Changed), write_errors_explained(by_hand):
                    self._write(job, file, text, record, outcome)
                    return text, outcome
                time.sleep(os.urandom(1)[0] * attempt / 100_000)
        raise BUSY.at(job.path)

    def _keep(self, path: str, real: str, content: bytes) -> None:
        """Keep a copy of a file before it loses anything. If that fails, refuse the change."""
        if real in self._kept:  # an earlier step of this command has changed it already
            self._copies = KeptCopies(self.disk.project, self.disk.env)
        try:
            make_state_folder(os.path.dirname(self._copies.path_for(path)))
            copy = self._copies.keep(path, content)
        except OSError as error:
            raise HooksealError(
                f"a copy cannot be kept in {self._copies.folder}: {error.strerror}",
                "make room there, or set XDG_STATE_HOME to a folder that you can write to",
            ) from None
        adopt(copy)
        self._kept.add(real)
        self.notes.append(
            Diagnostic("backup", f"{self.disk.shown(path)} as it was is kept in {copy}")
        )

    def _write(
        self, job: Job, file: LockedFile, old: str | None, record: LedgerRecord, outcome: Outcome
    ) -> None:
        """Write the outcome to the file and to the ledger."""
        new = outcome.text
        record_changes = outcome.record != record
        if record_changes:  # until the file is written, either record may describe it
            self.ledger.save(job.real, record, outcome.record)
        if new != old:
            executable = any(isinstance(p, File) and p.executable for p in job.wanted)
            if old is None:  # an existing script may have been switched off on purpose
                executable |= any(isinstance(p, Block) and p.in_script for p in job.wanted)
            self._put(job.path, file, _encoded(old), _encoded(new), executable)
        elif new is None:
            self.folders.prune(job.path, file.folder)
        if record_changes:
            with suppress(OSError):
                self.ledger.save(job.real, outcome.record)

    def _put(
        self, path: str, file: LockedFile, old: bytes | None, new: bytes | None, executable: bool
    ) -> None:
        """Write, create or delete the file, along with the folders that it needs."""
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

    def overwrite(
        self, path: str, text: str, needs_no_copy: Callable[[str], bool] = lambda _: False
    ) -> Change:
        """Write a project file that has no seal, and that stays after an uninstall.

        A copy of its earlier text is kept, unless `needs_no_copy` says that nothing of the user's
        is lost.
        """
        file = LockedFile(os.path.realpath(path), self.state)
        try:
            check_in_project(file.real, self.disk)
            check_encodes(text, path)
            old = read_bytes(file.real)
            if old is not None:
                check_not_a_link(file.real, old.decode(errors="replace"), self.disk)
            if not self.dry_run and old != text.encode():
                with file.locked(), write_errors_explained(partial(unified_diff, path, None, text)):
                    file.recover()
                    old = read_bytes(file.real)
                    if old and not needs_no_copy(old.decode(errors="replace")):
                        self._keep(path, file.real, old)
                    self._put(path, file, old, text.encode(), False)
        except Changed:
            return Change(path, "failed", error=BUSY.at(path))
        except HooksealError as error:
            return Change(path, "failed", error=error.at(path))
        old_text = None if old is None else old.decode(errors="replace")
        return self._change(path, file.real, old_text, text, [text])

    def _change(
        self, path: str, real: str, old: str | None, new: str | None, ours: Collection[str]
    ) -> Change:
        if old == new:
            return Change(path, "unchanged")
        action: Action = "updated"
        if old is None:
            action = "created"
        elif new is None:
            action = "deleted"
        return Change(path, action, diff=diff_of_change(label_of(real, self.disk), old, new, ours))


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode(errors="surrogateescape")
