"""A throwaway home and project, in which a real agent runs one scripted turn."""

import os
import shutil
import site
import subprocess
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hookseal.adapters.disk import Disk
from hookseal.adapters.headless import Adapter, Result, launch
from hookseal.adapters.headless.adapter import Script
from hookseal.adapters.headless.model import ScriptedModel
from hookseal.adapters.headless.wire import Request, Step
from hookseal.adapters.programs import find_program
from hookseal.adapters.tool import Scope, Tool
from hookseal.formats.errors import HooksealError
from hookseal.installer.operations.install import install
from hookseal.installer.plan.hooks.launcher import LAUNCHER, own_folders, portable_name
from hookseal.installer.targets import Target

# What programs need in order to start. No other variable is passed on, so no API key is.
_PASSED_VARIABLES = {
    *("PATH", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH", "NIX_LD", "PYTHONPATH"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT", "PROGRAMFILES"),
    *("ASDF_DIR", "NVM_DIR", "PYENV_ROOT", "PYENV_VERSION"),
}
# Version managers keep their programs in the real home, unless a variable says where.
_VERSION_MANAGER_FOLDERS = {
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "RUSTUP_HOME": ".rustup",
    "VOLTA_HOME": ".volta",
}


@dataclass(frozen=True)
class AgentRun:
    """Which agent to run at which scope, how to script it, and the limits on its turn."""

    target: Target
    adapter: Adapter
    script: Script
    env: Mapping[str, str]
    timeout: float
    cancel: threading.Event | None


class Sandbox:
    """A home, a git project and an environment for one turn, all inside `folder`."""

    def __init__(self, agent_run: AgentRun, folder: Path) -> None:
        self.agent_run = agent_run
        self.folder = folder
        self.project = folder / "project"
        for name in ("bin", "home", "project", "tmp"):
            (folder / name).mkdir()
        self.env = _environment(agent_run.env, folder)
        self._make_repository()
        # Without git too, the search for the project's root must stop here.
        (self.project / ".git").mkdir(exist_ok=True)

    def _make_repository(self) -> None:
        """Run `git init` if that is possible. On a Mac, `git` may be a mere stub."""
        if git := find_program("git", self.env["PATH"]):
            subprocess.run([git, "init"], cwd=self.project, env=self.env, capture_output=True)

    def make_room_for_rules(self) -> None:
        """Create the user's rules file, if the agent gets rules only in an existing file."""
        agent, scope = target = self.agent_run.target
        places = agent.rules.get(scope, ())
        if places and all(place.only_if == place.path for place in places):
            view = target.view(Disk(str(self.project), self.env), "probe")
            file = Path(view.path(places[0].path))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("# Notes\n", "ascii")

    def install(self, tool: Tool, scope: Scope | None = None) -> None:
        """Install the tool, by default at the run's scope, and trust it. Raises if a file fails."""
        agent = self.agent_run.target.agent
        scope = scope or self.agent_run.target.scope
        self._put_launcher_on_path(tool)
        report = install(tool, [agent.name], scope, self.project, trust=True, env=self.env)
        for change in report.changes:
            if error := change.error:
                cause = f"the install failed: {error.cause}"
                raise HooksealError(cause, error.hint, error.file, error.line, error.column)

    def _put_launcher_on_path(self, tool: Tool) -> None:
        """Put the launcher on the sandbox's PATH, where a project's hooks look for it.

        Nothing else of our own environment goes there, or a linter would be found that the real
        hook does not find.
        """
        name = portable_name(tool.launcher[0]) if tool.launcher else LAUNCHER
        program = find_program(name, os.pathsep.join(own_folders()))
        if program is None:
            return
        link = self.folder / "bin" / os.path.basename(program)
        try:
            link.symlink_to(program)
        except OSError:  # on Windows, that takes a privilege
            shutil.copy(program, link)

    def run_turn(self, steps: Iterable[Step]) -> tuple[Result, list[Request]]:
        """Run the agent while the model takes these steps. Return the result and its requests."""
        script = self.agent_run.script
        with ScriptedModel(steps, script.is_side_request) as model:
            result = self.launch(model, "Do the task.", script.permission)
        return result, model.requests

    def launch(self, model: ScriptedModel, prompt: str, permission: str | None) -> Result:
        """Run the agent for one turn, against a model that is listening."""
        return launch(
            self.agent_run.adapter,
            prompt,
            cwd=self.project,
            permission=permission,
            home=self.folder / "home",
            # With the same HOME here, the runner would take the home for the user's own.
            env=self.env | dict.fromkeys(("HOME", "USERPROFILE"), str(self.folder)),
            timeout=self.agent_run.timeout,
            cancel=self.agent_run.cancel,
            scripted_model=model.url,
        )


@contextmanager
def open_sandbox(agent_run: AgentRun) -> Iterator[Sandbox]:
    """Yield a sandbox in a temporary directory, which is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="hookseal-", ignore_cleanup_errors=True) as folder:
        yield Sandbox(agent_run, Path(folder).resolve())


def _environment(outer: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Return the sandbox's variables: a few of `outer`, and its own home and PATH."""
    env = {name: value for name, value in outer.items() if name.upper() in _PASSED_VARIABLES}
    for name, default in _VERSION_MANAGER_FOLDERS.items():
        store = outer.get(name) or os.path.join(outer.get("HOME", ""), default)
        if os.path.isabs(store) and os.path.isdir(store):
            env[name] = store
    env["PATH"] = os.pathsep.join([env.get("PATH", os.defpath), str(folder / "bin")])
    # `pip install --user` put the launcher's package in the real home.
    env["PYTHONUSERBASE"] = site.getuserbase()
    env |= dict.fromkeys(("HOME", "USERPROFILE"), str(folder / "home"))
    return env | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder / "tmp"))
