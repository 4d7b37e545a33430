"""Reading what a check printed as findings, with paths relative to the project."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from hookseal.adapters.calls import Finding
from hookseal.formats.escapes import without_escapes
from hookseal.runtime.findings.json_reports import Report, read_reports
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

_Item = TypeVar("_Item")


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
    """Read the output of one run of a check.

    `files` are the files that the check was given, relative to `project`.
    """
    return _read_output(stdout, stderr, project, tuple(files))


@lru_cache(2)  # a check that is run again for comparison mostly prints the same
def _read_output(stdout: str, stderr: str, project: str, files: tuple[str, ...]) -> Reading:
    if not stdout and re.fullmatch(_NOTHING_TO_BUILD, stderr):
        return Reading()

    # In every form, a colon ends a file's name, so the colons in known names are hidden.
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
    """Return several readings as one, with the lowest score that any of them has."""
    findings = union_of([reading.findings for reading in readings if reading.findings])
    texts = [reading.text for reading in readings if reading.text]
    scores = [reading.score for reading in readings if reading.score is not None]
    versions = [reading.version for reading in readings if reading.version]
    steps = dict.fromkeys(step for reading in readings for step in reading.next_steps)
    return Reading(
        findings=tuple(findings[:MAX_FINDINGS]),
        text=shorten("\n".join(texts), MAX_TEXT),
        score=min(scores, default=None),
        version=versions[0] if versions else None,
        next_steps=tuple(steps)[:20],
        complete=len(findings) <= MAX_FINDINGS and all(reading.complete for reading in readings),
        elided=sum(reading.elided for reading in readings),
    )


def shorten(text: str, length: int) -> str:
    """Return at most `length` characters of a text.

    The middle is left out, since output tends to end in its conclusion.
    """
    if len(text) <= length:
        return text
    room = length - len("...")
    if room <= 0:
        return ""
    tail = room // 3
    head = room - tail
    return f"{text[:head]}...{text[len(text) - tail :]}"


def union_of(groups: Iterable[Iterable[Finding]]) -> list[Finding]:
    """Return the findings of all the groups, counting once what is in several groups.

    A type checker that is run in batches repeats an imported file's findings in each.
    """
    union: list[Finding] = []
    counts: Counter[Finding] = Counter()
    for group in groups:
        added = beyond(group, counts, key=lambda finding: finding)
        union += added
        counts.update(added)
    return union


def beyond(
    items: Iterable[_Item], counts: Counter[Any], key: Callable[[_Item], Hashable]
) -> list[_Item]:
    """Return the items in order, less the first `counts[key(item)]` with each key."""
    seen: Counter[Hashable] = Counter()
    left = []
    for item in items:
        item_key = key(item)
        seen[item_key] += 1
        if seen[item_key] > counts[item_key]:
            left.append(item)
    return left


def without(findings: Iterable[Finding], others: Iterable[Finding]) -> list[Finding]:
    """Return the findings that are left when each of `others` has cancelled an identical one."""
    return beyond(findings, Counter(map(_all_fields, others)), _all_fields)


def _all_fields(finding: Finding) -> Hashable:
    """Return a key that also has the column and the detail, which `==` on findings ignores."""
    return finding, finding.column, finding.detail


def cut(text: str, length: int) -> str:
    """Return at most `length` characters from the start of a text."""
    if len(text) <= length:
        return text
    return f"{text[: length - 3]}..." if length > 3 else ""


def _read_stream(output: str, paths: "_Paths", room: int) -> Reading:
    """Read one stream, keeping findings until their sizes add up to `room`."""
    text = _without_preks_indent(plain_text(output))
    summaries = [Reading(text=shorten(text, MAX_TEXT).strip())]
    findings: list[Finding] = []
    try:
        for finding in _tidied(_findings_in(text, paths, summaries), paths):
            room -= _size(finding)
            if room < 0:
                break
            findings.append(finding)
    except TooManyLinesError:
        room = -1
    reading = merge(summaries)
    return reading._replace(findings=tuple(findings), complete=reading.complete and room >= 0)


def _without_preks_indent(text: str) -> str:
    """Return the text with each hook's output as that hook printed it, if prek has run them."""
    if "\n- hook id: " not in text:
        return text
    section = r"(?m)^(- hook id: .*\n(?:- .*\n){0,9}+\n)((?:  .*\n?|\n)*+)"
    return re.sub(section, lambda it: it[1] + re.sub("(?m)^  ", "", it[2]), text)


def _size(finding: Finding) -> int:
    """Return how much of `MAX_FINDINGS` a finding uses. A long one uses more, to bound memory."""
    return 1 + (len(finding.file) + len(finding.message)) // 250


def _findings_in(text: str, paths: "_Paths", summaries: list[Reading]) -> Iterator[Finding]:
    """Yield the findings in the JSON reports, and in the text around them.

    What else each report says, such as its score, is appended to `summaries`.
    """
    at = 0
    for report in read_reports(text):
        summaries.append(_summary(report))
        yield from report.findings
        yield from read_text(text[at : report.start], paths.is_file)
        at = report.end
    yield from read_text(text[at:], paths.is_file)


def _summary(report: Report) -> Reading:
    return Reading(
        score=report.score,
        version=report.version and report.version[:64],
        next_steps=tuple(shorten(step, MAX_MESSAGE) for step in report.next_steps if step),
        complete=report.complete and not report.elided,
        elided=report.elided,
    )


def tidied(findings: Iterable[Finding], project: str) -> tuple[Finding, ...]:
    """Return findings from another reader in the form that `read_output` gives them."""
    return tuple(_tidied(findings, _Paths(project, ())))


def _tidied(findings: Iterable[Finding], paths: "_Paths") -> Iterator[Finding]:
    """Yield each finding in its tidy form, without a compiler's repeats."""
    from_compilers: set[Hashable] = set()
    room_for_details = _ROOM_FOR_DETAILS
    for printed in findings:
        finding = _tidy(printed, paths)
        room_for_details -= len(finding.detail)
        if room_for_details < 0:
            finding = finding._replace(detail="")
        # cargo and go compile a file again for its tests, and repeat its findings.
        if finding.file.endswith((".rs", ".go")) and finding.column:
            if _all_fields(finding) in from_compilers:
                continue
            from_compilers.add(_all_fields(finding))
        yield finding


def plain_text(text: str) -> str:
    """Return a text without a BOM or terminal escapes, and with LF endings."""
    text = without_escapes(text)
    text = text.removeprefix("\ufeff")
    text = text.replace("\r\n", "\n")  # rebound at each step, which frees the previous copy
    return text.replace("\r", "\n")


def _tidy(finding: Finding, paths: "_Paths") -> Finding:
    """Return a finding with a relative path, a message on one line, and bounded lengths."""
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
    """Relates the paths that a tool prints, on any system, to one project."""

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
        """Return the path from the project's root, with forward slashes, if the file is inside."""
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
    """Return whether a path is on a network share, which Windows connects to on a mere look-up."""
    return path.startswith(("//", "\\\\"))


def _real(path: str) -> str:
    if not _is_share(path) and os.path.isdir(path):
        path = os.path.realpath(path)
    return _normal(path)
