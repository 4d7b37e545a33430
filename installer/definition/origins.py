"""Which manifest, in which project, made an installation. The ledger keeps that."""

import os
from contextlib import suppress

from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import state_folder
from hookseal.formats.seals import hash_data
from hookseal.installer.plan.definition import Definition
from hookseal.installer.plan.hooks.schedule import schedule_hooks
from hookseal.installer.plan.rules.text import given_rules
from hookseal.installer.plan.skills import read_skill
from hookseal.installer.targets import Target
from hookseal.installer.write.ledger import Ledger, Origin


class Origins:
    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self.ledger = Ledger(state_folder(disk.env))

    def of(self, sealed_as: str, target: Target) -> Origin | None:
        origin = self.ledger.origin(self._key(sealed_as, target))
        if origin and origin.checkout not in ("", _checkout_stamp(origin.manifest)):
            # It was in another clone, so this must not equal the path of any manifest today.
            return origin._replace(manifest=f"an earlier {origin.manifest}")
        return origin

    def record(self, definition: Definition) -> None:
        manifest = definition.tool._manifest
        stamp = _checkout_stamp(manifest)
        runs = _hash_of_content(definition, self.disk) if "hooks" in definition.parts else ""
        origin = Origin(manifest, self.disk.real_project, _is_partial(definition), stamp, runs)
        # A project's own installations have no other origin than that project.
        if definition.target.scope == "user" or origin.is_partial:
            self._save(definition.sealed_as, definition.target, origin)
        else:
            self.forget(definition.sealed_as, definition.target)

    def has_installed(self, definition: Definition) -> bool:
        """Return whether an install put exactly this definition in place."""
        origin = self.of(definition.sealed_as, definition.target)
        return origin is not None and origin.runs == _hash_of_content(definition, self.disk)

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


def _hash_of_content(definition: Definition, disk: Disk) -> str:
    """Return a hash of the definition's hooks and server, and of a manifest's rules and skills."""
    tool = definition.tool
    content: list[object] = [[vars(hook) for hook in tool.hooks], tool.mcp, definition.tied_to]
    if tool._manifest:  # whose files change with the branch
        if rules := given_rules(tool):
            content.append(disk.text(os.fspath(rules)))
        content += [[folder, read_skill(folder).text] for folder in tool.skill_folders]
    return hash_data(content)


def _checkout_stamp(manifest: str) -> str:
    """When the checkout that holds a manifest was made. Git writes this file only then."""
    if not manifest:
        return ""
    try:
        status = os.stat(os.path.join(os.path.dirname(manifest), ".git", "description"))
    except OSError:
        return "none"
    return str(status.st_mtime_ns)


def _is_partial(definition: Definition) -> bool:
    """Whether this agent's entries fall short of a definition for any other."""
    agent, scope = definition.target
    hooks = definition.tool.hooks
    if any(hook.agents or ":" in hook.on or hook.protocol == "native" for hook in hooks):
        return True
    if scope not in agent.hook_files:
        return False  # it has no hooks at all, which anyone can see
    return bool(schedule_hooks(definition.tool, agent, gate=False).lacking_events)
