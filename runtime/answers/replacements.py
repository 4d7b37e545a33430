"""What checks want done beside their verdict: a call rewritten, or its output redacted.

A new kind of answer is a field of `Effects`, a reader in `READERS`, and a step in `settle`. Each
agent's file then says whether it has that answer, and how it is spelt.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping

from hookseal.adapters.calls import Call, Verdict
from hookseal.adapters.payload import decoded, input_with_command, pick
from hookseal.adapters.protocol import HookProtocol
from hookseal.formats.light_typing import Any, NamedTuple

Json = dict[str, Any]

# Where two answers have one of these keys, their texts add up, or the later value stays whole.
_TEXTS = ("additionalContext", "reason", "stopReason")
_WHOLE_VALUES = ("updatedInput", "updatedToolOutput")
_FOR_THE_MODEL = ("reason", "hookSpecificOutput.additionalContext")


class Effects(NamedTuple):
    """What checks want replaced in a call. None means that the part stays as it is."""

    command: str | None = None  # to run in the original's place
    output: str | None = None  # to give the model in the original's place
    # From a script that was written for Claude Code:
    tool_input: Json | None = None  # all of the call's new input, in this agent's own keys
    unfit_input: Json | None = None  # a new input that those keys cannot hold
    own_keys: Json | None = None  # parts of an answer that this agent takes as they are
    own_output: Any = None  # `output`, in the shape of the tool's own result

    def after(self, earlier: Effects | None) -> Effects:
        """Return these effects on top of an earlier check's, whose replacements this one saw."""
        if earlier is None:
            return self
        given = {key: value for key, value in self._asdict().items() if value is not None}
        given["own_keys"] = merged(earlier.own_keys or {}, self.own_keys or {}) or None
        if self.tool_input is not None:
            given["command"] = self.command
        if self.output is not None:
            given["own_output"] = self.own_output
        return earlier._replace(**given)

    def seen_by(self, protocol: str) -> Effects:
        """Return what a later check sees. Claude Code's scripts never see each other's input."""
        return self._replace(tool_input=None) if protocol == "claude" else self

    def only_redaction(self) -> Effects:
        return Effects(output=self.output, own_output=self.own_output)

    def applied_to(self, call: Call, agent: HookProtocol) -> Call:
        """Return the call as a later check is to see it."""
        if self.output is not None:
            call = call._replace(output=self.output, raw=self._redacted_payload(call, agent))
        tool_input = self.new_input(call, agent)
        if tool_input is None:
            return call
        _, fields = agent.read_tool(call.native_tool or "", tool_input)
        fields.pop("files", None)
        if self.command is not None:
            fields["command"] = self.command
        return call._replace(**fields, raw=agent.with_field(call.raw, "input", tool_input))

    def _redacted_payload(self, call: Call, agent: HookProtocol) -> Any:
        """Return the payload with the redaction in it, so that no later script undoes that."""
        if not agent.speaks_claude:
            return call.raw
        response = self.own_output
        if response is None and call.tool in agent.redacts:
            answer = agent.redact(call, self.output or "")
            response = pick(answer, "hookSpecificOutput.updatedToolOutput")
        return call.raw if response is None else agent.with_field(call.raw, "output", response)

    def new_call_as_text(self, call: Call, agent: HookProtocol) -> str:
        """Return the new command, or else the new input; "" if the call stays as it is."""
        command = self.applied_to(call, agent).command
        if command != call.command:
            return command or ""
        tool_input = self.tool_input if self.unfit_input is None else self.unfit_input
        return "" if tool_input is None else json.dumps(tool_input, ensure_ascii=False)

    @property
    def context(self) -> str:
        """What `own_keys` says to the model."""
        texts = [pick(self.own_keys, path) for path in _FOR_THE_MODEL]
        return "\n\n".join(filter(None, texts))

    def new_input(self, call: Call, agent: HookProtocol) -> Json | None:
        if self.command is None:
            return self.tool_input
        given = self.tool_input or decoded(agent.field(call.raw, "input"))
        return input_with_command(given, self.command)


