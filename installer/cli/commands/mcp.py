"""`hook mcp`."""

from typing import Any

import click

from hookseal.installer.cli import options
from hookseal.installer.cli.tool_checks import given_runnable
from hookseal.installer.operations import run_checks
from hookseal.installer.targets import open_disk


@click.command()
@options.tool_options
@options.scope_options
def mcp(**flags: Any) -> None:
    """Serve the tool's checks over MCP, on stdin and stdout.

    To register them with your agents, put `mcp = true` in hook.toml and install.

    \b
    Example:
      hook mcp
    """
    from hookseal.runtime.mcp_server import serve

    disk = open_disk()
    runnable = given_runnable(disk, flags)
    # A server that is defined by flags or by a tool's own CLI may start in any project. At user
    # scope, it does not look for programs in that project.
    has_own_definition = not flags or any(flags.values())
    if has_own_definition and options.chosen_scope() is None:
        runnable = runnable._replace(scope="user")
    serve(run_checks.invocation_for(runnable, disk), disk.project)
