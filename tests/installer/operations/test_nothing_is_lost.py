"""In any order of commands and hand edits, all that the user wrote can still be found.

Each hand edit adds a word of its own. After every command, each word has to be in its file, or in
a kept copy that some report named.
"""

import json
import os
import re
import tempfile
from pathlib import Path

import pytest
from driving import cli_runner, git, script
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from hookseal.installer.cli import cli
from support import put

# It deletes every line that the user wrote in the Python files that it is given.
FIXER = """
from pathlib import Path
for named in map(Path, sys.argv[1:]):
    for file in [named] if named.is_file() else named.rglob("*.py"):
        lines = file.read_bytes().splitlines(True)
        file.write_bytes(b"".join(line for line in lines if b"mine_" not in line))
"""
MANIFEST = """\
name = "demo"
agents = ["claude", "codex"]
rules = "rules.md"
replaces = [{mcp = "demo"}, {file = "old/demo.sh"}, {block = ["<!-- S -->", "<!-- E -->"]}]
[[hook]]
command = FIXER
files = ["*.py"]
[[hook]]
command = "ruff check --no-cache --ignore E VERSION {files}"
files = ["*.py"]
[[extra]]
file = "pyproject.toml"
path = ["dev"]
item = "demo"
[[extra]]
file = "tools/demo-NUMBER.sh"
text = "echo demo"
"""
# A file, a pattern for what to replace in it, and the replacement. No pattern appends to the file.
HAND_EDITS = [
    ("draft.py", "", "import WORD\n"),
    ("src/tracked.py", "", "import WORD\n"),
    ("ignored.py", "", "import WORD\n"),
    ("old/demo.sh", "", "echo WORD\n"),
    ("AGENTS.md", "", "\n<!-- S -->\nWORD\n<!-- E -->\n"),
    ("AGENTS.md", r"Use", "Use WORD"),
    (".claude/rules/demo.md", r"    b\(\)", "    b()  # WORD"),
    (".claude/settings.json", r"--agent claude", "--agent claude --match WORD"),
    (".codex/hooks.json", r'"type"', '"WORD": 1, "type"'),
    ("pyproject.toml", r'"demo"', '"WORD"'),
    ("pyproject.toml", r'"demo', '"demo[WORD]'),
    ("tools/demo-*.sh", r"echo", "echo WORD"),
    (".hookseal/demo/baseline.json", r'"version"', '"WORD": 1, "version"'),
]
COMMANDS = [
    "install",
    "install --force",
    "doctor --fix",
    "check",
    "check src",
    "check draft.py",
    "baseline",
    "uninstall",
    "uninstall --force",
]


class Project(RuleBasedStateMachine):
    def __init__(self, scratch):
        super().__init__()
        root = Path(tempfile.mkdtemp(dir=scratch))
        os.environ["HOME"] = os.environ["USERPROFILE"] = str(put(root / "home/x", "").parent)
        os.chdir(put(root / "project/.gitignore", "ignored.py\n").parent)
        put(Path("ruff.toml"), "fix = true\n"), put(Path("pyproject.toml"), 'dev = [\n  "a",\n]\n')
        put(Path("src/tracked.py"), ""), put(Path("draft.py"), "")
        self.written = {}  # the file of each word
        self.copies = []  # the files and folders that a report has named
        self.version = 0
        self.upgrade(has_unknown_fixer=True)
        git("init", "-q"), git("add", "src"), git("commit", "-qm.")
        self.run("install")

    @rule(command=st.sampled_from(COMMANDS))
    def run(self, command):
        said = cli_runner().invoke(cli, command.split(), catch_exceptions=False).output
        self.copies += map(Path, re.findall(r"is kept in (\S+?)[.;]?\s", said))

    @rule(has_unknown_fixer=st.booleans())
    def upgrade(self, has_unknown_fixer):
        self.version += 1
        fixer = f"{script(FIXER)} {{files}}" if has_unknown_fixer else "ruff format {files}"
        text = MANIFEST.replace("FIXER", json.dumps(fixer)).replace("NUMBER", str(self.version))
        put(Path("hook.toml"), text.replace("VERSION", f"--line-length {90 + self.version}"))
        put(Path("rules.md"), f"Use {self.version}:\n\n```python\nif a:\n    b()\n```\n")

    @rule(change=st.sampled_from(HAND_EDITS))
    def edit_by_hand(self, change):
        name, pattern, new = change
        file = min(Path().glob(name), default=Path(name.replace("*", "0")))
        text = file.read_text() if file.exists() else ""
        if re.search(pattern, text):
            word = self.new_word(file)
            put(file, re.sub(pattern or r"\Z", new.replace("WORD", word), text, count=1))

    @rule()
    def add_a_server_of_that_name(self):
        if not Path(".mcp.json").exists():
            server = {"command": "x", "env": {"TOKEN": self.new_word(Path(".mcp.json"))}}
            put(Path(".mcp.json"), json.dumps({"mcpServers": {"demo": server}}))

    def new_word(self, file):
        word = f"mine_{len(self.written)}_"
        self.written[word] = file
        return word

    @invariant()
    def every_word_is_in_its_file_or_in_a_named_copy(self):
        copies = [file for each in self.copies for file in (each, *each.rglob("*"))]
        for word, file in self.written.items():
            places = [file, *(copy for copy in copies if copy.name == file.name)]
            assert any(each.is_file() and word in each.read_text() for each in places), (word, file)


@pytest.mark.parametrize("share", [0.1, pytest.param(0.7, marks=pytest.mark.slow)])
def test_in_any_order_nothing_that_the_user_wrote_is_lost(scratch, share):
    examples = round(settings().max_examples * share)
    run_state_machine_as_test(
        lambda: Project(scratch), settings=settings(max_examples=examples, stateful_step_count=25)
    )
