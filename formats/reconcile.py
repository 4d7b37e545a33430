"""Work out the text that a file should have, from its present text and what a tool wants there.

Every command uses this one step: uninstall wants nothing, and status only reads the states.
"""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from hookseal.formats.editors.base import Editor
from hookseal.formats.editors.blocks import NEW_SCRIPT, Blocks
from hookseal.formats.editors.values import Values
from hookseal.formats.editors.whole_files import UnmarkedFile, WholeFile, old_file_entry
from hookseal.formats.entries import Entry, Labels, LedgerRecord
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import DATA_FORMATS, comment_syntax, open_document, suffix_of
from hookseal.formats.placements import Asset, Block, OldFile, Placement, Site, Value
from hookseal.formats.text import check_size, split_bom

EditorClass = type[Editor[Any]]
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


class Outcome(NamedTuple):
    """The file's new text (None for no file) and ledger record, and the states before the edit."""

    text: str | None
    record: LedgerRecord
    entry_states: list[EntryState]
    discards: bool = False  # the edit removes or overwrites what no intact seal covers


class _Pairing(NamedTuple):
    """A tool's entries in one file, matched to the placements that it wants there."""

    paired: list[Entry | None]  # for each placement, its entry if it has one
    unwanted: list[Entry]


@contextmanager
def _garbage_collector_paused() -> Iterator[None]:
    """Pause the garbage collector.

    Parsing makes many objects and no garbage, and the collector's passes over them would make the
    cost worse than linear.
    """
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@_garbage_collector_paused()
def reconcile(
    text: str | None,
    name: str,
    sites: Sequence[Site],
    wanted: Sequence[Placement],
    record: LedgerRecord,
    *,
    force: bool = False,
    edit: bool = True,
) -> Outcome:
    """Make the entries of the tool `name` at `sites` equal to `wanted`.

    A `text` of None means that there is no file. `force` also overwrites or removes entries that
    someone has edited. Without `edit`, only the states are worked out.
    """
    record = record.copy()
    entry_states: list[EntryState] = []
    if old_file := old_file_entry(text, name, sites, record):
        entry_states.append(EntryState("outdated", old_file.site.agents, None, old_file))
        text, record = None, LedgerRecord()
    discards = old_file is not None
    sites = [site for site in sites if not isinstance(site, OldFile)]
    if not sites:
        return Outcome(text, record, entry_states, discards)

    bom, original = _split_off_bom(text, sites)
    body = original
    for editor_class, its_sites in _sites_by_editor(sites).items():
        its_wanted = _merge_by_slot([it for it in wanted if _editor_for(it) is editor_class])
        editor = editor_class(body, name, its_sites, record, its_wanted)
        entry_states += _entry_states(editor, its_wanted)
        if edit:
            _edit(editor, its_wanted, force)
        if editor_class is Blocks and editor.text != body:
            _check_still_parses(its_sites[0].file, body, editor.text)
        body, discards = editor.text, discards or editor.has_discarded

    if body == original:
        return Outcome(text, record, entry_states, discards)
    if _is_blank(original, sites):
        record.kept_file = original is not None
    if _is_blank(body, sites) and not wanted and not record.kept_file:
        return Outcome(None, LedgerRecord(), entry_states, discards)
    if body is None:
        return Outcome(None, record, entry_states, discards)
    check_size(len(body))
    return Outcome(bom + body, record, entry_states, discards)


def survey(
    text: str | None, sites: Sequence[Site], record: LedgerRecord | None = None
) -> list[Entry]:
    """Return every tool's entries at `sites`; with the file's record, also those with no seal."""
    _, body = _split_off_bom(text, sites)
    editors = [
        editor_class(body, "", its_sites, record or LedgerRecord())
        for editor_class, its_sites in _sites_by_editor(sites).items()
    ]
    return [entry for editor in editors for entry in editor.entries()]


def _is_blank(text: str | None, sites: Sequence[Site]) -> bool:
    content = (text or "").strip()
    if content == NEW_SCRIPT:
        return any(isinstance(site, Block) and site.in_script for site in sites)
    return not content


def _split_off_bom(text: str | None, sites: Sequence[Site]) -> tuple[str, str | None]:
    """Return the BOM and the rest. In a file with no marker, a BOM is part of the content."""
    if text is None or _editor_for(sites[0]) is UnmarkedFile:
        return "", text
    return split_bom(text)


def _editor_for(placement: Placement) -> EditorClass:
    if isinstance(placement, Value):
        return Values
    if isinstance(placement, Block):
        return Blocks
    if isinstance(placement, Asset) or not comment_syntax(placement):
        return UnmarkedFile
    return WholeFile


def _sites_by_editor(sites: Sequence[Site]) -> dict[EditorClass, list[Site]]:
    grouped: dict[EditorClass, list[Site]] = {}
    for site in sites:
        grouped.setdefault(_editor_for(site), []).append(site)
    return grouped


def _merge_by_slot(wanted: list[Placement]) -> list[Placement]:
    """Merge texts that have the same slot into one placement, labelled for all their agents."""
    merged: dict[int | str, Placement] = {}
    for index, placement in enumerate(wanted):
        key = index if isinstance(placement, Value) else placement.slot  # values never merge
        first = merged.get(key, placement)
        labels = Labels.of(first).joined(Labels.of(placement))
        merged[key] = labels.applied_to(first)
    return list(merged.values())


# Matching entries to placements


