"""What a user does with the `hook` command, and what the real agent then does."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from sessions import commit

from hookseal.adapters.headless.events import ToolResult
from hookseal.adapters.headless.wire import Say
from hookseal.adapters.registry import load_agent
from support import put

pytestmark = pytest.mark.agents(only=lambda name: name in ("claude", "gemini"))
RUFF = ("--command", "ruff check {files}", "--files", "*.py")
UNUSED_IMPORT = "import os\n"
GUARD = """
import json, sys
command = json.load(sys.stdin)["command"]
open("asked", "a").write(command + "\\n")
if "crash" in command:
    raise RuntimeError("a bug in the guard")
if "forbidden" in command:
    print("that file is off limits")
    sys.exit(1)
"""


def hook(*args):
    done = subprocess.run(["hook", *args], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def guard(name, adapter, project):
    put(project / "guard.py", GUARD)
    definition = ("--name", "guard", "--on", "pre_tool", "--command", "python {project}/guard.py")
    hook("install", "--agent", name, *definition)
    return project / "asked"


def test_a_finding_reaches_the_model_and_uninstall_restores_the_bytes(
    name, adapter, turn, home, project
):
    original = b'{\r\n\t"env": {"THEIRS": "caf\xc3\xa9"}\r\n}'
    settings = put(home / load_agent(name).folder.removeprefix("~/") / "settings.json", original)
    hook("install", "--agent", name, *RUFF)
    assert {row["last_fired"] for row in json.loads(hook("status", "--json"))} == {None}

    result, _, model = turn(adapter.script.write(project / "app.py", UNUSED_IMPORT))

    assert result.status == "completed"
    # It is told after the edit, and since it stays, again at the stop.
    assert ["F401" in request.text for request in model.requests] == [False, True, True]
    rows = {row["path"]: row for row in json.loads(hook("status", "--json"))}
    assert {row["state"] for row in rows.values()} == {"installed"}
    assert rows[str(settings)]["last_fired"]
    hook("uninstall")
    assert settings.read_bytes() == original
    assert [path for path in rows if os.path.exists(path)] == [str(settings)]


def test_the_turn_in_the_readme(name, adapter, turn, project):
    commit({"ruff.toml": "", "app.py": "import os\n"})
    hook("init", "--install", "--agent", name)
    add = adapter.script.shell("(echo; echo 'print(totl)') >> app.py")

    result, _, model = turn(add)

    assert result.status == "completed"
    assert ["F821" in request.text for request in model.requests] == [False, True, True]
    assert "F401" not in model.requests[-1].text


def test_a_denial_holds_and_a_crash_locks_no_agent_out(name, adapter, turn, guard, project):
    files = ("forbidden", "crash", "plain")
    result, _, model = turn(*(adapter.script.shell(f"touch {file}") for file in files))

    assert result.status == "completed"
    assert guard.read_text().splitlines() == [f"touch {file}" for file in files]
    asks = "pre_tool" in load_agent(name).ask_at  # and nobody is there to agree
    assert [(project / file).exists() for file in files] == [False, not asks, True]
    assert ["off limits" in request.text for request in model.requests[:2]] == [False, True]


def test_a_guard_with_nothing_to_say_approves_nothing(name, adapter, turn, guard, project):
    # Allowed nothing, Gemini would not offer its shell at all, and no hook would be asked.
    only_ls = ["--allowed-tools=run_shell_command(ls)"] if name == "gemini" else []
    steps = [adapter.script.shell(command) for command in ("touch plain", "ls")]
    _, events, _ = turn(*steps, permission=None, extra_args=only_ls)

    assert guard.read_text().splitlines() == ["touch plain", "ls"]
    assert [event.is_error for event in events if isinstance(event, ToolResult)] == [True, False]
    assert not (project / "plain").exists()


def test_the_gate_holds_the_stop_until_the_agents_file_is_repaired(name, adapter, turn, project):
    hook("install", "--agent", name, *RUFF, "--quality-gate")
    put(project / "draft.py", "import half_finished\n")  # the user's, and not in the baseline
    result, _, model = turn(
        adapter.script.shell("echo 'import os' > app.py"),
        Say("finished, I think"),
        adapter.script.shell("echo 'x = 1' > app.py"),
        Say("repaired"),
    )
    # It is told after the command, and again at the stop.
    told = [request.text.count("`os` imported but unused") for request in model.requests]
    assert told[0] < told[1] < told[2] == told[3]
    assert "half_finished" not in model.requests[-1].text
    assert (result.status, result.text) == ("completed", "repaired")
    assert (project / "app.py").read_text() == "x = 1\n"


@pytest.mark.parametrize("scope", ["--global", "--project"])
def test_the_turn_completes_when_the_launcher_is_gone(
    name, scope, adapter, turn, scratch, project, monkeypatch
):
    scripts, links = Path(sys.executable).parent, scratch / "bin"
    links.mkdir()
    for script in ("hook", "hookseal-run"):
        (links / script).symlink_to(scripts / script)  # as pipx installs them
    monkeypatch.setenv("PATH", os.environ["PATH"].replace(str(scripts), str(links)))
    events = ("session_start", "pre_tool", "post_tool", "stop")
    tables = "".join(f'[[hook]]\non = "{event}"\ncommand = "touch fired"\n' for event in events)
    put(project / "hook.toml", f'name = "gone"\n{tables}')
    hook("install", "--agent", name, scope)
    (links / "hookseal-run").unlink()

    write = adapter.script.write(project / "app.py", UNUSED_IMPORT)
    result, _, model = turn(write, adapter.script.shell("touch ran"))

    assert (result.status, result.text, len(model.requests)) == ("completed", "done", 3)
    assert [(project / file).exists() for file in ("app.py", "ran", "fired")] == [True, True, False]
