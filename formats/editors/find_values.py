"""Finding the values at a site, and the sealed ones among them."""

import re
from collections.abc import Callable, Iterable, Iterator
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
from hookseal.formats.entries import UNSEALED, Entry, LedgerRecord
from hookseal.formats.paths import KeyPath
from hookseal.formats.placements import ANY, GROUP_HOOKS, Item, Value, ValueSite
from hookseal.formats.seals import BLANK_HASH, Seal, hash_data, parse_seal

COMMENT_PREFIX = "hookseal:"


class LocatedValue(NamedTuple):
    """A value that a site covers."""

    at: KeyPath
    path: KeyPath
    value: Any
    group: dict[str, Any] | None = None

    def hash(self, value: Any) -> str:
        return hash_data([self.path, self.group, value])


def values_at(
    data: Any, site: ValueSite, keep: Callable[[Any], object] = lambda _: True
) -> Iterator[LocatedValue]:
    """The values at a site that `keep` accepts. It is asked first, as a list can be long."""
    for path, found in _walk(data, site.path, ()):
        elements = found if isinstance(found, list) else ()
        if not isinstance(site, Item):
            yield from [LocatedValue(path, path, found)] if keep(found) else ()
        elif site.group is None:
            kept = compress(count(), map(keep, elements))
            yield from (LocatedValue((*path, index), path, elements[index]) for index in kept)
        else:
            for index, element in enumerate(elements):
                if isinstance(element, dict) and isinstance(element.get(GROUP_HOOKS), list):
                    group = {key: value for key, value in element.items() if key != GROUP_HOOKS}
                    for inner, value in enumerate(element[GROUP_HOOKS]):
                        if keep(value):
                            yield LocatedValue(
                                (*path, index, GROUP_HOOKS, inner), path, value, group
                            )


def _walk(data: Any, pattern: KeyPath, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    if not pattern:
        yield path, data
    elif isinstance(data, dict):
        for key in data if pattern[0] == ANY else pattern[:1]:
            if key in data:
                yield from _walk(data[key], pattern[1:], (*path, key))


def comment_slot(placement: Value) -> str:
    """A comment is not part of the data, so its slot has to tell which path it is about."""
    return placement.slot or hash_data(placement.path)[:8]


def seal_comment(document: Document, seal: Seal) -> Comment:
    return next(c for c in document.comments() if c.text == f"{COMMENT_PREFIX}{seal}")


def sealed_at(
    document: Document, site: ValueSite, record: LedgerRecord, name: str
) -> Iterator[Entry]:
    """Every tool's entries at one site. A site that names no carrier has them all."""
    text, data = document.text, document.data
    found: Iterable[LocatedValue] = ()
    if has_argument_seal(text) or (isinstance(site, Item) and site.replaces):
        found = values_at(data, site)
    elif keys := set(re.findall(r"__[a-z0-9-]+", text)):
        found = values_at(
            data, site, lambda value: type(value) is dict and not keys.isdisjoint(value)
        )
    if site.carrier != "comment":
        yield from filter(None, (_sealed_inside(located, site, name) for located in found))
    if site.carrier in (None, "comment") and document.holds_comments and COMMENT_PREFIX in text:
        yield from _sealed_by_comment(document, site, list(values_at(data, site)))
    if site.carrier is None and record.ledger_values:
        yield from _ledger_values(site, list(values_at(data, site)), record)


def _sealed_inside(located: LocatedValue, site: ValueSite, name: str) -> Entry | None:
    seal, plain = None, located.value
    if site.carrier != "argument" and (seal := key_seal(plain)):
        plain = without_key(plain, seal)
    elif site.carrier != "key" and (seal := argument_seal(plain)):
        plain = swap_seal(plain, seal, seal._replace(hash=BLANK_HASH))
    if seal and seal.slot.startswith(site.slot):
        return Entry(
            seal, located.hash(plain) == seal.hash, site, located.value, located.at, located.path
        )
    if isinstance(site, Item) and site.replaces and site.replaces(plain):
        return Entry(Seal(name, site.slot, UNSEALED), True, site, plain, located.at, located.path)
    return None


def _sealed_by_comment(
    document: Document, site: ValueSite, found: list[LocatedValue]
) -> Iterator[Entry]:
    comments, slot = document.comments(), comment_slot(site)
    starts = {comment.start: comment for comment in comments}
    for comment in comments:
        seal = parse_seal(comment.text.removeprefix(COMMENT_PREFIX))
        if not (seal and comment.text.startswith(COMMENT_PREFIX) and seal.slot.startswith(slot)):
            continue
        start = comment.end
        while start in starts:
            start = starts[start].end
        same = [located for located in found if located.hash(located.value) == seal.hash]
        near = same or found
        if len(near) > 1 or (not same and (isinstance(site, Item) or ANY in site.path)):
            near = [located for located in near if _is_on_line(document, located, start)] or same
        if same or len(near) == 1:
            located = near[-1]
            yield Entry(seal, bool(same), site, located.value, located.at, located.path)
        else:
            # Its value is gone, which leaves just the comment to remove, or it is lost among
            # several on one line.
            yield Entry(seal, not near, site, None, (), site.path)


def _is_on_line(document: Document, located: LocatedValue, start: int) -> bool:
    anchor = document.anchor(located.at)
    return anchor >= start and document.text.find("\n", start, anchor) < 0


def _ledger_values(
    site: ValueSite, found: list[LocatedValue], record: LedgerRecord
) -> Iterator[Entry]:
    for known in sorted(record.ledger_values, key=repr):
        if known.path == site.path:
            same = [located for located in found if located.hash(located.value) == known.hash]
            for located in (same if isinstance(site, Item) else found)[-1:]:
                seal = Seal(known.name, "", known.hash)
                yield Entry(seal, bool(same), site, located.value, located.at, located.path)
