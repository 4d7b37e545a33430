"""The write path: links, modes, other writers, and a fault at every step."""

import errno
import os
import re
import shutil
import subprocess
import sys

import pytest
from driving import LINT, hook, read_json
from needs import has, symlink

from hookseal.installer import Key, place, retract
from support import put, tree

OLD = '{\n  "theirs": 1\n}\n'
OURS = [Key("a.json", ("tool",), {"on": True})]
CLAUDE = ("install", "--agent", "claude", *LINT)
as_root = pytest.mark.needs("root")


@pytest.mark.parametrize("dangling", [False, True])
def test_a_link_into_a_dotfiles_repository_stays_a_link(home, dangling):
    real = home / "dotfiles" / "claude.json"
    put(home / "dotfiles" / "README" if dangling else real, OLD)
    (home / ".claude").mkdir()
    symlink(home / ".claude" / "settings.json", real)
    start = tree(home)
    hook(*CLAUDE)
    assert (home / ".claude" / "settings.json").is_symlink()
    assert "hooks" in read_json(real)
    hook("uninstall")
    assert tree(home) == start


@pytest.mark.parametrize("dangling", [False, True])
def test_a_linked_folder_stays_a_link(home, dangling):
    (home / "dotfiles" / ("other" if dangling else "claude")).mkdir(parents=True)
    symlink(home / ".claude", home / "dotfiles" / "claude")
    start = tree(home)
    hook(*CLAUDE)
    assert (home / "dotfiles" / "claude" / "settings.json").is_file()
    hook("uninstall")
    assert tree(home) == start


@pytest.mark.parametrize(
    ("link", "target"),
    [
        (".claude", "../outside"),
        (".claude/settings.json", "../../outside/s.json"),
        (".claude", ".git"),
    ],
)
def test_a_project_link_that_leads_out_is_refused(scratch, project, link, target):
    (scratch / "outside").mkdir(), (project / ".git").mkdir()
    (project / link).parent.mkdir(exist_ok=True)
    symlink(project / link, target)
    assert "leads out of the project" in hook(*CLAUDE, "--project", code=1).stderr
    assert tree(scratch / "outside") == tree(project / ".git") == {}


def test_mode_is_kept_and_an_unchanged_file_is_not_touched(project):
    path = put(project / "a.json", OLD)
    path.chmod(0o600)
    place("tool", OURS)
    before = path.stat()
    place("tool", OURS)
    assert before.st_mode & 0o777 == 0o600 or not has("modes")
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@as_root
def test_under_sudo_old_and_new_files_belong_to_the_user(home):
    settings = put(home / ".claude" / "settings.json", OLD)
    for path in (home, settings.parent, settings):
        os.chown(path, 1234, 1234)
    hook(*CLAUDE)
    assert {path.stat().st_uid for path in home.rglob("*")} == {1234}


def test_a_read_only_file_is_refused_with_the_snippet(home):
    settings = put(home / ".claude" / "settings.json", OLD)
    settings.chmod(0o444)
    said = hook(*CLAUDE, code=1).stderr
    assert "read-only" in said
    assert re.search(r"hookseal-run(\.exe'?)? --seal lint:post_tool:", said)
    assert settings.read_text() == OLD


def test_hard_links_are_written_in_place(project):
    path = put(project / "a.json", OLD)
    os.link(path, project / "twin")
    place("tool", OURS)
    assert "tool" in read_json(project / "twin")
    retract("tool", OURS)
    assert (project / "twin").read_text() == OLD


def test_a_bind_mount_is_written_in_place(project, home, monkeypatch):
    path, replace = put(project / "a.json", OLD), os.replace

    def busy(source, target):
        if target == str(path):
            raise OSError(errno.EBUSY, "Device or resource busy")
        replace(source, target)

    monkeypatch.setattr(os, "replace", busy)
    assert place("tool", OURS).ok
    assert "tool" in read_json(path)
    assert os.listdir(project) == ["a.json"]
    assert not list(home.rglob("backups/*"))


def test_a_save_by_the_agent_between_our_read_and_our_rename_is_kept(project, monkeypatch):
    path, fsync, saves = put(project / "a.json", OLD), os.fsync, [1, 2]

    def save_meanwhile(descriptor):
        if saves:
            put(path, f'{{"theirs": 1, "saved": {saves.pop()}}}')
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", save_meanwhile)
    assert place("tool", OURS).ok
    assert read_json(path).keys() == {"theirs", "saved", "tool"}
    assert read_json(path)["saved"] == 1


@pytest.mark.slow
def test_32_processes_at_once_all_land_and_all_leave(home):
    settings = put(home / ".claude" / "settings.json", OLD)
    start = tree(home)

    def together(*arguments):
        runs = [
            subprocess.Popen(
                ["hook", *arguments, "--agent", "claude", "--name", f"t{n}"], stdout=-1
            )
            for n in range(32)
        ]
        assert [(run.communicate(), run.returncode)[1] for run in runs] == [0] * 32

    together("install", "--command", "true {files}")
    assert len(read_json(settings)["hooks"]["PostToolUse"]) == 32
    together("uninstall")
    assert tree(home) == start


