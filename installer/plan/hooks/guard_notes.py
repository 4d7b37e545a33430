"""Notes on what keeps a hook from doing its job in one agent. They matter most for guards."""

import difflib
import re
from collections.abc import Iterator

from hookseal.adapters.agent import Agent
from hookseal.adapters.calls import GUARD_EVENTS, REFUSING_EVENTS, TOOL_EVENTS
from hookseal.adapters.diagnostic import Diagnostic, DiagnosticKind
from hookseal.adapters.tool import Hook
from hookseal.runtime.process.claude_input import TOOL_NAMES

# With this key in an entry, an agent does not wait for the hook.
BACKGROUND_KEY = "async"
# No table lists the tools of these kinds.
_UNLISTED_KINDS = ("mcp", "unknown")
_EVENTS_WITH_CONTEXT = ("session_start", "prompt_submit", "post_tool", "post_tool_failure")


def is_guard(hook: Hook) -> bool:
    """Return whether a hook is at an event where it can refuse what the agent is about to do."""
    return hook.on in REFUSING_EVENTS


def notes_on_hook(hook: Hook, agent: Agent, may_ask: bool) -> list[Diagnostic]:
    """Return the notes on a hook that the launcher runs, at an event that the agent has."""
    notes = list(_weakened_answers(hook, agent, may_ask))
    if hook.on in TOOL_EVENTS and not agent.bridge:
        notes += _lacking_tools(hook, agent)
        notes += _match_that_fits_no_tool(hook, agent)
    if hook.is_redaction:
        notes += _unredacted_kinds(hook, agent)
    return notes


def notes_on_entry(hook: Hook, agent: Agent) -> Iterator[Diagnostic]:
    """Yield the notes on a hook's event and `entry` keys. They apply to native hooks too."""
    if hook.on in GUARD_EVENTS and runs_in_background(hook, agent):
        yield Diagnostic(
            "not_enforced" if is_guard(hook) else "weakened",
            f"does not wait for a hook with `{BACKGROUND_KEY}`, which so denies nothing",
        )
    own_event = hook.on.partition(":")[2]
    known = [*agent.events.values(), *agent.other_events, *agent.unused_events.split()]
    if own_event and own_event not in known and not agent.closed_events:
        text = f"has no event {own_event} that hookseal knows of, so that hook may never run"
        near = difflib.get_close_matches(own_event, known, n=1, cutoff=0.8)
        hint = f"did you mean `{agent.name}:{near[0]}`?" if near else ""
        yield Diagnostic("likely_mistake", text, hint)


def notes_on_context(hook: Hook, agent: Agent) -> Iterator[Diagnostic]:
    """Yield a note if the agent cannot show the model what a hook prints at its event."""
    if hook.on in agent.context_at or hook.is_redaction:
        return
    text = f"passes no context to the model at {hook.on}"
    if hook.on in _EVENTS_WITH_CONTEXT:
        yield Diagnostic("weakened", text)
    elif hook.on == "pre_tool" and not hook.is_rule:
        yield Diagnostic("weakened", f"{text}, so that becomes a notice")


def runs_in_background(hook: Hook, agent: Agent) -> bool:
    """Return whether a hook's `entry` asks the agent not to wait for it."""
    return bool(hook.entry.get(agent.name, {}).get(BACKGROUND_KEY))


def _weakened_answers(hook: Hook, agent: Agent, may_ask: bool) -> Iterator[Diagnostic]:
    event = hook.on
    if event in GUARD_EVENTS and event not in agent.deny_at:
        instead = "context" if event in agent.context_at else "a notice"
        kind: DiagnosticKind = "not_enforced" if is_guard(hook) else "weakened"
        yield Diagnostic(kind, f"cannot deny at {event}, so a denial becomes {instead}")
    elif may_ask and (hook.ask or event == "pre_tool") and event not in agent.ask_at:
        yield Diagnostic("weakened", f"cannot ask at {event}, so `ask` becomes `deny`")


def _lacking_tools(hook: Hook, agent: Agent) -> Iterator[Diagnostic]:
    if not is_guard(hook):
        return
    its_kinds = {*" ".join(agent.tools.values()).split(), *_UNLISTED_KINDS}
    lacking = [kind for kind in hook.kinds if kind not in its_kinds]
    if not lacking:
        return
    if len(lacking) == len(hook.kinds):
        yield Diagnostic(
            "not_enforced", f"has no {' or '.join(lacking)} tool, so the guard never runs"
        )
    elif not hook.files:  # whose guard covers the shell in that tool's place
        text = f"has no {' or '.join(lacking)} tool, so the guard runs only for its other `tools`"
        yield Diagnostic("weakened", text)


def _unredacted_kinds(hook: Hook, agent: Agent) -> Iterator[Diagnostic]:
    its_kinds = {*" ".join(agent.tools.values()).split(), "mcp"}
    wanted = [kind for kind in hook.kinds or ("shell",) if kind in its_kinds]
    if lacking := [kind for kind in wanted if kind not in agent.redacts and not agent.ends_turn_at]:
        text = f"cannot redact the output of a {' or '.join(lacking)} tool, so the model sees it"
        yield Diagnostic("not_enforced", text, 'to keep a file from it, add pack = "secrets"')
    elif "redact" in agent.caveats:
        yield Diagnostic("caveat", agent.caveats["redact"])


def _match_that_fits_no_tool(hook: Hook, agent: Agent) -> Iterator[Diagnostic]:
    if not hook.match or not set(hook.kinds).isdisjoint(_UNLISTED_KINDS):
        return
    names = [
        name
        for name, kinds in agent.tools.items()
        if not hook.kinds or not set(hook.kinds).isdisjoint(kinds.split())
    ]
    if hook.protocol == "claude":
        names += TOOL_NAMES.values()
    may_be_for_mcp = not hook.kinds and re.search(r"(?i)mcp|__", hook.match)
    if not may_be_for_mcp and not any(re.search(hook.match, name) for name in names):
        yield Diagnostic(
            "likely_mistake",
            f"`match` is searched in a tool's name, and {hook.match!r} fits none that we know of",
            "to search a shell command, write `runs` or `command_match`",
        )
