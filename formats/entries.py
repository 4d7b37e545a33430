"""Sealed entries as they are found in a file, and what the ledger records about that file."""

from types import SimpleNamespace
from typing import Any, NamedTuple

from hookseal.formats.paths import KeyPath
from hookseal.formats.placements import Placement, Site
from hookseal.formats.seals import Seal

# Stands for the hash of an unsealed entry that a tool takes over.
UNSEALED = "unsealed"


class LedgerValue(NamedTuple):
    """A value or a file that cannot carry a seal, and that the named tool needs."""

    name: str
    path: KeyPath
    hash: str


class LedgerRecord(SimpleNamespace):
    """What the ledger knows of one file. Uninstall prunes whatever it empties, so the record
    holds the exceptions: what was there, and empty, before we came."""

    def __init__(self) -> None:
        self.kept_file = False
        self.kept: set[KeyPath] = set()
        self.wrapped: set[KeyPath] = set()  # scalars that we made into lists
        self.required: set[KeyPath] = set()  # requirements that we added to someone else's file
        self.ledger_values: set[LedgerValue] = set()

    def copy(self) -> "LedgerRecord":
        copy = LedgerRecord()
        vars(copy).update({k: set(v) if isinstance(v, set) else v for k, v in vars(self).items()})
        return copy


class Labels(NamedTuple):
    """What a marker says beside its seal. None of it is hashed."""

    agents: tuple[str, ...] = ()  # who wants the text
    rules_only: tuple[str, ...] = ()  # those of them that are to have nothing else of the tool
    marked: bool = False  # it was written after the first release

    @classmethod
    def of(cls, placement: Placement) -> "Labels":
        return cls(placement.agents, placement.rules_only, placement.marked)

    def applied_to(self, placement: Placement) -> Placement:
        """Return a copy of the placement that has these labels."""
        return placement.but(agents=self.agents, rules_only=self.rules_only, marked=self.marked)

    def without(self, leaving: set[str]) -> "Labels":
        return Labels(
            tuple(sorted(set(self.agents) - leaving)),
            tuple(sorted(set(self.rules_only) - leaving)),
            self.marked,
        )

    def joined(self, other: "Labels") -> "Labels":
        return Labels(
            tuple(sorted({*self.agents, *other.agents})),
            tuple(sorted({*self.rules_only, *other.rules_only})),
            self.marked or other.marked,
        )


class Entry(NamedTuple):
    """A sealed thing in a file, any tool's."""

    seal: Seal
    intact: bool
    site: Site
    value: Any  # the data, or the text without its markers
    at: KeyPath = ()  # where it is: keys and indexes, or the numbers of its marker lines
    path: KeyPath = ()  # the keys that a placement would name for it
    labels: Labels = Labels()

    @property
    def agents(self) -> tuple[str, ...]:
        """Who wants it, if its marker says so."""
        return self.labels.agents
