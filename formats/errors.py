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
        """The same error with its file, which the code that only saw the text could not name."""
        return HooksealError(self.cause, self.hint, self.file or file, self.line, self.column)

    def __repr__(self) -> str:
        return f"HooksealError({str(self)!r})"

    def __str__(self) -> str:
        place = [self.file] if self.file else []
        if self.line is not None:
            place.append(f"line {self.line}")
        if self.column is not None:
            place.append(f"column {self.column}")
        message = f"{', '.join(place)}: {self.cause}" if place else self.cause
        return f"{message}\nhint: {self.hint}" if self.hint else message
