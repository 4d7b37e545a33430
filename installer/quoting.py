"""Command lines as each agent's shell reads them. Pure functions, whatever the platform."""

import re
import shlex
from collections.abc import Sequence
from functools import lru_cache

_PLAIN = re.compile(r"[A-Za-z0-9_+=:./-]+")


def quote_sh(word: str) -> str:
    """Gemini and Qwen expand `$VAR` even inside single quotes, so every `$` ends its quotes."""
    if _PLAIN.fullmatch(word.replace(",", "").replace("@", "")) and not word.startswith("="):
        return word
    return "'" + word.replace("'", "'\"'\"'").replace("$", "$''") + "'"


def quote_powershell(word: str) -> str:
    # It splits `-a.b` and `-a:b` in two, and takes curly quotes for straight ones.
    if _PLAIN.fullmatch(word) and not re.match(r"-.*[.:]|--?$|[\d.+]", word):
        return word
    return "'" + re.sub("['\u2018-\u201b]", lambda quote: quote[0] * 2, word) + "'"


def quote_cmd(word: str) -> str:
    """Quoted for the program's own parser; then all that cmd.exe would act on gets a caret."""
    if _PLAIN.fullmatch(word.replace("\\", "")):
        return word
    quoted = re.sub(r'(\\*)("|\Z)', lambda m: m[1] * 2 + ('\\"' if m[2] else ""), word)
    if not re.search(r'["%!]', word):
        return f'"{quoted}"'
    return re.sub(r'[()%!^"<>&|]', r"^\g<0>", f'"{quoted}"')


def join(argv: Sequence[str], shell: str) -> str:
    """`shell` is "sh", "none" (split as sh would, but not run by it), "powershell" or "cmd"."""
    if shell == "powershell":
        return "& " + " ".join(map(quote_powershell, argv))
    return " ".join(map(quote_cmd if shell == "cmd" else quote_sh, argv))


def or_else(command: str, message: str, shell: str, to_stderr: bool = False) -> str:
    """The command, printing `message` and exiting 0 if it fails or its program is missing."""
    if shell == "powershell":
        say = f"[Console]::{'Error' if to_stderr else 'Out'}.WriteLine({quote_powershell(message)})"
        return f"try {{ {command}; if ($LASTEXITCODE) {{ throw }} }} catch {{ {say} }}; exit 0"
    text = re.sub(r"[()%!^<>&|]", r"^\g<0>", message) if shell == "cmd" else quote_sh(message)
    return f"{command} || echo {text}{' >&2' * to_stderr}"


def split(command: str) -> list[str]:
    """The words of a command that `join` made, without what `or_else` put around it."""
    if found := re.fullmatch(r"(?:try \{ )?& (.*?)(?:; if \(\$LASTEXITCODE\).*)?", command, re.S):
        words = re.findall(r"'((?:[^']|'')*)'|(\S+)", found[1])
        return [bare or quoted.replace("''", "'") for quoted, bare in words]
    if re.match(r'\^?"?[A-Za-z]:\\', command):
        plain = re.sub(r'"[^"]*"|\^(.)', lambda match: match[1] or match[0], command)
        found_words = re.findall(r'"((?:[^"\\]|\\.)*)"|(\S+)', plain)
        words = [bare or _unescape(quoted) for quoted, bare in found_words]
    else:
        try:
            words = list(_split_sh(command))
        except ValueError:
            return []
    return words[: words.index("||")] if "||" in words else words


@lru_cache(maxsize=256)
def _split_sh(command: str) -> tuple[str, ...]:
    return tuple(shlex.split(command))


def _unescape(quoted: str) -> str:
    return re.sub(r'(\\+)("|\Z)', lambda m: m[1][: len(m[1]) // 2] + m[2], quoted)
