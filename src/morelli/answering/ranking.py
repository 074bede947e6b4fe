"""How well each sentence meets each of a plan's needs."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morelli.answering.evidence import Evidence
from morelli.answering.plan import topic
from morelli.answering.statements import is_statement
from morelli.answering.subject import Subject
from morelli.ingest import without_footnotes
from morelli.knowledge.index import Index
from morelli.knowledge.keywords import keywords, stem, stems
from morelli.knowledge.vectors import readings, relevance, sentence_vectors
from morelli.models.encoders import Matrix
from morelli.models.reader import UNREAD

Terms = dict[str, NDArray[np.float64]]  # each (sentences, needs), before weighting

JUDGED = 30  # sentences that the cross-encoder reads
UNJUDGED = -12.0  # about its lowest score
READ = 12  # passages that the reader reads

# Scores are log-odds that a sentence holds the answer. docs/asking.md says how they were fitted.
WEIGHTS = {
    "passage": 0.29,
    "cosine": 1.0,
    "step cosine": 1.7,
    "step words": 0.15,
    "subject words": 0.18,
    "own": -1.2,
    "prose": 3.0,
    "relevance": 0.07,
    "step relevance": 0.17,
    "document": 0.36,
    "answer": 0.18,
    "answer nearby": 0.04,
}
# Before the slower models have spoken, the vectors count for more.
FIRST_WEIGHTS = WEIGHTS | {
    "cosine": 4.0,
    "step cosine": 3.0,
    "step words": 0.07,
    "subject words": 0.05,
    "own": 0.0,
}


@dataclass(frozen=True)
class Ranking:
    sentences: list[Evidence]
    vectors: Matrix
    terms: Terms
    answer_ends: NDArray[np.int_]  # (sentences, needs), in characters; 0 where unread

    @property
    def scores(self) -> NDArray[np.float64]:
        return _weighted(self.terms, WEIGHTS)

    def order(self) -> list[int]:
        return _order(self.scores)


def rank_sentences(
    index: Index, subject: Subject, question: str, needs: Sequence[str], sentences: list[Evidence]
) -> Ranking:
    """Cheap terms for all sentences, a cross-encoder for the best, a reader for the best few."""
    collection, name = index.collection, subject.heading
    texts = [
        f"{name if piece.about == 'this' else piece.title}: {without_footnotes(piece.text)}"
        for piece in sentences
    ]
    vectors = sentence_vectors(collection, texts)
    cosine = vectors @ index.encode([f"{name}. {question}", *needs]).T
    terms = _cheap_terms(index, subject, needs, sentences)
    terms |= _whole_and_steps("cosine", cosine)

    first = _order(_weighted(terms, FIRST_WEIGHTS))
    own = [n for n in first if sentences[n].about == "this"]
    judged = sorted({*first[:JUDGED], *own[:JUDGED]})
    queries = [f"{subject.identity}. {question}", *(f"{name}: {need}" for need in needs)]
    odds = np.full((len(sentences), len(queries)), UNJUDGED)
    pairs = [(query, texts[n]) for n in judged for query in queries]
    odds[judged] = relevance(collection, pairs).reshape(len(judged), -1)
    terms |= _whole_and_steps("relevance", odds)
    terms["document"] = _document_shares(sentences, _weighted(terms, FIRST_WEIGHTS))

    best = [*own[:1], *_order(_weighted(terms, FIRST_WEIGHTS))]
    blocks = list(dict.fromkeys(sentences[n].setting.sentences for n in best))[:READ]
    asked = [f"{topic(need).rstrip('?.')}?" for need in needs]
    read = {block: readings(collection, asked, block) for block in blocks}
    answers = np.tile([UNREAD, 0, UNREAD], (len(sentences), len(needs), 1))
    for n, piece in enumerate(sentences):
        if (block := read.get(piece.setting.sentences)) is not None:
            answers[n, :, :2] = block[:, piece.setting.index]
            answers[n, :, 2] = block[:, :, 0].max(1)
    terms |= {"answer": answers[..., 0], "answer nearby": answers[..., 2]}
    return Ranking(sentences, vectors, terms, answers[..., 1].astype(int))


def _cheap_terms(
    index: Index, subject: Subject, needs: Sequence[str], sentences: list[Evidence]
) -> Terms:
    held = [stems(without_footnotes(piece.text)) for piece in sentences]

    def overlap(text: str) -> NDArray[np.float64]:
        count = index.collection.passages.count
        rarity = {
            stem(word): math.log((len(index.passages) + 100) / (1 + count(word)))
            for word in keywords(text)
        }
        return np.array([sum(v for word, v in rarity.items() if word in words) for words in held])

    own = np.array([piece.about == "this" for piece in sentences])
    best_passage = max(piece.scores.get("passage", 0) for piece in sentences)
    shared = {
        "passage": np.array([s.scores.get("passage", best_passage - 3) for s in sentences]),
        "subject words": overlap(subject.identity) * ~own,
        "own": own,
        "prose": np.array([is_statement(piece, index.collection.domain) for piece in sentences]),
    }
    terms = {key: np.tile(term[:, None], len(needs)).astype(float) for key, term in shared.items()}
    return terms | {"step words": np.stack([overlap(need) for need in needs], axis=1)}


def _whole_and_steps(name: str, values: NDArray[np.floating]) -> Terms:
    """The first column is for the whole question, the others for its steps."""
    whole, steps = values[:, :1].astype(float), values[:, 1:].astype(float)
    return {name: np.tile(whole, steps.shape[1]), f"step {name}": steps}


def _document_shares(sentences: list[Evidence], scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """A lone match in an otherwise unrelated document is mostly chance."""
    weights = np.exp((scores - scores.max(0)).max(1) / 1.5)
    shares: dict[str, float] = defaultdict(float)
    for piece, weight in zip(sentences, weights / weights.sum(), strict=True):
        shares[piece.source] += weight
    each = [0.3 if piece.about == "this" else shares[piece.source] + 0.02 for piece in sentences]
    return np.tile(np.log(each)[:, None], scores.shape[1])


def _weighted(terms: Terms, weights: dict[str, float]) -> NDArray[np.float64]:
    return np.asarray(np.sum([weights[name] * term for name, term in terms.items()], axis=0))


def _order(scores: NDArray[np.float64]) -> list[int]:
    """Best first, each need measured against its own best, so that every need is covered."""
    return [int(n) for n in np.argsort(-(scores - scores.max(0)).max(1), kind="stable")]
