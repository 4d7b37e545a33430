"""What is to become of each of a tool's entries in a file, and the state that each is in."""

from typing import Any, Literal, NamedTuple

from hookseal.formats.editors.base import Editor, Work
from hookseal.formats.editors.likeness import is_named_differently
from hookseal.formats.entries import Entry, Labels
from hookseal.formats.hand_edits import HandEdit
from hookseal.formats.pairing import agents_in_run, pair
from hookseal.formats.placements import Item, Placement

EntryWord = Literal["installed", "outdated", "modified", "missing"]


class EntryState(NamedTuple):
    """The state of one placement or entry before any edit, for the agents named.

    `placement` is None for an entry that is no longer wanted, and `entry` is None for a placement
    that has no sealed entry.
    """

    state: EntryWord
    agents: tuple[str, ...]
    placement: Placement | None
    entry: Entry | None


class Decisions:
    """The decisions on one editor's entries. With `force`, a hand edit counts for nothing."""

    def __init__(self, editor: Editor[Any], force: bool) -> None:
        self._editor, self._force = editor, force
        self.work: Work[Placement] = Work()
        self.states: list[EntryState] = []
        self.hand_edits: list[HandEdit] = []
        # Values that stand in for the user's, which this machine cannot give back. They stay.
        self.stranded: list[Entry] = []
        self.written: dict[str, Any] = {}  # the content of each placement that will be sealed
        self.discards = False

        paired, unwanted = pair(editor, editor.wanted)
        for placement, entry in zip(editor.wanted, paired, strict=True):
            if entry is None:
                self._decide_on_new(placement)
            elif entry.intact:
                self._decide_on_intact(entry, placement)
            else:
                self._decide_on_edited(entry, placement)
        for entry in unwanted:
            self._decide_on_unwanted(entry)

    def _decide_on_new(self, placement: Placement) -> None:
        is_there = self._editor.has_unsealed(placement)
        state: EntryWord = "installed" if is_there else "missing"
        self.states.append(EntryState(state, placement.agents, placement, None))
        if not is_there:
            self._write(None, placement)

    def _decide_on_intact(self, entry: Entry, placement: Placement) -> None:
        if self._is_sealed_for(entry, placement):
            self._note_state_by_agent("installed", entry, placement)
            self._keep(entry, placement)
        else:
            self._note_state_by_agent("outdated", entry, placement)
            self.discards |= not entry.is_all_ours
            self._write(entry, placement)

    def _decide_on_edited(self, entry: Entry, placement: Placement) -> None:
        editor, hash = self._editor, self._editor.hash(placement)
        self.states.append(EntryState("modified", placement.agents, placement, entry))
        if self._force:
            self.discards = True
            self._write(entry, placement)
            return
        content = editor.content(placement)
        base = content if entry.seal.hash == hash else editor.written.get(entry.seal.hash)
        is_conflict = False
        if self._is_sealed_for(entry, placement):
            self._keep(entry, placement)
        elif placement.is_read_back:  # sealing that would make the user's edit ours
            is_conflict = entry.actual != hash
        elif self._is_for_another(entry, placement, base):
            is_conflict = True
            self._write(None, placement)
        elif merged := editor.merged(entry, placement, base):
            self._write(entry, merged)
        else:
            is_conflict = True
        self._note_hand_edit(entry, content if base is None else base, is_conflict)

    def _is_for_another(self, entry: Entry, placement: Placement, base: Any) -> bool:
        """Return whether an edited item is plainly not the one that it has been paired with."""
        editor = self._editor
        if entry.slot.id or entry.actual == editor.hash(placement):
            return False
        if not isinstance(placement, Item) or placement.carrier == "argument":
            return False
        old, new = (
            editor.comparable(it) for it in (base or entry.content, editor.content(placement))
        )
        return is_named_differently(old, new)

    def _decide_on_unwanted(self, entry: Entry) -> None:
        """Remove an entry, or only this run's agents from its label if others still use it."""
        state: EntryWord = "outdated" if entry.intact else "modified"
        agents = tuple(self._agents_in_run(entry) & set(entry.agents)) or entry.site.agents
        self.states.append(EntryState(state, agents, None, entry))
        labels = entry.labels.without(self._agents_in_run(entry))
        is_stranded = entry.slot.is_taken and entry.path not in self._editor.record.displaced
        if not (entry.intact or self._force):
            self._note_hand_edit(entry, self._editor.written.get(entry.seal.hash), is_conflict=True)
        elif labels.agents:
            self.work.relabels.append((entry, labels))
        elif is_stranded and entry.at and not (self._force or self._is_shared(entry)):
            self.stranded.append(entry)
        else:
            self.discards |= is_stranded or not entry.is_all_ours
            self.work.removals.append(entry)

    def _is_shared(self, entry: Entry) -> bool:
        return sum(each.at == entry.at for each in self._editor.entries()) > 1

    def _is_sealed_for(self, entry: Entry, placement: Placement) -> bool:
        """Return whether the entry has the very seal that the placement would get."""
        editor = self._editor
        wanted = editor.hash(placement), editor.id(placement), editor.carrier(placement)
        return (entry.seal.hash, entry.slot.id, entry.carrier) == wanted

    def _agents_in_run(self, entry: Entry) -> set[str]:
        return agents_in_run(self._editor, entry) if entry.agents else set()

    def _labels_for(self, entry: Entry, placement: Placement) -> Labels:
        return entry.labels.without(self._agents_in_run(entry)).joined(Labels.of(placement))

    def _keep(self, entry: Entry, placement: Placement) -> None:
        self._note_written(placement)
        if entry.agents and (labels := self._labels_for(entry, placement)) != entry.labels:
            self.work.relabels.append((entry, labels))

    def _write(self, entry: Entry | None, placement: Placement) -> None:
        self._note_written(placement)
        if entry and entry.agents:
            placement = self._labels_for(entry, placement).applied_to(placement)
        self.work.writes.append((entry, placement))

    def _note_written(self, placement: Placement) -> None:
        if (content := self._editor.content(placement)) is not None:
            self.written[self._editor.hash(placement)] = content

    def _note_hand_edit(self, entry: Entry, ours: Any, is_conflict: bool) -> None:
        self.hand_edits.append(HandEdit(entry, self._editor.line_of(entry), ours, is_conflict))

    def _note_state_by_agent(self, state: EntryWord, entry: Entry, placement: Placement) -> None:
        """Note an entry's state for the agents that join its label, leave it and stay on it."""
        staying = placement.agents
        if entry.agents:
            joining = tuple(agent for agent in placement.agents if agent not in entry.agents)
            staying = tuple(agent for agent in placement.agents if agent in entry.agents)
            leaving = tuple(self._agents_in_run(entry) & set(entry.agents) - set(staying))
            if joining:
                self.states.append(EntryState("missing", joining, placement, None))
            if leaving:
                self.states.append(EntryState("outdated", leaving, None, entry))
        self.states.append(EntryState(state, staying, placement, entry))
