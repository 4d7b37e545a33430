"""`hook init`."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import click

from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import MANIFEST
from hookseal.adapters.keys import suggestion
from hookseal.adapters.tool import Tool
from hookseal.formats.errors import HooksealError
from hookseal.installer.cli import options
from hookseal.installer.cli.commands.init_from import init_from, write_manifest
from hookseal.installer.cli.commands.install import install as install_command
from hookseal.installer.definition.manifest import load_manifest
from hookseal.installer.init import LINTERS, Findings, examine
from hookseal.installer.init.existing import new_among, notes_on_hand_written, notes_on_kept
from hookseal.installer.init.linter import Proposal
from hookseal.installer.init.manifest_text import (
    NAME,
    extended_manifest,
    render_manifest,
    with_skipped,
)
from hookseal.installer.init.project import Project, as_table
from hookseal.installer.init.suggestions import PACKS, hooks_for_tests
from hookseal.installer.operations.detect import Detector
from hookseal.installer.operations.status import status
from hookseal.installer.report import UsageError
from hookseal.installer.targets import choose_agents, names_in, open_disk

DEFAULT_AGENT = "claude"
_MAX_NAMED = 3
_BY_HAND = f"""\
set one of them up, or write {MANIFEST} with a command of your own:

  name = "lint"
  scope = "project"

  [[hook]]
  command = "mylinter {{files}}"
  files = ["*.py"]"""


class _Draft(NamedTuple):
    """A manifest's text, and what to say of it."""

    text: str
    agents: list[str]
    summary: str
    remarks: list[str]
    is_a_change: bool = True


@click.command()
@click.option("--install", is_flag=True, help="Then install the hooks too.")
@options.agent_option("Set up this agent; repeat for more. Default: yours.")
@click.option(
    "--pack", "packs", multiple=True, metavar="NAME", help=f"Add a guard: {', '.join(PACKS)}."
)
@click.option("--force", is_flag=True, help=f"Replace an existing {MANIFEST}, and not add to it.")
@click.option("--dry-run", is_flag=True, help="Print the file instead of writing it.")
@click.option(
    "--from",
    "source",
    type=click.Choice(["claude"]),
    help="Instead, carry this agent's hand-written hooks over to the other agents.",
)
def init(
    install: bool,
    agents: tuple[str, ...],
    packs: tuple[str, ...],
    force: bool,
    dry_run: bool,
    source: str | None,
) -> None:
    """Set a project up: write hook.toml for the linters and agents that it uses.

    Looks in every package for the linters of Python, JavaScript, TypeScript, Go, Rust, Ruby,
    Terraform and shell scripts, and for pre-commit. It runs none of them. Run again, it adds what
    is new.

    \b
    Examples:
      hook init --install
      hook init --install --agent claude --pack git --pack secrets
      hook init --dry-run
    """
    disk = open_disk()
    named = names_in(agents)
    packs = tuple(dict.fromkeys(name for each in packs for name in each.split(",")))
    if unknown := next((pack for pack in packs if pack not in PACKS), None):
        raise UsageError(f"unknown pack {unknown!r}", suggestion(unknown, PACKS))
    path = os.path.join(disk.project, MANIFEST)
    is_there = os.path.lexists(path) and not force
    if source is None:
        first_step = _write(disk, path, is_there, named, packs, dry_run)
    elif named or packs:
        raise UsageError("--from chooses the agents and the hooks", "leave out --agent and --pack")
    elif is_there and not dry_run:
        hint = "see the proposal with --dry-run; --force replaces the file"
        raise HooksealError("already exists", hint, path)
    else:
        init_from(disk, source, dry_run)
        first_step = "read it"

    if install and not dry_run:
        with install_command.make_context("install", [], click.get_current_context().parent) as it:
            install_command.invoke(it)
    elif first_step and not dry_run:
        click.echo(f"Next: {first_step}, then run `hook install`.")


def _write(
    disk: Disk, path: str, is_there: bool, agents: list[str], packs: Sequence[str], dry_run: bool
) -> str:
    """Write the manifest or add to it, and say what it has. Return what the user is to do next."""
    choose_agents(agents)  # which refuses an unknown name
    project = Project(disk)
    found = examine(project)
    _warn_of_unreadable(project.unreadable)
    draft = (_extended if is_there else _fresh)(path, project, found, agents, packs)

    if dry_run:
        click.echo(draft.text, nl=False)
    else:
        if draft.is_a_change:
            write_manifest(disk, path, draft.text, is_an_addition=is_there)
        click.echo(draft.summary)
    by_hand = notes_on_hand_written(found.proposals, choose_agents(draft.agents), disk)
    notes = (f"note: {each}" for each in dict.fromkeys([*_notes(found), *by_hand]))
    for line in (*draft.remarks, *notes):
        click.echo(line, err=dry_run)
    if found.missing:
        return "install what is missing"
    return "read it" if draft.is_a_change else ""


