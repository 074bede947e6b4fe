"""The methods of `classify`, and which settings each one takes."""

import logging
from typing import Any

from morelli.classify import STRATEGIES, Strategy
from morelli.domains import Domain
from morelli.errors import UsageError
from morelli.jobs.tuned import TUNED

log = logging.getLogger(__name__)

USE_A_VLM = (*STRATEGIES, "stable")
METHODS = ("auto", "vote", "probe", "encoder", "lora", *USE_A_VLM)
# What each method makes use of, among the settings of a strategy.
SETTINGS = ("prompt", "reasoning", "layout", "k", "order", "temperature", "seed", "labels")
TAKEN = {
    "auto": ("seed",),
    "vote": ("k",),
    "stable": ("k", "layout"),
    "lora": ("prompt", "layout"),
    **dict.fromkeys(STRATEGIES, SETTINGS),
}


def strategy_of(given: Any, domain: Domain) -> Strategy:
    """Checks a classifier's arguments."""
    if given.method not in METHODS:
        raise UsageError(f"No method {given.method!r}. Choose from {', '.join(METHODS)}.")
    if not 0 < given.level < 1:
        raise UsageError(f"The level is {given.level}. Give a share, such as 0.9.")
    if given.held_out is not None and given.held_out < 12:
        raise UsageError(f"{given.held_out} held-out images are too few. Give 12 or more.")
    if isinstance(given.time_budget, str) or not given.time_budget >= 0:
        raise UsageError(
            f"The time budget is {given.time_budget!r}. Give minutes, as a number from 0."
        )
    if given.method == "auto" and given.encoder == TUNED:
        raise UsageError("`auto` cannot compare fairly on a tuned encoder. Name a method.")
    own = (
        given.method if given.method in STRATEGIES else "text" if given.method == "lora" else "knn"
    )
    strategy = Strategy(own, **_settings(given))
    strategy.check(domain)
    if given.method == "stable" and given.calibrate is False:
        raise UsageError("`stable` is always calibrated, since that is what weighs its parts.")
    if given.method in STRATEGIES and (given.calibrate or given.proportions):
        read = strategy.scoring(domain) != "score"
        if read or given.temperature or given.calibrate is False:
            raise UsageError(
                "Calibration needs scored labels at temperature 0, "
                "and proportions need calibration."
            )
    return strategy


def warn_of_idle_settings(given: Any) -> None:
    usual = Strategy()
    changed = (name for name, value in _settings(given).items() if value != getattr(usual, name))
    if idle := [name for name in changed if name not in TAKEN.get(given.method, ())]:
        log.warning("The method %s makes no use of %s.", given.method, " or ".join(idle))


def _settings(given: Any) -> dict[str, Any]:
    return {name: value for name in SETTINGS if (value := getattr(given, name)) is not None}
