"""`review`: the labels most likely to be wrong, and the images most worth labelling next."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from morelli.batch import batches, track
from morelli.catalogue.cataloguer import Cataloguer, Target
from morelli.classify.examples import NEIGHBOURS, Examples, unlabelled
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.labeller import Labeller
from morelli.classify.tuning.store import TunedModelStore
from morelli.collection import Collection
from morelli.errors import InputError, ModelError, UsageError
from morelli.estimator.classifier import BATCH, Classifier
from morelli.estimator.look_alikes import GENERAL, PictureSpace
from morelli.knowledge.vectors import stored_image_vectors
from morelli.models.encoders import Encodes, Matrix
from morelli.notebook import html_table
from morelli.stats.performance import ErrorRate, error_rate

LOOKED_AT = 5000  # unlabelled images, at most
ODDS = 3  # on the suggested class against the label, from which that is a likely mistake
POOL = 4  # times as many doubtful images as are wanted, from which unlike ones are picked


@dataclass(frozen=True)
class Doubt:
    """An item that a person should look at, and the label that the model suggests."""

    id: str
    label: str | None  # the collection's
    suggested: str
    probabilities: dict[str, float]
    examples: tuple[str, ...]  # the nearest labelled items


@dataclass(frozen=True)
class Review:
    """What `review` gives back."""

    method: str
    checked: int  # labels that could be judged by a model which had not learned them
    mistakes: list[Doubt]  # the likeliest first
    to_label: list[Doubt]
    likeness: str = GENERAL  # the model by which images are near to each other, or unlike
    rate: ErrorRate | None = None  # how often the model differs from the checked labels

    @property
    def verdict(self) -> str:
        """How far the model's word goes."""
        if self.rate is None:
            return "There are too few labels to check any of them."
        held = " So no label is called a mistake." if self.rate.may_be_chance else ""
        return self.rate.verdict() + held

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def _repr_html_(self) -> str:
        parts = {"Likely mistakes": self.mistakes, "To label next": self.to_label}
        return "".join(
            html_table(
                caption,
                ("id", "label", "looks like", "probability"),
                (
                    (d.id, d.label or "", d.suggested, f"{d.probabilities[d.suggested]:.2f}")
                    for d in doubts
                ),
            )
            for caption, doubts in parts.items()
        )


def review(collection: Collection, classifier: Classifier | None = None, count: int = 20) -> Review:
    """At most `count` of each. The classifier is `auto` unless one is given, and is fitted here.

    A label is a likely mistake only if the model is shown to beat chance, and is firmly against it.
    """
    if count < 1:
        raise UsageError(f"The count is {count}. Give 1 or more.")
    fitted = (classifier or Classifier()).fit(collection)
    labeller = fitted.labeller
    task = labeller.task
    members = [task.examples.members[n] for n in labeller.unseen] if task.known else []
    labelled = _judged(
        fitted.cataloguer, [(m.id, m.label, m.copy) for m in members], "Checking labels"
    )
    seen = collection.corrections.item_ids()  # a person has looked at these already
    suggested = [doubt.suggested for doubt, _ in labelled]
    rate = error_rate([member.label for member in members], suggested) if members else None
    suspects = labelled if rate and not rate.may_be_chance else []
    mistakes = sorted(
        ((d, vector) for d, vector in suspects if _is_firmly_against(d) and d.id not in seen),
        key=lambda pair: pair[0].probabilities[pair[0].label or ""],
    )[:count]
    rest = [(i.id, None, i.views[0].copy) for i in unlabelled(collection)]
    rest = sorted(rest, key=lambda item: item[2])[:LOOKED_AT]  # a fair sample, by their digests
    doubtful = sorted(
        _judged(fitted.cataloguer, rest, "Classifying"), key=lambda pair: _margin(pair[0])
    )
    pool, space = doubtful[: POOL * count], PictureSpace.of(collection)
    if labeller.fitted.space:
        space = PictureSpace(f"tuned {fitted.method_}")
    elif fitted.encoder:
        space = PictureSpace(f"{fitted.encoder} encoder")
    elif space.tuned:
        mistakes, pool = (_seen_by(space.tuned, labeller, own) for own in (mistakes, pool))
    likeliest = [doubt for doubt, _ in mistakes]
    return Review(fitted.method_, len(members), likeliest, _varied(pool, count), space.name, rate)


def worklist(collection: Collection, count: int = 30) -> Review:
    """A review with nothing trained and no VLM called.

    With too few labels to go by, it lists unlabelled images and suggests nothing.
    """
    try:
        classes = LabelledImages.of(collection).classes
    except InputError:
        waiting = [
            Doubt(item.id, label=None, suggested="", probabilities={}, examples=())
            for item in unlabelled(collection)[:count]
        ]
        return Review("", checked=0, mistakes=[], to_label=waiting)
    tuned = TunedModelStore(collection, "encoder").card()
    fitting = tuned and tuned.classes == classes
    return review(collection, Classifier("encoder" if fitting else "probe"), count)


def _judged(cataloguer: Cataloguer, items: list[Any], title: str) -> list[tuple[Doubt, Matrix]]:
    task, judged = cataloguer.labeller.task, []
    for batch in batches(track(items, title, len(items)), BATCH):
        copies = [task.collection.items.copy(digest) for _, _, digest in batch]
        for (name, label, _), one in zip(
            batch, cataloguer.judge(list(map(Target, copies)), {}, forced=True), strict=True
        ):
            p = one.prediction
            if p.label is None or p.probabilities is None or one.judged is None:
                raise ModelError("A review needs probabilities, and this method gives none.")
            doubt = Doubt(
                name, label, suggested=p.label, probabilities=p.probabilities, examples=p.examples
            )
            judged.append((doubt, one.judged.vector))
    return judged


def _seen_by(
    encoder: Encodes, labeller: Labeller, judged: list[tuple[Doubt, Matrix]]
) -> list[tuple[Doubt, Matrix]]:
    """With their vectors and their nearest labelled items in that encoder's space."""
    collection, known = labeller.task.collection, labeller.task.examples
    vectors = partial(stored_image_vectors, collection, encoder)
    space = Examples(known.members, vectors([m.copy for m in known.members]), groups=known.groups)
    own = vectors([collection.items[doubt.id].views[0].copy for doubt, _ in judged])
    return [
        (replace(doubt, examples=space.ids(space.nearest(vector, NEIGHBOURS))), vector)
        for (doubt, _), vector in zip(judged, own, strict=True)
    ]


def _is_firmly_against(doubt: Doubt) -> bool:
    return doubt.probabilities[doubt.suggested] >= ODDS * doubt.probabilities[doubt.label or ""]


def _margin(doubt: Doubt) -> float:
    *_, second, first = sorted(doubt.probabilities.values())
    return first - second


def _varied(pool: list[tuple[Doubt, Matrix]], count: int) -> list[Doubt]:
    """Each is the most doubtful, weighed by how unlike it is to those already picked."""
    if not pool:
        return []
    vectors = np.array([vector for _, vector in pool])
    doubts = np.array([1.01 - _margin(doubt) for doubt, _ in pool])
    distance, picked = np.full(len(pool), 2.0), list[int]()
    while len(picked) < min(count, len(pool)):
        worth = doubts * distance
        worth[picked] = -1
        picked.append(int(worth.argmax()))
        distance = np.minimum(distance, (1 - vectors @ vectors[picked[-1]]).clip(0))
    return [pool[n][0] for n in picked]
