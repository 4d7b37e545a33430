"""At which of an agent's events each of a tool's hooks has to run.

A check stands in the entry of its own event. A copy of it, whose `on` names that event, stands in
each other entry that needs it: to deliver its findings late, for the last look, for the gate, to
run it before the agent's changes, or to guard and redact where the agent's usual event is missing.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from hookseal.adapters.agent import Agent
from hookseal.adapters.calls import (
    CHANGE_UNKNOWN_FILES,
    EDITS,
    KINDS,
    SHELL_PACKS,
    STOP_EVENTS,
    Call,
    Verdict,
)
from hookseal.adapters.diagnostic import Diagnostic, DiagnosticKind
from hookseal.adapters.tool import Hook, Scope, Tool
from hookseal.installer.plan.hooks.guard_notes import (
    is_guard,
    notes_on_context,
    notes_on_entry,
    notes_on_hook,
    runs_in_background,
)
from hookseal.installer.plan.hooks.hook_to_check import check_from
from hookseal.runtime.arguments import Check

Checks = Mapping[str, Sequence[Check]]  # by event
_ONCE_IN_A_TURN = ("session_start", "session_end", "prompt_submit", "stop")


@dataclass(eq=False, repr=False)
class Schedule:
    """A tool's hooks, laid out over one agent's events."""

    has_last_look: bool = False  # whether the stop can run checks on edits again
    beforehand_at: str = ""  # the event at which checks can run before the agent's changes
    # Whether the entry at the prompt tells a teammate without the launcher, for all the entries.
    tells_of_absence: bool = False
    gated_events: set[str] = field(default_factory=set)  # those at which the gate scans
    checks: dict[str, list[Check]] = field(default_factory=dict)  # the launcher's, by event
    records: dict[str, tuple[str, ...]] = field(default_factory=dict)  # tool kinds, by event
    native_hooks: list[Hook] = field(default_factory=list)
    lacking_events: list[str] = field(default_factory=list)
    notes: list[Diagnostic] = field(default_factory=list)

    def note(self, kind: DiagnosticKind, text: str) -> None:
        self.notes.append(Diagnostic(kind, text))


def as_hook_of(hook: Hook, agent: Agent) -> Hook | None:
    """Return a hook as one agent gets it, or None if the hook is for other agents.

    An event that is written `AGENT:EVENT` gets its unified name, if it has one.
    """
    owner, _, native_event = hook.on.rpartition(":")
    if owner not in ("", agent.name) or not hook.is_for(agent.name):
        return None
    return replace(hook, on=agent.unified_event(native_event)) if owner else hook


def hooks_for(tool: Tool, agent: Agent) -> list[Hook]:
    """Return the hooks that one agent gets of a tool."""
    return [own for hook in tool.hooks if (own := as_hook_of(hook, agent))]


def is_about_edits(hook: Hook, agent: Agent) -> bool:
    """Return whether the launcher runs a hook on the files that this agent edits."""
    own = as_hook_of(hook, agent)
    if own is None or own.protocol == "native":
        return False
    return check_from(own).is_about_edits(own.on, agent)


def is_stop_check(hook: Hook) -> bool:
    """Return whether a hook runs at a stop on the files that the session changed."""
    is_at_a_stop = hook.on in STOP_EVENTS and hook.protocol == "hookseal"
    return is_at_a_stop and check_from(hook).needs_files


def is_rechecked(check: Check, event: str, agent: Agent) -> bool:
    """Return whether a check in the entry of `event` is one that a last look runs again."""
    only_reports = check.protocol == "hookseal" and not check.is_formatter
    return check.recheck and only_reports and check.is_about_edits(event, agent)


def schedule_hooks(tool: Tool, agent: Agent, scope: Scope, gate: bool) -> Schedule:
    """Return the checks and native hooks that the agent is to run at each of its events."""
    hooks = hooks_for(tool, agent)
    schedule = Schedule(_can_take_last_look(hooks, agent), _event_before_changes(agent, scope))
    for hook in hooks:
        if hook.protocol != "native":
            _add_check(schedule, hook, agent, gate)
        elif not agent.takes_native:
            schedule.note("left_out", "has no command hooks, so a native command is left out")
        elif _has_event(agent, hook.on):
            schedule.native_hooks.append(hook)
        else:
            _note_lacking_event(schedule, hook.on)
        schedule.notes += notes_on_entry(hook, agent)
        if hook.on in agent.caveats:
            schedule.note("caveat", agent.caveats[hook.on])
    schedule.records = _kinds_to_record(schedule, agent)
    for event in schedule.records:
        schedule.checks.setdefault(event, [])
    is_often = any(event not in _ONCE_IN_A_TURN for event in schedule.checks)
    if scope == "project" and is_often and _shows_notice_at_prompt(agent):
        schedule.tells_of_absence = True
        schedule.checks.setdefault("prompt_submit", [])
    # The order among checks of different events means nothing to the launcher. With one order, a
    # definition that is read back gives the same entries.
    for checks in schedule.checks.values():
        checks.sort(key=lambda check: (not check.on, check.on))
    return schedule


def _shows_notice_at_prompt(agent: Agent) -> bool:
    if "prompt_submit" not in agent.events:
        return False
    call = Call(agent.name, "prompt_submit")
    return agent.answer(call, Verdict(notice="absent")) not in (None, agent.answer(call, Verdict()))


def void_guard_notes(tool: Tool, agent: Agent, has_hooks: bool) -> list[Diagnostic]:
    """Return install's notes on guards and redactions that do less than they should, or nothing."""
    guards = [hook for hook in hooks_for(tool, agent) if is_guard(hook) or hook.is_redaction]
    if guards and not has_hooks:
        return [Diagnostic("not_enforced", "has no hooks here, so no guard is enforced")]
    schedule = Schedule()
    for hook in guards:
        schedule.notes += notes_on_entry(hook, agent)
        if not _has_event(agent, hook.on):
            _note_lacking_event(schedule, hook.on, "not_enforced")
        elif hook.protocol != "native":
            # A script may never ask, and still guards if its question becomes a denial.
            may_ask = bool(hook.ask) or hook.pack in SHELL_PACKS
            schedule.notes += notes_on_hook(hook, agent, may_ask)
    return schedule.notes


