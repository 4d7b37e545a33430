"""The base of every headless adapter: how to start one agent, and how to read what it prints."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hookseal.adapters.headless.plans import EFFORTS, Context, Plan, clamp_effort
from hookseal.adapters.headless.streams import Parser
from hookseal.adapters.headless.wire import Request, Step, Use
from hookseal.formats.errors import HooksealError

_OPTIONS = {
    "model": "choose a model",
    "effort": "set the reasoning effort",
    "resume": "resume a session by its id",
    "mcp_servers": "take MCP servers",
    "api_key": "take an API key",
}


@dataclass(frozen=True)
class Verification:
    """How an adapter was checked: by running the program, from its --help, or from its docs."""

    method: Literal["ran", "help", "docs"]
    version: str
    date: str
    sources: tuple[str, ...]


class Script:
    """How an agent is pointed at the scripted model, and how that model asks it for work."""

    model: str | None = "scripted"
    permission: str | None = "full"
    # The native tools that write a file and run a command, each with its input keys.
    write_tool: tuple[str, str, str]
    shell_tool: tuple[str, str] | None = None
    # What the conformance suite cannot judge in a headless turn, such as "session_end" or
    # "mcp:project", each with the reason.
    untried: Mapping[str, str] = {}

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        """Add what sends model requests to `url`, keeps the run offline and trusts the folder."""
        raise NotImplementedError

    def write(self, path: Path, content: str) -> Step:
        """Return the reply that creates a file."""
        name, path_key, content_key = self.write_tool
        return Use(name, {path_key: str(path), content_key: content})

    def shell(self, command: str) -> Step | None:
        """Return the reply that runs a shell command, if the agent runs any."""
        return self.shell_tool and Use(self.shell_tool[0], {self.shell_tool[1]: command})

    def delegate(self, task: str) -> Step | None:
        """Return the reply that starts a subagent, if the tool's schema is not enough for that."""
        return None

    def fail(self, file: Path) -> list[Step]:
        """Return replies whose last call fails, if a failed command or write raises no event.

        `file` exists, and holds the word "hello".
        """
        return []

    def deferred_tools(self, request: Request) -> list[str]:
        """Return the tools that a request names in its text, for the model to look up."""
        return []

    def is_side_request(self, request: Request) -> bool:
        """Return whether a request asks for a title or the like, and not for the next step."""
        return not request.offers_tools


class Adapter:
    """How to run one agent headless. A subclass overrides `plan` where flags are not enough."""

    name: str
    programs: tuple[str, ...]
    verified: Verification | None = None
    help_args: tuple[str, ...] = ("--help",)
    # Variables that move the agent's config; a private home drops them.
    home_variables: tuple[str, ...] = ()

    args: tuple[str, ...] = ()
    # In order of preference.
    transports: tuple[str, ...] = ("argv",)
    # The flag that carries the prompt; without one it is the last argument.
    prompt_flag: str | None = None
    # The flag for "model", "effort" and "resume".
    flags: Mapping[str, str] = {}
    # Further options, which the subclass's `plan` honours.
    options: tuple[str, ...] = ()
    efforts: tuple[str, ...] = EFFORTS
    permissions: Mapping[str, tuple[str, ...]] = {}
    key_variable: str | None = None

    parser: type[Parser] = Parser
    # What opens the agent's own interface: a flag that takes the first prompt, or "--".
    interactive: tuple[str, ...] | None = None
    script: Script | None = None

    def plan(self, context: Context) -> Plan:
        """Return the plan for one run. This reads neither the disk nor the environment."""
        self.check(context)
        plan = Plan()
        plan.add(*self.args, *self.permissions.get(context.permission or "", ()))
        effort = context.effort and clamp_effort(context.effort, self.efforts)
        values = {"model": context.model, "effort": effort, "resume": context.resume}
        plan.add(*(f"{flag}={values[key]}" for key, flag in self.flags.items() if values[key]))
        if context.api_key and self.key_variable:
            plan.env[self.key_variable] = context.api_key
        self.carry_prompt(plan, context)
        return plan

    def carry_prompt(self, plan: Plan, context: Context) -> None:
        if context.transport == "stdin":
            plan.stdin = context.prompt
            return
        prompt = context.prompt
        if context.transport == "file":
            plan.files["prompt.md"] = prompt
            prompt = f"Read all of {context.run_folder / 'prompt.md'} and do what it asks."
        plan.tail += _with_prompt(self.prompt_flag or "--", prompt)
        plan.flags += [self.prompt_flag] if self.prompt_flag else []

    def interactive_args(self, prompt: str) -> list[str]:
        if not self.interactive:
            raise HooksealError(
                f"{self.name} cannot open with a first prompt", "run it headless instead"
            )
        return [*self.interactive[:-1], *_with_prompt(self.interactive[-1], prompt)]

    def honours(self, option: str) -> bool:
        by_variable = option == "api_key" and self.key_variable is not None
        return by_variable or option in self.flags or option in self.options

    def check(self, context: Context) -> None:
        """Refuse what this agent cannot honour, so that nothing is dropped in silence."""
        for option, ability in _OPTIONS.items():
            if getattr(context, option) and not self.honours(option):
                raise HooksealError(
                    f"{self.name} cannot {ability} for a headless run",
                    "leave that option out, and set it in the agent's own config",
                )
        for kind, offered in (("permission", self.permissions), ("transport", self.transports)):
            if (value := getattr(context, kind)) and value not in offered:
                hint = f"it has: {', '.join(offered)}" if offered else "leave that option out"
                raise HooksealError(f"{self.name} has no {kind} {value!r}", hint)


def _with_prompt(flag: str, prompt: str) -> list[str]:
    if flag != "--":
        return [f"{flag}={prompt}"]
    # Even after "--", a lone word such as "update" can be taken for a subcommand.
    return ["--", prompt if " " in prompt else f"{prompt} "]
