"""The linters of Go."""

import posixpath
import re
from collections import defaultdict

from hookseal.installer.init.linter import Linter, Proposal
from hookseal.installer.init.project import Folder, as_strings, as_table

_FILES = ("*.go",)
_MANIFESTS = ("go.mod", "go.sum")
_GOLANGCI_CONFIGS = (".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json")
# By default it lists only some of its findings, and fails while another copy is running.
_GOLANGCI = (
    "golangci-lint run --fix=false --allow-serial-runners"
    " --max-issues-per-linter=0 --max-same-issues=0 ./..."
)
_COMPILE = "go list -export -test ./..."
_WHY_COMPILE = "Compiles the callers of what was edited too. Unlike go build, it leaves no program."
_TAGS_OF_USUAL_BUILDS = r"linux|darwin|unix|amd64|arm64|cgo|gc|go1\.\d+"


def _uses_golangci(folder: Folder) -> bool:
    return any(
        above.names(*_GOLANGCI_CONFIGS) or above.runs("golangci-lint") for above in folder.upward()
    )


def _golangci_runs_vet(folder: Folder) -> bool:
    tables = [above.table(n) for above in folder.upward() for n in above.names(*_GOLANGCI_CONFIGS)]
    linters = as_table(tables[0].get("linters")) if tables else {}
    if "govet" in as_strings(linters.get("enable")):
        return True
    if "govet" in as_strings(linters.get("disable")):
        return False
    return not linters.get("disable-all") and linters.get("default") not in ("none", "fast")


def _is_skipped_by_go(path: str) -> bool:
    """Return whether `./...` leaves a folder out because of its name."""
    return any(part.startswith(("_", ".")) for part in path.split("/"))


def _golangci(folder: Folder, hook: Proposal) -> list[Proposal]:
    if _is_skipped_by_go(folder.path) or not _uses_golangci(folder):
        return []
    if not folder.project.checkout:
        return [hook]
    cache = 'GOLANGCI_LINT_CACHE="$(git rev-parse --absolute-git-dir)/golangci-lint"'
    remark = "A cache for each worktree: a shared one gives findings with another's paths."
    return [hook.running(f"{cache} {hook.command}")._replace(remark=remark, program=hook.linter)]


def _vet(folder: Folder, hook: Proposal) -> list[Proposal]:
    if _is_skipped_by_go(folder.path) or (_uses_golangci(folder) and _golangci_runs_vet(folder)):
        return []
    return [hook._replace(exclude=_not_built(folder))]


def _compile(folder: Folder, hook: Proposal) -> list[Proposal]:
    """Return the hook that compiles the module, unless golangci-lint does that already."""
    if _is_skipped_by_go(folder.path) or _uses_golangci(folder):
        return []
    return [hook._replace(exclude=_not_built(folder))]


def _not_built(module: Folder) -> tuple[str, ...]:
    """Return patterns for the folders that `./...` leaves out. go vet may fail if given one."""
    packages = defaultdict(list)
    for file in module.files_below(_FILES):
        name = posixpath.relpath(file, module.path or ".")
        packages[posixpath.dirname(name)].append(name)
    patterns = []
    for package, names in packages.items():
        if _is_skipped_by_go(package):
            patterns += ["_*/", ".*/"]
        elif package and all(_needs_a_tag(module.text(name)) for name in names):
            patterns.append(f"/{package}/*.go")
    return tuple(dict.fromkeys(patterns))


def _needs_a_tag(source: str) -> bool:
    found = re.search(r"(?m)^//go:build ([\w.]+)(?: &&[^|\n]*)?$", source)
    return found is not None and not re.fullmatch(_TAGS_OF_USUAL_BUILDS, found[1])


LINTERS = (
    Linter(
        "gofmt",
        Proposal("gofmt -w {files}", _FILES),
        configs=("go.mod",),
        covers_subfolders=True,
        pre_commit_ids=("go-fmt", "gofmt"),
    ),
    Linter(
        "go vet",
        Proposal("go vet {dirs}", _FILES, scan="go vet ./...", timeout=120),
        configs=("go.mod",),
        runs_in_each=True,
        pre_commit_ids=("go-vet", "go-vet-mod", "go-vet-repo-mod"),
        adapt=_vet,
    ),
    Linter(
        "go list",
        Proposal(_COMPILE, _FILES, scan=_COMPILE, at_stop=True, timeout=300, remark=_WHY_COMPILE),
        configs=("go.mod",),
        runs_in_each=True,
        manifests=_MANIFESTS,
        adapt=_compile,
    ),
    Linter(
        "golangci-lint",
        Proposal(_GOLANGCI, _FILES, scan=_GOLANGCI, at_stop=True, timeout=300),
        configs=("go.mod",),
        runs_in_each=True,
        manifests=(*_MANIFESTS, *_GOLANGCI_CONFIGS[:2]),
        pre_commit_ids=("golangci-lint", "golangci-lint-full", "golangci-lint-mod"),
        adapt=_golangci,
    ),
)
