import json

from hypothesis import given
from hypothesis import strategies as st

from hookseal.adapters.calls import Finding
from hookseal.runtime import VERSION
from hookseal.runtime.findings.baseline import Comparison
from hookseal.runtime.findings.envelope import render_envelope
from hookseal.runtime.findings.reading import Reading, read_output

ERROR = Finding("a.py", 3, "F401", "unused", "error", True)
WARNING = Finding("b.py", None, "", "long", "warning")


def envelope(findings, new=(), **options):
    comparison = Comparison(tuple(new), 60, 70, bool(new))
    return json.loads(render_envelope("lint", Reading(tuple(findings)), comparison, **options))


def test_the_whole_envelope():
    assert render_envelope("lint", Reading((ERROR,)), Comparison((), 92, None, False)) == (
        f'{{"schemaVersion":"lint.hook.v1","cliVersion":"{VERSION}","score":92,"label":"fair",'
        '"counts":{"errors":1,"warnings":0,"fixable":1},"findings":[{"filePath":"a.py","line":3,'
        '"rule":"F401","severity":"error","message":"unused","fixable":true}],"elided":0,'
        '"nextSteps":["Fix these findings."],"baseline":null,"regressed":false}'
    )


def test_new_then_severe_findings_come_first_and_the_rest_are_counted():
    new = WARNING._replace(file="new.py")
    got = envelope([*[WARNING] * 30, ERROR, new], [new])
    assert [each["filePath"] for each in got["findings"]] == ["new.py", "a.py", *["b.py"] * 18]
    assert got["counts"] == {"errors": 1, "warnings": 31, "fixable": 1}
    assert (got["elided"], got["baseline"], got["regressed"]) == (12, 70, True)
    assert got["label"] == "fair"


def test_only_an_envelope_that_reports_no_error_is_good():
    def label(chosen):
        reading, comparison = Reading((ERROR, WARNING)), Comparison((), 90, None, False)
        return json.loads(render_envelope("lint", reading, comparison, chosen=chosen))["label"]

    assert (label([WARNING]), label([WARNING, ERROR])) == ("good", "fair")


def test_only_the_chosen_findings_are_listed():
    got = envelope([ERROR] * 2001, [ERROR], chosen=[ERROR])
    assert (len(got["findings"]), got["elided"], got["counts"]["errors"]) == (1, 0, 2001)


def test_the_tools_own_fields_and_the_notes_are_carried():
    reading = Reading((ERROR,), "", 40, "2.1", ("Run fix.",), False, 7)
    line = render_envelope("lint", reading, Comparison((), 40, None, False), notes=["Rewrote a.py"])
    got = json.loads(line)
    assert (got["cliVersion"], got["elided"], got["label"]) == ("2.1", 7, "poor")
    assert got["nextSteps"] == ["Rewrote a.py", "Run fix."]
    assert read_output(line, "", "/project").findings == (ERROR,)


def test_messages_are_shortened_before_findings_are_dropped():
    findings = [ERROR._replace(message="x" * 1000)] * 20
    assert envelope(findings)["elided"] == 0
    small = envelope(findings, limit=2000)
    assert 0 < len(small["findings"]) == 20 - small["elided"] < 20


def test_a_long_note_keeps_its_ends_and_crowds_out_no_finding():
    got = envelope([ERROR] * 20, notes=["first" + "x" * 50_000 + "last"])
    note = got["nextSteps"][-1]
    assert (note[:5], note[-4:], got["elided"]) == ("first", "last", 0)
    assert len(note) > 4000


def test_many_notes_crowd_out_no_finding():
    assert (
        envelope([ERROR] * 3, notes=[f"{n} " * 900 for n in range(50)], limit=3000)["elided"] == 0
    )


LONG = st.builds(str.__mul__, st.text('a"\\\n\0\u2028😀\ud800', max_size=4), st.integers(1, 400))


@given(
    st.lists(st.builds(Finding, LONG, st.just(1), LONG, LONG), max_size=25),
    st.lists(LONG, max_size=4),
    st.integers(300, 10_000),
)
def test_it_is_always_one_line_of_json_within_the_limit(findings, notes, limit):
    comparison = Comparison((), 50, None, False)
    line = render_envelope("lint", Reading(tuple(findings)), comparison, notes=notes, limit=limit)
    assert len(line.encode()) <= limit
    assert len(line.splitlines()) == 1
    got = json.loads(line)
    assert len(got["findings"]) + got["elided"] == len(findings)
