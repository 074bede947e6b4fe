"""`search`: records by their fields, passages by their words, and images by a text or a vector."""

import heapq
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from morelli.batch import batches
from morelli.collection import Collection, Item
from morelli.collection.field_words import Exactness
from morelli.collection.query import within
from morelli.collection.query.filters import SearchConditions, read_filters, read_order
from morelli.collection.query.resolution import Resolution
from morelli.collection.query.results import in_order
from morelli.collection.query.selection import ItemSelection
from morelli.collection.query.table import QueryTable
from morelli.errors import Advice, InputError, UsageError, advised
from morelli.knowledge.description_search import described_candidates
from morelli.knowledge.hits import Hit, Hits, exact_hit, makers_sought, passage_hit, qualifier_of
from morelli.knowledge.nearest import BLOCK, Nearest
from morelli.knowledge.passage_search import PICTURE_FLOORS, candidates, passage_hits
from morelli.knowledge.vectors import (
    embed_images,
    image_encoder_of,
    passages_waiting,
    stored_image_vectors,
)
from morelli.limits import QUESTION_LENGTH
from morelli.models.encoders import Matrix
from morelli.text.keywords import MOST_WORDS
from morelli.text.sentences import listed

log = logging.getLogger(__name__)

RANKED = 10  # passages or images, where no `k` is given
NEAREST = 5  # pictures that are named, where none is a hit
_NAMING = (Exactness.ID, Exactness.ACCESSION, Exactness.TITLE)


class Sifting:
    """A search's `where` and `sort`, as the collection has their names and values."""

    def __init__(
        self, collection: Collection, where: SearchConditions | None, sort: str | None
    ) -> None:
        self._table = QueryTable.of(collection)
        resolution = Resolution(self._table)
        self.conditions = resolution.conditions(read_filters(self._table, where))
        self.notes = list(dict.fromkeys([*resolution.lacks, *resolution.notes]))
        self.order = read_order(self._table, sort)
        self.tests = [condition for condition in within(self.conditions) if condition.field]

    @cached_property
    def selection(self) -> ItemSelection:
        return ItemSelection(self._table, self.conditions)

    def among(self, ids: Sequence[str]) -> ItemSelection:
        return ItemSelection(self._table, self.conditions, among=ids)

    def in_order(self, ids: list[str]) -> list[str]:
        if self.order is None:
            return ids
        return in_order(self._table, ids, self.order[0], descending=self.order[1])


def search(
    collection: Collection,
    text: str | None = None,
    *,
    k: int | None = None,
    images: bool = False,
    where: SearchConditions | None = None,
    sort: str | None = None,
    start: int = 0,
) -> Hits:
    """`morelli.search` for a text or filters. It has no tuned model, which lies above this."""
    check_page(k, start)
    sifting = Sifting(collection, where, sort)
    text = (text or "").strip()
    QUESTION_LENGTH.check(len(text), "The query")
    if not text and (images or not (sifting.conditions or sort)):
        raise UsageError("The query is empty. Search for a text or an image, or give a filter.")
    if not images:
        hits = find_records(collection, text, sifting, start=start, k=k)
        if hits.total or not text or _has_text(collection) or not collection.items.has_images():
            return hits
        log.info("This collection holds no text, so its images are searched.")
    encoder = image_encoder_of(collection)
    (vector,) = encoder.encode_text([text])
    found = nearest_items(collection, vector, sifting, start + (k or RANKED))
    floor = PICTURE_FLOORS.get((encoder.checkpoint.name, collection.domain.name))
    if found and floor and similar_items(collection, vector, 1)[0][1] < floor:
        nearest = listed([item.id for item, _ in found[:NEAREST]])
        note = f"No picture is clearly like these words. The nearest are {nearest}."
        return Hits([], left_out=sifting.selection.left_out, notes=[*sifting.notes, note])
    return picture_hits(collection, found[start:], sifting)


def check_page(k: int | None, start: int) -> None:
    if k is not None and k < 1:
        raise UsageError(f"k is {k}. Ask for at least one hit.")
    if start < 0:
        raise UsageError(f"start is {start}. The first hit is at 0.")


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


