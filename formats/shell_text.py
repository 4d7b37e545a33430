"""The one reader of shell text, on tree-sitter's grammar for Bash.

`commands_in` gives a script's simple commands as they are written, and expands nothing. The grammar
is loaded when the first script is read. A plain script needs no regular expression, since each one
that is compiled adds a few percent to a hook.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from types import ModuleType

from hookseal.formats.light_typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# A longer script is only split into words, unless it is long because of a here-document.
MAX_PARSED = 64 * 1024
# A string in inline code. Its closing quote may open the next, so a stray apostrophe hides nothing.
STRING_IN_CODE = r"""["'`]([^"'`\n\0]{1,4096})(?=["'`])"""
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_LISTS = ("list", "pipeline", "negated_command")
_WITH_WORDS = ("command", "declaration_command", "unset_command", "test_command", "for_statement")
_ASSIGNMENT = "variable_assignment"
_OPERATORS = ("&&", "||", "|", "|&", ";", "&")
# An operator, or a word with its quotes. A quote that is never closed runs to the end.
_TOKEN = r"""(?s)([;&|()`\n]+|[<>]+)|(?:[^\s'"\\;&|<>()`]|\\.?|'[^']*+'?|"(?:[^"\\]|\\.)*+"?)++"""
# A backslash before a letter stays, since on Windows it is part of a path.
_QUOTING = r"""(?s)\$?'([^']*+)'?|"((?:[^"\\]|\\.)*+)"?|\\\n|\\([^\w.])"""
# A command with its comment or here-document, any `| xargs` or `| sh` after it, and its operator.
_STATEMENT = r"""(?sx)(?:
    [^'"\\\n;&|<\#]++ | \\.? | '[^']*+'? | "(?:[^"\\]++|\\.?)*+"? | (?<!\S)\#[^\n]*+ | <<<
    | <<-?[ \t]*+['"\\]?([^\W\d]\w*+)[^\n]*+ (?:\n(?!\t*+\1(?![^\n]))[^\n]*+)*+ (?:\n[^\n]*+)?
    | [<\#] | (?<=>)& | \|(?=\s*+(?:xargs|sh|bash)\b)
)++ (?:&&|\|\|)?"""
_KEYWORDS = ("do", "then", "else", "elif", "if", "while", "until", "!", "{")


class Word(NamedTuple):
    """One word of a command. `text` is without its quotes, and `source` is as it was written."""

    text: str
    source: str
    start: int = 0  # its offset in the script that it was read from


class Redirection(NamedTuple):
    operator: str  # such as ">", ">>" or "<"
    target: Word


class Command(NamedTuple):
    """One simple command. It has no words if it only assigns, or only redirects."""

    words: list[Word]
    assignments: Sequence[Word] = ()
    redirections: Sequence[Redirection] = ()
    here_document: str = ""  # or its here-string
    operator: str = ""  # the one that follows it, such as "&&" or "|"
    is_nested: bool = False  # it is inside a substitution
    subshells: tuple[int, ...] = ()  # the offset of each subshell or substitution around it

    @property
    def texts(self) -> list[str]:
        """Its words, without their quotes."""
        return [word.text for word in self.words]

    @property
    def program(self) -> str:
        """Its program's name, without any directory or `.exe`."""
        return program_name(self.words[0].text) if self.words else ""


def program_name(path: str) -> str:
    """Return a program's name, without any directory or `.exe`."""
    return path.rpartition("/")[2].rpartition("\\")[2].removesuffix(".exe")


@lru_cache(maxsize=16)
def commands_in(script: str) -> tuple[Command, ...]:
    """Return the simple commands of a script, in the order in which they are written.

    Text that does not parse, such as another shell's, is split into words at its operators.
    """
    root = _parse(script)
    if root is None:
        return tuple(_split_at_operators(script))
    return tuple(_commands_below(root, script))


def statements_in(script: str) -> list[str]:
    """Cut a script of any length into its commands' texts, without parsing it."""
    return [statement[0] for statement in re.finditer(_STATEMENT, script)]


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
    plain = script
    for name in ("files", "dirs", "project"):
        plain = plain.replace(f"{{{name}}}", f"_{name}_")
    if not plain.isascii() or "\0" in plain:
        plain = re.sub(r"[^\x01-\x7f]", "_", plain)
    root = _parser().parse(plain.encode()).root_node
    return None if root.has_error else root


def _is_mostly_here_document(script: str) -> bool:
    opening = re.search(r"""<<-?\s*['"]?(\w+)""", script[: MAX_PARSED // 2])
    end = script.find(f"\n{opening[1]}\n") if opening else 0
    return bool(opening) and (end < 0 or end > len(script) - MAX_PARSED // 2)


class _Place(NamedTuple):
    """A node of the tree, and what its surroundings mean for the command in it."""

    node: Node
    is_nested: bool = False
    operator: str = ""
    redirects: Sequence[Node] = ()
    subshells: tuple[int, ...] = ()


def _commands_below(root: Node, script: str) -> Iterator[Command]:
    """Walk the tree without recursion, since a long `a && b && ...` nests as deep as it is long."""
    pending = [_Place(root)]
    while pending:
        place = pending.pop()
        if command := _command_at(place, script):
            yield command._replace(
                operator=command.operator or place.operator,
                is_nested=place.is_nested,
                subshells=place.subshells,
            )
        pending += _places_below(place)


def _places_below(place: _Place) -> Iterator[_Place]:
    """Yield a node's children, the last one first."""
    node, is_nested, operator, redirects, subshells = place
    kind, body = node.type, None
    if kind == "redirected_statement":
        body = node.child_by_field_name("body")
        redirects = [*node.children_by_field_name("redirect"), *redirects] if body else ()
    elif kind in _LISTS:  # the grammar gives the last command's redirections to the whole list
        body = node.children[-1]
    is_nested |= kind in _SUBSTITUTIONS
    if kind in (*_SUBSTITUTIONS, "subshell"):
        subshells = (*subshells, node.start_byte)
    for child in reversed(node.children):
        if child.type in _OPERATORS:
            operator = child.type
        elif child.child_count:
            yield _Place(child, is_nested, operator, redirects if child == body else (), subshells)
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
            if any(child.type == "pipeline" for child in node.children):  # `cat <<END | sh`
                command = command._replace(operator="|")
        elif node.type == "herestring_redirect":
            command = command._replace(here_document=_word(node.children[-1], script).text)
        elif targets := node.children_by_field_name("destination"):
            # The grammar gives the words after `> file` to the redirection too.
            target, *words = (_word(each, script) for each in targets)
            operator = next(child.type for child in node.children if not child.is_named)
            redirections = [*command.redirections, Redirection(operator, target)]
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
        source, operator = token[0], token[1]
        if not operator and redirecting:
            redirections.append(Redirection(redirecting, Word(_unquoted(source), source)))
        elif not operator:
            if words or source not in _KEYWORDS:
                words.append(Word(_unquoted(source), source, token.start()))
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
    quote, between = source[0], source[1:-1]
    is_one_string = quote in "'\"" and source[1:].endswith(quote) and quote not in between
    if is_one_string and (quote == "'" or "\\" not in between):
        return between

    def inside(quoted: re.Match[str]) -> str:
        if quoted[2] is not None:
            return re.sub(r'\\([$`"\\])', r"\1", quoted[2])
        return quoted[1] or quoted[3] or ""

    return re.sub(_QUOTING, inside, source)
