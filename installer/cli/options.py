"""The options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import MANIFEST
from hookseal.adapters.registry import agent_names, load_agent
from hookseal.adapters.tool import Scope, Tool
from hookseal.formats.errors import HooksealError
from hookseal.formats.seals import check_name
from hookseal.installer.cli.errors import Misuse
from hookseal.installer.cli.group import OWN_TOOL
from hookseal.installer.definition.source import (
    Source,
    ToolFlags,
    source_of_flags,
    source_of_own_cli,
)
from hookseal.installer.plan.hooks.launcher import own_command
from hookseal.installer.targets import ALL

F = TypeVar("F", bound=Callable[..., Any])
_SCOPE = "hookseal.scope"


def _combined(*options: Callable[[F], F]) -> Callable[[F], F]:
    """Return one decorator that applies several, so that help lists them in this order."""

    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def tool_options(function: F) -> F:
    """Add the flags that define a tool. The command passes its `**flags` to `given_source`."""
    decorate: Callable[[F], F] = _combined(
        click.option("--name", metavar="N", help="The tool's name. Default: its program's."),
        click.option("--command", metavar="CMD", help="What to run; {files} is the edited files."),
        click.option("--files", metavar="GLOB", multiple=True, help="Only for files that match."),
        click.option("--on", metavar="EVENT", help="When to run it. Default: post_tool."),
        click.option("--deny", metavar="REASON", help="Instead of a command: refuse the call."),
        click.option("--ask", metavar="REASON", help="Instead of a command: ask the person."),
        click.option("--pack", metavar="P", multiple=True, help="A guard: git, files or secrets."),
        click.option("--redact", metavar="REGEX", multiple=True, help="Keep this from the model."),
        click.option("--runs", metavar="CMD", multiple=True, help="Only for calls that run this."),
        click.option("--command-match", metavar="REGEX", help="Only for such shell commands."),
        click.option("--tools", metavar="KIND", multiple=True, help="Only for tools of this kind."),
        click.option("--scan", metavar="CMD", help="What checks the whole project."),
        click.option("--no-recheck", is_flag=True, help="Do not check again at the stop."),
        click.option("--rules", metavar="FILE", type=click.Path(), help="Rules for the model."),
        click.option(
            "--manifest",
            metavar="FILE",
            type=click.Path(),
            help=f"Instead of {MANIFEST}; - is stdin.",
        ),
    )
    return decorate(function)


def name_option(help: str) -> Callable[[F], F]:
    """Add --name alone. The command passes its value to `given_name`."""
    return click.option("--name", metavar="N", help=help)


def given_name(name: str | None) -> str | None:
    """Return the name of the tool whose own CLI is running, or else the name that was given."""
    own_tool = click.get_current_context().meta.get(OWN_TOOL)
    if isinstance(own_tool, Tool):
        return own_tool.name
    if name is not None:
        check_name(name)
    return name


def _check_agents(ctx: click.Context, param: click.Parameter, value: Any) -> Any:
    """Refuse unknown agents. Where --agent may be repeated, it takes `a,b` too."""
    if ctx.resilient_parsing or value is None:
        return value
    if isinstance(value, str):
        _check_agent(value)
        return value
    names = tuple(name for text in value for name in text.split(","))
    for name in names:
        if name != ALL:
            _check_agent(name)
    return names


def _check_agent(name: str) -> None:
    try:
        load_agent(name)
    except HooksealError as error:
        raise Misuse(error) from None


def complete_agent(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    """Return the shell's completions for --agent."""
    return [name for name in agent_names() if name.startswith(start)]


def agent_option(help: str, multiple: bool = True) -> Callable[[F], F]:
    """Add --agent. The parameter is `agents`, or `agent` if the option is not `multiple`."""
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
    """Add --project, -g and --local. `chosen_scope` gives the result."""

    def option(scope: str, *flags: str, help: str) -> Callable[[F], F]:
        def choose(ctx: click.Context, param: click.Parameter, given: bool) -> None:
            if given and ctx.meta.setdefault(_SCOPE, scope) != scope:
                hint = "give only one of --project, --global and --local"
                raise Misuse(HooksealError("a command has one scope", hint))

        return click.option(*flags, is_flag=True, expose_value=False, callback=choose, help=help)

    return _combined(
        option("project", "--project", help="The project's files, which you commit."),
        option("user", "-g", "--global", help="Your own files, for every project."),
        option("local", "--local", help="The project's files that are yours alone."),
    )(function)


def chosen_scope() -> Scope | None:
    """Return the scope that the running command's flags ask for, if any."""
    scope: Scope | None = click.get_current_context().meta.get(_SCOPE)
    return scope


def dry_run_option(function: F) -> F:
    help = "Print the diff, and write nothing."
    return click.option("--dry-run", is_flag=True, help=help)(function)


def json_option(function: F) -> F:
    return click.option("--json", "as_json", is_flag=True, help="Print JSON.")(function)


def given_source(disk: Disk, flags: dict[str, Any], *, name_is_enough: bool = False) -> Source:
    """Return the tool whose own CLI is running, or else the flags' or the project's tool."""
    ctx = click.get_current_context()
    own_tool = ctx.meta.get(OWN_TOOL)
    if not isinstance(own_tool, Tool):
        return source_of_flags(ToolFlags(**flags), disk, name_is_enough=name_is_enough)
    words: list[str] = []
    while ctx.parent:
        ctx = ctx.parent
        words = [*(ctx.info_name or "").split(), *words]
    return source_of_own_cli(own_tool, own_command(words))
