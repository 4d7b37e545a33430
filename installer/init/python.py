"""The linters of Python."""

import os
import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from hookseal.installer.init.linter import Linter, Proposal, scanning_each_file
from hookseal.installer.init.project import Folder, as_strings
from hookseal.installer.init.regex_patterns import patterns_for
from hookseal.runtime.process.folders import upward_from
from hookseal.runtime.project import globs

_FILES = ("*.py", "*.pyi")
# The word is also a colour, and a profile of isort's.
_RUNS_BLACK = r"(?<!profile )(?<!profile=)black(?= +[-.$\w{]|@)"
_TY = "ty check --output-format concise"
_PYREFLY = "pyrefly check --output-format github"
_RUFF_OPTIONS = "--config= --line-length= --target-version= --preview"
_RULE_OPTIONS = "--select= --extend-select= --ignore= --extend-ignore="
_RUFF_CONFIGS = ("ruff.toml", ".ruff.toml")


def ruff_settings(folder: Folder) -> list[dict[str, Any]]:
    return [folder.table("pyproject.toml", "tool", "ruff"), *map(folder.table, _RUFF_CONFIGS)]


def _black(folder: Folder, hook: Proposal) -> list[Proposal]:
    """Pass black's excludes as `--force-exclude`, the only kind that it applies to named files."""
    table = folder.table("pyproject.toml", "tool", "black")
    settings = {key.replace("_", "-"): value for key, value in table.items()}
    regexes = as_strings([settings.get("exclude"), settings.get("extend-exclude")])
    if not any(regexes):
        return [hook]
    regexes += as_strings(settings.get("force-exclude"))
    option = shlex.quote("|".join(_on_one_line(regex) for regex in regexes if regex.strip()))
    return [hook._replace(command=f"black -q --force-exclude={option} {{files}}")]


def _on_one_line(regex: str) -> str:
    """Return a regex on one line. black reads a regex of several lines in verbose mode."""
    if "\n" in regex or regex.startswith("(?x)"):
        return re.sub(r"(?<!\\)(?:#.*|\s)", "", regex).removeprefix("(?x)")
    return regex


def _flake8(folder: Folder, hook: Proposal) -> list[Proposal]:
    """Copy flake8's excludes to the hook, since flake8 does not apply them to named files."""
    excluded = []
    for name in ("setup.cfg", "tox.ini", ".flake8"):
        settings = folder.table(name, "flake8")
        for key in ("exclude", "extend-exclude", "extend_exclude"):
            excluded += re.findall(r"[^,\s]+", re.sub(r"#.*", "", settings.get(key, "")))
    # Its `*` also stands for slashes.
    patterns = tuple(re.sub(r"^\*/", "**/", pattern) for pattern in excluded)
    return scanning_each_file(folder, hook._replace(exclude=patterns))


def _mypy(folder: Folder, hook: Proposal) -> list[Proposal]:
    settings = (
        folder.table("mypy.ini", "mypy")
        or folder.table(".mypy.ini", "mypy")
        or folder.table("pyproject.toml", "tool", "mypy")
        or folder.table("setup.cfg", "mypy")
    )
    exclude = patterns_for(as_strings(settings.get("exclude"))) or ()
    hook = hook._replace(exclude=tuple(exclude))
    if any(settings.get(key) for key in ("files", "packages", "modules")):
        return [hook.running("mypy")]
    targets = _targets(folder, "mypy") or _paths_without_duplicate_modules(folder, exclude)
    return [hook.running(shlex.join(["mypy", *targets]))]


def _paths_without_duplicate_modules(folder: Folder, exclude: Sequence[str]) -> list[str]:
    """Return paths without two modules of one name, at which mypy would stop and check nothing."""
    files = [posixpath.relpath(each, folder.path or ".") for each in folder.files_below(["*.py"])]
    packages = {posixpath.dirname(each) for each in files if each.endswith("/__init__.py")}
    members = {""} | {
        posixpath.dirname(posixpath.relpath(each, folder.path or "."))
        for each in folder.files_below(["pyproject.toml"])
    }
    modules = defaultdict(list)  # by the file or folder at the top of their workspace member
    for file in files:
        if not file.startswith(".") and not globs.matches(file, exclude):
            above = upward_from(file)
            start = next(each for each in above[1:] if each not in packages)
            top = next(each for each in above if posixpath.dirname(each) in members)
            modules[top].append(file.removeprefix(f"{start}/"))

    targets = []
    seen: set[str] = set()
    for top in sorted(modules, key=lambda e: (posixpath.basename(e) != "src", e not in packages)):
        names = modules[top]
        if len(set(names)) == len(names) and seen.isdisjoint(names):
            targets.append(top)
            seen.update(names)
    has_built_copy = os.path.isdir(folder.full_path("build/lib"))
    if targets and (has_built_copy or len(targets) < len(modules)):
        return targets
    return ["."]


def _pyright(folder: Folder, hook: Proposal) -> list[Proposal]:
    in_pyproject = ("pyproject.toml", "tool", "pyright")
    settings = folder.table("pyrightconfig.json") or folder.table(*in_pyproject)
    # basedpyright reads pyright's settings too.
    is_based = any(
        it.requires("basedpyright") or "basedpyright" in it.table("pyproject.toml", "tool")
        for it in folder.upward()
    )
    program = "basedpyright" if is_based else "pyright"
    settings = settings or folder.table("pyproject.toml", "tool", program)
    targets = [] if settings.get("include") else _targets(folder, program)
    return [hook.running(shlex.join([program, *targets]))]


