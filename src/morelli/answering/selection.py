"""Which sentences answer which need, within a budget of words; or that none does."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morelli.answering.evidence import Evidence
from morelli.answering.ranking import Ranking
from morelli.ingest import without_footnotes
from morelli.knowledge.keywords import stems

# In the reader's log-odds.
ANSWERED = -6.0  # if no need's best sentences reach this, the sources are silent
DIRECT = 0.0  # with the cross-encoder's added: a sentence answers, and does not just come near
RELEVANT = 0.0  # in the cross-encoder's: a further quote needs this, or an answer
BEST = 3  # sentences of each need that may show it to be answered
# In the ranking's score.
MARGIN = 2.5  # how far below a need's best a further quote may be
REPETITION = 1.0  # times the cosine to what is already quoted
TURN = 0.7  # for each quote that a need already has

FRAME_WORDS = 4  # beside its title, that introduce a source: "The source on ... says"
LONG = 25  # words from which a sentence is cut short if its end adds nothing asked for
_CLAUSE_END = re.compile(r"[;:] |, (?=(?:and|which|who|with|where|such as|\w+ing)\b)")
_QUALIFIES = re.compile(
    r"\b(but|(al)?though|however|unless|except|not?|never|only|perhaps|probably|possibly|according"
    r"|(claim|false|wrong|mistak|erron|reject|disput|doubt|legend|believ|suppos|alleg|forge)\w*"
    r"|thought|said)\b"
)


@dataclass(frozen=True)
class Quote:
    evidence: Evidence  # the whole sentence
    text: str  # the sentence, or its opening clauses
    need: int
    direct: bool = True

    @property
    def shown(self) -> str:
        return without_footnotes(self.text) + ("" if self.text == self.evidence.text else " …")


def is_answered(ranking: Ranking, allowed: NDArray[np.bool_]) -> bool:
    """Whether the reader finds an answer in the best sentences of any need."""
    best = np.argsort(-np.where(allowed, ranking.scores, -np.inf), axis=0)[:BEST]
    found = np.take_along_axis(allowed & (ranking.terms["answer"] > ANSWERED), best, axis=0)
    return bool(found.any())


def select_quotes(
    ranking: Ranking, allowed: NDArray[np.bool_], needs: Sequence[str], words: int
) -> list[Quote]:
    """The needs take turns, each adding its best sentence that says something new."""
    direct = ranking.terms["answer"] + ranking.terms["step relevance"] > DIRECT
    scores = np.where(allowed, ranking.scores, -np.inf)
    scores -= np.where(allowed.any(0), scores.max(0), 0)
    idle = (ranking.terms["answer"] <= ANSWERED) & (ranking.terms["step relevance"] < RELEVANT)
    sources = np.array([sentence.source for sentence in ranking.sentences])
    stray = ~np.isin(sources, sources[(scores == 0).any(1)])[:, None] & ~direct
    scores[(scores < -MARGIN) | ((idle | stray) & (scores < 0))] = -np.inf

    quotes: list[Quote] = []
    asked = stems(" ".join(needs))  # the end of a sentence may meet another need
    repeated, turns = np.zeros(len(scores)), np.zeros(len(needs))
    while np.isfinite(scores).any():
        merit = scores - REPETITION * repeated[:, None] - TURN * turns
        row, need = map(int, np.unravel_index(merit.argmax(), merit.shape))
        scores[row] = -np.inf
        sentence = ranking.sentences[row]
        text = _shortened(sentence.text, int(ranking.answer_ends[row, need]), asked)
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
