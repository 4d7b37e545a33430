"""Which changes are the agent's: edits through the shell, and the user's work beside them."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from driving import git, hook, installed_commands, manifest, read_json, script
from sessions import WITH_HOOKS, Session, commit

from hookseal.runtime.project.git import checkout_of
from support import put

LINTER = '[[hook]]\ncommand = "ruff check --no-cache --select F {files}"\nfiles = ["*.py"]\n'
FORMATTER = (
    '[[hook]]\ncommand = "ruff format -q --no-cache {files}"\nfiles = ["*.py"]\nscan = false\n'
)
DRAFT = "import  sys\n"
GIT = "git -c user.name=Test -c user.email=test@example.invalid"


def use(hooks, agent="claude", *flags):
    manifest(f'scope = "user"\n{hooks}')
    return hook("install", "--agent", agent, *flags).stdout


@pytest.fixture
def draft(project):
    """The user's uncommitted file, which has a finding and is badly formatted."""
    commit({"a.py": "x = 1\n", "draft.py": "", "HEAD": ""})
    return put(project / "draft.py", DRAFT)


@pytest.mark.parametrize("agent", [name for name in WITH_HOOKS if name != "kiro"])  # guards only
@pytest.mark.slow_cases(keep=5)
def test_every_agent_hears_of_its_shell_edit_and_not_of_the_draft(draft, agent):
    use(FORMATTER + LINTER, agent)
    session = Session(agent)
    assert not session.fire("prompt_submit") + session.shell("ls") + session.later_events()
    text = session.shell("echo 'import os' > new.py").text + session.later_events().text
    assert "F401" in text and "new.py" in text
    assert "draft" not in text
    assert draft.read_text() == DRAFT


@pytest.mark.parametrize(
    "command",
    [
        "cat > a.py <<EOF\nimport os\nEOF",
        "sed -i.bak 's/x = 1/import os/' a.py",
        "echo 'import os' > a.py; false",
        f"echo 'import os' > a.py && {GIT} commit -qm x a.py",
        "echo 'import os' > ../b && touch -t 200001010000 ../b && cp -p ../b a.py",
    ],
)
def test_a_shell_edit_has_its_findings_at_once(draft, command):
    use(LINTER)
    assert Session().shell(command).findings == [("a.py", "F401")]


def test_a_call_that_changes_nothing_starts_no_check(draft, scratch):
    use(f"[[hook]]\ncommand = '''{script('open(chr(120), chr(119))')}'''")
    session = Session()
    assert not session.shell("cat draft.py") + session.shell(f"{GIT} commit -qam draft")
    assert not (draft.parent / "x").exists()
    session.shell("touch b.py")
    assert (draft.parent / "x").exists()


def test_shell_among_a_formatters_tools_leaves_the_draft_alone(draft):
    use(f'{FORMATTER}tools = ["shell", "file_write"]')
    assert not Session().shell("ls draft.py")
    assert draft.read_text() == DRAFT


def test_a_formatter_gets_only_the_files_that_the_command_names(project, draft):
    use(FORMATTER + LINTER)
    generate = script("open('generated.py', 'w').write('import  os')")
    heard = Session().shell(f"{generate}; echo 'y=2' > a.py")
    assert (project / "a.py").read_text() == "y = 2\n"
    assert (project / "generated.py").read_text() == "import  os"
    assert heard.findings == [("generated.py", "F401")]


@pytest.mark.parametrize(
    "command",
    [
        "git stash -q && git stash pop -q",
        "git checkout -q other",
        "sh -c 'git checkout -q other'",
        "git -c alias.co=checkout co -q other",
        "git checkout -qb new other",
    ],
)
def test_what_git_writes_is_not_the_agents(draft, command):
    git("checkout", "-qb", "other")
    commit({"theirs.py": "import os\n"})
    git("checkout", "-q", "-")
    use(FORMATTER + LINTER)
    assert not Session().shell(command)
    assert draft.read_text() == DRAFT


