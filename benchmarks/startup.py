"""What guards, scans and commands cost beside a plain Python process."""

import sys
from functools import partial

from bench import TOOL, Bench, Row, ratio

READS_PAYLOAD = "import json\nimport sys\n\njson.load(sys.stdin)\n"
HANDLER = "def guard(call):\n    return None\n"
OWN_CLI = """\
import click

from hookseal.installer import Hook, Tool, hook_group


@click.group()
def cli():
    '''A tool with one guard.'''


cli.add_command(hook_group(Tool("mytool", [Hook(handler="myguard:guard", on="pre_tool")])))
"""
SCAN = """\
import sys

from hookseal.installer.cli import cli
from hookseal.runtime import jobs, scan

if sys.argv[1] == "off":
    scan.run_protected = lambda *arguments: (jobs.run_in_order(*arguments), [])
cli(["check"])
"""


def silent_guards(bench: Bench) -> list[Row]:
    rows: list[Row] = []
    for key, rule in (("files", ".env"), ("command_match", r"git\s+push\b.*\s(--force|-f)(\s|$)")):
        bench.install(f"--{key.replace('_', '-')}", rule, "--deny", "No.")
        call = bench.entries_for("Bash", {"command": "grep -n 'x = 1' a.py | head"})
        script = bench.home / "plain.py"
        script.write_text(READS_PAYLOAD)
        plain = partial(bench.run, [str(bench.bin / "python"), str(script)], call[0][1])
        label = f"`deny` with `{key}`, and no opinion: against only reading the payload"
        rows.append((label, ratio(partial(bench.run_all, call), plain, 200), 1.6))
    return rows


def silent_handler(bench: Bench) -> list[Row]:
    """A tool with a CLI of its own, installed as a package would be."""
    python = str(bench.bin / "python")
    [packages] = bench.bin.parent.glob("lib/*/site-packages")
    (packages / "myguard.py").write_text(HANDLER)
    (packages / "mytool.py").write_text(OWN_CLI)
    (bench.bin / "mytool").write_text(f"#!{python}\nfrom mytool import cli\ncli()\n")
    (bench.bin / "mytool").chmod(0o755)
    bench.reset()
    bench.run(["mytool", "hook", "install", "--agent", "claude"])
    [(command, payload)] = bench.entries_for("Bash", {"command": "ls"})
    script = bench.home / "plain.py"
    script.write_text(READS_PAYLOAD)

    direct = ratio(
        partial(bench.run, command, payload),
        partial(bench.run, [python, str(script)], payload),
        200,
    )
    if '"outcome": "nothing"' not in next(bench.home.rglob("heartbeats/*")).read_text():
        sys.exit("the handler did not run")
    return [("a handler with no opinion: against only reading the payload", direct, 1.65)]


def protected_scan(bench: Bench) -> list[Row]:
    """`hook check`, less the same with the protection of files switched off."""
    bench.install("--name", "lint", "--command", "true {files}", "--files", "*.py")
    bench.commit_files(10_000)
    python = str(bench.bin / "python")

    def added() -> float:
        protected, bare = (bench.run([python, "-c", SCAN, mode]) for mode in ("on", "off"))
        return protected - bare

    cost = ratio(added, partial(bench.run, ["git", "status"]), 60)
    return [("what protecting 10,000 files adds to a scan: against `git status`", cost, 3)]


def commands(bench: Bench) -> list[Row]:
    def plain() -> float:
        return bench.run([str(bench.bin / "python"), "-c", "import click, filelock"])

    def install(*flags: str) -> float:
        bench.reset()
        return bench.run(["hook", "install", *TOOL, *flags])

    one = ratio(lambda: install("--agent", "claude"), plain, 100)
    install("--agent", "all")
    status = ratio(lambda: bench.run(["hook", "status"]), plain, 40)
    return [
        ("`hook install` for one agent: against importing click and filelock", one, 3),
        ("`hook status` with all agents installed: against the same", status, 5),
    ]


PARTS = (silent_guards, silent_handler, protected_scan, commands)
