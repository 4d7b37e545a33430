"""A scratch home and project, and hookseal as a user has it: compiled, in a new environment."""

import json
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
Entry = tuple[list[str], bytes]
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
        self.printed = b""  # by the last process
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
        self.printed = subprocess.run(
            argv, input=stdin, cwd=self.project, env=self.env, capture_output=True, check=True
        ).stdout
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def install(self, *tool: str) -> None:
        self.reset()
        self.run(["hook", "install", "--agent", "claude", *tool])
        (self.project / "a.py").write_text("x = 1\n")

    def entries_at(self, event: str, tool: str = "", **fields: object) -> list[Entry]:
        """Each command that Claude Code would start at one event, with its payload."""
        hooks = json.loads((self.home / ".claude" / "settings.json").read_text())["hooks"]
        fields = {"session_id": "s", "cwd": str(self.project), "hook_event_name": event, **fields}
        payload = json.dumps(fields | ({"tool_name": tool} if tool else {})).encode()
        groups = [each for each in hooks.get(event, ()) if re.search(each.get("matcher", ""), tool)]
        return [(shlex.split(each["command"]), payload) for g in groups for each in g["hooks"]]

    def entries_for(self, tool: str, given: dict[str, str], **fields: object) -> list[Entry]:
        """The same, before and after one tool call."""
        fields |= {"tool_use_id": "1", "tool_input": given}
        before = self.entries_at("PreToolUse", tool, **fields)
        return before + self.entries_at("PostToolUse", tool, **fields)

    def entries_for_write(self, content: str = "x = 1\n") -> list[Entry]:
        given = {"file_path": str(self.project / "a.py"), "content": content}
        return self.entries_for("Write", given)

    def run_all(self, entries: list[Entry]) -> float:
        return sum(self.run(command, payload) for command, payload in entries)

    def plain_hook(self) -> Callable[[], float]:
        script = self.home / "plain.py"
        script.write_text(PLAIN_HOOK)
        _, payload = self.entries_for_write()[-1]
        return lambda: self.run([str(self.bin / "python"), str(script)], payload)

    def starts_of(self, program: str, work: Callable[[], object]) -> int:
        """How often a program is started during some work."""
        path, log = self.env["PATH"], self.home / "starts"
        counter = self.home / "counters" / program
        counter.parent.mkdir(exist_ok=True)
        real = shutil.which(program, path=path)
        counter.write_text(f'#!/bin/sh\necho >> {log}\nexec {real} "$@"\n')
        counter.chmod(0o755)
        log.write_text("")
        self.env["PATH"] = f"{counter.parent}:{path}"
        work()
        self.env["PATH"] = path
        return len(log.read_text())

    def commit_files(self, count: int, content: str = "") -> None:
        """Commit this many files, and leave one draft uncommitted."""
        for number in range(count):
            folder = self.project / f"{number // 1000}" / f"{number // 100 % 10}"
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.py").write_text(content)
        time.sleep(1)  # or git would read again each file that is as new as its index
        self.run(["git", "add", "."])
        author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]
        self.run(["git", *author, "-c", "gc.auto=0", "commit", "-qm", "Begin"])
        (self.project / "a.py").write_text("draft = 1\n")
        time.sleep(1)


def ratio(ours: Callable[[], float], plain: Callable[[], float], rounds: int) -> float:
    return statistics.median(ours() / plain() for _ in range(rounds))
