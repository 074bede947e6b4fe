"""The default retrieval: passages by keywords, vectors and the graph, then their best sentences."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from morelli.answering.evidence import Evidence, from_passage
from morelli.answering.subject import Subject
from morelli.answering.verify import speaks_of_a_work
from morelli.domains import Domain
from morelli.ingest import split_sentences, without_footnotes
from morelli.knowledge.derive import work_key
from morelli.knowledge.index import Index
from morelli.knowledge.keywords import keywords, stem, stems
from morelli.knowledge.vectors import relevance, sentence_vectors
from morelli.models.encoders import Matrix

PASSAGES = 60
JUDGED = 30  # sentences that the cross-encoder reads
UNJUDGED = -12.0  # about its lowest score

# Weights were set on benchmark questions; benchmarks/retrieval.py shows what each is worth.
PASSAGE_WEIGHTS = {
    "question words": 4.0,
    "title words": 1.2,
    "maker words": 2.0,
    "description words": 1.2,
    "question vector": 0.7,
    "step vectors": 0.3,
    "graph": 1.2,
}
SENTENCE_WEIGHTS = {
    "passage": 0.3,
    "cosine": 4.0,
    "step cosine": 3.0,
    "words": 0.04,
    "step words": 0.03,
    "subject words": 0.045,
    "relevance": 0.1,
    "step relevance": 0.3,
    "prose": 5.0,
}

_VERB = re.compile(
    r"\b(is|are|was|were|be|been|has|have|had|do|does|did|can|could|may|might|will|would|should"
    r"|must|became|made|took|gave|began|came|went|saw|left|led|met|held|wrote|won|grew|spent|built"
    r"|drew|found|chose|[a-z]{2,}ed)\b"
    r"|\b[a-z]{3,}s? (the|a|an|to|that|his|her|their|its|as|him|them)\b(?<! of the)(?<! with the)"
)
_CAPTION = re.compile(r"^Here\b|^[^.]{0,60}\b(by|of) [A-Z].*\b\d{4}\)?\.$")


@dataclass(frozen=True)
class Ranking:
    sentences: list[Evidence]
    vectors: Matrix
    terms: dict[str, NDArray[np.float64]]  # each (sentences, needs), before weighting

    @property
    def scores(self) -> NDArray[np.float64]:
        weighted = [SENTENCE_WEIGHTS[name] * term for name, term in self.terms.items()]
        return np.asarray(np.sum(weighted, axis=0), dtype=np.float64)

    def order(self) -> list[int]:
        """Best first, each need measured against its own best, so that every need is covered."""
        scores = self.scores
        return [int(n) for n in np.argsort(-(scores - scores.max(0)).max(1), kind="stable")]


def sentence_retrieval(
    index: Index, subject: Subject, question: str, needs: Sequence[str]
) -> list[Evidence]:
    """Records of other works, and documents linked only to them, are never retrieved."""
    if not index.passages:
        return []
    links = index.collection.documents.links()
    pieces = [from_passage(passage, subject, links) for passage in index.passages]
    usable = np.array([p.kind == "passage" and p.about != "another" for p in pieces])
    if not usable.any():
        return []
    scores = _passage_scores(index, subject, question, needs, usable)
    scores += 2.0 * np.array([piece.about == "this" for piece in pieces])
    rows = [row for row in np.argsort(-scores, kind="stable") if usable[row]][:PASSAGES]
    candidates = as_sentences(
        replace(pieces[r], scores={"passage": float(scores[r])}) for r in rows
    )
    ranking = rank_sentences(index, subject, question, needs, candidates)
    total = ranking.scores
    return [
        replace(
            ranking.sentences[n],
            scores={
                name: round(float(t[n, total[n].argmax()]), 3) for name, t in ranking.terms.items()
            }
            | {"total": round(float(total[n].max()), 3)},
        )
        for n in ranking.order()
    ]


def as_sentences(evidence: Iterable[Evidence]) -> list[Evidence]:
    """Each sentence once."""
    sentences: dict[str, Evidence] = {}
    for piece in evidence:
        passage, first = piece.position
        for n, sentence in enumerate(split_sentences(piece.text), start=first):
            sentences.setdefault(sentence, replace(piece, text=sentence, position=(passage, n)))
    return list(sentences.values())


def rank_sentences(
    index: Index, subject: Subject, question: str, needs: Sequence[str], sentences: list[Evidence]
) -> Ranking:
    collection, name = index.collection, subject.heading
    plain = [without_footnotes(piece.text) for piece in sentences]
    titles = [name if piece.about == "this" else piece.title for piece in sentences]
    texts = [f"{title}: {text}" for title, text in zip(titles, plain, strict=True)]
    vectors = sentence_vectors(collection, texts)
    cosine = vectors @ index.encode([f"{name}. {question}", *needs]).T
    held = [stems(text) for text in plain]

    def overlap(text: str) -> NDArray[np.float64]:
        rarity = {
            stem(word): math.log(
                (len(index.passages) + 100) / (1 + collection.passages.count(word))
            )
            for word in keywords(text)
        }
        return np.array([sum(v for word, v in rarity.items() if word in words) for words in held])

    general = np.array([piece.about != "this" for piece in sentences])
    best_passage = max(piece.scores.get("passage", 0) for piece in sentences)
    shared = {
        "passage": np.array([s.scores.get("passage", best_passage - 3) for s in sentences]),
        "cosine": cosine[:, 0],
        "words": overlap(question),
        "subject words": overlap(subject.identity) * general,
        "prose": np.array([is_statement(piece, collection.domain) for piece in sentences]),
    }
    terms = {key: np.tile(term[:, None], len(needs)).astype(float) for key, term in shared.items()}
    terms["step cosine"] = cosine[:, 1:].astype(float)
    terms["step words"] = np.stack([overlap(need) for need in needs], axis=1)

    first = Ranking(sentences, vectors, terms).order()
    judged = sorted({*first[:JUDGED], *[n for n in first if not general[n]][:JUDGED]})
    queries = [f"{subject.identity}. {question}", *(f"{name}: {need}" for need in needs)]
    odds = np.full((len(sentences), len(queries)), UNJUDGED)
    pairs = [(query, texts[n]) for n in judged for query in queries]
    odds[judged] = relevance(collection, pairs).reshape(len(judged), -1)
    terms |= {"relevance": np.tile(odds[:, :1], len(needs)), "step relevance": odds[:, 1:]}
    return Ranking(sentences, vectors, terms)


def is_statement(piece: Evidence, domain: Domain) -> bool:
    """A sentence that can be quoted alone: no caption, list entry or remark on some other work."""
    if piece.about == "this" or piece.kind == "entity":
        return True
    text = without_footnotes(piece.text)
    if _CAPTION.search(text) or speaks_of_a_work(text, domain):
        return False
    return bool(
        len(text.split()) >= 4 and re.search(r"[.!][\"”’)']*$", text) and _VERB.search(text)
    )


def _passage_scores(
    index: Index, subject: Subject, question: str, needs: Sequence[str], usable: NDArray[np.bool_]
) -> NDArray[np.float64]:
    def words(text: str | None) -> Matrix:
        scores = index.matching(keywords(text or ""))
        return np.asarray(scores / (scores[usable].max() or 1))

    def standardised(cosine: Matrix) -> Matrix:
        return np.asarray((cosine - cosine[usable].mean()) / (cosine[usable].std() or 1))

    name = subject.heading
    whole, *steps = map(index.cosine, index.encode([f"{name}. {q}" for q in (question, *needs)]))
    terms = {
        "question words": words(" ".join((question, *needs))),
        "title words": words(name),
        "maker words": words(" ".join(subject.makers)),
        "description words": words(subject.item.description),
        "question vector": standardised(whole),
        "step vectors": standardised(np.max(steps, axis=0)),
        "graph": _near_in_graph(index, subject, question),
    }
    weighted = [PASSAGE_WEIGHTS[key] * term for key, term in terms.items()]
    return np.asarray(np.sum(weighted, axis=0), dtype=np.float64)


def linked_entities(index: Index, subject: Subject, text: str = "") -> list[str]:
    """The work's makers, and the entities that its title or the text names."""
    people = {kind for kind, entity in index.collection.domain.entities.items() if entity.people}
    relations = index.collection.graph.relations([work_key(subject.item.id)] * subject.stored)
    makers = [
        relation.tail
        for relation in relations
        if relation.kind != "mentioned with" and index.entities[relation.tail].type in people
    ]
    return list(dict.fromkeys([*makers, *index.names.find(f"{subject.identity}. {text}")]))


def _near_in_graph(index: Index, subject: Subject, question: str) -> Matrix:
    """Passages that name a linked entity, the more so the rarer it is."""
    scores = np.zeros(len(index.passages), dtype=np.float32)
    for key in linked_entities(index, subject, question):
        if rows := index.mentions.get(key):
            scores[rows] += math.log((len(scores) + 1) / len(rows)) / math.log(len(scores) + 1)
    return scores