@pytest.mark.parametrize(
    "command",
    [
        f"git checkout -q -b new && sed -i 's/x = 1/import os/' a.py && {GIT} commit -qm x a.py",
        "git switch -c new 2>/dev/null; git stash list; sed -i 's/x = 1/import os/' *.py",
        f"echo 'import os' > a.py && {GIT} commit -qm 'Mend git merge handling' a.py",
    ],
)
def test_git_commands_that_write_no_file_hide_no_edit(draft, command):
    use(LINTER)
    assert Session().shell(command).findings == [("a.py", "F401")]


@pytest.mark.parametrize(
    "command",
    [
        "git stash -q; cat draft.py; git stash pop -q",
        "chmod +x draft.py",
        "sed -i s/no/x/ draft.py",
    ],
)
def test_a_draft_that_is_only_touched_is_not_changed(draft, command):
    use(FORMATTER + LINTER)
    assert not Session().shell(command)
    assert draft.read_text() == DRAFT


def test_with_no_hook_before_a_call_a_command_that_only_reads_has_changed_nothing(draft):
    use(FORMATTER + LINTER, "cursor")
    session = Session("cursor")
    session.fire("prompt_submit")
    put(draft, DRAFT)
    assert not session.shell("cat draft.py 2>&1 | head -3")
    assert draft.read_text() == DRAFT


def test_what_another_session_edits_during_a_call_stays_that_sessions(draft):
    use(LINTER)
    other = Session(session="other")
    assert not Session().call("shell", ("make",), lambda: other.write("b.py", "import os\n"))


def test_beside_a_checkout_the_files_that_the_command_names_still_count(draft):
    use(LINTER)
    heard = Session().shell("git checkout -qb new && echo 'import os' > a.py")
    assert heard.findings == [("a.py", "F401")]


def test_a_hook_for_the_edit_tools_alone_opts_out(draft, home):
    use(f'{LINTER}tools = ["file_write", "file_edit"]')
    assert "PreToolUse" not in read_json(home / ".claude/settings.json")["hooks"]
    assert not Session().shell("echo 'import os' > a.py")


@pytest.mark.parametrize("protocol", ["claude", "native"])
def test_other_protocols_are_not_widened(draft, home, protocol):
    use(f'[[hook]]\nprotocol = "{protocol}"\ncommand = "true"')
    assert "Bash" not in (home / ".claude/settings.json").read_text()


@pytest.mark.parametrize("agent", ["amp", "antigravity", "cursor"])
def test_no_entry_is_added_where_no_opinion_could_approve_a_call(draft, agent):
    use(f'{LINTER}[[hook]]\non = "stop"\ncommand = "true {{files}}"', agent)
    assert installed_commands(agent, "post_tool")
    assert not installed_commands(agent, "pre_tool")


@pytest.mark.parametrize("recheck", ["true", "false"])
def test_past_200_files_the_stop_checks_them_or_else_a_notice_says_so(draft, recheck):
    use(f"{LINTER}recheck = {recheck}")
    session = Session()
    heard = session.shell("for n in $(seq 201); do echo 'import os' > m$n.py; done")
    assert not heard.told
    assert ("changed 201 files" in heard.notice) == (recheck == "false")
    assert session.stop().is_held == (recheck == "true")


def test_when_git_fails_nothing_runs_and_a_notice_and_doctor_say_so(project, draft):
    use(FORMATTER + LINTER, "claude", "--project")
    put(project / ".git/index", "damaged")
    heard = Session().shell("echo 'import os' > a.py")
    assert not heard.told and "git failed" in heard.notice
    assert draft.read_text() == DRAFT
    put(project / ".git/config", "[core]\nrepositoryformatversion = 99\n")
    assert "safe.directory" in hook("doctor", code=1).stdout


def test_outside_git_install_says_what_is_not_seen():
    assert "only the files that a shell command names" in use(LINTER)
    session = Session()
    assert session.shell("echo 'import os' > a.py").findings == [("a.py", "F401")]
    assert not session.shell(script("open('c' + '.py', 'w').write('import os')"))
    assert session.write("b.py", "import os\n").findings == [("b.py", "F401")]


