"""What the guards ask of git: which changes, commits and stashes exist, and what else has them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence

from hookseal.runtime.project.git import Checkout

_CHANGES = "status --porcelain -z --no-renames --untracked-files=all --ignore-submodules=none"
_WOULD_REMOVE = "Would remove "


class History(Checkout):
    """A checkout, with the questions of a guard. None of them changes the repository."""

    def seen_from(self, folder: str) -> History:
        """Return the checkout with another folder, at which pathspecs start."""
        return History(self.root, os.path.realpath(folder), self.env)

    def setting(self, key: str) -> str:
        """Return a value of git's config, or "" if it is not set."""
        return self.run("config", "--get", key, may_find_none=True).strip()

    # Files

    def changes(
        self, pathspecs: Sequence[str] = (), with_ignored: bool = False
    ) -> Iterator[tuple[str, str, str]]:
        """Yield each uncommitted path, after its letters for the index and the working tree."""
        options = [*_CHANGES.split(), *["--ignored=matching"] * with_ignored]
        for record in self.run(*options, "--", *pathspecs, has_patterns=True).split("\0")[:-1]:
            yield record[0], record[1], self._path(record[3:])

    def would_clean(self, options: Sequence[str], pathspecs: Sequence[str]) -> set[str]:
        """Return the files and folders that `git clean` with these options would remove."""
        in_english = History(self.root, self.folder, {**self.env, "LC_ALL": "C"})
        printed = in_english.run(
            "clean", "--dry-run", *options, "--", *pathspecs, has_patterns=True
        )
        lines = [line for line in printed.split("\n") if line.startswith(_WOULD_REMOVE)]
        names = (_unquoted(line.removeprefix(_WOULD_REMOVE)) for line in lines)
        return {os.path.normpath(os.path.join(self.folder, name)) for name in names}

    def files_in(self, revision: str) -> set[str]:
        """Return the paths that a commit has; none if there is no such commit."""
        commit = self.commit_of(revision)
        names = self._records("ls-tree", "-r", "-z", "--name-only", commit) if commit else []
        return set(map(self._path, names))

    # Commits

    def commit_of(self, revision: str) -> str:
        """Return the commit that a name stands for, or "" if it stands for none."""
        if not revision:
            return ""
        # Unlike `rev-parse`, this takes any text, even one that starts with a dash.
        printed = self.run("cat-file", "--batch-check", stdin=f"{revision}^{{commit}}\n").split()
        return printed[0] if printed[1:2] == ["commit"] and len(printed) == 3 else ""

    def count_commits(self, tip: str, kept: Iterable[str], gone_refs: Iterable[str]) -> int:
        """Return how many of a tip's commits are neither in `kept` nor in a ref that stays."""
        others = [*(f"--exclude={ref}" for ref in gone_refs), "--glob=refs/*"]
        return int(self.run("rev-list", "--count", tip, "--not", *kept, *others, "--"))

    def has_changes_of(self, revision: str, tip: str) -> bool:
        """Return whether a commit has each file as a branch left it, as after a squash merge."""
        commit = self.commit_of(revision)
        base = commit and self.run("merge-base", commit, tip, may_find_none=True).strip()
        changed = self._differences(base, tip) if base else {}
        return bool(changed) and changed.keys().isdisjoint(self._differences(commit, tip))

    def _differences(self, one: str, other: str) -> dict[str, str]:
        """Return the blob that `other` has for each path in which two commits differ."""
        fields = self._records("diff-tree", "-r", "-z", "--no-renames", one, other, "--")
        pairs = zip(fields[::2], fields[1::2], strict=False)
        return {self._path(name): summary.split()[3] for summary, name in pairs}

    # Stashes

    def stashed(self, stash: str) -> dict[str, str]:
        """Return the blob of each file that a stash holds."""
        blobs = self._differences(f"{stash}^1", stash)
        if untracked := self.commit_of(f"{stash}^3"):
            entries = (each.partition("\t") for each in self._records("ls-tree", "-rz", untracked))
            blobs |= {self._path(name): summary.split()[2] for summary, _, name in entries}
        return {path: blob for path, blob in blobs.items() if blob.strip("0")}

    def has_stashed(self, stash: str) -> bool:
        """Return whether the files are as a stash has them, as after `git stash apply`."""
        blobs = self.stashed(stash)
        if not all(os.path.isfile(path) and "\n" not in path for path in blobs):
            return False
        hashes = self.run("hash-object", "--stdin-paths", stdin="".join(f"{p}\n" for p in blobs))
        return hashes.split() == list(blobs.values())


def _unquoted(name: str) -> str:
    """Return a name that git has quoted as C would."""
    if not name.startswith('"'):
        return name
    return os.fsdecode(os.fsencode(name[1:-1]).decode("unicode_escape").encode("latin-1"))
