"""What hookseal asks of git about a checkout's files. This is the only module that runs it."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from hookseal.adapters.folders import checkout_root, home_folder, is_worktree
from hookseal.adapters.worktrees import git_folder_of

SECONDS = 4
# Git sets these for its own hooks. They would make it answer for another folder than ours.
LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
# No file monitor, since a repository's config could name any program as that.
_GIT = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false")
_STATUS = "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=all"
_MAX_PATHS_IN_COMMAND = 50
_LINK_MODE, _SUBMODULE_MODE = "120000", "160000"
_BRINGS_COMMITS = ("checkout", "pull", "merge", "rebase", "reset", "revert", "cherry-pick")
_DEPENDENCY_FOLDERS = ("node_modules", "__pycache__", "venv")


class GitError(Exception):
    """git failed, or was too slow."""


class Status:
    """What one `git status` says, with absolute paths."""

    def __init__(self) -> None:
        self.head = ""
        self.dirty: list[str] = []  # untracked and deleted files too, and those in submodules
        self.committed: list[str] = []  # in submodules, since the commit that HEAD records
        self.ignored: list[str] = []  # files, and directories that are ignored whole
        self.is_merging = False  # a merge has begun, or something else has left conflicts


class Checkout:
    """The files below `folder` in the git checkout at `root`. Its methods raise GitError."""

    def __init__(self, root: str, folder: str, env: Mapping[str, str]) -> None:
        self.root = root
        self.folder = folder
        self.env = env

    def run(
        self,
        *arguments: str,
        stdin: str = "",
        index: str = "",
        may_find_none: bool = False,
        has_patterns: bool = False,
    ) -> str:
        """Run git in the folder, and return what it prints.

        `index` is an index file to use in place of the checkout's. `may_find_none` is for a
        search, which exits 1 if nothing matches. With `has_patterns`, paths are pathspecs.
        """
        import subprocess  # which a guard with no script does without

        env = {name: value for name, value in self.env.items() if name not in LOCATION_VARIABLES}
        if index:
            env["GIT_INDEX_FILE"] = index
        command: Sequence[str] = [*_GIT, *arguments]
        if not has_patterns and arguments[0] != "check-ignore":  # which refuses this
            env["GIT_LITERAL_PATHSPECS"] = "1"
        try:
            if os.name == "nt":
                from hookseal.adapters.programs import command_to_start

                command = command_to_start([*command], env, self.folder)
            done = subprocess.run(
                command,
                cwd=self.folder,
                env=env,
                input=os.fsencode(stdin),
                capture_output=True,
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise GitError(f"git took longer than {SECONDS} seconds") from None
        except (OSError, ValueError) as error:
            raise GitError(f"git did not start ({getattr(error, 'strerror', error)})") from None
        if done.returncode > may_find_none or done.returncode < 0:
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0][:200]
            raise GitError(f"git failed ({cause or f'exit code {done.returncode}'})")
        return os.fsdecode(done.stdout)

    def _records(self, *arguments: str, stdin: str = "", may_find_none: bool = False) -> list[str]:
        """Return the records that a command prints with `-z`."""
        output = self.run(*arguments, stdin=stdin, may_find_none=may_find_none)
        return [record for record in output.split("\0") if record]

    def _path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.root, name))

    def _inner(self, root: str) -> Checkout:
        return Checkout(root, root, self.env)

    # Commits

    def head(self) -> str:
        """Return the commit that is checked out; empty before the first, or if git fails."""
        try:
            return self.run("rev-parse", "--quiet", "--verify", "HEAD").strip()
        except GitError:
            return ""

    def has_moved_without_a_commit(self, since: str) -> bool:
        """Return whether the reflog shows a checkout, a pull or the like since that commit."""
        options = ("-n500", "--no-show-signature", "--format=%H %gs")
        lines = self.run("log", "--walk-reflogs", *options, "HEAD", "--").splitlines()
        entries = [line.partition(" ") for line in lines]
        for (new, _, action), (old, _, _) in zip(
            entries, [*entries[1:], ("", "", "")], strict=False
        ):
            if old != new and action.startswith(_BRINGS_COMMITS):
                return True
            if old == since:
                break
        return False

    def committed_since(self, commit: str) -> list[str]:
        """Return the files that differ between a commit and HEAD. With no commit, that is all."""
        if not commit:
            names = self._records("ls-tree", "-r", "-z", "--name-only", "--full-name", "HEAD")
            return list(map(self._path, names))
        options = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
        fields = self._records("diff-tree", *options, commit, "HEAD", "--", ".")
        files = []
        for summary, name in zip(fields[::2], fields[1::2], strict=False):
            _, new_mode, old_commit, *_ = summary.split()
            if new_mode == _SUBMODULE_MODE:
                files += self._status_of_submodule(name, old_commit).committed
            else:
                files.append(self._path(name))
        return files

    def committed_contents(self, commit: str, files: Collection[str]) -> dict[str, bytes]:
        """Return the bytes that a checkout of the commit would give each of these files.

        A file in a submodule comes from that submodule's HEAD. A file that is not in the commit,
        or is a link there, is left out.
        """
        by_root: dict[str, list[str]] = {}
        for file in files:
            if inner := checkout_of(os.path.dirname(file), self.env):
                by_root.setdefault(inner.root, []).append(file)
        contents: dict[str, bytes] = {}
        for root, its_files in by_root.items():
            inner = self._inner(root)
            if its_commit := commit if root == self.root else inner.head():
                contents |= inner._checked_out(its_commit, its_files)
        return contents

    def _checked_out(self, commit: str, files: list[str]) -> dict[str, bytes]:
        """Check the files out into a temporary folder, so that git converts their line endings."""
        import tempfile

        wanted = {os.path.relpath(file, self.root).replace(os.sep, "/") for file in files}
        only = sorted(wanted) if len(wanted) <= _MAX_PATHS_IN_COMMAND else []
        entries = {
            name: entry
            for entry in self._records("ls-tree", "-r", "-z", commit, "--", *only)
            if entry.startswith("100") and (name := entry.partition("\t")[2]) in wanted
        }
        contents: dict[str, bytes] = {}
        if not entries:
            return contents
        with tempfile.TemporaryDirectory() as folder:
            index, listed = os.path.join(folder, "index"), _as_records(entries.values())
            self.run("update-index", "-z", "--index-info", stdin=listed, index=index)
            self.run("checkout-index", "--all", f"--prefix={folder}/files/", index=index)
            for name in entries:
                with open(os.path.join(folder, "files", name), "rb") as file:
                    contents[self._path(name)] = file.read()
        return contents

    # The working tree

    def status(self, with_ignored: bool = False) -> Status:
        """Return HEAD and the files that differ from it."""
        ignored = ["--ignored=matching"] if with_ignored else []
        status = Status()
        for line in self._records(
            *_STATUS.split(), *ignored, "--ignore-submodules=none", "--", "."
        ):
            if line.startswith("# branch.oid ") and not line.endswith("(initial)"):
                status.head = line.split()[-1]
            elif line.startswith("? "):
                status.dirty += self._untracked(line[2:])
            elif line.startswith("! "):
                status.ignored.append(self._path(line[2:]))
            elif line.startswith("u "):
                status.is_merging = True
                status.dirty.append(self._path(line.split(" ", 10)[10]))
            elif line.startswith("1 "):
                self._add_changed(line.split(" ", 8), status)
        # Whatever holds a repository's references, these are files.
        for sign in ("MERGE_HEAD", "SQUASH_MSG"):
            status.is_merging |= os.path.exists(os.path.join(git_folder_of(self.root), sign))
        return status

    def _add_changed(self, fields: list[str], status: Status) -> None:
        if fields[2].startswith("S"):
            inner = self._status_of_submodule(fields[8], recorded_commit=fields[6])
            status.dirty += inner.dirty
            status.committed += inner.committed
        else:
            status.dirty.append(self._path(fields[8]))

    def _untracked(self, name: str) -> list[str]:
        path = self._path(name)
        if not name.endswith("/"):
            return [path]
        # git names only the folder of a nested repository. A worktree there is another session's.
        if is_worktree(path) or not _is_repository(path):
            return []
        return self._inner(path).status().dirty

    def _status_of_submodule(self, name: str, recorded_commit: str) -> Status:
        if not _is_repository(self._path(name)):
            return Status()
        submodule = self._inner(self._path(name))
        status = submodule.status()
        if status.head and status.head != recorded_commit and recorded_commit.strip("0"):
            with suppress(GitError):  # the recorded commit has not been fetched
                status.committed += submodule.committed_since(recorded_commit)
        return status

    def unwatched_files(self) -> list[str]:
        """Return the tracked files whose content may change without `git status` saying so.

        Those are links, and files that are marked `assume-unchanged` or `skip-worktree`.
        """
        entries = self._records("ls-files", "-z", "-v", "--stage", "--full-name")
        unwatched = [each for each in entries if not each.startswith(("H 10", "H 16", "M "))]
        return [self._path(entry.partition("\t")[2]) for entry in unwatched]

    def untracked_paths(self, only_ignored: bool) -> list[str]:
        """Return the files that git does not track, and folders that hold only such files."""
        options = ("--ignored", "--exclude-standard") if only_ignored else ()
        names = self._records("ls-files", "-z", "--others", "--directory", *options)
        return [os.path.normpath(os.path.join(self.folder, name)) for name in names]

    def listed_files(self) -> list[str]:
        """Return the files that git does not ignore, in submodules too."""
        files = []
        for name in self._records("ls-files", "-z", "--cached", "--others", "--exclude-standard"):
            path = os.path.normpath(os.path.join(self.folder, name))
            if not os.path.isdir(path):
                files.append(path)
            elif _is_repository(path) and not is_worktree(path) and not os.path.islink(path):
                files += all_files(path, self.env)  # git names only the folder of a submodule
        return files


def checkout_of(folder: str, env: Mapping[str, str]) -> Checkout | None:
    """Return the checkout that holds a folder, or None outside git."""
    root = checkout_root(folder, home_folder(env))
    return Checkout(root, folder, env) if root and _is_repository(root) else None


def dirty_files(project: str, env: Mapping[str, str]) -> list[str]:
    """Return a project's files that differ from HEAD; none outside git. Raises GitError."""
    checkout = checkout_of(project, env)
    return checkout.status().dirty if checkout else []


