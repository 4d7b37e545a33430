"""Which files a call changed, when it does not name them: a shell call, say.

Changed means dirty or newly committed, and written since the call began.
"""

from __future__ import annotations

import os
import re

from hookseal.formats.light_typing import TYPE_CHECKING
from hookseal.runtime.project.command_paths import brings_others_work, words_in
from hookseal.runtime.session.edit_lines import checksum
from hookseal.runtime.session.record import Change, Start

if TYPE_CHECKING:
    from hookseal.runtime.project.git import Checkout

SECOND = 1_000_000_000


def with_command(start: Start, command: str | None) -> Start:
    """Return the start of a call, with what its command says about its changes."""
    if not command:
        return start._replace(names=[])
    return start._replace(names=_names_in(command), moves_head=brings_others_work(command))


def changes_since(start: Start, checkout: Checkout, until: int | None = None) -> list[Change]:
    """Return the files written since the start, and up to `until` if given. Raises GitError."""
    status = checkout.status()
    files, committed, head = status.dirty, status.committed, status.head
    has_new_head = bool(head) and head != start.head
    # An alias or a script can do what the command's own text does not show.
    if has_new_head and checkout.has_moved_without_a_commit(start.head):
        start = start._replace(moves_head=True)
    if not start.moves_head:
        files += committed
        if has_new_head:
            files += checkout.committed_since(start.head)

    changes = []
    names = set(start.names or ())
    for file in dict.fromkeys(files):
        is_named = bool(names) and not names.isdisjoint(_names_of(file))
        if start.moves_head and not is_named:
            continue
        written = _written_since(file, start.time, is_named)
        if written is not None and (until is None or written <= until):
            changes.append(Change(file, start.kind, start.subagent, is_named, start.head, written))
    return changes


def _written_since(file: str, since: int, is_named: bool) -> int | None:
    """Return the file's modification time if it was written since then, or 0 if it was deleted."""
    try:
        info = os.lstat(file)
    except OSError:
        return 0 if _folder_changed_since(file, since) else None
    if os.name == "nt":  # where st_ctime is the time of creation
        return info.st_mtime_ns if _is_since(info.st_mtime_ns, since) else None
    # Every write moves the change time, which cannot be set. `mv` and `cp -p` move only that, but
    # so do backup tools and `chmod -R`.
    if _is_since(info.st_ctime_ns, since) and (is_named or _is_since(info.st_mtime_ns, since)):
        return info.st_mtime_ns
    return None


def _folder_changed_since(file: str, since: int) -> bool:
    folder = os.path.dirname(file)
    while not os.path.isdir(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return _is_since(os.stat(folder).st_mtime_ns, since)


def _is_since(moment: int, since: int) -> bool:
    if moment % SECOND == 0:  # a file system that counts in seconds, or in twos
        return moment > since - 2 * SECOND
    return moment >= since


def _names_in(command: str) -> list[int]:
    """Return, for each word that may be a path, the checksum of its last two parts."""
    names = set()
    for word in words_in(command):
        *folders, name = word.replace("\\", "/").split("/")
        is_known_folder = folders and re.fullmatch(r"[^$~*]*\w[^$~*]*", folders[-1])
        names.add(checksum(f"{folders[-1]}/{name}" if is_known_folder else name))
    return list(names)


def _names_of(file: str) -> tuple[int, int]:
    folder, name = os.path.split(file)
    return checksum(name), checksum(f"{os.path.basename(folder)}/{name}")
