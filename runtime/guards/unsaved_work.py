"""The work in a checkout that exists nowhere else, as git reports it.

A script may save work before it discards it, as in `git stash && git reset --hard`. So each of its
git commands, and each `mv`, is followed here without being run. git is asked only when an answer
is needed.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property, partial

from hookseal.adapters.commands_run import Run
from hookseal.adapters.folders import checkout_root, home_folder, relative
from hookseal.runtime.guards.words import Arguments, UnknownError, known
from hookseal.runtime.project.git import checkout_of
from hookseal.runtime.project.git_history import History
from hookseal.runtime.request import Request

# The options that take a value, by subcommand.
_VALUED = {
    "commit": "-m -F -C -c --message --file --author --date --fixup --squash",
    "stash": "-m --message",
    "merge": "-m -s -X",
    "tag": "-m -F",
    "checkout": "-b -B --orphan",
    "switch": "-c -C --create --force-create --orphan",
    "restore": "-s --source",
    "clean": "-e --exclude",
    "push": "-o --push-option --repo",
    "branch": "-u --contains --merged --no-merged --sort --format",
    "update-ref": "-m",
}
_MAX_LISTED = 5


class Files:
    """The uncommitted files, by real path. A deleted file is none, since HEAD has its content."""

    def __init__(self) -> None:
        self.staged: set[str] = set()
        self.unstaged: set[str] = set()
        self.untracked: set[str] = set()
        self.submodules: set[str] = set()  # those with changes
        self.ignored: set[str] = set()  # files, and folders that are ignored whole

    @property
    def tracked(self) -> set[str]:
        return self.staged | self.unstaged


class GitCommand:
    """One git command of a script, with its arguments read."""

    def __init__(self, run: Run) -> None:
        self.run, self.name = run, run.texts[1]
        self.arguments = Arguments(run.command.words[2:], _VALUED.get(self.name, ""))
        self.has = self.arguments.has

    @cached_property
    def operands(self) -> list[str]:
        """Its operands. Raises UnknownError if only the running shell knows one."""
        if self.run.takes_names:
            raise UnknownError("the names that it is given")
        return known(self.run, self.arguments.operands)

    def value(self, options: str) -> str:
        """Return the value of the last of these options, or "". Raises UnknownError."""
        return "".join(known(self.run, self.arguments.values(options))[-1:])


class Work:
    """One checkout's uncommitted files, stashes and branches, after the commands so far."""

    def __init__(self, checkout: History) -> None:
        self.git = checkout
        self.committed: set[str] = set()  # the files that the script has committed
        self.unstaged_new_files: set[str] = set()  # and those that it has made untracked again
        self.kept_commits: list[str] = []  # those that it has merged, pushed or given a new name
        self.gone_refs: list[str] = []
        self.has_moves = False  # so a path that is not there yet may come to hold work
        self._steps: list[Callable[[], None]] = []
        self._branch: str | None = None
        # The script's own stashes, the newest first, and the older ones that it has applied.
        self._new_stashes: list[set[str]] = []
        self._applied: set[str] = set()

    def follow(self, command: GitCommand) -> None:
        """Note a command, whose effect counts for the questions that come after it."""
        if command.name in _EFFECTS and not command.has("--dry-run -h --help"):
            self._steps.append(partial(_EFFECTS[command.name], self, command))

    def follow_move(self, run: Run) -> None:
        """Note an `mv`, which takes uncommitted files to other paths."""
        self.has_moves = True
        self._steps.append(partial(self._move, run))

    def catch_up(self) -> Work:
        """Work out the effects of the commands so far. One with a variable saves nothing."""
        while self._steps:
            try:
                self._steps.pop(0)()
            except UnknownError:
                continue
        return self

    # Files

    @cached_property
    def files(self) -> Files:
        files = Files()
        for index, tree, path in self.git.changes(with_ignored=True):
            if index in "?!":
                (files.untracked if index == "?" else files.ignored).add(path)
            elif os.path.isdir(path):
                files.submodules.add(path)
            elif "U" in index + tree or index + tree == "AA":  # a conflict
                files.staged.add(path)
            else:
                files.staged.update([path] * (index in "MAT"))
                files.unstaged.update([path] * (tree in "MAT"))
        return files

    def among(self, paths: set[str], command: GitCommand, pathspecs: Sequence[str]) -> set[str]:
        """Return those of the uncommitted paths that fit a command's pathspecs; with none, all."""
        if not paths or not pathspecs:
            return set(paths)
        here = self.git.seen_from(command.run.folder.path)
        return paths & {path for _, _, path in here.changes(pathspecs)}

    def ignored_secrets(self, request: Request) -> set[str]:
        """Return the ignored files that no build brings back, such as `.env`."""
        from hookseal.runtime.guards.secrets import secret_names

        names = secret_names(self.git.root, home_folder(request.env))
        return {path for path in self.files.ignored if os.path.isfile(path) and names.fit(path)}

    def listed(self, paths: Collection[str]) -> str:
        """Return the first few of some paths, for a message."""
        names = sorted(relative(path, self.git.root) for path in paths)
        more = f" and {len(names) - _MAX_LISTED} more" if len(names) > _MAX_LISTED else ""
        return ", ".join(names[:_MAX_LISTED]) + more

    # Branches

    @property
    def branch(self) -> str:
        """The full name of the branch that is checked out, or "" if none is."""
        if self._branch is None:
            self._branch = self.git.run("symbolic-ref", "-q", "HEAD", may_find_none=True).strip()
        return self._branch

    def commits_only_on(self, ref: str, new_commit: str = "") -> int:
        """Return how many commits would be on no branch or tag, if `ref` is moved or deleted.

        None count if their changes are in HEAD, as after a squash merge.
        """
        tip = self.git.commit_of(ref)
        if not tip:
            return 0
        kept = filter(None, map(self.git.commit_of, [*self.kept_commits, new_commit]))
        count = self.git.count_commits(tip, kept, [ref, "refs/stash", *self.gone_refs])
        other = new_commit if ref == self.branch else "HEAD"
        return 0 if count and self.git.has_changes_of(other, tip) else count

    # Stashes

    @cached_property
    def _old_stashes(self) -> list[str]:
        return self.git.run("stash", "list", "--format=%H").split()

    def unsaved_stashes(self, numbers: Iterable[int] | None = None) -> list[int]:
        """Return the numbers of those stashes, or of all, whose content is in no file."""
        new, old = self._new_stashes, self._old_stashes

        def is_unsaved(number: int) -> bool:
            if number < len(new):
                return not new[number] <= self.files.tracked | self.files.untracked | self.committed
            commit = "".join(old[number - len(new) :][:1])
            return bool(commit) and not (commit in self._applied or self.git.has_stashed(commit))

        return list(filter(is_unsaved, range(len(new) + len(old)) if numbers is None else numbers))

    # The effect of each command that saves work, or moves it

    def _move(self, run: Run) -> None:
        names = known(run, Arguments(run.command.words[1:]).operands)
        if len(names) < 2 or run.takes_names or not {"-t", "-n"}.isdisjoint(run.texts):
            return
        *sources, target = (os.path.realpath(run.path_of(name)) for name in names)
        is_folder = len(sources) > 1 or names[-1].endswith("/") or os.path.isdir(target)
        files = self.files
        for source in sources:
            new = os.path.join(target, os.path.basename(source)) if is_folder else target
            moved = {it for it in files.unstaged | files.untracked if lies_in_any(it, [source])}
            files.unstaged -= moved
            files.untracked -= moved
            if lies_in_any(new, [self.git.root]):
                files.untracked |= {new + path.removeprefix(source) for path in moved}

    def _add(self, command: GitCommand) -> None:
        files = self.files
        if command.has("-n -N -p -i") or not (command.operands or command.has("-A -u --all")):
            return
        candidates = files.unstaged | (set() if command.has("-u --update") else files.untracked)
        added = self.among(candidates, command, command.operands)
        files.staged |= added
        files.unstaged -= added
        files.untracked -= added

    def _commit(self, command: GitCommand) -> None:
        files = self.files
        if command.operands or command.has("-a --all"):
            saved = self.among(files.tracked, command, command.operands)
            files.unstaged -= saved
        else:
            saved = set(files.staged)
        files.staged -= saved
        self.committed |= saved

    def _unstage(self, command: GitCommand) -> None:
        is_mixed_reset = command.name == "reset" and not command.has("--soft --hard --merge --keep")
        if not (is_mixed_reset or command.has("--staged -S")):
            return
        files, head = self.files, self.git.files_in("HEAD")
        paths = [each for each in command.operands if not self.git.commit_of(each)]
        moved = self.among(files.staged, command, paths)
        files.staged -= moved
        files.unstaged = (files.unstaged | moved) - (moved - head)
        files.untracked |= moved - head
        self.unstaged_new_files |= moved - head

    def _stash(self, command: GitCommand) -> None:
        has_action = bool(command.operands) and command.arguments.dashes != 0
        action, *rest = command.operands if has_action else ["push", *command.operands]
        if action in ("push", "save"):
            self._push_stash(command, rest if action == "push" else [])
        elif action in ("apply", "pop", "drop"):
            number = stash_number(rest)
            is_new = number < len(self._new_stashes)
            stashes = self._new_stashes if is_new else self._old_stashes
            number -= 0 if is_new else len(self._new_stashes)
            if number < len(stashes) and action != "drop":
                self._apply_stash(stashes[number], is_kept=action == "apply")
            if action != "apply":
                del stashes[number : number + 1]

    def _push_stash(self, command: GitCommand, pathspecs: Sequence[str]) -> None:
        files = self.files
        candidates = files.staged - files.unstaged if command.has("--staged -S") else files.tracked
        if command.has("-u --include-untracked -a --all"):
            candidates = candidates | files.untracked
        if command.has("-a --all") and not pathspecs:
            files.ignored.clear()
        if saved := set() if command.has("-p") else self.among(candidates, command, pathspecs):
            self._new_stashes.insert(0, saved)
        for paths in (files.staged, files.unstaged, files.untracked):
            paths -= saved

    def _apply_stash(self, stash: set[str] | str, is_kept: bool) -> None:
        if isinstance(stash, str):
            self._applied.add(stash)
        if not is_kept or not isinstance(stash, str):
            self.files.unstaged |= set(self.git.stashed(stash)) if isinstance(stash, str) else stash

    def _switch(self, command: GitCommand) -> None:
        if new := command.value("-b -B -c -C --create --force-create --orphan"):
            self.kept_commits += command.operands[:1] or [self.branch or "HEAD"]
            self._branch = f"refs/heads/{new}"
        elif len(command.operands) == 1 and command.arguments.dashes != 0:
            name = command.operands[0]
            if self.git.commit_of(f"refs/heads/{name}") and not command.has("--detach -d"):
                self._branch = f"refs/heads/{name}"
            elif name == "-" or self.git.commit_of(name):
                self._branch = ""

    def _merge(self, command: GitCommand) -> None:
        if not command.has("--abort --ff-only"):
            self.kept_commits += command.operands

    def _name_commit(self, command: GitCommand) -> None:
        """Follow `git branch` or `git tag`, which gives a commit a name or takes one away."""
        if command.has("-d -D --delete"):
            folder = "heads" if command.name == "branch" else "tags"
            self.gone_refs += [f"refs/{folder}/{name}" for name in command.operands]
        elif command.operands and not command.has("-l --list -m -M -c -C"):
            self.kept_commits += command.operands[1:2] or [self.branch or "HEAD"]

    def _push(self, command: GitCommand) -> None:
        if not command.has("-d --delete -n"):
            sources = [each.partition(":")[0] for each in command.operands[1:]]
            self.kept_commits += sources or [self.branch]


