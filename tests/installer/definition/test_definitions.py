"""Which definition is used for which installation."""

import json
import os
import re
import shlex
import shutil

import pytest
from driving import (
    LINT,
    after_edit,
    edit,
    git,
    hook,
    manifest,
    problems,
    read_json,
    rows,
    run_command,
    states,
    write_payload,
)
from stand_ins import link_program

from hookseal.installer import Hook, Tool, install, uninstall
from hookseal.installer.installed.installations import Inventory
from hookseal.installer.targets import all_targets, at_scopes, choose_agents, open_disk
from support import put, tree

THEIRS = '[[hook]]\ncommand = "true THEIRS {files}"\n'
TIED = '[[hook]]\ncommand = "sh {project}/check.sh"\n'
MIXED = """\
mcp = true
[[hook]]
on = "stop"
command = "true stop"
[[hook]]
command = "true 'a b' {files}"
tools = ["shell", "file_edit"]
scan = false
[[hook]]
command = "true {files} | cat"
files = ["src/**/*.py"]
timeout = 7.5
[[hook]]
command = "true {files} | cat"
files = ["src/**/*.py"]
timeout = 7.5
[[hook]]
match = "Edit|Write"
handler = "os:getcwd"
[[hook]]
agents = ["claude", "kimi"]
on = "pre_tool"
on_error = "deny"
protocol = "claude"
command = "true guard"
[[hook]]
protocol = "native"
timeout = 90
command = "true {agent} $HOME"
[[hook]]
protocol = "native"
tools = ["mcp"]
command = "cat <<END\\nhttps://example.com\\nEND"
[[hook]]
protocol = "native"
on = "pre_tool"
match = "Bash"
command = "true"
[[hook]]
on = "cursor:afterFileEdit"
command = "true own"
"""


@pytest.fixture
def go_to(scratch, monkeypatch):
    def go(name):
        folder = scratch / name
        (folder / ".git").mkdir(parents=True, exist_ok=True)
        put(folder / "check.sh", f"echo 'a.py:1:1: X1 FROM {name}'; exit 1\n")
        monkeypatch.chdir(folder)
        return folder

    return go


def follow_hint(output, word):
    """Run the command in the hint that has `word`."""
    line = next(line for line in output.splitlines() if "hint:" in line and word in line)
    return hook(*shlex.split(re.search(r"`hook (.*?)`", line)[1]))


def told_by_claudes_hooks(home):
    groups = read_json(home / ".claude/settings.json")["hooks"]["PostToolUse"]
    payload = write_payload("claude", "a.py") | {"session_id": os.urandom(8).hex()}
    return str([run_command(group["hooks"][0]["command"], payload) for group in groups])


# A project's tool, and the user's of the same name


def test_a_clones_manifest_neither_outdates_nor_repairs_the_users_tool(home):
    hook("install", "-g", "--agent", "claude", *LINT)
    mine = tree(home)
    manifest(THEIRS)
    found = {(row["scope"], row["state"]) for row in rows()}
    assert found == {("user", "installed"), ("project", "missing")}
    assert "differs from hook.toml" in hook("status").stdout
    assert "differs from hook.toml" in hook("doctor", "--fix", code=1).stdout
    assert "stays, since it is not this project's" in hook("uninstall").stdout
    assert tree(home) == mine
    hook("uninstall", "--global")
    assert tree(home) == {}


@pytest.mark.needs("bash")
def test_a_clones_committed_entries_stay_in_it(home, project):
    hook("install", "-g", "--agent", "claude", *LINT)
    hook("install", "--project", "--agent", "claude,gemini", "--name", "lint", "--command", "true")
    before = tree(home), tree(project)
    hook("install"), hook("install", "-g"), hook("doctor", "--fix", "--agent", "claude")
    assert (tree(home), tree(project)) == before

    hook("install", "-g", "--agent", "gemini")
    assert "ruff check" in (home / ".gemini/settings.json").read_text()
    hook("uninstall", "-g")
    assert "never make a global hook" in hook("install", "-g", code=1).stderr
    assert tree(home) == {}


