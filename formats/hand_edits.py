"""What a report says of an entry that someone has edited."""

import json
from typing import Any, NamedTuple

from hookseal.formats.diff import unified_diff
from hookseal.formats.entries import Entry
from hookseal.formats.paths import KeyPath
from hookseal.formats.placements import GROUP_HOOKS


class HandEdit(NamedTuple):
    """An entry that differs from what the tool wrote."""

    entry: Entry
    line: int
    # The content that the tool wrote, or else what it would write; None if neither is known.
    ours: Any
    is_conflict: bool

    def diff(self, label: str) -> str:
        """Return a diff from our content to the file's. It may hold the user's secrets."""
        if self.ours is None or self.entry.content is None:
            return ""
        old, new = (_as_text(each, self.entry) for each in (self.ours, self.entry.content))
        return unified_diff(label, old, new)


def _as_text(content: Any, entry: Entry) -> str:
    if isinstance(content, str):
        return content.rstrip("\n") + "\n"
    value = content["value"]
    if content["group"] is not None:
        value = {**content["group"], GROUP_HOOKS: [value]}
    text = json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False, default=str)
    return f"{_key_of(entry.at, entry.path)}{text}\n"


def _key_of(at: KeyPath, path: KeyPath) -> str:
    """Return what goes in front of a key's value, so that a secret can be told by its name."""
    return f"{json.dumps(path[-1], ensure_ascii=False)}: " if len(at) == len(path) else ""
