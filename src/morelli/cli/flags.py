"""Flags that are made from the declarations in `morelli.options`, and spread into commands."""

import functools
import inspect
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import typer

from morelli.cli.options import dry_budget, is_dry
from morelli.cli.output import emit, say
from morelli.context import holding
from morelli.errors import UsageError
from morelli.options import OptionSet
from morelli.options.services import Settings
from morelli.options.sources import ReadingOptions

OptionGroup = Callable[..., AbstractContextManager[Any]]
Options = dict[str, Any]
Config = Annotated[Path | None, typer.Option(help="A TOML file of model settings.")]


def minutes(duration: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d*)?|\.\d+) ?(s|m|min|h|)", duration.strip().lower())
    if not match:
        raise UsageError(f"{duration!r} is not a time. Give minutes, or such as 90s, 5m or 2h.")
    return float(match[1]) * {"s": 1 / 60, "h": 60}.get(match[2], 1)


def columns(maps: list[str] | None) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in maps or []]
    for field, _, column in pairs:
        if not column:
            raise UsageError(f"--map {field}: expected FIELD=COLUMN, such as label=period.")
    return {field.strip(): column.strip() for field, _, column in pairs}


def shares(flag: str, pairs: list[str] | None) -> dict[str, float]:
    try:
        return {name: float(share) for name, _, share in (p.rpartition("=") for p in pairs or [])}
    except ValueError as error:
        raise UsageError(f"{flag} takes CLASS=SHARE, such as spiral=0.9.") from error


@dataclass(frozen=True)
class _Flag:
    """How a flag differs from what its option's name and type would give."""

    name: str | None = None
    metavar: str | None = None
    kind: Any = None
    parse: Callable[[Any], Any] = lambda value: value


_UNUSUAL = {
    "columns": _Flag("--map", "FIELD=COLUMN", parse=columns),
    "proportions": _Flag("--proportion", "CLASS=SHARE", parse=partial(shares, "--proportion")),
    "time_budget": _Flag(metavar="10|90s|2h", kind=str, parse=minutes),
    "kind": _Flag("--as", "items|documents"),
    "replaces": _Flag(metavar="FILE"),
    "for_item": _Flag("--for", "ID"),
    "k": _Flag("-k"),
    "reasoning": _Flag("--cot/--no-cot"),
    "domain": _Flag(metavar="NAME|FILE", kind=str),
    "model": _Flag(kind=str),
    "private": _Flag(metavar="COLUMN|FILE"),
    "public": _Flag(metavar="COLUMN"),
    "group": _Flag(metavar="COLUMN"),
}


def flags(
    declared: type[OptionSet],
    *only: str,
    but: Collection[str] = (),
    into: OptionGroup = lambda **given: nullcontext(given),
) -> OptionGroup:
    """A group of flags for these options. Its value is those that were given, as keywords.

    They go `into` another group if one is named, whose own parameters are flags too.
    """
    names = [name for name in only or declared.documented() if name not in but]
    types = get_type_hints(declared, localns={"Model": str})
    *own, _ = inspect.signature(into).parameters.values()

    def group(**values: Any) -> AbstractContextManager[Any]:
        given = {parameter.name: values[parameter.name] for parameter in own}
        for name in names:
            if values[name] not in (None, []):
                given[name] = _UNUSUAL.get(name, _Flag()).parse(values[name])
        return into(**given)

    parameters = own + [_parameter(declared, name, types[name]) for name in names]
    vars(group)["__signature__"] = inspect.Signature(parameters)
    return group


def _parameter(declared: type[OptionSet], name: str, annotation: Any) -> inspect.Parameter:
    """Its default is None, so that a flag which was left out overrules no setting."""
    flag, default = _UNUSUAL.get(name, _Flag()), declared.documented()[name].default
    kind, about = flag.kind or _typed_as(annotation), declared.description(name)
    if get_origin(kind) is list:
        about += " Repeat it for several."
    elif default is not None and kind is not bool:
        about += f" Default: {default}."
    spelt = flag.name or (f"--{name.replace('_', '-')}" if default is False else None)
    option = typer.Option(*filter(None, [spelt]), metavar=flag.metavar, help=about)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


def _typed_as(annotation: Any) -> Any:
    """Of the types that an option takes in Python, the one that a command line can give."""
    is_union = get_origin(annotation) not in (None, Sequence, Mapping)
    kinds = [k for k in (get_args(annotation) if is_union else [annotation]) if k is not NoneType]
    for kind in kinds:
        if get_origin(kind) in (Sequence, Mapping):
            return list[_typed_as(get_args(kind)[0])]  # type: ignore[misc]
    return next((kind for kind in (Path, str) if kind in kinds), kinds[0])


def spread(**groups: OptionGroup) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """The command runs inside each group, and gets its value if it has a parameter for it."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = inspect.signature(command, eval_str=True).parameters
        parts = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @functools.wraps(command)
        def run(**given: Any) -> None:
            with ExitStack() as stack:
                if given.get("base_url") and (named := given.get("model")):  # whose address it is
                    main = named[0] if isinstance(named, list) else named
                    stack.enter_context(_services(given.get("config"), model=str(main)))
                values = {
                    name: stack.enter_context(group(**{key: given[key] for key in parts[name]}))
                    for name, group in groups.items()
                }
                command(**{name: (given | values)[name] for name in own})

        shown: dict[str, inspect.Parameter] = {}
        for name in dict.fromkeys([*own, *groups]):
            shown |= parts.get(name) or {name: own[name]}
        keyed = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in shown.values()]
        run.__signature__ = inspect.Signature(keyed)  # type: ignore[attr-defined]
        run.__annotations__ = {name: parameter.annotation for name, parameter in shown.items()}
        return run

    return decorate


@contextmanager
def _services(config: Config = None, **settings: Any) -> Iterator[None]:
    from morelli.models import configured

    with configured(config, **settings):
        yield


@contextmanager
def _spending(
    config: Config = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="State calls, tokens and cost, and call no model.")
    ] = False,
    **settings: Any,
) -> Iterator[None]:
    from morelli.models import configured

    with configured(config, dry=dry_run, **settings) as budget:
        try:
            with holding(dry_budget, budget if dry_run else None):
                yield
        finally:
            if budget.paid and not dry_run:
                say(f"Used {budget}", aside=True)


reading = flags(ReadingOptions)
_SERVICE = ("device", "base_url", "concurrency", "timeout", "retries")
_BUDGET = ("max_calls", "max_tokens", "input_price", "output_price")
hardware = flags(Settings, "device", into=_services)
services = flags(Settings, *_SERVICE, into=_services)
spending = flags(Settings, *_SERVICE, *_BUDGET, into=_spending)


def state_cost(json: bool, **more: Any) -> None:
    """Says nothing unless this is a dry run."""
    if budget := dry_budget.get():
        emit(more | budget.to_dict()) if json else say(f"This would take {budget}")


def end_if_dry(json: bool, **more: Any) -> None:
    """A dry run has a cost to state, and no result to print or keep."""
    if is_dry():
        state_cost(json, **more)
        raise typer.Exit
