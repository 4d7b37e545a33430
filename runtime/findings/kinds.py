"""What linters have in common, as data: kinds of findings, suppressions and settings files."""

import re

from hookseal.adapters.calls import Finding

# The rules for something that is declared and never used, without any plugin's prefix.
_UNUSED_RULES = {
    "ruff and flake8": r"F401|F841|F842|RUF059|ARG00[1-5]|B007|PYI0(?:18|46|47|49)",
    "pylint": r"W061[1-4]|W0641|W0238|(?:possibly-)?unused-(?:import|variable|argument)"
    r"|unused-(?:wildcard-import|private-member)",
    "pyright": r"reportUnused(?:Import|Variable|Function|Class)",
    "eslint and oxlint": r"no-unused-(?:vars|imports|private-class-members)",
    "tsc": r"(?:TS)?6(?:133|138|192|196|198|199|205)",
    "biome": r"noUnused(?:Imports|Variables|FunctionParameters|PrivateClassMembers)",
    "golangci-lint": r"unused|deadcode|varcheck|structcheck|U1000",
    "rustc and clippy": r"dead_code|unused_(?:imports|variables|macros|mut)",
    "gcc and clang": r"-Wunused-(?:variable|but-set-variable|function|parameter)",
    "shellcheck": r"SC2034|SC2329",
    "rubocop": r"UselessAssignment|Unused(?:Method|Block)Argument",
}
# The same, for output that has no rule. A message starts so.
_UNUSED_MESSAGES = {
    "pyflakes": r"\S+(?: as \S+)? imported but unused|local variable \S+ is assigned to but never",
    "go": r'"[^"]+" imported (?:as \S+ )?and not used|(?:\S+ )?declared (?:and|but) not used',
    "rustc": r"unused (?:imports?|variable|macro definition): |variable does not need to be mutable"
    r"|[a-z ]+ `.+` (?:is|are) never (?:used|read|constructed)$",
    "pyright": r'(?:Import|Variable|Function|Class) "[^"]+" is not accessed',
}

# The findings after which a checker gives up on a file, or on all that depends on it.
_HIDING_RULES = {
    "ruff, flake8 and pylint": r"invalid-syntax|E999|E0001|syntax-error",
    "mypy and pyright": r"syntax|import-not-found|import-untyped|reportMissingImports",
    "tsc": r"(?:TS)?(?:1\d{3}|2307|6305|7016)",
    "rustc": r"E0\d{3}",
    "golangci-lint": r"typecheck",
    "others": r"parse|SC107[23]|Lint/Syntax",
}
# The same, for a finding that has no rule. A message starts so.
_HIDING_MESSAGES = {
    "any": r"(?i:syntax ?error|parsing error|invalid syntax|expected |unexpected token)",
    "mypy": r"Duplicate module named",
    "go": r"undefined|cannot |not enough |too many |missing |invalid operation|could not import"
    r'|declared and not used|"[^"]+" imported|\S+ (?:redeclared|undefined)',
    "rustc": r"(?:this file contains an |mismatched closing |unexpected closing )",
}

# What follows the sign that starts a comment.
_SUPPRESSING_COMMENTS = {
    "python": r"(?i:(?:ruff: *|flake8[:=] *)?noqa)\b|(?:type|pyright|ty|pyrefly): *ignore\b"
    r"|pyright: *(?:basic\b|report\w+ *= *(?:false|none))"
    r"|mypy: *(?:ignore-errors|disable-error-code)"
    r"|ruff: *(?:disable|ignore|file-ignore)\b|pylint: *(?:disable|skip-file)|pyre-(?:ignore|fixme)"
    r"|nosec\b",
    "javascript": r"(?:eslint|oxlint|stylelint)-disable|eslint +[\w@/-]+: *[\"']?(?:off|0)\b"
    r"|@ts-(?:ignore|expect-error|nocheck)\b|(?:biome|deno-lint)-ignore|tslint:disable",
    "go": r"nolint\b|lint:(?:file-)?ignore\b|revive:disable|#nosec\b",
    "others": r"shellcheck +disable=|rubocop: *(?:disable|todo)\b|NOLINT|NOSONAR|nosemgrep\b"
    r"|(?:swiftlint:|markdownlint-|yamllint )disable|hadolint +ignore="
    r"|@phpstan-ignore|phpcs:ignore",
}
_SUPPRESSING_CODE = {
    "rust": r"#!?\[(?:cfg_attr\([^\]]{0,200}, *)?(?:allow|expect)\(",
    "java and kotlin": r"@(?:file:)?Suppress(?:Warnings)?\(",
    "c and c#": r"#pragma +(?:warning[ (]+disable|(?:GCC|clang) diagnostic ignored)",
}
_COMMENT_START = r"(?:#|//|/\*|<!--|^[ \t]*+\*)[ \t*]{0,8}"