# The events at which a check runs


def _can_take_last_look(hooks: Sequence[Hook], agent: Agent) -> bool:
    """Return whether the tool's entry at the stop can hold the turn for what an edit was told."""
    if "stop" not in agent.deny_at or "stop" in agent.timing.delivers_at:
        return False
    at_stop = [hook for hook in hooks if hook.on == "stop" and hook.protocol != "native"]
    return not any(runs_in_background(hook, agent) for hook in at_stop)


def _event_before_changes(agent: Agent, scope: Scope) -> str:
    """Return the event at which to learn a check's old findings; empty if there is none."""
    if agent.timing.sees_calls_begin:
        return "pre_tool"
    # A mere question in a stranger's repository must not start that project's build.
    return "prompt_submit" if "prompt_submit" in agent.events and scope != "user" else ""


def _add_check(schedule: Schedule, hook: Hook, agent: Agent, gate: bool) -> None:
    """Add a hook's check at its own event, and at any other where the agent needs it."""
    check, timing = check_from(hook), agent.timing
    about_edits = check.is_about_edits(hook.on, agent)
    about_shell_edits = check.checks_shell_edits(hook.on)
    at_own_event: Check | None = check
    other_events: list[str] = []

    if timing.is_deferred and (about_edits or about_shell_edits):
        first, *later = timing.delivers_at
        schedule.note("weakened", f"gets findings at {first}, not right after the edit")
        other_events = [event for event in (timing.notes_at, first) if event]
        at_own_event, check = _split_off_edits(check, hook, about_shell_edits)
        if about_shell_edits:
            other_events += later
    elif about_shell_edits and timing.failure_event == "post_tool_failure":
        other_events.append("post_tool_failure")

    if at_own_event and _has_event(agent, hook.on):
        schedule.notes += notes_on_hook(
            hook, agent, may_ask=not hook.deny and hook.pack != "secrets"
        )
        schedule.notes += notes_on_context(hook, agent)
        schedule.checks.setdefault(hook.on, []).append(at_own_event)
    elif at_own_event:
        _note_lacking_event(schedule, hook.on)

    is_installed = bool(other_events) or _has_event(agent, hook.on)
    if is_installed:
        if about_edits or is_stop_check(hook):
            other_events += _events_to_compare_at(schedule, check, hook.on, agent)
        other_events += _further_guard_events(check, hook.on, agent)
    if gate and about_edits and not check.is_formatter:
        other_events += _add_gate(schedule, agent)

    for event in dict.fromkeys(other_events):
        schedule.checks.setdefault(event, []).append(check.but(on=hook.on))


def _events_to_compare_at(schedule: Schedule, check: Check, event: str, agent: Agent) -> list[str]:
    """Return the events of a check's last look, and of its run before the session's changes."""
    events = []
    if schedule.has_last_look and is_rechecked(check, event, agent):
        events.append("stop")
    if schedule.beforehand_at and check.may_run_beforehand(event):
        events.append(schedule.beforehand_at)
    return events


def _add_gate(schedule: Schedule, agent: Agent) -> list[str]:
    """Add the quality gate, and return the events at which it scans."""
    if "stop" not in agent.deny_at:
        schedule.note("weakened", "cannot block a stop, so its gate is `regressed` in the findings")
        return []
    scans_at = [event for event in ("stop", schedule.beforehand_at) if event]
    schedule.gated_events.update(scans_at)
    return scans_at


def _further_guard_events(check: Check, event: str, agent: Agent) -> list[str]:
    """Return the events at which a guard or a redaction meets what its own event leaves out."""
    kinds = check.kinds(event)
    if event == "pre_tool" and check.protocol == "hookseal" and ("shell" in kinds or not kinds):
        return list(agent.further_guard_events)
    if not check.is_redaction:
        return []
    events = ["post_tool_failure"] if agent.reports_failed_calls else []
    return [*events, agent.ends_turn_at, "prompt_submit"] if agent.ends_turn_at else events


