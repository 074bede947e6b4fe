"""A collection's tuned models, put to use: as methods, and to retrieve examples."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from morelli.classify import Method, Strategy, Task
from morelli.classify.strategy import LAYOUTS
from morelli.collection import Collection
from morelli.errors import ModelError, UsageError
from morelli.models import Model, as_model
from morelli.tuning.adapted import Adapted, framing_of
from morelli.tuning.cards import FILE, Card
from morelli.tuning.labels import Labels
from morelli.tuning.shelf import Shelf

log = logging.getLogger(__name__)

TUNED = "tuned"  # as the name of an encoder


def task_of(collection: Collection, *, encoder: str | None = None, **options: Any) -> Task:
    """As `Task.of`, where the encoder may also be the collection's tuned one."""
    if encoder != TUNED:
        return Task.of(collection, encoder=encoder, **options)
    from morelli.tuning.ensemble import Ensemble

    ensemble = Ensemble(Shelf(collection, "encoder").folder())
    task = Task.of(collection, encoder=ensemble, **options)
    if task.known:
        images = (task.shot(member.copy).image for member in task.known.members)
        task.unseen = [n for n, image in enumerate(images) if not ensemble.has_learned(image)]
    return task


def tuned_encoder(collection: Collection) -> tuple[Method, Card]:
    from morelli.tuning.ensemble import Ensemble

    ensemble = Ensemble(Shelf(collection, "encoder").folder())
    return ensemble, ensemble.card


def tuned_adapter(
    collection: Collection,
    model: Model | str | None = None,
    *,
    exact: bool,
    prompt: int | None = None,
    layout: str | None = None,
    image_size: int | None = None,
) -> tuple[Adapted, Card]:
    """The adapter brings its own prompt and preprocessing. Any that is given takes its place."""
    adapted = as_model(model or str(Shelf(collection, "lora").folder()), exact)
    if not (folder := _adapter_folder(adapted)):
        raise UsageError(
            f"{adapted.name} is not an adapter that `morelli tune` made. "
            "Leave --model out to use the collection's own."
        )
    card = Card.read(folder)
    if not (own := card.framing):
        raise ModelError(f"{folder / FILE} holds no prompt. `morelli tune` makes it anew.")
    framing = own
    if prompt is not None:
        strategy = Strategy("text", prompt, False, LAYOUTS[0])
        strategy.check(collection.domain)
        other = framing_of(collection.domain, card.classes, strategy, None, False)
        framing = replace(framing, rules=other.rules, question=other.question)
    framing = replace(framing, layout=layout or own.layout, image_size=image_size or own.image_size)
    if changed := [name for name, value in vars(framing).items() if value != getattr(own, name)]:
        log.warning(
            "The adapter was tuned with another %s, and may do much worse with this one.",
            " and ".join(dict.fromkeys(map(_setting, changed))),
        )
    return Adapted(adapted.caching(*collection.model_caches(words=False)), card, framing), card


def warn_of_adapter(model: Model, method: str) -> None:
    if _adapter_folder(model):
        log.warning(
            "%s was tuned on one prompt, and `%s` gives it another. --method lora uses its own.",
            model.name,
            method,
        )


def unseen_by(card: Card, task: Task, group: str | None) -> list[int]:
    """The labelled images on which a tuned model can be calibrated. Says if it is out of date."""
    if not task.known:
        task.classes = card.classes
        return []
    labels = Labels.of(task.collection, group)
    if card.classes != task.classes:
        raise ModelError(
            f"The {card.method} was tuned for {', '.join(card.classes)}, but the classes here are "
            f"{', '.join(task.classes)}. Run `morelli tune` again."
        )
    if card.scaling != task.domain.fits:
        log.warning("The %s keeps the FITS scaling that it was tuned with.", card.method)
    elif card.labels != labels.digest:
        log.warning("The labels have changed since the %s was tuned.", card.method)
    keys = enumerate(labels.pixels)
    return [n for n, key in keys if key in card.held_out or key not in card.folds]


def _adapter_folder(model: Model) -> Path | None:
    adapter = getattr(model.backend, "adapter", None)
    return adapter.folder if adapter and (adapter.folder / FILE).is_file() else None


def _setting(field: str) -> str:
    return "prompt" if field in ("rules", "question") else field.replace("_", " ")
