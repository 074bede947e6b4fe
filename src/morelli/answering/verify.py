"""Checking what a model wrote: find each claim's quote, then test the claim against it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from morelli.answering.evidence import Evidence
from morelli.answering.results import Basis, Citation, Step, Support
from morelli.answering.statements import speaks_of_a_work
from morelli.domains import Domain
from morelli.ingest import split_sentences, without_footnotes
from morelli.knowledge.keywords import STOP_WORDS, stem, stems
from morelli.knowledge.names import WORD, attributions, fold

ENTAILED = 0.7
CANDIDATES = 2  # quotes tried for each claim
MARKER = re.compile(r"\s*[\[(](E?\d{1,3}(?:\s*,\s*E?\d{1,3})*)[\])]")
NUMBER_WORDS = {
    word: str(number)
    for number, word in [
        *enumerate("two three four five six seven eight nine ten eleven twelve".split(), start=2),  # noqa: SIM905
        *zip(range(20, 70, 10), ("twenty", "thirty", "forty", "fifty", "sixty"), strict=True),
    ]
}
_HISTORY = re.compile(
    r"\b(?:(?:painted|made|created|drawn|drew) (?:it|this|by|for)|bought|sold|stolen|commissioned"
    r"|\d{4}s?|\d\dth)\b"
)
Entailment = Callable[[Sequence[tuple[str, str]]], Sequence[float]]


@dataclass(frozen=True)
class Verdict:
    citation: Citation | None
    problem: str | None = None


def basis_of(evidence: Evidence) -> Basis:
    if evidence.kind in ("metadata", "description") and evidence.about == "this":
        return "record"
    others: dict[str, Basis] = {"image": "image", "example": "examples"}
    return others.get(evidence.kind, "source")


def stands_in(quote: str, text: str) -> bool:
    """Word for word, whatever the case, punctuation and footnote marks."""
    return bool(_words(quote).strip()) and _words(quote) in _words(text)


def seen_step(text: str, image: Evidence, record: str, goal: str | None) -> Step:
    """What the model says it sees. History cannot be seen, nor a name that is not on record."""
    given = fold(f"{record} {goal or ''}")
    names = re.findall(r"(?<=[\w,\"“])[ \"“]+([A-Z][a-zà-ÿ]{2,})\b", text)
    recalled = [
        name for name in names if fold(name) not in given and name.lower() not in STOP_WORDS
    ]
    if recalled := recalled + _HISTORY.findall(text):
        problem = f"“{', '.join(dict.fromkeys(recalled))}” is recalled, not seen"
        return Step(text, "unsupported", "image", (Citation(image.id),), goal, (problem,))
    return Step(text, "unchecked", "image", (Citation(image.id),), goal)


class Checker:
    def __init__(self, evidence: Sequence[Evidence], domain: Domain, entail: Entailment) -> None:
        self._evidence = {piece.id: piece for piece in evidence}
        self._domain = domain
        self._entail = entail

    def step(self, text: str, goal: str | None = None, needs: str | None = None) -> Step:
        """A step is verified when every one of its sentences is. What fails is kept, and marked."""
        ids = _cited_ids(text)
        cited = [self._evidence[i] for i in dict.fromkeys(ids) if i in self._evidence]
        invented = [i for i in dict.fromkeys(ids) if i not in self._evidence]
        problems = [f"it cites {i}, which is not in the evidence" for i in invented]
        citations = [Citation(i) for i in invented]
        claim = MARKER.sub("", text).strip()

        image = next((e for e in self._evidence.values() if e.kind == "image"), None)
        if image and not problems and (cited == [image] or (needs == "visual" and not cited)):
            return seen_step(claim, image, self._record, goal)
        verdicts = [self.claim(sentence, cited) for sentence in split_sentences(claim)]
        problems += [verdict.problem for verdict in verdicts if verdict.problem]
        citations += dict.fromkeys(v.citation for v in verdicts if v.citation)
        if problems and needs == "common-knowledge" and not ids:
            return Step(claim, "unchecked", "general knowledge", (), goal)
        bases = [basis_of(self._evidence[c.evidence]) for c in citations if c.quote]
        basis = bases[0] if bases else "general knowledge"
        support: Support = "unsupported" if problems or not verdicts else "verified"
        return Step(claim, support, basis, tuple(citations), goal, tuple(dict.fromkeys(problems)))

    def invents_evidence(self, text: str) -> bool:
        return not self._evidence.keys() >= set(_cited_ids(text))

    def claim(self, sentence: str, cited: Sequence[Evidence] = ()) -> Verdict:
        """Looks in the cited evidence, or where nothing is cited, in all of it."""
        wanted = stems(sentence) | numbers(sentence)
        options = sorted(
            (
                (len(wanted & terms) - len(terms) / 100, piece, quote)
                for piece, quote, terms in self._quotes
                if (not cited or piece in cited) and len(wanted & terms) >= min(2, len(wanted) or 1)
            ),
            key=lambda option: -option[0],
        )
        verdicts = []
        for _, piece, quote in options[:CANDIDATES]:
            verdicts.append(Verdict(Citation(piece.id, quote), self._fault(sentence, piece, quote)))
            if not verdicts[-1].problem:
                return verdicts[-1]
        return verdicts[0] if verdicts else Verdict(None, "no source says this")

    def _fault(self, claim: str, piece: Evidence, quote: str) -> str | None:
        known = f"{piece.context} {without_footnotes(quote)}"
        if piece.about == "this":
            known += " " + self._record
        elif piece.about == "another":
            named = stands_in(piece.title, claim) and not stands_in(piece.title, self._record)
            if not named or speaks_of_a_work(claim, self._domain):
                return f"{piece.id} is about another work"
        elif speaks_of_a_work(claim, self._domain) or speaks_of_a_work(quote, self._domain):
            return f"{piece.id} is not about this {self._domain.subject}"
        for quoted in re.findall(r'["“]([^"“”]+)["”]', claim):
            if not stands_in(quoted, f"{piece.text} {known}"):
                return f"the words “{quoted}” are not in {piece.id}"
        stems_known = {stem(word) for word in WORD.findall(known)}
        strange = [name for name in self._names(claim) if stem(name) not in stems_known]
        if absent := sorted(numbers(claim) - numbers(known)) + strange:
            return f"{piece.id} does not mention {', '.join(absent)}"
        if dropped := self._dropped_qualifier(claim, piece):
            return f"the record says “{dropped}”"
        if _words(claim) == _words(quote):
            return None
        premise = self._as_prose(quote) if piece.kind == "metadata" else without_footnotes(quote)
        if self._entail([(premise, claim)])[0] < ENTAILED:
            return f"it does not follow from {piece.id}"
        return None

    def _dropped_qualifier(self, claim: str, piece: Evidence) -> str | None:
        """ "Attributed to X" does not bear out "by X", nor "c. 1650" a plain 1650."""
        if piece.kind != "metadata":
            return None
        for value in (line.partition(": ")[2] for line in piece.text.splitlines()):
            for named in attributions(value, self._domain.ask.qualifiers):
                kept = stands_in(named.qualifier or "", claim)
                if named.qualifier and not kept and stems(named.name) & stems(claim):
                    return value
            unsure = re.fullmatch(
                r"(?:ca?\.|circa|about|before) ?(\d{4}).*|(\d{4}) ?\(?\?.*", value
            )
            hedged = re.search(r"\b(ca?\.|circa|about|around|before|perhaps|probably)|\?", claim)
            if unsure and (unsure[1] or unsure[2]) in claim and not hedged:
                return value
        return None

    def _as_prose(self, lines: str) -> str:
        fields = (line.partition(": ") for line in lines.splitlines())
        return " ".join(f"The {k} of this {self._domain.subject} is {v}." for k, _, v in fields)

    def _names(self, claim: str) -> list[str]:
        first, *rest = WORD.findall(claim) or [""]
        common = (
            first.lower() in STOP_WORDS | NUMBER_WORDS.keys() | {"yes", "according"}
            or stem(first) in self._common
            or first.endswith(("ly", "ing", "ed"))
        )
        words = rest if common else [first, *rest]
        return [w for w in dict.fromkeys(words) if w[:1].isupper() and w.lower() not in STOP_WORDS]

    @cached_property
    def _quotes(self) -> list[tuple[Evidence, str, set[str]]]:
        quotes = []
        for piece in self._evidence.values():
            parts = split_sentences(piece.text) if piece.kind != "image" else []
            if piece.kind == "metadata":  # one claim often draws on several fields
                parts = [*piece.text.splitlines(), piece.text]
            quotes += [(piece, q, stems(without_footnotes(q)) | numbers(q)) for q in parts]
        return quotes

    @cached_property
    def _record(self) -> str:
        return " ".join(e.text for e in self._evidence.values() if e.kind == "metadata")

    @cached_property
    def _common(self) -> set[str]:
        words = (word for e in self._evidence.values() for word in WORD.findall(e.text))
        return {stem(word) for word in words if word.islower()}


def numbers(text: str) -> set[str]:
    text = without_footnotes(text)
    digits = {n.replace(",", "") for n in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)}
    return digits | {NUMBER_WORDS[w] for w in WORD.findall(text.lower()) if w in NUMBER_WORDS}


def _cited_ids(text: str) -> list[str]:
    return [f"E{n}" for marker in MARKER.findall(text) for n in re.findall(r"\d+", marker)]


def _words(text: str) -> str:
    return f" {' '.join(WORD.findall(fold(without_footnotes(text))))} "
