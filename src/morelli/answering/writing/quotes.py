"""Sentences of the sources as parts of an answer, within its budget of words."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from morelli.answering.evidence import Evidence, basis_of
from morelli.answering.results import Citation, Step
from morelli.text.names import without_brackets
from morelli.text.sentences import without_footnotes

SILENT = "The sources do not say."


@dataclass(frozen=True)
class Quote:
    """A source's sentence as an answer shows it."""

    evidence: Evidence  # a sentence, with the id of the piece of the pool that holds it
    with_antecedent: bool = False

    @property
    def shown(self) -> str:
        piece = self.evidence
        return without_footnotes(piece.text if self.with_antecedent else piece.sentence)

    @property
    def speaker(self) -> str:
        piece = self.evidence
        if piece.about == "this" and piece.kind == "description":
            return "The description says:"
        return f"On {without_brackets(piece.title)}:"

    def step(self, goal: str) -> Step:
        citation = Citation(self.evidence.id, self.evidence.text)
        return Step(
            text=self.shown,
            support="verified",
            basis=basis_of(self.evidence),
            citations=(citation,),
            goal=goal,
        )


def attributed(quotes: Sequence[Quote]) -> Iterator[str]:
    """Neighbouring quotes from one source are introduced once."""
    for speaker, group in itertools.groupby(quotes, lambda quote: quote.speaker):
        yield " ".join([speaker, *(f"“{quote.shown}” [{quote.evidence.id}]" for quote in group)])


def voiced(step: Step) -> str:
    """A step as part of the answer, with its citation marks."""
    marks = ", ".join(dict.fromkeys(citation.evidence for citation in step.citations))
    return f"{step.text} [{marks}]" if marks else step.text


def unmet_step(goal: str) -> Step:
    return Step(
        text=SILENT,
        support="unsupported",
        basis="source",
        citations=(),
        goal=goal,
        problems=("nothing found answers this step",),
    )


def length(text: str) -> int:
    return len(re.findall(r"\w+", without_footnotes(text)))
