"""Starting a check in the launcher's own folder without `subprocess`, which is the usual case.

Importing that module would add an eighth to the hook of a clean edit.
"""

from __future__ import annotations

import os
import signal
from collections.abc import Iterable, Mapping
from contextlib import ExitStack

from hookseal.runtime.process.child import Pipes, ProcessResult, exit_code_of


def run(
    argv: list[str], cwd: str, env: Mapping[str, str], stdin: Iterable[str], seconds: float
) -> ProcessResult | None:
    """Do as `child.run` does, or return None if the command could not be started in this way."""
    with ExitStack() as stack:
        try:
            if not os.path.samefile(cwd, "."):  # `posix_spawn` cannot change the folder
                return None
            its_stdin, to_stdin = os.pipe()
            (stdout, its_stdout), (stderr, its_stderr) = os.pipe(), os.pipe()
            writer = stack.enter_context(open(to_stdin, "wb", buffering=0))
            stack.callback(os.close, stdout)
            stack.callback(os.close, stderr)
            pid = _start(argv, env, [its_stdin, its_stdout, its_stderr])
        except (OSError, ValueError, NotImplementedError):
            return None
        pipes = Pipes(stdout, stderr)
        pipes.feed(to_stdin, stdin, writer.close)
        return pipes.watch(pid, lambda: exit_code_of(pid), seconds)


def _start(argv: list[str], env: Mapping[str, str], streams: list[int]) -> int:
    """Start a command in a session of its own, with these standard streams, and close them here."""
    folders = [""] if "/" in argv[0] else env.get("PATH", "").split(os.pathsep)
    paths = (os.path.join(folder, argv[0]) for folder in folders)
    try:
        return os.posix_spawn(
            next((path for path in paths if os.access(path, os.X_OK)), ""),
            argv,
            env,
            file_actions=[(os.POSIX_SPAWN_DUP2, each, n) for n, each in enumerate(streams)],
            setsid=True,
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),  # which Python ignores
        )
    finally:
        for stream in streams:
            os.close(stream)
