"""From an edit to what the model is told, through the installed command."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from driving import (
    LINT,
    after_edit,
    context,
    event_payload,
    fire,
    git,
    hook,
    installed_command,
    manifest,
    rows,
    run_command,
    script,
    shell_payload,
    write_payload,
)
from needs import SYSTEM_PATH, need
from sessions import Session

from hookseal.installer import Hook, Tool, install
from hookseal.runtime.arguments import HAS_RECORDING_ENTRIES
from support import put

ECHO = "print(json.dumps(sys.argv[1:])); sys.exit(1)"
SHORT_PATH = {"PATH": SYSTEM_PATH}


def use(*hooks, scope=None, agent="claude", **keys):
    assert install(Tool("lint", list(hooks), **keys), [agent], scope).ok


def told_json(text):
    return json.loads(text.partition("\n")[2])


def test_a_finding_comes_in_the_envelope_and_a_clean_file_says_nothing():
    hook("install", "--agent", "claude", *LINT)
    envelope = json.loads(after_edit("src/a.py"))
    assert envelope["schemaVersion"] == "lint.hook.v1"
    assert [(f["filePath"], f["line"], f["rule"]) for f in envelope["findings"]] == [
        ("src/a.py", 1, "F401")
    ]
    assert after_edit(content="x = 1\n") is None
    assert after_edit("a.txt") is None
    assert rows()[0]["last_fired"].endswith("Z")


@pytest.mark.parametrize(
    "form",
    [
        "{} {{files}}",
        "{} {{files}} | cat; exit 1",
        '{} "{{files}}" && true',
        'sh -c "{} {{files}}"',
    ],
)
@pytest.mark.parametrize(
    "name",
    ["a b.py", "$(touch pwned).py", 'it\'s "é" `x`;*.py', "-rf.py", "a\nb.py", "{project}.py"],
)
def test_a_files_name_is_one_argument_and_never_code(project, form, name):
    if '"' in name or "\n" in name:
        need("any name")
    use(Hook(form.format(script(ECHO))))
    assert told_json(after_edit(name)) == ["./" * name.startswith("-") + name]
    assert os.listdir(project) == [name]


@pytest.mark.parametrize("agent", ["claude", "gemini"])
@pytest.mark.needs("any name")
def test_odd_paths_for_the_launcher_and_the_project(scratch, monkeypatch, agent):
    odd = scratch / 'it\'s $HOME "é"'
    launcher = put(odd / "run", f'#!/bin/sh\nexec {shutil.which("hookseal-run")} "$@"\n')
    launcher.chmod(0o755)
    monkeypatch.chdir(odd)
    use(Hook(f"{script(ECHO)} {{project}}/x '$HOME'"), launcher=[str(launcher)], agent=agent)
    command = installed_command(agent, "post_tool").replace("$HOME", "as Gemini expands it")
    assert told_json(context(run_command(command, write_payload(agent, "a.py")))) == [
        f"{odd}/x",
        "$HOME",
    ]


@pytest.mark.parametrize(
    "locale", [{"LC_ALL": "C", "PYTHONUTF8": "0"}, {"PYTHONIOENCODING": "latin-1"}]
)
def test_the_locale_changes_no_answer(locale):
    hook("install", "--agent", "claude", *LINT)
    [finding] = json.loads(after_edit("é世.py", env=os.environ | locale))["findings"]
    assert finding["filePath"] == "é世.py"


def test_with_a_desktops_short_path_launcher_and_check_are_found():
    hook("install", "--agent", "claude", *LINT)
    assert "F401" in after_edit(env=os.environ | SHORT_PATH)


def test_checks_run_in_order_and_a_formatter_says_what_it_changed():
    use(Hook("ruff format {files}", scan=False), Hook("ruff check --select W291,F401 {files}"))
    assert "changed a.py" in after_edit(content="x=1  \n")
    envelope = json.loads(after_edit(content="import  os  \n"))
    assert [finding["rule"] for finding in envelope["findings"]] == ["F401"]
    assert "changed a.py" in " ".join(envelope["nextSteps"])


def test_a_patch_gives_every_file_but_the_deleted_and_the_excluded(project):
    use(Hook(f"{script(ECHO)} {{files}}", files=["*.py"], exclude=["gen/"]), agent="codex")
    for name in ("new.py", "sub/moved.py", "gen/x.py", "b.txt"):
        put(project / name, "")
    heads = [
        "Add File: new.py",
        "Update File: old.py",
        "Move to: sub/moved.py",
        "Delete File: gone.py",
        "Update File: gen/x.py",
        "Add File: b.txt",
    ]
    payload = write_payload("codex", "other.py")
    payload["tool_input"]["command"] = "".join(f"*** {head}\n" for head in heads)
    assert told_json(context(fire("codex", "post_tool", payload))) == ["new.py", "sub/moved.py"]


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ("committed", ["changed.py", "né w.py"]),
        ("new", ["changed.py", "né w.py"]),
        ("none", ["changed.py", "né w.py"]),
    ],
)
def test_with_no_path_git_says_what_changed(project, history, expected):
    use(Hook(f"{script(ECHO)} {{files}}", tools=["shell"], files=["*.py"]))
    for name in ("same.py", "changed.py", "deleted.py"):
        put(project / name, "")
    if history != "none":
        git("init"), git("add", ".")
    if history == "committed":
        git("commit", "-m", "x")
    heard = Session().shell("echo x > changed.py; touch 'né w.py'; rm deleted.py")
    assert (sorted(told_json(heard.told)) if heard else None) == expected


def test_many_files_go_in_batches_that_fit_a_command_line(project):
    use(Hook(script("open('../n', 'a').write(f'{len(sys.argv) - 1} ')") + " {files}"))
    git("init")
    folder = project.joinpath(*["x" * 200] * 4)

    def write_files():
        for number in range(200):
            put(folder / f"{number:0200}", "")

    assert not Session().call("shell", ("generate",), write_files)
    batches = list(map(int, (project.parent / "n").read_text().split()))
    assert (sum(batches), len(batches)) == (200, 3)


def test_a_command_gets_the_call_and_runs_in_the_root(project, monkeypatch):
    git("init")
    use(Hook(script("print(json.dumps([os.getcwd(), json.load(sys.stdin)])); sys.exit(1)")))
    payload = write_payload("claude", "sub/a.py", "x") | {"cwd": str(project / "sub")}
    payload["tool_input"]["file_path"] = "a.py"
    folder, call = told_json(context(fire("claude", "post_tool", payload, cwd="/")))
    assert folder == call["project"] == str(project)
    assert (call["files"], call["content"], call["session"], call["raw"]) == (
        [str(project / "sub/a.py")],
        "x",
        "session-1",
        payload,
    )
    chosen = {"HOOKSEAL_PROJECT_DIR": str(project / "sub"), "HOOKSEAL_SESSION_ID": "mine"}
    folder, call = told_json(context(fire("claude", "post_tool", payload, env=os.environ | chosen)))
    assert (folder, call["session"]) == (str(project / "sub"), "mine")


def test_a_worktree_inside_the_launch_folder_is_its_own_project(project):
    git("init"), git("commit", "--allow-empty", "-m", "x"), git("worktree", "add", "tree")
    use(Hook(f"{script(ECHO)} {{files}}"))
    payload = write_payload("claude", "tree/a.py") | {"cwd": str(project / "tree")}
    answer = fire(
        "claude", "post_tool", payload, env=os.environ | {"CLAUDE_PROJECT_DIR": str(project)}
    )
    assert told_json(context(answer)) == ["a.py"]


@pytest.mark.parametrize(
    "command", ["./check.sh", "sh check.sh", "sh {project}/check.sh", "true && sh 'check.sh'"]
)
def test_a_projects_script_installed_for_the_user_runs_in_no_other_project(
    scratch, monkeypatch, command
):
    for name in ("project", "stranger"):
        put(scratch / name / "check.sh", f"#!/bin/sh\necho ran in {name}; exit 1").chmod(0o755)
    use(Hook(command))
    assert "ran in project" in after_edit()
    monkeypatch.chdir(scratch / "stranger")
    assert after_edit() is None
    assert f"run this command in {scratch / 'project'}" in hook("check", code=1).stderr


def test_nothing_of_a_strangers_repository_is_run(project):
    use(Hook("ruff check {files}"), Hook(handler="planted:check"))
    for name in (".venv/bin/ruff", "node_modules/.bin/ruff", "ruff"):
        put(project / name, "#!/bin/sh\ntouch pwned").chmod(0o755)
    for name in ("planted.py", "json.py"):
        put(project / name, "open('pwned', 'w')")
    manifest('[[hook]]\ncommand = "touch pwned"')
    assert "F401" in after_edit(env=os.environ | {"PATH": f".{os.pathsep}{os.environ['PATH']}"})
    assert not (project / "pwned").exists()


@pytest.mark.parametrize(
    "agent", ["kimi", "hermes", "goose", "junie", "antigravity", "crush", "amp"]
)
def test_where_feedback_cannot_follow_the_edit_it_comes_once_at_a_later_event(agent):
    from hookseal.adapters.registry import load_agent

    adapter = load_agent(agent)
    use(Hook("ruff check {files}"), agent=agent)
    if adapter.notes_at:
        assert not Session(agent, "session-1").write("a.py", "import os\n")
    later = (
        write_payload(agent, "a.py", event="stop")
        if agent == "hermes"
        else event_payload(agent, adapter.delivers_at)
    )
    assert "F401" in json.dumps(fire(agent, adapter.delivers_at, later))
    assert not fire(agent, adapter.delivers_at)


def test_a_hook_for_edits_and_commands_gets_both_where_edits_are_checked_later(scratch):
    log = script("open('../log', 'a').write(json.load(sys.stdin)['tool'] + ' ')")
    use(Hook(log, tools=["shell", "file_write"]), agent="goose")
    fire("goose", "post_tool", write_payload("goose", "a.py"))
    fire("goose", "post_tool", shell_payload("goose", "ls", "post_tool"))
    fire("goose", "stop")
    assert (scratch / "log").read_text() == "shell file_edit "


def test_a_claude_script_that_matches_edits_is_heard_by_an_agent_that_checks_later():
    source = "print(json.load(sys.stdin)['tool_input']['file_path'], file=sys.stderr); sys.exit(2)"
    use(Hook(script(source), protocol="claude", match="Edit|Write"), agent="goose")
    fire("goose", "post_tool", write_payload("goose", "a.py"))
    assert fire("goose", "stop")["reason"].endswith("a.py")


def test_a_verdict_with_a_notice_holds_the_stop_of_an_agent_that_checks_later():
    source = "print(json.dumps({'verdict': 'context', 'reason': 'Fix it.', 'notice': 'Slow.'}))"
    use(Hook(script(source)), agent="goose")
    fire("goose", "post_tool", write_payload("goose", "a.py"))
    assert fire("goose", "stop") == {"decision": "block", "reason": "Fix it."}


def test_a_check_that_crashed_does_not_hold_the_stop_of_an_agent_that_checks_later():
    use(Hook(script("raise KeyError")), agent="goose")
    fire("goose", "post_tool", write_payload("goose", "a.py"))
    assert fire("goose", "stop") is None


HEAVY = {
    "typing",
    "click",
    "filelock",
    "dataclasses",
    "pathlib",
    "tempfile",
    "argparse",
    "hashlib",
    "importlib.metadata",
    "hookseal.installer",
}


def imported_by(arguments, payload):
    code = (
        "import json, subprocess, sys; plain = set(sys.modules)\n"
        "from hookseal.runtime import main; main()\n"
        "print(*sorted(set(sys.modules) - plain), file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments],
        input=json.dumps(payload),
        text=True,
        capture_output=True,
    )
    return set(done.stderr.split()), done.stdout


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "cline", "kilocode", "grok"])
def test_a_clean_run_imports_nothing_heavy_and_no_reader_of_findings(agent):
    modules, _ = imported_by(
        ["--agent", agent, *HAS_RECORDING_ENTRIES, "--", "ruff", "check", "{files}"],
        write_payload(agent, "a.py", "a = 1\n"),
    )
    assert "hookseal.runtime.process.child" in modules
    assert not modules & {*HEAVY, "hookseal.runtime.findings"}


@pytest.mark.parametrize(
    "form",
    [
        'out="$(ECHO {files})"; echo "$out"; exit 1',
        'out="`ECHO {files}`"; echo "$out"; exit 1',
        'out="$(cd "{project}" && (ECHO "{files}"))"; echo "$out"; exit 1',
        "# it's a comment\nECHO {files}",
        'timeout 9 sh -c "cd {project} && ECHO {files}"',
    ],
)
def test_a_name_stays_one_argument_in_a_substitution_and_behind_a_wrapper(
    scratch, monkeypatch, form
):
    if form.startswith("timeout"):
        need("posix")  # Windows' program of that name only waits
    folder = scratch / "a $(touch RAN) b"
    folder.mkdir()
    monkeypatch.chdir(folder)
    use(Hook(form.replace("ECHO", script(ECHO))))
    assert told_json(after_edit("my file;.py")) == ["my file;.py"]
    assert not list(scratch.rglob("RAN"))


def test_a_name_that_another_program_might_run_as_a_script_is_not_given_to_it(project):
    use(Hook("watcher -x 'lint {files}'"))
    assert "would become part of a script" in after_edit("a;touch RAN;.py")
