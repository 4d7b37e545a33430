"""`hook check` as a person reads it."""

import json
import re

import pytest
from driving import hook, manifest
from sessions import commit

from support import put, tree

HOOKS = """
[[hook]]
command = "ruff format -q --no-cache {files}"
scan = false
[[hook]]
command = "ruff check --no-cache {files}"
files = ["*.py"]
[[hook]]
command = "shellcheck {files}"
files = ["*.sh"]
[[hook]]
on = "stop"
files = ["*.py"]
command = "true"
scan = "true whole"
"""


@pytest.fixture(autouse=True)
def repository():
    commit({"a.py": "import os\n"})
    manifest(HOOKS)


def text(*arguments, code):
    shown = hook("check", "--format", "text", *arguments, code=code).stdout
    return [re.sub(r" +", " ", re.sub(r"\d+\.\ds", "1s", line)) for line in shown.splitlines()]


def test_there_is_a_line_for_each_check_and_then_one_for_each_finding():
    assert text(code=1) == [
        "skipped ruff format -q --no-cache {files} it runs only on files that you name",
        "failed ruff check --no-cache {files} 1s, 1 finding",
        "skipped shellcheck {files} no file is for it",
        "passed true whole 1s",
        "",
        "a.py:1:8: F401 `os` imported but unused",
        " help: Remove unused import: `os`",
    ]


def test_findings_in_the_baseline_pass_and_are_listed_only_for_named_files(project):
    hook("baseline")
    assert "passed ruff check --no-cache {files} 1s, 1 in the baseline" in text(code=0)
    put(project / "a.py", "import os\nimport re\n")
    found = [line for line in text("a.py", code=1) if line.startswith("a.py")]
    assert [line.split()[2:] for line in found] == [
        ["`re`", "imported", "but", "unused"],
        ["`os`", "imported", "but", "unused", "(in", "the", "baseline)"],
    ]


def test_a_check_that_cannot_run_fails_and_the_others_are_still_shown(project):
    manifest(HOOKS.replace("true whole", "no-such-checker"))
    shown = "\n".join(text(code=1))
    assert "failed no-such-checker 1s, did not run: `no-such-checker` was not found" in shown
    assert "F401" in shown
    assert "was not found" in hook("check", code=1).stderr


def test_json_is_always_an_envelope_and_piped_output_is_what_a_model_is_told(project):
    assert hook("check", code=1).stdout == hook("check", "--format", "json", code=1).stdout
    put(project / "a.py", "")
    assert hook("check").stdout == ""
    assert json.loads(hook("check", "--format", "json").stdout)["findings"] == []


# Trying a guard or a stop hook

GUARDS = """
[[hook]]
files = [".env"]
deny = "Secrets."
[[hook]]
command_match = "push"
ask = "Sure?"
[[hook]]
on = "prompt_submit"
command = "! grep -o AKIA"
[[hook]]
on = "stop"
command = "ruff check --no-cache {files}"
files = ["*.py"]
"""


@pytest.mark.parametrize("is_read_back", [False, True])
@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["--on", "pre_tool", "--shell", "touch RAN .env"], 1, "Denied: Secrets."),
        (["--on", "pre_tool", "--write", ".env"], 1, "Denied: Secrets."),
        (["--read", "a.py"], 0, "No opinion."),
        (["--on", "pre_tool", "--shell", "git push"], 0, "The person is asked: Sure?"),
        (["--on", "prompt_submit", "--prompt", "Use AKIA1"], 1, "Denied: AKIA"),
        (["--on", "stop"], 1, "Held: a.py:1: F401"),
    ],
)
def test_on_tries_a_call_and_nothing_else_happens(
    scratch, project, is_read_back, arguments, code, said
):
    manifest(GUARDS)
    if is_read_back:
        hook("install", "--agent", "claude,gemini")
        (project / "hook.toml").unlink()
    before = tree(scratch)
    assert said in hook("check", *arguments, code=code).stdout
    assert tree(scratch) == before and "No hook has run" in hook("log").stdout


def test_a_stop_is_not_held_for_what_the_baseline_has():
    manifest(GUARDS)
    hook("baseline")
    assert (
        json.loads(hook("check", "--on", "stop", "--format", "json").stdout)["verdict"] == "nothing"
    )


@pytest.mark.parametrize(
    "arguments",
    [
        ["--on", "pre_tool"],
        ["--on", "stop", "--shell", "ls"],
        ["--on", "pre-tool"],
        ["--read=a", "--write=b"],
    ],
)
def test_flags_that_describe_no_call_are_refused(arguments):
    assert "hint:" in hook("check", *arguments, code=2).stderr


# Stop checks beside checks on edits

STOP_CHECKS = """
[[hook]]
on = "stop"
command = "ruff check --no-cache {files}"
files = ["*.py"]
[[hook]]
on = "stop"
command = "touch TESTED"
files = ["*.py"]
[[hook]]
on = "stop"
command = "touch FORMATTED {files}"
scan = false
"""


@pytest.mark.parametrize("paths", [[], ["a.py"], ["."]])
@pytest.mark.parametrize(
    "on_edits", ['"bash -n {files}"\nfiles = ["*.sh"]', '"true {files}"\nscan = false']
)
def test_a_stop_check_on_files_runs_and_the_others_say_why_not(project, on_edits, paths):
    manifest(f"[[hook]]\ncommand = {on_edits}{STOP_CHECKS}")
    shown = text(*paths, code=1)
    assert "failed ruff check --no-cache {files} 1s, 1 finding" in shown
    assert "a.py:1:8: F401 `os` imported but unused" in shown
    for command in ("touch TESTED", "touch FORMATTED {files}"):
        assert f"skipped {command} it runs only at a stop; `hook check --on stop` tries it" in shown
    assert not (project / "TESTED").exists() and not (project / "FORMATTED").exists()


# What a scan gives for `{files}`


def test_the_hint_for_a_command_that_takes_no_folder_names_the_scan_key():
    manifest('[[hook]]\ncommand = "python -m py_compile {files}"')
    for command in ("check", "baseline"):
        hint = hook(command, code=1).stderr.partition("hint:")[2]
        assert "gives `.` for `{files}`" in hint and "`scan` key" in hint


@pytest.mark.parametrize(
    "command", ["ruff check --no-cache --select F {files}", "! grep -rHn ^import {files}"]
)
def test_a_scan_finds_each_finding_once_in_scripts_and_named_files_without_a_suffix(command):
    script = "#!/usr/bin/env python\nimport os\n"
    commit({"bin/tool": script, "other/tool": script, "bin/README": "Some tools.\n"})
    commit({"SConstruct": "import re\n"})
    manifest(f'[[hook]]\ncommand = "{command}"\nfiles = ["*.py", "bin/*", "SConstruct"]')
    found = json.loads(hook("check", code=1).stdout)["findings"]
    assert sorted(each["filePath"] for each in found) == ["SConstruct", "a.py", "bin/tool"]
    assert "Recorded 3 findings" in hook("baseline").stdout
    assert text(code=0)[0] == f"passed {command} 1s, 3 in the baseline"


def test_the_error_of_a_long_scan_names_its_end():
    manifest(f'[[hook]]\ncommand = "true {{files}}"\nscan = "false {"long/" * 40}scan.py"')
    assert "long/scan.py`" in hook("check", code=1).stderr
