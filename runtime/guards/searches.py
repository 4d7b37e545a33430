"""Reading a search for text, by the shell or by the agent's own tool, into one form."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from hookseal.adapters.commands_run import Run
from hookseal.adapters.folders import native_path
from hookseal.adapters.payload import paths_in, pick
from hookseal.formats.light_typing import NamedTuple
from hookseal.formats.shell_text import Word
from hookseal.runtime.guards.file_uses import SEARCH_PROGRAMS, arguments_of, name_of
from hookseal.runtime.guards.words import Arguments, expanded, with_braces_expanded
from hookseal.runtime.request import Request

_LISTS_ONLY = "-l -c -q --files --files-with-matches --files-without-match --count --quiet"
_HOW_TO_EXCLUDE = {"rg": "-g '!{}'", "git grep": "':!*{}'", "ag": "--ignore {}"}
# The suffixes of ripgrep's most used types. Any other type is taken to cover all files.
_TYPES = {
    "py": "py pyi",
    "js": "js jsx mjs cjs vue",
    "ts": "ts tsx mts cts",
    "rust": "rs",
    "go": "go",
    "java": "java jsp properties",
    "md": "md mdx markdown",
}
_FOLDER_KEYS = "path paths dir_path SearchPath directory"
_PATTERN_KEYS = "pattern query regex Query queries"
_GLOB_KEYS = "glob include include_pattern includePattern file_glob glob_pattern Includes"


class Search(NamedTuple):
    """A search that prints the lines which match."""

    paths: Sequence[str]  # of files, and of folders if it is recursive
    patterns: Sequence[str] | None  # None if any line may be printed
    syntax: str  # of the patterns: "basic", "extended" or "fixed"
    ignores_case: bool
    is_recursive: bool = True
    whole_words: bool = False
    globs: Sequence[str] = ()  # for the files to search, and with `!` for those to leave out
    globs_override: bool = False  # a file that fits one is searched even if hidden or ignored
    skips_hidden: bool = False
    skips_ignored: bool = False
    skips_untracked: bool = False
    how_to_exclude: str = ""  # with `{}` for a file's name


def search_of_command(run: Run) -> tuple[Search | None, Sequence[Word]]:
    """Return a command's search, or None if it prints no line, and the words that name files."""
    name = name_of(run)
    arguments = Arguments(arguments_of(run), SEARCH_PROGRAMS[name])
    operands, patterns = list(arguments.operands), arguments.values("-e --regexp")
    if not arguments.has("-e --regexp -f --file --files") and operands:
        patterns = [operands.pop(0)]
    is_grep = name in ("grep", "egrep", "fgrep")
    is_recursive = not is_grep or arguments.has("-r -R -d --recursive --dereference-recursive")
    named = [word for word in operands if not word.text.startswith(":")]
    named += arguments.values("-f --file")
    has_input = run.input_from or run.command.here_document or run.takes_names
    reads_only_input = not operands and (not is_recursive or (has_input and not is_grep))
    if arguments.has(_LISTS_ONLY + " -L" * is_grep) or (reads_only_input and not run.takes_names):
        return None, named

    is_unknown = any(run.resolved(word) is None for word in patterns)
    prints_any = arguments.has("-v --invert-match -f --file --passthru") or is_unknown
    search = Search(
        _paths(run, [] if name == "git grep" else operands),
        None if prints_any else [word.text for word in patterns],
        _syntax(name, arguments),
        ignores_case=arguments.has("-i --ignore-case -S --smart-case") or name == "ag",
        is_recursive=is_recursive,
        whole_words=arguments.has("-w --word-regexp"),
        globs=_globs(arguments),
        how_to_exclude=f"add `{_HOW_TO_EXCLUDE.get(name, '--exclude={}')}`",
    )
    if name == "git grep":
        return _as_git_greps(search, run, arguments, operands), named
    return _as_ripgreps(search, arguments) if name in ("rg", "ag") else search, named


