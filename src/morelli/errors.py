"""The errors that Morelli raises on purpose. Each says what is wrong, where, and what to do."""

from collections.abc import Callable


class MorelliError(Exception):
    """A failure that the user can act on. The command line prints it without a traceback."""


class InputError(MorelliError):
    """A file, id or table that cannot be used as given."""


class UsageError(MorelliError, ValueError):
    """A setting that is unknown, out of range or at odds with another."""


class CollectionError(MorelliError):
    """A collection that cannot be opened or written."""


class ModelError(MorelliError):
    """A model that cannot be loaded, or cannot do what was asked of it."""


class CallError(ModelError):
    """One request that a service would not or could not answer. Others may still succeed."""


class Stopped(MorelliError):
    """A run that has reached its budget, or was cancelled. Its work so far is kept."""


def first_line(error: BaseException) -> str:
    """What a library's exception says, short enough to stand inside one of our messages."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(". ") if lines else type(error).__name__


def described_as_bug(error: Exception) -> str:
    """For an error that Morelli did not foresee, where a traceback cannot be shown."""
    return f"A bug in Morelli: {type(error).__name__}: {first_line(error)}."


def once_each(warn: Callable[..., None]) -> Callable[..., None]:
    """`warn`, but silent on what it has said. `functools.cache` would let each thread say it."""
    first_callers: dict[tuple[object, ...], object] = {}

    def warn_once(*message: object) -> None:
        caller = object()
        if first_callers.setdefault(message, caller) is caller:
            warn(*message)

    return warn_once
