"""`hook log`, and what is said only once in a session."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from driving import LINT, hook, manifest, script
from needs import has
from sessions import Session, commit

from hookseal.adapters.calls import Call, Verdict
from hookseal.adapters.registry import load_agent
from hookseal.runtime.answers.response import Response
from hookseal.runtime.session import log as run_log
from support import put


def runs(*flags):
    return json.loads(hook("log", "--json", *flags).stdout)


def test_it_shows_each_run_with_its_checks_and_what_the_model_was_told(project):
    commit({"a.py": ""})
    hook("install", "--agent", "claude", *LINT)
    assert "No hook has run yet" in hook("log").stdout
    session = Session()
    session.write("a.py", "x = 1\n"), session.shell("ls")
    heard = session.write("src/b.py", "import os\n")

    clean, faulty = runs()
    assert (clean["files"], clean["checks"][0]["result"], clean["told"]) == (["a.py"], "passed", "")
    assert (faulty["agent"], faulty["event"], faulty["told"]) == ("claude", "post_tool", heard.told)
    assert faulty["checks"][0]["seconds"] > 0
    head, check, told, *_ = hook("log", "-n", "1").stdout.splitlines()
    assert head.endswith("  lint  claude  post_tool  src/b.py")
    assert check.split()[0] == "failed" and check.endswith("ruff check {files}")
    assert told == "  told: src/b.py:1: F401 `os` imported but unused"
    assert runs("--name", "other") == []


def test_it_is_private_and_holds_nothing_of_the_call_that_a_check_repeats(home):
    fields = "call = json.load(sys.stdin); print(call['command'] or call['content']); sys.exit(1)"
    echoes = f"command = '''{script(fields)}'''"
    manifest(f"[[hook]]\n{echoes}\n[[hook]]\non = 'pre_tool'\ntools = 'shell'\n{echoes}")
    hook("install", "--agent", "claude")
    session = Session()
    heard = session.fire("pre_tool", given=("login --token s3cret",))
    assert "s3cret" in heard.text and "s3cret" in session.write("a.py", 'KEY = "s3cret"\n').text

    (log,) = (home / ".local/state/hookseal/log").iterdir()
    assert [run["verdict"] for run in runs()] == ["deny", "context"]
    assert "s3cret" not in log.read_text()
    assert log.stat().st_mode & 0o777 == 0o600 or not has("modes")


def test_it_is_bounded_and_survives_parallel_runs_and_damage(home):
    def add(number):
        verdict = Verdict("context", f"{number} " * 2000)
        response = Response(load_agent("claude"), Call("claude", "stop"), verdict)
        run_log.add_run(os.environ, "lint", response, [])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(400)))
    folder = home / ".local/state/hookseal/log"
    with (folder / "latest.jsonl").open("ab") as file:
        file.write(b'\xff{"cut\n[]\n')
    add(400)
    assert sum(file.stat().st_size for file in folder.iterdir()) < 2.2 * run_log.MAX_BYTES
    assert runs("-n", "1")[0]["told"].startswith("400 ")
    assert len(hook("log").stdout.splitlines()) > 1


@pytest.mark.needs("posix paths")
def test_a_missing_program_is_named_with_where_it_was_sought_once_a_session(project):
    manifest('[[hook]]\ncommand = "true && no-lint {files}"\ncwd = "web"')
    (project / "web").mkdir()
    hook("install", "--agent", "claude", "--project")
    session = Session()
    assert session.write("web/a.py", "").told == (
        "lint: `no-lint` was not found in web/.venv/bin, web/venv/bin, web/node_modules/.bin,"
        " .venv/bin, venv/bin, node_modules/.bin or on PATH."
    )
    assert not session.write("web/a.py", "x")
    assert Session(session="two").write("web/a.py", "")
    assert [run["checks"][0]["result"] for run in runs()] == ["crashed"] * 3


def test_a_guard_that_is_set_to_deny_when_it_is_missing_denies_every_time():
    manifest('[[hook]]\non = "pre_tool"\ncommand = "no-guard"\non_error = "deny"')
    hook("install", "--agent", "claude")
    session = Session()
    assert all('"deny"' in session.fire("pre_tool").text for _ in range(2))


SECRET = "aws_access_key_id  = AKIASEKRETAabcdefgh"


@pytest.mark.parametrize("options", ["-Hn", "-h"])
def test_it_holds_no_line_of_a_file_that_a_shell_call_wrote(options):
    commit({"sec.sh": f'! grep {options} AKIA "$@"\n'})
    manifest('[[hook]]\ncommand = "sh sec.sh {files}"')
    hook("install", "--agent", "claude")
    assert "SEKRET" in Session().shell(f"echo '{SECRET}' > d.cfg").told
    assert "SEKRET" not in json.dumps(runs()) and "[...]" in runs()[-1]["told"]


@pytest.mark.parametrize("changed", ["a.py", "b.py"])
def test_it_holds_no_line_that_a_stop_check_quotes(changed):
    source = 'assert not "ghp_SEKRET"\n'
    commit({"a.py": source})
    manifest('[[hook]]\non = "stop"\ncommand = "python a.py"\nfiles = ["*.py"]')
    hook("install", "--agent", "claude")
    session = Session()
    session.write(changed, f"{source}x = 1\n")
    assert "SEKRET" in session.stop().told
    assert "SEKRET" not in json.dumps(runs()) and "AssertionError" in runs()[-1]["told"]


def test_it_holds_no_text_about_files_that_are_too_large_to_search(project):
    commit({"sec.sh": '! grep -Hn AKIA "$@"\n'})
    manifest('[[hook]]\ncommand = "sh sec.sh {files}"')
    hook("install", "--agent", "claude")
    put(project / "d.cfg", "a harmless line\n" * 300_000)
    assert "SEKRET" in Session().shell(f"echo '{SECRET}' >> d.cfg").told
    assert runs()[-1]["told"] == "[...]"


@pytest.mark.parametrize(
    ("definition", "why"),
    [
        ('on = "stop"\ncommand = "echo 2 tests broke; exit 1"', "2 tests broke"),
        ('on = "stop"\ncommand = "ruff check {files}"', "b.py:1: F401 `re` imported but unused"),
        ('command = "ruff check {files}"', "b.py:1: F401 `re` imported but unused"),
    ],
)
def test_it_shows_why_a_tool_that_is_out_of_holds_still_objects(definition, why):
    commit({"a.py": "import os\n"})
    manifest(f'[[hook]]\nfiles = ["*.py"]\n{definition}')
    hook("install", "--agent", "claude", *([] if "stop" in definition else ["--quality-gate"]))
    session = Session()
    session.write("b.py", "import re\n")
    stops = [session.stop(repeated=bool(number)) for number in range(4)]
    assert "`hook log` shows why" in stops[-1].notice
    shown = hook("log", "-n", "1").stdout
    assert why in shown and "`os`" not in shown


def test_it_holds_no_text_that_there_was_no_time_to_search(monkeypatch):
    monkeypatch.setattr(run_log, "_SEARCH_SECONDS", -1)
    call = Call("claude", "post_tool", content=SECRET)
    response = Response(load_agent("claude"), call, Verdict("context", f"found {SECRET}"))
    run_log.add_run(os.environ, "lint", response, [])
    assert runs()[-1]["told"] == "[...]"
