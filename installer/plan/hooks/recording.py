"""The further entries that a tool needs, to keep a record of what a session changes."""

import re
from collections.abc import Iterator, Mapping, Sequence

from hookseal.adapters.agent import Agent
from hookseal.adapters.calls import EDITS, KINDS, STOP_EVENTS, UNNAMING_KINDS
from hookseal.runtime.arguments import Check

Checks = Mapping[str, Sequence[Check]]


def kinds_to_record(checks: Checks, agent: Agent, gate: bool) -> dict[str, tuple[str, ...]]:
    """Return the kinds of tool whose calls are recorded, for each event that has to record."""
    followed = _followed_after_tools(checks, agent)
    recorded = set(followed) if agent.delivers_at else set()
    if _judges_at_stop(checks, gate):
        recorded |= {*EDITS, "shell", "mcp"}
    has_unseen_subagents = agent.subagent_calls == "apart" and "subagent" in agent.tools.values()
    if "shell" in recorded and has_unseen_subagents:
        recorded.add("subagent")
    if followed and agent.delivers_at and not agent.notes_at:
        recorded |= set(EDITS)  # its stop lists the files, but not the lines that were edited
    unnaming = (followed | recorded) - set(EDITS)

    kinds_at: dict[str, set[str]] = {}
    if agent.notes_at == "pre_tool":
        kinds_at["pre_tool"] = unnaming | recorded
        recorded -= set(EDITS)
    elif agent.timing.sees_calls_begin:
        kinds_at["pre_tool"] = unnaming
    kinds_at["post_tool"] = recorded
    if agent.reports_failed_calls:
        kinds_at["post_tool_failure"] = recorded - set(EDITS)

    found = [(event, _in_order(kinds)) for event, kinds in kinds_at.items() if kinds]
    if unnaming and not agent.timing.sees_calls_begin:
        # So that the first call of a turn does not count what the user changed before it.
        found.append(("prompt_submit", _in_order(set())))
    return {event: kinds for event, kinds in found if event in agent.events}


def _in_order(kinds: set[str]) -> tuple[str, ...]:
    return tuple(kind for kind in KINDS if kind in kinds)


def _judges_at_stop(checks: Checks, gate: bool) -> bool:
    for event in STOP_EVENTS:
        for check in checks.get(event, ()):
            is_from_another_event = bool(check.on)
            if is_from_another_event and gate:
                return True
            if not is_from_another_event and check.needs_files:
                return True
    return False


def _followed_after_tools(checks: Checks, agent: Agent) -> set[str]:
    """The kinds of tool that name no file, and whose changes some check runs on."""
    kinds: set[str] = set()
    for event, its_checks in checks.items():
        for check in its_checks:
            if check.checks_shell_edits(event):
                kinds.add("shell")
            is_after_a_tool = event in ("post_tool", "post_tool_failure") and not check.on
            if is_after_a_tool and check.needs_files:
                kinds.update(_kinds_of(check, event, agent))
    return kinds.intersection(UNNAMING_KINDS)


def _kinds_of(check: Check, event: str, agent: Agent) -> Iterator[str]:
    wanted = check.kinds(event) or KINDS
    if not check.match:
        yield from wanted
        return
    matched = [kinds for name, kinds in agent.tools.items() if re.search(check.match, name)]
    if check.protocol == "claude" and re.search(check.match, "Bash"):
        matched.append("shell")
    if "mcp" in check.match:
        matched.append("mcp")
    yield from (kind for kind in " ".join(matched).split() if kind in wanted)
