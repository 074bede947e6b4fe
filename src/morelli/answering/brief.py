"""What a writer is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from morelli.answering.evidence import Evidence
from morelli.answering.plan import PlanStep
from morelli.answering.results import Step
from morelli.answering.subject import Subject
from morelli.domains import Domain
from morelli.models.protocol import OnText


@dataclass(frozen=True)
class Brief:
    domain: Domain
    subject: Subject
    question: str
    plan: tuple[PlanStep, ...]
    evidence: Sequence[Evidence]
    words: int
    may_abstain: bool
    on_text: OnText | None = None
    on_step: Callable[[Step], None] = lambda step: None

    def first(self, kind: str) -> Evidence | None:
        """The subject's own evidence of one kind."""
        return next((e for e in self.evidence if e.kind == kind and e.about == "this"), None)
