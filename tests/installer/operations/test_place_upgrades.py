"""Two tools go through versions that add, drop, reorder and change entries, among hand edits."""

import re
import tempfile
from pathlib import Path

import layouts
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from readers import containers, read

from hookseal.formats.file_types import open_document
from hookseal.installer import Block, Item, Key, inspect, place, retract
from support import put, tree

tools = st.sampled_from(["one", "two"])
LISTS = [("jobs",), ("repos", {"repo": "local"}, "hooks"), ("made", "list")]
# What the user has before any tool comes, with a value to take over and an element to go before.
THEIRS = {
    "json": [
        '{\n  // mine\n  "line": "theirs",\n  "jobs": [\n    {"name": "last"}\n  ]\n}\n',
        '{"jobs":[{"name":"last"}],"line":[1,2],"repos":[{"repo":"local","hooks":[]}]}',
        '{\r\n\t"repos": [\r\n\t\t{"repo": "other"},\r\n\t],\r\n}',
    ],
    "toml": [
        "line = 'theirs'  # mine\n\n# the last\n[[jobs]]\nname = 'last'\n",
        'jobs = [\n  { name = "last" },\n]\n[line]\na = 1\n[[repos]]\nrepo = "local"',
    ],
    "yaml": [
        "line: 'theirs'  # mine\njobs:\n  # the last\n  - name: last\n",
        "jobs: [{name: last}]\nrepos:\n-   repo: local\n    hooks:\n    -   name: last\nline:\n- 1",
    ],
    "sh": ["#!/bin/sh\n\nlast\n", "last", "a\r\n\r\nlast\r\n"],
    "md": ["# Mine\n\n```\nlast\n```\n\nlast\n", "last"],
}


class Upgrades(RuleBasedStateMachine):
    """Each entry has a name that is in no other, such as `one3`. Each edit leaves a mark."""

    suffix: str

    @initialize(random=layouts.randoms)
    def start(self, random):
        self.random, self.marks, self.versions = random, [], {}
        self.folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
        self.file = self.folder / f"config.{self.suffix}"
        if text := random.choice([*THEIRS[self.suffix], ""]):
            put(self.file, text)
        self.before = tree(self.folder)
        self.is_data = self.suffix in ("json", "toml", "yaml")

    @property
    def text(self):
        return self.file.read_bytes().decode() if self.file.exists() else ""

    def placement(self, tool, number):
        """The number decides what kind of entry it is, and chance which version."""
        name, choice = f"{tool}{number}", self.random.choice
        anchor = choice([{}, {}, {"before": "last"}, {"after": "last"}])
        if not self.is_data:
            text = f"name {name}\nrun {name}v{choice('12')}"
            return Block(self.file, text, id=name if number % 2 else None, **anchor)
        value = {"name": name, "run": f"{name}v{choice('12')}", choice("ab"): {"c": choice("12")}}
        carrier = "none" if number == 5 else None
        if number == 0:
            return Key(self.file, ("servers", name.upper()), value)
        if number == 1 and tool == "one":
            return Key(self.file, ("line",), value, take_over=True)
        anchor = {side: {"name": "last"} for side in anchor}
        id = name if number % 2 else None
        return Item(self.file, LISTS[number % 3], value, id=id, carrier=carrier, **anchor)

    @rule(tool=tools, numbers=st.lists(st.integers(0, 8), unique=True), shares=st.booleans())
    def upgrade(self, tool, numbers, shares):
        ours = [self.placement(tool, number) for number in numbers]
        if shares and self.is_data:
            ours += [Item(self.file, ("made", "shared"), it) for it in ("both", {"name": "all"})]
        self.versions[tool] = ours

        report = place(tool, ours, prune=True)

        assert not any(change.error for change in report.changes), report
        assert report.ok or self.marks
        assert not place(tool, ours, prune=True).diff
        for number in range(9):
            count = len(re.findall(rf"name\W+{tool}{number}\b", self.text))
            assert count <= 1
            # In a conflict, a block without an id may stand in for another.
            if number in numbers and (report.ok or self.is_data):
                assert count == 1, (number, self.text)
            elif report.ok:
                assert count == 0, (number, self.text)
        if not self.marks:
            assert all(row.ok for row in inspect(tool, ours))

    @rule(tool=tools)
    def remove(self, tool):
        self.versions.pop(tool, None)
        assert retract(tool).ok or self.marks

    def mark(self):
        self.marks.append(f"mine{len(self.marks)}x")
        return self.marks[-1]

    @precondition(lambda self: self.versions and self.random.random() < 0.5)
    @rule()
    def change_a_value_of_ours(self):
        if found := re.findall(r"(?:one|two)\dv\d", self.text):
            old = self.random.choice(found)
            put(self.file, self.text.replace(old, f"{old} {self.mark()}"))

    @precondition(lambda self: self.versions and self.random.random() < 0.5)
    @rule()
    def add_inside_or_beside(self):
        if not self.is_data:
            put(self.file, f"{self.text}\n{self.mark()}\n")
        elif found := list(containers(read(self.text, self.suffix))):
            path, held = self.random.choice(found)
            is_to_be_taken = path == ("line",) and "name" not in held
            if not (is_to_be_taken or {"__one", "__two", "shared"} & set(path)):
                mark = self.mark()
                step, value = (mark, 1) if isinstance(held, dict) else (len(held), {"name": mark})
                put(
                    self.file,
                    open_document(self.text, self.suffix).insert((*path, step), value).text,
                )

    @invariant()
    def no_edit_is_lost(self):
        assert [mark for mark in self.marks if mark not in self.text] == []

    @invariant()
    def what_both_need_is_there_once(self):
        is_needed = any(
            getattr(each, "value", None) == "both" for it in self.versions.values() for each in it
        )
        assert self.text.count("both") == self.text.count("all") == is_needed

    def teardown(self):
        if hasattr(self, "folder"):
            reports = [retract(tool) for tool in self.random.sample(["one", "two"], 2)]
            self.no_edit_is_lost()
            if not self.marks:
                assert all(report.ok for report in reports)
                assert tree(self.folder) == self.before
            retract("one", force=True), retract("two", force=True)


@pytest.mark.parametrize("suffix", THEIRS)
@pytest.mark.slow_cases(keep=1)
def test_versions_and_hand_edits_in_any_order(suffix):
    machine = type("Upgrades", (Upgrades,), {"suffix": suffix})
    unshrunk = settings(stateful_step_count=12, phases=[Phase.generate])  # that takes minutes
    run_state_machine_as_test(machine, settings=unshrunk)
