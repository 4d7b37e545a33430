"""What it costs to follow the agent's changes, and to tell which findings are new."""

import statistics
import sys
from functools import partial
from itertools import count

from bench import TOOL, Bench, Row, ratio

OLD = "".join(f"import old_{number}\n" for number in range(20))


def require(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"it is not true that {claim}")


def edits(bench: Bench) -> list[Row]:
    bench.install(*TOOL)
    bench.commit_files(10)
    file, numbers = bench.project / "b.py", count()
    last_lines: dict[str, str] = {}

    def edit(above: str, session: str = "") -> float:
        """Change the file's last line. With no session, it is a first edit of unknown content."""
        number = next(numbers)
        old = last_lines.get(session) or f"x = -{number}\n"
        new = last_lines[session or "none"] = f"x = {number}\n"
        file.write_text(above + new)
        given = {"file_path": str(file), "old_string": old, "new_string": new}
        return bench.run_all(bench.entries_for("Edit", given, session_id=session or str(number)))

    plain_hook = bench.plain_hook()

    def plain(above: str) -> float:
        # With the same content, ruff would answer from its cache.
        (bench.project / "a.py").write_text(f"{above}x = {next(numbers)}\n")
        return plain_hook()

    cases = [
        ("a clean edit with ruff: against a ten-line hook that runs ruff", "", "clean", 1, 1.3),
        ("a first edit of a file with old findings: against the same hook", OLD, "", 3, None),
        ("a later edit of that file: against the same hook", OLD, "later", 1, None),
    ]
    rows: list[Row] = []
    for label, above, session, runs, limit in cases:
        work = partial(edit, above, session)
        rows.append((label, ratio(work, partial(plain, above), 200 if limit else 60), limit))
        require(bench.starts_of("ruff", work) == runs, f"{label} runs ruff {runs} times")
        require(not bench.printed, "an edit that adds no finding is silent")
    return rows


def shell_calls(bench: Bench) -> list[Row]:
    """Commands that change nothing, in a large repository in which the user has a draft."""
    scan = ["--command", "touch ../checked", "--scan", "touch ../scanned"]
    bench.install("--name", "lint", *scan)
    bench.commit_files(100_000)
    plain, marks = bench.plain_hook(), bench.project.parent
    reads, may_write = (
        partial(bench.run_all, bench.entries_for("Bash", {"command": command}))
        for command in ("grep -rn 'x = 1' a.py | head", "make")
    )
    require(bench.starts_of("git", reads) == 0, "a command that only reads starts no git")
    require(not (marks / "scanned").exists(), "a command that only reads starts no scan")

    def allowed() -> float:
        return plain() + plain() + plain() + 2.5 * bench.run(["git", "status"])

    rows: list[Row] = [
        ("a command that only reads: against the ten-line hook", ratio(reads, plain, 60), None),
        (
            "a command that may write, among 100,000 files: against three such hooks and 2.5 times"
            " `git status`",
            ratio(may_write, allowed, 25),
            1,
        ),
    ]
    require((marks / "scanned").exists(), "a command that may write follows a scan")
    require(not (marks / "checked").exists(), "a command that changes nothing starts no check")
    return rows


def _stop_with_findings(bench: Bench, files: int) -> float:
    """The cost of a stop, ruff's runs included, after a command added a finding to each file."""
    bench.install(*TOOL, "--on", "stop")
    bench.commit_files(files, "import old\n")
    before, after = bench.entries_for("Bash", {"command": "make"})
    bench.run(*before)
    for number, file in enumerate(bench.project.glob("*/*/*.py")):
        file.write_text(f"import old\nprint(name_{number})\n")
    bench.run(*after)
    cost = bench.run_all(bench.entries_at("Stop"))
    require(b"name_" in bench.printed and b"`old`" not in bench.printed, "the stop is exact")
    return cost


def stops(bench: Bench) -> list[Row]:
    rounds = []
    for _ in range(3):
        small, large = (_stop_with_findings(bench, files) for files in (200, 2000))
        ruff = bench.run(["ruff", "check", "--no-cache", "--exit-zero", "."])
        rounds.append((large / small, large / ruff))
    growth, cost = map(statistics.median, zip(*rounds, strict=True))
    return [
        ("a stop with old and new findings in 2,000 files: against ruff on them", cost, None),
        ("the same stop: against one with 200 files", growth, 12),
    ]


PARTS = (edits, shell_calls, stops)
