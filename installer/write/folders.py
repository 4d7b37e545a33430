"""Making the folders that a file needs, and pruning those that it leaves empty."""

import errno
import os
from contextlib import suppress

from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import is_inside
from hookseal.installer.write.ledger import Ledger
from hookseal.installer.write.locked_file import adopt


class Folders:
    """Makes and removes the folders of config files, and notes in the ledger which we made.

    In its methods, `path` is a file as it was named, and `folder` the real one that holds it.
    """

    def __init__(self, disk: Disk, ledger: Ledger) -> None:
        self.ledger = ledger
        self.roots = {disk.project: disk.real_project, disk.home: os.path.realpath(disk.home)}

    def _may_prune_unrecorded(self, path: str, folder: str) -> bool:
        """Return whether a folder may be pruned although the ledger has no record of it.

        It may if it is in the home or the project, and no link leads to it.
        """
        return any(
            is_inside(path, root) and folder == real + os.path.dirname(path)[len(root) :]
            for root, real in self.roots.items()
        )

    def make(self, folder: str) -> None:
        """Make the folder and its missing parents. Record an existing empty one, so it stays."""
        missing = []
        while not os.path.isdir(folder):
            missing.append(folder)
            folder = os.path.dirname(folder)
        if not os.listdir(folder) and self.ledger.made_folder(folder) is None:
            self.ledger.save_folder(folder, made=False)
        for folder in reversed(missing):
            self.ledger.save_folder(folder, made=True)  # first, or a rerun would not know it
            try:
                os.mkdir(folder)
            except FileExistsError:
                if not os.path.isdir(folder):
                    raise NotADirectoryError(errno.ENOTDIR, f"{folder} is a file") from None
            adopt(folder)

    def prune(self, path: str, folder: str) -> None:
        """Remove the folder and then its parents, for as long as they are empty and ours."""
        may_prune_unrecorded = self._may_prune_unrecorded(path, folder)
        with suppress(OSError):
            while folder not in self.roots.values():
                made = self.ledger.made_folder(folder)
                may_go = may_prune_unrecorded if made is None else made
                if not may_go:
                    return
                os.rmdir(folder)
                self.ledger.save_folder(folder, None)
                folder = os.path.dirname(folder)

    def prune_made(self, folder: str) -> None:
        """Remove only the empty folders that the ledger says we made.

        A run that was killed may have recorded folders that it never made.
        """
        while not os.path.lexists(folder) and not self.ledger.made_folder(folder):
            if folder == os.path.dirname(folder):
                return
            folder = os.path.dirname(folder)
        with suppress(OSError):
            while self.ledger.made_folder(folder):
                with suppress(FileNotFoundError):
                    os.rmdir(folder)
                self.ledger.save_folder(folder, None)
                folder = os.path.dirname(folder)
