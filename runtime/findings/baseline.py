"""The findings that a project already had, the score, and whether things have got worse."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from hookseal.adapters.calls import Finding
from hookseal.adapters.folders import home_folder
from hookseal.adapters.worktrees import in_main_checkout
from hookseal.formats.errors import HooksealError
from hookseal.runtime.findings.baseline_version_1 import converted
from hookseal.runtime.findings.failed_tests import FAILED_TEST
from hookseal.runtime.findings.reading import Reading, beyond
from hookseal.runtime.findings.text.linters import PYLINT_RULE

FORMAT = 2
MAX_BYTES = 64 * 1024 * 1024

_WEIGHTS = {"error": 3, "warning": 1}
# Well short of a message's own limit, whose cut moves when a line number gains a digit.
_MAX_MESSAGE = 300
# Part of the stored format: a change here makes recorded findings look new.
_POSITION = re.compile(
    r"(?i:\b(?:lines?|rows?|col(?:umn)?s?|cell)[ :]{1,2})[0-9]+(?:(?:-|, | and | to |:)[0-9]+)*"
    r"|\.[A-Za-z]\w{0,9}(?:(?::[0-9]+)+|\([0-9]+(?:,[0-9]+)*\))"
    r"|\b[0-9]++:[0-9]+\b|\bL[0-9]+\b"
)
_NUMBER = re.compile(r"(?<![\w.])[0-9]+(?:\.[0-9]+)?(?!\w|\.\w)")
_HINT = "restore it from version control, or run `hook baseline` to record it again"


class Fingerprint(NamedTuple):
    """A finding as a baseline stores it. `severity` is kept for the score, and is not compared."""

    file: str
    rule: str
    message: str
    severity: str


class Baseline(NamedTuple):
    """A stored baseline.

    `complete` and `elided` are those of the reading that was recorded. `gone` are the recorded
    files that do not exist.
    """

    score: float
    own_score: bool
    fingerprints: Counter[Fingerprint]
    complete: bool = True
    elided: int = 0
    gone: frozenset[str] = frozenset()


class Comparison(NamedTuple):
    """How a reading compares with the baseline. `baseline` is the recorded score, if any."""

    new: tuple[Finding, ...]
    score: int | float
    baseline: int | float | None
    regressed: bool


def baseline_path(project: str, name: str) -> str:
    return os.path.join(project, ".hookseal", name, "baseline.json")


def baseline_in_use(project: str, name: str) -> str:
    """Return the path of the baseline that applies in a project.

    A worktree that has none uses the main checkout's, which may not be committed yet.
    """
    own = baseline_path(project, name)
    return own if os.path.lexists(own) else baseline_path(in_main_checkout(project), name)


def render_baseline(reading: Reading) -> str:
    """Return the text of a baseline: sorted, with a line for each fingerprint, for small diffs."""
    counts = Counter(map(_fingerprint, reading.findings))
    score = _score(counts.items()) if reading.score is None else reading.score
    has_own_score = reading.score is not None
    return _render(Baseline(score, has_own_score, counts, reading.complete, reading.elided), FORMAT)


def is_as_rendered(text: str) -> bool:
    """Return whether a baseline's text has nothing in it that a person wrote."""
    try:
        return _render(*_parse(text)) == text.replace("\r\n", "\n")
    except HooksealError:
        return False


