"""`hook init --from claude`."""

import os
from collections.abc import Iterator, Sequence

import click

from hookseal.adapters.agent import Agent
from hookseal.adapters.disk import Disk, read_bytes
from hookseal.adapters.folders import MANIFEST
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import Scope
from hookseal.formats.errors import HooksealError
from hookseal.formats.escapes import without_escapes
from hookseal.installer.cli.output import show_notes
from hookseal.installer.init.from_claude import (
    Imported,
    Original,
    Settings,
    carry_over,
    render_manifest,
)
from hookseal.installer.operations.detect import Detector
from hookseal.installer.targets import Target
from hookseal.installer.write.store import Store


def init_from(disk: Disk, name: str, dry_run: bool) -> None:
    """Write the manifest from the hand-written hooks in the project's settings for one agent."""
    source = load_agent(name)
    path = _settings_path(disk, source, "project")
    file = os.path.relpath(path, disk.project).replace(os.sep, "/")
    settings = _read(path)
    originals = settings.originals() if settings else []
    personal = list(_notes_on_local_hooks(disk, source))
    if settings is None or not originals:
        cause = "has no hand-written hooks" if settings else "there is no such file"
        hint = "; ".join([*personal, "plain `hook init` proposes hooks for the project's linters"])
        raise HooksealError(cause, hint, path)

    agents, how_chosen = _choose_agents(disk, source)
    imported = carry_over(originals, source, agents)
    notes = [
        *_notes_on_file(settings, source, file),
        *_notes_on_hooks(imported, file),
        *_notes_on_events(imported, agents),
        *personal,
    ]
    if not imported.hooks:
        for note in notes:
            click.echo(f"note: {note}", err=True)
        hint = f"write {MANIFEST} by hand, with a command for each"
        raise HooksealError("none of its hooks can be carried over", hint, path, originals[0].line)

    names = [agent.name for agent in agents]
    text = render_manifest(imported.hooks, names, file)
    summary = f"{len(imported.carried)} of {len(originals)} in {file}, for {', '.join(names)}."
    if dry_run:
        click.echo(text, nl=False)
        click.echo(f"Hooks carried over: {summary}", err=True)
    else:
        manifest = os.path.join(disk.project, MANIFEST)
        write_manifest(disk, manifest, text)
        click.echo(f"Wrote {os.path.relpath(manifest)}. Hooks carried over: {summary}")
    click.echo(how_chosen, err=dry_run)
    for note in notes:
        click.echo(f"note: {note}", err=dry_run)


def _settings_path(disk: Disk, source: Agent, scope: Scope) -> str:
    view = Target(source, scope).view(disk, "")
    return view.path(source.hook_list(view)[0])


def _read(path: str) -> Settings | None:
    try:
        raw = read_bytes(path)
        return None if raw is None else Settings(raw)
    except HooksealError as error:
        raise error.at(path) from None


def _choose_agents(disk: Disk, source: Agent) -> tuple[list[Agent], str]:
    """Return the agents for the manifest, and a sentence on how they were chosen."""
    detector = Detector(disk)
    loaders = (source.name, *source.loaded_by)
    with_hooks = [agent for agent in detector.agents if "project" in agent.hook_files]
    others = [agent for agent in with_hooks if agent.name not in loaders]
    left_out = f"Those that load the originals are left out: {', '.join(loaders)}."
    if used := list(filter(detector.is_used, others)):
        return used, f"`agents` lists those that this project shows signs of. {left_out}"
    if here := list(filter(detector.is_here, others)):
        return here, f"`agents` lists those found on this machine. {left_out}"
    verified = [agent for agent in others if agent.verified]
    return verified, f"No other agent was found, so `agents` lists the verified ones. {left_out}"


def _notes_on_file(settings: Settings, source: Agent, file: str) -> Iterator[str]:
    """Yield the reasons why the original hooks do not run, though their copies will."""
    elsewhere = "the other agents will run them all the same"
    if not settings.is_strict_json:
        yield (
            f"{file} has a comment or a trailing comma, so {source.title} runs none of its hooks;"
            f" {elsewhere}"
        )
    for (key, *_), value in source.switches:
        if settings.data.get(key) == value:
            yield f"`{key}` in {file} switches its hooks off; {elsewhere}"


def _notes_on_hooks(imported: Imported, file: str) -> Iterator[str]:
    def place(original: Original) -> str:
        return f"{file}, line {original.line}: a {without_escapes(original.event)[:40]} hook"

    for original, why in imported.left:
        yield f"{place(original)} is not carried over: {why}"
    for original, remark in imported.remarks:
        yield f"{place(original)} is carried over, but {remark}"


def _notes_on_events(imported: Imported, agents: Sequence[Agent]) -> Iterator[str]:
    for event in dict.fromkeys(hook.on for hook in imported.hooks):
        if lacking := [agent.name for agent in agents if event not in agent.events]:
            yield f"the {event} hooks will not run in {', '.join(lacking)}: there is no such event"
        for agent in agents:
            if event in agent.caveats:
                yield f"{agent.name}: {agent.caveats[event]}"


def _notes_on_local_hooks(disk: Disk, source: Agent) -> Iterator[str]:
    path = _settings_path(disk, source, "local")
    try:
        settings = _read(path)
    except HooksealError:
        return  # it is not the file that was asked for
    if settings and settings.originals():
        yield (
            f"the hooks in {os.path.relpath(path, disk.project)} are yours alone, and {MANIFEST}"
            " gets committed, so they are not carried over"
        )


def write_manifest(disk: Disk, path: str, text: str, is_an_addition: bool = False) -> None:
    """Write hook.toml, and say where an earlier one is kept, unless the text only adds to that."""
    store = Store(disk)
    if error := store.overwrite(path, text, lambda _: is_an_addition).error:
        raise error
    show_notes(store.notes)
