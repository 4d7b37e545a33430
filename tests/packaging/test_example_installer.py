"""The example of an installer with no agent in it, from its first version to its second."""

import subprocess
import sys
import tomllib

from driving import edit

from support import ROOT, put, tree

PRE_COMMIT = "repos:\n  - repo: local\n    hooks:\n      - id: tests  # last\n"


def run(*arguments, code=0):
    command = [sys.executable, ROOT / "examples/spellsetup/spellsetup.py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def test_an_upgrade_over_a_hand_edit(project):
    hooks = put(project / ".pre-commit-config.yaml", PRE_COMMIT)
    settings = put(project / "pyproject.toml", '[project]\nname = "app"\n')
    before = tree(project)
    run("install", "1"), edit(settings, '"en"', '"de"')

    assert "your edit is kept" in run("install", "2")

    assert tomllib.loads(settings.read_text())["tool"]["spell"] == {
        "language": "de",
        "strict": True,
    }
    assert hooks.read_text().index("entry: spell check") < hooks.read_text().index("id: tests")
    assert not (project / ".gitignore").exists()
    assert '+  "language": "de",' in run("status", "2")
    assert "conflict" in run("remove", code=1)
    edit(settings, '"de"', '"en"'), run("remove")
    assert tree(project) == before
