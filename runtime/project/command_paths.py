"""What an agent's shell command tells about files: which it names, and whether it may write."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from hookseal.adapters.commands_run import commands_run
from hookseal.adapters.folders import native_path
from hookseal.formats.shell_text import MAX_PARSED, STRING_IN_CODE, Command, commands_in

_MAX_SEARCHED = 128 * 1024  # characters of a command
_MAX_WORDS = 500
_MAX_ENDINGS = 600
_MAX_FILES = 200
_MAX_FOLDERS = 6
_LONGEST_PATH = 4096
_LONGEST_NAME = 255
_BARE = r"""(?:\\ |[^\s'"`;|&()<>=,])+"""
_QUOTED = r"""(?:'[^'\n]*'|"[^"\n]*")"""
# A part of a path that does not spell its folder's name.
_UNKNOWN_FOLDER = r"\.{0,2}|~|.*[$*?{}`)].*"
# An option, a folder, a script, or a word that the shell would first have to work out.
_NO_FILE_NAME = r"^-|^$|/$|[$`<>|;]"
# The commands that write no file, each with the options that would make it write.
_READERS = {
    r"cat|head|tail|less|nl|wc|cut|tr|jq|grep|diff|cmp|ls|du|file|stat|pwd|which|type|cd": "",
    r"echo|printf|true|test|sleep|date|basename|dirname|realpath": "",
    r"rg": r"--pre\b",
    r"sort|tree": r"-\w*o|--output",
    r"sed -n": r"-\w*i|--in-place|.*(?<![A-Za-z])[wW] ",
    r"find": r"-(?:delete|exec|ok|fprint|fls)",
    r"git (?:status|diff|log|show|blame|grep|ls-files|rev-parse|branch|remote)": r"--output|-O",
}


def words_in(script: str) -> list[str]:
    """Return each piece of the text that could be a path. Of very many, the first and the last.

    The script is not parsed, since a path in a here-document or in inline Python counts too.
    """
    script = _both_ends(script)
    bare = [word.replace("\\ ", " ") for word in re.findall(_BARE, script)]
    quoted = [word[1:-1] for word in re.findall(_QUOTED, script)]
    return list(dict.fromkeys([*_first_and_last(bare), *_first_and_last(quoted)]))


def _both_ends(script: str) -> str:
    if len(script) <= _MAX_SEARCHED:
        return script
    return f"{script[: _MAX_SEARCHED // 2]}\n{script[-_MAX_SEARCHED // 2 :]}"


def _first_and_last(words: list[str]) -> list[str]:
    distinct, half = list(dict.fromkeys(words)), _MAX_WORDS // 2
    return [*distinct[:half], *distinct[half:][-half:]]


def _path_arguments(command: Command) -> Iterator[str]:
    """Yield each argument that may name a file. Programs' bare names are left out."""
    for operator, target in command.redirections:
        if not (operator.endswith("&") and target.text.isdigit()):  # as in `2>&1`
            yield target.text
    for word in _arguments_of(command):
        yield word
        # As in `--env-file=.env`, `HEAD:.env` and curl's `@.env`.
        for separator in "=:@":
            before, found, after = word.rpartition(separator)
            if found and after and " " not in before:
                yield after


def _arguments_of(command: Command) -> Iterator[str]:
    yield from (assignment.text for assignment in command.assignments)
    texts = command.texts
    for previous, word in zip(["", *texts], texts, strict=False):
        is_program = not previous and "/" not in word and "=" not in word
        is_excluded = previous == "--exclude" or word.startswith("--exclude=")
        is_text = len(word) > _LONGEST_PATH or "\n" in word or "://" in word
        if not (is_program or is_excluded or is_text):
            yield word


def path_endings(command: str) -> list[str]:
    """Return the last two parts of each word that may be a path, or its only part.

    A file whose path ends so counts as named, wherever the command ran. Of very many words, the
    arguments come first, and then the strings in here-documents and inline code.
    """
    arguments = [word for run in commands_run(command) for word in _path_arguments(run.written)]
    strings = re.findall(STRING_IN_CODE, _both_ends(command))
    words = [*_first_and_last(arguments), *_first_and_last(strings), *words_in(command)]
    return list(dict.fromkeys(filter(None, map(_ending_of, words))))[:_MAX_ENDINGS]


def _ending_of(word: str) -> str:
    *folders, name = re.split(r"[/\\]+", word.replace("/./", "/"))
    if name.startswith("-") or name.strip() in ("", ".", "..") or len(name) > _LONGEST_NAME:
        return ""
    has_known_folder = folders and not re.fullmatch(_UNKNOWN_FOLDER, folders[-1])
    return f"{folders[-1]}/{name}" if has_known_folder else name


def files_named(command: str, folder: str) -> list[str]:
    """Return the absolute paths of the first files that a command names, also those not there yet.

    The command starts in `folder`. A wildcard is expanded, if it is in a path's last part.
    """
    words = (
        (run.folder.path, word)
        for run in commands_run(command, folder, os.path.expanduser("~"))
        for word in _path_arguments(run.command)
        if not re.search(_NO_FILE_NAME, word)
    )
    files: dict[str, None] = {}
    for place, word in islice(dict.fromkeys(words), _MAX_WORDS):
        path = os.path.normpath(os.path.join(place, os.path.expanduser(native_path(word))))
        for each in _expanded(path):
            if os.path.isfile(each) or not os.path.lexists(each):
                files[each] = None
            if len(files) == _MAX_FILES:
                return list(files)
    return list(files)


def _expanded(path: str) -> list[str]:
    """Return the paths that a wildcard in the last part matches, or else the path itself."""
    folder, name = os.path.split(path)
    if not re.search(r"[*?]", name):
        return [path]
    import fnmatch

    try:
        names = fnmatch.filter(os.listdir(folder), name)
    except OSError:
        return []
    visible = [each for each in names if name.startswith(".") or not each.startswith(".")]
    return [os.path.join(folder, each) for each in sorted(visible)]


def folders_entered(script: str, cwd: str) -> list[str]:
    """Return the first few folders that a script changes to, as absolute paths."""
    if not any(word in script for word in ("cd", "pushd", " -C ")):
        return []
    # The command at the end shows where a last `cd` leads.
    runs = commands_run(f"{script}\n:", cwd, os.path.expanduser("~"))
    return [each for each in dict.fromkeys(run.folder.path for run in runs) if each != cwd][
        :_MAX_FOLDERS
    ]


def only_reads(script: str) -> bool:
    """Return whether a script has nothing but well-known programs that write no file."""
    return len(script) <= MAX_PARSED and all(map(_only_reads, commands_in(script)))


def _only_reads(command: Command) -> bool:
    for operator, target in command.redirections:
        if ">" in operator and target.text not in ("/dev/null", "1", "2"):
            return False
    text = " ".join(command.texts)
    for reader, writing in _READERS.items():
        if re.match(rf"(?:{reader})(?:\s|$)", text):
            return not (writing and any(re.match(writing, word) for word in command.texts))
    return False
