"""Putting new bytes in a file so that, whatever happens, it is wholly old or wholly new."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hookseal.adapters.disk import read_bytes
from hookseal.formats.errors import HooksealError
from hookseal.formats.seals import hash_text
from hookseal.formats.text import shared_start

LOCK_SECONDS = 60
# A bind mount cannot be renamed over, and a folder may refuse what its file allows.
_NO_RENAME = (errno.EBUSY, errno.EXDEV, errno.EACCES, errno.EPERM, errno.EROFS)
_SHARING_VIOLATION = 32


class Changed(Exception):
    """Someone who does not take our lock wrote the file after we read it, or holds it open."""


class LockedFile:
    """One real path, with the lock, temporary file and backup that belong to it."""

    def __init__(self, real: str, state: str, mode: int | None = None) -> None:
        self.real = real
        self._mode = mode  # for the file, if it has to be created
        self.folder, name = os.path.split(real)
        key = hash_text(real)
        self._lock = os.path.join(state, "locks", f"{key}.lock")
        self._backup = os.path.join(state, "backups", key)
        # One name will do under the lock, and lets the next run find what a killed one left.
        self._temporary = os.path.join(self.folder, f".{name[:200]}.hookseal.tmp")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the lock that keeps other runs of hookseal from writing this file."""
        from filelock import FileLock, Timeout  # slow to import, and `status` never locks

        try:
            make_state_folder(os.path.dirname(self._lock))
            lock = FileLock(self._lock, timeout=LOCK_SECONDS, mode=0o600, thread_local=False)
            lock.acquire(poll_interval=0.01)
        except Timeout:
            raise HooksealError(
                f"another hookseal has held this file for {LOCK_SECONDS} seconds",
                "let it finish, then run the command again",
            ) from None
        except OSError as error:
            raise HooksealError(
                f"cannot take the lock {self._lock}: {error.strerror}",
                "set XDG_STATE_HOME to a folder that you can write to",
            ) from None
        try:
            adopt(self._lock)
            yield
        finally:
            lock.release()

    def was_interrupted(self) -> bool:
        """Return whether a write has left its temporary file or its backup behind."""
        return os.path.lexists(self._temporary) or os.path.exists(self._backup)

    def recover(self) -> None:
        """Clear up after a run that was killed, undoing a write in place that it left half done."""
        _unlink(self._temporary)
        with suppress(FileNotFoundError):
            with open(self._backup, "rb") as backup:
                size, _, both = backup.read().partition(b"\n")
            old, new = both[: int(size)], both[int(size) :]
            now = read_bytes(self.real)
            if now is not None and now != new and _is_torn(now, old, new):
                _overwrite(self.real, old)
            os.unlink(self._backup)

    def write(self, old: bytes | None, new: bytes | None, executable: bool = False) -> None:
        """Replace `old` by `new`, where None is no file. Raises `Changed` if it is not `old`."""
        info = None if old is None else self._stat_writable()
        if new is None:
            self._check(old)
            try:
                os.unlink(self.real)
            except OSError as error:
                if getattr(error, "winerror", None) == _SHARING_VIOLATION:
                    raise Changed from None  # an editor or a virus scanner soon lets go of it
                if error.errno != errno.EBUSY:
                    raise
                _overwrite(self.real, b"")
        elif old is not None and info and info.st_nlink > 1:
            self._write_in_place(old, new)
        else:
            try:
                self._write_beside(old, new, info, executable)
            except OSError as error:
                if old is None or error.errno not in _NO_RENAME:
                    raise
                self._write_in_place(old, new)
        _sync_folder(self.folder)

    def _stat_writable(self) -> os.stat_result:
        try:
            info = os.stat(self.real)
        except FileNotFoundError:
            raise Changed from None
        # root may write anything, but a file without write bits is meant to stay as it is.
        if not (info.st_mode & 0o222 and os.access(self.real, os.W_OK)):
            raise PermissionError(errno.EACCES, "read-only")
        return info

    def _check(self, old: bytes | None) -> None:
        if read_bytes(self.real) != old:
            raise Changed

    def _write_beside(
        self, old: bytes | None, new: bytes, info: os.stat_result | None, executable: bool
    ) -> None:
        """Write a temporary file, and rename it over the real one."""
        if info or self._mode:
            mode = 0o600  # private until it has its own mode
        elif executable:
            mode = 0o777
        else:
            mode = 0o666
        try:
            with _created(self._temporary, mode, new):
                if info:
                    _copy_attributes(self.real, info, self._temporary, executable)
                else:
                    adopt(self._temporary)
                    if self._mode:
                        os.chmod(self._temporary, _with_right_to_run(self._mode, executable))
            self._check(old)
            os.replace(self._temporary, self.real)
        finally:
            _unlink(self._temporary)

    def _write_in_place(self, old: bytes, new: bytes) -> None:
        """Overwrite the file itself, keeping a backup for `recover` until that is done."""
        make_state_folder(os.path.dirname(self._backup))
        partial = f"{self._backup}.tmp"
        _unlink(partial)
        with _created(partial, 0o600, b"%d\n%b%b" % (len(old), old, new)):
            pass
        os.replace(partial, self._backup)
        try:
            self._check(old)
            _overwrite(self.real, new)
        finally:
            self.recover()


@contextmanager
def _created(path: str, mode: int, content: bytes) -> Iterator[None]:
    """Write a new file, which is on the disk once the block ends."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
        file.flush()
        yield
        os.fsync(file.fileno())


def _overwrite(path: str, content: bytes) -> None:
    with open(path, "r+b") as file:
        file.write(content)
        file.truncate()
        file.flush()
        os.fsync(file.fileno())


def _is_torn(now: bytes, old: bytes, new: bytes) -> bool:
    """Return whether `now` is the start of `new` written over `old`, and not a later edit."""
    written = shared_start(now, new)
    return now != old and now[written:] == old[written:]


def _unlink(path: str) -> None:
    if os.path.lexists(path):
        os.unlink(path)


def _copy_attributes(source: str, info: os.stat_result, copy: str, executable: bool) -> None:
    if sys.platform != "win32":
        made = os.stat(copy)
        if (made.st_uid, made.st_gid) != (info.st_uid, info.st_gid):
            os.chown(copy, info.st_uid, info.st_gid)  # if refused, the file is written in place
    if sys.platform == "linux":
        with suppress(OSError):
            for name in os.listxattr(source):
                os.setxattr(copy, name, os.getxattr(source, name))
    os.chmod(copy, _with_right_to_run(stat.S_IMODE(info.st_mode), executable))


def _with_right_to_run(mode: int, executable: bool) -> int:
    """Return the mode with which, for an executable file, whoever may read it may run it."""
    return mode | (mode & 0o444) >> 2 if executable else mode


def make_state_folder(folder: str) -> None:
    """Make a folder and its missing parents, for their owner alone."""
    if not os.path.isdir(folder):
        make_state_folder(os.path.dirname(folder))
        os.makedirs(folder, mode=0o700, exist_ok=True)
        adopt(folder)


def adopt(path: str) -> None:
    """Under sudo, give a new file or folder the owner of the folder that it is in."""
    if sys.platform != "win32" and os.geteuid() == 0:
        parent = os.stat(os.path.dirname(path))
        if parent.st_uid:
            with suppress(OSError):
                os.chown(path, parent.st_uid, parent.st_gid, follow_symlinks=False)


def _sync_folder(folder: str) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
