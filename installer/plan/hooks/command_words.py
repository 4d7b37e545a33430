"""What the words of a hook's command tell: its program, its name, and the files that it needs."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from hookseal.adapters.disk import Disk
from hookseal.adapters.programs import find_program, interpreter_of
from hookseal.adapters.tool import Hook, Tool
from hookseal.formats.errors import HooksealError
from hookseal.installer.plan.hooks.launcher import own_folders
from hookseal.runtime.arguments import PROJECT, Check
from hookseal.runtime.process.command import words_of
from hookseal.runtime.process.programs import from_home, search_path

# For a tool that is given no name, and has no program to take one from.
GUARD_NAME = "guard"
# Programs that run some other program or script, and so say nothing about the tool.
_RUNNERS = (
    r"(python|pypy|py|ruby|perl|php)[\d.]*|node|nodejs|deno|bunx?|np[mx]|pnp[mx]|yarn|uvx?|pipx"
    r"|poetry|pdm|hatch|pipenv|conda|pixi|bundle|java|go|dotnet|docker|env|sudo|xargs|timeout"
    r"|(ba|z|da|fi)?sh|pwsh|powershell|cmd|cd"
)
# First words that are never taken for a program, and ones that are not in a shell command.
_SHELL_ONLY = ("source", "set", "eval", "read", "{")
_SHELL_BUILTINS = ("cd", "exit", "if", "for", "case", "while", "command", "exec", "export")
_ON_EVERY_PATH = ["/usr/bin", "/bin"]
_SCRIPT = re.compile(r".+\.(py|sh|bash|[cm]?[jt]s|rb|pl|ps1|php|lua|jar)")


def split_command(command: str) -> tuple[str, ...]:
    """The words of a command, as a shell would split them. Refuses an unclosed quote."""
    try:
        return words_of(command)
    except ValueError as error:
        if "\n" in command or "#" in command:  # in a comment or a here-document, it may be right
            return tuple(command.split())
        cause = f"the command {command!r} does not parse: {str(error).lower()}"
        raise HooksealError(cause, "close the quote, or put a backslash before it") from None


def parts_of(words: Sequence[str]) -> list[str]:
    """The words cut again at spaces and operators, to reach paths in a script or an option."""
    return [part for word in words for part in re.split(r"[\s;|&()=<]+", word) if part]


def _first_word(words: Sequence[str]) -> str:
    """The first word that does not set an environment variable."""
    return next((word for word in words if not re.match(r"\w+=", word)), "")


def name_from(command: str) -> str:
    """A tool's name, from its program's."""
    program = os.path.basename(_first_word(split_command(command))).lower()
    stem = re.sub(r"\.[a-z]+$", "", program)
    name = re.sub(r"[^a-z0-9]+", "-", stem).strip("-")
    if not name or re.fullmatch(_RUNNERS, stem):
        cause = f"`{program}` does not say what the tool is called"
        raise HooksealError(cause, "name the tool, for example with --name lint")
    return name


def name_of_rule(hook: Hook) -> str:
    """A tool's name, from what its one rule is about, so that a second rule does not replace it."""
    about = " ".join([*hook.files[:1], re.sub(r"\\.", " ", hook.command_match or ""), *hook.tools])
    words = re.findall(r"[a-z0-9]+", about.lower())
    return "-".join([GUARD_NAME, *(word[:12] for word in words[:4])])


def program_of(check: Check) -> str:
    """The program that a check starts first, if that can be told without running a shell."""
    words = check.words
    if not words and check.shell:
        words = split_command(check.shell)
    program = _first_word(words)
    if program in _SHELL_ONLY:
        return ""
    if check.shell:
        is_literal = re.fullmatch(r"[\w{][\w{}./+-]*|[./][\w./+-]+", program)
        if program in _SHELL_BUILTINS or not is_literal:
            return ""
    return program


def found_at(check: Check, disk: Disk, noted: Mapping[str, str]) -> str:
    """The folders of a check's program and its interpreter, for agents with a short PATH.

    They are joined as in PATH. What an earlier install `noted` for the program is kept while it
    will do, since a changed command costs an agent's trust.
    """
    program = program_of(check)
    if not program:
        return ""
    return _folders_of(program, noted.get(program), disk)


@lru_cache(maxsize=16)  # a `Disk` lasts for one command, which asks this for each agent
def _folders_of(program: str, noted: str | None, disk: Disk) -> str:
    folders = [*disk.env.get("PATH", "").split(os.pathsep), *own_folders()]
    if noted is not None:
        earlier = [from_home(each, disk.home) for each in noted.split(os.pathsep)]
        folders = [*earlier, *_ON_EVERY_PATH, *folders]
    path = os.pathsep.join(folders)

    found = find_program(program.replace(PROJECT, disk.project), path, disk.project)
    needed = [found] if found and not os.path.dirname(program) else []
    # It may be the project's own, which is looked for when the hook runs.
    script = found or find_program(program, search_path({"PATH": ""}, "local", disk.project))
    if script and (first_line := interpreter_of(script)):
        interpreter = first_line[0]
        if not os.path.dirname(interpreter) and (its_path := find_program(interpreter, path)):
            needed.append(its_path)
    its_folders = dict.fromkeys(map(os.path.dirname, needed))
    return os.pathsep.join(each for each in its_folders if each not in _ON_EVERY_PATH)


def names_project_file(command: str, project: str) -> bool:
    """Whether a command runs or reads something by a path within the project."""
    if PROJECT in command or re.search(r"\$\{?\w*PROJECT_DIR|\$\(git rev-parse", command):
        return True
    words = split_command(command)
    for split in (words, parts_of(words)):
        for before, word in pairwise(("", *split)):
            if _is_project_file(word, before, project):
                return True
    return False


def _is_project_file(word: str, before: str, project: str) -> bool:
    """Whether `word`, which follows the word `before`, names a file or module of the project."""
    if os.path.isabs(word) or not re.fullmatch(r"[^~$*?{:\n-][^*?:\n]*", word):
        return False
    path = os.path.join(project, word)
    if before == "-m":
        package = os.path.join(project, word.partition(".")[0])
        return os.path.isdir(package) or os.path.isfile(f"{package}.py")
    if os.path.isfile(path):  # `check` in `ruff check` is no file, even if there is such a one
        return bool(re.search(r"[./\\]", word) or re.fullmatch(_RUNNERS, before))
    if os.path.isdir(path) or " " in word:
        return False
    # There is no such file as yet, so go by how the word looks.
    word = word.replace(os.sep, "/")
    if not before and "/" in word:
        return True
    if word.startswith(("./", "../")) and "..." not in word:
        return True
    return bool(_SCRIPT.fullmatch(word))


def is_tied(tool: Tool, project: str) -> bool:
    """Whether the tool names a project's script, and so must not run in any other project."""
    for hook in tool.hooks:
        folder = os.path.join(project, hook.cwd or "")
        for command in (hook.command, hook.scan):
            if isinstance(command, str) and names_project_file(command, folder):
                return True
    return False


def server_names_project_file(tool: Tool, project: str) -> bool:
    if isinstance(tool.mcp, bool):
        return False
    words = [
        word for word in (tool.mcp["command"], *tool.mcp.get("args", ())) if PROJECT not in word
    ]
    return names_project_file(shlex.join(words), project)
