"""Which sentences answer which need, within a budget of words; or that none does."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morelli.answering.cues import particulars, touches
from morelli.answering.evidence import Evidence
from morelli.answering.ranking import Ranking
from morelli.answering.subject import Subject
from morelli.domains import Domain
from morelli.ingest import without_footnotes
from morelli.knowledge.keywords import stems

# In the cross-encoder's log-odds.
ON_TOPIC = -6.5  # a question whose best sentence is below this has no answer here
OFF_TOPIC = -11.0  # a sentence below this is never quoted
DIRECT = 0.0  # plus the reader's: from here on, a sentence answers rather than comes near
# In the ranking's score.
MARGIN = 2.5  # how far below a need's best a further quote may be
REPETITION = 1.0  # times the cosine to what is already quoted
TURN = 0.7  # for each quote that a need already has

FRAME_WORDS = 4  # beside its title, that introduce a source: "The source on ... says"
LONG = 25  # words from which a sentence is cut short if its end adds nothing asked for
_CLAUSE_END = re.compile(r"[;:] |, (?=(?:and|which|who|while|with|as|where|such as|\w+ing)\b)")
_QUALIFIES = re.compile(r"\b(but|though|although|however|unless|except|not)\b")


@dataclass(frozen=True)
class Quote:
    evidence: Evidence  # the whole sentence
    text: str  # the sentence, or its opening clauses
    need: int
    direct: bool = True  # false where it only comes near the need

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
    direct = ranking.terms["answer"] + ranking.terms["step relevance"] > DIRECT
    if may_abstain:
        allowed &= (odds > OFF_TOPIC) | direct
        if not (allowed & (odds > ON_TOPIC)).any():
            return []
    scores = np.where(allowed, ranking.scores, -np.inf)
    scores -= np.where(allowed.any(0), scores.max(0), 0)
    scores[scores < -MARGIN] = -np.inf

    quotes: list[Quote] = []
    repeated, turns = np.zeros(len(scores)), np.zeros(len(needs))
    while np.isfinite(scores).any():
        merit = scores - REPETITION * repeated[:, None] - TURN * turns
        row, need = map(int, np.unravel_index(merit.argmax(), merit.shape))
        scores[row] = -np.inf
        sentence = ranking.sentences[row]
        text = _shortened(sentence.text, int(ranking.answer_ends[row, need]), stems(needs[need]))
        if (cost := cost_of(sentence, text, quotes)) <= words:
            quotes.append(Quote(sentence, text, need, bool(direct[row, need])))
            words -= cost
            repeated = np.maximum(repeated, ranking.vectors @ ranking.vectors[row])
            turns[need] += 1
    return quotes


def cost_of(sentence: Evidence, text: str, earlier: Sequence[Quote]) -> int:
    """The words that a quote adds to an answer, with its citation and any introduction."""
    introduced = any(quote.evidence.title == sentence.title for quote in earlier)
    return length(text) + 1 + (0 if introduced else FRAME_WORDS + length(sentence.title))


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


def _shortened(sentence: str, answer_end: int, asked: set[str]) -> str:
    """A long sentence, up to the end of the clause that holds the answer.

    Only an opening is ever quoted: a later clause alone can lose its subject or a "not".
    """
    if length(sentence) <= LONG or not answer_end:
        return sentence
    for end in _CLAUSE_END.finditer(sentence):
        text, rest = sentence[: end.start()], sentence[end.start() :]
        closed = text.count("(") == text.count(")") and text.count('"') % 2 == 0
        needed = _QUALIFIES.search(rest) or (stems(rest) - stems(text)) & asked
        holds_answer = len(without_footnotes(text)) >= answer_end
        if holds_answer and closed and not needed and length(text) >= 10 and length(rest) >= 6:
            return text
    return sentence
