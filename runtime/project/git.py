"""Asking git which files a project has, and which of them have changed."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from hookseal.adapters.folders import home_folder, is_same_folder, is_worktree

SECONDS = 4
_NOT_SOURCE = ("node_modules", "__pycache__", "venv")
# Git sets these for its own hooks. They would make it answer for another folder than ours.
LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_SUBMODULE = "160000"
_MOVES = ("checkout", "pull", "merge", "rebase", "reset", "revert", "cherry-pick")


class GitError(Exception):
    """git failed or was too slow, so nothing is known to have changed."""


class Status:
    """What one `git status` says, with absolute paths."""

    def __init__(self) -> None:
        self.head = ""
        self.dirty: list[str] = []
        self.committed: list[str] = []  # in submodules, since the commit that HEAD records
        self.ignored: list[str] = []  # files, and directories that are ignored whole


class Checkout:
    """A project's files in one git repository. `root` is the repository's, at or above `folder`."""

    def __init__(self, root: str, folder: str, env: Mapping[str, str]) -> None:
        self.root = root
        self.folder = folder
        self.env = env

    def run(self, *arguments: str, stdin: str = "") -> str:
        import subprocess  # an install needs this module, but never runs git through it

        from hookseal.adapters.programs import command_to_start

        # No file monitor, since a repository's config could name any program.
        command = [
            "git",
            "--no-optional-locks",
            "--literal-pathspecs",
            "-c",
            "core.fsmonitor=false",
        ]
        try:
            done = subprocess.run(
                command_to_start([*command, *arguments], self.env, self.folder),
                cwd=self.folder,
                env=self.env,
                input=os.fsencode(stdin),
                capture_output=True,
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise GitError(f"git took longer than {SECONDS} seconds") from None
        except OSError as error:
            raise GitError(f"git did not start ({error.strerror})") from None
        except ValueError as error:
            raise GitError(f"git did not start ({error})") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0][:200]
            raise GitError(f"git failed ({said or f'exit code {done.returncode}'})")
        return os.fsdecode(done.stdout)

    def head(self) -> str:
        """The commit that is checked out; empty before the first. It is read without git where
        that can be done, since this comes before every shell call."""
        try:
            return _read_head(_git_folder(self.root))
        except (OSError, ValueError):
            pass
        try:
            return self.run("rev-parse", "--quiet", "--verify", "HEAD").strip()
        except GitError:
            return ""

    def has_moved_without_a_commit(self, since: str) -> bool:
        """Whether the log of HEAD shows a checkout, a pull or the like, since that commit."""
        try:
            with open(os.path.join(_git_folder(self.root), "logs", "HEAD"), "rb") as log:
                log.seek(max(0, os.fstat(log.fileno()).st_size - 64 * 1024))
                entries = log.read().decode(errors="replace").splitlines()
        except OSError:
            return False
        for entry in reversed(entries):
            old, new = entry.split(" ", 2)[:2] if " " in entry else ("", "")
            action = entry.partition("\t")[2]
            if old != new and action.startswith(_MOVES):
                return True
            if old == since:
                break
        return False

    def dirty_files(self) -> list[str]:
        """Those that differ from HEAD or are untracked, deleted ones too, and in submodules."""
        return self.status().dirty

    def status(self, with_ignored: bool = False) -> Status:
        options = "--porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=all"
        if with_ignored:
            options += " --ignored=matching"
        output = self.run("status", *options.split(), "--ignore-submodules=none", "--", ".")
        status = Status()
        for line in output.split("\0"):
            if line.startswith("# branch.oid ") and not line.endswith("(initial)"):
                status.head = line.split()[-1]
            elif line.startswith("? "):
                status.dirty += self._untracked(line[2:])
            elif line.startswith("! "):
                status.ignored.append(self._path(line[2:]))
            elif line.startswith("u "):
                status.dirty.append(self._path(line.split(" ", 10)[10]))
            elif line.startswith("1 "):
                fields = line.split(" ", 8)
                if fields[2].startswith("S"):
                    inner = self._in_submodule(fields[8], fields[6])
                    status.dirty += inner.dirty
                    status.committed += inner.committed
                else:
                    status.dirty.append(self._path(fields[8]))
        return status

    def unwatched_files(self) -> list[str]:
        """Return the files whose changes git hides, for `assume-unchanged` or `skip-worktree`."""
        entries = self.run("ls-files", "-z", "-v", "--full-name").split("\0")
        return [self._path(entry[2:]) for entry in entries if entry[:1] not in "HM"]

    def committed_contents(self, commit: str, files: Collection[str]) -> dict[str, bytes]:
        """Return the bytes that a checkout of the commit would give each of these files.

        A file in a submodule comes from that submodule's HEAD. One that is not in the commit, or
        is a link there, is left out.
        """
        by_root: dict[str, list[str]] = {}
        for file in files:
            if inner := checkout_of(os.path.dirname(file), self.env):
                by_root.setdefault(inner.root, []).append(file)
        contents: dict[str, bytes] = {}
        for root, its_files in by_root.items():
            inner = Checkout(root, root, self.env)
            if its_commit := commit if root == self.root else inner.head():
                contents |= inner._checked_out(its_commit, its_files)
        return contents

    def _checked_out(self, commit: str, files: list[str]) -> dict[str, bytes]:
        """Check the files out into a temporary folder, through an index of its own."""
        import tempfile

        wanted = {os.path.relpath(file, self.root).replace(os.sep, "/") for file in files}
        entries = [
            entry
            for entry in self.run("ls-tree", "-r", "-z", commit).split("\0")
            if entry.startswith("100") and entry.partition("\t")[2] in wanted
        ]
        contents = {}
        with tempfile.TemporaryDirectory() as folder:
            index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            git = Checkout(self.root, self.root, {**self.env, **index})
            git.run("update-index", "-z", "--index-info", stdin="".join(f"{e}\0" for e in entries))
            git.run("checkout-index", "--all", f"--prefix={folder}/files/")
            for name in (entry.partition("\t")[2] for entry in entries):
                with open(os.path.join(folder, "files", name), "rb") as file:
                    contents[self._path(name)] = file.read()
        return contents

    def git_folder(self) -> str:
        return os.path.normpath(_git_folder(self.root))

    def committed_since(self, commit: str) -> list[str]:
        """The files that differ between a commit and HEAD. No commit means from the beginning."""
        if not commit:
            names = self.run("ls-tree", "-r", "-z", "--name-only", "--full-name", "HEAD")
            return [self._path(name) for name in names.split("\0") if name]
        options = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
        fields = self.run("diff-tree", *options, commit, "HEAD", "--", ".").split("\0")
        files = []
        for summary, name in zip(fields[::2], fields[1::2], strict=False):
            _, new_mode, old_commit, *_ = summary.split()
            if new_mode == _SUBMODULE:
                files += self._in_submodule(name, old_commit).committed
            else:
                files.append(self._path(name))
        return files

    def _path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.root, name))

    def _untracked(self, name: str) -> list[str]:
        path = self._path(name)
        if not name.endswith("/"):
            return [path]
        # git names only the folder of a nested repository. A worktree there is another session's.
        if is_worktree(path) or not _is_repository(path):
            return []
        return Checkout(path, path, self.env).dirty_files()

    def _in_submodule(self, name: str, recorded_commit: str) -> Status:
        path = self._path(name)
        if not _is_repository(path):
            return Status()
        submodule = Checkout(path, path, self.env)
        status = submodule.status()
        if status.head and status.head != recorded_commit and recorded_commit.strip("0"):
            with suppress(GitError):  # the recorded commit has not been fetched
                status.committed += submodule.committed_since(recorded_commit)
        return status


def checkout_of(folder: str, env: Mapping[str, str]) -> Checkout | None:
    """None outside git. A home that is a dotfiles repository does not hold what is below it."""
    root, home = folder, home_folder(env)
    while not _is_repository(root):
        above = os.path.dirname(root)
        if above == root or is_same_folder(above, home):
            return None
        root = above
    return Checkout(root, folder, env)


def _is_repository(folder: str) -> bool:
    git = os.path.join(folder, ".git")
    return os.path.isfile(git) or os.path.isfile(os.path.join(git, "HEAD"))


def _git_folder(root: str) -> str:
    git = os.path.join(root, ".git")
    if os.path.isdir(git):
        return git
    return os.path.join(root, _first_line(git).removeprefix("gitdir: "))


def _read_head(git: str) -> str:
    """Raises OSError or ValueError where only git can tell, as with a reftable."""
    commit = _first_line(os.path.join(git, "HEAD"))
    if commit.startswith("ref: "):
        common = os.path.join(git, "commondir")
        if os.path.exists(common):
            git = os.path.join(git, _first_line(common))
        branch = commit.removeprefix("ref: ")
        try:
            commit = _first_line(os.path.join(git, branch))
        except FileNotFoundError:
            return _packed_commit(git, branch)
    int(commit, 16)
    return commit


def _packed_commit(git: str, branch: str) -> str:
    """Empty for a branch that has no commit yet."""
    try:
        with open(os.path.join(git, "packed-refs"), "rb") as file:
            packed = file.read()
    except FileNotFoundError:
        return ""
    end = packed.find(b" %b\n" % os.fsencode(branch))
    if end < 0:
        return ""
    return packed[packed.rfind(b"\n", 0, end) + 1 : end].decode()


def _first_line(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.readline(4096)).strip()


def all_files(project: str, env: Mapping[str, str]) -> list[str]:
    """Those that git does not ignore. Without git, all but hidden folders and dependencies."""
    try:
        options = ("-z", "--cached", "--others", "--exclude-standard")
        names = Checkout(project, project, env).run("ls-files", *options).split("\0")
    except GitError:
        return sorted(walk_source(project))
    files = []
    for path in (os.path.normpath(os.path.join(project, name)) for name in names if name):
        if not os.path.isdir(path):
            files.append(path)
        elif _is_repository(path) and not is_worktree(path) and not os.path.islink(path):
            files += all_files(path, env)  # git names only the folder of a submodule
    return sorted(files)


def walk_source(top: str) -> Iterator[str]:
    """Yield the files below a directory, but for those in hidden folders and dependencies."""
    for folder, folders, names in os.walk(top):
        folders[:] = filter(is_source_folder, folders)
        yield from (os.path.join(folder, name) for name in names)


def is_source_folder(name: str) -> bool:
    return not name.startswith(".") and name not in _NOT_SOURCE
