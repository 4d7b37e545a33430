"""Finding the values at a site, and the sealed ones among them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, count
from typing import Any, NamedTuple

from hookseal.formats.carriers import (
    argument_seal,
    has_argument_seal,
    key_seals,
    swap_seal,
    without_keys,
)
from hookseal.formats.documents.base import Comment, Document
from hookseal.formats.editors.base import Written
from hookseal.formats.editors.likeness import is_edited_form
from hookseal.formats.entries import UNSEALED, Entry, LedgerRecord, LedgerValue
from hookseal.formats.paths import KeyPath, indexes_that_fit, selected_keys
from hookseal.formats.placements import ANY, GROUP_HOOKS, Item, Value, ValueSite
from hookseal.formats.seals import BLANK_HASH, Seal, hash_data, parse_seal, parse_slot
from hookseal.formats.text import line_start

Filter = Callable[[Any], object]
COMMENT_PREFIX = "hookseal:"


def content_of(value: Any, group: dict[str, Any] | None) -> dict[str, Any]:
    """Return the content of a value without its seal. `group` is the rest of its matcher group."""
    return {"group": group, "value": value}


def hash_content(path: KeyPath, content: dict[str, Any]) -> str:
    return hash_data([path, content["group"], content["value"]])


class LocatedValue(NamedTuple):
    """A value at a site, with its position in the document."""

    at: KeyPath  # its keys and indexes
    path: KeyPath  # the keys that a placement would name for it
    value: Any
    group: dict[str, Any] | None = None  # the other keys of its matcher group

    @property
    def content(self) -> dict[str, Any]:
        return content_of(without_keys(self.value, key_seals(self.value)), self.group)

    def as_entry(self, seal: Seal, site: ValueSite, carrier: str) -> Entry:
        content = self.content
        if carrier == "argument":
            blank = Seal(seal.name, parse_slot(seal.slot).base, BLANK_HASH)
            content = content_of(swap_seal(self.value, seal, blank), self.group)
        actual = hash_content(self.path, content)
        entry = Entry(seal, seal.hash in (actual, UNSEALED), site, self.value, self.at, self.path)
        return entry._replace(content=content, actual=actual, carrier=carrier)


def values_at(data: Any, site: ValueSite, keep: Filter = lambda _: True) -> Iterator[LocatedValue]:
    """Yield the values at a site for which `keep` is true.

    A list can be long, so `keep` is called before a `LocatedValue` is made.
    """
    for here in walk(data, site.path):
        if not isinstance(site, Item):
            if keep(here.value):
                yield here
        elif isinstance(here.value, list):
            yield from _elements(here, keep) if site.group is None else _hooks_in_groups(here, keep)


def _elements(parent: LocatedValue, keep: Filter) -> Iterator[LocatedValue]:
    kept_indexes = compress(count(), map(keep, parent.value))  # this loop runs in C
    for index in kept_indexes:
        yield LocatedValue((*parent.at, index), parent.path, parent.value[index])


def _hooks_in_groups(parent: LocatedValue, keep: Filter) -> Iterator[LocatedValue]:
    for index, group in enumerate(parent.value):
        if not isinstance(group, dict) or not isinstance(group.get(GROUP_HOOKS), list):
            continue
        other_keys = {key: value for key, value in group.items() if key != GROUP_HOOKS}
        for position, hook in enumerate(group[GROUP_HOOKS]):
            if keep(hook):
                at = (*parent.at, index, GROUP_HOOKS, position)
                yield LocatedValue(at, parent.path, hook, other_keys)


def walk(data: Any, pattern: KeyPath) -> list[LocatedValue]:
    """Return everything in `data` that a path leads to, which may hold selectors and `ANY`."""
    found = [LocatedValue((), (), data)]
    for step in pattern:
        found = [
            LocatedValue((*at, key), (*path, key if step == ANY else step), value[key])
            for at, path, value, _ in found
            for key in _steps_that_fit(value, step)
        ]
    return found


def _steps_that_fit(container: Any, step: str | int) -> Iterable[str | int]:
    if keys := selected_keys(step):
        return indexes_that_fit(container, keys) if isinstance(container, list) else ()
    if not isinstance(container, dict):
        return ()
    return container if step == ANY else [step] * (step in container)


def comment_slot(placement: Value) -> str:
    """Return the slot for a seal in a comment.

    A comment is not part of the data, so its slot has to tell which path it is about.
    """
    return placement.slot or hash_data(placement.path)[:8]


class _Outside(NamedTuple):
    """A seal that is not in its value, and a site at which that value may be."""

    seal: Seal
    site: int  # its index
    comment: Comment | None = None  # without one, the seal is the ledger's
    line_below: int = -1  # where the first line after the comment starts that is no comment


class Finder:
    """Finds every tool's entries in one document. A site that names no carrier is for all."""

    def __init__(
        self,
        document: Document,
        sites: Sequence[ValueSite],
        record: LedgerRecord,
        wanted: Sequence[Value],
        written: Written,
    ) -> None:
        self._document, self._sites, self._record, self._written = document, sites, record, written
        self._examples: dict[KeyPath, list[Any]] = {}
        for each in (*wanted, *sites):
            values = [each.value] if each.value is not None else []
            self._examples.setdefault(each.path, []).extend(each.examples or values)
        self._by_hash: dict[int, dict[str, list[LocatedValue]]] = {}
        self._by_line: dict[int, dict[int, list[LocatedValue]]] = {}
        self._owners: dict[KeyPath, set[str]] = {}  # of each value that is found so far
        self._intact: set[KeyPath] = set()  # those of them that some seal proves unchanged

    def entries(self, name: str) -> list[Entry]:
        """Return the sealed entries, and as the tool `name`'s those that a site replaces."""
        inside = {(it.seal, it.at): it for site in self._sites for it in self._sealed_inside(site)}
        entries = [*map(self._claimed, inside.values()), *self._sealed_outside()]
        replaced = {it.at: it for site in self._sites for it in self._replaced_at(site, name)}
        return [*entries, *(entry for at, entry in replaced.items() if at not in self._owners)]

    def _claimed(self, entry: Entry) -> Entry:
        self._owners.setdefault(entry.at, set()).add(entry.seal.name)
        if entry.intact:
            self._intact.add(entry.at)
        return entry

    # Seals in a value

    def _sealed_inside(self, site: ValueSite) -> Iterator[Entry]:
        if site.carrier in ("comment", "none") or self._may_hold_seal is None:
            return
        for located in values_at(self._document.data, site, self._may_hold_seal):
            seals, carrier = key_seals(located.value) * (site.carrier != "argument"), "key"
            if not seals and site.carrier != "key" and (seal := argument_seal(located.value)):
                seals, carrier = [seal], "argument"
            for seal in seals:
                if seal.slot.startswith(site.slot):
                    yield located.as_entry(seal, site, carrier)

    @cached_property
    def _may_hold_seal(self) -> Filter | None:
        """A test for the values worth a closer look, or None if the text rules out all of them."""
        text = self._document.text
        if has_argument_seal(text):
            return lambda _: True
        if keys := set(re.findall(r"__[a-z0-9-]+", text)):
            return lambda value: type(value) is dict and not keys.isdisjoint(value)
        return None

    def _replaced_at(self, site: ValueSite, name: str) -> Iterator[Entry]:
        """Yield the values that a site replaces, but none that any tool has sealed in any way."""
        if not site.replaces:
            return
        in_ledger = {known.hash for known in self._record.ledger_values}
        for located in values_at(self._document.data, site, site.replaces):
            entry = located.as_entry(Seal(name, site.slot, UNSEALED), site, "")
            is_sealed = entry.actual in in_ledger or f":{entry.actual}" in self._document.text
            if not (is_sealed or key_seals(located.value) or argument_seal(located.value)):
                yield entry

    # Seals in a comment or in the ledger

    def _sealed_outside(self) -> list[Entry]:
        """Return at most one entry for each seal. Unchanged values are given out first."""
        candidates: dict[object, list[_Outside]] = {}  # by the comment, or the ledger's record
        for source, outside in (*self._in_comments(), *self._in_ledger()):
            candidates.setdefault(source, []).insert(0, outside)  # the last site counts
        unchanged = [_first(map(self._unchanged, each)) for each in candidates.values()]
        found = [
            entry or _first(map(self._edited, each)) or self._not_at_its_site(each[0])
            for entry, each in zip(unchanged, candidates.values(), strict=True)
        ]
        return [entry for entry in found if entry]

    def _in_comments(self) -> Iterator[tuple[Comment, _Outside]]:
        if not (self._document.holds_comments and COMMENT_PREFIX in self._document.text):
            return
        sites_by_slot: dict[str, list[int]] = {}
        for index, site in enumerate(self._sites):
            if site.carrier in (None, "comment"):
                sites_by_slot.setdefault(comment_slot(site), []).append(index)
        lengths = sorted({len(slot) for slot in sites_by_slot})
        comments = self._document.comments()
        below: dict[int, int] = {}  # other comments may stand between a seal and its value
        for comment in reversed(comments):
            below[comment.start] = below.get(comment.end, comment.end)
        for comment in comments:
            start, _, rest = comment.text.partition(COMMENT_PREFIX)
            if start or not (seal := parse_seal(rest)):
                continue
            for prefix in dict.fromkeys(seal.slot[:length] for length in lengths):
                for index in sites_by_slot.get(prefix, ()):
                    yield comment, _Outside(seal, index, comment, below[comment.start])

    def _in_ledger(self) -> Iterator[tuple[LedgerValue, _Outside]]:
        by_path: dict[KeyPath, list[LedgerValue]] = {}
        for known in sorted(self._record.ledger_values, key=repr):
            by_path.setdefault(known.path, []).append(known)
        for index, site in enumerate(self._sites):
            for known in by_path.get(site.path, ()) if site.carrier in (None, "none") else ():
                slot = str(parse_slot(known.marks)._replace(base=site.slot))
                yield known, _Outside(Seal(known.name, slot, known.hash), index)

    def _unchanged(self, outside: _Outside) -> Entry | None:
        """Return the entry for a value with the seal's hash. Its line decides among several."""
        equal = self._values_by_hash(outside.site).get(outside.seal.hash, [])
        if len(equal) > 1:
            on_its_line = {each.at for each in self._on_line_below(outside)}
            equal = [each for each in equal if each.at in on_its_line] or equal
            name = outside.seal.name
            equal = [each for each in equal if name not in self._owners.get(each.at, ())] or equal
        return self._entry(outside, equal[-1]) if equal else None

    def _edited(self, outside: _Outside) -> Entry | None:
        """Return the entry for a value that someone has edited.

        A key is known by its path. A removed element leaves its comment above a neighbour, so an
        element counts only if it is plainly the tool's own.
        """
        site = self._sites[outside.site]
        if not isinstance(site, Item) and ANY not in site.path:
            edited = list(values_at(self._document.data, site))
        else:
            edited = [each for each in self._suspects(outside) if self._is_edited(each, outside)]
        if len(edited) > 1 and outside.comment:  # which cannot be told from one another
            return Entry(outside.seal, False, site, None, (), site.path, comment=outside.comment)
        return self._entry(outside, edited[0]) if len(edited) == 1 else None

    def _suspects(self, outside: _Outside) -> list[LocatedValue]:
        """Return the elements that may be the sealed one after an edit."""
        document = self._document
        values = list(values_at(document.data, self._sites[outside.site]))
        if not outside.comment:  # then an edited string looks like one of the user's
            is_mapping = isinstance(self._written.get(outside.seal.hash, {}).get("value"), dict)
            return values if is_mapping else []
        # A list on one line has its comments above it, where they stay if it is spread over many.
        starts = {line_start(document.text, document.anchor(it.at[:-1])) for it in values[:1]}
        is_above_list = outside.line_below in starts
        return self._on_line_below(outside) or (values if is_above_list else [])

    def _is_edited(self, located: LocatedValue, outside: _Outside) -> bool:
        seal, ours = outside.seal, self._examples.get(located.path, [])
        if written := self._written.get(seal.hash):
            ours = [written["value"], *ours * bool(outside.comment)]
        if located.at in self._intact or seal.name in self._owners.get(located.at, ()):
            return False
        if ours and not isinstance(self._sites[outside.site], Item):
            return True
        return _has_gained_a_key(located, seal) or is_edited_form(located.value, ours, seal.name)

    def _not_at_its_site(self, outside: _Outside) -> Entry | None:
        """Return the entry for a comment whose value is not at its site.

        If the value is gone, just the comment is left to remove. If it has moved, that is an edit.
        """
        site, comment = self._sites[outside.site], outside.comment
        if not comment:
            return None
        is_gone = not self._has_moved(outside)
        return Entry(outside.seal, is_gone, site, None, (), site.path, comment=comment)

    def _has_moved(self, outside: _Outside) -> bool:
        """Return whether the sealed value is still below its comment, under some other key."""
        site = self._sites[outside.site]
        return any(
            hash_content(site.path, each.content) == outside.seal.hash
            for each in self._all_by_line.get(outside.line_below, ())
            if _may_have_been_at(site, each)
        )

    @cached_property
    def _all_by_line(self) -> dict[int, list[LocatedValue]]:
        return self._by_start_of_line(_values_below(self._document.data, ()))

    def _by_start_of_line(self, values: Iterable[LocatedValue]) -> dict[int, list[LocatedValue]]:
        document = self._document
        index: dict[int, list[LocatedValue]] = {}
        for located in values:
            line = line_start(document.text, document.anchor(located.at))
            index.setdefault(line, []).append(located)
        return index

    def _entry(self, outside: _Outside, located: LocatedValue) -> Entry:
        carrier = "comment" if outside.comment else "none"
        entry = located.as_entry(outside.seal, self._sites[outside.site], carrier)
        return self._claimed(entry._replace(comment=outside.comment))

    def _values_by_hash(self, site: int) -> dict[str, list[LocatedValue]]:
        if site not in self._by_hash:
            index = self._by_hash[site] = {}
            for located in values_at(self._document.data, self._sites[site]):
                index.setdefault(hash_content(located.path, located.content), []).append(located)
        return self._by_hash[site]

    def _on_line_below(self, outside: _Outside) -> list[LocatedValue]:
        if outside.comment and outside.site not in self._by_line:
            values = values_at(self._document.data, self._sites[outside.site])
            self._by_line[outside.site] = self._by_start_of_line(values)
        return self._by_line.get(outside.site, {}).get(outside.line_below, [])


def _first(entries: Iterable[Entry | None]) -> Entry | None:
    return next(filter(None, entries), None)


def _values_below(parent: Any, at: KeyPath) -> Iterator[LocatedValue]:
    if isinstance(parent, dict | list):
        for step in parent if isinstance(parent, dict) else range(len(parent)):
            here = (*at, step)
            yield LocatedValue(here, here, parent[step])
            yield from _values_below(parent[step], here)


def _may_have_been_at(site: ValueSite, located: LocatedValue) -> bool:
    """Return whether a value is of the site's kind. A mere `true` also needs the site's key."""
    if isinstance(site, Item):
        return isinstance(located.at[-1], int)
    return isinstance(located.value, dict | list) or located.at[-1:] == site.path[-1:]


def _has_gained_a_key(located: LocatedValue, seal: Seal) -> bool:
    """Return whether the value is the sealed mapping with one more key."""
    mapping = located.value if isinstance(located.value, dict) else {}
    smaller = ({key: mapping[key] for key in mapping if key != added} for added in mapping)
    contents = (content_of(each, located.group) for each in smaller)
    return any(hash_content(located.path, content) == seal.hash for content in contents)
