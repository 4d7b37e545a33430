"""What a Mac brings, as far as any POSIX system can show it: a short PATH, links, and spellings."""

import os
import shutil

import pytest
from driving import (
    LINT,
    after_edit,
    context,
    fire,
    git,
    hook,
    installed_command,
    problems,
    write_payload,
)
from needs import symlink
from stand_ins import link_program

from hookseal.adapters import folders
from hookseal.runtime.project import globs
from hookseal.runtime.project.git import checkout_of
from support import put

pytestmark = pytest.mark.needs("posix paths")
DESKTOP = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin"}


def program(path, text):
    put(path, text).chmod(0o755)


def linter_and_interpreter(linters, interpreters):
    program(linters / "mylint", "#!/usr/bin/env mynode\n")
    program(interpreters / "mynode", '#!/bin/sh\necho "$2:1:1: E1 found"; exit 1\n')


@pytest.mark.parametrize(
    ("scope", "folder", "command"),
    [
        ("--global", "home/npm/bin", "mylint"),
        ("--local", "project/node_modules/.bin", "mylint"),
        ("--local", "project/node_modules/.bin", "node_modules/.bin/mylint"),
    ],
)
def test_a_linters_interpreter_is_noted_too(scratch, home, monkeypatch, scope, folder, command):
    linter_and_interpreter(scratch / folder, home / "node/bin")
    terminal = os.environ["PATH"]
    monkeypatch.setenv("PATH", f"{home}/npm/bin:{home}/node/bin:{terminal}")
    hook("install", "--agent", "claude", scope, "--name", "lint", "--command", command + " {files}")
    assert "E1" in after_edit(env=os.environ | DESKTOP)

    monkeypatch.setenv("PATH", terminal)
    assert "Nothing would change" in hook("install", "--dry-run").stderr


@pytest.mark.parametrize("folder", [".volta/bin", ".nvm/versions/node/v22.1.0/bin"])
def test_a_committed_hook_tries_the_usual_folders(home, project, folder):
    linter_and_interpreter(project / "node_modules/.bin", home / folder)
    program(home / ".nvm/versions/node/v8.0.0/bin/mynode", "#!/bin/sh\n")
    (home / ".local/bin").mkdir(parents=True)
    link_program(home / ".local/bin/hookseal-run", shutil.which("hookseal-run"))
    hook("install", "--agent", "claude", "--project", *LINT[:3], "mylint {files}")
    assert "E1" in after_edit(env=os.environ | DESKTOP)


def test_a_linked_home_that_is_a_repository_is_not_the_project(scratch, home, monkeypatch):
    git("init", home), (home / "work").mkdir()
    symlink(scratch / "link", home)
    monkeypatch.setenv("HOME", str(scratch / "link"))
    monkeypatch.chdir(home / "work")
    hook("install", "--agent", "claude", "--project", *LINT)
    assert (home / "work/.claude/settings.json").exists()
    assert not (home / ".claude").exists()
    assert checkout_of(str(home / "work"), os.environ) is None


@pytest.mark.parametrize("scope", ["--global", "--project"])
@pytest.mark.parametrize("repositories", [[], ["."], [".", "vendor"]])
def test_a_root_that_is_named_through_a_link(scratch, project, monkeypatch, scope, repositories):
    (project / "vendor").mkdir(), symlink(scratch / "link", project)
    for folder in repositories:
        git("init", folder)
    hook("install", "--agent", "claude", scope, *LINT[:-1], "src/*.py")
    payload = write_payload("claude", "src/a.py") | {"cwd": str(project / "vendor")}
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(scratch / "link"))
    assert "F401" in context(fire("claude", "post_tool", payload, cwd="vendor"))


@pytest.mark.parametrize(("pattern", "folder"), [("\u00e9", "e\u0301"), ("e\u0301", "\u00e9")])
def test_a_pattern_fits_either_unicode_form(pattern, folder):
    hook("install", "--agent", "claude", *LINT[:-1], f"{pattern}/*.py")
    assert "F401" in after_edit(f"{folder}/a.py")


@pytest.mark.parametrize("is_ignored", [True, False])
def test_case_counts_as_the_file_system_counts_it(project, monkeypatch, is_ignored):
    monkeypatch.setattr(globs, "ignores_case", lambda path: is_ignored)
    assert globs.matches_file("SRC/a.py", ["src/*.py"], str(project)) == is_ignored
    assert globs.matches_file("Gen/a.py", ["*.py", "!gen/"], str(project)) != is_ignored
    assert globs.matches_file("_a.py", ["[Z-a]*"], str(project))


def test_a_root_in_another_case_is_the_same_folder(scratch, project):
    if not (scratch / "PROJECT").exists():
        assert os.path.isabs(folders.relative(str(scratch / "PROJECT/a.py"), str(project)))
        symlink(scratch / "PROJECT", project)
    assert folders.relative(str(scratch / "PROJECT/a.py"), str(project)) == "a.py"


def test_a_script_that_git_gave_windows_line_endings_is_reported(project):
    hook("install", "--agent", "cline", "--project", *LINT)
    assert installed_command("cline", "post_tool")
    for script in (project / ".cline/hooks").iterdir():
        script.write_bytes(script.read_bytes().replace(b"\n", b"\r\n"))
    assert "Windows line endings" in problems()
    hook("status", "--check", "--project")


def test_a_pattern_with_a_backslash_for_a_slash_gets_a_note():
    said = hook("install", "--agent", "claude", *LINT[:-1], "src\\*.py").output
    assert "did you mean src/*.py?" in said
