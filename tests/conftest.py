"""Every test runs in a scratch project, with a scratch home and a scrubbed environment."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("quick"), derandomize=False, max_examples=20_000
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

KEPT = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "TMPDIR", "PYTEST_CURRENT_TEST")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The folder that holds `home` and `project`."""
    root = tmp_path.resolve()
    (root / "home").mkdir()
    (root / "project").mkdir()
    system = os.environ["PATH"] if sys.platform == "win32" else "/usr/bin:/bin"
    for name in set(os.environ).difference(KEPT):
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(root / "home"))
    monkeypatch.setenv("USERPROFILE", str(root / "home"))
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), system]))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(root / "project")
    return root


@pytest.fixture
def home(scratch):
    return scratch / "home"


@pytest.fixture
def project(scratch):
    return scratch / "project"
