"""Laying out what the first release installed, from its frozen fixture.

A user's entries hold absolute paths, which their seals cover. The fixture spells those through
/proc/self/cwd, so that they are true in any scratch folder on Linux.
"""

import os
import shutil
from pathlib import Path

import pytest

from support import put

ANYWHERE = "/proc/self/cwd"


@pytest.fixture
def lay_out_install(scratch, monkeypatch):
    def lay_out(before, installed, scope="project"):
        (scratch / "project" / ".git").mkdir()
        for name, text in (before | installed).items():
            path = put(scratch / name, text)
            if text.startswith("#!"):
                path.chmod(0o755)
        if scope == "project":
            return
        if not os.path.isdir(ANYWHERE):
            pytest.skip(f"the frozen paths start at {ANYWHERE}, which this system lacks")
        Path(scratch, "bin").mkdir()
        Path(scratch, "bin", "hookseal-run").symlink_to(shutil.which("hookseal-run"))
        monkeypatch.chdir(scratch)
        monkeypatch.setenv("HOME", f"{ANYWHERE}/home")
        monkeypatch.setenv("PATH", f"{ANYWHERE}/bin:/usr/bin:/bin")
        monkeypatch.setenv("HOOKSEAL_PROJECT_DIR", f"{ANYWHERE}/project")

    return lay_out
