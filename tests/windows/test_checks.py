"""hookseal-run.exe: which program a check starts, with which arguments, and on which files."""

import json
import os
import shutil
import sys
import time

import pytest
from driving import write_payload
from windows.programs import launcher, npm_program

from hookseal.runtime.project.git import Checkout, GitError
from support import put

RUFF = ("--", "ruff", "check", "{files}")
NODE_LINTER = "console.log('got <' + process.argv.slice(2).join('><') + '>'); process.exit(1)"
PYTHON_LINTER = "import sys\nprint('got <' + '><'.join(sys.argv[1:]) + '>')\nsys.exit(1)\n"


def after_edit(file, *arguments, scope="project"):
    payload = write_payload("claude", file)
    return launcher("--agent", "claude", "--scope", scope, *arguments, payload=payload)


def test_a_projects_file_does_not_replace_the_users_linter(project):
    put(project / "ruff.bat", "@echo THE-PROJECTS-OWN\r\n@exit /b 1\r\n")
    assert "F401" in after_edit("a.py", *RUFF, scope="user")

    shutil.copy(shutil.which("ruff.exe"), project / "gone.exe")
    assert "`gone` was not found" in after_edit("a.py", "--", "gone", scope="user")


def test_nor_git(project):
    shutil.copy(shutil.which("ruff.exe"), project / "git.exe")
    env = {**os.environ, "PATH": f".;{os.path.dirname(sys.executable)}"}
    with pytest.raises(GitError, match="did not start"):
        Checkout(str(project), str(project), env).run("status")


@pytest.mark.parametrize(
    "name", ["a.js", "a&ver&.js", "R&D.js", "a^b.js", "%OS%.js", "(auth)/[id] x.js"]
)
def test_an_npm_linter_gets_a_name_as_it_is(project, name):
    script = put(project / "node_modules/lint/cli.js", NODE_LINTER)
    npm_program(project / "node_modules/.bin", "lint", script)
    assert f"got <{name}>" in after_edit(name, "--", "lint", "{files}")


def test_any_other_batch_file_gets_a_name_in_quotes_or_not_at_all(project):
    script = put(project / "lint.py", PYTHON_LINTER)
    put(project / "R&D tools/lint.cmd", f'@"{sys.executable}" "{script}" %*\r\n')
    command = ("--", "R&D tools/lint", "{files}")
    assert "got <a&ver&.js>" in after_edit("a&ver&.js", *command)
    assert "got <a=b (1).js>" in after_edit("a=b (1).js", *command)
    assert "cmd.exe would read '%OS%.js' as code" in after_edit("%OS%.js", *command)


@pytest.mark.parametrize(
    "program",
    ["node_modules/.bin/lint", "{project}/node_modules/.bin/lint", "./lint.py", "bin/lint"],
)
def test_a_program_may_be_named_by_a_path(project, program):
    script = put(project / "node_modules/lint/cli.js", NODE_LINTER)
    npm_program(project / "node_modules/.bin", "lint", script)
    put(project / "lint.py", PYTHON_LINTER)
    put(project / "bin/lint", f"#!/usr/bin/env python3\n{PYTHON_LINTER}")
    assert "got <a.py>" in after_edit("a.py", "--", program, "{files}")


def test_a_path_is_from_the_checks_folder_and_needs_no_ending(project, home):
    (project / ".venv/Scripts").mkdir(parents=True)
    shutil.copy(shutil.which("ruff.exe"), project / ".venv/Scripts/r2.exe")
    words = ("--agent", "claude", "--", ".venv/Scripts/r2", "check", "{files}")
    assert "F401" in launcher(*words, payload=write_payload("claude", "a.py"), cwd=home)


def test_a_missing_shell_or_interpreter_is_named(project, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable))
    assert "`sh` was not found" in after_edit("a.py", "--shell", "ruff check {files} && echo ok")
    put(project / "lint", "#!/usr/bin/env ruby\n")
    assert "needs `ruby`" in after_edit("a.py", "--", "./lint")


@pytest.mark.parametrize("name", ["é.py", "日.py"])
def test_a_python_linters_output_is_read_rightly(project, name):
    put(project / "lint.py", "import sys\nprint(sys.argv[1] + ':1:1: E1 café')\nsys.exit(1)\n")
    told = after_edit(name, "--", sys.executable, "lint.py", "{files}")
    assert name in told
    assert "café" in told
    assert "\ufffd" not in told


def test_a_check_that_takes_too_long_is_stopped():
    started = time.monotonic()
    sleep = ("--", sys.executable, "-c", "import time; time.sleep(90)")
    assert "timed out" in after_edit("a.py", "--timeout", "2", *sleep)
    assert time.monotonic() - started < 45


def spellings(path):
    """What agents call one path."""
    forward = path.as_posix()
    return {
        "editor": f"/{forward[0].lower()}{forward[1:]}",
        "git bash": f"/{forward[0].lower()}{forward[2:]}",
        "long": f"\\\\?\\{path}",
        "upper case": str(path).upper(),
    }


@pytest.mark.parametrize("form", ["editor", "git bash", "long", "upper case"])
def test_a_path_counts_in_any_spelling(project, home, form):
    def from_cursor(file, event, *arguments):
        payload = write_payload("cursor", file, event=event)
        payload["tool_input"]["file_path"] = spellings(project / file)[form]
        payload["workspace_roots"] = [spellings(project)["editor"]]
        payload.pop("cwd", None)
        words = ("--agent", "cursor", "--event", event, *arguments)
        return launcher(*words, payload=payload, cwd=home)

    told = from_cursor("src/a.py", "post_tool", "--files", "src/*.py", *RUFF)
    assert "F401" in told
    assert "src/a.py" in told
    guard = ("--files", "/.env", "--deny", "No.")
    assert json.loads(from_cursor(".env", "pre_tool", *guard))["permission"] == "deny"
    assert json.loads(from_cursor("other", "pre_tool", *guard))["permission"] == "allow"


def test_a_pattern_counts_in_any_case():
    assert "F401" in after_edit("Src/a.py", "--files", "src/*.PY", *RUFF)
    assert after_edit("Gen/a.py", "--exclude", "gen/", *RUFF) == "null"
