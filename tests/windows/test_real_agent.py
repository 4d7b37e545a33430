"""The real Qwen Code, against the scripted model."""

import json
import os
from pathlib import Path

import pytest
from windows.programs import README, hook_exe, npm_program

from hookseal.adapters.headless import launch
from hookseal.adapters.headless.model import ScriptedModel
from hookseal.adapters.headless.registry import load_adapter
from hookseal.adapters.headless.wire import Say
from support import OUTER_ENV, put

# Under Wine 8, Node cannot connect a socket that has keep-alive.
NO_KEEP_ALIVE = """
require("net").Socket.prototype.setKeepAlive = function () { return this }
process.binding("tcp_wrap").TCP.prototype.setKeepAlive = () => 0
"""


@pytest.fixture
def qwen(scratch, monkeypatch):
    if "HOOKSEAL_AGENTS_DIR" not in OUTER_ENV:
        pytest.skip("needs the Qwen Code and the closed network of `make test-windows`")
    package = Path(OUTER_ENV["HOOKSEAL_AGENTS_DIR"], "qwen/node_modules/@qwen-code/qwen-code")
    script = json.loads((package / "package.json").read_bytes())["bin"]["qwen"]
    npm_program(scratch / "npm", "qwen", package / script)
    monkeypatch.setenv("PATH", f"{scratch / 'npm'};{os.environ['PATH']}")
    preload = put(scratch / "no-keep-alive.cjs", NO_KEEP_ALIVE).as_posix()
    monkeypatch.setenv("NODE_OPTIONS", f'--no-deprecation --require "{preload}"')
    return load_adapter("qwen")


def test_qwen_is_told_of_a_finding_and_is_held_by_a_guard(qwen, project):
    put(project / "one.py", ""), put(project / "two.py", "")
    hook_exe("install", "--agent", "qwen", *README)
    hook_exe("install", "--agent", "qwen", "--files", ".env", "--deny", 'It is "OFF-LIMITS".')
    script = qwen.script
    steps = [
        script.write(project / "a.py", "import os\n"),
        script.write(project / ".ENV", "KEY=1\n"),
        Say("Done."),
        Say("The import stays."),
    ]
    with ScriptedModel(steps, script.is_side_request) as model:
        launch(qwen, "Go.", scripted_model=model.url, permission=script.permission, timeout=400)

    before, after_edit, after_secret, after_stop = (request.text for request in model.requests)
    assert "F401" not in before
    assert "F401" in after_edit
    assert after_stop.count("F401") > after_secret.count("F401")
    assert after_secret.count("OFF-LIMITS") > after_edit.count("OFF-LIMITS")
    assert not (project / ".env").exists()
