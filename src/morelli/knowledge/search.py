"""`search`: passages and records by their words, and images by a text or by another image."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from morelli.collection import Collection, Item, Passage
from morelli.errors import InputError, UsageError
from morelli.images import read_image
from morelli.knowledge.index import Index
from morelli.knowledge.keywords import keywords
from morelli.knowledge.vectors import image_encoder_of, image_vectors, stored_image_vectors
from morelli.models.encoders import Matrix

log = logging.getLogger(__name__)

COSINE_WEIGHT = 0.5


@dataclass(frozen=True)
class Hit:
    item: str | None  # the id, where the hit is an item's record or image
    source: str
    text: str
    score: float
    page: int | None = None


def search(
    collection: Collection,
    text: str | None = None,
    *,
    image: str | Path | None = None,
    k: int = 10,
    images: bool = False,
) -> list[Hit]:
    """The best `k` hits for a text or an image file.

    A text is matched against records and documents, or with `images`, against what images show.
    """
    if (text is None) == (image is None):
        raise UsageError("Search for either a text or an image.")
    if k < 1:
        raise UsageError(f"k is {k}. Ask for at least one hit.")
    if image is not None:
        copy = read_image(Path(image))
        return _images(
            collection, image_vectors(collection, image_encoder_of(collection), [copy])[0], k
        )
    if not text or not text.strip():
        raise UsageError("The query is empty.")
    if not images and not len(collection.passages) and len(collection.items):
        log.info("This collection holds no text, so its images are searched.")
        images = True
    if images:
        return _images(collection, image_encoder_of(collection).encode_text([text])[0], k)
    return _passages(collection, text, k)


def similar_items(collection: Collection, vector: Matrix) -> list[tuple[Item, float]]:
    """Every item that has an image, with its cosine to the vector, the most similar first."""

    def load() -> tuple[list[Item], Matrix]:
        items = [item for item in collection.items if item.views]
        copies = [item.views[0].copy for item in items]
        return items, stored_image_vectors(collection, image_encoder_of(collection), copies)

    items, vectors = collection.derived(similar_items, load)
    if not items:
        raise InputError(f"{collection.path} holds no images to search.")
    scores = vectors @ vector
    return [(items[n], float(scores[n])) for n in np.argsort(-scores, kind="stable")]


def _images(collection: Collection, vector: Matrix, k: int) -> list[Hit]:
    return [
        Hit(item.id, Path(item.views[0].path).name, item.title or item.label or "", round(score, 4))
        for item, score in similar_items(collection, vector)[:k]
    ]


def _passages(collection: Collection, text: str, k: int) -> list[Hit]:
    index = Index.of(collection)
    hits = []
    words = index.bm25(text)
    if index.passages:
        scores = words / (words.max() or 1) + COSINE_WEIGHT * index.cosine(index.encode([text])[0])
        best = np.argsort(-scores, kind="stable")[:k]
        hits = [_hit(index.passages[row], float(scores[row])) for row in best]
    if not words.any():  # what stands only in a list or a menu can still be found
        found = collection.passages.match(keywords(text))
        first = sorted(found, key=lambda passage: -found[passage])[:k]
        lists = collection.passages.get(first)
        hits = [_hit(lists[n], found[n] / found[first[0]]) for n in first] + hits
    return sorted(hits, key=lambda hit: -hit.score)[:k]


def _hit(passage: Passage, score: float) -> Hit:
    return Hit(passage.item, passage.source, passage.text, round(score, 4), passage.page)
