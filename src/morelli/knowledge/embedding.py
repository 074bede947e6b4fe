"""Computing a collection's vectors, here or on Ray."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from morelli.batch import Failure, Ray, Work, Worker, batches, mapped, track
from morelli.collection import Collection
from morelli.collection.vectors import VectorKind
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
    if ray and collection.items.has_images():
        encoder = image_encoder_of(collection)
        make = partial(_of_images, encoder.checkpoint.portable_name, collection.domain.fits)
        stamp = image_stamp(collection, encoder)
        _spread(
            collection,
            kind="image",
            stamp=stamp,
            make=make,
            fetch=lambda digests: [collection.items.copy(digest) for digest in digests],
            ray=ray,
        )
    if ray and len(collection.passages):

        def texts(digests: Sequence[str]) -> list[str]:
            found = passage_texts(collection, digests)
            return [found.get(digest, "") for digest in digests]

        reader = text_encoder_of(collection)
        make = partial(_of_texts, reader.checkpoint.portable_name)
        _spread(collection, kind="passage", stamp=reader.stamp, make=make, fetch=texts, ray=ray)
    embed_collection(collection)  # whatever is left


def _spread(
    collection: Collection,
    *,
    kind: VectorKind,
    stamp: str,
    make: Callable[[], Work],
    fetch: Callable[[list[str]], list[Any]],
    ray: Ray,
) -> None:
    missing = collection.vectors.missing(kind, stamp)
    if not missing:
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
