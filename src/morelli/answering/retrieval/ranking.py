"""The default retrieval: which sentences answer a step, and whether any does.

Each stage is a linear model over its terms. It hands its best on to a slower one.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # which loads its parts only when they are used

from morelli.answering.evidence import Evidence
from morelli.answering.grammar import PERSONAL_PRONOUNS, names_in
from morelli.answering.planning.needs import Need
from morelli.answering.planning.plan import topic
from morelli.answering.retrieval.passages import PassageSearch
from morelli.answering.retrieval.sentences import as_sentences, is_prose, with_heading
from morelli.answering.retrieval.weights import Scores, Terms, Weights, best_first, weighted
from morelli.answering.text_reader import TextReader
from morelli.knowledge.index import Index
from morelli.knowledge.vectors import answer_odds, relevance, sentence_vectors
from morelli.text.keywords import keywords, stem, stems
from morelli.text.sentences import without_footnotes

PASSAGES = 30
OWN_PASSAGES = 12  # of those about the work itself, which are taken whatever their scores
JUDGED, OWN_JUDGED = 28, 6  # sentences that the cross-encoder reads
SPANNED = 10  # of those, that the extractive reader reads
LITERAL = 0.9  # the least chance of an answer, where a sentence gives it in the question's words
READ = 4  # sentences that the text model reads
READ_GAP = 3.0  # in log-odds below the best, past which a sentence is not worth that
SHOWN = {"cosine": "step vector", "relevance": "step relevance", "answer": "answer span"}  # terms
# Kinds of question that only a text on this very object can answer.
PARTICULAR = ("history", "location", "credit", "accession", "dimensions", "date", "title", "medium")
_POINTER = re.compile(rf"\b(?:{PERSONAL_PRONOUNS}|it|its|this|these|that|those|here)\b", re.I)
_TITLE = re.compile(r"“[^“”\n]*”")


@dataclass(frozen=True)
class Candidates:
    """Sentences or paragraphs, with a stage's terms for each."""

    pieces: list[Evidence]
    terms: Terms

    def only(self, rows: Sequence[int]) -> "Candidates":
        terms = {name: term[list(rows)] for name, term in self.terms.items()}
        return Candidates([self.pieces[row] for row in rows], terms)

    def best(self, weights: Mapping[str, float], count: int) -> tuple["Candidates", Scores]:
        """The best first, and their scores."""
        scores = weighted(self.terms, weights)
        rows = best_first(scores)[:count]
        return self.only(rows), scores[rows]


@dataclass(frozen=True)
class Ranking:
    """The result of retrieval for one step."""

    sentences: list[Evidence]  # best first; the `chance` in its scores is that it is the answer
    shares: list[float]  # the same chances, where those not judged have theirs too
    answerable: float  # the probability that the sources answer the step at all


