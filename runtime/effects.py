"""What checks want done beside their verdict: a call rewritten, or its output redacted.

A new kind of answer is a field of `Effects`, a reader in `READERS`, and a step in `settle`. Each
agent's file then says whether it has that answer, and how it is spelt.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from hookseal.adapters.calls import Call, Verdict
from hookseal.adapters.payload import decoded, input_with_command
from hookseal.adapters.protocol import HookProtocol

Json = dict[str, Any]


class Effects(NamedTuple):
    command: str | None = None  # to run in the original's place
    output: str | None = None  # to give the model in the original's place
    # From a script that was written for Claude Code:
    tool_input: Json | None = None  # all of the call's new input, in this agent's own keys
    own_keys: Json | None = None  # parts of an answer that this agent takes as they are

    def after(self, earlier: "Effects | None") -> "Effects":
        """Those of two checks together. The later one has seen what the earlier one replaced."""
        if earlier is None:
            return self
        given = {key: value for key, value in self._asdict().items() if value is not None}
        given["own_keys"] = merged(earlier.own_keys or {}, self.own_keys or {}) or None
        return earlier._replace(**given)

    def applied_to(self, call: Call, agent: HookProtocol) -> Call:
        """The call as a later check is to see it."""
        if self.output is not None:
            call = call._replace(output=self.output)
        tool_input = self.new_input(call, agent)
        if tool_input is None:
            return call
        _, fields = agent.read_tool(call.native_tool or "", tool_input)
        fields.pop("files", None)
        if self.command is not None:
            fields["command"] = self.command
        return call._replace(**fields, raw=agent.with_field(call.raw, "input", tool_input))

    def new_input(self, call: Call, agent: HookProtocol) -> Json | None:
        if self.command is None:
            return self.tool_input
        given = self.tool_input or decoded(agent.field(call.raw, "input"))
        return input_with_command(given, self.command)


class BadAnswerError(Exception):
    """Its text follows the check's name."""


def _read_rewrite(stated: Json, event: str, call: Call) -> Effects:
    command = stated.get("command")
    if event != "pre_tool" or call.tool != "shell":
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
    verdict: Verdict
    keys: Json  # to add to the agent's answer for that verdict
    word: str = ""  # "rewrite" or "redact", if that is done


def settle(
    name: str, agent: HookProtocol, call: Call, verdict: Verdict, effects: Effects
) -> Settled:
    """Put the effects in the agent's own form, or where it lacks one, do the nearest safe thing."""
    keys = effects.own_keys or {}
    tool_input = effects.new_input(call, agent)
    if tool_input is not None and verdict.verdict != "deny":
        if not agent.rewrites:
            return Settled(_instead_of_rewrite(name, agent, call, verdict, effects), keys)
        return Settled(verdict, merged(keys, agent.rewrite(call, tool_input)), "rewrite")
    if effects.output is None:
        return Settled(verdict, keys)

    if call.event != "post_tool" or call.tool not in agent.redacts:
        lost = f"{name} would redact this output, but cannot here, so the model has seen it."
        return Settled(verdict._replace(notice=f"{verdict.notice}\n{lost}".strip()), keys)
    # Several agents drop a hook's other words once it has replaced the output.
    text = effects.output
    if verdict.reason and not agent.bridge:
        text, verdict = f"{text}\n\n{verdict.reason}", Verdict(notice=verdict.notice)
    return Settled(verdict, merged(keys, agent.redact(call, text or "(redacted)")), "redact")


def _instead_of_rewrite(
    name: str, agent: HookProtocol, call: Call, verdict: Verdict, effects: Effects
) -> Verdict:
    if effects.command is not None:
        reason = f"{name}: run this command instead:\n{effects.command}"
    else:
        reason = f"{name}: make this call with this input instead:\n{effects.tool_input}"
    reasons = "\n\n".join(filter(None, [reason, verdict.reason]))
    return agent.nearest(call.event, Verdict("deny", reasons, verdict.notice))


def merged(one: Json, other: Json) -> Json:
    """The keys of both, and of an object that both have. For any other key, `other` wins."""
    both = {**one, **other}
    for key in one.keys() & other.keys():
        if isinstance(one[key], dict) and isinstance(other[key], dict):
            both[key] = {**one[key], **other[key]}
    return both
