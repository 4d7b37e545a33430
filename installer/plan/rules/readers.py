"""Which agents will read one file of a tool's rules, and which of them have its hooks."""

from collections.abc import Sequence

from hookseal.adapters.registry import load_agent
from hookseal.formats.errors import HooksealError
from hookseal.installer.plan.definition import Definition
from hookseal.installer.plan.rules.places import RulesPlan
from hookseal.installer.plan.rules.text import Reader
from hookseal.installer.plan.sites import entries_of
from hookseal.installer.targets import Target


def readers_beside(
    definition: Definition, planned: Sequence[Definition], rules: RulesPlan
) -> list[Reader]:
    """Those that this plan gives the definition's file, and those that have it already and stay."""
    target, file = definition.target, rules.file_of(definition.target)
    if definition.rules_text is not None:
        return []  # it is not generated
    if definition.leaves_steps_to_model:
        return [Reader(target.agent, has_hooks=False)]

    readers = []
    for each in planned:
        if each.target in rules.chosen and rules.file_of(each.target) == file:
            agent, scope = each.target
            gets_hooks = "hooks" in each.parts and scope in agent.hook_files
            gets_hooks &= not agent.file_it_would_hide(each.target.view(rules.disk, rules.name))
            readers.append(Reader(agent, gets_hooks or _has_hooks(each.target, rules)))

    planned_names = {each.target.agent.name for each in planned if "rules" in each.parts}
    for name in rules.agents_in_file_of(target) - planned_names:
        try:
            other = Target(load_agent(name), target.scope)
        except HooksealError:  # a plugin that only a teammate has
            readers.append(Reader(target.agent, has_hooks=False))
        else:
            readers.append(Reader(other.agent, _has_hooks(other, rules)))
    return readers


def _has_hooks(target: Target, rules: RulesPlan) -> bool:
    return bool(entries_of(target, rules.disk, rules.name, "hooks"))
