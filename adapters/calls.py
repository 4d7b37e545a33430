"""The hook process's types: a call comes in, checks give findings, a verdict goes out."""

from hookseal.adapters._namedtuple import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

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
else:  # the hook process does not import `typing`
    Event = ToolKind = VerdictWord = str

EVENTS: tuple[Event, ...] = (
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
)
TOOL_EVENTS: tuple[Event, ...] = (
    "pre_tool",
    "post_tool",
    "post_tool_failure",
    "permission_request",
)
STOP_EVENTS: tuple[Event, ...] = ("stop", "subagent_stop")
GUARD_EVENTS: tuple[Event, ...] = ("prompt_submit", "pre_tool", "permission_request", *STOP_EVENTS)
KINDS: tuple[ToolKind, ...] = (
    "shell",
    "file_write",
    "file_edit",
    "file_read",
    "search",
    "web",
    "mcp",
    "subagent",
    "unknown",
)
EDITS: tuple[ToolKind, ...] = ("file_write", "file_edit")
# The kinds of tool that may change files without naming them.
UNNAMING_KINDS: tuple[ToolKind, ...] = ("shell", "mcp", "subagent", "unknown")
# From the weakest to the strongest.
VERDICTS: tuple[VerdictWord, ...] = ("nothing", "context", "ask", "deny")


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
    raw: "Any" = None


class Verdict(NamedTuple):
    """A check's answer: "nothing", "context" for the model, "ask", or "deny".

    At a stop, "deny" means keep working. `reason` is for the model and `notice` for the person.
    """

    verdict: VerdictWord = "nothing"
    reason: str = ""
    notice: str = ""


def verdict_as_json(verdict: Verdict) -> dict[str, str]:
    """The released format that the generic bridge, the JavaScript plugins and handlers use."""
    return {"verdict": verdict.verdict, "reason": verdict.reason, "notice": verdict.notice}


class Finding(NamedTuple):
    """One thing that a check reports. `severity` is "error" or "warning"."""

    file: str
    line: int | None = None
    rule: str = ""
    message: str = ""
    severity: str = "error"
    fixable: bool = False
