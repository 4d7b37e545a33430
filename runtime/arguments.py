"""The launcher's command line. Installed commands are a stored format: only ever add to it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING

from hookseal.adapters.calls import EDITS
from hookseal.runtime.process.command import DIRS, FILES, script_index

if TYPE_CHECKING:
    from hookseal.adapters.protocol import HookProtocol
    from hookseal.runtime.project.shell import Word

USAGE = """\
usage: hookseal-run --agent AGENT [--seal SEAL | --name NAME --event EVENT]
                    [--scope SCOPE] [--only-in FOLDER] [--gate] CHECK [--then CHECK]...

Reads an agent's payload on stdin, runs the checks in order, and answers in that agent's form.
`hook install` writes this command for you.

CHECK: [--on EVENT] [--tools KIND,...] [--match REGEX] [--command-match REGEX]
       [--files GLOB]... [--exclude GLOB]...
       [--timeout SECONDS] [--scan COMMAND | --no-scan] [--protocol claude] [--on-error deny]
       [--report new|all] [--fail-on-output] [--cwd FOLDER] [--nearest NAME]... [--found FOLDER]
       (-- WORD... | --shell TEXT | --handler MODULE:FUNCTION | --deny REASON | --ask REASON)

After --escaped, `_2A` in an argument stands for the byte 2A.
"""
THEN = "--then"
# Every entry written after the first release has these words. To that release's launcher they only
# repeat a default, so a teammate who has not upgraded keeps their hooks.
MARK = ["--protocol", "hookseal"]
# In the words after this, `_2A` stands for the byte 2A. It is for shells that lose quotes.
ESCAPED = "--escaped"
_OF_ENTRY = ("--agent", "--name", "--event", "--scope", "--only-in")
_OF_CHECK = (
    *("--on", "--match", "--scan", "--protocol", "--on-error", "--report", "--cwd"),
    *("--found", "--handler", "--shell", "--deny", "--ask", "--command-match"),
)
# A check with this for `--on` never runs. It has its entry record what its `--tools` change, in
# words that the first release's launcher reads and passes over.
RECORD = "record"


class Check(SimpleNamespace):
    """One hook as the launcher knows it. It has one of the first five."""

    words: tuple[str, ...] = ()
    shell = ""
    handler = ""
    deny = ""
    ask = ""
    on = ""  # the event that it was written for, if that is not the entry's
    tools: tuple[str, ...] = ()
    match = ""
    command_match = ""
    files: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    timeout: float = 30
    scan: str | None = ""  # "" makes the scan from the command, and None is no scan
    protocol = "hookseal"
    on_error = "allow"
    report = ""  # "new" or "all"; else "new" for an entry that keeps a record of the session
    fail_on_output = False
    cwd = ""  # a path from the project's root, with forward slashes
    nearest: tuple[str, ...] = ()
    found = ""  # the folder that held its program at install; `~` is the home

    def kinds(self, event: str) -> tuple[str, ...]:
        if self.command_match:
            return ("shell",)
        return self.tools or (EDITS if event == "post_tool" and not self.match else ())

    @property
    def is_rule(self) -> bool:
        """Whether it is only a reason to deny or to ask, and so starts no process."""
        return bool(self.deny or self.ask)

    @property
    def names_files(self) -> bool:
        """Whether its command has `{files}` or `{dirs}`."""
        return any(FILES in word or DIRS in word for word in (*self.words, self.shell))

    @property
    def needs_files(self) -> bool:
        """Whether it runs only if there are files for it."""
        return bool(self.files or self.nearest) or self.names_files

    @property
    def is_formatter(self) -> bool:
        return self.scan is None

    def checks_shell_edits(self, event: str) -> bool:
        """Whether it is a check on edits that also runs on the files which a shell call changed."""
        if (self.on or event) != "post_tool" or self.protocol != "hookseal" or self.match:
            return False
        if self.command_match:
            return self.needs_files
        return not self.tools or ("shell" in self.tools and self.needs_files)

    def is_about_edits(self, event: str, agent: HookProtocol) -> bool:
        """Whether it checks edited files. Rules, the gate and `hook check` all go by this."""
        if (self.on or event) != "post_tool":
            return False
        if kinds := self.kinds("post_tool"):
            return not set(kinds).isdisjoint(EDITS)
        if self.files:
            return True
        names = ["Edit", "Write"]  # Claude Code's, in which a `match` for any agent is written
        for name, its_kinds in agent.tools.items():
            if not set(its_kinds.split()).isdisjoint(EDITS):
                names.append(name)
        return any(re.search(self.match, name) for name in names)

    def but(self, **changes: object) -> Check:
        return Check(**{**vars(self), **changes})

    def with_commands_edited(self, edit: Callable[[list[Word]], list[Word]]) -> Check:
        """Return a copy in which the words of each simple command have been through `edit`."""
        from hookseal.runtime.project.shell import Word, with_commands_edited

        if self.shell:
            return self.but(shell=with_commands_edited(self.shell, edit))
        if script := script_index(self.words):
            edited = with_commands_edited(self.words[script], edit)
            return self.but(words=(*self.words[:script], edited))
        if not self.words:
            return self
        words = edit([Word(word, word) for word in self.words])
        return self.but(words=tuple(word.text for word in words))

    @property
    def label(self) -> str:
        if self.is_rule:
            return f"{'deny' if self.deny else 'ask'}: {self.deny or self.ask}"[:120]
        return (self.handler or self.shell or " ".join(self.words))[:120]

    def arguments(self) -> list[str]:
        options = [
            ("--on", self.on),
            ("--tools", ",".join(self.tools)),
            ("--match", self.match),
            ("--command-match", self.command_match),
            *(("--files", pattern) for pattern in self.files),
            *(("--exclude", pattern) for pattern in self.exclude),
            ("--timeout", "" if self.timeout == Check.timeout else f"{self.timeout:g}"),
            ("--scan", self.scan),
            ("--protocol", "" if self.protocol == Check.protocol else self.protocol),
            ("--on-error", "" if self.on_error == Check.on_error else self.on_error),
            ("--report", self.report),
            ("--cwd", self.cwd),
            *(("--nearest", name) for name in self.nearest),
            ("--found", self.found),
            ("--handler", self.handler),
            ("--shell", self.shell),
            ("--deny", self.deny),
            ("--ask", self.ask),
        ]
        words = ["--no-scan"] if self.scan is None else []
        if self.fail_on_output:
            words.append("--fail-on-output")
        words += [word for flag, value in options if value for word in (flag, value)]
        return [*words, "--", *self.words] if self.words else words


class Invocation(SimpleNamespace):
    """One entry: a tool's checks for one agent and event."""

    name = ""
    event = ""
    agent = "generic"
    scope = "user"
    only_in = ""  # the project that a user-scope entry is tied to
    gate = False
    marked = False  # it has `MARK`
    checks: tuple[Check, ...] = ()
    fault = ""  # why the rest of the command line could not be read

    @property
    def has_only_rules(self) -> bool:
        return bool(self.checks) and all(check.is_rule for check in self.checks)

    @property
    def is_for_any_project(self) -> bool:
        """Whether it may be started in a stranger's repository."""
        return self.scope == "user" and not self.only_in

    def but(self, **changes: object) -> Invocation:
        return Invocation(**{**vars(self), **changes})

    def arguments(self, seal: str = "") -> list[str]:
        if not seal:
            words = ["--name", self.name, "--event", self.event]
        elif seal.partition(":")[0] == self.name:
            words = ["--seal", seal]
        else:
            words = ["--seal", seal, "--name", self.name]
        words += ["--agent", self.agent]
        if self.scope != Invocation.scope:
            words += ["--scope", self.scope]
        if self.only_in:
            words += ["--only-in", self.only_in]
        if self.gate:
            words.append("--gate")
        if self.marked:
            words += MARK
        for index, check in enumerate(self.checks):
            if index:
                words.append(THEN)
            words += check.arguments()
        return words


