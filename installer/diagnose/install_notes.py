"""What the user should be told after an install, rather than find out later."""

from collections.abc import Iterator, Sequence
from functools import cache

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.adapters.registry import load_agent
from hookseal.installer.definition.source import Source
from hookseal.installer.definition.to_install import Request, Resolution
from hookseal.installer.diagnose.command_notes import command_notes
from hookseal.installer.diagnose.git_ignores import ignore_notes
from hookseal.installer.diagnose.problems import problems_of, subfolder_notes
from hookseal.installer.installed.installations import Installation, Inventory
from hookseal.installer.plan.model import PARTS, InstallPlan, Part
from hookseal.installer.targets import at_scopes, broken_plugins, choose_agents, flags_for
from hookseal.installer.write.store import Store
from hookseal.runtime.project.git import checkout_of

# The kinds of problem that a first install often has, and that are not about a file.
_OF_A_NEW_INSTALL = ("untrusted", "command_missing")


def notes_after_install(
    source: Source, request: Request, resolution: Resolution, plans: Sequence[InstallPlan]
) -> list[Diagnostic]:
    disk = resolution.inventory.disk
    targets = [target for plan in plans for target in plan.targets]
    # An entry at another scope can be the reason for a problem at this one.
    other_scopes = at_scopes((each.agent for each in targets), None)
    inventory = Inventory(disk, targets, hooks_at=other_scopes, only=_parts_of(resolution))
    found = [inventory.get(plan.sealed_as, target) for plan in plans for target in plan.targets]
    installations = [installation for installation in found if installation]

    notes: list[Diagnostic] = []
    if source.tool and not (request.agents or source.tool.agents):
        notes += broken_plugins()
    notes += resolution.notes
    notes += _tie_notes(resolution, plans)
    notes += _command_notes(resolution)
    notes += [note for plan in plans for note in plan.notes]
    notes += _agents_own_notes(installations)
    notes += _git_notes(installations, disk)
    notes += _problem_notes(installations, inventory)
    notes += subfolder_notes(installations, disk)
    notes += _unlisted_agent_notes(source, disk)
    return notes


def _parts_of(resolution: Resolution) -> Sequence[Part]:
    """Those that can be there after the install. Most tools have only hooks and rules."""
    for definition in resolution.definitions:
        tool = definition.tool
        if definition.parts != PARTS or tool.mcp or tool.skill or tool.extras:
            return PARTS
    return ("hooks", "rules")


def takeover_notes(store: Store) -> Iterator[Diagnostic]:
    """Each thing that `replaces` took, since no uninstall puts it back."""
    for path, (_, agents, _, entry) in store.taken_over:
        from hookseal.installer.plan.extras.takeover import described

        assert entry is not None
        verb = "would take" if store.dry_run else "took"
        what = described(entry, load_agent(agents[0]))
        yield Diagnostic("taken_over", f"{verb} over {what} {store.disk.shown(path)}")


def _tie_notes(resolution: Resolution, plans: Sequence[InstallPlan]) -> Iterator[Diagnostic]:
    installed_for = {target for plan in plans for target in plan.installed_for}
    for definition in resolution.definitions:
        if definition.tied_to and definition.target in installed_for:
            where = f"at user scope it runs only in {definition.tied_to}"
            yield Diagnostic("tied", f"it belongs to this project, so {where}")


def _command_notes(resolution: Resolution) -> Iterator[Diagnostic]:
    given = [each for each in resolution.definitions if not each.is_read_back]
    for hook in dict.fromkeys(hook for each in given for hook in each.tool.hooks):
        yield from command_notes(hook)


def _agents_own_notes(installations: Sequence[Installation]) -> Iterator[Diagnostic]:
    for each in installations:
        if "hooks" in each.parts:
            agent, view = each.target.agent, each.target.view(each.disk, each.sealed_as)
            for note in agent.hook_notes(view):
                yield Diagnostic.from_adapter(note).about(agent.name)


def _git_notes(installations: Sequence[Installation], disk: Disk) -> list[Diagnostic]:
    files_by_scope: dict[str, list[str]] = {}
    for each in installations:
        if each.target.scope != "user":
            files_by_scope.setdefault(each.target.scope, []).extend(
                f.path for f in each.files if f.area == "project"
            )
    notes = ignore_notes(disk, files_by_scope)
    if any(each.asks_git for each in installations) and not checkout_of(disk.project, disk.env):
        notes.append(
            Diagnostic(
                "no_git", "outside a git repository, edits made through the shell are not seen"
            )
        )
    return notes


def _problem_notes(
    installations: Sequence[Installation], inventory: Inventory
) -> Iterator[Diagnostic]:
    places: dict[Diagnostic, list[str]] = {}
    named_here = cache(inventory.named_here)
    for installation in installations:
        namesakes = named_here(installation.name)
        for file in installation.files:
            agent = file.target.agent.name
            problems = problems_of(installation, file, namesakes)
            for kind in _OF_A_NEW_INSTALL:
                if alike := [each for each in problems if each.kind == kind]:
                    yield _as_one(alike).about(agent)
            for problem in problems:
                if problem.kind not in _OF_A_NEW_INSTALL:
                    shown = inventory.disk.shown(file.path)
                    places.setdefault(problem, []).append(f"{agent} ({shown})")
    for problem, found_at in places.items():
        where = found_at[0] if len(found_at) == 1 else f"{len(found_at)} files"
        yield problem._replace(text=f"{where}: {problem.text}")


def _as_one(problems: Sequence[Diagnostic]) -> Diagnostic:
    """Several problems of one kind, with all their hints. To be untrusted once is enough."""
    kind = problems[0].kind
    causes = [problem.text for problem in problems]
    if kind == "untrusted":
        causes = causes[:1]
    hints = dict.fromkeys(problem.hint for problem in problems)
    return Diagnostic(kind, "; ".join(causes), "; also ".join(hints))


def _unlisted_agent_notes(source: Source, disk: Disk) -> Iterator[Diagnostic]:
    if not (source.manifest and source.tool and source.tool.agents):
        return
    from hookseal.installer.operations.status import unlisted_agents  # slow to import

    inventory = Inventory(disk, at_scopes(choose_agents(None), "project"))
    targets = [installation.target for installation in unlisted_agents(source, inventory)]
    for flags in flags_for(targets):
        names = ", ".join(target.agent.name for target in targets)
        yield Diagnostic(
            "unlisted_agent",
            f"the project has entries for {names}, which `agents` does not name, so"
            " `hook status --check --project` calls them outdated",
            f"add them to `agents`, or run `hook uninstall --name {source.name} {flags}`",
        )
