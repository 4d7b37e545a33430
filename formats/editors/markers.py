"""Blocks and whole files, sealed by marker comments."""

import re
from typing import NamedTuple

from hookseal.formats.editors.base import Editor, Entry, Labels, LedgerValue
from hookseal.formats.editors.markdown import hash_markdown, raw_spans
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import MARKDOWN, comment_syntax
from hookseal.formats.placements import Asset, Text
from hookseal.formats.seals import Seal, hash_data, hash_text
from hookseal.formats.text import insert_lines, lines_of, newline_near, remove_lines, with_lf

# Hermes withholds a whole rules file that has one of these words in a comment.
SCREENED = re.compile(r"(?<=i)(?=gnore)|(?<=o)(?=verride)|(?<=s)(?=ystem|ecret)|(?<=h)(?=idden)")
_SCREENING_DOT = re.compile(
    r"(?<=i)\.(?=gnore)|(?<=o)\.(?=verride)|(?<=s)\.(?=ystem|ecret)|(?<=h)\.(?=idden)"
)
_BODY = r"hookseal:(begin|end|file)[ \t]+([a-z0-9.-]+)((?:[ \t]+\w+=\S*)*)"
_HEAD = re.compile(r"#!.*(?:\n|\Z)|---[ \t]*\r?\n(?:.*\n)*?---[ \t]*(?:\r?\n|\Z)")


class Marker(NamedTuple):
    kind: str
    seal: Seal
    labels: Labels
    line: int


def render_marker(syntax: str, kind: str, seal: Seal, labels: Labels) -> str:
    words = [f"hookseal:{kind}", seal.name]
    if kind != "end":
        fields = {
            "slot": seal.slot,
            "agents": ",".join(labels.agents),
            "hash": seal.hash,
            "v": "2" if labels.marked else "",
            "rules_only": ",".join(labels.rules_only),
        }
        words += [f"{key}={value}" for key, value in fields.items() if value]
    body = " ".join(words)
    if syntax == MARKDOWN:
        return f"<!-- {SCREENED.sub('.', body)} -->"
    return f"{syntax} {body}"


def _read_marker(kind: str, name: str, words: str, line: int) -> Marker:
    fields = dict(word.split("=", 1) for word in _SCREENING_DOT.sub("", words).split())

    def names_in(key: str) -> tuple[str, ...]:
        return tuple(name for name in fields.get(key, "").split(",") if name)

    seal = Seal(name.replace(".", ""), fields.get("slot", ""), fields.get("hash", ""))
    labels = Labels(names_in("agents"), names_in("rules_only"), marked="v" in fields)
    return Marker(kind, seal, labels, line)


def find_markers(text: str, syntax: str) -> list[Marker]:
    """The markers in `text`. One that Markdown shows as code is prose."""
    if "hookseal:" not in text:
        return []
    start, end = ("<!--", "-->") if syntax == MARKDOWN else (re.escape(syntax), "")
    pattern = re.compile(rf"[ \t]*{start}[ \t]*{_BODY}[ \t]*{end}\s*")
    markers = []
    for number, line in enumerate(lines_of(text)):
        if "hookseal:" in line and (match := pattern.fullmatch(line)):
            markers.append(_read_marker(match[1], match[2], match[3], number))
    if markers and syntax == MARKDOWN:
        code = {n for first, end, is_code in raw_spans(text) if is_code for n in range(first, end)}
        markers = [marker for marker in markers if marker.line not in code]
    return markers


def find_blocks(text: str, syntax: str) -> list[tuple[Marker, Marker]]:
    """Pairs of begin and end markers. An orphan or a double is an error."""
    blocks: dict[tuple[str, str], tuple[Marker, Marker]] = {}
    begin = None
    for marker in find_markers(text, syntax):
        if marker.kind == "end" and not (begin and begin.seal.name == marker.seal.name):
            raise _misplaced(marker, "has no begin marker")
        if marker.kind == "end" and begin:
            blocks[begin.seal[:2]], begin = (begin, marker), None
        elif marker.kind == "begin":
            if marker.seal[:2] in blocks or (begin and begin.seal[:2] == marker.seal[:2]):
                raise _misplaced(marker, "is there twice")
            if begin:
                break
            begin = marker
    if begin:
        raise _misplaced(begin, "has no end marker")
    return list(blocks.values())


