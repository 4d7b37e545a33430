"""Carrying out a plan, file by file."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import partial

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import File, Placement, Value
from hookseal.installer.diagnose.files import refuse_trailing_comma
from hookseal.installer.installed.survey import traces
from hookseal.installer.operations.local_files import exclude_local_files
from hookseal.installer.plan.model import InstallPlan
from hookseal.installer.plan.planner import plan_removal
from hookseal.installer.plan.sites import entries_of
from hookseal.installer.plan.skills import SLOT as SKILL_SLOT
from hookseal.installer.report import Change
from hookseal.installer.targets import Target
from hookseal.installer.write.jobs import Job, jobs_for
from hookseal.installer.write.records import SLOT as EXTRA_SLOT
from hookseal.installer.write.records import ExtraSite, InstallationRecords
from hookseal.installer.write.store import Store


def apply_plan(plan: InstallPlan, store: Store) -> list[Change]:
    """Bring each of the plan's files up to date, and return the changes to the tool's files.

    What the tool replaces is removed only for agents whose new entries were written. Whole files
    are removed last, since an entry that had to stay may need them.
    """
    jobs = jobs_for(plan.sites, plan.wanted, plan.confined)
    takeovers = [job for job in jobs if job.path in plan.taking_over and not job.wanted]
    removals = [job for job in jobs if _removes_whole_file(job) and job not in takeovers]
    _record_extra_sites(plan, store, jobs)  # first, in case this run is killed
    last = {job.real for job in (*takeovers, *removals)}
    changes = _apply_jobs(plan, store, [job for job in jobs if job.real not in last])
    failed = {agent for change in changes if change.error for agent in change.agents}
    removals += [job for job in takeovers if failed.isdisjoint(job.agents)]

    needed = _still_needed(plan, store, removals, _unfinished_files(changes))
    changes += _apply_jobs(plan, store, [job for job in removals if job.path not in needed])
    unfinished = _unfinished_files(changes) | needed
    _record_extra_sites(plan, store, [job for job in jobs if job.path in unfinished])
    return changes + exclude_local_files(plan, store, unfinished)


def _removes_whole_file(job: Job) -> bool:
    """Return whether a job deletes a file. A skill's files do not count: their order is fixed."""
    is_whole_file = all(type(site) is File and site.slot != SKILL_SLOT for site in job.sites)
    return is_whole_file and not job.wanted and os.path.exists(job.real)


def _unfinished_files(changes: Sequence[Change]) -> set[str]:
    """Return the files that failed, or that keep an entry which was edited by hand."""
    return {change.path for change in changes if change.error or change.modified}


def _still_needed(
    plan: InstallPlan, store: Store, removals: Sequence[Job], unfinished: set[str]
) -> set[str]:
    """Return the whole files that must stay, because an unfinished file names them."""
    whole = [job for job in removals if all(isinstance(site, File) for site in job.sites)]
    states = {job.path: _states_in(plan.sealed_as, job, store) for job in whole}
    edited = {path for path in states if "modified" in states[path] and not store.force}
    users, needed = sorted(unfinished | edited), set[str]()
    for user in users:  # which grows, since a script may need another
        text = store.disk.text(user)
        for job in whole:
            if states[job.path] and job.path not in users and _is_named_in(text, job):
                needed.add(job.path)
                users.append(job.path)
                shown, its_user = store.disk.shown(job.path), store.disk.shown(user)
                store.notes.append(
                    Diagnostic("kept", f"{shown} stays for as long as {its_user} needs it")
                )
    return needed


def _states_in(sealed_as: str, job: Job, store: Store) -> set[str]:
    try:
        return {each.state for each in store.entry_states(sealed_as, job)}
    except HooksealError:
        return set()


def _is_named_in(text: str, job: Job) -> bool:
    name = os.path.basename(job.path)
    if job.sites[0].slot.startswith(EXTRA_SLOT):  # a module is named without its suffix
        name = os.path.splitext(name)[0]
    return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text))


def _apply_jobs(plan: InstallPlan, store: Store, jobs: Sequence[Job]) -> list[Change]:
    changes = []
    for job in jobs:
        change = store.apply(plan.sealed_as, job, partial(_check_syntax, job, plan.targets))
        was_only_searched = bool(plan.wanted) and not job.wanted
        if change.error and was_only_searched and not _has_entries(plan.sealed_as, job, store):
            continue
        if change.agents:
            changes.append(change)
    return changes


def _has_entries(sealed_as: str, job: Job, store: Store) -> bool:
    """Return whether a file has entries of the tool: sealed ones, or ones to take over."""
    return sealed_as in traces(job.path) or bool(_states_in(sealed_as, job, store))


def _record_extra_sites(plan: InstallPlan, store: Store, unfinished: Sequence[Job]) -> None:
    """Record the sites where extras are wanted, or may be left in an unfinished file."""
    if store.dry_run or not plan.extras:
        return
    records = InstallationRecords(store.disk)
    files = {site.file for job in unfinished for site in job.sites}
    for target, sites in plan.extras.items():
        kept = [site for site, is_wanted in sites.items() if is_wanted or site.file in files]
        records.save_extra_sites(plan.sealed_as, target, kept)


def _check_syntax(job: Job, targets: Sequence[Target], text: str) -> None:
    """Refuse to add to a file that the agent cannot parse.

    Extras are exempt, since they may be in any program's file.
    """
    first = job.wanted[0]
    if not isinstance(first, Value) or first.slot.startswith(EXTRA_SLOT):
        return
    for agent, _ in targets:
        if agent.name in job.agents:
            refuse_trailing_comma(agent, job.path, text)


def unfinished_agents(changes: Sequence[Change]) -> set[str]:
    """Return the agents with a file that failed, or that has a conflict."""
    return {agent for each in changes if each.error or each.conflict for agent in each.agents}


def remove(
    store: Store,
    sealed_as: str,
    targets: Sequence[Target],
    unrecorded: Mapping[Target, Sequence[ExtraSite]] | None = None,
) -> list[Change]:
    """Remove every entry that is sealed with this name, and the records of trust in them."""
    plan = plan_removal(store.disk, sealed_as, targets, force=store.force, unnoted=unrecorded)
    changes = apply_plan(plan, store)
    return changes + _set_trust(store, sealed_as, targets, trusted=False)


def record_trust(plan: InstallPlan, store: Store) -> list[Change]:
    """Record the user's trust in the plan's hooks.

    This must follow `apply_plan`, since an agent identifies a trusted hook by its position.
    """
    return _set_trust(store, plan.sealed_as, plan.targets, trusted=True)


def _set_trust(
    store: Store, sealed_as: str, targets: Sequence[Target], trusted: bool
) -> list[Change]:
    sites: list[Placement] = []
    wanted: list[Placement] = []
    for target in targets:
        agent, view = target.agent, target.view(store.disk, sealed_as)
        its_sites = agent.trust_sites(view) if target.scope in agent.hook_files else []
        sites += [site.but(agents=(agent.name,)) for site in its_sites]
        if its_sites and trusted:
            hooks = entries_of(target, store.disk, sealed_as, "hooks")
            records = agent.trust_placements(view, [entry for entry in hooks if entry.intact])
            wanted += [record.but(agents=(agent.name,)) for record in records]
    changes = [store.apply(sealed_as, job) for job in jobs_for(sites, wanted)]
    return [change for change in changes if change.agents]
