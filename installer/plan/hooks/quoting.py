"""Command lines as each agent's shell reads them. Pure functions, whatever the platform."""

import re
import shlex
from collections.abc import Sequence

_PLAIN = re.compile(r"[A-Za-z0-9_+=:./-]+")
_AFTER_POWERSHELL = r"; if \((?:\$LASTEXITCODE|-not \$\?)\) \{ throw .*"
_IF_FAILED_IN_CMD = " & if errorlevel 1"


def quote_sh(word: str) -> str:
    """Quote a word for sh.

    Gemini and Qwen expand `$VAR` even inside single quotes, so every `$` ends its quotes. fish,
    which an agent may use as the login shell, reads a backslash there before another or a quote.
    """
    if _PLAIN.fullmatch(word.replace(",", "").replace("@", "")) and not word.startswith("="):
        return word
    spellings = {"'": "'\"'\"'", "$": "$''", "\\": "'\\\\'"}
    return "'" + re.sub(r"['$]|\\(?=[\\']|\Z)", lambda match: spellings[match[0]], word) + "'"


def quote_powershell(word: str) -> str:
    """Quote a word for PowerShell."""
    # It splits `-a.b` and `-a:b` in two, reads numbers, and takes curly quotes for straight ones.
    if _PLAIN.fullmatch(word) and not re.match(r"-.*[.:]|--?$|[\d.+][^:]*$", word):
        return word
    return "'" + re.sub("['\u2018-\u201b]", lambda quote: quote[0] * 2, word) + "'"


def quote_cmd(word: str) -> str:
    """Quote a word for the program's own parser, then escape all that cmd.exe would act on."""
    if _PLAIN.fullmatch(word.replace("\\", "")):
        return word
    quoted = re.sub(r'(\\*)("|\Z)', _escape_quote, word)
    if not re.search(r'["%!]', word):
        return f'"{quoted}"'
    return re.sub(r'[()%!^"<>&|]', r"^\g<0>", f'"{quoted}"')


def _escape_quote(match: re.Match[str]) -> str:
    """Double the backslashes before a quote or the word's end, and escape the quote."""
    backslashes, quote = match.groups()
    if quote:
        return backslashes * 2 + '\\"'
    return backslashes * 2


def join(argv: Sequence[str], shell: str) -> str:
    """Return one command line that gives a program these arguments.

    `shell` is "sh", "none" (split as sh would, but not run by it), "powershell" or "cmd". A program
    that starts with `~/` is left for the shell to find in the home folder.
    """
    if shell == "powershell":
        return "& " + " ".join(map(quote_powershell, argv))
    if shell == "cmd":
        return " ".join(map(quote_cmd, argv))
    words = [quote_sh(word) for word in argv]
    if argv and argv[0].startswith("~/"):
        words[0] = "~/" + quote_sh(argv[0][2:])
    return " ".join(words)


def join_without_call_operator(argv: Sequence[str]) -> str:
    """Return a PowerShell command that runs with or without `&` before it.

    It also runs in sh, unless a word has an apostrophe. A program that starts with a quote would
    need the call operator, so the quotes start after the drive.
    """
    program = argv[0].replace("\\", "/")
    if not _PLAIN.fullmatch(program):
        start = program.index("/") + 1
        quote = '"' if "'" in program else "'"
        rest = re.sub("[`$]", r"`\g<0>", program[start:]) if quote == '"' else program[start:]
        program = f"{program[:start]}{quote}{rest}{quote}"
    return " ".join([program, *map(quote_powershell, argv[1:])])


def or_else(command: str, message: str, shell: str, to_stderr: bool = False) -> str:
    """Return the command, made to print any `message` and exit 0 if it fails or is missing."""
    if shell == "powershell":
        stream = "Error" if to_stderr else "Out"
        print_message = f"[Console]::{stream}.WriteLine({quote_powershell(message)})"
        fallback = print_message if message else ""
        # Not $LASTEXITCODE: Grok skips a command that names a variable which is not set.
        return f"try {{ {command}; if (-not $?) {{ throw }} }} catch {{ {fallback} }}; exit 0"
    redirection = " >&2" if to_stderr else ""
    if shell == "cmd":
        # The quotes get a caret too, since between quotes cmd.exe would print the other carets.
        text = re.sub(r'[()%!^<>&|"]', r"^\g<0>", message)
        fallback = f"echo {text}{redirection}" if message else "cd ."  # a bare echo prints text
        return f"{command}{_IF_FAILED_IN_CMD} ({fallback} & exit 0)"
    fallback = f"echo {quote_sh(message)}{redirection}" if message else "true"
    return f"{command} || {fallback}"


def grouped(command: str) -> str:
    """Return an sh list as one command, so that a here-document after it goes to the whole list."""
    return f"{{ {command}; }}"


def split(command: str) -> list[str]:
    """Return the words of a command that this module joined, without what was put around it."""
    if found := re.fullmatch(rf"(?s)(?:try \{{ )?& (.*?)(?:{_AFTER_POWERSHELL})?", command):
        return _split_powershell(found[1])
    if command.endswith(" & exit 0)"):
        command = command.rpartition(_IF_FAILED_IN_CMD)[0]
    if found := re.fullmatch(r"""(?s)([A-Za-z]:/)(?:'([^']*)'|"([^"]*)"|(\S*))(.*)""", command):
        drive, single, double, bare, rest = found.groups("")
        words = [drive + single + re.sub("`(.)", r"\1", double) + bare, *_split_powershell(rest)]
    elif re.match(r'\^?"?[A-Za-z]:\\', command):
        words = _split_cmd(command)
    else:
        try:
            words = shlex.split(command.removeprefix("{ "))
        except ValueError:
            return []
    if "||" in words:  # what follows is the fallback that `or_else` added
        return words[: words.index("||")]
    return words


def _split_powershell(command: str) -> list[str]:
    words = re.findall(r"'((?:[^']|'')*)'|(\S+)", command)
    return [bare or quoted.replace("''", "'") for quoted, bare in words]


def _split_cmd(command: str) -> list[str]:
    plain = re.sub(r'"[^"]*"|\^(.)', lambda match: match[1] or match[0], command)
    words = re.findall(r'"((?:[^"\\]|\\.)*)"|(\S+)', plain)
    return [bare or _unescape(quoted) for quoted, bare in words]


def _unescape(quoted: str) -> str:
    return re.sub(r'(\\+)("|\Z)', lambda m: m[1][: len(m[1]) // 2] + m[2], quoted)
