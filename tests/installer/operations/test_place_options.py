"""Where a placement goes, how its entry is known, and what the ledger remembers of it."""

import json
import shutil
import stat
import subprocess
import sys

import pytest
from driving import edit, git, hook, read_json
from readers import read, unsealed

from hookseal.installer import Block, File, HooksealError, Item, Key, inspect, place, retract
from support import put, tree

formats = pytest.mark.parametrize("format", ["json", "toml", "yaml"])
PRE_COMMIT = """\
repos:
  - repo: local
    hooks:
      - id: format
  - repo: local
    hooks:
      # Slow, so it comes last.
      - id: tests
"""
LOCAL_HOOKS = ("repos", {"repo": "local"}, "hooks")


def data(file):
    return unsealed(read(file.read_text(), file.suffix[1:]))


def lose_the_ledger(home):
    shutil.rmtree(home / ".local/state/hookseal")


# Places


def test_a_selector_chooses_the_element_that_has_the_anchor(project):
    file = put(project / "a.yaml", PRE_COMMIT)
    assert place("tool", [Item(file, LOCAL_HOOKS, {"id": "mine"}, before={"id": "tests"})]).ok
    assert file.read_text().endswith(
        "      - id: mine\n      # Slow, so it comes last.\n      - id: tests\n"
    )
    assert retract("tool").ok
    assert file.read_text() == PRE_COMMIT


@formats
def test_a_missing_element_is_made_and_goes_again_on_any_machine(project, home, format):
    file = project / f"a.{format}"
    ours = [Item(file, LOCAL_HOOKS, {"id": "mine"})]
    place("tool", ours)
    assert data(file) == {"repos": [{"repo": "local", "hooks": [{"id": "mine"}]}]}
    lose_the_ledger(home)
    assert retract("tool", ours).ok
    assert tree(project) == {}


def test_the_users_bare_element_stays_on_any_machine(project, home):
    file = put(project / "a.yaml", "plugins:\n- name: theirs\n")
    ours = [Key(file, ("plugins", {"name": "theirs"}, "cache"), True)]
    place("tool", ours), lose_the_ledger(home), retract("tool", ours)
    assert file.read_text() == "plugins:\n- name: theirs\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.json", None), ("a.json", "// keys\n[]\n"), ("a.json", "[1]"), ("a.yaml", "- 1\n")],
)
def test_a_list_at_the_root(project, name, text):
    file = put(project / name, text) if text else project / name
    before = tree(project)
    assert place("tool", [Item(file, (), {"key": "ctrl+m"}), Item(file, (), "plain")]).ok
    assert data(file)[-2:] == [{"key": "ctrl+m"}, "plain"]
    assert retract("tool").ok
    assert tree(project) == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"l": ["a", "z", "a"]}'),
        ("a.json", '{"l": [\n  "a",\n  // the z\n  "z",\n  "a"\n]}'),
        ("a.toml", 'l = [\n  "a",\n  "z", # the z\n  "a",\n]\n'),
        ("a.yaml", "l:\n- a\n- z\n- a\n"),
    ],
)
def test_anchors_in_a_list(project, name, text):
    file = put(project / name, text)
    anchors = [{"before": "a"}, {"before": "a"}, {"after": "z"}, {"after": "z"}, {"before": "no"}]
    ours = [Item(file, ("l",), number, **anchor) for number, anchor in enumerate(anchors)]
    assert place("tool", [*ours, Item(file, ("l",), 5, after="a")]).ok
    assert data(file)["l"] == [0, 1, "a", "z", 2, 3, "a", 5, 4]
    assert retract("tool").ok
    assert file.read_text() == text


def test_a_changed_entry_moves_only_if_it_is_on_the_wrong_side(project):
    file, text = put(project / "a.yaml", "l: [a, z]\n"), put(project / "rc", "a\nz\n")
    for version, anchor, expected in (
        ("v1", {}, "a z v1"),
        ("v2", {"after": "a"}, "a z v2"),
        ("v3", {"before": "z"}, "a v3 z"),
    ):
        place("tool", [Item(file, ("l",), version, **anchor), Block(text, version, **anchor)])
        assert data(file)["l"] == expected.split()
        assert [it for it in text.read_text().split("\n") if it[:1].isalpha()] == expected.split()


@pytest.mark.parametrize("text", ["Host a\n", "# Mine\n\nHost a\nHost b", "\r\nHost a\r\n"])
def test_a_block_above_the_first_match(project, text):
    file = put(project / "config", text)
    place("other", [Block(file, "Host other", before="^Host ")])
    place("tool", [Block(file, "Include tool", before="^Host ")])
    now = file.read_text()
    assert now.index("hookseal:end tool") < now.index("hookseal:begin other") < now.index("Host a")
    retract("other"), retract("tool")
    assert file.read_bytes() == text.encode()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no modes")
def test_a_mode_is_only_for_a_new_file(project):
    put(project / "old", "a\n").chmod(0o644)
    place("tool", [Block(name, "x", mode=0o600) for name in ("old", "new")])
    modes = [stat.S_IMODE((project / name).stat().st_mode) for name in ("old", "new")]
    assert modes == [0o644, 0o600]


