"""`tune`: train a model on the collection's labels, and keep it there."""

import logging
import math
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from morelli.classify import Strategy
from morelli.collection import Collection
from morelli.errors import ModelError, UsageError
from morelli.images import check_size
from morelli.models.hardware import best_device
from morelli.models.hub import locate
from morelli.models.model import default_model
from morelli.notebook import html_table
from morelli.stats import ErrorRate
from morelli.tuning.adapted import framing_of
from morelli.tuning.cards import Card, Run
from morelli.tuning.encoder import Trainer
from morelli.tuning.labels import Labels
from morelli.tuning.loop import accelerator
from morelli.tuning.presets import CPU_MODEL, GRID, PRESETS, Preset
from morelli.tuning.shelf import PLOT, Shelf

log = logging.getLogger(__name__)

ONLY_FOR = {
    "encoder": ("ensemble", "time_budget"),
    "lora": (
        "preset",
        "rank",
        "alpha",
        "dropout",
        "stop",
        "grid",
        "prompt",
        "layout",
        "image_size",
    ),
}
STOPS = ("validation", "first-minimum", "last")


@dataclass(frozen=True)
class Tuning:
    method: str
    base: str
    folder: str
    plot: str
    rate: ErrorRate  # on labels that were held out
    trainable: int
    runs: list[Run]
    seconds: float
    rejected: str | None = None  # why the collection's earlier model stays

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def _repr_html_(self) -> str:
        rows = [(run.name, len(run.epochs), run.kept) for run in self.runs]
        aside = f" It was set aside, since {self.rejected}." if self.rejected else ""
        caption = f"The {self.method} errs on {self.rate} of held-out labels.{aside}"
        return html_table(caption, ("run", "epochs", "kept"), rows)


def tune(
    collection: Collection,
    method: str = "encoder",
    *,
    model: str | Path | None = None,
    seed: int = 0,
    group: str | None = None,
    epochs: int | None = None,
    rate: float | None = None,
    batch: int | None = None,
    force: bool = False,
    ensemble: int | None = None,
    time_budget: float | None = None,
    preset: str | None = None,
    rank: int | None = None,
    alpha: int | None = None,
    dropout: float | None = None,
    stop: str | None = None,
    grid: bool | None = None,
    prompt: int | None = None,
    layout: str | None = None,
    image_size: int | None = None,
) -> Tuning:
    """Tune an image `encoder`, or a `lora` adapter for a VLM. Run again, it resumes.

    `model` is the pretrained model to start from. docs/tuning.md explains each argument.
    """
    given = {name: value for name, value in locals().items() if value is not None}
    _check(method, given)
    start, labels, shelf = time.monotonic(), Labels.of(collection, group), Shelf(collection, method)
    schedule: dict[str, Any] = {
        name: given[name] for name in ("epochs", "rate", "batch", "stop") if name in given
    }
    with shelf.draft() as draft:
        if method == "encoder":
            base = locate(model or collection.domain.encoders.tunable)
            deadline = start + 60 * (time_budget or math.inf)
            trainer = Trainer(labels, base, seed, shelf.checkpoints, deadline, schedule)
            trainer.measure()
            if not trainer.scores:
                raise ModelError("Not one network can be trained in the time budget. Give more.")
            trainer.finish(ensemble)
            card = trainer.save(draft)
            if trainer.hurried:
                log.warning("The time budget cut the training short. Give more to finish it.")
        else:
            card = _adapt(labels, given, schedule, draft, shelf)
        objection = None if force else shelf.objection(card, labels)
        folder = shelf.rejected if objection else shelf.place
        if accelerator().is_main_process:
            shelf.keep(draft, card, rejected=bool(objection))
    if not objection and not labels.beats_guessing(card.rate):
        log.warning("The model does no better than always naming the commonest class.")
    seconds = time.monotonic() - start
    places = str(folder), str(folder / PLOT)
    return Tuning(
        method, card.base, *places, card.rate, card.trainable, card.runs, seconds, objection
    )


def _adapt(
    labels: Labels, given: Mapping[str, Any], schedule: dict[str, Any], draft: Path, shelf: Shelf
) -> Card:
    from morelli.tuning.lora import train_adapter

    domain, on_gpu = labels.collection.domain, best_device().type == "cuda"
    name = given.get("preset", "paper" if on_gpu else "cpu")
    own = {key: given[key] for key in ("rank", "alpha", "dropout") if key in given}
    preset = replace(PRESETS[name], schedule=replace(PRESETS[name].schedule, **schedule), **own)
    strategy = Strategy("text", given.get("prompt", 0), False, given.get("layout", preset.layout))
    strategy.check(domain)
    size = given.get("image_size") or domain.image_size or preset.image_size
    framing = framing_of(domain, labels.classes, strategy, size, preset.views and domain.isolated)
    base = locate(given.get("model") or (default_model() if on_gpu else CPU_MODEL))
    if base.adapts:
        raise UsageError(f"{base.name} is an adapter. Tune its base model, {base.adapts}.")
    log.info("Tuning %s with the %s preset.", base.name, name)
    presets: list[Preset] = [preset]
    if given.get("grid"):
        presets += [replace(preset, rank=r, alpha=a, dropout=d) for r, a, d in GRID]
    return train_adapter(
        labels,
        base,
        list(dict.fromkeys(presets)),
        framing,
        seed=given["seed"],
        folder=draft,
        checkpoints=shelf.checkpoints,
    )


def _check(method: str, given: Mapping[str, Any]) -> None:
    choices: dict[str, Any] = {"method": ONLY_FOR, "preset": PRESETS, "stop": STOPS}
    for name, known in choices.items():
        if name in given and given[name] not in known:
            raise UsageError(f"No {name} {given[name]!r}. Choose from {', '.join(known)}.")
    for other, names in ONLY_FOR.items():
        if other != method and (idle := [name for name in names if name in given]):
            raise UsageError(f"{idle[0]} is a setting of the method {other}, not of {method}.")
    for name in ("epochs", "rate", "batch", "ensemble", "time_budget", "rank", "alpha"):
        if name in given and (isinstance(given[name], str) or not 0 < given[name] < math.inf):
            raise UsageError(f"{name} is {given[name]!r}. Give a number above 0.")
    if not 0 <= given.get("dropout", 0) < 1:
        raise UsageError(f"dropout is {given['dropout']}. Give a share, such as 0.3.")
    check_size(given.get("image_size"))
