"""Whether evidence bears out a claim: find its quotes, then judge it on them together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from morelli.answering.checking.hedges import dropped_qualifier, hedge_in, without_hedged_clauses
from morelli.answering.evidence import Basis, Evidence, basis_of
from morelli.answering.results import Citation
from morelli.answering.retrieval.sentences import as_sentences
from morelli.answering.subject import Subject
from morelli.collection import Collection
from morelli.fields.dates import years_in
from morelli.knowledge.vectors import inference
from morelli.text.keywords import stems
from morelli.text.names import WORD, fold
from morelli.text.sentences import without_footnotes

ClaimVerdict = Literal["borne out", "contradicted", "not found", "no claim"]
ENTAILED = 0.7
CONTRADICTED = 0.9
MOST_QUOTES = 4  # sentences that a claim is judged on together
ON_TOPIC = 0.4  # share of a claim's words that quotes must hold to be said to contradict it


@dataclass(frozen=True)
class ClaimCheck:
    """A verdict on one claim, with the quotes that it rests on."""

    verdict: ClaimVerdict
    citations: tuple[Citation, ...] = ()
    problem: str | None = None  # why it is not borne out
    basis: Basis = "general knowledge"
    at_fault: tuple[str, ...] = ()  # the claim's own words that are not borne out

    @property
    def passed(self) -> bool:
        return self.verdict == "borne out"


@dataclass(frozen=True)
class _Quote:
    piece: Evidence
    text: str  # word for word
    prose: str  # as the entailment model reads it

    @cached_property
    def words(self) -> set[str]:
        return stems(self.prose)


def stands_in(quote: str, text: str) -> bool:
    """Word for word, whatever the case, punctuation and footnote marks."""
    return bool(_words(quote).strip()) and _words(quote) in _words(text)


@dataclass(frozen=True)
class ClaimChecker:
    """Judges claims about one subject by entailment, and catches what that is lax about."""

    collection: Collection
    subject: Subject

    def check(self, claim: str, evidence: Sequence[Evidence]) -> ClaimCheck:
        usable = [p for p in evidence if p.kind != "image" and not self._is_foreign(claim, p)]
        if not usable:
            foreign = [piece.id for piece in evidence if piece.kind != "image"]
            problem = f"{foreign[0]} is about another work" if foreign else "no source says this"
            return ClaimCheck("not found", problem=problem)
        quotes = [quote for piece in usable for quote in self._quotes(piece)]
        checks = []
        for group in _groups(claim, quotes):
            checks.append(self._judge(claim, group))
            if checks[-1].passed:
                return checks[-1]
        contradicted = (check for check in checks if check.verdict == "contradicted")
        nothing = ClaimCheck("not found", problem="no source says this")
        return next(contradicted, checks[0] if checks else nothing)

    def _judge(self, claim: str, quotes: list[_Quote]) -> ClaimCheck:
        covering = _covering(claim, quotes)
        needed = [*covering, *(quote for quote in quotes if quote not in covering)]
        citations = tuple(Citation(quote.piece.id, quote.text) for quote in needed)
        where = ", ".join(dict.fromkeys(quote.piece.id for quote in needed))

        def found(verdict: ClaimVerdict, problem: str | None = None) -> ClaimCheck:
            return ClaimCheck(verdict, citations, problem, basis_of(needed[0].piece))

        if any(_words(claim) == _words(quote.text) for quote in quotes):
            return found("borne out")
        premise = self._premise(quotes, [quote.prose for quote in quotes])
        hypothesis = self._hypothesis(claim, quotes)
        ((entailed, contradicted),) = inference(self.collection, [(premise, hypothesis)])
        said = stems(claim)
        if contradicted >= CONTRADICTED and len(said & stems(premise)) >= ON_TOPIC * len(said):
            return found("contradicted", f"{where} says otherwise")
        if entailed < ENTAILED:
            return found("not found", f"it does not follow from {where}")
        problem = _misquotation(claim, premise, where) or self._overstatement(hypothesis, quotes)
        return found("not found", problem) if problem else found("borne out")

    def _overstatement(self, claim: str, quotes: list[_Quote]) -> str | None:
        """A claim that has no hedge must follow from what the quotes state outright."""
        dropped = dropped_qualifier(claim, self.subject.record)
        from_prose = " ".join(quote.prose for quote in quotes if quote.piece.kind != "metadata")
        from_record = any(q.piece.kind == "metadata" for q in _covering(claim, quotes))
        if dropped and (from_record or not stems(dropped) & stems(claim) & stems(from_prose)):
            return f"the record says “{dropped}”"
        hedges = self.collection.domain.ask.hedges
        hedged = [
            (quote, hedge)
            for quote in _covering(claim, quotes)
            if quote.piece.kind != "metadata" and (hedge := hedge_in(quote.prose, hedges))
        ]
        if not hedged or hedge_in(claim, hedges):
            return None
        outright = [without_hedged_clauses(quote.prose, hedges) for quote in quotes]
        ((entailed, _),) = inference(self.collection, [(self._premise(quotes, outright), claim)])
        quote, hedge = hedged[0]
        return f"{quote.piece.id} says only “{hedge[0]}”" if entailed < ENTAILED else None

    def _premise(self, quotes: list[_Quote], sentences: list[str]) -> str:
        """The sentences, with the title and maker in front, or else their document's title."""
        own = self.subject.identity
        headings = (own if quote.piece.about == "this" else quote.piece.title for quote in quotes)
        return " ".join([*(f"{name}." for name in dict.fromkeys(headings) if name), *sentences])

    def _hypothesis(self, claim: str, quotes: list[_Quote]) -> str:
        """To a general source, "this painting" could be any painting that it mentions."""
        if any(quote.piece.about == "this" for quote in quotes):
            return claim
        return self.collection.domain.this_work.sub(lambda _: f"“{self.subject.name}”", claim)

    def _is_foreign(self, claim: str, piece: Evidence) -> bool:
        """Evidence on another work counts only for a claim that names that work."""
        if piece.about != "another":
            return False
        named = stands_in(piece.title, claim) and not stands_in(piece.title, self.subject.summary)
        return not named or bool(self.collection.domain.this_work.search(claim))

    def _quotes(self, piece: Evidence) -> list[_Quote]:
        if piece.kind == "metadata":
            noun = self.collection.domain.subject
            return [
                _Quote(piece, field.line, f"The {field.name} of this {noun} is {field.value}.")
                for field in self.subject.record.fields
            ]
        return [_Quote(piece, s.text, without_footnotes(s.text)) for s in as_sentences([piece])]


