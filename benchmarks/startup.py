"""What guards, scans and commands cost beside a plain Python process."""

import sys
import time
from collections.abc import Callable
from functools import partial

from bench import TOOL, Bench, Row, ratio

READS_PAYLOAD = "import json\nimport sys\n\njson.load(sys.stdin)\n"
ORDINARY = (
    """cd 0 && git status --short; python -m pytest -q -k "not slow" 2>&1 | tail -n 20 > out.txt"""
)


def repeated(piece: str, size: int) -> str:
    """This much text, with a number of its own in each copy of the piece."""
    return "".join(piece.format(n) for n in range(size // len(piece.format(10_000))))


# Each ends in a command that has to be denied.
LONG_COMMANDS: list[Callable[[int], str]] = [
    lambda size: repeated("echo step {}; ", size) + "cat .env",
    lambda size: repeated("git add f{}.py && ", size) + "cat .env",
    lambda size: repeated("tr a{} b | ", size) + "cat .env",
    lambda size: "cat " + repeated("f{}.py ", size) + ".env",
    lambda size: "cat > a <<'E'\n" + repeated("rm -rf $x{} it's\n", size) + "E\ncat .env",
    lambda size: repeated("cat > f{} <<E\ntext\nE\n", size) + "cat .env",
    lambda size: 'python -c "' + repeated("f('a{}'); ", size) + '"; cat .env',
]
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


def packs(bench: Bench) -> list[Row]:
    bench.install(*(f"--pack={name}" for name in ("git", "files", "secrets")))
    bench.commit_files(1000)
    (bench.project / ".env").write_text("KEY=1\n")
    script = bench.home / "plain.py"
    script.write_text(READS_PAYLOAD)

    def guarding(command: str) -> Callable[[], float]:
        return partial(bench.run_all, bench.entries_for("Bash", {"command": command}))

    rows: list[Row] = []
    for label, command, limit in (
        ("an ordinary compound command", ORDINARY, 1.6),
        ("`git checkout -- 0`, which asks git", "git checkout -- 0", None),
        ("`grep -r` in 1,000 files", "grep -rn TODO .", None),
    ):
        [(_, payload)] = bench.entries_for("Bash", {"command": command})
        plain = partial(bench.run, [str(bench.bin / "python"), str(script)], payload)
        cost = ratio(guarding(command), plain, 200 if limit else 40)
        rows.append((f"three packs, no opinion on {label}: against the same", cost, limit))

    growth = []
    for shape in LONG_COMMANDS:
        small, large = (guarding(shape(size)) for size in (100_000, 1_000_000))
        began = time.monotonic()
        large()
        if (seconds := time.monotonic() - began) >= 1 or b"off limits" not in bench.printed:
            sys.exit(f"{shape(40)!r} took {seconds:.2f} seconds, and gave {bench.printed[:200]!r}")
        growth.append(ratio(large, small, 5))
    label = f"three packs on a 1 MB command, worst of {len(growth)} shapes: against a tenth of it"
    return [*rows, (label, max(growth), 10)]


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


PARTS = (silent_guards, packs, silent_handler, protected_scan, commands)
