"""Which project a call is in, or which projects: a session can work in several worktrees."""

from __future__ import annotations

import os
from collections.abc import Sequence

from hookseal.adapters.calls import REFUSING_EVENTS, Call
from hookseal.adapters.folders import (
    as_on_disk,
    find_root,
    home_folder,
    is_inside,
    is_same_folder,
    lies_in,
    native_path,
)
from hookseal.adapters.worktrees import counterpart, is_same_project
from hookseal.runtime.request import Request

_MAX_PROJECTS = 8
_MAX_PATHS = 50  # of those in a shell command


class Projects:
    """Finds the projects of one request's call."""

    def __init__(self, request: Request) -> None:
        agent, call, env = request.agent, request.call, request.env
        self.request = request
        self.env = env
        self.home = home_folder(env)
        self.started_in = _named_folder(env.get(agent.project_variable, ""))
        self.workspace = list(map(_named_folder, agent.workspace_roots(call.raw)))
        self.is_for_any = request.entry.is_for_any_project

        cwd = os.path.abspath(_named_folder(call.cwd) or self.started_in or os.getcwd())
        named = _named_folder(call.project)
        is_commands_folder = agent.sends_folder_of_command and call.tool == "shell"
        standing = os.getcwd() if is_commands_folder else cwd
        project = env.get("HOOKSEAL_PROJECT_DIR") or self._standing_in(named, standing)
        project = os.path.abspath(project)
        files = [os.path.normpath(os.path.join(cwd, native_path(file))) for file in call.files]
        session = env.get("HOOKSEAL_SESSION_ID") or call.session or env.get(agent.session_variable)
        # The call with its folder, project and session settled, and its files absolute.
        self.call = call._replace(
            cwd=cwd,
            project=project,
            session=session or str(os.getppid()),
            files=tuple(as_on_disk(file, project) for file in files),
        )

    def _standing_in(self, named: str, cwd: str) -> str:
        """Return the project in which the session stands. `named` is the payload's, if any."""
        start = named or self.started_in or cwd
        if self.started_in in self.workspace:
            start = self.started_in
        elif len(self.workspace) > 1:
            start = next((root for root in self.workspace if lies_in(cwd, root)), start)
        project = find_root(start, self.home) or os.path.abspath(start)
        if start == cwd:
            return project
        # The session may have moved into a subfolder, a submodule, a worktree, or right out.
        if worktree := counterpart(project, cwd):
            return worktree
        if self.is_for_any and not named and not lies_in(cwd, start):
            return find_root(cwd, self.home) or cwd
        return project

    def calls(self, worked_in: Sequence[str] = ()) -> list[Call]:
        """Return the call once for each project that it is about, with that project's files.

        `worked_in` are further projects, in which the session has changed files earlier.
        """
        call, entry = self.call, self.request.entry
        files_in: dict[str, list[str]] = {}
        if not (call.tool and call.files):
            files_in[call.project] = []
        for file in call.files:
            project = self._holding(file, self.is_for_any and not entry.has_only_rules)
            files_in.setdefault(project, []).append(file)
        if self.request.keeps_record:
            for project in (*self._reached_by_command(), *worked_in):
                if len(files_in) < _MAX_PROJECTS:
                    files_in.setdefault(project, [])

        only_in = entry.only_in
        return [
            call._replace(project=project, files=tuple(files))
            for project, files in files_in.items()
            if not only_in or is_same_project(only_in, project)
        ]

    def _holding(self, path: str, in_any_project: bool) -> str:
        """Return the project that a path is in, or the session's own if no other one counts."""
        project = self.call.project
        if self.env.get("HOOKSEAL_PROJECT_DIR"):
            return project
        if worktree := counterpart(project, path):
            return worktree
        if not self._guards_one_project():
            for root in sorted(self.workspace, key=len, reverse=True):
                if is_inside(path, root):
                    return find_root(root, self.home) or root
        if in_any_project:
            found = find_root(path, self.home)
            if found and not is_same_folder(found, self.home):
                return found
        return project

    def _guards_one_project(self) -> bool:
        """Return whether the entry is one project's guard, which covers the whole workspace."""
        is_guard = self.request.event in REFUSING_EVENTS
        return is_guard and not self.is_for_any and self.started_in in self.workspace

    def _reached_by_command(self) -> list[str]:
        """Return the projects that a shell command enters, and the worktrees that it names."""
        call = self.call
        if call.tool != "shell" or not call.command:
            return []
        from hookseal.runtime.project.command_paths import folders_entered, words_in

        start = call.folder
        entered = [call.cwd, start, *folders_entered(call.command, start)]
        words = [word for word in words_in(call.command) if "/" in word][:_MAX_PATHS]
        named = [os.path.normpath(os.path.join(start, native_path(word))) for word in words]
        return [
            *(self._holding(folder, self.is_for_any) for folder in entered),
            *(self._holding(path, in_any_project=False) for path in named),
        ]


def _named_folder(name: str) -> str:
    """Return one spelling for a folder, since a payload and a variable may each have their own."""
    if os.name != "nt" or not name:
        return name
    drive, rest = os.path.splitdrive(os.path.normpath(native_path(name)))
    return (drive.upper() if drive.endswith(":") else drive) + rest


def place_notes(call: Call) -> list[str]:
    """Return a note on where paths start, if the model stands outside the call's project."""
    standing = counterpart(call.project, call.cwd)
    if standing == call.project or (standing is None and lies_in(call.cwd, call.project)):
        return []
    return [f"These paths start at {call.project}."]
