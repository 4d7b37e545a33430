"""Noticing that the files which git ignores have changed, as after a build or an install."""

import os
import re
from collections import deque
from contextlib import suppress

from hookseal.runtime.project.git import GitError
from hookseal.runtime.session.state import short_key
from hookseal.runtime.session.tracker import Tracker

_ROW = "ignored files"
_MAX_ENTRIES = 3000
# What checkers, tests and desktops write as they go. No finding depends on it.
_INCIDENTAL = r"cache|\.(?:log|pyc|tsbuildinfo|coverage|DS_Store)$"


def note_at_stop(tracker: Tracker) -> None:
    """Record the ignored files as a turn that may have written leaves them."""
    if tracker.record.table("beforehand") and _ROW not in tracker.record.table("last"):
        tracker.record.update(last={_ROW: key_of(tracker)})


def have_changed_since_stop(tracker: Tracker) -> bool:
    """Return whether they have, at the first call after a stop. Later, the agent may be why."""
    at_stop = tracker.record.table("last").get(_ROW)
    if at_stop is None:
        return False
    tracker.record.update(last={_ROW: None})
    return bool(at_stop != key_of(tracker))


def key_of(tracker: Tracker) -> str:
    """Return a key that changes with the names and times of the ignored files nearest the top."""
    try:
        tops = tracker.checkout.status(with_ignored=True).ignored if tracker.checkout else []
    except GitError:
        return ""
    waiting, seen = deque(tops), list[str]()
    while waiting and len(seen) < _MAX_ENTRIES:
        path = waiting.popleft()
        if re.search(_INCIDENTAL, os.path.basename(path)):
            continue
        with suppress(OSError):
            if os.path.isdir(path) and not os.path.islink(path):
                names = sorted(
                    name for name in os.listdir(path) if not re.search(_INCIDENTAL, name)
                )
                seen.append(f"{path} {short_key('/'.join(names))}")
                waiting += (os.path.join(path, name) for name in names[:_MAX_ENTRIES])
            else:
                seen.append(f"{path} {os.lstat(path).st_mtime_ns}")
    return short_key("\n".join(seen))
