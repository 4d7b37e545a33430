"""An agent: where its hooks, rules, skills and MCP servers go.

Paths are templates that `View.path` fills in. Tables are keyed by scope.
"""

from hookseal.adapters.protocol import HookProtocol
from hookseal.formats.placements import ANY, Item, Key, Placement, Requirement

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, Literal

    from hookseal.adapters.disk import Templates, View
    from hookseal.adapters.hook_command import HookCommand
    from hookseal.adapters.tool import Scope
    from hookseal.formats.editors.base import Entry

    ProblemKind = Literal[
        "untrusted",  # the user has yet to approve it on this machine
        "misplaced",  # it is doubled, or where the agent does not look; a repair moves it
        "harmful",  # it does damage as it is written; a repair writes it again
        "void",  # it cannot do its job, and a repair does not help
        "command_missing",
        "other",
    ]


class Shared:
    """A rules file that others write too, where ours is a block."""

    def __init__(self, path: str, *, only_if: str = "") -> None:
        self.path = path
        self.only_if = only_if  # what has to be there: a file, a `folder/`, or `folder/*` files


class Own(Shared):
    """A rules file of the tool's own, with the front matter that makes the agent load it."""

    def __init__(self, path: str, front: str = "", *, only_if: str = "") -> None:
        super().__init__(path, only_if=only_if)
        self.front = front


def existing(*paths: str) -> tuple[Shared, ...]:
    """Rules files to add to if they are there, but never to create."""
    return tuple(Shared(path, only_if=path) for path in paths)


class Problem(str):
    """Why an entry will not work: the cause, then a line with a hint. Code goes by its `kind`."""

    kind: "ProblemKind" = "other"


def problem(cause: str, hint: str, kind: "ProblemKind" = "other") -> Problem:
    made = Problem(f"{cause}\nhint: {hint}")
    made.kind = kind
    return made


def as_problem(text: str) -> Problem:
    """A plugin gives plain strings, and starts one about trust with "untrusted"."""
    if isinstance(text, Problem):
        return text
    made = Problem(text)
    if text.startswith("untrusted"):
        made.kind = "untrusted"
    return made


def untrusted_folder(title: str) -> Problem:
    return problem(
        f"untrusted: {title} skips these hooks until you trust the project's folder",
        f"open {title} here once, and accept its question",
        "untrusted",
    )


