"""`hook verify`, with a small program in the place of Claude Code that can be made to misbehave."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from stand_ins import link_program

from hookseal.installer import Hook, Tool
from hookseal.installer.verify import verify
from hookseal.installer.verify.own_tool import matching_name
from hookseal.runtime.project.globs import matches
from support import put, tree

pytestmark = pytest.mark.needs("posix paths", "git")  # the stand-in has sh start its hooks
ALL = {"fires", "feedback", "shell_edits", "denies", "blocks_stop", "rules"}
STAND_IN = """
import json, os, re, subprocess, sys, urllib.request
from pathlib import Path
if sys.argv[1] in ("--help", "--version"):
    sys.exit(print("1.0 --print --output-format --verbose --permission-mode --allowedTools"))
Path(LOG).write_text(json.dumps(dict(os.environ)))
if FAULT == "start":
    sys.exit("cannot start")
own = Path.home() / ".claude"
settings = (own / "settings.json").read_text()
# Its config is shown to the model too: no marker may come that way.
said = [settings, *(path.read_text() for path in own.glob("rules/*") if FAULT != "rules")]

def hooks(event, **payload):
    payload |= {"hook_event_name": event, "cwd": os.getcwd(), "session_id": "s"}
    for group in json.loads(settings)["hooks"].get(event, ()) if FAULT != event else ():
        if re.search(group.get("matcher", ""), payload.get("tool_name", "")):
            command, given = group["hooks"][0]["command"], json.dumps(payload).encode()
            answer = subprocess.run(command, shell=True, input=given, capture_output=True).stdout
            if answer and FAULT != f"deaf to {event}":
                said.append(answer.decode())
                return answer.decode()
    return ""

tools = [{"name": "Bash"}, {"name": "Skill"}]
if FAULT == "new tools":
    tools.append({"name": "Teleport"})
    said.append("The following deferred tools are now available:\\nMonitor\\nLaunch\\n\\nMore")

while True:
    body = json.dumps({"tools": tools, "messages": said}).encode()
    reply = urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", body)
    block = json.load(reply)["content"][0]
    if block["type"] == "text":
        if '"block"' not in hooks("Stop"):
            break
        continue
    call = {"tool_name": block["name"], "tool_input": block["input"]}
    if '"deny"' in hooks("PreToolUse", **call) and FAULT != "runs anyway":
        continue
    if block["name"] == "Write":
        Path(block["input"]["file_path"]).write_text(block["input"]["content"])
    elif FAULT != "no shell":
        subprocess.run(block["input"]["command"], shell=True)
    if FAULT != f"nothing after {block['name']}":
        hooks("PostToolUse", **call)