# The files that hold nothing but a linter's settings.
_SETTINGS_FILES = {
    "python": r"\.?(?:ruff\.toml|mypy\.ini|pylintrc(?:\.toml)?)|\.flake8|\.bandit"
    r"|pyrightconfig\.json|(?:ty|pyrefly)\.toml",
    "javascript": r"\.(?:eslint|oxlint|stylelint)(?:rc(?:\.\w+)?|ignore)"
    r"|(?:eslint|oxlint|stylelint)\.config\.\w+|\.?biome\.jsonc?|[tj]sconfig(?:\.[\w.-]+)?\.json",
    "go": r"\.golangci\.\w+|staticcheck\.conf",
    "others": r"\.?clippy\.toml|\.?shellcheckrc|\.rubocop(?:_todo)?\.yml|\.clang-tidy"
    r"|\.markdownlint[\w.-]*|\.yamllint(?:\.ya?ml)?",
}
_IN_INI = r"flake8(?::.*)?|mypy(?:-.*)?|pylint(?:\..*)?|pycodestyle"
# The files that linters share with other tools, and the linters' tables there.
_SETTINGS_TABLES = {
    "pyproject.toml": r"tool\.(?:ruff|mypy|(?:based)?pyright|pylint|flake8|ty|pyrefly|bandit)",
    "Cargo.toml": r"(?:workspace\.)?lints",
    "package.json": r"eslintConfig|eslintIgnore|stylelint",
    "deno.json": r"lint|compilerOptions",
    "setup.cfg": _IN_INI,
    "tox.ini": _IN_INI,
}


def is_unused(finding: Finding) -> bool:
    """Return whether a finding is about an import, a variable or the like that nothing uses."""
    # As in `@typescript-eslint/no-unused-vars` and oxlint's `eslint(no-unused-vars)`.
    rule = re.split(r"[/(]", finding.rule.removesuffix(")"))[-1]
    return bool(
        re.fullmatch(_any_of(_UNUSED_RULES), rule)
        or re.match(_any_of(_UNUSED_MESSAGES), finding.message)
    )


def hides_others(finding: Finding) -> bool:
    """Return whether a finding is a syntax error or the like, behind which others go unseen."""
    if finding.rule:
        return re.fullmatch(_any_of(_HIDING_RULES), finding.rule) is not None
    return re.match(_any_of(_HIDING_MESSAGES), finding.message) is not None


def suppresses(line: str) -> bool:
    """Return whether a line has a comment or an attribute that tells a linter to keep quiet."""
    comment = _COMMENT_START + _any_of(_SUPPRESSING_COMMENTS)
    return re.search(f"{comment}|{_any_of(_SUPPRESSING_CODE)}", line) is not None


def changes_linter_settings(name: str, earlier: str, present: str) -> bool:
    """Return whether a file's two texts differ in a linter's settings. No file is an empty text."""
    name = re.split(r"[/\\]", name)[-1]
    if name in _SETTINGS_TABLES:
        return _linter_tables(name, earlier) != _linter_tables(name, present)
    is_settings_file = re.fullmatch(_any_of(_SETTINGS_FILES), name) is not None
    return is_settings_file and earlier.split() != present.split()


def _any_of(patterns: dict[str, str]) -> str:
    return f"(?:{'|'.join(patterns.values())})"


def _linter_tables(name: str, text: str) -> dict[str, object]:
    """Return the linters' tables in a shared file. No linter gets any from a damaged file."""
    try:
        tables = _tables(name, text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return {key: each for key, each in tables.items() if re.fullmatch(_SETTINGS_TABLES[name], key)}


def _tables(name: str, text: str) -> dict[str, object]:
    """Return a file's values at the first two levels, by their dotted names."""
    if name.endswith(".toml"):
        import tomllib

        top = tomllib.loads(text)
    elif name.endswith(".json"):
        import json

        top = json.loads(text)
    else:
        return _ini_sections(text)
    tables = dict(top) if isinstance(top, dict) else {}
    for key, table in list(tables.items()):
        if isinstance(table, dict):
            tables.update({f"{key}.{inner}": value for inner, value in table.items()})
    return tables


def _ini_sections(text: str) -> dict[str, object]:
    """Return the words in each section, without those of comment lines."""
    _, *parts = re.split(r"(?m)^\[([^\]\n]+)\]", re.sub(r"(?m)^[ \t]*[#;].*", "", text))
    return {name: body.split() for name, body in zip(parts[::2], parts[1::2], strict=True)}
