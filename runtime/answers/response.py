"""An entry's response to a call, and that response as JSON in the agent's own form."""

from __future__ import annotations

from hookseal.adapters.calls import Call, Verdict
from hookseal.formats.light_typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from hookseal.adapters.agent import Agent
    from hookseal.adapters.protocol import Json
    from hookseal.runtime.answers.replacements import Effects


class Response(NamedTuple):
    """Which agent to answer, about which call, and with what."""

    agent: Agent
    call: Call
    verdict: Verdict = Verdict()
    effects: Effects | None = None
    keys: Json | None = None  # the effects, in the agent's own form
    action: str = ""  # "rewrite", "redact" or "context", if the keys do that

    @property
    def word(self) -> str:
        """What the response does, in one word. A question to the person outranks an action."""
        if self.action and self.verdict.verdict != "ask":
            return self.action
        return self.verdict.verdict

    def with_effects(self, name: str, effects: Effects | None) -> Response:
        """Return the response with a rewrite or a redaction by the tool of that name."""
        if effects is None:
            return self
        from hookseal.runtime.answers.replacements import settle

        verdict, keys, action = settle(name, self.agent, self.call, self.verdict, effects)
        return self._replace(verdict=verdict, effects=effects, keys=keys, action=action)

    def answer(self) -> Json | None:
        """Return the JSON to print, or None to print nothing."""
        answer = self.agent.answer(self.call, self.verdict)
        if answer is None and not self.keys and self.verdict.notice:
            return self.agent.lone_notice(self.call, self.verdict.notice)
        if not self.keys:
            return answer
        from hookseal.runtime.answers.replacements import merged

        if self.verdict.verdict in ("ask", "deny"):
            return merged(self.keys, answer or {})
        # Some agents' word for no opinion is "allow", which a rewritten call must not get.
        no_opinion = self.agent.nothing(self.call) or {}
        return merged({k: v for k, v in (answer or {}).items() if k not in no_opinion}, self.keys)
