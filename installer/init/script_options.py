"""The options with which a project's scripts set a linter up, in place of a settings file."""

import os
import re
from collections.abc import Iterator, Sequence

from hookseal.installer.init.linter import Linter
from hookseal.installer.init.project import Folder

# A script that selects some rules is seldom the only one that counts.
_WIDENED = {"--select": "--extend-select"}


def options_in_scripts(linter: Linter, folder: Folder) -> list[str]:
    """Return those of the linter's `options` that every run of it in the folder's scripts has."""
    if not linter.options:
        return []
    command = linter.script or linter.name
    if not linter.formats:
        command += r"(?: +check)?+(?! +format)"
    runs = [words for words in folder.runs(command) if _are_arguments(words, folder)]
    given = [list(_known_options(words, linter)) for words in runs]
    shared = [each for each in next(iter(given), []) if all(each in other for other in given)]
    return [word for option in shared for word in option]


def _are_arguments(words: Sequence[str], folder: Folder) -> bool:
    """Tell a run of a program from a mention of it, as in `pip install black mypy`."""
    first = words[0].strip("'\"") if words else ""
    is_path = bool(first) and os.path.exists(folder.full_path(first))
    return is_path or bool(re.match(r"--?\w+(?![\w/-]*@)|[${*]", first))


def _known_options(words: Sequence[str], linter: Linter) -> Iterator[tuple[str, ...]]:
    """Yield each known option with its value, unless only the script knows that value."""
    known = linter.options.split()
    texts = [word.strip("'\"\\])}").rstrip("'\",") for word in words]
    for text, following in zip(texts, [*texts[1:], ""], strict=True):
        option, equals, value = text.partition("=")
        value = value.strip("'\"") if equals else following
        if text in known:
            yield (text,)
        elif f"{option}=" in known and re.fullmatch(r"[\w.][\w./,:+-]*", value):
            yield _WIDENED.get(option, option), value
