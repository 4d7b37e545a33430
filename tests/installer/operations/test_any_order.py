"""Installs, renewals, repairs, hand edits and uninstalls, in any order.

Two projects share one home. Each may have a hook.toml for `lint` or `fmt`, and the user has tools
of those names too. Every command holds a word that says whose it is: FROM-A, FROM-B or FROM-USER.
"""

import json
import os
import re
import tempfile
from pathlib import Path

import pytest
from driving import cli_runner
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from hookseal.installer.cli import cli
from hookseal.installer.installed.installations import Inventory
from hookseal.installer.targets import at_scopes, choose_agents, open_disk
from support import put, tree

# Among them are matcher groups, a file for each tool, a plugin, late findings and shared rules.
AGENTS = ["claude", "codex", "copilot", "cursor", "droid", "goose", "opencode"]
FLAGS = {"user": "--global", "project": "--project"}
CHECK = '[[hook]]\ncommand = "true WORD {files}"\n'
KINDS_OF_TOOL = {
    "plain": CHECK,
    "tied": '[[hook]]\ncommand = "sh {project}/check.sh WORD {files}"\n',
    "gated": f"quality_gate = true\n{CHECK}",
    "without rules": f"rules = false\n{CHECK}",
    "different for each agent": CHECK
    + '[[hook]]\nagents = ["claude"]\non = "stop"\ncommand = "true claude WORD"\n'
    + '[[hook]]\nagents = ["codex", "goose"]\non = "pre_tool"\ncommand = "true others WORD"\n',
    "native": CHECK + '[[hook]]\nprotocol = "native"\ntimeout = 90\ncommand = "true WORD | cat"\n',
}

projects = st.sampled_from("AB")
names = st.sampled_from(["lint", "lint", "fmt"])
scopes = st.sampled_from(["user", "user", "project"])
kinds = st.sampled_from(list(KINDS_OF_TOOL))
agent_lists = st.lists(st.sampled_from(AGENTS), min_size=1, max_size=3, unique=True)


