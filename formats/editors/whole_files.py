"""Files that belong to one tool as a whole, with a marker or without one."""

import re
from collections.abc import Sequence

from hookseal.formats.carriers import holds_a_seal
from hookseal.formats.editors.base import Editor, Work
from hookseal.formats.editors.marked import (
    MarkedEditor,
    hash_body,
    line_starts,
    with_lines_replaced,
)
from hookseal.formats.editors.markers import (
    find_markers,
    misplaced,
    split_head,
)
from hookseal.formats.entries import UNSEALED, Entry, LedgerRecord, LedgerValue
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import MARKDOWN
from hookseal.formats.placements import Asset, OldFile, Site, Text
from hookseal.formats.seals import Seal, hash_data, hash_text
from hookseal.formats.text import insert_lines, lines_of, newline_near, with_lf


class WholeFile(MarkedEditor):
    """Edits a file that is sealed by one marker near its top."""

    def entries(self) -> list[Entry]:
        text = self.text or ""
        markers = [m for m in find_markers(text, self.syntax) if m.kind == "file"]
        if not markers:
            return []
        if len(markers) > 1:
            raise misplaced(markers[1], "is there twice")
        lines, at = lines_of(text), markers[0].line
        body = with_lf("".join(lines[:at] + lines[at + 1 :]))
        entry = self._entry(markers[0], body, (at,))
        return [entry] if entry else []

    def _hash(self, body: str, folds_code: bool = False) -> str:
        if self.syntax != MARKDOWN:
            return hash_body(body, self.syntax)
        head, rest = split_head(body)
        words = re.sub(r"[\"']", "", head).split()  # Prettier changes front matter's quotes
        return hash_data([words, hash_body(rest, MARKDOWN, folds_code)])

    def hash(self, placement: Text) -> str:
        return self._hash(placement.text)

    def content(self, placement: Text) -> str:
        return with_lf(placement.text)

    def _render(self, placement: Text) -> str:
        if find_markers(placement.text, self.syntax):
            raise HooksealError("the text for the file holds a hookseal marker", "take it out")
        head, rest = split_head(placement.text)
        marker = self._marker("file", placement)
        if self.syntax == MARKDOWN:
            # Blank lines set the marker off from the front matter and from the text.
            if head:
                marker = f"\n{marker}"
            if not rest.startswith(("\n", "\r\n")):
                marker = f"{marker}\n"
        return insert_lines(head + rest, len(head), marker)

    def write(self, work: Work[Text]) -> None:
        text = self.text or ""
        for entry, labels in work.relabels:
            start, end = line_starts(text)[int(entry.at[0]) :][:2]
            self.text = with_lines_replaced(text, start, end, self._relabelled(entry, labels))
        if work.removals:
            self.text = ""
        for old, placement in work.writes:
            if old is None and self.text and self.text.strip():
                raise _file_is_taken()
            self.text = self._render(placement)
            if old and newline_near(text, 0) == "\r\n":
                self.text = with_lf(self.text).replace("\n", "\r\n")


class UnmarkedFile(Editor[Text]):
    """Edits a file that cannot hold a marker. A sealed file or the ledger keeps its hash."""

    def entries(self) -> list[Entry]:
        site = self.sites[0]
        if self.text is None:
            return []
        if isinstance(site, Asset) and site.known:
            known = {self.name: site.known}
        else:
            known = {it.name: it.hash for it in self.record.ledger_values if not it.path}
        text, actual = self.text, hash_asset(self.text)
        seals = [Seal(name, site.slot, hash) for name, hash in known.items()]
        return [
            Entry(seal, seal.hash == actual, site, text, content=with_lf(text), actual=actual)
            for seal in seals
        ]

    def content(self, placement: Text) -> str | None:
        return None if isinstance(placement, Asset) else with_lf(placement.text)

    def hash(self, placement: Text) -> str:
        return hash_asset(placement.text)

    def has_unsealed(self, placement: Text) -> bool:
        return self.text is not None and hash_asset(self.text) == self.hash(placement)

    def write(self, work: Work[Text]) -> None:
        if work.removals:
            self.text = None
            self.record.ledger_values = set()
        for old, placement in work.writes:
            if old is None and self.text and self.text.strip():
                raise _file_is_taken()
            self.text = placement.text
            if not isinstance(placement, Asset):
                self.record.ledger_values = {LedgerValue(self.name, (), self.hash(placement))}


def old_file_entry(
    text: str | None, name: str, sites: Sequence[Site], record: LedgerRecord
) -> Entry | None:
    """Return the file as an entry of the tool `name`, if a site takes it over whole."""
    old = [site for site in sites if isinstance(site, OldFile)]
    if not old or text is None or record.ledger_values or holds_a_seal(text):
        return None
    site = old[0].but(agents=tuple(agent for each in old for agent in each.agents))
    return Entry(Seal(name, "", UNSEALED), True, site, text)


def hash_asset(text: str) -> str:
    """Hash the content of a file that has no marker, ignoring its line endings."""
    return hash_text(with_lf(text))


def _file_is_taken() -> HooksealError:
    return HooksealError(
        "this file is there already, and is not ours", "rename it, or give the tool another name"
    )
