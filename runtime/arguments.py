"""The launcher's command line: its two types, and how they are written and parsed.

Installed commands are a stored format, so only ever add to it.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from hookseal.adapters.calls import EDITS, STOP_EVENTS, kinds_of_hook
from hookseal.formats.light_typing import TYPE_CHECKING, Any, NamedTuple, Self

if TYPE_CHECKING:
    from hookseal.adapters.protocol import HookProtocol

FILES = "{files}"
DIRS = "{dirs}"
PROJECT = "{project}"
THEN = "--then"
# In the words after this, `_2A` stands for the byte 2A. It is for shells that lose quotes.
ESCAPED = "--escaped"
# These words say that the tool has entries at the other events which the session's record needs.
HAS_RECORDING_ENTRIES = ["--protocol", "hookseal"]
# `Invocation.records` is written as a check with this for `--on`.
_RECORD = "record"
_ENTRY_FLAGS = ("--agent", "--name", "--event", "--scope", "--only-in")
_USAGE = """\
usage: hookseal-run --agent AGENT [--seal SEAL | --name NAME --event EVENT]
                    [--scope SCOPE] [--only-in FOLDER] [--gate] [--last-look]
                    CHECK [--then CHECK]...

Reads an agent's payload on stdin, runs the checks in order, and answers in that agent's form.
`hook install` writes this command for you.

A CHECK is its options, then `-- WORD...` unless it has --shell, --handler, --deny, --ask, --pack or
--redact:
{options}

After --escaped, `_2A` in an argument stands for the byte 2A.
"""


def as_label(command: str) -> str:
    """Return a command for a person to read. A long one loses its middle."""
    return command if len(command) <= 120 else f"{command[:58]}...{command[-59:]}"


class Check(NamedTuple):
    """One hook as the launcher knows it.

    The fields are also the table of keys. Each is the key of that name in `hook.toml`, and a flag
    of that name. Its default gives its type, and flags are written in this order.
    """

    on: str = ""  # the event that it was written for, if that is not the entry's
    tools: tuple[str, ...] = ()
    match: str = ""
    command_match: str = ""
    runs: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    timeout: float = 30
    scan: str | bool = True  # True derives the scan from the command
    protocol: str = "hookseal"
    on_error: str = ""  # the default depends on the event
    redacts: bool = False  # `redact = true`
    report: str = "new"
    fail_on_output: bool = False
    recheck: bool = True
    parallel: bool = False
    cwd: str = ""  # a path from the project's root, with forward slashes
    nearest: tuple[str, ...] = ()
    found: str = ""  # the folder that held its program at install; `~` is the home
    # What it runs. It has one of these seven.
    handler: str = ""
    shell: str = ""
    deny: str = ""
    ask: str = ""
    pack: str = ""
    redact: tuple[str, ...] = ()
    words: tuple[str, ...] = ()

    def but(self, **changes: Any) -> Self:
        """Return a copy with the given fields changed."""
        return self._replace(**changes)

    @property
    def text(self) -> str:
        """What the check runs, in full."""
        text = self.handler or self.shell or " ".join(self.words)
        # The patterns to redact are left out, since one may be the very secret.
        rules = {"deny": self.deny, "ask": self.ask, "pack": self.pack}
        rules["redact"] = f"{len(self.redact)} pattern(s)" if self.redact else ""
        return next((f"{key}: {value}" for key, value in rules.items() if value), text)

    @property
    def scan_text(self) -> str:
        """What the check runs on the whole project, in full."""
        return self.scan if isinstance(self.scan, str) else self.text

    @property
    def label(self) -> str:
        """What stands for the check in a message or in the log."""
        return as_label(self.text)

    @property
    def identity(self) -> str:
        """A key for what the check runs and on which files, whatever entry it is in."""
        fields = (self.words, self.shell, self.handler, self.cwd, self.nearest, self.files)
        return f"{int.from_bytes(ascii(fields).encode()) % (2**64 - 59):x}"

    @property
    def can_scan(self) -> bool:
        """Whether the check has a way to check the whole project."""
        return isinstance(self.scan, str) or (self.scan and self.protocol == "hookseal")

    @property
    def is_rule(self) -> bool:
        """Whether the check starts no process: it is a reason, a pack or patterns to redact."""
        return bool(self.deny or self.ask or self.pack or self.redact)

    @property
    def is_redaction(self) -> bool:
        """Whether the hook declares that it redacts, by patterns or by its script."""
        return self.redacts or bool(self.redact)

    @property
    def names_files(self) -> bool:
        """Whether the command has `{files}` or `{dirs}`."""
        return any(FILES in word or DIRS in word for word in (*self.words, self.shell))

    @property
    def needs_files(self) -> bool:
        """Whether the check runs only if there are files for it."""
        return bool(self.files or self.nearest) or self.names_files

    @property
    def is_formatter(self) -> bool:
        """Whether the hook declares, with `scan = false`, that it may rewrite its files."""
        return self.scan is False

    @property
    def takes_files(self) -> bool:
        """Whether the check looks at the files that it is given, and not at the whole project."""
        return bool(self.handler) or any(FILES in word for word in (*self.words, self.shell))

    def may_run_beforehand(self, event: str) -> bool:
        """Return whether the check may run before the agent's changes, to learn its findings.

        A check on files runs on their earlier content instead, unless it has a `scan` and is for
        the stop.
        """
        if self.is_formatter or self.is_rule or self.is_redaction:
            return False
        if self.protocol != "hookseal" or self.report == "all":
            return False
        if self.takes_files:
            return isinstance(self.scan, str) and (self.on or event) in STOP_EVENTS
        return True

    def kinds(self, event: str) -> tuple[str, ...]:
        """Return the kinds of tool that the check runs for at an event. None means all."""
        return kinds_of_hook(event, self)

    def checks_shell_edits(self, event: str) -> bool:
        """Return whether the check also runs on the files that a shell call has changed."""
        if (self.on or event) != "post_tool" or self.protocol != "hookseal" or self.match:
            return False
        if self.is_redaction:
            return False
        if self.command_match or self.runs:
            return self.needs_files
        return not self.tools or ("shell" in self.tools and self.needs_files)

    def is_about_edits(self, event: str, agent: HookProtocol) -> bool:
        """Return whether the check runs on the files that this agent edits."""
        if (self.on or event) != "post_tool" or self.is_redaction:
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

    def answers_at(self, event: str, agent: HookProtocol) -> bool:
        """Return whether the check answers for the event's own call, also if it is a copy.

        A redaction's copy does, and a guard's at another event before a command.
        """
        return not self.on or self.is_redaction or event in agent.further_guard_events

    def arguments(self) -> list[str]:
        """Return the check's words on the command line. A key at its default is left out."""
        switches: list[str] = []
        options: list[str] = []
        for key, default in _CHECK_KEYS.items():
            value, flag = getattr(self, key), _flag(key)
            if value == default:
                continue
            if isinstance(value, bool):
                switches.append(flag if value else _flag(f"no_{key}"))
            else:
                options += [word for text in _as_texts(key, value) for word in (flag, text)]
        return [*switches, *options, *(["--", *self.words] if self.words else [])]


