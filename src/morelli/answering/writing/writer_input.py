"""What a writer is given."""

from collections.abc import Callable
from dataclasses import dataclass

from morelli.answering.checking.claims import ClaimChecker
from morelli.answering.evidence import EvidencePool
from morelli.answering.planning.plan import PlanStep
from morelli.answering.results import Step
from morelli.answering.subject import Subject
from morelli.collection import Collection
from morelli.domains import Domain
from morelli.models.protocol import OnText


@dataclass(frozen=True)
class WriterInput:
    """The same for every writer, so that they differ only in how they write."""

    collection: Collection
    subject: Subject
    question: str
    plan: tuple[PlanStep, ...]
    pool: EvidencePool
    words: int
    may_abstain: bool
    earlier: str = ""  # the exchange that the question follows up
    on_text: OnText | None = None
    on_step: Callable[[Step], None] = lambda step: None

    @property
    def domain(self) -> Domain:
        return self.collection.domain

    @property
    def checker(self) -> ClaimChecker:
        return ClaimChecker(self.collection, self.subject)
