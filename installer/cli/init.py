"""`hook init`."""

import os

import click

from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import MANIFEST
from hookseal.formats.errors import HooksealError
from hookseal.installer.cli.init_from import init_from, write_manifest
from hookseal.installer.init import LINTERS, missing_programs, propose
from hookseal.installer.init.linter import Proposal
from hookseal.installer.init.manifest_text import render_manifest
from hookseal.installer.init.project import Project
from hookseal.installer.operations.detect import Detector
from hookseal.installer.targets import open_disk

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
@click.option("--force", is_flag=True, help=f"Replace an existing {MANIFEST}.")
@click.option("--dry-run", is_flag=True, help="Print the file instead of writing it.")
@click.option(
    "--from",
    "source",
    type=click.Choice(["claude"]),
    help="Instead, carry this agent's hand-written hooks over to the other agents.",
)
def init(force: bool, dry_run: bool, source: str | None) -> None:
    """Write hook.toml for the linters and agents that this project uses.

    Looks in every package for the linters of Python, JavaScript, TypeScript, Go, Rust and shell
    scripts, and for pre-commit. It runs none of them. The agents are those that the project shows
    signs of, or else those on this machine.

    \b
    Example:
      hook init --dry-run
      hook init && hook install
    """
    disk = open_disk()
    path = os.path.join(disk.project, MANIFEST)
    if os.path.lexists(path) and not (force or dry_run):
        raise HooksealError(
            "already exists", "see the proposal with --dry-run; --force replaces the file", path
        )
    if source:
        init_from(disk, source, dry_run)
        return
    project = Project(disk)
    proposals = propose(project)
    _warn_of_unreadable(project.unreadable)
    if not proposals:
        known = ", ".join(dict.fromkeys(linter.name for linter in LINTERS))
        raise HooksealError(f"found no settings for {known} or pre-commit", _BY_HAND, disk.project)
    agents, how_chosen = _choose_agents(disk)
    text = render_manifest(proposals, agents)
    if dry_run:
        click.echo(text, nl=False)
        click.echo(how_chosen, err=True)
        return
    write_manifest(disk, path, text)
    click.echo(f"Wrote {os.path.relpath(path)}: {_summary(proposals)}, for {', '.join(agents)}.")
    click.echo(how_chosen)
    missing = missing_programs(proposals, project)
    if missing:
        listed = ", ".join(_with_folders(*each) for each in missing.items())
        click.echo(f"note: not found in .venv, node_modules or PATH: {listed}")
    click.echo(_next_steps(lacks_programs=bool(missing)))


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


def _summary(proposals: list[Proposal]) -> str:
    after_edits = ", ".join(dict.fromkeys(each.linter for each in proposals if not each.at_stop))
    at_stop = ", ".join(dict.fromkeys(each.linter for each in proposals if each.at_stop))
    if not at_stop:
        return after_edits
    if not after_edits:
        return f"{at_stop} at the stop"
    return f"{after_edits} after each edit; {at_stop} at the stop"


def _with_folders(program: str, folders: list[str]) -> str:
    if "" in folders:
        return program
    if len(folders) > _MAX_NAMED:
        return f"{program} (in {len(folders)} packages)"
    return f"{program} (in {', '.join(folders)})"


def _next_steps(lacks_programs: bool) -> str:
    first = "install what is missing" if lacks_programs else "read it"
    return f"Next: {first}, then run `hook install`."
