"""What an agent's shell command tells about files: which it names, and whether it may write."""

import os
import re
from collections.abc import Iterator

from hookseal.adapters.folders import native_path
from hookseal.adapters.payload import decoded, is_usable_text, pick
from hookseal.runtime.project.shell import MAX_PARSED, Command, commands_in, commands_run
from hookseal.runtime.request import Request

_MAX_SEARCHED = 128 * 1024  # characters of a command
_MAX_WORDS = 500
_MAX_FOLDERS = 6
_LONGEST_PATH = 4096
# The keys of a shell tool's input that say where to run the command.
_FOLDER_KEYS = "workdir cwd Cwd dir_path directory working_directory working_dir"
_BARE = r"""(?:\\ |[^\s'"`;|&()<>=,])+"""
_QUOTED = r"""(?:'[^'\n]*'|"[^"\n]*")"""
# The git commands that write other commits, or a stash, into the files.
_BRINGS_WORK = r"checkout|switch|pull|merge|rebase|stash|reset|restore|revert|cherry-pick"
# A new branch at the same commit, or a look at the stash, writes no file.
_WRITES_NOTHING = r"(?:checkout|switch)(?: -q)? -q?[bBcC]q? \S+(?: -q)?|stash (?:list|show)\b.*"
_READERS = (
    r"cat|head|tail|less|ls|tree|wc|grep|rg|diff|file|stat|pwd|which|cd|sed -n"
    r"|git (?:status|diff|log|show|blame|grep)"
)


def words_in(script: str) -> list[str]:
    """Return each piece of the text that could be a path. Of very many, the first and the last.

    The script is not parsed, since a path in a here-document or in inline Python counts too.
    """
    if len(script) > _MAX_SEARCHED:
        script = f"{script[: _MAX_SEARCHED // 2]}\n{script[-_MAX_SEARCHED // 2 :]}"
    bare = [word.replace("\\ ", " ") for word in re.findall(_BARE, script)]
    quoted = [word[1:-1] for word in re.findall(_QUOTED, script)]
    half = _MAX_WORDS // 2
    words = []
    for each in (list(dict.fromkeys(bare)), list(dict.fromkeys(quoted))):
        words += [*each[:half], *each[-half:]]
    return list(dict.fromkeys(words))


def path_arguments(script: str) -> Iterator[tuple[str, bool]]:
    """Yield each argument that may name a file, and whether it certainly does, as after `>`.

    Programs' bare names, comments and the text of here-documents are left out.
    """
    # As written, a command still has its wrappers' options; as run, it has its inner scripts.
    for command in (*commands_in(script), *commands_run(script)):
        for redirection in command.redirections:
            yield redirection.target, redirection.operator in ("<", ">", ">>")
        for word in _arguments_of(command):
            yield word, False
            # As in `--env-file=.env`, `HEAD:.env` and curl's `@.env`.
            for separator in "=:@":
                before, found, after = word.rpartition(separator)
                if found and after and " " not in before:
                    yield after, False


def _arguments_of(command: Command) -> Iterator[str]:
    yield from (assignment.text for assignment in command.assignments)
    texts = command.texts
    for previous, word in zip(["", *texts], texts, strict=False):
        is_program = not previous and "/" not in word and "=" not in word
        is_excluded = previous == "--exclude" or word.startswith("--exclude=")
        is_text = len(word) > _LONGEST_PATH or "\n" in word or "://" in word
        if not (is_program or is_excluded or is_text):
            yield word


def command_folder(request: Request) -> str:
    """Return the folder in which a shell call's command starts: its own, or else the call's."""
    call = request.call
    given = decoded(request.agent.field(call.raw, "input"))
    for key in _FOLDER_KEYS.split():
        if is_usable_text(named := pick(given, key)):
            return os.path.normpath(os.path.join(call.cwd, native_path(named)))
    return call.cwd


def folders_entered(script: str, cwd: str) -> list[str]:
    """Return the first few folders that a script changes to, as absolute paths.

    An earlier `cd` may have been in a subshell, so each one is taken from `cwd` as well.
    """
    if not any(word in script for word in ("cd", "pushd", " -C ")):
        return []
    folders = []
    for command in commands_run(script):
        folders.append(command.folder)
        if command.program in ("cd", "pushd") and len(command.words) > 1:
            target = os.path.expanduser(command.texts[-1])
            folders += [os.path.join(command.folder, target), target]
    first = list(dict.fromkeys(filter(None, folders)))[:_MAX_FOLDERS]
    return list(dict.fromkeys(os.path.normpath(os.path.join(cwd, each)) for each in first))


def brings_others_work(script: str) -> bool:
    """Return whether a script has a git command that writes other commits, or a stash, to files."""
    if "git" not in script:
        return False
    of_git = [command.texts[1:] for command in commands_run(script) if command.program == "git"]
    return any(
        re.fullmatch(_BRINGS_WORK, words[0]) and not re.fullmatch(_WRITES_NOTHING, " ".join(words))
        for words in of_git
        if words
    )


def only_reads(script: str) -> bool:
    """Return whether a script has nothing but well-known programs that write no file."""
    return len(script) <= MAX_PARSED and all(map(_only_reads, commands_in(script)))


def _only_reads(command: Command) -> bool:
    for operator, target in command.redirections:
        if ">" in operator and target not in ("/dev/null", "1", "2"):
            return False
    if any(word.startswith(("-i", "--output")) for word in command.texts):
        return False
    return bool(re.match(rf"(?:{_READERS})(?:\s|$)", " ".join(command.texts)))
