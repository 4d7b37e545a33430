"""The real-agent suite finds only the programs that install.py installed."""

import os
import runpy
import subprocess
from pathlib import Path

import pytest

from hookseal.adapters.headless import launch
from hookseal.adapters.headless.model import ScriptedModel
from hookseal.adapters.headless.registry import load_adapter
from support import OUTER_ENV

INSTALLER = runpy.run_path(str(Path(__file__).with_name("install.py")))
PINS = INSTALLER["AGENTS"]
BIN = INSTALLER["programs_folder"](OUTER_ENV) / "bin"
REQUESTED = OUTER_ENV.get("HOOKSEAL_AGENTS", "").replace(",", " ").split() or list(PINS)


def pytest_generate_tests(metafunc):
    """A test that takes `name` runs for each requested agent that its marker's `only` accepts."""
    if "name" in metafunc.fixturenames:
        only = metafunc.definition.get_closest_marker("agents").kwargs.get("only", lambda _: True)
        metafunc.parametrize("name", [name for name in REQUESTED if name not in PINS or only(name)])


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
    return load_adapter(name)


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
    reports = [*terminalreporter.getreports("passed"), *terminalreporter.getreports("failed")]
    proofs = [value for r in reports for key, value in r.user_properties if key == "proof"]
    for proof in sorted(proofs, key=lambda proof: (proof["agent"], proof["scope"])):
        cells = [
            f"{check}={'yes' if cell['observed'] else 'NO' if cell['claimed'] else '-':3}"
            for check, cell in proof["checks"].items()
            if check != "tool"
        ]
        title = f"{proof['agent']:9}{proof['version']:9}{proof['scope']:8}"
        terminalreporter.write_line(f"{title} {' '.join(cells)}")