# Fails or dies at the Nth system call that the write path makes.
FAULTY = """
import errno, os, sys
from hookseal.installer import Key, place
import filelock
left, how = int(sys.argv[1]), sys.argv[2]
def faulty(real):
    def call(*args, **kwargs):
        global left
        left -= 1
        if left == 0 and how == "kill":
            os._exit(9)
        if left == 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*args, **kwargs)
    return call
for name in ("open", "fsync", "replace", "chmod", "mkdir", "unlink"):
    setattr(os, name, faulty(getattr(os, name)))
place("tool", [Key("a.json", ("tool",), {"on": True})])
sys.exit(3 if left > 0 else 0)
"""


@pytest.mark.parametrize("how", ["kill", "error"])
@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.slow_cases(keep=1)
def test_a_fault_at_any_step_leaves_the_file_whole_and_the_next_run_succeeds(
    project, home, how, linked
):
    path = put(project / "a.json", "{}")
    if linked:
        os.link(path, home / "twin")
    place("tool", OURS)
    new, seen = path.read_text(), set()
    for step in range(1, 100):
        shutil.rmtree(home / ".local")
        put(path, "{}")
        done = subprocess.run([sys.executable, "-c", FAULTY, str(step), how], capture_output=True)
        if done.returncode == 3:
            break
        assert b"Traceback" not in done.stderr
        seen.add(path.read_text())
        assert place("tool", OURS).ok
        assert tree(project) == {"a.json": new.encode()}
        retract("tool", OURS)
        assert path.read_text() == "{}"
    assert seen == {"{}", new}


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.needs("posix")
def test_a_disk_that_fills_in_mid_write_leaves_the_old_file(project, home, linked):
    old = f'{{"theirs": "{"x" * 3000}"}}'
    path = put(project / "a.json", old)
    if linked:
        os.link(path, home / "twin")
    code = (
        "import resource, signal; signal.signal(signal.SIGXFSZ, signal.SIG_IGN);"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (3050, 3050));"
        "from hookseal.installer import Key, place;"
        "print(place('tool', [Key('a.json', ('k',), {'v': 'y' * 200})]).changes[0].error)"
    )
    done = subprocess.run([sys.executable, "-Bc", code], capture_output=True, text=True, check=True)
    assert "cannot be written" in done.stdout
    assert tree(project) == {"a.json": old.encode()}


def test_a_write_in_place_that_was_cut_short_is_undone_by_the_next_run(project, home):
    path = put(project / "a.json", OLD)
    os.link(path, home / "twin")
    code = (
        "import os; from hookseal.installer import Key, place\n"
        "from hookseal.installer.write import locked_file\n"
        "def half(path, new):\n"
        "    open(path, 'r+b', buffering=0).write(new[:25]); os._exit(9)\n"
        "locked_file._overwrite = half\n"
        "place('tool', [Key('a.json', ('tool',), {'on': True})])"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    assert path.read_text() != OLD
    assert place("tool", OURS).ok
    assert read_json(home / "twin").keys() == {"theirs", "tool"}


@pytest.mark.parametrize("junk", ["", "[1]", '{"kept": 5}', "\0\xff"])
def test_a_damaged_ledger_is_ignored(project, home, junk):
    put(project / "a.json", '{"tools": {}, "theirs": 1}')
    ours = [Key("a.json", ("tools", "t"), {})]
    place("tool", ours)
    for record in [*home.rglob("ledger/*.json"), *home.rglob("placed/*/*.json")]:
        put(record, junk)
    assert retract("tool", ours).ok
    assert read_json(project / "a.json") == {"theirs": 1}


def test_a_state_folder_that_cannot_be_made_is_a_clear_error(home, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(put(home / "file", "")))
    assert "hint: set XDG_STATE_HOME" in hook(*CLAUDE, code=1).stderr


@pytest.mark.needs("posix")
def test_a_pipe_in_place_of_the_file_is_refused_and_not_read(home):
    (home / ".claude").mkdir()
    os.mkfifo(home / ".claude" / "settings.json")
    assert "not a regular file" in hook(*CLAUDE, code=1).stderr


@pytest.mark.parametrize(
    "locale", [{"LC_ALL": "C", "PYTHONUTF8": "0"}, {"PYTHONIOENCODING": "gbk"}]
)
def test_the_locale_changes_no_byte(home, locale):
    settings = put(home / ".claude" / "settings.json", '{"é": "世界"}')
    command = ["hook", "install", "--agent", "claude", "--command", "echo 'ñ 世' {files}"]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | locale)
    under_locale = tree(home)
    hook("uninstall")
    assert settings.read_text("utf-8") == '{"é": "世界"}'
    subprocess.run(command, check=True, capture_output=True)
    assert tree(home) == under_locale