def test_the_manifest_that_made_a_global_hook_updates_it_and_no_other_does(home, go_to):
    first = go_to("first")
    manifest('[[hook]]\ncommand = "true ONE {files}"')
    hook("install", "-g", "--agent", "claude")
    edit(first / "hook.toml", "ONE", "TWO")
    assert set(states().values()) == {"outdated"}
    follow_hint(hook("status").stdout, "outdated")
    assert "--only-in" not in str(tree(home))
    assert "TWO" in (home / ".claude/settings.json").read_text()

    second = go_to("second")
    shutil.copy(first / "hook.toml", second)
    assert "differs" not in hook("status").stdout
    edit(second / "hook.toml", "TWO", "THREE")
    hook("doctor", "--fix", code=1)
    assert "THREE" not in str(tree(home))

    said = hook("install", "-g", "--agent", "claude").stdout
    assert f"replaced a different `lint` at user scope, from {first / 'hook.toml'}" in said
    assert "which ran `true TWO {files}`" in said
    go_to("first")
    hook("doctor", "--fix", code=1)
    assert "TWO" not in str(tree(home))


def test_an_upgrade_is_not_called_a_replacement_but_another_program_is():
    hook("install", "--agent", "claude", *LINT)
    upgrade = hook("install", "--agent", "claude", "--name", "lint", "--command", "ruff check -q")
    assert "replaced" not in upgrade.stdout
    other = hook("install", "--agent", "claude", "--name", "lint", "--command", "true")
    assert "which ran `ruff check -q`" in other.stdout


def test_a_name_that_means_two_tools_needs_a_scope_to_be_run(project):
    hook("install", "-g", "--agent", "claude", *LINT)
    hook("install", "--project", "--agent", "claude", "--name", "lint", "--command", "true {files}")
    assert problems() == ""
    put(project / "a.py", "import os\n")
    for command in (["check"], ["baseline"], ["handoff", "--print"], ["mcp"], ["verify"]):
        assert "--project or --global" in hook(*command, code=2).stderr
    hook("check", "--project")
    assert "F401" in hook("check", "--global", code=1).stdout


# Renewal


@pytest.mark.parametrize("scope", ["--global", "--project", "--local"])
@pytest.mark.slow_cases(keep=1)
def test_a_bare_install_changes_no_byte_of_any_agents(scratch, project, scope):
    manifest(MIXED)
    hook("install", scope, "--quality-gate", "--dry-run")
    put(project / ".hookseal/lint/baseline.json", "{}")
    hook("install", scope, "--quality-gate")
    assert set(states().values()) == {"installed"}
    (project / "hook.toml").unlink()
    before = tree(scratch)
    renewed = json.loads(hook("install", "--json").stdout)
    assert tree(scratch) == before
    installations = Inventory(open_disk(), all_targets()).installations
    assert all("hooks" in each.definition.parts for each in installations if "hooks" in each.parts)
    with_hooks = {a.name for a, s in at_scopes(choose_agents(None), None) if s in a.hook_files}
    assert {row["agent"] for row in rows()} & with_hooks <= {
        agent for change in renewed["changes"] for agent in change["agents"]
    }


def test_a_bare_install_for_a_new_agent_copies_only_a_tool_that_is_the_same_for_all(home, project):
    hook("install", "--agent", "claude", *LINT)
    hook("install", "--agent", "gemini")
    assert set(states(*LINT).values()) == {"installed"}

    manifest('[[hook]]\nagents = ["claude"]\ncommand = "true"', name="picky")
    hook("install", "--agent", "claude")
    (project / "hook.toml").unlink()
    refusal = hook("install", "--name", "picky", "--agent", "gemini", code=1).stderr
    assert "not the same for every agent" in refusal
    assert "picky" not in str(tree(home / ".gemini"))


