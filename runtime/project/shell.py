"""The one reader of shell text, on tree-sitter's grammar for Bash.

`commands_in` gives a script's simple commands as they are written. `commands_run` gives those that
would run: it looks through wrappers and inner scripts, and follows `cd`. Neither expands a
variable or a wildcard. The grammar is loaded when the first script is read.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from types import ModuleType

from hookseal.formats.light_typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

SHELLS = ("sh", "bash", "dash", "ksh", "zsh")
# A longer script is only split into words, unless it is long because of a here-document.
MAX_PARSED = 64 * 1024
_MAX_DEPTH = 3  # of scripts within scripts
# Programs that only start the rest of their words, and their options that take a value.
_WRAPPERS = {
    "command": "",
    "env": "-u -C",
    "exec": "-a",
    "nice": "-n",
    "nohup": "",
    "sudo": "-u -g -C -D",
    "time": "-o -f",
    "timeout": "-s -k",
    "xargs": "-I -n -L -P -d -a",
}
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_LISTS = ("list", "pipeline", "negated_command")
_WITH_WORDS = ("command", "declaration_command", "unset_command", "test_command", "for_statement")
_ASSIGNMENT = "variable_assignment"
_OPERATORS = ("&&", "||", "|", "|&", ";", "&")
# An operator, or a word with its quotes. A quote that is never closed runs to the end.
_TOKEN = r"""(?s)([;&|()`\n]+|[<>]+)|(?:[^\s'"\\;&|<>()`]|\\.?|'[^']*+'?|"(?:[^"\\]|\\.)*+"?)++"""
# A backslash before a letter stays, since on Windows it is part of a path.
_QUOTING = r"""(?s)\$?'([^']*+)'?|"((?:[^"\\]|\\.)*+)"?|\\\n|\\([^\w.])"""


class Word(NamedTuple):
    """One word of a command. `text` is without its quotes, and `source` is as it was written."""

    text: str
    source: str
    start: int = 0  # its offset in the script that it was read from


class Redirection(NamedTuple):
    operator: str  # such as ">", ">>" or "<"
    target: str


class Command(NamedTuple):
    """One simple command. It has no words if it only assigns, or only redirects."""

    words: list[Word]
    assignments: Sequence[Word] = ()
    redirections: Sequence[Redirection] = ()
    here_document: str = ""
    operator: str = ""  # the one that follows it, such as "&&" or "|"
    is_nested: bool = False  # it is inside a substitution
    folder: str = ""  # from `commands_run`: where it runs, from where the script starts

    @property
    def texts(self) -> list[str]:
        """Its words, without their quotes."""
        return [word.text for word in self.words]

    @property
    def program(self) -> str:
        """Its program's name, without any directory or `.exe`."""
        name = re.split(r"[/\\]", self.words[0].text)[-1] if self.words else ""
        return name.removesuffix(".exe")


@lru_cache(maxsize=16)
def commands_in(script: str) -> tuple[Command, ...]:
    """Return the simple commands of a script, in the order in which they are written.

    Text that does not parse, such as another shell's, is split into words at its operators.
    """
    root = _parse(script)
    if root is None:
        return tuple(_split_at_operators(script))
    return tuple(_commands_below(root, script))


def commands_run(script: str, folder: str = "", depth: int = 0) -> Iterator[Command]:
    """Yield the commands that a script would run, each with its folder and without its wrappers.

    The commands in `sh -c`, in `eval` and in a here-document that a shell reads are among them.
    A `cd` counts for all that follows it.
    """
    for written in commands_in(script):
        command = _unwrapped(written)._replace(folder=folder)
        inner = _inner_script(command) if depth < _MAX_DEPTH else ""
        if command.program in ("cd", "pushd") and len(command.words) > 1:
            folder = os.path.join(folder, os.path.expanduser(command.words[-1].text))
        elif command.program == "git":
            command = _in_its_git_folder(command)
        yield command
        if inner:
            yield from commands_run(inner, folder, depth + 1)


def with_commands_edited(script: str, edit: Callable[[list[Word]], list[Word]]) -> str:
    """Return the script with the words of each simple command passed through `edit`."""
    pieces, done = [], 0
    for command in commands_in(script):
        words = edit(command.words) if command.words else []
        if words != command.words and command.words[0].start >= done:
            first, last = command.words[0], command.words[-1]
            pieces += [script[done : first.start], " ".join(word.source for word in words)]
            done = last.start + len(last.source)
    return "".join([*pieces, script[done:]])


