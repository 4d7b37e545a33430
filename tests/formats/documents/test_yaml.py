import datetime
import math

import layouts
import pytest
from readers import read

from hookseal.formats.documents.yaml import YamlDocument
from hookseal.formats.errors import HooksealError

INSERTIONS = {
    "empty": ("", ("a",), [{"b": 1, "c": 2}], "a:\n  - b: 1\n    c: 2\n"),
    "only comments": ("# a: 1\r\n# b", ("a",), 1, "# a: 1\r\n# b\r\na: 1"),
    "only markers": ("%YAML 1.2\n---\n...\n", ("a",), 1, "%YAML 1.2\n---\na: 1\n...\n"),
    "before the end marker": ("a: 1\n# c\n...\n", ("b",), 2, "a: 1\n# c\nb: 2\n...\n"),
    "indent of four": ("a:\n    b: 1\n", ("c",), {"d": 2}, "a:\n    b: 1\nc:\n    d: 2\n"),
    "flush sequences": ("a:\n- 1\n", ("b",), [2], "a:\n- 1\nb:\n- 2\n"),
    "wide dashes": ("a:\n  -   b: 1\n", ("a", 1), {"b": 2, "c": 3},
                    "a:\n  -   b: 1\n  -   b: 2\n      c: 3\n"),
    "quotes": ("a:\n  - 'x' # c\n# of b\nb: 1", ("a", 1), "y",
               "a:\n  - 'x' # c\n  - 'y'\n# of b\nb: 1"),
    "flow elements": ("- {a: 1}\n", (1,), {"a": 2}, "- {a: 1}\n- {a: 2}\n"),
    "flow list": ("a: [x] # c\n", ("a", 1), "y,z", 'a: [x, "y,z"] # c\n'),
    "flow on many lines": ("a: [\n  x,\n]\n", ("a", 1), "z", "a: [\n  x,\n  z,\n]\n"),
    "empty flow mapping": ("a: {}\n", ("a", "b"), [{"c": 1}], "a: {b: [{c: 1}]}\n"),
    "written as JSON": ('{"a": "x"}', ("b",), "z", '{"a": "x", "b": "z"}'),
    "empty value": ("a: # c\nb: 1\n", ("a", "c"), 2, "a: # c\n  c: 2\nb: 1\n"),
    "empty value at the end": ("a:", ("a", 0), 2, "a:\n  - 2"),
    "kept blank lines": ("a: |+\n  x\n\n", ("b",), 1, "a: |+\n  x\n\nb: 1\n"),
    "block scalar ends the text": ("z: 0\n# of a\na: |\n  x", ("b",), 1,
                                   "z: 0\nb: 1\n# of a\na: |\n  x"),
    "anchor without an alias": ("a: &x !t\n  - 1\n", ("a", 1), 2, "a: &x !t\n  - 1\n  - 2\n"),
    "beside a merge key": ("a: &x {p: 1}\nb:\n  <<: *x\n", ("b", "q"), 2,
                           "a: &x {p: 1}\nb:\n  <<: *x\n  q: 2\n"),
    "complex key": ("? [a]\n: 1\n", ("b",), 2, "? [a]\n: 1\nb: 2\n"),
    "elsewhere a key twice": ("a: 1\na: 2\n", ("b",), 3, "a: 1\na: 2\nb: 3\n"),
}  # fmt: skip


@pytest.mark.parametrize("before, path, value, after", INSERTIONS.values(), ids=INSERTIONS)
def test_an_insertion_follows_the_layout_and_its_removal_undoes_it(before, path, value, after):
    edited = YamlDocument(before).insert(path, value)
    assert edited.text == after
    assert edited.remove(path).text == before


@pytest.mark.parametrize("text", ["a: 1\n", "a: 'x'\n", "{a: 1}"])
@pytest.mark.parametrize("version", [(1, 1), (1, 2)])
def test_values_mean_the_same_to_readers_of_both_versions(text, version):
    value = [*layouts.WORDS, "y", "=", "0b1", "+.inf", 1e20, 1e-7, -math.inf, None, [], {}]
    value += [datetime.date(2024, 1, 2), dict.fromkeys(layouts.WORDS, 1)]
    assert read(YamlDocument(text).insert(("b",), value).text, "yaml", version)["b"] == value


def test_data_is_plain_and_equal_across_parses():
    text = "1: .nan\non: !env X\nx: &x {p: 1, q: 1}\ny: {<<: *x, q: 2}\n"
    expected = {"1": math.nan, "on": "X", "x": {"p": 1, "q": 1}, "y": {"p": 1, "q": 2}}
    assert YamlDocument(text).data == YamlDocument(text).data == expected