def test_a_shell_edit_in_a_submodule_is_seen(project, scratch, draft, monkeypatch):
    monkeypatch.chdir(put(scratch / "library/m.py", "").parent)
    commit({"m.py": ""})
    monkeypatch.chdir(project)
    git("-c", "protocol.file.allow=always", "submodule", "add", scratch / "library", "sub")
    use(LINTER)
    assert Session().shell("echo 'import os' > sub/m.py").findings == [("sub/m.py", "F401")]


def test_a_file_outside_the_project_is_left_alone(scratch, draft):
    use(FORMATTER + LINTER, "claude", "--project")
    assert not Session().write("../other/s.py", DRAFT)
    assert (scratch / "other/s.py").read_text() == DRAFT


def test_at_user_scope_a_file_of_another_project_is_checked_and_a_loose_one_is_not(scratch, draft):
    use(LINTER)
    (scratch / "other/.git").mkdir(parents=True)
    assert "F401" in Session().write("../other/s.py", DRAFT).told
    assert not Session().write("../loose/s.py", DRAFT)


def test_a_formatter_leaves_a_merge_conflict_alone(project):
    spoil = script("open(sys.argv[1], 'w').write('spoilt')")
    use(f"[[hook]]\nscan = false\ncommand = '''{spoil} {{files}}'''")
    conflict = "<<<<<<< HEAD\r\na\r\n=======\r\nb\r\n>>>>>>> other\r\n"
    session = Session()
    session.write("a.md", conflict), session.write("b.md", "Title\n=======\n")
    assert (project / "a.md").read_bytes().decode() == conflict
    assert (project / "b.md").read_text() == "spoilt"


# The record

AT_STOP = '[[hook]]\non = "stop"\ncommand = "ruff check --no-cache --select F {files}"\n'


def test_parallel_calls_all_reach_the_record(draft):
    use(AT_STOP)
    session = Session()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: session.write(f"m{n}.py", "import os\n"), range(16)))
    assert {file for file, _ in session.stop().findings} == {f"m{n}.py" for n in range(16)}


def test_the_record_is_private_and_holds_no_content_and_no_command(home, draft):
    use(LINTER + AT_STOP)
    session = Session()
    session.shell("echo 'import hunter2' > b.py"), session.edit("b.py", "hunter2", "swordfish")
    assert "swordfish" in session.stop().told
    files = list((home / ".local/state/hookseal/sessions").iterdir())
    stored = "".join(path.read_text() for path in files)
    assert "b.py" in stored
    assert "hunter2" not in stored and "swordfish" not in stored
    assert os.name == "nt" or {path.stat().st_mode & 0o777 for path in files} == {0o600}


@pytest.mark.parametrize("loss", ["deleted", "damaged"])
def test_a_record_that_is_lost_gives_a_notice_at_the_stop(home, draft, loss):
    use(AT_STOP)
    session = Session()
    session.write("b.py", "import os\n")
    state = home / ".local/state/hookseal"
    if loss == "deleted":
        shutil.rmtree(state)
    else:
        put(next(state.glob("sessions/*.record.json")), "{")
    heard = session.stop()
    assert "may be incomplete" in heard.notice and not heard.is_held


def test_with_a_state_folder_that_cannot_be_written_findings_are_still_told(scratch, draft):
    use(FORMATTER + LINTER + AT_STOP)
    session = Session()
    session.env = os.environ | {"XDG_STATE_HOME": str(put(scratch / "file", ""))}
    assert session.write("b.py", "import os\n").findings == [("b.py", "F401")]
    assert session.shell("echo 'import os' > c.py").findings == [("c.py", "F401")]
    assert "cannot be recorded" in session.stop().notice
    assert draft.read_text() == DRAFT


def test_head_is_read_before_the_first_commit_and_from_packed_refs(project):
    git("init", "-q")
    checkout = checkout_of(str(project), os.environ)
    assert checkout.head() == ""
    commit({"a.py": ""})
    git("pack-refs", "--all")
    assert checkout.head() == git("rev-parse", "HEAD").strip()
