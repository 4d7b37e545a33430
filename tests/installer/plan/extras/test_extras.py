"""Extras are sealed, shown and removed like all else that a tool owns."""

import json
import shutil
import subprocess
import tomllib

import pytest
from driving import edit, git, hook, manifest, move_home, read_json, states
from needs import has, need, symlink

from hookseal.installer import Extra, HooksealError, Tool, install, status, uninstall
from support import put, slashed, tree

ALLOW = Extra("{settings}", agents=["claude"], path=["permissions", "allow"], item="mcp__graph__*")
IGNORE = Extra(".gitignore", block=".graph/")
PRE_COMMIT = Extra("{git_hooks}/pre-commit", block="echo ran >> ../log; test ! -e ../refuse")
EVERY_KIND = """
scope = "project"
agents = ["claude", "codex"]
extra = [
  { agents = "claude", file = "{settings}", path = ["permissions", "allow"], item = "Read" },
  { agents = "claude", file = "{settings}", path = "statusLine", value = { command = "graph" } },
  { agents = "codex", file = ".codex/config.toml", path = ["features", "graph"], value = true },
  { agents = "codex", file = "{own}/graph.rules", text = "allow graph" },
  { file = ".gitignore", block = ".graph/" },
  { file = "tools/graph.sh", text = "#!/bin/sh\\ngraph\\n" },
  { file = "{git_hooks}/pre-commit", block = "true" },
]
"""


def graph(*extras):
    return Tool("graph", extras=extras)


def forget(home):
    shutil.rmtree(home / ".local")


def files(folder):
    """Without git's own, but for its hooks."""
    return {name: it for name, it in tree(folder).items() if ".git/" not in name or "hooks" in name}


def commits():
    need("sh")  # which runs the hooks
    try:
        git("commit", "--allow-empty", "-m", "Try")
    except subprocess.CalledProcessError:
        return False
    return True


@pytest.fixture
def repository(project):
    git("init")
    return project


def test_every_kind_is_shown_and_the_name_is_enough_to_remove_it(repository, scratch):
    put(repository / ".gitignore", "\ufeff*.o\r\n*.a")
    put(repository / ".claude/settings.json", '{\n\t"permissions": {"allow": []}\n}')
    before = files(scratch)
    manifest(EVERY_KIND, "graph")
    hook("install")
    assert "unchanged" in hook("install").output and "updated" not in hook("install").output
    assert read_json(repository / ".claude/settings.json")["permissions"]["allow"] == ["Read"]
    assert tomllib.loads((repository / ".codex/config.toml").read_text())["features"]["graph"]
    assert (repository / "tools/graph.sh").stat().st_mode & 0o100 or not has("modes")

    names = ["settings.json", "config.toml", "graph.rules", ".gitignore", "graph.sh", "pre-commit"]
    assert states() == dict.fromkeys(names, "installed")
    (repository / "hook.toml").unlink()
    assert states() == dict.fromkeys(names, "installed")
    hook("install")  # a bare renewal keeps them
    hook("uninstall")
    assert files(scratch) == before


def test_a_clone_passes_the_check_and_loses_all_but_a_bare_string(repository, scratch, monkeypatch):
    manifest(EVERY_KIND, "graph")
    hook("install")
    put(repository / "tests/copy.sh", (repository / "tools/graph.sh").read_text())
    git("add", ".")
    git("commit", "-m", "Install")
    git("clone", ".", scratch / "clone")
    monkeypatch.chdir(scratch / "clone")
    move_home(monkeypatch, put(scratch / "other/.keep", "").parent)

    hook("status", "--check", "--project")
    assert states()["pre-commit"] == "missing"
    (scratch / "clone/hook.toml").unlink()
    hook("uninstall", "--name", "graph")
    left = {name for name in files(scratch / "clone") if not name.startswith(".git/")}
    assert left == {".git", ".claude", ".claude/settings.json", "tests", "tests/copy.sh"}
    assert read_json(scratch / "clone/.claude/settings.json") == {
        "permissions": {"allow": ["Read"]}
    }


