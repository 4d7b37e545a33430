"""The notes of an install: what the user should learn at once, and not find out later."""

from collections.abc import Iterator, Sequence

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.adapters.registry import load_agent
from hookseal.installer.definition.resolve import Resolver
from hookseal.installer.definition.source import Source
from hookseal.installer.definition.to_install import Request, Resolution
from hookseal.installer.diagnose import diagnose
from hookseal.installer.diagnose.definition import command_notes
from hookseal.installer.diagnose.git_ignores import files_in_project, ignore_notes
from hookseal.installer.installed.installations import Installation, Inventory
from hookseal.installer.masking import masked_entry
from hookseal.installer.plan.extras.takeover import described
from hookseal.installer.plan.hooks.launcher import LAUNCHER, leaves_no_launcher
from hookseal.installer.plan.model import InstallPlan
from hookseal.installer.targets import at_scopes, broken_plugins, choose_agents, flags_for
from hookseal.installer.write.store import Store
from hookseal.runtime.project.git import checkout_of

# The kinds of problem that a first install often has, and that are not about a file.
_USUAL_AT_FIRST = ("untrusted", "command_missing")

_FOR_EVERY_PROJECT = "if it is for every project, install it from outside this one, with --manifest"


def notes_after_install(
    source: Source, request: Request, resolution: Resolution, plans: Sequence[InstallPlan]
) -> list[Diagnostic]:
    """Return the notes on an install's choices, and on the installations as they stand after it."""
    disk = resolution.inventory.disk
    targets = [target for plan in plans for target in plan.targets]
    # An entry at another scope can be the reason for a problem at this one.
    inventory = Inventory(disk, [*targets, *at_scopes((each.agent for each in targets), None)])
    planned = [inventory.get(plan.sealed_as, target) for plan in plans for target in plan.targets]
    installations = [installation for installation in planned if installation]
    diagnosis = diagnose(installations, Resolver(source, inventory), "install")

    notes: list[Diagnostic] = []
    if source.tool and not (request.agents or source.tool.agents):
        notes += broken_plugins()
    notes += resolution.notes
    notes += _tie_notes(source, request, resolution, plans)
    notes += _command_notes(resolution)
    notes += _launcher_notes(resolution)
    notes += [note for plan in plans for note in plan.notes]
    notes += diagnosis.notes
    notes += _git_notes(installations, disk)
    notes += _as_notes([each for listed in diagnosis.problems.values() for each in listed], disk)
    notes += _unlisted_agent_notes(source, disk)
    return notes


def _launcher_notes(resolution: Resolution) -> Iterator[Diagnostic]:
    """Yield a note if a project's hooks will have no launcher once this command has ended."""
    tools = [each.tool for each in resolution.definitions if each.target.scope == "project"]
    for program in {(tool.launcher or [LAUNCHER])[0] for tool in tools if tool.hooks}:
        if leaves_no_launcher(program, resolution.inventory.disk):
            cause = f"no launcher will be left, since this `{program}` is only in a cache"
            text = f"{cause}, so agents will skip the hooks"
            hint = "install its package for good, with `uv tool install` or pipx, or into .venv"
            yield Diagnostic("launcher_missing", text, hint)


def takeover_notes(store: Store) -> Iterator[Diagnostic]:
    """Yield a note for each thing that `replaces` took, since no uninstall puts it back."""
    for path, (_, agents, _, entry) in store.taken_over:
        assert entry is not None
        verb = "would take" if store.dry_run else "took"
        what = described(masked_entry(entry), load_agent(agents[0]))
        yield Diagnostic("taken_over", f"{verb} over {what} {store.disk.shown(path)}")


def _tie_notes(
    source: Source, request: Request, resolution: Resolution, plans: Sequence[InstallPlan]
) -> Iterator[Diagnostic]:
    hint = _FOR_EVERY_PROJECT if source.manifest and request.scope == "user" else ""
    installed_for = {target for plan in plans for target in plan.installed_for}
    for definition in resolution.definitions:
        if definition.tied_to and definition.target in installed_for:
            where = f"at user scope it runs only in {definition.tied_to}"
            yield Diagnostic("tied", f"it belongs to this project, so {where}", hint)


def _command_notes(resolution: Resolution) -> Iterator[Diagnostic]:
    given = [each for each in resolution.definitions if not each.is_read_back]
    for hook in dict.fromkeys(hook for each in given for hook in each.tool.hooks):
        yield from command_notes(hook)


def _as_notes(problems: Sequence[Diagnostic], disk: Disk) -> Iterator[Diagnostic]:
    """Yield problems as notes. The usual kinds are joined for each file; others come once."""
    usual: dict[tuple[str, str, str], list[Diagnostic]] = {}
    places: dict[Diagnostic, list[str]] = {}
    for problem in problems:
        if problem.kind in _USUAL_AT_FIRST:
            usual.setdefault((problem.agent, problem.path, problem.kind), []).append(problem)
        else:
            place = f"{problem.agent} ({disk.shown(problem.path)})"
            places.setdefault(problem._replace(agent="", path=""), []).append(place)
    yield from map(_joined, usual.values())
    for problem, its_places in places.items():
        where = its_places[0] if len(its_places) == 1 else f"{len(its_places)} files"
        yield problem._replace(text=f"{where}: {problem.text}")


def _joined(problems: Sequence[Diagnostic]) -> Diagnostic:
    """Return problems of one kind as one, with all their hints.

    Of several reasons why a hook is untrusted, only the first is given.
    """
    first = problems[0]
    causes = [first.text] if first.kind == "untrusted" else [each.text for each in problems]
    hints = dict.fromkeys(each.hint for each in problems)
    return first._replace(text="; ".join(causes), hint="; also ".join(hints))


def _unlisted_agent_notes(source: Source, disk: Disk) -> Iterator[Diagnostic]:
    """Yield a note if the project has entries for agents that the manifest does not name."""
    if not (source.manifest and source.tool and source.tool.agents):
        return
    inventory = Inventory(disk, at_scopes(choose_agents(None), "project"))
    targets = [installation.target for installation in Resolver(source, inventory).unlisted()]
    for flags in flags_for(targets):
        names = ", ".join(target.agent.name for target in targets)
        yield Diagnostic(
            "unlisted_agent",
            f"the project has entries for {names}, which `agents` does not name, so"
            " `hook status --check --project` calls them outdated",
            f"add them to `agents`, or run `hook uninstall --name {source.name} {flags}`",
        )


def _git_notes(installations: Sequence[Installation], disk: Disk) -> list[Diagnostic]:
    local, shared = (files_in_project(installations, scope) for scope in ("local", "project"))
    notes = ignore_notes(disk, local, shared)
    if any(each.asks_git for each in installations) and not checkout_of(disk.project, disk.env):
        text = "outside a git repository, only the files that a shell command names are checked"
        notes.append(Diagnostic("no_git", text))
    return notes
