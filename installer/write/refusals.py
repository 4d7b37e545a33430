"""The reasons why a file is not written, each as an error with a hint."""

import errno
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import is_inside
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Asset, Placement, Text, Value
from hookseal.formats.text import line_number
from hookseal.runtime.project.git import is_tracked_as_link

# One line with no ending, which does not start as JSON, a table, a comment or a heading does.
_LIKE_A_PATH = re.compile(r"(?![{\[#])[^\0\r\n]{1,4096}")
BUSY = HooksealError("another program is using this file", "close it, then run the command again")


def stands_for_link(real: str, text: str, disk: Disk) -> bool:
    """Return whether the file is a symbolic link that git has checked out as a plain file.

    With `core.symlinks=false`, git writes the link's target as the file's text.
    """
    return bool(_LIKE_A_PATH.fullmatch(text)) and is_tracked_as_link(real, disk.env)


def check_not_a_link(real: str, text: str | None, disk: Disk) -> None:
    """Refuse a file that only stands for a link."""
    if text and stands_for_link(real, text, disk):
        raise HooksealError(
            f"git has this as a link to {text}, but checked it out as a plain file,"
            " so a change here would be committed as a broken link",
            "run `git config core.symlinks true`, delete the file and check it out again;"
            " or `git rm --cached` it, and make it a real file",
        )


def check_not_binary(text: str | None) -> None:
    if text and "\0" in text:
        line = line_number(text, text.index("\0"))
        raise HooksealError("the file has a NUL byte, so it is no text", "take it out", line=line)


def check_in_project(real: str, disk: Disk) -> None:
    """Refuse a real path that is outside the project, or inside its .git directory."""
    root = disk.real_project
    if not is_inside(real, root) or is_inside(real, os.path.join(root, ".git")):
        raise HooksealError(
            f"a link here leads out of the project's own files, to {real}",
            "replace the link with a real file or folder, or install with --global",
        )


def check_utf8(placements: Iterable[Placement]) -> None:
    """Refuse surrogate escapes, which is how a path that is not UTF-8 reaches us.

    Only an `Asset` may hold them. JSON could spell them, but strict readers then reject the file.
    """
    for placement in placements:
        if isinstance(placement, Value):
            spelled = json.dumps([placement.path, placement.value], ensure_ascii=False, default=str)
            check_encodes(spelled, placement.file)
        elif isinstance(placement, Text) and not isinstance(placement, Asset):
            check_encodes(placement.text, placement.file)


def check_encodes(text: str, file: str) -> None:
    """Refuse text that cannot be written as UTF-8, and name the word at fault."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        start = max(error.start - 60, 0)
        word = re.split(r"[\s'\"`]", text[start : error.end])[-1]
        raise HooksealError(
            f"the text to write has bytes that are not UTF-8, in {word!a}",
            "if that is a folder's or a file's name, rename it, then run the command again",
            file,
        ) from None


@contextmanager
def write_errors_explained(diff: Callable[[], str] = str) -> Iterator[None]:
    """Turn a failure to write into a refusal. For a read-only file, its hint shows the `diff`."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            hint = f"make it writable, or make this change by hand:\n{diff()}"
            raise HooksealError("the file or its folder is read-only", hint.rstrip()) from None
        raise HooksealError(
            f"cannot be written: {error.strerror or error}",
            "the file is as it was; remove the cause, then run the command again",
        ) from None