class BadAnswerError(Exception):
    """A check stated an answer that cannot be used. The message follows the check's name."""


def _read_rewrite(stated: Json, event: str, call: Call) -> Effects:
    command = stated.get("command")
    if event != "pre_tool" or call.command is None:
        raise BadAnswerError('answered "rewrite", which is only for before a shell call')
    if not isinstance(command, str) or not command.strip() or "\0" in command:
        raise BadAnswerError('answered "rewrite" with no `command`')
    return Effects(command=None if command == call.command else command)


def _read_redact(stated: Json, event: str, call: Call) -> Effects:
    output = stated.get("output")
    if event not in ("post_tool", "post_tool_failure"):
        raise BadAnswerError('answered "redact", which is only for after a tool')
    if not isinstance(output, str):
        raise BadAnswerError('answered "redact" with no `output`')
    return Effects(output=None if output == call.output else output)


# By the word that a check gives as its verdict.
READERS: Mapping[str, Callable[[Json, str, Call], Effects]] = {
    "rewrite": _read_rewrite,
    "redact": _read_redact,
}


class Settled(NamedTuple):
    """A verdict and its effects, in a form that the agent supports."""

    verdict: Verdict
    keys: Json  # to add to the agent's answer for that verdict
    word: str = ""  # "rewrite", "redact" or "context", if the keys do that


def settle(
    name: str, agent: HookProtocol, call: Call, verdict: Verdict, effects: Effects
) -> Settled:
    """Put the effects in the agent's own form, or where it lacks one, do the nearest safe thing."""
    keys = effects.own_keys or {}
    tool_input = effects.new_input(call, agent)
    if effects.unfit_input is not None and verdict.verdict != "deny":
        return Settled(_instead_of_rewrite(name, agent, call, verdict, effects), keys)
    if tool_input is not None and verdict.verdict != "deny":
        if not agent.can_rewrite(call):
            return Settled(_instead_of_rewrite(name, agent, call, verdict, effects), keys)
        return Settled(verdict, merged(keys, agent.rewrite(call, tool_input)), "rewrite")
    if effects.output is None:
        is_context = verdict.verdict == "nothing" and effects.context
        return Settled(verdict, keys, "context" if is_context else "")
    return _redacted(name, agent, call, verdict, effects)


def _redacted(
    name: str, agent: HookProtocol, call: Call, verdict: Verdict, effects: Effects
) -> Settled:
    keys = effects.own_keys or {}
    if effects.own_output is not None:
        redaction = agent.specific(call, updatedToolOutput=effects.own_output)
        return Settled(verdict, merged(keys, redaction), "redact")

    if not agent.can_redact(call):
        lost = f"{name} would redact this output, but cannot here, so the model has seen it."
        return Settled(verdict._replace(notice=f"{verdict.notice}\n{lost}".strip()), keys)
    # Several agents drop a hook's other words once it has replaced the output.
    text = effects.output or ""
    if verdict.reason and not agent.bridge:
        text, verdict = f"{text}\n\n{verdict.reason}", Verdict(notice=verdict.notice)
    return Settled(verdict, merged(keys, agent.redact(call, text or "(redacted)")), "redact")


def _instead_of_rewrite(
    name: str, agent: HookProtocol, call: Call, verdict: Verdict, effects: Effects
) -> Verdict:
    advice = "make this call with this input"
    if effects.applied_to(call, agent).command != call.command:
        advice = "run this command"
    reason = f"{name}: {advice} instead:\n{effects.new_call_as_text(call, agent)}"
    reasons = "\n\n".join(filter(None, [reason, verdict.reason]))
    return agent.nearest(call.event, Verdict("deny", reasons, verdict.notice))


def merged(one: Json, other: Json) -> Json:
    """Return two answers as one. Objects and texts add up; for any other key, `other` wins."""
    both = {**one, **other}
    for key in one.keys() & other.keys():
        first, second = one[key], other[key]
        if isinstance(first, dict) and isinstance(second, dict) and key not in _WHOLE_VALUES:
            both[key] = merged(first, second)
        elif key in _TEXTS and first != second:
            both[key] = f"{first}\n\n{second}"
    return both
