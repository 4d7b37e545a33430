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
# How to put an expansion in double quotes, by the first character of the text that holds it.
_EXPANSION_FORMS = {
    "'": "'\"%s\"'",  # close the single quotes, then open them again
    '"': "%s",
    "{": '"%s"',  # a bare placeholder
}
_SHELL_WORDS = ("cd", "exit", "exec", "export", "source", ".", "command", "!", ":", "eval")


def search_path(env: "Mapping[str, str]", scope: str, project: str, found: str = "") -> str:
    """The PATH on which a check's program is looked for, with the directory `found` last.

    At user scope the project's own directories are left out, since it may be a stranger's.
    """
    folders = []
    if scope != "user":
        folders += [os.path.join(project, folder) for folder in _PROJECT_BINS]
    inherited = env.get("PATH", os.defpath).split(os.pathsep)
    folders += [folder for folder in inherited if os.path.isabs(folder)]
    if found.startswith("~/"):
        found = home_folder(env) + found[1:]
    if found:
        folders.append(found)
    return os.pathsep.join(folders)


def needs_shell(command: str) -> bool:
    """Whether a command has operators, expansions or anything else that only a shell reads."""
    command = command.strip()
    for quoted in re.findall(_QUOTED, command, re.S):
        if quoted.startswith('"') and ("$" in quoted or "`" in quoted):
            return True
    # Nothing else in quotes is special, so a plain letter can stand in for it.
    bare = re.sub(_QUOTED, "q", command, flags=re.S)
    if re.search(r"[|&;<>()$`*?\[\n]|(?:^|\s)[~#]|^\w+=", bare):
        return True
    return bare.split()[0] in _SHELL_WORDS


def words_of(command: str) -> tuple[str, ...]:
    """Split a command into words as a shell would. Raises ValueError for an unclosed quote."""
    import shlex

    if os.name == "nt":  # where a backslash is part of a path
        command = re.sub(r"""'[^']*'|\\(?![\\"])""", _escape_backslash, command)
    return tuple(shlex.split(command))


def _escape_backslash(match: re.Match[str]) -> str:
    """Double a lone backslash, and leave text in single quotes as it is."""
    return "\\\\" if match[0] == "\\" else match[0]


def with_parameters(script: str) -> str:
    """A shell script with `{files}` as its parameters, and `{project}` as a variable."""

    def replace(match: re.Match[str]) -> str:
        text = match[0]
        if text[0] in "'\"" and text[1:-1] == FILES:
            return '"$@"'
        form = _EXPANSION_FORMS.get(text[0])
        if form is None:
            return text
        return text.replace(FILES, form % "$@").replace(PROJECT, form % f"${{{ROOT_VARIABLE}}}")

    return re.sub(rf"{_QUOTED}|\{{files\}}|\{{project\}}", replace, script, flags=re.S)


def script_index(words: "Sequence[str]") -> int:
    """Where the script is in `bash -c SCRIPT`; 0 for any other command."""
    if len(words) < 3 or os.path.basename(words[0]) not in ("sh", "bash", "dash", "zsh"):
        return 0
    if not re.fullmatch(r"-[a-z]*c", words[-2]):
        return 0
    return len(words) - 1


def command_lines(
    words: "Sequence[str]", shell: str, files: "Sequence[str]", project: str
) -> "Iterator[list[str]]":
    """One argument list for each batch of files that fits a command line.

    The command is the script `shell` if there is one, or else `words`.
    """
    if shell:
        program = "sh" if os.name == "nt" else "/bin/sh"
        words = (program, "-c", shell)
    script = script_index(words)
    if not any(FILES in word for word in words):
        files = ()
    for batch in _batches([_as_argument(file) for file in files]):
        if script:
            # The first word after the script is its `$0`.
            yield [*words[:script], with_parameters(words[script]), words[0], *batch]
        else:
            yield _filled_in(words, batch, project)


def _as_argument(file: str) -> str:
    """A file's name, spelt so that no program takes it for an option or a file of arguments."""
    return f"./{file}" if file[0] in "-@" else file


def _filled_in(words: "Sequence[str]", files: list[str], project: str) -> list[str]:
    """Replace the placeholders. A word that has `{files}` is repeated for each file."""
    arguments = []
    for word in words:
        # Split first, so that a placeholder in a file's or the project's name stays as it is.
        parts = [part.replace(PROJECT, project) for part in word.split(FILES)]
        if FILES in word:
            arguments += [file.join(parts) for file in files]
        else:
            arguments += parts
    return arguments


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
