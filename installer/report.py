"""What a command reports: its change to each file, the state of each file, or a wrong call."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, get_args

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.formats.errors import HooksealError
from hookseal.formats.paths import dotted_as_given

State = Literal[
    "unreadable", "modified", "stale", "outdated", "missing", "installed", "wrapper", "custom"
]
Action = Literal["created", "updated", "deleted", "unchanged", "failed"]
# Worst first: a file with several entries has the state of the worst.
STATES: tuple[State, ...] = get_args(State)


class UsageError(HooksealError):
    """The command was given too little, or things that do not go together. It exits 2."""


class Edit(NamedTuple):
    """An entry that someone has edited.

    `path` has the keys that lead to it, and is empty for a block or a whole file. `diff` is against
    what hookseal wrote, or with no record of that against what it would write. `conflict` says
    that the edit keeps the entry from being upgraded or removed.
    """

    file: str
    path: tuple[Any, ...]
    line: int
    diff: str
    conflict: bool

    @property
    def subject(self) -> str:
        return f"our entry at `{dotted_as_given(self.path)}`" if self.path else "our entry"

    def as_error(self) -> HooksealError:
        """Return the message for a conflict."""
        cause = f"conflict: {self.subject} was edited by hand, so it is left as it is"
        hint = "to discard the edit, run the command again with --force, which keeps a copy"
        return HooksealError(cause, hint, self.file, self.line)

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "path": list(self.path)}


class Change(NamedTuple):
    """What happened to one file, or in a dry run what would.

    `action` is "created", "updated", "deleted", "unchanged" or "failed". `modified` says that the
    file still holds entries that someone edited, and `edits` describes them.
    """

    path: str
    action: Action
    agents: tuple[str, ...] = ()
    diff: str = ""
    modified: bool = False
    error: HooksealError | None = None
    edits: tuple[Edit, ...] = ()

    @property
    def conflict(self) -> bool:
        """Whether a hand edit kept an entry from being upgraded or removed."""
        return any(edit.conflict for edit in self.edits)

    def as_json(self) -> dict[str, Any]:
        error = self.error and {
            key: getattr(self.error, key) for key in ("cause", "hint", "file", "line", "column")
        }
        edits = [edit.as_json() for edit in self.edits]
        more = {"agents": list(self.agents), "error": error, "edits": edits}
        return {**self._asdict(), **more, "conflict": self.conflict}


class Report(NamedTuple):
    """The result of an install or an uninstall: a change for each file, and notes for the user."""

    name: str
    changes: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()
    dry_run: bool = False

    @property
    def ok(self) -> bool:
        """Whether everything was done: no file failed, and none has a conflict."""
        return not any(change.error or change.conflict for change in self.changes)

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
    edits: tuple[Edit, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether the entries are as they should be, and nothing keeps them from working."""
        return self.state in ("installed", "wrapper", "custom") and not self.problems

    def as_json(self) -> dict[str, Any]:
        edits = [edit.as_json() for edit in self.edits]
        return {**self._asdict(), "problems": list(self.problems), "edits": edits}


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
