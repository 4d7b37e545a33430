"""Findings in the text that compilers and linters print: one function for each form.

Every pattern starts at the start of a line and repeats within bounds, which keeps the time linear.
Patterns are compiled on first use, because most output has one form and the hook is in a hurry.
"""

import re
from collections.abc import Callable, Iterator

from hookseal.adapters.calls import Finding

IsFile = Callable[[str], bool]

_CANDIDATES = 250_000
_FILE = r"(?P<file>(?:[A-Za-z]:(?=[\\/]))?[^\s:][^:\n]{0,1000}+)"
_LINE = r"(?P<line>[0-9]{1,9})"
_CELL = r"(?::cell [0-9]{1,9})?"
_COLUMN = r"(?P<column>(?:[:.-][0-9]{1,9}){0,3})"
_REST = r"(?P<rest>[^\n]{0,2000}+)"
_CODE = r"[A-Z]{1,8}[0-9]{1,5}"
_LEVEL = r"(?i:(?:fatal )?error|fatal|warning|warn|note|info|help|hint|style)"
_CARETS = r"\n[ \t]*+[\^~]"
_BEFORE_MESSAGE = (
    rf"(?:(?P<level>{_LEVEL})(?:\[(?P<tag>[^\]\s]{{1,80}})\]:?|:| (?={_CODE}:)) *)?"
    rf"(?:(?P<code>{_CODE}):? +|(?P<name>[a-z0-9]{{1,30}}(?:-[a-z0-9]{{1,30}}){{1,9}}): )?"
    r"(?P<fixable>\[\*\] )?"
)


class TooManyLinesError(Exception):
    """More lines resemble findings than are worth the time to look at."""


def read_text(text: str, is_file: IsFile) -> Iterator[Finding]:
    """The findings in every form that the text has.

    `is_file` says whether a name is certainly a file; other names must look like one.
    """
    for sign, form in _FORMS:
        if sign in text:
            yield from form(text, is_file)


def _matches(pattern: str, text: str) -> Iterator[re.Match[str]]:
    for count, match in enumerate(re.finditer(pattern, text, re.MULTILINE)):
        if count == _CANDIDATES:
            raise TooManyLinesError
        yield match


def _looks_like_path(name: str) -> bool:
    """Tell a path from a sentence, a quoted line of source, a time or a host."""
    if re.search(r'["<>|*?=`\t]|^[0-9]* *[-+#] |^[0-9]+ |^\[\w+\] |\.(?:com|org|net|io)$', name):
        return False
    if re.search(r"\.[A-Za-z][\w+]{0,11}$|[a-z]file$", name[-13:]):
        return True
    return "/" in name and " " not in name and not name[-1].isdigit()


def _severity(level: str | None) -> str:
    if not level or re.search("(?i)error|fatal", level):
        return "error"
    return "warning"


def _described(file: str, line: str, text: str) -> Finding | None:
    """Split `error[rule]: CODE [*] message [rule]`. A remark on another finding gives None."""
    head = re.match(_BEFORE_MESSAGE, text)
    assert head is not None  # every part is optional
    level = (head["level"] or "").lower()
    message = text[head.end() :].rstrip()
    rule = head["tag"] or head["code"] or head["name"] or ""
    if not rule and (tail := re.search(r" \[([\w@/.,=+-]{2,80})\]$", message[-84:])):
        rule, message = tail[1], message[: -len(tail[0])]
    # shellcheck calls its mildest findings notes; anyone else's note explains an earlier line.
    if level in ("note", "help") and not re.fullmatch(_CODE, rule):
        return None
    return Finding(file, int(line), rule, message, _severity(level), bool(head["fixable"]))