def _misplaced(marker: Marker, fault: str) -> HooksealError:
    return HooksealError(
        f"the {marker.kind} marker of `{marker.seal.name}` {fault}",
        "leave one begin marker and one end marker around the block, or delete both",
        line=marker.line + 1,
    )


def _hash_body(text: str, syntax: str) -> str:
    if syntax != MARKDOWN:
        return hash_text(with_lf(text).rstrip("\n"))
    return hash_markdown(text)


class _Marked(Editor[Text]):
    @property
    def syntax(self) -> str:
        return comment_syntax(self.sites[0])

    def _entry(self, marker: Marker, body: str, hash: str, at: tuple[int, ...]) -> list[Entry]:
        return [
            Entry(marker.seal, hash == marker.seal.hash, site, body, at, labels=marker.labels)
            for site in self.sites
            if marker.seal.slot.startswith(site.slot)
        ][:1]

    def _marker(self, kind: str, placement: Text) -> str:
        seal = Seal(self.name, placement.slot, self.hash(placement))
        return render_marker(self.syntax, kind, seal, Labels.of(placement))

    def _offset(self, line: str | int) -> int:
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


class Blocks(_Marked):
    def entries(self) -> list[Entry]:
        if not self.syntax:
            raise HooksealError("JSON cannot hold a block's markers", "use a Key or an Item")
        text = self.text or ""
        blocks = find_blocks(text, self.syntax)
        lines = lines_of(text) if blocks else []
        found = []
        for begin, end in blocks:
            body = with_lf("".join(lines[begin.line + 1 : end.line])).strip("\n")
            found += self._entry(begin, body, _hash_body(body, self.syntax), (begin.line, end.line))
        return found

    def hash(self, placement: Text) -> str:
        return _hash_body(with_lf(placement.text).strip("\n"), self.syntax)

    def _render(self, placement: Text) -> str:
        # Blank lines inside the markers keep Prettier from joining them to the text.
        gap = "\n\n" if self.syntax == MARKDOWN else "\n"
        body = with_lf(placement.text).strip("\n")
        parts = [self._marker("begin", placement), body, self._marker("end", placement)]
        block = gap.join(filter(None, parts))
        if [m.line for m in find_markers(block, self.syntax)] != [0, len(lines_of(block)) - 1]:
            raise HooksealError(
                "the text for the block holds a hookseal marker or an unclosed code fence",
                "close the fence, or put the marker inside one",
            )
        return block

    def add(self, placement: Text) -> None:
        text, block = self.text or "", self._render(placement)
        edited = insert_lines(text, len(text), f"\n{block}" if text else block)
        if self.syntax == MARKDOWN and _has_mistyped_fence(edited, len(lines_of(block))):
            head = split_head(text)[0]
            edited = insert_lines(text, len(head), f"\n{block}" if head else f"{block}\n")
        self.text = edited

    def update(self, entry: Entry, placement: Text) -> None:
        self._replace_lines(entry.at[0], entry.at[1], self._render(placement))

    def remove(self, entry: Entry) -> None:
        text = self.text or ""
        lines, first, last = lines_of(text), int(entry.at[0]), int(entry.at[1])
        if first and not lines[first - 1].strip("\r\n"):
            first -= 1
        elif not first and last + 1 < len(lines) and not lines[last + 1].strip("\r\n"):
            last += 1
        self.text = remove_lines(text, self._offset(first), self._offset(last + 1))