def _paths(run: Run, operands: Sequence[Word]) -> list[str]:
    """Return what a command searches. Its whole folder stands in for a variable."""
    words = [word for word in operands if word.text != "{}"]
    names = [name for w in words for name in (expanded(run, w) if run.resolved(w) else ["."])]
    return [os.path.normpath(run.path_of(name)) for name in names or ["."] * (not run.takes_names)]


def _syntax(name: str, arguments: Arguments) -> str:
    if name == "fgrep" or arguments.has("-F -Q --fixed-strings --literal"):
        return "fixed"
    is_extended = arguments.has("-E -P --extended-regexp --perl-regexp")
    return "basic" if name in ("grep", "git grep") and not is_extended else "extended"


def _globs(arguments: Arguments) -> list[str]:
    prefixes = {"-g": "", "--glob": "", "--iglob": "", "--include": ""}
    prefixes |= {"--exclude": "!", "--exclude-dir": "!", "--ignore": "!", "--ignore-dir": "!"}
    return [
        prefixes[option] + glob + "/" * option.endswith("-dir")
        for option, value in arguments.options
        if option in prefixes and value
        for glob in with_braces_expanded(value.text)
    ]


def _as_ripgreps(search: Search, arguments: Arguments) -> Search:
    unrestricted = sum(option in ("-u", "--unrestricted") for option, _ in arguments.options)
    types = [word.text for word in arguments.values("-t --type")]
    sees_ignored = unrestricted or arguments.has("--no-ignore --no-ignore-vcs")
    return search._replace(
        globs=[*_globs_of_types(types), *search.globs],
        globs_override=bool(search.globs),
        skips_hidden=not (unrestricted > 1 or arguments.has("--hidden -.") or types),
        skips_ignored=not sees_ignored,
    )


def _globs_of_types(types: Sequence[str]) -> list[str]:
    if not all(each in _TYPES for each in types):
        return []
    return [f"*.{suffix}" for each in types for suffix in _TYPES[each].split()]


def _as_git_greps(search: Search, run: Run, arguments: Arguments, given: Sequence[Word]) -> Search:
    """Return the search with its pathspecs as globs. Any other operand is a commit."""
    globs = []
    for text in (word.text for word in given):
        if text.startswith((":!", ":^", ":(exclude)")):
            globs.append("!" + text[2:].removeprefix("exclude)"))
        elif "*" in text or os.path.lexists(run.path_of(text)):
            globs.append("*" if text in (".", "./") else text)
    is_outside_git = arguments.has("--no-index --no-exclude-standard")
    return search._replace(
        globs=sorted(globs, key=lambda glob: glob.startswith("!")),
        skips_ignored=arguments.has("--untracked") and not is_outside_git,
        skips_untracked=not (is_outside_git or arguments.has("--untracked")),
    )


def search_of_tool(request: Request, given: Mapping[str, object]) -> Search | None:
    """Return the search of one of the agent's own tools, or None if it prints no line."""
    agent, call = request.agent, request.call
    patterns = paths_in(pick(given, _PATTERN_KEYS))
    if not patterns or not agent.prints_matching_lines(call.native_tool or "", given):
        return None
    names = paths_in(pick(given, _FOLDER_KEYS)) or ["."]
    filters = [part for text in paths_in(pick(given, _GLOB_KEYS)) for part in text.split()]
    globs = [glob for text in filters for glob in with_braces_expanded(text)]
    globs = [part for glob in globs for part in glob.split(",")]
    return Search(
        [os.path.normpath(os.path.join(call.cwd, native_path(name))) for name in names],
        patterns,
        "fixed" if pick(given, "fixed_strings literal") else "extended",
        ignores_case=not (agent.search_minds_case and not given.get("-i")),
        globs=[*_globs_of_types(paths_in(given.get("type"))), *globs],
        globs_override=bool(globs),
        skips_ignored=agent.search_skips_ignored and not given.get("no_ignore"),
        how_to_exclude="search a narrower folder, or give the file filter `!{}`",
    )
