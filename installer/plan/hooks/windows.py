"""The launcher's command line for an agent on Windows.

No quoting there survives every way in which agents start a shell: some put backslashes before the
quotes that they hand to cmd.exe, PowerShell 5.1 drops those within an argument, and Git Bash
rewrites what looks like a path. So a word that is at risk is escaped, and the launcher restores it.
"""

import ntpath
import re
import sys
from collections.abc import Sequence

from hookseal.installer.plan.hooks import quoting
from hookseal.runtime.arguments import ESCAPED

_BARE = r"A-Za-z0-9_+:./-"
# Gemini and Qwen expand variables wherever they stand.
_AT_RISK_IN_POWERSHELL = r'^$|^--%$|["\r\n\u2018-\u201e]|\s.*\\$|\$[\w{]'
# An agent that likes Git Bash may use PowerShell without it, and one that likes cmd.exe, either.
_AT_RISK_IN_SH = rf"{_AT_RISK_IN_POWERSHELL}|'|\\\\|\\$|^/|=/"
_AT_RISK = {
    "powershell": _AT_RISK_IN_POWERSHELL,
    "sh": _AT_RISK_IN_SH,
    "cmd": rf"{_AT_RISK_IN_SH}|[^={_BARE}]|^=|^-.*[.:]",
}


def windows_command(argv: Sequence[str], shell: str, adds_call_operator: bool = False) -> str:
    """Return the command that starts the launcher, by its absolute path, in an agent's `shell`.

    A command for "sh" also runs in PowerShell. A command for "cmd" runs in all three shells, if it
    has no double quotes.
    """
    if shell == "none":
        return quoting.join(argv, shell)
    program, *words = _with_escapes(argv, shell)
    if shell == "cmd":
        return " ".join([path_for_cmd(program), *words])
    if shell == "sh" or adds_call_operator:
        return quoting.join_without_call_operator([program, *words])
    return quoting.join([program, *words], shell)


def committed_powershell(argv: Sequence[str]) -> str:
    """Return a project's command, which looks on PATH, in the .venv and in the main checkout's."""
    name, *words = _with_escapes(argv, "powershell")
    if ntpath.dirname(name):
        return quoting.join([name, *words], "powershell")

    def first_of(*places: str) -> str:
        return f"@(Get-Command {', '.join(places)} -Type Application -ErrorAction Ignore)[0]"

    script = ".venv/Scripts/" + name.replace("'", "''")
    near = first_of(quoting.quote_powershell(name), f"'./{script}'")
    far = first_of(
        f"('./' + (git rev-parse --show-cdup) + '{script}')",
        f"((git rev-parse --git-common-dir) + '/../{script}')",
    )
    arguments = " ".join(map(quoting.quote_powershell, words))
    return f"$run = {near}; if (-not $run) {{ $run = {far} }}; & $run {arguments}"


def _with_escapes(argv: Sequence[str], shell: str) -> list[str]:
    """Return the launcher's words, with `ESCAPED` after the agent's name if any are escaped."""
    start = argv.index("--agent") + 2
    at_risk = re.compile(_AT_RISK[shell])
    if not any(map(at_risk.search, argv[start:])):
        return list(argv)
    escaped = [_escaped(word, bool(at_risk.search(word))) for word in argv[start:]]
    return [*argv[:start], ESCAPED, *escaped]


def _escaped(word: str, is_at_risk: bool) -> str:
    """Write a word's risky bytes as `_2A`, since no shell acts on an underscore."""
    special = r"_(?=[0-9A-F]{2})"
    if is_at_risk:
        special += rf"|[^{_BARE}]|^[/-]"

    def in_hex(match: re.Match[str]) -> str:
        return "".join(f"_{byte:02X}" for byte in match[0].encode(errors="surrogatepass"))

    return re.sub(special, in_hex, word or "\0")


def path_for_cmd(program: str) -> str:
    """Return a path for cmd.exe, in a spelling that needs no quotes if there is one."""
    folder, name = ntpath.split(program)
    for spelling in (program, ntpath.join(_short_path(folder), name)):
        path = spelling.replace("\\", "/")
        if re.fullmatch(rf"[A-Za-z]:[~{_BARE}]+", path):
            return path
    return quoting.quote_cmd(program)


def _short_path(folder: str) -> str:
    """Return a folder's short name, as in `C:/PROGRA~1`, if its drive keeps short names."""
    if sys.platform == "win32":
        import ctypes

        buffer = ctypes.create_unicode_buffer(32_768)
        if ctypes.windll.kernel32.GetShortPathNameW(folder, buffer, len(buffer)):
            return buffer.value
    return folder


def usual_spelling(program: str) -> str:
    """On Windows, return a command's absolute path with backslashes and without short names.

    Each shell gets a spelling of its own, which must not pass from one agent's entry to another's.
    """
    if sys.platform == "win32" and ntpath.isabs(program):
        import ctypes

        program = ntpath.normpath(program)
        buffer = ctypes.create_unicode_buffer(32_768)
        if "~" in program and ctypes.windll.kernel32.GetLongPathNameW(program, buffer, len(buffer)):
            return buffer.value
    return program
