"""What the first release installed, for every agent and scope, is reported on, fires, is renewed
and is removed.

The fixture is the output of commit 4d95d2b for one tool with an edit check, a guard, a stop hook,
a native hook, the gate, a skill and an MCP server. It is never edited.
"""

import json
from pathlib import Path

import pytest
from driving import hook, installed_command, rows, run_command

from hookseal.adapters.registry import load_agent
from support import put, tree

FROZEN = json.loads(Path(__file__).with_name("fixtures").joinpath("installs-1.json").read_bytes())
FLAGS = {"user": "--global", "project": "--project", "local": "--local"}


def check_it_fires(agent, case, commands, project, monkeypatch):
    def answer(event, payload):
        text = json.dumps(payload).replace("<project>", str(project))
        with monkeypatch.context() as patched:
            patched.setenv("HOOKSEAL_PROJECT_DIR", str(project))
            return json.dumps(run_command(commands[event], text.encode()))

    if case["edit"]:
        edited = put(project / "a.py", "BAD = 1\n")
        answers = [answer(event, payload) for event, payload in case["edit"]]
        assert "a.py" in answers[-1]
        assert "BAD = 1" in answers[-1]
        edited.unlink()
    if "denies" in load_agent(agent).claims("user") and case["danger"]:
        assert "NO-DANGER" in answer("pre_tool", case["danger"])


@pytest.mark.parametrize("where", FROZEN["every"])
def test_it_is_reported_on_fires_is_renewed_and_is_removed(
    where, lay_out_install, scratch, project, monkeypatch
):
    agent, scope = where.split()
    case = FROZEN["every"][where]
    lay_out_install(FROZEN["source"], case["installed"], scope)

    assert {(row["scope"], row["state"]) for row in rows()} == {(scope, "installed")}
    assert {row["state"] for row in rows("--name", "lint", "--agent", agent)} == {"installed"}
    if scope == "project":
        hook("status", "--check", "--project")
    check_it_fires(agent, case, case["commands"], project, monkeypatch)

    hook("install", "--agent", agent, FLAGS[scope])
    assert {(row["scope"], row["state"]) for row in rows()} == {(scope, "installed")}
    assert "installed twice" not in str(rows())
    renewed = {event: installed_command(agent, event) for event in case["commands"]}
    assert ("--gate" in str(tree(scratch))) == ("--gate" in str(case["installed"]))
    check_it_fires(agent, case, renewed, project, monkeypatch)

    hook("uninstall")
    left = {name for name, raw in tree(scratch).items() if isinstance(raw, bytes)}
    assert left - {"project/.hookseal/lint/baseline.json"} == set(FROZEN["source"])
