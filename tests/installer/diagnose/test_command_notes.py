"""Notes at install: on commands that will not do what was meant, and each said once."""

import pytest
from driving import hook, manifest


def notes(command, *flags):
    shown = hook("install", "--agent", "claude", "--name", "t", "--command", command, *flags).stdout
    return [line for line in shown.splitlines() if line.startswith("note:") and "git" not in line]


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("{file}", "{files}"),
        ("{FILES}", "{files}"),
        ("{fiels}", "{files}"),
        ("{staged_files}", "{files}"),
        ("{dir}", "{dirs}"),
        ("{project_dir}", "{project}"),
        ("{root}", "{project}"),
    ],
)
def test_a_word_like_a_placeholder_gets_the_nearest_one(word, meant):
    assert notes(f"true {word}") == [
        f"note: {word} is no placeholder, and stays as it is; did you mean {meant}?"
    ]


@pytest.mark.parametrize(
    "command",
    ["true '{print}' {} @{u} {{.Dir}} {files}", 'true "${FILE}" {a,b}', "python -P -m ruff"],
)
@pytest.mark.needs("sh")
def test_other_braces_get_none(command):
    assert notes(command) == []


@pytest.mark.needs("sh")
def test_a_cd_before_files_points_to_cwd():
    assert notes("cd web && true {files}") == [
        "note: after `cd web`, the paths in {files} are wrong"
    ]


@pytest.mark.needs("bash")
def test_a_first_install_for_two_agents_says_each_thing_once():
    manifest('[[hook]]\ncommand = "no-one {files}"\n[[hook]]\ncommand = "no-two {files}"')
    shown = hook("install", "--agent", "claude,codex", "--project").stdout
    assert (shown.count("untrusted"), shown.count("`no-one`"), shown.count("hint:")) == (1, 1, 2)


@pytest.mark.needs("posix paths")
def test_a_committed_command_with_a_path_in_the_home_gets_a_note(home):
    command = f"true --config {home}/lint.toml {{files}}"
    assert notes(command, "--project") == [
        f"note: a command has a path in your home folder, {home}, and gets committed as it is"
    ]
    assert notes(f"true {home}-of-another/a /mnt{home}/a {{files}}", "--project") == []
    hook("uninstall")
    assert notes(command, "--global") == []
