"""The key `runs`: whether a shell call would run a certain command."""

from collections.abc import Sequence

from hookseal.adapters.commands_run import Run, commands_run
from hookseal.adapters.folders import home_folder
from hookseal.formats.shell_text import commands_in, program_name
from hookseal.runtime.request import Request

# A wanted flag with more distinct letters, such as `-delete`, is one flag and no cluster.
_MAX_CLUSTER = 3


def commands_of(request: Request, about: Sequence[str]) -> Sequence[Run]:
    """Return the commands that the call would run, or of very many, those with one of `about`."""
    call = request.call
    return commands_run(call.command or "", call.folder, home_folder(request.env), about)


def runs_any(wanted: Sequence[str], request: Request) -> bool:
    """Return whether the call would run one of the wanted commands."""
    patterns = [commands_in(each)[0].texts for each in wanted]
    # Each word has to be there, so one of them tells which statements can matter.
    plain_words = [[word for word in each if not word.startswith("-")] for each in patterns]
    runs = commands_of(request, [program_name(words[-1]) for words in plain_words])
    return any(_fits(pattern, run) for run in runs for pattern in patterns)


def _fits(pattern: Sequence[str], run: Run) -> bool:
    """Return whether a command, or one of its wrappers, is the pattern's program with its words."""
    program, *wanted = pattern
    written = run.written.texts
    if program_name(program) == run.program:
        return _has_words(run.texts[1:], wanted, is_git=run.program == "git")
    wrappers = list(map(program_name, written[: len(written) - len(run.texts)]))
    return program in wrappers and _has_words(written[wrappers.index(program) + 1 :], wanted)


def _has_words(given: Sequence[str], wanted: Sequence[str], is_git: bool = False) -> bool:
    """Return whether the wanted words are there in order, and the wanted flags anywhere."""
    words = [each for each in wanted if not each.startswith("-")]
    if is_git and words and given[:1] != words[:1]:  # `git stash push` is no `git push`
        return False
    remaining = iter(given)
    if not all(word in remaining for word in words):
        return False
    options = given[: given.index("--")] if "--" in given else given
    return all(_has_flag(options, flag) for flag in wanted if flag.startswith("-") and flag != "--")


def _has_flag(given: Sequence[str], flag: str) -> bool:
    if any(flag in (each, each.partition("=")[0]) for each in given):
        return True
    if not _is_cluster(flag) or len(set(flag[1:])) > _MAX_CLUSTER:
        return False
    return set(flag) <= set("".join(filter(_is_cluster, given)))


def _is_cluster(word: str) -> bool:
    return word.startswith("-") and word[1:].isalnum()