def test_without_the_ledger_a_git_hook_and_a_value_in_the_home_are_found(repository, home):
    value = Extra("{own}/config.toml", path=["features", "graph"], value=True)
    before = files(repository)
    install(graph(PRE_COMMIT, value), ["codex"], "user")
    forget(home)
    uninstall("graph")
    assert (files(repository), tree(home)) == (before, {})


def test_an_upgrade_updates_and_removes_and_a_hand_edit_stays(project, home):
    install(graph(ALLOW, IGNORE), ["claude"], "project")
    newer = graph(Extra(".gitignore", block=".graph2/"))
    assert {row.state for row in status(newer)} == {"outdated"}
    install(newer, ["claude"], "project")
    assert set(tree(project)) == {".gitignore"}

    edit(project / ".gitignore", ".graph2/", ".mine/")
    assert [row.state for row in status("graph")] == ["modified"]
    assert not uninstall("graph").ok
    assert [row.state for row in status("graph")] == ["modified"]
    assert uninstall("graph", force=True).ok
    assert not tree(project) and not list(home.rglob("extras/*"))


def test_the_doctor_adds_none_and_the_hint_is_to_install(project, home):
    manifest("agents = ['claude']\n[[hook]]\ncommand = 'true'\n", "graph")
    hook("install", "-g")
    before = tree(home), (project / "hook.toml").read_text()
    extra = "[[extra]]\nfile = '{settings}'\npath = ['permissions', 'allow']\nitem = 'Bash'\n"
    put(project / "hook.toml", before[1] + extra)
    said = hook("doctor", "--fix", code=1).output
    assert tree(home) == before[0]
    assert "`hook install --agent claude` updates" in said


def test_what_two_agents_share_stays_until_the_last_one_goes(project):
    package = put(project / "package.json", '{\n  // ours\n  "scripts": {"a": "b",},\n}\n')
    before = tree(project)
    tool = graph(IGNORE, Extra("package.json", path=["scripts", "graph"], value="graph"))
    install(tool, ["claude", "codex"], "project")
    both = package.read_text()
    assert all(row.ok for row in status(tool)) and both.count('"graph"') == 2
    uninstall("graph", ["claude"])
    assert package.read_text() == both and ".graph/" in (project / ".gitignore").read_text()
    assert {row.agent for row in status("graph")} == {"codex"}
    uninstall("graph", ["codex"])
    assert tree(project) == before


def test_two_tools_in_one_list(project):
    install(graph(ALLOW), ["claude"], "project")
    install(Tool("other", extras=[ALLOW]), ["claude"], "project")
    uninstall("graph")
    assert [(row.name, row.state) for row in status()] == [("other", "installed")]
    uninstall("other")
    assert not tree(project)


def test_at_user_scope_a_projects_extras_belong_to_the_project_they_were_installed_in(scratch):
    tool, here, other = graph(ALLOW, IGNORE), scratch / "project", scratch / "other"
    other.mkdir()
    install(tool, ["claude"], "user")
    assert [row.state for row in status(tool, project=other)] == ["installed"]
    [note] = uninstall(tool, project=other).notes
    assert note == f"its extras in {here} stay: to remove them, uninstall there"
    assert not tree(scratch / "home") and set(tree(here)) == {".gitignore"}
    uninstall("graph")
    assert not tree(here)


def test_a_key_that_is_the_users_is_a_conflict(home):
    put(home / ".claude/settings.json", '{"model": "mine"}')
    [change] = install(graph(Extra("{settings}", path="model", value="x")), ["claude"]).changes
    assert "conflict: `model`" in change.error.cause


def test_extras_that_overlap_are_refused_before_anything_is_written(project):
    with pytest.raises(HooksealError, match="overlaps"):
        install(graph(IGNORE, Extra(".gitignore", text="x")), ["claude"])
    assert not tree(project)


def test_an_agent_without_such_a_file_gets_a_note():
    notes = install(
        graph(IGNORE, PRE_COMMIT, Extra("{settings}", path="a", value=1)), ["opencode"]
    ).notes
    assert "no git repository" in notes[0] and "no settings file" in notes[1]


