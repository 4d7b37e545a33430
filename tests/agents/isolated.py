"""Run a command in a network namespace that has only loopback: `isolated.py pytest ...`.

The agents under test then cannot reach a real model, an update server or a telemetry endpoint.
"""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

INSIDE = "--inside"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def enter(command):
    if not shutil.which("unshare"):
        sys.exit("the real-agent tests need Linux's `unshare` (util-linux), and it was not found")
    unshare = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    trial = subprocess.run([*unshare, "true"], capture_output=True, text=True, check=False)
    if trial.returncode:
        sys.exit(
            f"cannot make a network namespace: {trial.stderr.strip()}\n"
            "hint: allow unprivileged user namespaces, or run as root with CAP_SYS_ADMIN"
        )
    os.execvp("unshare", [*unshare, sys.executable, __file__, INSIDE, *command])


def run_inside(command):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    # This interpreter's environment comes first, so that `pytest` is the one beside it.
    program = shutil.which(command[0], path=Path(sys.executable).parent) or shutil.which(command[0])
    if not program:
        sys.exit(f"{command[0]}: not found")
    os.execv(program, [program, *command[1:]])


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            sys.exit(__doc__)
        case [first, *rest] if first == INSIDE:
            run_inside(rest)
        case arguments:
            enter(arguments)
