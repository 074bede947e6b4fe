"""The check of what a model wrote: code verifies its quotes, and then the judge its meaning."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from morelli.answering.evidence import Basis, basis_of
from morelli.answering.research.dossier import Dossier, Exhibit
from morelli.answering.research.judge import Claim, Grounds, Ruling, judge
from morelli.answering.research.quoting import citations_of, unsourced
from morelli.answering.results import Citation, Step, without_marks
from morelli.models import Model

_BASES: dict[Grounds, Basis] = {
    "seen": "image",
    "inferred": "inference",
    "known": "general knowledge",
    "absent": "absence",
}


@dataclass(frozen=True)
class WrittenSentence:
    """One sentence of a model's text, and what its check found."""

    text: str
    grounds: Grounds
    citations: tuple[Citation, ...]
    works: tuple[str, ...]  # that it is about, in a text on several
    problems: tuple[str, ...] = ()

    def step(self, dossier: Dossier) -> Step:
        """Only a quote verifies. All else stays unchecked, even if the judge agrees with it."""
        cited = _cited(self, dossier)
        basis = _BASES.get(self.grounds) or (basis_of(cited[0].piece) if cited else "source")
        if self.problems:
            return Step(self.text, "unsupported", basis, self.citations, problems=self.problems)
        is_quoted = self.grounds == "source"
        return Step(self.text, "verified" if is_quoted else "unchecked", basis, self.citations)


@dataclass
class Verifier:
    """Remembers its findings, so that a sentence that comes back unchanged is not judged again."""

    model: Model
    dossier: Dossier
    task: str  # what was asked
    breach: Callable[[str], str | None]  # the rule of style that a sentence breaks
    _found: dict[WrittenSentence, WrittenSentence] = field(default_factory=dict)

    def check(self, reply: Mapping[str, Any]) -> list[WrittenSentence]:
        # Only in English does a capital mark a name, and a name stay as the sources spell it.
        is_english = reply["language"].lower().startswith("en")
        sentences: list[WrittenSentence] = []
        for row in (row for row in reply["sentences"] if re.search(r"\w", row["text"])):
            sentences.append(self._by_code(row, before=sentences, names=is_english))
        waiting = [s for s in dict.fromkeys(sentences) if not s.problems and s not in self._found]
        claims = [
            Claim(s.text, s.grounds, s.citations, before=_unjudged_before(s, sentences, waiting))
            for s in waiting
        ]
        # What else was read of the work may overturn a quote, or hold what is said to be absent.
        bearing = self._bearing_on(sentences)
        shown = [
            e for e in self.dossier if e in bearing or (e.piece.about == "this" and not e.is_seen)
        ]
        setting = f"Their writer was told: {json.dumps(self.task, ensure_ascii=False)}"
        rulings = judge(self.model, claims, shown, setting=setting)
        self._found |= {s: _ruled(s, ruling) for s, ruling in zip(waiting, rulings, strict=True)}
        return [self._found.get(sentence, sentence) for sentence in sentences]

    def _by_code(
        self, row: Mapping[str, Any], *, before: Sequence[WrittenSentence], names: bool
    ) -> WrittenSentence:
        citations, problems = citations_of(row["quotes"], self.dossier)
        text = " ".join(without_marks(row["text"]).split())
        sentence = WrittenSentence(
            text, row["basis"], tuple(citations), tuple(row.get("works", ()))
        )
        cited = _cited(sentence, self.dossier)
        if sentence.grounds == "source" and any(exhibit.is_seen for exhibit in cited):
            sentence = replace(sentence, grounds="seen")
        if sentence.grounds == "seen" and not any(exhibit.is_seen for exhibit in cited):
            problems.append("it cites no picture")
        if sentence.grounds == "source" and not citations and not problems:
            problems.append("it quotes no source")
        if sentence.grounds == "source" and not problems:
            sources = (e for e in self._bearing_on([*before, sentence]) if not e.is_seen)
            known = " ".join(f"{e.heading} {e.piece.reference} {e.piece.text}" for e in sources)
            if lacking := unsourced(text, f"{self.task} {known}", names=names):
                problems.append(f"the sources that it quotes do not have {', '.join(lacking)}")
        if broken := self.breach(text):
            problems.append(broken)
        return replace(sentence, problems=tuple(problems))

    def _bearing_on(self, sentences: Sequence[WrittenSentence]) -> list[Exhibit]:
        """What they cite, the rest that was read of those files, and the works' own records."""
        cited = [exhibit for sentence in sentences for exhibit in _cited(sentence, self.dossier)]
        files = {exhibit.piece.source for exhibit in cited if exhibit.piece.kind == "passage"}
        works = {work for exhibit in cited for work in exhibit.works}

        def bears(exhibit: Exhibit) -> bool:
            piece = exhibit.piece
            if piece.kind == "metadata":
                return piece.about == "this" or not works.isdisjoint(exhibit.works)
            return piece.kind == "passage" and piece.source in files

        return [exhibit for exhibit in self.dossier if exhibit in cited or bears(exhibit)]


def _cited(sentence: WrittenSentence, dossier: Dossier) -> list[Exhibit]:
    return list(filter(None, (dossier.get(c.evidence) for c in sentence.citations)))


def _unjudged_before(
    sentence: WrittenSentence,
    sentences: Sequence[WrittenSentence],
    judged: Sequence[WrittenSentence],
) -> str:
    """The sentences that lie between this one and the last that the judge is shown."""
    between: list[str] = []
    for other in sentences[: sentences.index(sentence)]:
        between = [] if other in judged else [*between, other.text]
    return " ".join(between)


def _ruled(sentence: WrittenSentence, ruling: Ruling | None) -> WrittenSentence:
    if ruling is None:
        return replace(sentence, problems=("the check gave no verdict on it",))
    if ruling.verdict in ("contradicted", "not found"):
        return replace(sentence, problems=(ruling.reason or f"it is {ruling.verdict}",))
    if ruling.verdict == "no claim" and sentence.grounds == "source":
        return replace(sentence, grounds="inferred")  # no quote verifies an opinion
    return sentence
