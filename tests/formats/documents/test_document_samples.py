"""Real files and the formats' test suites, as they are and as other editors would save them."""

import pytest
from readers import DATA_SAMPLES, FORMATS, containers, parses, read, resaved, with_value

from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import open_document
from support import sample_id

TABLE = {"command": "run 'é' # now", "args": ["on", 1], "more": [{"a": True}]}


def insertions(data):
    """Root keys, and a key or an element in the first and the last inner container of each kind."""
    yield ("added",), "1:30"
    yield ("added",), [TABLE]
    for kind in dict, list:
        inner = [(path, held) for path, held in containers(data) if path and type(held) is kind]
        for path, held in inner[:1] + inner[1:][-1:]:
            yield (*path, "added" if kind is dict else len(held)), TABLE


def is_shared(data, path):
    """Whether a YAML alias could stand for the container: another place has the same data."""
    held = dict(containers(data))
    return any(list(held.values()).count(held[path[:end]]) > 1 for end in range(1, len(path)))


@pytest.mark.parametrize("sample", DATA_SAMPLES, ids=sample_id)
@pytest.mark.slow_cases(keep=30)
def test_insert_then_remove_gives_back_the_text(sample):
    format = FORMATS[sample.suffix]
    original = sample.read_bytes().decode("utf-8-sig")
    if not parses(original, format):
        with pytest.raises(HooksealError, match="not valid"):
            open_document(original, format)
        return
    for way, text in resaved(original, format).items():
        document, data = open_document(text, format), read(text, format)
        for path, value in insertions(data):
            try:
                edited = document.insert(path, value)
            except HooksealError as error:
                aliased = "alias" in error.cause and is_shared(data, path)
                ambiguous = way == "no final newline" and "block scalar" in error.cause
                ambiguous |= "pair without braces" in error.cause
                assert aliased or (ambiguous and path[1:]), (way, path, error)
                continue
            if edited.holds_comments:
                edited = edited.annotate([(path, "seal")])
            assert read(edited.text, format) == with_value(data, path, value), (way, path)
            for comment in edited.comments():
                edited = edited.uncomment([comment]) if comment.text == "seal" else edited
            assert edited.remove(path).text == text, (way, path)
