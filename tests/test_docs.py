"""The manual's examples run, and its generated tables are current."""

import json
import re
import runpy
import subprocess

import pytest
from driving import git, hook
from needs import need
from sessions import Session, commit

from hookseal.installer import load_manifest
from support import ROOT, examples, put

PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/*.md")),
]
# Their examples start real agents, so the conformance suite runs those.
WITH_AGENTS = ("adapters.md", "verify-and-launch.md")


def pages_with(language):
    found = [page for page in PAGES if examples(page, language) and page.name not in WITH_AGENTS]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pages_with("python")
def test_python_examples_run(page):
    names = {"__name__": "example"}
    for source in examples(page, "python"):
        if '"--shell"' in source:
            need("sh")
        exec(compile(source, page.name, "exec"), names)


@pages_with("console")
@pytest.mark.needs("posix paths")
def test_console_examples_print_what_is_shown(page):
    git("init")
    for preparation in re.findall(r"<!-- given: (.*) -->", page.read_text("utf-8")):
        subprocess.run(preparation, shell=True, capture_output=True, check=True)
    for session in examples(page, "console"):
        for command, shown in re.findall(r"(?m)^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", session):
            command = command.replace("\n> ", "\n")
            done = subprocess.run(command, shell=True, capture_output=True, text=True)
            assert (done.stdout, done.stderr) == (shown, "")


def test_the_readme_shows_what_the_model_is_told(project):
    commit({"ruff.toml": "", "CLAUDE.md": "", "app.py": "import os\n"})
    hook("init", "--install")
    [shown] = examples(ROOT / "README.md", "json")
    session = Session()
    session.prompt()
    told = session.write(project / "app.py", "import os\n\nprint(totl)\n").told
    assert json.loads(told) == json.loads(shown)


@pytest.mark.parametrize(
    "text", [text for page in PAGES for text in examples(page, "toml") if "[[hook]]" in text]
)
def test_manifests_load(project, text):
    assert load_manifest(put(project / "hook.toml", text)).hooks


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_copied_files_are_current_and_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    for file, copy in re.findall(r"(?s)<!-- file: (\S+) -->\s+```\w*\n(.*?)```\n", text):
        assert copy == (ROOT / file).read_text("utf-8")
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


@pytest.mark.needs("posix paths")  # on Windows, Kiro has one scope less
def test_the_agent_tables_are_current():
    generate = runpy.run_path(str(ROOT / "docs" / "generate.py"))
    for page in generate["PAGES"]:
        assert page.read_text("utf-8") == generate["page"](page), "run `make docs`"


def test_the_architecture_names_every_folder_of_the_source():
    text = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    for layer in ("formats", "adapters", "runtime", "installer"):
        for folder in {file.parent for file in (ROOT / layer).glob("*/**/*.[pj][ys]")}:
            assert f"`{folder.relative_to(ROOT / layer).as_posix()}/`" in text