def find_records(
    collection: Collection, text: str, sifting: Sifting, *, start: int, k: int | None
) -> Hits:
    """Exact matches, and passages if the page has room. Only those need a model.

    With no text, it is all the items that pass.
    """
    is_short = text and len(text.split()) <= MOST_WORDS
    ways = collection.lookup.exact(text) if is_short else {}
    called = [n for n in collection.links.called(text) if n not in ways] if is_short else []
    ids = [*ways, *called]
    selection = sifting.among(ids) if text and sifting.conditions else sifting.selection
    if text and sifting.conditions:
        passing = set(selection.ids)
        ids = [n for n in ids if n in passing]
    if text or sifting.order:
        ids = sifting.in_order(ids if text else selection.ids)
        page, total = ids[start : start + k if k else None], len(ids)
    else:
        page, total = selection.page(start, k)
    items = collection.items.in_order(page)
    hits = [exact_hit(item, sifting.tests, text, ways.get(item.id)) for item in items]
    hits = [replace(h, matched=f"other name: {text}") if h.item in called else h for h in hits]
    room, passed = k - len(page) if k else RANKED, max(0, start - total)
    notes = list(sifting.notes)
    if text and room and _has_text(collection):
        among = collection.lookup.passages(sifting.selection.ids) if sifting.conditions else None
        scored = candidates(collection, text, passed + room, among=among, without={*ids})
        allowed = set(sifting.selection.ids) if sifting.conditions else None
        described = described_candidates(collection, text, scored, among=allowed, without={*ids})
        scored = list(heapq.merge(scored, described, key=lambda found: -found.score))
        found = passage_hits(collection, scored)[: passed + room]
        named = [n for n, way in ways.items() if way in _NAMING] + called
        if len(named) == 1 and not sifting.conditions:
            found = _after_its_files(collection, named[0], found)[: passed + room]
        hits += _finished(collection, found[passed:], sifting)
        if waiting := passages_waiting(collection):
            lack = f"{waiting:,} passages have no vector yet, so only their words were searched."
            advice = Advice("If no `add` is at work, `morelli add DIR` makes the rest.", "add")
            notes.append(advised(lack, advice))
    return Hits(hits, total, selection.left_out, notes)


def _after_its_files(collection: Collection, item_id: str, found: list[Hit]) -> list[Hit]:
    """A work's files need not hold the name by which it was sought. They get the best score."""
    links = collection.links.of_item(item_id)
    passages = collection.passages.get(link.passages[0] for link in links)
    best, own = max((hit.score for hit in found), default=1), []
    for link in links:
        passage = passages[link.passages[0]]
        hit = passage_hit(passage, best, f"linked to {item_id}: {link.reason}")
        own.append(replace(hit, text=passage.text_on(item_id)))
    shown = {(passage.source, passage.text) for passage in passages.values()}
    return own + [hit for hit in found if (hit.source, hit.text) not in shown]


def _has_text(collection: Collection) -> bool:
    passages = collection.derived("passages", lambda: len(collection.passages))
    return bool(passages or collection.texts.queue(limit=1))


def nearest_pictures(collection: Collection, text: str, where: SearchConditions, k: int) -> Hits:
    """However little like the text they are, for a caller who then looks at each."""
    sifting, encoder = Sifting(collection, where, None), image_encoder_of(collection)
    found = nearest_items(collection, encoder.encode_text([text])[0], sifting, k)
    return picture_hits(collection, found, sifting)


def picture_hits(
    collection: Collection, found: Sequence[tuple[Item, float]], sifting: Sifting
) -> Hits:
    hits = [
        Hit(
            item.id,
            Path(item.views[0].path).name,
            text=item.title or item.label or "",
            score=round(score, 4),
            matched="image",
        )
        for item, score in found
    ]
    page = _finished(collection, hits, sifting)
    return Hits(page, left_out=sifting.selection.left_out, notes=sifting.notes)


def nearest_items(
    collection: Collection, vector: Matrix, sifting: Sifting, k: int
) -> list[tuple[Item, float]]:
    """Every picture that passes is scored, so that a narrow filter loses nothing to an index."""
    if not sifting.conditions:
        return similar_items(collection, vector, k)
    copies = collection.lookup.pictures(sifting.selection.ids)
    encoder = image_encoder_of(collection)
    scores: dict[str, float] = {}
    for ids in batches(list(copies), BLOCK):
        cosines = stored_image_vectors(collection, encoder, [copies[n] for n in ids]) @ vector
        scores.update(zip(ids, cosines.tolist(), strict=True))
    best = sorted(scores, key=lambda item: -scores[item])[:k]
    return [(item, scores[item.id]) for item in collection.items.in_order(best)]


def _finished(collection: Collection, hits: list[Hit], sifting: Sifting) -> list[Hit]:
    """A page that was chosen by score, sorted and with its qualifiers. Documents come last."""
    ids = [hit.item for hit in hits if hit.item]
    if names := makers_sought(sifting.tests):
        doubts = {n: qualifier_of(item, names) for n, item in collection.items.among(ids).items()}
        hits = [replace(hit, qualifier=doubts.get(hit.item or "")) for hit in hits]
    if not sifting.order:
        return hits
    places = {item: n for n, item in enumerate(sifting.in_order(ids))}
    return sorted(hits, key=lambda hit: places.get(hit.item or "", len(places)))
