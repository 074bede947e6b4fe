"""Reading an archive closely: the paragraphs of the files that speak of the collection's works.

A file seldom uses a question's words, or even the work's title. So the links choose what is read,
and the text model reads whole paragraphs. Each stage is a linear model over a few terms, which
`benchmarks/fit_files.py` fits.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy  # which loads its parts only when they are used

from morelli.answering.evidence import Evidence, SourcePosition, from_passage
from morelli.answering.planning.needs import Need
from morelli.answering.retrieval.ranking import Candidates, Ranking, share_held
from morelli.answering.retrieval.sentences import FEWEST_WORDS, as_sentences
from morelli.answering.retrieval.weights import Scores, Terms, Weights, best_first, weighted
from morelli.answering.subject import Subject
from morelli.answering.text_reader import TextReader
from morelli.collection import Passage
from morelli.knowledge.index import COSINE_WEIGHT, Index
from morelli.knowledge.vectors import answer_odds, relevance, sentence_vectors
from morelli.text.keywords import stems
from morelli.text.sentences import split_sentences, without_footnotes

LINKED_SHARE = 0.2  # of a document's passages. An encyclopedia only mentions a work here and there
SHORT = 30  # passages
PASSAGES = 48  # taken by each search
JUDGED = 12  # paragraphs that the cross-encoder and the extractive reader read
READ, READ_WIDELY = 4, 6  # paragraphs that the text model reads, with a subject and with none


@dataclass
class FileReader:
    """For one question, on a stored item or on none. With none, it reads in every document."""

    index: Index
    subject: Subject
    question: str
    reader: TextReader
    weights: Weights
    topic: str = ""  # where the question wants whatever is said of it

    def rank(self, need: Need) -> Ranking:
        if not self.paragraphs:
            return Ranking([], [], 0.0)
        read = self.read(need, self.judge(need, self.skim(need)))
        sentences = self.split(need, read)
        chances = scipy.special.softmax(weighted(sentences.terms, self.weights["file sentences"]))
        order = best_first(chances)
        odds = weighted(self.signs(need, read), self.weights["files answer"])
        ranked = [sentences.pieces[n].scored(chance=chances[n]) for n in order]
        chance = float(scipy.special.expit(odds[0]))
        answerable = 1.0 if self._names_topic(read.pieces[0]) else chance
        return Ranking(ranked, chances[order].tolist(), answerable)

    @cached_property
    def paragraphs(self) -> list[Evidence]:
        """Of the passages on the work, of the files around them, and of any file that is near."""
        passages = self.index.passages
        everywhere = [row for row, passage in enumerate(passages) if not passage.item]
        filed = [row for row in everywhere if passages[row].source in self.files]
        own = [row for row in everywhere if self.subject.item.id in passages[row].works]
        around = [row for row in filed if passages[row].source in self._own_files]
        searched = (own, around, filed) if self.subject.stored else (filed, everywhere)
        if not any(searched):
            return []
        closeness = self._closeness(self.question)
        if self.subject.stored:
            closeness += self._closeness(self._names) / 2
        rows = {
            row for some in searched for row in sorted(some, key=lambda r: -closeness[r])[:PASSAGES]
        }
        found = [piece for row in sorted(rows) for piece in self._paragraphs_of(passages[row])]
        return list(filter(self._names_topic, found)) or found

    @cached_property
    def files(self) -> set[str]:
        return set(files_of(self.index))

    def skim(self, need: Need) -> Candidates:
        """Terms that need only the links, vectors and words."""
        index, pieces = self.index, self.paragraphs
        work = f"{self._names} {self.subject.item.description or ''}"
        vectors = sentence_vectors(index.collection, [_as_read(piece) for piece in pieces])
        cosine = vectors @ index.encode([need.as_asked, self.question, work]).T
        held = [stems(_as_read(piece)) for piece in pieces]
        own = np.array([piece.about == "this" for piece in pieces], float)
        sources = np.array([piece.source for piece in pieces])
        terms = {
            "own": own,
            "same file": (1 - own) * [piece.source in self._own_files for piece in pieces],
            "on some work": (1 - own) * [bool(piece.works) for piece in pieces],
            "step vector": cosine[:, 0],
            "question vector": cosine[:, 1],
            "file's question vector": np.array([cosine[sources == s, 1].max() for s in sources]),
            "work vector": (1 - own) * cosine[:, 2] * self.subject.stored,
            "question words": share_held(index, self.question, held),
            "work's names": (1 - own) * share_held(index, self._names, held),
            "length": np.log([min(len(piece.text.split()), 60) for piece in pieces]),
        }
        return Candidates(pieces, terms)

    def judge(self, need: Need, skimmed: Candidates) -> Candidates:
        """The best by skimming, with the verdicts of the cross-encoder and the reader."""
        chosen, scores = skimmed.best(self.weights["files skimmed"], JUDGED)
        terms = {
            "skimmed": scores,
            "own": chosen.terms["own"],
            **self._verdicts(need, [_as_read(piece) for piece in chosen.pieces]),
        }
        return Candidates(chosen.pieces, terms)

    def read(self, need: Need, judged: Candidates) -> Candidates:
        """The best few, with the text model's verdict."""
        chosen, _ = judged.best(
            self.weights["files judged"], READ if self.subject.stored else READ_WIDELY
        )
        odds = self.reader.answering_odds(need.as_asked, list(map(_as_read, chosen.pieces)))
        dates = [piece.date[:4] for piece in chosen.pieces]
        later = [
            np.mean([np.sign(int(a) - int(b)) if a and b else 0 for b in dates]) for a in dates
        ]
        terms = {"text model": np.array(odds), "later": chosen.terms["own"] * later}
        return Candidates(chosen.pieces, chosen.terms | terms)

    def split(self, need: Need, read: Candidates) -> Candidates:
        """The sentences of all that was read but the worst, each with its paragraph's score."""
        best, scores = read.best(self.weights["files read"], max(len(read.pieces) - 1, READ - 1))
        rows = [
            (s, score)
            for p, score in zip(best.pieces, scores, strict=True)
            for s in as_sentences([p])
        ]
        sentences = [sentence for sentence, _ in rows]
        terms = {
            "paragraph": np.array([score for _, score in rows]),
            "length": np.log([min(len(piece.sentence.split()), 30) for piece in sentences]),
            **self._verdicts(need, [without_footnotes(piece.sentence) for piece in sentences]),
        }
        return Candidates(sentences, terms)

    def signs(self, need: Need, read: Candidates) -> Terms:
        """That the best paragraph answers the step. One value each."""
        best, score = read.best(self.weights["files read"], 1)
        silence = self.reader.silence_odds(need.as_asked, _as_read(best.pieces[0]))
        return {"bias": np.ones(1), "silence": np.array([silence]), "paragraph": score}

    def _names_topic(self, paragraph: Evidence) -> bool:
        return set() < stems(self.topic) <= stems(_as_read(paragraph))

    def _verdicts(self, need: Need, texts: list[str]) -> Terms:
        collection = self.index.collection
        relevant = relevance(collection, [(self.question, text) for text in texts])
        answering = answer_odds(collection, [(need.as_asked, text) for text in texts])
        return {"relevance": relevant.astype(float), "answer span": answering.astype(float)}

    def _paragraphs_of(self, passage: Passage) -> Iterator[Evidence]:
        """A question about one work is never answered by a paragraph on another."""
        number = 0
        for line, text in enumerate(passage.text.split("\n")):
            works = passage.works_by_line[line] if passage.works_by_line else ()
            is_own = self.subject.stored and self.subject.item.id in works
            is_anothers = self.subject.stored and works and not is_own
            if len(text.split()) >= FEWEST_WORDS and not is_anothers:
                yield replace(
                    from_passage(passage, self.subject, text),
                    about="this" if is_own else "general",
                    works=tuple(filter(None, works)),
                    position=SourcePosition(passage.id, number),
                )
            number += len(split_sentences(text))

    def _closeness(self, text: str) -> Scores:
        """As `search` scores: by words, and then by vectors."""
        words = self.index.bm25(text)
        cosine = self.index.cosine(self.index.encode([text])[0])
        return np.asarray(words / (words.max() or 1) + COSINE_WEIGHT * cosine, dtype=float)

    @cached_property
    def _own_files(self) -> set[str]:
        return {p.source for p in self.index.passages if self.subject.item.id in p.works}

    @cached_property
    def _names(self) -> str:
        """All that the files may call the work by."""
        others = self.index.collection.links.names_of(self.subject.item.id)
        return ", ".join(filter(None, (self.subject.identity, *others)))


def files_of(index: Index, short: int = SHORT) -> dict[str, list[Passage]]:
    """The documents that speak of the collection's works throughout, or are short and dated."""
    documents = defaultdict(list)
    for passage in index.passages:
        documents[passage.source].append(passage)
    return {
        source: passages
        for source, passages in documents.items()
        if sum(bool(passage.works) for passage in passages) >= LINKED_SHARE * len(passages)
        or (passages[0].date and len(passages) <= short)
    }


def _as_read(paragraph: Evidence) -> str:
    return f"{paragraph.context}: {without_footnotes(paragraph.text)}"
