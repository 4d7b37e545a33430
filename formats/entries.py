"""Sealed entries as they are found in a file, and what the ledger records about that file."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any, NamedTuple

from hookseal.formats.documents.base import Comment
from hookseal.formats.paths import KeyPath
from hookseal.formats.placements import Placement, Site
from hookseal.formats.seals import Seal, Slot, parse_slot

# Stands for the hash of an unsealed entry that a tool takes over.
UNSEALED = "unsealed"


class LedgerValue(NamedTuple):
    """A tool's value or file that cannot carry a seal, so the ledger keeps its hash.

    `path` is empty for a whole file.
    """

    name: str
    path: KeyPath
    hash: str
    marks: str = ""  # what a slot would have beside its base


class Displaced(NamedTuple):
    """The user's value that a tool has taken over, and the splice that gives back its spelling."""

    value: Any
    offset: int  # from the anchor of the key
    ours: str
    theirs: str


class LedgerRecord(SimpleNamespace):
    """What the ledger records about one file.

    Uninstall removes every container or file that it leaves empty. The record lists the
    exceptions: those that were already there, and empty, before the install.
    """

    def __init__(self) -> None:
        self.kept_file = False  # the file was there, and blank
        self.kept: set[KeyPath] = set()  # containers that were there, and empty
        self.wrapped: set[KeyPath] = set()  # scalars that we made into lists
        self.required: set[KeyPath] = set()  # requirements that we added to someone else's file
        self.made: set[KeyPath] = set()  # list elements that we made for a selector
        self.ledger_values: set[LedgerValue] = set()
        self.displaced: dict[KeyPath, Displaced] = {}

    def copy(self) -> LedgerRecord:
        """Return a copy that shares no collection with this record."""
        copy = LedgerRecord()
        for field, value in vars(self).items():
            setattr(copy, field, value.copy() if isinstance(value, set | dict) else value)
        return copy


class Labels(NamedTuple):
    """The fields of a marker other than its seal. None of them is hashed."""

    agents: tuple[str, ...] = ()  # the agents that use the text
    rules_only: tuple[str, ...] = ()  # those of them that get only the tool's rules

    @classmethod
    def of(cls, placement: Placement) -> Labels:
        return cls(placement.agents, placement.rules_only)

    def applied_to(self, placement: Placement) -> Placement:
        """Return a copy of the placement that has these labels."""
        return placement.but(agents=self.agents, rules_only=self.rules_only)

    def without(self, leaving: set[str]) -> Labels:
        """Return these labels without the agents in `leaving`."""
        return Labels(
            tuple(sorted(set(self.agents) - leaving)),
            tuple(sorted(set(self.rules_only) - leaving)),
        )

    def joined(self, other: Labels) -> Labels:
        """Return labels that name the agents of both."""
        return Labels(
            tuple(sorted({*self.agents, *other.agents})),
            tuple(sorted({*self.rules_only, *other.rules_only})),
        )


class Entry(NamedTuple):
    """A sealed value, block or file, which may belong to any tool."""

    seal: Seal
    intact: bool  # its content still matches the hash in its seal
    site: Site  # where it was found
    value: Any  # the data, or the text without its markers
    at: KeyPath = ()  # where it is: keys and indexes, or the numbers of its marker lines
    path: KeyPath = ()  # the keys that a placement would name for it
    labels: Labels = Labels()
    is_exact: bool = True  # false if it matches only by an earlier, looser kind of hash
    content: Any = None  # what is hashed: `Editor.content` has the same form
    actual: str = ""  # the hash of that content as it is now
    carrier: str = ""  # of a value's seal, or the comment syntax of a marker
    comment: Comment | None = None  # the one that holds a value's seal

    @property
    def slot(self) -> Slot:
        return parse_slot(self.seal.slot)

    @property
    def is_all_ours(self) -> bool:
        """Whether its seal proves that nobody else wrote any of it."""
        return self.intact and self.is_exact and self.seal.hash != UNSEALED

    @property
    def agents(self) -> tuple[str, ...]:
        """The agents that use the entry, if its marker names them."""
        return self.labels.agents
