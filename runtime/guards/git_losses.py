"""The pack `git`: what each git command would lose, if anything."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Sequence

from hookseal.adapters.commands_run import Run, commands_run
from hookseal.runtime.guards.unsaved_work import (
    Checkouts,
    GitCommand,
    Work,
    lies_in_any,
    stash_number,
)
from hookseal.runtime.guards.words import UnknownError, known, shown
from hookseal.runtime.request import Request

_FORCE = "-f --force"
_AT_ONCE = ("now", "all", "0")  # times at which all of a log expires
_MAX_ALIASES = 3  # within one another


class _Judge:
    """Says what one git command would lose, as the rest of a sentence. Empty means nothing."""

    def __init__(self, command: GitCommand, checkouts: Checkouts, request: Request) -> None:
        self.command, self.has = command, command.has
        self._checkouts, self._request = checkouts, request

    @property
    def work(self) -> Work:
        """The work in the command's checkout. Raises UnknownError or _NoCheckoutError."""
        folder = self.command.run.folder
        if not folder.is_known:
            raise UnknownError("the folder")
        if work := self._checkouts.at(folder.path):
            return work.catch_up()
        raise _NoCheckoutError

    # Uncommitted files

    def _of_files(self, paths: Collection[str]) -> str:
        if not paths:
            return ""
        work = self.work
        is_tracked = all(path in work.files.tracked for path in paths)
        safe_way = "git stash" if is_tracked else "git stash -u"
        if not work.files.ignored.isdisjoint(paths):
            safe_way = "git stash -a"
        return f"would lose uncommitted work in {work.listed(paths)}. `{safe_way}` keeps it."

    def _of_going_to(self, commit: str) -> str:
        """Return the loss if the index and all the files are made those of a commit."""
        work = self.work
        if commit != "HEAD" and not work.git.commit_of(commit):
            # It may be a branch of a remote, or one that the script has yet to fetch.
            return self._of_files(work.files.tracked)
        in_the_way = work.files.untracked and work.files.untracked & work.git.files_in(commit)
        submodules = work.files.submodules if self.has("--recurse-submodules") else set()
        return self._of_files(work.files.tracked | in_the_way | submodules)

    def reset(self) -> str:
        if not self.has("--hard --merge --keep"):
            return ""
        commit, work = "".join(self.command.operands[:1]) or "HEAD", self.work
        if self.has("--hard"):
            loss = self._of_going_to(commit)
        elif self.has("--merge") and not work.git.commit_of("MERGE_HEAD"):
            loss = self._of_files(work.files.staged - work.files.unstaged)
        else:
            loss = ""
        if loss or commit == "HEAD":
            return loss
        return self._of_files(work.committed) or self._of_unpushed(commit)

    def checkout(self) -> str:
        if self.has("-p --patch"):
            return ""
        if self.has("-b -B --orphan"):
            return self.switch()
        commit, pathspecs = self._commit_and_paths()
        if not pathspecs:
            return self.switch()
        work = self.work
        if not commit:
            return self._of_files(work.among(work.files.unstaged, self.command, pathspecs))
        uncommitted = work.among(work.files.tracked | work.files.untracked, self.command, pathspecs)
        return self._of_files(uncommitted and uncommitted & work.git.files_in(commit))

    def _commit_and_paths(self) -> tuple[str, list[str]]:
        """Return the commit that `git checkout` is given, if any, and its pathspecs."""
        command, run = self.command, self.command.run
        words, dashes = command.arguments.operands, command.arguments.dashes
        if dashes is None and len(words) == 1 and not run.takes_names:
            if not run.folder.is_known or run.resolved(words[0]) is None:
                # Most likely a branch. If it is a path, any unstaged change may go.
                return "", [] if self.has(_FORCE) or not run.folder.is_known else [":/"]
            name = words[0].text
            if not (os.path.lexists(run.path_of(name)) or set(name) & set("*?[{:")):
                return name, []
        operands = command.operands
        if dashes is None:
            dashes = int(bool(operands) and bool(self.work.git.commit_of(operands[0])))
        return "".join(operands[:dashes][:1]), operands[dashes:]

    def switch(self) -> str:
        loss = ""
        if self.has(f"{_FORCE} --discard-changes"):
            loss = self._of_going_to("".join(self.command.operands[:1]) or "HEAD")
        if not loss and (name := self.command.value("-B -C --force-create")):
            start = "".join(self.command.operands[:1]) or "HEAD"
            is_current = f"refs/heads/{name}" == self.work.branch
            return self._of_unpushed(start) if is_current else self._of_moving(name, start)
        return loss

    def restore(self) -> str:
        is_staged = self.has("--staged -S")
        if self.has("-p --patch") or (is_staged and not self.has("--worktree -W")):
            return ""
        pathspecs, source, work = (
            self.command.operands,
            self.command.value("-s --source"),
            self.work,
        )
        if not (pathspecs or self.has("--pathspec-from-file")):
            return ""
        replaced = work.files.tracked if is_staged else work.files.unstaged
        if source and work.files.untracked:
            replaced = replaced | (work.files.untracked & work.git.files_in(source))
        return self._of_files(work.among(replaced, self.command, pathspecs))

    def clean(self) -> str:
        if self.has("-n -i --interactive"):
            return ""
        command, work = self.command, self.work
        may_be_free = not self.has(_FORCE) and work.git.setting("clean.requireForce") == "false"
        if not (self.has(_FORCE) or may_be_free):
            return ""
        # Only the options that choose files are passed on.
        options = [
            name for name, _ in command.arguments.options if name in ("-f", "-d", "-x", "-X")
        ]
        excluded = known(command.run, command.arguments.values("-e --exclude"))
        options += [f"--exclude={pattern}" for pattern in excluded]
        here = work.git.seen_from(command.run.folder.path)
        removed = here.would_clean(options, command.operands)
        if not self.has("-X"):  # git does not know yet of the files that the script unstages
            removed |= work.among(work.unstaged_new_files, command, command.operands or ["."])
        unsaved = work.files.untracked | work.ignored_secrets(self._request)
        return self._of_files({path for path in unsaved if lies_in_any(path, removed)})

    def rm(self) -> str:
        if not self.has(_FORCE) or self.has("--cached -n") or not self.command.operands:
            return ""
        uncommitted = self.work.files.tracked | self.work.files.submodules
        return self._of_files(self.work.among(uncommitted, self.command, self.command.operands))

    def mv(self) -> str:
        if not self.has(_FORCE) or self.has("-n") or not self.command.operands:
            return ""
        target = os.path.realpath(self.command.run.path_of(self.command.operands[-1]))
        return self._of_files({target} & (self.work.files.unstaged | self.work.files.untracked))

    def checkout_index(self) -> str:
        if not self.has(_FORCE) or self.has("--prefix"):
            return ""
        pathspecs = ["."] if self.has("-a --all") else self.command.operands
        work = self.work
        return self._of_files(
            pathspecs and work.among(work.files.unstaged, self.command, pathspecs)
        )

    def read_tree(self) -> str:
        is_hard = self.has("--reset") and self.has("-u")
        return self._of_going_to("".join(self.command.operands[:1]) or "HEAD") if is_hard else ""

    def worktree(self) -> str:
        if not self.has(_FORCE) or self.command.operands[:1] != ["remove"]:
            return ""
        path = os.path.realpath(self.command.run.path_of(self.command.operands[-1]))
        work = self._checkouts.at(path)
        if work is None or work.git.root != path:
            return ""
        unsaved = work.catch_up().files.tracked | work.files.untracked
        lost = f"would lose uncommitted work in {work.listed(unsaved)}. Commit it there first."
        return lost if unsaved else ""

    def submodule(self) -> str:
        if not self.has(_FORCE) or self.command.operands[:1] not in (["deinit"], ["update"]):
            return ""
        work = self.work
        changed = work.among(work.files.submodules, self.command, self.command.operands[1:])
        inner = [each.files for each in map(self._checkouts.at, changed) if each]
        is_deinit = self.command.operands[0] == "deinit"
        paths = [path for f in inner for path in f.tracked | (f.untracked if is_deinit else set())]
        lost = f"would lose uncommitted work in {work.listed(paths)}. Commit it there first."
        return lost if paths else ""

    # Stashes

    def stash(self) -> str:
        action = "".join(word.text for word in self.command.arguments.operands[:1])
        if action not in ("drop", "clear"):
            return ""
        numbers = [stash_number(self.command.operands[1:])] if action == "drop" else None
        return self._of_stashes(self.work.unsaved_stashes(numbers))

    def reflog(self) -> str:
        action, *refs = self.command.operands or [""]
        has_stash = self.has("--all") or any("stash" in ref for ref in refs)
        if action != "expire" or not has_stash or self.command.value("--expire") not in _AT_ONCE:
            return ""
        return self._of_stashes([number for number in self.work.unsaved_stashes() if number])

    def _of_stashes(self, numbers: Sequence[int]) -> str:
        names = ", ".join(f"stash@{{{number}}}" for number in numbers[:5])
        safe_way = "`git stash pop` or `git stash branch NAME` keeps it"
        return f"would lose the work in {names}. {safe_way}." if numbers else ""

    # Commits

    def branch(self) -> str:
        is_forced = self.has(_FORCE)
        if self.has("-D") or (is_forced and self.has("-d --delete")):
            folder = "remotes" if self.has("-r --remotes") else "heads"
            # The remote still has what a remote-tracking branch had.
            return "" if folder == "remotes" else self._of_deleting(folder, self.command.operands)
        if self.has("-M -C") or (is_forced and self.has("-m -c --move --copy")):
            *source, name = self.command.operands or [""]
            return self._of_moving(name, "".join(source) or "HEAD")
        if is_forced and self.command.operands:
            name, *start = self.command.operands
            return self._of_moving(name, "".join(start[:1]) or "HEAD")
        return ""

    def tag(self) -> str:
        return self._of_deleting("tags", self.command.operands) if self.has("-d --delete") else ""

    def update_ref(self) -> str:
        ref, *values = self.command.operands or [""]
        if ref == "refs/stash" and self.has("-d"):
            return self._of_stashes(self.work.unsaved_stashes())
        if not ref.startswith("refs/heads/") or ref == self.work.branch:
            return ""
        new_commit = "" if self.has("-d") else "".join(values[:1])
        return _of_commits(self.work.commits_only_on(ref, new_commit), ref)

    def push(self) -> str:
        if self.has("-n"):
            return ""
        refspecs = [word.text for word in self.command.arguments.operands[1:]]
        has_plus = any(each.startswith("+") for each in refspecs)
        if self.has(f"{_FORCE} --mirror") or (has_plus and not self.has("--force-with-lease")):
            return "may overwrite others' commits. `--force-with-lease` checks that there are none."
        if not (self.has("-d --delete") or any(each.startswith(":") for each in refspecs)):
            return ""
        remote, *names = self.command.operands or [""]
        deleted = [name for name in names if self.has("-d --delete") or name.startswith(":")]
        branches = [name.removeprefix(":").removeprefix("refs/heads/") for name in deleted]
        return self._of_deleting("remotes", [f"{remote}/{branch}" for branch in branches])

    def _of_deleting(self, folder: str, names: Sequence[str]) -> str:
        work = self.work
        for ref in (f"refs/{folder}/{name}" for name in names):
            if ref != work.branch and (count := work.commits_only_on(ref)):  # git refuses that one
                return _of_commits(count, ref)
            work.gone_refs.append(ref)
        return ""

    def _of_moving(self, name: str, commit: str) -> str:
        ref = f"refs/heads/{name}"
        if ref == self.work.branch or not self.work.git.commit_of(commit):  # git refuses both
            return ""
        return _of_commits(self.work.commits_only_on(ref, commit), ref)

    def _of_unpushed(self, commit: str) -> str:
        """Return the loss if the current branch is moved, in a repository that has a remote.

        Without one no commit is ever pushed, and the branch's own log is all that there is.
        """
        work = self.work
        if not (work.branch and work.git.commit_of(commit) and work.git.run("remote")):
            return ""
        return _of_commits(work.commits_only_on(work.branch, commit), work.branch)