def leading_words(script: str, start: int = 0) -> list[Word]:
    """Return the assignments and words that follow `start` with only blanks between them.

    They end at an operator or a redirection. There are none before a keyword or a bracket.
    """
    words: list[Word] = []
    for command in commands_in(script):
        for word in () if command.is_nested else (*command.assignments, *command.words):
            if word.start >= start and not script[start : word.start].strip(" \t"):
                words.append(word)
                start = word.start + len(word.source)
    return words


def split_at_quotes(text: str) -> list[str]:
    """Cut text into its quoted strings, with their quotes, and the pieces between them."""
    return re.findall(r"""(?s)'[^']*'|"(?:\\.|[^"\\])*"|(?:\\.|[^'"])+|.""", text)


# What would run


def _unwrapped(command: Command) -> Command:
    """Return the command that a wrapper such as `sudo` or `timeout 5` starts."""
    words, assignments = command.words, list(command.assignments)
    index = 0
    while index < len(words) and (wrapper := os.path.basename(words[index].text)) in _WRAPPERS:
        index += 1
        while index < len(words) and re.match(r"-|\d|\w+=", text := words[index].text):
            if re.match(r"\w+=", text):
                assignments.append(words[index])
            index += 2 if text in _WRAPPERS[wrapper].split() else 1
    return command._replace(words=words[index:] or words, assignments=assignments)


def _inner_script(command: Command) -> str:
    """Return the script that a command gives to a shell, if it does."""
    program, *arguments = command.texts or [""]
    if program == "eval":
        return " ".join(arguments)
    if command.program in SHELLS and command.here_document:
        return command.here_document
    # The shell may be behind a program that we do not know, as in `docker exec box sh -c ...`.
    is_after_shell = False
    for index, text in enumerate(command.texts[:-1]):
        name = os.path.basename(text).lower().removesuffix(".exe")
        is_after_shell |= name in (*SHELLS, "cmd", "powershell", "pwsh")
        if is_after_shell and re.fullmatch(r"-[a-z]*c|-command|/c", text.lower()):
            return command.words[index + 1].text
    return ""


def _in_its_git_folder(command: Command) -> Command:
    """Return a git command without the options before its subcommand. `-C` moves its folder."""
    words, folder, index = command.words, command.folder, 1
    while index + 1 < len(words) and (option := words[index].text).startswith("-"):
        if option == "-C":
            folder = os.path.join(folder, os.path.expanduser(words[index + 1].text))
        index += 2 if option in ("-C", "-c", "--git-dir", "--work-tree") else 1
    return command._replace(words=[words[0], *words[index:]], folder=folder)


# Parsing


@cache
def _parser() -> Parser:
    tree_sitter, grammar = _compiled_part("tree_sitter"), _compiled_part("tree_sitter_bash")
    parser: Parser = tree_sitter.Parser(tree_sitter.Language(grammar.language()))
    return parser


def _compiled_part(package: str) -> ModuleType:
    """Load a package's extension module alone. The package's own imports would double a hook."""
    name = f"{package}._binding"
    if name not in sys.modules:
        found = PathFinder.find_spec(package, sys.path)
        spec = found and PathFinder.find_spec(name, found.submodule_search_locations or ())
        if spec is None or spec.loader is None:  # a later version may be laid out otherwise
            return __import__(package)
        module = spec.loader.create_module(spec)
        assert module is not None
        spec.loader.exec_module(module)
        sys.modules[name] = module
    return sys.modules[name]


def _parse(script: str) -> Node | None:
    """Return a script's syntax tree, or None if it has an error or would take too long to parse.

    A copy with one byte for each character is parsed, so that the tree's offsets are the script's.
    """
    if len(script) > MAX_PARSED and not _is_mostly_here_document(script):
        return None
    # The grammar would take the brace of `{project}/check.sh` for the start of a group.
    plain = re.sub(r"(?<!\$)\{(files|dirs|project)\}", r"_\1_", script)
    if not plain.isascii() or "\0" in plain:
        plain = re.sub(r"[^\x01-\x7f]", "_", plain)
    root = _parser().parse(plain.encode()).root_node
    return None if root.has_error else root


