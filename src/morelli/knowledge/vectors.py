"""Vectors of a collection's images and texts: computed when first needed, then kept."""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Literal, TypeVar

import numpy as np

from morelli.batch import Failure, Ray, Work, Worker, batches, mapped, track
from morelli.collection import Collection, Passage
from morelli.collection.cache import DiskCache
from morelli.collection.passages import passage_digest
from morelli.collection.vectors import VectorKind
from morelli.domains import Scaling
from morelli.errors import Advice, CollectionError
from morelli.hashing import digest
from morelli.images import WorkingCopy, render
from morelli.images.regions import Region
from morelli.models.encoders import (
    WORTH_A_GPU,
    Encodes,
    ImageEncoder,
    Matrix,
    TextEncoder,
    cross_encoder,
    image_encoder,
    reader,
    text_encoder,
)
from morelli.text.sentences import without_footnotes

log = logging.getLogger(__name__)

T = TypeVar("T")

COMMIT_EVERY = {"image": 32, "passage": WORTH_A_GPU}
WAITED_FOR = 128  # passages that a search encodes first; if there are more, their words must do
SENT_AT_ONCE = 32  # to a worker
SAME_IMAGE = 0.99999  # the cosine from which two vectors are of one picture
SIDE = 0.6  # of a crop, so that what straddles the middle is whole in one of them
WHOLE = Region(0, 0, 1, 1)
REGIONS = (WHOLE, *(Region(x, y, SIDE, SIDE) for y in (0, 0.4) for x in (0, 0.4)))


def image_encoder_of(
    collection: Collection, name: str | None = None, exact: bool = False
) -> ImageEncoder:
    return image_encoder(encoder_name(collection, "image", name), exact)


def text_encoder_of(collection: Collection) -> TextEncoder:
    return text_encoder(encoder_name(collection, "text"))


def encoder_name(
    collection: Collection, role: Literal["image", "text"], given: str | None = None
) -> str:
    usual: str = getattr(collection.domain.encoders, role)
    return given or collection.setting(f"{role}_encoder") or usual


def stored_image_vectors(collection: Collection, encoder: Encodes, copies: Sequence[str]) -> Matrix:
    """One row for each digest of a working copy in the collection."""
    if not isinstance(encoder, ImageEncoder):  # a tuned one changes often, so its vectors are cache
        found = _known_vectors(collection, image_stamp(collection, encoder), copies)
        missing = [copy for copy in copies if copy not in found]
        for part in batches(track(missing, "Encoding by the tuned model", len(missing)), 64):
            own = list(map(collection.items.copy, part))
            found |= pack(part, image_vectors(collection, encoder, own))
        return unpack([found[copy] for copy in copies])

    encode = partial(_encode_copies, collection, encoder)
    return _kept(collection, "image", image_stamp(collection, encoder), copies, encode)


def image_vectors(
    collection: Collection, encoder: Encodes, copies: Sequence[WorkingCopy]
) -> Matrix:
    """One row for each image, which need not be in the collection, and is not added to it."""
    stamp = image_stamp(collection, encoder)
    found = _known_vectors(collection, stamp, [copy.digest for copy in copies])
    if missing := {copy.digest: copy for copy in copies if copy.digest not in found}:
        rows = encoder.encode([render(copy, collection.domain.fits) for copy in missing.values()])
        found |= pack(list(missing), rows)
        _image_cache(collection).put({digest(stamp, copy): found[copy] for copy in missing})
    return unpack([found[copy.digest] for copy in copies])


def _known_vectors(collection: Collection, stamp: str, copies: Sequence[str]) -> dict[str, bytes]:
    """By the copies' digests: those that are stored, as an exported model's are, or cached."""
    keys = {digest(stamp, copy): copy for copy in copies}
    cached = {keys[key]: vector for key, vector in _image_cache(collection).get(keys).items()}
    return cached | collection.vectors.get("image", stamp, copies)


def _image_cache(collection: Collection) -> DiskCache:
    return DiskCache(collection.cache / "vectors.sqlite")


def passage_vectors(collection: Collection, passages: Sequence[Passage]) -> Matrix:
    encoder, digests = text_encoder_of(collection), list(map(passage_digest, passages))
    held = dict(zip(digests, passages, strict=True))

    def encode(batch: list[str]) -> Matrix:
        return encoder.encode_passages([_as_text(held[key]) for key in batch])

    def length(key: str) -> int:
        return len(_as_text(held[key]))

    return _kept(collection, "passage", encoder.stamp, digests, encode, length=length)


