"""Kilo CLI, which is built on OpenCode."""

from hookseal.adapters.headless.adapter import Verification
from hookseal.adapters.headless.agents.opencode import OpenCode, OpenCodeScript


class Kilo(OpenCode):
    name = "kilocode"
    programs = ("kilo", "kilocode")
    verified = Verification("ran", "7.7.9", "2026-12-25", ("https://github.com/Kilo-Org/kilocode",))
    prefix = "KILO"
    home_variables = ("KILO_CONFIG", "KILO_CONFIG_DIR", "KILO_CONFIG_CONTENT")
    script = OpenCodeScript(prefix)


ADAPTER = Kilo
