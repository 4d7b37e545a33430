import datetime
import itertools
import math
import subprocess
import sys

import pytest
import tomlkit

from hookseal.formats.documents.toml import TomlDocument
from hookseal.formats.errors import HooksealError

INSERTIONS = {
    "empty": ("", ("a",), 1, "a = 1\n"),
    "only a comment": ("# c", ("a",), 1, "# c\n\na = 1"),
    "root key above the tables": ("a = 1\n\n[t]\nb = 2", ("c",), 3, "a = 1\nc = 3\n\n[t]\nb = 2"),
    "first root key": ("# top\n\n# of t\n[t]\n", ("a",), 1, "# top\n\na = 1\n\n# of t\n[t]\n"),
    "below a schema line": ("#:schema x\n[t]\n", ("a",), 1, "#:schema x\na = 1\n\n[t]\n"),
    "outside another tool's markers": ("# begin\na = 1\n# end\n\n[t]\n", ("b",), 2,
                                       "# begin\na = 1\n# end\nb = 2\n\n[t]\n"),
    "indent, spacing and quotes": ("[t]\r\n\ta='x'\r\n", ("t", "b"), "y",
                                   "[t]\r\n\ta='x'\r\n\tb='y'\r\n"),
    "empty table": ("[t]\n[u]\n", ("t", "a"), 1, "[t]\na = 1\n[u]\n"),
    "super-tables stay implicit": ("a = 1\n", ("hooks",), {"state": {"a/b:c": {"on": True}}},
                                   'a = 1\n\n[hooks.state."a/b:c"]\non = true\n'),
    "table beside its siblings": ("[s.a]\nx = 1\n\n[z]\n", ("s", "b"), {"x": 2},
                                  "[s.a]\nx = 1\n\n[s.b]\nx = 2\n\n[z]\n"),
    "key of an implicit table": ("[s.a]\n", ("s", "on"), True, "s.on = true\n\n[s.a]\n"),
    "dotted keys": ("a.b = 1\nz = 2\n", ("a", "c"), {"d": 3},
                    "a.b = 1\na.c = { d = 3 }\nz = 2\n"),
    "inline siblings": ("[s]\na = { x = 1 }\n", ("s", "b"), {"x": 2},
                        "[s]\na = { x = 1 }\nb = { x = 2 }\n"),
    "inline table": ("a = { b = 1 } # c\n", ("a", "c"), [], "a = { b = 1, c = [] } # c\n"),
    "dotted inside inline": ("a = {b.c = 1}", ("a", "b", "d"), 2, "a = {b.c = 1, b.d = 2}"),
    "empty array": ("hooks = []\n", ("hooks", 0), {"a": 1}, "hooks = [{ a = 1 }]\n"),
    "array on many lines": ('a = [\n    "x", # c\n]\n', ("a", 1), "y",
                            'a = [\n    "x", # c\n    "y",\n]\n'),
    "new array of tables": ("a = 1\n\n", ("h",), [{"m": "x", "hooks": [{"c": 1}]}],
                            'a = 1\n\n[[h]]\nm = "x"\n\n[[h.hooks]]\nc = 1\n\n'),
    "after the last element's tables": ("[[h]]\n[h.env]\na = 1\n[z]", ("h", 1), {"b": 2},
                                        "[[h]]\n[h.env]\na = 1\n\n[[h]]\nb = 2\n[z]"),
    "inside an earlier element": ("[[h]]\n\n[[h]]\n", ("h", 0, "env"), {"a": 1},
                                  "[[h]]\n\n[h.env]\na = 1\n\n[[h]]\n"),
    "a string that looks like a table": ('a = """\n[t]\n"""\n', ("b",), 1,
                                         'a = """\n[t]\n"""\nb = 1\n'),
}  # fmt: skip


@pytest.mark.parametrize("before, path, value, after", INSERTIONS.values(), ids=INSERTIONS)
def test_an_insertion_follows_the_layout_and_its_removal_undoes_it(before, path, value, after):
    edited = TomlDocument(before).insert(path, value)
    assert edited.text == after
    assert edited.remove(path).text == before


@pytest.mark.parametrize("before", ["", "\n", "# c", "# c\n\n", "[t]", "\r\n[t]\n\n"])
def test_root_keys_and_tables_come_and_go_in_any_order(before):
    values = {"a": 1, "b": {"x": 1}, "c": [{"x": 1}]}
    for coming, going in itertools.product(itertools.permutations(values), repeat=2):
        document = TomlDocument(before)
        for key in coming:
            document = document.insert((key,), values[key])
        for key in going:
            document = document.remove((key,))
        assert document.text == before


@pytest.mark.parametrize(
    "before, path, after",
    [
        ("[[h]]\n\n[[h]]\n", ("h", 1), "[[h]]\n\n# seal\n[[h]]\n"),
        ("x = 1\n[a.b.c]\n", ("a", "b"), "x = 1\n# seal\n[a.b.c]\n"),
        ("[t]\n  a = [1, 2]", ("t", "a", 1), "[t]\n  # seal\n  a = [1, 2]"),
        ("a = [\n  1,\n  2,\n]", ("a", 1), "a = [\n  1,\n  # seal\n  2,\n]"),
    ],
)
def test_a_comment_goes_above_the_nearest_line_that_can_have_one(before, path, after):
    edited = TomlDocument(before).annotate([(path, "seal")])
    assert edited.text == after
    assert edited.uncomment(edited.comments()).text == before