def sentence_vectors(collection: Collection, sentences: Sequence[str]) -> Matrix:
    """Only sentences that a question comes near are ever encoded, so these are cache."""
    encoder = text_encoder_of(collection)
    return _cached(collection, [encoder.stamp], sentences, encoder.encode)


def relevance(collection: Collection, pairs: Sequence[tuple[str, str]]) -> Matrix:
    """The cross-encoder's log-odds that each pair's second text answers its first."""
    encoder = cross_encoder(collection.domain.encoders.relevance)
    return _cached(collection, [encoder.stamp], pairs, encoder.relevance).reshape(-1)


def inference(collection: Collection, pairs: Sequence[tuple[str, str]]) -> Matrix:
    """For each premise and claim, the probabilities of entailment and of contradiction."""
    encoder = cross_encoder(collection.domain.encoders.entailment)
    return _cached(collection, [encoder.stamp, "inference"], pairs, encoder.inference)


def answer_odds(collection: Collection, pairs: Sequence[tuple[str, str]]) -> Matrix:
    """The extractive reader's log-odds that each pair's second text answers its first."""
    model = reader(collection.domain.encoders.reader)
    return _cached(collection, [model.stamp], pairs, model.answer_odds).reshape(-1)


def embed_images(collection: Collection, encoder: ImageEncoder) -> str:
    """Gives the stamp under which every default view now has a vector."""
    stamp = image_stamp(collection, encoder)
    missing = collection.vectors.missing("image", stamp)
    _store(collection, "image", stamp, missing, partial(_encode_copies, collection, encoder))
    return stamp


def embed_passages(collection: Collection) -> str:
    encoder = text_encoder_of(collection)

    def encode(digests: list[str]) -> Matrix:
        return encoder.encode_passages(_passage_texts(collection, digests))

    def still_wanted(digests: list[str]) -> list[str]:
        """Another program may have removed or encoded some since they were listed."""
        held = set(map(passage_digest, collection.passages.holding(digests).values()))
        return sorted(held - collection.vectors.get("passage", encoder.stamp, digests).keys())

    missing = collection.vectors.missing("passage", encoder.stamp)
    _store(collection, "passage", encoder.stamp, missing, encode, narrow=still_wanted)
    return encoder.stamp


def passages_waiting(collection: Collection) -> int:
    """How many have no vector yet, since an `add` is at work or was stopped. A few get one now."""

    def count() -> int:
        missing = collection.vectors.passages_without(text_encoder_of(collection).stamp)
        if 0 < missing <= WAITED_FOR:
            embed_passages(collection)
        return missing if missing > WAITED_FOR else 0

    latest = collection.derived(passages_waiting, lambda: [-1])
    if latest[0]:  # once none waits, none will until the collection changes
        latest[0] = count()
    return latest[0]


def _passage_texts(collection: Collection, digests: Sequence[str]) -> list[str]:
    found = {passage_digest(p): _as_text(p) for p in collection.passages.holding(digests).values()}
    return [found.get(key, "") for key in digests]


def _as_text(passage: Passage) -> str:
    return f"{passage.context}. {without_footnotes(passage.text)}"


def _encode_copies(collection: Collection, encoder: Encodes, digests: list[str]) -> Matrix:
    scaling = collection.domain.fits
    return encoder.encode([render(collection.items.copy(copy), scaling) for copy in digests])


def _cached(
    collection: Collection, by: list[str], texts: Sequence[T], encode: Callable[[list[T]], Matrix]
) -> Matrix:
    """`by` says what encodes them. A single number for each gives rows of one."""
    keys = [digest(*by, text) for text in texts]
    cache = DiskCache(collection.text_cache / "sentences.sqlite")
    found = cache.get(keys)
    if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in found}:
        new = pack(list(missing), encode(list(missing.values())))
        found |= new
        cache.put(new)
    return unpack([found[key] for key in keys])


def _kept(
    collection: Collection,
    kind: VectorKind,
    stamp: str,
    digests: Sequence[str],
    encode: Callable[[list[str]], Matrix],
    *,
    length: Callable[[str], int] = len,
) -> Matrix:
    found = collection.vectors.get(kind, stamp, digests)
    missing = sorted(set(digests) - found.keys(), key=lambda key: (length(key), key))
    _store(collection, kind, stamp=stamp, missing=missing, encode=encode)
    found |= collection.vectors.get(kind, stamp, missing)
    return unpack([found[key] for key in digests])


