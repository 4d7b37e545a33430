"""The linters of JavaScript and TypeScript."""

import posixpath
import re
import shlex
from functools import lru_cache
from itertools import pairwise

from hookseal.installer.init.linter import Linter, Proposal
from hookseal.installer.init.project import Folder, Project, as_strings, as_table

_JAVASCRIPT = ("*.js", "*.jsx", "*.mjs", "*.cjs")
_TYPESCRIPT = ("*.ts", "*.tsx", "*.mts", "*.cts")
_CODE = (*_JAVASCRIPT, *_TYPESCRIPT, "*.vue", "*.svelte", "*.astro")
_STYLES = ("*.css", "*.scss", "*.less", "*.html", "*.graphql")
_DATA = ("*.json", "*.jsonc", "*.yaml", "*.yml", "*.md", "*.mdx")
_ESLINT_CONFIGS = ("eslint.config.*js", "eslint.config.*ts")
_BIOME_FILES = (*_CODE, "*.json", "*.jsonc", "*.css", "*.graphql")
_BIOME_CONFIGS = ("biome.json", "biome.jsonc", ".biome.json", ".biome.jsonc")
_BIOME_QUIET = "--no-errors-on-unmatched --files-ignore-unknown=true"
_BIOME_LINT = f"biome lint --max-diagnostics=none {_BIOME_QUIET}"
_XO = "xo --reporter json"
_WHY_AT_STOP = "At the stop, since rules that use types load the whole package."
_TYPED_RULES = r"projectService|TypeChecked|type-check(?:ed|ing)|\bproject['\"]?: *(?:true|['\"\[])"


def _biome(folder: Folder, hook: Proposal) -> list[Proposal]:
    part = "linter" if hook.scan else "formatter"
    if any(folder.table(name, part).get("enabled") is False for name in _BIOME_CONFIGS):
        return []
    return [hook]


def _eslint(folder: Folder, hook: Proposal) -> list[Proposal]:
    if folder.names(*_ESLINT_CONFIGS):
        eslint = shlex.join(["eslint", *_feature_flags(folder)])
        hook = hook._replace(command=f"{eslint} --no-warn-ignored {{files}}", scan=f"{eslint} .")
    else:
        # With these older settings eslint lacks --no-warn-ignored, and parses any file it is given.
        files: tuple[str, ...] = _JAVASCRIPT
        if any(above.requires("typescript") for above in folder.upward()):
            files += _TYPESCRIPT
        extensions = ",".join(pattern[1:] for pattern in files)
        hook = hook._replace(files=files, scan=f"eslint --ext {extensions} .")
    if _has_typed_rules(folder.project):
        hook = hook._replace(at_stop=True, timeout=300, remark=_WHY_AT_STOP)
    return [hook]


def _feature_flags(folder: Folder) -> list[str]:
    """Return the `--flag` options from the package's scripts, which eslint's settings may need."""
    for above in folder.upward():
        for words in above.runs("eslint"):
            pairs = pairwise(" ".join(words).replace("--flag=", "--flag ").split())
            if flags := [f"--flag={value}" for option, value in pairs if option == "--flag"]:
                return flags
    return []


@lru_cache(maxsize=1)
def _has_typed_rules(project: Project) -> bool:
    """Return whether any eslint settings use types. Packages share settings, so all count."""
    files = project.files((*_JAVASCRIPT, *_TYPESCRIPT, ".eslintrc*"))
    return any(
        re.search(_TYPED_RULES, project.root.text(file))
        for file in files
        if "eslint" in file and project.folder(posixpath.dirname(file)).is_own
    )


def _oxlint(folder: Folder, hook: Proposal) -> list[Proposal]:
    """Exclude the files that oxlint ignores, since it fails if it ignores all that it is given."""
    patterns = folder.text(".eslintignore").splitlines()
    for name in (".oxlintrc.json", ".oxlintrc.jsonc"):
        patterns += as_strings(folder.table(name).get("ignorePatterns"))
    return [hook._replace(exclude=tuple(patterns))]


def _tsc(folder: Folder, hook: Proposal) -> list[Proposal]:
    if folder.names("deno.json", "deno.jsonc"):
        return []
    if folder.table("tsconfig.json", "compilerOptions").get("checkJs"):
        hook = hook._replace(files=(*hook.files, *_JAVASCRIPT))
    program = "tsc"
    if folder.requires("vue-tsc"):
        program = "vue-tsc"
        hook = hook._replace(files=(*hook.files, "*.vue"))

    hooks = []
    for config in _typescript_projects(folder):
        choice = "" if config == "tsconfig.json" else f" -p {shlex.quote(config)}"
        # Even with --noEmit, an incremental project writes this file.
        build_info = _build_info_path(
            folder.project, re.sub(r"[^\w.]", "-", config.removesuffix(".json"))
        )
        options = (
            f"--noEmit --emitDeclarationOnly false --incremental --tsBuildInfoFile {build_info}"
        )
        hooks.append(hook.running(f"{program}{choice} {options}"))
    return hooks


