"""Damaged documents: the only outcomes are a right edit and a `HooksealError`."""

import contextlib
import json

import layouts
import pytest
from hypothesis import given
from readers import containers, parses, read, with_value

from hookseal.formats.documents.jsonc_scan import blank, blank_again
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import open_document

PIECES = [
    *"[]{},:=.#\"'\\/*-?&!|>%~ \t\n\r\x00\x85\u2028\ufeffé1",
    *['"""', "'''", "//", "/*", "*/", "[[", "]]", "\r\n", "- ", ": ", "? ", "---\n", "...\n"],
    *["&x ", "*x ", "*anchor ", "<<: ", "!!int ", "!t ", "null", "\\u0061", "\\e", "07:32", "  "],
]


def damaged(random, text):
    for _ in range(random.randint(1, 3)):
        at, other = (random.randint(0, len(text)) for _ in range(2))
        piece = random.choice([random.choice(PIECES), text[other : other + 8], ""])
        text = text[:at] + piece + text[at + random.choice([0, 0, 1, 2, 9]) :]
    return text


@pytest.mark.parametrize("format", ["json", "toml", "yaml"])
@given(random=layouts.randoms)
def test_an_edit_is_right_or_refused(format, random):
    for _ in range(5):
        text = damaged(random, layouts.document(random, format))
        with contextlib.suppress(HooksealError):
            check_edits(text, format, random)


def check_edits(text, format, random):
    document = open_document(text, format)
    parent, held = random.choice(list(containers(document.data)) or [((), {})])
    path, value = (*parent, "new" if isinstance(held, dict) else len(held)), layouts.value(random)
    edited = document.insert(path, value)
    if format != "yaml" or is_plain(text):
        assert read(edited.text, format) == with_value(read(text, format), path, value), text
    try:
        if edited.holds_comments:
            edited = edited.annotate([(path, "seal")])
            edited = edited.uncomment(it for it in edited.comments() if it.text == "seal")
        edited = edited.remove(() if document.data is None and format == "json" else path)
    except HooksealError as error:
        pytest.fail(f"{error} in {text!r}")
    assert edited.text == text
    if held:
        member = (*parent, random.choice(list(held)) if isinstance(held, dict) else 0)
        document.can_prune(parent)
        random.choice([document.remove, document.wrap, lambda it: document.replace(it, value)])(
            member
        )


@given(random=layouts.randoms)
def test_reading_only_the_changed_json_gives_the_same_as_reading_it_all(random):
    for _ in range(20):
        text = layouts.document(random, "json")
        changed = damaged(random, text)
        assert if_valid(blank_again, blank(text), changed) == if_valid(blank, changed)


def if_valid(blanking, *arguments):
    with contextlib.suppress(HooksealError, json.JSONDecodeError):
        views = blanking(*arguments)
        return views, json.loads(views.plain)
    return None


def is_plain(text):
    """Whether the other reader takes this YAML, and paths can name all its keys."""
    mappings = parses(text, "yaml") and containers(read(text, "yaml"))
    return mappings and not any(
        isinstance(key, tuple) for _, held in mappings if isinstance(held, dict) for key in held
    )
