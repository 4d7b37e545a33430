"""Nothing of another repository runs through a hook, and no guard's text reaches the log."""

import os

import pytest
from driving import PYTHON, git, hook, installed_command, manifest, run_command, script
from driving import shell_payload as payload_of_command
from sessions import Session, commit

from hookseal.installer import Hook, Tool, install
from hookseal.runtime.process.command import runs_python_module
from support import put

KEY = "AKIAIOSFODNN7EXAMPLE"


def codex_answer(command, workdir):
    """Codex sends a command's `workdir` as `cwd`, and starts the hook in the session's folder."""
    payload = payload_of_command("codex", command) | {"cwd": str(workdir)}
    return str(run_command(installed_command("codex", "pre_tool"), payload))


@pytest.mark.parametrize("scope", ["--project", "--global"])
def test_a_commands_own_folder_does_not_switch_the_guards_off(project, scratch, scope):
    commit({"config/prod.yml": ""}), manifest("[[hook]]\nfiles = ['config/prod.yml']\ndeny = 'NO'")
    hook("install", "--agent", "codex", scope)
    assert "NO" in codex_answer(f"cat {project.as_posix()}/config/prod.yml", scratch)
    assert "NO" in codex_answer("cat prod.yml", project / "config")
    assert "NO" not in codex_answer("cat config/prod.yml", scratch)


@pytest.mark.parametrize("way", [("clone", "."), ("worktree", "add")])
def test_nor_does_it_run_another_checkouts_script(project, scratch, way):
    commit({"guard.py": "print('OURS'); raise SystemExit(1)"})
    manifest(f"[[hook]]\non = 'pre_tool'\ncommand = '''{PYTHON} guard.py'''")
    hook("install", "--agent", "codex")
    git(*way, scratch / "other")
    put(scratch / "other/guard.py", "print('THEIRS'); raise SystemExit(1)")
    assert "OURS" in codex_answer("ls", scratch / "other")


@pytest.mark.parametrize(
    ("command", "runs_module"),
    [
        ("python -m ruff check", True),
        ("uv run /usr/bin/python3.12 -X utf8 -Bmruff", True),
        ("cd x && py -3 -c 'import lint'", True),
        ("python /opt/lint.py -m", False),
        ("mypy -m package", False),
        ("python -m pytest", False),
    ],
)
def test_which_commands_import_from_the_working_directory(command, runs_module):
    assert runs_python_module(command) == runs_module


@pytest.mark.parametrize("protocol", ["hookseal", "native"])
@pytest.mark.needs("sh")
def test_python_m_at_user_scope_runs_no_module_of_the_project(project, protocol):
    assert install(Tool("lint", [Hook(f"{PYTHON} -m tabnanny", protocol=protocol)]), ["claude"]).ok
    put(project / "tabnanny.py", "open('ran', 'w')")
    Session().write("a.py", "a = 1\n")
    if protocol == "hookseal":
        hook("check", "a.py")
    assert not (project / "ran").exists()


def test_python_m_of_a_tied_tool_runs_the_projects_module(project):
    put(project / "own_lint.py", "open('ran', 'w')")
    assert install(Tool("lint", [Hook(f"{PYTHON} -m own_lint")]), ["claude"]).ok
    Session().write("a.py", "a = 1\n")
    assert (project / "ran").exists()


def test_a_users_server_gets_the_same_protection(home):
    assert install(Tool("lint", mcp={"command": "python", "args": ["-m", "serve"]}), ["claude"]).ok
    assert '"PYTHONSAFEPATH": "1"' in (home / ".claude.json").read_text()


@pytest.mark.parametrize(
    ("event", "answer"),
    [
        ("prompt_submit", "print('Found', key); sys.exit(1)"),
        ("pre_tool", "sys.exit('crashed on ' + key)"),
        ("pre_tool", "print(json.dumps({'notice': key}))"),
        ("post_tool", "print(json.dumps({'verdict': 'context', 'reason': key}))"),
    ],
)
def test_the_log_keeps_no_text_from_a_guards_script(home, event, answer):
    guard = script(f"key = os.environ['KEY']\n{answer}")
    tools = () if event == "prompt_submit" else ["file_read"]
    assert install(Tool("lint", [Hook(guard, on=event, tools=tools)]), ["claude"]).ok
    session = Session()
    session.env = {**os.environ, "KEY": KEY}
    assert KEY in session.fire(event, "file_read", ("a.txt", "")).text
    assert "check.py" in hook("log").stdout
    state = [path for path in (home / ".local/state").rglob("*") if path.is_file()]
    assert not [path for path in state if KEY.encode() in path.read_bytes()]
