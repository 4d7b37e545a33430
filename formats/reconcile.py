"""The one reconcile step: from a file's text and what a tool wants there, the text it should have.

Uninstall wants nothing, and status only reads the standings.
"""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from hookseal.formats.editors.base import Entry, Holder, Labels, Record
from hookseal.formats.editors.markers import Blocks, UnmarkedFile, WholeFile
from hookseal.formats.editors.values import Values
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import DATA_FORMATS, comment_syntax, open_document, suffix_of
from hookseal.formats.placements import Asset, Block, Placement, Value
from hookseal.formats.text import check_size, split_bom

Kind = Callable[[str | None, str, Any, Record], Holder[Any]]
EntryWord = Literal["installed", "outdated", "modified", "missing"]


class Standing(NamedTuple):
    """How one thing stood before any edit: "installed", "outdated", "modified" or "missing".

    `placement` is None for an entry that is no longer wanted.
    """

    state: EntryWord
    agents: tuple[str, ...]
    placement: Placement | None
    entry: Entry | None


class Outcome(NamedTuple):
    text: str | None
    record: Record
    standings: list[Standing]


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
    sites: Sequence[Placement],
    wanted: Sequence[Placement],
    record: Record,
    *,
    force: bool = False,
    edit: bool = True,
) -> Outcome:
    """Make the entries of the tool `name` at `sites` equal to `wanted`. None is no file."""
    record = record.copy()
    standings: list[Standing] = []
    bom, start = _split(text, sites)
    body = start
    for kind, its_sites in _by_kind(sites).items():
        holder = kind(body, name, its_sites, record)
        its_wanted = _merged([placement for placement in wanted if _kind(placement) is kind])
        standings += _standings(holder, its_wanted)
        if edit:
            _edit(holder, its_wanted, force)
        if kind is Blocks and holder.text != body:
            _check_still_parses(its_sites[0].file, body, holder.text)
        body = holder.text
    if body == start:
        return Outcome(text, record, standings)
    if not (start or "").strip():
        record.kept_file = start is not None
    if not (wanted or record.kept_file or (body or "").strip()):
        return Outcome(None, Record(), standings)
    check_size(len(body or ""))
    return Outcome(None if body is None else bom + body, record, standings)


def survey(text: str | None, sites: Sequence[Placement]) -> list[Entry]:
    """Every tool's entries at `sites`."""
    body = _split(text, sites)[1]
    holders = [kind(body, "", its_sites, Record()) for kind, its_sites in _by_kind(sites).items()]
    return [entry for holder in holders for entry in holder.entries()]


def _split(text: str | None, sites: Sequence[Placement]) -> tuple[str, str | None]:
    return ("", text) if text is None or _kind(sites[0]) is UnmarkedFile else split_bom(text)


def _kind(placement: Placement) -> Kind:
    if isinstance(placement, Value):
        return Values
    if isinstance(placement, Block):
        return Blocks
    return (
        UnmarkedFile if isinstance(placement, Asset) or not comment_syntax(placement) else WholeFile
    )


def _by_kind(sites: Sequence[Placement]) -> dict[Kind, list[Placement]]:
    grouped: dict[Kind, list[Placement]] = {}
    for site in sites:
        grouped.setdefault(_kind(site), []).append(site)
    return grouped


def _merged(wanted: list[Placement]) -> list[Placement]:
    """One placement for a text that several agents want."""
    merged: dict[object, Placement] = {}
    for index, placement in enumerate(wanted):
        key = index if isinstance(placement, Value) else placement.slot
        first = merged.get(key, placement)
        merged[key] = first.but(**Labels.of(first).joined(Labels.of(placement))._asdict())
    return list(merged.values())


def _acting(holder: Holder[Any], entry: Entry) -> set[str]:
    """The agents that this run is about, as far as this entry goes."""
    sites = [site for site in holder.sites if entry.seal.slot.startswith(site.slot)]
    return {agent for site in sites for agent in site.agents}


def _pairs(holder: Holder[Any], wanted: list[Placement]) -> tuple[list[Entry | None], list[Entry]]:
    """The entry for each wanted placement, and the tool's entries that are left over."""
    spare = [entry for entry in holder.entries() if entry.seal.name == holder.name]
    paired: list[Entry | None] = [None] * len(wanted)
    for exact in (True, False):
        for index, placement in enumerate(wanted):
            for entry in spare if paired[index] is None else ():
                if holder.is_for(entry, placement) and (
                    not exact or entry.seal.hash == holder.hash(placement)
                ):
                    paired[index] = entry
                    spare.remove(entry)
                    break
    return paired, [e for e in spare if not e.agents or _acting(holder, e) & set(e.agents)]


def _standings(holder: Holder[Any], wanted: list[Placement]) -> Iterator[Standing]:
    paired, spare = _pairs(holder, wanted)
    for placement, entry in zip(wanted, paired, strict=True):
        agents = placement.agents
        state: EntryWord
        if entry is None:
            state = "installed" if holder.has_unsealed(placement) else "missing"
        elif not entry.intact:
            state = "modified"
        else:
            state = "installed" if entry.seal.hash == holder.hash(placement) else "outdated"
            if entry.agents:
                new = tuple(agent for agent in agents if agent not in entry.agents)
                agents = tuple(agent for agent in agents if agent not in new)
                leaving = tuple(_acting(holder, entry) & set(entry.agents) - set(agents))
                if new:
                    yield Standing("missing", new, placement, None)
                if leaving:
                    yield Standing("outdated", leaving, None, entry)
        yield Standing(state, agents, placement, entry)
    for entry in spare:
        agents = tuple(_acting(holder, entry) & set(entry.agents)) or entry.site.agents
        yield Standing("outdated" if entry.intact else "modified", agents, None, entry)


def _edit(holder: Holder[Any], wanted: list[Placement], force: bool) -> None:
    has_spare = bool(_pairs(holder, wanted)[1])
    # An edit moves the other entries, so they are paired afresh after each one.
    for index, placement in enumerate(wanted):
        entry = _pairs(holder, wanted)[0][index]
        if entry is None:
            if not holder.has_unsealed(placement):
                holder.add(placement)
        elif entry.intact or force:
            labels = _staying(holder, entry).joined(Labels.of(placement))
            if not entry.intact or entry.seal.hash != holder.hash(placement):
                holder.update(entry, placement.but(**labels._asdict()))
            elif entry.agents and labels != entry.labels:
                holder.relabel(entry, labels)
    removed = False
    while has_spare and (spare := [e for e in _pairs(holder, wanted)[1] if e.intact or force]):
        staying = _staying(holder, spare[-1])
        if staying.agents:
            holder.relabel(spare[-1], staying)
        else:
            holder.remove(spare[-1])
            removed = True
    holder.finish(removed)


def _staying(holder: Holder[Any], entry: Entry) -> Labels:
    """The entry's labels for the agents that this run is not about."""
    return entry.labels.without(_acting(holder, entry))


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