def _has_mistyped_fence(text: str, added: int) -> bool:
    """Whether the last `added` lines are inside a fence whose closing line has stray characters.

    The rest of such a file is plainly prose, and a block can go at its top instead. Anything else
    that is still open at the end is an error.
    """
    lines = lines_of(text)
    for first, end, is_code in raw_spans(text):
        if first < len(lines) - added < end:
            fence = re.match(r"`{3,}|~{3,}", lines[first])
            if fence and any(line.startswith(fence[0]) for line in lines[first + 1 : -added]):
                return True
            raise HooksealError(
                f"this {'code fence' if is_code else 'HTML block'} is never closed, so"
                " anything added below would become part of it",
                "close it, then run the command again",
                line=first + 1,
            )
    return False


def split_head(text: str) -> tuple[str, str]:
    """A shebang or front matter, which has to come first, and the rest."""
    head = _HEAD.match(text)
    return (head[0], text[head.end() :]) if head else ("", text)


def _taken() -> HooksealError:
    return HooksealError(
        "this file is there already, and is not ours", "rename it, or give the tool another name"
    )


class WholeFile(_Marked):
    def entries(self) -> list[Entry]:
        text = self.text or ""
        markers = [m for m in find_markers(text, self.syntax) if m.kind == "file"]
        if not markers:
            return []
        if len(markers) > 1:
            raise _misplaced(markers[1], "is there twice")
        lines, at = lines_of(text), markers[0].line
        body = with_lf("".join(lines[:at] + lines[at + 1 :]))
        return self._entry(markers[0], body, self._hash(body), (at,))

    def _hash(self, text: str) -> str:
        if self.syntax != MARKDOWN:
            return _hash_body(text, self.syntax)
        head, rest = split_head(text)
        words = re.sub(r"[\"']", "", head).split()  # Prettier changes front matter's quotes
        return hash_data([words, _hash_body(rest, MARKDOWN)])

    def hash(self, placement: Text) -> str:
        return self._hash(placement.text)

    def _render(self, placement: Text) -> str:
        if find_markers(placement.text, self.syntax):
            raise HooksealError("the text for the file holds a hookseal marker", "take it out")
        head, rest = split_head(placement.text)
        marker = self._marker("file", placement)
        if self.syntax == MARKDOWN:
            marker = "\n" * bool(head) + marker + "\n" * (not rest.startswith(("\n", "\r\n")))
        return insert_lines(head + rest, len(head), marker)

    def add(self, placement: Text) -> None:
        if self.text and self.text.strip():
            raise _taken()
        self.text = self._render(placement)

    def update(self, entry: Entry, placement: Text) -> None:
        text = self._render(placement)
        crlf = newline_near(self.text or "", 0) == "\r\n"
        self.text = with_lf(text).replace("\n", "\r\n") if crlf else text

    def remove(self, entry: Entry) -> None:
        self.text = ""


def hash_asset(text: str) -> str:
    return hash_text(with_lf(text))


class UnmarkedFile(Editor[Text]):
    """A file that cannot hold a marker: its hash is in a sealed file, or else in the ledger."""

    def entries(self) -> list[Entry]:
        site = self.sites[0]
        if self.text is None:
            return []
        known = {c.name: c.hash for c in self.record.ledger_values if not c.path}
        if isinstance(site, Asset) and site.known:
            known = {self.name: site.known}
        actual = hash_asset(self.text)
        return [
            Entry(Seal(name, site.slot, hash), hash == actual, site, self.text)
            for name, hash in known.items()
        ]

    def hash(self, placement: Text) -> str:
        return hash_asset(placement.text)

    def has_unsealed(self, placement: Text) -> bool:
        return self.text is not None and hash_asset(self.text) == self.hash(placement)

    def add(self, placement: Text) -> None:
        if self.text and self.text.strip():
            raise _taken()
        self._write(placement)

    def update(self, entry: Entry, placement: Text) -> None:
        self._write(placement)

    def _write(self, placement: Text) -> None:
        self.text = placement.text
        if not isinstance(placement, Asset):
            self.record.ledger_values = {LedgerValue(self.name, (), self.hash(placement))}

    def remove(self, entry: Entry) -> None:
        self.text, self.record.ledger_values = None, set()
