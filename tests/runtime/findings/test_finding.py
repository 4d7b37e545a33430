"""`Finding` is a tuple of six that also carries a column and a detail."""

import copy
import json
import pickle

import pytest

from hookseal.adapters import Finding
from hookseal.runtime.findings.baseline import Comparison, render_baseline
from hookseal.runtime.findings.envelope import render_envelope
from hookseal.runtime.findings.reading import Reading, merge, read_output, without
from hookseal.runtime.process.handler import as_json

SIX = ("a.py", 3, "R1", "bad", "warning", True)
FULL = Finding(*SIX, column=7, detail="help: mend it")


def listed(findings, limit=9000):
    comparison = Comparison((), 50, None, False)
    line = render_envelope("lint", Reading(tuple(findings)), comparison, limit=limit)
    assert len(line) <= limit
    return json.loads(line)["findings"]


def test_it_unpacks_compares_and_hashes_as_six_fields():
    assert (tuple(FULL), FULL[-1], hash(FULL)) == (SIX, True, hash(SIX))
    assert Finding(*SIX) == FULL
    assert (Finding._make(SIX).column, Finding("a.py").detail) == (None, "")
    with pytest.raises(TypeError):
        Finding(*SIX, 7)


@pytest.mark.parametrize("name", ["line", "column", "detail", "other"])
def test_it_cannot_be_changed(name):
    with pytest.raises(AttributeError):
        setattr(FULL, name, 1)


@pytest.mark.parametrize(
    "again",
    [
        copy.copy,
        copy.deepcopy,
        lambda finding: finding._replace(line=3),
        lambda finding: Finding(**finding._asdict()),
        lambda finding: eval(repr(finding)),
        lambda finding: pickle.loads(pickle.dumps(finding)),
        lambda finding: pickle.loads(pickle.dumps(finding, 0)),
        lambda finding: read_output(json.dumps(as_json([finding])), "", "/p").findings[0],
        lambda finding: read_output(json.dumps(listed([finding])), "", "/p").findings[0],
    ],
)
def test_the_column_and_the_detail_come_through(again):
    made = again(FULL)
    assert (made, made.column, made.detail) == (SIX, 7, "help: mend it")


def test_without_them_it_shows_only_the_six():
    bare = FULL._replace(column=None, detail="")
    assert tuple(bare._asdict()) == Finding._fields
    assert repr(bare).endswith("fixable=True)")
    assert not {"column", "detail"} & set(listed([bare])[0])


def test_they_are_no_part_of_the_baseline():
    assert render_baseline(Reading((FULL,))) == render_baseline(Reading((Finding(*SIX),)))


def test_equal_findings_on_one_line_keep_their_own_details():
    other = FULL._replace(column=9, detail="other")
    merged = merge([Reading((FULL, other)), Reading((FULL,))]).findings
    assert [each["detail"] for each in listed(merged)] == ["help: mend it", "other"]
    assert [each.detail for each in without(merged, [other])] == ["help: mend it"]


@pytest.mark.parametrize("limit", [9000, 4000, 2500, 1500, 600])
def test_details_cost_no_finding_its_place(limit):
    detailed = listed([FULL._replace(detail="x" * 1000)] * 20, limit)
    assert len(detailed) == len(listed([Finding(*SIX)] * 20, limit))


def test_the_details_of_the_first_findings_go_last():
    findings = [FULL._replace(detail="start" + "x" * 995)] * 20
    assert listed(findings)[0]["detail"] == findings[0].detail
    tight = listed(findings, 3600)
    assert ("detail" in tight[0], "detail" in tight[-1]) == (True, False)
