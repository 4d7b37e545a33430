"""`hook init`."""

import os
import re
from collections.abc import Iterator, Sequence

import click

from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import MANIFEST
from hookseal.adapters.keys import suggestion
from hookseal.adapters.tool import Tool
from hookseal.formats.errors import HooksealError
from hookseal.installer.cli import options
from hookseal.installer.cli.init_from import init_from, write_manifest
from hookseal.installer.cli.install import install as install_command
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
    named, packs = (
        names_in(agents),
        tuple(dict.fromkeys(",".join(packs).split(",") if packs else ())),
    )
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
    proposals, shown = found.proposals, os.path.relpath(path)
    if is_there:
        old, tool = disk.text(path), load_manifest(path)
        new = new_among(proposals, tool.hooks, old, project)
        text, added = _extended(old, tool, found._replace(proposals=new), agents, packs, disk)
        agents = [*tool.agents, *agents]
        said = [f"Added to {shown}: {added}." if added else f"Nothing is new for {shown}."]
        said += [f"note: {it}" for it in notes_on_kept(proposals, new, tool.hooks)]
    else:
        if not (proposals or packs):
            raise _nothing_found(found, disk)
        agents, how_chosen = (agents, "") if agents else _choose_agents(disk)
        old, text = (
            "",
            render_manifest(
                proposals, agents, packs, hooks_for_tests(project), _name_in(path, disk)
            ),
        )
        wrote = f"Wrote {shown}: {_summary(proposals, packs)}, for {', '.join(agents)}."
        said = [*filter(None, [wrote, how_chosen])]

    if dry_run:
        click.echo(text, nl=False)
    elif text != old:
        write_manifest(disk, path, text, is_an_addition=is_there)
    by_hand = notes_on_hand_written(found.proposals, choose_agents(agents), disk)
    for line in [
        *said[dry_run:],
        *(f"note: {it}" for it in dict.fromkeys([*_notes(found), *by_hand])),
    ]:
        click.echo(line, err=dry_run)
    return "install what is missing" if found.missing else "read it" if text != old else ""


def _extended(
    old: str, tool: Tool, found: Findings, agents: list[str], packs: Sequence[str], disk: Disk
) -> tuple[str, str]:
    """Return the text of a manifest with what is new, and a summary of that."""
    proposals = found.proposals
    packs = [pack for pack in packs if pack not in [hook.pack for hook in tool.hooks]]
    if agents and not tool.agents:  # a first list must not drop the agents that it serves now
        rows = status(tool.name, project=disk.project, env=disk.env)
        served = [row.agent for row in rows if row.agent and row.state != "missing"]
        agents = list(dict.fromkeys([*served, *agents]))
    agents = [name for name in agents if not {name, "all"} & set(tool.agents)]
    skipping = with_skipped(old, found.skipped)
    added = [
        _summary(proposals, packs),
        "more ids in pre-commit's SKIP" if skipping != old else "",
        f"{', '.join(agents)} in `agents`" if agents else "",
    ]
    return extended_manifest(skipping, proposals, agents, packs), "; ".join(filter(None, added))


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
