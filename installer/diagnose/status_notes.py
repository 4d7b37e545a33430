"""What `status` and `doctor` say beside their rows. None of it fails a check."""

from collections.abc import Iterator, Sequence

from hookseal.adapters.calls import REFUSING_EVENTS
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.installer.definition.resolve import Resolver
from hookseal.installer.installed.installations import Installation
from hookseal.installer.plan.hooks.guard_notes import is_guard
from hookseal.installer.plan.hooks.schedule import void_guard_notes
from hookseal.runtime.session.pauses import pause_of


def pause_notes(installations: Sequence[Installation], disk: Disk) -> list[Diagnostic]:
    names = dict.fromkeys(each.name for each in installations if "hooks" in each.parts)
    pauses = {name: pause_of(name, disk.env) for name in names}
    return [Diagnostic("paused", f"`{name}` is {pause}") for name, pause in pauses.items() if pause]


def guard_notes(installations: Sequence[Installation], resolver: Resolver) -> Iterator[Diagnostic]:
    for installation in installations:
        if installation.is_for_another_project or not _may_guard(installation, resolver):
            continue
        agent, tool = installation.target.agent, resolver.definition_of(installation).tool
        has_hooks = installation.target.scope in agent.hook_files and not installation.is_rules_only
        for note in void_guard_notes(tool, agent, has_hooks):
            yield note._replace(text=f"for `{tool.name}`, {note.text}", agent=agent.name)


def _may_guard(installation: Installation, resolver: Resolver) -> bool:
    """A quick look, which spares reading most definitions back."""
    if resolver.source.tool and resolver.source.name == installation.name:
        return any(map(is_guard, resolver.source.tool.hooks))
    return any(event in REFUSING_EVENTS for event, _ in installation.what_it_runs)


def tie_notes(installations: Sequence[Installation]) -> Iterator[Diagnostic]:
    for each in installations:
        if each.is_for_another_project:
            text = f"a `{each.name}` at user scope runs only in {each.tied_to}"
            yield Diagnostic("tied", text, agent=each.target.agent.name)
