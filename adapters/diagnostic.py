"""A diagnostic: one thing that the user should know about an installation.

A diagnostic is a problem when it keeps an entry from working, and otherwise a note. Code decides
by its kind, and never by its wording.
"""

from __future__ import annotations

from hookseal.formats.errors import HooksealError
from hookseal.formats.light_typing import Literal, NamedTuple

DiagnosticKind = Literal[
    # An entry does not work, and `hook doctor --fix` repairs it.
    "doubled",  # it is in its file twice
    "harmful",  # it does damage as it is written
    "misplaced",  # it is where the agent does not look
    # An entry does not work, and the user has to act.
    "cannot_start",  # the system or the launcher cannot start it
    "command_missing",
    "conflict",  # a hand edit keeps it from being upgraded or removed
    "file_rejected",  # the agent drops the file that holds it
    "hidden",  # the agent reads another file, or only a part of this one
    "hook_missing",  # the rules promise a hook that is not there
    "launcher_missing",
    "no_baseline",
    "not_enforced",  # the agent cannot apply a guard or a redaction
    "no_git",  # edits through the shell cannot be seen
    "project_gone",
    "runs_twice",
    "switched_off",
    "unreadable",
    "untrusted",  # the user has yet to approve it on this machine
    # The agent does less than the definition asks for.
    "caveat",
    "left_out",  # a part of the tool is not installed
    "weakened",  # a hook runs later, or to less effect
    # The definition is probably not what its author meant.
    "likely_mistake",
    "wide_reach",  # it affects other projects too
    # What a command chose or did.
    "agents_chosen",
    "backup",
    "baseline",
    "kept",  # something stays that the user might expect to go
    "replaced",
    "taken_over",
    # The circumstances of an installation.
    "broken_plugin",
    "git_exposes",  # git would commit a file that is meant for one user
    "git_ignores",  # git would not commit a file that is meant for the team
    "hides_users_config",
    "namesake",  # another tool has the same name
    "paused",
    "subfolder",
    "tied",
    "unknown_tools",
    "unlisted_agent",
    "other",  # from a plugin, which gives no kind
]


class Diagnostic(NamedTuple):
    """A problem or a note, with a hint on what to do, and the agent and file that it is about."""

    kind: DiagnosticKind
    text: str
    hint: str = ""
    agent: str = ""
    path: str = ""

    def __str__(self) -> str:
        """Return the public form, as in `Report.notes` and `Status.problems`."""
        return f"{self.text}\nhint: {self.hint}" if self.hint else self.text

    @classmethod
    def from_error(cls, kind: DiagnosticKind, error: HooksealError) -> Diagnostic:
        return cls(kind, error.message, error.hint)

    @classmethod
    def from_adapter(cls, given: Diagnostic | str) -> Diagnostic:
        """Return what an adapter yielded as a diagnostic. A plugin yields the public form."""
        if isinstance(given, Diagnostic):
            return given
        text, _, hint = given.partition("\nhint: ")
        return cls("untrusted" if text.startswith("untrusted") else "other", text, hint)

    def about(self, agent: str, path: str = "") -> Diagnostic:
        return self._replace(agent=agent, path=path)


def untrusted_folder(title: str) -> Diagnostic:
    """Return the problem of an agent that ignores a project's hooks until the user trusts it."""
    return Diagnostic(
        "untrusted",
        f"untrusted: {title} skips these hooks until you trust the project's folder",
        f"open {title} here once, and accept its question",
    )
