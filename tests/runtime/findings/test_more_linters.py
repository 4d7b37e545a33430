"""Rules, severities and details, from what the real programs printed.

`fixtures/first_release` has the baselines that the first release recorded for the same output.
`fixtures/baseline-2.json` is a version 2 baseline of every recorded output. Neither is ever edited.
"""

import json
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hookseal.adapters.calls import Finding
from hookseal.runtime.findings.baseline import (
    baseline_path,
    compare,
    is_as_rendered,
    load_baseline,
    render_baseline,
)
from hookseal.runtime.findings.reading import MAX_DETAIL, Reading, read_output
from support import put

FIXTURES = Path(__file__).parent / "fixtures"
PROJECT = "/home/dev/project"
CAFE = "src/my pkg/café"


def rows(file, text):
    """Rows such as `1:8 F401 e`, as (file, line, column, rule, severity). A dash is nothing."""
    found = []
    for row in text.split(","):
        place, rule, level = row.split()
        line, column = (None if each == "-" else int(each) for each in place.split(":"))
        severity = {"e": "error", "w": "warning"}[level]
        found.append((file, line, column, rule.strip("-") and rule, severity))
    return found


def without_columns(found):
    return [(file, line, None, *rest) for file, line, _, *rest in found]


def with_rule(rule, found):
    return [(*place, rule, severity) for *place, _, severity in found]


PYLINT = rows(
    "src/app.py",
    "1:1 C0114 w, 10:1 C0116 w, 14:1 C0116 w, 14:11 W0621 w, 21:21 E0602 e, 22:1 W0104 w,"
    "22:1 R0133 w, 1:1 W0611 w",
) + rows(f"{CAFE}.py", "1:1 W2402 w, 2:1 W0611 w")
MYPY = rows("src/app.py", "16:5 call-overload e, 18:12 return-value e, 21:21 name-defined e")
OXLINT = rows(
    "src/app.js",
    "1:7 eslint(no-unused-vars) w, 2:1 eslint(no-debugger) w, 3:20 eslint(no-dupe-keys) w",
) + rows(f"{CAFE}.js", "1:1 eslint(no-debugger) w")
CLIPPY = rows(
    "src/lib.rs",
    "2:9 unused_variables w, 7:9 unused_variables w, 3:5 clippy::needless_return w,"
    "8:5 clippy::needless_return w, 1:19 clippy::ptr_arg w, 12:5 clippy::len_zero w,"
    "19:13 clippy::collapsible_if w",
)
GO_BUILD = rows("lib/lib.go", "4:8 - e") + rows("main.go", "6:6 - e, 7:2 - e")
GO_VET = rows("main.go", "15:2 assign e, 11:14 printf e")
# The forms that must give the same findings, and those findings.
GROUPS = {
    "pyright pyright-json": rows(
        "src/app.py",
        "16:5 reportCallIssue e, 16:10 reportArgumentType e, 18:12 reportReturnType e,"
        "21:21 reportUndefinedVariable e, 22:1 reportUnusedExpression w",
    ),
    "pylint-text pylint-json pylint-json2": PYLINT,
    "pylint-parseable": without_columns(PYLINT),
    "bandit bandit-json": rows("src/app.py", "2:1 B404 w, 15:5 B602 e, 17:5 B101 w"),
    "mypy-json": MYPY,
    "mypy-notes mypy-notes-pretty": without_columns(MYPY),
    "ruff-github ruff-grouped ruff-json-lines": rows("src/app.py", "1:8 F401 e, 21:21 F821 e")
    + rows(f"{CAFE}.py", "2:8 F401 e"),
    "black": rows(f"{CAFE}.py", "-:- unformatted e") + rows("broken.py", "1:7 invalid-syntax e"),
    "oxlint oxlint-agent oxlint-unix oxlint-json": OXLINT,
    "oxlint-colour": [(*row[:4], "error") if "debugger" in row[3] else row for row in OXLINT],
    "oxlint-syntax oxlint-syntax-agent oxlint-syntax-unix oxlint-syntax-json": rows(
        "broken.js", "1:11 - e"
    ),
    "oxlint-labels-default oxlint-labels-agent oxlint-labels-unix oxlint-labels-json": rows(
        "more/b.ts",
        "23:7 eslint(no-unused-vars) w, 2:3 eslint(no-dupe-keys) w,"
        "12:10 eslint(no-duplicate-case) w, 20:5 eslint(no-unsafe-finally) w,"
        "23:7 eslint(no-const-assign) w, 27:8 eslint(require-yield) w,"
        "30:24 unicorn(no-useless-spread) w, 34:26 unicorn(no-new-array) w",
    ),
    "biome-json": rows(
        "src/app.js",
        "1:7 lint/correctness/noUnusedVariables w, 2:1 lint/suspicious/noDebugger e, -:- format e,"
        "3:20 lint/suspicious/noDuplicateObjectKeys e, 4:7 lint/suspicious/noDoubleEquals e",
    )
    + rows(f"{CAFE}.js", "1:1 lint/suspicious/noDebugger e"),
    "clippy clippy-json": CLIPPY,
    "clippy-deny": [(*row[:4], "error") for row in CLIPPY],
    "clippy-short": with_rule("", CLIPPY),
    **dict.fromkeys(
        ["cargo-check cargo-check-json", "cargo-check-short"],
        rows("src/lib.rs", "7:15 E0433 e, 6:24 E0308 e, 8:9 E0308 e, 15:9 E0308 e, 21:5 E0277 e"),
    ),
    "cargo-fmt rustfmt": rows("src/lib.rs", "-:- rustfmt e"),
    "go-build go-build-json": GO_BUILD,
    "go-vet": with_rule("", GO_VET),
    "go-vet-json": GO_VET,
    "go-vet-types": rows("lib/lib.go", "4:8 - e") + rows("main.go", "6:7 - e"),
    "gofmt": [],
    "golangci-lint golangci-lint-json": rows(
        "main.go", "12:11 errcheck e, 11:14 govet e, 15:2 govet e, 13:2 ineffassign e, 8:6 unused e"
    )
    + rows("more.go", "6:28 staticcheck e"),
    "golangci-lint-types": with_rule("typecheck", GO_BUILD[:1]),
    "golangci-lint-types-json": with_rule("typecheck", GO_BUILD),
    **dict.fromkeys(
        ["rubocop", "rubocop-emacs", "rubocop-json"],  # each quotes names in its own way
        rows(
            "app.rb",
            "1:1 Style/FrozenStringLiteralComment w, 2:3 Lint/UselessAssignment w,"
            "2:12 Style/StringLiterals w, 3:3 Style/RedundantReturn w, 5:121 Layout/LineLength w",
        )
        + rows("broken.rb", "2:1 Lint/Syntax e"),
    ),
    "markdownlint markdownlint-json": rows(
        "README.md",
        "1:- MD022 e, 2:22 MD009 e, 2:14 MD042 e, 2:15 MD059 e, 3:- MD001 e, 3:- MD022 e,"
        "3:- MD022 e, 4:- MD031 e, 4:- MD040 e",
    ),
    "shellcheck-json shellcheck-json1": rows("src/app.sh", "2:6 SC2086 w, 3:1 SC2164 w"),
    "gcc-notes": rows(
        "app.c",
        "3:3 -Wimplicit-function-declaration w, 3:3 -Wbuiltin-declaration-mismatch w,"
        "4:14 -Wint-conversion w, 4:10 - e",
    ),
}
EXPECTED = {name: found for names, found in GROUPS.items() for name in names.split()}


