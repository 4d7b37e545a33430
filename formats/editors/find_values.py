"""Finding the values at a site, and the sealed ones among them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, count
from typing import Any, NamedTuple

from hookseal.formats.carriers import (
    argument_seal,
    has_argument_seal,
    key_seal,
    swap_seal,
    without_key,
)
from hookseal.formats.documents.base import Comment, Document
from hookseal.formats.editors.likeness import is_edited_form
from hookseal.formats.entries import UNSEALED, Entry, LedgerRecord
from hookseal.formats.paths import KeyPath
from hookseal.formats.placements import ANY, GROUP_HOOKS, Item, Value, ValueSite
from hookseal.formats.seals import BLANK_HASH, Seal, hash_data, parse_seal

Filter = Callable[[Any], object]
COMMENT_PREFIX = "hookseal:"


class LocatedValue(NamedTuple):
    """A value at a site, with its position in the document."""

    at: KeyPath  # its keys and indexes
    path: KeyPath  # the keys that a placement would name for it
    value: Any
    group: dict[str, Any] | None = None  # the other keys of its matcher group

    def as_entry(self, seal: Seal, site: ValueSite, *, intact: bool) -> Entry:
        return Entry(seal, intact, site, self.value, self.at, self.path)

    def hash(self, value: Any) -> str:
        """Return the hash that a seal would hold for `value` in this position."""
        return hash_data([self.path, self.group, value])


def values_at(data: Any, site: ValueSite, keep: Filter = lambda _: True) -> Iterator[LocatedValue]:
    """Yield the values at a site for which `keep` is true.

    A list can be long, so `keep` is called before a `LocatedValue` is made.
    """
    for path, value in _walk(data, site.path, ()):
        if not isinstance(site, Item):
            if keep(value):
                yield LocatedValue(path, path, value)
        elif isinstance(value, list):
            if site.group is None:
                yield from _elements(path, value, keep)
            else:
                yield from _hooks_in_groups(path, value, keep)


def _elements(path: KeyPath, elements: list[Any], keep: Filter) -> Iterator[LocatedValue]:
    kept_indexes = compress(count(), map(keep, elements))  # this loop runs in C
    for index in kept_indexes:
        yield LocatedValue((*path, index), path, elements[index])


def _hooks_in_groups(path: KeyPath, groups: list[Any], keep: Filter) -> Iterator[LocatedValue]:
    for index, group in enumerate(groups):
        if not isinstance(group, dict) or not isinstance(group.get(GROUP_HOOKS), list):
            continue
        other_keys = {key: value for key, value in group.items() if key != GROUP_HOOKS}
        for position, hook in enumerate(group[GROUP_HOOKS]):
            if keep(hook):
                yield LocatedValue((*path, index, GROUP_HOOKS, position), path, hook, other_keys)


def _walk(data: Any, pattern: KeyPath, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    """Yield the path and the value of everything below `data` that matches `pattern`."""
    if not pattern:
        yield path, data
        return
    if not isinstance(data, dict):
        return
    step, rest = pattern[0], pattern[1:]
    if step == ANY:
        for key, value in data.items():
            yield from _walk(value, rest, (*path, key))
    elif step in data:
        yield from _walk(data[step], rest, (*path, step))


def comment_slot(placement: Value) -> str:
    """Return the slot for a seal in a comment.

    A comment is not part of the data, so its slot has to tell which path it is about.
    """
    return placement.slot or hash_data(placement.path)[:8]


def seal_comment(document: Document, seal: Seal) -> Comment:
    """Return the comment that holds `seal`, which must be in the document."""
    return next(c for c in document.comments() if c.text == f"{COMMENT_PREFIX}{seal}")


def sealed_at(
    document: Document, site: ValueSite, record: LedgerRecord, known: Sequence[Value]
) -> Iterator[Entry]:
    """Yield every tool's entries at one site. If it names no carrier, all carriers are searched.

    `known` are the placements whose values the caller has.
    """
    if site.carrier != "comment":
        for located in _may_hold_seal(document, site):
            if entry := _sealed_inside(located, site):
                yield entry
    has_seal_comments = document.holds_comments and COMMENT_PREFIX in document.text
    if site.carrier in (None, "comment") and has_seal_comments:
        yield from _sealed_by_comment(document, site, known)
    if site.carrier is None and record.ledger_values:
        yield from _sealed_by_ledger(document, site, record)


def _may_hold_seal(document: Document, site: ValueSite) -> Iterable[LocatedValue]:
    """Return the values worth a closer look. A search of the text rules most of them out."""
    if has_argument_seal(document.text):
        return values_at(document.data, site)
    seal_keys = set(re.findall(r"__[a-z0-9-]+", document.text))
    if not seal_keys:
        return ()

    def has_seal_key(value: Any) -> bool:
        return type(value) is dict and not seal_keys.isdisjoint(value)

    return values_at(document.data, site, has_seal_key)


def _sealed_inside(located: LocatedValue, site: ValueSite) -> Entry | None:
    """Return the entry for a value that holds its own seal."""
    seal, unsealed = _split_off_seal(located.value, site.carrier)
    if seal and seal.slot.startswith(site.slot):
        return located.as_entry(seal, site, intact=located.hash(unsealed) == seal.hash)
    return None


def taken_over_at(
    document: Document, site: ValueSite, record: LedgerRecord, name: str
) -> Iterator[Entry]:
    """Yield the values that the site replaces, as entries of the tool `name`.

    A value that any tool has sealed, in whatever way, is never among them.
    """
    if not site.replaces:
        return
    in_ledger = {known.hash for known in record.ledger_values}
    for located in values_at(document.data, site, site.replaces):
        hash = located.hash(located.value)
        is_sealed_outside = hash in in_ledger or f":{hash}" in document.text
        if not (is_sealed_outside or key_seal(located.value) or argument_seal(located.value)):
            yield located.as_entry(Seal(name, site.slot, UNSEALED), site, intact=True)


def _split_off_seal(value: Any, carrier: str | None) -> tuple[Seal | None, Any]:
    """Return the seal in a value, and the value in the form in which it was hashed."""
    if carrier != "argument" and (seal := key_seal(value)):
        return seal, without_key(value, seal)
    if carrier != "key" and (seal := argument_seal(value)):
        return seal, swap_seal(value, seal, seal._replace(hash=BLANK_HASH))
    return None, value


def _sealed_by_comment(
    document: Document, site: ValueSite, known: Sequence[Value]
) -> Iterator[Entry]:
    values = list(values_at(document.data, site))
    comments = document.comments()
    comment_ends = {comment.start: comment.end for comment in comments}
    slot = comment_slot(site)
    for comment in comments:
        if not comment.text.startswith(COMMENT_PREFIX):
            continue
        seal = parse_seal(comment.text.removeprefix(COMMENT_PREFIX))
        if seal is None or not seal.slot.startswith(slot):
            continue
        line_below = comment.end
        while line_below in comment_ends:  # other comments may stand between it and its value
            line_below = comment_ends[line_below]
        yield _entry_for_comment(document, site, seal, values, line_below, known)


def _entry_for_comment(
    document: Document,
    site: ValueSite,
    seal: Seal,
    values: list[LocatedValue],
    line_below: int,
    known: Sequence[Value],
) -> Entry:
    """Find the value that a comment seals: by its hash, and by its line where that leaves doubt.

    A value that is removed leaves the comment above its neighbour. So in a list, a changed value
    counts only if it is plainly the tool's own.
    """

    def is_ours_edited(located: LocatedValue) -> bool:
        ours = [each.value for each in known if each.path == located.path]
        if ours and not isinstance(site, Item):
            return True
        return _has_gained_a_key(located, seal) or is_edited_form(located.value, ours, seal.name)

    def on_line_below(candidates: list[LocatedValue]) -> list[LocatedValue]:
        return [located for located in candidates if _is_on_line(document, located, line_below)]

    unchanged = _with_hash(values, seal.hash)
    if len(unchanged) > 1:
        unchanged = on_line_below(unchanged) or unchanged
    if unchanged:
        return unchanged[-1].as_entry(seal, site, intact=True)

    edited = values
    if isinstance(site, Item) or ANY in site.path:
        edited = list(filter(is_ours_edited, on_line_below(values)))
    if len(edited) == 1:
        return edited[0].as_entry(seal, site, intact=False)
    # Either the value is gone, which leaves just the comment to remove, or it cannot be told from
    # the others on its line.
    value_is_gone = not edited
    return Entry(seal, value_is_gone, site, None, (), site.path)


def _has_gained_a_key(located: LocatedValue, seal: Seal) -> bool:
    """Return whether the value is the sealed mapping with one more key."""
    mapping = located.value if isinstance(located.value, dict) else {}
    without_one_key = ({key: mapping[key] for key in mapping if key != added} for added in mapping)
    return any(located.hash(each) == seal.hash for each in without_one_key)


def _with_hash(values: list[LocatedValue], hash: str) -> list[LocatedValue]:
    return [located for located in values if located.hash(located.value) == hash]


def _is_on_line(document: Document, located: LocatedValue, line_start: int) -> bool:
    anchor = document.anchor(located.at)
    return anchor >= line_start and document.text.find("\n", line_start, anchor) < 0


def _sealed_by_ledger(document: Document, site: ValueSite, record: LedgerRecord) -> Iterator[Entry]:
    values = list(values_at(document.data, site))
    for known in sorted(record.ledger_values, key=repr):
        if known.path != site.path:
            continue
        unchanged = _with_hash(values, known.hash)
        # An edited key is still known by its path. An edited item looks like one of the user's.
        candidates = unchanged if isinstance(site, Item) else values
        if candidates:
            seal = Seal(known.name, "", known.hash)
            yield candidates[-1].as_entry(seal, site, intact=bool(unchanged))
