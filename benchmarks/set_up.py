"""What several linters cost: side by side at a stop, and beside pre-commit after an edit."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import count

from bench import Bench, Row, ratio

BUSY = "python -c 'sum(range(60_000_000)), {}'"
LINTERS = ("ruff format", "ruff check")


def elapsed(work: Callable[[], object]) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began


def write_manifest(bench: Bench, *tables: str) -> None:
    bench.reset()
    text = "".join(f"[[hook]]\nfiles = ['*.py']\n{table}\n" for table in tables)
    (bench.project / "hook.toml").write_text(f"name = 'lint'\n{text}")
    bench.run(["hook", "install", "--agent", "claude", "--global"])
    bench.commit_files(10)


def parallel_stop(bench: Bench) -> list[Row]:
    commands, numbers = [BUSY.format(name) for name in (1, 2)], count()
    write_manifest(bench, *(f'on = "stop"\nparallel = true\ncommand = "{it}"' for it in commands))

    def stop() -> float:
        bench.run_all(bench.entries_at("UserPromptSubmit"))
        (bench.project / "a.py").write_text(content := f"x = {next(numbers)}\n")
        bench.run_all(bench.entries_for_write(content))
        return elapsed(lambda: bench.run_all(bench.entries_at("Stop")))

    def in_turn() -> float:
        return elapsed(lambda: bench.run(["sh", "-c", "; ".join(commands)]))

    cost = ratio(stop, in_turn, 9)
    if cost < 0.4:
        sys.exit("the checks did not run at the stop")
    return [("a stop with two equal `parallel` checks, by the clock: against their sum", cost, 0.6)]


def beside_pre_commit(bench: Bench) -> list[Row]:
    uv = [sys.executable, "-m", "uv", "-q", "pip", "install", "--compile-bytecode"]
    subprocess.run([*uv, "--python", bench.bin / "python", "pre-commit==4.*"], check=True)
    formatter, linter = (f"command = '{each} {{files}}'" for each in LINTERS)
    write_manifest(bench, f"{formatter}\nscan = false", linter)
    hooks = ", ".join(f"{{id: {it}, name: {it}, entry: {it}, language: system}}" for it in LINTERS)
    config = bench.project / ".pre-commit-config.yaml"
    config.write_text(f"repos: [{{repo: local, hooks: [{hooks}]}}]\n")
    numbers = count()

    def after_an_edit(work: Callable[[str], float]) -> float:
        (bench.project / "a.py").write_text(content := f"x = {next(numbers)}\n")
        return work(content)

    def added() -> float:
        bare = after_an_edit(lambda _: sum(bench.run([*it.split(), "a.py"]) for it in LINTERS))
        ours = after_an_edit(lambda content: bench.run_all(bench.entries_for_write(content)))
        theirs = after_an_edit(lambda _: bench.run(["pre-commit", "run", "--files", "a.py"]))
        return (ours - bare) / (theirs - bare)

    label = "what we add to a formatter and a linter after an edit: against what pre-commit adds"
    return [(label, statistics.median(added() for _ in range(30)), 0.5)]


PARTS = (parallel_stop, beside_pre_commit)
