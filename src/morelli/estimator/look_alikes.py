"""The items that look like some examples, by the collection's tuned model where it has one."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from morelli.batch import batches
from morelli.classify.labelled_images import LabelledImages
from morelli.classify.likeness import BACKGROUND, LikenessScorer
from morelli.classify.tuning.cards import FILE
from morelli.classify.tuning.store import TunedModelStore
from morelli.collection import Collection, Item
from morelli.errors import InputError, UsageError
from morelli.estimator.alike import BATCH, Like, each_of, examples_named
from morelli.images import copy_of
from morelli.ingest import Reading
from morelli.knowledge.search import Sifting, nearest_items
from morelli.knowledge.vectors import image_encoder_of, image_vectors, stored_image_vectors
from morelli.models.encoders import Encodes, Matrix

GENERAL = "general encoder"


@dataclass(frozen=True)
class PictureSpace:
    """The model whose vectors say which pictures are alike."""

    name: str = GENERAL
    tuned: Encodes | None = None
    outdated: str | None = None  # a tuned model that was passed over

    @staticmethod
    def of(collection: Collection) -> "PictureSpace":
        """The tuned encoder's, else the finder's, if it has learned the labels as they now are."""
        stores = {method: TunedModelStore(collection, method) for method in ("encoder", "finder")}
        folders = filter(None, (store.find() for store in stores.values()))
        times = tuple(file.stat().st_mtime_ns for folder in folders for file in folder.glob(FILE))
        return collection.derived((PictureSpace, times), lambda: _space(collection, stores))

    def __str__(self) -> str:
        why = f" The labels have changed since the {self.outdated} was tuned."
        return f"The likeness is the {self.name}'s.{why if self.outdated else ''}"


def like_examples(
    collection: Collection, space: PictureSpace, sifting: Sifting, *, image: Any, like: Like, k: int
) -> list[tuple[Item, float]]:
    """The items most like these examples, but for those that `like` names."""
    plane, named = Reading().within(collection).image_plane, examples_named(collection, like)
    examples = [*named, *(copy_of(one, plane) for one in each_of(image))]
    if not examples:
        raise UsageError("The list of examples is empty.")
    encoder = space.tuned or image_encoder_of(collection)
    vectors = np.vstack(
        [image_vectors(collection, encoder, part) for part in batches(examples, BATCH)]
    )
    without = {item.id for item in collection.items.showing([one.digest for one in named])}
    return _most_like(collection, space, vectors, sifting, k=k, without=without)


def look_alikes(collection: Collection, item_id: str, k: int = 6) -> list[tuple[Item, float]]:
    """The other items whose images are most like this one's."""
    item_id = collection.items.id_of(item_id)
    views = collection.items[item_id].views
    if not views:
        return []
    space, every = PictureSpace.of(collection), Sifting(collection, None, None)
    own = stored_image_vectors(
        collection, space.tuned or image_encoder_of(collection), [views[0].copy]
    )
    return _most_like(collection, space, own, every, k=k, without={item_id})


def _most_like(
    collection: Collection,
    space: PictureSpace,
    examples: Matrix,
    sifting: Sifting,
    *,
    k: int,
    without: Set[str],
) -> list[tuple[Item, float]]:
    if not collection.items.has_images():
        raise InputError(f"{collection.path} holds no images to search.")
    encoder = space.tuned or image_encoder_of(collection)
    if len(examples) == 1 and not space.tuned:  # which an index can answer
        found = nearest_items(collection, examples[0], sifting, k + len(without))
        return [pair for pair in found if pair[0].id not in without][:k]
    copies = collection.lookup.pictures()
    usual = sorted(set(copies.values()))[:BACKGROUND]  # a fair sample, by their digests
    scorer = LikenessScorer(examples, stored_image_vectors(collection, encoder, usual))
    passing = set(sifting.selection.ids) if sifting.conditions else copies
    ids, scores = [n for n in copies if n in passing and n not in without], dict[str, float]()
    for part in batches(ids, BACKGROUND):
        own = scorer(stored_image_vectors(collection, encoder, [copies[n] for n in part]))
        scores.update(zip(part, own.tolist(), strict=True))
    best = sorted(scores, key=lambda item: -scores[item])[:k]
    return [(item, scores[item.id]) for item in collection.items.in_order(best)]


def _space(collection: Collection, stores: dict[str, TunedModelStore]) -> PictureSpace:
    cards = {method: card for method, store in stores.items() if (card := store.card())}
    try:
        labels = LabelledImages.of(collection).digest if cards else None
    except (InputError, UsageError):  # too few are left, or their column of groups has gone
        labels = None
    method = next((method for method, card in cards.items() if card.labels == labels), None)
    if method is None:
        return PictureSpace(outdated=next(iter(cards), None))
    from morelli.classify.tuning.ensemble import DecidingSpace, Ensemble
    from morelli.classify.tuning.finder import HostFinder

    folder = stores[method].folder()
    model = HostFinder(folder) if method == "finder" else DecidingSpace(Ensemble(folder))
    return PictureSpace(f"tuned {method}", model)
