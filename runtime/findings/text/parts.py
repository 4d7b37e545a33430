"""What the readers of text share: pieces of patterns, and the parts of an ordinary message.

Every pattern starts at the start of a line and repeats within bounds, which keeps the time linear.
Patterns are compiled on first use, because most output has one form and the hook is in a hurry.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from hookseal.adapters.calls import Finding, Severity

IsFile = Callable[[str], bool]

FILE = r"(?P<file>(?:[A-Za-z]:(?=[\\/]))?[^\s:][^:\n]{0,1000}+)"
LINE = r"(?P<line>[0-9]{1,9})"
COLUMN = r"(?P<column>[0-9]{1,9})"
CELL = r"(?::cell [0-9]{1,9})?"
REST = r"(?P<rest>[^\n]{0,2000}+)"
CODE = r"[A-Z]{1,8}[0-9]{1,5}"
LEVEL = r"(?i:(?:fatal )?error|fatal|warning|warn|note|info|help|hint|style)"
MAX_DETAIL_LINES = 40

_MAX_MATCHES = 250_000
_BEFORE_MESSAGE = (
    rf"(?:(?P<level>{LEVEL})(?:\[(?P<tag>[^\]\s]{{1,80}})\]:?|:| (?={CODE}:)) *)?"
    rf"(?:(?P<code>{CODE}):? +|(?P<name>[a-z0-9]{{1,30}}(?:-[a-z0-9]{{1,30}}){{1,9}}): )?"
    r"(?P<fixable>\[\*\] )?"
)
# Remarks that say nothing about the finding that they are under.
_BOILERPLATE = (
    r"(?:(?:note|help): )?(?:for (?:further|more) information|[Ss]ee (?:issue #|<?https?:)"
    r"|`#\[(?:warn|deny|forbid)\(|`-[DWF] |to override `-[DWF] |requested on the command line"
    r"|the lint level is defined here|this (?:error|warning) originates in"
    r"|each undeclared identifier is reported|This is an? [\w-]+ fix and |Revealed type is )"
)


class TooManyLinesError(Exception):
    """More lines resemble findings than are worth the time to look at."""


def matches(pattern: str, text: str) -> Iterator[re.Match[str]]:
    """Yield the matches of a pattern, and raise TooManyLinesError after too many."""
    for count, match in enumerate(re.finditer(pattern, text, re.MULTILINE)):
        if count == _MAX_MATCHES:
            raise TooManyLinesError
        yield match


def looks_like_path(name: str) -> bool:
    """Return whether a name is likely a path, and not a sentence, source, a time or a host."""
    if re.search(r'["<>|*?=`\t]|^[0-9]* *[-+#] |^[0-9]+ |^\[\w+\] |\.(?:com|org|net|io)$', name):
        return False
    if re.search(r"\.[A-Za-z][\w+]{0,11}$|[a-z]file$", name[-13:]):
        return True
    return "/" in name and " " not in name and not name[-1].isdigit()


def severity_of(level: str | None) -> Severity:
    if not level or re.search("(?i)error|fatal", level):
        return "error"
    return "warning"


def read_message(file: str, line: str, text: str, column: int | None) -> Finding | None:
    """Read `error[rule]: CODE [*] message [rule]`. Return None for a note on another finding."""
    head = re.match(_BEFORE_MESSAGE, text)
    assert head is not None  # every part is optional
    level = (head["level"] or "").lower()
    message = text[head.end() :].rstrip()
    rule = head["tag"] or head["code"] or head["name"] or ""
    if not rule and (tail := re.search(r" \[([\w@/.,=+-]{2,80})\]$", message[-84:])):
        rule, message = tail[1], message[: -len(tail[0])]
    # shellcheck calls its mildest findings notes; anyone else's note explains an earlier line.
    if level in ("note", "help") and not re.fullmatch(CODE, rule):
        return None
    fixable = bool(head["fixable"])
    return Finding(file, int(line), rule, message, severity_of(level), fixable, column=column)


def unformatted(file: str, rule: str) -> Finding:
    """Return the finding for a file that a formatter would change."""
    return Finding(file, None, rule, "File would be reformatted", "error", True)


def column_of(match: re.Match[str]) -> int | None:
    return int(match["column"]) if match["column"] else None


def lines_after(match: re.Match[str], start: str, most: int = MAX_DETAIL_LINES) -> list[str]:
    """Return the lines under a match, for as long as they begin with the pattern `start`."""
    pattern = re.compile(rf"[^\n]*+((?:\n(?={start})[^\n]*+){{0,{most}}})")
    block = pattern.match(match.string, match.end())
    assert block is not None  # every part is optional
    return [line[:2000] for line in block[1].split("\n")[1:]]


def detail_of(remarks: Iterable[str]) -> str:
    """Return a finding's detail: a line for each remark that is not empty or boilerplate."""
    lines = (remark.strip() for remark in remarks)
    return "\n".join(line for line in lines if line and not re.match(_BOILERPLATE, line))
