"""What a headless run reports, in the same words for every agent."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Literal


@dataclass(frozen=True)
class Event:
    type: ClassVar[str]

    def to_json(self) -> dict[str, Any]:
        return {"type": self.type, **asdict(self)}


@dataclass(frozen=True)
class SessionStarted(Event):
    """The session's id, to pass as `resume`. Some agents give it only at the end."""

    type = "session.started"
    session_id: str


@dataclass(frozen=True)
class Message(Event):
    """The model's text: a whole message, or with `delta` the next piece of one."""

    type = "message"
    text: str
    delta: bool = False


@dataclass(frozen=True)
class ToolCall(Event):
    type = "tool.call"
    id: str
    name: str
    input: Any = None


@dataclass(frozen=True)
class ToolResult(Event):
    type = "tool.result"
    id: str
    output: str = ""
    is_error: bool = False


@dataclass(frozen=True)
class Usage(Event):
    """Tokens as the agent counts them: for one request, or with `cumulative` for the run so far."""

    type = "usage"
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost_usd: float | None = None
    cumulative: bool = False


@dataclass(frozen=True)
class Error(Event):
    """A fatal error fails the run, whatever the exit code. Any other is a warning."""

    type = "error"
    message: str
    fatal: bool = True


RunStatus = Literal["completed", "failed", "timeout", "cancelled"]


@dataclass(frozen=True)
class Result:
    """How a run ended. `text` is the model's last message."""

    status: RunStatus
    text: str = ""
    session_id: str | None = None
    usage: Usage | None = None
    error: str | None = None
    exit_code: int | None = None
    version: str = ""

    def to_json(self) -> dict[str, Any]:
        return {"type": "result", **asdict(self)}


class Summary:
    """Collects the parts of a result from events, without keeping the events."""

    def __init__(self) -> None:
        self.session_id: str | None = None
        self.usage: Usage | None = None
        self.error: str | None = None
        self._pieces: list[str] = []
        self._is_in_message = False

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def add(self, event: Event) -> None:
        match event:
            case SessionStarted():
                self.session_id = event.session_id
            case Message():
                if not (event.delta and self._is_in_message):
                    self._pieces.clear()
                self._pieces.append(event.text)
                self._is_in_message = event.delta
            case ToolCall():
                self._is_in_message = False
            case Usage():
                self.usage = event if event.cumulative else _sum(self.usage or Usage(), event)
            case Error(fatal=True):
                self.error = self.error or event.message or "the agent reported an error"


def _sum(before: Usage, more: Usage) -> Usage:
    costs = [cost for cost in (before.cost_usd, more.cost_usd) if cost is not None]
    return Usage(
        before.input_tokens + more.input_tokens,
        before.output_tokens + more.output_tokens,
        before.cached_tokens + more.cached_tokens,
        sum(costs) if costs else None,
        cumulative=True,
    )
