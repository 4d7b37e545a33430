"""Keeping the files of a local installation out of git, through `.git/info/exclude`."""

import os
import re
from collections.abc import Collection

from hookseal.adapters.folders import is_inside
from hookseal.adapters.worktrees import repository_of
from hookseal.formats.placements import Block, Placement
from hookseal.formats.seals import hash_text
from hookseal.installer.plan.model import InstallPlan
from hookseal.installer.report import Change
from hookseal.installer.write.jobs import jobs_for
from hookseal.installer.write.store import Store
from hookseal.runtime.project.git import checkout_of


def exclude_local_files(
    plan: InstallPlan, store: Store, unfinished: Collection[str]
) -> list[Change]:
    """Add each of the tool's local files to the exclude file, and remove the files that it left.

    `unfinished` are the files that may still have entries, though the plan wants none there.
    """
    checkout = checkout_of(store.disk.real_project, store.disk.env) if plan.local_files else None
    repository = repository_of(checkout.root) if checkout else ""
    if not (checkout and repository):
        return []
    exclude_file = os.path.join(repository, "info", "exclude")
    wanted_files = {placement.file for placement in plan.wanted}
    blocks: list[Placement] = []
    wanted: list[Placement] = []
    for file, agent in plan.local_files:
        real = os.path.realpath(file)
        if not is_inside(real, checkout.root) or (file in unfinished and file not in wanted_files):
            continue
        # All worktrees share the exclude file, so each has blocks of its own.
        block = Block(exclude_file, _pattern_for(real, checkout.root))
        blocks.append(block.but(slot=f"local-{hash_text(real)[:8]}", agents=(agent,)))
        if file in wanted_files:
            wanted.append(blocks[-1])
    if not wanted and f"hookseal:begin {plan.sealed_as} " not in store.disk.text(exclude_file):
        return []
    changes = [store.apply(plan.sealed_as, job) for job in jobs_for(blocks, wanted)]
    return [change for change in changes if change.agents]


def _pattern_for(file: str, root: str) -> str:
    """Return the line of an exclude file that fits this file and no other."""
    name = os.path.relpath(file, root).replace(os.sep, "/")
    return "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", name).replace("\n", "?")