@pytest.mark.parametrize("scope", ["user", "project"])
def test_no_link_leads_an_extra_out_of_the_project(repository, scratch, scope):
    outside = put(scratch / "outside", "mine\n")
    symlink(repository / ".gitignore", outside)
    assert not install(graph(IGNORE), ["claude"], scope).ok
    symlink(repository / ".git/hooks/pre-commit", outside)
    with pytest.raises(HooksealError, match="leads out"):
        install(graph(PRE_COMMIT), ["claude"], scope)
    assert outside.read_text() == "mine\n"


@pytest.mark.parametrize(
    ("theirs", "passes"),
    [
        (None, True),
        ("#!/bin/sh\n", True),
        ("#!/bin/sh\ntrue\nexit 0\n", True),
        ("#!/usr/bin/env bash\nset -eu\nexec true", True),
        ("exec true\n", True),
        ("#!/bin/sh\nfalse\n", False),
    ],
)
def test_a_git_hook_runs_whatever_the_users_does_and_either_can_refuse(
    repository, scratch, theirs, passes
):
    if theirs:
        put(repository / ".git/hooks/pre-commit", theirs).chmod(0o750)
    before = files(repository)
    install(graph(PRE_COMMIT), ["claude"], "project")
    assert commits() == passes and (scratch / "log").read_text() == "ran\n"
    put(scratch / "refuse", "")
    assert not commits()
    uninstall("graph")
    assert files(repository) == before
    if theirs:
        mode = (repository / ".git/hooks/pre-commit").stat().st_mode
        assert mode & 0o777 == 0o750 or not has("modes")


