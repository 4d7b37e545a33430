"""The bridge for anyone's own agent or CI: a call as JSON in, a verdict as JSON out."""

from hookseal.adapters.agent import Agent
from hookseal.adapters.calls import (
    EVENTS,
    GUARD_EVENTS,
    KINDS,
    TOOL_EVENTS,
    Call,
    Event,
    Verdict,
    verdict_as_json,
)
from hookseal.adapters.protocol import Json


class Generic(Agent):
    name = "generic"
    title = "Your own agent or CI"
    bridge = "pipe a call to `hookseal-run --agent generic`; see docs/library.md"

    events = {event: event for event in EVENTS}
    fields = {
        "event": "event",
        "session": "session",
        "project": "project",
        "transcript": "transcript",
        "native_tool": "native_tool",
        "call_id": "call_id",
        "files": "files",
        "output": "output",
        "repeated": "repeated",
        "mode": "mode",
        "subagent": "subagent",
    }
    encodes_output = False
    context_at: tuple[Event, ...] = EVENTS
    deny_at: tuple[Event, ...] = GUARD_EVENTS
    ask_at: tuple[Event, ...] = ("pre_tool",)
    reports_failed_calls = True
    subagent_calls = "tagged"
    exit_codes = {"context": 1, "deny": 2, "ask": 3, "rewrite": 4, "redact": 5}
    rewrites = True
    redacts: tuple[str, ...] = KINDS

    def read(self, payload: Json, event: str) -> tuple[Call, list[str]]:
        call, kinds = super().read(payload, event)
        # A misspelt word would match no check, and so pass for a clean result.
        for key, known in (("event", EVENTS), ("tool", KINDS)):
            if payload.get(key) not in (None, *known):
                raise ValueError(f"`{key}` is not one of {', '.join(known)}")
        kind = payload.get("tool") or _implied_kind(payload, call)
        if kind:
            kinds = [kind]
        given: Json = {}
        for key in ("command", "content", "old", "new"):
            if isinstance(payload.get(key), str):
                given[key] = payload[key]
        if isinstance(payload.get("exit_code"), int):
            given["exit_code"] = payload["exit_code"]
        return call._replace(tool=kinds[0] if kinds else None, **given), kinds

    def answer(self, call: Call, verdict: Verdict) -> Json:
        return verdict_as_json(verdict)

    def rewrite(self, call: Call, tool_input: Json) -> Json:
        return {"verdict": "rewrite", "command": tool_input["command"]}

    def redact(self, call: Call, text: str) -> Json:
        return {"verdict": "redact", "output": text}


def _implied_kind(payload: Json, call: Call) -> str | None:
    """Return the tool kind of a call that does not name one, going by its other fields."""
    if call.event not in TOOL_EVENTS:
        return None
    if payload.get("command"):
        return "shell"
    if call.files:
        return "file_edit"
    return None


AGENT = Generic()
