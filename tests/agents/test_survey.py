"""The whole of each adapter against its real program, and adapters with a row taken out."""

import pytest
from survey import judging
from survey.findings import Survey

from hookseal.adapters.registry import load_agent
from hookseal.installer.capabilities import cells_of
from hookseal.installer.verify.probe import unknown_tools
from support import OUTER_ENV

pytestmark = pytest.mark.agents
RECORDING = bool(OUTER_ENV.get("HOOKSEAL_RECORD"))


def test_its_tables_are_true_and_lack_nothing(name, adapter, scratch, record_property):
    agent = load_agent(name)

    survey = Survey(agent, adapter, scratch).run()

    entry, claimed = judging.entry_of(survey), cells_of(agent)
    facts = {
        "version": survey.version,
        "claimed": sorted(claimed),
        "works": entry["works"].split(),
        "lacks": sorted(set(entry["lacks"].split()) - claimed),
        "offered": sorted(survey.offered),
        "unknown": list(unknown_tools(agent, adapter.script, survey.offered)),
    }
    record_property("survey", facts)
    faults = [*judging.faults_of(survey), *judging.omissions_of(survey)]
    assert not faults, "\n".join([*faults, f"Each turn's calls and requests are in {scratch}"])
    if RECORDING:
        judging.record(survey)
    departures = judging.departures_of(survey)
    assert not departures, "\n".join([*departures, "If that is right, run with HOOKSEAL_RECORD=1"])


def without(table, key):
    if isinstance(table, dict):
        return {each: value for each, value in table.items() if each != key}
    return tuple(each for each in table if each != key)


def survey_of_the_first_turn(agent, adapter, scratch):
    survey = Survey(agent, adapter, scratch)
    survey.try_work("user")
    survey.see_events(survey.turns[-1])
    return survey


def faults_of_the_first_turn(agent, adapter, scratch):
    return judging.faults_of(survey_of_the_first_turn(agent, adapter, scratch))


@pytest.mark.agents(only=lambda name: name == "claude")
def test_a_claim_that_no_turn_tried_is_found(name, adapter, scratch):
    survey = survey_of_the_first_turn(load_agent(name), adapter, scratch)
    omitted = {sentence.split("`")[1] for sentence in judging.omissions_of(survey)}
    assert {"rewrite", "hooks:project"} <= omitted
    assert not {"stop:deny", "hooks:user", "pre_compact"} & omitted


@pytest.mark.agents(only=lambda name: name == "qwen")
def test_a_tool_that_is_left_out_is_found(name, adapter, scratch, monkeypatch):
    agent = load_agent(name)
    monkeypatch.setattr(type(agent), "tools", without(agent.tools, "monitor"))
    assert faults_of_the_first_turn(agent, adapter, scratch) == [
        "the tool `monitor` is in neither `tools` nor `harmless_tools`"
    ]


@pytest.mark.agents(only=lambda name: name == "claude")
@pytest.mark.parametrize(
    ("table", "row", "cells"),
    [
        ("events", "post_tool_failure", ["post_tool_failure", "post_tool_failure:context"]),
        ("context_at", "subagent_start", ["subagent_start:context"]),
        ("deny_at", "subagent_stop", ["subagent_stop:deny"]),
    ],
)
def test_a_false_cannot_is_found(name, adapter, scratch, monkeypatch, table, row, cells):
    agent = load_agent(name)
    monkeypatch.setattr(type(agent), table, without(getattr(agent, table), row))
    expected = [f"`{cell}` works, but is not claimed" for cell in cells]
    assert faults_of_the_first_turn(agent, adapter, scratch) == expected


@pytest.mark.agents(only=lambda name: name == "claude")
def test_false_claims_are_found(name, adapter, scratch, monkeypatch):
    agent = load_agent(name)
    monkeypatch.setattr(type(agent), "events", {**agent.events, "session_end": "SessionOver"})
    monkeypatch.setattr(type(agent), "skills", {"user": "{own}/talents"})
    monkeypatch.setattr(type(agent), "mcp_path", ("servers",))
    monkeypatch.setattr(
        "survey.findings.wait_for", lambda *_: None
    )  # for a server that never starts
    assert faults_of_the_first_turn(agent, adapter, scratch) == [
        f"`{cell}` is claimed, but did not work"
        for cell in ("mcp:user", "session_end", "skills:user")
    ]
