"""The passages that bear on a text, by its words and its meaning, and how near they must be.

`benchmarks/floors.py` fits the floors. A cosine means something else with each encoder, so a floor
holds only for its own.
"""

import math
from collections.abc import Container, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np

from morelli.collection import Collection, Passage
from morelli.collection.passages import passage_digest
from morelli.knowledge.hits import Hit, passage_hit
from morelli.knowledge.index import COSINE_WEIGHT, PHRASE_WEIGHT, Index
from morelli.knowledge.nearest import Nearest
from morelli.knowledge.vectors import passages_waiting, text_encoder_of, unpack
from morelli.limits import EXACT_SEARCH, HELD_PASSAGES
from morelli.text.keywords import keywords, phrases
from morelli.text.names import WORD, fold

CANDIDATES = 200  # from each of words, word pairs and vectors, where there are too many to score
SLACK = 0.05  # how far below the floor a passage may be, once another has reached it
# A passage needs no cosine if it holds so many of the query's words, with so much coverage.
ENOUGH_WORDS = ((1, 1.0), (2, 0.6), (4, 0.35))
MISSPELT = 0.88  # the likeness of two words of four and five letters that differ by one
RankedPassage = tuple[Passage, float, float | None]  # with its score and its cosine


@dataclass(frozen=True)
class ScoredPassage:
    """A candidate, with what decides whether it is a hit."""

    passage: Passage
    score: float
    cosine: float | None  # None for as long as it can be found only by its words
    words: tuple[str, ...]  # those of the query that it holds
    coverage: float  # their share of the query's words, of which the rarer weigh more
    is_of_picture: bool = False  # an alt text or a long description, and no part of the record


@dataclass(frozen=True)
class PassageFloor:
    """What a passage's cosine must reach, with what is added to it."""

    least: float
    coverage: float  # added for all of the query's words, and in proportion for some
    bare_record: float  # added for a record with no description: its names and dates dilute it

    def margin(self, found: ScoredPassage) -> float:
        """How far above the floor it is."""
        if found.cosine is None:
            return math.inf if found.words else -math.inf
        if any(len(found.words) >= n and found.coverage >= share for n, share in ENOUGH_WORDS):
            return math.inf
        is_bare = found.passage.item and not found.passage.context
        added = self.coverage * found.coverage + (self.bare_record if is_bare else 0)
        return found.cosine + added - self.least

    def is_near(self, found: ScoredPassage) -> bool:
        """Whether it counts once another has reached the floor. Any record then gets the help."""
        is_described = found.passage.item and found.passage.context
        return self.margin(found) + (self.bare_record if is_described else 0) >= -SLACK


PASSAGE_FLOORS = {"sentence-transformers/all-MiniLM-L6-v2": PassageFloor(0.48, 0.3, 0.15)}
# What the cosine of a text with its nearest picture must reach, by encoder and domain.
PICTURE_FLOORS = {("google/siglip-base-patch16-224", "art"): 0.036}


def passage_hits(collection: Collection, scored: Sequence[ScoredPassage]) -> list[Hit]:
    """Those of the `candidates` that count as found, one for each item."""
    floor = PASSAGE_FLOORS.get(text_encoder_of(collection).checkpoint.name)
    hits: dict[str | int, Hit] = {}
    for found in above(floor, scored):
        passage, words = found.passage, ", ".join(found.words)
        matched = f"words: {words}" if words else "meaning"
        if found.is_of_picture:
            matched = f"{passage.source.lower()}: {words}"
        hit = replace(passage_hit(passage, found.score, matched), described=found.is_of_picture)
        hits.setdefault(passage.item or passage.id, hit)
    return list(hits.values())


def candidates(
    collection: Collection,
    text: str,
    k: int,
    *,
    among: Set[int] | None = None,
    without: Container[str] = (),
) -> list[ScoredPassage]:
    """The best first, however poor: `among` these passages, and `without` these items."""
    size = collection.derived("passages", lambda: len(collection.passages))
    most = max(CANDIDATES, 2 * k)
    waiting = passages_waiting(collection)
    if waiting or size > min(EXACT_SEARCH.value, HELD_PASSAGES.value):
        # In a new collection, the few vectors that there are would not be worth the wait.
        nearest = _nearest(collection, is_whole=not waiting) if waiting < size / 2 else None
        scored = _among_many(collection, text, most, among, nearest)
    else:
        scored = _among_all(collection, text)
    kept: list[RankedPassage] = []
    for passage, score, cosine in scored:
        if (among is None or passage.id in among) and passage.item not in without:
            kept.append((passage, score, cosine))
        if len(kept) == most:
            break
    return _with_words(collection, text, kept, size)


