"""What each released version has stored still opens whole. The fixtures are never edited."""

import hashlib
import json
from pathlib import Path

import pytest
from driving import after_edit, fire, hook, rows, shell_payload

import hookseal.installer
from hookseal.installer import inspect, load_manifest, retract
from support import put, tree

VERSIONS = sorted((Path(__file__).parent / "fixtures").glob("version-*.json"))
NAME = "secret-lint"


@pytest.fixture(params=VERSIONS, ids=lambda path: path.stem)
def frozen(request):
    return json.loads(request.param.read_text("utf-8"))


def lay_out(folder, files):
    for name, text in files.items():
        put(folder / name, text)


def files_in(folder):
    return {name: raw.decode() for name, raw in tree(folder).items() if raw is not None}


def test_a_committed_install_is_intact_fires_and_can_be_removed(frozen, project):
    lay_out(project, frozen["project"]["installed"])
    assert len(load_manifest("hook.toml").hooks) == 5
    states = {row.state for row in hookseal.installer.status(NAME, committed=True)}
    assert states == {"installed", "outdated", "missing"}  # which is for the script of a new event

    assert after_edit("old.py", "import old\n", name=NAME) is None  # the baseline has that
    assert "decision" not in (fire("claude", "stop", name=NAME) or {})
    assert json.loads(after_edit("new.py", "import new\n", name=NAME))["regressed"] is True
    assert "new.py" in fire("claude", "stop", name=NAME)["reason"]
    (project / "new.py").unlink()
    assert "NO-RM" in str(fire("cline", "pre_tool", shell_payload("cline", "rm x"), name=NAME))
    assert "Call(agent='cursor'" in str(fire("cursor", "session_start", name=NAME))

    hook("uninstall")
    left = files_in(project)
    assert left.pop(f".hookseal/{NAME}/baseline.json")
    assert left == frozen["project"]["before"]


def test_a_users_install_is_recognised_and_removed(frozen, home):
    lay_out(home, frozen["home"])
    assert {row["state"] for row in rows()} == {"installed", "stale"}
    assert "untrusted" not in str(rows())
    hook("uninstall")
    assert tree(home) == {}


def test_placements_and_their_ledger(frozen, project, home):
    placed = frozen["placed"]
    lay_out(project, placed["installed"])
    for record in placed["ledger"]:
        real = str(project / record["path"])
        file = f"{hashlib.sha256(real.encode()).hexdigest()[:16]}.json"
        put(home / ".local/state/hookseal/ledger" / file, json.dumps(record | {"path": real}))
    ours = [getattr(hookseal.installer, kind)(*given) for kind, *given in placed["placements"]]
    assert {row.state for row in inspect("tool", ours)} == {"installed"}
    assert retract("tool", ours).ok
    assert tree(project) == {name: text.encode() for name, text in placed["before"].items()}
