"""Each option, declared once with its type, its default and what it means.

The functions' keywords, the commands' flags and both references are made from the classes in this
package. It imports nothing heavy, since `--help` reads it.
"""

import functools
import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import Field, field
from difflib import get_close_matches
from typing import Any, ClassVar, ParamSpec, Self, TypeVar

from morelli.errors import UsageError

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

MODEL = "Hugging Face id, folder, or such as `openai:NAME`. Else the one set, or a local one."
IMAGE_SIZE = "Longest side, in pixels, at which the VLM sees images. Over 512, in tiles."
EXACT = "Keep full precision throughout."
GROUP = "A column. Items with one value in it are never split. Remembered."


class UnknownOption(UsageError, TypeError):
    """A keyword that is not among the options."""


def option(default: Any, description: str, **rules: Any) -> Any:
    """A field of `OptionSet`. `rules` are kept with it, for the class's own checks."""
    return field(default=default, metadata={"description": description, **rules})


class OptionSet:
    """The base of dataclasses whose fields are made by `option`. It refuses other names."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def __new__(cls, *_: Any, **given: Any) -> Self:
        if not given.keys() <= cls.__dataclass_fields__.keys():
            _check_names(given, list(inspect.signature(cls.__init__).parameters)[1:])
        return super().__new__(cls)

    @classmethod
    def documented(cls) -> dict[str, Field[Any]]:
        """The fields that are for users, which are those with a description."""
        return {name: own for name, own in cls.__dataclass_fields__.items() if own.metadata}

    @classmethod
    def among(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The part of some keywords that belongs to this class."""
        return {name: value for name, value in given.items() if name in cls.__dataclass_fields__}

    @classmethod
    def description(cls, name: str) -> str:
        return str(cls.__dataclass_fields__[name].metadata["description"])


def takes(
    *classes: type[OptionSet], but: Collection[str] = ()
) -> Callable[[Callable[_Parameters, _Result]], Callable[_Parameters, _Result]]:
    """For a function whose `**options` are the fields of these classes.

    A wrong name is refused before any work, and `help` shows the right ones.
    """

    def decorate(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        taken = [f for kind in classes for f in kind.__dataclass_fields__.values()]
        taken = [f for f in taken if f.name not in but]
        known = [parameter.name for parameter in own] + [f.name for f in taken]

        @functools.wraps(function)
        def checked(*values: _Parameters.args, **given: _Parameters.kwargs) -> _Result:
            _check_names(given, known)
            return function(*values, **given)

        shown = [
            inspect.Parameter(f.name, inspect.Parameter.KEYWORD_ONLY, default=f.default)
            for f in taken
            if f.metadata
        ]
        vars(checked).update(
            __signature__=signature.replace(parameters=own + shown), options=classes, but=but
        )
        return checked

    return decorate


def check_choice(name: str, value: object, known: Collection[str]) -> None:
    """None, which leaves the choice open, passes."""
    if value is not None and value not in known:
        raise UsageError(f"No {name} {value!r}. Choose from {', '.join(known)}.")


def _check_names(given: Iterable[str], known: list[str]) -> None:
    for name in given:
        if name not in known:
            near = get_close_matches(name, known, 1)
            advice = f"Is it {near[0]!r}?" if near else f"Choose from {', '.join(known)}."
            raise UnknownOption(f"There is no option {name!r}. {advice}")