def _render(baseline: Baseline, version: int) -> str:
    head = {
        "version": version,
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
    """Return a tool's baseline, or None if it has none. A damaged file raises HooksealError."""
    path = baseline_in_use(project, name)
    try:
        baseline, version = _parse(_read(path))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise HooksealError(f"cannot read the baseline: {error.strerror}", _HINT, path) from None
    except HooksealError as error:
        raise error.at(path) from None
    if version < FORMAT:
        baseline = baseline._replace(fingerprints=_from_version_1(baseline.fingerprints))
    files = {each.file for each in baseline.fingerprints}
    gone = (file for file in files if not os.path.lexists(os.path.join(project, file)))
    return baseline._replace(gone=frozenset(gone))


def _from_version_1(rows: Counter[Fingerprint]) -> Counter[Fingerprint]:
    fingerprints: Counter[Fingerprint] = Counter()
    for row, count in rows.items():
        finding = converted(Finding(**row._asdict()))
        fingerprints[row._replace(rule=finding.rule, message=finding.message)] += count
    return fingerprints


def compare(
    reading: Reading,
    baseline: Baseline | None,
    checked: Sequence[str] | None,
    likelihood: Callable[[Finding], int] | None = None,
) -> Comparison:
    """Compare a full scan (`checked` is None), or a check of the named files, with the baseline.

    If only some of several identical findings are new, `likelihood` picks them: the highest win.
    """
    current = Counter(map(_fingerprint, reading.findings))
    before, unchecked = _split(baseline, checked, {each.file for each in current})
    score = reading.score
    if score is None:
        score = _score([*current.items(), *unchecked.items()])
    if baseline is None:
        return Comparison((), score, None, False)

    both_have_own_score = baseline.own_score and reading.score is not None
    score_fell = both_have_own_score and score < baseline.score
    count_rose = current.total() + reading.elided > before.total() + baseline.elided
    is_worse = checked is None and (score_fell or count_rose)
    # A finding that a partial baseline lacks may be an old one that there was no room for.
    new = _new(reading.findings, before) if baseline.complete or is_worse else ()
    if new and likelihood:
        new = _likeliest_new(reading.findings, new, before, likelihood)
    return Comparison(new, score, baseline.score, is_worse or bool(new))


def _split(
    baseline: Baseline | None, checked: Sequence[str] | None, reported: set[str]
) -> tuple[Counter[Fingerprint], Counter[Fingerprint]]:
    """Return the baseline's fingerprints that a check replaces, and those that it leaves."""
    if baseline is None:
        return Counter(), Counter()
    if checked is None:
        return baseline.fingerprints, Counter()
    files = {os.path.normpath(file).replace("\\", "/") for file in checked}
    files |= reported | baseline.gone
    replaced = Counter({each: n for each, n in baseline.fingerprints.items() if each.file in files})
    return replaced, baseline.fingerprints - replaced


def identity_of(finding: Finding) -> tuple[str, str]:
    """Return what makes two findings the same wherever they are.

    That is the rule, and the message without its free-standing numbers. A test's name keeps them.
    """
    return _identity(_fingerprint(finding))


def _identity(fingerprint: Fingerprint) -> tuple[str, str]:
    if fingerprint.rule == FAILED_TEST:
        return fingerprint.rule, fingerprint.message
    rule = "" if _may_lack_rule(fingerprint) else fingerprint.rule
    # Cut short, since numbers of other lengths move the end of a message that was cut.
    return rule, _NUMBER.sub("#", _without_home(fingerprint.message))[: _MAX_MESSAGE - 50]


def _may_lack_rule(fingerprint: Fingerprint) -> bool:
    """Return whether the same finding can also be read or stored without its rule."""
    if fingerprint.file.endswith(".rs"):  # rustc names a lint only at its first finding
        return re.fullmatch("[a-z_0-9:]+", fingerprint.rule) is not None
    if fingerprint.file.endswith(".go"):  # golangci-lint names the compiler only at its last
        return fingerprint.rule == "typecheck"
    # Version 1 has no rules for pylint's JSON. Each of pylint's messages has only one rule.
    is_python = fingerprint.file.endswith((".py", ".pyi"))
    return is_python and re.fullmatch(PYLINT_RULE, fingerprint.rule) is not None


def _new(findings: Sequence[Finding], before: Counter[Fingerprint]) -> tuple[Finding, ...]:
    """Return the findings that pair with no old one, in their own file or else in any file."""
    old: Counter[tuple[str, tuple[str, str]]] = Counter()
    for fingerprint, count in before.items():
        old[fingerprint.file, _identity(fingerprint)] += count
    keyed = [((finding.file, identity_of(finding)), finding) for finding in findings]
    new_in_file = [finding for _, finding in beyond(keyed, old, key=itemgetter(0))]

    vanished: Counter[tuple[str, str]] = Counter()
    for (_, identity), count in (old - Counter(key for key, _ in keyed)).items():
        if identity[0] != FAILED_TEST:  # a namesake in another file is another test
            vanished[identity] += count
    return tuple(beyond(new_in_file, vanished, identity_of) if vanished else new_in_file)


def _likeliest_new(
    findings: Sequence[Finding],
    new: Sequence[Finding],
    before: Counter[Fingerprint],
    likelihood: Callable[[Finding], int],
) -> tuple[Finding, ...]:
    """Choose the new findings again, pairing the least likely with the old ones first."""
    identities = set(map(identity_of, new))
    alike = [finding for finding in findings if identity_of(finding) in identities]
    return _new(sorted(alike, key=likelihood), before)


def _fingerprint(finding: Finding) -> Fingerprint:
    """Return a finding as it is stored, without anything that changes when code moves."""
    message = finding.message
    if finding.rule != FAILED_TEST:
        message = _POSITION.sub(lambda place: re.sub("[0-9]+", "#", place[0]), message)
    # A message that names its own file must still match after a move.
    if "." in finding.file or "/" in finding.file:
        message = message.replace(finding.file, "{file}")
    return Fingerprint(
        finding.file, finding.rule, _without_home(message)[:_MAX_MESSAGE], finding.severity
    )


def _without_home(message: str) -> str:
    """Write `~` for the home directory, whose path a committed file must not hold."""
    home = home_folder(os.environ).rstrip(os.sep)
    return message.replace(home + os.sep, "~" + os.sep) if home else message


def _score(counts: Iterable[tuple[Fingerprint, int]]) -> int:
    """Return a score from 0 to 100, which falls ever more slowly as findings are added."""
    weight = sum(_WEIGHTS.get(each.severity, 1) * count for each, count in counts)
    return int(100 / (1 + weight**0.5 / 20))


def _row(fingerprint: Fingerprint, count: int) -> str:
    row = json.dumps({**fingerprint._asdict(), "count": count}, ensure_ascii=False)
    return row.encode(errors="backslashreplace").decode()  # a lone surrogate becomes its escape


def _read(path: str) -> str:
    if os.path.exists(path) and not os.path.isfile(path):
        raise HooksealError("the baseline is not a regular file", _HINT)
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
        raise HooksealError("the baseline is not UTF-8", _HINT) from None


def _parse(text: str) -> tuple[Baseline, int]:
    """Return a baseline with its rows as they are stored, and its version."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = "has a merge conflict" if "\n<<<<<<< " in text else "is not valid JSON"
        line = getattr(error, "lineno", None)
        raise HooksealError(f"the baseline {cause}", _HINT, line=line) from None
    if (version := _field(data, "version", int)) > FORMAT:
        raise HooksealError(
            f"the baseline has format {version}, and this hookseal reads up to {FORMAT}",
            "upgrade hookseal",
        )
    fingerprints: Counter[Fingerprint] = Counter()
    for row in _field(data, "findings", list):
        fingerprint = Fingerprint(*(_field(row, key, str) for key in Fingerprint._fields))
        fingerprints[fingerprint] += _field(row, "count", int)
    baseline = Baseline(
        _field(data, "score", int, float),
        _field(data, "ownScore", bool),
        fingerprints,
        _field(data, "complete", bool),
        _field(data, "elided", int),
    )
    return baseline, version


def _field(data: Any, key: str, *types: type) -> Any:
    value: Any = data.get(key) if isinstance(data, dict) else None
    if type(value) not in types or (type(value) in (int, float) and not 0 <= value < 10**12):
        raise HooksealError(f'the baseline is damaged: "{key}" is missing or invalid', _HINT)
    return value