@pytest.mark.parametrize(
    "before, after",
    [
        ("read: A.md # c\nz: 1", "read:\n  - A.md # c\n  # seal\n  - B.md\nz: 1"),
        ("z:\r\n- 1\r\nread:  'a'", "z:\r\n- 1\r\nread:\r\n-  'a'\r\n# seal\r\n-  'B.md'"),
        ("read:\n  a, b\n", "read:\n-\n  a, b\n# seal\n- B.md\n"),
        ("read: >\n  a\n", "read:\n- >\n  a\n# seal\n- B.md\n"),
        ("{read: A.md }", "# seal\n{read: [A.md, B.md] }"),
    ],
)
def test_a_scalar_becomes_a_list_and_a_scalar_again(before, after):
    path = ("read", 1)
    edited = YamlDocument(before).wrap(path[:1]).insert(path, "B.md").annotate([(path, "seal")])
    assert edited.text == after
    assert edited.uncomment(edited.comments()).remove(path).unwrap(path[:1]).text == before


def test_comments_are_only_those_on_lines_of_their_own_outside_scalars():
    document = YamlDocument('# one\na: |\n  # text\nb: "x\n  # text" # after\n  #two \r\n')
    assert [comment.text for comment in document.comments()] == ["one", "two"]


@pytest.mark.parametrize(
    "before, path, after",
    [
        ("a:\n  # mine\n  - 1\n# of b\nb: 1\n", ("a",), "  # mine\n# of b\nb: 1\n"),
        ("z: |\n  x\na:\n  # mine\n  - 1\n", ("a",), "z: |\n  x\n# mine\n"),
        ("z: |+\n  x\na: 1\n\nb: 2\n", ("a",), "z: |+\n  x\nb: 2\n"),
        ("z: |\n  x\na: 1", ("a",), "z: |\n  x\n"),
        ("- a: 1\n  # of b\n  b: 2\n", (0, "a"), "# of b\n- b: 2\n"),
        ("- - 1\n- 2\n", (0, 0), "-\n- 2\n"),
    ],
)
def test_a_removal_keeps_the_comments_and_values_of_others(before, path, after):
    assert YamlDocument(before).remove(path).text == after


def test_only_a_container_with_a_comment_of_its_own_must_stay():
    document = YamlDocument("a:\n  # mine\n  - 1\nb:\n  - c:\n    # mine\n    - 1\n# of d\nd: 1\n")
    paths = [("a",), ("b",), ("b", 0, "c")]
    assert [document.can_prune(path) for path in paths] == [False, True, False]


@pytest.mark.parametrize(
    "before, path, value, after",
    [
        ("a: 'x' # c\n", ("a",), "z", "a: 'z' # c\n"),
        ("a: 1\nb: 2\n", ("a",), {"c": [1]}, "a:\n  c:\n    - 1\nb: 2\n"),
        ("- a: 1\n  b: 2\n- 3", (0,), {"a": 2, "c": 3}, "- a: 2\n  c: 3\n- 3"),
        ("a: [1]\n", ("a",), [2, 3], "a: [2, 3]\n"),
        ("a:\n  # mine\n  b: 1\n", ("a",), 2, "# mine\na: 2\n"),
        ("- |\n  x\n- a:\n  # mine\n    1\n", (1, "a"), 2, "- |\n  x\n# mine\n- a: 2\n"),
        ("a: &x 1\nb: *x\n", ("b",), 2, "a: &x 1\nb: 2\n"),
    ],
)
def test_a_replacement_stays_in_place(before, path, value, after):
    assert YamlDocument(before).replace(path, value).text == after


@pytest.mark.parametrize(
    "text, path, message",
    [
        ("a: &x [1]\nb: *x\n", ("b", 1), "line 2: `b` is an alias"),
        ("a: &x [1]\nb: *x\n", ("a", 1), "line 1: `a` has an anchor"),
        ("a: &x {l: []}\nb:\n  <<: *x\n", ("b", "l", 0), "line 2: `b.l` comes from a merge key"),
        ("a: [1]\na: [2]\n", ("a", 1), "line 2: `a` is there twice"),
        ("z: 1\na: null\n", ("a", 0), "line 2: `a` is null"),
        ("a:\n- |\n  x", ("a", 1), "line 1: `a` ends in a block scalar"),
        ("a: [b: 1]", ("a", 0, "c"), "line 1: `a.0` is a pair without braces"),
        ("a: 1\r", ("b",), "line 1: a line ends in CR alone"),
        ("a: 1\n---\nb: 2\n", ("c",), "line 2: the file holds several YAML documents"),
        ("a: 1\nb: [\n", ("c",), "line 3, column 1: not valid YAML"),
        ("a: 1\nb: *x\n", ("c",), "line 2, column 4: not valid YAML: no anchor is named x"),
        ("a: 1\nb: \x01\n", ("c",), "line 2, column 4: not valid YAML"),
    ],
)
def test_a_refusal_names_the_line_and_the_cause(text, path, message):
    with pytest.raises(HooksealError, match=message):
        YamlDocument(text).insert(path, 1)
