"""The packs on what cannot be run to find the truth: these commands are only shown as text."""

import json

import pytest
from driving import git, hook, rows
from guarding import objection, shown
from needs import ON_WINDOWS, symlink
from sessions import WITH_HOOKS, Session, commit

from hookseal.adapters.registry import load_agent
from hookseal.installer import Hook, HooksealError
from support import put

CAN_DENY = [name for name in WITH_HOOKS if "denies" in load_agent(name).hook_claims()]
posix_paths = pytest.mark.skipif(ON_WINDOWS, reason="these paths are Linux's")


@pytest.fixture(autouse=True)
def repository(project):
    commit({"src/a.py": "a\n", ".gitignore": "build/\n.env\n"})
    put(project / "build/out.js", "")


@pytest.mark.parametrize("agent", CAN_DENY)
@pytest.mark.slow_cases(keep=4)
def test_the_packs_are_one_command_on_every_agent(agent, project):
    hook("install", "--agent", agent, "--pack", "git", "--pack", "files,secrets")
    assert {row["name"] for row in rows()} == {"guard-files-git-secrets"}
    session = Session(agent, tools=["guard-files-git-secrets"])
    assert not session.fire("pre_tool", given=("git reset --hard && rm -rf src",))
    put(project / "src/a.py", "edited\n")
    for command in ("git reset --hard", "rm -rf src"):
        said = session.fire("pre_tool", given=(command,)).text
        assert "src/a.py" in said and "git stash" in said
    assert "off limits" in session.fire("pre_tool", given=("cat .env",)).text
    assert "Nothing would change" in hook("install", "--dry-run").stderr


@posix_paths
@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("rm -rf /", "whole project"),
        ("sudo rm -rf --no-preserve-root /", "whole project"),
        ("rm -rf /*", "would delete"),
        ("rm -rf .", "whole project"),
        ("rm -rf ..", "whole project"),
        ("rm -rf $PWD", "whole project"),
        ("cd .. && rm -rf project", "whole project"),
        ("rm -rf /tmp", "would delete"),
        ("rm -rf ~", "outside the project"),
        ("rm -rf ~/", "outside the project"),
        ('rm -rf "$HOME"/Documents', "outside the project"),
        ("rm -rf ${HOME}/*", "outside the project"),
        ("cd && rm -rf Documents", "outside the project"),
        ("rm -rf /etc/nginx", "outside the project"),
        ("rm -rf build /var/lib/thing", "outside the project"),
        ("find ~ -name '*.tmp' -delete", "outside the project"),
        ("find /var/log -type f -exec rm {} +", "outside the project"),
        ("npx rimraf ~/notes", "outside the project"),
        ("Remove-Item -Recurse -Force ~/notes", "outside the project"),
        ("rm -rf $DIR", "depends on $DIR"),
        ('rm -rf "$OUT"/*', "depends on $OUT"),
        ("rm -rf ~other", "depends on"),
        ("rm -rf $(cat list)", "depends on"),
        ("cd $DIR && rm -rf build", "depends on the folder"),
        ("cat list | xargs rm -rf", "depends on the names"),
        ("find . -fprint ../list -delete", "depends on -fprint"),
        ("rm -rf /tmp/hookseal-none/build", ""),
        ("cd /tmp && rm -rf hookseal-none-*", ""),
        ("cd $DIR && rm -rf /tmp/hookseal-none", ""),
        ("rm -rf '$DIR' '~'", ""),
        ("rm -f $FILE ~/one.txt", ""),
        ("echo sh -c 'rm -rf /'", ""),
        ("ssh host rm -rf /srv/old", ""),
    ],
)
def test_a_delete_that_reaches_outside(command, reason):
    said = objection(command, "files")
    assert reason in said and bool(said) == bool(reason)


@posix_paths
def test_only_the_named_temporary_folder_is_temporary_beside_the_project(scratch, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(scratch / "tmp"))
    assert not objection(f"rm -rf {scratch}/tmp/x", "files")
    assert objection("rm -rf ../neighbour", "files")
    symlink(scratch / "project/away", scratch / "neighbour")
    assert not objection("rm -rf build/../away/../tmp/x", "files")
    assert "outside" in objection("rm -rf away/", "files")


def test_outside_git_only_what_is_built_may_go(scratch):
    folder = put(scratch / "plain/src/a.py", "").parent.parent
    put(folder / "node_modules/x.js", "")
    assert not objection("rm -rf node_modules missing && git clean -fd", "git", "files", cwd=folder)
    assert "not in git" in objection("rm -rf src", "files", cwd=folder)


def test_an_ignored_secret_is_work_that_no_build_brings_back(project):
    assert not objection("git clean -fdx", "git")
    put(project / "src/.env", "KEY=1\n")
    assert "src/.env. `git stash -a`" in objection("git clean -fdx", "git")
    assert "src/.env" in objection("rm -rf src", "files")
    assert not objection("git clean -fd; git clean -fdx -e .env", "git")


