import json

import pytest

from hookseal.formats.documents.jsonc import JsonDocument
from hookseal.formats.errors import HooksealError

INSERTIONS = {
    "indent of four": ('{\n    "a": 1\n}\n', ("b",), [2],
                       '{\n    "a": 1,\n    "b": [\n        2\n    ]\n}\n'),
    "tabs and CRLF": ('{\r\n\t"a": 1\r\n}', ("b",), [2],
                      '{\r\n\t"a": 1,\r\n\t"b": [\r\n\t\t2\r\n\t]\r\n}'),
    "one line": ('{"a": 1}', ("b",), [2, 3], '{"a": 1, "b": [2, 3]}'),
    "minified": ('{"a":[]}', ("a", 0), {"b": 1, "c": 2}, '{"a":[{"b":1,"c":2}]}'),
    "inline list": ('{\n  "a": [1]\n}', ("a", 1), 2, '{\n  "a": [1, 2]\n}'),
    "empty object": ("{}\n", ("a",), 1, '{\n  "a": 1\n}\n'),
    "empty list": ('{\n  "a": []\n}', ("a", 0), 1, '{\n  "a": [\n    1\n  ]\n}'),
    "empty with a space": ('{"a": [ ]}', ("a", 0), 1, '{"a": [ 1 ]}'),
    "empty on two lines": ("{\n}", ("a",), 1, '{\n  "a": 1\n\n}'),
    "only a comment inside": ("{\n  // c \n}", ("a",), 1, '{\n  // c \n  "a": 1\n}'),
    "trailing comma": ('{\n  "a": 1,\n}', ("b",), 2, '{\n  "a": 1,\n  "b": 2,\n}'),
    "comment after the last": ('{\n  "a": 1 // c\n}', ("b",), 2, '{\n  "a": 1, // c\n  "b": 2\n}'),
    "line end converted twice": ("[\n  1 // c\r\r\n]", (1,), 2, "[\n  1, // c\n  2\r\r\n]"),
    "accents stay as they are": ('{"é": "\\u00e9"}', ("ü",), "✓", '{"é": "\\u00e9", "ü": "✓"}'),
    "key there twice": ('{"a": [1], "a": [2]}', ("a", 1), 3, '{"a": [1], "a": [2, 3]}'),
    "key spelt with an escape": ('{"a": [1], "\\u0061": [2]}', ("a", 1), 3,
                                 '{"a": [1], "\\u0061": [2, 3]}'),
    "same key further in": ('{"x": {"a": [0]}, "a": [1], "y": {"a": [2], "z": "\\"a\\": ]"}}',
                            ("a", 1), 3,
                            '{"x": {"a": [0]}, "a": [1, 3], "y": {"a": [2], "z": "\\"a\\": ]"}}'),
}  # fmt: skip


@pytest.mark.parametrize("before, path, value, after", INSERTIONS.values(), ids=INSERTIONS)
def test_an_insertion_follows_the_layout_and_its_removal_undoes_it(before, path, value, after):
    edited = JsonDocument(before).insert(path, value)
    assert edited.text == after
    assert edited.remove(path).text == before


@pytest.mark.parametrize("before", ["", "\n", "// c", "// c\r\n", "// c\r"])
def test_a_text_without_a_value_gets_a_root_that_can_go_again(before):
    edited = JsonDocument(before).insert(("a",), 1)
    assert edited.data == {"a": 1}
    assert edited.remove(("a",)).remove(()).text == before


@pytest.mark.parametrize(
    "before, path, after",
    [
        ("[1, 2, 3]", (0,), "[2, 3]"),
        ("[\n  1,\n  2, 3\n]", (1,), "[\n  1,\n  3\n]"),
        ("[\n  1, // a\n  2]", (1,), "[\n  1 // a\n  ]"),
        ("[\n  1,\n  2 // b\n]", (1,), "[\n  1\n  // b\n]"),
        ("[\n  1,\n  [\n    // mine\n    2\n  ]\n]", (1,), "[\n  1\n    // mine\n]"),
    ],
)
def test_a_removal_keeps_the_comments_around_it(before, path, after):
    assert JsonDocument(before).remove(path).text == after


