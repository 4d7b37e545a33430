"""What commit e398d04 installed, for every agent and scope, fires, is renewed and is removed.

The fixture is that commit's output for one tool with an edit check, two guards, a stop hook, a
native hook, the gate, a skill and an MCP server. It is never edited.
"""

import json
from pathlib import Path

import pytest
from driving import hook, installed_command, rows, run_command

from hookseal.adapters.registry import load_agent
from hookseal.runtime.findings.baseline import load_baseline
from support import put, tree

FROZEN = json.loads(Path(__file__).with_name("fixtures").joinpath("installs-2.json").read_bytes())
BASELINE = "project/.hookseal/lint/baseline.json"
FLAGS = {"user": "--global", "project": "--project", "local": "--local"}
pytestmark = pytest.mark.needs("posix paths")  # the fixture is of installs on Linux


def files_in(folder):
    return {name: raw.decode() for name, raw in tree(folder).items() if isinstance(raw, bytes)}


def check_it_fires(agent, scope, case, commands, project, monkeypatch):
    def answer(event, payload):
        text = json.dumps(payload).replace("<project>", str(project))
        with monkeypatch.context() as patched:
            patched.setenv("HOOKSEAL_PROJECT_DIR", str(project))
            return json.dumps(run_command(commands[event], text.encode()))

    if case["edit"]:
        is_announced = case["edit"][0][0] == "pre_tool"
        answers = [answer(*each) for each in case["edit"][:is_announced]]
        edited = put(project / "a.py", "BAD = 1\n")
        answers += [answer(*each) for each in case["edit"][is_announced:]]
        assert "BAD = 1" in answers[-1]
        edited.unlink()
    if "denies" in load_agent(agent).claims(scope):
        assert "NO-DANGER" in answer("pre_tool", case["danger"])


def check_it_is_removed(scratch):
    hook("uninstall")
    left = files_in(scratch)
    assert left.pop(BASELINE)
    assert left == FROZEN["source"]


@pytest.mark.parametrize("where", FROZEN["every"])
@pytest.mark.slow_cases(keep=4)
def test_it_is_recognised_fires_and_is_removed(
    where, lay_out_install, scratch, project, monkeypatch
):
    agent, scope = where.split()
    case = FROZEN["every"][where]
    lay_out_install(FROZEN["source"], case["installed"], scope)
    listed = rows()
    assert {row["scope"] for row in listed} == {scope}
    assert "differs from" not in hook("status").output
    assert {row["state"] for row in listed} <= {"installed", "outdated", "missing"}
    check_it_fires(agent, scope, case, case["commands"], project, monkeypatch)
    check_it_is_removed(scratch)


@pytest.mark.parametrize("where", FROZEN["every"])
@pytest.mark.slow_cases(keep=4)
def test_install_renews_what_is_outdated_and_nothing_else(
    where, lay_out_install, scratch, project, monkeypatch
):
    agent, scope = where.split()
    case = FROZEN["every"][where]
    lay_out_install(FROZEN["source"], case["installed"], scope)
    before = files_in(scratch)
    states = {Path(row["path"]).resolve(): row["state"] for row in rows()}

    hook("install", "--agent", agent, FLAGS[scope])
    changed = {name: text for name, text in files_in(scratch).items() if before.get(name) != text}
    assert {path: state for path, state in states.items() if state != "installed"} == {
        (scratch / name).resolve(): "outdated" if name in before else "missing" for name in changed
    }
    assert {(row["scope"], row["state"]) for row in rows()} == {(scope, "installed")}
    renewed = {event: installed_command(agent, event) for event in case["commands"]}
    check_it_fires(agent, scope, case, renewed, project, monkeypatch)
    check_it_is_removed(scratch)


@pytest.mark.parametrize("where", FROZEN["every"])
@pytest.mark.slow_cases(keep=4)
def test_its_own_entries_are_enough_to_renew_it(where, lay_out_install, scratch, project):
    agent, scope = where.split()
    lay_out_install(FROZEN["source"], FROZEN["every"][where]["installed"], scope)
    (project / "hook.toml").rename(project / "away.toml")
    was_current = {row["state"] for row in rows()} == {"installed"}
    before = files_in(scratch)
    hook("install")
    assert was_current == (files_in(scratch) == before)
    (project / "away.toml").rename(project / "hook.toml")
    assert {row["state"] for row in rows("--agent", agent)} == {"installed"}


def test_its_baseline_is_the_one_that_install_records(lay_out_install, scratch):
    lay_out_install(FROZEN["source"], {})
    hook("install", "--agent", "claude", "--project")
    recorded = load_baseline(str(scratch / "project"), "lint")
    put(scratch / BASELINE, FROZEN["every"]["claude project"]["installed"][BASELINE])
    assert recorded == load_baseline(str(scratch / "project"), "lint")
