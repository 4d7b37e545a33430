"""A small JSON file about one session, which parallel hook processes read and change in turn."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Mapping
from typing import Any

from hookseal.adapters.calls import Call
from hookseal.adapters.folders import state_folder
from hookseal.runtime.session import state as run_state

VERSION = 1
_LOCK_SECONDS = 2
_KEPT_SECONDS = 7 * 24 * 3600
_MAX_FILES = 1000


class SessionFile:
    """`with` gives its data under a lock, and stores any change to that.

    It never raises. If the file cannot be used, the data lives in this process alone, and `error`
    says why. Run no check inside the `with`: all sessions share the lock.
    """

    def __init__(self, env: Mapping[str, str], name: str) -> None:
        self._folder = os.path.join(state_folder(env), "sessions")
        self._path = os.path.join(self._folder, f"{name}.json")
        self._lock: int | None = None
        self._stored = ""
        self.data: dict[str, Any] = {}
        self.error = ""
        self.was_damaged = False

    def __enter__(self) -> dict[str, Any]:
        if not self.error:
            try:
                self._lock = run_state.create(os.path.join(self._folder, "lock"), os.O_RDWR)
                _take_lock(self._lock)
                self._read()
            except OSError as error:
                self.error = error.strerror or "another hook holds its lock"
        return self.data

    def __exit__(self, kind: object, *rest: object) -> None:
        try:
            if kind is None and not self.error:
                self._write()
        except OSError as error:
            self.error = error.strerror or str(error)
        finally:
            if self._lock is not None:
                os.close(self._lock)
                self._lock = None

    def peek(self) -> dict[str, Any]:
        """The data as it is now, to read only. It needs no lock, since a write is a rename."""
        try:
            self._read()
        except OSError:
            return {}
        return self.data

    def _read(self) -> None:
        self._stored, self.data = "", {}
        try:
            with open(self._path, "rb") as file:
                self._stored = file.read().decode(errors="replace")
        except FileNotFoundError:
            return
        try:
            stored = json.loads(self._stored)
            if stored["version"] == VERSION and isinstance(stored["data"], dict):
                self.data = stored["data"]
                return
        except (ValueError, TypeError, KeyError):
            pass
        self.was_damaged = True

    def _write(self) -> None:
        text = json.dumps({"version": VERSION, "data": self.data}, separators=(",", ":"))
        if text == self._stored or not (self.data or self._stored):
            return
        temporary = os.path.join(self._folder, "writing")  # one name will do under the lock
        with open(run_state.create(temporary, os.O_WRONLY | os.O_TRUNC), "wb") as file:
            file.write(text.encode())
        os.replace(temporary, self._path)
        if not self._stored:
            forget_old_sessions(self._folder)


def _take_lock(descriptor: int) -> None:
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        except (BlockingIOError, PermissionError):
            if time.monotonic() > deadline:
                raise TimeoutError from None
            time.sleep(0.002)


def is_first_time(env: Mapping[str, str], call: Call, message: str) -> bool:
    """For what is said once a session. If that cannot be noted, it is said each time."""
    key = run_state.short_key(message)
    with SessionFile(env, f"{call.agent}.{run_state.session_key(call)}.said") as data:
        said = data.get("keys", [])
        if key not in said:
            data["keys"] = [*said[-100:], key]
    return key not in said


def session_files(env: Mapping[str, str], written_since: int = 0) -> list[str]:
    """The names of them all, or of those that have changed since a time, in nanoseconds."""
    try:
        files = list(os.scandir(os.path.join(state_folder(env), "sessions")))
        if written_since:
            files = [each for each in files if each.stat().st_mtime_ns >= written_since]
    except OSError:
        return []
    return [each.name.removesuffix(".json") for each in files if each.name.endswith(".json")]


def forget_old_sessions(folder: str) -> None:
    """Delete the files that are older than a week, and the oldest of too many."""
    try:
        files = [
            (each.stat().st_mtime, each.path) for each in os.scandir(folder) if each.name != "lock"
        ]
    except OSError:
        return
    for rank, (written, path) in enumerate(sorted(files, reverse=True)):
        if rank >= _MAX_FILES or time.time() - written > _KEPT_SECONDS:
            run_state.remove(path)
