"""Computing a collection's vectors, here or on Ray."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from morelli.batch import Failure, Ray, Work, Worker, batches, mapped, track
from morelli.collection import Collection
from morelli.collection.vectors import Kind
from morelli.domains import Scaling
from morelli.images import render
from morelli.knowledge.vectors import (
    embed_collection,
    image_encoder_of,
    image_stamp,
    pack,
    passage_texts,
    text_encoder_of,
)
from morelli.models.encoders import image_encoder, text_encoder

BATCH = 32


def embed(collection: Collection, ray: Ray = None) -> None:
    if ray and collection.database.value("SELECT 1 FROM views"):
        encoder = image_encoder_of(collection)
        make = partial(_of_images, encoder.checkpoint.portable_name, collection.domain.fits)
        stamp = image_stamp(collection, encoder)
        _spread(collection, "image", stamp, make, lambda ds: [*map(collection.items.copy, ds)], ray)
    if ray and len(collection.passages):

        def texts(digests: Sequence[str]) -> list[str]:
            found = passage_texts(collection, digests)
            return [found.get(digest, "") for digest in digests]

        reader = text_encoder_of(collection)
        make = partial(_of_texts, reader.checkpoint.portable_name)
        _spread(collection, "passage", reader.stamp, make, texts, ray)
    embed_collection(collection)  # whatever is left


def _spread(
    collection: Collection,
    kind: Kind,
    stamp: str,
    make: Callable[[], Work],
    fetch: Callable[[list[str]], list[Any]],
    ray: Ray,
) -> None:
    if not (missing := collection.vectors.missing(kind, stamp)):
        return
    parts = batches(track(missing, f"Encoding each {kind}", len(missing)), BATCH)
    for digests, rows in mapped(Worker(make(), lambda: make), ((p, fetch(p)) for p in parts), ray):
        good = {
            d: row for d, row in zip(digests, rows, strict=True) if not isinstance(row, Failure)
        }
        collection.vectors.put(kind, stamp, pack(list(good), good.values()))


def _of_images(name: str, scaling: Scaling) -> Work:
    return lambda copies: list(image_encoder(name).encode([render(c, scaling) for c in copies]))


def _of_texts(name: str) -> Work:
    return lambda texts: list(text_encoder(name).encode(texts))