def _on_the_scripts_paths(folder: Folder, hook: Proposal) -> list[Proposal]:
    targets = _targets(folder, f"{hook.linter} check")
    return [hook.running(" ".join([hook.command, *map(shlex.quote, targets)]))]


def _targets(folder: Folder, program: str) -> list[str]:
    """Return the paths that the project's scripts give a program. Others may not pass."""
    for words in folder.runs(program):
        targets = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if re.fullmatch(r"\w[\w./-]*", word)
            and not re.search(r"(?:exclude|dir|report)$", before)
            and _holds_python(folder, word)
        ]
        if targets:
            return targets
    return []


def _holds_python(folder: Folder, name: str) -> bool:
    path = posixpath.normpath(posixpath.join(folder.path, name))
    return any(f"{file}/".startswith(f"{path}/") for file in folder.files_below(_FILES))


LINTERS = (
    # Many projects lint with ruff and format with something else, or with nothing.
    Linter(
        "ruff",
        Proposal("ruff format --force-exclude {files}", _FILES),
        sections=(
            ("pyproject.toml", "tool", "ruff", "format"),
            *((name, "format") for name in _RUFF_CONFIGS),
        ),
        package="ruff",
        package_is_sign=False,
        script="ruff format",
        covers_subfolders=True,
        formats="python",
        pre_commit_ids=("ruff-format",),
        options=_RUFF_OPTIONS,
    ),
    Linter(
        "black",
        Proposal("black -q {files}", _FILES),
        sections=(("pyproject.toml", "tool", "black"),),
        package="black",
        script=_RUNS_BLACK,
        formats="python",
        pre_commit_ids=("black", "black-jupyter"),
        options="--config= -l= --line-length= -t= --target-version= --preview"
        " -S --skip-string-normalization -C --skip-magic-trailing-comma",
        adapt=_black,
    ),
    Linter(
        "ruff",
        Proposal(
            "ruff check --no-fix --force-exclude {files}",
            (*_FILES, "*.ipynb"),
            scan="ruff check --no-fix .",
        ),
        configs=_RUFF_CONFIGS,
        sections=(("pyproject.toml", "tool", "ruff"),),
        package="ruff",
        script="ruff",
        covers_subfolders=True,
        pre_commit_ids=("ruff", "ruff-check"),
        options=f"{_RUFF_OPTIONS} {_RULE_OPTIONS}",
    ),
    Linter(
        "flake8",
        Proposal("flake8 {files}", ("*.py",), scan="flake8 .", timeout=120),
        configs=(".flake8",),
        sections=(("setup.cfg", "flake8"), ("tox.ini", "flake8")),
        package="flake8",
        script="flake8",
        pre_commit_ids=("flake8",),
        options=f"--config= --max-line-length= --max-complexity= {_RULE_OPTIONS}",
        adapt=_flake8,
    ),
    Linter(
        "pylint",
        Proposal("pylint {files}", ("*.py",), scan="pylint .", at_stop=True, timeout=300),
        configs=("pylintrc", ".pylintrc", "pylintrc.toml", ".pylintrc.toml"),
        sections=(("pyproject.toml", "tool", "pylint"),),
        package="pylint",
        script="pylint",
        pre_commit_ids=("pylint",),
        options="--rcfile= -d= --disable= -E --errors-only",
        adapt=scanning_each_file,
    ),
    Linter(
        "mypy",
        Proposal("mypy .", _FILES, scan="mypy .", at_stop=True, timeout=300),
        configs=("mypy.ini", ".mypy.ini"),
        sections=(("pyproject.toml", "tool", "mypy"), ("setup.cfg", "mypy")),
        package="mypy",
        script="mypy",
        manifests=("pyproject.toml", "mypy.ini", ".mypy.ini"),
        pre_commit_ids=("mypy",),
        options="--config-file= --strict --ignore-missing-imports --explicit-package-bases",
        adapt=_mypy,
    ),
    Linter(
        "pyright",
        Proposal("pyright", _FILES, scan="pyright", at_stop=True, timeout=300),
        configs=("pyrightconfig.json",),
        sections=(
            ("pyproject.toml", "tool", "pyright"),
            ("pyproject.toml", "tool", "basedpyright"),
        ),
        package="(?:based)?pyright",
        script="(?:based)?pyright",
        manifests=("pyproject.toml", "pyrightconfig.json"),
        pre_commit_ids=("pyright", "basedpyright"),
        adapt=_pyright,
    ),
    Linter(
        "ty",
        Proposal(_TY, _FILES, scan=_TY, at_stop=True, timeout=300),
        configs=("ty.toml",),
        sections=(("pyproject.toml", "tool", "ty"),),
        package="ty",
        script="ty check",
        manifests=("pyproject.toml", "ty.toml"),
        pre_commit_ids=("ty",),
        adapt=_on_the_scripts_paths,
    ),
    Linter(
        "pyrefly",
        Proposal(_PYREFLY, _FILES, scan=_PYREFLY, at_stop=True, timeout=300),
        configs=("pyrefly.toml",),
        sections=(("pyproject.toml", "tool", "pyrefly"),),
        package="pyrefly",
        script="pyrefly check",
        manifests=("pyproject.toml", "pyrefly.toml"),
        pre_commit_ids=("pyrefly", "pyrefly-check"),
        adapt=_on_the_scripts_paths,
    ),
)
