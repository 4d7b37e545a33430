"""What a command did, or found, in each file."""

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
