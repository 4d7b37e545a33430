"""The one reconcile step: from a file's text and what a tool wants there, the text it should have.

Uninstall wants nothing, and status only reads the entries' states.
"""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from hookseal.formats.editors.base import Editor
from hookseal.formats.editors.blocks import Blocks
from hookseal.formats.editors.values import Values
from hookseal.formats.editors.whole_files import UnmarkedFile, WholeFile
from hookseal.formats.entries import Entry, Labels, LedgerRecord
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import DATA_FORMATS, comment_syntax, open_document, suffix_of
from hookseal.formats.placements import Asset, Block, Placement, Site, Value
from hookseal.formats.text import check_size, split_bom

Kind = Callable[[str | None, str, Any, LedgerRecord], Editor[Any]]
EntryWord = Literal["installed", "outdated", "modified", "missing"]


class EntryState(NamedTuple):
    """How one thing stood before any edit: "installed", "outdated", "modified" or "missing".

    `placement` is None for an entry that is no longer wanted.
    """

    state: EntryWord
    agents: tuple[str, ...]
    placement: Placement | None
    entry: Entry | None


class Outcome(NamedTuple):
    text: str | None
    record: LedgerRecord
    entry_states: list[EntryState]


@contextmanager
def _uncollected() -> Iterator[None]:
    """Parsing makes many objects and no garbage. The collector's passes over them would make
    the cost worse than linear."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@_uncollected()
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
    """Make the entries of the tool `name` at `sites` equal to `wanted`. None is no file."""
    record = record.copy()
    entry_states: list[EntryState] = []
    bom, start = _split(text, sites)
    body = start
    for kind, its_sites in _by_kind(sites).items():
        editor = kind(body, name, its_sites, record)
        its_wanted = _merged([placement for placement in wanted if _kind(placement) is kind])
        entry_states += _entry_states(editor, its_wanted)
        if edit:
            _edit(editor, its_wanted, force)
        if kind is Blocks and editor.text != body:
            _check_still_parses(its_sites[0].file, body, editor.text)
        body = editor.text
    if body == start:
        return Outcome(text, record, entry_states)
    if not (start or "").strip():
        record.kept_file = start is not None
    if not (wanted or record.kept_file or (body or "").strip()):
        return Outcome(None, LedgerRecord(), entry_states)
    check_size(len(body or ""))
    return Outcome(None if body is None else bom + body, record, entry_states)


def survey(text: str | None, sites: Sequence[Site]) -> list[Entry]:
    """Every tool's entries at `sites`."""
    body = _split(text, sites)[1]
    editors = [
        kind(body, "", its_sites, LedgerRecord()) for kind, its_sites in _by_kind(sites).items()
    ]
    return [entry for editor in editors for entry in editor.entries()]


def _split(text: str | None, sites: Sequence[Site]) -> tuple[str, str | None]:
    return ("", text) if text is None or _kind(sites[0]) is UnmarkedFile else split_bom(text)


def _kind(placement: Placement) -> Kind:
    if isinstance(placement, Value):
        return Values
    if isinstance(placement, Block):
        return Blocks
    return (
        UnmarkedFile if isinstance(placement, Asset) or not comment_syntax(placement) else WholeFile
    )


def _by_kind(sites: Sequence[Site]) -> dict[Kind, list[Site]]:
    grouped: dict[Kind, list[Site]] = {}
    for site in sites:
        grouped.setdefault(_kind(site), []).append(site)
    return grouped


def _merged(wanted: list[Placement]) -> list[Placement]:
    """One placement for a text that several agents want."""
    merged: dict[object, Placement] = {}
    for index, placement in enumerate(wanted):
        key = index if isinstance(placement, Value) else placement.slot
        first = merged.get(key, placement)
        merged[key] = Labels.of(first).joined(Labels.of(placement)).applied_to(first)
    return list(merged.values())


def _acting(editor: Editor[Any], entry: Entry) -> set[str]:
    """The agents that this run is about, as far as this entry goes."""
    sites = [site for site in editor.sites if entry.seal.slot.startswith(site.slot)]
    return {agent for site in sites for agent in site.agents}


def _pairs(editor: Editor[Any], wanted: list[Placement]) -> tuple[list[Entry | None], list[Entry]]:
    """The entry for each wanted placement, and the tool's entries that are left over."""
    spare = [entry for entry in editor.entries() if entry.seal.name == editor.name]
    paired: list[Entry | None] = [None] * len(wanted)
    for exact in (True, False):
        for index, placement in enumerate(wanted):
            for entry in spare if paired[index] is None else ():
                if editor.is_for(entry, placement) and (
                    not exact or entry.seal.hash == editor.hash(placement)
                ):
                    paired[index] = entry
                    spare.remove(entry)
                    break
    return paired, [e for e in spare if not e.agents or _acting(editor, e) & set(e.agents)]


def _entry_states(editor: Editor[Any], wanted: list[Placement]) -> Iterator[EntryState]:
    paired, spare = _pairs(editor, wanted)
    for placement, entry in zip(wanted, paired, strict=True):
        agents = placement.agents
        state: EntryWord
        if entry is None:
            state = "installed" if editor.has_unsealed(placement) else "missing"
        elif not entry.intact:
            state = "modified"
        else:
            state = "installed" if entry.seal.hash == editor.hash(placement) else "outdated"
            if entry.agents:
                new = tuple(agent for agent in agents if agent not in entry.agents)
                agents = tuple(agent for agent in agents if agent not in new)
                leaving = tuple(_acting(editor, entry) & set(entry.agents) - set(agents))
                if new:
                    yield EntryState("missing", new, placement, None)
                if leaving:
                    yield EntryState("outdated", leaving, None, entry)
        yield EntryState(state, agents, placement, entry)
    for entry in spare:
        agents = tuple(_acting(editor, entry) & set(entry.agents)) or entry.site.agents
        yield EntryState("outdated" if entry.intact else "modified", agents, None, entry)


def _edit(editor: Editor[Any], wanted: list[Placement], force: bool) -> None:
    has_spare = bool(_pairs(editor, wanted)[1])
    # An edit moves the other entries, so they are paired afresh after each one.
    for index, placement in enumerate(wanted):
        entry = _pairs(editor, wanted)[0][index]
        if entry is None:
            if not editor.has_unsealed(placement):
                editor.add(placement)
        elif entry.intact or force:
            labels = _staying(editor, entry).joined(Labels.of(placement))
            if not entry.intact or entry.seal.hash != editor.hash(placement):
                editor.update(entry, labels.applied_to(placement))
            elif entry.agents and labels != entry.labels:
                editor.relabel(entry, labels)
    removed = False
    while has_spare and (spare := [e for e in _pairs(editor, wanted)[1] if e.intact or force]):
        staying = _staying(editor, spare[-1])
        if staying.agents:
            editor.relabel(spare[-1], staying)
        else:
            editor.remove(spare[-1])
            removed = True
    editor.finish(removed)


def _staying(editor: Editor[Any], entry: Entry) -> Labels:
    """The entry's labels for the agents that this run is not about."""
    return entry.labels.without(_acting(editor, entry))


def _check_still_parses(file: str, before: str | None, after: str | None) -> None:
    """A block in a TOML or YAML file is data too."""
    if format := DATA_FORMATS.get(suffix_of(file)):
        open_document(before or "", format)
        try:
            open_document(after or "", format)
        except HooksealError as error:
            raise HooksealError(
                f"the file would not parse after this change to the block ({error.cause})",
                "change the block's text, or use a Key or an Item",
            ) from None
