"""The real-agent suite finds only the programs that install.py installed."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from hookseal.adapters.headless import launch
from hookseal.adapters.headless.model import ScriptedModel
from hookseal.adapters.headless.registry import load_adapter
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import SCOPES
from support import OUTER_ENV

sys.path.append(str(Path(__file__).parent))  # for the modules beside this one
import run_table

INSTALLER = runpy.run_path(str(Path(__file__).with_name("install.py")))
PINS = INSTALLER["AGENTS"]
BIN = INSTALLER["programs_folder"](OUTER_ENV) / "bin"
REQUESTED = OUTER_ENV.get("HOOKSEAL_AGENTS", "").replace(",", " ").split() or list(PINS)


def pytest_generate_tests(metafunc):
    """A test that takes `name` runs for each requested agent that its marker's `only` accepts.

    One that takes `claiming_scope` too runs for each scope at which the agent has hooks or rules.
    """
    if "name" not in metafunc.fixturenames:
        return
    only = metafunc.definition.get_closest_marker("agents").kwargs.get("only", lambda _: True)
    names = [name for name in REQUESTED if name not in PINS or only(name)]
    if "claiming_scope" not in metafunc.fixturenames:
        metafunc.parametrize("name", names)
        return
    pairs = [(name, scope) for name in names for scope in SCOPES]
    claiming = [(name, at) for name, at in pairs if name not in PINS or load_agent(name).claims(at)]
    metafunc.parametrize(("name", "claiming_scope"), claiming)


def pytest_collection_modifyitems(items):
    """Each report is to say which agent it is about, even if its test could not start."""
    for item in items:
        is_ours = item.get_closest_marker("agents") and hasattr(item, "callspec")
        # A test that takes none of the requested agents has a placeholder for its name.
        if is_ours and item.callspec.params.get("name") in REQUESTED:
            item.user_properties.append(("agent", item.callspec.params["name"]))


@pytest.fixture
def adapter(name, project, monkeypatch):
    """The agent's headless adapter, with its program first on PATH and a repository to work in."""
    if name not in PINS or not (BIN / PINS[name]["program"]).exists():
        pytest.fail(f"{name} is not installed: run tests/agents/install.py {name}")
    # Tunnel drivers add idle interfaces to every namespace, so ask for routes instead.
    if len(Path("/proc/net/route").read_text().splitlines()) > 1:
        pytest.fail("there is a network here: run through tests/agents/isolated.py")
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    subprocess.run(["git", "init", "-q", project], check=True)
    adapter = load_adapter(name)
    if name == "codex":  # an older model, whose tools a test can call one by one
        monkeypatch.setattr(adapter.script, "model", "gpt-5.5")
    return adapter


@pytest.fixture(params=["default model", "older model"])
def either_model(request, name, adapter, monkeypatch):
    """Codex's default model calls its tools from a script."""
    if name != "codex" and request.param == "older model":
        pytest.skip("only Codex's tools depend on its model")
    if name == "codex" and request.param == "default model":
        monkeypatch.setattr(adapter.script, "model", None)


@pytest.fixture
def turn(adapter):
    """Run one turn against a script. Gives the result, the events and the model."""

    def run(*steps, prompt="Do the task.", **options):
        events = []
        options = {"permission": adapter.script.permission, "timeout": 240, **options}
        with ScriptedModel(filter(None, steps), adapter.script.is_side_request) as model:
            result = launch(
                adapter, prompt, scripted_model=model.url, on_event=events.append, **options
            )
        return result, events, model

    return run


def pytest_terminal_summary(terminalreporter):
    """The conformance table, as measured in this run."""
    outcomes = ("passed", "failed", "error")
    reports = [report for each in outcomes for report in terminalreporter.getreports(each)]
    for line in run_table.lines(reports):
        terminalreporter.write_line(line)
