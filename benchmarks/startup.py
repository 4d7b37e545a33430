"""What hookseal's processes cost beside a plain Python one, in CPU time, interleaved in one run.

They run from a wheel in a new environment, as a user has them: compiled, and with no editable
install's links to follow.
"""

import json
import os
import re
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PLAIN_HOOK = """\
import json
import subprocess
import sys

payload = json.load(sys.stdin)
path = payload["tool_input"]["file_path"]
if path.endswith(".py"):
    done = subprocess.run(["ruff", "check", path], capture_output=True, text=True)
    if done.returncode:
        print(json.dumps({"decision": "block", "reason": done.stdout}))
"""
TOOL = ["--name", "lint", "--command", "ruff check {files}", "--files", "*.py"]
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
Row = tuple[str, float, float | None]


class Bench:
    def __init__(self, folder: Path) -> None:
        self.bin = folder / "venv" / "bin"
        self.home, self.project = folder / "home", folder / "project"
        self.env = {"HOME": str(self.home), "PATH": f"{self.bin}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        ignored = shutil.ignore_patterns(".*", "build", "tests", "*.egg-info")
        source = shutil.copytree(ROOT, folder / "source", ignore=ignored)
        uv = [sys.executable, "-m", "uv", "-q"]
        subprocess.run([*uv, "venv", "--python", sys.executable, self.bin.parent], check=True)
        pinned = ["--compile-bytecode", "-c", ROOT / "requirements.lock", source, "ruff"]
        subprocess.run(
            [*uv, "pip", "install", "--python", self.bin / "python", *pinned], check=True
        )
        self.reset()

    def reset(self) -> None:
        """The old folders are moved aside: some file systems create files slowly after many are
        deleted, and that would be counted against the next install."""
        aside = Path(tempfile.mkdtemp(dir=self.home.parent))
        for folder in (self.home, self.project):
            if folder.exists():
                folder.rename(aside / folder.name)
            folder.mkdir()
        self.run(["git", "init", "-q"])

    def run(self, argv: list[str], stdin: bytes = b"") -> float:
        """The CPU seconds of a process and its children."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(
            argv, input=stdin, cwd=self.project, env=self.env, capture_output=True, check=True
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def install(self, *tool: str) -> None:
        self.reset()
        self.run(["hook", "install", "--agent", "claude", *tool])
        (self.project / "a.py").write_text("x = 1\n")

    def entries_for(self, tool: str, given: dict[str, str]) -> list[tuple[list[str], bytes]]:
        """Each command that Claude Code would start around one tool call, with its payload."""
        hooks = json.loads((self.home / ".claude" / "settings.json").read_text())["hooks"]
        fields = {"session_id": "s", "cwd": str(self.project), "tool_use_id": "1"}
        fields |= {"tool_name": tool}
        entries = []
        for event in ("PreToolUse", "PostToolUse"):
            payload = json.dumps({**fields, "hook_event_name": event, "tool_input": given}).encode()
            for group in hooks.get(event, ()):
                if re.search(group.get("matcher", ""), tool):
                    entries += [(shlex.split(each["command"]), payload) for each in group["hooks"]]
        return entries

    def entries_for_write(self, content: str = "x = 1\n") -> list[tuple[list[str], bytes]]:
        given = {"file_path": str(self.project / "a.py"), "content": content}
        return self.entries_for("Write", given)

    def run_all(self, entries: list[tuple[list[str], bytes]]) -> float:
        return sum(self.run(command, payload) for command, payload in entries)

    def plain_hook(self) -> Callable[[], float]:
        script = self.home / "plain.py"
        script.write_text(PLAIN_HOOK)
        _, payload = self.entries_for_write()[-1]
        return lambda: self.run([str(self.bin / "python"), str(script)], payload)

    def commit_files(self, count: int) -> None:
        """Commit this many files, and leave one draft uncommitted."""
        for number in range(count):
            folder = self.project / f"{number // 1000}" / f"{number // 100 % 10}"
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.py").touch()
        time.sleep(1)  # or git would read again each file that is as new as its index
        self.run(["git", "add", "."])
        author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]
        self.run(["git", *author, "-c", "gc.auto=0", "commit", "-qm", "Begin"])
        (self.project / "a.py").write_text("draft = 1\n")
        time.sleep(1)


def ratio(ours: Callable[[], float], plain: Callable[[], float], rounds: int) -> float:
    return statistics.median(ours() / plain() for _ in range(rounds))


def edits(bench: Bench) -> list[Row]:
    bench.install(*TOOL)
    bench.commit_files(10)
    (bench.project / "a.py").write_text("x = 1\n")
    change = {"old_string": "x = 0", "new_string": "x = 1"}
    edit = bench.entries_for("Edit", {"file_path": str(bench.project / "a.py"), **change})
    clean = ratio(partial(bench.run_all, edit), bench.plain_hook(), 200)

    (bench.project / "a.py").write_text("import os\n")
    write = bench.entries_for_write("import os\n")
    with_finding = ratio(partial(bench.run_all, write), bench.plain_hook(), 100)
    return [
        ("a clean edit with ruff: against a ten-line hook that runs ruff", clean, 1.3),
        ("an edit with a finding: against the same hook", with_finding, None),
    ]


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


def idle_shell_call(bench: Bench) -> list[Row]:
    """`ls`, in a large repository in which the user has a file of their own open."""
    bench.install("--name", "lint", "--command", "touch checked")
    bench.commit_files(100_000)

    plain = bench.plain_hook()
    call = bench.entries_for("Bash", {"command": "ls"})

    def allowed() -> float:
        return plain() + plain() + 1.5 * bench.run(["git", "status"])

    cost = ratio(lambda: bench.run_all(call), allowed, 25)
    if (bench.project / "checked").exists():
        sys.exit("a shell call that changed nothing started a check")
    label = "`ls` among 100,000 files: against two such scripts and 1.5 times `git status`"
    return [(label, cost, 1)]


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
        ("`hook status` with all agents installed: against the same", status, 4),
    ]


_PARTS = (
    edits,
    silent_guards,
    silent_handler,
    idle_shell_call,
    protected_scan,
    commands,
)


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(os.path.realpath(folder)))
        return [row for part in _PARTS for row in part(bench)]
