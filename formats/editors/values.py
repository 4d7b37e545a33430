"""Items and keys in JSON, TOML and YAML."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from hookseal.formats.carriers import has_argument_seal, holds_a_seal, with_blank_argument
from hookseal.formats.documents.base import Document
from hookseal.formats.editors.base import Editor, Work, Written
from hookseal.formats.editors.duplicate_keys import refuse_duplicates_around
from hookseal.formats.editors.find_values import Finder, comment_slot, content_of, hash_content
from hookseal.formats.editors.merging import ConflictError, merge
from hookseal.formats.editors.value_edits import Sealed, ValueEdits, equal_unsealed
from hookseal.formats.entries import UNSEALED, Entry, LedgerRecord
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import data_format, open_document
from hookseal.formats.paths import KeyPath, dotted, selected_keys
from hookseal.formats.placements import Item, Placement, Requirement, Value, ValueSite
from hookseal.formats.seals import Slot, hash_data, id_in_seal
from hookseal.formats.text import line_number

_SLOT_OF_ARGUMENT = "value"  # for a placement that has no slot


class _Found(NamedTuple):
    """The entries of one version of the document."""

    entries: list[Entry]
    by_position: dict[KeyPath, list[Entry]]


class Values(Editor[Value]):
    """Edits the items and keys of one JSON, TOML or YAML file."""

    sites: Sequence[ValueSite]

    def __init__(
        self,
        text: str | None,
        name: str,
        sites: Sequence[ValueSite],
        record: LedgerRecord,
        wanted: Sequence[Value] = (),
        written: Written | None = None,
    ) -> None:
        for_entries = [site for site in sites if not isinstance(site, Requirement)]
        super().__init__(text, name, for_entries, record, wanted, written)
        self.requirements = {s.path[0]: s.value for s in sites if isinstance(s, Requirement)}
        self.document = open_document(text or "", data_format(sites[0]))
        self._seals: dict[int, Sealed] = {}  # by the placement's identity
        self._cached: _Found | None = None
        if self.entries() or has_argument_seal(self.document.text):
            refuse_duplicates_around(self.document, self.entries())

    def entries(self) -> list[Entry]:
        return self._found().entries

    def _found(self) -> _Found:
        if self._cached is None:
            finder = Finder(self.document, self.sites, self.record, self.wanted, self.written)
            self._cached = _Found(finder.entries(self.name), {})
            for entry in self._cached.entries:
                self._cached.by_position.setdefault(entry.at, []).append(entry)
        return self._cached

    def line_of(self, entry: Entry) -> int:
        start = entry.comment.start if entry.comment and not entry.at else None
        return line_number(self.document.text, start or self.document.anchor(entry.at))

    # Seals

    def carrier(self, placement: Value) -> str:
        is_possible = {
            "comment": self.document.holds_comments,
            "key": isinstance(placement.value, dict),
        }
        carrier = placement.carrier
        if not carrier:
            return next((each for each in is_possible if is_possible[each]), "none")
        if not is_possible.get(carrier, True):
            raise HooksealError(
                f"`{dotted(placement.path)}` cannot carry its seal in a {carrier}",
                "leave `carrier` out",
            )
        return carrier

    def _sealed(self, placement: Value) -> Sealed:
        if id(placement) not in self._seals:
            carrier, value, base = self.carrier(placement), placement.value, placement.slot
            if carrier == "comment":
                base = comment_slot(placement)
            elif carrier == "argument":
                base = base or _SLOT_OF_ARGUMENT
                value = with_blank_argument(value, self.name, base)
            content = content_of(value, placement.group if isinstance(placement, Item) else None)
            slot, hash = Slot(base, self.id(placement)), hash_content(placement.path, content)
            self._seals[id(placement)] = Sealed(placement, carrier, slot, content, hash)
        return self._seals[id(placement)]

    def content(self, placement: Value) -> Any:
        return self._sealed(placement).content

    def hash(self, placement: Value) -> str:
        return self._sealed(placement).hash

    def id(self, placement: Value) -> str:
        return id_in_seal(placement.id) if isinstance(placement, Item) else ""

    # Pairing

    def place_of(self, entry: Entry) -> Hashable:
        if entry.intact and not entry.at:
            return None  # a comment whose value is gone
        base = entry.slot.base
        is_default = base in ("", _SLOT_OF_ARGUMENT) or base == hash_data(entry.path)[:8]
        if is_default or entry.seal.hash == UNSEALED:
            return entry.path, _shape_of(entry.site)
        return base

    def places_for(self, placement: Value) -> Sequence[Hashable]:
        return [*filter(None, [placement.slot]), (placement.path, _shape_of(placement))]

    def comparable(self, content: Any) -> Any:
        return content and content["value"]

    def has_unsealed(self, placement: Value) -> bool:
        return equal_unsealed(self.document, placement, self._found().by_position)

    def merged(self, entry: Entry, placement: Value, base: Any) -> Value | None:
        if entry.actual == self.hash(placement):
            return placement.but(merged=entry.content)
        is_shared = len(self._found().by_position[entry.at]) > 1
        if base is None or not entry.at or is_shared or entry.path != placement.path:
            return None
        try:
            content = merge(base, entry.content, self.content(placement))
        except ConflictError:
            return None
        has_room_for_seal = self.carrier(placement) != "key" or isinstance(content["value"], dict)
        return placement.but(merged=content) if has_room_for_seal else None

    def in_the_way(self, entries: Sequence[Entry]) -> list[Entry]:
        if not entries:
            return []
        needed = dict(pair for each in self.wanted for pair in _kinds_on(each.path, each))
        return [
            entry
            for entry in entries
            if any(
                path in needed and (needed[path] != kind or kind == "value")
                for path, kind in _kinds_on(entry.path, entry.site)
            )
        ]

    # Edits

    def write(self, work: Work[Value]) -> None:
        edits = ValueEdits(self.document, self.name, self.record, self._found().by_position)
        writes = [(entry, self._sealed(placement)) for entry, placement in work.writes]
        self.document = edits.made(writes, work.removals, self._add_requirements)
        self.has_discarded |= edits.has_discarded
        self._cached = None
        if work.removals and not work.writes and not self.entries():
            self._remove_requirements()
            if not (self.record.ledger_values or holds_a_seal(self.document.text)):
                self.record.kept.clear()

    def _add_requirements(self, document: Document) -> Document:
        """Add the top-level keys that the file needs, and record what to undo at uninstall."""
        before = document.data
        is_new_file = before is None
        if is_new_file:
            before = {}
            self.record.kept.discard(())
            self.record.required.clear()
        elif not isinstance(before, dict):
            return document
        elif before.keys() <= self.requirements.keys():
            self.record.kept.add(())
        for key, value in self.requirements.items():
            if value is None or key in before:
                continue
            document = document.insert((key,), value)
            if not is_new_file:
                self.record.required.add((key,))
        return document

    def _remove_requirements(self) -> None:
        """Remove the required keys that we added, and then a JSON file's brackets if ours."""
        data, record = self.document.data, self.record
        is_bare = data == [] or (isinstance(data, dict) and data.keys() <= self.requirements.keys())
        file_is_ours = is_bare and () not in record.kept
        for key, value in self.requirements.items() if isinstance(data, dict) else ():
            we_added_it = file_is_ours or (key,) in record.required
            is_unchanged = key in data and value in (None, data[key])
            if we_added_it and is_unchanged:
                self.document = self.document.remove((key,))
        record.required.clear()
        is_empty_json = self.document.format == "json" and not self.document.data
        if file_is_ours and is_empty_json and self.document.can_prune(()):
            self.document = self.document.remove(())

    def finish(self) -> None:
        if any(isinstance(site, Item) and site.escapes_slashes for site in self.sites):
            for entry in self.entries():
                if entry.seal.name == self.name and entry.intact:
                    self.document = self.document.escape_slashes(entry.at)
        if self.document.text != (self.text or ""):
            self.document.prove_whole()
            self.text = self.document.text


def _kinds_on(path: KeyPath, placement: Placement) -> Iterator[tuple[KeyPath, str]]:
    """Yield each start of a placement's path, with what has to be there."""
    for depth, step in enumerate(path):
        yield path[:depth], "list" if selected_keys(step) else "mapping"
    yield path, "list" if isinstance(placement, Item) else "value"


def _shape_of(placement: Placement) -> str:
    if not isinstance(placement, Item):
        return "key"
    return "item" if placement.group is None else "item in a group"
