"""The few sentences of the evidence on which a claim is judged."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from morelli.answering.checking.wording import capitalised
from morelli.answering.evidence import Evidence
from morelli.answering.grammar import names_in
from morelli.answering.retrieval.sentences import as_sentences
from morelli.answering.subject import Subject
from morelli.collection import Collection
from morelli.knowledge.vectors import sentence_vectors
from morelli.text.keywords import stems
from morelli.text.sentences import without_footnotes

MOST_QUOTES = 6
MOST_WORDS = 110  # in all the quotes, unless the first is longer
FEWEST_WORDS = 3
# A quote's rank is the share of the claim's rare words that it adds, plus these.
REPEATED_WORD = 0.25  # for a word that an earlier quote has, against 1 for a new one
MEANING = 0.5  # times its cosine with the claim
NEIGHBOUR = 0.1  # if it stands next to an earlier quote
ON_THE_WORK = 0.15


@dataclass(frozen=True)
class SourceQuote:
    """A sentence of the evidence, or a field of the record."""

    piece: Evidence
    text: str  # word for word, with any antecedent in front
    prose: str  # as a model reads it

    @cached_property
    def words(self) -> set[str]:
        return stems(self.prose)

    @property
    def is_own(self) -> bool:
        return self.piece.about == "this"

    def is_next_to(self, other: "SourceQuote") -> bool:
        here, there = self.piece.position, other.piece.position
        return self.piece.id == other.piece.id and abs(here.number - there.number) == 1


def quotes_in(evidence: Iterable[Evidence], subject: Subject) -> list[SourceQuote]:
    noun, quotes = subject.record.domain.subject, []
    for piece in evidence:
        if piece.kind == "metadata":
            quotes += [
                SourceQuote(piece, field.line, f"The {field.name} of this {noun} is {field.value}.")
                for field in subject.record.fields
            ]
        else:
            quotes += [
                SourceQuote(s, s.text, without_footnotes(s.text)) for s in as_sentences([piece])
            ]
    return quotes


class QuoteRanking:
    """Ranks quotes by the claim's words, the rarer the better, and by its meaning."""

    def __init__(
        self, collection: Collection, claim: str, quotes: Sequence[SourceQuote], known: str
    ) -> None:
        """`known` is what a premise says in any case: the title and the maker."""
        self.quotes, self._said, self._known = list(quotes), stems(claim), stems(known)
        self._names = names_in(claim) | (self._said & capitalised(known))
        counts = Counter(word for quote in quotes for word in quote.words & self._said)
        rarity = {word: math.log((len(quotes) + 1) / (n + 0.5)) for word, n in counts.items()}
        self._shares = {word: value / sum(rarity.values()) for word, value in rarity.items()}
        texts = [q.prose if q.piece.kind == "metadata" else q.piece.sentence for q in quotes]
        vectors = sentence_vectors(collection, [claim, *texts])
        cosines = (vectors[1:] @ vectors[0]).tolist()
        self._cosines = {quote.text: cosine for quote, cosine in zip(quotes, cosines, strict=True)}

    def cosine(self, quote: SourceQuote) -> float:
        return float(self._cosines[quote.text])

    def rank(self, quote: SourceQuote, earlier: Sequence[SourceQuote] = ()) -> float:
        held = self._known.union(*(other.words for other in earlier))
        words = sum(
            self._shares[word] * (REPEATED_WORD if word in held else 1)
            for word in sorted(quote.words & self._said)
        )
        rank = words + MEANING * self.cosine(quote)
        if any(quote.is_next_to(other) for other in earlier):
            rank += NEIGHBOUR
        return rank + ON_THE_WORK if quote.is_own else rank

    def chosen(self, *, own_first: bool) -> list[SourceQuote]:
        """The best quote, and then each that adds most to those before it."""
        chosen, room = list[SourceQuote](), MOST_WORDS
        candidates = [quote for quote in self.quotes if quote.is_own or not own_first]
        while candidates and len(chosen) < MOST_QUOTES:
            chosen.append(max(candidates, key=lambda quote: self.rank(quote, chosen)))
            room -= len(chosen[-1].prose.split())
            candidates = [
                quote
                for quote in self.quotes
                if len(quote.prose.split()) <= room and self._may_join(quote, chosen)
            ]
        return chosen

    def _may_join(self, quote: SourceQuote, chosen: Sequence[SourceQuote]) -> bool:
        """Not a repeat, nor a field or a scrap that has none of the claim's words."""
        if any(quote.text in other.text for other in chosen):
            return False
        if not quote.is_own and quote.piece.id != chosen[0].piece.id:
            # Only a name ties a further general source to what is already said.
            return bool(capitalised(f"{quote.piece.title} {quote.prose}") & self._names)
        if quote.piece.kind == "metadata":
            return bool((stems(quote.text.partition(": ")[2]) & self._said) - self._known)
        return len(quote.words) >= FEWEST_WORDS or bool(quote.words & self._said)


def premise_of(quotes: Sequence[SourceQuote], subject: Subject) -> str:
    """The quotes as one text, the oldest first, each source under its year or its title."""

    def order(quote: SourceQuote) -> tuple[object, ...]:
        return quote.is_own, quote.piece.date, quote.piece.id, quote.piece.position

    has_own = any(quote.is_own for quote in quotes)
    parts, last_heading = [f"{subject.identity}."] if subject.identity and has_own else [], ""
    for quote in sorted(quotes, key=order):
        heading = quote.piece.date[:4] if quote.is_own else quote.piece.title
        if heading and heading != last_heading:
            parts.append(f"({heading})")
        last_heading = heading
        # A sentence may be there already, as the antecedent of this one.
        antecedent = without_footnotes(quote.text.removesuffix(quote.piece.sentence))
        is_there = bool(antecedent and parts) and parts[-1].endswith(antecedent)
        parts.append(quote.prose.removeprefix(antecedent).strip() if is_there else quote.prose)
    return " ".join(parts)
