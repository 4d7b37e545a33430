"""Quoting, paths and launcher names for each system, as pure functions."""

import json
import re
import shlex
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hookseal.installer.plan.hooks.launcher import is_launcher, portable_name
from hookseal.installer.plan.hooks.quoting import join, or_else, split

WORDS = st.lists(st.text(st.sampled_from("ab $'\"\\`{}*;&|%!^(),@=#~é\n-"), max_size=8), max_size=5)
EXE = r"C:\Program Files\Py\Scripts\hookseal-run.exe"


@pytest.mark.needs("posix paths")
@given(WORDS)
def test_sh_gets_back_every_word_and_no_agent_finds_a_variable(words):
    command = join(
        [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))", *words], "sh"
    )
    assert not re.search(r"\$[\w{(]", command)
    assert shlex.split(command)[3:] == words
    assert json.loads(subprocess.run(["sh", "-c", command], capture_output=True).stdout) == words


@pytest.mark.parametrize("shell", ["sh", "powershell", "cmd"])
@given(words=WORDS.filter(lambda words: "||" not in words))
def test_a_command_can_be_read_back(shell, words):
    argv = [EXE if shell != "sh" else "/a b/run", *(w.replace("\n", "") for w in words)]
    assert split(join(argv, shell)) == argv
    assert split(or_else(join(argv, shell), '{"note": "it\'s gone"}', shell)) == argv
    assert split(or_else(join(argv, shell), "", shell)) == argv


@pytest.mark.parametrize(
    ("shell", "expected"),
    [
        ("powershell", f"& '{EXE}' --seal a:b:00 '--' ruff '{{files}}' 'it''s $x' 'a,b' '-x.y'"),
        ("cmd", f'"{EXE}" --seal a:b:00 -- ruff "{{files}}" "it\'s $x" "a,b" -x.y'),
    ],
)
def test_windows_quoting(shell, expected):
    assert (
        join([EXE, "--seal", "a:b:00", "--", "ruff", "{files}", "it's $x", "a,b", "-x.y"], shell)
        == expected
    )


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("%PATH%", '^"^%PATH^%^"'),
        ('a"&b', '^"a\\^"^&b^"'),
        ("a b\\", '"a b\\\\"'),
        ("a&b", '"a&b"'),
        ("", '""'),
    ],
)
def test_cmd_expands_and_runs_nothing_in_a_word(word, quoted):
    assert join([word], "cmd") == quoted


@pytest.mark.parametrize(
    "program", [EXE, "/usr/bin/hookseal-run", r".venv\Scripts\hookseal-run.CMD"]
)
def test_the_launcher_has_one_name_on_every_system(program):
    assert portable_name(program) == "hookseal-run"
    assert is_launcher(program)


@given(st.text("ab '\"\\\n\t#", max_size=12))
def test_a_command_is_split_as_shlex_would(text):
    try:
        expected = shlex.split(f"run {text}")
    except ValueError:
        expected = []
    assert split(f"run {text}") == expected