def streams(name):
    paths = [list(FIXTURES.glob(f"*linters/{name}.{stream}")) for stream in ("stdout", "stderr")]
    return [found[0].read_text("utf-8") if found else "" for found in paths]


def recorded(name):
    return read_output(*streams(name), PROJECT).findings


def read(text):
    return read_output(text, "", PROJECT).findings


def every_recorded_finding():
    names = sorted({path.stem for path in FIXTURES.glob("*linters/*")})
    return [finding for name in names for finding in recorded(name)]


def as_version_1(findings):
    return render_baseline(Reading(tuple(findings))).replace('"version": 2', '"version": 1')


def loaded(project, baseline):
    put(Path(baseline_path(str(project), "lint")), baseline)
    return load_baseline(str(project), "lint")


def new_since(project, baseline, findings):
    return compare(Reading(tuple(findings)), loaded(project, baseline), None).new


@pytest.mark.parametrize("name", sorted({path.stem for path in FIXTURES.glob("more_linters/*")}))
def test_real_output_gives_its_findings_on_either_stream_and_with_crlf(name):
    found = [(f.file, f.line, f.column, f.rule, f.severity) for f in recorded(name)]
    assert sorted(found, key=str) == sorted(EXPECTED[name], key=str)
    stdout, stderr = (text.replace("\n", "\r\n") for text in streams(name))
    swapped = read_output(stderr, stdout, PROJECT)
    assert (repr(swapped.findings), swapped.complete) == (repr(recorded(name)), True)


@pytest.mark.parametrize("names", [names for names in GROUPS if " " in names])
def test_the_form_does_not_change_a_message(names):
    assert len({frozenset(each[:5] for each in recorded(name)) for name in names.split()}) == 1


