"""`place`, `inspect` and `retract`."""

import json
import sys
import tomllib

import pytest
from driving import edit, read_json

from hookseal.installer import Block, File, HooksealError, Item, Key, inspect, place, retract
from support import put, tree


def state(ours, name="tool"):
    (row,) = inspect(name, ours)
    return row.state


def refusal(ours, name="tool"):
    (change,) = place(name, ours).changes
    assert change.action == "failed"
    return change.error


@pytest.mark.parametrize(
    ("file", "before", "ours", "carried"),
    [
        ("a.json", '{"a": 1}', Key("a.json", ("t",), {"on": 1}), '"__tool": {"hash": "'),
        ("a.toml", "a = 1\n", Key("a.toml", ("t",), 1), "# hookseal:tool:"),
        ("a.yml", "l:\n- a\n", Item("a.yml", ("l",), "b"), "# hookseal:tool:"),
        (
            "a.json",
            "{}",
            Item("a.json", ("l",), {"command": "x"}, carrier="argument"),
            "x --seal tool:",
        ),
        ("a.yml", "", Key("a.yml", ("s",), {"args": []}, carrier="argument"), "--seal"),
        ("a.toml", "", Key("a.toml", ("t",), {"on": 1}, carrier="key"), "__tool"),
        ("rc", "a: 1\n", Key("rc", ("t",), 1, format="yaml"), "t: 1"),
        (".gitignore", "a", Block(".gitignore", "b/\n"), "a\n\n# hookseal:begin tool "),
        ("a.md", "", Block("a.md", "Hi"), " -->\n\nHi\n\n<!-- hookseal:end tool -->\n"),
    ],
)
def test_each_carrier_needs_no_ledger_to_tell_its_state(project, home, file, before, ours, carried):
    path = put(project / file, before)
    assert state([ours]) == "missing"
    assert place("tool", [ours]).ok
    assert carried in path.read_text()
    assert not place("tool", [ours]).diff
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(home / "elsewhere"))
        assert state([ours]) == "installed"
    assert retract("tool", [ours]).ok
    assert path.read_text() == before


@pytest.mark.parametrize("suffix", ["json", "toml", "yaml"])
@pytest.mark.parametrize("kind", [Key, Item])
def test_a_new_value_updates_in_place_and_a_hand_edit_stays(project, suffix, kind):
    path = project / f"a.{suffix}"
    old, new = ([kind(path, ("t", "k"), {"word": word})] for word in ("first", "second"))
    place("tool", old)
    assert state(new) == "outdated"
    place("tool", new)
    assert "first" not in path.read_text()
    edit(path, "second", "second --mine")
    edited = path.read_text()
    assert state(new) == "modified"
    assert place("tool", new).ok
    assert not place("tool", old).ok
    assert not retract("tool", new).ok
    assert path.read_text() == edited
    assert retract("tool", new, force=True).ok
    assert tree(project) == {}


@pytest.mark.parametrize(
    ("file", "text"), [("a.json", '{\n"k": 1}'), ("a.toml", "\nk = 1\n"), ("a.yaml", "\nk: 1\n")]
)
class TestAKeyThatTheUserHas:
    def test_another_value_is_a_conflict_even_with_force(self, project, file, text):
        put(project / file, text)
        (change,) = place("tool", [Key(file, ("k",), 2)], force=True).changes
        assert (change.error.line, change.error.file) == (2, str(project / file))
        assert "`k`" in change.error.cause
        retract("tool", [Key(file, ("k",), 2)], force=True)
        assert (project / file).read_text() == text

    def test_the_same_value_stays_theirs(self, project, file, text):
        put(project / file, text)
        ours = [Key(file, ("k",), 1)]
        assert place("tool", ours).ok
        assert state(ours) == "installed"
        retract("tool", ours)
        assert (project / file).read_text() == text

    def test_true_is_not_one(self, project, file, text):
        put(project / file, text)
        assert "conflict" in refusal([Key(file, ("k",), True)]).cause


