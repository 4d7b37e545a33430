"""Neighbouring `parallel` checks run at the same time, and a stop covers dependent packages."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from driving import event_payload, hook, installed_command, manifest
from sessions import Session, commit

from hookseal.installer import Hook, HooksealError
from hookseal.runtime.project.workspace import files_of_dependents
from support import put

HEAD = "agents = ['claude']\nscope = 'project'\n"
# It finds something only if the other check is running too.
MEETS = """
import os, sys, time
me, other = (f"../{name}.running" for name in sys.argv[1:3])
open(me, "w").close()
for _ in range(100):
    if os.path.exists(other):
        time.sleep(0.2)
        os.unlink(me)
        if "bad" in open("a.py").read():
            sys.exit(f"a.py:1:1: E1 {sys.argv[1]} met the other")
        sys.exit()
    time.sleep(0.02)
os.unlink(me)
open("../alone", "w").close()
"""


def two_checks(keys, between=""):
    put(Path("check.py"), MEETS)
    commands = [f"python {{project}}/check.py {names}" for names in ("one two", "two one")]
    tables = [
        f"[[hook]]\ncommand = '{it} {{files}}'\nscan = '{it}'\nfiles = ['a.py']\n{keys}\n"
        for it in commands
    ]
    manifest(HEAD + between.join(tables)), hook("install"), commit({"a.py": "good\n"})


@pytest.mark.parametrize("event", ["post_tool", "stop"])
def test_they_run_together_before_and_after_a_change_and_answer_in_order(scratch, event):
    report = "all" if event == "post_tool" else "new"  # which would run each again by itself
    two_checks(f"on = '{event}'\nparallel = true\nreport = '{report}'")
    session = Session()
    session.prompt()
    told = session.write("a.py", "bad\n").told + session.stop().told
    assert told.index("one met") < told.index("two met")
    assert "two met" in hook("check", code=1).stdout
    assert not (scratch / "alone").exists()


@pytest.mark.slow
def test_a_hook_between_them_keeps_them_apart(scratch):
    two_checks("parallel = true", between="[[hook]]\ncommand = 'python -c 1'\n")
    hook("check", "a.py")
    assert (scratch / "alone").exists()


def test_a_formatter_cannot_be_parallel():
    with pytest.raises(HooksealError, match="`parallel`"):
        Hook("black {files}", scan=False, parallel=True)


@pytest.mark.needs("posix paths")
def test_a_launcher_that_is_ended_ends_all_its_checks(project):
    put(
        Path("check.py"),
        "import os, sys, time\nopen(sys.argv[1], 'w').write(str(os.getpid()))\ntime.sleep(60)",
    )
    table = "[[hook]]\non = 'stop'\nparallel = true\ncommand = 'python {{project}}/check.py {}'\n"
    manifest("agents = ['claude']\nscope = 'user'\n" + table.format("a") + table.format("b"))
    hook("install")
    command = f"exec {installed_command('claude', 'stop')}"
    with subprocess.Popen(["sh", "-c", command], stdin=subprocess.PIPE) as launcher:
        launcher.stdin.write(json.dumps(event_payload("claude", "stop")).encode())
        launcher.stdin.close()
        files, deadline = [project / "a", project / "b"], time.monotonic() + 20
        while not all(it.exists() and it.read_text() for it in files):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        launcher.send_signal(signal.SIGTERM)
        launcher.wait(10)
    for file in files:
        with pytest.raises(ProcessLookupError):
            os.kill(int(file.read_text()), 0)


@pytest.mark.slow
@pytest.mark.needs("posix paths")
def test_long_work_shows_on_a_terminal_and_is_cleared_away():
    manifest("[[hook]]\ncommand = 'sleep 1.6'")
    ours, theirs = os.openpty()
    command = [os.path.join(os.path.dirname(sys.executable), "hook"), "baseline"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, check=True)
    shown = os.read(ours, 4096).decode()
    os.close(ours), os.close(theirs)
    assert "1s: sleep 1.6" in shown
    assert not shown.split("\r")[-2].strip()
    assert b"sleep" not in done.stdout


# Packages that depend on a changed one

MANIFESTS = {
    "package.json": '{{"name": "{}", "devDependencies": {{"{}": "workspace:*"}}}}',
    "pyproject.toml": "[project]\nname = '{}'\ndependencies = ['{}[all] >= 1']\n",
    "Cargo.toml": "[package]\nname = '{}'\n[dependencies]\nold = {{ package = '{}' }}\n",
    "go.mod": "module example.com/{}\n\nrequire (\n\texample.com/{} v0.0.0\n)\n",
}
NEEDS = {"lib": "outside", "app": "lib", "site": "app", "other": "outside"}


@pytest.mark.parametrize("name", MANIFESTS)
def test_the_dependents_in_each_kind_of_workspace(project, name):
    files = [put(project / it / name, MANIFESTS[name].format(it, NEEDS[it])) for it in NEEDS]
    files.append(put(project / "broken" / name, "[{"))
    found = files_of_dependents([str(project / "lib/src/a")], list(map(str, files)))
    assert found == [str(project / each / name) for each in ("app", "site")]


@pytest.mark.parametrize("source", ["workspace:@s/lib@*", "link:../lib", "workspace:../lib"])
def test_a_package_may_need_another_by_an_alias_or_a_path(project, source):
    lib = put(project / "lib/package.json", '{"name": "@s/lib"}')
    app = put(project / "app/package.json", json.dumps({"dependencies": {"alias": source}}))
    assert files_of_dependents([str(project / "lib/a.ts")], [str(lib), str(app)]) == [str(app)]


@pytest.mark.parametrize("place", ["nearest = ['pyproject.toml']", "cwd = 'app'"])
def test_a_stop_is_held_for_what_broke_in_a_dependent_package(place):
    check = """
import os, sys
if os.path.basename(os.getcwd()) != "lib" and "def f" not in open("../lib/a.py").read():
    sys.exit("a.py:1:1: E1 no f")
"""
    put(Path("check.py"), check)
    command = "'python {project}/check.py'"
    keys = f"on = 'stop'\ncommand = {command}\nscan = {command}\nfiles = ['*.py']\n{place}"
    manifest(f"{HEAD}[[hook]]\n{keys}"), hook("install")
    files = {
        f"{it}/pyproject.toml": MANIFESTS["pyproject.toml"].format(it, NEEDS[it])
        for it in ("lib", "app", "other")
    }
    commit(files | {f"{it}/a.py": "def f(): ...\n" for it in ("lib", "app", "other")})
    session = Session()
    session.prompt(), session.write("lib/a.py", "def g(): ...\n")
    assert session.stop().findings == [("app/a.py", "E1")]
