"""`tune`: train a model on the collection's labels, and keep it there."""

import logging
import math
import time
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from morelli.catalogue.finder_trainer import FinderTrainer
from morelli.classify.examples import note_test_images
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.prompting.strategy import Strategy
from morelli.classify.tuning.cards import Card, TrainingRun
from morelli.classify.tuning.encoder import Trainer
from morelli.classify.tuning.framing import framing_of
from morelli.classify.tuning.loop import accelerator
from morelli.classify.tuning.presets import GRID, PRESETS, for_level_views
from morelli.classify.tuning.store import PLOT, TunedModelStore
from morelli.classify.tuning.trainer import FoldTrainer
from morelli.collection import Collection
from morelli.errors import Advice, ModelError, UsageError
from morelli.extras import require
from morelli.images import check_size
from morelli.models.defaults import TUNED_VLM
from morelli.models.hub import locate
from morelli.notebook import html_table
from morelli.options import check_choice, takes
from morelli.options.tuning import STOPS, TuneOptions
from morelli.stats.performance import ErrorRate

log = logging.getLogger(__name__)

TRAINERS: dict[str, type[FoldTrainer]] = {"encoder": Trainer, "finder": FinderTrainer}
TUNABLE = (*TRAINERS, "lora")


@dataclass(frozen=True)
class Tuning:
    """What `tune` gives back. `folder` holds the model, and `plot` its losses."""

    method: str
    base: str
    folder: str
    plot: str
    rate: ErrorRate  # on labels that were held out
    trainable: int
    runs: list[TrainingRun]
    seconds: float
    rejected: str | None = None  # why the collection's earlier model stays

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def _repr_html_(self) -> str:
        rows = [(run.name, len(run.epochs), run.kept) for run in self.runs]
        aside = f" It was set aside, since {self.rejected}." if self.rejected else ""
        caption = f"The {self.method} errs on {self.rate} of held-out labels.{aside}"
        return html_table(caption, ("run", "epochs", "kept"), rows)


@takes(TuneOptions)
def tune(collection: Collection, method: str = "encoder", **given: Any) -> Tuning:
    """Tune an image `encoder`, a `finder` for rough positions, or a `lora` adapter for a VLM.

    Run again, it resumes.
    """
    options = TuneOptions(**given)
    _check(method, options)
    start = time.monotonic()
    labels = LabelledImages.of(collection, options.group)
    note_test_images(collection)
    store = TunedModelStore(collection, method)
    with store.draft() as draft:
        train = _train_lora if method == "lora" else partial(_train_networks, method)
        card = train(labels, options, draft, store.checkpoints)
        objection = None if options.force else store.objection(card, labels)
        folder = store.rejected if objection else store.place
        if accelerator().is_main_process:
            store.keep(draft, card, rejected=bool(objection))
    if not objection and not labels.beats_guessing(card.rate):
        log.warning("The model does no better than always naming the commonest class.")
    return Tuning(
        method=method,
        base=card.base,
        folder=str(folder),
        plot=str(folder / PLOT),
        rate=card.rate,
        trainable=card.trainable,
        runs=card.runs,
        seconds=time.monotonic() - start,
        rejected=objection,
    )


def _check(method: str, options: TuneOptions) -> None:
    """Refuse another method's option, and a value out of range."""
    check_choice("method", method, TUNABLE)
    check_choice("preset", options.preset, PRESETS)
    check_choice("stop", options.stop, STOPS)
    for name, declared in options.documented().items():
        methods = declared.metadata.get("methods", TUNABLE)
        if method not in methods and getattr(options, name) != declared.default:
            raise UsageError(f"{name} is a setting of the method {methods[0]}, not of {method}.")
    if method == "finder" and options.model is not None:
        advice = Advice("Leave {} out.", "model")
        raise UsageError("A finder starts from no pretrained model.", advice)
    positive = ("epochs", "rate", "batch", "ensemble", "time_budget", "rank", "alpha")
    for name, number in options.given(*positive).items():
        if isinstance(number, str) or not 0 < number < math.inf:
            raise UsageError(f"{name} is {number!r}. Give a number above 0.")
    if not 0 <= (options.dropout or 0) < 1:
        raise UsageError(f"dropout is {options.dropout}. Give a share, such as 0.3.")
    check_size(options.image_size)


def _train_networks(
    method: str, labels: LabelledImages, options: TuneOptions, draft: Path, checkpoints: Path
) -> Card:
    trainer = TRAINERS[method](
        labels,
        options.seed,
        checkpoints,
        minutes=options.time_budget or math.inf,
        overrides=options.given("epochs", "rate", "batch"),
        model=options.model,
    )
    trainer.measure()
    if not trainer.scores:
        raise ModelError("Not one network can be trained in the time budget. Give more.")
    trainer.finish(options.ensemble)
    if trainer.hurried:
        log.warning("The time budget cut the training short. Give more to finish it.")
    return trainer.save(draft)


def _train_lora(
    labels: LabelledImages, options: TuneOptions, draft: Path, checkpoints: Path
) -> Card:
    require("lora", "Tuning an adapter")
    from morelli.classify.tuning.lora import train_adapter

    domain = labels.collection.domain
    name = options.preset or "cpu"
    usual = PRESETS[name]
    level = usual.views and domain.has_hosts
    if level:
        usual = for_level_views(usual, **options.given("epochs", "batch"))
    schedule = replace(usual.schedule, **options.given("epochs", "rate", "batch", "stop"))
    preset = replace(usual, schedule=schedule, **options.given("rank", "alpha", "dropout"))
    layout = options.layout or preset.layout
    strategy = Strategy("text", prompt=options.prompt or 0, reasoning=False, layout=layout)
    strategy.check(domain)
    usual_size = preset.image_size if level else domain.image_size or preset.image_size
    size = options.image_size or usual_size
    close = preset.views and domain.isolated
    framing = framing_of(domain, labels.classes, strategy, size=size, close=close)
    framing = replace(framing, level=level)
    base = locate(options.model or TUNED_VLM)
    if base.adapts:
        raise UsageError(f"{base.name} is an adapter. Tune its base model, {base.adapts}.")
    log.info("Tuning %s with the %s preset.", base.name, name)
    presets = [preset]
    if options.grid:
        presets += [replace(preset, rank=r, alpha=a, dropout=d) for r, a, d in GRID]
    return train_adapter(
        labels,
        base,
        list(dict.fromkeys(presets)),
        framing,
        seed=options.seed,
        folder=draft,
        checkpoints=checkpoints,
    )
