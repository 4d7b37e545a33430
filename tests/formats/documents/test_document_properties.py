"""Generated documents: every edit gives the right data, and removals give back the text."""

import re

import layouts
import pytest
from hypothesis import given
from readers import containers, read, with_value

from hookseal.formats.documents.batches import Edit, insert_all, remove_all
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import open_document

pytestmark = pytest.mark.parametrize("format", ["json", "toml", "yaml"])
# What a format has no way to spell.
UNSPELLABLE = "holds nothing else|ends in a block scalar"


def insert(document, path, value):
    try:
        return document.insert(path, value)
    except HooksealError as error:
        assert re.search(UNSPELLABLE, error.cause), (document.text, path, value, error)
        return None


def notes_in(text, format):
    """The generated comments. One on a block scalar's header line goes with that scalar."""
    if format == "yaml":
        text = re.sub(r"[|>][-+\d]* +#.*", "", text)
    return sorted(re.findall(r"(?:#|//|/\*) (note\d+)\b", text))


def places(data, format):
    """The containers, and in YAML the empty values, which can become either kind."""
    found = list(containers(data)) or [((), {})]
    for path, held in found[:] if format == "yaml" else ():
        steps = held.items() if isinstance(held, dict) else enumerate(held)
        found += [((*path, s), {} if len(path) % 2 else []) for s, it in steps if it is None]
    return found


def undo(document, entry, entries):
    """Remove one of `entries`, and renumber those that came after it in a list."""
    path, comment = entry
    entries.remove(entry)
    for found in document.comments():
        document = document.uncomment([found]) if found.text == comment else document
    depth = len(path) - 1
    for other in entries:
        if isinstance(path[-1], int) and other[0][:depth] == path[:-1] and other[0] > path:
            other[0] = (*path[:-1], other[0][depth] - 1, *other[0][depth + 1 :])
    return document.remove(path)


@given(random=layouts.randoms)
def test_insertions_removed_in_any_order_give_back_the_text(format, random):
    text = layouts.document(random, format)
    document, entries = open_document(text, format), []
    targets = places(read(text, format), format)
    targets = random.sample(targets, min(len(targets), 2))
    for number in range(random.randint(1, 6)):
        parent, held = random.choice(targets)
        step = f"new {number}" if isinstance(held, dict) else len(document.get(parent) or ())
        path, value = (*parent, step), layouts.value(random)
        expected = with_value(read(document.text, format), path, value)
        if not (edited := insert(document, path, value)):
            continue
        document = edited.annotate([(path, f"seal {number}")]) if edited.holds_comments else edited
        assert read(document.text, format) == expected
        entries.append([path, f"seal {number}"])
        if random.random() < 0.2:
            document = undo(document, random.choice(entries), entries)
    while entries:
        document = undo(document, random.choice(entries), entries)
    if format == "json" and read(text, format) is None:
        document = document.remove(())
    assert document.text == text


@given(random=layouts.randoms)
def test_new_lines_take_the_line_ending_of_the_file(format, random):
    text = layouts.document(random, format).replace("\r\n", "\n").replace("\n", "\r\n")
    parent, held = random.choice(places(read(text, format), format))
    path = (*parent, "new" if isinstance(held, dict) else len(held))
    edited = insert(open_document(text, format), path, {"a": [{"b": 1}], "c": 2})
    if edited and "\n" in text:
        assert "\n" not in edited.text.replace("\r\n", "")


def any_member(random, data):
    paths = [
        (*path, step)
        for path, held in containers(data)
        for step in (held if isinstance(held, dict) else range(len(held)))
    ]
    return random.choice(paths) if paths else None


@given(random=layouts.randoms)
def test_any_value_can_be_removed_and_no_comment_goes_with_it(format, random):
    text = layouts.document(random, format)
    if path := any_member(random, read(text, format)):
        left = open_document(text, format).remove(path).text
        assert notes_in(left, format) == notes_in(text, format)


@given(random=layouts.randoms)
def test_any_value_can_be_replaced(format, random):
    text, value = layouts.document(random, format), layouts.value(random)
    if path := any_member(random, data := read(text, format)):
        try:
            edited = open_document(text, format).replace(path, value)
        except HooksealError as error:
            assert re.search(UNSPELLABLE, error.cause), (text, path, value, error)
        else:
            assert read(edited.text, format) == with_value(data, path, value)
            assert notes_in(edited.text, format) == notes_in(text, format)


@given(random=layouts.randoms)
def test_a_batch_of_insertions_anywhere_is_undone_in_any_batches(format, random):
    text = layouts.document(random, format)
    if not (targets := list(containers(data := read(text, format)))):
        return
    parent, held = random.choice(targets)
    values = [{"new": number, "value": layouts.value(random)} for number in range(6)]
    if isinstance(held, dict):
        edits = [Edit((*parent, f"new {it['new']}"), it) for it in values]
        held |= {path[-1]: value for path, value in edits}
    else:
        edits = [Edit((*parent, random.randint(0, len(held))), it) for it in values]
        for path, value in sorted(edits, key=lambda edit: edit.path)[::-1]:
            held.insert(path[-1], value)
    try:
        document = insert_all(open_document(text, format), edits)
    except HooksealError as error:
        assert re.search(f"{UNSPELLABLE}|shares its line", error.cause), (text, edits, error)
        return
    assert read(document.text, format) == data

    random.shuffle(values)
    for going in (values[:4], values[4:]):
        now = document.get(parent)
        steps = now if isinstance(now, dict) else range(len(now))
        document = remove_all(document, [(*parent, step) for step in steps if now[step] in going])
    assert document.text == text
