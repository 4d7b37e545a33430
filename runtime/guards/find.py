"""Which files a `find` command would act on. The real `find` says, with its actions taken out."""

import os
import subprocess
from collections.abc import Mapping

from hookseal.adapters.commands_run import FIND_RUNS, Run
from hookseal.runtime.guards.words import UnknownError, known

_SECONDS = 3
_PROGRAM = "/usr/bin/find"
# All that is passed on. Anything else may have an effect, or means a `find` that we do not know.
_PLAIN = [
    "(",
    ")",
    "!",
    ",",
    "-a",
    "-and",
    "-o",
    "-or",
    "-not",
    "-true",
    "-false",
    "-prune",
    "-empty",
    "-depth",
    "-xdev",
    "-mount",
    "-follow",
    "-daystart",
    "-readable",
    "-writable",
    "-executable",
    "-nouser",
    "-nogroup",
    "-noleaf",
    "-quit",
]
_WITH_A_VALUE = [
    "-name",
    "-iname",
    "-path",
    "-ipath",
    "-wholename",
    "-iwholename",
    "-regex",
    "-iregex",
    "-regextype",
    "-lname",
    "-type",
    "-xtype",
    "-maxdepth",
    "-mindepth",
    "-size",
    "-perm",
    "-user",
    "-group",
    "-uid",
    "-gid",
    "-links",
    "-inum",
    "-samefile",
    "-newer",
    "-newermt",
    "-mtime",
    "-mmin",
    "-atime",
    "-amin",
    "-ctime",
    "-cmin",
]
_PRINTS = ("-print", "-print0", "-ls", "-printf")
# They pass on some of the lines that they are given, and add none.
_FILTERS = ("grep", "sort", "uniq", "head", "tail")


def find_behind(run: Run) -> Run | None:
    """Return the `find` whose files a command is given, by `-exec` or through `xargs`."""
    source = run.input_from if run.takes_names else None
    while source and source.program in _FILTERS and not source.takes_names:
        source = source.input_from
    return source if source and source.program == "find" else None


def starting_points(find: Run) -> list[str]:
    """Return the paths from which a `find` searches. Raises UnknownError."""
    return [find.path_of(name) for name in _parts(find)[1]]


def found_files(find: Run, env: Mapping[str, str]) -> list[str]:
    """Return the paths that reach one of the command's actions. Raises UnknownError."""
    options, starts, expression = _parts(find)
    if not os.path.isdir(find.folder.path):
        return []
    command = [_PROGRAM, *options, *starts, *_only_printing(expression)]
    try:
        done = subprocess.run(
            command, cwd=find.folder.path, env=env, input=b"", capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        raise UnknownError("what `find` finds") from None
    names = filter(None, os.fsdecode(done.stdout).split("\0"))
    return [os.path.normpath(find.path_of(name)) for name in names]


def _parts(find: Run) -> tuple[list[str], list[str], list[str]]:
    """Return the leading options, the starting points and the expression, less `-exec`'s words."""
    words, is_in_command = [], False
    for word in find.command.words[1:]:
        if not is_in_command:
            words.append(word)
        is_in_command = word.text not in (";", "+") if is_in_command else word.text in FIND_RUNS
    texts = known(find, words)
    options = []
    while texts and texts[0] in ("-H", "-L", "-P", "-E"):
        options.append(texts.pop(0))
    end = next((n for n, text in enumerate(texts) if text.startswith(("-", "(", "!"))), len(texts))
    starts = texts[:end] or ["."]
    if not (find.folder.is_known or all(map(os.path.isabs, starts))):
        raise UnknownError("the folder")
    return options, starts, texts[end:]


def _only_printing(expression: list[str]) -> list[str]:
    """Return the expression with `-print0` for each action."""
    changes_files = any(word in (*FIND_RUNS, "-delete") for word in expression)
    result, rest = [], iter(expression)
    for word in rest:
        if word in _PLAIN:
            result.append(word)
        elif word in _WITH_A_VALUE:
            result += [word, next(rest, "")]
        elif word in (*FIND_RUNS, "-delete"):
            result += ["-depth", "-print0"] if word == "-delete" else ["-print0"]
        elif word in _PRINTS:
            result.append("-true" if changes_files else "-print0")
            if word == "-printf":
                next(rest, "")
        else:
            raise UnknownError(word)
    if "-print0" in result:
        return result
    return ["(", *result, ")", "-print0"] if result else ["-print0"]
