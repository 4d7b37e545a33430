"""What hookseal's processes cost beside a plain Python one, in CPU time, interleaved in one run.

They run from a wheel in a new environment, as a user has them: compiled, and with no editable
install's links to follow.
"""

import json
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PLAIN_HOOK = """\
import json
import subprocess
import sys

payload = json.load(sys.stdin)
path = payload["tool_input"]["file_path"]
if path.endswith(".py"):
    done = subprocess.run(["true", path], capture_output=True, text=True)
    if done.returncode:
        print(json.dumps({"decision": "block", "reason": done.stdout}))
"""
TOOL = ["--name", "lint", "--command", "true {files}", "--files", "*.py"]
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
        pinned = ["--compile-bytecode", "-c", ROOT / "requirements.lock", source]
        subprocess.run(
            [*uv, "pip", "install", "--python", self.bin / "python", *pinned], check=True
        )
        self.reset()

    def reset(self) -> None:
        for folder in (self.home, self.project):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        (self.project / ".git").mkdir()

    def run(self, argv: list[str], stdin: bytes = b"") -> float:
        """The CPU seconds of a process and its children."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(
            argv, input=stdin, cwd=self.project, env=self.env, capture_output=True, check=True
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def installed_hook(self, *tool: str) -> list[str]:
        self.reset()
        self.run(["hook", "install", "--agent", "claude", *tool])
        (self.project / "a.py").write_text("x = 1\n")
        settings = json.loads((self.home / ".claude" / "settings.json").read_text())
        return shlex.split(settings["hooks"]["PostToolUse"][0]["hooks"][0]["command"])

    def payload(self, content: str = "x = 1\n") -> bytes:
        given = {"file_path": str(self.project / "a.py"), "content": content}
        fields = {"session_id": "s", "cwd": str(self.project), "hook_event_name": "PostToolUse"}
        return json.dumps({**fields, "tool_name": "Write", "tool_input": given}).encode()

    def peak_megabytes(self, argv: list[str], stdin: bytes) -> float:
        # Measured by a small parent, since a child starts out with its parent's peak.
        report = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        command = ["python", "-c", report, *argv]
        done = subprocess.run(
            command, input=stdin, cwd=self.project, env=self.env, capture_output=True
        )
        return int(done.stdout) / (1e6 if sys.platform == "darwin" else 1e3)


def ratio(ours: Callable[[], float], plain: Callable[[], float], rounds: int) -> float:
    return statistics.median(ours() / plain() for _ in range(rounds))


def hook_process(bench: Bench) -> list[Row]:
    command, payload = bench.installed_hook(*TOOL), bench.payload()
    script = bench.home / "plain.py"
    script.write_text(PLAIN_HOOK)
    plain = [str(bench.bin / "python"), str(script)]
    cost = ratio(lambda: bench.run(command, payload), lambda: bench.run(plain, payload), 200)
    rows: list[Row] = [("the hook process: against a ten-line script", cost, 1.25)]
    for label, check, size in (
        ("a 63 MiB payload", "cat", 63 << 20),
        ("a 200 MiB payload, refused", "true", 200 << 20),
        ("100 MB of findings", "seq -f 'a.py:%.0f:1: E1 a line of output' 3000000; exit 1", 9),
        ("100 MB of text on one line", "head -c 100000000 /dev/zero | tr '\\0' x; exit 1", 9),
    ):
        command = bench.installed_hook(
            "--name", "lint", "--command", f"{check} >&2" if check == "cat" else check
        )
        peak = bench.peak_megabytes(command, bench.payload("x" * size))
        rows.append((f"peak memory with {label}: against 200 MB", peak / 200, 1))
    return rows


def commands(bench: Bench) -> list[Row]:
    def plain() -> float:
        return bench.run([str(bench.bin / "python"), "-c", "import click, filelock"])

    def install(*flags: str) -> float:
        bench.reset()
        return bench.run(["hook", "install", *TOOL, *flags])

    one = ratio(lambda: install("--agent", "claude"), plain, 25)
    every = ratio(install, plain, 15)
    status = ratio(lambda: bench.run(["hook", "status"]), plain, 15)
    return [
        ("install for one agent: against importing click and filelock", one, 1.5),
        ("status for all agents: against the same", status, 2.5),
        ("install for all agents: against the same", every, 3.5),
    ]


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(os.path.realpath(folder)))
        return [*hook_process(bench), *commands(bench)]
