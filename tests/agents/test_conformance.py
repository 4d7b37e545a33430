"""`hook verify` over each real agent at each of its scopes, and over adapters broken on purpose."""

import json
import subprocess

import pytest

from hookseal.adapters.registry import load_agent
from support import put, tree

pytestmark = pytest.mark.agents


def verify(*args):
    done = subprocess.run(["hook", "verify", "--json", *args], capture_output=True, text=True)
    assert done.stdout, done.stderr
    (proof,) = json.loads(done.stdout)
    return done.returncode, proof


def having(proof, key):
    return {check for check, cell in proof["checks"].items() if cell[key]}


def test_all_that_is_claimed_holds(name, claiming_scope, adapter, home, project, monkeypatch):
    """An adapter cannot pass by claiming less: the survey tries what it does not claim."""
    monkeypatch.setattr(adapter.script, "model", type(adapter.script).model)  # as users have it
    scope = claiming_scope
    before = tree(home), tree(project)
    code, proof = verify("--agent", name, "--global" if scope == "user" else f"--{scope}")

    assert (code, proof["state"], proof["reasons"]) == (0, "verified", [])
    assert proof["unknown_tools"] == []
    assert having(proof, "observed") == having(proof, "claimed") == load_agent(name).claims(scope)
    assert (tree(home), tree(project)) == before


@pytest.mark.agents(only=lambda name: load_agent(name).hook_files)
def test_the_users_own_tool_fires(name, adapter):
    code, proof = verify("--agent", name, "--command", "ruff check {files}", "--files", "*.py")
    assert (code, proof["reasons"]) == (0, [])
    assert "tool" in having(proof, "observed")


PLUGIN = """
from hookseal.adapters.agents.claude import Claude
from hookseal.adapters.headless.agents.claude import Claude as Headless

class Altered(Claude):
    name = "altered"
    headless = Headless()
    {change}
"""
FAULTS = {
    "none": ("", set()),
    "event name": (
        'events = {**Claude.events, "post_tool": "AfterTool"}',
        {"fires", "feedback", "shell_edits"},
    ),
    "context key": (
        "def context(self, call, text): return self.specific(call, context=text)",
        {"feedback", "shell_edits"},
    ),
    "shell's name": (
        'tools = {"Write": "file_write", "Shell": "shell"}',
        {"shell_edits", "denies"},
    ),
    "denial key": (
        "def refuse_tool(self, call, verdict, reason): return self.context(call, reason)",
        {"denies"},
    ),
    "stop key": ('def block(self, call, reason): return {"block": reason}', {"blocks_stop"}),
    "rules path": ('rules = {"user": (type(Claude.rules["user"][0])("~/{name}.md"),)}', {"rules"}),
}


@pytest.mark.agents(only=lambda name: name == "claude")
@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_adapter_fails_exactly_what_it_broke(adapter, fault, scratch, monkeypatch):
    change, broken = FAULTS[fault]
    put(scratch / "plugin/altered.py", PLUGIN.format(change=change))
    put(scratch / "plugin/altered-1.dist-info/METADATA", "Name: altered\nVersion: 1\n")
    entry = "[hookseal.agents]\naltered = altered:Altered\n"
    put(scratch / "plugin/altered-1.dist-info/entry_points.txt", entry)
    monkeypatch.setenv("PYTHONPATH", str(scratch / "plugin"))

    code, proof = verify("--agent", "altered")

    assert having(proof, "claimed") - having(proof, "observed") == broken
    assert (code, proof["state"]) == ((1, "failed") if broken else (0, "verified"))
