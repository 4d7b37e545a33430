"""Which checks `hook check`, `hook baseline`, `hook mcp` and `hook handoff` are to run."""

from typing import Any

from hookseal.adapters.disk import Disk
from hookseal.installer.cli import options
from hookseal.installer.definition.to_run import Runnable, resolve_run
from hookseal.installer.operations import run_checks
from hookseal.runtime.arguments import Invocation


def given_runnable(disk: Disk, flags: dict[str, Any]) -> Runnable:
    """Return the tool that a command was given, with the scope to run it at."""
    return resolve_run(options.given_source(disk, flags), options.chosen_scope(), disk)


def given_checks(disk: Disk, flags: dict[str, Any]) -> Invocation:
    """Return the checks that the given tool runs on edited files."""
    return run_checks.invocation_for(given_runnable(disk, flags), disk)
