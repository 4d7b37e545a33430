"""The process that an agent starts: payload, call, check, answer.

It starts on every tool call, so all that it imports by default is light.
"""

from hookseal.runtime.entry import main
from hookseal.runtime.version import VERSION

__all__ = ["VERSION", "main"]
