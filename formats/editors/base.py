"""What the reconcile step needs from each kind of file."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from hookseal.formats.entries import Entry, Labels, LedgerRecord
from hookseal.formats.placements import Placement, Site

P = TypeVar("P", bound=Placement)


class Editor(ABC, Generic[P]):
    """Finds and edits the sealed entries in one file, on behalf of the tool `name`.

    Edits change `text` and `record`. A `text` of None means that there is no file. `wanted` is
    what the tool wants there, by which an entry that someone has edited can be recognised.
    """

    def __init__(
        self,
        text: str | None,
        name: str,
        sites: Sequence[Site],
        record: LedgerRecord,
        wanted: Sequence[P] = (),
    ) -> None:
        self.text = text
        self.name = name
        self.sites = sites
        self.record = record
        self.wanted = wanted
        self.has_discarded = False  # an edit removed or overwrote what no intact seal covers

    @abstractmethod
    def entries(self) -> list[Entry]:
        """Return every tool's entries at the sites."""

    @abstractmethod
    def hash(self, placement: P) -> str:
        """Return the hash that the placement's seal would hold."""

    @abstractmethod
    def add(self, placement: P) -> None:
        """Write a new sealed entry for the placement."""

    @abstractmethod
    def update(self, entry: Entry, placement: P) -> None:
        """Replace the entry with the placement, in the same position if possible."""

    @abstractmethod
    def remove(self, entry: Entry) -> None:
        """Remove the entry and its seal."""

    def add_together(self, placements: Sequence[P]) -> bool:
        """Add all the placements in one edit if that is possible, and return whether it was."""
        return False

    def is_for(self, entry: Entry, placement: P) -> bool:
        """Return whether the entry was written for this placement, or an earlier version of it."""
        return entry.seal.slot == placement.slot

    def has_unsealed(self, placement: P) -> bool:
        """Return whether the file already has the same content, without a seal."""
        return False

    def relabel(self, entry: Entry, labels: Labels) -> None:
        """Change the labels in the entry's marker, and leave its content alone."""
        raise NotImplementedError

    def finish(self, removed: bool) -> None:
        """Tidy up after the last edit. `removed` says whether any entry was removed."""
