"""Which manifest, in which project, made an installation. The ledger keeps that."""

from contextlib import suppress

from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import state_folder
from hookseal.installer.plan.definition import Definition
from hookseal.installer.plan.hook_events import schedule_hooks
from hookseal.installer.targets import Target
from hookseal.installer.write.ledger import Ledger, Origin


class Origins:
    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self.ledger = Ledger(state_folder(disk.env))

    def of(self, sealed_as: str, target: Target) -> Origin | None:
        return self.ledger.origin(self._key(sealed_as, target))

    def record(self, definition: Definition) -> None:
        origin = Origin(definition.tool._manifest, self.disk.real_project, _is_partial(definition))
        # A project's own installations have no other origin than that project.
        if definition.target.scope == "user" or origin.is_partial:
            self._save(definition.sealed_as, definition.target, origin)
        else:
            self.forget(definition.sealed_as, definition.target)

    def forget(self, sealed_as: str, target: Target) -> None:
        self._save(sealed_as, target, None)

    def _save(self, sealed_as: str, target: Target, origin: Origin | None) -> None:
        with suppress(OSError):  # then no file could be locked either, which is reported
            self.ledger.save_origin(self._key(sealed_as, target), origin)

    def _key(self, sealed_as: str, target: Target) -> str:
        agent, scope = target
        if scope == "user":
            folder = target.view(self.disk, sealed_as).path("{own}" if agent.folder else "~")
        else:
            folder = self.disk.real_project
        return f"installation:{sealed_as}:{agent.name}:{scope}:{folder}"


def _is_partial(definition: Definition) -> bool:
    """Whether this agent's entries fall short of a definition for any other."""
    agent, scope = definition.target
    hooks = definition.tool.hooks
    if any(hook.agents or ":" in hook.on or hook.protocol == "native" for hook in hooks):
        return True
    if scope not in agent.hook_files:
        return False  # it has no hooks at all, which anyone can see
    return bool(schedule_hooks(definition.tool, agent, gate=False).lacking_events)