def test_hooks_that_cannot_be_read_back_are_left_even_by_force(home):
    install(Tool("lint", [Hook("true"), Hook("true", on="stop")]), ["claude"])
    edit(home / ".claude/settings.json", "--agent claude", "--agent claude --newer-flag")
    before = tree(home)
    assert "cannot be read back" in hook("install", "--force").stdout
    assert tree(home) == before


def test_a_bare_install_reports_a_file_that_no_longer_parses(home):
    hook("install", "--agent", "claude", *LINT)
    edit(home / ".claude/settings.json", '"hooks": {', '"hooks": {{')
    assert "not valid JSON" in hook("install", code=1).stderr


# Tied tools


def test_tied_tools_of_one_name_live_side_by_side(home, go_to):
    for name in ("first", "second"):
        go_to(name)
        manifest(TIED)
        hook("install", "-g", "--agent", "claude,codex,opencode")
    for name, other in (("first", "second"), ("second", "first")):
        go_to(name)
        assert {(row["name"], row["state"]) for row in rows()} == {("lint", "installed")}
        told = told_by_claudes_hooks(home)
        assert f"FROM {name}" in told
        assert f"FROM {other}" not in told
        assert f"{name}`. In any other" in (home / ".codex/AGENTS.md").read_text()

    go_to("first")
    assert "second stays" in hook("uninstall").stdout
    assert {row["state"] for row in rows("--agent", "claude", "-g")} == {"missing"}
    go_to("second")
    assert "FROM second" in told_by_claudes_hooks(home)
    hook("uninstall")
    assert tree(home) == {}


def test_a_tied_tool_and_one_for_all_projects_do_not_evict_each_other(home, go_to):
    go_to("first"), manifest(TIED), hook("install", "-g", "--agent", "claude")
    go_to("elsewhere"), hook("install", "-g", "--agent", "claude", *LINT)
    go_to("second"), manifest(TIED)
    assert "runs here as well" in hook("install", "-g", "--agent", "claude").stdout
    for name in ("first", "second"):
        go_to(name)
        told = told_by_claudes_hooks(home)
        assert "F401" in told
        assert f"FROM {name}" in told


def test_the_tool_of_a_project_that_is_gone_can_be_uninstalled_from_anywhere(home, go_to):
    first = go_to("first")
    manifest(TIED), hook("install", "-g", "--agent", "claude")
    go_to("second")
    shutil.rmtree(first)
    hook("uninstall")
    assert tree(home) == {}


def test_tied_tools_with_the_longest_name_keep_it(home, go_to):
    tool = Tool("a" * 64, [Hook("sh {project}/check.sh")])
    for name in ("first", "second"):
        assert install(tool, ["claude"], "user", go_to(name)).ok
    assert {row["name"] for row in rows()} == {tool.name}
    for name in ("first", "second"):
        assert uninstall(tool.name, project=go_to(name)).diff
    assert tree(home) == {}


# What an installation keeps


@pytest.mark.needs("bash")
def test_repair_keeps_rules_only_even_in_a_teammates_clone(home, project):
    manifest(f'agents = ["claude", "codex"]\nscope = "project"\n{THEIRS}')
    hook("install", "--rules-only")
    shutil.rmtree(home / ".local")
    hook("status", "--check")
    edit(project / "hook.toml", "THEIRS", "NEWER")
    hook("doctor", "--fix")
    assert "NEWER" in (project / "AGENTS.md").read_text()
    assert "--seal" not in str(tree(project))

    hook("install")
    (project / ".claude/settings.json").unlink()
    hook("doctor", "--fix", "--agent", "claude")
    assert "NEWER" in (project / ".claude/settings.json").read_text()


def test_repair_keeps_the_gate(project):
    manifest(f'agents = ["claude"]\n{THEIRS}')
    hook("install", "--quality-gate")
    edit(project / "hook.toml", "THEIRS", "NEWER")
    hook("doctor", "--fix")
    assert "--gate" in (project / ".claude/settings.json").read_text()