"""


@pytest.fixture(autouse=True)
def claude(scratch, monkeypatch):
    """PATH holds no real agent. Afterwards, no temporary folder may be left."""
    (scratch / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch / "tmp"))
    monkeypatch.setenv("TMPDIR", str(scratch / "tmp"))
    (scratch / "bin").mkdir()
    link_program(scratch / "bin/hook", Path(sys.executable).with_name("hook"))
    link_program(scratch / "bin/git", shutil.which("git"))
    monkeypatch.setenv("PATH", str(scratch / "bin"))

    def create(fault=""):
        head = f"#!{sys.executable} -S\nFAULT, LOG = {fault!r}, {str(scratch / 'env')!r}"
        put(scratch / "bin/claude", head + STAND_IN).chmod(0o755)

    create()
    yield create
    assert os.listdir(scratch / "tmp") == []


def run(*args):
    return subprocess.run(["hook", "verify", *args], capture_output=True, text=True)


def test_it_passes_on_no_key_and_touches_no_config(scratch, home, project, monkeypatch):
    put(home / ".claude/settings.json", "not even JSON")
    for name in ("ANTHROPIC_API_KEY", "GITHUB_TOKEN", "CLAUDE_CONFIG_DIR", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(home / "theirs"))
    before = sorted(home.rglob("*")), tree(home), tree(project)

    (proof,) = verify(agents=["claude"])

    assert (proof.state, proof.version, proof.observed) == ("verified", "1.0", ALL)
    assert (sorted(home.rglob("*")), tree(home), tree(project)) == before
    assert str(home / "theirs") not in (scratch / "env").read_text()


@pytest.mark.parametrize(
    ("fault", "broken"),
    [
        ("PostToolUse", {"fires", "feedback", "shell_edits"}),
        ("deaf to PostToolUse", {"feedback", "shell_edits"}),
        ("nothing after Write", {"fires", "feedback"}),
        ("nothing after Bash", {"shell_edits"}),
        ("PreToolUse", {"denies"}),
        ("runs anyway", {"denies"}),
        ("no shell", {"denies", "shell_edits"}),
        ("deaf to Stop", {"blocks_stop"}),
        ("rules", {"rules"}),
    ],
)
@pytest.mark.slow_cases(keep=2)
def test_each_check_fails_by_itself(claude, fault, broken):
    claude(fault)
    (proof,) = verify(agents=["claude"])
    assert (proof.state, ALL - proof.observed, len(proof.reasons)) == (
        "failed",
        broken,
        len(broken),
    )


@pytest.mark.parametrize("git", ["absent", "a stub"])
def test_it_needs_no_git(scratch, git):
    (scratch / "bin/git").unlink()
    if git == "a stub":
        put(scratch / "bin/git", "#!/bin/sh\nexit 1\n").chmod(0o755)
    done = run("--agent", "claude")
    _, row = done.stdout.splitlines()
    assert " ".join(row.split()) == "claude user 1.0 yes yes yes yes yes yes verified"


def test_an_agent_that_does_not_start_fails_with_its_own_words(claude):
    claude("start")
    (proof,) = verify(agents=["claude"])
    assert (proof.state, proof.reasons) == ("failed", ("exit code 1: cannot start",))


def test_the_table_says_why_an_agent_is_not_verified():
    done = run()
    rows = {line.split()[0]: " ".join(line.split()[1:]) for line in done.stdout.splitlines()}
    assert done.returncode == 0
    assert rows["claude"] == "user 1.0 yes yes yes yes yes yes verified"
    assert rows["gemini"].endswith("not verified: `gemini` is not on PATH")
    assert rows["cursor"].endswith("not verified: it cannot be run against a scripted model")
    assert done.stderr == "running claude (user scope) ...\n"


def test_it_warns_of_tools_that_it_does_not_know(claude):
    claude("new tools")
    done = run("--agent", "claude")
    _, row, note, hint = done.stdout.splitlines()
    assert (done.returncode, row.split()[-1]) == (0, "verified")
    assert note.endswith(": `Launch`, `Teleport`")
    assert "`match`" in hint
    (proof,) = json.loads(run("--agent", "claude", "--json").stdout)
    assert proof["unknown_tools"] == ["Launch", "Teleport"]


def test_a_broken_claim_exits_one(claude):
    claude("Stop")
    done = run("--agent", "claude", "--json")
    (proof,) = json.loads(done.stdout)
    assert (done.returncode, proof["state"]) == (1, "failed")
    assert proof["checks"]["blocks_stop"] == {"claimed": True, "observed": False}


def test_the_manifests_tool_runs_its_own_script_on_a_matching_file(project, scratch):
    put(
        project / "scripts/check.py",
        f"import sys; open({str(scratch / 'got')!r}, 'w').write(sys.argv[1])",
    )
    hook = 'command = "python {project}/scripts/check.py {files}"\nfiles = ["src/**/*.ts"]\n'
    put(project / "hook.toml", f'name = "mine"\n[[hook]]\n{hook}')
    done = run("--agent", "claude", "--json")
    assert json.loads(done.stdout)[0]["checks"]["tool"] == {"claimed": True, "observed": True}
    assert (scratch / "got").read_text() == "src/sample.ts"


def test_a_guard_that_denies_everything_does_not_disturb_the_probe():
    (proof,) = verify(Tool("strict", [Hook("/bin/echo no; exit 1", on="pre_tool")]), ["claude"])
    assert (proof.state, proof.observed) == ("verified", {*ALL, "tool"})


def test_a_tool_whose_program_is_missing_fails():
    (proof,) = verify(Tool("lint", [Hook("no-such-linter {files}")]), ["claude"])
    assert (proof.state, proof.observed) == ("failed", ALL)
    assert "`no-such-linter` is not found" in proof.reasons[-1]


def test_a_tool_that_the_turn_cannot_set_off_is_not_counted():
    (proof,) = verify(Tool("late", [Hook("echo", on="pre_compact")]), ["claude"])
    assert (proof.state, proof.claimed, proof.observed) == ("verified", ALL, ALL)
    assert proof.reasons[0].startswith("late is not verified")


@pytest.mark.parametrize(
    "pattern", ["*.py", "/src/**/*.[jt]s", "docs/", "lib/**", "Makefile", "a?.c", "./x/*.go"]
)
def test_the_written_file_fits_the_tools_pattern(pattern):
    assert matches(matching_name(Tool("t", [Hook("t", files=["!no", pattern])])), [pattern])


def test_the_written_file_stays_in_the_project():
    assert matching_name(Tool("t", [Hook("t", files=["../../*.py"])])) == "sample.py"
