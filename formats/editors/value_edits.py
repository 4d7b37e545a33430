"""Turning the work on a file's items and keys into a few batches of edits to its document."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from operator import eq
from typing import Any, NamedTuple

from hookseal.formats.carriers import holds_a_seal, swap_seal, with_key
from hookseal.formats.documents.base import Comment, Document
from hookseal.formats.documents.batches import Edit, Shift, insert_all, replace_all
from hookseal.formats.editors import displaced
from hookseal.formats.editors.additions import Additions, anchored_index
from hookseal.formats.editors.containers import conflict_at, remove_values
from hookseal.formats.editors.duplicate_keys import refuse_duplicates_above
from hookseal.formats.editors.find_values import COMMENT_PREFIX, values_at
from hookseal.formats.editors.merging import is_same
from hookseal.formats.entries import Entry, LedgerRecord, LedgerValue
from hookseal.formats.paths import KeyPath
from hookseal.formats.placements import GROUP_HOOKS, Key, Value
from hookseal.formats.seals import BLANK_HASH, Seal, Slot, parse_slot

ByPosition = Mapping[KeyPath, Sequence[Entry]]


class Sealed(NamedTuple):
    """A placement with all that its seal needs."""

    placement: Value
    carrier: str
    slot: Slot
    content: dict[str, Any]
    hash: str

    @property
    def to_write(self) -> dict[str, Any]:
        return self.placement.merged or self.content

    def as_taken(self, is_taken: bool = True) -> Sealed:
        return self._replace(slot=self.slot._replace(is_taken=is_taken))


def equal_unsealed(document: Document, placement: Value, entries: ByPosition) -> bool:
    """Return whether the user has the placement's value already."""
    equal = values_at(document.data, placement, partial(eq, placement.value))
    return any(each.at not in entries and is_same(each.value, placement.value) for each in equal)


