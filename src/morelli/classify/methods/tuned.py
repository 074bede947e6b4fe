"""`encoder` and `finder`, the networks that `tune` trains, and what `lora` shares with them."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from morelli.classify.labelled_images import LabelledImages
from morelli.classify.method_spec import FittedMethod, MethodSpec
from morelli.classify.task import ClassificationTask, Method
from morelli.classify.tuning.cards import FILE, Card
from morelli.classify.tuning.store import TunedModelStore
from morelli.errors import Advice, ModelError
from morelli.models import Model
from morelli.models.encoders import Encodes
from morelli.options.classifier import ClassifierOptions

if TYPE_CHECKING:
    from morelli.classify.tuning.ensemble import Ensemble
    from morelli.classify.tuning.finder import HostFinder

log = logging.getLogger(__name__)


def unseen_by(card: Card, task: ClassificationTask) -> list[int]:
    """The labelled images on which a tuned model can be calibrated. Says if it is out of date."""
    if not (task.known and task.has_images):  # an exported model is calibrated already
        return []
    labels = LabelledImages.of(task.collection)
    if card.classes != task.classes:
        raise ModelError(
            f"The {card.method} was tuned for {', '.join(card.classes)}, but the classes here are "
            f"{', '.join(task.classes)}.",
            Advice("Run `morelli tune` again.", "tune"),
        )
    if card.scaling != task.domain.fits:
        log.warning("The %s keeps the FITS scaling that it was tuned with.", card.method)
    elif card.labels != labels.digest and not task.collection.is_temporary:
        log.warning("The labels have changed since the %s was tuned.", card.method)
    keys = enumerate(labels.pixels)
    return [n for n, key in keys if key in card.held_out or key not in card.folds]


def adapter_folder(model: Model) -> Path | None:
    """Of a model that is an adapter made by `tune`."""
    adapter = getattr(model.backend, "adapter", None)
    return adapter.folder if adapter and (adapter.folder / FILE).is_file() else None


def _build_encoder(task: ClassificationTask, options: ClassifierOptions) -> FittedMethod:
    from morelli.classify.tuning.ensemble import DecidingSpace, Ensemble

    ensemble = Ensemble(TunedModelStore(task.collection, "encoder").folder())
    return _fitted(ensemble, task, space=DecidingSpace(ensemble))


def _build_finder(task: ClassificationTask, options: ClassifierOptions) -> FittedMethod:
    from morelli.classify.tuning.finder import HostFinder

    finder = HostFinder(TunedModelStore(task.collection, "finder").folder())
    return _fitted(finder, task, space=finder)


def _fitted(
    model: "Ensemble | HostFinder", task: ClassificationTask, space: Encodes
) -> FittedMethod:
    def blind() -> list[tuple[Method, list[int]]]:
        keys = LabelledImages.of(task.collection).pixels
        folds = [model.card.folds.get(key, 0) for key in keys]
        trained = [member.fold for member in model.card.members if member.fold is not None]
        return [(model.of_fold(f), [n for n, own in enumerate(folds) if own == f]) for f in trained]

    return FittedMethod(
        model,
        card=model.card,
        unseen=unseen_by(model.card, task),
        space=space,
        blind=blind,
        record={"tuned": model.stamp},
    )


ENCODER = MethodSpec("encoder", _build_encoder, is_tuned=True, needs_images=False)
FINDER = MethodSpec("finder", _build_finder, is_tuned=True, finds_hosts=True, needs_images=False)
