"""What a hook's command shows of its program, its tool's name, and the files that it needs."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from hookseal.adapters.disk import Disk
from hookseal.adapters.programs import find_program, interpreter_of
from hookseal.adapters.tool import Hook, Tool
from hookseal.formats.errors import HooksealError
from hookseal.formats.seals import hash_data
from hookseal.installer.plan.hooks.launcher import own_folders
from hookseal.runtime.arguments import PROJECT, Check
from hookseal.runtime.process.command import SCRIPT_SUFFIXES, words_of
from hookseal.runtime.process.programs import from_home, search_path

# For a tool that is given no name, and has no program to take one from.
GUARD_NAME = "guard"
# Programs that run some other program or script, and so say nothing about the tool.
_RUNNERS = (
    r"(python|pypy|py|ruby|perl|php)[\d.]*|node|nodejs|deno|bunx?|np[mx]|pnp[mx]|yarn|uvx?|pipx"
    r"|poetry|pdm|hatch|pipenv|conda|pixi|bundle|java|go|dotnet|docker|env|sudo|xargs|timeout"
    r"|(ba|z|da|fi)?sh|pwsh|powershell|cmd|cd"
)
# First words that never name a program.
_SHELL_ONLY = ("source", "set", "eval", "read", "{")
# First words that name no program when a shell runs the command.
_SHELL_BUILTINS = ("cd", "exit", "if", "for", "case", "while", "command", "exec", "export")
_ON_EVERY_PATH = ["/usr/bin", "/bin"]
_SCRIPT = re.compile(rf".+(?:{SCRIPT_SUFFIXES}|\.ps1|\.lua|\.jar)")


def split_command(command: str) -> tuple[str, ...]:
    """Return the words of a command, as a shell would split them. Refuse an unclosed quote."""
    try:
        return words_of(command)
    except ValueError as error:
        if "\n" in command or "#" in command:  # in a comment or a here-document, it may be right
            return tuple(command.split())
        cause = f"the command {command!r} does not parse: {str(error).lower()}"
        raise HooksealError(cause, "close the quote, or put a backslash before it") from None


def parts_of(words: Sequence[str]) -> list[str]:
    """Cut words again at spaces and operators, to reach the paths in a script or an option."""
    return [part for word in words for part in re.split(r"[\s;|&()=<]+", word) if part]


def _first_word(words: Sequence[str]) -> str:
    """Return the first word that does not set an environment variable."""
    return next((word for word in words if not re.match(r"\w+=", word)), "")


def name_from(command: str) -> str:
    """Return a name for a tool, made from the name of its command's program."""
    program = os.path.basename(_first_word(split_command(command))).lower()
    stem = re.sub(r"\.[a-z]+$", "", program)
    name = re.sub(r"[^a-z0-9]+", "-", stem).strip("-")
    if not name or re.fullmatch(_RUNNERS, stem):
        cause = f"`{program}` does not say what the tool is called"
        raise HooksealError(cause, "name the tool, for example with --name lint")
    return name


def name_of_rules(hooks: Sequence[Hook]) -> str:
    """Return a tool's name from what its rules guard, so that different rules do not clash."""
    first = hooks[0]
    expression = re.sub(r"\\.", " ", first.command_match or "")
    about = " ".join([*first.files[:1], *first.runs[:1], expression, *first.tools])
    about += "".join(f" {name}" for name in sorted(hook.pack or "" for hook in hooks))
    words = [word[:12] for word in re.findall(r"[a-z0-9]+", about.lower())]
    if patterns := sorted(pattern for hook in hooks for pattern in hook.patterns_to_redact):
        words = [*words[:3], "redact", hash_data(patterns)[:4]]
        return "-".join([GUARD_NAME, *words])
    return "-".join([GUARD_NAME, *words[:4]])


