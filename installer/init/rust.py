"""The linters of Rust."""

import posixpath

from hookseal.installer.init.linter import Linter, Proposal
from hookseal.installer.init.project import Folder, as_strings, is_below

_FILES = ("*.rs",)
_MANIFEST = "Cargo.toml"


def _workspace_of(crate: Folder) -> Folder:
    """Return the root of a crate's workspace, or else the crate itself."""
    for above in crate.upward():
        if "workspace" not in above.table(_MANIFEST):
            continue
        left_out = as_strings(above.table(_MANIFEST, "workspace").get("exclude"))
        paths = [posixpath.normpath(posixpath.join(above.path, each)) for each in left_out]
        if not any(crate.path == path or is_below(crate.path, path) for path in paths):
            return above
    return crate


def _rustfmt(crate: Folder, hook: Proposal) -> list[Proposal]:
    if "package" not in crate.table(_MANIFEST):
        return []
    edition = crate.table(_MANIFEST, "package").get("edition")
    if isinstance(edition, dict):
        edition = _workspace_of(crate).table(_MANIFEST, "workspace", "package").get("edition")
    if not str(edition).isdigit():
        edition = "2015"  # as for cargo
    return [hook._replace(command=hook.command.replace("EDITION", str(edition)))]


def _clippy(folder: Folder, hook: Proposal) -> list[Proposal]:
    is_fuzzer = "cargo-fuzz" in folder.table(_MANIFEST, "package", "metadata")
    if is_fuzzer or _workspace_of(folder) is not folder:
        return []
    targets = "--tests" if _has_nightly_benches(folder) else "--all-targets"
    command = f"cargo clippy -q --workspace {targets}"
    if folder.git_would_list("target/debug"):
        command += ' --target-dir "$(git rev-parse --git-path cargo-target)"'
    if folder.git_would_list("Cargo.lock"):
        if folder.names("Cargo.lock"):
            command += " --locked"
        else:
            command = f"test -e Cargo.lock || trap 'rm -f Cargo.lock' EXIT; {command}"
    # As an error, one old lint would hide the findings of all the crates after its own.
    return [hook.running(f"{command} -- --cap-lints warn")]


def _has_nightly_benches(folder: Folder) -> bool:
    benches = [file for file in folder.files_below(_FILES) if "benches" in file.split("/")]
    return any("#![feature(" in folder.project.root.text(file) for file in benches)


LINTERS = (
    Linter(
        "rustfmt",
        Proposal(
            "rustfmt --edition EDITION --config skip_children=true {files}",
            _FILES,
            remark="Without skip_children it would also rewrite the modules that a file declares.",
        ),
        configs=(_MANIFEST,),
        runs_in_each=True,
        pre_commit_ids=("fmt", "rustfmt", "cargo-fmt"),
        adapt=_rustfmt,
    ),
    Linter(
        "clippy",
        # It exits 0 for warnings.
        Proposal(
            "cargo clippy",
            (*_FILES, _MANIFEST),
            scan="cargo clippy",
            at_stop=True,
            fail_on_output=True,
            timeout=300,
            program="cargo-clippy",
        ),
        configs=(_MANIFEST,),
        pre_commit_ids=("clippy", "cargo-clippy", "cargo-check"),
        adapt=_clippy,
    ),
)