@dataclass(frozen=True)
class Ranker:
    """Narrows the passages down to a few sentences, in stages that each cost more."""

    search: PassageSearch
    weights: Weights
    reader: TextReader | None

    def rank(self, need: Need, own: Sequence[Evidence], *, search: bool = True) -> Ranking:
        """Over the `own` evidence at hand and, with `search`, the collection's documents."""
        sentences = as_sentences([*own, *(self.passages(need) if search else ())])
        if not sentences:
            return Ranking([], [], 0.0)
        skimmed = self.skim(need, sentences)
        judged = self.judge(need, skimmed)
        read = self.read(need, judged)
        stage = "read" if self.reader else "judged"
        scores = weighted(read.terms, self.weights[stage])
        signs = self.signs(need, judged, read, scores)
        known = self.weights["answerable" if self.reader else "answerable, unread"]
        odds = weighted(signs, {name: known[name] for name in known if name in signs})
        answerable, first = float(scipy.special.expit(odds[0])), read.pieces[int(scores.argmax())]
        if self.reader and _answers_literally(need, first, signs["text model"][0]):
            answerable = max(answerable, LITERAL)
        if first.about != "this" and self._asks_of_strangers(need):
            answerable = 0.0
        # Those that were read share the chance that the stage before gave them.
        chances = scipy.special.softmax(weighted(judged.terms, self.weights["judged"]))
        best = best_first(chances)[: len(read.pieces)]
        chances[best] = chances[best].sum() * scipy.special.softmax(scores)
        ranked = [_with_scores(judged, n, chances[n]) for n in best_first(chances)]
        by_skimming = scipy.special.softmax(weighted(skimmed.terms, self.weights["skimmed"]))
        seen = {piece.sentence for piece in ranked}
        rest = [n for n in best_first(by_skimming) if sentences[n].sentence not in seen]
        shares = (1 - by_skimming[rest].sum()) * np.sort(chances)[::-1]
        return Ranking(
            [*ranked, *(sentences[n] for n in rest)],
            shares=[*shares.tolist(), *by_skimming[rest].tolist()],
            answerable=answerable,
        )

    def _asks_of_strangers(self, need: Need) -> bool:
        """No document has any name that is asked about. One that only sounds alike is no answer."""
        referent = keywords(need.referent or "")[-1:]
        named = [word for word in referent if word in keywords(self.search.question)]
        named += [word for word in keywords(need.asked) if stem(word) in names_in(need.asked)]
        index = self.search.index
        rows = np.flatnonzero(index.matching(named)) if named else ()
        return bool(named) and all(index.passages[row].item for row in rows)

    def signs(self, need: Need, judged: Candidates, read: Candidates, scores: Scores) -> Terms:
        """That the step has an answer at all. `scores` are those of the `read` sentences."""
        row = int(scores.argmax())
        best = read.pieces[row]
        terms = {name: float(term[row]) for name, term in read.terms.items()}
        passage_terms = self.search.terms_of(need, best)
        general = 1 - terms["own"]
        tie = max(terms["names the referent"], terms["names the maker"], terms["names the title"])
        names = names_in(_TITLE.sub("", need.goal))
        named = len(names & stems(f"{best.title} {best.text}")) / len(names) if names else 0
        signs = {
            "bias": 1.0,
            **terms,
            **{f"passage's {name}": general * value for name, value in passage_terms.items()},
            **{f"about {whom}": need.about[whom] for whom in ("maker", "shown", "work")},
            "history": need.kinds["history"],
            "background": need.kinds["background"],
            "history, from a general source": general * need.kinds["history"],
            "particular, from a general source": general * sum(need.kinds[k] for k in PARTICULAR),
            "untied": general * (1 - tie) * (1 - need.about["other"]),
            "maker unnamed": general * need.about["maker"] * (1 - terms["names the maker"]),
            "names present": general * named,
            "names missing": general * (1 - named) if names else 0,
            "rivals from its document": np.mean(
                [piece.source == best.source for piece in judged.pieces]
            ),
        }
        if "text model" in terms:
            signs["text model, on its own text"] = terms["own"] * terms["text model"]
        return {name: np.array([value], dtype=float) for name, value in signs.items()}

    def passages(self, need: Need) -> list[Evidence]:
        pieces = self.search.pieces
        if not pieces:
            return []
        scores = weighted(self.search.terms(need), self.weights["passages"])
        order = best_first(scores)
        own = [n for n in order if pieces[n].about == "this"][:OWN_PASSAGES]
        return [
            pieces[n].scored(passage=scores[n] - scores.max())
            for n in dict.fromkeys([*own, *order[:PASSAGES]])
        ]

    def skim(self, need: Need, sentences: list[Evidence]) -> Candidates:
        """Terms that need only vectors and words."""
        index, subject = self.search.index, self.search.subject
        texts = [with_heading(piece, subject) for piece in sentences]
        queries = index.encode([need.goal, f"{subject.heading}. {self.search.question}"])
        cosine = (sentence_vectors(index.collection, texts) @ queries.T).astype(float)
        held = [stems(without_footnotes(piece.text)) for piece in sentences]
        own = np.array([piece.about == "this" for piece in sentences], dtype=float)
        general = 1 - own
        titled = [stems(piece.title) | words for piece, words in zip(sentences, held, strict=True)]
        names_maker = general * share_held(index, subject.surnames, titled)
        names_title = general * share_held(index, subject.heading, titled)
        terms = {
            "passage": general * np.array([piece.scores.get("passage", 0) for piece in sentences]),
            "step vector": cosine[:, 0],
            "question vector": cosine[:, 1],
            "step words": share_held(index, need.asked, held),
            "context words": share_held(index, need.context, held),
            "names the referent": general * share_held(index, need.referent or "", titled),
            "names the maker": names_maker,
            "names the maker, if asked": need.about["maker"] * names_maker,
            "names the title": names_title,
            "own": own,
            "own, if asked": own * need.likelihood("description"),
            "own, if background": own * need.likelihood("kg-background"),
            "prose": np.array([is_prose(piece.sentence) for piece in sentences], dtype=float),
            "length": np.log1p([min(len(piece.sentence.split()), 45) for piece in sentences]),
            "leans": np.array([piece.text != piece.sentence for piece in sentences], dtype=float),
        }
        return Candidates(sentences, terms)

    def judge(self, need: Need, skimmed: Candidates) -> Candidates:
        """The best by skimming, with the verdicts of the cross-encoder and the reader.

        Those that the slower reader does not get are given its lowest verdict.
        """
        collection, subject = self.search.index.collection, self.search.subject
        order = best_first(weighted(skimmed.terms, self.weights["skimmed"]))
        own = [n for n in order if skimmed.pieces[n].about == "this"][:OWN_JUDGED]
        chosen = skimmed.only(list(dict.fromkeys([*order[:JUDGED], *own])))
        texts = [with_heading(piece, subject) for piece in chosen.pieces]
        whole = f"{subject.heading}. {self.search.question}"
        verdicts = {
            "step relevance": relevance(collection, [(need.goal, text) for text in texts]),
            "question relevance": relevance(collection, [(whole, text) for text in texts]),
        }
        terms = chosen.terms | {name: odds.astype(float) for name, odds in verdicts.items()}
        terms["answer span"] = np.zeros(len(texts))
        spanned = best_first(weighted(terms, self.weights["judged"]))[:SPANNED]
        spans = answer_odds(collection, [(need.goal, texts[n]) for n in spanned])
        terms["answer span"][:] = spans.min()
        terms["answer span"][spanned] = spans
        return Candidates(chosen.pieces, terms)

    def read(self, need: Need, judged: Candidates) -> Candidates:
        """The best few, with the text model's verdict if there is one."""
        chosen, scores = judged.best(self.weights["judged"], READ)
        if self.reader is None:
            return chosen
        scores = scores[scores >= scores[0] - READ_GAP]
        chosen = chosen.only(range(len(scores)))
        texts = [with_heading(piece, self.search.subject) for piece in chosen.pieces]
        terms = {
            "judged": scores,
            "text model": np.array(self.reader.answering_odds(need.query, texts)),
        }
        return Candidates(chosen.pieces, chosen.terms | terms)


