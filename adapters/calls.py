"""The hook process's types: a call comes in, checks give findings, a verdict goes out."""

from __future__ import annotations

import os

from hookseal.adapters.folders import home_folder, native_path
from hookseal.formats.light_typing import Any, Literal, NamedTuple, Self, get_args

Event = Literal[
    "session_start",
    "session_end",
    "prompt_submit",
    "pre_tool",
    "post_tool",
    "post_tool_failure",
    "permission_request",
    "stop",
    "subagent_start",
    "subagent_stop",
    "pre_compact",
    "notification",
]
ToolKind = Literal[
    "shell",
    "file_write",
    "file_edit",
    "file_read",
    "search",
    "web",
    "mcp",
    "subagent",
    "unknown",
]
VerdictWord = Literal["nothing", "context", "ask", "deny"]
Severity = Literal["error", "warning"]


EVENTS: tuple[Event, ...] = get_args(Event)
TOOL_EVENTS: tuple[Event, ...] = (
    "pre_tool",
    "post_tool",
    "post_tool_failure",
    "permission_request",
)
STOP_EVENTS: tuple[Event, ...] = ("stop", "subagent_stop")
AFTER_A_TOOL: tuple[Event, ...] = ("post_tool", "post_tool_failure")
BEFORE_A_TOOL: tuple[Event, ...] = ("pre_tool", "permission_request")
# At these events a denial refuses something. At a stop, it keeps the agent working instead.
REFUSING_EVENTS: tuple[Event, ...] = ("prompt_submit", *BEFORE_A_TOOL)
GUARD_EVENTS: tuple[Event, ...] = (*REFUSING_EVENTS, *STOP_EVENTS)
KINDS: tuple[ToolKind, ...] = get_args(ToolKind)
EDITS: tuple[ToolKind, ...] = ("file_write", "file_edit")
# The kinds of tool that may change files without naming them.
CHANGE_UNKNOWN_FILES: tuple[ToolKind, ...] = ("shell", "mcp", "subagent", "unknown")
_FILE_KINDS = (*EDITS, "file_read", "search")
# The ready-made guards, and those of them that are only about commands.
Pack = Literal["git", "files", "secrets"]
PACKS: tuple[Pack, ...] = get_args(Pack)
SHELL_PACKS = ("git", "files")
# From the weakest to the strongest.
VERDICTS: tuple[VerdictWord, ...] = get_args(VerdictWord)
# The severities that linters use. All but "error" count as a warning.
_SEVERITY_WORDS = ("error", "fatal", "warning", "warn", "info", "note", "hint")


def kinds_of_hook(event: str, hook: Any) -> tuple[str, ...]:
    """Return the kinds of tool that a hook or its check runs for. An empty tuple means all."""
    if hook.command_match or hook.runs or hook.pack in SHELL_PACKS:
        return ("shell",)
    if not hook.tools:
        return EDITS if event == "post_tool" and not (hook.match or hook.is_redaction) else ()
    # What a file tool may not do to a guarded file, a shell command may not either.
    is_file_guard = hook.files and event in BEFORE_A_TOOL and hook.protocol == "hookseal"
    if is_file_guard and not hook.match and not set(hook.tools).isdisjoint(_FILE_KINDS):
        return tuple(dict.fromkeys([*hook.tools, "shell"]))
    return tuple(hook.tools)


class Redirection(NamedTuple):
    """A command's `> out.txt`, with the operator and the target apart."""

    operator: str
    target: str


class ShellCommand(NamedTuple):
    """One simple command that a call would run: its words without quotes or wrappers, and where."""

    words: list[str]
    folder: str | None  # None after a `cd` to a variable
    redirections: list[Redirection]