def _colon_lines(text: str, is_file: IsFile) -> Iterator[Finding]:
    """`file:line[:column]: message`, and tsc's pretty `file:line:column - message`."""
    pattern = (
        rf"^(?<!^Did you mean:\n){_FILE}{_CELL}:{_LINE}{_COLUMN}(?P<gap>: | - |:| ){_REST}"
        rf"(?!{_CARETS})"  # a line with carets under it is quoted source
        # mypy --pretty wraps the message, then quotes the source.
        rf"(?P<wrapped>(?:\n(?![^\n:]{{1,1000}}+:[0-9]) ?\S[^\n]{{0,500}}+){{1,12}}"
        rf"(?=\n    [^\n]{{0,500}}+\n    ++\^))?"
    )
    for match in _matches(pattern, text):
        rest = match["rest"].strip()
        if match["wrapped"] and re.match(_LEVEL, rest):
            rest += match["wrapped"].replace("\n", " ")
        if not _is_diagnostic(match, rest, is_file):
            continue
        if finding := _described(match["file"], match["line"], rest):
            yield finding


def _is_diagnostic(match: re.Match[str], rest: str, is_file: IsFile) -> bool:
    name = match["file"]
    # Python's own warnings, Ruby's stack frames and biome's headings have this shape too.
    if not rest or rest.endswith("━") or re.match(r"\w{1,40}Warning: |in [`']", rest):
        return False
    if _has_usual_shape(match, rest) and _looks_like_path(name):
        return True
    return is_file(name)


def _has_usual_shape(match: re.Match[str], rest: str) -> bool:
    """Whether a line has a level or a rule's code, or is punctuated as compilers do it."""
    if re.match(rf"{_LEVEL}\b|{_CODE}\b", rest):
        return True
    if match["gap"] != ": ":
        return False
    return bool(match["column"]) or " " not in match["file"]


def _bracket_lines(text: str, is_file: IsFile) -> Iterator[Finding]:
    """tsc's `file(line,column): error TS2322: message`."""
    pattern = (
        r"^(?P<file>(?:[A-Za-z]:(?=[\\/]))?[^\s:][^:\n]{0,1000}?)"
        rf"\({_LINE}(?:,[0-9]{{1,9}}){{0,3}}\) ?: (?={_LEVEL}\b){_REST}(?!{_CARETS})"
    )
    for match in _matches(pattern, text):
        finding = _described(match["file"], match["line"], match["rest"])
        if finding and (_looks_like_path(finding.file) or is_file(finding.file)):
            yield finding


def _arrow_blocks(text: str, is_file: IsFile) -> Iterator[Finding]:
    """ruff's and rustc's heading, with ` --> file:line:column` under it."""
    pattern = rf"^(?=\S){_REST}[^\n]*+\n *+--> {_FILE}{_CELL}:{_LINE}"
    for match in _matches(pattern, text):
        if match["rest"].startswith("unformatted: "):
            yield _unformatted(match["file"], "unformatted")
        elif finding := _described(match["file"], match["line"], match["rest"]):
            yield finding


def _file_groups(text: str, is_file: IsFile) -> Iterator[Finding]:
    """eslint's file name, with `  line:column  severity  message  rule` rows under it."""
    row = rf" ++{_LINE}:[0-9]{{1,9}} ++(?P<level>error|warning|✖|⚠) ++{_REST}"
    file = ""
    for match in _matches(rf"^(?:(?P<file>\S[^\n]{{0,1000}}+)\n)?{row}", text):
        # The last line of a long message can stand where a file's name would.
        name = match["file"]
        if name and (_looks_like_path(name) or is_file(name)):
            file = name
        message, _, rule = match["rest"].rstrip().rpartition("  ")
        if not message or " " in rule:
            message, rule = match["rest"], ""
        # eslint says so when handed a file that it was told to leave alone.
        if file and not message.startswith("File ignored "):
            severity = "error" if match["level"] in ("error", "✖") else "warning"
            yield Finding(file, int(match["line"]), rule, message, severity)