def share_held(index: Index, text: str, held: Sequence[set[str]]) -> Scores:
    """The share of the text's words that each set of stems holds, rare words counting for more."""
    rarity = {
        stem(word): math.log((index.size + 100) / (1 + index.collection.passages.count(word)))
        for word in keywords(text)
    }
    total = sum(rarity.values()) or 1
    return np.array([sum(rarity[w] for w in words & rarity.keys()) / total for words in held])


def _with_scores(judged: Candidates, row: int, chance: float) -> Evidence:
    shown = {name: judged.terms[term][row] for name, term in SHOWN.items()}
    return judged.pieces[row].scored(**shown, chance=chance)


def _answers_literally(need: Need, best: Evidence, odds: float) -> bool:
    """The sentence has every word of a goal that stands alone, and the text model agrees.

    Questions so plain are rare among those that the regression is fitted on.
    """
    asked = stems(topic(need.goal))
    is_literal = len(asked) > 1 and asked <= stems(f"{best.title} {best.text}")
    return is_literal and odds > 0 and not _POINTER.search(need.goal)


def together(chances: Sequence[float]) -> float:
    """That a question is answerable, from its steps' chances. One lucky step is not enough."""
    odds = scipy.special.logit(np.clip(chances, 1e-6, 1 - 1e-6))
    return float(scipy.special.expit((odds.max() + odds.mean()) / 2))
