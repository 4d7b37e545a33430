"""Reading findings. The fixtures are what the real programs printed, less ruff's rule manuals."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from needs import symlink

from hookseal.adapters.calls import Finding
from hookseal.runtime.findings import json_reports
from hookseal.runtime.findings import reading as reading_module
from hookseal.runtime.findings.reading import MAX_MESSAGE, MAX_TEXT, Reading, merge, read_output
from hookseal.runtime.findings.text import parts as text_parts
from support import put

FIXTURES = Path(__file__).parent / "fixtures" / "linters"
PROJECT = "/home/dev/project"


def places(file, text):
    """Pairs such as 1:F401, as (file, line, rule)."""
    pairs = (each.split(":") for each in text.split())
    return [(file, int(line) if line else None, rule) for line, rule in pairs]


CAFE = "src/my pkg/café"
RUFF = places("src/app.py", "1:F401 2:F401 6:F841 10:F811 11:F821 12:F821")
RUFF_ALL = RUFF + places(f"{CAFE}.py", "1:F401")
RUFF_SYNTAX = places("broken.py", "1:invalid-syntax 1:invalid-syntax")
MYPY = places("src/app.py", "7:return-value 10:no-redef 12:name-defined")
MYPY_ALL = MYPY + places(f"{CAFE}.py", "2:assignment")
ESLINT = places("src/app.js", "1:no-unused-vars 2:prefer-const 3:eqeqeq 3:no-undef")
ESLINT_ALL = ESLINT + places(f"{CAFE}.js", "1:no-unused-vars 2:no-debugger")
TSC = places("src/app.ts", "1:TS2322 3:TS2554 4:TS2322")
TSC_ALL = TSC + places(f"{CAFE}.ts", "1:TS2322")
SHELL = places("src/app.sh", "2:SC2086 3:SC2164 3:SC2086 4:SC2034")
SHELL_ALL = SHELL + places(f"{CAFE}.sh", "2:SC2086")
EXPECTED = {
    "ruff-file": RUFF,
    "ruff-project": RUFF_ALL,
    "ruff-concise": RUFF_ALL,
    "ruff-colour": RUFF_ALL,
    "ruff-json": RUFF_ALL,
    "ruff-preview": [
        *places("src/app.py", "1:unused-import 2:unused-import 6:unused-variable"),
        *places("src/app.py", "10:redefined-while-unused 11:undefined-name 12:undefined-name"),
        *places(f"{CAFE}.py", "1:unused-import"),
    ],
    "ruff-syntax": RUFF_SYNTAX,
    "ruff-sarif-file": RUFF,
    "ruff-sarif-project": RUFF_ALL,
    "ruff-sarif-syntax": RUFF_SYNTAX,
    "ruff-format": places(f"{CAFE}.py", ":unformatted"),
    "ruff-format-syntax": RUFF_SYNTAX[:1],
    "flake8": RUFF_ALL + places(f"{CAFE}.py", "3:E221 3:E222"),
    "mypy-file": MYPY,
    "mypy-project": MYPY_ALL,
    "mypy-pretty": MYPY_ALL,
    "mypy-syntax": places("broken.py", "1:syntax 1:syntax"),
    "eslint-file": ESLINT,
    "eslint-project": ESLINT_ALL,
    "eslint-json": ESLINT_ALL,
    "eslint-syntax": places("broken.js", "2:"),
    "prettier-file": places("src/app.js", ":prettier"),
    "prettier-project": [(f, None, "prettier") for f in ("src/app.js", "src/app.ts", f"{CAFE}.js")],
    "prettier-syntax": places("broken.js", "2:prettier"),
    "tsc-file": TSC,
    "tsc-project": TSC_ALL,
    "tsc-pretty": TSC_ALL,
    "tsc-syntax": places("broken.ts", "2:TS1005"),
    "shellcheck-file": SHELL,
    "shellcheck-project": SHELL_ALL,
    "shellcheck-gcc": SHELL_ALL,
    "shellcheck-syntax": places("broken.sh", "2:SC1009 2:SC1073 3:SC1072"),
    "biome": [
        *places("src/app.js", "1:lint/correctness/noUnusedVariables 2:lint/style/useConst"),
        *places(f"{CAFE}.js", "1:lint/correctness/noUnusedVariables"),
        *places("src/app.js", "3:lint/suspicious/noDoubleEquals :format"),
        *places(f"{CAFE}.js", "2:lint/suspicious/noDebugger :format"),
    ],
    "gcc": places("src/app.c", "3: 2:-Wunused-variable"),
    "rustc": places("src/app.rs", "3:E0308"),
}


def streams(name):
    paths = (FIXTURES / f"{name}.{stream}" for stream in ("stdout", "stderr"))
    return [path.read_text("utf-8") if path.exists() else "" for path in paths]


def recorded(name):
    return read_output(*streams(name), PROJECT).findings


def read(output, project=PROJECT, files=()):
    text = output if isinstance(output, str) else json.dumps(output)
    return read_output(text, "", str(project), files)


def sarif(*results, **run):
    return {"version": "2.1.0", "runs": [{"results": list(results), **run}]}


def result(location, **fields):
    place = {"artifactLocation": location, "region": {"startLine": 3}}
    return {"message": {"text": "bad"}, "locations": [{"physicalLocation": place}], **fields}


@pytest.mark.parametrize("name", sorted({path.stem for path in FIXTURES.iterdir()}))
def test_real_output_gives_its_findings_on_either_stream_and_with_crlf(name):
    assert [finding[:3] for finding in recorded(name)] == EXPECTED[name]
    stdout, stderr = (f"\ufeff{text}".replace("\n", "\r\n") for text in streams(name))
    assert read_output(stderr, stdout, PROJECT).findings == recorded(name)


@pytest.mark.parametrize(
    ("name", "index", "message", "severity", "fixable"),
    [
        ("ruff-file", 0, "`os` imported but unused", "error", True),
        ("ruff-file", 5, "Undefined name `missing`", "error", False),
        ("ruff-concise", 0, "`os` imported but unused", "error", True),
        ("ruff-sarif-file", 0, "`os` imported but unused", "error", True),
        ("ruff-sarif-file", 5, "Undefined name `missing`", "error", False),
        ("mypy-file", 2, 'Name "missing" is not defined', "error", False),
        ("eslint-file", 2, "Expected '===' and instead saw '=='", "warning", False),
        ("eslint-syntax", 0, "Parsing error: Unexpected token", "error", False),
        ("prettier-file", 0, "File would be reformatted", "error", True),
        ("prettier-syntax", 0, "SyntaxError: Unexpected token", "error", False),
        ("tsc-file", 1, "Expected 1 arguments, but got 0.", "error", False),
        ("biome", 0, "This variable unused is unused.", "warning", True),
        ("rustc", 0, "mismatched types", "error", False),
    ],
)
def test_messages_and_severities(name, index, message, severity, fixable):
    assert recorded(name)[index][3:] == (message, severity, fixable)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("mypy-project", "mypy-pretty"),
        ("tsc-project", "tsc-pretty"),
        ("ruff-project", "ruff-colour"),
        ("shellcheck-project", "shellcheck-gcc"),
    ],
)
def test_presentation_does_not_change_a_finding(one, other):
    assert recorded(one) == recorded(other)


def test_tools_run_one_after_another_are_all_read():
    names = ["ruff-file", "ruff-sarif-syntax", "eslint-file", "mypy-file", "shellcheck-file"]
    found = read("\n".join(streams(name)[0] for name in names)).findings
    assert sorted(found) == sorted(finding for name in names for finding in recorded(name))


@pytest.mark.parametrize("form", ["full", "concise", "sarif", "json"])
def test_live_ruff_in_a_project_reached_through_a_link(form, project, scratch):
    put(project / "a b" / "100% é.py", "import os\n")
    link = scratch / "link"
    symlink(link, project)
    command = [sys.executable, "-m", "ruff", "check", "--no-cache", "--output-format", form, "."]
    done = subprocess.run(command, cwd=link, capture_output=True, encoding="utf-8")
    assert read_output(done.stdout, done.stderr, str(link)).findings == (
        Finding("a b/100% é.py", 1, "F401", "`os` imported but unused", "error", True),
    )


def test_a_path_printed_through_a_link_is_inside_the_project(project, scratch):
    symlink(scratch / "link", project)
    assert read(f"{scratch}/link/a.py:1:1: E1 bad", project).findings[0].file == "a.py"


@pytest.mark.parametrize(
    ("printed", "root", "relative"),
    [
        ("./src/../a.py", PROJECT, "a.py"),
        ("../project/a.py", PROJECT, "a.py"),
        (f"{PROJECT}/a b/é.py", f"{PROJECT}/", "a b/é.py"),
        (f"{PROJECT}-two/a.py", PROJECT, f"{PROJECT}-two/a.py"),
        ("app/(shop)/[id]/+page.ts", PROJECT, "app/(shop)/[id]/+page.ts"),
        ("c:\\work\\App\\src\\a.py", "C:\\Work\\app", "src/a.py"),
        (".\\src\\a.py", "C:\\work", "src/a.py"),
        ("D:\\a.py", "C:\\work", "D:/a.py"),
        ("Dockerfile", PROJECT, "Dockerfile"),
    ],
)
@pytest.mark.parametrize(
    "form",
    [
        "{}:3:1: E1 bad",
        "{}(3,1): error TS1: bad",
        "E1 bad\n --> {}:3:1",
        "{}\n  3:1  error  bad  e",
    ],
)
def test_paths_are_made_relative(printed, root, relative, form):
    assert [finding[:2] for finding in read(form.format(printed), root).findings] == [(relative, 3)]


@pytest.mark.parametrize(
    "text",
    [
        "All checks passed!",
        "Success: no issues found in 3 source files",
        "12:30:45: error: disk full",
        "2025-01-31 12:30:45: error: disk full",
        "2025/01/31 12:30:45 error reading a.py",
        "2025-01-31T12:30:45.123Z ERROR failed",
        "[12:30:45] Starting compilation in watch mode...",
        "Fri Jan 31 12:30:45 UTC 2025",
        "https://example.org:8080: error: refused",
        "see http://localhost:3000/a.js:1:2: error",
        "example.com:443: connection refused",
        "127.0.0.1:8080: error: refused",
        'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\nKeyError: 3',
        "/usr/lib/python3/a.py:12: DeprecationWarning: old\n  warn()",
        "/srv/a.js:12\n  throw e\n  ^\nError: no\n    at run (/srv/a.js:12:3)",
        "a.rb:3:in 'main': no (RuntimeError)",
        "12 | a.py:1:2: error: quoted",
        "3 + a.py:1:2: error: quoted",
        "a.py:1:2: error: quoted\n^~~~",
        "Did you mean:\necho a.sh:1:2: error: quoted",
        "a.py:3: note: See the manual",
        "[warn] could not read a.js",
        "[warn] Code style issues found in 2 files. Run Prettier with --write to fix.",
        "/p/a.js\n  0:0  warning  File ignored because of a matching ignore pattern",
        '{"level": "info", "message": "done"}',
        '[{"message": "done"}]',
        '{"verdict": "deny", "reason": "no"}',
    ],
)
def test_other_text_is_passed_on_and_gives_no_finding(text):
    assert read(text) == Reading(text=text)


def test_an_unlikely_name_counts_if_it_is_a_file(project):
    output = "run:3:TODO later\nmy notes:4: too long\nabsent:5: too long"
    put(project / "my notes", "")
    assert read(output, project, ["run"]).findings == (
        Finding("run", 3, "", "TODO later"),
        Finding("my notes", 4, "", "too long"),
    )


def test_forms_that_older_releases_and_notebooks_print():
    output = (
        "Would reformat: a.py\nerror: Failed to parse b.py:2:1: Expected `)`\n"
        "c.ipynb:cell 2:4:1: F821 Undefined name `x`"
    )
    assert sorted(finding[:3] for finding in read(output).findings) == [
        ("a.py", None, "unformatted"),
        ("b.py", 2, "invalid-syntax"),
        ("c.ipynb", 4, "F821"),
    ]


@pytest.mark.parametrize("gap", [" \n", "\n "])
def test_a_rule_wrapped_onto_its_own_line_is_still_the_rule(gap):
    output = f"a.py:3: error: No annotation{gap}[no-untyped-def]\n    def f():\n    ^~~~~~~~"
    assert read(output).findings == (Finding("a.py", 3, "no-untyped-def", "No annotation"),)


def test_the_project_folder_is_taken_out_of_messages():
    found = read(f"a.ts(1,1): error TS1: '{PROJECT}/b.ts' is not under '{PROJECT}'.").findings
    assert found[0].message == "'b.ts' is not under '.'."


def test_an_envelope_gives_its_own_score_version_and_steps():
    listed = {"filePath": f"{PROJECT}/a.py", "line": 3, "rule": "r", "severity": "warning"}
    envelope = {
        "cliVersion": "2.1",
        "score": 81.5,
        "findings": [{**listed, "message": "bad", "fixable": True}],
        "elided": 4,
        "nextSteps": ["Run fix."],
    }
    assert read(f"> lint\n{json.dumps(envelope, indent=2)}\ndone")._replace(text="") == Reading(
        (Finding("a.py", 3, "r", "bad", "warning", True),), "", 81.5, "2.1", ("Run fix.",), False, 4
    )


@pytest.mark.parametrize("score", ["80", True, None, float("nan"), -1, 101, [1]])
def test_mistyped_fields_are_tolerated(score):
    items = [{"filePath": "a.py", "line": "7", "rule": 12, "severity": {}}, None, "bad", {}, 3]
    reading = read({"score": score, "findings": items, "nextSteps": {}, "elided": "no"})
    assert reading.findings == (Finding("a.py", 7, "12"), Finding("", None, "", "bad"))
    assert reading[2:] == Reading()[2:]


def test_a_bare_list_is_read():
    assert read([{"filePath": "a.py", "message": "bad"}]).findings == (
        Finding("a.py", None, "", "bad"),
    )


@pytest.mark.parametrize(
    ("location", "root", "file"),
    [
        ({"uri": "file:///home/dev/project/a%20b/caf%C3%A9.py"}, PROJECT, "a b/café.py"),
        ({"uri": "file://localhost/home/dev/project/a.py"}, PROJECT, "a.py"),
        ({"uri": "file:/home/dev/project/a.py"}, PROJECT, "a.py"),
        ({"uri": "file:///c%3A/work/a.py"}, "C:\\work", "a.py"),
        ({"uri": "file://server/work/a.py"}, "\\\\server\\work", "a.py"),
        ({"uri": "a.py", "uriBaseId": "SRC"}, PROJECT, "src/a.py"),
        ({"uri": "a.py", "uriBaseId": "%UNKNOWN%"}, PROJECT, "a.py"),
        ({"uri": "a.py", "uriBaseId": "CIRCLE"}, PROJECT, "a.py"),
        ({"index": 0}, PROJECT, "src/listed.py"),
        ({"index": 9}, PROJECT, ""),
    ],
)
def test_sarif_locations(location, root, file):
    bases = {
        "SRC": {"uri": "src/", "uriBaseId": "ROOT"},
        "ROOT": {"uri": f"file://{PROJECT}/"},
        "CIRCLE": {"uriBaseId": "CIRCLE"},
    }
    artifacts = [{"location": {"uri": "listed.py", "uriBaseId": "SRC"}}]
    report = sarif(result(location), originalUriBaseIds=bases, artifacts=artifacts)
    assert read(report, root).findings == (Finding(file, 3, "", "bad", "warning"),)


def test_sarif_suppressions_and_default_levels():
    here = {"uri": "a.py"}
    report = sarif(
        result(here, ruleId="hidden", suppressions=[{"kind": "inSource"}]),
        result(here, ruleId="passed", kind="pass"),
        result(here, ruleId="rejected", suppressions=[{"status": "rejected"}], level="note"),
        result(here, ruleIndex=0, suppressions=[]),
        tool={"driver": {"rules": [{"id": "grave", "defaultConfiguration": {"level": "error"}}]}},
    )
    found = [(finding.rule, finding.severity) for finding in read(report).findings]
    assert found == [("rejected", "warning"), ("grave", "error")]


@pytest.mark.parametrize("name", ["ruff-sarif-project", "ruff-json"])
def test_a_report_that_was_cut_off_is_only_text(name):
    text = streams(name)[0]
    text = text[: text.index("Undefined name `missing`")]
    assert read(text) == Reading(text=text.strip())


def test_json_with_too_many_values_is_not_decoded_and_that_is_said(monkeypatch):
    monkeypatch.setattr(json_reports, "MAX_VALUES", 50_000)
    reading = read([{"filePath": "a.py", "message": "bad"}] * 20_000)
    assert (reading.findings, reading.complete) == ((), False)
    assert "bad" in reading.text


def test_text_after_damaged_json_is_still_read():
    reading = read('    {"a": b}\n' * 30 + "a.py:1:1: E1 bad")
    assert (reading.findings, reading.complete) == ((Finding("a.py", 1, "E1", "bad"),), True)


def test_messages_and_text_are_bounded():
    long = "x" * 300_000
    for output in (f"a.py:1:1: E1 {long}", [{"message": long, "filePath": "a.py", "rule": "E1"}]):
        reading = read(output)
        assert [(f.file, f.rule, len(f.message)) for f in reading.findings] == [
            ("a.py", "E1", MAX_MESSAGE)
        ]
        assert len(reading.text) == MAX_TEXT


def test_findings_past_the_cap_are_dropped_and_that_is_said(monkeypatch):
    monkeypatch.setattr(reading_module, "MAX_FINDINGS", 3)
    assert read("a.py:1:1: E1 bad\n" * 3).complete
    reading = read_output("a.py:1:1: E1 bad\n" * 2, "b.py:1:1: E1 bad\n" * 2, PROJECT)
    assert (len(reading.findings), reading.complete) == (3, False)


def test_giving_up_on_endless_near_misses_is_said(monkeypatch):
    monkeypatch.setattr(text_parts, "_MAX_MATCHES", 5)
    reading = read("a.py:1: error: bad\n" + "a.py:1: note: why\n" * 5)
    assert (len(reading.findings), reading.complete) == (1, False)


def test_text_is_both_streams_without_escapes():
    link = "\x1b]8;;https://example.org\x1b\\rule\x1b]8;;\x1b\\"
    assert (
        read_output(f"\x1b[1;31mno\x1b(B\x1b[m {link}\n", "why\n", PROJECT).text == "no rule\nwhy"
    )


def test_merging_counts_a_finding_that_two_runs_report_once():
    shared, own = Finding("lib.py", 1), Finding("b.py", 1)
    first = Reading((shared, shared), "one", 90, None, ("a",))
    second = Reading((shared, own), "two", 70, "2", ("a", "b"), False, 3)
    assert merge([first, second]) == Reading(
        (shared, shared, own), "one\ntwo", 70, "2", ("a", "b"), False, 3
    )
    assert merge([]) == Reading()


@pytest.mark.parametrize(
    "text",
    [
        '{"findings":' + "[" * 50_000,
        '{"a":' * 50_000,
        '{"score": ' + "9" * 9000 + "}",
        "a.py:" + "9" * 9000 + ": error: bad",
        '{"runs": [{"results": 3, "tool": []}, 7]}',
        '{"\n' * 1000,
    ],
    ids=range(6),
)
def test_absurd_output_gives_no_finding(text):
    assert read(text).findings == ()


@given(st.data())
def test_damaged_output_never_raises(data):
    text = "".join(streams(data.draw(st.sampled_from(sorted(EXPECTED)))))
    at = data.draw(st.integers(0, len(text)))
    noise = data.draw(st.text('\0\ud800\x1b\n"{}[]:,/\\%-1 é', max_size=5))
    reading = read(text[:at] + noise + text[at + data.draw(st.integers(0, 30)) :])
    assert {finding.severity for finding in reading.findings} <= {"error", "warning"}
    assert "\x1b" not in reading.text
