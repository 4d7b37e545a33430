"""Snapshots of a project's content, and the differences between two of them."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Iterable

from hookseal.formats.light_typing import NamedTuple
from hookseal.runtime.project.git import Checkout
from hookseal.runtime.session.contents import ABSENT, IN_COMMIT, MAX_FILE_BYTES, UNKNOWN, Contents

MAX_KEPT_FILES = 5000
_MAX_KEPT_BYTES = 64 * 1024 * 1024
# A file that was written this recently may be written again without its times changing.
_COARSEST_CLOCK = 2_000_000_000  # nanoseconds


class Snapshot(NamedTuple):
    """HEAD, and the id of the content of each file that differs from it."""

    head: str
    files: dict[str, str]
    is_partial: bool = False  # nothing is known of other files, as outside git
    is_merging: bool = False

    def id_of(self, file: str) -> str:
        if file in self.files:
            return self.files[file]
        if self.is_partial:
            return UNKNOWN
        return IN_COMMIT + self.head if self.head else ABSENT

    def store(self, contents: Contents) -> str:
        """Keep the snapshot, and return its id, which is the same for the same content."""
        return contents.put(json.dumps(self, sort_keys=True).encode())


class Difference(NamedTuple):
    """One file whose content differs between two moments."""

    file: str
    before: str
    after: str
    is_from_git: bool = False  # a checkout, a merge or the like wrote the new content
    earlier_name: str = ""  # the file that had the content `before`, if it was renamed


def stored_snapshot(name: str, contents: Contents) -> Snapshot | None:
    """Return the snapshot with this id, or None if it is no longer kept."""
    try:
        return Snapshot(*json.loads(contents.get(name) or ""))
    except (ValueError, TypeError):
        return None


def snapshot_of_files(files: Iterable[str], contents: Contents) -> Snapshot:
    return Snapshot("", {file: contents.id_of_file(file) for file in files}, is_partial=True)


def snapshot_of(checkout: Checkout, contents: Contents) -> Snapshot:
    """Return a snapshot of the project, at the cost of one `git status`. Raises GitError.

    As in git's index, a file is not read again while its size and its times stay the same.
    """
    status = checkout.status()
    dirty = sorted({*status.dirty, *status.committed})
    cache_key = ["file times", checkout.folder]
    known = (contents.recall(cache_key) or {}) if dirty else {}
    files, cache, room, now = {}, {}, _MAX_KEPT_BYTES, time.time_ns()
    for count, file in enumerate(dirty):
        try:
            info = os.stat(file)
        except OSError:
            files[file] = ABSENT
            continue
        signs = [info.st_size, info.st_mtime_ns, info.st_ctime_ns, info.st_ino]
        room -= info.st_size if info.st_size <= MAX_FILE_BYTES else 0
        *known_signs, files[file] = known.get(file) or [ABSENT]
        if known_signs != signs:
            files[file] = contents.id_of_file(file, is_kept=room > 0 and count < MAX_KEPT_FILES)
        if max(info.st_mtime_ns, info.st_ctime_ns) < now - _COARSEST_CLOCK:
            cache[file] = [*signs, files[file]]
    if cache != known:
        contents.remember(cache_key, cache)
    return Snapshot(status.head, files, is_merging=status.is_merging)


def differences(
    start: Snapshot,
    end: Snapshot,
    checkout: Checkout | None,
    contents: Contents,
    is_known: Callable[[str, str], bool] = lambda file, after: False,
) -> list[Difference]:
    """Return the files whose content differs between two snapshots. Raises GitError.

    `end` is of the present. A file is left out if `is_known` says so of it and its new content.
    """
    committed: set[str] = set()
    has_moved = False
    if checkout and end.head and end.head != start.head and not start.is_partial:
        committed = set(checkout.committed_since(start.head))
        has_moved = checkout.has_moved_without_a_commit(start.head)
    has_begun_merge = end.is_merging and not start.is_merging

    found = []
    for file in sorted({*start.files, *end.files, *committed}):
        before, is_clean = start.id_of(file), file not in end.files
        is_brought = has_moved and file in committed
        if is_brought and is_clean and file not in start.files:
            found.append(Difference(file, before, end.id_of(file), is_from_git=True))
            continue
        after = contents.id_of_file(file) if is_clean else end.files[file]
        if before == after or is_known(file, after):
            continue
        if is_brought and file not in start.files:  # only what followed the move is not git's
            before, is_brought = IN_COMMIT + end.head, False
        is_restored = is_clean and file not in committed
        found.append(Difference(file, before, after, is_brought or is_restored or has_begun_merge))
    return _with_committed_contents(found, checkout, contents)


def _with_committed_contents(
    found: list[Difference], checkout: Checkout | None, contents: Contents
) -> list[Difference]:
    """Look up the earlier content that a commit has, and drop the files that only seem to differ.

    git also lists a file whose mode has changed, or that differs only in the index.
    """
    wanted = {
        each.file: each.before
        for each in found[:MAX_KEPT_FILES]
        if each.before.startswith(IN_COMMIT) and not each.after.startswith(IN_COMMIT)
    }
    ids = ids_in_commits(wanted, checkout, contents)
    found = [each._replace(before=ids.get(each.file, each.before)) for each in found]
    return [each for each in found if each.before != each.after]


def ids_in_commits(
    wanted: dict[str, str], checkout: Checkout | None, contents: Contents
) -> dict[str, str]:
    """Keep the content of files whose ids name a commit, and return their ids. Raises GitError."""
    ids: dict[str, str] = {}
    for name in set(wanted.values()) if checkout else ():
        assert checkout
        files = [file for file, its_name in wanted.items() if its_name == name]
        committed = checkout.committed_contents(name.removeprefix(IN_COMMIT), files)
        for file in files:
            content = committed.get(file)
            if content is None:
                ids[file] = ABSENT
            else:
                ids[file] = contents.put(content) if len(content) <= MAX_FILE_BYTES else UNKNOWN
    return ids


def with_renames(found: list[Difference], contents: Contents) -> list[Difference]:
    """Give each new file the earlier name and content of a deleted file that it resembles."""
    deleted = {each.file: each.before for each in found if each.after == ABSENT}
    created = [each for each in found if each.before == ABSENT]
    if not (deleted and created):
        return found
    by_content = {before: file for file, before in deleted.items()}
    by_name: dict[str, list[str]] = {}
    for file in deleted:
        by_name.setdefault(os.path.basename(file), []).append(file)

    renamed = {}
    for each in created:
        old = by_content.get(each.after)
        if old not in deleted:
            # Comparing every pair would take too long when a whole tree has moved.
            alike = deleted if len(deleted) <= 20 else by_name.get(os.path.basename(each.file), ())
            likeness = {
                file: _likeness(deleted[file], each.after, contents)
                for file in list(alike)[:20]
                if file in deleted
            }
            old = max(likeness, key=likeness.__getitem__, default=None)
            old = old if old and likeness[old] >= 0.5 else None
        if old:
            renamed[each.file] = each._replace(before=deleted.pop(old), earlier_name=old)
    return [renamed.get(each.file, each) for each in found]


def _likeness(one: str, other: str, contents: Contents) -> float:
    """Return the share of their lines that two contents have in common."""
    lines = [set((contents.get(each) or b"").splitlines()) for each in (one, other)]
    return 2 * len(lines[0] & lines[1]) / (len(lines[0]) + len(lines[1]) or 1)