def test_a_manifest_declares_the_gate_or_drops_it(project):
    head = 'agents = ["claude"]\nscope = "project"\n'
    manifest(head + THEIRS), hook("install")
    manifest(f"{head}quality_gate = true\n{THEIRS}")
    hook("status", "--check", "--project", code=1)
    hook("install")
    hook("status", "--check", "--project")
    (project / ".hookseal/lint/baseline.json").unlink()
    assert "the gate blocks nothing" in hook("status", "--check", "--project", code=1).stdout

    manifest(f"{head}quality_gate = false\n{THEIRS}")
    assert "quality_gate = false" in hook("install", "--quality-gate", code=2).stderr
    hook("install")
    assert "--gate" not in (project / ".claude/settings.json").read_text()


def test_rules_false_installs_none_and_takes_out_earlier_ones(home):
    manifest(f'agents = ["claude", "gemini"]\n{THEIRS}'), hook("install")
    manifest(f'agents = ["claude", "gemini"]\nrules = false\n{THEIRS}')
    assert "outdated" in states().values()
    hook("install")
    assert states() == {"settings.json": "installed"}
    assert [name for name in tree(home) if name.endswith(".md")] == []


# What is said


def test_an_agent_that_the_manifest_no_longer_names_is_outdated_in_ci(project):
    manifest(f'agents = ["claude", "gemini"]\nscope = "project"\n{THEIRS}'), hook("install")
    edit(project / "hook.toml", ', "gemini"', "")
    said = hook("status", "--check", "--project", code=1).stdout
    assert re.search(r"gemini +project +outdated", said)
    assert "hook uninstall --name lint --agent gemini --project" in said
    follow_hint(hook("install").stdout, "uninstall")
    hook("status", "--check", "--project")
    assert not (project / ".gemini").exists()


def test_the_table_lists_a_renamed_tools_old_entries_and_json_does_with_all(project):
    manifest(f'agents = ["claude"]\n{THEIRS}', name="old"), hook("install")
    edit(project / "hook.toml", '"old"', '"new"'), hook("install")
    assert re.search(r"(?m)^old +claude", hook("status").stdout)
    assert {row["name"] for row in rows()} == {"new"}
    assert {row["name"] for row in rows("--all")} == {"new", "old"}


@pytest.mark.parametrize("definition", [(), ("--name", "lint", "--command", "true NEWER {files}")])
def test_the_hints_touch_only_what_is_there(home, project, definition):
    manifest(THEIRS), hook("install", "--agent", "claude", "-g")
    files = set(tree(project.parent))
    edit(project / "hook.toml", "THEIRS", "NEWER")
    follow_hint(hook("status", *definition).stdout, "outdated")
    (home / ".claude/rules/lint.md").unlink()
    follow_hint(hook("status", *definition).stdout, "missing")
    edit(home / ".claude/settings.json", '"timeout": 35', '"timeout": 1')
    follow_hint(hook("status", *definition).stdout, "modified")
    hook("status", "--check", *definition)
    assert set(tree(project.parent)) == files


def test_arguments_that_are_dropped_get_a_note():
    tool = Tool("lint", [Hook("true {files}")], agents=["claude"])
    assert "`agents` is empty" in str(install(tool, agents=[], dry_run=True).notes)
    assert "leaves it out" in str(install(tool, rules_only=True, quality_gate=True).notes)


def test_an_agent_that_lacks_the_event_is_named_with_the_way_out(scratch):
    agents = ("--agent", "claude,codex,gemini,qwen")
    refusal = hook("install", *agents, "--command", "true", "--on", "notification", code=1).stderr
    hint = refusal.partition("hint:")[2]
    assert "no notification event" in hint
    assert "leave out --agent codex" in hint
    assert "--project" not in hint


