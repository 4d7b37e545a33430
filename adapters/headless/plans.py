"""A run as data: what the caller asks for, and how to start one agent's program for it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hookseal.adapters.headless.servers import McpServer
from hookseal.formats.errors import HooksealError
from hookseal.formats.escapes import without_escapes

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
PERMISSIONS = ("read-only", "edit", "full")
TRANSPORTS = ("argv", "stdin", "file")


@dataclass(frozen=True)
class Context:
    """Everything that a plan depends on. `home` is a private home; None means the user's own."""

    prompt: str
    cwd: Path
    run_folder: Path
    transport: str = "argv"
    model: str | None = None
    effort: str | None = None
    resume: str | None = None
    permission: str | None = None
    mcp_servers: Mapping[str, McpServer] = field(default_factory=dict)
    api_key: str | None = field(default=None, repr=False)
    home: Path | None = None


@dataclass
class Plan:
    """The command line is the program, `args`, the caller's extra arguments, then `tail`.

    `files` go in the run folder and `home_files` in a private home, by relative path. `flags` are
    those that must still appear in the program's --help.
    """

    args: list[str] = field(default_factory=list)
    tail: list[str] = field(default_factory=list)
    stdin: str | None = None
    env: dict[str, str] = field(default_factory=dict, repr=False)
    files: dict[str, str] = field(default_factory=dict, repr=False)
    home_files: dict[str, str] = field(default_factory=dict, repr=False)
    flags: list[str] = field(default_factory=list)

    def add(self, *args: str) -> None:
        """Append arguments and rely on the flags among them. Write a value as --flag=VALUE."""
        self.args += args
        self.flags += [arg.partition("=")[0] for arg in args if arg.startswith("-")]


def clamp_effort(effort: str, offered: Sequence[str]) -> str:
    """Return the nearest level that an agent offers. In a tie, return the lower."""
    if effort not in EFFORTS:
        raise HooksealError(f"unknown effort {effort!r}", f"choose from {', '.join(EFFORTS)}")
    wanted = EFFORTS.index(effort)
    return EFFORTS[min(map(EFFORTS.index, offered), key=lambda rank: (abs(rank - wanted), rank))]


def missing_flags(plan: Plan, help_text: str) -> list[str]:
    """Return the flags that the plan relies on and this --help text does not list."""
    words = re.findall(r"(?<![\w-])--?(?:\[no-\])?\w[\w-]*", without_escapes(help_text))
    listed = {word.replace("[no-]", prefix) for word in words for prefix in ("", "no-")}
    return [flag for flag in dict.fromkeys(plan.flags) if flag not in listed]