@formats
def test_with_no_carrier_the_file_has_no_seal(project, format):
    file = project / f"a.{format}"
    for version in (1, 2):
        assert place("tool", [Key(file, ("lint-staged",), {"*": version}, carrier="none")]).ok
        assert read(file.read_text(), format) == {"lint-staged": {"*": version}}
        assert "hookseal" not in file.read_text()
    retract("tool")
    assert tree(project) == {}


def test_another_carrier_is_an_upgrade(project):
    for carrier, keys in ((None, ["a", "__tool"]), ("none", ["a"]), ("key", ["a", "__tool"])):
        assert place("tool", [Key("a.json", ("k",), {"a": 1}, carrier=carrier)]).ok
        assert list(read_json(project / "a.json")["k"]) == keys


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [("a.xml", "<!-- ", " -->"), ("a.css", "/* ", " */"), ("a.tsx", "// ", ""), ("a.zz", "# ", "")],
)
def test_a_marker_is_a_comment_of_its_kind_of_file(project, name, start, end):
    place("tool", [Block(name, "x", format="#", id="a--b c")])  # as when its kind was unknown
    place("tool", [Block(name, "x", id="a--b c")])
    begin, _, last = (project / name).read_text().splitlines()
    assert last == f"{start}hookseal:end tool{end}"
    assert "--" not in begin.removeprefix(start).removesuffix(end)


def test_a_whole_files_marker_follows_its_declaration(project):
    place("tool", [File("a.xml", '<?xml version="1.0"?>\n<a/>\n')])
    assert (project / "a.xml").read_text().startswith('<?xml version="1.0"?>\n<!-- hookseal:file')


def test_bytes_that_are_not_utf8_stay_in_a_text_file_but_a_nul_is_refused(project):
    file = put(project / "rc", b"# caf\xe9\n")
    assert place("tool", [Block(file, "é")]).ok
    assert retract("tool").ok
    assert file.read_bytes() == b"# caf\xe9\n"
    put(file, b"abc\n\0")
    assert place("tool", [Block(file, "x")]).changes[0].error.line == 2


@pytest.mark.parametrize(
    "ours",
    [
        [Item("a.json", ("l", {"a": 1}), 1)],
        [Item("a.json", ({}, "l"), 1)],
        [Item("a.json", ("l",), 1, before=1, after=2)],
        [Item("a.json", ("l",), 1, id="a"), Item("a.json", ("l",), 2, id="a")],
        [Item("a.json", ("l",), 1, id=1)],
        [Block("rc", "x", before="(")],
        [Block("rc", "x", mode=600)],
    ],
)
def test_a_wrong_option_raises(project, ours):
    with pytest.raises(HooksealError, match="hint: "):
        place("tool", ours)
    assert tree(project) == {}


def test_a_block_goes_above_the_comment_of_its_anchor(project):
    file = put(project / "c", "a\n\n# work\nHost w\n")
    place("tool", [Block(file, "Include x", before="^Host")])
    assert file.read_text().endswith("\n# hookseal:end tool\n\n# work\nHost w\n")


@pytest.mark.parametrize("first", [[], ["other"]])
def test_the_users_list_stays_after_they_have_taken_their_part_out(project, first):
    file = put(project / "a.json", '{"l": ["theirs"]}')
    for name in first:
        place(name, [Key(file, ("k",), {})])
    place("tool", [Item(file, ("l",), "ours")]), edit(file, '"theirs", ', "")
    retract("tool"), retract("other")
    assert read_json(file) == {"l": []}


# Identity


@formats
def test_an_id_leaves_the_names_other_entries(project, format):
    file = project / f"a.{format}"
    for id, value in (("a", "a1"), ("b", "b1"), (None, "c1"), ("a", "a2"), (None, "c2")):
        assert place("tool", [Item(file, ("l",), value, id=id)]).ok
    assert data(file)["l"] == ["a2", "b1", "c2"]
    retract("tool", [Item(file, ("l",), 0, id="a")])
    assert data(file)["l"] == ["b1", "c2"]
    place("tool", [Item(file, ("l",), "c2", id="c")], prune=True)
    assert data(file)["l"] == ["c2"]
    retract("tool")
    assert tree(project) == {}


@formats
def test_changed_entries_stay_where_they_are_in_whatever_order_they_are_given(project, format):
    file = project / f"a.{format}"
    place("tool", [Item(file, ("l",), f"run {job} v1") for job in ("lint", "test")])
    place("tool", [Item(file, ("l",), f"run {job} v2") for job in ("new", "test", "lint")])
    assert data(file)["l"] == ["run lint v2", "run test v2", "run new v2"]


def test_an_upgrade_to_a_value_that_the_user_has_does_not_double_it(project):
    file = put(project / "a.json", '{"l": ["v2"]}')
    place("tool", [Item(file, ("l",), "v1")]), place("tool", [Item(file, ("l",), "v2")])
    assert file.read_text() == '{"l": ["v2"]}'


