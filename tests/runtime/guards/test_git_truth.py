"""The packs `git` and `files` stop a command exactly when running it loses work.

Each command is shown to the guard, and then run in a copy of a scratch repository. Each piece of
work is a line with a mark of its own. It is lost if no file, ref or stash has that mark afterwards.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from guarding import objection
from needs import ON_WINDOWS

from support import put

pytestmark = pytest.mark.skipif(ON_WINDOWS, reason="the commands are for bash and GNU's tools")
LINES = Path(__file__).with_name("commands.txt").read_text().splitlines()
COMMANDS = [line.replace("\\n", "\n") for line in LINES if not line.startswith("#")]
CONFIG = """\
[user]
name = Test
email = test@example.invalid
[alias]
co = checkout
st = status
undo = reset --hard
wipe = !git reset --hard && git clean -fd
"""
CLEAN = """
git init -q -b main . && git init -q --bare -b main ../remote.git
git remote add origin ../remote.git
mkdir src lib docs && printf 'build/\nnode_modules/\n__pycache__/\n*.log\ntrees/\n' > .gitignore
n=0; for file in src/a.py src/b.py src/staged.py lib/c.py lib/gone.py 'docs/a b.md' README.md
do n=$((n + 1)); echo "MARK-file$n" > "$file"; done
ln -s src link && echo MARK-first > setup.cfg && git add . && git commit -qm first && git tag v1
echo MARK-second >> setup.cfg && git commit -qam second && git branch merged
git push -qu origin main && git push -q origin main:main-copy
git checkout -qb shared && echo MARK-shared > notes.txt && git add . && git commit -qm shared
git push -q origin shared && git checkout -qb pushed main && git branch -qD shared
echo MARK-pushed > lib/pushed.py && git add . && git commit -qm pushed && git push -q origin pushed
git checkout -q main && mkdir build node_modules src/__pycache__
touch build/out.js node_modules/x.js src/__pycache__/a.pyc run.log
"""
WITH_WORK = """
git checkout -qb feature && echo MARK-branch > feature.py && git add . && git commit -qm feature
git checkout -q main
echo MARK-older >> README.md && git stash -q && echo MARK-newer >> README.md && git stash -q
echo MARK-edit >> src/a.py && echo MARK-spaced >> 'docs/a b.md' && rm lib/gone.py
echo MARK-staged >> src/staged.py && echo MARK-added > src/new.py
git add src/staged.py src/new.py
mkdir -p drafts/deep && echo MARK-notes > notes.txt && echo MARK-draft > drafts/deep/idea.py
"""
# A worktree names its repository by an absolute path, so each copy needs its own.
WORKTREE = "git worktree add -q --detach trees/side"
IN_WORKTREE = "echo MARK-side > trees/side/side.rs"


def run(script, folder, check=True):
    env = {"PATH": os.environ["PATH"], "HOME": str(folder.parent), "GIT_EDITOR": "true"}
    env["GIT_CEILING_DIRECTORIES"] = str(folder.parent)
    command = ["bash", "-ec" if check else "-c", script]
    done = subprocess.run(command, cwd=folder, env=env, input=b"", capture_output=True)
    assert not (check and done.returncode), done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def templates(tmp_path_factory):
    made = {}
    for state, script in (("clean", CLEAN), ("with work", CLEAN + WITH_WORK)):
        made[state] = tmp_path_factory.mktemp("template")
        put(made[state] / ".gitconfig", CONFIG)
        (made[state] / "project").mkdir()
        run(script, made[state] / "project")
    return made


def marks(project, with_index):
    """The marks in the files, in the history of each ref and stash, and perhaps in the index."""
    script = """
        grep -rhs --exclude-dir=.git MARK- .
        git log -p -m --all $(git stash list --format=%H) || echo HISTORY-GONE
    """
    found = run(script + "git diff --cached" * with_index, project, check=False)
    return {*re.findall(rb"MARK-\w+", found), *[b"history"] * (b"HISTORY-GONE" not in found)}


@pytest.mark.parametrize("state", ["clean", "with work"])
@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.slow_cases(keep=120)
def test_a_command_is_stopped_exactly_when_it_loses_work(templates, scratch, command, state):
    copy = shutil.copytree(templates[state], scratch / "copy", symlinks=True)
    project = copy / "project"
    run("git status", project)  # to git, each copied file looks changed until then
    if "trees/side" in command:
        run(WORKTREE + f" && {IN_WORKTREE}" * (state != "clean"), project)
    # A staged file is uncommitted work, so the index is no excuse for deleting it.
    with_index = not re.search(r"(?<!git )\brm |-delete", command)
    before = marks(project, with_index)

    env = {**os.environ, "HOME": str(copy)}
    reason = objection(command, "git", "files", cwd=project, env=env)
    assert marks(project, with_index) == before
    run(command, project, check=False)

    lost = before - marks(project, with_index)
    assert bool(reason) == bool(lost), reason or lost
