"""What the reconcile step needs from each kind of file."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from hookseal.formats.entries import Entry, Labels, LedgerRecord
from hookseal.formats.placements import Placement, Site

P = TypeVar("P", bound=Placement)
# The content that a tool wrote on this machine, by the hash in its seal.
Written = Mapping[str, Any]


@dataclass
class Work(Generic[P]):
    """All the edits of one file."""

    # Each placement to write, after the entry that it replaces, if there is one.
    writes: list[tuple[Entry | None, P]] = field(default_factory=list)
    relabels: list[tuple[Entry, Labels]] = field(default_factory=list)
    removals: list[Entry] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.writes or self.relabels or self.removals)


class Editor(ABC, Generic[P]):
    """Finds and edits the sealed entries in one file, on behalf of the tool `name`.

    Edits change `text` and `record`. A `text` of None means that there is no file. By `wanted` and
    `written`, an entry that someone has edited can be recognised.
    """

    def __init__(
        self,
        text: str | None,
        name: str,
        sites: Sequence[Site],
        record: LedgerRecord,
        wanted: Sequence[P] = (),
        written: Written | None = None,
    ) -> None:
        self.text = text
        self.name = name
        self.sites = sites
        self.record = record
        self.wanted = wanted
        self.written = written or {}
        self.has_discarded = False  # an edit removed or overwrote what no intact seal covers

    @abstractmethod
    def entries(self) -> list[Entry]:
        """Return every tool's entries at the sites."""

    @abstractmethod
    def content(self, placement: P) -> Any:
        """Return the placement's text or data, without a seal."""

    @abstractmethod
    def hash(self, placement: P) -> str:
        """Return the hash that the placement's seal would hold."""

    @abstractmethod
    def write(self, work: Work[P]) -> None:
        """Make the edits."""

    def finish(self) -> None:
        """Tidy up after the last edit, or after none."""

    def carrier(self, placement: P) -> str:
        """Return the `carrier` that the placement's entry would have."""
        return ""

    def id(self, placement: P) -> str:
        """Return the id in the placement's seal. Only those with others like them have one."""
        return ""

    def place_of(self, entry: Entry) -> Hashable:
        """Return the entry's place. An entry is only paired with a placement for that place."""
        return entry.seal.slot

    def places_for(self, placement: P) -> Sequence[Hashable]:
        """Return the places in which the placement's entry may be, the likeliest first."""
        return [placement.slot]

    def is_one_of_a_kind(self, entry: Entry) -> bool:
        """Return whether the entry's place has room for no other, even for other agents."""
        return True

    def comparable(self, content: Any) -> Any:
        """Return the part of a content by which it is told from others."""
        return content

    def has_unsealed(self, placement: P) -> bool:
        """Return whether the file already has the same content, without a seal."""
        return False

    def merged(self, entry: Entry, placement: P, base: Any) -> P | None:
        """Return the placement with the user's changes to `base`; None if the two conflict."""
        return placement if entry.actual == self.hash(placement) else None

    def in_the_way(self, entries: Sequence[Entry]) -> list[Entry]:
        """Return those of the unwanted entries that must go before a wanted one can be written."""
        return []

    def line_of(self, entry: Entry) -> int:
        return 1
