"""In any order of work by several hands, the model hears exactly what the agent caused."""

import re
import tempfile
from pathlib import Path

import pytest
from driving import git, hook, manifest
from hypothesis import given, settings
from hypothesis import strategies as st
from sessions import Session, commit

from support import put

HOOKS = """
scope = "user"
[[hook]]
command = "ruff format -q --no-cache {files}"
files = ["*.py"]
scan = false
[[hook]]
command = "ruff check --no-cache --select F821 {files}"
files = ["*.py"]
"""
GIT = "git -c user.name=Test -c user.email=test@example.invalid"
FILES = {"neat.py": "print(old_0)\n", "untidy.py": "print( old_1 )\n"}


class Team:
    """Each hand adds lines that use an undefined name, so a finding shows whose it is."""

    def __init__(self):
        commit(FILES)
        self.agent, self.other = (Session(session=f"{n} {Path.cwd()}") for n in ("one", "two"))
        self.count = 0
        self.users_lines = set(FILES.items())
        self.left = {file: set() for file in FILES}  # the agent's findings that no stop has told
        self.agent.prompt(), self.other.prompt()

    def line(self, hand, is_neat):
        self.count += 1
        name = f"{hand}_{self.count}"
        return name, f"print({name})\n" if is_neat else f"print( {name} )\n"

    def user_saves(self, file, is_neat):
        _, line = self.line("user", is_neat)
        put(Path(file), Path(file).read_text() + line)
        self.users_lines.add((file, line))
        self.left[file].clear()

    def user_commits(self, file, is_neat):
        git("commit", "-qam", "Save", "--allow-empty")

    def other_session_writes(self, file, is_neat):
        name, line = self.line("other", is_neat)
        assert names_in(self.other.write(file, Path(file).read_text() + line)) == {name}
        self.left[file].clear()

    def agent_edits(self, file, is_neat):
        last = Path(file).read_text().splitlines(keepends=True)[-1]
        self._adds(file, is_neat, lambda line: self.agent.edit(file, last, last + line))

    def agent_writes(self, file, is_neat):
        self._adds(
            file, is_neat, lambda line: self.agent.write(file, Path(file).read_text() + line)
        )

    def agent_appends(self, file, is_neat):
        self._adds(file, is_neat, lambda line: self.agent.shell(f"printf '{line}' >> {file}"))

    def _adds(self, file, is_neat, add):
        name, line = self.line("agent", is_neat)
        assert names_in(add(line)) == {name}
        self.left[file].add(name)

    def agent_commits(self, file, is_neat):
        assert not names_in(self.agent.shell(f"{GIT} commit -qam Work --allow-empty"))

    def agent_stashes(self, file, is_neat):
        if git("status", "--porcelain"):
            assert not names_in(self.agent.shell(f"{GIT} stash -q"))
            assert not names_in(self.agent.shell(f"{GIT} stash pop -q"))

    def agent_pulls(self, file, is_neat):
        name, line = self.line("teammate", is_neat)
        with tempfile.TemporaryDirectory() as clone:
            git("clone", "-q", ".", clone)
            put(Path(clone, f"{name}.py"), line)
            git("-C", clone, "add", "."), git("-C", clone, "commit", "-qm", "Add")
            assert not names_in(
                self.agent.shell(f"git pull -q --ff-only '{Path(clone).as_posix()}'")
            )
        self.users_lines.add((f"{name}.py", line))

    def turn_ends(self, file="", is_neat=False):
        assert names_in(self.agent.stop()) == set().union(*self.left.values())
        assert not self.agent.stop(repeated=True).is_held
        self.left = {file: set() for file in FILES}
        self.agent.prompt()


def names_in(heard):
    return set(re.findall(r"Undefined name `(\w+)`", heard.told))


STEPS = [name for name in vars(Team) if name.startswith(("user", "other", "agent", "turn"))]
STEP = st.tuples(st.sampled_from(STEPS), st.sampled_from(list(FILES)), st.booleans())


@pytest.mark.slow
@pytest.mark.needs("sh")
@settings(max_examples=settings().max_examples // 4)
@given(st.lists(STEP, min_size=4, max_size=10))
def test_only_the_agents_findings_are_told_and_no_line_of_the_users_changes(
    scratch, monkeypatch, steps
):
    if not Path.home().joinpath(".claude").exists():
        manifest(HOOKS), hook("install", "--agent", "claude")
    monkeypatch.chdir(Path(tempfile.mkdtemp(dir=scratch)).resolve())
    team = Team()
    for step, file, is_neat in steps:
        getattr(team, step)(file, is_neat)
        assert all(line in Path(name).read_text() for name, line in team.users_lines)
    team.turn_ends()