def all_files(project: str, env: Mapping[str, str]) -> list[str]:
    """Return the files that git does not ignore, or without git those of `walk_source`."""
    try:
        return sorted(Checkout(project, project, env).listed_files())
    except GitError:
        return sorted(walk_source(project))


def walk_source(top: str) -> Iterator[str]:
    """Yield the files below a directory, but for those in hidden folders and dependencies."""
    for folder, folders, names in os.walk(top):
        folders[:] = filter(is_source_folder, folders)
        yield from (os.path.join(folder, name) for name in names)


def is_source_folder(name: str) -> bool:
    return not name.startswith(".") and name not in _DEPENDENCY_FOLDERS


def _is_repository(folder: str) -> bool:
    git = os.path.join(folder, ".git")
    return os.path.isfile(git) or os.path.isfile(os.path.join(git, "HEAD"))


def _as_records(texts: Collection[str]) -> str:
    return "".join(f"{text}\0" for text in texts)


# Questions of the installer's. If git cannot answer one, nothing is known.


def checkout_around(folder: str, home: str) -> str | None:
    """Return the real path of the checkout that holds a folder, if one does."""
    return checkout_root(os.path.realpath(folder), home)


def is_tracked_as_link(path: str, env: Mapping[str, str]) -> bool:
    """Return whether git's index has a symbolic link at `path`, whatever is on the disk."""
    folder, name = os.path.split(path)
    entries = _ask(folder, env, "ls-files", "--stage", "-z", "--", name) or ()
    return any(entry.startswith(_LINK_MODE) for entry in entries)