_EFFECTS: dict[str, Callable[[Work, GitCommand], None]] = {
    "add": Work._add,
    "commit": Work._commit,
    "reset": Work._unstage,
    "restore": Work._unstage,
    "stash": Work._stash,
    "checkout": Work._switch,
    "switch": Work._switch,
    "merge": Work._merge,
    "branch": Work._name_commit,
    "tag": Work._name_commit,
    "push": Work._push,
}


def stash_number(operands: Sequence[str]) -> int:
    """Return the number in `stash@{2}` or `2`, and with no operand that of the newest stash."""
    text = operands[0].removeprefix("stash@{").removesuffix("}") if operands else ""
    return int(text) if text.isdecimal() else 0


def lies_in_any(path: str, places: Collection[str]) -> bool:
    """Return whether a path, or a folder above it, is among the places."""
    while path not in places:
        if (above := os.path.dirname(path)) == path:
            return False
        path = above
    return True


class Checkouts:
    """The work in each checkout that a script touches."""

    def __init__(self, request: Request) -> None:
        self._env = request.env
        self._by_root: dict[str, Work] = {}

    def at(self, folder: str) -> Work | None:
        """Return the work of the checkout that holds a folder; None if it is in none."""
        real = os.path.realpath(folder)
        root = checkout_root(real, home_folder(self._env)) if os.path.isdir(real) else None
        if root and root not in self._by_root and checkout_of(root, self._env):
            self._by_root[root] = Work(History(root, root, self._env))
        return self._by_root.get(root or "")

    def follow(self, run: Run) -> None:
        """Note the effect of a command, if it is git's or `mv`."""
        is_followed = run.program in ("git", "mv") and len(run.texts) > 1 and run.folder.is_known
        # After `||`, the next command runs only if this one has saved nothing.
        if is_followed and run.written.operator != "||" and (work := self.at(run.folder.path)):
            if run.program == "mv":
                work.follow_move(run)
            else:
                work.follow(GitCommand(run))
