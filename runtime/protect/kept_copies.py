"""Private copies, in the state directory, of content that hookseal removes or overwrites."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from contextlib import suppress

from hookseal.adapters.folders import relative, state_folder
from hookseal.runtime.session import state as run_state


class KeptCopies:
    """One run's folder of copies. It is made with the first copy, and never expires."""

    def __init__(self, project: str, env: Mapping[str, str]) -> None:
        self.project = project
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
        self.folder = os.path.join(state_folder(env), "kept", name)

    def path_for(self, file: str) -> str:
        """Return where the copy of a file goes. A project's file keeps its path from the root."""
        name = relative(file, self.project)
        if os.path.isabs(name):
            folder, name = os.path.split(file)
            return os.path.join(self.folder, run_state.short_key(folder), name)
        return os.path.normpath(os.path.join(self.folder, name))

    def keep(self, file: str, content: bytes) -> str:
        """Write a copy that only its owner can read, and return its path. Raises OSError."""
        os.makedirs(self.folder, 0o700, exist_ok=True)
        path = self.path_for(file)
        flags = os.O_WRONLY | os.O_TRUNC | getattr(os, "O_BINARY", 0)
        with open(run_state.create(path, flags), "wb") as copy:
            copy.write(content)
        return path

    def discard(self, file: str) -> None:
        """Delete the copy of a file, and the folders that this leaves empty."""
        path = self.path_for(file)
        with suppress(OSError):
            os.unlink(path)
            while path != self.folder:
                path = os.path.dirname(path)
                os.rmdir(path)
