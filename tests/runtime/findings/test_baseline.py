import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hookseal.adapters.calls import Finding
from hookseal.formats.errors import HooksealError
from hookseal.runtime.findings.baseline import (
    baseline_path,
    compare,
    is_as_rendered,
    load_baseline,
    render_baseline,
)
from hookseal.runtime.findings.reading import Reading, read_output
from support import put

OLD = [Finding(f"f{n % 20}.py", n + 1, "F401", f"`m{n}` imported but unused") for n in range(2000)]
NEW = Finding("f3.py", 1, "F821", "Undefined name `x`")
# Baselines are committed, so every later release must read this text.
STORED = """\
{
  "version": 2,
  "score": 88,
  "ownScore": false,
  "complete": true,
  "elided": 0,
  "findings": [
    {"file": "a.py", "rule": "F811", "message": "Also on line #", "severity": "error", "count": 2},
    {"file": "é.py", "rule": "", "message": "{file} is long", "severity": "warning", "count": 1}
  ]
}
"""
VERSION_1 = STORED.replace('"version": 2', '"version": 1')
STORED_FINDINGS = (
    Finding("é.py", None, "", "é.py is long", "warning"),
    Finding("a.py", 9, "F811", "Also on line 3"),
    Finding("a.py", 20, "F811", "Also on line 14"),
)


@pytest.fixture
def store(project):
    def store(content):
        return put(Path(baseline_path(str(project), "lint")), content)

    return store


@pytest.fixture
def record(project, store):
    def record(findings, **fields):
        for file in {finding.file for finding in findings}:
            put(project / file, "")
        store(render_baseline(Reading(tuple(findings), **fields)))
        return load_baseline(str(project), "lint")

    return record


def judge(findings, baseline, checked=None, **fields):
    return compare(Reading(tuple(findings), **fields), baseline, checked)


def test_the_stored_text_does_not_depend_on_order():
    assert render_baseline(Reading(STORED_FINDINGS)) == STORED
    assert render_baseline(Reading(STORED_FINDINGS[::-1])) == STORED


@pytest.mark.parametrize("text", [STORED, VERSION_1, "\ufeff" + STORED.replace("\n", "\r\n")])
def test_the_stored_text_is_read(text, project, store):
    assert store(text) == project / ".hookseal" / "lint" / "baseline.json"
    assert judge(STORED_FINDINGS, load_baseline(str(project), "lint")) == ((), 88, 88, False)


@pytest.mark.parametrize("text", [STORED, VERSION_1])
def test_a_hand_edit_is_told_from_an_untouched_file(text):
    assert is_as_rendered(text)
    assert not is_as_rendered(text.replace('  "score"', '  "why": "legacy",\n  "score"'))


def test_with_no_baseline_nothing_regresses(project):
    assert load_baseline(str(project), "lint") is None
    assert judge([NEW], None) == ((), 92, None, False)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        (STORED.replace('  "score"', '<<<<<<< HEAD\n  "score"'), "merge conflict"),
        (STORED.encode("utf-16"), "not UTF-8"),
        ("[]", '"version"'),
        (STORED.replace("88", "NaN"), '"score"'),
        (STORED.replace('"count": 2', '"count": -2'), '"count"'),
        (STORED.replace('"a.py"', "[]"), '"file"'),
        ('{"version": 3}', "format 3"),
    ],
    ids=range(9),
)
def test_a_damaged_or_newer_baseline_is_refused(content, cause, project, store):
    path = store(content)
    with pytest.raises(HooksealError, match=cause) as raised:
        load_baseline(str(project), "lint")
    assert raised.value.file == str(path)
    assert raised.value.hint


def test_a_folder_in_its_place_is_refused(project):
    Path(baseline_path(str(project), "lint")).mkdir(parents=True)
    with pytest.raises(HooksealError, match="not a regular file"):
        load_baseline(str(project), "lint")


def test_two_thousand_old_findings_pass_and_one_more_fails(record):
    baseline = record(OLD)
    assert not judge(OLD, baseline).regressed
    assert not judge(OLD[5:], baseline).regressed
    for now in ([*OLD, NEW], [*OLD[5:], NEW], [NEW]):
        comparison = judge(now, baseline)
        assert (comparison.new, comparison.regressed) == ((NEW,), True)


def test_moving_code_is_no_regression(record):
    moved = [finding._replace(file="other.py", line=1) for finding in OLD]
    assert not judge(moved, record(OLD)).regressed


