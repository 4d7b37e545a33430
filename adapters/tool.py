"""A tool and its hooks: what a user or a tool's author asks to have installed."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from hookseal.adapters.calls import BEFORE_A_TOOL, EDITS, EVENTS, KINDS, TOOL_EVENTS
from hookseal.formats.errors import HooksealError
from hookseal.formats.seals import NAME, check_name

Scope = Literal["user", "project", "local"]
SCOPES: tuple[Scope, ...] = ("user", "project", "local")
PROTOCOLS = ("hookseal", "claude", "native")
MAX_TIMEOUT = 86_400
_ACTIONS = ("command", "handler", "deny", "ask")
_NEED_THE_LAUNCHER = ("files", "exclude", "cwd", "nearest", "command_match")


class InvalidKey(HooksealError):
    """An error in one key of a tool or a hook. The key lets a manifest report the line."""

    def __init__(self, cause: str, hint: str = "", *, key: str = "") -> None:
        super().__init__(cause, hint)
        self.key = key


@contextmanager
def about_key(key: str) -> Iterator[None]:
    """Turn any HooksealError raised in the block into an `InvalidKey` for `key`."""
    try:
        yield
    except HooksealError as error:
        raise InvalidKey(error.cause, error.hint, key=key) from None


def _cannot_be(key: str, value: object, hint: str) -> InvalidKey:
    return InvalidKey(f"`{key}` cannot be {value!r}", hint, key=key)


def suggestion(word: object, choices: Iterable[str]) -> str:
    """A hint for a word that is not among the choices: the nearest of them, or else all."""
    import difflib

    choices = list(choices)
    near = difflib.get_close_matches(str(word), choices, n=1, cutoff=0.74)
    listed = f"use one of: {', '.join(choices)}"
    return f"did you mean `{near[0]}`?" if near else listed


def check_choice(key: str, value: object, choices: Sequence[str]) -> None:
    """Raise `InvalidKey` unless the value is one of the choices."""
    if value not in choices:
        raise _cannot_be(key, value, suggestion(value, choices))


def _check_text(key: str, value: object) -> None:
    if not isinstance(value, str) or not value.strip():
        raise _cannot_be(key, value, "give it a string that is not empty")
    if "\0" in value or value != value.encode(errors="ignore").decode():
        raise InvalidKey(
            f"`{key}` holds a NUL or bytes that are not UTF-8", "take them out", key=key
        )


def _keep_as_tuples(owner: object, *keys: str) -> None:
    """Check that each of these fields of a frozen dataclass lists strings, and make it a tuple."""
    for key in keys:
        object.__setattr__(owner, key, _as_strings(key, getattr(owner, key)))


def _as_strings(key: str, value: object) -> tuple[str, ...]:
    """One string stands for a list of one, and None for an empty list."""
    if value is None:
        return ()
    if isinstance(value, str):
        value = [value]
    if not isinstance(value, list | tuple):
        raise _cannot_be(key, value, "give it a list of strings")
    texts = tuple(os.fspath(item) if isinstance(item, os.PathLike) else item for item in value)
    for text in texts:
        _check_text(key, text)
    return texts


def _check_expression(key: str, pattern: str | None) -> None:
    if pattern is None:
        return
    _check_text(key, pattern)
    if "\b" in pattern:
        hint = "a regular expression goes in single quotes in TOML, and in a raw string in Python"
        raise InvalidKey(f"`{key}` holds a backspace, where `\\b` was meant", hint, key=key)
    try:
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        hint = "correct the regular expression; to match all, leave it out"
        raise InvalidKey(f"`{key}` does not compile: {error}", hint, key=key) from None


def _is_native_event(event: object) -> bool:
    """Whether an event is written `agent:Name`."""
    return isinstance(event, str) and bool(re.fullmatch(rf"{NAME}:[A-Za-z][\w.]*", event, re.A))


@dataclass(frozen=True)
class Hook:
    """One check, and when to run it. Give it a `command`, a `handler` ("pkg.mod:function"), or
    the reason to `deny` or to `ask`.

    The fields are the keys of a `[[hook]]` table in `hook.toml`.
    """

    command: str | None = None
    _: KW_ONLY
    handler: str | None = None
    on: str = "post_tool"
    tools: Sequence[str] = ()
    match: str | None = None
    files: Sequence[str] = ()
    exclude: Sequence[str] = ()
    timeout: float = 30
    scan: str | bool = True
    protocol: str = "hookseal"
    on_error: str = "allow"
    agents: Sequence[str] = ()
    report: str = "new"
    fail_on_output: bool = False
    cwd: str | None = None
    nearest: Sequence[str] = ()
    deny: str | None = None
    ask: str | None = None
    command_match: str | None = None

    def __post_init__(self) -> None:
        _keep_as_tuples(self, "tools", "files", "exclude", "agents", "nearest")
        self._check_folders()
        self._check_action()
        self._check_trigger()
        check_choice("on_error", self.on_error, ("allow", "deny"))
        check_choice("report", self.report, ("new", "all"))
        if type(self.timeout) not in (int, float) or not 0 < self.timeout <= MAX_TIMEOUT:
            hint = f"give it a number of seconds, above 0 and up to {MAX_TIMEOUT}"
            raise _cannot_be("timeout", self.timeout, hint)
        if not isinstance(self.scan, bool):
            _check_text("scan", self.scan)
        if not isinstance(self.fail_on_output, bool):
            raise _cannot_be("fail_on_output", self.fail_on_output, "write true or false")

    def _check_folders(self) -> None:
        for name in self.nearest:
            if "/" in name or "\\" in name or name in (".", ".."):
                raise _cannot_be("nearest", name, 'give it a bare name, such as "package.json"')
        if self.cwd is None:
            return
        if isinstance(self.cwd, os.PathLike):
            object.__setattr__(self, "cwd", os.fspath(self.cwd))
        _check_text("cwd", self.cwd)
        folder = posixpath.normpath(self.cwd.replace("\\", "/").removeprefix("{project}/"))
        if re.match(r"[/~]|[A-Za-z]:|\.\.(/|$)", folder):
            raise _cannot_be("cwd", self.cwd, "give it a folder of the project, from its root")
        object.__setattr__(self, "cwd", None if folder in (".", "{project}") else folder)

    def _check_action(self) -> None:
        given = [key for key in _ACTIONS if getattr(self, key) is not None]
        if len(given) != 1:
            cause = "a hook needs either `command` or `handler`, or else `deny` or `ask`"
            hint = 'give it one of them, such as command = "ruff check {files}"'
            if given:
                hint = f"write one hook for each of {' and '.join(given)}"
            raise InvalidKey(cause, hint, key=given[-1] if given else "command")
        (action,) = given
        check_choice("protocol", self.protocol, PROTOCOLS)
        if action != "handler":
            _check_text(action, getattr(self, action))
        elif not re.fullmatch(r"\w+(\.\w+)*:\w+(\.\w+)*", str(self.handler)):
            raise _cannot_be("handler", self.handler, "write `pkg.mod:function`")
        if action != "command" and self.protocol != "hookseal":
            cause = f"`protocol` is for a command, not {'a handler' if self.handler else action}"
            raise InvalidKey(cause, "leave it out", key="protocol")
        if self.is_rule:
            self._check_rule(action)
        if self.protocol == "native":
            self._check_needs_no_launcher()
        if self.fail_on_output and (self.handler or self.protocol != "hookseal"):
            cause = "`fail_on_output` is for a plain command, with no `protocol`"
            raise InvalidKey(cause, "leave it out", key="fail_on_output")

    def _check_rule(self, action: str) -> None:
        if self.on == Hook.on:  # the default, at which there is nothing left to refuse
            object.__setattr__(self, "on", "pre_tool")
        if self.on in EVENTS and self.on not in BEFORE_A_TOOL:
            hint = 'write on = "pre_tool", or give it a command'
            raise InvalidKey(f"`{action}` means nothing at {self.on}", hint, key="on")
        for key in ("cwd", "nearest", "fail_on_output"):
            if getattr(self, key):
                cause = f"`{key}` is for a command, and `{action}` starts none"
                raise InvalidKey(cause, "leave it out", key=key)

    def _check_needs_no_launcher(self) -> None:
        used = [key for key in _NEED_THE_LAUNCHER if getattr(self, key)]
        used += [word for word in ("{files}", "{dirs}") if word in (self.command or "")]
        if self.on_error == "deny":
            used.append("on_error")
        if used:
            raise InvalidKey(
                f'`protocol` "native" has no launcher to apply {", ".join(used)}',
                "leave that out, or leave out the protocol",
                key="protocol",
            )

    def _check_trigger(self) -> None:
        if not _is_native_event(self.on):
            check_choice("on", self.on, EVENTS)
        for kind in self.tools:
            check_choice("tools", kind, KINDS)
        if self.tools and self.on in EVENTS and self.on not in TOOL_EVENTS:
            raise InvalidKey(f"`tools` means nothing at {self.on}", "leave it out", key="tools")
        _check_expression("match", self.match)
        _check_expression("command_match", self.command_match)
        if self.command_match is None:
            return
        if self.on in EVENTS and self.on not in TOOL_EVENTS:
            cause = f"`command_match` means nothing at {self.on}"
            raise InvalidKey(cause, "leave it out", key="command_match")
        if self.tools and "shell" not in self.tools:
            cause = "`command_match` is for shell calls, which `tools` leaves out"
            raise InvalidKey(cause, "leave out `tools`", key="command_match")

    @property
    def is_rule(self) -> bool:
        """Whether it is only a reason to deny or to ask, and so starts no process."""
        return self.deny is not None or self.ask is not None

    def is_for(self, agent: str) -> bool:
        return not self.agents or agent in self.agents

    @property
    def kinds(self) -> tuple[str, ...]:
        """The tool kinds that it runs for; none means all."""
        if self.command_match:
            return ("shell",)
        if self.tools:
            return tuple(self.tools)
        if self.on == "post_tool" and not self.match:
            return EDITS
        return ()


@dataclass(frozen=True)
class Tool:
    """What to install. The fields are the top-level keys of `hook.toml`, and `launcher`.

    `rules` is a Markdown file's path, the text itself, or False for none. `quality_gate` turns the
    gate on or off; None leaves it as it is installed. `launcher` is the command, of the tool's own
    package, that agents start in place of `hookseal-run`.
    """

    name: str
    hooks: Sequence[Hook] = ()
    _: KW_ONLY
    rules: str | os.PathLike[str] | bool | None = None
    skill: str | os.PathLike[str] | None = None
    mcp: bool | Mapping[str, Any] = False
    agents: Sequence[str] = ()
    scope: str | None = None
    replaces: Sequence[str] = ()
    launcher: Sequence[str] = ()
    quality_gate: bool | None = None
    # The file that it was loaded from, which the ledger records for an install at user scope.
    _manifest: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        with about_key("name"):
            check_name(self.name)
        _keep_as_tuples(self, "agents", "replaces", "launcher")
        hooks: object = self.hooks
        if not (isinstance(hooks, list | tuple) and all(isinstance(h, Hook) for h in hooks)):
            raise HooksealError("`hooks` is not a list of Hook", 'write [Hook(command="...")]')
        object.__setattr__(self, "hooks", tuple(hooks))
        if self.scope is not None:
            check_choice("scope", self.scope, SCOPES)
        if self.rules is True:
            hint = "name a Markdown file, write false for no rules, or leave it out"
            raise _cannot_be("rules", self.rules, hint)
        if not isinstance(self.rules, os.PathLike | bool | None):
            _check_text("rules", self.rules)
        if not isinstance(self.skill, os.PathLike | None):
            _check_text("skill", self.skill)
        if not isinstance(self.quality_gate, bool | None):
            raise _cannot_be("quality_gate", self.quality_gate, "write true or false")
        if not isinstance(self.mcp, bool):
            self._check_server()

    def _check_server(self) -> None:
        hint = 'write mcp = true, or mcp = { command = "...", args = ["..."] }'
        if not isinstance(self.mcp, Mapping):
            raise _cannot_be("mcp", self.mcp, hint)
        if not isinstance(self.mcp.get("args", []), list | tuple):
            raise _cannot_be("mcp", self.mcp, hint)
        for key in self.mcp:
            check_choice("mcp", key, ("command", "args"))
        for word in (self.mcp.get("command"), *self.mcp.get("args", ())):
            _check_text("mcp", word)


def check_tool(given: object) -> None:
    """Raise HooksealError unless a caller passed a `Tool`."""
    if not isinstance(given, Tool):
        raise HooksealError(f"{given!r} is not a Tool", 'pass Tool("name", hooks=[Hook(...)])')
