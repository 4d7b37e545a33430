"""At which of an agent's events each of a tool's hooks has to run."""

from dataclasses import dataclass, field, replace

from hookseal.adapters.agent import Agent
from hookseal.adapters.calls import EDITS, KINDS, STOP_EVENTS
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.tool import Hook, Tool
from hookseal.installer.plan.hooks.guard_notes import is_guard, notes_on_entry, notes_on_hook
from hookseal.installer.plan.hooks.hook_to_check import check_from
from hookseal.installer.plan.hooks.recording import kinds_to_record
from hookseal.runtime.arguments import Check

_EVENTS_WITH_CONTEXT = ("session_start", "prompt_submit", "post_tool", "post_tool_failure")


@dataclass(eq=False, repr=False)
class Schedule:
    """A tool's hooks, laid out over one agent's events."""

    checks: dict[str, list[Check]] = field(default_factory=dict)  # the launcher's, by event
    records: dict[str, tuple[str, ...]] = field(default_factory=dict)  # tool kinds, by event
    native_hooks: list[Hook] = field(default_factory=list)
    lacking_events: list[str] = field(default_factory=list)
    notes: list[Diagnostic] = field(default_factory=list)


def as_hook_of(hook: Hook, agent: Agent) -> Hook | None:
    """The hook, with an event of the agent's own under its unified name; None if another's."""
    owner, _, native_event = hook.on.rpartition(":")
    if owner not in ("", agent.name) or not hook.is_for(agent.name):
        return None
    return replace(hook, on=agent.unified_event(native_event)) if owner else hook


def hooks_for(tool: Tool, agent: Agent) -> list[Hook]:
    return [own for hook in tool.hooks if (own := as_hook_of(hook, agent))]


def is_about_edits(hook: Hook, agent: Agent) -> bool:
    """Whether the launcher runs it on the files that this agent edits."""
    own = as_hook_of(hook, agent)
    if own is None or own.protocol == "native":
        return False
    return check_from(own).is_about_edits(own.on, agent)


def is_stop_check(hook: Hook) -> bool:
    """Whether it judges the session's files at a stop, rather than only being told of the stop."""
    is_at_a_stop = hook.on in STOP_EVENTS and hook.protocol == "hookseal"
    return is_at_a_stop and check_from(hook).needs_files


def schedule_hooks(tool: Tool, agent: Agent, gate: bool) -> Schedule:
    """Return the checks and native hooks that the agent is to run at each of its events."""
    schedule = Schedule()
    for hook in hooks_for(tool, agent):
        if hook.protocol != "native":
            _add_check(schedule, hook, agent, gate)
        elif not agent.takes_native:
            schedule.notes.append(
                Diagnostic("left_out", "has no command hooks, so a native command is left out")
            )
        elif _has_event(schedule, agent, hook.on):
            schedule.native_hooks.append(hook)
        schedule.notes += notes_on_entry(hook, agent)
        if hook.on in agent.caveats:
            schedule.notes.append(Diagnostic("caveat", agent.caveats[hook.on]))
    schedule.records = kinds_to_record(schedule.checks, agent, gate)
    for event in schedule.records:
        schedule.checks.setdefault(event, [])
    # The launcher runs an event's own checks apart from those that were moved there, so their order
    # among each other means nothing. With one order, a definition that is read back gives the same.
    for checks in schedule.checks.values():
        checks.sort(key=lambda check: not check.on)
    return schedule


def _add_check(schedule: Schedule, hook: Hook, agent: Agent, gate: bool) -> None:
    check = check_from(hook)
    about_edits = check.is_about_edits(hook.on, agent)
    about_shell_edits = check.checks_shell_edits(hook.on)
    at_own_event: Check | None = check
    other_events: list[str] = []

    if agent.delivers_at and (about_edits or about_shell_edits):
        schedule.notes.append(
            Diagnostic(
                "weakened", f"gets findings at {agent.delivers_at}, not right after the edit"
            )
        )
        other_events = [event for event in (agent.notes_at, agent.delivers_at) if event]
        at_own_event, check = _split_off_edits(check, hook, about_shell_edits)
        if about_shell_edits and agent.delivers_late_at:
            other_events.append(agent.delivers_late_at)
    elif about_shell_edits and agent.reports_failed_calls:
        other_events.append("post_tool_failure")

    if at_own_event and _has_event(schedule, agent, hook.on):
        _add_at_own_event(schedule, hook, at_own_event, agent)

    if gate and about_edits:
        other_events += _events_of_gate(schedule, hook, agent)

    for event in dict.fromkeys(other_events):
        schedule.checks.setdefault(event, []).append(check.but(on=hook.on))


def _events_of_gate(schedule: Schedule, hook: Hook, agent: Agent) -> list[str]:
    """Where the gate scans with a check on edits. If nowhere, the schedule says so."""
    if hook.scan is False:
        return []
    if "stop" not in agent.deny_at:
        schedule.notes.append(
            Diagnostic(
                "weakened", "cannot block a stop, so its gate is `regressed` in the findings"
            )
        )
        return []
    return ["stop"]


def _add_at_own_event(schedule: Schedule, hook: Hook, check: Check, agent: Agent) -> None:
    schedule.notes += notes_on_hook(hook, agent, may_ask=not hook.deny)
    if hook.on in _EVENTS_WITH_CONTEXT and hook.on not in agent.context_at:
        schedule.notes.append(
            Diagnostic("weakened", f"passes no context to the model at {hook.on}")
        )
    elif hook.on == "pre_tool" and not hook.is_rule and hook.on not in agent.context_at:
        schedule.notes.append(
            Diagnostic(
                "weakened", "passes no context to the model at pre_tool, so that becomes a notice"
            )
        )
    schedule.checks.setdefault(hook.on, []).append(check)


def _split_off_edits(check: Check, hook: Hook, with_shell: bool) -> tuple[Check | None, Check]:
    """The check for tools other than edits, if it is for any, and the check for edits."""
    kinds = hook.kinds or KINDS
    deferred = (*EDITS, "shell") if with_shell else EDITS
    others = tuple(kind for kind in kinds if kind not in deferred)
    if not others:
        return None, check
    edits = tuple(kind for kind in kinds if kind in deferred)
    return check.but(tools=others), check.but(tools=edits)


def _has_event(schedule: Schedule, agent: Agent, event: str) -> bool:
    """If the agent lacks it, the schedule says so."""
    own_event = event.partition(":")[2]
    if event in agent.events or own_event in agent.other_events:
        return True
    if own_event in agent.unused_events.split():
        return True
    if own_event and not agent.closed_events:
        return True
    schedule.lacking_events.append(own_event or event)
    schedule.notes.append(
        Diagnostic(
            "left_out",
            f"has no {own_event or event} event that is safe to hook, so no hook runs there",
        )
    )
    return False


def void_guard_notes(tool: Tool, agent: Agent, has_hooks: bool) -> list[Diagnostic]:
    """What `status` repeats of the notes at install: those on guards that cannot do their job."""
    guards = [hook for hook in hooks_for(tool, agent) if is_guard(hook)]
    if guards and not has_hooks:
        return [Diagnostic("left_out", "has no hooks here, so no guard is enforced")]
    schedule = Schedule()
    for hook in guards:
        schedule.notes += notes_on_entry(hook, agent)
        if _has_event(schedule, agent, hook.on) and hook.protocol != "native":
            # A script may never ask, and is not void if it does.
            schedule.notes += notes_on_hook(hook, agent, may_ask=bool(hook.ask))
    return schedule.notes