class _NoCheckoutError(Exception):
    """The command's folder is in no checkout, so git would only fail."""


_JUDGES: dict[str, Callable[[_Judge], str]] = {
    "branch": _Judge.branch,
    "checkout": _Judge.checkout,
    "checkout-index": _Judge.checkout_index,
    "clean": _Judge.clean,
    "mv": _Judge.mv,
    "push": _Judge.push,
    "read-tree": _Judge.read_tree,
    "reflog": _Judge.reflog,
    "reset": _Judge.reset,
    "restore": _Judge.restore,
    "rm": _Judge.rm,
    "stash": _Judge.stash,
    "submodule": _Judge.submodule,
    "switch": _Judge.switch,
    "tag": _Judge.tag,
    "update-ref": _Judge.update_ref,
    "worktree": _Judge.worktree,
}


def objection(runs: Sequence[Run], request: Request) -> str:
    """Return what the first of a script's git commands that loses work would lose, if one does."""
    checkouts = Checkouts(request)
    for written in runs:
        for run in _without_aliases(written, checkouts):
            if loss := _loss_of(GitCommand(run), checkouts, request):
                return f"`{shown(written)}` {loss}"
            checkouts.follow(run)
    return ""


def _loss_of(command: GitCommand, checkouts: Checkouts, request: Request) -> str:
    if command.name not in _JUDGES or command.has("--dry-run -h --help"):
        return ""
    try:
        return _JUDGES[command.name](_Judge(command, checkouts, request))
    except UnknownError as unknown:
        return unknown.as_loss()
    except _NoCheckoutError:
        return ""


def _without_aliases(run: Run, checkouts: Checkouts, depth: int = 0) -> list[Run]:
    """Return the git commands that a command stands for: itself, those of its alias, or none."""
    if run.program != "git" or len(run.texts) < 2:
        return []
    name = run.texts[1]
    is_known = name in _JUDGES or name in ("add", "commit") or not name[:1].isalpha()
    work = None if is_known or depth == _MAX_ALIASES else checkouts.at(run.folder.path)
    alias = work.git.setting(f"alias.{name}") if work else ""
    if not (work and alias):
        return [run]
    rest = " ".join(word.source for word in run.command.words[2:])
    if alias.startswith("!"):
        inner = commands_run(f"{alias[1:]} {rest}", work.git.root, run.home)
    else:
        inner = commands_run(f"git {alias} {rest}", run.folder.path, run.home)
    return [each for found in inner for each in _without_aliases(found, checkouts, depth + 1)]


def _of_commits(count: int, ref: str) -> str:
    name = ref.split("/", 2)[-1]
    commits = f"{count} commit{'s' * (count != 1)}"
    safe_way = f"Merge or push that first, or keep it with `git branch NAME {name}`."
    return f"would lose {commits} that only {name} has. {safe_way}" if count else ""
