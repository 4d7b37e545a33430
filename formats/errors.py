"""The one error that hookseal raises on purpose."""

from __future__ import annotations


class HooksealError(Exception):
    """A refusal: what is wrong, where, and what to do about it."""

    def __init__(
        self,
        cause: str,
        hint: str = "",
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.hint = hint
        self.file = file
        self.line = line
        self.column = column

    def at(self, file: str) -> HooksealError:
        """Return the same error with its file, which code that only saw the text could not name."""
        return HooksealError(self.cause, self.hint, self.file or file, self.line, self.column)

    def __repr__(self) -> str:
        return f"HooksealError({str(self)!r})"

    @property
    def message(self) -> str:
        """The place and the cause, without the hint."""
        place = [self.file] if self.file else []
        if self.line is not None:
            place.append(f"line {self.line}")
        if self.column is not None:
            place.append(f"column {self.column}")
        return f"{', '.join(place)}: {self.cause}" if place else self.cause

    def __str__(self) -> str:
        return f"{self.message}\nhint: {self.hint}" if self.hint else self.message