def _pair(editor: Editor[Any], wanted: list[Placement]) -> _Pairing:
    """Find the entry for each wanted placement, and the tool's entries that are left over."""
    unpaired = [entry for entry in editor.entries() if entry.seal.name == editor.name]
    # Exact matches go first, so that a changed placement cannot take an unchanged one's entry.
    paired = [_take_entry(editor, unpaired, placement, same_hash=True) for placement in wanted]
    for index, placement in enumerate(wanted):
        if paired[index] is None:
            paired[index] = _take_entry(editor, unpaired, placement, same_hash=False)
    # An entry that is labelled only for agents outside this run is left alone.
    unwanted = [entry for entry in unpaired if not entry.agents or _agents_affected(editor, entry)]
    return _Pairing(paired, unwanted)


def _take_entry(
    editor: Editor[Any], entries: list[Entry], placement: Placement, *, same_hash: bool
) -> Entry | None:
    """Remove the first entry that is for the placement from `entries`, and return it."""
    for entry in entries:
        if not editor.is_for(entry, placement):
            continue
        if same_hash and entry.seal.hash != editor.hash(placement):
            continue
        entries.remove(entry)
        return entry
    return None


def _agents_affected(editor: Editor[Any], entry: Entry) -> set[str]:
    """Return the agents on the entry's label that this run is about."""
    return _agents_in_run(editor, entry) & set(entry.agents)


def _agents_in_run(editor: Editor[Any], entry: Entry) -> set[str]:
    """Return the agents of the sites that cover the entry."""
    sites = [site for site in editor.sites if entry.seal.slot.startswith(site.slot)]
    return {agent for site in sites for agent in site.agents}


def _labels_of_other_agents(editor: Editor[Any], entry: Entry) -> Labels:
    """Return the entry's labels without the agents that this run is about."""
    return entry.labels.without(_agents_in_run(editor, entry))


# States


def _entry_states(editor: Editor[Any], wanted: list[Placement]) -> Iterator[EntryState]:
    paired, unwanted = _pair(editor, wanted)
    for placement, entry in zip(wanted, paired, strict=True):
        state = _state_of(editor, placement, entry)
        if entry is not None and entry.intact and entry.agents:
            yield from _states_by_agent(editor, placement, entry, state)
        else:
            yield EntryState(state, placement.agents, placement, entry)
    for entry in unwanted:
        agents = tuple(_agents_affected(editor, entry)) or entry.site.agents
        yield EntryState("outdated" if entry.intact else "modified", agents, None, entry)


def _state_of(editor: Editor[Any], placement: Placement, entry: Entry | None) -> EntryWord:
    if entry is None:
        return "installed" if editor.has_unsealed(placement) else "missing"
    if not entry.intact:
        return "modified"
    if entry.seal.hash != editor.hash(placement):
        return "outdated"
    return "installed"


def _states_by_agent(
    editor: Editor[Any], placement: Placement, entry: Entry, state: EntryWord
) -> Iterator[EntryState]:
    """Yield a labelled entry's state for the agents that join it, leave it and stay on it."""
    joining = tuple(agent for agent in placement.agents if agent not in entry.agents)
    staying = tuple(agent for agent in placement.agents if agent in entry.agents)
    leaving = tuple(_agents_affected(editor, entry) - set(staying))
    if joining:
        yield EntryState("missing", joining, placement, None)
    if leaving:
        yield EntryState("outdated", leaving, None, entry)
    yield EntryState(state, staying, placement, entry)


# Edits. Each one moves the other entries, so they are paired again after it.


def _edit(editor: Editor[Any], wanted: list[Placement], force: bool) -> None:
    if editor.add_together(wanted):
        editor.finish(removed=False)
        return
    has_unwanted = bool(_pair(editor, wanted).unwanted)
    for index, placement in enumerate(wanted):
        entry = _pair(editor, wanted).paired[index]
        if entry is None:
            if not editor.has_unsealed(placement):
                editor.add(placement)
        elif entry.intact or force:
            _update(editor, entry, placement)
    removed = False
    if has_unwanted:
        removed = _remove_unwanted(editor, wanted, force)
    editor.finish(removed)


def _update(editor: Editor[Any], entry: Entry, placement: Placement) -> None:
    """Rewrite the entry if its content differs from the placement, or else only its labels."""
    labels = _labels_of_other_agents(editor, entry).joined(Labels.of(placement))
    if not entry.intact or entry.seal.hash != editor.hash(placement):
        editor.has_discarded |= not entry.is_all_ours
        editor.update(entry, labels.applied_to(placement))
    elif entry.agents and labels != entry.labels:
        editor.relabel(entry, labels)


def _remove_unwanted(editor: Editor[Any], wanted: list[Placement], force: bool) -> bool:
    """Remove the unwanted entries, and return whether any went.

    An entry that other agents still use stays, and only loses this run's agents from its label.
    """
    removed = False
    while True:
        removable = [entry for entry in _pair(editor, wanted).unwanted if entry.intact or force]
        if not removable:
            return removed
        entry = removable[-1]
        labels = _labels_of_other_agents(editor, entry)
        if labels.agents:
            editor.relabel(entry, labels)
        else:
            editor.has_discarded |= not entry.is_all_ours
            editor.remove(entry)
            removed = True


def _check_still_parses(file: str, before: str | None, after: str | None) -> None:
    """Refuse a change to a block that leaves a TOML or YAML file invalid."""
    format = DATA_FORMATS.get(suffix_of(file))
    if not format:
        return
    open_document(before or "", format)  # a fault that was there already gets its own error
    try:
        open_document(after or "", format)
    except HooksealError as error:
        raise HooksealError(
            f"the file would not parse after this change to the block ({error.cause})",
            "change the block's text, or use a Key or an Item",
        ) from None