def test_a_block_that_exits_does_not_end_the_users_hook(repository):
    put(repository / ".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    install(graph(Extra("{git_hooks}/pre-commit", block="exit 0")), ["claude"], "project")
    assert not commits()


def test_core_hooks_path_and_a_worktree(repository, scratch, monkeypatch):
    assert commits()
    git("worktree", "add", scratch / "tree")
    install(graph(PRE_COMMIT), ["claude"], "project", scratch / "tree")
    assert (repository / ".git/hooks/pre-commit").exists()
    uninstall("graph", project=scratch / "tree")

    git("config", "core.hooksPath", ".githooks")
    install(graph(PRE_COMMIT), ["claude"], "project")
    assert commits() and (scratch / "log").read_text() == "ran\n"
    assert not (repository / ".git/hooks/pre-commit").exists()

    git("config", "core.hooksPath", scratch / "everywhere")
    assert "other repositories" in install(graph(PRE_COMMIT), ["claude"], "project").notes[0]
    assert not (repository / ".githooks").exists()


@pytest.mark.needs("modes")
def test_a_git_hook_in_another_language_or_switched_off(repository):
    file = put(repository / ".git/hooks/pre-commit", "#!/usr/bin/env python3\n")
    [change] = install(graph(PRE_COMMIT), ["claude"], "project").changes
    assert "no shell script" in change.error.cause and file.read_text().count("\n") == 1

    put(file, "#!/bin/sh\nexit 1\n")
    install(graph(PRE_COMMIT), ["claude"], "project")
    [row] = status("graph")
    assert "not executable" in row.problems[0] and commits()


def test_a_damaged_note_reads_as_none(project, home):
    install(graph(IGNORE), ["claude"], "project")
    [note] = home.rglob("extras/*")
    for damage in ("{", "[]", json.dumps({**read_json(note), "sites": [[1, 2, 3, 4, 5]]})):
        put(note, damage)
        assert status() == []
    uninstall("graph")
    assert not tree(project)


def test_a_manifests_error_has_the_line_of_its_extra():
    manifest("[[extra]]\nfile = 'a.md'\nblock = 'x'\n\n[[extra]]\nblock = 'x'\nfile = '../a'\n")
    assert "hook.toml, line 8: `file` cannot be '../a'" in hook("install", code=1).output


def test_a_block_may_stop_at_its_first_failure_and_must_parse(repository):
    install(graph(Extra("{git_hooks}/pre-commit", block="set -e\nfalse\ntrue")), ["claude"])
    assert not commits()
    before = files(repository)
    assert not install(graph(Extra("{git_hooks}/pre-commit", block="if true")), ["claude"]).ok
    assert files(repository) == before


def test_an_empty_git_hook_is_empty_again(repository, scratch):
    script = put(repository / ".git/hooks/pre-commit", "")
    script.chmod(0o755)
    install(graph(PRE_COMMIT), ["claude"], "project")
    assert commits() and (scratch / "log").read_text() == "ran\n"
    uninstall("graph")
    assert script.read_text() == ""


def test_under_a_folder_of_stubs_the_block_goes_in_the_script_that_they_run(repository, scratch):
    put(repository / ".husky/_/h", 'sh -e "${0%/_/*}/${0##*/}"\n')
    stub = put(repository / ".husky/_/pre-commit", '#!/bin/sh\n. "${0%/*}/h"\n')
    stub.chmod(0o755)
    put(repository / ".husky/pre-commit", "true\n")
    git("config", "core.hooksPath", ".husky/_")
    install(graph(PRE_COMMIT), ["claude"], "project")
    assert commits() and (scratch / "log").read_text() == "ran\n"
    assert "hookseal" not in stub.read_text() and all(row.ok for row in status("graph"))


def test_a_hook_that_starts_itself_anew_runs_the_block_once(repository, scratch):
    put(repository / ".husky/_/husky.sh", 'test "$again" || again=1 exec sh -e "$0"\n')
    text = '#!/usr/bin/env sh\n. "$(dirname -- "$0")/_/husky.sh"\n\ntrue\n'
    script = put(repository / ".husky/pre-commit", text)
    script.chmod(0o755)
    git("config", "core.hooksPath", ".husky")
    install(graph(PRE_COMMIT), ["claude"], "project")
    assert commits() and (scratch / "log").read_text() == "ran\n"
    uninstall("graph")
    assert script.read_text() == text


def test_in_a_clone_an_extra_that_was_dropped_is_outdated_and_goes(repository, home):
    script = Extra("tools/graph.sh", text="#!/bin/sh\n")
    install(graph(IGNORE, script), ["claude"], "project")
    forget(home)
    rows = status(graph(IGNORE), ["claude"], "project", committed=True)
    assert sorted(row.state for row in rows) == ["installed", "outdated"]
    install(graph(IGNORE), ["claude"], "project")
    assert not (repository / "tools/graph.sh").exists() and (repository / ".gitignore").exists()


def test_without_the_ledger_or_the_definition_a_file_in_the_home_is_found(home):
    plugin = Extra("{own}/hooks/graph.sh", text="#!/bin/sh\n")
    install(Tool("graph", rules="Ask the graph.", extras=[plugin]), ["claude"], "user")
    forget(home)
    uninstall("graph")
    assert not (home / ".claude/hooks/graph.sh").exists()


def test_uninstall_says_what_stays(repository, home, scratch):
    own = Extra("{own}/graph.txt", block="graph")
    tool = graph(ALLOW, IGNORE, own)
    put(repository / ".claude/settings.json", '{"permissions": {"allow": ["mcp__graph__*"]}}')
    (scratch / "other").mkdir()
    install(tool, ["claude"], "project", scratch / "other")
    install(tool, ["claude"], "project")
    shared, bare = map(slashed, uninstall(tool).notes)
    assert shared.startswith("its extra in ~/.claude/graph.txt stays")
    assert bare.startswith('"mcp__graph__*" at `permissions.allow` in .claude/settings.json stays')


def test_likely_slips_are_noted(repository):
    dotted = Extra("{settings}", path="permissions.allow", item="Read")
    notes = install(graph(dotted, Extra("{git_hooks}/precommit", block="true")), ["claude"]).notes
    assert '["permissions", "allow"]' in "".join(notes) and "mean pre-commit?" in "".join(notes)