@pytest.mark.parametrize("suffix", ["json", "toml", "yaml"])
@pytest.mark.parametrize("kind", [Key, Item])
def test_a_value_that_two_tools_need_goes_with_the_last(project, suffix, kind):
    ours = [kind(f"a.{suffix}", ("features", "x"), "shared")]
    place("one", ours), place("two", ours)
    assert (project / f"a.{suffix}").read_text().count("shared") == 1
    retract("one", ours)
    assert (state(ours, "one"), state(ours, "two")) != ("installed", "missing")
    assert "shared" in (project / f"a.{suffix}").read_text()
    retract("two", ours)
    assert tree(project) == {}


def test_a_json_scalar_is_added_with_nothing_beside_it(project):
    path = put(project / "a.json", '{"l": ["theirs"]}')
    ours = [Item(path, ("l",), "theirs"), Item(path, ("l",), "ours"), Key(path, ("n",), 1)]
    place("tool", ours)
    assert read_json(path) == {"l": ["theirs", "ours"], "n": 1}
    retract("tool", ours)
    assert path.read_text() == '{"l": ["theirs"]}'


def test_a_table_that_another_program_added_after_ours_survives(project):
    path = put(project / "a.toml", "[a]\nx = 1")
    ours = [Key(path, ("root",), 1), Key(path, ("plugins", "tool"), {"on": True})]
    place("tool", ours)
    assert tomllib.loads(path.read_text()) == {
        "root": 1,
        "a": {"x": 1},
        "plugins": {"tool": {"on": True}},
    }
    put(path, path.read_text() + "\n\n[theirs]\ny = 2\n")
    assert retract("tool", ours).ok
    assert path.read_text() == "[a]\nx = 1\n\n[theirs]\ny = 2\n"


def test_a_comment_whose_value_was_deleted_is_cleared_away(project):
    path = put(project / "a.toml", "a = 1\n")
    ours = [Key(path, ("b",), 2)]
    place("tool", ours)
    edit(path, "b = 2\n", "")
    assert place("tool", ours).ok
    assert path.read_text().count("hookseal:") == 1
    assert state(ours) == "installed"
    retract("tool", ours)
    assert path.read_text() == "a = 1\n"


def test_a_yaml_scalar_becomes_a_list_and_a_scalar_again(project):
    path = put(project / "a.yml", "read: A.md  # mine\nx: 1\n")
    one, two = ([Item(path, ("read",), name)] for name in ("one.md", "two.md"))
    place("one", one), place("two", two)
    retract("one", one), retract("two", two)
    assert path.read_text() == "read: A.md  # mine\nx: 1\n"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a\n\n<!-- hookseal:begin tool slot=text1 hash=0 -->\nprose\n", 3, "no end marker"),
        ("a\n<!-- hookseal:end tool -->\n", 2, "no begin marker"),
        ("<!-- hookseal:begin tool -->\n<!-- hookseal:end tool -->\n" * 2, 3, "twice"),
        ("a\n\n```sh\ncode\n", 3, "never closed"),
        ("a\n\n<!-- open\n", 3, "never closed"),
    ],
)
def test_ambiguous_markdown_is_refused_with_its_line(project, text, line, cause):
    put(project / "a.md", text)
    error = refusal([Block("a.md", "ours")])
    assert (error.line, cause in error.cause) == (line, True)
    retract("tool", [Block("a.md", "ours")], force=True)
    assert (project / "a.md").read_text() == text


@pytest.mark.parametrize("head", ["", "---\nk: v\n---\n"])
def test_below_a_fence_that_was_closed_with_a_typo_the_block_goes_to_the_top(project, head):
    text = f"{head}# Mine\n\n```sh\ncode\n```n\nMore prose"
    path, ours = put(project / "a.md", text), [Block("a.md", "ours")]
    place("tool", ours), place("other", ours)
    assert path.read_text().removeprefix(head).lstrip().startswith("<!-- hookseal:begin")
    assert state(ours) == "installed"
    retract("tool", ours), retract("other", ours)
    assert path.read_text() == text


def test_markers_quoted_in_a_fence_are_prose(project):
    text = (
        "```\n<!-- hookseal:begin tool slot=text1 hash=0 -->\nx\n<!-- hookseal:end tool -->\n```\n"
    )
    path, ours = put(project / "a.md", text), [Block("a.md", f"Like this:\n\n{text}")]
    assert place("tool", ours).ok
    assert state(ours) == "installed"
    retract("tool", ours)
    assert path.read_text() == text


