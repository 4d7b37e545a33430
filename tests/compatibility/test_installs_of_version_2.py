"""What commit e398d04 installed, for every agent and scope, is recognised, fires and is removed.

The fixture is that commit's output for one tool with an edit check, two guards, a stop hook, a
native hook, the gate, a skill and an MCP server. It is never edited.
"""

import json
from pathlib import Path

import pytest
from driving import hook, rows, run_command

from hookseal.adapters.registry import load_agent
from hookseal.runtime.findings.baseline import load_baseline
from support import put, tree

FROZEN = json.loads(Path(__file__).with_name("fixtures").joinpath("installs-2.json").read_bytes())
BASELINE = "project/.hookseal/lint/baseline.json"
FLAGS = {"user": "--global", "project": "--project", "local": "--local"}
pytestmark = pytest.mark.needs("posix paths")  # the fixture is of installs on Linux


def files_in(folder):
    return {name: raw.decode() for name, raw in tree(folder).items() if isinstance(raw, bytes)}


@pytest.mark.parametrize("where", FROZEN["every"])
@pytest.mark.slow_cases(keep=4)
def test_it_is_recognised_fires_and_is_removed(
    where, lay_out_install, scratch, project, monkeypatch
):
    agent, scope = where.split()
    case = FROZEN["every"][where]
    lay_out_install(FROZEN["source"], case["installed"], scope)
    assert {(row["scope"], row["state"]) for row in rows()} == {(scope, "installed")}

    def answer(event, payload):
        text = json.dumps(payload).replace("<project>", str(project))
        with monkeypatch.context() as patched:
            patched.setenv("HOOKSEAL_PROJECT_DIR", str(project))
            return json.dumps(run_command(case["commands"][event], text.encode()))

    if case["edit"]:
        edited = put(project / "a.py", "BAD = 1\n")
        assert "BAD = 1" in [answer(event, payload) for event, payload in case["edit"]][-1]
        edited.unlink()
    if "denies" in load_agent(agent).claims(scope):
        assert "NO-DANGER" in answer("pre_tool", case["danger"])

    hook("uninstall")
    left = files_in(scratch)
    assert left.pop(BASELINE)
    assert left == FROZEN["source"]


@pytest.mark.parametrize("where", FROZEN["every"])
@pytest.mark.slow_cases(keep=4)
def test_install_still_writes_the_same_bytes(where, lay_out_install, scratch):
    """A changed command costs every user of Codex their trust in it."""
    agent, scope = where.split()
    lay_out_install(FROZEN["source"], {}, scope)
    hook("install", "--agent", agent, FLAGS[scope])
    written, frozen = files_in(scratch), FROZEN["source"] | FROZEN["every"][where]["installed"]
    # No agent reads the baseline, whose format has a version of its own.
    baseline = load_baseline(str(scratch / "project"), "lint")
    assert written.pop(BASELINE)
    put(scratch / BASELINE, frozen.pop(BASELINE))
    assert baseline == load_baseline(str(scratch / "project"), "lint")
    assert written == frozen
