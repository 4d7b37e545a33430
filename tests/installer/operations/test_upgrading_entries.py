"""Our entries after a person, or a merge, has been in the file."""

import re

import pytest
from driving import edit, git, hook, manifest, rows

from support import put, tree


@pytest.mark.parametrize(
    ("agent", "file", "start", "comment"),
    [
        ("gemini", ".gemini/settings.json", '{\n  "theme": "x"\n}\n', "// see ticket 12"),
        ("kimi", ".kimi-code/config.toml", 'theme = "x"\n', "# see ticket 12"),
        ("hermes", ".hermes/config.yaml", "theme: x\n", "# see ticket 12"),
    ],
)
@pytest.mark.parametrize("where", [r"\1{comment}\n\1\2", r"\1\2 {comment}"], ids=["above", "after"])
def test_a_comment_in_our_entry_outlives_an_upgrade_and_an_uninstall(
    home, agent, file, start, comment, where
):
    path = put(home / file, start)
    install = ("install", "-g", "--agent", agent, "--name", "lint", "--command")
    hook(*install, "true old {files}")
    commented = where.format(comment=comment)
    put(path, re.sub(r'(?m)^( *)("?timeout.*)', commented, path.read_text(), count=1))
    assert {row["state"] for row in rows()} == {"installed"}

    hook(*install, "true new {files}")
    assert "true new" in path.read_text()
    assert "true old" not in path.read_text()
    assert path.read_text().count(comment) == 1

    hook("uninstall", "--name", "lint")
    assert "--seal" not in path.read_text()
    assert path.read_text().count(comment) == 1


@pytest.fixture
def merged(project):
    """Two branches have each installed a tool, and the merge has kept both sides' lines."""
    settings = put(project / ".claude" / "settings.json", '{\n  "model": "x"\n}\n')
    git("init")
    git("add", "-A")
    git("commit", "-m", "start")
    git("tag", "start")
    put(project / ".git" / "info" / "attributes", "settings.json merge=union\n")
    for name in ("aa", "bb"):
        git("checkout", "-b", name, "start")
        one_entry = ("--name", name, "--command", "true", "--on", "stop")
        hook("install", "--project", "--agent", "claude", *one_entry)
        git("add", "-A")
        git("commit", "-m", name)
    git("merge", "aa")
    assert settings.read_text().count('"command":') == 2
    assert settings.read_text().count('"type":') == 1
    return settings


def test_a_key_that_a_merge_doubled_fails_the_check(merged):
    result = hook("status", "--check", "--project", code=1)
    assert "`command` is there twice" in result.output


@pytest.mark.parametrize("name", ["aa", "bb"])
@pytest.mark.parametrize("verb", [("uninstall",), ("install", "--command", "false")])
def test_no_edit_goes_through_a_doubled_key(merged, name, verb):
    before = merged.read_bytes()
    result = hook(*verb, "--project", "--agent", "claude", "--name", name, "--force", code=1)
    assert "`command` is there twice" in result.stderr
    assert merged.read_bytes() == before


@pytest.mark.parametrize("agent", ["auggie", "cline"])
def test_a_second_native_hook_at_one_event_can_be_upgraded(project, agent):
    native = '[[hook]]\nprotocol = "native"\ncommand = "echo {}"\n'
    manifest(native.format("first") + native.format("second"))
    hook("install", "--project", "--agent", agent)
    edit(project / "hook.toml", "second", "third")
    hook("install", "--project", "--agent", agent)

    written = b"".join(
        content for name, content in tree(project).items() if content and name != "hook.toml"
    )
    assert sorted(re.findall(rb"echo (first|second|third)", written)) == [b"first", b"third"]
    assert {row["state"] for row in rows("--agent", agent)} == {"installed"}
    hook("uninstall")
    assert list(tree(project)) == ["hook.toml"]
