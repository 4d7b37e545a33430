"""Telling which of a tool's entries in a file belongs to which of its placements.

An entry is known by its id, or else by its hash, and never by its position. Those that are left
over on both sides at one place are paired too, the most alike first.
"""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from hookseal.formats.editors.base import Editor
from hookseal.formats.editors.likeness import most_alike
from hookseal.formats.entries import UNSEALED, Entry
from hookseal.formats.placements import Placement


class Pairing(NamedTuple):
    """A tool's entries in one file, matched to the placements that it wants there."""

    paired: list[Entry | None]  # for each placement, its entry if it has one
    unwanted: list[Entry]


def pair(editor: Editor[Any], wanted: Sequence[Placement]) -> Pairing:
    """Find the entry for each wanted placement, and the tool's entries that are left over."""
    pairs, id, hash = _Pairs(editor, wanted), editor.id, editor.hash
    # Unchanged ones go first, so that a changed placement cannot take their entries.
    pairs.match(lambda old: (old.slot.id, old.seal.hash), lambda new: (id(new), hash(new)))
    pairs.match(lambda old: (old.slot.id, old.actual), lambda new: (id(new), hash(new)))
    pairs.match(lambda old: old.slot.id or None, id)
    # A version may give an entry its first id, or take the id away.
    pairs.match(lambda old: None if old.slot.id else old.seal.hash, hash)
    pairs.match(lambda old: old.seal.hash, lambda new: None if id(new) else hash(new))

    def is_nameless(entry: Entry) -> bool:
        return not entry.slot.id and is_in_run(editor, entry)

    pairs.match_alike(lambda old: is_nameless(old) and old.seal.hash != UNSEALED)
    pairs.match_alike(is_nameless)
    pairs.match_alike(lambda old: bool(old.agents) and editor.is_one_of_a_kind(old))
    return Pairing(pairs.paired, [each for each in pairs.free() if is_in_run(editor, each)])


def is_in_run(editor: Editor[Any], entry: Entry) -> bool:
    """Return whether this run is about an entry, and not only about other ids or agents."""
    if entry.site.only_ids is not None and entry.slot.id not in entry.site.only_ids:
        return False
    return not entry.agents or not agents_in_run(editor, entry).isdisjoint(entry.agents)


def agents_in_run(editor: Editor[Any], entry: Entry) -> set[str]:
    """Return the agents of the sites that cover the entry."""
    sites = [site for site in editor.sites if entry.seal.slot.startswith(site.slot)]
    return {agent for site in sites for agent in site.agents}


class _Pairs:
    """The pairs so far. Entries and placements are named by their indexes."""

    def __init__(self, editor: Editor[Any], wanted: Sequence[Placement]) -> None:
        self._editor, self._wanted = editor, wanted
        self._entries = [entry for entry in editor.entries() if entry.seal.name == editor.name]
        # Of an entry and a copy that the user has edited, the entry is the first choice.
        order = sorted(range(len(self._entries)), key=lambda old: not self._entries[old].intact)
        self._free = {old: editor.place_of(self._entries[old]) for old in order}
        self.paired: list[Entry | None] = [None] * len(wanted)

    def free(self) -> list[Entry]:
        return [self._entries[old] for old in sorted(self._free)]

    def _unpaired(self) -> list[int]:
        return [new for new, entry in enumerate(self.paired) if entry is None] if self._free else []

    def _join(self, old: int, new: int) -> None:
        self.paired[new] = self._entries[old]
        del self._free[old]

    def match(
        self, of_entry: Callable[[Entry], Hashable], of_placement: Callable[[Any], Hashable]
    ) -> None:
        """Pair those at one place that have the same key, unless that is None."""
        waiting: dict[Hashable, deque[int]] = {}
        for old, place in self._free.items():
            if (key := of_entry(self._entries[old])) is not None:
                waiting.setdefault((place, key), deque()).append(old)
        for new in self._unpaired():
            placement = self._wanted[new]
            for place in self._editor.places_for(placement):
                if olds := waiting.get((place, of_placement(placement))):
                    self._join(olds.popleft(), new)
                    break

    def match_alike(self, is_candidate: Callable[[Entry], bool]) -> None:
        """Pair the candidates with the placements that are left at their places."""
        editor = self._editor
        olds_at: dict[Hashable, list[int]] = {}
        for old, place in self._free.items():
            if is_candidate(self._entries[old]):
                olds_at.setdefault(place, []).append(old)
        news_at: dict[Hashable, list[int]] = {}
        for new in self._unpaired():
            for place in editor.places_for(self._wanted[new]):
                news_at.setdefault(place, []).append(new)
        for place, all_news in news_at.items():
            olds, news = olds_at.get(place, []), [n for n in all_news if self.paired[n] is None]
            entries = [self._entries[old] for old in olds]
            before = [editor.written.get(each.seal.hash, each.content) for each in entries]
            after = [editor.content(self._wanted[new]) for new in news] if olds else []
            for old, new in most_alike(
                *(list(map(editor.comparable, it)) for it in (before, after))
            ):
                self._join(olds[old], news[new])
