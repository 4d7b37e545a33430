"""`replaces` takes over what an earlier installer wrote, and never more than it names."""

import json
import tomllib

import pytest
from driving import git, read_json
from needs import symlink

from hookseal.installer import Extra, Hook, Key, Tool, install, place, status, uninstall
from hookseal.installer.plan.extras.takeover import fits_pattern
from support import put, slashed, tree

MARKERS = ["<!-- GRAPH_START -->", "<!-- GRAPH_END -->"]
OLD_BLOCK = "<!-- GRAPH_START -->\nAsk the graph.\n<!-- GRAPH_END -->\n"
SERVER = {"command": "graph", "args": ["serve"]}
HOOKS = [Hook("true", on="pre_tool")]


def graph(*replaces, hooks=HOOKS, **more):
    return Tool("graph", hooks, replaces=replaces, **more)


def settled(tool, agents, scope="user"):
    """Install, and see that this converges. Gives what was taken over."""
    report = install(tool, agents, scope)
    assert report.ok, report.changes
    again = install(tool, agents, scope)
    assert not again.diff and not [note for note in again.notes if "took over" in note]
    assert {row.state for row in status(tool, agents, scope)} == {"installed"}
    taken = [note.removeprefix("took over ") for note in report.notes if "took over" in note]
    return [slashed(each) for each in taken]


def grouped(*commands, event="PreToolUse"):
    entries = [{"type": "command", "command": command} for command in commands]
    return {"hooks": {event: [{"matcher": ".*", "hooks": entries}]}}


@pytest.mark.parametrize(
    ("command", "fits"),
    [
        ("graph hook claude", True),
        ("/opt/bin/graph hook claude", True),
        ("'/opt/my tools/graph' hook claude 2>&1", True),
        ('"$CLAUDE_PROJECT_DIR"/bin/graph hook "a;b"', True),
        ('& "C:\\Program Files\\graph.exe" hook claude', True),
        ("LEVEL=1 ~/bin/graph hook claude", True),
        ("mygraph hook claude", False),
        ("/opt/graph/other hook claude", False),
        ("graph hooks claude", False),
        ("graph hook", False),
        ("echo /opt/graph hook claude", False),
        ("graph hook claude && ./my-own.sh", False),
        ("graph hook claude\n./my-own.sh", False),
    ],
)
def test_a_pattern(command, fits):
    assert fits_pattern(command, "graph hook *") == fits


def test_only_a_star_is_special_in_a_pattern():
    assert fits_pattern("[ -x graph ] && graph x || true", "[ -x graph ] && graph * || true")
    assert not fits_pattern("graph a", "graph ?")


def test_hooks_with_absolute_paths_go_at_every_event_and_a_look_alike_stays(home):
    old = grouped("/opt/graph hook pre", "/opt/graph hook pre; notify")
    old["hooks"] |= grouped("/opt/graph hook stop", event="Stop")["hooks"]
    settings = put(home / ".claude/settings.json", json.dumps(old))
    tool = graph({"command": "graph hook *"})
    assert "outdated" in {row.state for row in status(tool, ["claude"])}
    assert "would take over" in install(tool, ["claude"], dry_run=True).notes[0]

    assert settled(tool, ["claude"]) == [
        "the hook `/opt/graph hook pre` at PreToolUse in ~/.claude/settings.json",
        "the hook `/opt/graph hook stop` at Stop in ~/.claude/settings.json",
    ]
    uninstall("graph")
    assert read_json(settings) == grouped("/opt/graph hook pre; notify")


def test_another_tools_sealed_hook_is_never_taken(home):
    install(Tool("other", [Hook("graph hook x", on="pre_tool", protocol="native")]), ["claude"])
    before = tree(home)
    assert settled(graph({"command": "*graph hook * ; *"}, {"command": "*; *x"}), ["claude"]) == []
    uninstall("graph")
    assert tree(home) == before


@pytest.mark.parametrize("replaces", ["graph hook x", {"command": "graph hook *"}])
def test_hooks_in_sibling_files_go_in_either_shape(home, replaces):
    flat = {"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": "graph hook x"}]}}
    alone = put(home / ".copilot/hooks/graph-old.json", json.dumps(flat))
    shared = put(home / ".copilot/hooks/hooks.json", json.dumps(grouped("graph hook x", "mine")))
    assert len(settled(graph(replaces), ["copilot"])) == 2
    assert not alone.exists()
    assert read_json(shared) == grouped("mine")


