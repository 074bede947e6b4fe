"""What one step needs: the kind of thing that it asks, and about whom."""

from collections.abc import Sequence
from dataclasses import dataclass

from morelli.answering.labelled import LabelledText, wording_classifier
from morelli.answering.planning.plan import PlanStep
from morelli.collection import Collection
from morelli.domains import Domain

SURE = 0.7  # the probability of a kind of question from which it needs no second opinion
# Every other kind of question in labelled/questions.tsv asks for a field of the record.
EVIDENCE_OF_KIND = {
    "visual": "visual",
    "interpretation": "description",
    "history": "description",
    "overview": "description",
    "background": "kg-background",
    "similar": "examples",
}


@dataclass(frozen=True)
class Need:
    """A plan's step, with all that retrieval and writing have to know of it."""

    step: PlanStep  # its goal stands alone, with names in place of pronouns
    asked: str  # the step in the user's own words
    setting: str  # the user's statements around it, and the exchange that it follows up
    context: str  # the setting and the earlier steps
    kinds: dict[str, float]  # probabilities
    about: dict[str, float]  # whom it asks about: the maker, something shown, the work, or other
    referent: str | None = None  # the name that took a pronoun's place
    is_typed: bool = True  # by the classifier; otherwise its evidence is a plan's order

    @property
    def goal(self) -> str:
        return self.step.goal

    @property
    def query(self) -> str:
        return f"{self.setting} {self.goal}".strip()

    @property
    def as_asked(self) -> str:
        """For a text on the work, which may know it by any name: "this" is left as it is."""
        return self.query if self.referent else f"{self.setting} {self.asked}".strip()

    @property
    def sources_likelihood(self) -> float:
        return self.likelihood("description") + self.likelihood("kg-background")

    def likelihood(self, evidence: str) -> float:
        """That the step asks for this type of evidence."""
        return sum(p for kind, p in self.kinds.items() if evidence_of(kind) == evidence)


def evidence_of(kind: str) -> str:
    return EVIDENCE_OF_KIND.get(kind, "metadata")


def kinds_of(collection: Collection, questions: Sequence[str]) -> list[dict[str, float]]:
    more = _domain_examples(collection.domain)
    return wording_classifier(collection, "questions.tsv", "kind", more).probabilities(questions)


def referents_of(collection: Collection, questions: Sequence[str]) -> list[dict[str, float]]:
    return wording_classifier(collection, "questions.tsv", "about").probabilities(questions)


def _domain_examples(domain: Domain) -> tuple[LabelledText, ...]:
    history = (text for texts in domain.ask.particulars.values() for text in texts)
    return (
        *(LabelledText(text, "visual") for text in domain.ask.visual),
        *(LabelledText(text, "history") for text in history),
    )
