"""A finding as a baseline stores it."""

from typing import NamedTuple


class Fingerprint(NamedTuple):
    """A finding without its position. `severity` is kept for the score, and is not compared."""

    file: str
    rule: str
    message: str
    severity: str