def program_of(check: Check) -> str:
    """Return the program that a check starts first, or "" if only a shell could tell."""
    words = tuple(check.words)
    if not words and check.shell:
        words = split_command(check.shell)
    sets_variables = words[:1] == ("env",) and "=" in "".join(words[1:2]) and words[1][0] != "-"
    changes_path = any(word.startswith("PATH=") for word in words)
    program = _first_word(words[1:] if sets_variables and not changes_path else words)
    if program in _SHELL_ONLY:
        return ""
    if check.shell:
        is_literal = re.fullmatch(r"[\w{][\w{}./+-]*|[./][\w./+-]+", program)
        if program in _SHELL_BUILTINS or not is_literal:
            return ""
    return program


def found_at(check: Check, disk: Disk, installed_folders: Mapping[str, str]) -> str:
    """Return the folders of a check's program and its interpreter, for agents with a short PATH.

    They are joined as in PATH. The `installed_folders` that an earlier install wrote for a program
    are searched first, since an agent may ask for trust again when a command changes.
    """
    program = program_of(check)
    if not program:
        return ""
    folders = [*disk.env.get("PATH", "").split(os.pathsep), *own_folders()]
    if program in installed_folders:
        earlier = installed_folders[program].split(os.pathsep)
        folders = [*(from_home(each, disk.home) for each in earlier), *_ON_EVERY_PATH, *folders]
    files = _files_found_on(os.pathsep.join(folders), program, disk.project)
    needed = dict.fromkeys(map(os.path.dirname, files))
    return os.pathsep.join(each for each in needed if each not in _ON_EVERY_PATH)


def _files_found_on(path: str, program: str, project: str) -> Iterator[str]:
    """Yield the files of a program and of its interpreter, where only `path` leads to them."""
    file = find_program(program.replace(PROJECT, project), path, project)
    if file and not os.path.dirname(program):
        yield file
    # The program may be the project's own, which is looked for when the hook runs.
    file = file or find_program(program, search_path({"PATH": ""}, "local", project))
    first_line = interpreter_of(file) if file else None
    if not first_line or os.path.dirname(first_line[0]):
        return
    if interpreter := find_program(first_line[0], path):
        yield interpreter


def names_project_file(command: str, project: str) -> bool:
    """Return whether a command runs or reads something by a path within the project.

    Every part of the text counts, even in quotes: a missed path would let a hook at user scope run
    another project's file of that name.
    """
    if PROJECT in command or re.search(r"\$\{?\w*PROJECT_DIR|\$\(git rev-parse", command):
        return True
    words = split_command(command)
    # A full path may have spaces, which do not make it several words.
    others = [each for each in words if not _is_full_path(each.rpartition("=")[2])]
    for split in (words, parts_of(others)):
        for before, word in pairwise(("", *split)):
            if is_project_file(word, before, project):
                return True
    return False


def _is_full_path(word: str) -> bool:
    return os.path.isabs(word) and os.path.isfile(word)


def is_project_file(word: str, before: str, project: str) -> bool:
    """Return whether `word`, which follows `before`, names a file or module of the project."""
    if os.path.isabs(word) or not re.fullmatch(r"[^~$*?{:\n-][^*?:\n]*", word):
        return False
    path = os.path.join(project, word)
    if before == "-m":
        package = os.path.join(project, word.partition(".")[0])
        return os.path.isdir(package) or os.path.isfile(f"{package}.py")
    if os.path.isfile(path):  # `check` in `ruff check` is no file, even if one has that name
        return bool(re.search(r"[./\\]", word) or re.fullmatch(_RUNNERS, before))
    if os.path.isdir(path) or " " in word:
        return False
    # There is no such file as yet, so go by how the word looks.
    word = word.replace(os.sep, "/")
    if not before and "/" in word:
        return True
    if word.startswith(("./", "../")) and "..." not in word:
        return True
    return is_script_name(word)


def is_script_name(word: str) -> bool:
    return bool(_SCRIPT.fullmatch(word))


def is_tied(tool: Tool, project: str) -> bool:
    """Return whether the tool names a project's script, and so must not run in other projects."""
    for hook in tool.hooks:
        folder = os.path.join(project, hook.cwd or "")
        for command in (hook.command, hook.scan):
            if isinstance(command, str) and names_project_file(command, folder):
                return True
    return False