def test_install_says_how_git_treats_the_files_and_where_codex_has_hooks(project):
    git("init"), put(project / ".claude/settings.local.json", "{}"), git("add", "-A")
    assert "git does not ignore" in hook("install", "--agent", "claude", "--local", *LINT).stdout
    git("rm", "-rf", "--cached", ".claude")
    put(project / ".gitignore", ".claude/\n")
    assert "git ignores" in hook("install", "--agent", "claude", "--project", *LINT).stdout
    put(
        project / ".codex/config.toml",
        '[[hooks.Stop]]\nhooks = [{type = "command", command = "x"}]',
    )
    assert "config.toml" in hook("install", "--agent", "codex", *LINT).stdout


def test_in_a_subfolder_it_says_that_claude_loads_no_project_hook_there(project, monkeypatch):
    git("init"), hook("install", "--agent", "claude", "--project", *LINT)
    assert "subfolder" not in hook("doctor").stdout
    (project / "sub").mkdir()
    monkeypatch.chdir(project / "sub")
    assert "claude: started in this subfolder" in hook("doctor").stdout


def test_a_projects_manifest_names_no_file_outside_it(home, project):
    put(home / "notes.md", "PRIVATE\n")
    manifest('agents = ["codex"]\nrules = "../home/notes.md"')
    for command in (["install"], ["doctor", "--fix"]):
        assert "line 3" in hook(*command, code=1).stderr
    assert list(tree(project)) == ["hook.toml"]
    hook("install", "--manifest", "hook.toml")
    hook("uninstall")
    assert list(tree(project)) == ["hook.toml"]


# Where programs are looked for


def test_check_does_not_find_a_linter_that_the_hook_does_not(
    project, scratch, monkeypatch, system_path
):
    (scratch / "bin").mkdir()
    link_program(scratch / "bin/hookseal-run", shutil.which("hookseal-run"))
    monkeypatch.setenv("PATH", f"{scratch / 'bin'}{os.pathsep}{system_path}")
    manifest('[[hook]]\ncommand = "ruff check {files}"')
    hook("install", "--agent", "claude", "--project")
    assert "was not found" in after_edit(content="x = 1\n")
    assert "was not found" in hook("check", "a.py", code=1).stdout

    hook("uninstall"), hook("install", "--agent", "claude", "--global")
    assert after_edit(content="x = 1\n") is None
    hook("check", "a.py")


@pytest.mark.parametrize("name", ["another home", "home2"])
@pytest.mark.needs("posix paths")
def test_a_users_settings_work_in_another_home(home, scratch, monkeypatch, name):
    (home / "my bin").mkdir()
    for program in ("hookseal-run", "ruff"):
        link_program(home / "my bin" / program, shutil.which(program))
    monkeypatch.setenv("PATH", f"{home / 'my bin'}:/usr/bin:/bin")
    hook("install", "--agent", "claude", *LINT)
    assert str(home) not in (home / ".claude/settings.json").read_text()

    os.rename(home, scratch / name)
    monkeypatch.setenv("HOME", str(scratch / name))
    assert "F401" in after_edit(env=os.environ | {"PATH": "/usr/bin:/bin"})
    hook("status", "--check")


# Generated rules


def test_a_hook_that_matches_edits_by_name_gets_rules(project):
    manifest('[[hook]]\nmatch = "Edit|Write"\ncommand = "true {files}"')
    hook("install", "--agent", "claude,codex")
    claudes_rules = (project / ".claude/rules/lint.md").read_text()
    assert "a hook checks your work with `true <the files>`" in claudes_rules
    # No tool of Codex has such a name, so its hook will not run.
    assert "run `true <the files>`" in (project / "AGENTS.md").read_text()


