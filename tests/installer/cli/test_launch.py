"""`hook launch`, with a shell script in the place of Claude Code."""

import json
import os
import signal
import subprocess
import sys

import pytest

from support import ROOT, put

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in needs a shebang")
STREAMS = ROOT / "tests/adapters/headless/streams/claude"
LAUNCH = ["hook", "launch", "--agent", "claude"]


@pytest.fixture(autouse=True)
def claude(scratch, monkeypatch):
    (scratch / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch / "tmp"))
    monkeypatch.setenv("PATH", f"{scratch / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def create(body):
        probe = (
            "case $1 in --help|--version) echo 1.0 --print --output-format --verbose; exit; esac"
        )
        script = f'#!/bin/sh\n{probe}\ncat > prompt; echo "$@" > args\n{body}\n'
        put(scratch / "bin/claude", script).chmod(0o755)

    create(f"cat '{STREAMS}/success.jsonl'")
    return create


def run(*args, stdin=b""):
    return subprocess.run([*LAUNCH, *args], input=stdin, capture_output=True)


def test_events_are_json_lines_and_the_last_is_the_result(project):
    done = run("-", stdin="\ufeff-é\n".encode())
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    kinds = ["session.started", "tool.call", "tool.result", "message", "usage", "result"]
    assert (done.returncode, [line["type"] for line in lines]) == (0, kinds)
    assert (lines[-1]["status"], lines[-1]["text"]) == ("completed", "done")
    assert (project / "prompt").read_text("utf-8") == "-é\n"


def test_what_follows_the_prompt_goes_to_the_agent(project):
    assert run("--", "-prompt", "--max-turns", "2").returncode == 0
    assert (project / "prompt").read_text() == "-prompt"
    assert (project / "args").read_text().endswith("--verbose --max-turns 2\n")


def test_an_unquoted_prompt_is_a_usage_error():
    done = run("fix", "the", "test")
    assert done.returncode == 2
    assert done.stderr.startswith(b"error: the prompt is one argument\nhint: put it in quotes")


def test_a_model_error_exits_one(claude):
    claude(f"cat '{STREAMS}/model-error.jsonl'")
    done = run("p")
    assert (done.returncode, done.stderr) == (1, b"claude: API Error: 400 scripted failure\n")
    assert json.loads(done.stdout.splitlines()[-1])["status"] == "failed"


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["-"], "not UTF-8"),
        ([""], "the prompt is empty"),
        (["--cwd", "absent", "p"], "absent: the working folder does not exist"),
        (["--executable", "absent", "p"], "absent: not an executable file"),
        (["--agent", "windsurf", "p"], "windsurf cannot be launched"),
        (["--agent", "nobody", "p"], "nobody"),
        (["--api-key-env", "UNSET", "p"], "is not set"),
        (["--mcp-config", "absent.json", "p"], "absent.json: cannot read it"),
        (["--mcp-config", "broken.json", "p"], "broken.json, line 2"),
        (["--model", "m", "p"], "has no --model"),
    ],
)
def test_bad_input_gets_a_cause_and_a_hint(project, args, cause):
    put(project / "broken.json", "{\n,}")
    done = run(*args, stdin=b"\xff")
    assert (done.returncode, done.stdout) == (1, b"")
    assert cause in done.stderr.decode()
    assert done.stderr.splitlines()[-1].startswith(b"hint: ")
    assert b"Traceback" not in done.stderr


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_cancels_the_run_and_cleans_up(claude, project, scratch, name):
    claude(f"echo $$ > pid; head -1 '{STREAMS}/success.jsonl'; exec sleep 100")
    number = getattr(signal, name)

    def heed():  # a background job inherits an ignored SIGINT
        signal.signal(number, signal.SIG_DFL)

    with subprocess.Popen([*LAUNCH, "p"], stdout=subprocess.PIPE, preexec_fn=heed) as process:
        process.stdout.readline()
        process.send_signal(number)
        last = process.stdout.readlines()[-1]
    assert (process.returncode, json.loads(last)["status"]) == (1, "cancelled")
    assert os.listdir(scratch / "tmp") == []
    with pytest.raises(ProcessLookupError):
        os.kill(int((project / "pid").read_text()), 0)
