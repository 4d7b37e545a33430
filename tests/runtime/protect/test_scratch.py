"""The scratch folder holds some files and their settings, and nothing that leads back."""

import json
import os

import pytest
from driving import script
from sessions import commit

from hookseal.adapters.calls import Call
from hookseal.adapters.registry import load_agent
from hookseal.runtime.arguments import Check, Invocation
from hookseal.runtime.process.command import words_of
from hookseal.runtime.protect.scratch import MAX_SETTINGS_BYTES, scratch_folder
from hookseal.runtime.request import Job, Request
from support import put, tree


def run_in_scratch(project, check, env=os.environ):
    file = str(project / "a.py")
    call = Call("generic", "post_tool", "file_write", files=(file,), content="present")
    call = call._replace(cwd=str(project), project=str(project), raw={"path": file})
    request = Request(Invocation(scope="project"), load_agent("generic"), call, (), env)
    with scratch_folder(str(project), {file: b"earlier"}, env) as scratch:
        [result] = scratch.run(Job(request, check, "post_tool"))
    return result


@pytest.mark.needs("links")
def test_it_has_the_files_and_the_small_ones_above_them_and_no_link(project, scratch):
    large = "x" * (MAX_SETTINGS_BYTES + 1)
    commit({"ruff.toml": "top", "big.lock": large, "src/a.py": "now", "other/b.py": ""})
    (project / "src/.flake8").symlink_to(put(scratch / "shared.cfg", "linked"))
    (project / "node_modules").symlink_to(scratch)

    contents = {str(project / "src/a.py"): b"before"}
    with scratch_folder(str(project), contents, os.environ) as made:
        folder = type(project)(made.folder)
        assert folder.name == project.name and folder.is_relative_to(project / ".git")
        expected = {"ruff.toml": b"top", "src/a.py": b"before", "src/.flake8": b"linked"}
        assert tree(folder) == {"src": None, **expected}
    assert not folder.parent.exists()


def test_a_check_sees_only_the_copy_and_its_output_names_the_project(project):
    commit({"a.py": "present"})
    source = """
call = json.load(sys.stdin)
named = [sys.argv[1], os.environ["CLAUDE_PROJECT_DIR"], os.environ["HOOKSEAL_ROOT"], os.getcwd()]
files = [os.path.join(each, "a.py") for each in [*named, call["project"], call["cwd"]]]
files += [*call["files"], call["raw"]["path"]]
print(json.dumps([[open(file).read() for file in files], call["content"], call["files"]]))
"""
    check = Check(words=(*words_of(script(source)), "{project}"))
    result = run_in_scratch(project, check, {**os.environ, "CLAUDE_PROJECT_DIR": str(project)})
    assert json.loads(result.stdout) == [["earlier"] * 8, None, [str(project / "a.py")]]


@pytest.mark.needs("posix paths")
@pytest.mark.parametrize("program", ["own-lint", ".venv/bin/own-lint"])
def test_programs_come_from_the_real_project(project, program):
    commit({"a.py": "present"}), put(project / ".venv/data/x", "installed ")
    source = '#!/bin/sh\ncat "$(dirname "$0")/../data/x" "$@"\n'
    put(project / ".venv/bin/own-lint", source).chmod(0o755)
    assert run_in_scratch(project, Check(words=(program, "{files}"))).stdout == "installed earlier"