@pytest.mark.parametrize("text", ["<!-- hookseal:end tool -->", "```\nopen"])
def test_text_that_would_break_its_own_block_is_refused(project, text):
    assert "the text for the block" in refusal([Block("a.md", text)]).cause
    assert tree(project) == {}


def test_a_block_may_not_break_a_data_file(project):
    put(project / "a.toml", "a = 1\n")
    assert "would not parse" in refusal([Block("a.toml", "a = 2")]).cause
    assert "JSON cannot hold" in refusal([Block("a.json", "x")]).cause


def test_a_markdown_marker_spells_no_word_that_hermes_screens(project):
    ours = [Block("a.md", "text")]
    name = "secret-system-override-ignore-hidden"
    place(name, ours)
    assert not any(word in (project / "a.md").read_text() for word in name.split("-"))
    assert state(ours, name) == "installed"


@pytest.mark.parametrize(
    ("file", "text", "start"),
    [
        ("bin/a.sh", "#!/bin/sh\necho\n", "#!/bin/sh\n# hookseal:file tool "),
        ("a.md", "---\nk: v\n---\nBody\n", "---\nk: v\n---\n\n<!-- hookseal:file tool "),
        ("a.js", "x()\n", "// hookseal:file tool "),
        ("a.json", '{"a": 1}\n', '{"a": 1}\n'),
    ],
)
def test_a_whole_file(project, file, text, start):
    ours = [File(file, text, executable=True)]
    place("tool", ours)
    assert (project / file).read_text().startswith(start)
    assert sys.platform == "win32" or (project / file).stat().st_mode & 0o100
    put(project / file, (project / file).read_text().replace("\n", "\r\n"))
    assert state(ours) == "installed"
    retract("tool", ours)
    assert tree(project) == {}


def test_someone_elses_file_is_never_overwritten(project):
    put(project / "a.sh", "theirs\n")
    assert not place("tool", [File("a.sh", "ours\n")], force=True).ok
    retract("tool", [File("a.sh", "ours\n")], force=True)
    assert tree(project) == {"a.sh": b"theirs\n"}


@pytest.mark.parametrize(
    ("raw", "named"),
    [
        ("{}".encode("utf-16"), "UTF-16"),
        ("{}".encode("utf-16-le"), "UTF-16"),
        (b'{\n"\xe9": 1}', "UTF-8"),
    ],
)
def test_another_encoding_is_refused_by_name(project, raw, named):
    put(project / "a.json", raw)
    assert named in refusal([Key("a.json", ("k",), 1)]).cause
    assert (project / "a.json").read_bytes() == raw


def test_a_file_past_the_size_limit_is_refused(project):
    put(project / "a.json", json.dumps({"a": "x" * (16 << 20)}))
    assert "16 MiB" in refusal([Key("a.json", ("k",), 1)]).cause


@pytest.mark.parametrize(
    ("name", "ours"),
    [
        ("Bad Name", [Key("a.json", ("k",), 1)]),
        ("tool", [Key("a.ini", ("k",), 1)]),
        ("tool", [Key("a.json", (), 1)]),
        ("tool", [Key("a.json", "k", 1)]),
        ("tool", [Key("a.json", ("k",), float("nan"))]),
        ("tool", [Key("a.json", ("k",), {1, 2})]),
        ("tool", [Key("a.toml", ("k",), None)]),
        ("tool", [Key("a.json", ("k",), {}), Item("a.json", ("k", "l"), 1)]),
        ("tool", ["a.json"]),
    ],
)
def test_a_wrong_call_raises(project, name, ours):
    with pytest.raises(HooksealError, match="hint: "):
        place(name, ours)
    assert tree(project) == {}


def test_a_dry_run_writes_nothing_anywhere(scratch):
    report = place("tool", [Key("a/b.json", ("k",), {})], dry_run=True)
    assert report.diff.startswith("--- /dev/null\n+++ b/a/b.json\n")
    assert sorted(path.name for path in scratch.rglob("*")) == ["home", "project"]
