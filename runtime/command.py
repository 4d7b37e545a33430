"""From a check's command to the argument lists that run it. A file's name is never shell text."""

import os
import re

from hookseal.adapters.folders import home_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

FILES = "{files}"
PROJECT = "{project}"
ROOT_VARIABLE = "HOOKSEAL_ROOT"
_PROJECT_BINS = (".venv/Scripts" if os.name == "nt" else ".venv/bin", "node_modules/.bin")
_BATCH_BYTES = 6_000 if os.name == "nt" else 100_000
_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\."""
_SHELL_WORDS = ("cd", "exit", "exec", "export", "source", ".", "command", "!", ":", "eval")


def search_path(env: "Mapping[str, str]", scope: str, project: str, found: str = "") -> str:
    """Where a check's program is looked for. At user scope that is never in the project, which
    may be a stranger's."""
    folders = [f for f in env.get("PATH", os.defpath).split(os.pathsep) if os.path.isabs(f)]
    if found.startswith("~/"):
        found = home_folder(env) + found[1:]
    own = [] if scope == "user" else [os.path.join(project, folder) for folder in _PROJECT_BINS]
    return os.pathsep.join(filter(None, [*own, *folders, found]))


def needs_shell(command: str) -> bool:
    """Whether a command has operators, expansions or anything else that only a shell reads."""
    expands = False

    def unquote(match: re.Match[str]) -> str:
        nonlocal expands
        expands = expands or (match[0][0] == '"' and bool(re.search(r"[$`]", match[0])))
        return "q"

    bare = re.sub(_QUOTED, unquote, command.strip(), flags=re.S)
    special = re.search(r"[|&;<>()$`*?\[\n]|(?:^|\s)[~#]|^\w+=", bare)
    return expands or bool(special) or bare.split()[0] in _SHELL_WORDS


def words_of(command: str) -> tuple[str, ...]:
    """Raises ValueError for an unclosed quote."""
    import shlex

    if os.name == "nt":  # where a backslash is part of a path
        command = re.sub(r"""'[^']*'|\\(?![\\"])""", lambda m: m[0] * (1 + (m[0] == "\\")), command)
    return tuple(shlex.split(command))


def with_parameters(script: str) -> str:
    """A shell script with `{files}` as its parameters, and `{project}` as a variable."""

    def replace(match: re.Match[str]) -> str:
        text = match[0]
        if text[0] in "'\"" and text[1:-1] == FILES:
            return '"$@"'
        form = {"'": "'\"%s\"'", '"': "%s", "{": '"%s"'}.get(text[0])
        if form is None:
            return text
        return text.replace(FILES, form % "$@").replace(PROJECT, form % f"${{{ROOT_VARIABLE}}}")

    return re.sub(rf"{_QUOTED}|\{{files\}}|\{{project\}}", replace, script, flags=re.S)


def script_index(words: "Sequence[str]") -> int:
    """Where the script is in `bash -c SCRIPT`; 0 for any other command."""
    is_shell = len(words) > 2 and os.path.basename(words[0]) in ("sh", "bash", "dash", "zsh")
    return len(words) - 1 if is_shell and re.fullmatch(r"-[a-z]*c", words[-2]) else 0


def command_lines(
    words: "Sequence[str]", shell: str, files: "Sequence[str]", project: str
) -> "Iterator[list[str]]":
    """One argument list for each batch of files that fits a command line."""
    words = ("sh" if os.name == "nt" else "/bin/sh", "-c", shell) if shell else words
    script = script_index(words)
    if not any(FILES in word for word in words):
        files = ()
    for batch in _batches([f"./{file}" if file[0] in "-@" else file for file in files]):
        if script:
            yield [*words[:script], with_parameters(words[script]), words[0], *batch]
            continue
        yield [
            file.join(part.replace(PROJECT, project) for part in word.split(FILES))
            for word in words
            for file in (batch if FILES in word else [""])
        ]


def _batches(files: list[str]) -> "Iterator[list[str]]":
    batch: list[str] = []
    size = 0
    for file in files:
        cost = len(os.fsencode(file)) + 16
        if batch and size + cost > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += cost
    yield batch
