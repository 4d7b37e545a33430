"""A tool's rules as placements, with a text that suits every agent that reads their file."""

from collections.abc import Sequence

from hookseal.adapters.registry import load_agent
from hookseal.formats.errors import HooksealError
from hookseal.installer.plan.model import Definition, InstallPlan
from hookseal.installer.plan.rules.places import RulesPlaces
from hookseal.installer.plan.rules.text import Reader, has_rules, rules_text
from hookseal.installer.plan.sites import entries_of
from hookseal.installer.targets import Target


def plan_rules(plan: InstallPlan, definitions: Sequence[Definition], relocate: bool) -> None:
    """Add the definitions' rules. The plan must have the other files that it writes already."""
    with_rules = [each for each in definitions if "rules" in each.parts and has_rules(each)]
    places = RulesPlaces(plan.disk, plan.sealed_as, [each.target for each in with_rules], relocate)
    places.choose_places({placement.file for placement in plan.wanted})
    for definition in with_rules:
        target = definition.target
        if target not in places.chosen:
            plan.note(target, "left_out", f"no place for rules at {target.scope} scope")
            continue
        readers = _readers_of_file(definition, definitions, places)
        text = rules_text(definition, plan.disk, places.chosen[target], readers)
        file, *links = places.placements(target, text)
        if links and not plan.may_write_config(target, "link to the rules"):
            links = []
        rules_only = (target.agent.name,) if definition.rules_only else ()
        plan.want(target, [each.but(rules_only=rules_only) for each in (file, *links)])
        plan.notes += places.notes(target)


def _readers_of_file(
    definition: Definition, planned: Sequence[Definition], places: RulesPlaces
) -> list[Reader]:
    """Return the agents that will read the definition's rules file: planned, or there already."""
    target, file = definition.target, places.file_of(definition.target)
    if definition.rules_text is not None:
        return []  # it is not generated
    if definition.leaves_steps_to_model:
        return [Reader(target.agent, has_hooks=False)]

    readers = []
    for each in planned:
        if each.target in places.chosen and places.file_of(each.target) == file:
            agent, scope = each.target
            gets_hooks = "hooks" in each.parts and scope in agent.hook_files
            gets_hooks &= not agent.file_it_would_hide(each.target.view(places.disk, places.name))
            readers.append(Reader(agent, gets_hooks or _has_hooks(each.target, places)))

    planned_names = {each.target.agent.name for each in planned if "rules" in each.parts}
    for name in places.agents_in_file_of(target) - planned_names:
        try:
            other = Target(load_agent(name), target.scope)
        except HooksealError:  # a plugin that only a teammate has
            readers.append(Reader(target.agent, has_hooks=False))
        else:
            readers.append(Reader(other.agent, _has_hooks(other, places)))
    return readers


def _has_hooks(target: Target, places: RulesPlaces) -> bool:
    return bool(entries_of(target, places.disk, places.name, "hooks"))
