"""The manual's examples that start an agent, and `hook handoff --headless`."""

import subprocess
import sys
from functools import partial

import pytest
from driving import LINT, hook

from hookseal.adapters import headless
from hookseal.adapters.headless.model import ScriptedModel
from support import ROOT, examples, put


def example(page, words):
    [source] = [each for each in examples(ROOT / "docs" / page, "python") if words in each]
    return source


def scripted(monkeypatch, model):
    monkeypatch.setattr(headless, "launch", partial(headless.launch, scripted_model=model.url))


@pytest.mark.agents(only=lambda name: name == "claude")
def test_the_scripted_model_example(adapter, capsys):
    exec(example("adapters.md", "ScriptedModel("), {})
    assert capsys.readouterr().out == "finished 2\n"


@pytest.mark.agents(only=lambda name: name == "codex")
def test_the_launch_example(adapter, monkeypatch, capsys):
    with ScriptedModel([]) as model:
        scripted(monkeypatch, model)
        exec(example("verify-and-launch.md", 'launch("codex"'), {})
    assert capsys.readouterr().out.splitlines()[-1].startswith("completed done")


@pytest.mark.agents(only=lambda name: name == "claude")
def test_the_own_adapter_example(adapter, scratch, monkeypatch):
    result = '{"type": "result", "result": "fixed", "is_error": false}'
    acme = f"#!/bin/sh\ncase \"$*\" in *--help*) echo ' --stream';; *) echo '{result}';; esac\n"
    put(scratch / "bin" / "acme", acme).chmod(0o755)
    monkeypatch.setenv("PATH", str(scratch / "bin"), prepend=":")
    names = {}
    exec(example("adapters.md", "launch(Acme()"), names)
    assert names["result"].status == "completed"


@pytest.mark.agents(only=lambda name: name in ("codex", "gemini"))
def test_a_headless_handoff_has_the_findings_fixed(name, adapter, project, monkeypatch):
    put(project / "a.py", "import os\n")
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
    with ScriptedModel([adapter.script.write(project / "a.py", "x = 1\n")]) as model:
        scripted(monkeypatch, model)
        said = hook("handoff", "--agent", name, "--headless", *LINT).stdout
    assert "a.py:1: F401" in model.requests[0].text
    assert said.endswith("Findings: 1 before, 0 now.\n")


@pytest.mark.agents(only=lambda name: name in ("claude", "codex", "gemini"))
def test_verify_passes_for_the_example_linter(name, adapter, scratch, monkeypatch):
    start = f"import sys; sys.path.insert(0, {str(ROOT / 'examples' / 'todolint')!r})"
    script = f"#!{sys.executable}\n{start}\nfrom todolint.hooks import cli; cli()"
    put(scratch / "bin" / "todolint", script).chmod(0o755)
    monkeypatch.setenv("PATH", str(scratch / "bin"), prepend=":")
    command = ["todolint", "hook", "verify", "--agent", name]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.splitlines()[1].split()[-2:] == ["yes", "verified"], (
        done.stdout + done.stderr
    )
