import pytest

from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import open_document


def keys(count):
    return ".".join("a" * count)


def lists(count):
    return "[" * count + "]" * count


# Each gives a document whose containers nest `n` deep, the root included.
NESTED = {
    "json lists": lambda n: f'{{"a": {lists(n - 1)}}}',
    "json objects": lambda n: '/**/{"a":' * n + '"]]"' + "}" * n,
    "toml arrays": lambda n: f"a = {lists(n - 1)}",
    "toml inline tables": lambda n: "a = " + "{a = " * (n - 1) + "1" + "}" * (n - 1),
    "toml dotted key": lambda n: f"{keys(n)} = 1",
    "toml header": lambda n: f"[{keys(n - 1)}]",
    "toml all at once": lambda n: f"[[{keys(50)}]]\n{keys(51)} = {lists(n - 102)}",
    "yaml flow": lambda n: f"a: {lists(n - 1)}",
    "yaml dashes": lambda n: "a:\n" + "- " * (n - 1) + "x",
    "yaml aliases": lambda n: f"a: &x {lists(150)}\nb:\n" + "- " * (n - 151) + "*x",
}


@pytest.mark.parametrize("shape", NESTED)
def test_two_hundred_levels_are_edited(shape):
    text = NESTED[shape](200)
    edited = open_document(text, shape[:4]).insert(("new",), 1)
    assert edited.data["new"] == 1
    assert edited.remove(("new",)).text == text


@pytest.mark.parametrize("levels", [201, 200_000])
@pytest.mark.parametrize("shape", NESTED)
def test_more_levels_are_refused(shape, levels):
    with pytest.raises(HooksealError, match="limit of 200 levels"):
        open_document(NESTED[shape](levels), shape[:4])


@pytest.mark.parametrize("format", ["json", "toml", "yaml"])
def test_a_value_may_reach_the_limit_but_not_pass_it(format):
    document, value = open_document("", format), 1
    for _ in range(199):
        value = {"a": value}
    assert document.insert(("a",), value).data == {"a": value}
    with pytest.raises(HooksealError, match="limit of 200 levels"):
        document.insert(("a",), [value])


@pytest.mark.parametrize(
    "format, text",
    [("json", '{{"a": "{0}"}} // {0}'), ("toml", "a = '{0}' # {0}"), ("yaml", "a: '{0}'")],
)
def test_brackets_and_dots_in_strings_and_comments_do_not_count(format, text):
    noise = "[{" * 300 + "." * 300
    assert open_document(text.format(noise), format).data == {"a": noise}


def laughs(levels, use):
    lines = [f"l{n + 1}: &l{n + 1} {use.replace('*', f'*l{n}')}" for n in range(levels)]
    return "\n".join(["l0: &l0 {a: 1}", *lines])


@pytest.mark.parametrize(
    "text", [laughs(30, "[*, *, *]"), laughs(60, "{<<: [*, *]}"), laughs(40, "{* : *}"), "&a [*a]"]
)
def test_aliases_that_expand_past_the_limit_are_refused(text):
    with pytest.raises(HooksealError, match=r"line \d+: aliases expand past the limit"):
        open_document(text, "yaml")


def test_many_aliases_below_the_limit_are_edited():
    assert open_document(laughs(8, "[*, *, *]"), "yaml").insert(("a",), 1).data["a"] == 1
