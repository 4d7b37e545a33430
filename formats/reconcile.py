"""Work out the text that a file should have, from its present text and what a tool wants there.

Every command uses this one step: uninstall wants nothing, and status only reads the states.
"""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from hookseal.formats.conflicts import conflict_named
from hookseal.formats.decisions import Decisions, EntryState
from hookseal.formats.editors.base import Editor, Work, Written
from hookseal.formats.editors.blocks import NEW_SCRIPT, Blocks
from hookseal.formats.editors.values import Values
from hookseal.formats.editors.whole_files import UnmarkedFile, WholeFile, old_file_entry
from hookseal.formats.entries import Entry, Labels, LedgerRecord
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import DATA_FORMATS, comment_syntax, open_document, suffix_of
from hookseal.formats.hand_edits import HandEdit
from hookseal.formats.placements import Asset, Block, OldFile, Placement, Site, Value
from hookseal.formats.text import check_size, split_bom

EditorClass = type[Editor[Any]]


@dataclass
class Outcome:
    """What a file and the ledger are to become, and what was found in the file."""

    text: str | None  # None for no file
    record: LedgerRecord
    entry_states: list[EntryState] = field(default_factory=list)  # before the edit
    discards: bool = False  # the edit removes or overwrites what no intact seal covers
    hand_edits: list[HandEdit] = field(default_factory=list)  # those in `text`
    stranded: list[Entry] = field(default_factory=list)  # see `Decisions`
    written: dict[str, Any] = field(default_factory=dict)  # the wanted content that is sealed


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
    written: Written | None = None,
    force: bool = False,
    edit: bool = True,
) -> Outcome:
    """Make the entries of the tool `name` at `sites` equal to `wanted`.

    A `text` of None means that there is no file. With `written`, an upgrade can be merged into an
    entry that someone has edited. `force` overwrites or removes such an entry. Without `edit`,
    only the states are worked out.
    """
    outcome = Outcome(text, record.copy())
    if old_file := old_file_entry(text, name, sites, record):
        state = EntryState("outdated", old_file.site.agents, None, old_file)
        outcome = Outcome(None, LedgerRecord(), [state], discards=True)
    sites = [site for site in sites if not isinstance(site, OldFile)]
    if not sites:
        return outcome

    bom, original = _split_off_bom(outcome.text, sites)
    body = original
    for editor_class, its_sites in _sites_by_editor(sites).items():
        its_wanted = _merge_by_slot([it for it in wanted if _editor_for(it) is editor_class])
        editor = editor_class(body, name, its_sites, outcome.record, its_wanted, written)
        _reconcile_with(editor, outcome, force, edit)
        if editor_class is Blocks and editor.text != body:
            _check_still_parses(its_sites[0].file, body, editor.text)
        body = editor.text
    if body == original:
        return outcome

    if _is_blank(original, sites):
        outcome.record.kept_file = original is not None
    if _is_blank(body, sites) and not wanted and not outcome.record.kept_file:
        body, outcome.record = None, LedgerRecord()
    check_size(len(body or ""))
    outcome.text = None if body is None else bom + body
    if outcome.hand_edits:  # they have moved, or been merged with the upgrade
        known = {**(written or {}), **outcome.written}
        after = reconcile(
            outcome.text, name, sites, wanted, outcome.record, written=known, edit=False
        )
        outcome.hand_edits = after.hand_edits
    return outcome


def _reconcile_with(editor: Editor[Any], outcome: Outcome, force: bool, edit: bool) -> None:
    """Decide on one editor's entries, note that in the outcome, and with `edit` carry it out."""
    decisions = Decisions(editor, force)
    outcome.entry_states += decisions.states
    outcome.hand_edits += decisions.hand_edits
    outcome.stranded += decisions.stranded
    outcome.written |= decisions.written
    if not edit:
        return
    outcome.discards |= decisions.discards
    if in_the_way := editor.in_the_way(decisions.work.removals):
        editor.write(Work(removals=in_the_way))
        decisions = Decisions(editor, force)
    if decisions.work:
        editor.write(decisions.work)
    editor.finish()
    outcome.discards |= editor.has_discarded


def survey(
    text: str | None, sites: Sequence[Site], record: LedgerRecord | None = None
) -> list[Entry]:
    """Return every tool's entries at `sites`; with the file's record, also those with no seal."""
    _, body = _split_off_bom(text, sites)
    with conflict_named(body or ""):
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
