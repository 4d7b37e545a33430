"""Messages and levels that a SARIF result takes from the tables of its run."""

import json

import pytest

from hookseal.runtime.findings.reading import read_output

GRAVE = {"defaultConfiguration": {"level": "error"}}
TOOL = {
    "driver": {
        "name": "lint",
        "globalMessageStrings": {"shared": {"text": "Shared {0}"}},
        "rules": [
            {"id": "MILD", "messageStrings": {"default": {"text": "{1} hides {{{0}}}"}}},
            {"id": "GRAVE", **GRAVE},
            {"id": "OFF", "defaultConfiguration": {"level": "none"}},
        ],
    },
    "extensions": [
        {"name": "empty"},
        {
            "name": "pack",
            "rules": [{"id": "js/xss", "messageStrings": {"default": {"text": "Own"}}, **GRAVE}],
        },
    ],
}


def read(result, **run):
    runs = [{"results": [{"message": {"text": "bad"}, **result}], "tool": TOOL, **run}]
    return read_output(json.dumps({"runs": runs}), "", "/project").findings


def override(level, **descriptor):
    overrides = [{"descriptor": descriptor, "configuration": {"level": level}}]
    return {"ruleConfigurationOverrides": overrides}


@pytest.mark.parametrize(
    ("rule", "message", "expected"),
    [
        ("MILD", {"id": "default", "arguments": ["a", "b{0}"]}, "b{0} hides {a}"),
        ("MILD/sub", {"id": "default", "arguments": ["a"]}, "{1} hides {a}"),
        ("MILD", {"id": "shared", "arguments": ["a"]}, "Shared a"),
        ("js/xss", {"id": "default"}, "Own"),
        ("MILD", {"id": "default", "text": "Use {0}", "arguments": ["a"]}, "Use a"),
        ("MILD", {"text": "Use {{ name }}"}, "Use {{ name }}"),
        ("MILD", {"id": "unknown", "arguments": ["a"]}, "unknown a"),
    ],
)
def test_messages(rule, message, expected):
    assert read({"ruleId": rule, "message": message})[0].message == expected


@pytest.mark.parametrize(
    ("result", "rule"),
    [
        ({"ruleId": "GRAVE/sub"}, "GRAVE/sub"),
        ({"ruleId": "GRAVE/sub", "ruleIndex": 1}, "GRAVE/sub"),
        ({"ruleId": "js/xss"}, "js/xss"),
        ({"ruleId": "js/xss", "ruleIndex": 0}, "js/xss"),
        ({"rule": {"index": 0, "toolComponent": {"index": 1}}}, "js/xss"),
        ({"ruleIndex": 0, "rule": {"toolComponent": {"name": "pack"}}}, "js/xss"),
    ],
)
def test_a_rules_level_is_found(result, rule):
    assert [(each.rule, each.severity) for each in read(result)] == [(rule, "error")]


@pytest.mark.parametrize("descriptor", [{"id": "MILD"}, {"index": 0}])
def test_an_invocation_overrides_the_rule_but_not_the_result(descriptor):
    invocations = [override("error", **descriptor), {}]
    results = [{}, {"level": "note"}, {"provenance": {"invocationIndex": 1}}]
    found = [read({"ruleId": "MILD", **each}, invocations=invocations)[0] for each in results]
    assert [each.severity for each in found] == ["error", "warning", "warning"]


def test_the_level_none_is_no_finding():
    assert read({"ruleId": "GRAVE", "level": "none"}) == read({"ruleId": "OFF"}) == ()
    assert read({"ruleId": "GRAVE"}, invocations=[override("none", id="GRAVE")]) == ()
