"""What a run answers, up to the JSON in the agent's own form."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hookseal.adapters.calls import Call, Verdict

if TYPE_CHECKING:
    from hookseal.adapters.agent import Agent
    from hookseal.adapters.protocol import Json
    from hookseal.runtime.answers.replacements import Effects


class Response:
    """Whom to answer, about what, and how. `word` is the verdict's, or "rewrite" or "redact"."""

    def __init__(self, agent: Agent, call: Call, verdict: Verdict) -> None:
        self.agent = agent
        self.call = call
        self.verdict = verdict
        self.word: str = verdict.verdict
        self.effects: Effects | None = None
        self._keys: Json = {}

    def add_effects(self, name: str, effects: Effects) -> None:
        from hookseal.runtime.answers.replacements import settle

        self.verdict, self._keys, word = settle(name, self.agent, self.call, self.verdict, effects)
        self.effects = effects
        self.word = word if word and self.verdict.verdict != "ask" else self.verdict.verdict

    def answer(self) -> Json | None:
        """What to print, in the agent's own form."""
        said = self.agent.answer(self.call, self.verdict)
        if said is None and not self._keys and self.verdict.notice:
            return self.agent.lone_notice(self.call, self.verdict.notice)
        if not self._keys:
            return said
        from hookseal.runtime.answers.replacements import merged

        if self.verdict.verdict in ("ask", "deny"):
            return merged(self._keys, said or {})
        # Some agents' word for no opinion is "allow", which a rewritten call must not get.
        no_opinion = self.agent.nothing(self.call) or {}
        return merged({k: v for k, v in (said or {}).items() if k not in no_opinion}, self._keys)
