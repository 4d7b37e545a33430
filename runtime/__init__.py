"""The process that an agent starts: payload, call, check, answer.

It starts on every tool call, so all that it imports by default is light.
"""

import atexit
import gc
import os
import sys

__all__ = ["main"]

VERSION = "0.2.0"
# False in a program that only uses us as a library.
is_own_process = False


def prepare_process() -> None:
    """Set up a process that is ours alone, and short-lived."""
    global is_own_process
    is_own_process = True
    # Config files and payloads are UTF-8, and the paths and commands in them have to reach the
    # system as those same bytes, whatever the locale.
    if sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    gc.set_threshold(100_000)  # imports make many objects, and no garbage


def main() -> int:
    """The launcher. A tool's own script can be one too: `mytool-hook = "hookseal.runtime:main"`."""
    prepare_process()
    from hookseal.runtime.entry import run

    code = run(sys.argv[1:])
    if os.path.basename(sys.argv[0]).startswith("hookseal-run"):  # any other may have more to do
        exit_quickly(code)
    gc.freeze()  # spares the collection at exit
    return code


def exit_quickly(code: int) -> None:
    """Have the process end without taking the interpreter apart, which is a twentieth of a run."""
    atexit.register(_exit_at_once, code)


def _exit_at_once(code: int) -> None:
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)
