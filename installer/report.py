"""What a command reports: its change to each file, the state of each file, or a wrong call."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, get_args

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.formats.errors import HooksealError

State = Literal[
    "unreadable", "modified", "stale", "outdated", "missing", "installed", "wrapper", "custom"
]
Action = Literal["created", "updated", "deleted", "unchanged", "failed"]
# Worst first: a file with several entries has the state of the worst.
STATES: tuple[State, ...] = get_args(State)


class UsageError(HooksealError):
    """The command was given too little, or things that do not go together. It exits 2."""


class Change(NamedTuple):
    """What happened to one file, or in a dry run what would.

    `action` is "created", "updated", "deleted", "unchanged" or "failed". `modified` says that the
    file holds an entry that someone edited, and which was left as it is.
    """

    path: str
    action: Action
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
        """The unified diff of all files."""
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
    state: State
    problems: tuple[str, ...] = ()
    last_fired: str | None = None

    @property
    def ok(self) -> bool:
        """Whether the entries are as they should be, and nothing keeps them from working."""
        return self.state in ("installed", "wrapper", "custom") and not self.problems

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "problems": list(self.problems)}


def worst(states: Iterable[State]) -> State:
    return min(states, key=STATES.index)


def state_of_file(states: list[State]) -> State:
    """Return a file's state from its entries'. With only some of them there, it is outdated."""
    state = worst(states)
    if state == "missing" and "installed" in states:
        return "outdated"
    return state


def render_notes(notes: Iterable[Diagnostic]) -> list[str]:
    """Return the notes in their public form: each once, after the agents that it is about."""
    agents: dict[str, list[str]] = {}
    for note in notes:
        named = agents.setdefault(str(note), [])
        if note.agent and note.agent not in named:
            named.append(note.agent)
    return [f"{', '.join(named)}: {text}" if named else text for text, named in agents.items()]
