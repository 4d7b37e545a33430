"""Counting findings in a way that stays the same when their lines move."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

from hookseal.adapters.calls import Finding
from hookseal.runtime.findings.baseline import identity_of
from hookseal.runtime.session import state as run_state

# How many findings have each `key_of`. It can be stored, and holds no message.
Tally = Counter[str]
_MAX_CACHED = 50_000


@lru_cache(_MAX_CACHED)
def kind_of(finding: Finding) -> str:
    """Return a key for a finding's rule, and its message without numbers."""
    return run_state.short_key(" ".join(identity_of(finding)))


@lru_cache(_MAX_CACHED)
def key_of(finding: Finding) -> str:
    return f"{kind_of(finding)} {finding.file}"


def file_in(key: str) -> str:
    return key.partition(" ")[2]


def tally_of(findings: Iterable[Finding]) -> Tally:
    return Counter(map(key_of, findings))


def by_kind(tally: Tally) -> Counter[str]:
    """Return the counts for each `kind_of`, whatever the file."""
    kinds: Counter[str] = Counter()
    for key, count in tally.items():
        kinds[key.partition(" ")[0]] += count
    return kinds


def in_files(tally: Tally, files: Iterable[str]) -> Tally:
    wanted = set(files)
    return Counter({key: count for key, count in tally.items() if file_in(key) in wanted})


def renamed(tally: Tally, new_names: Mapping[str, str]) -> Tally:
    """Return the tally with each file under its new name, if it has one."""
    moved: Tally = Counter()
    for key, count in tally.items():
        kind, _, file = key.partition(" ")
        moved[f"{kind} {new_names.get(file, file)}"] += count
    return moved
