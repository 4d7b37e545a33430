"""An agent's further keys on a hook's entry, such as a status message. They are sealed with it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hookseal.adapters.agent import Agent
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.hook_command import HookCommand
from hookseal.adapters.tool import Hook
from hookseal.formats.carriers import argument_seal
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import GROUP_HOOKS, Placement, Value
from hookseal.installer.plan.hooks.guard_notes import BACKGROUND_KEY, runs_in_background

Keys = dict[str, Any]
_PLACEHOLDER = "\0ours"  # shows in which keys of an entry an adapter puts the command


def with_entry_keys(
    placements: Sequence[Placement],
    commands: Sequence[HookCommand],
    hooks: Sequence[Hook],
    agent: Agent,
) -> tuple[list[Placement], list[Diagnostic]]:
    """Return the placements with their hooks' keys, and notes on shared or dropped keys."""
    notes = []
    placed = list(placements)
    for slot, its_hooks in _hooks_by_slot(commands, hooks):
        keys = _keys_of_entry(its_hooks, agent)
        if not keys:
            continue
        if any(hook.entry.get(agent.name) != keys for hook in its_hooks):
            text = f"the hooks at {slot} share one entry, which gets the `entry` keys of all"
            notes.append(Diagnostic("caveat", text))
        is_written = False
        for index, placement in enumerate(placed):
            if placement.slot == slot and isinstance(placement, Value):
                placed[index] = placement.but(value={**placement.value, **keys})
                is_written = True
        if not is_written:
            text = f"has no entry at {slot} that takes keys, so `entry` is left out"
            notes.append(Diagnostic("left_out", text))
    return placed, notes


def _hooks_by_slot(
    commands: Sequence[HookCommand], hooks: Sequence[Hook]
) -> Iterator[tuple[str, list[Hook]]]:
    """Yield each entry's slot and hooks. The launcher's hooks share one entry for each event."""
    for event in dict.fromkeys(hook.on for hook in hooks):
        at_event = [hook for hook in hooks if hook.on == event]
        native_hooks = [hook for hook in at_event if hook.protocol == "native"]
        native_slots = [each.slot for each in commands if each.event == event and not each.argv]
        for slot, hook in zip(native_slots, native_hooks, strict=False):
            yield slot, [hook]
        yield event, [hook for hook in at_event if hook.protocol != "native"]


def _keys_of_entry(hooks: Sequence[Hook], agent: Agent) -> Keys:
    """Return the keys of the hooks that share an entry. Refuse keys that conflict."""
    keys: Keys = {}
    for hook in hooks:
        for key, value in hook.entry.get(agent.name, {}).items():
            _check_key(key, hook, agent)
            if keys.setdefault(key, value) != value:
                raise _conflict(key, hook)
    # The agent would ignore the answer of a hook that did not ask to run in the background.
    if keys.get(BACKGROUND_KEY):
        for hook in hooks:
            if not runs_in_background(hook, agent):
                raise _conflict(BACKGROUND_KEY, hook)
    return keys


def _conflict(key: str, hook: Hook) -> HooksealError:
    return HooksealError(
        f"the hooks at {hook.on} share one entry, but differ in its key `{key}`",
        'give them the same value, or give one protocol = "native" or a tool of its own',
    )


def _check_key(key: str, hook: Hook, agent: Agent) -> None:
    if not agent.takes_entry_keys:
        cause = f"{agent.title} drops every hook in its file if an entry has the key `{key}`"
        raise HooksealError(cause, f"take {agent.name} out of `entry`")
    if key in _reserved(hook.on, agent):
        cause = f"`entry` cannot set `{key}` for {agent.name}, since hookseal writes that"
        raise HooksealError(cause, "use the hook's own `command`, `on`, `match` or `timeout`")


def _reserved(event: str, agent: Agent) -> set[str]:
    """Return the keys that say what runs and when, which `entry` may not set."""
    usual = _usual_entry(event, agent)
    filled = [key for key, value in usual.items() if _PLACEHOLDER in _values_in(value)]
    agents_own = agent.matcher_key, agent.timeout_key
    return {*filled, *agents_own, "command", "args", "type", "event", "matcher", GROUP_HOOKS}


def _values_in(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else [value]


def _usual_entry(event: str, agent: Agent) -> Keys:
    return agent.hook_value(
        HookCommand(event, event, _PLACEHOLDER, 1, match=_PLACEHOLDER, argv=(_PLACEHOLDER,))
    )


def further_keys(value: Mapping[str, Any], event: str, agent: Agent) -> Keys:
    """Return the keys of an installed entry that came from a hook's `entry`."""
    usual, reserved = _usual_entry(event, agent), _reserved(event, agent)
    further = {}
    for key, inner in value.items():
        is_usual = key in usual and usual[key] == inner
        if not (is_usual or key in reserved or argument_seal(inner)):
            further[key] = inner
    return further
