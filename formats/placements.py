"""Placements: the things that a tool can own in a file.

A placement also serves as a `Site`, a place to look for seals.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from types import SimpleNamespace

from hookseal.formats.light_typing import TYPE_CHECKING, Any, Self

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
        carrier: str | None
        group: dict[str, Any] | None
        keeps_positions: bool
        replaces: Callable[[Any], bool] | None
        escapes_slashes: bool
        takes_over: bool
        old_markers: tuple[tuple[str, str], ...]
        in_script: bool
        text: str
        executable: bool
        known: str | None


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

    def but(self, **changes: Unpack[Changes]) -> Self:
        """Return a copy with the given fields changed."""
        copy = type(self).__new__(type(self))
        vars(copy).update(vars(self), **changes)
        return copy


class Value(Placement):
    """A value in a JSON, TOML or YAML file.

    `path` is a tuple of keys. `format` follows from the file's suffix unless it is given. `carrier`
    says where the seal goes: "key" (the default for JSON objects), "comment" (the default in TOML
    and YAML), or "argument" (`--seal ...` at the end of the value's `command` or `args`).
    """

    path: tuple[str, ...]
    value: Any
    carrier: str | None
    # Returns true for an unsealed value here that the tool takes over.
    replaces: Callable[[Any], bool] | None = None

    def __init__(
        self,
        file: str | os.PathLike[str],
        path: Sequence[str],
        value: Any,
        *,
        format: str | None = None,
        carrier: str | None = None,
    ) -> None:
        keys = tuple(path) if isinstance(path, list) else path
        super().__init__(file=os.fspath(file), path=keys, value=value, format=format)
        self.carrier, self.slot = carrier, ""


class Item(Value):
    """An element appended to the list at `path`."""

    # If set, the element goes into a matcher group of its own, which has these other keys.
    group: dict[str, Any] | None = None
    # A removed group that has later siblings leaves an empty one behind.
    keeps_positions = False
    # The file's reader deletes what looks like a comment, even inside a string.
    escapes_slashes = False


class Key(Value):
    """The value at `path`. A different one that is there already is a conflict."""

    # Replace a different value instead: for a record that only describes an entry of ours.
    takes_over = False


class Requirement(Key):
    """A top-level key that the file needs beside any tool's entries, such as a format version.

    It is added only if absent, and goes with the last seal. With no value, it is a key that the
    agent adds by itself, which is no reason to keep a file.
    """


class Text(Placement):
    """Text that is sealed by a marker.

    `format` is "markdown", or a line comment's start such as "#". It follows from the file's name
    unless it is given.
    """

    text: str

    def __init__(
        self, file: str | os.PathLike[str], text: str, *, format: str | None = None
    ) -> None:
        super().__init__(file=os.fspath(file), text=text, format=format, slot="")


class Block(Text):
    """Lines between two markers, at the end of a file."""

    # The first and the last line of each kind of unsealed block that the tool takes over.
    old_markers: tuple[tuple[str, str], ...] = ()
    # The file is a shell script, which may end early. The block then goes at its top.
    in_script = False


class File(Text):
    """A whole file. Its marker follows any shebang or front matter."""

    def __init__(
        self,
        file: str | os.PathLike[str],
        text: str,
        executable: bool = False,
        *,
        format: str | None = None,
    ) -> None:
        super().__init__(file, text, format=format)
        self.executable = executable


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