def _typescript_projects(folder: Folder) -> list[str]:
    """Return the tsconfig files to check. If tsconfig.json only has references, it is left out."""
    settings = folder.table("tsconfig.json")
    references = settings.get("references")
    if not isinstance(references, list):
        return ["tsconfig.json"]
    paths = map(posixpath.normpath, as_strings([as_table(each).get("path") for each in references]))
    # Any other reference is a package, with a tsconfig.json and a run of its own.
    beside = [path for path in paths if path.endswith(".json") and "/" not in path]
    has_no_files = [] in (settings.get("files"), settings.get("include"))
    if has_no_files and not (settings.get("files") or settings.get("include")):
        return beside
    return ["tsconfig.json", *beside]


def _build_info_path(project: Project, stem: str) -> str:
    name = f"{stem}.tsbuildinfo"
    if _git_would_list_node_modules(project):
        return f'"$(git rev-parse --git-path {name})"'
    return f"node_modules/.cache/{name}"


@lru_cache(maxsize=1)
def _git_would_list_node_modules(project: Project) -> bool:
    folders = [each for each in project.folders_with(["tsconfig.json"]) if each.is_own]
    return any(folder.git_would_list("node_modules/.cache/a") for folder in folders)


LINTERS = (
    Linter(
        "prettier",
        Proposal("prettier --write --ignore-unknown {files}", (*_CODE, *_STYLES, *_DATA)),
        configs=(".prettierrc*", "prettier.config.*"),
        sections=(("package.json", "prettier"),),
        package="prettier",
        covers_subfolders=True,
        read_from_cwd=(".prettierignore",),
        formats="javascript",
        pre_commit_ids=("prettier",),
        options="--config= --print-width= --tab-width= --trailing-comma= --use-tabs"
        " --single-quote --no-semi",
    ),
    Linter(
        "biome",
        Proposal(f"biome format --write {_BIOME_QUIET} {{files}}", _BIOME_FILES),
        configs=_BIOME_CONFIGS,
        package="@biomejs/biome",
        formats="javascript",
        pre_commit_ids=("biome-format",),
        adapt=_biome,
    ),
    Linter(
        "oxfmt",
        Proposal("oxfmt --no-error-on-unmatched-pattern {files}", (*_CODE, *_STYLES, *_DATA)),
        configs=(".oxfmtrc.json", ".oxfmtrc.jsonc", "oxfmt.config.*"),
        package="oxfmt",
        formats="javascript",
        pre_commit_ids=("oxfmt",),
    ),
    Linter(
        "biome",
        Proposal(f"{_BIOME_LINT} {{files}}", _BIOME_FILES, scan=f"{_BIOME_LINT} ."),
        configs=_BIOME_CONFIGS,
        package="@biomejs/biome",
        pre_commit_ids=("biome-lint", "biome-check", "biome-ci"),
        adapt=_biome,
    ),
    Linter(
        "oxlint",
        Proposal("oxlint {files}", _CODE, scan="oxlint ."),
        configs=(".oxlintrc.json", ".oxlintrc.jsonc", "oxlint.config.*"),
        package="oxlint",
        script="oxlint",
        pre_commit_ids=("oxlint",),
        options="-c= --config=",
        adapt=_oxlint,
    ),
    Linter(
        "eslint",
        Proposal("eslint {files}", _CODE, scan="eslint .", timeout=60),
        configs=(*_ESLINT_CONFIGS, ".eslintrc*"),
        sections=(("package.json", "eslintConfig"),),
        package="eslint",
        package_is_sign=False,
        pre_commit_ids=("eslint",),
        adapt=_eslint,
    ),
    Linter(
        "xo",
        Proposal(
            f"{_XO} {{files}}",
            (*_JAVASCRIPT, *_TYPESCRIPT),
            _XO,
            at_stop=True,
            timeout=300,
            remark=_WHY_AT_STOP,
        ),
        configs=("xo.config.*", ".xo-config*"),
        sections=(("package.json", "xo"),),
        package="xo",
        pre_commit_ids=("xo",),
    ),
    Linter(
        "tsc",
        Proposal("tsc", (*_TYPESCRIPT, "tsconfig*.json"), scan="tsc", at_stop=True, timeout=300),
        configs=("tsconfig.json",),
        runs_in_each=True,
        manifests=("package.json",),
        pre_commit_ids=("tsc",),
        pinned_as="typescript",
        adapt=_tsc,
    ),
)