def _is_mostly_here_document(script: str) -> bool:
    opening = re.search(r"""<<-?\s*['"]?(\w+)""", script[: MAX_PARSED // 2])
    return bool(opening and f"\n{opening[1]}" in script[-MAX_PARSED // 2 :])


class _Place(NamedTuple):
    """A node of the tree, and what its surroundings mean for the command in it."""

    node: Node
    is_nested: bool = False
    operator: str = ""
    redirects: Sequence[Node] = ()


def _commands_below(root: Node, script: str) -> Iterator[Command]:
    """Walk the tree without recursion, since a long `a && b && ...` nests as deep as it is long."""
    pending = [_Place(root)]
    while pending:
        place = pending.pop()
        if command := _command_at(place, script):
            yield command._replace(operator=place.operator, is_nested=place.is_nested)
        pending += _places_below(place)


def _places_below(place: _Place) -> Iterator[_Place]:
    """Yield a node's children, the last one first."""
    node, is_nested, operator, redirects = place
    kind, body = node.type, None
    if kind == "redirected_statement":
        body = node.child_by_field_name("body")
        redirects = [*node.children_by_field_name("redirect"), *redirects] if body else ()
    elif kind in _LISTS:  # the grammar gives the last command's redirections to the whole list
        body = node.children[-1]
    is_nested |= kind in _SUBSTITUTIONS
    for child in reversed(node.children):
        if child.type in _OPERATORS:
            operator = child.type
        elif child.child_count:
            yield _Place(child, is_nested, operator, redirects if child == body else ())
            operator = operator if kind == "redirected_statement" else ""


def _command_at(place: _Place, script: str) -> Command | None:
    """Return the command that a node is. A loop gets a wordless one for its redirections."""
    node, kind = place.node, place.node.type
    redirects = [*node.children_by_field_name("redirect"), *place.redirects]
    if kind == "command":
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        words = [_word(part, script) for part in parts]
        assigned = [_word(each, script) for each in node.children if each.type == _ASSIGNMENT]
        command = Command(words, assigned)
    elif kind in _WITH_WORDS:
        command = Command(_words_in_statement(node, script))
    elif kind == _ASSIGNMENT and node.parent and node.parent.type not in _WITH_WORDS:
        command = Command([], [_word(node, script)])
    elif kind in _LISTS or (kind == "redirected_statement" and node.child_by_field_name("body")):
        return None  # which hands its redirections on
    elif redirects:
        command = Command([])
    else:
        return None
    return _with_redirections(command, redirects, script)


def _with_redirections(command: Command, redirects: Sequence[Node], script: str) -> Command:
    for node in redirects:
        if node.type == "heredoc_redirect":
            bodies = [child for child in node.children if child.type == "heredoc_body"]
            command = command._replace(here_document="".join(_source(b, script) for b in bodies))
            command = _with_redirections(command, node.children_by_field_name("redirect"), script)
        elif targets := node.children_by_field_name("destination"):
            # The grammar gives the words after `> file` to the redirection too.
            target, *words = (_word(each, script) for each in targets)
            operator = next(child.type for child in node.children if not child.is_named)
            redirections = [*command.redirections, Redirection(operator, target.text)]
            command = command._replace(words=[*command.words, *words], redirections=redirections)
    return command


def _words_in_statement(node: Node, script: str) -> list[Word]:
    """Return the words of `export ...`, `[ ... ]` or `for ... in ...`, the keyword first."""
    words = [_word(node.children[0], script)]
    pending = [child for child in reversed(node.named_children) if child.type != "do_group"]
    while pending:
        part = pending.pop()
        if part.type.endswith("_expression"):
            pending += reversed(part.named_children)
        elif part.type != "variable_name":
            words.append(_word(part, script))
    return words


def _split_at_operators(script: str) -> Iterator[Command]:
    """Yield the commands of text that does not parse, in time that is linear in its length."""
    words: list[Word] = []
    redirections: list[Redirection] = []
    redirecting = ""
    for token in re.finditer(_TOKEN, script):
        operator = token[1]
        if not operator and redirecting:
            redirections.append(Redirection(redirecting, _unquoted(token[0])))
        elif not operator:
            words.append(Word(_unquoted(token[0]), token[0], token.start()))
        elif operator[0] not in "<>" and (words or redirections):
            yield Command(words, redirections=redirections, operator=operator.strip())
            words, redirections = [], []
        redirecting = operator if operator and operator[0] in "<>" else ""
    if words or redirections:
        yield Command(words, redirections=redirections)


def _word(node: Node, script: str) -> Word:
    source = _source(node, script)
    return Word(_unquoted(source), source, node.start_byte)


def _source(node: Node, script: str) -> str:
    return script[node.start_byte : node.end_byte]


def _unquoted(source: str) -> str:
    """Return a word without its quotes and escapes. Expansions stay as they are written."""
    if not ("'" in source or '"' in source or "\\" in source):
        return source

    def inside(quoted: re.Match[str]) -> str:
        if quoted[2] is not None:
            return re.sub(r'\\([$`"\\])', r"\1", quoted[2])
        return quoted[1] or quoted[3] or ""

    return re.sub(_QUOTING, inside, source)
