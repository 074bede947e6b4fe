"""The arguments of `tune`. docs/tuning.md explains each."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from morelli.arguments import check_keywords
from morelli.classify.tuning.presets import PRESETS
from morelli.errors import UsageError
from morelli.images import check_size

STOPS = ("validation", "first-minimum", "last")


class FinderOptions(TypedDict, total=False):
    """What the methods `finder` and `encoder` take."""

    time_budget: float | None  # minutes


class EncoderOptions(FinderOptions, total=False):
    """What the method `encoder` takes."""

    ensemble: int | None  # networks to train on every label


class LoraOptions(TypedDict, total=False):
    """What only the method `lora` takes."""

    preset: str | None
    rank: int | None
    alpha: int | None
    dropout: float | None
    stop: str | None
    grid: bool | None
    prompt: int | None
    layout: str | None
    image_size: int | None


class TuneOptions(EncoderOptions, LoraOptions, total=False):
    """None leaves an option to the method."""

    model: str | Path | None  # the pretrained model to start from
    seed: int
    group: str | None
    epochs: int | None
    rate: float | None
    batch: int | None
    force: bool  # replace even a better model


ONLY_FOR = {"encoder": EncoderOptions, "finder": FinderOptions, "lora": LoraOptions}


def given_among(options: Mapping[str, Any], *names: str) -> dict[str, Any]:
    """Those of the named options that have a value."""
    return {name: options[name] for name in names if options.get(name) is not None}


def check_options(method: str, options: TuneOptions) -> None:
    """Refuse an unknown name, another method's option, and a number out of range."""
    check_keywords(options, TuneOptions)
    given = {"method": method} | given_among(options, *options)
    choices: dict[str, Any] = {"method": ONLY_FOR, "preset": PRESETS, "stop": STOPS}
    for name, known in choices.items():
        if name in given and given[name] not in known:
            raise UsageError(f"No {name} {given[name]!r}. Choose from {', '.join(known)}.")
    for other, declared in ONLY_FOR.items():
        idle = [name for name in declared.__annotations__ if name in given]
        idle = [name for name in idle if name not in ONLY_FOR[method].__annotations__]
        if idle:
            raise UsageError(f"{idle[0]} is a setting of the method {other}, not of {method}.")
    if method == "finder" and "model" in given:
        raise UsageError("A finder starts from no pretrained model. Leave --model out.")
    positive = ("epochs", "rate", "batch", "ensemble", "time_budget", "rank", "alpha")
    for name, value in given_among(options, *positive).items():
        if isinstance(value, str) or not 0 < value < math.inf:
            raise UsageError(f"{name} is {value!r}. Give a number above 0.")
    if not 0 <= (options.get("dropout") or 0) < 1:
        raise UsageError(f"dropout is {given['dropout']}. Give a share, such as 0.3.")
    check_size(options.get("image_size"))
