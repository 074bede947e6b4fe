"""`search`: records by their fields, passages by their words, and images by a text or an image."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from morelli.batch import batches
from morelli.collection import Collection, Item
from morelli.collection.field_words import Exactness
from morelli.collection.lookup import SearchFilter, SearchOrder
from morelli.errors import InputError, UsageError
from morelli.images import copy_of
from morelli.knowledge.filters import SearchConditions, read_filters, read_order
from morelli.knowledge.floors import PICTURE_FLOORS
from morelli.knowledge.hits import Hit, Hits, exact_hit, makers_sought, qualifier_of
from morelli.knowledge.nearest import BLOCK, Nearest
from morelli.knowledge.passage_search import passage_hits
from morelli.knowledge.vectors import (
    embed_images,
    image_encoder_of,
    image_vectors,
    stored_image_vectors,
)
from morelli.limits import QUESTION_LENGTH
from morelli.models.encoders import Matrix
from morelli.text.keywords import MOST_WORDS

log = logging.getLogger(__name__)

RANKED = 10  # passages or images, where no `k` is given
_NAMING = (Exactness.ID, Exactness.ACCESSION, Exactness.TITLE)


def search(
    collection: Collection,
    text: str | None = None,
    *,
    image: Any = None,
    k: int | None = None,
    images: bool = False,
    where: SearchConditions | None = None,
    sort: str | None = None,
    start: int = 0,
) -> Hits:
    """The hits for a text, or for an image: a file, a PIL image or an array.

    A text gives every work whose fields match it, and then ten passages of records and documents.
    With `images` it is matched against what images show. The result is a list, whose `total`
    counts the exact matches. `k` is the most hits to give, after passing over `start`.

    `where` keeps the works that pass every filter, as in `["maker=Monet", "date=1880..1889"]` or
    `{"medium": "oil"}`, and needs no text. `sort` is a field or column, as in `"-date"`.
    """
    if k is not None and k < 1:
        raise UsageError(f"k is {k}. Ask for at least one hit.")
    if start < 0:
        raise UsageError(f"start is {start}. The first hit is at 0.")
    filters, order = read_filters(collection, where), read_order(collection, sort)
    if image is not None and text is not None:
        raise UsageError("Search for either a text or an image.")
    text = (text or "").strip()
    QUESTION_LENGTH.check(len(text), "The query")
    if image is None and not text and (images or not (filters or order)):
        raise UsageError("The query is empty. Search for a text or an image, or give a filter.")
    if image is None and not images:
        hits = _records(collection, text, filters, order=order, start=start, k=k)
        if hits.total or not text or _has_passages(collection) or not collection.items.has_images():
            return hits
        log.info("This collection holds no text, so its images are searched.")
    pictures = _pictures(collection, text, filters, image=image, k=start + (k or RANKED))
    return Hits(_finished(collection, pictures[start:], filters, order))


def similar_items(collection: Collection, vector: Matrix, k: int) -> list[tuple[Item, float]]:
    """The `k` items whose images are most like the vector, each with its cosine."""

    def load() -> Nearest:
        if not collection.items.has_images():
            raise InputError(f"{collection.path} holds no images to search.")
        return Nearest(collection, "image", embed_images(collection, image_encoder_of(collection)))

    nearest, wanted = collection.derived(similar_items, load), k
    while True:  # a picture that was replaced may still have its vector
        wanted = 4 * wanted
        scores = dict(nearest.search(vector, wanted))
        found = [(item, scores[item.views[0].copy]) for item in collection.items.showing(scores)]
        if len(found) >= k or len(scores) < wanted:
            return sorted(found, key=lambda pair: -pair[1])[:k]


def look_alikes(collection: Collection, item_id: str, k: int = 6) -> list[tuple[Item, float]]:
    """The other items whose images are most like this one's."""
    views = collection.items[item_id].views
    if not views:
        return []
    (vector,) = stored_image_vectors(collection, image_encoder_of(collection), [views[0].copy])
    return [pair for pair in similar_items(collection, vector, k + 1) if pair[0].id != item_id][:k]