class ValueEdits:
    """The edits of one tool to one document. They are collected first, and then made by kind.

    Until then, every position is one of the document as it was.
    """

    def __init__(
        self, document: Document, name: str, record: LedgerRecord, entries: ByPosition
    ) -> None:
        self._document, self._name, self._record, self._entries = document, name, record, entries
        self._of_others = {
            entry.actual: entry
            for at in entries
            for entry in entries[at]
            if at and entry.intact and entry.seal.name != name and entry.carrier != "argument"
        }
        self._is_all_users = not (entries or record.ledger_values or holds_a_seal(document.text))
        self._leaving: set[int] = set()  # the identities of the entries that are replaced or go
        self.has_discarded = False

        self._old_comments: list[Comment] = []
        self._given_back: list[Entry] = []
        self._taken: dict[KeyPath, Edit] = {}  # by the placement's path
        self._replacements: list[Edit] = []
        self._new_keys: list[Edit] = []
        self._additions: list[Sealed] = []
        self._new_comments: list[tuple[KeyPath, str]] = []
        self._removals: list[Entry] = []
        self._old_keys: list[KeyPath] = []

    def made(
        self,
        writes: Sequence[tuple[Entry | None, Sealed]],
        removals: Sequence[Entry],
        before_adding: Callable[[Document], Document],
    ) -> Document:
        """Return the document with the writes and the removals made."""
        leaving = [*(entry for entry, _ in writes if entry), *removals]
        self._leaving = set(map(id, leaving))
        for entry in leaving:
            self._unseal_outside(entry)
        for old, new in writes:
            if old and self._can_stay(old, new):
                self._update(old, new)
                continue
            if old:
                self._remove(old)
            if not (old and equal_unsealed(self._document, new.placement, self._entries)):
                self._add(new)
        for entry in removals:
            self._remove(entry)

        document = self._with_replacements(self._document.uncomment(self._old_comments))
        # Adding comes first, or else what a removal leaves empty would look like the user's.
        document, shift = self._with_additions(
            before_adding(document) if self._additions else document
        )
        removed = [entry._replace(at=shift(entry.at)) for entry in self._removals]
        return remove_values(document, removed, map(shift, self._old_keys), self._record)

    # Collecting

    def _staying_at(self, at: KeyPath) -> list[Entry]:
        return [entry for entry in self._entries.get(at, ()) if id(entry) not in self._leaving]

    def _can_stay(self, entry: Entry, new: Sealed) -> bool:
        """Return whether an entry can be updated where it is."""
        placement = new.placement
        if not entry.at or entry.path != placement.path:
            return False
        if entry.actual == new.hash:
            return True
        if self._staying_at(entry.at):
            return False  # another tool needs the value as it is
        if not placement.merged and (
            new.hash in self._of_others or equal_unsealed(self._document, placement, self._entries)
        ):
            return False  # the new value is there already
        if isinstance(placement, Key):
            return True
        siblings, index = self._document.get(entry.at[:-1]), int(entry.at[-1])
        if not is_same(entry.content["group"], new.to_write["group"]):
            return len(siblings) == 1  # the other hooks keep their matcher
        anchored = anchored_index(siblings, placement)
        if anchored is None:
            return True
        return index <= anchored if placement.before is not None else index >= anchored - 1

    def _update(self, entry: Entry, new: Sealed) -> None:
        new = new.as_taken(entry.slot.is_taken)
        at, old, value = entry.at, entry.value, self._in_file(new, self._staying_at(entry.at))
        self._seal_outside(new, at)
        group = new.to_write["group"]
        if not is_same(entry.content["group"], group):
            at, old = at[:-2], self._document.get(at[:-2])
            value = {**group, GROUP_HOOKS: [value]}
        if new.placement.merged or entry.actual == new.hash:
            self._change_by_key(at, old, value)
        elif new.slot.is_taken and entry.path in self._record.displaced:
            self._given_back.append(entry)
            self._taken[entry.path] = Edit(at, value)
        else:
            self._replacements.append(Edit(at, value))

    def _change_by_key(self, at: KeyPath, old: Any, new: Any) -> None:
        """Change only the keys that differ, so that the user's keep their place and spelling."""
        if not (old and new and isinstance(old, dict) and isinstance(new, dict)):
            self._replacements += [] if is_same(old, new) else [Edit(at, new)]
            return
        self._old_keys += [(*at, key) for key in old if key not in new]
        for key, value in new.items():
            if key in old:
                self._change_by_key((*at, key), old[key], value)
            else:
                self._new_keys.append(Edit((*at, key), value))

    def _add(self, new: Sealed) -> None:
        placement = new.placement
        other = None if placement.merged else self._of_others.get(new.hash)
        if other and all(each.seal.name != self._name for each in self._staying_at(other.at)):
            new = new.as_taken(other.slot.is_taken)
            self._change_by_key(other.at, other.value, self._in_file(new, self._entries[other.at]))
            self._seal_outside(new, other.at)
            return
        if isinstance(placement, Key):
            for present in values_at(self._document.data, placement):
                self._take_over(present.at, placement, new)
                return
            self._record.displaced.pop(placement.path, None)
        self._additions.append(new)

    def _take_over(self, at: KeyPath, placement: Key, new: Sealed) -> None:
        """Replace a key's different value, or refuse if the placement does not allow that."""
        if placement.overwrites:
            self._replacements.append(Edit(at, self._in_file(new)))
        elif others := self._staying_at(at):
            hint = f"`{others[0].seal.name}` needs it as it is: uninstall that tool first"
            raise conflict_at(self._document, at, placement.path, hint)
        elif placement.take_over:
            new = new.as_taken()
            self._taken[placement.path] = Edit(at, self._in_file(new))
        else:
            hint = (
                "remove that key if you want this value instead; hookseal never overwrites it,"
                " unless the tool sets `take_over`"
            )
            raise conflict_at(self._document, at, placement.path, hint)
        self.has_discarded = True
        self._seal_outside(new, at)

    def _remove(self, entry: Entry) -> None:
        if not entry.at:
            return
        if self._staying_at(entry.at):
            self._old_keys += [(*entry.at, f"__{self._name}")] * (entry.carrier == "key")
        elif entry.slot.is_taken and entry.path in self._record.displaced:
            self._given_back.append(entry)
        else:
            self._removals.append(entry)

    # Seals

    def _seal(self, new: Sealed) -> Seal:
        return Seal(self._name, str(new.slot), new.hash)

    def _in_file(self, new: Sealed, others: Sequence[Entry] = ()) -> Any:
        """Return a value as it goes into the file, with its seal and those of the `others`."""
        value = new.to_write["value"]
        if new.carrier == "argument":
            return swap_seal(value, Seal(self._name, new.slot.base, BLANK_HASH), self._seal(new))
        seals = [other.seal for other in others if other.carrier == "key"]
        for seal in [*seals, self._seal(new)] if new.carrier == "key" else seals:
            value = with_key(value, seal)
        return value

    def _seal_outside(self, new: Sealed, at: KeyPath) -> None:
        """Note the seal, if it goes in a comment or the ledger and not in the value."""
        if new.carrier == "comment":
            self._new_comments.append((at, f"{COMMENT_PREFIX}{self._seal(new)}"))
        elif new.carrier == "none":
            self._record.ledger_values.add(self._in_ledger(new.placement.path, self._seal(new)))

    def _unseal_outside(self, entry: Entry) -> None:
        if entry.comment:
            self._old_comments.append(entry.comment)
        elif entry.carrier == "none":
            self._record.ledger_values.discard(self._in_ledger(entry.path, entry.seal))

    def _in_ledger(self, path: KeyPath, seal: Seal) -> LedgerValue:
        marks = str(parse_slot(seal.slot)._replace(base=""))
        return LedgerValue(self._name, path, seal.hash, marks)

    # Making the edits

    def _with_replacements(self, document: Document) -> Document:
        recorded = self._record.displaced
        given_back = [(entry.at, recorded.pop(entry.path)) for entry in self._given_back]
        document = replace_all(displaced.give_back(document, given_back), self._replacements)
        document, by_position = displaced.take(document, list(self._taken.values()))
        recorded |= {path: by_position[edit.path] for path, edit in self._taken.items()}
        return document

    def _is_users(self, at: KeyPath) -> bool:
        """Return whether a container has to stay, even if the user later takes their part out."""
        if self._is_all_users:
            return bool(self._document.data)
        is_a_list = isinstance(members := self._document.get(at), list)
        return is_a_list and not self._with_entries >= {(*at, n) for n in range(len(members))}

    @cached_property
    def _with_entries(self) -> set[KeyPath]:
        return {at[:end] for at in self._entries for end in range(len(at) + 1)}

    def _with_additions(self, document: Document) -> tuple[Document, Shift]:
        """Add the new values and all new comments. Also return where the old positions are now."""
        additions = Additions(document, self._record, self._is_users)
        for new in self._additions:
            value, group = self._in_file(new), new.to_write["group"]
            additions.add(
                new.placement, value if group is None else {**group, GROUP_HOOKS: [value]}
            )
        insertions = [*self._new_keys, *additions.insertions()]
        for parent in {edit.path[:-1] for edit in insertions}:
            refuse_duplicates_above(additions.document, parent)

        shift = Shift(edit.path for edit in insertions)
        self._new_comments = [(shift(at), text) for at, text in self._new_comments]
        for new, at in zip(self._additions, additions.positions(), strict=True):
            self._seal_outside(new, at if new.to_write["group"] is None else (*at, GROUP_HOOKS, 0))
        return insert_all(additions.document, insertions).annotate(self._new_comments), shift