def _store(
    collection: Collection,
    kind: VectorKind,
    stamp: str,
    missing: Sequence[str],
    encode: Callable[[list[str]], Matrix],
    *,
    narrow: Callable[[list[str]], list[str]] = list,
) -> None:
    if missing and (stamps := collection.vectors.stamps(kind)) and stamp not in stamps:
        log.warning("The %s encoder or its preprocessing changed; encoding again.", kind)
    for batch in batches(track(missing, f"Encoding each {kind}", len(missing)), COMMIT_EVERY[kind]):
        if wanted := narrow(batch):
            collection.vectors.put(kind, stamp, pack(wanted, encode(wanted)))


def image_stamp(collection: Collection, encoder: Encodes) -> str:
    return f"{encoder.stamp} fits={collection.domain.fits.model_dump_json()}"


def pack(keys: Sequence[str], rows: Iterable[Matrix]) -> dict[str, bytes]:
    return {key: row.astype("<f4").tobytes() for key, row in zip(keys, rows, strict=True)}


def unpack(vectors: Sequence[bytes]) -> Matrix:
    width = len(vectors[0]) // 4 if vectors else 0
    if set(map(len, vectors)) - {4 * width}:
        advice = Advice("`morelli doctor DIR` mends that.", "doctor")
        raise CollectionError("A stored vector is damaged.", advice)
    return np.frombuffer(b"".join(vectors), dtype="<f4").reshape(len(vectors), width)


def embed(collection: Collection, ray: Ray = None) -> None:
    """Compute now the vectors that `search`, `ask` and `classify` would compute on first use."""
    if len(collection.passages):  # first, since they are quicker, and more often searched
        if ray:
            reader = text_encoder_of(collection)
            make = partial(_of_texts, reader.checkpoint.portable_name)
            _spread(collection, "passage", reader.stamp, make, ray)
        embed_passages(collection)
    if collection.items.has_images():
        encoder = image_encoder_of(collection)
        if ray:
            make = partial(_of_images, encoder.checkpoint.portable_name, collection.domain.fits)
            _spread(collection, "image", image_stamp(collection, encoder), make, ray)
        embed_images(collection, encoder)  # whatever is left


def _spread(
    collection: Collection, kind: VectorKind, stamp: str, make: Callable[[], Work], ray: Ray
) -> None:
    def fetch(digests: list[str]) -> list[Any]:
        if kind == "passage":
            return _passage_texts(collection, digests)
        return [collection.copies[digest] for digest in digests]

    missing = collection.vectors.missing(kind, stamp)
    if not missing:
        return
    parts = batches(track(missing, f"Encoding each {kind}", len(missing)), SENT_AT_ONCE)
    for digests, rows in mapped(Worker(make(), lambda: make), ((p, fetch(p)) for p in parts), ray):
        good = {
            d: row for d, row in zip(digests, rows, strict=True) if not isinstance(row, Failure)
        }
        collection.vectors.put(kind, stamp, pack(list(good), good.values()))


def _of_images(name: str, scaling: Scaling) -> Work:
    return lambda copies: list(image_encoder(name).encode([render(c, scaling) for c in copies]))


def _of_texts(name: str) -> Work:
    return lambda texts: list(text_encoder(name).encode_passages(texts))


def region_vectors(collection: Collection, encoder: ImageEncoder, copies: Sequence[str]) -> Matrix:
    """(pictures, `REGIONS`, width). In a crop, a small thing is not lost. Those are cached."""
    stamp, cache = image_stamp(collection, encoder), DiskCache(collection.cache / "crops.sqlite")
    keys = {copy: digest(stamp, copy, list(map(str, REGIONS))) for copy in copies}
    found = cache.get(keys.values())
    missing = [copy for copy, key in keys.items() if key not in found]
    for copy in track(missing, "Encoding crops", len(missing)):
        image = render(collection.items.copy(copy), collection.domain.fits)
        new = pack([keys[copy]], [encoder.encode([region.cut(image) for region in REGIONS[1:]])])
        cache.put(new)
        found |= new
    wholes = stored_image_vectors(collection, encoder, copies)
    crops = unpack([found[keys[copy]] for copy in copies])
    return np.hstack([wholes, crops]).reshape(len(copies), len(REGIONS), -1)