def _among_all(collection: Collection, text: str) -> Iterator[RankedPassage]:
    """Each passage, the best first."""
    index = Index.of(collection)
    words = index.bm25(text)
    if not words.any():  # what stands only in a list or a menu can still be found
        found = collection.passages.match(keywords(text), CANDIDATES)
        lists, best = collection.passages.get(found), max(found.values(), default=1)
        yield from ((lists[n], score / best, 0) for n, score in found.items())
    if index.passages:
        cosines = index.cosine(text_encoder_of(collection).encode_query(text))
        scores = words / (words.max() or 1) + COSINE_WEIGHT * cosines
        for row in np.argsort(-scores, kind="stable"):
            yield index.passages[row], float(scores[row]), float(cosines[row])


def _among_many(
    collection: Collection, text: str, most: int, among: Set[int] | None, nearest: Nearest | None
) -> Iterable[RankedPassage]:
    """The same, for the best candidates only. Without `nearest`, it goes by words alone."""
    store, depth = collection.passages, 5 * most if among is None else None
    single, pairs = store.match(keywords(text), depth), store.match(phrases(text), depth)
    words = {n: single.get(n, 0) + PHRASE_WEIGHT * pairs.get(n, 0) for n in single | pairs}
    allowed = words if among is None else words.keys() & among
    found = store.get(sorted(allowed, key=lambda n: -words[n])[:most])
    cosines: dict[int, float] = {}
    if nearest:
        encoder = text_encoder_of(collection)
        vector = encoder.encode_query(text)
        if among is not None and len(among) <= 5 * most:
            found |= store.get(among)
        else:
            found |= store.holding(digest for digest, _ in nearest.search(vector, most))
        digests = {n: passage_digest(passage) for n, passage in found.items()}
        stored = collection.vectors.get("passage", encoder.stamp, digests.values())
        if known := {n: stored[digest] for n, digest in digests.items() if digest in stored}:
            cosines = dict(zip(known, (unpack([*known.values()]) @ vector).tolist(), strict=True))
    best = max(words.values(), default=1) or 1
    usual = float(np.median([*cosines.values()] or [0]))  # stands in for one that is not known
    scored = [
        (passage, words.get(n, 0) / best + COSINE_WEIGHT * cosines.get(n, usual), cosines.get(n))
        for n, passage in found.items()
        if not passage.navigation
    ]
    return sorted(scored, key=lambda found: -found[1])


def _nearest(collection: Collection, *, is_whole: bool) -> Nearest:
    """One that was made while vectors were lacking is made again when they are all there."""
    held: dict[bool, Nearest] = collection.derived(_nearest, dict)
    if (nearest := held.get(is_whole)) is None:
        held.clear()
        held[is_whole] = nearest = Nearest(collection, "passage", text_encoder_of(collection).stamp)
    return nearest


def _with_words(
    collection: Collection, text: str, scored: Sequence[RankedPassage], size: int
) -> list[ScoredPassage]:
    """A word that no passage has is not counted against one that spells it a little otherwise."""
    store, ids = collection.passages, [passage.id for passage, _, _ in scored]
    counts = {word: store.count(word) for word in keywords(text)}
    weights = {word: math.log((size + 2) / (count + 1)) for word, count in counts.items()}
    holders = {word: set(store.with_phrase(word, among=ids)) for word in weights}
    unknown = [word for word, count in counts.items() if not count and word.isalpha()]
    found = []
    for passage, score, cosine in scored:
        words = tuple(word for word in weights if passage.id in holders[word])
        own = set(WORD.findall(fold(f"{passage.context} {passage.text}"))) if unknown else ()
        misspelt = [w for w in unknown if words and get_close_matches(fold(w), own, 1, MISSPELT)]
        asked = sum(weight for word, weight in weights.items() if word not in misspelt)
        coverage = sum(weights[word] for word in words) / (asked or 1)
        found.append(ScoredPassage(passage, score, cosine, words=words, coverage=coverage))
    return found


def above(floor: PassageFloor | None, candidates: Sequence[ScoredPassage]) -> list[ScoredPassage]:
    """With no floor, they all count as long as one holds a word of the query."""
    if floor is None:
        return list(candidates) if any(found.words for found in candidates) else []
    if all(floor.margin(found) < 0 for found in candidates):
        return []
    return [found for found in candidates if floor.is_near(found)]