class Machine(RuleBasedStateMachine):
    def __init__(self, scratch):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir=scratch))
        (self.root / "home").mkdir()
        os.environ["HOME"] = os.environ["USERPROFILE"] = str(self.root / "home")
        for project in "AB":
            put(self.root / project / "check.sh", "true\n")
        self.manifests = {}  # for each project, the name of its tool
        self.versions = 0
        # A project, a name and an agent, for each install at user scope from a hook.toml.
        self.granted = set()

    # Looking

    def run(self, project, *arguments):
        os.chdir(self.root / project)
        return cli_runner().invoke(cli, arguments, catch_exceptions=False)

    def installations(self):
        """The entries of each, by its name, agent, scope and project."""
        found = {}
        for project in "AB":
            disk = open_disk(self.root / project)
            for each in Inventory(disk, at_scopes(choose_agents(AGENTS), None)).installations:
                agent, scope = each.target
                where = Path(each.tied_to).name if scope == "user" else project
                found[each.name, agent.name, scope, where] = [
                    (part, entry.value, entry.agents)
                    for part in each.parts
                    for entry in each.entries(part)
                ]
        return found

    def step(self, project, arguments, may_change):
        """Run a command twice, and check that it kept to the installations that `may_change`."""
        before = self.installations()
        result = self.run(project, *arguments)
        after, files = self.installations(), tree(self.root)
        touched = {key for key in before | after if may_change(*key, str(before.get(key)))}
        for key in (before | after).keys() - touched:
            assert (key in before) == (key in after), (key, result.output)
            old, new = before[key], after[key]
            # Agents that read one file share one block in it, for each tool.
            sharing = {other[1] for other in touched if other[0] == key[0] and other[2] == key[2]}
            if any(sharing & {*agents} for _, _, agents in old + new):
                old, new = ([each for each in side if each[0] != "rules"] for side in (old, new))
            assert new == old, (key, result.output)

        self.run(project, *arguments)
        assert tree(self.root) == files, result.output
        return result

    def check_status_is_clean(self, project, result, *arguments):
        if "was edited by hand" in result.output:
            return
        assert result.exit_code == 0, result.output
        rows = json.loads(self.run(project, "status", "--json", *arguments).stdout)
        assert {row["state"] for row in rows} <= {"installed", "modified"}, rows
        # Trust is the user's to give, and so is the choice between two scopes.
        problems = [text for row in rows for text in row["problems"]]
        assert [text for text in problems if not re.match("untrusted|installed twice:", text)] == []

    @invariant()
    def nothing_of_a_project_is_at_user_scope_unless_its_manifest_put_it_there(self):
        held = {
            (project, name, agent)
            for (name, agent, scope, _), entries in self.installations().items()
            for project in re.findall(r"FROM-([AB])", str(entries))
            if scope == "user"
        }
        assert held <= self.granted
        self.granted = held
        in_home = set(re.findall(r"FROM-([AB])", str(tree(self.root / "home"))))
        assert in_home == {project for project, _, _ in held}

    # Steps

    @initialize(kind_a=kinds, kind_b=kinds)
    def start_with_two_tools_of_one_name(self, kind_a, kind_b):
        self.write_manifest("A", "lint", kind_a)
        self.write_manifest("B", "lint", kind_b)

    @rule(project=projects, name=names, kind=kinds)
    def write_manifest(self, project, name, kind):
        self.versions += 1
        text = KINDS_OF_TOOL[kind].replace("WORD", f"FROM-{project}-{self.versions}")
        put(self.root / project / "hook.toml", f'name = "{name}"\n{text}')
        self.manifests[project] = name

    @rule(project=projects, agents=agent_lists, scope=scopes, rules_only=st.integers(0, 5))
    def install_from_manifest(self, project, agents, scope, rules_only):
        name = self.manifests[project]
        is_tied = "check.sh" in (self.root / project / "hook.toml").read_text()
        where = ["--agent", ",".join(agents), FLAGS[scope], *["--rules-only"] * (rules_only == 5)]

        def may_change(its_name, agent, its_scope, its_project, text):
            if (its_name, its_scope) != (name, scope) or agent not in agents:
                return False
            if its_project == "" and is_tied:  # one for all projects, if it used to be this tool
                return f"FROM-{project}" in text
            return its_project in ("", project)

        result = self.step(project, ["install", *where], may_change)
        if scope == "user":
            self.granted |= {(project, name, agent) for agent in agents}
        if "can be installed for" not in result.output:
            self.check_status_is_clean(project, result, *where)

    @rule(project=projects, name=names, agents=agent_lists, scope=scopes)
    def install_from_flags(self, project, name, agents, scope):
        self.versions += 1
        tool = ["--name", name, "--command", f"true FROM-USER-{self.versions} {{files}}"]
        where = ["--agent", ",".join(agents), FLAGS[scope]]

        def may_change(its_name, agent, its_scope, its_project, text):
            is_asked_for = (its_name, its_scope) == (name, scope) and agent in agents
            return is_asked_for and its_project in ("", project)

        result = self.step(project, ["install", *tool, *where], may_change)
        self.check_status_is_clean(project, result, *tool, *where)

    @rule(project=projects, name=names)
    def renew_with_no_definition(self, project, name):
        manifest = self.root / project / "hook.toml"
        text = manifest.read_text()
        manifest.unlink()
        files = tree(self.root)
        self.step(project, ["install", "--name", name], lambda *_: False)
        assert tree(self.root) == files
        put(manifest, text)

    @rule(project=projects)
    def repair(self, project):
        def may_change(name, agent, scope, its_project, text):
            if name != self.manifests[project]:
                return False
            if scope == "project":
                return its_project == project
            # The manifest may have become tied, or stopped being so.
            return (project, name, agent) in self.granted and its_project in ("", project)

        before = self.installations()
        self.step(project, ["doctor", "--fix"], may_change)
        assert {key[:3] for key in self.installations()} <= {key[:3] for key in before}
        rows = json.loads(self.run(project, "status", "--json", "--all").stdout)
        # At user scope a changed manifest takes an install, so that stays outdated.
        assert "outdated" not in {row["state"] for row in rows if row["scope"] != "user"}, rows

    @rule(choice=st.integers(0, 100), change=st.sampled_from(["edit", "delete", "add"]))
    def change_a_file_by_hand(self, choice, change):
        files = [name for name, raw in sorted(tree(self.root).items()) if raw and b"--seal" in raw]
        if not files:
            return
        path = self.root / files[choice % len(files)]
        if change == "edit":
            put(path, re.sub(r'("timeout\w*": )', r"\g<1>1", path.read_text(), count=1))
        elif change == "delete":
            path.unlink()
        else:
            put(path, json.dumps({"description": "mine", **json.loads(path.read_text())}, indent=4))

    @rule(project=projects, name=names, agents=agent_lists, scope=st.none() | scopes)
    def uninstall(self, project, name, agents, scope):
        def may_change(its_name, agent, its_scope, its_project, text):
            is_asked_for = its_name == name and agent in agents and scope in (None, its_scope)
            return is_asked_for and its_project in ("", project)

        where = ["--agent", ",".join(agents), *([FLAGS[scope]] if scope else [])]
        self.step(project, ["uninstall", "--name", name, "--force", *where], may_change)
        assert [key for key in self.installations() if may_change(*key, "")] == []


@pytest.mark.parametrize("share", [0.05, pytest.param(0.5, marks=pytest.mark.slow)])
def test_in_any_order_each_command_keeps_to_its_own_installations(scratch, share):
    examples = round(settings().max_examples * share)
    run_state_machine_as_test(
        lambda: Machine(scratch), settings=settings(max_examples=examples, stateful_step_count=14)
    )