@pytest.mark.parametrize(
    ("before", "after", "same"),
    [
        ("defined on line 5", "defined on line 120", True),
        ("same as Lines 5-9", "same as Lines 15-19", True),
        ("see b.py:5:1 and c.ts(3,4)", "see b.py:8:2 and c.ts(9,1)", True),
        ("Unexpected token (2:1)", "Unexpected token (3:7)", True),
        ("`line1` is unused", "`v2` is unused", False),
        ("Expected 1 arguments", "Expected 2 arguments", True),
    ],
)
def test_only_positions_are_masked(before, after, same, record):
    baseline = record([Finding("a.py", 1, "r", before)])
    assert judge([Finding("a.py", 1, "r", after)], baseline).regressed is not same


def test_of_identical_findings_the_new_one_is_in_the_file_whose_count_grew(record):
    a, b, c = (NEW._replace(file=file) for file in ("a.py", "b.py", "c.py"))
    assert judge([a, a, b, c], record([a, b, c])).new == (a,)
    assert judge([c, a, b], record([a, b])).new == (c,)


def test_an_edit_is_compared_with_the_checked_files_alone(record):
    baseline = record(OLD)
    own = [finding for finding in OLD if finding.file == "f3.py"]
    assert judge(own, baseline, ["f3.py"]) == ((), baseline.score, baseline.score, False)
    assert judge([*own, NEW], baseline, ["./f3.py"]).new == (NEW,)
    copied = OLD[0]._replace(file="f3.py")
    assert judge([*own, copied], baseline, ["f3.py"]).new == (copied,)
    assert judge([*own, copied], baseline, ["f3.py", "f0.py"]).new == ()


def test_fixing_the_checked_file_raises_the_projects_score(record):
    baseline = record([OLD[0], OLD[1]])
    assert judge([], baseline, ["f0.py"]) == ((), 92, 89, False)


def test_old_findings_reported_in_other_files_are_not_counted_twice(record):
    baseline = record(OLD[:2])
    assert judge(OLD[:2], baseline, ["f0.py"]) == ((), baseline.score, baseline.score, False)


def test_editing_a_renamed_file_is_no_regression(record, project):
    record([NEW])
    (project / NEW.file).rename(project / "renamed.py")
    baseline = load_baseline(str(project), "lint")
    assert not judge([NEW._replace(file="renamed.py")], baseline, ["renamed.py"]).regressed


def test_a_clone_in_another_folder_agrees(project, scratch, store):
    def scan(root):
        return read_output(f"{root}/a.py:1:1: E1 clashes with {root}/b.py", "", str(root))

    assert str(project) not in store(render_baseline(scan(project))).read_text()
    clone = shutil.copytree(project, scratch / "clone")
    assert not compare(scan(clone), load_baseline(str(clone), "lint"), None).regressed


def test_the_tools_own_score_regresses_on_a_full_scan_only(record):
    baseline = record([], score=80)
    assert judge([], baseline, score=79.5) == ((), 79.5, 80, True)
    assert not judge([], baseline, score=80).regressed
    assert not judge([], baseline, ["a.py"], score=10).regressed
    assert not judge([], record([]), score=10).regressed


def test_a_tool_that_lists_only_some_findings_is_judged_by_its_total(record):
    baseline = record(OLD[:20], complete=False, elided=5)
    assert not judge(OLD[1:21], baseline, complete=False, elided=4).regressed
    assert judge(OLD[:20], baseline, complete=False, elided=6).regressed
    assert judge([NEW, *OLD[:19]], baseline, complete=False, elided=6).new == (NEW,)


def test_the_score_falls_and_is_100_only_with_no_finding():
    warning = NEW._replace(severity="warning")
    cases = ([], [warning], [NEW], OLD[:10], OLD[:100], OLD)
    assert [judge(case, None).score for case in cases] == [100, 95, 92, 78, 53, 20]


WORDS = st.text('a1 .:/"\\\n\0é\ud800', max_size=8)


@given(st.lists(st.builds(Finding, WORDS, st.just(1), WORDS, WORDS)))
def test_whatever_is_recorded_passes(project, store, findings):
    assert json.loads(store(render_baseline(Reading(tuple(findings)))).read_bytes())["version"] == 2
    assert not judge(findings, load_baseline(str(project), "lint")).regressed
