"""The findings that a project already had, the score, and whether things have got worse."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from hookseal.adapters.calls import Finding
from hookseal.adapters.folders import home_folder
from hookseal.formats.errors import HooksealError
from hookseal.runtime.findings.fingerprint import Fingerprint
from hookseal.runtime.findings.former_readings import restated
from hookseal.runtime.findings.reading import Reading
from hookseal.runtime.project.worktrees import in_main_checkout

FORMAT = 1
MAX_BYTES = 64 * 1024 * 1024

_WEIGHTS = {"error": 3, "warning": 1}
# Well short of a message's own limit, whose cut moves when a line number gains a digit.
_MESSAGE = 300
# Part of the stored format: a change here makes recorded findings look new.
_POSITION = re.compile(
    r"(?i:\b(?:lines?|rows?|col(?:umn)?s?|cell)[ :]{1,2})[0-9]+(?:(?:-|, | and | to |:)[0-9]+)*"
    r"|\.[A-Za-z]\w{0,9}(?:(?::[0-9]+)+|\([0-9]+(?:,[0-9]+)*\))"
    r"|\b[0-9]++:[0-9]+\b|\bL[0-9]+\b"
)
_NUMBER = re.compile(r"(?<![\w.])[0-9]+(?:\.[0-9]+)?(?!\w|\.\w)")
_REDO = "restore it from version control, or run `hook baseline` to record it again"


class Baseline(NamedTuple):
    """`complete` and `elided` are the recorded reading's. `gone` are files that no longer exist."""

    score: float
    own_score: bool
    fingerprints: Counter[Fingerprint]
    complete: bool = True
    elided: int = 0
    gone: frozenset[str] = frozenset()


class Comparison(NamedTuple):
    new: tuple[Finding, ...]
    score: int | float
    baseline: int | float | None
    regressed: bool


def baseline_path(project: str, name: str) -> str:
    return os.path.join(project, ".hookseal", name, "baseline.json")


def baseline_in_use(project: str, name: str) -> str:
    """A worktree that has none goes by the main checkout's, which may not be committed yet."""
    own = baseline_path(project, name)
    return own if os.path.lexists(own) else baseline_path(in_main_checkout(project), name)


def render_baseline(reading: Reading) -> str:
    """The text of the file: sorted, and a line for each fingerprint, so that diffs stay small."""
    counts = Counter(map(_fingerprint, reading.findings))
    score = _score(counts.items()) if reading.score is None else reading.score
    has_own_score = reading.score is not None
    return _render(Baseline(score, has_own_score, counts, reading.complete, reading.elided))


def is_as_rendered(text: str) -> bool:
    """Return whether a baseline's text has nothing in it that a person wrote."""
    try:
        return _render(_parse(text)) == text.replace("\r\n", "\n")
    except HooksealError:
        return False


def _render(baseline: Baseline) -> str:
    head = {
        "version": FORMAT,
        "score": baseline.score,
        "ownScore": baseline.own_score,
        "complete": baseline.complete,
        "elided": baseline.elided,
    }
    fields = "".join(f'  "{key}": {json.dumps(value)},\n' for key, value in head.items())
    rows = ",\n".join(f"    {_row(*entry)}" for entry in sorted(baseline.fingerprints.items()))
    findings = f"[\n{rows}\n  ]" if rows else "[]"
    return f'{{\n{fields}  "findings": {findings}\n}}\n'


def load_baseline(project: str, name: str) -> Baseline | None:
    path = baseline_in_use(project, name)
    try:
        baseline = _parse(_read(path))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise HooksealError(f"cannot read the baseline: {error.strerror}", _REDO, path) from None
    except HooksealError as error:
        raise error.at(path) from None
    files = {each.file for each in baseline.fingerprints}
    gone = (file for file in files if not os.path.lexists(os.path.join(project, file)))
    return baseline._replace(gone=frozenset(gone))


def compare(
    reading: Reading,
    baseline: Baseline | None,
    checked: Sequence[str] | None,
    likelihood: Callable[[Finding], int] | None = None,
) -> Comparison:
    """Judge a full scan (`checked` is None), or a check of those files, against the baseline.

    Of several findings that are alike, those of the highest `likelihood` are taken for the new ones.
    """
    prints = [_fingerprint(finding) for finding in reading.findings]
    now = Counter(prints)
    before, rest = _split(baseline, checked, {each.file for each in now})
    score = _score([*now.items(), *rest.items()]) if reading.score is None else reading.score
    if baseline is None:
        return Comparison((), score, None, False)
    before = restated(before, prints, _identity)
    both_have_own_score = baseline.own_score and reading.score is not None
    score_fell = both_have_own_score and score < baseline.score
    count_rose = len(prints) + reading.elided > before.total() + baseline.elided
    worse = checked is None and (score_fell or count_rose)
    # A finding that a partial list lacks may be an old one that there is now room for.
    new = _new(reading.findings, before) if baseline.complete or worse else ()
    if new and likelihood:
        new = _new_by_likelihood(reading.findings, new, before, likelihood)
    return Comparison(new, score, baseline.score, worse or bool(new))