class Call(NamedTuple):
    """One event, with the same fields for every agent. `files` are absolute paths."""

    agent: str
    event: str
    tool: str | None = None
    native_tool: str | None = None
    call_id: str | None = None
    files: tuple[str, ...] = ()
    command: str | None = None
    content: str | None = None
    old: str | None = None
    new: str | None = None
    prompt: str | None = None
    output: str | None = None
    exit_code: int | None = None
    transcript: str | None = None
    cwd: str = ""
    project: str = ""
    session: str = ""
    raw: Any = None

    @property
    def folder(self) -> str:
        """The folder in which the call's command starts: one that its input names, or `cwd`."""
        from hookseal.adapters.payload import folder_in
        from hookseal.adapters.registry import load_agent

        named = folder_in(load_agent(self.agent).field(self.raw, "input")) if self.raw else ""
        return os.path.normpath(os.path.join(self.cwd, native_path(named))) if named else self.cwd

    @property
    def commands(self) -> list[ShellCommand]:
        """The simple commands that `command` would run. The shell's grammar is loaded for this."""
        if not self.command:
            return []
        from hookseal.adapters.commands_run import commands_run

        return [
            ShellCommand(
                run.texts,
                run.folder.path if run.folder.is_known else None,
                [Redirection(each.operator, each.target.text) for each in run.command.redirections],
            )
            for run in commands_run(self.command, self.folder, home_folder(os.environ))
            if run.command.words or run.command.redirections
        ]


class _VerdictFields(NamedTuple):
    """The tuple behind a verdict."""

    verdict: VerdictWord = "nothing"
    reason: str = ""
    notice: str = ""


class Verdict(_VerdictFields):
    """A check's answer: "nothing", "context" for the model, "ask", or "deny".

    At a stop, "deny" means keep working. `reason` is for the model and `notice` for the person.
    """

    __slots__ = ()

    def __new__(cls, verdict: VerdictWord = "nothing", reason: str = "", notice: str = "") -> Self:
        if str(verdict) == "allow":
            import warnings

            text = 'no answer approves a call, so Verdict("allow") is no opinion: return None'
            warnings.warn(text, stacklevel=2)
        return tuple.__new__(cls, (verdict, reason, notice))


def verdict_as_json(verdict: Verdict) -> dict[str, str]:
    """Return a verdict in the JSON form of the generic bridge, the plugins and handlers."""
    return {"verdict": verdict.verdict, "reason": verdict.reason, "notice": verdict.notice}


class _FindingFields(NamedTuple):
    """The part of a finding that is a tuple."""

    file: str
    line: int | None = None
    rule: str = ""
    message: str = ""
    severity: str = "error"
    fixable: bool = False


class Finding(_FindingFields):
    """One thing that a check reports. `severity` is "error" or "warning".

    `column` and `detail` (what else the fix needs: notes, help, a replacement) are keyword-only.
    They are not in the tuple, so a finding unpacks, compares and hashes as its six fields.
    """

    column: int | None = None
    detail: str = ""

    def __new__(
        cls,
        file: str,
        line: int | None = None,
        rule: str = "",
        message: str = "",
        severity: Severity = "error",
        fixable: bool = False,
        *,
        column: int | None = None,
        detail: str = "",
    ) -> Self:
        if isinstance(rule, int) and str(severity).lower() not in _SEVERITY_WORDS:
            raise TypeError(f"a Finding's third field is its rule: pass column={rule} by keyword")
        finding = tuple.__new__(cls, (file, line, rule, message, severity, fixable))
        finding._attach(column, detail)
        return finding

    def _attach(self, column: int | None, detail: str) -> None:
        if column is not None:
            object.__setattr__(self, "column", column)
        if detail:
            object.__setattr__(self, "detail", detail)

    def _attached(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in ("column", "detail") if name in vars(self)}

    def _replace(self, /, **changes: Any) -> Self:
        column = changes.pop("column", self.column)
        detail = changes.pop("detail", self.detail)
        finding = super()._replace(**changes)
        finding._attach(column, detail)
        return finding

    __replace__ = _replace  # for copy.replace

    def _asdict(self) -> dict[str, Any]:
        """Return the six fields, and `column` and `detail` if they are set."""
        return {**super()._asdict(), **self._attached()}

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._asdict().items())
        return f"{type(self).__name__}({fields})"

    def __setattr__(self, name: str, value: object) -> None:
        # A subclass may keep attributes of its own.
        if type(self) is Finding or name in ("column", "detail"):
            raise AttributeError(f"cannot set {name!r}: use _replace")
        super().__setattr__(name, value)