def test_nothing_is_taken_while_the_new_hook_cannot_be_written(home):
    put(home / ".copilot/hooks/graph.json", "{broken")
    put(home / ".copilot/hooks/old.json", json.dumps(grouped("graph hook x")))
    put(home / ".copilot/old.sh", "graph\n")
    before = tree(home)
    tool = graph("graph hook x", {"file": "{own}/old.sh"}, rules=False)
    assert not install(tool, ["copilot"], "user").ok
    assert tree(home) == before


SERVERS = {
    "claude": (".claude.json", '{"mcpServers": {"NAME": {"command": "x"}, "mine": {"url": "u"}}}'),
    "codex": (".codex/config.toml", "[mcp_servers.NAME]\ncommand = 'x'\n\n[mcp_servers.mine]\n"),
    "hermes": (".hermes/config.yaml", "mcp_servers:\n  NAME:\n    command: x\n  mine: {}\n"),
    "continue": (".continue/config.yaml", "mcpServers:\n  - name: NAME\n  - name: mine\n"),
}


@pytest.mark.parametrize("name", ["graph", "graph-old"])
@pytest.mark.parametrize("agent", SERVERS)
def test_a_server(home, agent, name):
    file = put(home / SERVERS[agent][0], SERVERS[agent][1].replace("NAME", name))
    [taken] = settled(graph({"mcp": name}, hooks=[], mcp=SERVER), [agent])
    assert taken.startswith(f"the MCP server `{name}` in ~/")
    assert "serve" in file.read_text() and "graph-old" not in file.read_text()
    uninstall("graph")
    assert "mine" in file.read_text() and "graph" not in file.read_text()


def test_a_server_that_is_not_named_or_that_another_tool_has_sealed_is_a_conflict(home):
    config = put(home / ".codex/config.toml", "[mcp_servers.graph]\ncommand = 'graph'\n")
    assert not install(graph(hooks=[], mcp=SERVER), ["codex"], "user").ok
    config.unlink()
    place("other", [Key(config, ("mcp_servers", "graph"), {"command": "theirs"})])
    assert not install(graph({"mcp": "graph"}, hooks=[], mcp=SERVER), ["codex"], "user").ok
    assert tomllib.loads(config.read_text())["mcp_servers"]["graph"] == {"command": "theirs"}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_our_rules_take_the_old_blocks_place(project, newline):
    around = ["# Mine\n\n", f"\nAn example:\n\n```\n{OLD_BLOCK}```\n\n{MARKERS[0]}\nNo end.\n"]
    agents = put(project / "AGENTS.md", OLD_BLOCK.join(around).replace("\n", newline))
    claude = put(project / "CLAUDE.md", f"Mine.\n\n{OLD_BLOCK}")
    # The tool's own text has the markers too.
    tool = graph({"block": MARKERS}, hooks=[], rules=OLD_BLOCK.replace("Ask", "Query"))

    assert len(settled(tool, ["codex", "claude"], "project")) == 2
    text = agents.read_text()
    assert text.startswith("# Mine\n\n<!-- hookseal:begin graph") and text.endswith(around[1])
    assert claude.read_text() == "Mine.\n"
    uninstall("graph")
    assert agents.read_bytes().decode() == f"# Mine\n{around[1]}".replace("\n", newline)


def test_an_old_block_goes_from_a_file_that_the_agent_only_reads(project):
    memory = put(project / "CODEBUDDY.md", f"Mine.\n\n{OLD_BLOCK}")
    install(graph({"block": MARKERS}, hooks=[], rules="Query the graph."), ["codebuddy"], "project")
    assert memory.read_text() == "Mine.\n"


def test_an_old_block_that_comes_back_beside_ours_goes_again(project):
    tool = graph({"block": MARKERS}, hooks=[], rules="Query\nthe graph.")
    install(tool, ["codex"])
    ours = (project / "AGENTS.md").read_text()
    put(project / "AGENTS.md", f"{OLD_BLOCK}\n{ours}")
    assert len(settled(tool, ["codex"], "project")) == 1
    assert (project / "AGENTS.md").read_text() == ours


