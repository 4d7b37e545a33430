"""What the reconcile step needs from each kind of file."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from hookseal.formats.entries import Entry, Labels, LedgerRecord
from hookseal.formats.placements import Placement, Site

P = TypeVar("P", bound=Placement)


class Editor(ABC, Generic[P]):
    """One file's text while it is edited for the tool `name`; None is no file."""

    def __init__(
        self, text: str | None, name: str, sites: Sequence[Site], record: LedgerRecord
    ) -> None:
        self.text = text
        self.name = name
        self.sites = sites
        self.record = record

    @abstractmethod
    def entries(self) -> list[Entry]:
        """Every tool's entries at the sites."""

    @abstractmethod
    def hash(self, placement: P) -> str:
        """The hash that the placement's seal would hold."""

    @abstractmethod
    def add(self, placement: P) -> None: ...

    @abstractmethod
    def update(self, entry: Entry, placement: P) -> None: ...

    @abstractmethod
    def remove(self, entry: Entry) -> None: ...

    def is_for(self, entry: Entry, placement: P) -> bool:
        """Whether the entry is this placement, as it is now or as it once was."""
        return entry.seal.slot == placement.slot

    def has_unsealed(self, placement: P) -> bool:
        """Whether the user has the very same thing already."""
        return False

    def relabel(self, entry: Entry, labels: Labels) -> None:
        """Change what a marker says beside its seal."""
        raise NotImplementedError

    def finish(self, removed: bool) -> None:
        """Tidy up after the last edit."""
