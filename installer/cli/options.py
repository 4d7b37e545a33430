"""The options that several commands share, and the tool that they define."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import click

from hookseal.adapters.disk import Disk
from hookseal.adapters.project import MANIFEST
from hookseal.adapters.registry import agent_names, load_agent
from hookseal.adapters.tool import Hook, Tool
from hookseal.formats.errors import HooksealError
from hookseal.formats.seals import check_name
from hookseal.formats.text import MAX_BYTES
from hookseal.installer.cli import OWN_TOOL, Misuse
from hookseal.installer.hooks import name_from
from hookseal.installer.launcher import own_command
from hookseal.installer.survey import Survey, take_survey
from hookseal.installer.targets import at_scopes, choose_agents

F = TypeVar("F", bound=Callable[..., Any])
_SCOPE = "hookseal.scope"


def _all(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def tool_options(function: F) -> F:
    """Adds the flags that define a tool. Take them as `**definition`, for `given_tool`."""
    decorate: Callable[[F], F] = _all(
        click.option("--name", metavar="N", help="The tool's name. Default: its program's."),
        click.option("--command", metavar="CMD", help="What to run; {files} is the edited files."),
        click.option("--files", metavar="GLOB", multiple=True, help="Only for files that match."),
        click.option("--on", metavar="EVENT", help="When to run it. Default: post_tool."),
        click.option("--rules", metavar="FILE", type=click.Path(), help="Rules for the model."),
        click.option(
            "--manifest",
            metavar="FILE",
            type=click.Path(),
            help=f"Instead of {MANIFEST}; - is stdin.",
        ),
    )
    return decorate(function)


def _check_agents(ctx: click.Context, param: click.Parameter, value: Any) -> Any:
    if ctx.resilient_parsing or value is None:
        return value
    names = [value] if isinstance(value, str) else [n for text in value for n in text.split(",")]
    try:
        for name in names:
            load_agent(name)
    except HooksealError as error:
        raise Misuse(error) from None
    return value if isinstance(value, str) else tuple(names)


def complete_agent(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    return [name for name in agent_names() if name.startswith(start)]


def agent_option(help: str, multiple: bool = True) -> Callable[[F], F]:
    return click.option(
        "--agent",
        "agents" if multiple else "agent",
        metavar="A",
        multiple=multiple,
        help=help,
        callback=_check_agents,
        shell_complete=complete_agent,
    )


def scope_options(function: F) -> F:
    """Adds --project, -g and --local. `chosen_scope` gives the result."""

    def option(scope: str, *flags: str, help: str) -> Callable[[F], F]:
        def choose(ctx: click.Context, param: click.Parameter, given: bool) -> None:
            if given and ctx.meta.setdefault(_SCOPE, scope) != scope:
                hint = "give only one of --project, --global and --local"
                raise Misuse(HooksealError("a command has one scope", hint))

        return click.option(*flags, is_flag=True, expose_value=False, callback=choose, help=help)

    return _all(
        option("project", "--project", help="The project's files, which you commit."),
        option("user", "-g", "--global", help="Your own files, for every project."),
        option("local", "--local", help="The project's files that are yours alone."),
    )(function)


def chosen_scope() -> str | None:
    scope: str | None = click.get_current_context().meta.get(_SCOPE)
    return scope


def json_option(function: F) -> F:
    return click.option("--json", "as_json", is_flag=True, help="Print JSON.")(function)


def given_tool(disk: Disk, definition: dict[str, Any]) -> Tool | str | None:
    """The tool of the CLI that we are part of, of the flags, or of the manifest; else any name."""
    ctx = click.get_current_context()
    if isinstance(own := ctx.meta.get(OWN_TOOL), Tool):
        return own
    name, manifest = definition["name"], definition["manifest"]
    try:
        if name is not None:
            check_name(name)
        if flagged := _from_flags(**definition):
            return flagged
    except HooksealError as error:
        raise Misuse(error) from None
    path = manifest or os.path.join(disk.project, MANIFEST)
    if not (manifest or os.path.lexists(path)):
        return name if isinstance(name, str) else None
    try:
        tool = _from_manifest(path, disk)
    except HooksealError:
        if (
            manifest
            or not name
            or (f'"{name}"' in disk.text(path) and ctx.info_name != "uninstall")
        ):
            raise
        return str(name)  # a broken manifest must not stand in the way of another tool
    return (
        tool if name in (None, tool.name) else replace(tool, name=name) if manifest else str(name)
    )


def _from_flags(
    name: str | None,
    command: str | None,
    files: tuple[str, ...],
    on: str | None,
    rules: str | None,
    manifest: str | None,
) -> Tool | None:
    if command is None and (files or on):
        raise HooksealError("--files and --on describe a command", "add --command")
    if command is None and rules is None:
        return None
    if manifest:
        raise HooksealError("--manifest defines the whole tool", "leave out --command and --rules")
    hooks = [] if command is None else [Hook(command, files=files, on=on or "post_tool")]
    if not (name or command):
        raise HooksealError("rules alone do not say what the tool is called", "add --name")
    return Tool(name or name_from(command or ""), hooks, rules=rules and Path(rules).absolute())


def _from_manifest(path: str, disk: Disk) -> Tool:
    from hookseal.installer.manifest import load_manifest, parse_manifest

    if path != "-":
        return load_manifest(path)
    try:
        return parse_manifest(sys.stdin.buffer.read(MAX_BYTES + 1), disk.project)
    except HooksealError as error:
        raise error.at("standard input") from None


def with_own_launcher(tool: Tool) -> Tool:
    """Under a tool's own CLI, that CLI is what a teammate has on PATH, so projects name it."""
    ctx = click.get_current_context()
    if tool.launcher or not ctx.meta.get(OWN_TOOL):
        return tool
    words = list[str]()
    while ctx.parent:
        ctx = ctx.parent
        words = [*(ctx.info_name or "").split(), *words]
    return own_command(tool, words)


def survey_all(disk: Disk) -> Survey:
    return take_survey(disk, at_scopes(choose_agents(None), None))


def required_name(given: Tool | str | None, survey: Callable[[], Survey]) -> str:
    from hookseal.installer.recovery import only_name

    if given is not None:
        return given.name if isinstance(given, Tool) else given
    try:
        return only_name(survey())
    except HooksealError as error:
        raise Misuse(error) from None


def required_tool(disk: Disk, definition: dict[str, Any]) -> Tool:
    """The given tool, or else the one that is installed, as its commands give it back."""
    given = given_tool(disk, definition)
    if isinstance(given, Tool):
        return with_own_launcher(given)
    from hookseal.installer.recovery import recover

    survey = survey_all(disk)
    return recover(required_name(given, lambda: survey), survey, disk)


def optional_tool(disk: Disk, definition: dict[str, Any]) -> Tool | None:
    """As `required_tool`, but None if no tool is given and none is installed."""
    given = given_tool(disk, definition)
    if isinstance(given, Tool):
        return with_own_launcher(given)
    return required_tool(disk, definition) if given or survey_all(disk).names() else None
