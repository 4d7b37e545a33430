"""An agent: where its hooks, rules, skills and MCP servers go.

Paths are templates that `View.path` fills in. Tables are keyed by scope.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.protocol import HookProtocol
from hookseal.formats.light_typing import TYPE_CHECKING, Any, NamedTuple
from hookseal.formats.placements import ANY, Item, Key, Placement, Requirement

if TYPE_CHECKING:
    from hookseal.adapters.disk import Templates, View
    from hookseal.adapters.hook_command import HookCommand
    from hookseal.adapters.tool import Scope
    from hookseal.formats.entries import Entry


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
    """Return rules files that are used only if they exist, and are never created."""
    return tuple(Shared(path, only_if=path) for path in paths)


class OnWindows(NamedTuple):
    """What a few agents do on Windows, besides using their `windows_shell`."""

    # The key of an entry's second command, which the agent runs on Windows.
    command_key: str = ""
    # The key by which an entry can ask for "powershell" in place of `windows_shell`.
    shell_key: str = ""
    # Unless None, the agent finds Git Bash by itself or by this variable, or else uses PowerShell.
    git_bash_variable: str | None = None
    # The agent starts `sh` from PATH for every hook.
    starts_sh: bool = False
    # In PowerShell, the agent puts the call operator before a command by itself.
    adds_call_operator: bool = False


class Agent(HookProtocol):
    """One coding agent: where its config files are, and what an entry in them looks like.

    A subclass mostly sets attributes. What docs/adapters.md documents is stable. The rest is for
    built-in agents, and may change.
    """

    title = ""
    # The version that the conformance suite ran. Without one, support is from the documentation.
    verified = ""
    # Limits that the user should know, under "", "rewrite", "redact" or an event. `hook agents`
    # lists all of them, and install prints an event's caveat when it adds a hook there.
    caveats: dict[str, str] = {}
    programs: tuple[str, ...] = ()
    # The agent's folder in the home, and the variable that moves it, perhaps with a path below.
    folder = ""
    moved_by = ""
    # Files or folders that show that a project uses the agent.
    signs: tuple[str, ...] = ()
    default_scope: Scope = "user"
    # Other agents that `--agent` also selects when it names this one.
    covers: tuple[str, ...] = ()
    # A plugin's headless adapter, for `hook launch` and `hook verify`.
    headless: object = None

    # Places for rules, best first.
    rules: dict[Scope, tuple[Shared, ...]] = {}
    # Groups of files, of which the agent reads only the first that exists.
    reads_first: tuple[tuple[str, ...], ...] = ()
    # How many bytes of a rules file the agent reads; 0 means all.
    rules_limit = 0
    # Further rules files that the agent reads, in which another installer may have left a block.
    also_reads: tuple[str, ...] = ()
    skills: dict[Scope, str] = {}
    # Here and in `hook_files`, a scope has one path or several `alternatives`.
    mcp_files: dict[Scope, Templates] = {}
    mcp_path = ("mcpServers",)
    # Further keys below which another installer may have left a server.
    other_mcp_paths: tuple[tuple[str, ...], ...] = ()
    # How a server's entry in a project's file names the project's root.
    root_in_server = "."
    # The scopes at which the agent ignores a server's `cwd`.
    ignores_server_cwd: tuple[Scope, ...] = ()

    hook_files: dict[Scope, Templates] = {}
    # The keys above the table of events.
    hook_path: tuple[str, ...] = ("hooks",)
    # Entries are in matcher groups, rather than flat with a matcher of their own.
    grouped = True
    # The agent records trust by an entry's position, so other entries must not move.
    keeps_positions = False
    # Top-level keys that the hook file needs. None marks a key that the agent adds by itself.
    requires: dict[str, Any] = {}
    matcher_key = "matcher"
    matcher_form = "^({})$"
    # The part of a matcher that selects every MCP tool, for an entry that records or guards them.
    mcp_matcher = ""
    timeout_key = "timeout"
    timeout_unit = 1
    # The agent ignores unknown keys in an entry.
    takes_entry_keys = True
    # What the agent accepts in JSON files: "comments", "commas" (trailing ones) and "bom".
    dialect: tuple[str, ...] = ()
    # Settings that turn hooks off, as keys and a value, and their files if not `hook_files`.
    switches: tuple[tuple[tuple[str, ...], Any], ...] = ()
    settings: tuple[Templates, ...] = ()
    # The names of the agent's remaining events, which a hook may still name.
    unused_events = ""
    # An unknown event would make the agent reject the file.
    closed_events = False
    # The agent loads a project's hooks only when it is started in the project's root.
    needs_project_root = False

    # The shell that runs a command; "none" if the agent only splits the words.
    shell = "sh"
    windows_shell = "powershell"
    on_windows = OnWindows()
    # The agent, or another that loads its files, may append a here-document to a command.
    gets_here_document = False
    # How a command names the project's root, if commands do not start there.
    root_in_shell = "."
    # The scopes at which a failed command would block the agent, or another that loads its file.
    fails_closed: tuple[Scope, ...] = ()
    # The seal is in the command, and not in the marker of a file that we write whole.
    seals_commands = True
    # The agent runs command lines, and so can have native hooks.
    takes_native = True
    # Variables that only this agent sets for a hook, if others set its `project_variable` too.
    hook_variables: tuple[str, ...] = ()

    def claims(self, scope: Scope) -> set[str]:
        """Return the checks of `hook verify` that should pass at a scope."""
        claims = self.hook_claims() if scope in self.hook_files else set()
        if scope in self.rules:
            claims.add("rules")
        return claims

    def hook_claims(self) -> set[str]:
        """Return the checks of `hook verify` that should pass wherever the agent has hooks."""
        claims = {"fires"}
        if "post_tool" in self.context_at or self.delivers_at:
            claims |= {"feedback", "shell_edits"}
        if "pre_tool" in self.deny_at:
            claims.add("denies")
        if "stop" in self.deny_at:
            claims.add("blocks_stop")
        return claims

    def dialect_of(self, file: str) -> tuple[str, ...]:
        """Return the extensions to JSON that the agent accepts in this file."""
        return self.dialect

    # Hooks

    def hook_list(self, view: View) -> tuple[str, tuple[str, ...]]:
        """Return the file that hooks go in, and the keys above its table of events."""
        return view.first(self.hook_files[view.scope]), self.hook_path

    def hook_sites(self, view: View) -> list[Placement]:
        """Return every place where the agent could have a hook of ours."""
        _, above = self.hook_list(view)
        group: dict[str, Any] | None = {} if self.grouped else None
        sites: list[Placement] = []
        for file in view.matching(self.hook_files[view.scope]):
            sites.append(self.item(file, (*above, ANY), None, group))
            for key, value in self.requires.items():
                sites.append(Requirement(file, (key,), value))
        return sites

    def hook_placements(self, view: View, commands: list[HookCommand]) -> list[Placement]:
        """Return what to write so that the agent runs each command at its event."""
        file, above = self.hook_list(view)
        return [self.hook_item(view.path(file), above, command) for command in commands]

    def support_files(self, view: View) -> list[Placement]:
        """Return the unsealed files that the agent needs beside hooks and MCP servers."""
        return []

    def hook_item(self, file: str, above: tuple[str, ...], command: HookCommand) -> Item:
        """Return the entry for one command, in the table of events below the keys `above`."""
        matcher = self.matcher(command)
        value = self.hook_value(command)
        matcher_keys = {self.matcher_key: matcher} if matcher else {}
        path = (*above, self.native_event(command.event))
        if self.grouped:
            item = self.item(file, path, value, matcher_keys)
        else:
            item = self.item(file, path, {**value, **matcher_keys}, None)
        return item.but(slot=command.slot)

    def item(
        self, file: str, path: tuple[str, ...], value: Any, group: dict[str, Any] | None
    ) -> Item:
        """Return an item for a list of hooks. `group` has its matcher group's keys, if any."""
        item = Item(file, path, value, carrier="argument")
        return item.but(group=group, keeps_positions=self.keeps_positions)

    def hook_value(self, launch: HookCommand) -> dict[str, Any]:
        """Return one entry, as the agent's config spells it."""
        value: dict[str, Any] = {}
        if self.grouped:
            value["type"] = "command"
        value["command"] = launch.command
        if self.on_windows.shell_key and launch.shell == "powershell":
            value[self.on_windows.shell_key] = launch.shell
        value[self.timeout_key] = launch.timeout * self.timeout_unit
        if self.on_windows.command_key and launch.windows:
            value[self.on_windows.command_key] = launch.windows
        return value

    def matcher(self, launch: HookCommand) -> str:
        """Return the matcher that narrows an entry to its tools. The launcher filters again."""
        if launch.match:
            return launch.match
        wanted = set(launch.kinds)
        if "mcp" in wanted or "unknown" in wanted:
            return ""  # such tools' names are not known in advance
        names = [name for name, kinds in self.tools.items() if wanted.intersection(kinds.split())]
        if launch.event != "post_tool" or not launch.argv:
            names = [name for name in names if name not in self.output_tools]
        if not names or (launch.includes_mcp and not self.mcp_matcher):
            return ""
        if launch.includes_mcp:
            names.append(self.mcp_matcher)
        return self.matcher_form.format("|".join(names))

    def commands_in(self, value: Any) -> list[str]:
        """Return the command lines in an entry, or in the text of a script that we wrote."""
        if isinstance(value, str):
            _, _, after_shebang = value.rstrip().partition("\n\n")
            return [after_shebang]
        if isinstance(value, dict):
            command = value.get("command") or value.get("bash")
            if isinstance(command, str):
                return [command]
        return []

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic | str]:
        """Yield this agent's own reasons why our hook entries in `file` will not run."""
        yield from ()

    def load_problems(self, view: View, parts: Collection[str]) -> Iterator[Diagnostic | str]:
        """Yield the reasons why the agent, as set up on this machine, does not load our file.

        `parts` is what the file holds, of "hooks", "rules", "mcp" and "skill".
        """
        yield from ()

    def file_it_would_hide(self, view: View) -> str:
        """Return the user's file that the agent would stop reading after an install at this scope.

        Empty if there is none. An install then leaves out what would hide it.
        """
        return ""

    def hook_notes(self, view: View) -> Iterator[Diagnostic | str]:
        """Yield the notes to show the user when hooks are installed at this scope."""
        yield from ()

    def trust_sites(self, view: View) -> list[Placement]:
        """Return every place where we could have recorded the user's trust."""
        return []

    def trust_placements(self, view: View, entries: list[Entry]) -> list[Placement]:
        """Return what to write to record the user's trust in our hook entries."""
        return []

    # Rules

    def rules_candidates(self, view: View) -> tuple[Shared, ...]:
        """Return the files that the tool's rules could go in, best first."""
        return self.rules.get(view.scope, ())

    def link_sites(self, view: View) -> list[Placement]:
        """Return every place where the agent could have a link to a tool's own rules file."""
        return []

    def link_placements(self, view: View, file: str) -> list[Placement]:
        """Return what makes the agent load the tool's own rules file, if anything is needed."""
        return []

    def rules_problems(self, view: View) -> Iterator[Diagnostic | str]:
        """Yield the reasons why the agent will not follow a link to the installed rules."""
        yield from ()

    # MCP

    def mcp_sites(self, view: View) -> list[Placement]:
        """Return every place where the agent could have an MCP server of ours."""
        return [
            Key(file, (*self.mcp_path, ANY), None, carrier="argument").but(slot="mcp")
            for file in view.matching(self.mcp_files[view.scope])
        ]

    def mcp_placements(self, view: View, server: dict[str, Any]) -> list[Placement]:
        """Return what to write to register an MCP server.

        `server` has `command`, `args`, and perhaps `env` and `cwd`. One of the first three holds
        the seal.
        """
        file = view.path(view.first(self.mcp_files[view.scope]))
        key = Key(file, (*self.mcp_path, view.name), self.mcp_value(server), carrier="argument")
        return [key.but(slot="mcp")]

    def mcp_value(self, server: dict[str, Any]) -> dict[str, Any]:
        """Return a server's entry, as the agent's config spells it."""
        return server


class SingleListAgent(Agent):
    """An agent that keeps all hooks in one list, in which each entry names its own event."""

    # An entry's `name`, if it needs one. It may hold the tool's {name}, the {scope} and the {slot}.
    entry_name = ""

    def hook_sites(self, view: View) -> list[Placement]:
        sites: list[Placement] = []
        for file in view.matching(self.hook_files[view.scope]):
            sites.append(self.item(file, self.hook_path, None, None))
            sites += [Requirement(file, (key,), value) for key, value in self.requires.items()]
        return sites

    def hook_placements(self, view: View, commands: list[HookCommand]) -> list[Placement]:
        file = view.path(self.hook_files[view.scope])
        placements: list[Placement] = []
        for command in commands:
            value = self.hook_value(command)
            if self.entry_name:
                name = self.entry_name.format(name=view.name, scope=view.scope, slot=command.slot)
                value = {"name": name, **value}
            placements.append(self.item(file, self.hook_path, value, None).but(slot=command.slot))
        return placements
