"""Running a handler in a fork of the launcher, which spares starting a second interpreter.

The fork ends through private functions of `atexit` and `threading`, to do what a normal exit does.
"""

from __future__ import annotations

import atexit
import gc
import io
import os
import signal
import sys
import time
from collections.abc import Mapping

from hookseal import runtime
from hookseal.adapters.calls import Call
from hookseal.formats.light_typing import NoReturn
from hookseal.runtime.process.child import Pipes, ProcessResult, exit_code_of
from hookseal.runtime.process.handler import answer_on_stdout

_WAIT_FOR_THREADS = 1.0
_BUFFERED_FILES = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)


def can_fork() -> bool:
    """Return whether a fork would import what a new interpreter does, and cannot hang on a lock."""
    if not (runtime.is_own_process and hasattr(os, "fork")) or _has_threads():
        return False
    # Python has made a relative folder absolute, so it could no longer be told from the others.
    inherited = os.environ.get("PYTHONPATH")
    if inherited and not all(map(os.path.isabs, inherited.split(os.pathsep))):
        return False
    is_a_script = getattr(sys.modules["__main__"], "__spec__", None) is None
    return is_a_script and os.path.isfile(sys.argv[0])


def run(
    handler: str, call: Call, cwd: str, env: Mapping[str, str], seconds: float
) -> ProcessResult:
    """Run a handler in a fork, and end it if it takes longer than `seconds`."""
    ours, its = zip(os.pipe(), os.pipe(), os.pipe(), strict=True)
    stdout, stderr, answered = ours
    try:
        try:
            sys.stdout.flush()
            pid = os.fork()
            if pid == 0:
                _be_the_handler(handler, call, cwd, env, its)
        finally:
            for end in its:
                os.close(end)
        os.set_blocking(answered, False)
        return Pipes(stdout, stderr).watch(pid, lambda: _exit_code(pid, answered), seconds)
    except OSError as error:
        return ProcessResult(failure=f"could not start ({error})")
    finally:
        for end in ours:
            os.close(end)


def _exit_code(pid: int, answered: int) -> int | None:
    """Return the fork's exit code, or None while it runs.

    A handler that has answered counts as ended after a short wait, though its threads go on.
    """
    code = exit_code_of(pid)
    if code is not None or not _has_answered(answered):
        return code
    deadline = time.monotonic() + _WAIT_FOR_THREADS
    while exit_code_of(pid) is None and time.monotonic() < deadline:
        time.sleep(0.002)
    return 0


def _has_answered(pipe: int) -> bool:
    try:
        return bool(os.read(pipe, 1))
    except BlockingIOError:
        return False


def _be_the_handler(
    handler: str, call: Call, cwd: str, env: Mapping[str, str], pipes: tuple[int, ...]
) -> NoReturn:
    """Call the handler and exit. Whatever happens, this never returns into the launcher's code."""
    stdout, stderr, answered = pipes
    code = 1
    try:
        try:
            _set_apart(cwd, env, stdout, stderr)
            answer_on_stdout(handler, call)
            code = 0
            if _has_threads():
                os.write(answered, b".")
        except SystemExit as end:
            code = _code_of(end)
        except BaseException:
            sys.excepthook(*sys.exc_info())
        _finish()
    finally:
        os._exit(code)


def _has_threads() -> bool:
    threading = sys.modules.get("threading")
    return bool(threading and threading.active_count() > 1)


def _set_apart(cwd: str, env: Mapping[str, str], stdout: int, stderr: int) -> None:
    """Give the fork what a new process would have been started with."""
    os.setsid()
    for target, source in enumerate((os.open(os.devnull, os.O_RDONLY), stdout, stderr)):
        os.dup2(source, target)
        os.close(source)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    scripts_folder = os.path.dirname(os.path.realpath(sys.argv[0]))
    sys.path[:] = [each for each in sys.path if os.path.isabs(each) and each != scripts_folder]
    os.chdir(cwd)
    os.environ.update({name: env[name] for name in env if os.environ.get(name) != env[name]})
    atexit._clear()
    gc.freeze()  # so that `_finish` sees only what the handler has made


def _code_of(end: SystemExit) -> int:
    if end.code is None or isinstance(end.code, int):
        return (end.code or 0) & 0xFF
    print(end.code, file=sys.stderr)
    return 1


def _finish() -> None:
    """Wait for threads, run exit functions and flush files, as a normal exit would."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    files = [each for each in gc.get_objects() if type(each) in _BUFFERED_FILES]
    for file in (*files, sys.stdout, sys.stderr):
        try:
            file.flush()
        except (OSError, ValueError):  # it is closed
            continue
