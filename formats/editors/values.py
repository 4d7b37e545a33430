"""Items and keys in JSON, TOML and YAML."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from operator import eq
from typing import Any

from hookseal.formats.carriers import has_argument_seal, swap_seal, with_blank_argument, with_key
from hookseal.formats.editors.base import Editor
from hookseal.formats.editors.containers import (
    add_value,
    error_at,
    forget_below,
    remove_group,
    remove_value,
)
from hookseal.formats.editors.duplicate_keys import (
    refuse_duplicates_above,
    refuse_duplicates_around,
)
from hookseal.formats.editors.find_values import (
    COMMENT_PREFIX,
    LocatedValue,
    comment_slot,
    seal_comment,
    sealed_at,
    taken_over_at,
    values_at,
)
from hookseal.formats.entries import UNSEALED, Entry, LedgerRecord, LedgerValue
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import data_format, open_document
from hookseal.formats.paths import KeyPath, dotted
from hookseal.formats.placements import (
    GROUP_HOOKS,
    Item,
    Key,
    Placement,
    Requirement,
    Value,
    ValueSite,
)
from hookseal.formats.seals import BLANK_HASH, Seal, hash_data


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
    ) -> None:
        for_entries = [site for site in sites if not isinstance(site, Requirement)]
        super().__init__(text, name, for_entries, record, wanted)
        self.requirements = {s.path[0]: s.value for s in sites if isinstance(s, Requirement)}
        self.document = open_document(text or "", data_format(sites[0]))
        self._seals: dict[int, tuple[Value, Seal, Any]] = {}  # by the placement's identity
        self._cached: tuple[object, list[Entry]] | None = None
        if self.entries() or has_argument_seal(self.document.text):
            refuse_duplicates_around(self.document, self.entries())

    def entries(self) -> list[Entry]:
        state = (self.document, set(self.record.ledger_values))
        if self._cached is None or self._cached[0] != state:
            self._cached = state, self._find_entries()
        return self._cached[1]

    def _find_entries(self) -> list[Entry]:
        known = [each for each in (*self.wanted, *self.sites) if each.value is not None]
        sealed = {
            (entry.seal, entry.at): entry
            for site in self.sites
            for entry in sealed_at(self.document, site, self.record, known)
        }
        owned = {entry.at for entry in sealed.values()}
        taken_over = {
            entry.at: entry
            for site in self.sites
            for entry in taken_over_at(self.document, site, self.record, self.name)
            if entry.at not in owned
        }
        return [*sealed.values(), *taken_over.values()]

    # Seals

    def _carrier(self, placement: Value) -> str:
        """Return where the placement's seal goes: "comment", "key", "argument" or "ledger"."""
        is_possible = {
            "comment": self.document.holds_comments,
            "key": isinstance(placement.value, dict),
        }
        carrier = placement.carrier
        if not carrier:
            if is_possible["comment"]:
                return "comment"
            return "key" if is_possible["key"] else "ledger"
        if not is_possible.get(carrier, True):
            raise HooksealError(
                f"`{dotted(placement.path)}` cannot carry its seal in a {carrier}",
                "leave `carrier` out",
            )
        return carrier

    def _sealed(self, placement: Value) -> tuple[Seal, Any]:
        """Return the placement's seal, and its value as it goes into the file."""
        if id(placement) not in self._seals:
            self._seals[id(placement)] = placement, *self._work_out_seal(placement)
        return self._seals[id(placement)][1:]

    def _work_out_seal(self, placement: Value) -> tuple[Seal, Any]:
        carrier, value, slot = self._carrier(placement), placement.value, placement.slot
        if carrier == "comment":
            slot = comment_slot(placement)
        elif carrier == "argument":
            slot = slot or "value"
            value = with_blank_argument(value, self.name, slot)
        seal = Seal(self.name, slot, hash_data([placement.path, _group(placement), value]))
        if carrier == "argument":
            value = swap_seal(value, seal._replace(hash=BLANK_HASH), seal)
        elif carrier == "key":
            value = with_key(value, seal)
        return seal, value

    def _seal_outside(self, placement: Value, at: KeyPath) -> None:
        """Write the seal, if it goes in a comment or the ledger and not in the value."""
        seal, carrier = self._sealed(placement)[0], self._carrier(placement)
        if carrier == "comment":
            self.document = self.document.annotate(at, f"{COMMENT_PREFIX}{seal}")
        elif carrier == "ledger":
            self.record.ledger_values.add(LedgerValue(self.name, placement.path, seal.hash))

    def _unseal_outside(self, entry: Entry) -> None:
        """Remove the entry's seal from the ledger and from the comments."""
        self.record.ledger_values.discard(LedgerValue(self.name, entry.path, entry.seal.hash))
        if self.document.holds_comments and f"{COMMENT_PREFIX}{entry.seal}" in self.document.text:
            self.document = self.document.uncomment(seal_comment(self.document, entry.seal))

    def hash(self, placement: Value) -> str:
        return self._sealed(placement)[0].hash

    def is_for(self, entry: Entry, placement: Value) -> bool:
        if entry.value is None and not entry.at and entry.intact:
            return False  # a comment whose value is gone
        if entry.seal.hash == UNSEALED:
            return entry.path == placement.path and _has_same_shape(entry.site, placement)
        if placement.slot and entry.seal.slot:  # the ledger keeps no slot
            return entry.seal.slot == placement.slot
        return entry.path == placement.path

    # What is there already

    def _equal_value(self, placement: Value) -> LocatedValue | None:
        """Return the first value at the placement's path that equals the placement's value."""
        for located in values_at(self.document.data, placement, partial(eq, placement.value)):
            if hash_data(located.value) == hash_data(placement.value):  # to Python, true equals 1
                return located
        return None

    def _owners(self, at: KeyPath) -> list[str]:
        """Return the names of the tools that have sealed the value at `at`."""
        return [entry.seal.name for entry in self.entries() if entry.at == at]

    def has_unsealed(self, placement: Value) -> bool:
        equal = self._equal_value(placement)
        return equal is not None and not self._owners(equal.at)

    # Edits

    def add(self, placement: Value) -> None:
        for entry in self.entries():
            if entry.seal.name == self.name and entry.intact and not entry.at:
                self._unseal_outside(entry)  # a leftover comment, whose value is gone
        equal = self._equal_value(placement)
        if equal and self.name not in self._owners(equal.at):
            self._seal_outside(placement, equal.at)  # another tool's, which we now need as well
            return
        if isinstance(placement, Key) and any(values_at(self.document.data, placement)):
            self._take_over(placement)
            return
        refuse_duplicates_above(self.document, placement.path)
        self._add_requirements()
        value, is_item = self._element(placement), isinstance(placement, Item)
        self.document, at = add_value(self.document, placement.path, value, self.record, is_item)
        if _group(placement) is not None:
            at = (*at, GROUP_HOOKS, 0)
        self._seal_outside(placement, at)

    def _element(self, placement: Value) -> Any:
        """Return the sealed value, in its matcher group if it has one."""
        value, group = self._sealed(placement)[1], _group(placement)
        return value if group is None else {**group, GROUP_HOOKS: [value]}

    def add_together(self, placements: Sequence[Value]) -> bool:
        """Add a file's first hooks in one edit, since proving each would be most of an install."""
        table = _new_table(placements, self.document.data)
        if table is None or self.document.format == "toml" or self.entries():
            return False
        lists: dict[str, list[Any]] = {}
        for placement in placements:
            lists.setdefault(placement.path[1], []).append(self._element(placement))
        self._add_requirements()
        self.document, _ = add_value(self.document, (table,), lists, self.record, append=False)
        forget_below((table,), self.record)
        return True

    def _take_over(self, placement: Key) -> None:
        """Replace a key's different value, or refuse if the placement does not allow that."""
        if not placement.takes_over:
            raise error_at(
                self.document,
                placement.path,
                f"conflict: `{dotted(placement.path)}` is already set to something else",
                "remove that key if you want this value instead; hookseal never overwrites it,"
                " unless the tool names it in `replaces`",
            )
        self.has_discarded = True
        self.document = self.document.replace(placement.path, self._sealed(placement)[1])
        self._seal_outside(placement, placement.path)

    def _add_requirements(self) -> None:
        """Add the top-level keys that the file needs, and record what to undo at uninstall."""
        before = self.document.data
        is_new_file = before is None
        if is_new_file:
            before = {}
            self.record.kept.discard(())
            self.record.required.clear()
        elif not isinstance(before, dict):
            return
        elif before.keys() <= self.requirements.keys():
            self.record.kept.add(())
        for key, value in self.requirements.items():
            if value is None or key in before:
                continue
            self.document = self.document.insert((key,), value)
            if not is_new_file:
                self.record.required.add((key,))

    def update(self, entry: Entry, placement: Value) -> None:
        _, value = self._sealed(placement)
        if not self._can_update_in_place(entry, placement):
            self.add(placement)  # first, or what the removal prunes would look like the user's
            self.remove(entry)
            return
        at, group = entry.at, _group(placement)
        if group is not None and self._matcher_differs(at, group):
            at, value = _group_path(at), {**group, GROUP_HOOKS: [value]}
        self._unseal_outside(entry)
        self.document = self.document.replace(at, value)
        self._seal_outside(placement, entry.at)

    def _can_update_in_place(self, entry: Entry, placement: Value) -> bool:
        if not entry.at or entry.path != placement.path:
            return False
        if len(self._owners(entry.at)) != 1:
            return False  # another tool needs the value as it is
        group = _group(placement)
        if group is not None and self._matcher_differs(entry.at, group):
            return self._is_alone_in_group(entry.at)  # the other hooks keep their matcher
        return True

    def _matcher_differs(self, hook: KeyPath, group: dict[str, Any]) -> bool:
        """Return whether the matcher group around a hook has other settings than `group`."""
        current: dict[str, Any] = self.document.get(_group_path(hook))
        return current != {**group, GROUP_HOOKS: current[GROUP_HOOKS]}

    def remove(self, entry: Entry) -> None:
        at, site = entry.at, entry.site
        shared = len(self._owners(at)) > 1
        self._unseal_outside(entry)
        if shared or not at:
            return
        if isinstance(site, Item) and site.group is not None and self._is_alone_in_group(at):
            self.document = remove_group(
                self.document, _group_path(at), self.record, site.keeps_positions
            )
        else:
            self.document = remove_value(self.document, at, self.record)

    def _is_alone_in_group(self, at: KeyPath) -> bool:
        return len(self.document.get(at[:-1])) == 1

    def finish(self, removed: bool) -> None:
        if removed and isinstance(self.document.data, dict) and not self.entries():
            self._remove_requirements()
        self._escape_slashes()
        if self.document.text != (self.text or ""):
            self.document.prove_whole()
            self.text = self.document.text

    def _escape_slashes(self) -> None:
        if not any(isinstance(site, Item) and site.escapes_slashes for site in self.sites):
            return
        for entry in self.entries():
            if entry.seal.name == self.name and entry.intact:
                self.document = self.document.escape_slashes(entry.at)

    def _remove_requirements(self) -> None:
        """Remove the required keys that we added, and then a JSON file's `{}` if we made that."""
        data, record = self.document.data, self.record
        file_is_ours = data.keys() <= self.requirements.keys() and () not in record.kept
        for key, value in self.requirements.items():
            we_added_it = file_is_ours or (key,) in record.required
            is_unchanged = key in data and value in (None, data[key])
            if we_added_it and is_unchanged:
                self.document = self.document.remove((key,))
        record.required.clear()
        is_empty_json = self.document.format == "json" and not self.document.data
        if file_is_ours and is_empty_json and self.document.can_prune(()):
            self.document = self.document.remove(())


def _group(placement: Value) -> dict[str, Any] | None:
    return placement.group if isinstance(placement, Item) else None


def _new_table(placements: Sequence[Value], data: Any) -> str | None:
    """Return the absent top-level key that all the placements go below, if they are all hooks."""
    tables = {placement.path[0] for placement in placements}
    if len(tables) != 1 or not isinstance(data, dict | None) or tables & set(data or ()):
        return None
    for placement in placements:
        is_hook = isinstance(placement, Item) and placement.carrier == "argument"
        if not (is_hook and placement.slot and len(placement.path) == 2):
            return None
    return tables.pop()


def _has_same_shape(site: Placement, placement: Value) -> bool:
    """Return whether both are keys, both plain items, or both items in matcher groups."""
    if isinstance(site, Item) and isinstance(placement, Item):
        return (site.group is None) == (placement.group is None)
    return isinstance(site, Key) and isinstance(placement, Key)


def _group_path(hook: KeyPath) -> KeyPath:
    """Return the path of the matcher group that holds the hook at `(*group, GROUP_HOOKS, n)`."""
    return hook[:-2]