_CHECK_KEYS = {key: default for key, default in Check._field_defaults.items() if key != "words"}


class Invocation(NamedTuple):
    """What one installed entry asks of the launcher: a tool's checks for one agent and event."""

    name: str = ""
    event: str = ""
    agent: str = "generic"
    scope: str = "user"
    only_in: str = ""  # the project that a user-scope entry is tied to
    gate: bool = False
    last_look: bool = False  # the tool's entry at the stop runs its checks on edits again
    has_recording_entries: bool = False
    # The kinds of tool whose changes the entry records, even where no check runs; None for none.
    records: tuple[str, ...] | None = None
    checks: tuple[Check, ...] = ()
    fault: str = ""  # why the rest of the command line could not be read

    def but(self, **changes: Any) -> Self:
        """Return a copy with the given fields changed."""
        return self._replace(**changes)

    @property
    def has_only_rules(self) -> bool:
        """Whether the entry starts no process and records nothing."""
        has_rules = bool(self.checks) and all(check.is_rule for check in self.checks)
        return has_rules and self.records is None

    @property
    def is_for_any_project(self) -> bool:
        """Whether the entry may be started in a stranger's repository."""
        return self.scope == "user" and not self.only_in

    def arguments(self, seal: str = "") -> list[str]:
        """Return the launcher's arguments. Without a seal, they name the tool and the event."""
        if not seal:
            words = ["--name", self.name, "--event", self.event]
        elif seal.partition(":")[0] == self.name:
            words = ["--seal", seal]
        else:
            words = ["--seal", seal, "--name", self.name]
        words += ["--agent", self.agent]
        if self.scope != "user":
            words += ["--scope", self.scope]
        if self.only_in:
            words += ["--only-in", self.only_in]
        if self.gate:
            words.append("--gate")
        if self.last_look:
            words.append("--last-look")
        if self.has_recording_entries:
            words += HAS_RECORDING_ENTRIES
        for index, check in enumerate(self._checks_as_written()):
            words += [THEN, *check.arguments()] if index else check.arguments()
        return words

    def _checks_as_written(self) -> list[Check]:
        """Return the checks, with `records` after those that are from another event."""
        checks = list(self.checks)
        if self.records is not None:
            record = Check(on=_RECORD, tools=self.records, words=("true",))
            checks.insert(sum(bool(check.on) for check in checks), record)
        return checks


