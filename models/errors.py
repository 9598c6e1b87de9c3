"""The two ways in which an operation ends badly."""


class RetroError(Exception):
    """The operation could not be carried out. The message names the place and the cause."""

    def __init__(self, message: str, week: str | None = None) -> None:
        super().__init__(message)
        self.week = week


class Refused(RetroError):
    """The operation was understood, and a rule refused it."""


def explain(error: Exception) -> str:
    """Word an expected failure for a person."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
