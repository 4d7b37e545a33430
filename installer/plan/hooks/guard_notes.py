"""What keeps a hook from doing its job in one agent. A guard that is silently void does harm."""

import re
from collections.abc import Iterator

from hookseal.adapters.agent import Agent
from hookseal.adapters.calls import GUARD_EVENTS, REFUSING_EVENTS, TOOL_EVENTS
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.tool import Hook

# No table lists the tools of these kinds.
_OPEN_KINDS = ("mcp", "unknown")


def is_guard(hook: Hook) -> bool:
    return hook.on in REFUSING_EVENTS


def notes_on_hook(hook: Hook, agent: Agent, may_ask: bool) -> list[Diagnostic]:
    """For a hook that the launcher runs, at an event that the agent has."""
    notes = list(_weakened_answers(hook, agent, may_ask))
    if hook.on in TOOL_EVENTS and not agent.bridge:
        notes += _lacking_tools(hook, agent)
        notes += _unfitting_match(hook, agent)
    return notes


def notes_on_entry(hook: Hook, agent: Agent) -> Iterator[Diagnostic]:
    """For any hook, also a native one."""
    if hook.on in GUARD_EVENTS and runs_in_background(hook, agent):
        yield Diagnostic(
            "weakened",
            f"does not wait for a hook with `{agent.background_key}`, which so denies nothing",
        )
    own_event = hook.on.partition(":")[2]
    known = [*agent.events.values(), *agent.other_events, *agent.unused_events.split()]
    if own_event and own_event not in known and not agent.closed_events:
        import difflib

        text = f"has no event {own_event} that hookseal knows of, so that hook may never run"
        near = difflib.get_close_matches(own_event, known, n=1, cutoff=0.8)
        hint = f"did you mean `{agent.name}:{near[0]}`?" if near else ""
        yield Diagnostic("likely_mistake", text, hint)


def runs_in_background(hook: Hook, agent: Agent) -> bool:
    return bool(hook.entry.get(agent.name, {}).get(agent.background_key))


def _weakened_answers(hook: Hook, agent: Agent, may_ask: bool) -> Iterator[Diagnostic]:
    event = hook.on
    if event in GUARD_EVENTS and event not in agent.deny_at:
        instead = "context" if event in agent.context_at else "a notice"
        yield Diagnostic("weakened", f"cannot deny at {event}, so a denial becomes {instead}")
    elif may_ask and (hook.ask or event == "pre_tool") and event not in agent.ask_at:
        yield Diagnostic("weakened", f"cannot ask at {event}, so `ask` becomes `deny`")


def _lacking_tools(hook: Hook, agent: Agent) -> Iterator[Diagnostic]:
    if not is_guard(hook):
        return
    its_kinds = {*" ".join(agent.tools.values()).split(), *_OPEN_KINDS}
    lacking = [kind for kind in hook.kinds if kind not in its_kinds]
    if not lacking:
        return
    is_void = len(lacking) == len(hook.kinds)
    result = "the guard never runs" if is_void else "the guard runs only for its other `tools`"
    hint = ""
    if hook.files and "shell" not in hook.kinds:
        hint = "a `deny` hook with no `tools` also guards files in shell commands"
    yield Diagnostic("weakened", f"has no {' or '.join(lacking)} tool, so {result}", hint)


def _unfitting_match(hook: Hook, agent: Agent) -> Iterator[Diagnostic]:
    if not hook.match or not set(hook.kinds).isdisjoint(_OPEN_KINDS):
        return
    names = [
        name
        for name, kinds in agent.tools.items()
        if not hook.kinds or not set(hook.kinds).isdisjoint(kinds.split())
    ]
    if hook.protocol == "claude":
        from hookseal.runtime.answers.claude_input import TOOL_NAMES  # few installs need it

        names += TOOL_NAMES.values()
    may_be_for_mcp = not hook.kinds and re.search(r"(?i)mcp|__", hook.match)
    if not may_be_for_mcp and not any(re.search(hook.match, name) for name in names):
        yield Diagnostic(
            "likely_mistake",
            f"`match` is searched in a tool's name, and {hook.match!r} fits none that we know of",
            "to search a shell command, write `command_match`",
        )
