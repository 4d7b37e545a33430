"""Plans are pure, so every adapter is checked with no agent installed."""

import json
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from hookseal.adapters.headless import Context, McpServer, Plan
from hookseal.adapters.headless.plans import PERMISSIONS, TRANSPORTS, clamp_effort, missing_flags
from hookseal.adapters.headless.registry import adapter_names, load_adapter
from hookseal.adapters.headless.servers import read_servers
from hookseal.formats.errors import HooksealError
from support import ROOT, tree

BASE = Context("-a prompt", Path("/project"), Path("/run"))
SERVERS = {
    "near": McpServer("serve", ('a "quoted" é\n',), {"TOKEN": "near-secret"}),
    "far": McpServer(url="http://localhost/mcp", headers={"Authorization": "far-secret"}),
}
OPTIONS = {
    "model": "openai/chosen",
    "effort": "high",
    "resume": "-session",
    "api_key": "key-secret",
    "mcp_servers": SERVERS,
}
every_adapter = pytest.mark.parametrize(
    "adapter", list(map(load_adapter, adapter_names())), ids=adapter_names()
)


@every_adapter
@pytest.mark.parametrize("option", OPTIONS)
def test_an_option_is_in_the_plan_or_refused(adapter, option, scratch):
    before = tree(scratch)
    context = replace(BASE, model="openai/m" if adapter.honours("model") else None)
    context = replace(context, **{option: OPTIONS[option]})
    if not adapter.honours(option):
        with pytest.raises(HooksealError, match=f"{adapter.name} cannot"):
            adapter.plan(context)
        return
    plan = adapter.plan(context)
    wanted = ["near-secret", "far-secret"] if option == "mcp_servers" else [OPTIONS[option]]
    assert all(value in json.dumps(vars(plan)) for value in wanted)
    assert "secret" not in f"{plan!r} {context!r}"
    assert tree(scratch) == before


@every_adapter
def test_permissions_differ_or_are_refused(adapter):
    plans = []
    for permission in (*PERMISSIONS, "unheard-of"):
        if permission in adapter.permissions:
            plans.append(json.dumps(vars(adapter.plan(replace(BASE, permission=permission)))))
        else:
            with pytest.raises(HooksealError, match="has no permission"):
                adapter.plan(replace(BASE, permission=permission))
    assert len(set(plans)) == len(adapter.permissions) > 0


@every_adapter
@pytest.mark.parametrize("transport", TRANSPORTS)
def test_the_prompt_travels_once_and_never_as_a_flag(adapter, transport):
    context = replace(BASE, transport=transport)
    if transport not in adapter.transports:
        with pytest.raises(HooksealError, match="has no transport"):
            adapter.plan(context)
        return
    plan = adapter.plan(context)
    places = {"argv": plan.tail, "stdin": [plan.stdin or ""], "file": plan.files.values()}
    assert [key for key in places if any(BASE.prompt in text for text in places[key])] == [
        transport
    ]
    assert BASE.prompt not in plan.tail or plan.tail[-2] == "--"
    assert transport != "file" or "prompt.md" in " ".join(plan.args + plan.tail)


@every_adapter
def test_the_verified_version_is_the_one_under_test(adapter):
    pins = tomllib.loads((ROOT / "tests/agents/pins.toml").read_text("utf-8"))["agents"]
    assert adapter.verified.sources
    assert (adapter.verified.method == "ran") == (adapter.name in pins) == bool(adapter.script)
    if adapter.name in pins:
        pin = pins[adapter.name]
        assert adapter.verified.version == pin.get("program_version", pin["version"])
        assert adapter.programs[0] == pins[adapter.name]["program"]


def test_codex_settings_are_toml_whatever_the_text():
    plan = load_adapter("codex").plan(replace(BASE, mcp_servers=SERVERS))
    settings = [arg.removeprefix("--config=") for arg in plan.args if "mcp_servers" in arg]
    servers = tomllib.loads("\n".join(settings))["mcp_servers"]
    assert servers["near"] == {
        "command": "serve",
        "args": ['a "quoted" é\n'],
        "env_vars": ["TOKEN"],
    }
    assert plan.env[servers["far"]["env_http_headers"]["Authorization"]] == "far-secret"


def test_codex_refuses_two_values_for_one_variable():
    servers = {name: McpServer("serve", env={"TOKEN": name}) for name in "ab"}
    with pytest.raises(HooksealError, match="a value of its own for TOKEN"):
        load_adapter("codex").plan(replace(BASE, mcp_servers=servers))


@pytest.mark.parametrize(
    ("effort", "clamped"), [("none", "low"), ("medium", "low"), ("high", "high"), ("max", "high")]
)
def test_effort_moves_to_the_nearest_level(effort, clamped):
    assert clamp_effort(effort, ("low", "high")) == clamped


def test_a_flag_is_listed_only_as_a_whole_word():
    help_text = "  \x1b[1m-p\x1b[0m, --print-logs  --model=<M>  [--json]  --[no-]git  a--yolo"
    flags = ["-p", "--print", "--model", "--json", "--no-git", "--git", "--yolo", "-j"]
    assert missing_flags(Plan(flags=flags), help_text) == ["--print", "--yolo", "-j"]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"a.b": {"command": "x"}}, "needs a name"),
        ({"a": "x"}, "either a command or a url"),
        ({"a": {"command": "x", "url": "y"}}, "either a command or a url"),
        ({"a": {"command": "x", "cwd": "y"}}, "cannot be passed on: cwd"),
        ({"a": {"url": "x", "type": "sse"}}, "cannot be passed on: sse"),
        ({"a": {"command": "x", "args": "y"}}, "wrong type"),
        ({"a": {"command": "x", "env": {"A": 1}}}, "not a string"),
    ],
)
def test_a_bad_server_is_refused(entries, cause):
    with pytest.raises(HooksealError, match=cause):
        read_servers(entries)


def manual_row(adapter):
    options = [option for option in OPTIONS if adapter.honours(option)]
    lists = [
        ", ".join(each) or "none" for each in (options, adapter.permissions, adapter.transports)
    ]
    checked = adapter.verified.method + f" {adapter.verified.version}" * bool(adapter.script)
    cells = [adapter.name, checked, *lists, "yes" if adapter.interactive else "no"]
    return f"| {' | '.join(cells)} |"


@every_adapter
def test_the_manual_has_its_current_row(adapter):
    page = (ROOT / "docs/verify-and-launch.md").read_text("utf-8")
    assert manual_row(adapter) in page.splitlines()
