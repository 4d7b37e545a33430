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
_FIRST_LINE = r"(?:#!|<\?xml|<\?php|@charset).*(?:\n|\Z)"
_HEAD = re.compile(_FIRST_LINE + r"|---[ \t]*\r?\n(?:.*\n)*?---[ \t]*(?:\r?\n|\Z)")
_CLOSERS = {"<!--": "-->", "/*": "*/"}


class Marker(NamedTuple):
    """A marker comment. `kind` is "begin", "end" or "file", and `line` counts from 0."""

    kind: str
    seal: Seal
    labels: Labels
    line: int
    syntax: str


def render_marker(syntax: str, kind: str, seal: Seal, labels: Labels) -> str:
    """Return a marker's line in the given comment syntax, without a line ending."""
    words = [f"hookseal:{kind}", seal.name]
    if kind != "end":
        fields = {
            "slot": seal.slot,
            "agents": ",".join(labels.agents),
            "hash": seal.hash,
            "v": "2",
            "rules_only": ",".join(labels.rules_only),
        }
        words += [f"{key}={value}" for key, value in fields.items() if value]
    body = " ".join(words)
    if syntax == MARKDOWN:
        return f"<!-- {SCREENED.sub('.', body)} -->"
    return f"{syntax} {body} {_CLOSERS.get(syntax, '')}".rstrip()


def _read_marker(kind: str, name: str, words: str, line: int, syntax: str) -> Marker:
    fields = dict(word.split("=", 1) for word in _SCREENING_DOT.sub("", words).split())

    def names_in(key: str) -> tuple[str, ...]:
        return tuple(name for name in fields.get(key, "").split(",") if name)

    seal = Seal(name.replace(".", ""), fields.get("slot", ""), fields.get("hash", ""))
    labels = Labels(names_in("agents"), names_in("rules_only"))
    return Marker(kind, seal, labels, line, syntax)


def find_markers(text: str, syntax: str) -> list[Marker]:
    """Return the markers in `text`, except those that Markdown shows as code."""
    if "hookseal:" not in text:
        return []
    # A file had `#` markers for as long as its kind was unknown.
    patterns = {each: _marker_pattern(each) for each in [syntax, *["#"] * (syntax != MARKDOWN)]}
    markers = []
    for number, line in enumerate(lines_of(text)):
        for its_syntax, pattern in patterns.items() if "hookseal:" in line else ():
            if match := pattern.fullmatch(line):
                markers.append(_read_marker(match[1], match[2], match[3], number, its_syntax))
    in_code = code_lines(text, syntax) if markers else ()
    return [marker for marker in markers if marker.line not in in_code]


def code_lines(text: str, syntax: str) -> set[int]:
    """Return the numbers of the lines that Markdown shows as code. Other files have none."""
    numbers: set[int] = set()
    if syntax == MARKDOWN:
        for first, end, is_code in raw_spans(text):
            if is_code:
                numbers.update(range(first, end))
    return numbers


def _marker_pattern(syntax: str) -> re.Pattern[str]:
    opener = "<!--" if syntax == MARKDOWN else syntax
    start, end = re.escape(opener), re.escape(_CLOSERS.get(opener, ""))
    return re.compile(rf"[ \t]*{start}[ \t]*{_BODY}[ \t]*{end}\s*")


def find_blocks(text: str, syntax: str) -> list[tuple[Marker, Marker]]:
    """Return each block's begin and end markers. An unpaired or repeated marker is an error."""
    blocks = []
    seen = set()
    begin: Marker | None = None  # of the block that is open
    for marker in find_markers(text, syntax):
        if marker.kind == "begin":
            identity = marker.seal.name, marker.seal.slot
            if identity in seen:
                raise misplaced(marker, "is there twice")
            if begin is not None:
                raise misplaced(begin, "has no end marker")
            seen.add(identity)
            begin = marker
        elif marker.kind == "end":
            if begin is None or begin.seal.name != marker.seal.name:
                raise misplaced(marker, "has no begin marker")
            blocks.append((begin, marker))
            begin = None
    if begin is not None:
        raise misplaced(begin, "has no end marker")
    return blocks


def misplaced(marker: Marker, fault: str) -> HooksealError:
    """Return the error for a marker that is unpaired or repeated."""
    return HooksealError(
        f"the {marker.kind} marker of `{marker.seal.name}` {fault}",
        "leave one begin marker and one end marker around the block, or delete both",
        line=marker.line + 1,
    )


def split_head(text: str) -> tuple[str, str]:
    """Split a text into what must stay first, such as a shebang or front matter, and the rest."""
    head = _HEAD.match(text)
    return (head[0], text[head.end() :]) if head else ("", text)