def _split(
    baseline: Baseline | None, checked: Sequence[str] | None, reported: set[str]
) -> tuple[Counter[Fingerprint], Counter[Fingerprint]]:
    """The baseline's fingerprints that this check replaces, and those that it leaves standing."""
    if baseline is None:
        return Counter(), Counter()
    if checked is None:
        return baseline.fingerprints, Counter()
    files = {os.path.normpath(file).replace("\\", "/") for file in checked}
    files |= reported | baseline.gone
    replaced = Counter({each: n for each, n in baseline.fingerprints.items() if each.file in files})
    return replaced, baseline.fingerprints - replaced


def identity_of(finding: Finding) -> tuple[str, str]:
    """What makes two findings the same, wherever they are: the rule, and the message without its
    free-standing numbers."""
    return _identity(_fingerprint(finding))


def _identity(fingerprint: Fingerprint) -> tuple[str, str]:
    rule = fingerprint.rule
    # rustc names a lint only at its first finding, and golangci-lint the compiler at its last.
    is_rust_lint = fingerprint.file.endswith(".rs") and re.fullmatch("[a-z_0-9:]+", rule)
    if is_rust_lint or (fingerprint.file.endswith(".go") and rule == "typecheck"):
        rule = ""
    # Cut short, since numbers of other lengths move the end of a message that was cut.
    return rule, _NUMBER.sub("#", _without_home(fingerprint.message))[: _MESSAGE - 50]


def _new(findings: Sequence[Finding], before: Counter[Fingerprint]) -> tuple[Finding, ...]:
    """Pair each finding with an old one in its own file, else in any file. The rest are new."""
    in_file: Counter[tuple[str, ...]] = Counter()
    anywhere: Counter[tuple[str, ...]] = Counter()
    for fingerprint, count in before.items():
        identity = _identity(fingerprint)
        in_file[fingerprint.file, *identity] += count
        anywhere[identity] += count
    arrived = []
    for finding in findings:
        identity = identity_of(finding)
        if _take(in_file, (finding.file, *identity)):
            _take(anywhere, identity)
        else:
            arrived.append((finding, identity))
    return tuple(finding for finding, identity in arrived if not _take(anywhere, identity))


def _new_by_likelihood(
    findings: Sequence[Finding],
    new: Sequence[Finding],
    before: Counter[Fingerprint],
    likelihood: Callable[[Finding], int],
) -> tuple[Finding, ...]:
    identities = set(map(identity_of, new))
    alike = [finding for finding in findings if identity_of(finding) in identities]
    return _new(sorted(alike, key=likelihood), before)


def _take(counts: Counter[tuple[str, ...]], key: tuple[str, ...]) -> bool:
    counts[key] -= 1
    return counts[key] >= 0


def _fingerprint(finding: Finding) -> Fingerprint:
    message = _POSITION.sub(lambda place: re.sub("[0-9]+", "#", place[0]), finding.message)
    # A message that names its own file must still match after a move.
    if "." in finding.file or "/" in finding.file:
        message = message.replace(finding.file, "{file}")
    return Fingerprint(
        finding.file, finding.rule, _without_home(message)[:_MESSAGE], finding.severity
    )


def _without_home(message: str) -> str:
    """Write `~` for the home directory, whose path a committed file must not hold."""
    home = home_folder(os.environ).rstrip(os.sep)
    return message.replace(home + os.sep, "~" + os.sep) if home else message


def _score(counts: Iterable[tuple[Fingerprint, int]]) -> int:
    weight = sum(_WEIGHTS.get(each.severity, 1) * count for each, count in counts)
    return int(100 / (1 + weight**0.5 / 20))


def _row(fingerprint: Fingerprint, count: int) -> str:
    row = json.dumps({**fingerprint._asdict(), "count": count}, ensure_ascii=False)
    return row.encode(errors="backslashreplace").decode()  # a lone surrogate becomes its escape


def _read(path: str) -> str:
    if os.path.exists(path) and not os.path.isfile(path):
        raise HooksealError("the baseline is not a regular file", _REDO)
    if os.path.getsize(path) > MAX_BYTES:
        raise HooksealError(
            f"the baseline is larger than the limit of {MAX_BYTES >> 20} MiB",
            "exclude generated files from the scan, then run `hook baseline`",
        )
    with open(path, "rb") as file:
        raw = file.read()
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise HooksealError("the baseline is not UTF-8", _REDO) from None


def _parse(text: str) -> Baseline:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = "has a merge conflict" if "\n<<<<<<< " in text else "is not valid JSON"
        line = getattr(error, "lineno", None)
        raise HooksealError(f"the baseline {cause}", _REDO, line=line) from None
    if (version := _field(data, "version", int)) > FORMAT:
        raise HooksealError(
            f"the baseline has format {version}, and this hookseal reads up to {FORMAT}",
            "upgrade hookseal",
        )
    fingerprints: Counter[Fingerprint] = Counter()
    for row in _field(data, "findings", list):
        fingerprint = Fingerprint(*(_field(row, key, str) for key in Fingerprint._fields))
        fingerprints[fingerprint] += _field(row, "count", int)
    return Baseline(
        _field(data, "score", int, float),
        _field(data, "ownScore", bool),
        fingerprints,
        _field(data, "complete", bool),
        _field(data, "elided", int),
    )


def _field(data: Any, key: str, *types: type) -> Any:
    value: Any = data.get(key) if isinstance(data, dict) else None
    if type(value) not in types or (type(value) in (int, float) and not 0 <= value < 10**12):
        raise HooksealError(f'the baseline is damaged: "{key}" is missing or invalid', _REDO)
    return value