def _shellcheck_blocks(text: str, is_file: IsFile) -> Iterator[Finding]:
    """`In file line N:`, the source, then `^-- SC2086 (info): message` for each finding."""
    pattern = (
        rf"^In (?P<file>[^\n]{{1,1000}}) line {_LINE}:$"
        rf"|^[ \t]*+\^-*+\^? (?P<rule>SC[0-9]{{4}})(?: \((?P<level>[a-z]{{1,9}})\))?: {_REST}"
    )
    file, line = "", 0
    for match in _matches(pattern, text):
        if match["file"]:
            file, line = match["file"], int(match["line"])
        elif file:
            yield Finding(file, line, match["rule"], match["rest"], _severity(match["level"]))


def _biome_blocks(text: str, is_file: IsFile) -> Iterator[Finding]:
    """`file:line:column rule  FIXABLE  ━━━`, with a marked message under it."""
    pattern = (
        rf"^(?P<file>\S[^\n━]{{0,1000}}?)(?::{_LINE}:[0-9]{{1,9}})? (?P<rule>[\w/]{{1,100}}+) "
        rf"(?P<fixable> FIXABLE  )?━++\n\n  (?P<mark>\S) {_REST}"
    )
    for match in _matches(pattern, text):
        line = int(match["line"]) if match["line"] else None
        severity = "error" if match["mark"] in "\N{MULTIPLICATION SIGN}✖" else "warning"
        fixable = bool(match["fixable"])
        if match["rule"] == "format":
            yield _unformatted(match["file"], "format")
        else:
            yield Finding(match["file"], line, match["rule"], match["rest"], severity, fixable)


def _unformatted(file: str, rule: str) -> Finding:
    return Finding(file, None, rule, "File would be reformatted", "error", True)


def _prettier_lines(text: str, is_file: IsFile) -> Iterator[Finding]:
    """`[warn] file`, and `[error] file: SyntaxError: message (line:column)`."""
    pattern = rf"^\[warn\] (?P<name>[^\n]{{1,1000}}+)$|^\[error\] {_FILE}: (?=\w*Error: ){_REST}"
    for match in _matches(pattern, text):
        if name := match["name"]:
            if is_file(name) or _is_prettier_path(name, text):
                yield _unformatted(name, "prettier")
        elif place := re.search(rf" \({_LINE}:[0-9]{{1,9}}\)$", match["rest"]):
            message = match["rest"][: place.start()]
            yield Finding(match["file"], int(place["line"]), "prettier", message)


def _is_prettier_path(name: str, text: str) -> bool:
    """Tell Prettier's `[warn] a.js` from any logger's `[warn] could not read a.js`."""
    if not _looks_like_path(name):
        return False
    may_be_sentence = re.search(r"^[^/\\]* |: ", name)
    return not may_be_sentence or "Prettier" in text[-200:]


def _reformat_lines(text: str, is_file: IsFile) -> Iterator[Finding]:
    """What black, and `ruff format --check` before it printed blocks, say of a file."""
    pattern = (
        r"^(?:Would reformat:|would reformat) (?P<name>[^\n]{1,1000}+)$"
        rf"|^error: Failed to parse {_FILE}:{_LINE}:[0-9]{{1,9}}: {_REST}"
    )
    for match in _matches(pattern, text):
        if match["name"]:
            yield _unformatted(match["name"], "unformatted")
        elif match["file"].endswith((".py", ".pyi")):  # not a broken ruff.toml
            yield Finding(match["file"], int(match["line"]), "invalid-syntax", match["rest"])


# Each form, after a piece of text that it cannot do without.
_FORMS: tuple[tuple[str, Callable[[str, IsFile], Iterator[Finding]]], ...] = (
    (":", _colon_lines),
    (")", _bracket_lines),
    ("--> ", _arrow_blocks),
    ("\n ", _file_groups),
    (" SC", _shellcheck_blocks),
    ("━", _biome_blocks),
    ("] ", _prettier_lines),
    ("r", _reformat_lines),
)
