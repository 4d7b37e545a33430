"""Noticing that the files which git ignores have changed, as after a build or an install."""

import os
import re
from collections import deque
from contextlib import suppress

from hookseal.runtime.project.git import GitError
from hookseal.runtime.session.state import short_key
from hookseal.runtime.session.tracker import Tracker

_MAX_ENTRIES = 3000
# What checkers, tests and desktops write as they go. No finding depends on it.
_INCIDENTAL = re.compile(r"cache|\.(?:log|pyc|tsbuildinfo|coverage|DS_Store)$")


def ignored_files_key(tracker: Tracker) -> str:
    """Return a key that changes with the names and times of the ignored files nearest the top."""
    try:
        tops = tracker.checkout.status(with_ignored=True).ignored if tracker.checkout else []
    except GitError:
        return ""
    waiting, seen = deque(tops), list[str]()
    while waiting and len(seen) < _MAX_ENTRIES:
        path = waiting.popleft()
        if _INCIDENTAL.search(os.path.basename(path)):
            continue
        with suppress(OSError):
            if os.path.isdir(path) and not os.path.islink(path):
                names = sorted(name for name in os.listdir(path) if not _INCIDENTAL.search(name))
                seen.append(f"{path} {short_key('/'.join(names))}")
                waiting += (os.path.join(path, name) for name in names[:_MAX_ENTRIES])
            else:
                seen.append(f"{path} {os.lstat(path).st_mtime_ns}")
    return short_key("\n".join(seen))