def test_tools_run_one_after_another_are_all_read():
    names = "pyright pylint-text oxlint clippy go-build rubocop bandit mypy-json cargo-fmt"
    found = read("".join(text for name in names.split() for text in streams(name)))
    separately = [finding for name in names.split() for finding in recorded(name)]
    assert sorted(map(repr, found)) == sorted(map(repr, separately))


@pytest.mark.parametrize(
    ("names", "line", "detail"),
    [
        (
            "cargo-check cargo-check-json",
            8,
            "expected `u64`, found `&str`\narguments to this function are incorrect\n"
            "note: function defined here (src/lib.rs:1:8)",
        ),
        (
            "cargo-check cargo-check-json",
            6,
            "expected `String`, found `&str`\nexpected due to this\n"
            'help: try using a conversion method\nlet name: String = "x".to_string();',
        ),
        ("clippy clippy-deny clippy-json", 3, "help: remove `return`\nitems.len()"),
        (
            "tsc-file tsc-pretty",
            4,
            "Types of parameters 'a' and 'a' are incompatible.\n"
            "Type 'string' is not assignable to type 'number'.",
        ),
        (
            "mypy-notes mypy-notes-pretty mypy-json",
            16,
            "Possible overload variants:\ndef pick(value: int) -> int\ndef pick(value: str) -> str",
        ),
        ("mypy-file mypy-pretty", 10, ""),
        ("pyright pyright-json", 18, '"int" is not assignable to "str"'),
        ("ruff-file ruff-json ruff-github ruff-sarif-file", 1, "help: Remove unused import: `os`"),
        (
            "gcc-notes",
            4,
            "expected \u2018int\u2019 but argument is of type \u2018char *\u2019 (app.c:1)",
        ),
        ("gcc", 3, ""),
        ("go-build go-build-json go-vet-types", 6, "have (number)\nwant (int, int)"),
        ("golangci-lint", 12, ""),
        ("oxlint oxlint-agent oxlint-json", 2, "help: Remove the debugger statement"),
        ("shellcheck-file", 2, 'Did you mean: echo "$1" "a.sh:1:2: error: quoted"'),
    ],
)
def test_details(names, line, detail):
    for name in names.split():
        assert next(each.detail for each in recorded(name) if each.line == line) == detail


def test_a_detail_is_bounded_and_names_no_project_folder():
    (finding,) = read("a.ts(1,1): error TS1: bad\n" + f"  see {PROJECT}/b.ts {'x' * 90}\n" * 500)
    assert (finding.detail[:10], len(finding.detail)) == ("see b.ts x", MAX_DETAIL)


def test_a_lint_that_the_source_denies_is_named():
    output = (
        "error: unused import: `a`\n --> a.rs:2:5\n  |\n2 | use a;\n  |     ^\n  |\n"
        "note: the lint level is defined here\n --> a.rs:1:9\n  |\n"
        "1 | #![deny(unused_imports)]\n  |         ^^^^^^^^^^^^^^\n\n"
        "error: unused imports: `b` and `c`\n --> a.rs:3:5\n"
    )
    assert [(each.rule, each.detail) for each in read(output)] == [("unused_imports", "")] * 2


def test_what_rubocop_has_corrected_is_no_finding():
    assert read("a.rb:1:1: C: [Corrected] Style/Not: Use `!`.") == ()


@pytest.mark.parametrize(
    "text",
    [
        '{"level": "error", "file": "a.py", "line": 3, "message": "lost the connection"}',
        '{"severity": "error", "filename": "a.py", "message": "no", "code": 500}',
        '{"messages": [{"role": "user", "message": "hello", "path": "a.py"}]}',
        '{"results": [{"filename": "a.py"}], "files": [{"path": "a.py"}], "comments": ["a"]}',
        '{"diagnostics": [{"message": "slow"}], "a": {"b": [{"message": "c"}]}}',
        "  12:30:45 - error: disk full",
        "schedule:\n  12:30 A1 lunch",
        "::error::The build failed",
        "  x marks the spot\n  ! and so on",
        "goroutine 1 [running]:\nmain.main()\n\t/srv/main.go:8 +0x1d",
        "Diff in opinion:3:",
    ],
)
def test_other_text_gives_no_finding(text):
    assert read_output(text, "", PROJECT) == Reading(text=text.strip())


@pytest.mark.parametrize("name", sorted(path.stem for path in FIXTURES.glob("first_release/*")))
def test_what_the_first_release_recorded_is_not_new(name, project):
    baseline = (FIXTURES / "first_release" / f"{name}.json").read_text("utf-8")
    assert is_as_rendered(baseline)
    found = recorded(name)
    assert new_since(project, baseline, found) == ()
    assert (
        new_since(project, baseline, [each._replace(file=f"b/{each.file}") for each in found]) == ()
    )
    for added in (found[0], found[0]._replace(message="Something else")):
        assert new_since(project, baseline, [*found, added]) == (added,)


