"""What the editors of blocks and of whole files share: text that a marker comment seals."""

from hookseal.formats.editors.base import Editor
from hookseal.formats.editors.markdown import hash_markdown
from hookseal.formats.editors.markers import Marker, render_marker
from hookseal.formats.entries import Entry, Labels
from hookseal.formats.file_types import MARKDOWN, comment_syntax
from hookseal.formats.placements import Text
from hookseal.formats.seals import Seal, hash_text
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

    def _entry(self, marker: Marker, body: str, at: tuple[int, ...]) -> Entry | None:
        """Return the marker's entry, or None if no site covers its slot."""
        seal = marker.seal
        for site in self.sites:
            if seal.slot.startswith(site.slot):
                is_exact = self._hash(body) == seal.hash
                intact = is_exact or self._hash(body, folds_code=True) == seal.hash
                return Entry(seal, intact, site, body, at, (), marker.labels, is_exact)
        return None

    def _marker(self, kind: str, placement: Text) -> str:
        seal = Seal(self.name, placement.slot, self.hash(placement))
        return render_marker(self.syntax, kind, seal, Labels.of(placement))

    def _offset(self, line: str | int) -> int:
        """Return the offset at which a line starts."""
        return sum(map(len, lines_of(self.text or "")[: int(line)]))

    def _replace_lines(self, first: str | int, last: str | int, new: str) -> None:
        """Replace lines `first` to `last`, keeping the ending of the last."""
        text = self.text or ""
        start = self._offset(first)
        end = len(text[: self._offset(int(last) + 1)].rstrip("\r\n"))
        self.text = text[:start] + new.replace("\n", newline_near(text, end)) + text[end:]

    def relabel(self, entry: Entry, labels: Labels) -> None:
        kind = "begin" if len(entry.at) == 2 else "file"
        marker = render_marker(self.syntax, kind, entry.seal, labels)
        self._replace_lines(entry.at[0], entry.at[0], marker)
