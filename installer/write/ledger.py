"""The ledger: what uninstall has to leave or may take in each file, and where tools came from.

It is only a hint. A record that is missing or damaged reads as an empty one.
"""

import json
import os
from contextlib import suppress
from typing import Any

from hookseal.formats.entries import Displaced, LedgerRecord, LedgerValue
from hookseal.formats.seals import hash_text
from hookseal.installer.write.locked_file import adopt, make_state_folder

VERSION = 1
_PATH_SETS = ("kept", "wrapped", "required", "made")


class Ledger:
    """The records in the state directory: a JSON file for each file, folder or installation."""

    def __init__(self, state: str) -> None:
        self.folder = os.path.join(state, "ledger")
        self._unfinished = os.path.join(state, "unfinished")

    def record(self, real: str) -> LedgerRecord:
        """Return what is recorded about the config file at this real path."""
        stored, record = self.load(real), LedgerRecord()
        try:
            record.kept_file = bool(stored.get("kept_file"))
            for field in _PATH_SETS:
                setattr(record, field, {tuple(path) for path in stored.get(field, ())})
            record.ledger_values = {
                LedgerValue(name, tuple(path), *rest)
                for name, path, *rest in stored.get("companions", ())
            }
            record.displaced = {
                tuple(path): Displaced(value, int(offset), str(ours), str(theirs))
                for path, value, offset, ours, theirs in stored.get("displaced", ())
            }
        except (TypeError, ValueError):
            return LedgerRecord()
        return record

    def save(self, real: str, *records: LedgerRecord) -> None:
        """Store the union of `records` for the config file at this real path."""
        fields: dict[str, Any] = {"kept_file": any(record.kept_file for record in records)}
        for key in _PATH_SETS:
            fields[key] = sorted(
                {path for each in records for path in getattr(each, key)}, key=repr
            )
        values = {value for record in records for value in record.ledger_values}
        fields["companions"] = [it if it.marks else it[:3] for it in sorted(values, key=repr)]
        displaced = {path: it for record in records for path, it in record.displaced.items()}
        fields["displaced"] = [[path, *each] for path, each in displaced.items()]
        self.store(real, {key: value for key, value in fields.items() if value})

    def written(self, name: str, real: str) -> dict[str, Any]:
        """Return the content that a tool wrote in a file, by the hash in its seal."""
        stored = self.load(f"written:{name}:{real}").get("written")
        contents = stored.items() if isinstance(stored, dict) else ()
        return {hash: content for hash, content in contents if _is_content(content)}

    def save_written(self, name: str, real: str, written: dict[str, Any]) -> None:
        self.store(f"written:{name}:{real}", {"written": written} if written else {})

    def made_folder(self, real: str) -> bool | None:
        """Return whether we made this folder, or None if the ledger does not say."""
        return self.load(real).get("made_folder")

    def save_folder(self, real: str, made: bool | None) -> None:
        """Record whether we made this folder. None deletes the record."""
        self.store(real, {} if made is None else {"made_folder": made})

    def unfinished_files(self) -> list[str]:
        """Return the real paths that a run began to create or delete, and has not finished with."""
        try:
            names = os.listdir(self._unfinished)
        except OSError:
            return []
        reals = []
        for name in names:
            with suppress(OSError), open(os.path.join(self._unfinished, name), "rb") as note:
                real = os.fsdecode(note.read())
                if hash_text(real) == name:  # or else the note itself is unfinished
                    reals.append(real)
        return reals

    def note_unfinished(self, real: str) -> None:
        """Note that a file is about to be created or deleted, in case this run is killed.

        Call this, and `note_finished`, under the file's lock.
        """
        make_state_folder(self._unfinished)
        path = os.path.join(self._unfinished, hash_text(real))
        with open(path, "wb") as note:
            note.write(os.fsencode(real))
        adopt(path)

    def note_finished(self, real: str) -> None:
        with suppress(OSError):
            os.unlink(os.path.join(self._unfinished, hash_text(real)))

    def _file(self, key: str) -> str:
        return os.path.join(self.folder, f"{hash_text(key)}.json")

    def load(self, key: str) -> dict[str, Any]:
        """Return the fields stored for a key, which is a real path or names an installation."""
        try:
            with open(self._file(key), "rb") as file:
                stored = json.load(file)
        except (OSError, ValueError):
            return {}
        return stored if isinstance(stored, dict) and stored.get("path") == key else {}

    def store(self, key: str, fields: dict[str, Any]) -> None:
        """Replace the fields stored for a key. With no fields, its file is deleted."""
        file = self._file(key)
        if not fields:
            with suppress(FileNotFoundError):
                os.unlink(file)
            return
        text = json.dumps({"version": VERSION, "path": key, **fields}, default=str)
        if text != json.dumps(self.load(key)):
            write_record(file, text)


def _is_content(stored: Any) -> bool:
    is_of_value = isinstance(stored, dict) and stored.keys() == {"group", "value"}
    return is_of_value or isinstance(stored, str)


def write_record(file: str, text: str) -> None:
    """Replace a file of the state directory in one step."""
    make_state_folder(os.path.dirname(file))
    # Runs that hold different files' locks may both note the same folder.
    temporary = f"{file}.{os.urandom(4).hex()}"
    try:
        with open(temporary, "w", encoding="utf-8") as out:
            out.write(text)
        adopt(temporary)
        os.replace(temporary, file)
    except BaseException:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
        raise
