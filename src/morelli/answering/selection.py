"""Which sentences answer which need, within a budget of words; or that none does."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morelli.answering.cues import particulars, touches
from morelli.answering.evidence import Evidence
from morelli.answering.sentences import Ranking
from morelli.answering.subject import Subject
from morelli.domains import Domain
from morelli.ingest import without_footnotes
from morelli.knowledge.keywords import stems

# In the cross-encoder's log-odds.
ON_TOPIC = -6.5  # a question whose best sentence is below this has no answer here
OFF_TOPIC = -11.0  # a sentence below this is never quoted
# In the ranking's score.
MARGIN = 3.0  # how far below a need's best a further quote may be
REPETITION = 3.0  # times the cosine to what is already quoted
TURN = 1.0  # for each quote that a need already has

FRAME_WORDS = 4  # around each quote: who says it, and the citation
LONG = 34  # words from which a sentence is cut short if its end adds nothing asked for
_CLAUSE_END = re.compile(r"[;:] |, (?=(?:and|which|while|with|as|where|including|such as)\b)")


@dataclass(frozen=True)
class Quote:
    evidence: Evidence  # the whole sentence
    text: str  # the sentence, or its opening clauses
    need: int
    relevance: float

    @property
    def shown(self) -> str:
        return without_footnotes(self.text) + ("" if self.text == self.evidence.text else " …")


def select_quotes(
    ranking: Ranking,
    needs: Sequence[str],
    subject: Subject,
    domain: Domain,
    words: int,
    may_abstain: bool,
) -> list[Quote]:
    """The needs take turns, each adding its best sentence that says something new."""
    allowed = np.stack(
        [_allowed(ranking, n, need, subject, domain) for n, need in enumerate(needs)], 1
    )
    odds = np.maximum(ranking.terms["relevance"], ranking.terms["step relevance"])
    if may_abstain:
        allowed &= odds > OFF_TOPIC
        if not (allowed & (odds > ON_TOPIC)).any():
            return []
    scores = np.where(allowed, ranking.scores, -np.inf)
    scores -= np.where(allowed.any(0), scores.max(0), 0)
    scores[scores < -MARGIN] = -np.inf

    asked = stems(" ".join((*needs, subject.identity)))
    quotes: list[Quote] = []
    repeated, turns = np.zeros(len(scores)), np.zeros(len(needs))
    while np.isfinite(scores).any():
        merit = scores - REPETITION * repeated[:, None] - TURN * turns
        row, need = map(int, np.unravel_index(merit.argmax(), merit.shape))
        scores[row] = -np.inf
        sentence = ranking.sentences[row]
        if text := _fitted(sentence.text, asked, words - FRAME_WORDS):
            quotes.append(
                Quote(sentence, text, need, float(ranking.terms["step relevance"][row, need]))
            )
            words -= length(text) + FRAME_WORDS
            repeated = np.maximum(repeated, ranking.vectors @ ranking.vectors[row])
            turns[need] += 1
    return quotes


def length(text: str) -> int:
    return len(re.findall(r"\w+", without_footnotes(text)))


def _allowed(
    ranking: Ranking, column: int, need: str, subject: Subject, domain: Domain
) -> NDArray[np.bool_]:
    prose = ranking.terms["prose"][:, column] > 0
    cues = particulars(need, domain)
    if not cues:
        return prose
    # The object's own history needs a sentence on that topic, about this very object; or else
    # about another one that the question names.
    title, ours = stems(subject.item.title or ""), stems(subject.identity)
    others = stems(" ".join(re.findall(r"(?<=\w )[A-Z]\w+", need))) - ours

    def answers(piece: Evidence) -> bool:
        held = stems(f"{piece.context} {piece.text}")
        by_maker = not subject.makers or bool(held & (ours - title))
        named = (bool(title) and title <= held and by_maker) or (bool(others) and others <= held)
        return (piece.about == "this" or named) and touches(piece.text, cues)

    return np.logical_and(prose, [answers(piece) for piece in ranking.sentences])


def _fitted(sentence: str, asked: set[str], room: int) -> str | None:
    """Only an opening is ever quoted: a later clause alone can lose its subject or a "not"."""
    if length(sentence) <= min(room, LONG):
        return sentence
    wanted = stems(sentence) & asked
    openings = [sentence[: end.start()] for end in _CLAUSE_END.finditer(sentence)]
    whole = [
        text
        for text in openings
        if 12 <= length(text) <= room
        and wanted <= stems(text)
        and text.count("(") == text.count(")")
    ]
    if length(sentence) <= room:
        return next((text for text in whole if length(text) >= LONG), sentence)
    return whole[-1] if whole else None