def usage() -> str:
    """Return the text of `hookseal-run --help`."""
    lines = []
    for key, default in _CHECK_KEYS.items():
        if default is False:
            lines.append(_flag(key))
        elif key == "recheck":
            lines.append(_flag(f"no_{key}"))
        elif default is True:
            lines.append(f"{_flag(key)} TEXT, or {_flag(f'no_{key}')}")
        else:
            lines.append(f"{_flag(key)} {'TEXT...' if default == () else 'TEXT'}")
    return _USAGE.format(options="\n".join(f"  {line}" for line in lines))


def parse(argv: Sequence[str]) -> Invocation:
    """Read a command line. It never raises, since even a fault has to be answered to some agent."""
    entry: dict[str, Any] = {}
    tables: list[dict[str, Any]] = [{}]  # the fields of each check
    rest = list(argv)
    while rest:
        flag = rest.pop(0)
        if flag == THEN:
            tables.append({})
        elif flag == "--" or not (flag.startswith("-") or "fault" in entry):
            rest = rest if flag == "--" else [flag, *rest]  # a CLI around us may eat the `--`
            end = rest.index(THEN) if THEN in rest else len(rest)
            tables[-1]["words"], rest = tuple(rest[:end]), rest[end:]
        elif not _read_option(entry, tables[-1], flag, rest):
            entry.setdefault("fault", f"it cannot read its argument {flag[:60]!r}")

    is_bare = tables == [{}] and entry.get("has_recording_entries")  # it only shows that we run
    checks = [] if is_bare else [Check(**table) for table in tables]
    if not all(check.label for check in checks):
        entry.setdefault("fault", "it was given no command")
    records = next((check.tools for check in checks if check.on == _RECORD), None)
    real_checks = tuple(check for check in checks if check.on != _RECORD)
    return Invocation(**entry, records=records, checks=real_checks)


def _read_option(entry: dict[str, Any], check: dict[str, Any], flag: str, rest: list[str]) -> bool:
    """Read one flag, and take its value from `rest`. Return whether that was possible."""
    key = flag[2:].replace("-", "_")
    try:
        if flag in ("--gate", "--last-look"):
            entry[key] = True
        elif [flag, *rest[:1]] == HAS_RECORDING_ENTRIES:
            entry["has_recording_entries"] = True
            del rest[0]
        elif flag == ESCAPED:
            rest[:] = map(_unescaped, rest)
        elif flag == "--seal":
            entry["name"], _, entry["event"] = rest.pop(0).rpartition(":")[0].partition(":")
        elif flag in _ENTRY_FLAGS:
            entry[key] = rest.pop(0)
        elif key.startswith("no_") and _CHECK_KEYS[key[3:]] is True:
            check[key[3:]] = False
        elif _CHECK_KEYS[key] is False:
            check[key] = True
        else:
            check[key] = _from_text(key, rest.pop(0), check.get(key, ()))
    except (LookupError, ValueError):
        return False
    return True


def _flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def _as_texts(key: str, value: str | float | tuple[str, ...]) -> Sequence[str]:
    """Return a key's value as one text for each time that its flag is written."""
    if isinstance(value, tuple):
        return [",".join(value)] if key == "tools" else value
    return [value if isinstance(value, str) else f"{value:g}"]


def _from_text(key: str, text: str, earlier: tuple[str, ...]) -> str | float | tuple[str, ...]:
    default = _CHECK_KEYS[key]
    if isinstance(default, tuple):
        return tuple(text.split(",")) if key == "tools" else (*earlier, text)
    return text if isinstance(default, str | bool) else float(text)


def _unescaped(word: str) -> str:
    def character(match: re.Match[str]) -> str:
        return bytes.fromhex(match[0].replace("_", "")).decode(errors="surrogatepass")

    return re.sub(r"(?:_[0-9A-F]{2})+", character, word).replace("\0", "")