def test_rules_name_only_the_hooks_of_the_agents_that_read_them(project):
    hooks = [Hook(f"true only-{name}", agents=[name]) for name in ("claude", "codex", "droid")]
    tool = Tool("lint", hooks)
    install(tool, ["claude", "codex", "gemini"], "project")
    assert re.findall(r"only-\w+", (project / ".claude/rules/lint.md").read_text()) == [
        "only-claude"
    ]
    assert not (project / "GEMINI.md").exists()
    shared = (project / "AGENTS.md").read_text()
    assert "only-claude" not in shared
    assert re.search(r"Only for Codex CLI: After you edit .* `true only-codex`", shared)

    install(tool, ["droid"], "project")
    assert not install(tool, ["codex"], "project").diff


# Hints, moves and fresh clones


@pytest.mark.needs("bash")
def test_the_hint_for_a_doubled_hook_removes_only_that_one(home, project):
    other = ("--name", "other", "--command", "true {files}")
    hook("install", "-g", "--agent", "claude,gemini", *LINT)
    hook("install", "-g", "--agent", "claude", *other)
    follow_hint(hook("install", "--project", "--agent", "claude", *LINT).stdout, "keep one")
    assert {(row["name"], row["agent"], row["scope"]) for row in rows()} == {
        ("lint", "claude", "project"),
        ("lint", "gemini", "user"),
        ("other", "claude", "user"),
    }


def test_the_hint_for_an_outdated_hook_keeps_to_the_agent_that_was_asked_about(home):
    hook("install", "-g", "--agent", "claude,gemini", *LINT)
    gemini = tree(home / ".gemini")
    newer = ("--name", "lint", "--command", "true NEWER {files}")
    follow_hint(hook("status", "--agent", "claude", *newer).stdout, "outdated")
    assert "NEWER" in (home / ".claude/settings.json").read_text()
    assert tree(home / ".gemini") == gemini


def test_another_clone_at_the_same_path_does_not_speak_for_the_global_hook(home, project):
    git("init"), manifest('[[hook]]\ncommand = "true MINE {files}"')
    hook("install", "-g", "--agent", "claude")
    mine = tree(home)
    shutil.rmtree(project / ".git")
    git("init"), manifest(THEIRS)
    hook("doctor", "--fix", code=1), hook("uninstall")
    assert tree(home) == mine
    assert "replaced a different `lint`" in hook("install", "-g", "--agent", "claude").stdout


def test_a_clone_with_an_equal_manifest_does_not_uninstall_the_global_hook(home, go_to):
    go_to("first"), manifest(THEIRS), hook("install", "-g", "--agent", "claude")
    mine = tree(home)
    go_to("second"), manifest(THEIRS)
    assert "stays" in hook("uninstall").stdout
    assert tree(home) == mine


def test_a_tied_tool_is_uninstalled_in_its_project_also_without_the_ledger(home, project):
    put(project / "check.sh", ""), manifest(TIED), hook("install", "-g", "--agent", "claude")
    shutil.rmtree(home / ".local")
    edit(project / "hook.toml", "check.sh", "check.sh -q")
    hook("uninstall")
    assert "--seal" not in str(tree(home))


@pytest.mark.needs("sh")
def test_a_project_that_has_moved_takes_its_tied_tool_along(home, scratch, go_to):
    first = go_to("first")
    manifest(TIED), hook("install", "-g", "--agent", "claude")
    os.chdir(scratch)  # Windows does not move the working folder
    first.rename(scratch / "moved")
    go_to("moved")
    assert f"it runs only in {first}, which is gone" in hook("doctor", code=1).stdout
    hook("install", "-g", "--agent", "claude")
    hook("doctor")
    assert str(first) not in str(tree(home))
    assert "FROM moved" in told_by_claudes_hooks(home)


def test_a_server_that_names_a_projects_file_gets_a_note_at_user_scope(project):
    manifest('mcp = { command = "python", args = ["server.py"] }')
    assert "starts in every project" in hook("install", "-g", "--agent", "claude").stdout
    assert "note:" not in hook("install", "--project", "--agent", "claude").stdout