def test_comments_are_only_those_on_lines_of_their_own_outside_strings():
    document = TomlDocument('# one\na = """\n# text\n""" # after\n  #two \r\n')
    assert [comment.text for comment in document.comments()] == ["one", "two"]


@pytest.mark.parametrize(
    "before, path, after",
    [
        ("[a.x]\nk = 1\n\n[theirs]\nk = 2\n\n[a.y]\n", ("a",), "[theirs]\nk = 2\n"),
        ("[[h]]\nk = 1\n\n[theirs]\n\n[[h.hooks]]\n", ("h", 0), "[theirs]\n"),
        ("[a]\n# mine\nk = 1\n# of b\n[b]\n", ("a",), "# mine\n# of b\n[b]\n"),
        ("a = { b = [\n  # mine\n], c = 1 }\n", ("a", "b"), "  # mine\na = { c = 1 }\n"),
        ("a = { b.x = 1, c = 2, b.y = 3 }", ("a", "b"), "a = { c = 2 }"),
    ],
)
def test_a_removal_keeps_the_tables_and_comments_of_others(before, path, after):
    assert TomlDocument(before).remove(path).text == after


def test_only_a_container_with_a_comment_of_its_own_must_stay():
    document = TomlDocument("[a]\n# mine\nx = 1\n[b]\nx = [\n# mine\n1]\n# of c\n[c.d]\n")
    paths = [("a",), ("b",), ("b", "x"), ("c",)]
    assert [document.can_prune(path) for path in paths] == [False, True, False, True]


@pytest.mark.parametrize(
    "before, path, value, after",
    [
        ("a = 1 # c\n", ("a",), {"b": 2}, "a = { b = 2 } # c\n"),
        ("a = [\n\t1\n]\n", ("a",), [2, 3], "a = [\n\t2,\n\t3,\n]\n"),
        ("[[h]]\na = 1\n\n[[h]]\n", ("h", 0), {"b": 2}, "[[h]]\nb = 2\n\n[[h]]\n"),
        ("[t]\n# mine\na = 1\n\n[t.u]\nb = 1", ("t",), {"a": 2}, "[t]\n# mine\na = 2"),
        ("[s.t]\na = 1\n", ("s", "t"), 2, "[s]\nt = 2\n"),
    ],
)
def test_a_replacement_stays_in_place(before, path, value, after):
    assert TomlDocument(before).replace(path, value).text == after


def test_values_that_only_toml_holds_are_read_back():
    value = [math.nan, -math.inf, datetime.date(2024, 1, 2), datetime.time(7, 32), "\x7f\x1b"]
    edited = TomlDocument("n = nan\n").insert(("a",), tuple(value))
    assert edited.text == 'n = nan\na = [nan, -inf, 2024-01-02, 07:32:00, "\\u007f\\u001b"]\n'
    assert edited.data == {"n": math.nan, "a": value}


@pytest.mark.parametrize("value", [None, {"a": [None]}, 2**63, "\ud800", b"x"], ids=ascii)
def test_a_value_that_toml_cannot_hold_is_refused(value):
    with pytest.raises(HooksealError, match="TOML cannot hold"):
        TomlDocument("").insert(("a",), value)


def test_an_array_of_tables_takes_only_tables():
    with pytest.raises(HooksealError, match="line 2: `h` is an array of tables"):
        TomlDocument("a = 1\n[[h]]\n").insert(("h", 1), "text")


@pytest.mark.parametrize(
    "text, line",
    [("a = 1\nb = \n", 2), ("[t]\n\n[t]\n", 3), ("a = 1\nb = [", 2)],
)
def test_a_syntax_error_names_line_and_column(text, line):
    with pytest.raises(HooksealError, match="not valid TOML") as error:
        TomlDocument(text)
    assert error.value.line == line
    assert error.value.column


def test_an_ordinary_edit_imports_no_other_parser():
    code = (
        "import sys; from hookseal.formats.documents.toml import TomlDocument as T;"
        "T('a = 1').insert(('b',), {'c': 'd'}); print({'tomlkit', 'ruamel'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def tomlkit_reads_toml_1_1():
    try:
        tomlkit.parse("a = {\n}")
    except ValueError:
        return False
    return True


@pytest.mark.skipif(not tomlkit_reads_toml_1_1(), reason="needs a newer tomlkit")
def test_toml_1_1_is_edited_and_its_errors_have_the_right_line():
    before = "a = {\n  b = 07:32,\n}\n"
    edited = TomlDocument(before).insert(("a", "c"), 1)
    assert edited.text == "a = {\n  b = 07:32,\n  c = 1,\n}\n"
    assert edited.remove(("a", "c")).text == before
    with pytest.raises(HooksealError, match="not valid TOML") as error:
        TomlDocument('a = "\\e"\n\nb = ?\n')
    assert error.value.line == 3