def _groups(claim: str, quotes: list[_Quote]) -> list[list[_Quote]]:
    """What to judge a claim on: the quotes that hold its words, with and without others near."""
    said = stems(claim)
    nearest = sorted(quotes, key=lambda quote: -len(said & quote.words))
    covering = _covering(claim, quotes)
    if not covering and len(quotes) > MOST_QUOTES:
        return []
    sources = {quote.piece.id for quote in covering or quotes}
    wider = [*covering, *(q for q in nearest if q not in covering and q.piece.id in sources)]
    groups = [covering, wider[:MOST_QUOTES], covering[:1]]
    in_order = [_without_repeats([q for q in quotes if q in group]) for group in groups if group]
    return [group for n, group in enumerate(in_order) if group not in in_order[:n]]


def _covering(claim: str, quotes: list[_Quote]) -> list[_Quote]:
    """Greedily, the fewest quotes that hold the claim's words. The first holds the most."""
    wanted, chosen = stems(claim), list[_Quote]()
    while quotes and len(chosen) < MOST_QUOTES:
        best = max(quotes, key=lambda quote: (len(wanted & quote.words), -len(quote.words)))
        is_near = not chosen or best.piece.about == "this" or best.piece is chosen[0].piece
        if len(wanted & best.words) < (1 if is_near else 2):
            break
        chosen.append(best)
        wanted -= best.words
    return chosen


def _without_repeats(quotes: list[_Quote]) -> list[_Quote]:
    """A sentence may already stand in front of the next, as its antecedent."""
    return [
        q for q in quotes if not any(q is not other and q.text in other.text for other in quotes)
    ]


def _misquotation(claim: str, premise: str, where: str) -> str | None:
    """An entailment model is lax about the exact year, and about words within quotation marks."""
    for quoted in re.findall(r'["“]([^"“”]+)["”]', claim):
        if not stands_in(quoted, premise):
            return f"the words “{quoted}” are not in {where}"
    known = {end for span in years_in(premise) for end in (span.first, span.last)}
    for year in re.findall(r"\b\d{4}\b", claim):
        if int(year) not in known and year not in premise:
            return f"{where} does not mention {year}"
    return None


def _words(text: str) -> str:
    return f" {' '.join(WORD.findall(fold(without_footnotes(text))))} "