@formats
@pytest.mark.parametrize("kind", [Key, Item])
@pytest.mark.parametrize("first", ["one", "two"])
def test_a_mapping_that_two_tools_need_goes_with_the_last(project, format, kind, first):
    file = project / f"a.{format}"
    ours = [kind(file, ("k",), {"command": "shared"})]
    assert place("one", ours).ok
    assert place("two", ours).ok
    assert retract(first).ok
    assert file.read_text().count("shared") == 1
    assert first not in file.read_text()
    assert retract({"one": "two", "two": "one"}[first]).ok
    assert tree(project) == {}


# Memory


@formats
def test_prune_lets_an_entry_change_its_kind_and_its_file(project, format):
    file = project / f"a.{format}"
    for ours, expected in (
        ([Key(file, ("k",), 1), Block("rc", "x")], {"k": 1}),
        ([Key(file, ("k", "inner"), 1)], {"k": {"inner": 1}}),
        ([Item(file, ("k",), 1)], {"k": [1]}),
        ([Key(file, ("k",), [1, 2])], {"k": [1, 2]}),
    ):
        assert place("tool", ours, prune=True).ok
        assert data(file) == expected
    assert [row.state for row in inspect("tool")] == ["installed"]
    assert place("tool", [], prune=True).ok
    assert tree(project) == {}


def test_a_name_is_only_pruned_and_retracted_in_the_current_project(scratch, home, monkeypatch):
    for name in ("a", "b"):
        (scratch / name).mkdir(), monkeypatch.chdir(scratch / name), git("init")
        place("tool", [Block(".gitignore", "x"), Block("~/.profile", "x")], prune=True)
    assert (scratch / "a/.gitignore").exists()

    [note] = retract("tool").notes

    assert str(scratch / "a") in note
    assert [path.exists() for path in (scratch / "b/.gitignore", home / ".profile")] == [False] * 2
    monkeypatch.chdir(home)
    assert "deleted" in hook("uninstall", "--name", "tool").stdout
    assert not (scratch / "a/.gitignore").exists()
    assert not list(home.rglob("placed/*")) + list(home.rglob("ledger/*"))


def test_what_had_to_be_left_is_reported_and_remembered(project):
    place("tool", [Block("rc", "ours")]), edit(project / "rc", "ours", "mine")
    assert retract("tool").changes[0].conflict
    assert retract("tool", force=True).ok
    assert tree(project) == {}


# Taking over

THEIR_LINE = [
    ("a.json", '{\n  "line": { "run" : "theirs" /* mine */ },\n  "z": 1\n}'),
    ("a.json", '{"line": null}'),
    ("a.toml", "line = 'theirs' # mine\nz = 1\n"),
    ("a.toml", "line = 1979-05-27\n"),
    ("a.toml", "z = 1\n\n[line]\n# mine\nrun = 0x10\n\n[other]\n"),
    ("a.yaml", "line: |\n  theirs\nz: 1\n"),
]


@pytest.mark.parametrize(("name", "text"), THEIR_LINE)
def test_a_value_that_was_taken_over_comes_back_as_it_was_spelt(project, name, text):
    file = put(project / name, text)
    for value in ("v1", {"run": "v2"}, "v3"):
        assert place("tool", [Key(file, ("line",), value, take_over=True)]).ok
        assert data(file)["line"] == value
    assert retract("tool").ok
    assert file.read_text() == text


def test_it_comes_back_after_the_file_was_reformatted(project):
    file = put(project / "a.json", '{"line": [1]}')
    place("tool", [Key(file, ("line",), {"run": "ours"}, take_over=True)])
    put(file, json.dumps(read_json(file), indent=4))
    assert retract("tool").ok
    assert read_json(file) == {"line": [1]}


@pytest.mark.parametrize(("name", "text"), THEIR_LINE[1:3])
def test_with_no_record_of_the_users_value_ours_is_left_with_a_note(project, home, name, text):
    file = put(project / name, text)
    ours = [Key(file, ("line",), "ours", take_over=True)]
    place("tool", ours), lose_the_ledger(home)
    report = retract("tool", ours)
    assert (report.ok, data(file)["line"]) == (True, "ours")
    assert "`line`" in report.notes[0]


def test_another_tools_value_is_not_taken_over(project):
    place("one", [Key("a.json", ("line",), "one")])
    [change] = place("two", [Key("a.json", ("line",), "two", take_over=True)]).changes
    assert "`one` needs it" in change.error.hint


# Types


@pytest.mark.slow
def test_a_type_checker_catches_a_wrong_scope_format_or_carrier(project):
    lines = [
        "from hookseal.installer import Block, Item, Key, Placement, uninstall",
        "right: list[Placement] = [Item('a', ({'k': 1}, 'l'), 1, format='json', carrier='none')]",
        "uninstall('a', scope='global')",
        "Key('a', ('k',), 1, format='jsn')",
        "Key('a', ('k',), 1, carrier='keys')",
        "Block('a', 'x', format='markdwn')",
    ]
    put(project / "a.py", "\n".join(lines))
    done = subprocess.run([sys.executable, "-m", "mypy", "a.py"], capture_output=True, text=True)
    errors = [line.split(":")[1] for line in done.stdout.splitlines() if ": error" in line]
    assert errors == ["3", "4", "5", "6"]
