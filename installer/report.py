"""What a command did, or found, in each file."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from hookseal.formats.errors import HooksealError

# Worst first: a file with several entries has the state of the worst.
STATES = (
    "unreadable",
    "modified",
    "stale",
    "outdated",
    "missing",
    "installed",
    "wrapper",
    "custom",
)


class Change(NamedTuple):
    """What happened to one file, or in a dry run what would.

    `action` is "created", "updated", "deleted", "unchanged" or "failed". `modified` says that the
    file holds an entry that someone edited, and which was left as it is.
    """

    path: str
    action: str
    agents: tuple[str, ...] = ()
    diff: str = ""
    modified: bool = False
    error: HooksealError | None = None

    def as_json(self) -> dict[str, Any]:
        error = self.error and {
            key: getattr(self.error, key) for key in ("cause", "hint", "file", "line", "column")
        }
        return {**self._asdict(), "agents": list(self.agents), "error": error}


class Report(NamedTuple):
    """The result of an install or an uninstall: a change for each file, and notes for the user."""

    name: str
    changes: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()
    dry_run: bool = False

    @property
    def ok(self) -> bool:
        """Whether everything was done: no file failed, and none was left for a hand edit."""
        return not any(change.error or change.modified for change in self.changes)

    @property
    def diff(self) -> str:
        return "".join(change.diff for change in self.changes)

    def as_json(self) -> dict[str, Any]:
        changes = [change.as_json() for change in self.changes]
        return {**self._asdict(), "ok": self.ok, "changes": changes, "notes": list(self.notes)}


class Status(NamedTuple):
    """How one tool stands in one file, for one agent. `place` has no agent and no scope."""

    name: str
    agent: str | None
    scope: str | None
    path: str
    state: str
    problems: tuple[str, ...] = ()
    last_fired: str | None = None

    @property
    def ok(self) -> bool:
        return self.state in ("installed", "wrapper", "custom") and not self.problems

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "problems": list(self.problems)}


def worst(states: list[str]) -> str:
    """A file that has some of what is wanted, but not all, is outdated."""
    state = min(states, key=STATES.index)
    return "outdated" if state == "missing" and "installed" in states else state


def unified_diff(label: str, old: str | None, new: str | None) -> str:
    """A diff that `patch` and `git apply` take."""
    sides = [_lines(text or "") for text in (old, new)]
    # Only the part that differs goes to difflib, whose cost can be quadratic.
    head = max(0, _shared(*sides) - 3)
    tail = max(0, _shared(sides[0][head:][::-1], sides[1][head:][::-1]) - 3)
    a, b = (side[head : len(side) - tail] for side in sides)
    names = [
        "/dev/null" if text is None else label if label.startswith("/") else f"{side}/{label}"
        for side, text in (("a", old), ("b", new))
    ]
    tab = "\t" if " " in label else ""
    out = [f"--- {names[0]}{tab}\n+++ {names[1]}{tab}\n"]
    for hunk in _hunks(a, b):
        spans = (
            _span(head + hunk[0][1], head + hunk[-1][2]),
            _span(head + hunk[0][3], head + hunk[-1][4]),
        )
        out.append(f"@@ -{spans[0]} +{spans[1]} @@\n")
        for tag, i, j, k, m in hunk:
            marked = [(" ", a[i:j])] if tag == "equal" else [("-", a[i:j]), ("+", b[k:m])]
            out += [mark + _ended(line) for mark, lines in marked for line in lines]
    return "".join(out) if len(out) > 1 else ""


def _hunks(a: list[str], b: list[str]) -> Iterable[Sequence[tuple[str, int, int, int, int]]]:
    if not (a and b):
        return [[("replace", 0, len(a), 0, len(b))]] if a or b else []
    from difflib import SequenceMatcher

    return SequenceMatcher(None, a, b).get_grouped_opcodes()


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + [last] * bool(last)


def _shared(a: list[str], b: list[str]) -> int:
    return next(
        (n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b))
    )


def _span(start: int, end: int) -> str:
    return f"{start + 1}" if end - start == 1 else f"{start + (end > start)},{end - start}"


def _ended(line: str) -> str:
    return line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
