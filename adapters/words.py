"""The hook process's words: a call comes in, checks give findings, a verdict goes out."""

from hookseal.adapters.records import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

EVENTS = (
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
TOOL_EVENTS = ("pre_tool", "post_tool", "post_tool_failure", "permission_request")
STOP_EVENTS = ("stop", "subagent_stop")
GUARD_EVENTS = ("prompt_submit", "pre_tool", "permission_request", *STOP_EVENTS)
KINDS = (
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
EDITS = ("file_write", "file_edit")
VERDICTS = ("nothing", "context", "ask", "deny")


class Call(NamedTuple):
    """One event, in the same words for every agent. `files` are absolute paths."""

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

    verdict: str = "nothing"
    reason: str = ""
    notice: str = ""


class Finding(NamedTuple):
    """One thing that a check reports. `severity` is "error" or "warning"."""

    file: str
    line: int | None = None
    rule: str = ""
    message: str = ""
    severity: str = "error"
    fixable: bool = False