def _records(
    collection: Collection,
    text: str,
    filters: Sequence[SearchFilter],
    *,
    order: SearchOrder | None,
    start: int,
    k: int | None,
) -> Hits:
    """Exact matches, and passages if the page has room. Only those need a model."""
    lookup = collection.lookup
    is_short = text and len(text.split()) <= MOST_WORDS
    ways = lookup.exact(text, filters) if is_short else {}
    ids = list(ways) if text else _firm_first(collection, filters)
    called = [n for n in collection.links.called(text) if n not in ways] if is_short else []
    if called and filters:
        called = sorted(set(called).intersection(lookup.passing(filters)))
    named = [n for n, way in ways.items() if way in _NAMING] + called
    ids += called
    if order:
        ids = lookup.in_order(ids, order)
    page = ids[start : start + k if k else None]
    items = collection.items.among(page)
    hits = [exact_hit(items[n], filters, text, ways.get(n)) for n in page if n in items]
    hits = [replace(h, matched=f"other name: {text}") if h.item in called else h for h in hits]
    room, passed = k - len(page) if k else RANKED, max(0, start - len(ids))
    if text and room and _has_passages(collection):
        among = lookup.passages(filters) if filters else None
        found = passage_hits(collection, text, passed + room, among=among, without={*ids})
        if len(named) == 1 and not filters:
            found = _after_its_files(collection, named[0], found)[: passed + room]
        hits += _finished(collection, found[passed:], filters, order)
    return Hits(hits, total=len(ids))


def _after_its_files(collection: Collection, item_id: str, found: list[Hit]) -> list[Hit]:
    """A work's files need not hold the name by which it was sought. They get the best score."""
    links = collection.links.of_item(item_id)
    passages = collection.passages.get(link.passages[0] for link in links)
    own = [
        Hit(
            None,
            passage.source,
            text=passage.text_on(item_id),
            score=max((hit.score for hit in found), default=1),
            page=passage.page,
            reference=passage.reference,
            matched=f"linked to {item_id}: {link.reason}",
        )
        for link in links
        for passage in [passages[link.passages[0]]]
    ]
    shown = {(passage.source, passage.text) for passage in passages.values()}
    return own + [hit for hit in found if (hit.source, hit.text) not in shown]


def _firm_first(collection: Collection, filters: Sequence[SearchFilter]) -> list[str]:
    """The items that pass, with qualified attributions to a maker who is asked for last."""
    firm = set().union(*map(collection.lookup.firmly_by, makers_sought(filters)))
    return sorted(collection.lookup.passing(filters), key=lambda item: item not in firm)


def _has_passages(collection: Collection) -> bool:
    return bool(collection.derived("passages", lambda: len(collection.passages)))


def _pictures(
    collection: Collection, text: str, filters: Sequence[SearchFilter], *, image: Any, k: int
) -> list[Hit]:
    encoder = image_encoder_of(collection)
    if image is None:
        (vector,) = encoder.encode_text([text])
        floor = PICTURE_FLOORS.get((encoder.checkpoint.name, collection.domain.name))
        if floor and all(cosine < floor for _, cosine in similar_items(collection, vector, 1)):
            return []
    else:
        from morelli.ingest import Reading

        copy = copy_of(image, Reading().within(collection).image_plane)
        (vector,) = image_vectors(collection, encoder, [copy])
    if filters:
        found = _similar_among(collection, vector, filters, k)
    else:
        found = similar_items(collection, vector, k)
    return [
        Hit(
            item.id,
            Path(item.views[0].path).name,
            text=item.title or item.label or "",
            score=round(score, 4),
            matched="image",
        )
        for item, score in found
    ]


def _similar_among(
    collection: Collection, vector: Matrix, filters: Sequence[SearchFilter], k: int
) -> list[tuple[Item, float]]:
    """Every picture that passes is scored, so that a narrow filter loses nothing to an index."""
    copies, encoder = collection.lookup.pictures(filters), image_encoder_of(collection)
    scores: dict[str, float] = {}
    for ids in batches(list(copies), BLOCK):
        cosines = stored_image_vectors(collection, encoder, [copies[n] for n in ids]) @ vector
        scores.update(zip(ids, cosines.tolist(), strict=True))
    best = sorted(scores, key=lambda item: -scores[item])[:k]
    items = collection.items.among(best)
    return [(items[n], scores[n]) for n in best if n in items]


def _finished(
    collection: Collection,
    hits: list[Hit],
    filters: Sequence[SearchFilter],
    order: SearchOrder | None,
) -> list[Hit]:
    """A page that was chosen by score, sorted and with its qualifiers. Documents come last."""
    ids = [hit.item for hit in hits if hit.item]
    if names := makers_sought(filters):
        doubts = {n: qualifier_of(item, names) for n, item in collection.items.among(ids).items()}
        hits = [replace(hit, qualifier=doubts.get(hit.item or "")) for hit in hits]
    if not order:
        return hits
    places = {item: n for n, item in enumerate(collection.lookup.in_order(ids, order))}
    return sorted(hits, key=lambda hit: places.get(hit.item or "", len(places)))
