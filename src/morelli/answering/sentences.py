"""The default retrieval: passages by keywords, vectors and the graph, then their best sentences."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from morelli.answering.evidence import Evidence, from_passage
from morelli.answering.ranking import rank_sentences
from morelli.answering.statements import as_sentences
from morelli.answering.subject import Subject
from morelli.knowledge.derive import SUBJECT_OF_DOCUMENT, work_key
from morelli.knowledge.index import Index
from morelli.knowledge.keywords import keywords, stems
from morelli.knowledge.names import surname
from morelli.models.encoders import Matrix

PASSAGES = 60
PASSAGE_WEIGHTS = {
    "question words": 4.0,
    "title words": 1.2,
    "maker words": 2.0,
    "description words": 1.2,
    "question vector": 0.7,
    "step vectors": 0.3,
    "graph": 1.2,
    "linked": 2.0,
}


def sentence_retrieval(
    index: Index, subject: Subject, question: str, needs: Sequence[str]
) -> list[Evidence]:
    """What speaks of other works is never retrieved: their records, documents and makers."""
    if not index.passages:
        return []
    links = index.links
    pieces = [from_passage(passage, subject, links) for passage in index.passages]
    usable = np.array([p.kind == "passage" and p.about != "another" for p in pieces])
    usable &= ~_about_strangers(index, subject, question)
    if not usable.any():
        return []
    scores = _passage_scores(index, subject, question, needs, usable)
    scores += PASSAGE_WEIGHTS["linked"] * np.array([piece.about == "this" for piece in pieces])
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


def _about_strangers(index: Index, subject: Subject, question: str) -> NDArray[np.bool_]:
    """Passages of documents on a maker whom nothing names, unless they name this work's maker."""
    types = index.collection.domain.entities
    named = stems(f"{subject.identity} {question} {subject.item.description or ''}")
    strangers = {
        index.passages[index.rows[entity.passage]].source
        for entity in index.concepts
        if entity.weight >= SUBJECT_OF_DOCUMENT
        and entity.type in types
        and types[entity.type].people
        and not named & stems(" ".join(word for word in entity.name.split() if word.istitle()))
    }
    ours = stems(" ".join(map(surname, filter(None, subject.makers))))
    if not ours:  # then any maker may be the right one
        strangers = set()
    return np.array([p.source in strangers and not ours & stems(p.text) for p in index.passages])