def test_a_single_line_and_a_block_in_a_named_file(home, project):
    memory = put(home / ".claude/CLAUDE.md", "Mine.\n@GRAPH.md\nSee @GRAPH.md too.\n")
    ignored = put(project / ".gitignore", "*.o\n# by graph\n.graph/\n")
    tool = graph(
        {"block": ["@GRAPH.md", "@GRAPH.md"]},
        {"block": ["# by graph", ".graph/"], "file": ".gitignore"},
    )
    assert len(settled(tool, ["claude"])) == 2
    assert (memory.read_text(), ignored.read_text()) == ("Mine.\nSee @GRAPH.md too.\n", "*.o\n")


def test_an_old_git_hook_block_gives_way_to_the_extra(project):
    git("init")
    hook = put(project / ".git/hooks/pre-commit", "#!/bin/sh\n# >>> graph\ngraph x\n# <<< graph\n")
    hook.chmod(0o755)
    extras = [Extra("{git_hooks}/pre-commit", block="graph y")]
    tool = graph({"block": ["# >>> graph", "# <<< graph"]}, extras=extras)
    assert len(settled(tool, ["claude"], "project")) == 1
    assert "graph x" not in hook.read_text() and "graph y" in hook.read_text()
    uninstall("graph")
    assert not hook.exists()


def test_files_go_and_ours_may_have_the_same_name(home):
    put(home / ".config/opencode/plugins/graph.ts", "export {}\n")
    put(home / ".config/opencode/plugins/graph.js", "export {}\n")
    put(home / ".config/opencode/graph.bin", b"\xff\x00")
    names = ("plugins/graph.ts", "plugins/graph.js", "graph.bin", "absent")
    tool = graph(*({"file": f"{{own}}/{name}"} for name in names))
    assert len(settled(tool, ["opencode"])) == 3
    assert "hookseal:file graph" in (home / ".config/opencode/plugins/graph.js").read_text()
    uninstall("graph")
    assert not tree(home)


def test_an_old_skill_and_its_files(project, scratch):
    for folder, text in ((scratch / "explore", "new"), (project / ".claude/skills/explore", "old")):
        put(folder / "SKILL.md", f"The {text} skill.\n")
        put(folder / "notes.txt", text)
    files = [
        {"file": f".claude/skills/explore/{name}", "contains": "old"}
        for name in ("SKILL.md", "notes.txt")
    ]
    tool = graph(*files, hooks=[], skill=scratch / "explore")
    assert len(settled(tool, ["claude"], "project")) == 2
    assert (project / ".claude/skills/explore/notes.txt").read_text() == "new"
    uninstall("graph")
    assert not tree(project)


def test_a_link_a_folder_and_a_file_that_others_write_are_left(home, scratch):
    put(home / ".claude/folder/kept", "x")
    put(home / ".claude/CLAUDE.md", "Mine.\n")
    symlink(home / ".claude/link", put(scratch / "target", "x"))
    before = tree(scratch)
    tool = graph(*({"file": f"{{own}}/{name}"} for name in ("folder", "CLAUDE.md", "link")))
    notes = install(tool, ["claude"]).notes
    assert len([note for note in notes if note.startswith("`replaces` leaves")]) == 3
    uninstall("graph")
    assert tree(scratch) == before


def test_a_value_is_ours_only_if_it_is_named(home):
    old = '{"permissions": {"allow": ["Read", "mcp__graph__*"]}}'
    settings = put(home / ".claude/settings.json", old)
    permission = {"file": "{settings}", "path": ["permissions", "allow"], "item": "mcp__graph__*"}

    assert settled(graph(extras=[Extra(**permission)]), ["claude"]) == []
    uninstall("graph")
    assert settings.read_text() == old

    assert settled(graph(permission, extras=[Extra(**permission)]), ["claude"]) == [
        '"mcp__graph__*" at `permissions.allow` in ~/.claude/settings.json'
    ]
    uninstall("graph")
    assert read_json(settings) == {"permissions": {"allow": ["Read"]}}


def test_only_the_agents_and_the_parts_that_are_installed_are_touched(home):
    put(home / ".claude/settings.json", json.dumps(grouped("graph hook x")))
    put(home / ".codex/hooks.json", json.dumps(grouped("graph hook x")))
    before = tree(home)
    install(graph("graph hook x", rules="Two\nlines."), ["claude"], rules_only=True)
    install(graph("graph hook x"), ["codex"], "project")
    uninstall("graph")
    assert tree(home) == before


