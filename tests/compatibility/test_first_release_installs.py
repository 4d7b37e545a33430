"""What the first release installed, for every agent and scope, is listed, fires, is renewed
and is removed.

The fixture is the output of commit 4d95d2b for one tool with an edit check, a guard, a stop hook,
a native hook, the gate, a skill and an MCP server. It is never edited.
"""

import json
import shutil
from pathlib import Path

import pytest
from driving import hook, installed_command, problem_kinds, rows, run_command

from hookseal.adapters.registry import load_agent
from support import put, tree

FROZEN = json.loads(Path(__file__).with_name("fixtures").joinpath("installs-1.json").read_bytes())
pytestmark = pytest.mark.needs("posix paths")  # the fixture is of installs on Linux
FLAGS = {"user": "--global", "project": "--project", "local": "--local"}


def check_it_fires(agent, case, commands, project, monkeypatch):
    def answer(event, payload):
        text = json.dumps(payload).replace("<project>", str(project))
        with monkeypatch.context() as patched:
            patched.setenv("HOOKSEAL_PROJECT_DIR", str(project))
            return json.dumps(run_command(commands[event], text.encode()))

    if case["edit"]:
        shutil.rmtree(Path.home() / ".local/state/hookseal/sessions", ignore_errors=True)
        is_announced = case["edit"][0][0] == "pre_tool"
        answers = [answer(*each) for each in case["edit"][:is_announced]]
        edited = put(project / "a.py", "BAD = 1\n")
        answers += [answer(*each) for each in case["edit"][is_announced:]]
        assert "a.py" in answers[-1]
        assert "BAD = 1" in answers[-1]
        edited.unlink()
    if "denies" in load_agent(agent).claims("user") and case["danger"]:
        assert "NO-DANGER" in answer("pre_tool", case["danger"])


@pytest.mark.parametrize("where", FROZEN["every"])
@pytest.mark.slow_cases(keep=4)
def test_it_is_listed_fires_is_renewed_and_is_removed(
    where, lay_out_install, scratch, project, monkeypatch
):
    agent, scope = where.split()
    case = FROZEN["every"][where]
    lay_out_install(FROZEN["source"], case["installed"], scope)

    listed = rows("--name", "lint", "--agent", agent)
    assert {row["scope"] for row in listed} == {scope}
    assert {row["state"] for row in listed} <= {"installed", "outdated", "missing"}
    assert {row["state"] for row in listed} != {"missing"}
    check_it_fires(agent, case, case["commands"], project, monkeypatch)

    # With no definition at hand, it is renewed from its own entries.
    (project / "hook.toml").rename(project / "away.toml")
    hook("install")
    assert {row["state"] for row in rows()} == {"installed"}
    (project / "away.toml").rename(project / "hook.toml")

    hook("install", "--agent", agent, FLAGS[scope])
    assert {(row["scope"], row["state"]) for row in rows()} == {(scope, "installed")}
    assert {"doubled", "runs_twice"}.isdisjoint(problem_kinds())
    renewed = {event: installed_command(agent, event) for event in case["commands"]}
    assert ("--gate" in str(tree(scratch))) == ("--gate" in str(case["installed"]))
    check_it_fires(agent, case, renewed, project, monkeypatch)

    hook("uninstall")
    left = {name for name, raw in tree(scratch).items() if isinstance(raw, bytes)}
    assert left - {"project/.hookseal/lint/baseline.json"} == set(FROZEN["source"])