def _fresh(
    path: str, project: Project, found: Findings, agents: list[str], packs: Sequence[str]
) -> _Draft:
    """Return a new manifest."""
    disk, proposals = project.disk, found.proposals
    if not (proposals or packs):
        raise _nothing_found(found, disk)
    agents, how_chosen = (agents, "") if agents else _choose_agents(disk)
    text = render_manifest(proposals, agents, packs, hooks_for_tests(project), _name_in(path, disk))
    wrote = f"Wrote {os.path.relpath(path)}: {_summary(proposals, packs)}, for {', '.join(agents)}."
    return _Draft(text, agents, wrote, [how_chosen] if how_chosen else [])


def _extended(
    path: str, project: Project, found: Findings, agents: list[str], packs: Sequence[str]
) -> _Draft:
    """Return the manifest that is there, with what is new."""
    old, tool = project.disk.text(path), load_manifest(path)
    proposals = new_among(found.proposals, tool.hooks, old, project)
    packs = [pack for pack in packs if pack not in [hook.pack for hook in tool.hooks]]
    agents = _agents_to_add(agents, tool, project.disk)
    skipping = with_skipped(old, found.skipped)
    text = extended_manifest(skipping, proposals, agents, packs)

    parts = [
        _summary(proposals, packs),
        "more ids in pre-commit's SKIP" if skipping != old else "",
        f"{', '.join(agents)} in `agents`" if agents else "",
    ]
    added, shown = "; ".join(filter(None, parts)), os.path.relpath(path)
    summary = f"Added to {shown}: {added}." if added else f"Nothing is new for {shown}."
    notes = [f"note: {each}" for each in notes_on_kept(found.proposals, proposals, tool.hooks)]
    return _Draft(text, [*tool.agents, *agents], summary, notes, is_a_change=text != old)


def _agents_to_add(named: list[str], tool: Tool, disk: Disk) -> list[str]:
    """Return the names that `agents` lacks. A first list also gets those that have the tool."""
    if named and not tool.agents:
        rows = status(tool.name, project=disk.project, env=disk.env)
        served = [row.agent for row in rows if row.agent and row.state != "missing"]
        return list(dict.fromkeys([*served, *named]))
    return [name for name in named if not {name, "all"} & set(tool.agents)]


def _name_in(path: str, disk: Disk) -> str:
    """Return the name of the manifest that is replaced, so that an install replaces its hooks."""
    name = as_table(disk.data(path)).get("name")
    return name if isinstance(name, str) and re.fullmatch("[a-z][a-z0-9-]{0,30}", name) else NAME


def _nothing_found(found: Findings, disk: Disk) -> HooksealError:
    known = ", ".join(dict.fromkeys(linter.name for linter in LINTERS))
    cause = "; ".join([f"found no settings for {known} or pre-commit", *_notes(found)])
    return HooksealError(cause, _BY_HAND, disk.project)


def _notes(found: Findings) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in found.left_out.items():
        by_reason.setdefault(reason, []).append(name)
    yield from (f"left out {', '.join(names)}: {reason}" for reason, names in by_reason.items())
    yield from found.version_notes
    if found.missing:
        listed = ", ".join(_with_folders(*each) for each in found.missing.items())
        yield f"not found in .venv, venv, node_modules or PATH: {listed}"


def _choose_agents(disk: Disk) -> tuple[list[str], str]:
    """Return the agents for the manifest, and a sentence on how they were chosen."""
    detector = Detector(disk)
    if used := [agent.name for agent in detector.agents if detector.is_used(agent)]:
        return used, "`agents` lists those that this project shows signs of."
    if here := [agent.name for agent in detector.agents if detector.is_here(agent)]:
        return here, "`agents` lists those found on this machine: the project shows signs of none."
    return [DEFAULT_AGENT], (
        f"No agent was found in this project or on this machine, so `agents` lists {DEFAULT_AGENT};"
        " `hook agents` shows the others."
    )


def _warn_of_unreadable(files: list[str]) -> None:
    for file in files[:_MAX_NAMED]:
        click.echo(f"note: {file} does not parse, so its settings were not looked at", err=True)
    if len(files) > _MAX_NAMED:
        click.echo(f"note: nor do {len(files) - _MAX_NAMED} more", err=True)


def _summary(proposals: list[Proposal], packs: Sequence[str]) -> str:
    after_edits = ", ".join(dict.fromkeys(each.linter for each in proposals if not each.at_stop))
    at_stop = ", ".join(dict.fromkeys(each.linter for each in proposals if each.at_stop))
    parts = [
        after_edits + " after each edit" * bool(after_edits and (at_stop or packs)),
        at_stop and f"{at_stop} at the stop",
        f"the {' and '.join(packs)} pack{'s' * (len(packs) > 1)}" if packs else "",
    ]
    return "; ".join(filter(None, parts))


def _with_folders(program: str, folders: list[str]) -> str:
    if "" in folders:
        return program
    if len(folders) > _MAX_NAMED:
        return f"{program} (in {len(folders)} packages)"
    return f"{program} (in {', '.join(folders)})"