@pytest.mark.parametrize("indent", [None, 2])
def test_the_end_of_a_large_value_is_found_past_brackets_and_commas_in_strings(indent):
    items = [{"a": ["], }, " * (n % 7), '\\", ]\\'], "b": [[n]]} for n in range(3000)]
    data = {"first": [1], "big": items, "last": items}
    edited = JsonDocument(json.dumps(data, indent=indent)).insert(("big", 3000), 1)
    assert edited.text == json.dumps({**data, "big": [*items, 1]}, indent=indent)


def test_a_replacement_keeps_the_one_line_or_many_line_style():
    document = JsonDocument('{\n  "a": [1],\n  "b": [\n    1\n  ]\n}')
    edited = document.replace(("a",), [2, 3]).replace(("b",), [4])
    assert edited.text == '{\n  "a": [2, 3],\n  "b": [\n    4\n  ]\n}'


@pytest.mark.parametrize(
    "text, comments, comma",
    [
        ('{"url": "http://x/*", "b": ",]"}', False, None),
        ('{"a": 1} // c', True, None),
        ('{"a": ",}",\n"b": [1,],\n}', False, 2),
        ('{\n"a": 1, /* c\n*/\n}', True, 2),
    ],
)
def test_the_dialect_is_reported(text, comments, comma):
    document = JsonDocument(text)
    assert (document.has_comments, document.trailing_comma_line) == (comments, comma)


def test_only_a_container_with_a_comment_of_its_own_must_stay():
    document = JsonDocument('{"a": [\n// mine\n1], "b": [{"c": 1 /* inside */}]}')
    assert [document.can_prune(path) for path in [("a",), ("b",), ("b", 0)]] == [False, True, False]


def test_the_anchor_of_a_key_is_where_it_is_spelt():
    document = JsonDocument('{\n  "a": {\n    "b": 1\n  }\n}')
    assert document.anchor(("a", "b")) == document.text.index('"b"')
    assert document.anchor(("a", "missing")) == document.text.index('"a"')


@pytest.mark.parametrize(
    "text, line, column",
    [
        ('{\n  "a": 1\n  "b": 2\n}', 3, 3),
        ('/* a\nb */ {"a": }', 2, 12),
        ('{"a": 1}\n/* open', 2, 1),
        ('{"NaN":\n NaN}', 2, 2),
        ("[\n,\n]", 2, 1),
        ("[1,,]", 1, 4),
        ("{} {}", 1, 4),
        ("[1,],", 1, 5),
        ("{} /", 1, 4),
    ],
)
def test_a_syntax_error_names_line_and_column(text, line, column):
    with pytest.raises(HooksealError, match="not valid JSON") as error:
        JsonDocument(text)
    assert (error.value.line, error.value.column) == (line, column)


@pytest.mark.parametrize(
    "path, value, cause",
    [
        (("null", 0), 1, "`null` is null"),
        (("text", "a"), 1, "`text` is not a mapping"),
        (("text",), 1, "`text` is not a free place"),
        (("new",), float("nan"), "JSON cannot hold"),
        (("new",), {1, 2}, "JSON cannot hold this set"),
        (("new",), {1: 2}, "not a string"),
    ],
)
def test_an_insertion_that_cannot_be_made_is_refused(path, value, cause):
    with pytest.raises(HooksealError, match=cause):
        JsonDocument('{"null": null, "text": "x"}').insert(path, value)


def test_an_edit_that_would_change_other_data_is_refused():
    with pytest.raises(HooksealError, match="`a` cannot be edited without changing other data"):
        JsonDocument('{"a": 1, "a": 2}').remove(("a",))
