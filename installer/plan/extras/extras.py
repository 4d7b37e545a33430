"""A tool's extras as placements."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.adapters.extras import SETTINGS, Extra
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import comment_syntax, data_format
from hookseal.formats.paths import leads_to
from hookseal.formats.placements import File, Key, Placement, Value
from hookseal.formats.seals import hash_data
from hookseal.formats.writable import check_ids_differ, checked_value
from hookseal.installer.plan.extras.files import (
    ExtraFile,
    NoSuchFile,
    area_of,
    extra_file,
)
from hookseal.installer.plan.extras.git_hooks import as_step_of_hook, notes_on_git_hook
from hookseal.installer.plan.extras.lost import dropped_sites
from hookseal.installer.plan.model import Definition, InstallPlan
from hookseal.installer.targets import Target
from hookseal.installer.write.records import SLOT, ExtraSite, InstallationRecords, RecordedExtras


class PlacedExtras(NamedTuple):
    placements: list[tuple[ExtraSite, Placement]]
    notes: list[Diagnostic]


def plan_extras(plan: InstallPlan, definitions: Sequence[Definition]) -> None:
    """Add each definition's extras, and look for the extras that its installation had before."""
    records = InstallationRecords(plan.disk)
    if not (records.has_extras(plan.sealed_as) or any(map(_may_have_extras, definitions))):
        return
    definitions = [each for each in definitions if "extras" in each.parts]
    others = records.extras_elsewhere(plan.sealed_as, [each.target for each in definitions])
    values: dict[object, int] = {}  # the index of each value among the wanted placements
    for definition in definitions:
        target = definition.target
        placed = place_extras(definition, plan.disk)
        plan.notes += placed.notes
        earlier = records.extra_sites(plan.sealed_as, target)
        if target.scope == "project" and not earlier:
            earlier = dropped_sites(definition, plan.disk)
        earlier = [site for site in earlier if site.area in definition.extras_in]
        sites = dict.fromkeys(earlier, False) | {site: True for site, _ in placed.placements}
        _look_at_sites(plan, target, sites, others)
        for _, placement in placed.placements:
            _want_once(plan, target, placement, values)
    _refuse_overlaps(plan)


def _may_have_extras(definition: Definition) -> bool:
    """Return whether a tool has extras, or a clone may hold some that its definition dropped."""
    is_committed = definition.is_installed and definition.target.scope == "project"
    return is_committed or bool(definition.tool.extras)


def plan_removal_of_extras(
    plan: InstallPlan, unrecorded: Mapping[Target, Sequence[ExtraSite]]
) -> None:
    """Look for the tool's extras at their recorded sites, and at the `unrecorded` ones."""
    records = InstallationRecords(plan.disk)
    others = records.extras_elsewhere(plan.sealed_as, plan.targets)
    for target in plan.targets:
        sites = [*records.extra_sites(plan.sealed_as, target), *unrecorded.get(target, ())]
        _look_at_sites(plan, target, dict.fromkeys(sites, False), others)


def _look_at_sites(
    plan: InstallPlan,
    target: Target,
    sites: dict[ExtraSite, bool],
    others: Sequence[RecordedExtras],
) -> None:
    if sites:
        plan.extras[target] = sites
    for site, is_wanted in sites.items():
        if is_wanted or not _is_still_needed(site, target, others):
            plan.look(target, [site.as_placement()], in_project=site.area == "project")


def _is_still_needed(site: ExtraSite, target: Target, others: Sequence[RecordedExtras]) -> bool:
    """Return whether another installation needs what is at a site.

    A marker lists its agents, so only this agent's other installations count for it. A value has no
    such list.
    """
    has_marker = site.kind in ("block", "text") and comment_syntax(site.as_placement())
    users = [other.agent for other in others if site in other.sites]
    return target.agent.name in users if has_marker else bool(users)


def _want_once(
    plan: InstallPlan, target: Target, placement: Placement, values: dict[object, int]
) -> None:
    """Add a placement. If another agent wants the same value in the same file, they share it."""
    if isinstance(placement, Value):
        key = placement.file, placement.slot, placement.id, hash_data(placement.value)
        index = values.setdefault(key, len(plan.wanted))
        if index < len(plan.wanted):
            earlier = plan.wanted[index]
            plan.wanted[index] = earlier.but(agents=(*earlier.agents, target.agent.name))
            plan.installed_for.add(target)
            return
    plan.want(target, [placement])


def _refuse_overlaps(plan: InstallPlan) -> None:
    """Refuse an extra that would overwrite anything else that the tool wants."""
    for extra in plan.wanted:
        if not extra.slot.startswith(SLOT):
            continue
        for other in plan.wanted:
            if other is not extra and other.file == extra.file and _overlaps(extra, other):
                cause = "an extra here overlaps with something else that the tool installs"
                raise HooksealError(cause, "give each file or key to one of them", extra.file)


def _overlaps(extra: Placement, other: Placement) -> bool:
    if isinstance(extra, File) and isinstance(other, File):
        return extra.text != other.text
    if isinstance(extra, File) or isinstance(other, File):
        return True
    return isinstance(extra, Key) and isinstance(other, Value) and leads_to(extra.path, other.path)


def place_extras(definition: Definition, disk: Disk) -> PlacedExtras:
    """Return the placements of a definition's extras, for its agent and in its areas."""
    target = definition.target
    view = target.view(disk, definition.sealed_as)
    placed = PlacedExtras([], [])
    # Counted over all agents' extras, so that a block has the same slot for every agent.
    blocks: Counter[str] = Counter()
    for extra in definition.tool.extras:
        template = os.fspath(extra.file)
        if extra.block is not None:
            blocks[template] += 1
        is_planned = area_of(template, target) in definition.extras_in
        if not (is_planned and extra.is_for(target.agent.name)):
            continue
        try:
            file = extra_file(template, target, view)
        except NoSuchFile as reason:
            text = f"the extra in {template} is left out: {reason}"
            placed.notes.append(Diagnostic("left_out", text, agent=target.agent.name))
            continue
        site, placement = _placement_of(extra, file, blocks[template])
        placed.placements.append((site, placement.but(**extra.options)))
        placed.notes.extend(notes_on_git_hook(file, disk))
        if template == SETTINGS and len(extra.keys) == 1 and "." in extra.keys[0]:
            keys = json.dumps(extra.keys[0].split("."))
            text = f"the extra's `{extra.keys[0]}` is one key"
            placed.notes.append(Diagnostic("likely_mistake", text, f"for several, write {keys}"))
    check_ids_differ(placement for _, placement in placed.placements)
    return placed


def _placement_of(extra: Extra, file: ExtraFile, block_number: int) -> tuple[ExtraSite, Placement]:
    if extra.text is not None:
        site = file.site("text")
        is_script = extra.text.startswith("#!") or file.area == "git_hooks"
        return site, site.as_placement().but(text=extra.text, executable=is_script)
    if extra.block is not None:
        site = file.site("block")
        text = as_step_of_hook(extra.block, file.name) if file.area == "git_hooks" else extra.block
        slot = f"{site.slot}-{block_number}"
        return site, site.as_placement().but(text=text, slot=slot)

    keys = extra.keys
    if extra.item is not None:
        site, value = file.site("item", keys), extra.item
    else:
        site, value = file.site("value", keys), extra.value
    placement = site.as_placement()
    try:
        return site, placement.but(value=checked_value(value, len(keys), data_format(placement)))
    except HooksealError as error:
        raise error.at(file.path) from None
