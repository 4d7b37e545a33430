"""What the editors of blocks and of whole files share: text that a marker comment seals."""

from itertools import accumulate

from hookseal.formats.documents.brackets import back
from hookseal.formats.editors.base import Editor
from hookseal.formats.editors.markdown import hash_markdown
from hookseal.formats.editors.markers import Marker, render_marker
from hookseal.formats.entries import Entry, Labels
from hookseal.formats.file_types import MARKDOWN, comment_syntax
from hookseal.formats.placements import Text
from hookseal.formats.seals import Seal, Slot, hash_text
from hookseal.formats.text import lines_of, newline_near, with_lf


def hash_body(text: str, syntax: str, folds_code: bool = False) -> str:
    """Hash the text that a marker seals, ignoring line endings and Markdown's formatting."""
    if syntax != MARKDOWN:
        return hash_text(with_lf(text).rstrip("\n"))
    return hash_markdown(text, folds_code)


class MarkedEditor(Editor[Text]):
    """The base of the editors whose entries are sealed by a marker."""

    @property
    def syntax(self) -> str:
        return comment_syntax(self.sites[0])

    def _hash(self, body: str, folds_code: bool = False) -> str:
        return hash_body(body, self.syntax, folds_code)

    def carrier(self, placement: Text) -> str:
        return self.syntax

    def _entry(self, marker: Marker, body: str, at: tuple[int, ...]) -> Entry | None:
        """Return the marker's entry, or None if no site covers its slot."""
        seal = marker.seal
        for site in self.sites:
            if seal.slot.startswith(site.slot):
                actual = self._hash(body)
                is_exact = actual == seal.hash
                intact = is_exact or self._hash(body, folds_code=True) == seal.hash
                entry = Entry(seal, intact, site, body, at, (), marker.labels, is_exact)
                return entry._replace(content=body, actual=actual, carrier=marker.syntax)
        return None

    def line_of(self, entry: Entry) -> int:
        return int(entry.at[0]) + 1

    def _marker(self, kind: str, placement: Text) -> str:
        seal = Seal(self.name, str(Slot(placement.slot, self.id(placement))), self.hash(placement))
        return render_marker(self.syntax, kind, seal, Labels.of(placement))

    def _relabelled(self, entry: Entry, labels: Labels) -> str:
        """Return the entry's first marker with other labels."""
        kind = "begin" if len(entry.at) == 2 else "file"
        return render_marker(entry.carrier, kind, entry.seal, labels)


def line_starts(text: str) -> list[int]:
    """Return the offset of each line, and then that of the text's end."""
    return list(accumulate(map(len, lines_of(text)), initial=0))


def with_lines_replaced(text: str, start: int, end: int, new: str) -> str:
    """Replace the whole lines in `text[start:end]`, keeping the ending of the last."""
    end = back(text, min(end, len(text)), "\r\n")
    return text[:start] + new.replace("\n", newline_near(text, end)) + text[end:]
