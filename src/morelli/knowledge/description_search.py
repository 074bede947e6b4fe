"""The works whose alt texts and long descriptions bear on a text, ranked among the passages."""

import math
from collections.abc import Container, Sequence

from morelli.collection import Collection, ItemText, Passage
from morelli.knowledge.index import COSINE_WEIGHT
from morelli.knowledge.passage_search import CANDIDATES, ScoredPassage
from morelli.knowledge.vectors import sentence_vectors, text_encoder_of
from morelli.text.keywords import keywords
from morelli.text.markup import without_italics

ENCODED = 60  # of those with most of the words, whose meaning is compared as well
MOST_LEAD = 1.4  # over the best passage's words, so that no score reaches an exact match's


def describing(collection: Collection, words: Sequence[str], most: int) -> list[ItemText]:
    """The standing descriptions of pictures that hold one of the words, the best first."""
    styles = [name for name, genre in collection.domain.styles.items() if genre.is_only_seen]
    return collection.texts.match(words, styles, most)


def described_candidates(
    collection: Collection,
    text: str,
    passages: Sequence[ScoredPassage],
    *,
    among: Container[str] | None,
    without: Container[str],
) -> list[ScoredPassage]:
    """BM25 means something else in each index, so these are scored by their share of the words.

    One that has the same share as the best of the `passages` scores as that one does.
    """
    words = keywords(text)
    found = [
        one
        for one in describing(collection, words, CANDIDATES * (1 if among is None else 25))
        if one.item not in without and (among is None or one.item in among)
    ][:ENCODED]
    if not found:
        return []
    holders = {word: collection.texts.holding(word) for word in words}
    size = collection.texts.count()
    weights = {word: math.log((size + 2) / (len(holders[word]) + 1)) for word in words}
    best = max((passage.coverage for passage in passages), default=0) or 1
    cosines = sentence_vectors(collection, [without_italics(one.text) for one in found])
    cosines = cosines @ text_encoder_of(collection).encode_query(text)
    scored = []
    for one, cosine in zip(found, cosines.tolist(), strict=True):
        held = tuple(word for word in words if one.version in holders[word])
        coverage = sum(weights[word] for word in held) / sum(weights.values())
        score = min(coverage / best, MOST_LEAD) + COSINE_WEIGHT * cosine
        title = collection.domain.styles[one.style].title
        source = title if one.shown_status == "approved" else f"{title} (draft)"
        passage = Passage(without_italics(one.text), title, source=source, item=one.item)
        scored.append(ScoredPassage(passage, score, cosine, held, coverage, is_of_picture=True))
    return sorted(scored, key=lambda found: -found.score)