class Agent(HookProtocol):
    """Subclass this, mostly with data.

    What docs/adapters.md documents is stable. The rest serves built-in agents, and may change.
    """

    title = ""
    # The version that the conformance suite ran. Without one, all is from its documentation.
    verified = ""
    unverified = "from its documentation"
    # What its user should know: under "" always, and under an event when a tool hooks that.
    caveats: dict[str, str] = {}
    # For a bridge, which has no config to write: how to use it instead.
    bridge = ""
    programs: tuple[str, ...] = ()
    # Its folder in the home, and the variable (then perhaps a path below it) that moves that.
    folder = ""
    moved_by = ""
    # Files or folders that show that a project uses it.
    signs: tuple[str, ...] = ()
    default_scope: "Scope" = "user"
    # Agents that `--agent` means as well when it names this one.
    covers: tuple[str, ...] = ()
    # A plugin's headless adapter, for `hook launch` and `hook verify`.
    headless: object = None

    # Places for rules, best first; groups of files of which it reads only the first that exists;
    # and how many bytes of a rules file it reads.
    rules: "dict[Scope, tuple[Shared, ...]]" = {}
    reads_first: tuple[tuple[str, ...], ...] = ()
    rules_limit = 0
    skills: "dict[Scope, str]" = {}
    # Here and in `hook_files`, a scope has one path or several `alternatives`.
    mcp_files: "dict[Scope, Templates]" = {}
    mcp_path = ("mcpServers",)

    hook_files: "dict[Scope, Templates]" = {}
    # The keys above the table of events.
    hook_path: tuple[str, ...] = ("hooks",)
    # Entries are in matcher groups, rather than flat with a matcher of their own.
    grouped = True
    # Its trust goes by a hook's position.
    keeps_positions = False
    # Top-level keys that its hook file needs; None marks one that it adds by itself.
    requires: "dict[str, Any]" = {}
    matcher_form = "^({})$"
    timeout_key = "timeout"
    timeout_unit = 1
    # What it takes in JSON files: "comments", "commas" (trailing ones) and "bom".
    dialect: tuple[str, ...] = ()
    # Settings that turn hooks off, as keys and the value, and any further files that hold them.
    switches: "tuple[tuple[tuple[str, ...], Any], ...]" = ()
    settings: "tuple[Templates, ...]" = ()
    # Only the events that it is known to have are safe to write.
    closed_events = False
    # It loads a project's hooks only when it is started in the project's root.
    needs_project_root = False

    # How it runs a command: "sh", or "none" if it only splits the words; the same on Windows.
    shell = "sh"
    windows_shell = "powershell"
    # It, or an agent that loads its files, may append a here-document to a command.
    gets_here_document = False
    # In PowerShell, it puts the call operator before a command by itself.
    adds_call_operator = False
    # The project's root in a command that does not start there.
    root_in_shell = "."
    # The scopes at which a command that fails would block this agent, or one that loads its file.
    fails_closed: "tuple[Scope, ...]" = ()
    # The command carries the seal, rather than the marker of a file that we write whole.
    seals_commands = True
    takes_native = True

    def claims(self, scope: "Scope") -> set[str]:
        """Which of "fires", "feedback", "denies", "blocks_stop" and "rules" hold at a scope."""
        holds = {"rules": scope in self.rules}
        if scope in self.hook_files:
            holds["fires"] = True
            holds["feedback"] = bool("post_tool" in self.context_at or self.delivers_at)
            holds["denies"] = "pre_tool" in self.deny_at
            holds["blocks_stop"] = "stop" in self.deny_at
        return {claim for claim, held in holds.items() if held}

    def dialect_of(self, file: str) -> tuple[str, ...]:
        return self.dialect

    # Hooks

    def hook_list(self, view: "View") -> tuple[str, tuple[str, ...]]:
        """The file that hooks go in, and the keys above its table of events."""
        return view.first(self.hook_files[view.scope]), self.hook_path

    def hook_sites(self, view: "View") -> list[Placement]:
        """Every place where it could have a hook of ours."""
        path, group = (*self.hook_list(view)[1], ANY), dict[str, object]() if self.grouped else None
        return [
            site
            for file in view.matching(self.hook_files[view.scope])
            for site in (
                self.item(file, path, None, group),
                *(Requirement(file, (key,), value) for key, value in self.requires.items()),
            )
        ]

    def hook_placements(self, view: "View", launches: "list[HookCommand]") -> list[Placement]:
        file, above = self.hook_list(view)
        return [self.hook_item(view.path(file), above, launch) for launch in launches]

    def support_files(self, view: "View") -> list[Placement]:
        """Unsealed files that its hooks and MCP servers need beside them."""
        return []

    def hook_item(self, file: str, above: tuple[str, ...], launch: "HookCommand") -> Item:
        matcher, value = self.matcher(launch), self.hook_value(launch)
        group = {"matcher": matcher} if matcher else {}
        path = (*above, self.native_event(launch.event))
        if self.grouped:
            return self.item(file, path, value, group).but(slot=launch.slot)
        return self.item(file, path, {**value, **group}, None).but(slot=launch.slot)

    def item(
        self, file: str, path: tuple[str, ...], value: "Any", group: "dict[str, Any] | None"
    ) -> Item:
        item = Item(file, path, value, carrier="argument")
        return item.but(group=group, keeps_positions=self.keeps_positions)

    def hook_value(self, launch: "HookCommand") -> "dict[str, Any]":
        kind = {"type": "command"} if self.grouped else {}
        timeout = launch.timeout * self.timeout_unit
        return {**kind, "command": launch.command, self.timeout_key: timeout}

    def matcher(self, launch: "HookCommand") -> str:
        """Narrow an entry to the tools that it is for. The hook process filters again."""
        if launch.match or not launch.kinds or {"mcp", "unknown"} & set(launch.kinds):
            return launch.match
        names = [
            name for name, kinds in self.tools.items() if set(kinds.split()) & set(launch.kinds)
        ]
        return self.matcher_form.format("|".join(names)) if names else ""

    def commands_in(self, value: "Any") -> list[str]:
        """The command lines in an entry, or in the text of a file that we wrote."""
        command = value.get("command") or value.get("bash") if isinstance(value, dict) else None
        if isinstance(value, str):
            command = value.rstrip().partition("\n\n")[2]
        return [command] if isinstance(command, str) else []

    def problems(self, view: "View", file: str, entries: "list[Entry]") -> "Iterator[str]":
        """Why our hook entries in `file` will not fire, beyond what holds for every agent."""
        yield from ()

    def hook_notes(self, view: "View") -> "Iterator[str]":
        """What the user should be told when hooks are installed here."""
        yield from ()

    def trust_sites(self, view: "View") -> list[Placement]:
        return []

    def trust_placements(self, view: "View", entries: "list[Entry]") -> list[Placement]:
        """What records the user's trust in our hook entries."""
        return []

    # Rules

    def rules_candidates(self, view: "View") -> tuple[Shared, ...]:
        return self.rules.get(view.scope, ())

    def link_sites(self, view: "View") -> list[Placement]:
        return []

    def link_placements(self, view: "View", file: str) -> list[Placement]:
        """What makes the agent load the tool's own rules file, if it does not do so by itself."""
        return []

    def rules_problems(self, view: "View") -> "Iterator[str]":
        yield from ()

    # MCP

    def mcp_sites(self, view: "View") -> list[Placement]:
        return [
            Key(file, (*self.mcp_path, ANY), None, carrier="argument").but(slot="mcp")
            for file in view.matching(self.mcp_files[view.scope])
        ]

    def mcp_placements(self, view: "View", server: "dict[str, Any]") -> list[Placement]:
        """`server` has `command`, `args` and perhaps `env`, one of which holds the seal."""
        file = view.path(view.first(self.mcp_files[view.scope]))
        key = Key(file, (*self.mcp_path, view.name), self.mcp_value(server), carrier="argument")
        return [key.but(slot="mcp")]

    def mcp_value(self, server: "dict[str, Any]") -> "dict[str, Any]":
        return server