def parse(argv: Sequence[str]) -> Invocation:
    """Never raises: what could be read tells whose "no opinion" to answer with."""
    invocation, check, rest = Invocation(), Check(), list(argv)
    while rest:
        flag = rest.pop(0)
        if flag == THEN:
            invocation.checks, check = (*invocation.checks, check), Check()
        elif flag == "--" or not (flag.startswith("-") or invocation.fault):
            rest = rest if flag == "--" else [flag, *rest]  # a CLI around us may eat the `--`
            end = rest.index(THEN) if THEN in rest else len(rest)
            check.words, rest = tuple(rest[:end]), rest[end:]
        elif not _read_option(invocation, check, flag, rest):
            invocation.fault = invocation.fault or f"it cannot read its argument {flag[:60]!r}"
    invocation.checks = (*invocation.checks, check)
    if not all(check.label for check in invocation.checks):
        invocation.fault = invocation.fault or "it was given no command"
    return invocation


def _unescaped(word: str) -> str:
    def character(match: re.Match[str]) -> str:
        return bytes.fromhex(match[0].replace("_", "")).decode(errors="surrogatepass")

    return re.sub(r"(?:_[0-9A-F]{2})+", character, word).replace("\0", "")


def _read_option(invocation: Invocation, check: Check, flag: str, rest: list[str]) -> bool:
    key = flag[2:].replace("-", "_")
    try:
        if flag == "--gate":
            invocation.gate = True
        elif [flag, *rest[:1]] == MARK:
            invocation.marked = True
            del rest[0]
        elif flag == ESCAPED:
            rest[:] = map(_unescaped, rest)
        elif flag == "--no-scan":
            check.scan = None
        elif flag == "--fail-on-output":
            check.fail_on_output = True
        elif flag == "--seal":
            invocation.name, _, slot = rest.pop(0).rpartition(":")[0].partition(":")
            invocation.event = slot
        elif flag in _OF_ENTRY:
            setattr(invocation, key, rest.pop(0))
        elif flag in _OF_CHECK:
            setattr(check, key, rest.pop(0))
        elif flag in ("--files", "--exclude", "--nearest"):
            setattr(check, key, (*getattr(check, key), rest.pop(0)))
        elif flag == "--tools":
            check.tools = tuple(rest.pop(0).split(","))
        elif flag == "--timeout":
            check.timeout = float(rest.pop(0))
        else:
            return False
    except (IndexError, ValueError):
        return False
    return True
