"""A private store of files' contents by their hash, and of results that depend only on those."""

from __future__ import annotations

import json
import os
import stat
import time
from _blake2 import blake2b  # hashlib's own, without the 3 ms that importing hashlib takes
from collections.abc import Mapping
from contextlib import suppress

from hookseal.adapters.folders import state_folder
from hookseal.formats.light_typing import Any
from hookseal.runtime.session import state as run_state

# A content's id is its hash, or one of these.
ABSENT = ""  # there is no such file
UNKNOWN = "?"
IN_COMMIT = "git:"  # before a commit: the file is as that commit has it

MAX_FILE_BYTES = 4 * 1024 * 1024
_MAX_STORE_BYTES = 256 * 1024 * 1024
_KEPT_SECONDS = 7 * 24 * 3600
_SWEEP_SECONDS = 3600


def hash_of(content: bytes) -> str:
    return blake2b(content, digest_size=16).hexdigest()


class Contents:
    """The store. What cannot be written to it is still known to this process."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self._folder = os.path.join(state_folder(env), "contents")
        self._unwritten: dict[str, bytes] = {}

    def put(self, content: bytes) -> str:
        """Keep a content, and return its id."""
        name = hash_of(content)
        try:
            os.utime(os.path.join(self._folder, name))  # it is there, and is still in use
        except OSError:
            self._write(name, content)
        return name

    def get(self, name: str) -> bytes | None:
        """Return the content with this id, or None if it is not kept."""
        try:
            with open(os.path.join(self._folder, name), "rb") as file:
                return file.read()
        except OSError:
            return self._unwritten.get(name)

    def id_of_file(self, path: str, is_kept: bool = True) -> str:
        """Keep a file's content, and return its id.

        A file that is too large, or not `is_kept`, is not read: its size and time stand for it.
        """
        try:
            info = os.stat(path)
            if not stat.S_ISREG(info.st_mode):
                return ABSENT
            if info.st_size > MAX_FILE_BYTES or not is_kept:
                return f"{info.st_size}-{info.st_mtime_ns}"
            with open(path, "rb") as file:
                return self.put(file.read())
        except (OSError, ValueError):
            return ABSENT

    def remember(self, key: object, value: object) -> None:
        """Store a value under a key. Both are anything that JSON can hold."""
        self._write(_name_of(key), json.dumps(value).encode())

    def recall(self, key: object) -> Any:
        """Return the value that was stored under a key, or None."""
        try:
            return json.loads(self.get(_name_of(key)) or "null")
        except ValueError:
            return None

    def _write(self, name: str, content: bytes) -> None:
        path = os.path.join(self._folder, name)
        temporary = f"{path}.{os.urandom(4).hex()}"
        try:
            flags = os.O_WRONLY | os.O_TRUNC | getattr(os, "O_BINARY", 0)
            with open(run_state.create(temporary, flags), "wb") as file:
                file.write(content)
            os.replace(temporary, path)
        except OSError:
            self._unwritten[name] = content

    def sweep(self) -> None:
        """Delete what has not been used for a week, and the oldest of too much; once an hour."""
        marker = os.path.join(self._folder, "swept")
        with suppress(OSError):
            if time.time() - os.path.getmtime(marker) < _SWEEP_SECONDS:
                return
        run_state.write(marker, "now")
        with suppress(OSError):
            files = [(each.stat(), each.path) for each in os.scandir(self._folder)]
            room = _MAX_STORE_BYTES
            for info, path in sorted(files, key=lambda each: -each[0].st_mtime):
                room -= max(info.st_size, 4096)
                if room < 0 or time.time() - info.st_mtime > _KEPT_SECONDS:
                    run_state.remove(path)


def _name_of(key: object) -> str:
    return f"{hash_of(json.dumps(key).encode())}.json"