@pytest.mark.parametrize(
    ("then", "now"),
    [
        (("a.go", "var-naming", "Bad (revive)"), ("revive", "var-naming: Bad")),
        (("a.py", "W0511", "TODO (later) (fixme)"), ("W0511", "TODO (later)")),
        (("a.rb", "", "C: [Correctable] Style/Long: " + "x" * 400), ("Style/Long", "x" * 400)),
        (("a.js", "", "Bad help: Mend it"), ("", "Bad")),
    ],
)
def test_a_misread_row_of_version_1_is_converted(then, now, project):
    baseline = as_version_1([Finding(then[0], 1, *then[1:])])
    finding = Finding(then[0], 1, *now)
    assert new_since(project, baseline, [finding]) == ()
    assert new_since(project, baseline, [finding, finding]) == (finding,)


def test_a_rightly_read_row_of_version_1_is_left_as_it_is(project):
    findings = [
        *every_recorded_finding(),
        Finding("a.go", 1, "govet", "declared twice (again)"),
        Finding("a.go", 1, "SA4006", "never used (really)"),
        Finding("a.py", 1, "W0511", "TODO (later)", "warning"),
        Finding("a.py", 1, "E0001", "Parsing failed (sorry)"),
        Finding("a.js", 1, "no-undef", "Unknown help: none"),
        Finding("a.ts", 1, "2322", "Wrong type"),
    ]
    version_2 = render_baseline(Reading(tuple(findings)))
    assert loaded(project, as_version_1(findings)) == loaded(project, version_2)


def test_a_row_of_version_2_is_never_converted(project):
    finding = Finding("a.sh", 1, "2086", "Quote it")
    assert new_since(project, render_baseline(Reading((finding,))), [finding]) == ()


def test_what_version_2_recorded_is_still_reported_alike(project):
    frozen = (FIXTURES / "baseline-2.json").read_text("utf-8")
    assert is_as_rendered(frozen)
    current = loaded(project, render_baseline(Reading(tuple(every_recorded_finding()))))
    assert loaded(project, frozen).fingerprints <= current.fingerprints


def test_another_rule_with_the_same_message_is_new(project):
    baseline = render_baseline(Reading((Finding("a.go", 1, "gosec", "unchecked"),)))
    finding = Finding("a.go", 1, "errcheck", "unchecked")
    assert new_since(project, baseline, [finding]) == (finding,)


def test_a_rust_lint_is_the_same_with_and_without_its_name(project):
    named = Finding("a.rs", 1, "dead_code", "function `f` is never used")
    assert new_since(project, render_baseline(Reading((named,))), [named._replace(rule="")]) == ()


@pytest.mark.slow
def test_a_long_report_of_json_lines_is_read_whole():
    item = json.loads(streams("mypy-json")[0].partition("\n")[0])
    reading = read_output(f"{json.dumps(item)}\n" * 25_000, "", PROJECT)
    assert (len(reading.findings), reading.complete) == (25_000, True)


@pytest.mark.parametrize(
    "piece",
    [
        "\n",
        " ",
        "a.go:1:1: x\n\t\n",
        "a.ts:1:1 - error TS1: x\n\n",
        "error: x\n --> a.rs:1:1\n",
        "  a.py:1:1 - error: x\n",
        "  ! x\n   ,-[a.js:1:1]\n",
        ">> Issue: [B1:a] x\n   Severity: Low\n",
        "::error file=",
        "a.py:\n  1:1 ",
    ],
)
def test_repetition_does_not_make_reading_slow(piece):
    started = time.process_time()
    read(f"Diff in --> ,-[ - \n{piece * (300_000 // len(piece))}")
    assert time.process_time() - started < 5


@given(st.data())
def test_damaged_output_never_raises(data):
    text = "".join(streams(data.draw(st.sampled_from(sorted(EXPECTED)))))
    at = data.draw(st.integers(0, len(text)))
    noise = data.draw(st.text('\0\ud800\x1b\n"{}[]:,/\\%-1 é', max_size=5))
    found = read(text[:at] + noise + text[at + data.draw(st.integers(0, 30)) :])
    assert {finding.severity for finding in found} <= {"error", "warning"}


def test_the_output_that_prek_indents_is_read():
    printed = (
        "lint....Failed\n- hook id: lint\n- exit code: 1\n\n"
        "  T201 `print` found\n   --> a.py:1:1\n    |\n\n  Found 1 error.\n"
        "no todo....Failed\n- hook id: todo\n- exit code: 1\n\n  a.py:2:x = 1 # TODO\n"
    )
    findings = read_output(printed, "", "/project", ["a.py"]).findings
    assert sorted((each.line, each.rule) for each in findings) == [(1, "T201"), (2, "")]
