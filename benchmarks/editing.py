"""What a verified edit costs, as ratios of CPU time within one run."""

import contextlib
import gc
import json
import operator
import os
import pathlib
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import islice, product
from typing import Any
from unittest import mock

from hookseal.formats import file_types
from hookseal.formats.documents import yaml_scan
from hookseal.formats.editors import markdown
from hookseal.formats.entries import LedgerRecord
from hookseal.formats.placements import Block, Item, Key, Placement
from hookseal.formats.reconcile import reconcile
from hookseal.installer import inspect, place, retract

Row = tuple[str, float, float | None]
VALUE = {"command": "lint --fix", "timeout": 30}


def _entry(n: int) -> dict[str, Any]:
    hook = {"type": "command", "command": f"check --id {n} src/app.py", "timeout": n % 90}
    return {"matcher": "Edit|Write", "hooks": [hook]}


def _json(count: int) -> str:
    return json.dumps({"version": 1, "hooks": [_entry(n) for n in range(count)]}, indent=2)


def _repeated(template: str, head: str = "") -> Callable[[int], str]:
    return lambda count: head + "".join(template.format(n) for n in range(count))


# For each file: its text with a number of entries, and the number in the smaller one.
GROWING: dict[str, tuple[Callable[[int], str], int]] = {
    "a.json": (_json, 500),
    "a.toml": (_repeated('# note\n[[hooks]]\ncommand = "check {}"\nargs = ["a", 1]\n\n'), 300),
    "a.yaml": (_repeated("  # note\n  - command: check {}\n    args: [a, 1]\n", "hooks:\n"), 100),
    "a.md": (_repeated("## Part {}\n\nSome *words*.\n\n- one\n- two\n\n```\ncode\n```\n\n"), 200),
    "a.sh": (_repeated("# note\nexport NAME_{}=value\n"), 5000),
}


def _ratio(slow: Callable[[], object], quick: Callable[[], object], rounds: int = 15) -> float:
    """The best time of each, taken in turns so that both meet the same machine."""
    times: list[list[float]] = [[], []]
    for _ in range(rounds):
        for work, taken in zip((slow, quick), times, strict=True):
            gc.collect()
            start = time.process_time()
            work()
            taken.append(time.process_time() - start)
    return min(times[0]) / min(times[1])


def _round_trip(file: str, text: str, times: int) -> Callable[[], None]:
    is_text = file.endswith((".md", ".sh"))
    ours: list[Placement] = [Block(file, "Run lint.") if is_text else Item(file, ("hooks",), VALUE)]
    runs = iter(range(sys.maxsize))

    def work() -> None:
        for run in islice(runs, times):
            start = text + "\n" * run  # a new text each time, which no cache has seen
            placed = reconcile(start, "lint", ours, ours, LedgerRecord())
            assert placed.text != start
            assert reconcile(placed.text, "lint", ours, [], placed.record).text == start

    return work


def _growth() -> Row:
    ratios = []
    for file, (make, count) in GROWING.items():
        # Ten small runs are timed as one: a short run alone would catch a quiet moment more often.
        large, small = _round_trip(file, make(10 * count), 1), _round_trip(file, make(count), 10)
        ratios.append(10 * _ratio(large, small, rounds=9))
    label = f"editing a file of ten times the size, worst of {len(ratios)} formats"
    return f"{label}: against the smaller one", max(ratios), 15


def _whole_place() -> Row:
    """Time all that `place` does: read, parse, splice, prove, diff, lock and write."""
    text = _json(5800)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, XDG_STATE_HOME=folder),
    ):
        paths = [pathlib.Path(folder, f"{run}.json") for run in range(15)]
        for run, path in enumerate(paths):
            path.write_text(text + "\n" * run, "utf-8")  # each new to any cache
        files = iter(paths)

        def work() -> None:
            assert place("lint", [Item(next(files), ("hooks",), VALUE)]).diff

        ratio = _ratio(work, lambda: json.loads(text))
    return "`place()` in 1 MB of JSON: against `json.loads`", ratio, 8


def _in_list(file: str, number: int) -> Placement:
    return Item(file, ("permissions", "allow"), f"Bash(tool {number})")


def _table_in_list(file: str, number: int) -> Placement:
    return Item(file, ("hooks",), {"name": f"check-{number}", **VALUE})


def _key(file: str, number: int) -> Placement:
    return Key(file, ("servers", f"server-{number}"), {**VALUE, "port": number})


def _block(file: str, number: int) -> Placement:
    return Block(file, f"Run check {number}.")


CACHES = (
    *(file_types._parse_small, file_types._parse_large, yaml_scan.compose),
    *(markdown.hash_markdown, markdown.raw_spans),
)
Shape = Callable[[str, int], Placement]
SHAPES: list[tuple[str, Shape]] = [
    *product(("a.json", "a.toml", "a.yaml"), (_in_list, _table_in_list, _key)),
    *product(("a.md", "a.sh"), (_block,)),
]


def _times_for_entries(file: str, shape: Shape, count: int, run: int) -> list[float]:
    """Time `place`, `inspect` and `retract` for this many entries, each with a cold cache."""
    start = GROWING[file][0](3) + "\n" * run
    pathlib.Path(file).write_text(start, "utf-8")
    ours, times = [shape(file, run * 1000 + number) for number in range(count)], []
    for call in (
        lambda: place("lint", ours).ok,
        lambda: inspect("lint", ours)[0].ok,
        lambda: retract("lint").ok,
    ):
        for cache in CACHES:
            cache.cache_clear()
        gc.collect()
        began = time.process_time()
        assert call()
        times.append(time.process_time() - began)
    assert pathlib.Path(file).read_text("utf-8") == start
    return times


def _many_entries() -> list[Row]:
    worst = dict.fromkeys(GROWING, 0.0)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, XDG_STATE_HOME=folder),
        contextlib.chdir(folder),
    ):
        for file, shape in SHAPES:
            runs = [
                [_times_for_entries(file, shape, n, run) for n in (30, 300)] for run in range(5)
            ]
            few, many = (map(min, zip(*each, strict=True)) for each in zip(*runs, strict=True))
            worst[file] = max(worst[file], *map(operator.truediv, many, few))
        if (seconds := _times_for_entries("a.json", _in_list, 300, 9)[0]) > 0.25:
            sys.exit(f"placing 300 items in one JSON list took {seconds:.2f} seconds")
    label = "300 entries in `{}`, worst of place, inspect and retract: against 30"
    return [(label.format(file), ratio, 12) for file, ratio in worst.items()]


def measure() -> list[Row]:
    """Return each row's label, its ratio, and the limit that the ratio must stay under."""
    return [_whole_place(), _growth(), *_many_entries()]
