"""oh-my-pi, a fork of pi."""

from __future__ import annotations

from hookseal.adapters.headless.adapter import Verification
from hookseal.adapters.headless.agents.pi import Pi, PiScript
from hookseal.adapters.headless.wire import Step, Use


class OmpScript(PiScript):
    def delegate(self, task: str) -> Step:
        return Use("task", {"context": "None.", "tasks": [{"task": task}]})


class Omp(Pi):
    name = "omp"
    programs = ("omp",)
    verified = Verification("ran", "18.2.3", "2026-12-25", ("https://github.com/can1357/oh-my-pi",))
    home_variables = (*Pi.home_variables, "PI_CONFIG_DIR", "OMP_PROFILE", "PI_PROFILE")
    mcp_file = ".omp/agent/mcp.json"
    flags = {**Pi.flags, "resume": "--resume"}
    # A headless run refuses a call that it would have to ask about.
    permissions = {
        "read-only": ("--approval-mode=always-ask",),
        "edit": ("--approval-mode=write",),
        "full": ("--approval-mode=yolo",),
    }
    script = OmpScript()


ADAPTER = Omp
