"""What a check printed, read as findings with paths relative to the project."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hookseal.adapters.calls import Finding
from hookseal.formats.escapes import without_escapes
from hookseal.runtime.findings.from_json import ReportSummary, read_json
from hookseal.runtime.findings.text.from_text import read_text
from hookseal.runtime.findings.text.parts import TooManyLinesError

MAX_FINDINGS = 100_000
MAX_MESSAGE = 1000
MAX_DETAIL = 1000
MAX_TEXT = 16_000
_ROOM_FOR_DETAILS = 5_000_000  # characters, for all the findings of one stream
_HIDDEN_COLON = "\ue03a"  # a character for private use
# Go fails for a folder whose files all need a build tag, though nothing is wrong with them.
_NOTHING_TO_BUILD = r"(?:package \S+: build constraints exclude all Go files in .*\n?)+"

_Exact = tuple[Finding, int | None, str]


class Reading(NamedTuple):
    """A check's output. `text` is both streams without colour, shortened in the middle.

    `score`, `version`, `next_steps` and `elided` (findings counted but not listed) are the tool's
    own, if it printed an envelope. `complete` is False if there were more findings than are here.
    """

    findings: tuple[Finding, ...] = ()
    text: str = ""
    score: float | None = None
    version: str | None = None
    next_steps: tuple[str, ...] = ()
    complete: bool = True
    elided: int = 0


def read_output(stdout: str, stderr: str, project: str, files: Sequence[str] = ()) -> Reading:
    """Read one run of a check. `files` are those it was given, relative to `project`."""
    if not stdout and re.fullmatch(_NOTHING_TO_BUILD, stderr):
        return Reading()

    # In every form, a colon ends a file's name. So in the names that we know, it is hidden.
    with_colons = [file for file in files if ":" in file and not os.path.isabs(file)]
    for file in sorted(with_colons, key=len, reverse=True):
        stdout, stderr = (text.replace(file, _hide_colons(file)) for text in (stdout, stderr))
    reading = _read_streams(
        stdout, stderr, _Paths(project, [*files, *map(_hide_colons, with_colons)])
    )
    if not with_colons:
        return reading
    findings = [
        each._replace(
            file=_show_colons(each.file),
            message=_show_colons(each.message),
            detail=_show_colons(each.detail),
        )
        for each in reading.findings
    ]
    return reading._replace(findings=tuple(findings), text=_show_colons(reading.text))


def _hide_colons(text: str) -> str:
    return text.replace(":", _HIDDEN_COLON)


def _show_colons(text: str) -> str:
    return text.replace(_HIDDEN_COLON, ":")


def _read_streams(stdout: str, stderr: str, paths: "_Paths") -> Reading:
    first = _read_stream(stdout, paths, MAX_FINDINGS)
    room = MAX_FINDINGS - sum(map(_size, first.findings))
    return merge([first, _read_stream(stderr, paths, room)])


def merge(readings: Sequence[Reading]) -> Reading:
    """Several runs as one. The score is the lowest that any of them gave."""
    findings = _union([reading.findings for reading in readings if reading.findings])
    texts = [reading.text for reading in readings if reading.text]
    scores = [reading.score for reading in readings if reading.score is not None]
    versions = [reading.version for reading in readings if reading.version]
    steps = dict.fromkeys(step for reading in readings for step in reading.next_steps)
    return Reading(
        findings=findings[:MAX_FINDINGS],
        text=shorten("\n".join(texts), MAX_TEXT),
        score=min(scores, default=None),
        version=versions[0] if versions else None,
        next_steps=tuple(steps)[:20],
        complete=len(findings) <= MAX_FINDINGS and all(reading.complete for reading in readings),
        elided=sum(reading.elided for reading in readings),
    )


def shorten(text: str, length: int) -> str:
    """At most `length` characters. The middle goes, since output tends to end in its conclusion."""
    if len(text) <= length:
        return text
    room = length - len("...")
    if room <= 0:
        return ""
    tail = room // 3
    head = room - tail
    return f"{text[:head]}...{text[len(text) - tail :]}"


def _union(groups: list[tuple[Finding, ...]]) -> tuple[Finding, ...]:
    """The findings of all the groups, where one that is in several groups counts once.

    A type checker that is run in batches repeats an imported file's findings in each.
    """
    if len(groups) == 1:
        return groups[0]
    union: list[Finding] = []
    counts: Counter[Finding] = Counter()
    for group in groups:
        in_group: Counter[Finding] = Counter()
        for finding in group:
            in_group[finding] += 1
            if in_group[finding] > counts[finding]:
                counts[finding] += 1
                union.append(finding)
    return tuple(union)


def without(findings: Iterable[Finding], others: Iterable[Finding]) -> list[Finding]:
    """Those that are left when each of the others has cancelled one.

    A Counter of findings would not do: two on one line can be equal, and differ in their detail.
    """
    counts = Counter(map(_exact, others))
    left = []
    for finding in findings:
        key = _exact(finding)
        if counts[key]:
            counts[key] -= 1
        else:
            left.append(finding)
    return left


def _exact(finding: Finding) -> _Exact:
    return finding, finding.column, finding.detail


def cut(text: str, length: int) -> str:
    """At most `length` characters, from the start."""
    if len(text) <= length:
        return text
    return f"{text[: length - 3]}..." if length > 3 else ""


def _read_stream(output: str, paths: "_Paths", room: int) -> Reading:
    text = plain(output)
    findings: list[Finding] = []
    said = Reading(text=shorten(text, MAX_TEXT).strip())
    compiled: set[_Exact] = set()
    room_for_details = _ROOM_FOR_DETAILS
    try:
        for item in _items(text, paths):
            if isinstance(item, ReportSummary):
                said = _with_summary(said, item)
                continue
            finding = _tidy(item, paths)
            room_for_details -= len(finding.detail)
            if room_for_details < 0:
                finding = finding._replace(detail="")
            # cargo and go compile a file again for its tests, and repeat what they said of it.
            if finding.file.endswith((".rs", ".go")) and finding.column:
                if _exact(finding) in compiled:
                    continue
                compiled.add(_exact(finding))
            room -= _size(finding)
            if room < 0:
                break
            findings.append(finding)
    except TooManyLinesError:
        room = -1
    return said._replace(findings=tuple(findings), complete=said.complete and room >= 0)


def _size(finding: Finding) -> int:
    """How much of `MAX_FINDINGS` a finding uses. A long one uses more, which bounds memory too."""
    return 1 + (len(finding.file) + len(finding.message)) // 250


def _items(text: str, paths: "_Paths") -> Iterator[Finding | ReportSummary]:
    """What the JSON documents say, and the findings in the text around them."""
    at = 0
    if "{" in text:
        for item in read_json(text):
            yield item
            if isinstance(item, ReportSummary):
                yield from read_text(text[at : item.start], paths.is_file)
                at = item.end
    yield from read_text(text[at:], paths.is_file)


def _with_summary(said: Reading, summary: ReportSummary) -> Reading:
    own = Reading(
        score=summary.score,
        version=summary.version and summary.version[:64],
        next_steps=tuple(shorten(step, MAX_MESSAGE) for step in summary.next_steps if step),
        complete=summary.whole and not summary.elided,
        elided=summary.elided,
    )
    return said if own == Reading() else merge([said, own])


def plain(text: str) -> str:
    """Without a BOM or terminal escapes, and with LF endings."""
    text = without_escapes(text)
    text = text.removeprefix("\ufeff")
    text = text.replace("\r\n", "\n")  # rebound at each step, which frees the previous copy
    return text.replace("\r", "\n")


def _tidy(finding: Finding, paths: "_Paths") -> Finding:
    message = " ".join(paths.without_project(finding.message).split())
    return Finding(
        paths.relative(finding.file),
        finding.line or None,
        finding.rule[:100],
        cut(message, MAX_MESSAGE),
        "error" if finding.severity == "error" else "warning",
        finding.fixable,
        column=finding.column or None,
        detail=finding.detail and cut(paths.without_project(finding.detail).strip(), MAX_DETAIL),
    )


class _Paths:
    """Paths as a tool prints them, on any system, against one project."""

    def __init__(self, project: str, files: Sequence[str]) -> None:
        self.project = project
        self.files = {_normal(file) for file in files}
        self.roots = [_normal(project).rstrip("/") + "/"]
        real = _real(project).rstrip("/") + "/"
        if real not in self.roots:
            self.roots.append(real)
        # Longest first: on macOS /tmp/x is the end of /private/tmp/x.
        self.folders = sorted((root[:-1] for root in self.roots), key=len, reverse=True)
        self.known: dict[str, str] = {}

    def relative(self, name: str) -> str:
        """The path from the project's root, with forward slashes, if the file lies inside it."""
        if not name:
            return ""
        if name not in self.known:
            self.known[name] = self._relative(_normal(name[:MAX_MESSAGE]))
        return self.known[name]

    def is_file(self, name: str) -> bool:
        if _normal(name) in self.files:
            return True
        return not _is_share(name) and os.path.isfile(os.path.join(self.project, name))

    def without_project(self, message: str) -> str:
        """Take the project's path out of a message, so that it is the same in every clone."""
        for folder in self.folders:
            for spelling in (folder, folder.replace("/", "\\")):
                if len(spelling) > 2 and spelling in message:
                    pattern = rf"(?<![\w.]){re.escape(spelling)}(?:([/\\])|(?![\w-]|\.\w))"
                    message = re.sub(pattern, lambda match: "" if match[1] else ".", message)
        return message

    def _relative(self, path: str) -> str:
        if path.startswith("../"):
            return self._inside(_normal(self.roots[-1] + path)) or path
        if not path.startswith("/") and path[1:3] != ":/":
            return path
        folder, name = posixpath.split(path)
        return self._inside(path) or self._inside(posixpath.join(_real(folder), name)) or path

    def _inside(self, path: str) -> str | None:
        for root in self.roots:
            start = path[: len(root)]
            if start == root or (root[1:3] == ":/" and start.lower() == root.lower()):
                return path[len(root) :]
        return None


def _normal(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/").removeprefix("//?/"))


def _is_share(path: str) -> bool:
    """Whether a path names a network share, which Windows would connect to on a mere look-up."""
    return path.startswith(("//", "\\\\"))


def _real(path: str) -> str:
    if not _is_share(path) and os.path.isdir(path):
        path = os.path.realpath(path)
    return _normal(path)
