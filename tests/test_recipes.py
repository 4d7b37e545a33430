"""Each recipe in the manual is installed as it is written, and does what its title says."""

import os
import re

import pytest
from driving import hook
from sessions import Session, commit

from support import ROOT, put

SECTIONS = (ROOT / "docs/recipes.md").read_text("utf-8").split("\n## ")[1:]
RECIPES = {section.partition("\n")[0]: section for section in SECTIONS}


def protects_secrets(session, project):
    assert "off limits" in session.fire("pre_tool", "file_read", ("certs/a.pem", "")).text
    assert "off limits" in session.fire("pre_tool", given=("cat ~/.ssh/id_rsa",)).text
    assert not session.shell("cat .env.example")


def stops_commands(session, project):
    def decision(command):
        heard = session.fire("pre_tool", given=(command,))
        return heard[0]["hookSpecificOutput"]["permissionDecision"] if heard else None

    assert decision("git reset --hard && rm -rf build") is None
    put(project / "hook.toml", "# edited\n")
    assert set(map(decision, ("git reset --hard", "rm -rf ~", "terraform destroy"))) == {"ask"}


def runs_tests(session, project):
    assert not session.stop()
    session.write("test_a.py", "def test_a():\n    assert 41 == 42\n")
    assert "assert 41 == 42" in session.stop().told


def formats(session, project):
    assert "changed a.py" in session.write("a.py", "x=1").told
    assert (project / "a.py").read_text() == "x = 1\n"


def notifies(session, project):
    assert not session.stop()
    assert (project.parent / "notified").read_text() == "The agent is done\n"


def rewrites(session, project):
    assert '{"command": "pnpm install"}' in session.fire("pre_tool", given=("npm install",)).text
    assert not session.fire("pre_tool", given=("pnpm install",))


def redacts(session, project):
    def after(stdout):
        return session.fire("post_tool", output={"stdout": stdout, "stderr": ""}).text

    assert '"stdout": "id: [redacted]"' in after("id: AKIA" + "X" * 16)
    assert not after("nothing to hide")


TRIALS = {
    "Protect secrets": protects_secrets,
    "Stop destructive commands": stops_commands,
    "Run the tests at the stop": runs_tests,
    "Format on edit": formats,
    "Get a desktop notification": notifies,
    "Rewrite npm to pnpm": rewrites,
    "Redact a key from output": redacts,
}


@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_works(title, scratch, project, monkeypatch):
    put(scratch / "bin/notify-send", f'#!/bin/sh\necho "$1" > {scratch}/notified\n').chmod(0o755)
    monkeypatch.setenv("PATH", f"{scratch / 'bin'}{os.pathsep}{os.environ['PATH']}")
    (manifest,) = re.findall(r"(?s)```toml\n(.*?)```", RECIPES[title])
    scripts = re.findall(r"(?s)```py\n(# (\S+)\n.*?)```", RECIPES[title])
    commit({"hook.toml": manifest, **{name: source for source, name in scripts}})
    hook("install", "--agent", "claude")
    TRIALS[title](Session(tools=re.findall(r'name = "(.*)"', manifest)), project)