def _split_off_edits(check: Check, hook: Hook, with_shell: bool) -> tuple[Check | None, Check]:
    """Return the check for tools that do not edit, if it has any, and the check for edits."""
    kinds = hook.kinds or KINDS
    deferred = (*EDITS, "shell") if with_shell else EDITS
    others = tuple(kind for kind in kinds if kind not in deferred)
    if not others:
        return None, check
    edits = tuple(kind for kind in kinds if kind in deferred)
    return check.but(tools=others), check.but(tools=edits)


def _has_event(agent: Agent, event: str) -> bool:
    """Return whether a hook can be installed at a unified event, or at `AGENT:EVENT`."""
    if event in agent.events:
        return True
    own_event = event.partition(":")[2]
    if own_event in agent.other_events or own_event in agent.unused_events.split():
        return True
    return bool(own_event) and not agent.closed_events


def _note_lacking_event(schedule: Schedule, event: str, kind: DiagnosticKind = "left_out") -> None:
    name = event.partition(":")[2] or event
    schedule.lacking_events.append(name)
    schedule.note(kind, f"has no {name} event that is safe to hook, so no hook runs there")


# The further entries that keep a record of what a session changes


def _kinds_to_record(schedule: Schedule, agent: Agent) -> dict[str, tuple[str, ...]]:
    """Return the kinds of tool whose calls are recorded, for each event that has to record."""
    checks, timing = schedule.checks, agent.timing
    needs_files_at_stop = bool(schedule.gated_events) or _has_stop_check(checks)
    checked = _checked_kinds_without_paths(checks, agent)
    recorded = set(checked) if timing.is_deferred else set()
    if needs_files_at_stop:
        recorded |= {*EDITS, "shell", "mcp"}
    has_unseen_subagents = agent.subagent_calls == "apart" and "subagent" in agent.tools.values()
    if "shell" in recorded and has_unseen_subagents:
        recorded.add("subagent")
    if checked and timing.is_deferred and not timing.notes_at:
        recorded |= set(EDITS)  # the agent's stop lists the files, but not the edited lines
    # What such a call changed is found by comparing the project before and after it.
    compared = (checked | recorded) - set(EDITS)

    kinds_at: dict[str, set[str]] = {}
    if timing.may_miss_call_ends:
        kinds_at["pre_tool"] = compared | recorded
        recorded -= set(EDITS)
    elif timing.sees_calls_begin:
        kinds_at["pre_tool"] = compared
    if schedule.beforehand_at == "pre_tool" and _runs_checks_beforehand(schedule):
        kinds_at["pre_tool"] = kinds_at["pre_tool"].union(EDITS)
    kinds_at["post_tool"] = recorded
    if timing.failure_event == "post_tool_failure":
        kinds_at["post_tool_failure"] = recorded - set(EDITS)

    records = {event: _in_order(kinds) for event, kinds in kinds_at.items() if kinds}
    if needs_files_at_stop or checked or _has_check_on_edits(checks, agent):
        # The turn's snapshot tells the agent's changes from those that the user made before it.
        records["prompt_submit"] = ()
    return {event: kinds for event, kinds in records.items() if event in agent.events}


def _in_order(kinds: set[str]) -> tuple[str, ...]:
    return tuple(kind for kind in KINDS if kind in kinds)


def _has_stop_check(checks: Checks) -> bool:
    """Return whether a check at a stop needs to know which files the session changed."""
    at_stops = [check for event in STOP_EVENTS for check in checks.get(event, ())]
    return any(check.needs_files for check in at_stops if not check.on)


def _has_check_on_edits(checks: Checks, agent: Agent) -> bool:
    return any(check.is_about_edits(event, agent) for event in checks for check in checks[event])


def _runs_checks_beforehand(schedule: Schedule) -> bool:
    event = schedule.beforehand_at
    copies = [check for check in schedule.checks.get(event, ()) if check.on]
    return event in schedule.gated_events or any(
        check.may_run_beforehand(event) for check in copies
    )


def _checked_kinds_without_paths(checks: Checks, agent: Agent) -> set[str]:
    """Return the kinds of tool whose calls name no file, and whose changes some check runs on."""
    kinds: set[str] = set()
    for event, its_checks in checks.items():
        for check in its_checks:
            if check.checks_shell_edits(event):
                kinds.add("shell")
            is_after_a_tool = event in ("post_tool", "post_tool_failure") and not check.on
            if is_after_a_tool and check.needs_files:
                kinds.update(_kinds_matched_by(check, event, agent))
    return kinds.intersection(CHANGE_UNKNOWN_FILES)


def _kinds_matched_by(check: Check, event: str, agent: Agent) -> Iterator[str]:
    """Yield the kinds of the agent's tools that a check's `tools` and `match` select."""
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
