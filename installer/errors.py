"""The refusal that a command line is to blame for."""

from hookseal.formats.errors import HooksealError


class UsageError(HooksealError):
    """The command was given too little, or things that do not go together. It exits 2."""
