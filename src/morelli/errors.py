"""The errors that Morelli raises on purpose. Each says what is wrong, where, and what to do."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Advice:
    """A sentence on what to do, which each front end words for its own users.

    `means` is the option that settles the problem, by its name in Python, and `{}` in the sentence
    stands for it. `value` is what to give it, or a tuple to choose from. A sentence with no `{}`
    spells out a command or a variable, and its `means` is that command's name, or "environment".
    """

    sentence: str
    means: str
    value: bool | str | tuple[str, ...] | Mapping[str, str] = ()

    def naming(self, option: str) -> str:
        return self.sentence.replace("{}", option, 1)

    @property
    def choices(self) -> tuple[str, ...]:
        if isinstance(self.value, str):
            return (self.value,)
        return self.value if isinstance(self.value, tuple) else ()


def one_of(words: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def as_argument(advice: Advice) -> str:
    if advice.value is True:
        return advice.naming(f"{advice.means}=True")
    values = [advice.value] if isinstance(advice.value, Mapping) else advice.choices
    given = one_of([json.dumps(value, ensure_ascii=False) for value in values])
    return advice.naming(f"{advice.means}={given}" if given else f"`{advice.means}`")


AdviceWording = Callable[[Advice], str]
_wording: ContextVar[AdviceWording] = ContextVar("advice_wording", default=as_argument)


def advice_wording() -> AdviceWording:
    return _wording.get()


@contextmanager
def wording_advice(wording: AdviceWording) -> Iterator[None]:
    """For a front end that is not Python. Advice for which it gives no words is left out."""
    token = _wording.set(wording)
    try:
        yield
    finally:
        _wording.reset(token)


def advised(problem: str, *advice: Advice) -> str:
    """An error, warning or note, as the front end that is at work shows it."""
    return " ".join(filter(None, [problem, *map(_wording.get(), advice)]))


class MorelliError(Exception):
    """A failure that the user can act on. The command line prints it without a traceback."""

    def __init__(self, problem: str = "", *advice: Advice) -> None:
        super().__init__(problem, *advice)
        self.problem, self.advice = problem, advice

    def __str__(self) -> str:
        return advised(self.problem, *self.advice)


class InputError(MorelliError):
    """A file, id or table that cannot be used as given."""


class BlankImage(InputError):
    """A FITS image that was read, and shows nothing."""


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