def unmerged_texts(path: str, env: Mapping[str, str]) -> list[str]:
    """Return each branch's version of a file that has a conflict, as git's index holds them."""
    folder, name = os.path.split(path)
    found = [_ask(folder, env, "cat-file", "blob", f":{stage}:./{name}") for stage in (2, 3)]
    return ["".join(records) for records in found if records]


def ignored_among(paths: Sequence[str], checkout: str, env: Mapping[str, str]) -> set[str] | None:
    """Return those of a checkout's real paths that git ignores. A tracked file is not ignored."""
    ignored = _ask(checkout, env, "check-ignore", "--stdin", "-z", stdin=_as_records(paths))
    return None if ignored is None else set(ignored)


def hooks_folder(project: str, env: Mapping[str, str]) -> str | None:
    """Return where git looks for the project's hooks: in `core.hooksPath`, or its repository."""
    printed = _ask(project, env, "rev-parse", "--git-path", "hooks")
    if not printed:
        return None
    return os.path.normpath(os.path.join(project, printed[0].removesuffix("\n")))


def files_matching(pattern: str, project: str, env: Mapping[str, str]) -> list[str]:
    """Return the project's files that hold a match of a pattern, unless git ignores them."""
    names = _ask(project, env, "grep", "--untracked", "-I", "-l", "-z", "-E", "-e", pattern)
    return [os.path.normpath(os.path.join(project, name)) for name in names or ()]


def _ask(folder: str, env: Mapping[str, str], *arguments: str, stdin: str = "") -> list[str] | None:
    try:
        return Checkout(folder, folder, env)._records(*arguments, stdin=stdin, may_find_none=True)
    except GitError:
        return None
