"""A manifest outside the project, and a launcher that is only in a cache."""

import json
import os
import shutil
import sys

import pytest
from driving import git, hook
from sessions import Session

from support import put

GUARD = "import sys\nif 'destroy' in sys.stdin.read(): print('No.'); sys.exit(1)\n"


def install_personal(home, command):
    put(home / "dot files/guard.py", GUARD)
    table = f"[[hook]]\non = 'pre_tool'\ntools = ['shell']\ncommand = {json.dumps(command)}"
    file = put(home / "dot files/hook.toml", f"name = 'lint'\nagents = ['claude']\n{table}")
    return hook("install", "--manifest", str(file)).stdout


def is_denied():
    return '"deny"' in Session().fire("pre_tool", given=("terraform destroy",)).text


@pytest.mark.parametrize(
    "command", ["python guard.py", "python ./guard.py --rules=guard.py", "sh -c 'python guard.py'"]
)
def test_its_script_is_found_beside_it_in_every_project(
    home, project, scratch, monkeypatch, command
):
    put(project / "guard.py", "raise SystemExit('the project has one too')")
    assert "only" not in install_personal(home, command)
    assert is_denied()
    (scratch / "other").mkdir(), monkeypatch.chdir(scratch / "other"), git("init")
    assert is_denied()
    hook("status", "--check", "--manifest", str(home / "dot files/hook.toml"))


@pytest.mark.parametrize("script", ["own.py", "{project}/own.py"])
def test_it_is_tied_if_it_names_a_file_of_the_project(home, project, scratch, monkeypatch, script):
    git("init"), put(project / "own.py", GUARD), install_personal(home, f"python {script}")
    assert is_denied()
    put(scratch / "other/own.py", GUARD), monkeypatch.chdir(scratch / "other"), git("init")
    assert not is_denied()


@pytest.mark.needs("posix paths")
@pytest.mark.parametrize(("tagged", "is_throwaway"), [("cache", True), ("cache/env", False)])
def test_a_launcher_below_a_cache_tag(home, monkeypatch, tagged, is_throwaway):
    scripts = home / "cache/env/bin"
    put(home / tagged / "CACHEDIR.TAG", ""), scripts.mkdir(parents=True)
    shutil.copy(shutil.which("hookseal-run"), scripts)
    monkeypatch.setattr(sys, "executable", str(scripts / "python"))
    monkeypatch.setattr(sys, "argv", ["hook"])
    monkeypatch.setenv("PATH", os.pathsep.join([str(scripts), os.defpath]))
    flags = ("install", "--agent", "claude", "--pack", "git")
    for scope in ("--global", "--local"):
        assert ("cache" in hook(*flags, scope, code=is_throwaway).stderr) == is_throwaway
    assert ("no launcher will be left" in hook(*flags, "--project").stdout) == is_throwaway


def test_the_doctor_misses_a_script_that_has_moved(home):
    install_personal(home, "python guard.py")
    (home / "dot files").rename(home / "dots")
    assert "guard.py` is not found" in hook("doctor", code=1).output


@pytest.mark.needs("posix paths")
@pytest.mark.parametrize(("folder", "is_found"), [(".venv", True), ("venv", False)])
def test_the_doctor_looks_for_the_launcher_where_the_entry_does(
    project, monkeypatch, folder, is_found
):
    hook("install", "--agent", "claude", "--project", "--pack", "git")
    (project / folder / "bin").mkdir(parents=True)
    shutil.copy(shutil.which("hookseal-run"), project / folder / "bin")
    monkeypatch.setenv("PATH", os.defpath)
    assert ("launcher" in hook("doctor", code=not is_found).output) != is_found