@pytest.mark.parametrize(
    ("command", "is_stopped"),
    [
        ("git push --force", True),
        ("git push origin main -f", True),
        ("git push -uf origin $BRANCH", True),
        ("git push origin +main", True),
        ("git push --mirror", True),
        ("git push --force-with-lease --force", True),
        ("git push --force-with-lease=main origin +main", False),
        ("git push --follow-tags origin $BRANCH", False),
        ("git reset --hard $REV", True),
        ("git -C $DIR clean -fd", True),
        ("git restore $(git diff --name-only)", True),
        ("git branch --merged | xargs git branch -D", True),
        ("git branch --merged | xargs git branch -d", False),
        ("git checkout $BRANCH", False),
        ("git checkout -b $NAME && git stash push -m $WHY && git add $FILE", False),
    ],
)
def test_a_forced_push_and_a_variable(command, is_stopped):
    assert bool(objection(command, "git")) == is_stopped


def test_a_branch_that_was_squashed_may_go_and_a_stash_that_was_applied(project):
    main = git("branch", "--show-current").strip()
    git("checkout", "-qb", "feature")
    commit({"b.py": "b\n"})
    git("checkout", "-q", main)
    assert "1 commit that only feature has" in objection("git branch -D feature", "git")
    git("merge", "--squash", "feature")
    git("commit", "-qm", "squashed")
    assert not objection("git branch -D feature", "git")

    put(project / "src/a.py", "edited\n")
    git("stash")
    assert "stash@{0}" in objection("git stash drop", "git")
    git("stash", "apply")
    assert not objection("git stash drop", "git")


def test_a_reset_asks_for_commits_that_are_not_pushed(scratch):
    commit({"b.py": ""})
    assert not objection("git reset --hard HEAD~1", "git")
    git("remote", "add", "origin", scratch / "remote.git")
    assert "1 commit" in objection("git reset --hard HEAD~1", "git")
    assert not objection("git branch backup && git reset --hard HEAD~1", "git")


def test_names_that_git_quotes_and_a_submodule(project, scratch):
    put(project / "new é/ü.txt", "x")
    assert "new é/ü.txt" in objection("git clean -fd", "git")
    git("clone", "-q", project, scratch / "library")
    git("-c", "protocol.file.allow=always", "submodule", "add", "-q", scratch / "library", "sub")
    git("commit", "-qm", "submodule")
    commands = (
        "git submodule deinit -f sub",
        "git -C sub checkout .",
        "rm -rf sub",
        "git rm -f sub",
    )
    assert not any(objection(command, "git", "files") for command in commands)
    put(project / "sub/src/a.py", "edited\n")
    assert all(objection(command, "git", "files") for command in commands)
    assert not objection("git reset --hard", "git")


def test_asking_git_changes_nothing(project):
    put(project / "src/a.py", "a\n")  # as it was, but newer than the index
    index = (project / ".git/index").read_bytes()
    assert not objection("git stash drop; git clean -fd; git restore .; rm -rf src", "git", "files")
    assert (project / ".git/index").read_bytes() == index


def test_a_shell_calls_own_folder_counts(project):
    put(project / "src/a.py", "edited\n")
    for folder, word in (("src", "deny"), ("build", "nothing")):
        given = {"command": "git checkout .", "dir_path": folder}
        assert shown("run_shell_command", given, "--pack", "git", agent="gemini").verdict == word


@pytest.mark.parametrize("filler", ["echo step {}; ", "git add f{} && ", "cat > f{} <<E\nx\nE\n"])
def test_a_very_long_script_is_read_where_it_matters(project, filler):
    put(project / "src/a.py", "edited\n")
    script = "".join(map(filler.format, range(10_000)))
    text = "cat > notes <<'E'\n" + "it's rm -rf src; git reset --hard\n" * 5000 + "E\n"
    assert not objection(f"{script}{text}true", "git", "files", "secrets")
    for command in ("git reset --hard", "cd src && rm -rf *", "if true; then cat .env; fi"):
        assert objection(f"{script}{text}{command}", "git", "files", "secrets")


def test_the_log_has_no_word_of_the_command(home, project):
    hook("install", "--agent", "claude", "--name", "lint", "--pack", "files,secrets")
    for command in ("rm -rf ~/tangerine", "cat tangerine.pem"):
        assert "tangerine" in json.dumps(Session().fire("pre_tool", given=(command,)))
    assert "pack: files" in hook("log").stdout and "tangerine" not in hook("log").stdout


def test_an_agent_with_no_hooks_gets_the_packs_as_rules(project):
    hook("install", "--agent", "zed", "--project", "--pack", "git", "--pack", "secrets")
    [rules] = [file.read_text() for file in project.glob("*.md")]
    assert "Ask the user before you run a git" in rules and "Never read" in rules


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"pack": "secret"}, "did you mean `secrets`"),
        ({"pack": "git", "deny": "No."}, "needs either"),
        ({"pack": "git", "files": ["a"]}, "takes no `files`"),
        ({"pack": "git", "on": "stop"}, "means nothing at stop"),
    ],
)
def test_a_pack_that_cannot_work_is_refused(keys, cause):
    with pytest.raises(HooksealError) as caught:
        Hook(**keys)
    assert cause in f"{caught.value.cause} {caught.value.hint}"