def test_a_star_adds_no_command_unless_the_pattern_starts_with_it():
    line = 'cat >/dev/null; graph update "$(git rev-parse --show-toplevel || pwd)" || true'
    assert fits_pattern(line, "* graph update *")
    assert fits_pattern(line, "cat >/dev/null; graph update * || true")
    assert not fits_pattern("graph update && mine || true", "graph * || true")


def test_an_entry_whose_windows_command_is_the_users_stays(home):
    entries = [
        {"bash": "graph hook a", "powershell": "& 'C:\\graph.exe' hook a"},
        {"bash": "graph hook b", "powershell": "./mine.ps1"},
    ]
    old = put(home / ".copilot/hooks/old.json", json.dumps({"hooks": {"preToolUse": entries}}))
    settled(graph({"command": "graph hook *"}), ["copilot"])
    assert read_json(old)["hooks"]["preToolUse"] == entries[1:]


def test_a_script_stays_while_a_hook_that_stays_runs_it(home):
    script = put(home / ".claude/hooks/graph.sh", "graph hook\n")
    put(home / ".claude/settings.json", json.dumps(grouped("~/.claude/hooks/graph.sh")))
    tool = graph({"command": "graph.sh"}, {"file": "{own}/hooks/graph.sh"})
    notes = install(tool, ["claude"], "project").notes
    assert script.exists()
    assert "a hook in ~/.claude/settings.json still runs it" in slashed("".join(notes))
    install(tool, ["claude"], "user")
    assert not script.exists()


def test_an_agent_that_gets_no_hooks_keeps_its_old_plugin_but_not_its_old_rules(home):
    plugin = put(home / ".config/opencode/plugins/graph.js", "old")
    rules = put(home / ".config/opencode/GRAPH.md", "old")
    native = [Hook("true", on="pre_tool", protocol="native")]
    old = [{"file": "{own}/plugins/graph.js"}, {"file": "{own}/GRAPH.md"}]
    notes = install(graph(*old, hooks=native, mcp=SERVER), ["opencode"], "user").notes
    assert plugin.exists() and not rules.exists() and "gets none of the hooks" in "".join(notes)


def test_a_file_that_another_agent_takes_is_not_said_to_stay(project):
    script = put(project / "scripts/old-hook.sh", "graph hook")
    native = [Hook("true", on="pre_tool", protocol="native")]
    tool = graph({"file": "scripts/old-hook.sh"}, hooks=native, mcp=SERVER)
    alone = install(tool, ["opencode"], "project").notes
    assert script.exists() and "`replaces` leaves" in "".join(alone)
    together = install(tool, ["opencode", "claude"], "project").notes
    assert not script.exists() and "`replaces` leaves" not in "".join(together)


def test_a_projects_file_goes_with_the_agent_whose_folder_it_is_in(project):
    plugin = put(project / ".opencode/plugins/old.js", "graphPlugin()")
    tool = graph({"file": ".opencode/plugins/old.js"})
    assert settled(tool, ["claude"], "project") == [] and plugin.exists()
    assert settled(tool, ["opencode"], "project") and not plugin.exists()


def test_a_block_is_not_taken_out_if_that_breaks_the_script(project):
    git("init")
    text = "#!/bin/sh\nif true; then\n# start\ngraph\n# end\nfi\n"
    script = put(project / ".git/hooks/pre-commit", text)
    tool = graph({"block": ["# start", "# end"], "file": "{git_hooks}/pre-commit"})
    (error,) = [each.error for each in install(tool, ["claude"], "project").changes if each.error]
    assert "would not run" in error.cause and script.read_text() == text


def test_a_read_only_file_is_left_with_a_note_and_one_with_an_old_hook_fails(home):
    checksum = put(home / ".copilot/graph.sha256", "0")
    checksum.chmod(0o444)
    notes = install(graph({"file": "{own}/graph.sha256"}), ["copilot"], "user").notes
    assert checksum.exists() and "it is read-only" in "".join(notes)
    put(home / ".copilot/hooks/old.json", json.dumps(grouped("graph hook"))).chmod(0o444)
    assert not install(graph("graph hook"), ["copilot"], "user").ok
