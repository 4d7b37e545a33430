"""A tool and its hooks: what a user or a tool's author asks to have installed."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from hookseal.adapters.calls import (
    BEFORE_A_TOOL,
    EVENTS,
    KINDS,
    PACKS,
    TOOL_EVENTS,
    Call,
    Event,
    Pack,
    ToolKind,
    kinds_of_hook,
)
from hookseal.adapters.extras import Extra, checked_replaces
from hookseal.adapters.keys import (
    InvalidKey,
    about_key,
    as_keys_by_agent,
    as_strings,
    cannot_be,
    check_choice,
    check_expression,
    check_text,
    keep_as_tuples,
)
from hookseal.adapters.own_events import OwnEvent
from hookseal.formats.errors import HooksealError
from hookseal.formats.seals import NAME, check_name

Scope = Literal["user", "project", "local"]
SCOPES: tuple[Scope, ...] = ("user", "project", "local")
PROTOCOLS = ("hookseal", "claude", "native")
MAX_TIMEOUT = 86_400
_ACTIONS = ("command", "handler", "deny", "ask", "pack")
_HANDLER = r"\w+(\.\w+)*:\w+(\.\w+)*"
_NEED_THE_LAUNCHER = ("files", "exclude", "cwd", "nearest", "command_match", "runs", "redact")


def _is_native_event(event: object) -> bool:
    """Return whether an event is written `agent:Name`."""
    return isinstance(event, str) and bool(re.fullmatch(rf"{NAME}:[A-Za-z][\w.]*", event, re.A))


def _name_of_function(function: object) -> str:
    """Return a handler as `module:name`, by which the launcher imports it."""
    module, name = getattr(function, "__module__", ""), getattr(function, "__qualname__", "<>")
    is_of_an_object = not isinstance(getattr(function, "__self__", type), type)
    if not module or module == "__main__" or "<" in name or is_of_an_object:
        hint = "define it with `def` at the top of a module that can be imported"
        raise InvalidKey(f"the handler {function!r} has no name to import", hint, key="handler")
    return f"{module}:{name}"


@dataclass(frozen=True)
class Hook:
    """One check, and when to run it. Give it a `command`, a `handler` (a function, or
    "pkg.mod:function"), the reason to `deny` or to `ask`, a `pack`, or patterns to `redact`.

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
    on_error: str | None = None
    agents: Sequence[str] = ()
    report: str = "new"
    fail_on_output: bool = False
    recheck: bool = True
    parallel: bool = False
    cwd: str | None = None
    nearest: Sequence[str] = ()
    deny: str | None = None
    ask: str | None = None
    command_match: str | None = None
    runs: Sequence[str] = ()
    pack: str | None = None
    redact: Sequence[str] | bool = False
    entry: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, hash=False)

    if TYPE_CHECKING:  # what may be passed, which is not quite what the fields then hold

        def __init__(
            self,
            command: str | None = None,
            *,
            handler: str | Callable[[Call], object] | None = None,
            on: Event | OwnEvent = "post_tool",
            tools: ToolKind | Sequence[ToolKind] = (),
            match: str | None = None,
            files: Sequence[str] = (),
            exclude: Sequence[str] = (),
            timeout: float = 30,
            scan: str | bool = True,
            protocol: Literal["hookseal", "claude", "native"] = "hookseal",
            on_error: Literal["allow", "ask", "deny"] | None = None,
            agents: Sequence[str] = (),
            report: Literal["new", "all"] = "new",
            fail_on_output: bool = False,
            recheck: bool = True,
            parallel: bool = False,
            cwd: str | os.PathLike[str] | None = None,
            nearest: Sequence[str] = (),
            deny: str | None = None,
            ask: str | None = None,
            command_match: str | None = None,
            runs: Sequence[str] = (),
            pack: Pack | None = None,
            redact: Sequence[str] | bool = False,
            entry: Mapping[str, Mapping[str, Any]] = ...,
        ) -> None: ...

    def __post_init__(self) -> None:
        keep_as_tuples(self, "tools", "files", "exclude", "agents", "nearest", "runs")
        if not isinstance(self.redact, bool):
            object.__setattr__(self, "redact", as_strings("redact", self.redact) or False)
        object.__setattr__(self, "entry", as_keys_by_agent("entry", self.entry))
        if callable(self.handler):
            object.__setattr__(self, "handler", _name_of_function(self.handler))
        self._check_folders()
        self._check_action()
        self._check_trigger()
        self._check_redaction()
        if self.on_error is not None:
            check_choice("on_error", self.on_error, ("allow", "ask", "deny"))
        check_choice("report", self.report, ("new", "all"))
        if type(self.timeout) not in (int, float) or not 0 < self.timeout <= MAX_TIMEOUT:
            hint = f"give it a number of seconds, above 0 and up to {MAX_TIMEOUT}"
            raise cannot_be("timeout", self.timeout, hint)
        if not isinstance(self.scan, bool):
            check_text("scan", self.scan)
        for key in ("fail_on_output", "recheck", "parallel"):
            if not isinstance(getattr(self, key), bool):
                raise cannot_be(key, getattr(self, key), "write true or false")
        if not self.recheck and self.on in EVENTS and self.on != "post_tool":
            raise InvalidKey(f"`recheck` means nothing at {self.on}", "leave it out", key="recheck")
        rewrites = self.redact or (self.scan is False and "{files}" in (self.command or ""))
        if self.parallel and (rewrites or self.protocol == "native"):
            cause = "a formatter, a redaction or a native hook cannot be `parallel`"
            raise InvalidKey(cause, "leave it out", key="parallel")

    def _check_folders(self) -> None:
        for name in self.nearest:
            if "/" in name or "\\" in name or name in (".", ".."):
                raise cannot_be("nearest", name, 'give it a bare name, such as "package.json"')
        if self.cwd is None:
            return
        if isinstance(self.cwd, os.PathLike):
            object.__setattr__(self, "cwd", os.fspath(self.cwd))
        check_text("cwd", self.cwd)
        folder = posixpath.normpath(self.cwd.replace("\\", "/").removeprefix("{project}/"))
        if re.match(r"[/~]|[A-Za-z]:|\.\.(/|$)", folder):
            raise cannot_be("cwd", self.cwd, "give it a folder of the project, from its root")
        object.__setattr__(self, "cwd", None if folder in (".", "{project}") else folder)

    def _check_action(self) -> None:
        given = [key for key in _ACTIONS if getattr(self, key) is not None]
        given += ["redact"] * bool(self.patterns_to_redact)
        if len(given) != 1:
            cause = (
                "a hook needs either `command` or `handler`, or else `deny`, `ask`, `pack` or"
                " patterns to `redact`"
            )
            hint = 'give it one of them, such as command = "ruff check {files}"'
            if given:
                hint = f"write one hook for each of {' and '.join(given)}"
            raise InvalidKey(cause, hint, key=given[-1] if given else "command")
        (action,) = given
        check_choice("protocol", self.protocol, PROTOCOLS)
        if action == "pack":
            self._check_pack()
        elif action in ("command", "deny", "ask"):
            check_text(action, getattr(self, action))
        elif action == "handler" and not re.fullmatch(_HANDLER, str(self.handler)):
            raise cannot_be("handler", self.handler, "write `pkg.mod:function`")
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

    def _check_pack(self) -> None:
        check_choice("pack", self.pack, PACKS)
        keys = ["tools", "match", "command_match", "runs", "files"]
        for key in keys if self.pack == "secrets" else [*keys, "exclude"]:
            if getattr(self, key):
                cause = f"the pack `{self.pack}` chooses its calls itself, and takes no `{key}`"
                raise InvalidKey(cause, "leave it out, or write a hook with `deny`", key=key)

    def _check_redaction(self) -> None:
        for pattern in self.patterns_to_redact:
            check_expression("redact", pattern)
            if re.search(pattern, ""):
                raise cannot_be("redact", pattern, "it matches empty text: write + in place of *")
        if self.redact and self.on != "post_tool":
            cause = "`redact` is for a tool's output, at post_tool"
            raise InvalidKey(cause, "leave out `on`, `deny` and `ask`", key="redact")

    def _check_rule(self, action: str) -> None:
        if self.on == Hook.on and action != "redact":  # the default, where it is too late to refuse
            object.__setattr__(self, "on", "pre_tool")
        if self.on in EVENTS and self.on not in BEFORE_A_TOOL and action != "redact":
            hint = 'write on = "pre_tool", or give it a command'
            raise InvalidKey(f"`{action}` means nothing at {self.on}", hint, key="on")
        for key in ("cwd", "nearest", "fail_on_output"):
            if getattr(self, key):
                cause = f"`{key}` is for a command, and `{action}` starts none"
                raise InvalidKey(cause, "leave it out", key=key)

    def _check_needs_no_launcher(self) -> None:
        used = [key for key in _NEED_THE_LAUNCHER if getattr(self, key)]
        used += [word for word in ("{files}", "{dirs}") if word in (self.command or "")]
        if self.on_error in ("ask", "deny"):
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
        if (self.protocol, self.match) != ("native", "*"):  # to several agents, "*" means all
            check_expression("match", self.match)
        check_expression("command_match", self.command_match)
        for key in filter(self.__getattribute__, ("command_match", "runs")):
            if self.on in EVENTS and self.on not in TOOL_EVENTS:
                raise InvalidKey(f"`{key}` means nothing at {self.on}", "leave it out", key=key)
            if self.tools and "shell" not in self.tools:
                cause = f"`{key}` is for shell calls, which `tools` leaves out"
                raise InvalidKey(cause, "leave out `tools`", key=key)

    @property
    def patterns_to_redact(self) -> Sequence[str]:
        return () if isinstance(self.redact, bool) else self.redact

    @property
    def is_redaction(self) -> bool:
        """Whether the hook declares that it redacts, by patterns or by its script."""
        return bool(self.redact)

    @property
    def is_rule(self) -> bool:
        """Whether the hook starts no process: it is a reason, a pack or patterns to redact."""
        return self.command is None and self.handler is None

    def is_for(self, agent: str) -> bool:
        return not self.agents or agent in self.agents

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of tool that the hook runs for. An empty tuple means all."""
        return kinds_of_hook(self.on, self)


@dataclass(frozen=True)
class Tool:
    """What to install. The fields are the top-level keys of `hook.toml`, and `launcher`.
    `hooks` and `extras` are its `[[hook]]` and `[[extra]]` tables.

    `rules` is a Markdown file's path, the text itself, or False for none. `quality_gate` turns the
    gate on or off; None leaves it as it is installed. `launcher` is the command, of the tool's own
    package, that agents start in place of `hookseal-run`.
    """

    name: str
    hooks: Sequence[Hook] = ()
    _: KW_ONLY
    rules: str | os.PathLike[str] | bool | None = None
    skill: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None = None
    mcp: bool | Mapping[str, Any] = False
    agents: Sequence[str] = ()
    scope: Scope | None = None
    replaces: Sequence[str | Mapping[str, Any]] = ()
    launcher: Sequence[str] = ()
    quality_gate: bool | None = None
    extras: Sequence[Extra] = ()
    # The file that it was loaded from, which the ledger records for an install at user scope.
    _manifest: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        with about_key("name"):
            check_name(self.name)
        keep_as_tuples(self, "agents", "launcher")
        hooks: object = self.hooks
        if not (isinstance(hooks, list | tuple) and all(isinstance(h, Hook) for h in hooks)):
            raise HooksealError("`hooks` is not a list of Hook", 'write [Hook(command="...")]')
        object.__setattr__(self, "hooks", tuple(hooks))
        if self.scope is not None:
            check_choice("scope", self.scope, SCOPES)
        if self.rules is True:
            hint = "name a Markdown file, write false for no rules, or leave it out"
            raise cannot_be("rules", self.rules, hint)
        if not isinstance(self.rules, os.PathLike | bool | None):
            check_text("rules", self.rules)
        self._check_skills()
        self._check_extras()
        object.__setattr__(self, "replaces", checked_replaces(self.replaces))
        if not isinstance(self.quality_gate, bool | None):
            raise cannot_be("quality_gate", self.quality_gate, "write true or false")
        if not isinstance(self.mcp, bool):
            self._check_server()

    def _check_skills(self) -> None:
        if isinstance(self.skill, list | tuple):
            keep_as_tuples(self, "skill")
        elif not isinstance(self.skill, os.PathLike | None):
            check_text("skill", self.skill)
        names = [os.path.basename(os.path.normpath(folder)) for folder in self.skill_folders]
        for name in names:
            if names.count(name) > 1:
                hint = "a skill is installed under its folder's name, so rename one"
                raise InvalidKey(f"two skills are called `{name}`", hint, key="skill")

    def _check_extras(self) -> None:

        extras: object = self.extras
        if not (isinstance(extras, list | tuple) and all(isinstance(e, Extra) for e in extras)):
            raise HooksealError("`extras` is not a list of Extra", "write [Extra(file, ...)]")
        object.__setattr__(self, "extras", tuple(extras))

    def _check_server(self) -> None:
        hint = 'write mcp = true, or mcp = { command = "...", args = ["..."] }'
        if not isinstance(self.mcp, Mapping):
            raise cannot_be("mcp", self.mcp, hint)
        if not isinstance(self.mcp.get("args", []), list | tuple):
            raise cannot_be("mcp", self.mcp, hint)
        for key in self.mcp:
            check_choice("mcp", key, ("command", "args", "env", "cwd", "entry"))
        for word in (self.mcp.get("command"), *self.mcp.get("args", ()), self.mcp.get("cwd", ".")):
            check_text("mcp", word)
        env = self.mcp.get("env", {})
        if not (isinstance(env, Mapping) and all(isinstance(each, str) for each in env.values())):
            cause = f"a server's `env` cannot be {env!r}"
            raise InvalidKey(cause, 'give it strings, as in env = { LEVEL = "1" }', key="mcp")
        for name, value in env.items():
            check_text("mcp", name)
            check_text("mcp", f"{name}={value}")
        as_keys_by_agent("mcp", self.mcp.get("entry", {}))

    @property
    def skill_folders(self) -> tuple[str, ...]:
        """The folder of each skill, whether `skill` names one or several."""
        if isinstance(self.skill, str | os.PathLike):
            return (os.fspath(self.skill),)
        return tuple(os.fspath(folder) for folder in self.skill or ())

    @property
    def named_agents(self) -> list[str]:
        """The agents that the tool's hooks, server and extras name."""
        names = [name for extra in self.extras for name in extra.agents]
        for hook in self.hooks:
            names += [*hook.agents, *hook.on.split(":")[:-1], *hook.entry]
        if not isinstance(self.mcp, bool):
            names += self.mcp.get("entry", ())
        return names


def check_tool(given: object) -> None:
    """Raise HooksealError unless a caller passed a `Tool`."""
    if not isinstance(given, Tool):
        raise HooksealError(f"{given!r} is not a Tool", 'pass Tool("name", hooks=[Hook(...)])')
