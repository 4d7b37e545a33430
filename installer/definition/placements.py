"""Checking the placements that a caller gives to `place`, `inspect` or `retract`."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import cache

from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import data_format
from hookseal.formats.placements import Block, File, Item, Key, Placement, Text, Value
from hookseal.formats.seals import hash_data
from hookseal.formats.writable import check_ids_differ, check_options, checked_path, checked_value
from hookseal.installer.write.placed import BLOCK_SLOT


def checked_placements(given: Iterable[Placement]) -> list[Placement]:
    """Return the placements with absolute paths, each once, and with a file's blocks numbered."""
    real_path = cache(os.path.realpath)
    by_file: dict[str, list[Placement]] = {}
    for placement in map(_checked, given if isinstance(given, Iterable) else [given]):
        by_file.setdefault(real_path(placement.file), []).append(placement)
    checked = []
    for in_file in by_file.values():
        placements = list({_identity(each): each for each in in_file}.values())
        _check_apart(placements)
        blocks = 0
        for placement in placements:
            blocks += (is_block := isinstance(placement, Block))
            checked.append(placement.but(slot=f"{BLOCK_SLOT}{blocks}") if is_block else placement)
    return checked


def _checked(placement: Placement) -> Placement:
    if not isinstance(placement, Item | Key | Block | File):
        raise HooksealError(f"{placement!r} is not a placement", "use Item, Key, Block or File")
    if not placement.file or "\0" in placement.file or placement.file.endswith(("/", os.sep)):
        raise HooksealError(f"{placement.file!r} is not a file's name", "give the file's path")
    placement = placement.but(file=os.path.abspath(os.path.expanduser(placement.file)))
    try:
        check_options(placement)
        if isinstance(placement, Text):
            if not isinstance(placement.text, str):
                raise HooksealError("the text is not a string", "pass a str")
            checked_value(placement.text, 0, "text")
            return placement
        is_item = isinstance(placement, Item)  # then the list that holds it is one more level
        path = checked_path(placement.path, is_item)
        value = checked_value(placement.value, len(path) + is_item, data_format(placement))
    except HooksealError as error:
        raise error.at(placement.file) from None
    return placement.but(path=path, value=value)


def _identity(placement: Placement) -> object:
    if isinstance(placement, Value):
        return type(placement), placement.id, placement.path, hash_data(placement.value)
    assert isinstance(placement, Text)
    return type(placement), placement.id, placement.text


def _check_apart(placements: list[Placement]) -> None:
    """Refuse one file's placements if they would overwrite one another."""
    file, hint = placements[0].file, "give each file or key one placement"
    if len(placements) > 1 and any(isinstance(placement, File) for placement in placements):
        raise HooksealError("a File cannot share its file with another placement", hint, file)
    values = [placement for placement in placements if isinstance(placement, Value)]
    passing = Counter(each.path[: n + 1] for each in values for n in range(len(each.path)))
    for key in (each for each in values if isinstance(each, Key)):
        if passing[key.path] > 1:
            raise HooksealError(f"two placements overlap at {key.path!r}", hint, file)
    check_ids_differ(placements)
