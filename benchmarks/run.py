"""Every figure in docs/performance.md, as that page's table. Exits 1 if one is over its limit."""

import sys
import tempfile
from pathlib import Path

import changes
import editing
import set_up
import startup
from bench import Bench


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder).resolve())
        rows = [
            row for part in (*changes.PARTS, *startup.PARTS, *set_up.PARTS) for row in part(bench)
        ]
    rows += editing.measure()
    print("| what | ratio | limit |\n|---|---|---|")
    for label, ratio, limit in rows:
        print(f"| {label} | {ratio:.2f} | {limit or '-'} |")
    return int(any(limit and ratio > limit for _, ratio, limit in rows))


if __name__ == "__main__":
    sys.exit(main())
