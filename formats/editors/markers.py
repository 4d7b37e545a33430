"""The syntax of markers: the comments that seal a block or a whole file."""

import re
from typing import NamedTuple

from hookseal.formats.editors.markdown import raw_spans
from hookseal.formats.entries import Labels
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import MARKDOWN
from hookseal.formats.seals import Seal
from hookseal.formats.text import lines_of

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
            raise misplaced(marker, "has no begin marker")
        if marker.kind == "end" and begin:
            blocks[begin.seal[:2]], begin = (begin, marker), None
        elif marker.kind == "begin":
            if marker.seal[:2] in blocks or (begin and begin.seal[:2] == marker.seal[:2]):
                raise misplaced(marker, "is there twice")
            if begin:
                break
            begin = marker
    if begin:
        raise misplaced(begin, "has no end marker")
    return list(blocks.values())


def misplaced(marker: Marker, fault: str) -> HooksealError:
    return HooksealError(
        f"the {marker.kind} marker of `{marker.seal.name}` {fault}",
        "leave one begin marker and one end marker around the block, or delete both",
        line=marker.line + 1,
    )


def split_head(text: str) -> tuple[str, str]:
    """A shebang or front matter, which has to come first, and the rest."""
    head = _HEAD.match(text)
    return (head[0], text[head.end() :]) if head else ("", text)
