"""`hook init`."""

import os
import shutil

import click

from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import MANIFEST
from hookseal.formats.errors import HooksealError
from hookseal.installer.definition.linters import propose, render_manifest
from hookseal.installer.operations.detection import Detector
from hookseal.installer.targets import open_disk
from hookseal.installer.write.store import Store
from hookseal.runtime.programs import search_path

DEFAULT_AGENT = "claude"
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
def init(force: bool, dry_run: bool) -> None:
    """Write hook.toml for the linters and agents that this project uses.

    Looks for ruff, mypy, eslint, biome, prettier, shellcheck and pre-commit, and runs none of them.
    The agents are those that the project shows signs of, or else those on this machine.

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
    for name in ("pyproject.toml", "package.json"):
        _warn_if_unreadable(disk, name)
    proposals = propose(disk)
    if not proposals:
        raise HooksealError(
            "found no settings for ruff, mypy, eslint, biome, prettier, shellcheck or pre-commit",
            _BY_HAND,
            disk.project,
        )
    agents, how_chosen = _choose_agents(disk)
    text = render_manifest(proposals, agents)
    if dry_run:
        click.echo(text, nl=False)
        click.echo(how_chosen, err=True)
        return
    if error := Store(disk).overwrite(path, text).error:
        raise error
    linters = list(dict.fromkeys(proposal.linter for proposal in proposals))
    _report(disk, linters, agents, how_chosen)


def _choose_agents(disk: Disk) -> tuple[list[str], str]:
    """The agents for the manifest, and a sentence on how they were chosen."""
    detector = Detector(disk)
    if used := [agent.name for agent in detector.agents if detector.is_used(agent)]:
        return used, "`agents` lists those that this project shows signs of."
    if here := [agent.name for agent in detector.agents if detector.is_here(agent)]:
        return here, "`agents` lists those found on this machine: the project shows signs of none."
    return [DEFAULT_AGENT], (
        f"No agent was found in this project or on this machine, so `agents` lists {DEFAULT_AGENT};"
        " `hook agents` shows the others."
    )


def _warn_if_unreadable(disk: Disk, name: str) -> None:
    path = os.path.join(disk.project, name)
    if os.path.isfile(path) and os.path.getsize(path) and disk.data(path) is None:
        click.echo(f"note: {name} does not parse, so its settings were not looked at", err=True)


def _report(disk: Disk, linters: list[str], agents: list[str], how_chosen: str) -> None:
    shown = os.path.relpath(os.path.join(disk.project, MANIFEST))
    click.echo(f"Wrote {shown}: {', '.join(linters)}, for {', '.join(agents)}.")
    click.echo(how_chosen)
    for linter in linters:
        if not shutil.which(linter, path=search_path(disk.env, "project", disk.project)):
            click.echo(f"note: {linter} is not in .venv, node_modules or PATH; install it")
    click.echo("Next: read it, try it with `hook check`, then run `hook install`.")
