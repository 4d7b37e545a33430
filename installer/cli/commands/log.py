"""`hook log`."""

from datetime import datetime
from typing import Any

import click

from hookseal.adapters.disk import Disk
from hookseal.installer.cli import options
from hookseal.installer.cli.output import readable, say, say_labelled, show_json, table_lines
from hookseal.installer.targets import open_disk
from hookseal.runtime.session.log import logged_runs

_MAX_LINES = 12  # of what the model was told; --json has more
_LABELS = {"deny": "denied:", "ask": "asked:"}
_REPLACEMENTS = {"rewrite": "rewrote the call", "redact": "redacted the output"}


@click.command()
@options.name_option("Only this tool's runs.")
@click.option(
    "-n", "count", metavar="COUNT", type=click.IntRange(min=1), default=10, help="Default: 10."
)
@options.json_option
def log(count: int, as_json: bool, name: str | None = None) -> None:
    """Show the latest runs of your hooks, and what the model was told.

    \b
    Example:
      hook log -n 3
    """
    disk, name = open_disk(), options.given_name(name)
    runs = [run for run in logged_runs(disk.env) if name in (None, run.get("name"))][-count:]
    if as_json:
        show_json(runs)
        return
    for run in runs:
        _show_run(run, disk)
    if not runs:
        say(f"No hook of `{name}` has run yet." if name else "No hook has run yet.")
        say_labelled("hint:", "`hook status` shows what is installed, and whether it will fire")


def _show_run(run: dict[str, Any], disk: Disk) -> None:
    local_time = datetime.fromisoformat(run["time"]).astimezone().strftime("%Y-%m-%d %H:%M:%S")
    files = ", ".join(run["files"])
    if run["more_files"]:
        files += f" and {run['more_files']} more"
    elsewhere = "" if run["project"] == disk.project else f"in {disk.shown(run['project'])}"
    words = [local_time, run["name"], run["agent"], run["event"], files, elsewhere]
    say("  ".join(word for word in words if word))

    rows = [(each["result"], f"{each['seconds']:.2f}s", each["command"]) for each in run["checks"]]
    for line in table_lines(rows):
        say(f"  {line}")
    label = _LABELS.get(run["verdict"], "told:")
    if run["verdict"] == "deny" and run["event"].endswith("stop"):
        label = "held:"
    if run["verdict"] in _REPLACEMENTS:
        say(f"  {_REPLACEMENTS[run['verdict']]}")
    _show_text(label, readable(run["told"]) or "nothing")
    if run["notice"] and run["notice"] != run["told"]:
        _show_text("notice:", run["notice"])


def _show_text(label: str, text: str) -> None:
    first, *rest = text.splitlines() or [""]
    say(f"  {label} {first}")
    for line in rest[:_MAX_LINES]:
        say(f"    {line}")
    if rest[_MAX_LINES:]:
        say("    ...")
