"""A tool's checks as an MCP server on stdio."""

import os
import sys
from collections.abc import Sequence

from hookseal.adapters.folders import find_root, home_folder, is_inside
from hookseal.adapters.worktrees import is_same_project
from hookseal.formats.errors import HooksealError
from hookseal.runtime import VERSION
from hookseal.runtime.arguments import Invocation
from hookseal.runtime.by_hand import check_now


def serve(invocation: Invocation, project: str) -> None:
    """Serve until stdin closes."""
    try:
        from mcp.server import MCPServer
        from mcp.server.mcpserver.exceptions import ToolError
    except ImportError:
        hint = (
            "install hookseal's `mcp` extra, or that package beside it: `pip install mcp`,"
            " `pipx inject APP mcp`, or `--with mcp` for `uv tool install`"
        )
        raise HooksealError("serving MCP needs the `mcp` package, version 2", hint) from None
    name = invocation.name
    instructions = (
        f"After editing files, call `check` with their paths, and fix what {name} reports."
    )
    server = MCPServer(name, instructions=instructions, version=VERSION)

    @server.tool(description=f"Run {name} on the given files, or with none on the whole project.")
    def check(files: list[str] | None = None) -> str:
        try:
            return _check(invocation, files or (), project)
        except HooksealError as error:
            raise ToolError(str(error)) from None

    server.run()


def _check(invocation: Invocation, files: Sequence[str], folder: str) -> str:
    paths = [os.path.normpath(os.path.join(folder, file)) for file in files]
    real = os.path.realpath(folder)
    for path in paths:
        if not (os.path.exists(path) and is_inside(os.path.realpath(path), real)):
            hint = "name existing files in that directory, by absolute paths or relative to it"
            raise HooksealError(f"{path} is not a file in {folder}", hint)
    project = folder
    # Some agents start a user's servers in the home or the root, which is no project to scan.
    if invocation.scope == "user" and is_inside(os.path.realpath(home_folder(os.environ)), real):
        if not paths:
            raise HooksealError("this server was not started in a project", "give absolute paths")
        project = find_root(paths[0]) or os.path.dirname(paths[0])
    if invocation.only_in and not is_same_project(invocation.only_in, project):
        return f"{invocation.name} does not apply to this project."
    checked = check_now(invocation, paths, project, os.environ)
    if checked.error:
        raise checked.error
    verdict = checked.conclusion.verdict
    texts = [verdict.reason or verdict.notice or "No findings.", *checked.notes]
    if verdict.notice not in texts[0]:
        texts.append(verdict.notice)
    return "\n".join(texts)


def serve_installed(invocation: Invocation) -> int:
    """Serve the checks on the command line that an agent's MCP config has. No hook.toml is read."""
    folder = os.environ.get("HOOKSEAL_PROJECT_DIR") or os.getcwd()
    try:
        if invocation.fault:
            raise HooksealError(f"cannot serve: {invocation.fault}", "run the install again")
        serve(invocation.but(event="post_tool"), find_root(folder) or folder)
    except HooksealError as error:
        print(f"hookseal: {error}", file=sys.stderr)
        return 1
    return 0
