"""Placements: the things that a tool can own in a file.

A placement also serves as a `Site`, a place to look for seals.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace

from hookseal.formats.light_typing import TYPE_CHECKING, Any, Literal, Self

if TYPE_CHECKING:
    from typing import TypedDict, Unpack

    class Changes(TypedDict, total=False):
        """The fields that `Placement.but` can set, of every kind of placement."""

        file: str
        format: str | None
        slot: str
        agents: tuple[str, ...]
        rules_only: tuple[str, ...]
        path: tuple[str, ...]
        value: Any
        carrier: Carrier | None
        id: str | None
        before: Any
        after: Any
        mode: int | None
        take_over: bool
        is_read_back: bool
        only_ids: frozenset[str] | None
        examples: Sequence[Any]
        merged: dict[str, Any] | None
        group: dict[str, Any] | None
        keeps_positions: bool
        replaces: Callable[[Any], bool] | None
        escapes_slashes: bool
        overwrites: bool
        old_markers: tuple[tuple[str, str], ...]
        in_script: bool
        text: str
        executable: bool
        known: str | None


DataFormat = Literal["json", "toml", "yaml"]
Carrier = Literal["key", "comment", "argument", "none"]
# The name of a kind of file, or the start of a comment.
TextFormat = Literal[
    "markdown", "xml", "css", "json", "toml", "yaml",
    "#", "//", "--", ";", "%", '"', "'", "!", "::", "REM", "@REM", "<!--", "/*",
]  # fmt: skip

# In a site's path, this stands for every key.
ANY = "\0any"
# The key under which a matcher group lists its hooks: {"matcher": "Edit", "hooks": [...]}.
GROUP_HOOKS = "hooks"


class Placement(SimpleNamespace):
    """Something that a tool wants in a file.

    It is not a dataclass, because the hook process imports this module and has to start quickly.
    """

    file: str
    format: str | None
    slot: str
    # What a marker says beside its seal; `Labels` explains each.
    agents: tuple[str, ...] = ()
    rules_only: tuple[str, ...] = ()
    id: str | None = None
    before: Any = None
    after: Any = None
    mode: int | None = None  # of the file, if it has to be created
    # It was worked out from the installed entry, so it may hold an edit of the user's.
    is_read_back: bool = False
    # As a site: it is only for the entries with these ids as seals spell them, where "" is none.
    only_ids: frozenset[str] | None = None

    def but(self, **changes: Unpack[Changes]) -> Self:
        """Return a copy with the given fields changed."""
        copy = type(self).__new__(type(self))
        vars(copy).update(vars(self), **changes)
        return copy


class Value(Placement):
    """A value in a JSON, TOML or YAML file.

    `path` is a tuple of keys, in which a mapping chooses the list element that has those keys.
    `format` follows from the file's suffix unless it is given. `carrier` says where the seal goes:
    "key" (the default for JSON objects), "comment" (the default in TOML and YAML), "argument"
    (`--seal ...` at the end of the value's `command` or `args`), or "none".
    """

    path: tuple[str, ...]  # once checked, with `paths.selector` for each mapping
    value: Any
    carrier: Carrier | None
    # As a site: it returns true for an unsealed value here that the tool takes over.
    replaces: Callable[[Any], bool] | None = None
    # As a site: the tool's values here, by which an edited one can be recognised.
    examples: Sequence[Any] = ()
    # The content to write, with the user's edits in it. The seal is still that of `value`.
    merged: dict[str, Any] | None = None

    def __init__(
        self,
        file: str | os.PathLike[str],
        path: Sequence[str | Mapping[str, Any]],
        value: Any,
        *,
        format: DataFormat | None = None,
        carrier: Carrier | None = None,
        id: str | None = None,
        mode: int | None = None,
    ) -> None:
        keys = tuple(path) if isinstance(path, list) else path
        super().__init__(file=os.fspath(file), path=keys, value=value, format=format)
        self.carrier, self.slot, self.id, self.mode = carrier, "", id, mode


class Item(Value):
    """An element of the list at `path`.

    It goes `before` the first element that fits, or `after` the last, or else at the end. An
    element fits a mapping if it has those keys, and any other value if it is equal.
    """

    # If set, the element goes into a matcher group of its own, which has these other keys.
    group: dict[str, Any] | None = None
    # A removed group that has later siblings leaves an empty one behind.
    keeps_positions = False
    # The file's reader deletes what looks like a comment, even inside a string.
    escapes_slashes = False

    def __init__(
        self,
        file: str | os.PathLike[str],
        path: Sequence[str | Mapping[str, Any]],
        value: Any,
        *,
        format: DataFormat | None = None,
        carrier: Carrier | None = None,
        id: str | None = None,
        before: Any = None,
        after: Any = None,
        mode: int | None = None,
    ) -> None:
        super().__init__(file, path, value, format=format, carrier=carrier, id=id, mode=mode)
        self.before, self.after = before, after


class Key(Value):
    """The value at `path`.

    A different value of the user's is a conflict. With `take_over` it is replaced, and comes back
    when this one is removed.
    """

    take_over: bool
    # Replace a different value for good: for a record that only describes an entry of ours.
    overwrites = False

    def __init__(
        self,
        file: str | os.PathLike[str],
        path: Sequence[str | Mapping[str, Any]],
        value: Any,
        *,
        format: DataFormat | None = None,
        carrier: Carrier | None = None,
        id: str | None = None,
        take_over: bool = False,
        mode: int | None = None,
    ) -> None:
        super().__init__(file, path, value, format=format, carrier=carrier, id=id, mode=mode)
        self.take_over = take_over


class Requirement(Key):
    """A top-level key that the file needs beside any tool's entries, such as a format version.

    It is added only if absent, and goes with the last seal. With no value, it is a key that the
    agent adds by itself, which is no reason to keep a file.
    """


class Text(Placement):
    """Text that is sealed by a marker.

    `format` is a kind of file such as "markdown", or a comment's start such as "#". It follows from
    the file's name unless it is given.
    """

    text: str


class Block(Text):
    """Lines between two markers.

    They go `before` the first line that a regular expression matches, or `after` the last, or else
    at the end of the file.
    """

    # The first and the last line of each kind of unsealed block that the tool takes over.
    old_markers: tuple[tuple[str, str], ...] = ()
    # The file is a shell script, which may end early. The block then goes at its top.
    in_script = False

    def __init__(
        self,
        file: str | os.PathLike[str],
        text: str,
        *,
        format: TextFormat | None = None,
        id: str | None = None,
        before: str | None = None,
        after: str | None = None,
        mode: int | None = None,
    ) -> None:
        super().__init__(file=os.fspath(file), text=text, format=format, slot="")
        self.id, self.before, self.after, self.mode = id, before, after, mode


class File(Text):
    """A whole file. Its marker follows any shebang or front matter."""

    def __init__(
        self,
        file: str | os.PathLike[str],
        text: str,
        executable: bool = False,
        *,
        format: TextFormat | None = None,
        id: str | None = None,
        mode: int | None = None,
    ) -> None:
        super().__init__(file=os.fspath(file), text=text, format=format, slot="")
        self.executable, self.id, self.mode = executable, id, mode


class Asset(File):
    """A whole file with no marker; bytes that are not UTF-8 are surrogate escapes in its text."""

    # The hash that it had when we wrote it, where something other than the ledger knows that.
    known: str | None = None


class OldFile(Asset):
    """As a site: a file that the tool takes over whole, unless it holds anything with a seal."""


# A placement used only as a place to look for seals. Its value or text is ignored, its `slot`
# matches as a prefix, and its path may hold `ANY`.
Site = Placement
ValueSite = Value
